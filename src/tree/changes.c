/* Comparing snapshots object by object. */
#include "tree/changes.h"

/* The next object of `one`, from `*index` on, that lies in the partition and doesn't read the same in
 * `other`. */
static const RecordedObject *next_difference(const RecordedSnapshot *one, const RecordedSnapshot *other,
                                             const char *partition, size_t *index)
{
    while (*index < one->objects->len) {
        const RecordedObject *object = &g_array_index(one->objects, RecordedObject, (*index)++);
        if (!partition_path_within(object->partition, partition))
            continue;
        const RecordedObject *twin = recorded_snapshot_find(other, object->key);
        if (!twin || !digest_equal(&twin->reading, &object->reading))
            return object;
    }
    return NULL;
}

Changes changes_between(const RecordedSnapshot *older, const RecordedSnapshot *newer, const char *partition)
{
    Changes changes = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(RecordedSnapshot) added = recorded_snapshot_new(partition, "", &newer->settings, "");
    const RecordedObject *object;
    for (size_t i = 0; (object = next_difference(older, newer, partition, &i));)
        g_ptr_array_add(changes.removed, g_strdup(object->key));
    for (size_t i = 0; (object = next_difference(newer, older, partition, &i));) {
        recorded_select_key(changes.added, object->key);
        recorded_snapshot_add(added, *object);
    }
    recorded_level(added, partition, changes.partitions);
    return changes;
}

const char *changes_first_difference(const RecordedSnapshot *one, const RecordedSnapshot *other,
                                     const char *partition)
{
    const RecordedObject *object = next_difference(one, other, partition, &(size_t){0});
    if (!object)
        object = next_difference(other, one, partition, &(size_t){0});
    return object ? object->key : NULL;
}

bool changes_are_additions(const Changes *changes, const RecordedSnapshot *older,
                           const RecordedSnapshot *newer, const char *older_id, GError **error)
{
    if (!changes->removed->len)
        return true;
    const char *key = changes->removed->pdata[0];
    const RecordedObject *before = recorded_snapshot_find(older, key),
                         *now = recorded_snapshot_find(newer, key);
    const char *fate = !now                                                ? "has gone"
                       : !digest_equal(&now->version, &before->version)    ? "has changed"
                       : !digest_equal(&older->settings, &newer->settings) ? "is read under other settings"
                                                                           : "now reads differently";
    g_autofree char *others =
        changes->removed->len > 1
            ? g_strdup_printf(", and the rows of %u more objects differ", changes->removed->len - 1)
            : g_strdup("");
    return fail(error, ERROR_FAILED,
                "%s %s%s, so adding rows can't bring a target up to date (use changes/%s)", key, fate, others,
                older_id);
}
