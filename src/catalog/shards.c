/* Finding the shards of a section. */
#include "catalog/shards.h"

#include "base/arrays.h"
#include "catalog/listings.h"
#include "settings/ini.h"
#include "table/file_name.h"

typedef struct {
    const char *directory;
    DirectoryEntries entries;
    GError *error;
} ShardListing;

char *shards_home(const Shards *shards)
{
    return g_strdup_printf("shards %s by %s", shards->name, shards->strip_number ? "stem" : "name");
}

const Shards *shards_of_home(const Catalog *catalog, const char *home)
{
    const GPtrArray *sections = settings_shards(catalog->settings);
    for (size_t i = 0; i < sections->len; i++) {
        g_autofree char *candidate = shards_home(sections->pdata[i]);
        if (g_str_equal(candidate, home))
            return sections->pdata[i];
    }
    return NULL;
}

const Shards *shards_of_name(const Catalog *catalog, const char *name)
{
    const GPtrArray *sections = settings_shards(catalog->settings);
    for (size_t i = 0; i < sections->len; i++)
        if (g_str_equal(((const Shards *)sections->pdata[i])->name, name))
            return sections->pdata[i];
    return NULL;
}

static bool picks(const Shards *shards, const char *directory)
{
    while (g_str_has_prefix(directory, "/") || g_str_has_prefix(directory, "./"))
        directory = strchr(directory, '/') + 1;
    g_autofree char *name = g_strndup(directory, strcspn(directory, "/"));
    return *name && !directory_junk(name) && ini_like(shards->schemas, name);
}

bool shards_claim(const Catalog *catalog, const char *directory)
{
    const GPtrArray *sections = settings_shards(catalog->settings);
    for (size_t i = 0; i < sections->len; i++)
        if (picks(sections->pdata[i], directory))
            return true;
    return false;
}

static void shard_clear(void *data)
{
    ShardListing *shard = data;
    directory_entries_clear(&shard->entries);
    g_clear_error(&shard->error);
}

static bool list_shard(const Visit *visit, void *data, size_t index, GError **error)
{
    ShardListing *shard = (ShardListing *)data + index;
    return listings_entries(visit, shard->directory, false, NULL, &shard->entries, &shard->error) ||
           cancel_check(visit->cancel, error);
}

static void add_name_level(Partition *root, const char *key, const char *directory)
{
    g_autofree char *name = directory_last_name(directory);
    g_autofree char *value = file_name_text(name, strlen(name));
    partition_add_level(root, key, value);
}

static void add_roots(const ShardListing *shard, GPtrArray *roots, GPtrArray *notes)
{
    const DirectoryEntries *entries = &shard->entries;
    for (size_t i = 0; i < entries->words->len; i++) {
        Partition *root = partition_new(entries->words->pdata[i]);
        add_name_level(root, "source_db", shard->directory);
        add_name_level(root, "source_table", root->directory);
        g_ptr_array_add(roots, root);
    }
    if (notes && shard->error)
        g_ptr_array_add(notes, g_strdup_printf("The shard %s can't be listed: %s.", shard->directory,
                                               shard->error->message));
    if (notes && (entries->files->len || entries->partitions->len))
        g_ptr_array_add(
            notes, g_strdup_printf("%s is not mapped: a shard's tables are its directories with words for "
                                   "names, and this shard has %u other entries.",
                                   entries->files->len ? ((const Object *)entries->files->pdata[0])->key
                                                       : (const char *)entries->partitions->pdata[0],
                                   entries->files->len + entries->partitions->len));
}

GPtrArray *shards_roots(const Visit *visit, const Shards *shards, GPtrArray *notes, GError **error)
{
    g_autoptr(MemoEntry) source = listings_level(visit, "", error);
    if (!source)
        return NULL;
    const GPtrArray *directories = ((const Listing *)source->value)->directories;
    g_autoptr(GArray) picked = array_of(ShardListing, shard_clear);
    for (size_t i = 0; i < directories->len; i++)
        if (picks(shards, directories->pdata[i]))
            g_array_append_val(picked, ((ShardListing){.directory = directories->pdata[i]}));
    if (notes && !picked->len)
        g_ptr_array_add(notes, g_strdup_printf("No directory matches [shards %s].", shards->name));
    if (!visit_each(visit, picked->len, 0, list_shard, picked->data, error))
        return NULL;

    g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func((GDestroyNotify)partition_free);
    for (size_t i = 0; i < picked->len; i++) {
        ShardListing *shard = &g_array_index(picked, ShardListing, i);
        if (shard->error && !notes) {
            g_propagate_error(error, g_steal_pointer(&shard->error));
            return NULL;
        }
        add_roots(shard, roots, notes);
    }
    return g_steal_pointer(&roots);
}

char *shards_table_name(const Shards *shards, const Partition *root)
{
    const char *name = root->levels[1].value;
    g_autofree char *stripped = shards->strip_number ? settings_strip_number(name) : g_strdup(name);
    return file_name_of(stripped);
}

static bool make_roots(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    const Shards *shards = request->data;
    g_autoptr(GPtrArray) all = shards_roots(visit, shards, NULL, error);
    if (!all)
        return false;
    GHashTable *by_table = made->value = arrays_by_text();
    g_ptr_array_set_free_func(all, NULL);
    for (size_t i = 0; i < all->len; i++) {
        g_autofree char *name = shards_table_name(shards, all->pdata[i]);
        g_ptr_array_add(array_under(by_table, name, (GDestroyNotify)partition_free), all->pdata[i]);
    }
    made->weight = (size_t)all->len * PARTITION_WEIGHT;
    return true;
}

MemoEntry *shards_roots_by_table(const Visit *visit, const char *home, GError **error)
{
    static const MemoKind kind = {"shards", make_roots, (GDestroyNotify)g_hash_table_unref};
    MemoRequest request = {&kind, "", home, NULL, shards_of_home(visit->catalog, home)};
    return visit_get(visit->catalog->listings, visit, &request, error);
}
