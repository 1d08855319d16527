/* Resolving partitions without listing more than their own levels. */
#include "catalog/partitions/locations.h"

#include "base/arrays.h"
#include "base/text.h"
#include "catalog/live/accounts.h"
#include "catalog/shards.h"

static void location_clear(void *location)
{
    g_free(((Location *)location)->directory);
}

GArray *locations_array(void)
{
    return array_of(Location, location_clear);
}

static int compare_locations(const void *one, const void *other)
{
    return strcmp(((const Location *)one)->directory, ((const Location *)other)->directory);
}

/* Goes down to the children called `name`, or to all for NULL. */
static bool descend(const Visit *visit, const Table *table, Locations *locations, const char *name,
                    GError **error)
{
    g_autoptr(GArray) parents = locations->directories;
    locations->directories = locations_array();
    for (size_t i = 0; i < parents->len && table->origin.kind != TABLE_FILES; i++) {
        const Location *location = &g_array_index(parents, Location, i);
        g_autoptr(MemoEntry) cached = name ? NULL : children_get(visit, table, location, false, error);
        if (name ? !children_find(visit, table, location, name, locations->thorough, locations->directories,
                                  error)
                 : !cached)
            return false;
        const GArray *children = cached ? ((const ChildPartitions *)cached->value)->children : NULL;
        for (size_t j = 0; children && j < children->len; j++)
            location_add(locations->directories, location->root,
                         g_array_index(children, ChildPartition, j).directory);
    }
    g_array_sort(locations->directories, compare_locations);
    return true;
}

bool locations_descend(const Visit *visit, const Table *table, Locations *locations, GError **error)
{
    locations->depth++;
    return descend(visit, table, locations, NULL, error);
}

static bool find_roots(const Visit *visit, const Table *table, const char *path, GPtrArray *roots,
                       GError **error)
{
    const TableOrigin *origin = &table->origin;
    if (origin->kind != TABLE_SHARDS && origin->kind != TABLE_SERVICE) {
        g_ptr_array_add(roots, partition_new(origin->directory));
        return true;
    }
    g_autoptr(MemoEntry) cached =
        (origin->kind == TABLE_SHARDS ? shards_roots_by_table
                                      : accounts_roots_by_service)(visit, origin->home, error);
    const GPtrArray *all = cached ? g_hash_table_lookup(cached->value, origin->stem) : NULL;
    for (size_t i = 0; all && i < all->len; i++) {
        const Partition *root = all->pdata[i];
        if ((partition_path_within(root->path, path) || partition_path_within(path, root->path)) &&
            directory_is_wanted(&table->rules, root->directory))
            g_ptr_array_add(roots, directory_partition(&table->rules, root, root->directory));
    }
    return cached != NULL;
}

bool locations_can_trace(const Table *table, const char *path)
{
    return table->origin.kind == TABLE_DIRECTORY && directory_time_span(&table->rules) > 1 &&
           directory_time_is_traceable(&table->rules, path);
}

bool locations_refuse(const Table *table, const char *path, GError **error)
{
    g_autofree char *shown = text_printable(path, -1);
    return fail(error, ERROR_NOT_FOUND, "%s/%s has no partition %s", table->public.schema, table->public.name,
                shown);
}

static bool find(const Visit *visit, const Table *table, const char *path, bool thorough,
                 Locations *locations, GError **error)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    *locations = (Locations){g_ptr_array_new_with_free_func((GDestroyNotify)partition_free),
                             locations_array(), g_strv_length(names), thorough};
    if (!find_roots(visit, table, path, locations->roots, error))
        return false;
    size_t depth = 0;
    for (size_t i = 0; i < locations->roots->len; i++) {
        const Partition *root = locations->roots->pdata[i];
        location_add(locations->directories, root, root->directory);
        depth = root->depth;
    }
    if (locations_can_trace(table, path)) {
        g_autoptr(GArray) top = locations->directories;
        locations->directories = locations_array();
        const Location *location = &g_array_index(top, Location, 0);
        if (!children_trace_time(visit, table, location, names[depth++], location->directory, 0,
                                 locations->directories, error))
            return false;
    }
    for (; depth < locations->depth; depth++)
        if (!descend(visit, table, locations, names[depth], error))
            return false;
    return locations->directories->len || !*path || locations_refuse(table, path, error);
}

bool locations_find(const Visit *visit, const Table *table, const char *path, Locations *locations,
                    GError **error)
{
    return find(visit, table, path, false, locations, error);
}

bool locations_find_all(const Visit *visit, const Table *table, const char *path, Locations *locations,
                        GError **error)
{
    return find(visit, table, path, true, locations, error);
}

void locations_clear(Locations *locations)
{
    g_clear_pointer(&locations->directories, g_array_unref);
    g_clear_pointer(&locations->roots, g_ptr_array_unref);
}

static void drop_repeats(GPtrArray *sorted)
{
    guint kept = 0;
    for (guint i = 0; i < sorted->len; i++) {
        char *name = g_steal_pointer(&sorted->pdata[i]);
        if (kept && g_str_equal(name, sorted->pdata[kept - 1]))
            g_free(name);
        else
            sorted->pdata[kept++] = name;
    }
    g_ptr_array_set_size(sorted, (gint)kept);
}

bool locations_level(const Visit *visit, const Table *table, const Locations *locations, GPtrArray *names,
                     int64_t *mtime, GError **error)
{
    for (size_t i = 0; i < locations->directories->len; i++) {
        const Location *location = &g_array_index(locations->directories, Location, i);
        if (locations->depth < location->root->depth) {
            g_auto(GStrv) levels = g_strsplit(location->root->path, "/", -1);
            g_ptr_array_add(names, g_strdup(levels[locations->depth]));
            continue;
        }
        g_autoptr(MemoEntry) cached = children_get(visit, table, location, false, error);
        if (!cached)
            return false;
        const ChildPartitions *found = cached->value;
        *mtime = MAX(*mtime, found->mtime);
        for (size_t j = 0; j < found->children->len && table->origin.kind != TABLE_FILES; j++)
            g_ptr_array_add(names, g_strdup(g_array_index(found->children, ChildPartition, j).name));
    }
    g_ptr_array_sort(names, text_compare);
    drop_repeats(names);
    return true;
}
