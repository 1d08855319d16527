/* Following a path, one component at a time. */
#include "tree/node.h"

#include "tree/selecting.h"

void node_clear(TreeNode *node)
{
    g_free(node->name);
    g_free(node->directory);
    g_free(node->step);
    g_free((char *)node->scope.partition);
    g_clear_pointer(&node->scope.selection, selection_unref);
    snapshot_path_clear(&node->snapshot);
    g_clear_error(&node->problem);
    *node = (TreeNode){0};
}

static void extend(char **path, const char *name)
{
    char *longer = *path && **path ? g_strconcat(*path, "/", name, NULL) : g_strdup(name);
    g_free(*path);
    *path = longer;
}

static bool not_found(const TreeNode *node, GError **error)
{
    return fail(error, ERROR_NOT_FOUND, "there is no '%s' in %s", node->name, node->directory);
}

static bool enter_file(TreeNode *node, const TreeFile *files)
{
    for (const TreeFile *file = files; file->name; file++)
        if (strcmp(file->name, node->name) == 0 && (!file->shown || file->shown(node))) {
            node->kind = NODE_FILE;
            node->file = file;
            return true;
        }
    return false;
}

/* With no `directory`, looks for one of the node's name. */
static bool enter_sql(TreeNode *node, const char *directory)
{
    for (const SqlFile *file = sql_files; file->name; file++)
        if (strcmp(file->directory, directory ? directory : node->name) == 0 &&
            (!directory || strcmp(file->name, node->name) == 0)) {
            node->kind = directory ? NODE_FILE : NODE_SQL_DIRECTORY;
            node->file = &tree_sql_file;
            node->sql = file;
            return true;
        }
    return false;
}

static bool enter_scope(TreeNode *node, GError **error)
{
    if (strchr(node->name, '=')) {
        extend((char **)&node->scope.partition, node->name);
        extend(&node->directory, node->name);
        return true;
    }
    if (enter_file(node, tree_scope_files) || enter_sql(node, NULL))
        return true;
    if (g_strv_contains(selecting_directories, node->name)) {
        node->kind = NODE_SELECTING;
        node->step = g_strdup(node->name);
        return true;
    }
    SnapshotPath *snapshot = &node->snapshot;
    bool changes = strcmp(node->name, CHANGES_DIRECTORY) == 0;
    if (!snapshot->id && strcmp(node->name, VERSIONS_DIRECTORY) == 0) {
        node->kind = NODE_VERSIONS;
    } else if (snapshot->id && !snapshot->older && (changes || strcmp(node->name, SINCE_DIRECTORY) == 0)) {
        node->kind = NODE_OLDER;
        snapshot->changes = changes;
    } else {
        return not_found(node, error);
    }
    extend(&node->directory, node->name);
    return true;
}

static bool names_a_file(const char *name)
{
    for (const TreeFile *file = tree_scope_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return true;
    for (const SqlFile *file = sql_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return true;
    return false;
}

static bool enter_step(TreeNode *node, GError **error)
{
    /* A recursive glob asks every directory for data.csv, and must not find a column of that name. */
    if (names_a_file(node->name))
        return fail(error, ERROR_NOT_FOUND, "%s/%s is no whole selection (see its help.txt)", node->directory,
                    node->step);
    extend(&node->step, node->name);
    if (!selecting_is_complete(node->step))
        return true;
    g_autofree char *step = g_steal_pointer(&node->step);
    extend(&node->directory, step);
    node->kind = NODE_SCOPE;
    return selecting_narrow(&node->scope.selection, step, error);
}

static bool enter_version(Tree *tree, TreeNode *node, const Cancel *cancel, GError **error)
{
    bool found = (node->kind == NODE_VERSIONS ? versions_enter_snapshot : versions_enter_older)(
        tree, node->name, &node->scope, &node->snapshot, cancel, error);
    extend(&node->directory, node->name);
    node->kind = NODE_SCOPE;
    return found;
}

static bool enter(Tree *tree, TreeNode *node, const Cancel *cancel, GError **error)
{
    switch (node->kind) {
    case NODE_ROOT:
        extend(&node->directory, node->name);
        node->kind = strcmp(node->name, TREE_OWN_DIRECTORY) == 0 ? NODE_OWN_DIRECTORY : NODE_SCHEMA;
        return true;
    case NODE_OWN_DIRECTORY:
        return enter_file(node, tree_own_files) || not_found(node, error);
    case NODE_SCHEMA:
        node->scope.table = catalog_find_table(tree->catalog, node->directory, node->name, cancel, error);
        node->kind = NODE_SCOPE;
        extend(&node->directory, node->name);
        return node->scope.table;
    case NODE_SCOPE:
        return enter_scope(node, error);
    case NODE_VERSIONS:
    case NODE_OLDER:
        return enter_version(tree, node, cancel, error);
    case NODE_SELECTING:
        return enter_file(node, tree_selecting_files) || enter_step(node, error);
    case NODE_SQL_DIRECTORY:
        return enter_sql(node, node->sql->directory) || not_found(node, error);
    default:
        return not_found(node, error);
    }
}

bool node_locate(Tree *tree, const char *path, TreeNode *node, const Cancel *cancel, GError **error)
{
    *node = (TreeNode){
        .kind = NODE_ROOT, .name = g_strdup(""), .directory = g_strdup(""), .scope.partition = g_strdup("")};
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name; name++) {
        g_free(node->name);
        node->name = g_strdup(*name);
        if (!enter(tree, node, cancel, error))
            return false;
    }
    /* Finding a table vouches for its schema, and finding a partition for those above it. */
    if (node->kind == NODE_SCHEMA)
        return catalog_find_schema(tree->catalog, node->directory, cancel, error);
    g_autoptr(GError) failure = NULL;
    if (!*node->scope.partition || catalog_find_partition(tree->catalog, &node->scope, cancel, &failure))
        return true;
    /* While nobody can tell, it is there: its files fail, and its report says why. */
    if (!error_is(failure, ERROR_NOT_FOUND) && !error_is(failure, ERROR_CANCELLED))
        return true;
    return fail_with(error, &failure);
}

bool node_find(Tree *tree, const char *path, TreeNode *node, const Cancel *cancel, GError **error)
{
    return node_locate(tree, path, node, cancel, error) &&
           versions_resolve(tree, &node->scope, &node->snapshot, cancel, error);
}

bool node_each_table(Tree *tree, const char *path, TableTask task, void *data, const Cancel *cancel,
                     GError **error)
{
    g_auto(TreeNode) node = {0};
    g_autoptr(GError) missed = NULL;
    if (!node_find(tree, path, &node, cancel, error))
        return false;
    if (node.kind == NODE_SCOPE) {
        task(data, path, &node, &missed);
        return true;
    }
    if (node.kind != NODE_ROOT && node.kind != NODE_SCHEMA)
        return fail(error, ERROR_USAGE, "%s is not a schema, a table or a partition", path);
    g_autoptr(GPtrArray) names = node.kind == NODE_ROOT
                                     ? catalog_all_schemas(tree->catalog, &missed, cancel, error)
                                     : catalog_tables(tree->catalog, path, cancel, error);
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *below = g_build_path("/", path, names->pdata[i], NULL);
        g_autoptr(GError) problem = NULL;
        if (!cancel_check(cancel, error))
            return false;
        if (!node_each_table(tree, below, task, data, cancel, &problem))
            task(data, below, &(TreeNode){0}, &problem);
    }
    if (missed)
        task(data, "*", &(TreeNode){0}, &missed);
    return names;
}
