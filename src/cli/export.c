/* lakemount export: a normalized copy of a table, for cluster engines. */
#include "write/export.h"

#include "cli/columns.h"
#include "cli/commands.h"
#include "cli/lake.h"
#include "cli/process.h"

#include <stdio.h>

typedef struct {
    const Options *options;
    Progress *progress;
    Export export;
} Exporting;

static ProgressState poll_export(void *data)
{
    Export *export = data;
    return (ProgressState){.done = export->rows, .total = (uint64_t) export->view->rows, .unit = "rows"};
}

static bool export_view(void *data, const View *view, const Cancel *cancel, GError **error)
{
    Exporting *exporting = data;
    g_clear_pointer(&exporting->progress, progress_end);
    exporting->export.view = view;
    G_GNUC_UNUSED g_autoptr(Progress) progress =
        progress_begin(exporting->options, "exporting", poll_export, &exporting->export);
    return export_run(&exporting->export, cancel, error);
}

bool command_export(const Options *options, GError **error)
{
    if ((options->store.endpoint || options->store.profile) &&
        !store_share_endpoint(options_operand(options, 0), options_operand(options, 2)))
        return fail(error, ERROR_USAGE,
                    "--endpoint and --profile would apply to both clouds: use variables, such as "
                    "AWS_ENDPOINT_URL and AWS_PROFILE");
    g_autoptr(Interruption) interruption = process_watch_signals();
    g_auto(Lake) lake = {0};
    if (!lake_open(&lake, options, NULL, error))
        return false;
    g_autofree char *path = lake_path(options_operand(options, 1));
    g_auto(TreeEntry) entry = {0};
    g_autoptr(Store) destination = NULL;
    if (!tree_lookup(lake.tree, path, &entry, NULL, error) ||
        !(destination = lake_open_destination(options, options_operand(options, 2), true, error)))
        return false;

    const PartFormat *format = strcmp(options->format, part_parquet.name) == 0 ? &part_parquet : &part_csv;
    Exporting exporting = {options,
                           lake_show_progress(&lake, options, "checking"),
                           {.destination = destination,
                            .format = format,
                            .part_size = options->part_size,
                            .memory = options->memory}};
    bool done = tree_with_view(lake.tree, path, export_view, &exporting, &interruption->cancel, error);
    g_clear_pointer(&exporting.progress, progress_end);
    if (done && !options->quiet)
        print_line(stdout, "%s: %" G_GUINT64_FORMAT " rows in %" G_GUINT64_FORMAT " parts",
                   store_info(destination)->url, (uint64_t)exporting.export.rows,
                   (uint64_t)exporting.export.parts);
    return done;
}
