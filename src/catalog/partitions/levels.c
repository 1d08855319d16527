/* A level comes from a recorded snapshot, from the tree of a whole table's partitions, or from a listing of
 * just that level. */
#include "catalog/partitions/levels.h"

#include "catalog/listed.h"
#include "catalog/partitions/locations.h"
#include "table/partition_tree.h"

/* Finds the scope and, unless `level` is NULL, fills that in. */
static bool look_up(const Visit *visit, const Scope *scope, CatalogLevel *level, GError **error)
{
    const Table *table = (const Table *)scope->table;
    g_autoptr(RecordedSnapshot) recorded = NULL;
    g_autoptr(MemoEntry) cached = NULL;
    if (!listed_find_partitions(visit, scope, &recorded, &cached, error))
        return false;
    if (recorded)
        return recorded_level(recorded, scope->partition, level ? level->partitions : NULL) ||
               locations_refuse(table, scope->partition, error);
    if (!cached) {
        g_auto(Locations) locations = {0};
        return locations_find(visit, table, scope->partition, &locations, error) &&
               (!level || locations_level(visit, table, &locations, level->partitions, &level->mtime, error));
    }
    const PartitionTree *tree = cached->value;
    const GPtrArray *names = g_hash_table_lookup(tree->children, scope->partition);
    if (!names)
        return locations_refuse(table, scope->partition, error);
    for (size_t i = 0; level && i < names->len; i++)
        g_ptr_array_add(level->partitions, g_strdup(names->pdata[i]));
    if (level)
        level->mtime = tree->mtime;
    return true;
}

bool catalog_level(Catalog *catalog, const Scope *scope, CatalogLevel *level, const Cancel *cancel,
                   GError **error)
{
    Visit visit = catalog_visit(catalog, false, cancel);
    *level = (CatalogLevel){.partitions = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GError) cause = NULL;
    if (look_up(&visit, scope, level, &cause))
        return true;
    /* A table that can never be read still has a directory, so that its report can say why. A transient
     * failure is returned, since an empty level would look as if there were no partitions. */
    bool passing = error_is_passing(cause);
    bool missing = error_is(cause, ERROR_NOT_FOUND) && scope->versioned;
    if (!passing && !missing && !*scope->partition) {
        g_ptr_array_set_size(level->partitions, 0);
        return true;
    }
    catalog_level_clear(level);
    return fail_with(error, &cause);
}

void catalog_level_clear(CatalogLevel *level)
{
    g_clear_pointer(&level->partitions, g_ptr_array_unref);
}

bool catalog_find_partition(Catalog *catalog, const Scope *scope, const Cancel *cancel, GError **error)
{
    Visit visit = catalog_visit(catalog, false, cancel);
    g_autoptr(GError) cause = NULL;
    if ((!*scope->partition && !scope->versioned) || look_up(&visit, scope, NULL, &cause))
        return true;
    if (visit.strict || scope->versioned || !error_is(cause, ERROR_NOT_FOUND))
        return fail_with(error, &cause);
    visit = visit_distrusting(visit);
    return look_up(&visit, scope, NULL, error);
}
