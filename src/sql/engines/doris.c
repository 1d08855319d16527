/* Doris and StarRocks: a table's key, and a Broker Load of its raw objects. */
#include "sql/describe.h"

#include "model/name.h"
#include "settings/ini.h"
#include "sql/engines/audit.h"
#include "sql/quote.h"

#define KEY_TEXT_BYTES 65533

/* Seconds, and bytes in one. */
#define LOAD_TIMEOUT 86400
#define LEAST_WAIT 600
#define LONGEST_PAUSE 120
#define SLOWEST_LOAD MIB

static bool can_be_key(const Script *script, size_t column)
{
    const uint32_t unfit = KIND(FLOAT) | KIND(DOUBLE) | KIND(JSON);
    return !(unfit & 1U << script->view->schema.fields[column].type.kind) &&
           script->view->columns[column].longest <= KEY_TEXT_BYTES;
}

static bool find_column(const Script *script, const char *setting, const char *written, size_t *column,
                        GError **error)
{
    g_autofree char *name = name_clean(written);
    const Field *field = schema_find(&script->view->schema, name);
    if (!field)
        return fail(error, ERROR_USAGE, "%s: the table has no column %s", setting, name);
    *column = (size_t)(field - script->view->schema.fields);
    return true;
}

/* `hashed` columns, like keys, can't be STRING. */
static Facts *add_ordered(Script *script, size_t column, bool hashed)
{
    const ScriptColumn *own = &script->columns[column];
    const char *field = script->view->schema.fields[column].name, *said = own->source.type.source.comment;
    Facts *item = facts_add(script->facts, "ordered");
    script_describe_column(script, column, item);
    if (hashed && own->type.kind == TYPE_STRING)
        facts_code(item, "type", "VARCHAR(" G_STRINGIFY(KEY_TEXT_BYTES) ")");
    facts_flag(item, "required",
               own->source.complete && own->source.type.source.required && !own->range.has_null);
    bool renamed = facts_get(item, "renamed");
    g_autofree char *comment =
        renamed && said ? g_strconcat(field, ": ", said, NULL) : g_strdup(renamed ? field : said);
    facts_text(item, "comment", comment);
    if (script_is_too_long(script, column))
        facts_code(item, "note", "some values are longer than this type holds");
    return item;
}

static void add_key(Script *script, size_t column, bool *is_key)
{
    is_key[column] = true;
    facts_text(facts_add(script->facts, "keys"), "name", script->columns[column].name);
    add_ordered(script, column, true);
}

/* Without a setting: the first column that can be one. The key of a duplicate table only sorts it. */
static bool add_keys(Script *script, bool duplicate, bool *is_key, GError **error)
{
    g_auto(GStrv) names = ini_list(script_setting(script, "doris-key", ""));
    if (!names && !duplicate)
        return fail(error, ERROR_USAGE, "this doris-model merges rows, so it needs doris-key");
    for (size_t i = 0, column; names && names[i]; i++) {
        if (!find_column(script, "doris-key", names[i], &column, error))
            return false;
        if (!can_be_key(script, column))
            return fail(error, ERROR_USAGE, "doris-key: %s is a float, is nested or is too long to be a key",
                        script->view->schema.fields[column].name);
        add_key(script, column, is_key);
    }
    for (size_t i = 0; i < script->view->schema.count && !facts_get(script->facts, "keys"); i++)
        if (can_be_key(script, i))
            add_key(script, i, is_key);
    facts_flag(script->facts, "keyed", facts_get(script->facts, "keys"));
    return true;
}

/* A model that merges rows must find those of one key in one bucket. */
static bool add_distribution(Script *script, bool duplicate, const bool *is_key, bool *is_hashed,
                             GError **error)
{
    g_auto(GStrv) names =
        ini_list(script_setting(script, "doris-distribution", script_setting(script, "doris-key", "")));
    for (size_t i = 0, column; names && names[i]; i++) {
        if (!find_column(script, "doris-distribution", names[i], &column, error))
            return false;
        if (!can_be_key(script, column) || (!duplicate && !is_key[column]))
            return fail(error, ERROR_USAGE, "doris-distribution: %s %s",
                        script->view->schema.fields[column].name,
                        duplicate ? "is a float, is nested or is too long to be hashed"
                                  : "is not in doris-key, as this doris-model needs");
        is_hashed[column] = true;
        facts_text(facts_add(script->facts, "distribution"), "name", script->columns[column].name);
    }
    facts_flag(script->facts, "hashed", names);
    return true;
}

