/* Creating a tree, and opening its files. */
#include "tree/tree.h"

#include "base/lock.h"
#include "state/contents.h"
#include "tree/node.h"

#define MOST_FILES 50000

Tree *tree_new(Store *store, const Settings *settings, const TreeOptions *options, GError **error)
{
    g_autoptr(Tree) tree = g_new(Tree, 1);
    *tree = (Tree){
        .store = store,
        .options = *options,
        .started = g_get_real_time() / G_USEC_PER_SEC,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .locked.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .locked.failures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    tree->options.catalog.memory = options->memory / 8;
    EngineOptions engine = {options->cache_directory, options->cache_size, options->memory,
                            options->scan_limit, options->stream_limit};
    if (!(tree->catalog = catalog_open(store, settings, &tree->options.catalog, error)) ||
        !(tree->engine = engine_new(store, tree->catalog, &engine, error)))
        return NULL;
    return g_steal_pointer(&tree);
}

void tree_free(Tree *tree)
{
    g_clear_pointer(&tree->engine, engine_free);
    g_clear_pointer(&tree->catalog, catalog_close);
    g_hash_table_unref(tree->locked.files);
    g_hash_table_unref(tree->locked.failures);
    g_free(tree);
}

static bool recall_mtime(Tree *tree, const char *path, const Content *content, int64_t *mtime)
{
    LOCKED(&tree->lock);
    g_hash_table_remove(tree->locked.failures, path);
    const FileState *state = g_hash_table_lookup(tree->locked.files, path);
    *mtime = state ? state->mtime : 0;
    return state && digest_equal(&state->id, content_id(content));
}

static int64_t newest_object(Tree *tree, const TreeNode *node, const View *view, const Cancel *cancel)
{
    g_autoptr(View) own =
        view ? NULL : engine_view(tree->engine, &node->scope, &(ViewOptions){.tolerant = true}, cancel, NULL);
    return view ? view->snapshot->mtime : own ? own->snapshot->mtime : 0;
}

static int64_t record_success(Tree *tree, const char *path, const TreeNode *node, const View *view,
                              const Content *content, const Cancel *cancel)
{
    FileState state = {*content_id(content), content_size(content), 0};
    if (recall_mtime(tree, path, content, &state.mtime))
        return state.mtime;
    if (node->file->changeable) {
        state.mtime = g_get_real_time() / G_USEC_PER_SEC;
    } else {
        int64_t newest = newest_object(tree, node, view, cancel),
                changed =
                    node->snapshot.id ? 0 : state_content_time(catalog_state(tree->catalog), path, &state.id);
        state.mtime = MAX(newest, changed) ?: tree->started;
    }
    LOCKED(&tree->lock);
    if (g_hash_table_size(tree->locked.files) >= MOST_FILES)
        g_hash_table_remove_all(tree->locked.files);
    g_hash_table_replace(tree->locked.files, g_strdup(path), g_memdup2(&state, sizeof state));
    return state.mtime;
}

static bool find_file(Tree *tree, const char *path, TreeNode *node, const Cancel *cancel, GError **error)
{
    if (!node_locate(tree, path, node, cancel, error))
        return false;
    if (node->kind != NODE_FILE)
        return fail(error, ERROR_USAGE, "%s is a directory", *path ? path : "the root");
    if (versions_resolve(tree, &node->scope, &node->snapshot, cancel, &node->problem) ||
        node->file->generate == generate_report)
        return true;
    tree_record_failure(tree, path, node->problem);
    return fail_with(error, &node->problem);
}

typedef struct {
    const TreeNode *node;
    View *view; /* of a stream, once it is made */
} Generating;

static void *generate(Tree *tree, const Scope *scope, void *data, const Cancel *cancel, GError **error)
{
    Generating *generating = data;
    const TreeNode *node = generating->node;
    g_clear_pointer(&generating->view, view_unref);
    if (node->file->writer)
        return engine_stream(tree->engine, scope, node->file->writer, &generating->view, cancel, error);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!node->file->generate(tree, node, text, cancel, error))
        return NULL;
    return content_of_bytes(g_string_free_to_bytes(g_steal_pointer(&text)));
}

