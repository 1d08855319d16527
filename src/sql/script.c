/* Describing a view to the templates. */
#include "sql/script.h"

#include "settings/ini.h"
#include "sql/filter.h"
#include "sql/quote.h"
#include "sql/replace.h"

static const char *const kind_flags[TYPE_KIND_COUNT] = {
    NULL,      "is_boolean",   "is_int64",       "is_decimal", "is_float", "is_double", "is_date",
    "is_time", "is_timestamp", "is_timestamptz", "is_binary",  "is_json",  "is_string",
};

static const char *const mode_flags[] = {
    [LOAD_REFUSE] = "refuse", [LOAD_APPEND] = "append", [LOAD_REPLACE] = "replace"};

const char *script_setting(const Script *script, const char *key, const char *fallback)
{
    const char *value = g_hash_table_lookup(script->settings->values, key);
    return value && *value ? value : fallback;
}

bool script_says(const Script *script, const char *key, bool fallback)
{
    ini_boolean(script_setting(script, key, ""), &fallback, NULL);
    return fallback;
}

void script_append_arguments(const Script *script, const char *file, GString *command)
{
    for (char *const *argument = script->request->arguments; argument && *argument; argument++) {
        g_string_append_c(command, ' ');
        quote_shell(NULL, *argument, command);
    }
    /* Not to be taken for an option. */
    g_autofree char *path =
        g_build_filename(*script->request->path == '-' ? "/" : "", script->request->path, file, NULL);
    g_string_append_c(command, ' ');
    quote_shell(NULL, path, command);
}

void script_drop_zone(char *text)
{
    if (g_str_has_suffix(text, "+00:00"))
        text[strlen(text) - strlen("+00:00")] = '\0';
}

void script_describe_column(const Script *script, size_t column, Facts *facts)
{
    const ScriptColumn *own = &script->columns[column];
    const Field *field = &script->view->schema.fields[column];
    TypeKind kind = own->type.kind;
    facts_text(facts, "name", own->name);
    facts_text(facts, "field", field->name);
    facts_flag(facts, "renamed", g_ascii_strcasecmp(own->name, field->name) != 0);
    facts_number(facts, "place", (gint64)column + 1);
    facts_code(facts, "type", own->type.name);
    facts_flag(facts, kind_flags[kind], true);
    facts_flag(facts, "nested", own->type.nested);
    facts_flag(facts, "floating", kind == TYPE_FLOAT || kind == TYPE_DOUBLE);
    if (own->type.note && field->type.kind != TYPE_JSON) {
        g_autofree char *ours = type_name(&field->type);
        g_autofree char *note = g_strdup_printf("%s, as text: %s", ours, own->type.note);
        facts_code(facts, "note", note);
    }
    bool zoneless = kind == TYPE_TIMESTAMPTZ && script->dialect->types->utc_by_custom;
    facts_code(facts, "kind", type_kind_name(zoneless ? TYPE_TIMESTAMP : kind));
}

/* Under a selection or a key, the view knows typed objects only by their footers. */
static void add_needs(ScriptColumn *column, TypeKind kind, const ValueNeeds *needs)
{
    const uint32_t *amounts = needs->amounts;
    column->longest = MAX(column->longest, amounts[MEASURE_BYTES]);
    column->range.fraction =
        MAX(column->range.fraction, type_has_clock(kind) ? amounts[MEASURE_FRACTION] : 0);
    column->range.non_finite |= type_is_number(kind) && amounts[MEASURE_NON_FINITE];
    column->range.odd_years |=
        (KIND(DATE) | KIND(TIMESTAMP) | KIND(TIMESTAMPTZ)) & 1U << kind && amounts[MEASURE_NOT_TIMESTAMP];
}

static void add_columns(Script *script)
{
    const View *view = script->view;
    script->columns = g_new0(ScriptColumn, view->schema.count);
    for (size_t i = 0; i < view->schema.count; i++) {
        const Field *field = &view->schema.fields[i];
        const ViewColumn *seen = &view->columns[i];
        ScriptColumn *column = &script->columns[i];
        bool typed = field->type.kind != TYPE_STRING;
        unsigned possible = script->checked || !type_has_clock(field->type.kind) ? 0 : field->type.scale;
        column->range = (ValueRange){MAX(seen->fraction, possible), typed && seen->non_finite,
                                     typed && seen->odd_years, seen->has_null};
        column->longest = seen->longest;
        if (script->request->needs)
            add_needs(column, field->type.kind, &script->request->needs[i]);
        column->name = dialect_column_name(script->dialect, field->name, script->names);
        column->source = source_column(view, i);
        column->type = dialect_type(
            script->dialect, column->source.complete ? &column->source.type : &field->type, &column->range);
        facts_flag(script->facts, "unicode_names", !g_str_is_ascii(column->name));
        column->facts = facts_add(script->facts, "columns");
        script_describe_column(script, i, column->facts);
        facts_flag(script->facts, "has_binary", column->type.kind == TYPE_BINARY);
    }
}

