/* Obstacles in the settings and the objects. */
#include "sql/engines/audit.h"

#include "base/text.h"
#include "sql/quote.h"

static const struct {
    uint32_t quirk;
    const char *cause;
} quirk_causes[] = {
    {QUIRK_BOM, "an object starts with a byte order mark"},
    {QUIRK_CRLF, "lines end in CR LF"},
    {QUIRK_BARE_CR, "lines end in CR"},
    {QUIRK_QUOTES, "fields are quoted"},
    {QUIRK_DOUBLED_QUOTES, "values hold quotes"},
    {QUIRK_QUOTED_LINE_BREAK, "values hold line breaks"},
    {QUIRK_BACKSLASH, "values hold backslashes, which its reader of quoted fields takes for escapes"},
    {QUIRK_PADDING, "values are padded with spaces"},
    {QUIRK_PREAMBLE, "there are lines before the header"},
    {QUIRK_IRREGULAR_ROWS, "there are blank, short or bad rows"},
    {QUIRK_EXTRA_LINES, "there are units, comments, totals or footers among the rows"},
    {QUIRK_ESCAPES, "values are written with escapes"},
    {QUIRK_INVALID_TEXT, "there are invalid characters"},
    {QUIRK_REWRITTEN, "the objects are laid out in their producer's own way"},
    {QUIRK_NOT_JSON_LINES, "the records are not one to a line"},
    {QUIRK_RARE_TYPE, "a column is stored as a UUID, interval, half float or variant"},
    {QUIRK_UNSIGNED, "integers are stored as unsigned"},
    {QUIRK_NANOSECONDS, "timestamps are stored in nanoseconds"},
    {QUIRK_RETYPED, "a column is stored with another type than is declared for it"},
    {QUIRK_RANGE_INDEX, "a column is an index of pandas, whose values are not stored"},
};

static const struct {
    const char *name, *extension;
} compressions[] = {{"gzip", ".gz"}, {"bzip2", ".bz2"},     {"zstd", ".zst"},       {"xz", ".xz"},
                    {"lz4", ".lz4"}, {"snappy", ".snappy"}, {"deflate", ".deflate"}};

static const char *const format_flags[FORMAT_COUNT] = {
    NULL,           "from_csv",  "from_json", "from_document", "from_text",
    "from_parquet", "from_avro", "from_orc",  "from_iceberg",  "from_delta",
};

static const char *const provider_flags[] = {"from_local", "from_s3",     "from_oss",
                                             "from_obs",   "from_google", "from_azure"};

void audit_block(Audit *audit, const char *cause, const char *example)
{
    if (!g_hash_table_add(audit->causes, (void *)cause))
        return;
    Facts *obstacle = facts_add(audit->script->facts, "obstacles");
    facts_code(obstacle, "cause", cause);
    facts_text(obstacle, "example", example);
}

static void check_settings(Audit *audit)
{
    const ReaderOptions *options = &audit->script->settings->reader;
    const char *encoding = options->encoding;
    if (audit_is_text(audit) && encoding && !text_matches("(?i)^utf-?8$", encoding))
        audit_block(audit, "the text is not in UTF-8", encoding);
    if (audit_is_text(audit) && ((options->escape && *options->escape) || options->record_delimiter))
        audit_block(audit, "escape or record-delimiter is set", NULL);
    if (audit->format == FORMAT_PARQUET && options->durations_in_seconds)
        audit_block(audit, "durations are read as seconds", NULL);
    if (audit->format == FORMAT_JSON && (options->path_count || options->record_path))
        audit_block(audit, "values are picked by a JSONPath", NULL);
}

static void check_compression(Audit *audit, const ViewObject *object)
{
    const char *key = object->entry->object.key, *used = object->layout->compression, *claimed = "";
    for (size_t i = 0; i < G_N_ELEMENTS(compressions); i++)
        if (g_str_has_suffix(key, compressions[i].extension))
            claimed = compressions[i].name;
    if (*used && !g_strv_contains(audit->rules->compressions, used))
        audit_block(audit, "it doesn't read an object's compression", key);
    else if (strcmp(used, claimed) != 0)
        audit_block(audit, "an object's extension doesn't tell its compression", key);
}

