/* Finding segments by key. */
#include "base/limits.h"
#include "base/lock.h"
#include "cache/cache.h"
#include "cache/pack.h"

#include <unistd.h>

#define LONGEST_RUN (256 * KIB)
#define WIDEST_GAP (4 * KIB) /* that is cheaper to read than to pass over */

typedef struct {
    const Pack *pack;
    uint64_t offset, end;
    const Digest *key;
    Segment *segment;
} Unchecked;

CacheSearch cache_begin_search(Cache *cache)
{
    return (CacheSearch){cache, .number = ++cache->searches};
}

/* False if its file is gone. A pack that can't be opened now, for lack of descriptors, is checked when it is
 * read. */
static bool pin_pack(Pack *pack, uint64_t search)
{
    if (!pack_pin(pack))
        return false;
    if (pack->search < search && pack_open(pack)) {
        pack->search = search;
        pack_close(pack);
    }
    if (!pack->gone)
        return true;
    pack_unpin(pack);
    return false;
}

bool cache_search(CacheSearch *search, const Digest *key, Segment *segment)
{
    Cache *cache = search->cache;
    LOCKED(&cache->lock);
    pack_load_all(cache);
    const CacheEntry *entry = g_hash_table_lookup(cache->entries, key);
    if (!entry)
        return false;
    *segment = entry->segment;
    if (segment->index)
        g_bytes_ref(segment->index);
    if (segment->pack && !pin_pack(segment->pack, search->number))
        segment->pack = NULL;
    Unchecked unchecked = {segment->pack, segment->offset, segment->offset + segment->length, key, segment};
    if (segment->pack && segment->checked != segment->pack->touches)
        buffer_append(&search->unchecked, &unchecked, sizeof unchecked);
    return true;
}

/* Tells the segment's entry, so that no later search reads it again. A damaged segment loses its pack. */
static void check_one(const Unchecked *unchecked, const PackFile *file)
{
    Cache *cache = file->pack->cache;
    Segment *segment = unchecked->segment;
    bool whole = segment_is_whole(segment, file);
    LOCKED(&cache->lock);
    CacheEntry *entry = g_hash_table_lookup(cache->entries, unchecked->key);
    if (entry && entry->segment.pack == segment->pack) {
        entry->segment.checked = segment->checked;
        if (!whole)
            cache_detach(cache, entry);
    }
    file->pack->damaged |= !whole;
    if (!whole)
        pack_unpin(g_steal_pointer(&segment->pack));
}

/* Segments that lie near each other in one pack. Those that one read doesn't show to be whole get their own.
 */
static void check_run(const Unchecked *first, const Unchecked *last, Buffer *room)
{
    g_auto(PackFile) file = {0};
    if (!pack_file_open(&file, first->segment))
        return;
    size_t length = last->end - first->offset;
    bool read = first < last && pread(file.descriptor, buffer_reserve(room, length), length,
                                      (off_t)first->offset) == (ssize_t)length;
    for (const Unchecked *each = first; each <= last; each++) {
        Segment *segment = each->segment;
        if (read && segment_checksum(0, room->data + (each->offset - first->offset), segment->length) ==
                        segment->checksum)
            segment->checked = file.touches;
        check_one(each, &file);
    }
}

static int compare_places(const void *one, const void *other)
{
    const Unchecked *first = one, *second = other;
    if (first->pack != second->pack)
        return first->pack->id < second->pack->id ? -1 : 1;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static bool extends_run(const Unchecked *first, const Unchecked *next)
{
    return next->pack == first->pack && next->offset >= next[-1].end &&
           next->offset - next[-1].end <= WIDEST_GAP && next->end - first->offset <= LONGEST_RUN;
}

void cache_end_search(CacheSearch *search)
{
    g_auto(Buffer) list = search->unchecked, room = {0};
    Unchecked *all = (Unchecked *)list.data;
    size_t count = list.length / sizeof *all;
    if (count)
        qsort(all, count, sizeof *all, compare_places);
    for (size_t first = 0, next = 1; first < count; first = next++) {
        while (next < count && extends_run(&all[first], &all[next]))
            next++;
        check_run(&all[first], &all[next - 1], &room);
    }
}

bool cache_find(Cache *cache, const Digest *key, Segment *segment)
{
    CacheSearch search = cache_begin_search(cache);
    bool known = cache_search(&search, key, segment);
    cache_end_search(&search);
    return known;
}
