/* Reading whole tables now, to make their schemas exact. */
#include "base/arrays.h"
#include "tree/node.h"
#include "tree/tree.h"

static void clear_result(void *data)
{
    ScanResult *result = data;
    g_free(result->path);
    g_free(result->problem);
    g_ptr_array_unref(result->added);
    g_ptr_array_unref(result->widened);
}

static void describe_view(ScanResult *result, const View *view)
{
    g_autoptr(GHashTable) partitions = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < view->object_count; i++) {
        if (view->objects[i].entry->partition->depth)
            g_hash_table_add(partitions, view->objects[i].entry->partition->path);
        result->rejected += view->objects[i].rejected;
    }
    result->format = view->format ? format_name(view->format) : result->format;
    result->objects = view->object_count;
    result->partitions = g_hash_table_size(partitions);
    result->rows = view->problem ? -1 : view->rows;
}

/* Enough to tell whether an object is new or has changed. An array of them, sorted, is saved for each path.
 */
typedef struct {
    uint64_t key, version;
} ObjectMark;

static int compare_marks(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(uint64_t));
}

static GBytes *mark_objects(const View *view)
{
    ObjectMark *marks = g_new(ObjectMark, view->object_count + 1);
    g_auto(Buffer) fields = {0};
    for (size_t i = 0; i < view->object_count; i++) {
        fields.length = 0;
        digest_add_text(&fields, view->objects[i].entry->object.key);
        memcpy(&marks[i].key, digest_of(&fields).bytes, sizeof marks[i].key);
        memcpy(&marks[i].version, view->objects[i].entry->version.bytes, sizeof marks[i].version);
    }
    qsort(marks, view->object_count, sizeof *marks, compare_marks);
    return g_bytes_new_take(marks, view->object_count * sizeof *marks);
}

static void count_differences(GBytes *before, GBytes *now, ScanResult *result)
{
    size_t old_size = 0, new_size, i = 0, j = 0;
    const ObjectMark *old = before ? g_bytes_get_data(before, &old_size) : NULL,
                     *new = g_bytes_get_data(now, &new_size);
    size_t old_count = old_size / sizeof *old, new_count = new_size / sizeof *new;
    while (i < old_count || j < new_count) {
        int order = i == old_count ? 1 : j == new_count ? -1 : compare_marks(&old[i], &new[j]);
        result->objects_removed += order < 0;
        result->objects_added += order > 0;
        result->objects_changed += !order && old[i].version != new[j].version;
        i += order <= 0;
        j += order >= 0;
    }
}

static void compare_with_last_scan(Tree *tree, const View *view, ScanResult *result)
{
    State *state = catalog_state(tree->catalog);
    const Digest *settings = &view->scope.table->settings->content;
    g_autofree char *owner =
        g_strconcat("scans ", view->scope.table->schema, "/", view->scope.table->name, NULL);
    StoredProfile stored = {result->path, *settings, NULL};
    state_load_profiles(state, owner, settings, &stored, 1);
    g_autoptr(GBytes) before = stored.profile;
    g_autoptr(GBytes) now = stored.profile = mark_objects(view);
    count_differences(before, now, result);
    if (!before || !g_bytes_equal(before, now))
        state_save_profiles(state, owner, settings, &stored, 1);
}

typedef struct {
    Tree *tree;
    GArray *results;
    const Cancel *cancel;
} TreeScan;

static void scan_table(void *data, const char *path, TreeNode *node, GError **failure)
{
    const TreeScan *scan = data;
    Tree *tree = scan->tree;
    /* What has vanished since it was listed is not a failure. */
    if (error_is(*failure, ERROR_NOT_FOUND))
        return;
    g_auto(Schema) before = *failure ? (Schema){0} : engine_known_schema(tree->engine, node->scope.table);
    ViewOptions options = {.depth = VIEW_CHECKED, .fresh = true, .tolerant = true};
    g_autoptr(View) view =
        *failure ? NULL : tree_settled_view(tree, &node->scope, options, scan->cancel, failure);
    const GError *problem = view ? view->problem : *failure;
    ScanResult result = {.path = g_strdup(node->directory ?: path),
                         .format = "unknown",
                         .rows = -1,
                         .added = g_ptr_array_new_with_free_func(g_free),
                         .widened = g_ptr_array_new_with_free_func(g_free),
                         .problem = problem ? g_strdup(problem->message) : NULL};
    if (view) {
        describe_view(&result, view);
        compare_with_last_scan(tree, view, &result);
        schema_compare(&before, node->scope.selection ? &before : &view->schema, result.added,
                       result.widened);
    }
    g_array_append_val(scan->results, result);
}

GArray *tree_scan(Tree *tree, const char *path, const Cancel *cancel, GError **error)
{
    g_autoptr(GArray) results = array_of(ScanResult, clear_result);
    catalog_expire(tree->catalog, NULL);
    bool done = node_each_table(tree, path, scan_table, &(TreeScan){tree, results, cancel}, cancel, error);
    return done && cancel_check(cancel, error) ? g_steal_pointer(&results) : NULL;
}