static void check_quirks(Audit *audit, const ViewObject *object, uint32_t tolerated)
{
    for (size_t i = 0; i < G_N_ELEMENTS(quirk_causes); i++)
        if (object->layout->quirks & ~tolerated & quirk_causes[i].quirk)
            audit_block(audit, quirk_causes[i].cause, object->entry->object.key);
}

static void check_text(Audit *audit, const ViewObject *object)
{
    const ObjectLayout *layout = object->layout;
    const char *key = object->entry->object.key;
    uint32_t tolerated = QUIRK_CRLF | QUIRK_RETYPED;
    if (audit->format == FORMAT_CSV) {
        /* A mark goes with the header, and a quote is a plain character where none opens a field. */
        tolerated = audit->csv->tolerates |
                    (layout->header && !(layout->quirks & QUIRK_QUOTES) ? QUIRK_BOM : 0) |
                    (audit->quirks & QUIRK_QUOTES ? 0 : QUIRK_DOUBLED_QUOTES);
        /* Readers that know both line ends make LF of a CR LF inside quotes too. */
        if (audit->quirks & QUIRK_QUOTED_LINE_BREAK)
            tolerated &= ~(uint32_t)QUIRK_CRLF;
        if (strlen(layout->delimiter) > 1)
            audit_block(audit, "the separator is longer than one byte", key);
        if (layout->quirks & QUIRK_QUOTES && layout->quote != '"')
            audit_block(audit, "fields are quoted with another character than \"", key);
        if (object->fields->count == 1 && object->targets[0] >= 0 &&
            audit->script->view->columns[object->targets[0]].has_null)
            audit_block(audit, "in a table of one column, an empty line is a row", key);
    }
    check_quirks(audit, object, tolerated);
    check_compression(audit, object);
}

/* Times are equal whatever their unit. */
static bool same_type(const Type *one, const Type *other)
{
    if (type_has_clock(one->kind))
        return one->kind == other->kind;
    return type_equal(one, other);
}

static void check_declared(Audit *audit, const ViewObject *object)
{
    const Schema *schema = &audit->script->view->schema;
    check_quirks(audit, object, audit->rules->parquet_tolerates);
    for (size_t i = 0; i < object->fields->count; i++) {
        int target = object->targets[i];
        if (target >= 0 &&
            !same_type(&object->fields->fields[i].type, &audit->script->columns[target].source.type))
            audit_block(audit, "an object has another type for a column than the table",
                        schema->fields[target].name);
    }
}

static void check_objects(Audit *audit)
{
    const View *view = audit->script->view;
    const TableSettings *settings = audit->script->settings;
    for (size_t i = 0; i < view->object_count; i++) {
        const ViewObject *object = &view->objects[i];
        if (object->entry->object.container)
            audit_block(audit, "an object lies in an archive", object->entry->object.key);
        if (audit->rules->largest_object && object->entry->object.size > audit->rules->largest_object)
            audit_block(audit, "an object is larger than it reads", object->entry->object.key);
        if (audit_is_text(audit) &&
            !digest_equal(&settings_for_object(settings, object->entry->object.key)->reading,
                          &settings->reading))
            audit_block(audit, "an object has settings of its own", object->entry->object.key);
        if (object->known && audit_is_text(audit))
            check_text(audit, object);
        else if (object->known && audit->format != FORMAT_DOCUMENT)
            check_declared(audit, object);
    }
}

