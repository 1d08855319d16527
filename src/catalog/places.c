/* Resolving partitions without listing more than their own levels. */
#include "catalog/places.h"

#include "base/text.h"
#include "catalog/shards.h"

static void place_clear(void *place)
{
    g_free(((Place *)place)->directory);
}

static GArray *places_array(void)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_array_set_clear_func(places, place_clear);
    return places;
}

static int compare_places(const void *one, const void *other)
{
    return strcmp(((const Place *)one)->directory, ((const Place *)other)->directory);
}

/* Goes down to the children called `name`, or to all for NULL. */
static bool descend(const Visit *visit, const Table *table, Places *places, const char *name, GError **error)
{
    g_autoptr(GArray) parents = places->places;
    places->places = places_array();
    for (size_t i = 0; i < parents->len && table->origin.kind != TABLE_FILES; i++) {
        const Place *place = &g_array_index(parents, Place, i);
        g_autoptr(Kept) kept = name ? NULL : children_get(visit, table, place, false, error);
        if (name ? !children_find(visit, table, place, name, places->thorough, places->places, error) : !kept)
            return false;
        const GArray *children = kept ? ((const Children *)kept->value)->children : NULL;
        for (size_t j = 0; children && j < children->len; j++)
            place_add(places->places, place->root, g_array_index(children, Child, j).directory);
    }
    g_array_sort(places->places, compare_places);
    return true;
}

bool places_descend(const Visit *visit, const Table *table, Places *places, GError **error)
{
    places->depth++;
    return descend(visit, table, places, NULL, error);
}

static bool find_roots(const Visit *visit, const Table *table, const char *path, GPtrArray *roots,
                       GError **error)
{
    const Origin *origin = &table->origin;
    if (origin->kind != TABLE_SHARDS) {
        g_ptr_array_add(roots, partition_new(origin->directory));
        return true;
    }
    g_autoptr(Kept) kept = shards_roots_by_table(visit, origin->home, error);
    const GPtrArray *all = kept ? g_hash_table_lookup(kept->value, origin->stem) : NULL;
    for (size_t i = 0; all && i < all->len; i++) {
        const Partition *root = all->pdata[i];
        if ((partition_path_within(root->path, path) || partition_path_within(path, root->path)) &&
            directory_is_wanted(&table->rules, root->directory))
            g_ptr_array_add(roots, directory_partition(&table->rules, root, root->directory));
    }
    return kept != NULL;
}

bool places_can_trace(const Table *table, const char *path)
{
    return table->origin.kind == TABLE_DIRECTORY && directory_time_span(&table->rules) > 1 &&
           directory_time_is_traceable(&table->rules, path);
}

bool places_refuse(const Table *table, const char *path, GError **error)
{
    g_autofree char *shown = text_printable(path, -1);
    return fail(error, ERROR_NOT_FOUND, "%s/%s has no partition %s", table->public.schema, table->public.name,
                shown);
}

static bool find(const Visit *visit, const Table *table, const char *path, bool thorough, Places *places,
                 GError **error)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    *places = (Places){g_ptr_array_new_with_free_func((GDestroyNotify)partition_free), places_array(),
                       g_strv_length(names), thorough};
    if (!find_roots(visit, table, path, places->roots, error))
        return false;
    size_t depth = 0;
    for (size_t i = 0; i < places->roots->len; i++) {
        const Partition *root = places->roots->pdata[i];
        place_add(places->places, root, root->directory);
        depth = root->depth;
    }
    if (places_can_trace(table, path)) {
        g_autoptr(GArray) top = places->places;
        places->places = places_array();
        const Place *place = &g_array_index(top, Place, 0);
        if (!children_trace_time(visit, table, place, names[depth++], place->directory, 0, places->places,
                                 error))
            return false;
    }
    for (; depth < places->depth; depth++)
        if (!descend(visit, table, places, names[depth], error))
            return false;
    return places->places->len || !*path || places_refuse(table, path, error);
}

bool places_find(const Visit *visit, const Table *table, const char *path, Places *places, GError **error)
{
    return find(visit, table, path, false, places, error);
}

bool places_find_all(const Visit *visit, const Table *table, const char *path, Places *places, GError **error)
{
    return find(visit, table, path, true, places, error);
}

void places_clear(Places *places)
{
    g_clear_pointer(&places->places, g_array_unref);
    g_clear_pointer(&places->roots, g_ptr_array_unref);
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

bool places_level(const Visit *visit, const Table *table, const Places *places, CatalogLevel *level,
                  GError **error)
{
    for (size_t i = 0; i < places->places->len; i++) {
        const Place *place = &g_array_index(places->places, Place, i);
        if (places->depth < place->root->depth) {
            g_auto(GStrv) names = g_strsplit(place->root->path, "/", -1);
            g_ptr_array_add(level->partitions, g_strdup(names[places->depth]));
            continue;
        }
        g_autoptr(Kept) kept = children_get(visit, table, place, false, error);
        if (!kept)
            return false;
        const Children *found = kept->value;
        level->mtime = MAX(level->mtime, found->mtime);
        for (size_t j = 0; j < found->children->len && table->origin.kind != TABLE_FILES; j++)
            g_ptr_array_add(level->partitions, g_strdup(g_array_index(found->children, Child, j).name));
    }
    g_ptr_array_sort(level->partitions, text_compare);
    drop_repeats(level->partitions);
    return true;
}