/* doris-aggregate is COLUMN:FUNCTION, ...; the settings have checked its form. */
static bool add_values(Script *script, bool aggregate, const bool *is_key, const bool *is_hashed,
                       GError **error)
{
    g_auto(GStrv) pairs = ini_list(script_setting(script, "doris-aggregate", ""));
    g_autofree const char **functions = g_new0(const char *, script->view->schema.count);
    if (pairs && !aggregate)
        return fail(error, ERROR_USAGE, "doris-aggregate needs doris-model = aggregate");
    for (size_t i = 0, column; pairs && pairs[i]; i++) {
        char *function = strrchr(pairs[i], ':');
        *function++ = '\0';
        if (!find_column(script, "doris-aggregate", pairs[i], &column, error))
            return false;
        if (is_key[column])
            return fail(error, ERROR_USAGE, "doris-aggregate: %s is in doris-key too",
                        script->view->schema.fields[column].name);
        functions[column] = g_strstrip(function);
    }
    for (size_t i = 0; i < script->view->schema.count; i++) {
        if (is_key[i])
            continue;
        Facts *item = add_ordered(script, i, is_hashed[i]);
        g_autofree char *function = g_ascii_strup(functions[i] ? functions[i] : "replace", -1);
        if (g_str_equal(function, "REPLACE_IF_NOT_NULL"))
            facts_unset(item, "required");
        facts_code(item, "function", aggregate ? function : NULL);
    }
    return true;
}

bool describe_doris_table(Script *script, GError **error)
{
    g_autofree char *model = g_ascii_strup(script_setting(script, "doris-model", "duplicate"), -1);
    g_autofree bool *is_key = g_new0(bool, script->view->schema.count);
    facts_code(script->facts, "model", model);
    facts_code(script->facts, "buckets", script_setting(script, "doris-buckets", NULL));
    facts_code(script->facts, "replicas", script_setting(script, "doris-replicas", NULL));
    g_autofree bool *is_hashed = g_new0(bool, script->view->schema.count);
    bool duplicate = strcmp(model, "DUPLICATE") == 0;
    return add_keys(script, duplicate, is_key, error) &&
           add_distribution(script, duplicate, is_key, is_hashed, error) &&
           add_values(script, strcmp(model, "AGGREGATE") == 0, is_key, is_hashed, error);
}

typedef struct {
    Audit audit;
    GHashTable *clauses; /* what objects have in common, to their Facts */
    char **expressions;  /* for each column, over its field; NULL where it needs none */
    const char **fields; /* what that field is called */
} Broker;

static void add_assignment(Facts *clause, const char *name, const char *expression)
{
    Facts *item = facts_add(clause, "assignments");
    facts_text(item, "name", name);
    facts_code(item, "expression", expression);
    facts_flag(clause, "assigns", true);
}

/* Text is read by position or path, into fields that we name. Typed objects' fields are read by name. */
static void add_fields(Broker *broker, const ViewObject *object, Facts *clause)
{
    Script *script = broker->audit.script;
    bool text = audit_is_text(&broker->audit);
    for (size_t i = 0; i < object->fields->count; i++) {
        int column = object->targets[i];
        const char *spelling = object->fields->fields[i].name;
        if (column < 0 && broker->audit.format != FORMAT_CSV)
            continue;
        g_autofree char *unused = g_strdup_printf("unused_field_%zu", i + 1);
        const char *name = column < 0 ? unused : text ? broker->fields[column] : spelling;
        Facts *item = facts_add(clause, "fields");
        facts_text(item, "name", name);
        facts_text(item, "spelling", spelling);
        if (broker->audit.format != FORMAT_CSV &&
            (text ? strpbrk(spelling, "\"\\") != NULL : !dialect_can_spell(script->dialect, spelling)))
            audit_block(&broker->audit, "it can't name a column as the objects do", spelling);
        if (column < 0 || g_ascii_strcasecmp(name, script->columns[column].name) == 0)
            continue;
        g_autoptr(GString) operand = quoted_name(script->dialect, name);
        add_assignment(clause, script->columns[column].name,
                       text ? broker->expressions[column] : operand->str);
    }
}

/* NULL if the engine can take the value from the object's path; else the value as SQL. */
static char *partition_literal(const Script *script, size_t column, const TableObject *entry)
{
    g_autofree char *value = view_partition_value(script->view, column, entry->partition);
    if (!value)
        return g_strdup("NULL");
    g_autofree char *level = g_strdup_printf("/%s=%s/", script->columns[column].name, value);
    g_autofree char *path = g_strconcat("/", entry->object.key, NULL);
    const char *found = strstr(path, level);
    g_autofree char *opening = g_strndup(level, strlen(script->columns[column].name) + 2);
    if (script->dialect->raw->reads_paths && found && !strpbrk(value, "%=/") && *value &&
        strstr(path, opening) == g_strrstr(path, opening))
        return NULL;
    if (script->columns[column].type.kind == TYPE_TIMESTAMPTZ)
        script_drop_zone(value);
    GString *literal = g_string_new(NULL);
    quote_string(script->dialect, value, literal);
    return g_string_free(literal, FALSE);
}