void audit_start(Audit *audit, Script *script)
{
    const View *view = script->view;
    const RawRules *rules = script->dialect->raw;
    bool logged = snapshot_has_log(view->snapshot);
    *audit = (Audit){.script = script,
                     .rules = rules,
                     .format = logged ? view->snapshot->format : view->format,
                     .causes = g_hash_table_new(NULL, NULL)};
    for (size_t i = 0; i < view->object_count; i++)
        if (view->objects[i].known) {
            audit->model = audit->model ? audit->model : &view->objects[i];
            audit->quirks |= view->objects[i].layout->quirks;
        }
    audit->csv = audit->quirks & QUIRK_QUOTES && rules->quoted.offered ? &rules->quoted : &rules->plain;

    for (size_t i = 0; i < view->schema.count; i++)
        if (view->columns[i].origin != ORIGIN_TABLE)
            audit_block(audit, "provenance or name-pattern adds a column that the objects don't have",
                        view->schema.fields[i].name);
    if (logged && script->settings->rename_count)
        audit_block(audit, "rename changes the columns that the table's log declares", NULL);
    if (logged && !rules->formats[audit->format])
        audit_block(audit, "only the table's log says which files and rows are live",
                    format_name(audit->format));
    else if (!logged && !audit->model)
        audit_block(audit, "there is no object to tell the format", NULL);
    else if (!rules->formats[audit->format])
        audit_block(audit, "it doesn't read the format", format_name(audit->format));
    else if (!logged) {
        check_settings(audit);
        check_objects(audit);
    }
}

void audit_check_selection(Audit *audit, bool viewed)
{
    const Script *script = audit->script;
    const View *view = script->view;
    /* A window function can't break ties as we do, by the order of objects and rows. */
    if (script->settings->key)
        audit_block(audit, "it would also read the rows that a later one of their key supersedes", NULL);
    if (view->condition_count && !viewed)
        audit_block(audit, "it would also load the rows that a condition leaves out",
                    view->conditions[0]->column);
    if (viewed && (*view->scope.snapshot_id || script_has_some_objects(script)))
        audit_block(audit, "it would read the directories as they are now, not these objects", NULL);
}

static const StoreInfo *store_of(const Audit *audit)
{
    return store_info(audit->script->view->snapshot->store);
}

static bool reaches(const Audit *audit)
{
    return audit->rules->schemes[store_of(audit)->provider] != NULL;
}

char *audit_bucket_key(const Audit *audit, const char *key)
{
    return g_strconcat(reaches(audit) && store_of(audit)->bucket ? store_of(audit)->prefix : "", key, NULL);
}

static const char *bucket_of(const Audit *audit)
{
    return reaches(audit) ? store_of(audit)->bucket : "<BUCKET>";
}

/* Hadoop names an account's Data Lake host after the container, and Snowflake its Blob host before it. */
static char *azure_location(const StoreInfo *store, const char *scheme, const char *path)
{
    if (g_str_equal(scheme, "abfss"))
        return g_strdup_printf("abfss://%s@%s/%s", store->bucket, store->account_host, path);
    g_autoptr(GString) host = g_string_new(store->account_host);
    g_string_replace(host, ".dfs.", ".blob.", 1);
    return g_strdup_printf("%s://%s/%s/%s", scheme, host->str, store->bucket, path);
}

char *audit_location(const Audit *audit, const char *key)
{
    const StoreInfo *store = store_of(audit);
    const char *scheme = audit->rules->schemes[reaches(audit) ? store->provider : audit->rules->home];
    g_autofree char *path = audit_bucket_key(audit, key);
    if (reaches(audit) && store->account_host)
        return azure_location(store, scheme, path);
    return g_strdup_printf("%s://%s/%s", scheme, bucket_of(audit) ? bucket_of(audit) : store->url, path);
}

static void describe_store(const Audit *audit)
{
    Facts *facts = audit->script->facts;
    const StoreInfo *store = store_of(audit);
    bool reached = reaches(audit);
    const char *region = reached && store->region ? store->region : "<REGION>";
    facts_flag(facts, provider_flags[reached ? store->provider : audit->rules->home], true);
    facts_flag(facts, "unreachable", !reached);
    facts_flag(facts, "foreign",
               reached && audit->rules->fixed_endpoint && store->endpoint &&
                   store->provider < PROVIDER_GOOGLE);
    facts_flag(facts, "path_style", reached && store->path_style);
    facts_text(facts, "source", store->url);
    facts_text(facts, "bucket", bucket_of(audit));
    facts_text(facts, "region", region + (g_str_has_prefix(region, "oss-") ? strlen("oss-") : 0));
    facts_text(facts, "endpoint", reached ? store->endpoint : NULL);
}

