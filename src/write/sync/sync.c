/* Finding the tables below a path, and syncing one after another. */
#include "write/sync/sync.h"

#include "base/arrays.h"
#include "tree/node.h"
#include "write/sync/table.h"
#include "write/sync/target.h"

typedef struct {
    TreeNode node;
    TargetName name;
} SyncJob;

typedef struct {
    Sync *sync;
    GArray *jobs, *results; /* one of each for a table */
    const Cancel *cancel;
} SyncRun;

static void clear_job(void *data)
{
    SyncJob *job = data;
    node_clear(&job->node);
    target_name_clear(&job->name);
}

static void clear_result(void *data)
{
    SyncResult *result = data;
    g_free(result->table);
    g_free(result->target);
    g_ptr_array_unref(result->changes);
    g_clear_error(&result->problem);
}

static bool name_target(const SyncRun *run, SyncJob *job, SyncResult *result, GError **error)
{
    const Server *server = run->sync->server;
    const Dialect *dialect = target_dialect(server);
    TargetName *name = &job->name;
    if (!target_name(run->sync->tree->catalog, job->node.scope.table, dialect, name, run->cancel, error))
        return false;
    result->target = name->schema ? g_strconcat(name->schema, ".", name->table, NULL) : g_strdup(name->table);
    if (g_str_has_prefix(name->table, "_lakemount_"))
        return fail(error, ERROR_USAGE, "names that start with _lakemount_ are sync's own (set target)");
    return dialect != &dialect_mysql || !server->database || g_str_equal(server->database, name->schema) ||
           fail(error, ERROR_USAGE,
                "it goes to the database %s, and the URL names %s (leave that out; or choose it with "
                "--schema, or "
                "the target setting)",
                name->schema, server->database);
}

static void add_job(void *data, const char *path, TreeNode *node, GError **problem)
{
    SyncRun *run = data;
    SyncJob job = {.node = *node};
    *node = (TreeNode){0};
    SyncResult result = {g_strdup(path), .changes = g_ptr_array_new_with_free_func(g_free),
                         .problem = g_steal_pointer(problem)};
    if (!result.problem)
        name_target(run, &job, &result, &result.problem);
    g_array_append_val(run->jobs, job);
    g_array_append_val(run->results, result);
}

static void refuse_shared_targets(SyncRun *run)
{
    const Dialect *dialect = target_dialect(run->sync->server);
    const SyncJob *jobs = (SyncJob *)run->jobs->data;
    SyncResult *results = (SyncResult *)run->results->data;
    for (size_t i = 0; i < run->jobs->len; i++)
        for (size_t n = 0; !results[i].problem && n < run->jobs->len; n++)
            if (n != i && results[n].target && target_name_equal(dialect, &jobs[i].name, &jobs[n].name))
                error_set(&results[i].problem, ERROR_USAGE, "%s has the same target (set target for each)",
                          results[n].table);
}

typedef struct {
    Sync *sync;
    const TargetName *name;
    SyncResult *result;
} SyncAttempt;

static void *attempt_job(Tree *tree G_GNUC_UNUSED, const Scope *scope, void *data, const Cancel *cancel,
                         GError **error)
{
    SyncAttempt *attempt = data;
    SyncResult *result = attempt->result;
    return sync_table(attempt->sync, scope, attempt->name, result, cancel, error) ? result : NULL;
}

static void run_job(SyncRun *run, const SyncJob *job, SyncResult *result)
{
    Tree *tree = run->sync->tree;
    uint64_t before = store_counters(tree->store).bytes_read;
    if (!tree_run(tree, &job->node.scope, attempt_job, &(SyncAttempt){run->sync, &job->name, result},
                  run->cancel, &result->problem))
        g_ptr_array_set_size(result->changes, (int)result->lasting_changes);
    result->bytes_read = store_counters(tree->store).bytes_read - before;
}

GArray *sync_run(Sync *sync, const char *path, const Cancel *cancel, GError **error)
{
    g_autoptr(GArray) jobs = array_of(SyncJob, clear_job);
    g_autoptr(GArray) results = array_of(SyncResult, clear_result);
    SyncRun run = {sync, jobs, results, cancel};
    sync->login.as_client = true;
    sync->login.writes = !sync->dry_run && !sync->verify;
    catalog_expire(sync->tree->catalog, NULL);
    if (!node_each_table(sync->tree, path, add_job, &run, cancel, error))
        return NULL;
    refuse_shared_targets(&run);
    /* A wrong password is tried once, and not for each table. */
    const GError *unreachable = NULL;
    for (size_t i = 0; i < jobs->len; i++) {
        SyncResult *result = &g_array_index(results, SyncResult, i);
        if (!result->problem && unreachable)
            result->problem = g_error_copy(unreachable);
        if (!result->problem && cancel_check(cancel, &result->problem))
            run_job(&run, &g_array_index(jobs, SyncJob, i), result);
        unreachable = result->unreachable ? result->problem : unreachable;
    }
    return g_steal_pointer(&results);
}
