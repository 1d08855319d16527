/* Checking a table's stems: by a few heads when it is listed, and by all of them once they have been read. */
#include "catalog/stems.h"

#include "base/text.h"
#include "table/producers/producer.h"

#define STEM_HEADS 16 /* in one snapshot */
#define STEM_KINDS 64 /* sets of names in one partition that each further one is compared with */

GPtrArray *stems_pick(const GPtrArray *objects, size_t most)
{
    GPtrArray *picked = g_ptr_array_new();
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < objects->len && picked->len < most; i++)
        if (g_hash_table_add(stems, directory_object_stem(objects->pdata[i])))
            g_ptr_array_add(picked, objects->pdata[i]);
    return picked;
}

/* The objects that are read, as an array of Object for each partition. */
static GPtrArray *objects_by_partition(const Snapshot *snapshot)
{
    GPtrArray *arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_partition = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < snapshot->objects->len; i++) {
        const TableObject *entry = snapshot_object(snapshot, i);
        if (entry->skipped)
            continue;
        GPtrArray *objects = g_hash_table_lookup(by_partition, entry->partition);
        if (!objects) {
            g_ptr_array_add(arrays, objects = g_ptr_array_new());
            g_hash_table_insert(by_partition, (Partition *)entry->partition, objects);
        }
        g_ptr_array_add(objects, (Object *)&entry->object);
    }
    return arrays;
}

/* Picks the heads to compare: one for each stem, in each partition that has a new combination of stems.
 * `ends` gets the index after each such partition's last head. */
static GArray *choose_heads(const Snapshot *snapshot, GArray *ends)
{
    GArray *heads = heads_new();
    g_autoptr(GPtrArray) partitions = objects_by_partition(snapshot);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < partitions->len && heads->len + 2 <= STEM_HEADS; i++) {
        g_autoptr(GPtrArray) picked = stems_pick(partitions->pdata[i], STEM_HEADS);
        if (picked->len < 2)
            continue;
        GString *stems = g_string_new(NULL);
        for (size_t j = 0; j < picked->len; j++) {
            g_autofree char *stem = directory_object_stem(picked->pdata[j]);
            g_string_append_printf(stems, "%s/", stem);
        }
        if (!g_hash_table_add(seen, g_string_free(stems, FALSE)))
            continue;
        for (size_t j = 0; j < picked->len && heads->len < STEM_HEADS; j++)
            g_array_append_val(heads, ((Head){.object = picked->pdata[j]}));
        g_array_append_val(ends, heads->len);
    }
    return heads;
}

static char *describe_unrelated(const Head *one, const Head *other)
{
    g_autofree char *first = text_printable(one->object->key, -1);
    g_autofree char *second = text_printable(other->object->key, -1);
    return g_strdup_printf("%s and %s lie side by side but have unrelated columns (choose one kind with the "
                           "include setting, or keep all with include = *)",
                           first, second);
}

/* A headerless object of another width is refused row by row, as the settings say. */
static bool clash(const Head *one, const Head *other)
{
    return !one->headerless && !other->headerless && heads_unrelated(one, other);
}

static bool may_mix_stems(const Table *table, const Snapshot *snapshot)
{
    char **include = table->public.settings->include;
    bool one_stem = table->origin.kind == TABLE_FILES;
    for (size_t i = 0; one_stem && i < snapshot->objects->len; i++)
        one_stem = !snapshot_object(snapshot, i)->object.container;
    const Producer *producer = snapshot->producer;
    return one_stem || snapshot->declared.count ||
           (producer && (producer->root || producer->content || producer->is_record)) ||
           (include && g_strv_contains((const char *const *)include, "*"));
}

bool stems_check(const Visit *visit, const Table *table, const Snapshot *snapshot, char **refusal,
                 GError **error)
{
    const TableSettings *settings = table->public.settings;
    if (may_mix_stems(table, snapshot))
        return true;
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) heads = choose_heads(snapshot, ends);
    g_autofree char *owner = table_heads_owner(table);
    if (!heads_read(visit, owner, settings, heads, error))
        return false;
    for (guint i = 0, partition = 0; i < heads->len && !*refusal; i++) {
        partition += i == g_array_index(ends, guint, partition);
        for (guint j = i + 1; j < g_array_index(ends, guint, partition) && !*refusal; j++) {
            const Head *one = &g_array_index(heads, Head, i), *other = &g_array_index(heads, Head, j);
            if (clash(one, other))
                *refusal = describe_unrelated(one, other);
        }
    }
    return true;
}

/* The first object of each stem in one partition, less those that have the same names as an earlier one. */
typedef struct {
    GHashTable *stems, *descriptions;
    GArray *heads;
} PartitionHeads;

static PartitionHeads *partition_heads_of(GHashTable *partitions, const Partition *partition)
{
    PartitionHeads *known = g_hash_table_lookup(partitions, partition);
    if (known)
        return known;
    known = g_new(PartitionHeads, 1);
    *known = (PartitionHeads){
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL), heads_new()};
    g_hash_table_insert(partitions, (Partition *)partition, known);
    return known;
}

static void partition_heads_free(void *data)
{
    PartitionHeads *known = data;
    g_hash_table_unref(known->stems);
    g_hash_table_unref(known->descriptions);
    g_array_unref(known->heads);
    g_free(known);
}

static bool partition_heads_admit(PartitionHeads *known, const ObjectHead *found, GError **error)
{
    if (!g_hash_table_add(known->stems, directory_object_stem(&found->entry->object)))
        return true;
    GBytes *description = head_describe(found->fields, found->layout);
    if (!g_hash_table_add(known->descriptions, description))
        return true;
    Head head = {.object = &found->entry->object};
    head_parse(description, &head);
    g_array_append_val(known->heads, head);
    for (guint i = 0; i < MIN(known->heads->len - 1, STEM_KINDS); i++) {
        const Head *other = &g_array_index(known->heads, Head, i);
        if (clash(other, &head)) {
            g_autofree char *refusal = describe_unrelated(other, &head);
            return fail(error, ERROR_UNSUPPORTED, "%s", refusal);
        }
    }
    return true;
}

bool catalog_check_heads(CatalogTable *table, const Snapshot *snapshot, const ObjectHead *heads, size_t count,
                         GError **error)
{
    if (may_mix_stems((const Table *)table, snapshot))
        return true;
    g_autoptr(GHashTable) partitions = g_hash_table_new_full(NULL, NULL, NULL, partition_heads_free);
    for (size_t i = 0; i < count; i++)
        if (!partition_heads_admit(partition_heads_of(partitions, heads[i].entry->partition), &heads[i],
                                   error))
            return false;
    return true;
}
