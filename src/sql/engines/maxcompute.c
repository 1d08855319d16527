/* MaxCompute's own tables, and the DataWorks job that fills one from OSS. */
#include "sql/describe.h"

#include "base/text.h"

#include "sql/engines/audit.h"

#define PARTITION_LEVELS 6
#define PARTITION_VALUE "^[A-Za-z0-9][-A-Za-z0-9 :_.#!@]{0,254}(?![\\s\\S])"

static const char *json_path_of(const Script *script, size_t column)
{
    const ReaderOptions *options = &script->settings->reader;
    for (size_t i = 0; options->format == FORMAT_DOCUMENT && i < options->path_count; i++)
        if (strcmp(options->paths[i].name, script->view->schema.fields[column].name) == 0)
            return options->paths[i].path;
    return NULL;
}

/* Partition columns past the engine's limit are plain ones. */
static bool is_partition_key(const Script *script, size_t column)
{

    unsigned level = 0;
    for (size_t i = 0; script->view->columns[column].partition_key && i <= column; i++)
        level += script->view->columns[i].partition_key != NULL;
    return script_says(script, "maxcompute-partitioned", true) && level && level <= PARTITION_LEVELS;
}

/* GET_JSON_OBJECT knows only single quotes, and a cast gives NULL for a spelling that it doesn't know. */
static void describe_path(Script *script, size_t column, const char *path)
{
    g_autoptr(GRegex) doubled = g_regex_new("\\[\"([^\"'\\\\]*)\"]", G_REGEX_RAW, 0, NULL);
    g_autofree char *single = g_regex_replace(doubled, path, -1, 0, "['\\1']", 0, NULL);
    TypeKind kind = script->columns[column].type.kind;
    facts_text(script->columns[column].facts, "json_path", single);
    facts_flag(script->columns[column].facts, "cast",
               kind != TYPE_STRING && kind != TYPE_TIMESTAMPTZ && !script->view->columns[column].respelled);
}

bool describe_maxcompute_table(Script *script, GError **error G_GNUC_UNUSED)
{
    /* A document's JSONPath columns are left to a view, unless the document itself is not selected. */
    bool documents = schema_find(&script->view->schema, "document");
    for (size_t i = 0; i < script->view->schema.count; i++) {
        const char *path = documents ? json_path_of(script, i) : NULL;
        bool key = is_partition_key(script, i);
        if (path)
            describe_path(script, i, path);
        facts_flag(script->facts, "has_paths", path);
        facts_flag(script->facts, "partitioned", key);
        if (path)
            continue;
        Facts *item = facts_add(script->facts, key ? "keys" : "stored");
        script_describe_column(script, i, item);
        facts_number(item, "index", (gint64)i);
        if (key && script->columns[i].type.kind != TYPE_INT64)
            facts_code(item, "type", "STRING");
    }
    g_autofree char *view_name = dialect_table_name(script->dialect, script->target.table, "_fields");
    facts_text(script->facts, "fields_view", view_name);
    facts_code(script->facts, "partition_value", PARTITION_VALUE);
    return true;
}

/* Tunnel and DataWorks can empty only a whole table, or a partition of MaxCompute's own. */
static bool check_replace(const Script *script, GError **error)
{
    if (script->settings->load_mode == LOAD_REPLACE && selection_narrows(script->view->scope.selection))
        return fail(error, ERROR_USAGE,
                    "load-mode = replace would delete other values too, since a load into MaxCompute "
                    "replaces whole partitions");
    for (guint i = 0; script->settings->load_mode == LOAD_REPLACE && i < script->scope.columns->len; i++) {
        size_t column = g_array_index(script->scope.columns, ScopeColumn, i).column;
        if (!is_partition_key(script, column))
            return fail(
                error, ERROR_USAGE,
                "load-mode = replace would delete other rows too, since the table in MaxCompute is not "
                "partitioned by %s (replace the whole table)",
                script->view->schema.fields[column].name);
    }
    return script_check_replace(script, error);
}

bool describe_tunnel(Script *script, GError **error)
{
    return check_replace(script, error) && script_check_lengths(script, error) &&
           describe_maxcompute_table(script, error);
}