void script_add_conditions(Script *script)
{
    if (!script->view->condition_count)
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree Operand *operands = g_new(Operand, script->view->schema.count);
    for (size_t i = 0; i < script->view->schema.count; i++) {
        GString *name = quoted_name(script->dialect, script->columns[i].name);
        g_ptr_array_add(names, g_string_free(name, FALSE));
        operands[i] = (Operand){names->pdata[i], script->columns[i].range};
    }
    const char *obstacle = NULL;
    g_autofree char *conditions = filter_sql(script->view, script->dialect, operands, &obstacle);
    facts_code(script->facts, "conditions", conditions);
    script->untested = conditions ? NULL : obstacle;
    facts_flag(script->facts, "part", true);
    facts_flag(script->facts, "broader_scope", !conditions);
}

static void add_scope(Script *script)
{
    script->scope = row_scope_of(script->view);
    facts_flag(script->facts, "partition", *script->view->scope.partition);
    facts_flag(script->facts, "part", *script->view->scope.partition);
    facts_flag(script->facts, "broader_scope", !script->scope.known || script_has_some_objects(script));
    for (guint i = 0; i < script->scope.columns->len; i++) {
        const ScopeColumn *own = &g_array_index(script->scope.columns, ScopeColumn, i);
        Facts *item = facts_add(script->facts, "scope");
        g_autofree char *value = g_strdup(own->value);
        TypeKind kind = script->columns[own->column].type.kind;
        script_describe_column(script, own->column, item);
        if (value && kind == TYPE_TIMESTAMPTZ && script->dialect->types->utc_by_custom)
            script_drop_zone(value);
        facts_text(item, "value", value);
        if (value && kind == TYPE_BOOLEAN)
            facts_number(item, "bit", *value == 't');
    }
}

bool script_check_replace(const Script *script, GError **error)
{
    const View *view = script->view;
    if (script->settings->load_mode != LOAD_REPLACE)
        return true;
    if (script->untested)
        return fail(
            error, ERROR_USAGE,
            "load-mode = replace would delete other rows too, since %s can't test the condition on %s "
            "exactly: that column is not selected, or is a float, binary or nested, or the value is too fine",
            script->dialect->title, script->untested);
    if (script_has_some_objects(script))
        return fail(error, ERROR_USAGE,
                    "load-mode = replace would delete other rows too, since this is only a part of the table "
                    "(set it to append)");
    if (!*view->scope.partition && !*view->scope.snapshot_id)
        return replace_check_source(view, view->snapshot, error);
    g_autoptr(Snapshot) table = view_list_table(view, script->request->cancel, error);
    return table && row_scope_check_alone(&script->scope, view, table, error) &&
           replace_check_source(view, table, error);
}

bool script_is_too_long(const Script *script, size_t column)
{
    const char *raised =
        script->dialect == &dialect_doris ? script_setting(script, "doris-string-limit", NULL) : NULL;
    uint64_t limit = raised ? g_ascii_strtoull(raised, NULL, 10) : script->dialect->types->longest_text;
    uint32_t longest = script->columns[column].longest;
    const ColumnType *type = &script->columns[column].type;
    return limit && !type->nested && (type->kind == TYPE_BINARY ? longest / 2 : longest) > limit;
}

bool script_check_lengths(Script *script, GError **error)
{
    for (size_t i = 0; i < script->view->schema.count; i++)
        if (script_is_too_long(script, i))
            return fail(error, ERROR_LIMIT,
                        "the column %s has a value of %u bytes, which is more than %s holds (leave it out "
                        "with the select setting%s)",
                        script->view->schema.fields[i].name, script->view->columns[i].longest,
                        script->dialect->title,
                        script->dialect == &dialect_doris
                            ? ", or raise the cluster's limit and set doris-string-limit"
                            : "");
    return true;
}

