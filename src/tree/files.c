/* The table of generated files, and the small ones among them. */
#include "base/cjson.h"
#include "base/text.h"
#include "codec/archive/archive.h"
#include "output/csv.h"
#include "table/file_name.h"
#include "tree/node.h"
#include "tree/recording.h"

static void append_csv_row(GString *out, const char *const *fields, size_t count)
{
    g_auto(Buffer) row = {0};
    for (size_t i = 0; i < count; i++) {
        g_autofree char *valid = fields[i] ? g_utf8_make_valid(fields[i], -1) : NULL;
        csv_append_field(&row, valid);
        buffer_append_byte(&row, i + 1 < count ? ',' : '\n');
    }
    g_string_append_len(out, row.data, (gssize)row.length);
}

static void append_object(GString *out, const TableObject *entry, const ViewObject *object)
{
    g_autofree char *size = g_strdup_printf("%" G_GUINT64_FORMAT, entry->object.size);
    g_autofree char *rows =
        object && object->rows >= 0 ? g_strdup_printf("%" G_GINT64_FORMAT, object->rows) : NULL;
    bool known = object && object->known;
    bool sheet = known && g_str_equal(object->layout->compression, SHEET_PACKING);
    const char *fields[] = {
        entry->object.key,
        size,
        sheet   ? SHEET_PACKING
        : known ? format_name(object->layout->format)
                : NULL,
        !object           ? "skipped"
        : object->problem ? "broken"
                          : "used",
        !object           ? entry->skipped
        : object->problem ? object->problem->message
                          : NULL,
        known && !sheet && *object->layout->compression ? object->layout->compression : NULL,
        rows,
    };
    append_csv_row(out, fields, G_N_ELEMENTS(fields));
}

static bool generate_files_csv(Tree *tree, const TreeNode *node, GString *out, const Cancel *cancel,
                               GError **error)
{
    g_autoptr(View) view =
        tree_view(tree, &node->scope, (ViewOptions){.depth = VIEW_LISTED, .no_rows = true, .tolerant = true},
                  cancel, error);
    if (!view)
        return false;
    g_string_append(out, "key,size,format,status,reason,compression,rows\n");
    const ViewObject *object = view->objects;
    for (size_t i = 0; i < view->snapshot->objects->len; i++) {
        const TableObject *entry = snapshot_object(view->snapshot, i);
        if (object < view->objects + view->object_count && object->entry == entry)
            append_object(out, entry, object++);
        else if (entry->skipped)
            append_object(out, entry, NULL);
    }
    return true;
}

