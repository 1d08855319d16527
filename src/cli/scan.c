/* lakemount scan: read every table now, and print what was found. */
#include "base/cjson.h"
#include "cli/columns.h"
#include "cli/commands.h"
#include "cli/lake.h"

#include <stdio.h>

#define NAMES_SHOWN 4

static const ColumnHeading headings[] = {{"TABLE", false},     {"FORMAT", false}, {"OBJECTS", true},
                                         {"PARTITIONS", true}, {"ROWS", true},    {"CHANGES", false}};

static void describe_names(GString *out, const char *verb, const GPtrArray *names)
{
    if (!names->len)
        return;
    g_string_append_printf(out, "%s%s ", out->len ? "; " : "", verb);
    for (unsigned i = 0; i < MIN(names->len, NAMES_SHOWN); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    if (names->len > NAMES_SHOWN)
        g_string_append_printf(out, " and %u more", names->len - NAMES_SHOWN);
}

static void describe_objects(GString *out, uint64_t count, const char *fate)
{
    if (count)
        g_string_append_printf(out, "%s%" G_GUINT64_FORMAT " object%s %s", out->len ? "; " : "", count,
                               count == 1 ? "" : "s", fate);
}

static char *describe_changes(const ScanResult *result)
{
    GString *out = g_string_new(result->problem ? "FAILED" : "");
    describe_names(out, "added", result->added);
    describe_names(out, "widened", result->widened);
    /* If every object is new, as in a first scan, the new columns have said so. */
    if (!result->added->len || result->objects_added < result->objects)
        describe_objects(out, result->objects_added, "added");
    describe_objects(out, result->objects_changed, "changed");
    describe_objects(out, result->objects_removed, "removed");
    if (result->rejected)
        g_string_append_printf(out, "%srejected rows: %" G_GUINT64_FORMAT, out->len ? "; " : "",
                               result->rejected);
    return g_string_free(out, FALSE);
}

static void print_table(const GArray *results)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < results->len; i++) {
        const ScanResult *result = &g_array_index(results, ScanResult, i);
        g_ptr_array_add(cells, g_strdup(result->path));
        g_ptr_array_add(cells, g_strdup(result->format));
        g_ptr_array_add(cells, g_strdup_printf("%" G_GUINT64_FORMAT, result->objects));
        g_ptr_array_add(cells, g_strdup_printf("%" G_GUINT64_FORMAT, result->partitions));
        g_ptr_array_add(cells, result->rows < 0 ? g_strdup("-")
                                                : g_strdup_printf("%" G_GINT64_FORMAT, result->rows));
        g_ptr_array_add(cells, describe_changes(result));
    }
    columns_print(headings, G_N_ELEMENTS(headings), cells);
    for (unsigned i = 0; i < results->len; i++) {
        const ScanResult *result = &g_array_index(results, ScanResult, i);
        if (!result->problem)
            continue;
        putchar('\n');
        print_line(stdout, "%s: %s", result->path, result->problem);
    }
}

static void add_texts(cJSON *object, const char *key, const GPtrArray *texts)
{
    cJSON *list = cJSON_AddArrayToObject(object, key);
    for (unsigned i = 0; i < texts->len; i++)
        cJSON_AddItemToArray(list, cjson_text(texts->pdata[i]));
}

static cJSON *result_as_json(const ScanResult *result)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToObject(object, "table", cjson_text(result->path));
    cJSON_AddItemToObject(object, "format", cjson_text(result->format));
    cjson_add_integer(object, "objects", (gint64)result->objects);
    cjson_add_integer(object, "partitions", (gint64)result->partitions);
    if (result->rows < 0)
        cJSON_AddNullToObject(object, "rows");
    else
        cjson_add_integer(object, "rows", result->rows);
    cjson_add_integer(object, "rejected", (gint64)result->rejected);
    cjson_add_integer(object, "objectsAdded", (gint64)result->objects_added);
    cjson_add_integer(object, "objectsChanged", (gint64)result->objects_changed);
    cjson_add_integer(object, "objectsRemoved", (gint64)result->objects_removed);
    add_texts(object, "added", result->added);
    add_texts(object, "widened", result->widened);
    cJSON_AddItemToObject(object, "problem", cjson_text(result->problem));
    return object;
}

static void print_json(const GArray *results)
{
    g_autoptr(cJSON) list = cJSON_CreateArray();
    for (unsigned i = 0; i < results->len; i++)
        cJSON_AddItemToArray(list, result_as_json(&g_array_index(results, ScanResult, i)));
    g_autofree char *text = cJSON_Print(list);
    puts(text);
}

bool command_scan(const Options *options, GError **error)
{
    g_auto(Lake) lake = {0};
    if (!lake_open(&lake, options, NULL, error))
        return false;
    g_autofree char *path = lake_path(options_operand(options, 1));
    Progress *progress = lake_show_progress(&lake, options, "scanning");
    g_autoptr(GArray) results = tree_scan(lake.tree, path, NULL, error);
    progress_end(progress);
    if (!results)
        return false;

    if (options->json)
        print_json(results);
    else if (results->len)
        print_table(results);
    else
        puts("No tables were found. The tree's .lakemount/report.txt says what was not mapped, and why.");
    unsigned failed = 0;
    for (unsigned i = 0; i < results->len; i++)
        failed += g_array_index(results, ScanResult, i).problem != NULL;
    return !failed || fail(error, ERROR_BAD_DATA, "%u of %u tables failed", failed, results->len);
}
