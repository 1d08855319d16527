/* Cutting the new objects into waves, and the two threads that read and load them. */
#include "write/sync/waves.h"

#include "base/parallel.h"

#include "tree/context.h"
#include "write/sync/apply.h"

#define FIRST_WAVE (16 * MIB)
#define LARGEST_WAVE (256 * MIB)
/* Each wave looks at every object's profile, so many objects call for larger ones. */
#define WAVE_BYTES_PER_OBJECT (16 * KIB)
/* Two waves are in memory at once, so one has at most a share of many objects. */
#define WAVES_OF_MANY 10
#define MANY_OBJECTS 10000

static bool is_expected(const TableSync *run, const SyncEntry *entry)
{
    return !entry->kept && partition_path_within(entry->partition, run->scope.partition);
}

/* The TableObjects that the ledger lacks, in the listing's order, which for a change feed is that of its
 * changes. None if an object has vanished, since the new ones may hold its rows again. */
static GPtrArray *new_objects(const TableSync *run, const Snapshot *listing)
{
    const GArray *entries = run->ledger->entries;
    g_autoptr(GHashTable) known = sync_entries_by_key(entries);
    size_t missing = 0;
    for (size_t i = 0; i < entries->len; i++)
        missing += is_expected(run, &g_array_index(entries, SyncEntry, i));
    GPtrArray *objects = g_ptr_array_new();
    for (size_t i = 0; i < listing->objects->len; i++) {
        const TableObject *object = snapshot_object(listing, i);
        const SyncEntry *entry = object->skipped ? NULL : g_hash_table_lookup(known, object->object.key);
        if (entry)
            missing -= is_expected(run, entry);
        else if (!object->skipped)
            g_ptr_array_add(objects, (void *)object);
    }
    if (missing)
        g_ptr_array_set_size(objects, 0);
    return objects;
}

/* MySQL would commit the waves with the next change to a table. SQLite can't change the type of a key that it
 * has committed. */
bool waves_allowed(const TableSync *run)
{
    const Sync *sync = run->sync;
    if (!sync->login.writes || run->keys == KEYS_RESOLVED || (run->keys == KEYS_NONE && run->scope.selection))
        return false;
    return sync->commit_every ? run->target->dialect != &dialect_sqlite || !run->keys || run->target->exists
                              : run->target->dialect != &dialect_mysql;
}

GPtrArray *waves_plan(const TableSync *run, const Snapshot *listing)
{
    GPtrArray *waves = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    g_autoptr(GPtrArray) objects = new_objects(run, listing);
    uint64_t limit = MIN(run->sync->commit_every ?: FIRST_WAVE, FIRST_WAVE);
    uint64_t largest = MAX(LARGEST_WAVE, (uint64_t)listing->objects->len * WAVE_BYTES_PER_OBJECT), bytes = 0;
    size_t most = MAX(listing->objects->len / WAVES_OF_MANY, MANY_OBJECTS);
    for (size_t first = 0, end = 0; end + 1 < objects->len;) {
        bytes += ((const TableObject *)objects->pdata[end++])->object.size;
        if (bytes < limit && end - first < most)
            continue;
        GHashTable *keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (; first < end; first++)
            g_hash_table_add(keys, g_strdup(((const TableObject *)objects->pdata[first])->object.key));
        g_ptr_array_add(waves, keys);
        limit = MIN(2 * bytes, largest);
        bytes = 0;
    }
    return waves;
}

/* Later views then share the wave's profiles, and don't each decode their own from the catalog. */
static void keep_profiles(TableSync *run)
{
    ProfiledObjects *known = &run->ledger->profiles.objects;
    known->items = g_renew(ProfiledObject, known->items, known->count + run->view->object_count);
    for (size_t i = 0; i < run->view->object_count; i++) {
        const ProfiledObject *object = view_profiled(run->view, i);
        known->items[known->count++] =
            (ProfiledObject){.version = object->version, .profile = profile_ref(object->profile)};
    }
}

typedef struct {
    TableSync *run;
    bool loads;            /* the run's view is a wave that is to be loaded */
    GHashTable *next_keys; /* NULL for the whole scope */
    SpooledView next;
    GError *problem; /* in reading that */
    bool declined;
} WaveStep;

static bool load_or_read(void *data, size_t reads, unsigned worker G_GNUC_UNUSED, const Cancel *cancel,
                         GError **error)
{
    WaveStep *step = data;
    if (reads)
        table_sync_read(step->run, step->next_keys, &step->next, cancel, &step->problem);
    if (reads || !step->loads)
        return true;
    g_auto(TablePlan) plan = {0};
    if (!decide_wave(step->run, &plan, error))
        return false;
    step->declined = !plan.steps;
    return step->declined || apply_plan(step->run, &plan, false, error);
}

bool waves_load(TableSync *run, const GPtrArray *waves, SpooledView *whole, bool *suspect, GError **error)
{
    run->ledger->provisional |= !run->target->exists;
    *suspect = true;
    for (size_t next = 0;; next++) {
        WaveStep step = {run, next > 0, .next_keys = next < waves->len ? waves->pdata[next] : NULL};
        bool done = parallel_for(2, 2, load_or_read, &step, run->cancel, error);
        g_auto(SpooledView) read = step.next;
        g_autoptr(GError) problem = step.problem;
        if (!done)
            return false;
        if (step.next_keys && !problem && !step.declined) {
            if (!table_sync_use(run, &read, error))
                return false;
            keep_profiles(run);
            g_hash_table_remove_all(step.next_keys);
            engine_trim(run->sync->tree->engine);
            continue;
        }
        /* Only the whole table tells whether a wave's trouble is real. */
        if (!step.next_keys && !problem) {
            *whole = read;
            read = (SpooledView){0};
        } else if (!(*suspect = table_sync_read(run, NULL, whole, run->cancel, error))) {
            return false;
        }
        spooled_view_take_rows(whole, &read);
        spooled_view_take_rows(whole, &run->spooled);
        engine_trim(run->sync->tree->engine);
        return true;
    }
}
