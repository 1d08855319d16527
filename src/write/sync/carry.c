/* A file's version covers its table's schema. The profile in the ledger tells how many columns the table had,
 * so the version that the file had then can be worked out, and its profile found. */
#include "write/sync/carry.h"

#include "state/recorded.h"
#include "tree/appended.h"

typedef struct {
    TableSync *run;
    const ReadSpec *spec;
    GHashTable *profiles; /* a version to the ledger's ProfiledObject, for those with fewer columns */
} Carrying;

static ProfiledObject *find_former(const Carrying *carrying, const Snapshot *former, TableObject entry)
{
    entry.version =
        snapshot_toggle_schema(former, snapshot_toggle_schema(carrying->spec->snapshot, entry.version));
    Digest version = read_spec_version(carrying->spec, &entry);
    return g_hash_table_lookup(carrying->profiles, &version);
}

static void carry_one(const Carrying *carrying, ProfiledObject *known, const TableObject *entry)
{
    TableSync *run = carrying->run;
    ProfiledObject former = {.version = known->version, .profile = profile_ref(known->profile)};
    g_hash_table_remove(carrying->profiles, &known->version);
    known->version = read_spec_version(carrying->spec, entry);
    ProfilePool *pool = run->ledger->profiles.pool;
    profile_add_nulls(profiled_edit(known, pool), &carrying->spec->snapshot->declared, pool);
    g_hash_table_insert(run->carried, g_memdup2(&known->version, sizeof(Digest)),
                        g_memdup2(&former, sizeof former));
}

static bool carry_from(const Carrying *carrying, size_t old_count, GError **error)
{
    TableSync *run = carrying->run;
    const Snapshot *listing = carrying->spec->snapshot;
    Snapshot former = {.commit.table = snapshot_schema_digest(listing, old_count)};
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < listing->objects->len; i++)
        if (find_former(carrying, &former, *snapshot_object(listing, i)))
            g_hash_table_add(keys, g_strdup(snapshot_object(listing, i)->object.key));
    if (!g_hash_table_size(keys))
        return true;
    g_autoptr(GHashTable) with_values =
        appended_columns_find_values(run->sync->tree, &run->scope, keys, old_count, run->cancel, error);
    if (!with_values)
        return false;
    /* With a short --ttl, those footers may be of a later commit. Then nothing is carried over. */
    g_autoptr(Snapshot) now =
        catalog_snapshot(run->sync->tree->catalog, &run->scope, &(SnapshotOptions){0}, run->cancel, error);
    for (size_t i = 0; now && digest_equal(&now->digest, &listing->digest) && i < listing->objects->len;
         i++) {
        const TableObject *entry = snapshot_object(listing, i);
        ProfiledObject *known = entry->skipped ? NULL : find_former(carrying, &former, *entry);
        g_autofree char *key = recorded_key(&entry->object);
        if (known && !g_hash_table_contains(with_values, key))
            carry_one(carrying, known, entry);
    }
    return now;
}

bool carry_profiles(TableSync *run, GError **error)
{
    Catalog *catalog = run->sync->tree->catalog;
    const ProfiledObjects *known = &run->ledger->profiles.objects;
    bool logged = false;
    if (known->count && !catalog_keeps_log(catalog, run->scope.table, &logged, run->cancel, error))
        return false;
    g_autoptr(Snapshot) listing =
        logged ? catalog_snapshot(catalog, &run->scope, &(SnapshotOptions){0}, run->cancel, error) : NULL;
    if (!listing)
        return !logged;
    g_autoptr(ReadSpec) spec = read_spec_new(listing, run->scope.table->settings);
    g_autoptr(GHashTable) profiles = g_hash_table_new(digest_hash, digest_equal);
    g_autofree bool *counts = g_new0(bool, listing->declared.count + 1);
    for (ProfiledObject *object = known->items; object < known->items + known->count; object++)
        if (object->profile->fields.count < listing->declared.count) {
            counts[object->profile->fields.count] = true;
            g_hash_table_insert(profiles, &object->version, object);
        }
    for (size_t count = 0; count < listing->declared.count; count++)
        if (counts[count] && !carry_from(&(Carrying){run, spec, profiles}, count, error))
            return false;
    return true;
}

void carry_entries(TableSync *run)
{
    if (!g_hash_table_size(run->carried))
        return;
    g_autofree Digest *former = view_row_digests(run->view, run->carried);
    g_autoptr(GHashTable) successors = g_hash_table_new(digest_hash, digest_equal);
    for (size_t i = 0; i < run->objects->len; i++)
        g_hash_table_insert(successors, &former[i], &g_array_index(run->objects, SyncObject, i).reading);
    for (size_t i = 0; i < run->ledger->entries->len; i++) {
        Digest *reading = &g_array_index(run->ledger->entries, SyncEntry, i).object.reading;
        const Digest *successor = g_hash_table_lookup(successors, reading);
        *reading = *(successor ?: reading);
    }
}
