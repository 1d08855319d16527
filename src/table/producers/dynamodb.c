/* DynamoDB's exports. Each is a whole table at one moment, in a directory of its own among those of other
 * tables and days, and its items wrap every value in its type. */
#include "table/producers/rows.h"

#include "base/text.h"
#include "format/json/envelope.h"

#define EXPORT "\\d{14}-[0-9a-f]{8}"
#define SUMMARY "manifest-summary.json"

static bool is_export(const Inspector *inspector, const char *directory, const char *names, bool *found,
                      GError **error)
{
    *found = false;
    return !inspector_has(names, "^data/$") ||
           inspector_finds_manifest(inspector, directory, SUMMARY, "tableArn", found, error);
}

static bool is_root(const Inspector *inspector, const char *directory, const char *names, bool *found,
                    GError **error)
{
    g_autoptr(GPtrArray) exports = inspector_grep(names, "^" EXPORT "/$");
    *found = false;
    if (!exports->len)
        return true;
    g_autofree char *last = g_strconcat(directory, exports->pdata[exports->len - 1], NULL);
    g_autofree char *inside = inspector_names(inspector, last, error);
    *found = inside && inspector_has(inside, "^(_started|manifest-summary\\.json)$");
    return inside != NULL;
}

static const char *table_of(const Json *summary)
{
    const char *arn = json_get_string(summary, "tableArn", "");
    return strchr(arn, '/') ? strchr(arn, '/') + 1 : arn;
}

/* An export may be of an earlier moment than the one before it. */
static const char *moment_of(const Json *summary)
{
    return json_get_string(summary, "exportToTime", json_get_string(summary, "exportTime", ""));
}

static bool check_kind(const Delivery *delivery, const Object *manifest, const Json *summary, GError **error)
{
    bool incremental = g_str_has_prefix(json_get_string(summary, "exportType", ""), "INCREMENTAL");
    if (!incremental && !g_str_equal(json_get_string(summary, "outputFormat", ""), "ION"))
        return true;
    error_set(
        error, ERROR_UNSUPPORTED,
        "the table's newest export is %s, which is not read here (make a full export in DynamoDB JSON, or "
        "mount the directory of an earlier one)",
        incremental ? "incremental" : "in Ion");
    return store_blame(delivery->inspector->store, manifest, error);
}

/* manifest-files.json has a line for each file. Their counts show whether it is whole. */
static bool keep_files(Delivery *delivery, const Object *summary_file, const Json *summary, GError **error)
{
    g_autofree char *export = inspector_parent(summary_file->key),
                    *key = g_strconcat(export, "manifest-files.json", NULL);
    const Object *manifest = delivery_find(delivery, key);
    if (!manifest)
        return delivery_refuse_manifest(delivery, summary_file, "its manifest-files.json", error);
    g_autoptr(GBytes) bytes = inspector_examine_one(delivery->inspector, &whole_manifest, manifest, error);
    if (!bytes)
        return false;
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL) ?: "", g_bytes_get_size(bytes));
    g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", -1);
    uint64_t items = 0;
    for (char **line = lines; *line; line++) {
        g_autoptr(Json) file = json_parse(*line, strlen(*line), NULL);
        if (!delivery_keep(delivery, manifest, json_get(file, "dataFileS3Key"), -1, "", error))
            return false;
        items += (uint64_t)json_get_int(file, "itemCount", 0);
    }
    return items >= (uint64_t)json_get_int(summary, "itemCount", 0) ||
           delivery_refuse_manifest(delivery, manifest, "files for all of the export's items", error);
}

static bool owns_export(const Delivery *delivery, const Object *summary_file)
{
    g_autofree char *export = inspector_parent(summary_file->key);
    for (size_t i = delivery_seek(delivery, export);
         i < delivery->objects->len && g_str_has_prefix(delivery_object(delivery, i)->key, export); i++)
        if (delivery_owns(delivery, delivery_object(delivery, i)))
            return true;
    return false;
}

/* Adds each table's name, and gives the index of its newest export in the same order. */
static GArray *find_newest(Delivery *delivery, const GPtrArray *files, const GPtrArray *summaries,
                           GError **error)
{
    g_autoptr(GArray) newest = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0, table; i < summaries->len; i++) {
        const Json *summary = summaries->pdata[i];
        if (!*table_of(summary)) {
            delivery_refuse_manifest(delivery, files->pdata[i], "tableArn", error);
            return NULL;
        }
        if (!g_ptr_array_find_with_equal_func(delivery->tables, table_of(summary), g_str_equal, &table)) {
            g_ptr_array_add(delivery->tables, g_strdup(table_of(summary)));
            g_array_append_val(newest, i);
        } else if (strcmp(moment_of(summary),
                          moment_of(summaries->pdata[g_array_index(newest, guint, table)])) >= 0) {
            g_array_index(newest, guint, table) = i;
        }
    }
    return g_steal_pointer(&newest);
}