/* tree_run, remembering a failure as the file's. */
static void *run_for_file(Tree *tree, const char *path, const Scope *scope, TreeTask task, void *data,
                          const Cancel *cancel, GError **error)
{
    GError *failure = NULL;
    void *result = tree_run(tree, scope, task, data, cancel, &failure);
    if (!result) {
        tree_record_failure(tree, path, failure);
        g_propagate_error(error, failure);
    }
    return result;
}

Content *tree_open(Tree *tree, const char *path, int64_t *mtime, const Cancel *cancel, GError **error)
{
    g_auto(TreeNode) node = {0};
    if (!find_file(tree, path, &node, cancel, error))
        return NULL;
    Generating generating = {&node, NULL};
    /* A report runs tasks of its own, and tells of their failure. */
    const Scope *scope = node.file->generate == generate_report ? &(Scope){0} : &node.scope;
    Content *content = run_for_file(tree, path, scope, generate, &generating, cancel, error);
    g_autoptr(View) view = generating.view;
    if (!content)
        return NULL;
    int64_t time = record_success(tree, path, &node, view, content, cancel);
    if (mtime)
        *mtime = time;
    return content;
}

void tree_report_failure(Tree *tree, const char *path, const GError *error)
{
    tree_record_failure(tree, path, error);
    if (error_is(error, ERROR_CHANGED))
        tree_refresh(tree, path, NULL, NULL);
}

static void *start_cursor(Tree *tree, const Scope *scope, void *node, const Cancel *cancel, GError **error)
{
    g_autoptr(View) view = tree_view(tree, scope, (ViewOptions){.depth = VIEW_SCHEMA}, cancel, error);
    return view ? cursor_open(view, ((const TreeNode *)node)->file->writer, cancel, error) : NULL;
}

StreamCursor *tree_open_cursor(Tree *tree, const char *path, const Cancel *cancel, GError **error)
{
    g_auto(TreeNode) node = {0};
    if (!find_file(tree, path, &node, cancel, error))
        return NULL;
    g_assert(node.file->writer && !node.file->writer->footer);
    return run_for_file(tree, path, &node.scope, start_cursor, &node, cancel, error);
}

typedef struct {
    ViewTask task;
    void *data;
} ViewUse;

static void *use_view(Tree *tree, const Scope *scope, void *data, const Cancel *cancel, GError **error)
{
    ViewUse *use = data;
    g_autoptr(View) view = tree_view(tree, scope, (ViewOptions){.depth = VIEW_CHECKED}, cancel, error);
    return view && use->task(use->data, view, cancel, error) ? use : NULL;
}

bool tree_with_view(Tree *tree, const char *path, ViewTask task, void *data, const Cancel *cancel,
                    GError **error)
{
    g_auto(TreeNode) node = {0};
    if (!node_find(tree, path, &node, cancel, error))
        return false;
    if (node.kind != NODE_SCOPE)
        return fail(error, ERROR_USAGE, "'%s' is not a table or a partition", path);
    return tree_run(tree, &node.scope, use_view, &(ViewUse){task, data}, cancel, error) != NULL;
}

bool tree_refresh(Tree *tree, const char *path, const Cancel *cancel, GError **error)
{
    g_auto(TreeNode) node = {0};
    if (!node_locate(tree, path, &node, cancel, error))
        return false;
    catalog_expire(tree->catalog, node.scope.table);
    return true;
}

TreeProgress tree_progress(Tree *tree)
{
    g_autoptr(GArray) jobs = engine_status(tree->engine).jobs;
    TreeProgress progress = {.path = jobs->len ? g_strdup(g_array_index(jobs, EngineJob, 0).path) : NULL};
    for (size_t i = 0; i < jobs->len; i++) {
        progress.done += g_array_index(jobs, EngineJob, i).done;
        progress.total += g_array_index(jobs, EngineJob, i).total;
    }
    return progress;
}