static Facts *find_clause(Broker *broker, const ViewObject *object)
{
    Script *script = broker->audit.script;
    const ObjectLayout *layout = object->layout;
    g_autoptr(GPtrArray) literals = g_ptr_array_new_with_free_func(g_free);
    g_auto(Buffer) traits = {0};
    /* Doris before 4.0.6 may load only the first path of a clause. */
    digest_add_text(&traits, script->dialect == &dialect_doris ? object->entry->object.key : "");
    digest_add_text(&traits, layout->compression);
    digest_add_text(&traits, layout->delimiter);
    digest_add_number(&traits, (uint64_t)(unsigned char)layout->quote << 1 | layout->header);
    schema_digest(object->fields, &traits);
    buffer_append(&traits, object->targets, object->fields->count * sizeof *object->targets);
    for (size_t i = 0; i < script->view->schema.count; i++)
        if (script->view->columns[i].partition_key) {
            g_ptr_array_add(literals, partition_literal(script, i, object->entry));
            digest_add_text(&traits, literals->pdata[literals->len - 1]);
        }
    Digest digest = digest_of(&traits);
    Facts *clause = g_hash_table_lookup(broker->clauses, &digest);
    if (clause)
        return clause;

    clause = facts_add(script->facts, "clauses");
    g_hash_table_insert(broker->clauses, g_memdup2(&digest, sizeof digest), clause);
    audit_describe_layout(&broker->audit, layout, clause);
    if ((unsigned char)*layout->delimiter < ' ') {
        g_autofree char *coded = g_strdup_printf("\\x%02x", *layout->delimiter ? *layout->delimiter : 1);
        facts_text(clause, "delimiter", coded);
    }
    add_fields(broker, object, clause);
    for (size_t i = 0, next = 0; i < script->view->schema.count; i++) {
        if (!script->view->columns[i].partition_key)
            continue;
        const char *literal = literals->pdata[next++];
        if (literal)
            add_assignment(clause, script->columns[i].name, literal);
        else
            facts_text(facts_add(clause, "from_path"), "name", script->columns[i].name);
        facts_flag(clause, "reads_path", !literal);
    }
    return clause;
}

static void plan_columns(Broker *broker)
{
    Script *script = broker->audit.script;
    for (size_t i = 0; i < script->view->schema.count; i++) {
        if (script->view->columns[i].partition_key)
            continue;
        g_autofree char *wanted = g_strconcat("raw_", script->columns[i].name, NULL);
        const char *field = dialect_column_name(script->dialect, wanted, script->names);
        g_autoptr(GString) operand = quoted_name(script->dialect, field);
        g_auto(RawColumn) raw = audit_read_column(&broker->audit, i, operand->str);
        broker->fields[i] = raw.expression ? field : script->columns[i].name;
        broker->expressions[i] = g_steal_pointer(&raw.expression);
    }
}

/* A load runs in the background, and SQL has no loop. So the file has a row of pauses, each of which is taken
 * only while the rows haven't come. They are shorter than a query's usual time limit. */
static void add_waits(Script *script)
{
    const View *view = script->view;
    uint64_t bytes = 0;
    for (size_t i = 0; i < view->object_count; i++)
        bytes += view->objects[i].entry->object.size;
    uint64_t budget = MIN(LEAST_WAIT + bytes / SLOWEST_LOAD, LOAD_TIMEOUT);
    for (uint64_t waited = 0, pause = 1; waited < budget;
         waited += pause, pause = MIN(2 * pause, LONGEST_PAUSE))
        facts_number(facts_add(script->facts, "waits"), "seconds", (gint64)pause);
    facts_flag(script->facts, "merges",
               g_ascii_strcasecmp(script_setting(script, "doris-model", "duplicate"), "duplicate") != 0);
}

bool describe_doris_broker(Script *script, GError **error G_GNUC_UNUSED)
{
    const View *view = script->view;
    g_autoptr(GHashTable) clauses = g_hash_table_new_full(digest_hash, digest_equal, g_free, NULL);
    g_autofree const char **fields = g_new0(const char *, view->schema.count);
    Broker broker = {.clauses = clauses, .expressions = g_new0(char *, view->schema.count), .fields = fields};
    audit_start(&broker.audit, script);
    audit_check_selection(&broker.audit, false);
    add_waits(script);
    facts_text(script->facts, "broker", script_setting(script, "doris-broker", "broker1"));

    bool readable = broker.audit.rules->formats[broker.audit.format];
    if (readable)
        plan_columns(&broker);
    for (size_t i = 0; readable && i < view->object_count; i++) {
        const ViewObject *object = &view->objects[i];
        g_autofree char *location = audit_location(&broker.audit, object->entry->object.key);
        if (strpbrk(location, "*?[]{}\\,\r\n"))
            audit_block(&broker.audit, "it would take an object's key for a pattern", location);
        facts_text(facts_add(find_clause(&broker, object), "files"), "location", location);
    }
    audit_finish(&broker.audit);
    for (size_t i = 0; i < view->schema.count; i++)
        g_free(broker.expressions[i]);
    g_free(broker.expressions);
    return true;
}
