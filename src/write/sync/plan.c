/* Matching entries and objects by their keys. */
#include "write/sync/plan.h"

#define NAMES_SHOWN 3

typedef struct {
    const SyncListing *listing;
    GArray *steps;
    GHashTable *unmatched; /* key to SyncEntry */
    GPtrArray *vanished;   /* keys that need a decision */
} Planner;

static void add_step(Planner *planner, SyncAction action, const SyncEntry *entry, size_t object)
{
    g_array_append_vals(planner->steps, &(SyncStep){action, entry, .object = object}, 1);
}

static bool plan_object(Planner *planner, size_t index, GError **error)
{
    const SyncObject *object = &g_array_index(planner->listing->objects, SyncObject, index);
    const SyncEntry *entry = NULL;
    g_hash_table_steal_extended(planner->unmatched, object->key, NULL, (void **)&entry);
    bool same = entry && !entry->stale && digest_equal(&entry->object.reading, &object->reading);
    bool namesake = entry && entry->kept && !same && !entry->restored;
    if (namesake && planner->listing->vanished == VANISHED_REFUSE)
        return fail(error, ERROR_EXISTS,
                    "%s is new, and the target keeps the rows of an earlier object of that name (--delete "
                    "replaces them, and --keep keeps both)",
                    object->key);
    if (!entry || (namesake && planner->listing->vanished == VANISHED_KEEP))
        add_step(planner, STEP_ADD, NULL, index);
    else if (!same)
        add_step(planner, STEP_REPLACE, entry, index);
    else if (entry->kept || !digest_equal(&entry->object.details, &object->details))
        add_step(planner, STEP_REFRESH, entry, index);
    return true;
}

static void plan_vanished(Planner *planner, const SyncEntry *entry)
{
    const SyncListing *listing = planner->listing;
    if (entry->dropped || !entry->rows || listing->vanished == VANISHED_DELETE)
        add_step(planner, STEP_REMOVE, entry, 0);
    else if (listing->vanished == VANISHED_KEEP)
        add_step(planner, STEP_KEEP, entry, 0);
    else
        g_ptr_array_add(planner->vanished, (char *)entry->object.key);
}

char *sync_name_some(GPtrArray *keys)
{
    g_ptr_array_sort(keys, text_compare);
    GString *names = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(keys->len, NAMES_SHOWN); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", (const char *)keys->pdata[i]);
    if (keys->len > NAMES_SHOWN)
        g_string_append_printf(names, " and %u more", keys->len - NAMES_SHOWN);
    return g_string_free(names, FALSE);
}

static bool refuse_vanished(GPtrArray *keys, GError **error)
{
    g_autofree char *names = sync_name_some(keys);
    return fail(
        error, ERROR_FAILED,
        "the target has rows of what has vanished from the table: %s (--delete removes those rows, as a "
        "compaction needs; --keep keeps them for good, as after an expiry)",
        names);
}

static int compare_actions(const void *one, const void *other)
{
    return (int)((const SyncStep *)one)->action - (int)((const SyncStep *)other)->action;
}

GHashTable *sync_entries_by_key(const GArray *entries)
{
    GHashTable *by_key = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < entries->len; i++) {
        SyncEntry *entry = &g_array_index(entries, SyncEntry, i);
        if (!entry->kept || !g_hash_table_contains(by_key, entry->object.key))
            g_hash_table_insert(by_key, (char *)entry->object.key, entry);
    }
    return by_key;
}

GArray *sync_plan(const SyncListing *listing, GError **error)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(SyncStep));
    g_autoptr(GHashTable) unmatched = sync_entries_by_key(listing->entries);
    g_autoptr(GPtrArray) vanished = g_ptr_array_new();
    Planner planner = {listing, steps, unmatched, vanished};
    for (size_t i = 0; i < listing->objects->len; i++)
        if (!plan_object(&planner, i, error))
            return NULL;
    for (size_t i = 0; g_hash_table_size(unmatched) && i < listing->entries->len; i++) {
        const SyncEntry *entry = &g_array_index(listing->entries, SyncEntry, i);
        if (!entry->kept && g_hash_table_contains(unmatched, entry->object.key) &&
            partition_path_within(entry->partition, listing->partition))
            plan_vanished(&planner, entry);
    }
    if (vanished->len && !refuse_vanished(vanished, error))
        return NULL;
    g_array_sort(steps, compare_actions);
    return g_steal_pointer(&steps);
}