/* The type that a column must be given for the engine to read its export, or TYPE_NONE if its own will do. */
static TypeKind export_kind(const Audit *audit, size_t column)
{
    const Script *script = audit->script;
    const Type *type = &script->view->schema.fields[column].type;
    if (type->kind == TYPE_JSON || script->view->columns[column].partition_key)
        return TYPE_NONE;
    ValueRange range = script->columns[column].range;
    range.fraction = script->view->columns[column].fraction;
    ColumnType held = dialect_type(script->dialect, type, &range);
    g_free(held.name);
    if (held.kind != type->kind)
        return TYPE_STRING;
    if (!type_has_clock(type->kind) || type->scale <= 6 ||
        audit->rules->parquet_tolerates & QUIRK_NANOSECONDS)
        return TYPE_NONE;
    /* A type that is asked for gets the unit that its values need, not the one that they had. */
    return range.fraction > 6 ? TYPE_STRING : type->kind;
}

static char *export_command(const Audit *audit)
{
    const Schema *schema = &audit->script->view->schema;
    /* CSV is read by position, so there the names don't matter. */
    bool parquet = audit->rules->formats[FORMAT_PARQUET];
    for (size_t i = 0; !audit->rules->picks_fields && i < schema->count; i++)
        parquet &= dialect_can_spell(audit->script->dialect, schema->fields[i].name);
    GString *command = g_string_new(parquet ? "lakemount export --format parquet" : "lakemount export");
    for (size_t i = 0; parquet && i < schema->count; i++) {
        TypeKind kind = export_kind(audit, i);
        if (kind == TYPE_NONE)
            continue;
        g_autofree char *setting =
            g_strdup_printf("column.%s=%s", schema->fields[i].name, type_kind_name(kind));
        g_string_append(command, " --set ");
        quote_shell(NULL, setting, command);
    }
    script_append_arguments(audit->script, NULL, command);
    return g_string_free(g_string_append(command, " DESTINATION"), FALSE);
}

void audit_finish(Audit *audit)
{
    Facts *facts = audit->script->facts;
    describe_store(audit);
    facts_flag(facts, format_flags[audit->format], audit->format != FORMAT_AUTO);
    facts_flag(facts, "unjudged",
               !audit->script->checked && (audit_is_text(audit) || !audit->script->view->exact));
    facts_code(facts, "format", audit->rules->formats[audit->format]);
    if (g_hash_table_size(audit->causes)) {
        g_autofree char *command = export_command(audit);
        facts_flag(facts, "blocked", true);
        facts_code(facts, "export", command);
    }
    g_hash_table_unref(audit->causes);
}

void audit_describe_layout(const Audit *audit, const ObjectLayout *layout, Facts *facts)
{
    facts_flag(facts, "gzip", strcmp(layout->compression, "gzip") == 0);
    facts_flag(facts, "bzip2", strcmp(layout->compression, "bzip2") == 0);
    if (audit->format != FORMAT_CSV)
        return;
    /* An object of one column may have shown no separator. Any that its values lack will do. */
    facts_text(facts, "delimiter", *layout->delimiter ? layout->delimiter : "\001");
    facts_text(facts, "quote", (char[]){layout->quote ? layout->quote : '"', '\0'});
    facts_flag(facts, "header", layout->header);
    facts_flag(facts, "quoted", audit->quirks & QUIRK_QUOTES && layout->quote);
    facts_flag(facts, "multiline", audit->quirks & QUIRK_QUOTED_LINE_BREAK);
}

bool audit_same_dialect(const ViewObject *one, const ViewObject *other)
{
    const ObjectLayout *a = one->layout, *b = other->layout;
    return strcmp(a->delimiter, b->delimiter) == 0 && a->quote == b->quote && a->header == b->header;
}

bool audit_same_columns(const ViewObject *one, const ViewObject *other)
{
    size_t count = one->fields->count;
    return count == other->fields->count &&
           (!count || memcmp(one->targets, other->targets, count * sizeof *one->targets) == 0);
}