static void add_source(Audit *audit, size_t column, gint64 index, const char *constant)
{
    Script *script = audit->script;
    if (script->columns[column].type.kind == TYPE_TIMESTAMP ||
        script->columns[column].type.kind == TYPE_TIMESTAMPTZ)
        audit_block(audit,
                    "its writer has no exact way to a timestamp, and leaves a TIMESTAMP_NTZ NULL; "
                    "column.NAME = string keeps the text",
                    script->view->schema.fields[column].name);
    Facts *item = facts_add(script->facts, "sources");
    facts_text(item, "name", script->columns[column].name);
    facts_text(item, "constant", constant);
    if (!constant)
        facts_number(item, "index", index);
}

static void add_partition(Audit *audit)
{
    Script *script = audit->script;
    for (size_t i = 0; i < script->view->schema.count; i++) {
        if (!script->view->columns[i].partition_key)
            continue;
        g_autofree char *value = view_partition_value(script->view, i, audit->model->entry->partition);
        Facts *filled = facts_add(script->facts, "filled");
        facts_text(filled, "name", script->columns[i].name);
        facts_text(filled, "value", value);
        if (!is_partition_key(script, i)) {
            if (value)
                add_source(audit, i, 0, value);
            continue;
        }
        if (!value || !text_matches(PARTITION_VALUE, value))
            audit_block(audit, "a value can't name a partition, so set maxcompute-partitioned = false",
                        script->view->schema.fields[i].name);
        Facts *item = facts_add(script->facts, "spec");
        facts_text(item, "name", script->columns[i].name);
        facts_text(item, "value", value ? value : "");
    }
}

/* A job converts nothing, and takes every empty field for NULL. */
static void add_fields(Audit *audit)
{
    Script *script = audit->script;
    const ViewObject *model = audit->model;
    for (size_t i = 0; i < model->fields->count; i++) {
        int column = model->targets[i];
        if (column < 0 || json_path_of(script, (size_t)column))
            continue;
        add_source(audit, (size_t)column, audit->format == FORMAT_CSV ? (gint64)i : 0, NULL);
        if (audit->format != FORMAT_CSV)
            continue;
        g_auto(RawColumn) raw = audit_read_column(audit, (size_t)column, "field");
        if (raw.expression || script->view->columns[column].has_empty)
            audit_block(audit, "values would need converting", script->view->schema.fields[column].name);
    }
}

static void add_objects(Audit *audit)
{
    const View *view = audit->script->view;
    const ViewObject *model = audit->model;
    for (const ViewObject *object = view->objects; object < view->objects + view->object_count; object++) {
        g_autofree char *key = audit_bucket_key(audit, object->entry->object.key);
        facts_text(facts_add(audit->script->facts, "objects"), "key", key);
        if (strcmp(object->entry->partition->path, model->entry->partition->path) != 0)
            audit_block(audit, "a job fills one partition, so use this file of each innermost partition",
                        NULL);
        if (strpbrk(key, "*?") || strstr(key, "${"))
            audit_block(audit, "it would take an object's key for a pattern", key);
        if (!audit_same_dialect(object, model) || !audit_same_columns(object, model) ||
            strcmp(object->layout->compression, model->layout->compression) != 0)
            audit_block(audit, "objects differ in their columns, separator, header or compression", key);
        if (audit->format == FORMAT_DOCUMENT &&
            (*object->layout->compression || audit->script->settings->reader.encoding))
            audit_block(audit, "it copies a whole file as it is stored", key);
    }
}

bool describe_dataworks(Script *script, GError **error)
{
    if (!check_replace(script, error))
        return false;
    g_auto(Audit) audit = {0};
    audit_start(&audit, script);
    audit_check_selection(&audit, false);
    facts_number(script->facts, "concurrency",
                 g_ascii_strtoll(script_setting(script, "dataworks-concurrency", "2"), NULL, 10));
    facts_number(script->facts, "error_limit", (gint64)script->settings->max_bad_rows);
    if (!audit.model || !audit.rules->formats[audit.format])
        return true;
    audit_describe_layout(&audit, audit.model->layout, script->facts);
    add_objects(&audit);
    add_fields(&audit);
    add_partition(&audit);
    return true;
}