static bool generate_rejects(Tree *tree, const TreeNode *node, GString *out, const Cancel *cancel,
                             GError **error)
{
    g_autoptr(View) view =
        tree_view(tree, &node->scope, (ViewOptions){.depth = VIEW_CHECKED, .tolerant = true}, cancel, error);
    for (size_t i = 0; view && i < view->object_count; i++) {
        const ViewObject *object = &view->objects[i];
        if (!object->rejected)
            continue;
        g_autofree char *url = store_url(tree->store, &object->entry->object);
        g_autofree char *valid = g_utf8_make_valid(url, -1);
        g_auto(Buffer) name = {0};
        text_append_json(&name, valid, strlen(valid));
        for (const char *line = object->rejects->data, *end = line + object->rejects->length, *stop;
             (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1)
            g_string_append_printf(out, "{\"object\":%.*s,%.*s}\n", (int)name.length, name.data,
                                   (int)(stop - line), line);
    }
    return view;
}

static bool tolerates_bad_rows(const TreeNode *node)
{
    return node->scope.table->settings->max_bad_rows;
}

static bool generate_version(Tree *tree, const TreeNode *node, GString *out, const Cancel *cancel,
                             GError **error)
{
    g_autofree char *id = recording_take(tree, &node->scope, cancel, error);
    if (id)
        g_string_append_printf(out, "%s\n", id);
    return id;
}

static bool shows_changes(const TreeNode *node)
{
    return node->snapshot.changes;
}

static bool generate_removed(Tree *tree G_GNUC_UNUSED, const TreeNode *node, GString *out,
                             const Cancel *cancel G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    g_string_append(out, "_object\n");
    for (size_t i = 0; i < node->snapshot.removed->len; i++) {
        const char *key = node->snapshot.removed->pdata[i];
        g_autofree char *name = file_name_text(key, strlen(key));
        append_csv_row(out, (const char *const[]){name}, 1);
    }
    return true;
}

/* See SqlRequest.snapshot. */
static char *pin_script(Tree *tree, const TreeNode *node, const View *view, const Cancel *cancel,
                        GError **error)
{
    if (node->snapshot.id || !sql_file_loads(node->sql))
        return g_strdup("");
    g_autofree char *id = recording_pin(tree, view, cancel, error);
    return id ? g_strconcat(VERSIONS_DIRECTORY "/", id, "/", NULL) : NULL;
}

/* The scope is listed again, and then measured as a stream, so that one reading also profiles new objects. */
static ValueNeeds *measure(Tree *tree, const Scope *scope, View **view, uint64_t *rows, const Cancel *cancel,
                           GError **error)
{
    g_autoptr(Snapshot) listed =
        catalog_snapshot(tree->catalog, scope, &(SnapshotOptions){.fresh = true}, cancel, error);
    g_autoptr(Content) stream =
        listed ? engine_stream(tree->engine, scope, &needs_writer, view, cancel, error) : NULL;
    return stream ? needs_read(stream, (*view)->schema.count, rows, cancel, error) : NULL;
}

/* An engine that reads plain objects itself is judged by all their rows, as long as that is cheap. */
static View *view_for_sql(Tree *tree, const TreeNode *node, const Cancel *cancel, GError **error)
{
    ViewOptions options = {.depth = node->sql->depth, .no_rows = true, .fresh = sql_file_loads(node->sql)};
    g_autoptr(View) view = tree_view(tree, &node->scope, options, cancel, error);
    if (!view || options.depth != VIEW_LISTED || snapshot_has_log(view->snapshot) ||
        scope_is_keyed(&node->scope))
        return g_steal_pointer(&view);
    uint64_t unread = 0;
    for (size_t i = 0; i < view->object_count; i++)
        unread += view->objects[i].checked ? 0 : view->objects[i].entry->object.size;
    if (!unread || unread > tree->options.scan_limit)
        return g_steal_pointer(&view);
    return tree_view(tree, &node->scope, (ViewOptions){.depth = VIEW_CHECKED}, cancel, error);
}

static bool generate_sql(Tree *tree, const TreeNode *node, GString *out, const Cancel *cancel, GError **error)
{
    const SqlFile *file = node->sql;
    g_autoptr(View) view = file->measures ? NULL : view_for_sql(tree, node, cancel, error);
    uint64_t rows = 0;
    g_autofree ValueNeeds *needs =
        file->measures ? measure(tree, &node->scope, &view, &rows, cancel, error) : NULL;
    g_autofree char *snapshot =
        view && (needs || !file->measures) ? pin_script(tree, node, view, cancel, error) : NULL;
    if (!snapshot)
        return false;
    g_autofree char *mounted_at =
        tree->options.mountpoint ? g_build_filename(tree->options.mountpoint, node->directory, NULL) : NULL;
    SqlRequest request = {view,  tree->catalog, mounted_at, node->directory, tree->options.arguments, cancel,
                          needs, snapshot,      rows};
    return sql_generate(file, &request, out, error);
}

static void add_jobs(cJSON *document, const GArray *jobs)
{
    cJSON *streams = cJSON_AddArrayToObject(document, "streams");
    for (size_t i = 0; i < jobs->len; i++) {
        const EngineJob *job = &g_array_index(jobs, EngineJob, i);
        cJSON *stream = cJSON_CreateObject();
        g_autofree char *path = g_strjoin("/", job->path, job->file, NULL);
        cJSON_AddStringToObject(stream, "path", path);
        cjson_add_integer(stream, "bytesDone", (gint64)job->done);
        cjson_add_integer(stream, "bytesTotal", (gint64)job->total);
        cJSON_AddItemToArray(streams, stream);
    }
}

static bool generate_status(Tree *tree, const TreeNode *node G_GNUC_UNUSED, GString *out,
                            const Cancel *cancel G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    StoreCounters counters = store_counters(tree->store);
    EngineStatus status = engine_status(tree->engine);
    g_autoptr(GArray) jobs = status.jobs;
    const struct {
        const char *key;
        uint64_t value;
    } figures[] = {
        {"requests", counters.requests},
        {"listings", counters.listings},
        {"reads", counters.reads},
        {"retries", counters.retries},
        {"bytesRead", counters.bytes_read},
        {"cacheUsed", status.cache_used},
        {"cacheSize", status.cache_capacity},
    };
    g_autoptr(cJSON) document = cJSON_CreateObject();
    cJSON_AddStringToObject(document, "source", store_info(tree->store)->url);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        cjson_add_integer(document, figures[i].key, (gint64)figures[i].value);
    add_jobs(document, jobs);
    g_autofree char *text = cJSON_Print(document);
    g_string_append_printf(out, "%s\n", text);
    return true;
}

static bool generate_schema_json(Tree *tree, const TreeNode *node, GString *out, const Cancel *cancel,
                                 GError **error)
{
    g_autoptr(View) view =
        tree_view(tree, &node->scope, (ViewOptions){.depth = VIEW_SCHEMA, .no_rows = true}, cancel, error);
    if (!view)
        return false;
    g_autofree char *text = view_schema_json(view);
    g_string_append(out, text);
    return true;
}

const TreeFile tree_scope_files[] = {
    {.name = "schema.json", .generate = generate_schema_json},
    {.name = "data.csv", .writer = &csv_writer},
    {.name = "data.jsonl", .writer = &jsonl_writer, .listed_once = true},
    {.name = "data.tsv", .writer = &tsv_writer, .listed_once = true},
    {.name = "data.parquet", .writer = &parquet_writer, .listed_once = true},
    {.name = "preview.txt", .generate = generate_preview},
    {.name = "stats.json", .generate = generate_stats_json},
    {.name = "stats.txt", .generate = generate_stats_text},
    {.name = "files.csv", .generate = generate_files_csv},
    {.name = "report.txt", .generate = generate_report, .changeable = true},
    {.name = "version.txt", .generate = generate_version, .changeable = true, .lists_again = true},
    {.name = "removed.csv", .generate = generate_removed, .shown = shows_changes},
    {.name = "rejects.jsonl", .generate = generate_rejects, .shown = tolerates_bad_rows},
    {0},
};

const TreeFile tree_own_files[] = {
    {.name = "report.txt", .generate = generate_source_report, .changeable = true},
    {.name = "status.json", .generate = generate_status, .changeable = true},
    {0},
};

const TreeFile tree_selecting_files[] = {{.name = "help.txt", .generate = generate_help}, {0}};

const TreeFile tree_sql_file = {.generate = generate_sql};
