/* lakemount sync: make a database's tables equal to the lake's, and print what that took. */
#include "write/sync/sync.h"

#include "base/cjson.h"
#include "cli/columns.h"
#include "cli/commands.h"
#include "cli/lake.h"
#include "cli/process.h"
#include "settings/ini.h"

#include <stdio.h>

static const ColumnHeading headings[] = {{"TABLE", false},     {"TARGET", false}, {"OBJECTS", false},
                                         {"ROWS ADDED", true}, {"UPDATED", true}, {"REMOVED", true},
                                         {"READ", true},       {"RESULT", false}};

static ProgressState poll_sync(void *data)
{
    Sync *sync = data;
    TreeProgress reading = tree_progress(sync->tree);
    if (reading.path && !sync->rows_done)
        return (ProgressState){.done = reading.done, .total = reading.total, .subject = reading.path};
    g_free(reading.path);
    uint64_t done = sync->rows_done, total = sync->rows_total;
    return (ProgressState){.done = done, .total = done <= total ? total : 0, .unit = "rows"};
}

static void print_table(const Sync *sync, const GArray *results)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < results->len; i++) {
        const SyncResult *result = &g_array_index(results, SyncResult, i);
        g_ptr_array_add(cells, g_strdup(result->table));
        g_ptr_array_add(cells, g_strdup(result->target ?: "-"));
        g_ptr_array_add(cells,
                        g_strdup_printf("+%" G_GUINT64_FORMAT " ~%" G_GUINT64_FORMAT " -%" G_GUINT64_FORMAT,
                                        result->counts.objects_added, result->counts.objects_changed,
                                        result->counts.objects_removed));
        g_ptr_array_add(cells, g_strdup_printf("%" G_GUINT64_FORMAT, result->counts.rows_added));
        g_ptr_array_add(cells, g_strdup_printf("%" G_GUINT64_FORMAT, result->counts.rows_updated));
        g_ptr_array_add(cells, g_strdup_printf("%" G_GUINT64_FORMAT, result->counts.rows_removed));
        g_ptr_array_add(cells, g_format_size_full(result->bytes_read, G_FORMAT_SIZE_IEC_UNITS));
        g_ptr_array_add(cells, g_strdup(result->problem ? "FAILED"
                                        : sync->verify  ? "equal"
                                        : sync->dry_run ? "dry run"
                                                        : "synced"));
    }
    columns_print(headings, G_N_ELEMENTS(headings), cells);
}

static void print_json(const GArray *results)
{
    g_autoptr(cJSON) list = cJSON_CreateArray();
    for (unsigned i = 0; i < results->len; i++) {
        const SyncResult *result = &g_array_index(results, SyncResult, i);
        cJSON *object = cJSON_CreateObject();
        cJSON_AddItemToObject(object, "table", cjson_text(result->table));
        cJSON_AddItemToObject(object, "target", cjson_text(result->target));
        cjson_add_integer(object, "objectsAdded", (gint64)result->counts.objects_added);
        cjson_add_integer(object, "objectsChanged", (gint64)result->counts.objects_changed);
        cjson_add_integer(object, "objectsRemoved", (gint64)result->counts.objects_removed);
        cjson_add_integer(object, "rowsAdded", (gint64)result->counts.rows_added);
        cjson_add_integer(object, "rowsUpdated", (gint64)result->counts.rows_updated);
        cjson_add_integer(object, "rowsRemoved", (gint64)result->counts.rows_removed);
        cjson_add_integer(object, "bytesRead", (gint64)result->bytes_read);
        cJSON_AddItemToObject(object, "problem",
                              cjson_text(result->problem ? result->problem->message : NULL));
        cJSON_AddItemToArray(list, object);
    }
    g_autofree char *text = cJSON_Print(list);
    puts(text);
}

/* The status is that of the first table that failed. */
static bool report(const Options *options, const Sync *sync, const GArray *results, GError **error)
{
    const SyncResult *first = NULL;
    unsigned failed = 0;
    for (unsigned i = 0; i < results->len; i++) {
        const SyncResult *result = &g_array_index(results, SyncResult, i);
        for (unsigned n = 0; n < result->changes->len; n++)
            print_line(options->json ? stderr : stdout, "%s: %s", result->table,
                       (char *)result->changes->pdata[n]);
        first = first || !result->problem ? first : result;
        failed += result->problem != NULL;
    }
    if (options->json)
        print_json(results);
    else if (results->len)
        print_table(sync, results);
    fflush(stdout);
    for (unsigned i = 0; results->len > 1 && i < results->len; i++) {
        const SyncResult *result = &g_array_index(results, SyncResult, i);
        if (result->problem)
            print_line(stderr, "%s: %s", result->table, result->problem->message);
    }
    if (!results->len)
        return fail(
            error, ERROR_NOT_FOUND,
            "no tables were found (the tree's .lakemount/report.txt says what was not mapped, and why)");
    if (!first)
        return true;
    ErrorCode code = (ErrorCode)first->problem->code;
    return results->len > 1 ? fail(error, code, "%u of %u tables failed", failed, results->len)
                            : fail(error, code, "%s: %s", first->table, first->problem->message);
}

static bool check_options(const Options *options, GError **error)
{
    if (options->delete_vanished && options->keep_vanished)
        return fail(error, ERROR_USAGE, "give --delete or --keep, not both");
    return !options->verify || !options->dry_run ||
           fail(error, ERROR_USAGE, "give --verify or --dry-run, not both");
}

static Login login_of(const Options *options)
{
    unsigned mode = options->tls_ca ? TLS_VERIFY : TLS_PREFER;
    if (options->tls)
        ini_choice(options->tls, "off|prefer|require|verify", &mode, NULL);
    return (Login){
        .tls = mode, .tls_ca = options->tls_ca, .tls_cert = options->tls_cert, .tls_key = options->tls_key};
}

bool command_sync(const Options *options, GError **error)
{
    bool has_path = options->operands->len > 2;
    g_auto(Server) server = {0};
    if (!check_options(options, error) ||
        !server_parse_target(options_operand(options, has_path ? 2 : 1), &server, error))
        return false;
    g_autoptr(Interruption) interruption = process_watch_signals();
    g_auto(Lake) lake = {0};
    if (!lake_open(&lake, options, NULL, error))
        return false;
    g_autofree char *path = lake_path(has_path ? options_operand(options, 1) : NULL);
    Sync sync = {.tree = lake.tree,
                 .server = &server,
                 .login = login_of(options),
                 .vanished = options->delete_vanished ? VANISHED_DELETE
                             : options->keep_vanished ? VANISHED_KEEP
                                                      : VANISHED_REFUSE,
                 .dry_run = options->dry_run,
                 .verify = options->verify,
                 .commit_every = options->commit_every};
    Progress *progress = progress_begin(options, options->verify ? "verifying" : "syncing", poll_sync, &sync);
    g_autoptr(GArray) results = sync_run(&sync, path, &interruption->cancel, error);
    progress_end(progress);
    return results && report(options, &sync, results, error);
}
