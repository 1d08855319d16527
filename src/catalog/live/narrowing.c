/* One level at a time. A recursive listing gives 1,000 objects a request, so going down pays only while there
 * are few directories, or while many of them drop out. */
#include "catalog/live/narrowing.h"

#include "catalog/listings.h"

#define FEW_DIRECTORIES 64

typedef struct {
    const Table *table;
    const PartitionFilter *filter;
    const GArray *parents;
    GPtrArray **children; /* for each parent, its wanted directories; NULL if it stays as it is */
    atomic_bool dropped;
} Level;

static bool ask(const Level *level, const Partition *root, const char *directory, PartitionTest test)
{
    Partition *partition = directory_partition(&level->table->rules, root, directory);
    bool answer = test(level->filter->data, partition);
    partition_free(partition);
    return answer;
}

static bool find_children(const Visit *visit, void *data, size_t index, GError **error)
{
    Level *level = data;
    const Location *parent = &g_array_index(level->parents, Location, index);
    if (!ask(level, parent->root, parent->directory, level->filter->tests_deeper))
        return true;
    g_auto(DirectoryEntries) entries = {0};
    if (!listings_entries(visit, parent->directory, false, NULL, &entries, error))
        return false;
    /* Only a recursive listing of the parent would have the files that lie beside the directories. */
    if (entries.files->len)
        return true;
    const GPtrArray *all = ((const Listing *)entries.listing->value)->directories;
    GPtrArray *wanted = level->children[index] = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < all->len; i++)
        if (ask(level, parent->root, all->pdata[i], level->filter->wants))
            g_ptr_array_add(wanted, g_strdup(all->pdata[i]));
    level->dropped |= wanted->len < all->len;
    return true;
}

/* NULL if going down gains nothing. */
static GArray *gather_children(const Level *level)
{
    GArray *next = locations_array();
    bool moved = false;
    for (size_t i = 0; i < level->parents->len; i++) {
        const Location *parent = &g_array_index(level->parents, Location, i);
        const GPtrArray *children = level->children[i];
        if (!children)
            location_add(next, parent->root, parent->directory);
        for (size_t j = 0; children && j < children->len; j++)
            location_add(next, parent->root, children->pdata[j]);
        moved |= children != NULL;
    }
    if (!moved || (!level->dropped && next->len > FEW_DIRECTORIES))
        g_clear_pointer(&next, g_array_unref);
    return next;
}

bool narrowing_apply(const Visit *visit, const Table *table, const PartitionFilter *filter,
                     Locations *locations, GError **error)
{
    for (bool going = true; going && locations->directories->len <= FEW_DIRECTORIES;) {
        size_t count = locations->directories->len;
        g_autofree GPtrArray **children = g_new0(GPtrArray *, count + 1);
        Level level = {table, filter, locations->directories, .children = children};
        bool done = visit_each(visit, count, 0, find_children, &level, error);
        GArray *next = done ? gather_children(&level) : NULL;
        for (size_t i = 0; i < count; i++)
            g_clear_pointer(&children[i], g_ptr_array_unref);
        if (!done)
            return false;
        if ((going = next)) {
            g_array_unref(locations->directories);
            locations->directories = next;
        }
    }
    return true;
}
