/* lakemount ingest: records on standard input into time-partitioned objects. */
#include "write/ingest/ingest.h"

#include "base/calendar.h"
#include "cli/commands.h"
#include "cli/lake.h"
#include "cli/process.h"

#include <stdio.h>
#include <unistd.h>

static ProgressState poll_ingest(void *data)
{
    return (ProgressState){.done = ((Ingest *)data)->records, .unit = "records"};
}

bool command_ingest(const Options *options, GError **error)
{
    g_autoptr(Interruption) interruption = process_watch_signals();
    g_autoptr(Settings) settings =
        settings_load(options->config, (char *const *)options->assignments->pdata, error);
    if (!settings)
        return false;
    g_autoptr(GError) unknown = NULL;
    g_autoptr(GTimeZone) zone = calendar_zone(options->time_zone, &unknown);
    if (!zone)
        return fail(error, ERROR_USAGE, "--time-zone: %s", unknown->message);
    g_autoptr(Store) destination = lake_open_destination(options, options_operand(options, 0), true, error);
    if (!destination)
        return false;
    g_autofree char *above = g_path_get_dirname(store_info(destination)->url);
    g_autofree char *schema = g_path_get_basename(above);
    const char *name = store_info(destination)->name;
    g_autoptr(GPtrArray) misses = settings_near_misses(settings, schema, name);
    if (misses->len)
        return settings_refuse_near_miss(misses->pdata[0], schema, name, error);
    g_autoptr(TableSettings) table = settings_for_table(settings, schema, name, NULL);
    g_autofree char *spool = g_build_filename(options->state_directory, "spool", NULL);
    Ingest ingest = {
        .destination = destination,
        .settings = table,
        .input = STDIN_FILENO,
        .stop = &interruption->cancel,
        .spool_directory = options->spool_directory ? options->spool_directory : spool,
        .spool_size = options->spool_size,
        /* An object is in memory as it came, as it is written, and compressed. */
        .object_size = MIN(options->object_size, options->memory / 4),
        .interval = options->interval,
        .flush_time = options->flush_time,
        .zone = zone,
        .time_format = options->time_format,
    };
    Progress *progress =
        isatty(STDIN_FILENO) ? NULL : progress_begin(options, "ingesting", poll_ingest, &ingest);
    bool done = ingest_run(&ingest, error);
    progress_end(progress);
    g_autofree char *rejects = ingest.rejects_directory;
    if (done && !options->quiet)
        printf("%" G_GUINT64_FORMAT " records read, %" G_GUINT64_FORMAT " objects written\n",
               (uint64_t)ingest.records, ingest.objects);
    return done && (ingest.rejected <= table->max_bad_rows ||
                    fail(error, ERROR_BAD_DATA,
                         "malformed records set aside in %s: %" G_GUINT64_FORMAT
                         " (all the others are in the lake; see the max-bad-rows setting)",
                         rejects, ingest.rejected));
}
