/* Loading and saving the profiles of a snapshot's objects. */
#include "stream/profile_store.h"

#include "base/lock.h"
#include "schema/profile_wire.h"

#define PROFILES_AT_ONCE 512 /* in their stored form, and in one transaction */
#define MOST_PROBLEMS 10000
#define PREFETCHED 8 /* profiles lie scattered in memory, so one is asked for this far ahead */

struct ProfileStore {
    Catalog *catalog;
    pthread_mutex_t lock;
    struct {
        GHashTable *problems; /* a profile's version to the GError that its object gave */
    } locked;
};

ProfileStore *profile_store_new(Catalog *catalog)
{
    ProfileStore *store = g_new(ProfileStore, 1);
    *store = (ProfileStore){catalog, PTHREAD_MUTEX_INITIALIZER,
                            .locked.problems = g_hash_table_new_full(digest_hash, digest_equal, g_free,
                                                                     (GDestroyNotify)g_error_free)};
    return store;
}

void profile_store_free(ProfileStore *store)
{
    g_hash_table_unref(store->locked.problems);
    g_free(store);
}

static void save_problem(ProfileStore *store, const ProfiledObject *object)
{
    LOCKED(&store->lock);
    if (g_hash_table_size(store->locked.problems) >= MOST_PROBLEMS)
        g_hash_table_remove_all(store->locked.problems);
    g_hash_table_replace(store->locked.problems, g_memdup2(&object->version, sizeof object->version),
                         g_error_copy(object->problem));
}

static GError *load_problem(ProfileStore *store, const ProfiledObject *object)
{
    LOCKED(&store->lock);
    const GError *problem = g_hash_table_lookup(store->locked.problems, &object->version);
    return problem ? g_error_copy(problem) : NULL;
}

/* Another process may have read an object further than its known profile goes. */
static void load_some(ProfileStore *store, CatalogTable *table, ProfileDecoder *decoder,
                      ProfiledObject *const *objects, size_t count)
{
    g_autofree StoredProfile *stored = g_new(StoredProfile, count);
    for (size_t i = 0; i < count; i++)
        stored[i] = (StoredProfile){objects[i]->entry->object.key, objects[i]->version, NULL};
    catalog_load_profiles(store->catalog, table, stored, count);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GBytes) bytes = stored[i].profile;
        ProfiledObject found = {
            .profile = bytes ? profile_decode(decoder, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
                             : NULL};
        if (profiled_depth(&found) > profiled_depth(objects[i])) {
            profiled_clear(objects[i]);
            objects[i]->profile = g_steal_pointer(&found.profile);
        }
        profiled_clear(&found);
    }
}

static void take_known(ProfiledObject *object, const ProfiledObject *known)
{
    object->profile = known->profile ? profile_ref(known->profile) : NULL;
    object->grounds = known->grounds;
}

/* Returns how many of the known profiles are still in use. Objects mostly keep their order, so only what
 * follows the first that has gone or moved is looked up by its version. */
static size_t match_known(ProfiledObjects *objects, const ProfiledObjects *known)
{
    size_t next = 0, live = 0;
    for (ProfiledObject *object = objects->items;
         object < objects->items + objects->count && next < known->count; object++)
        if (digest_equal(&object->version, &known->items[next].version)) {
            __builtin_prefetch(known->items[MIN(next + PREFETCHED, known->count - 1)].profile, 1);
            take_known(object, &known->items[next++]);
            live += object->profile != NULL;
        }
    g_autoptr(GHashTable) rest = g_hash_table_new(digest_hash, digest_equal);
    for (size_t i = next; i < known->count; i++)
        if (known->items[i].profile)
            g_hash_table_insert(rest, &known->items[i].version, &known->items[i]);
    for (size_t i = 0; next < known->count && i < objects->count; i++) {
        ProfiledObject *object = &objects->items[i];
        const ProfiledObject *same = object->profile ? NULL : g_hash_table_lookup(rest, &object->version);
        if (same)
            take_known(object, same);
        live += same != NULL;
    }
    return live;
}

ProfiledObjects profile_store_load(ProfileStore *store, CatalogTable *table, const ReadSpec *spec,
                                   const ProfiledObjects *known, bool *all_live)
{
    const Snapshot *snapshot = spec->snapshot;
    ProfiledObjects objects = {g_new(ProfiledObject, snapshot->objects->len), 0};
    for (size_t i = 0; i < snapshot->objects->len; i++) {
        const TableObject *entry = snapshot_object(snapshot, i);
        if (!entry->skipped)
            objects.items[objects.count++] =
                (ProfiledObject){.entry = entry, .version = read_spec_version(spec, entry)};
    }
    *all_live = match_known(&objects, known) == known->count && known->count;
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (ProfiledObject *object = objects.items; object < objects.items + objects.count; object++) {
        if (profiled_depth(object) == READ_ALL)
            continue;
        GError *problem = load_problem(store, object);
        if (problem)
            profiled_clear(object);
        else
            g_ptr_array_add(wanted, object);
        object->problem = problem;
    }
    g_auto(ProfileDecoder) decoder = {spec->pool, .sealed = true};
    for (size_t done = 0; done < wanted->len; done += PROFILES_AT_ONCE)
        load_some(store, table, &decoder, (ProfiledObject **)wanted->pdata + done,
                  MIN(wanted->len - done, PROFILES_AT_ONCE));
    return objects;
}

static ObjectHead head_of(const ProfiledObject *object)
{
    return (ObjectHead){object->entry, &object->profile->fields, &object->profile->layout};
}

static void save_some(ProfileStore *store, CatalogTable *table, ProfiledObject *objects, size_t total)
{
    g_autofree StoredProfile *stored = g_new(StoredProfile, total);
    g_autofree ObjectHead *heads = g_new(ObjectHead, total);
    size_t count = 0;
    for (ProfiledObject *object = objects; object < objects + total; object++) {
        if (object->unsaved && object->profile) {
            heads[count] = head_of(object);
            Buffer bytes = {0};
            profile_encode(object->profile, &bytes);
            stored[count++] = (StoredProfile){object->entry->object.key, object->version,
                                              g_bytes_new_take(bytes.data, bytes.length)};
        } else if (object->unsaved && error_is_content(object->problem)) {
            save_problem(store, object);
        }
        object->unsaved = false;
    }
    if (!count)
        return;
    catalog_save_profiles(store->catalog, table, stored, count);
    catalog_save_heads(store->catalog, table, heads, count);
    while (count)
        g_bytes_unref(stored[--count].profile);
}

void profile_store_save(ProfileStore *store, CatalogTable *table, ProfiledObjects *objects)
{
    for (size_t done = 0; done < objects->count; done += PROFILES_AT_ONCE)
        save_some(store, table, objects->items + done, MIN(objects->count - done, PROFILES_AT_ONCE));
}

bool profiles_check_stems(const ProfiledObjects *objects, const ReadSpec *spec, CatalogTable *table,
                          GError **error)
{
    const Schema *first = NULL;
    bool alike = true;
    for (const ProfiledObject *object = objects->items; alike && object < objects->items + objects->count;
         object++)
        if (object->profile && !object->likeness)
            alike = schema_same_names(first = first ?: &object->profile->fields, &object->profile->fields);
    if (alike)
        return true;
    g_autofree ObjectHead *heads = g_new(ObjectHead, objects->count);
    size_t count = 0;
    for (size_t i = 0; i < objects->count; i++)
        if (objects->items[i].profile)
            heads[count++] = head_of(&objects->items[i]);
    return catalog_check_heads(table, spec->snapshot, heads, count, error);
}