static void add_stream(Script *script, const char *stream, const char *digest)
{
    g_autofree char *pinned = g_strconcat(script->request->snapshot, stream, NULL);
    if (script->request->mounted_at) {
        g_autofree char *path = g_build_filename(script->request->mounted_at, pinned, NULL);
        facts_text(script->facts, "stream", path);
        facts_flag(script->facts, "stream_has_line_break", strpbrk(path, "\r\n"));
        /* DuckDB's globs take a backslash for a slash, and any one character will do in its place. */
        g_autoptr(GString) glob = g_string_new(NULL);
        for (const char *p = path; *p; p++)
            g_string_append_printf(glob, strchr("*?[", *p) ? "[%c]" : "%c",
                                   *p == '\\' && strpbrk(path, "*?[") ? '?' : *p);
        facts_text(script->facts, "stream_glob", glob->str);
        return;
    }
    /* This very program, which need not be on the PATH. */
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autoptr(GString) fetch = g_string_new(NULL);
    quote_shell(NULL, program ? program : "lakemount", fetch);
    g_string_append(fetch, " cat");
    script_append_arguments(script, pinned, fetch);
    facts_code(script->facts, "fetch", fetch->str);
    g_autofree char *copy = g_strdup_printf("lakemount-%s-%s", digest, stream);
    facts_code(script->facts, "copy", copy);
}

/* Doris wants labels to differ within a database, even for tables of equal content. */
static void add_label(Script *script)
{
    g_auto(Buffer) fields = {0};
    digest_add(&fields, &script->view->digest);
    digest_add_text(&fields, script->target.table);
    Digest digest = digest_of(&fields);
    char label[DIGEST_TEXT_SIZE];
    digest_format(&digest, label);
    facts_code(script->facts, "label", label);
}

static bool is_checked(const View *view)
{
    bool checked = view->snapshot->complete;
    for (size_t i = 0; i < view->object_count; i++)
        checked &= view->objects[i].checked;
    return checked || view->depth == VIEW_CHECKED;
}

bool script_start(Script *script, const char *file, const SqlRequest *request, const Dialect *dialect,
                  const char *stream, const char *suffix, GError **error)
{
    const View *view = request->view;
    const CatalogTable *table = view->scope.table;
    Facts *facts = facts_new();
    *script = (Script){.request = request,
                       .view = view,
                       .settings = table->settings,
                       .dialect = dialect,
                       .suffix = suffix,
                       .facts = facts,
                       .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .checked = request->needs || is_checked(view)};

    if (!target_name(request->catalog, table, dialect, &script->target, request->cancel, error))
        return false;
    g_autofree char *table_name = dialect_table_name(dialect, script->target.table, suffix);
    char digest[DIGEST_TEXT_SIZE];
    digest_format(&view->digest, digest);
    facts_code(facts, "engine", dialect->title);
    facts_code(facts, "file", file);
    facts_text(facts, "path", request->path);
    facts_text(facts, "schema", script->target.schema);
    facts_text(facts, "table", table_name);
    facts_flag(facts, "unicode_names",
               !g_str_is_ascii(table_name) ||
                   (script->target.schema && !g_str_is_ascii(script->target.schema)));
    facts_text(facts, "former", script->target.former);
    g_autofree char *origin = g_strconcat(table->schema, "/", table->name, NULL);
    facts_text(facts, "origin", origin);
    facts_code(facts, "digest", digest);
    add_label(script);
    int64_t rows = request->needs ? (int64_t)request->rows : view->rows;
    facts_flag(facts, "has_rows", rows);
    facts_flag(facts, mode_flags[script->settings->load_mode], true);
    facts_flag(facts, "sampled", !view->exact);
    if (rows >= 0)
        facts_number(facts, "rows", rows);
    if (view->scope.versioned)
        facts_number(facts, "snapshot", view->scope.version);
    add_columns(script);
    add_scope(script);
    if (stream)
        add_stream(script, stream, digest);
    return true;
}

void script_clear(Script *script)
{
    for (size_t i = 0; script->columns && i < script->view->schema.count; i++) {
        g_free(script->columns[i].type.name);
        type_clear(&script->columns[i].source.type);
    }
    g_free(script->columns);
    row_scope_clear(&script->scope);
    target_name_clear(&script->target);
    g_hash_table_unref(script->names);
    facts_free(script->facts);
}
