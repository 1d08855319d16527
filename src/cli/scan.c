/* lakemount scan: read every table now, and print what was found. */
#include "base/text.h"
#include "cli/columns.h"
#include "cli/commands.h"
#include "cli/lake.h"

#include <stdio.h>

#define NAMES_SHOWN 4

static const ColumnHeading headings[] = {{"TABLE", false},     {"FORMAT", false}, {"OBJECTS", true},
                                         {"PARTITIONS", true}, {"ROWS", true},    {"CHANGES", false}};

static void describe_names(GString *out, const char *verb, const GPtrArray *names)
{
    if (!names || !names->len)
        return;
    g_string_append_printf(out, "%s%s ", out->len ? "; " : "", verb);
    for (unsigned i = 0; i < MIN(names->len, NAMES_SHOWN); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    if (names->len > NAMES_SHOWN)
        g_string_append_printf(out, " and %u more", names->len - NAMES_SHOWN);
}

static char *describe_changes(const ScanResult *result)
{
    GString *out = g_string_new(result->problem ? "FAILED" : "");
    describe_names(out, "added", result->added);
    describe_names(out, "widened", result->widened);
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
        g_ptr_array_add(cells, g_strdup(result->format ? result->format : "-"));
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
        g_autofree char *path = text_printable(result->path, -1);
        g_autofree char *problem = text_printable(result->problem, -1);
        printf("\n%s: %s\n", path, problem);
    }
}

/* Keys in a bucket needn't be UTF-8, but JSON must. */
static void print_json_text(const char *before, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_auto(Buffer) quoted = {0};
    if (text)
        text_append_json(&quoted, valid, strlen(valid));
    else
        buffer_append_text(&quoted, "null");
    printf("%s%.*s", before, (int)quoted.length, quoted.data);
}

static void print_json_list(const char *key, const GPtrArray *texts)
{
    printf(", \"%s\": [", key);
    for (unsigned i = 0; texts && i < texts->len; i++)
        print_json_text(i ? ", " : "", texts->pdata[i]);
    putchar(']');
}

static void print_json(const GArray *results)
{
    putchar('[');
    for (unsigned i = 0; i < results->len; i++) {
        const ScanResult *result = &g_array_index(results, ScanResult, i);
        print_json_text(i ? ",\n  {\"table\": " : "\n  {\"table\": ", result->path);
        print_json_text(", \"format\": ", result->format);
        printf(", \"objects\": %" G_GUINT64_FORMAT ", \"partitions\": %" G_GUINT64_FORMAT, result->objects,
               result->partitions);
        if (result->rows < 0)
            printf(", \"rows\": null");
        else
            printf(", \"rows\": %" G_GINT64_FORMAT, result->rows);
        printf(", \"rejected\": %" G_GUINT64_FORMAT, result->rejected);
        print_json_list("added", result->added);
        print_json_list("widened", result->widened);
        print_json_text(", \"problem\": ", result->problem);
        putchar('}');
    }
    puts(results->len ? "\n]" : "]");
}

bool command_scan(const Options *options, GError **error)
{
    g_auto(Lake) lake = {0};
    if (!lake_open(&lake, options, options_operand(options, 0), NULL, error))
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