static bool choose(Delivery *delivery, GError **error)
{
    g_autoptr(GPtrArray) files = delivery_match(delivery, "^(" EXPORT "/)?manifest-summary\\.json$");
    g_autoptr(GPtrArray) summaries = inspector_read_json(delivery->inspector, files, error);
    g_autoptr(GArray) newest = summaries ? find_newest(delivery, files, summaries, error) : NULL;
    if (!newest)
        return false;
    delivery->confirmed = true;
    delivery_skip_all(delivery, "", DELIVERY_UNLISTED);
    for (guint i = 0, kept = 0; i < newest->len; i++) {
        const Object *file = files->pdata[g_array_index(newest, guint, i)];
        const Json *summary = summaries->pdata[g_array_index(newest, guint, i)];
        if (delivery->table ? !g_str_equal(delivery->table, table_of(summary)) : !owns_export(delivery, file))
            continue;
        if (kept++)
            return fail(error, ERROR_UNSUPPORTED,
                        "it holds the exports of several DynamoDB tables (use --layout auto, which makes a "
                        "table of each)");
        if (!check_kind(delivery, file, summary, error) || !keep_files(delivery, file, summary, error))
            return false;
        g_ptr_array_add(delivery->decided, g_strdup(delivery->directory));
    }
    return true;
}

/* DynamoDB takes spellings that JSON doesn't, such as +1 and .5. Those stay text. */
static bool append_number(Buffer *out, const Json *digits)
{
    bool numeric = json_string(digits) && (g_ascii_isdigit(*digits->text) || *digits->text == '-');
    if (!numeric || !json_compact(digits->text, digits->length, out))
        json_append(out, digits);
    return digits->kind == JSON_STRING;
}

static bool append_string(Buffer *out, const Json *item)
{
    json_append(out, item);
    return item->kind == JSON_STRING;
}

static bool append_items(Buffer *out, const Json *container, bool (*append)(Buffer *out, const Json *item))
{
    bool map = container->kind == JSON_OBJECT;
    buffer_append_byte(out, map ? '{' : '[');
    for (const Json *item = container->items; item < container->items + container->count; item++) {
        if (item > container->items)
            buffer_append_byte(out, ',');
        if (map) {
            text_append_json(out, item->key, item->key_length);
            buffer_append_byte(out, ':');
        }
        if (!append(out, item))
            return false;
    }
    buffer_append_byte(out, map ? '}' : ']');
    return true;
}

static bool is_typed(const Json *value, const char *type, JsonKind kind)
{
    return g_str_equal(value->key, type) && value->kind == kind;
}

static bool append_value(Buffer *out, const Json *typed)
{
    if (typed->kind != JSON_OBJECT || typed->count != 1)
        return false;
    const Json *value = typed->items;
    if (is_typed(value, "M", JSON_OBJECT) || is_typed(value, "L", JSON_ARRAY))
        return append_items(out, value, append_value);
    if (is_typed(value, "SS", JSON_ARRAY) || is_typed(value, "BS", JSON_ARRAY))
        return append_items(out, value, append_string);
    if (is_typed(value, "NS", JSON_ARRAY))
        return append_items(out, value, append_number);
    if (is_typed(value, "N", JSON_STRING))
        return append_number(out, value);
    bool null = is_typed(value, "NULL", JSON_TRUE);
    json_append(out, null ? &(Json){.kind = JSON_NULL} : value);
    return null || is_typed(value, "S", JSON_STRING) || is_typed(value, "B", JSON_STRING) ||
           is_typed(value, "BOOL", JSON_TRUE) || is_typed(value, "BOOL", JSON_FALSE);
}

static bool unwrap(const Json *record, G_GNUC_UNUSED const ReaderRequest *request, Buffer *rows,
                   GError **error)
{
    const Json *item = json_get(record, "Item");
    if (!item || item->kind != JSON_OBJECT || !append_items(rows, item, append_value))
        return fail(error, ERROR_BAD_DATA, "it is not an item in DynamoDB JSON (see the producer setting)");
    buffer_append_byte(rows, '\n');
    return true;
}

const Producer dynamodb_producer = {
    .name = "DynamoDB",
    .keys = "/" EXPORT "/data/[^/]+\\.(json|ion)\\.gz$",
    .sign = "^" EXPORT "/$",
    .is_root = is_root,
    .root = ROOT_OF_TABLES,
    .depth = 2,
    .needs_root = true,
    .choose = choose,
    .unwrap = unwrap,
};

const Producer dynamodb_export_producer = {
    .name = "DynamoDB, as one export",
    .keys = "/data/[a-z2-7]{26}\\.(json|ion)\\.gz$",
    .sign = "^manifest-summary\\.json$",
    .is_root = is_export,
    .root = ROOT_OF_TABLE,
    .depth = 1,
    .needs_root = true,
    .choose = choose,
    .unwrap = unwrap,
};
