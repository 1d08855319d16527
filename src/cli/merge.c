/* lakemount merge: sharded databases into one partitioned table each. */
#include "write/merge/merge.h"

#include "cli/columns.h"
#include "cli/commands.h"
#include "cli/lake.h"
#include "cli/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

/* The descriptor stays open until the process ends, however it ends. */
static bool lock_job(const char *path, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "%s", path);
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           fail(error, ERROR_EXISTS, "an earlier run of this job is still running (wait for it to end)");
}

static ProgressState poll_merge(void *data)
{
    Merge *merge = data;
    return (ProgressState){.done = merge->shards_done,
                           .total = merge->plan->shards->len,
                           .unit = "shards",
                           .subject = g_strdup_printf("%" G_GUINT64_FORMAT " rows", (uint64_t)merge->rows)};
}

static void print_shards(const Merge *merge)
{
    const ColumnHeading headings[] = {
        {"SHARD", false}, {merge->dry_run ? "COLUMNS" : "ROWS", true}, {"OBJECT", false}};
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < merge->plan->shards->len; i++) {
        const Shard *shard = merge->plan->shards->pdata[i];
        g_ptr_array_add(cells, g_strdup(shard->origin));
        g_ptr_array_add(cells,
                        shard->problem
                            ? g_strdup("FAILED")
                            : g_strdup_printf("%" G_GUINT64_FORMAT,
                                              merge->dry_run ? (uint64_t)shard->columns.count : shard->rows));
        g_ptr_array_add(cells, g_strdup(shard->key));
    }
    if (cells->len)
        columns_print(headings, G_N_ELEMENTS(headings), cells);
}

static void print_keys(const char *title, const GPtrArray *keys)
{
    if (!keys || !keys->len)
        return;
    printf("\n%s\n", title);
    for (size_t i = 0; i < keys->len; i++)
        print_line(stdout, "  %s", (char *)keys->pdata[i]);
}

static void note_failure(const char *origin, const GError *problem, const GError **first, unsigned *count)
{
    if (!problem)
        return;
    print_line(stderr, "lakemount: %s: %s", origin, problem->message);
    *first = *first ? *first : problem;
    ++*count;
}

static bool report_failures(const MergePlan *plan, GError **error)
{
    const GError *first = NULL;
    unsigned count = 0;
    fflush(stdout);
    for (size_t i = 0; i < plan->databases->len; i++) {
        const ShardDatabase *database = plan->databases->pdata[i];
        g_autofree char *origin = shard_database_origin(database);
        note_failure(origin, database->problem, &first, &count);
    }
    for (size_t i = 0; i < plan->shards->len; i++)
        note_failure(((Shard *)plan->shards->pdata[i])->origin, ((Shard *)plan->shards->pdata[i])->problem,
                     &first, &count);
    /* The status of a wrong command line would send the user to --help. */
    return !first || fail(error, first->code == ERROR_USAGE ? ERROR_FAILED : (ErrorCode)first->code,
                          "failures: %u; each keeps the object that it had", count);
}

bool command_merge(const Options *options, GError **error)
{
    const char *path = options_operand(options, 0);
    g_autoptr(MergeJob) job = merge_job_load(path, error);
    if (!job || (!options->dry_run && !lock_job(path, error)))
        return false;
    g_autoptr(Interruption) interruption = process_watch_signals();
    Progress *progress = progress_begin(options, "planning", NULL, NULL);
    g_autoptr(MergePlan) plan = merge_plan(job, &interruption->cancel, error);
    progress_end(progress);
    if (!plan)
        return false;
    /* A dry run doesn't make a local directory, and has nothing to find in one that isn't there. */
    const char *directory = store_local_path(job->destination);
    bool absent = options->dry_run && directory && !g_file_test(directory, G_FILE_TEST_EXISTS);
    g_autoptr(Store) destination =
        absent ? NULL : lake_open_destination(options, job->destination, !options->dry_run, error);
    if (!destination && !absent)
        return false;

    g_auto(Merge) merge = {
        .plan = plan, .destination = destination, .dry_run = options->dry_run, .prune = options->prune};
    progress = progress_begin(options, "merging", poll_merge, &merge);
    bool done = absent || merge_run(&merge, &interruption->cancel, error);
    progress_end(progress);
    if (!done)
        return false;
    print_shards(&merge);
    print_keys(merge.dry_run ? "To be deleted, once written under their new keys:"
                             : "Deleted, as they now have new keys:",
               merge.leftovers.moved);
    print_keys(merge.prune && !merge.dry_run ? "Deleted, as their shards are gone:"
                                             : "Their shards are gone; --prune deletes these:",
               merge.leftovers.stale);
    return report_failures(plan, error);
}
