/* Which segment each key names, and which pack holds it. */
#include "cache/pack.h"

#define MOST_EVICTED 100000 /* lengths remembered without their bytes */

void cache_detach(Cache *cache, CacheEntry *entry)
{
    if (entry->segment.pack) {
        /* Eviction takes them from the end. */
        GPtrArray *entries = entry->segment.pack->entries;
        if (entries->pdata[entries->len - 1] == entry)
            g_ptr_array_set_size(entries, (int)entries->len - 1);
        else
            g_ptr_array_remove_fast(entries, entry);
    }
    entry->segment.pack = NULL;
    g_queue_push_tail_link(&cache->evicted, &entry->age);
}

void cache_enter(Cache *cache, const Digest *key, const Segment *segment, bool saved)
{
    CacheEntry *entry = g_hash_table_lookup(cache->entries, key);
    if (entry && entry->segment.pack)
        return;
    if (entry)
        g_queue_unlink(&cache->evicted, &entry->age);
    entry = g_new(CacheEntry, 1);
    *entry = (CacheEntry){*key, *segment, saved, {.data = entry}};
    if (segment->index)
        g_bytes_ref(segment->index);
    g_hash_table_replace(cache->entries, &entry->key, entry);
    if (segment->pack)
        g_ptr_array_add(segment->pack->entries, entry);
    else
        g_queue_push_tail_link(&cache->evicted, &entry->age);
    cache_forget_evicted(cache, MOST_EVICTED);
}

void cache_forget_evicted(Cache *cache, size_t kept)
{
    while (cache->evicted.length > kept)
        g_hash_table_remove(cache->entries,
                            &((CacheEntry *)g_queue_pop_head_link(&cache->evicted)->data)->key);
}
