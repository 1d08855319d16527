/* Starting over when objects change, and remembering which files failed. */
#include "tree/context.h"

#include "base/lock.h"
#include "base/log.h"
#include "base/text.h"
#include "net/retry.h"

#define MOST_FAILURES 1000

typedef struct {
    Tree *tree;
    const Scope *scope;
    TreeTask task;
    void *data;
    const Cancel *cancel;
    void *result;
} TreeAttempt;

static bool attempt_task(void *data, Retry *retry, GError **error)
{
    TreeAttempt *attempt = data;
    attempt->result = attempt->task(attempt->tree, attempt->scope, attempt->data, attempt->cancel, error);
    retry->corrected = error_is(*error, ERROR_CHANGED);
    if (retry->corrected) {
        catalog_expire(attempt->tree->catalog, attempt->scope->table);
        log_info("%s; listing again", (*error)->message);
    }
    return attempt->result != NULL;
}

void *tree_run(Tree *tree, const Scope *scope, TreeTask task, void *data, const Cancel *cancel,
               GError **error)
{
    if (scope->table && !catalog_check_sections(tree->catalog, scope->table, cancel, error))
        return NULL;
    TreeAttempt attempt = {tree, scope, task, data, cancel, NULL};
    Retry retry = {.policy = RETRY_CORRECTED};
    if (!retry_run(&retry, attempt_task, &attempt, cancel, error) &&
        retry.corrections > RETRY_MOST_CORRECTIONS)
        error_add_context(error, "gave up after %u tries, as the table keeps changing", retry.failures);
    return attempt.result;
}

View *tree_view(Tree *tree, const Scope *scope, ViewOptions options, const Cancel *cancel, GError **error)
{
    return engine_view(tree->engine, scope, &options, cancel, error);
}

static void *take_view(Tree *tree, const Scope *scope, void *options, const Cancel *cancel, GError **error)
{
    return engine_view(tree->engine, scope, options, cancel, error);
}

View *tree_settled_view(Tree *tree, const Scope *scope, ViewOptions options, const Cancel *cancel,
                        GError **error)
{
    return tree_run(tree, scope, take_view, &options, cancel, error);
}

void tree_record_failure(Tree *tree, const char *path, const GError *error)
{
    if (error_is(error, ERROR_CANCELLED))
        return;
    LOCKED(&tree->lock);
    if (g_strcmp0(g_hash_table_lookup(tree->locked.failures, path), error->message) == 0)
        return;
    /* A command prints the error itself; a mount can only say EIO. */
    if (tree->options.mountpoint)
        log_error("%s: %s", path, error->message);
    if (g_hash_table_size(tree->locked.failures) >= MOST_FAILURES)
        g_hash_table_remove_all(tree->locked.failures);
    g_hash_table_replace(tree->locked.failures, g_strdup(path), g_strdup(error->message));
}

GPtrArray *tree_failures(Tree *tree, const char *directory)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    LOCKED(&tree->lock);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tree->locked.failures);
    for (void *path, *cause; g_hash_table_iter_next(&iterator, &path, &cause);)
        if (partition_path_within(path, directory))
            g_ptr_array_add(lines, g_strconcat(path, ": ", cause, NULL));
    g_ptr_array_sort(lines, text_compare);
    return lines;
}
