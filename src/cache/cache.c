/* The cache's life, and checking segments before they are served. */
#include "cache/cache.h"

#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"
#include "cache/pack.h"

#include <unistd.h>

void segment_clear(Segment *segment)
{
    if (segment->pack) {
        LOCKED(&segment->pack->cache->lock);
        pack_unpin(segment->pack);
    }
    g_bytes_unref(segment->index);
    *segment = (Segment){0};
}

void segment_persist(const Segment *segment)
{
    if (segment->pack) {
        LOCKED(&segment->pack->cache->lock);
        pack_save(segment->pack);
    }
}

static void free_entry(void *data)
{
    CacheEntry *entry = data;
    g_bytes_unref(entry->segment.index);
    g_free(entry);
}

Cache *cache_open(const char *directory, const char *source, uint64_t capacity, GError **error)
{
    CacheFolder *folder = cache_folder_open(directory, source, capacity, error);
    if (!folder)
        return NULL;
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .folder = folder,
        .packs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, pack_free),
        .entries = g_hash_table_new_full(digest_hash, digest_equal, NULL, free_entry),
    };
    return cache;
}

void cache_close(Cache *cache)
{
    g_hash_table_unref(cache->packs);
    g_hash_table_unref(cache->entries);
    cache_folder_close(cache->folder);
    g_free(cache);
}

uint64_t cache_capacity(const Cache *cache)
{
    return cache_folder_capacity(cache->folder);
}

uint64_t cache_used(Cache *cache)
{
    LOCKED(&cache->lock);
    return cache_folder_used(cache->folder);
}

static gboolean is_unpinned(G_GNUC_UNUSED void *id, void *pack, G_GNUC_UNUSED void *unused)
{
    return !((const Pack *)pack)->pins;
}

void cache_trim_index(Cache *cache, size_t memory)
{
    LOCKED(&cache->lock);
    if (g_hash_table_size(cache->entries) * sizeof(CacheEntry) <= memory)
        return;
    g_hash_table_foreach_remove(cache->packs, is_unpinned, NULL);
    cache_forget_evicted(cache, 0);
}

void cache_add(Cache *cache, const Digest *key, const Segment *segment)
{
    LOCKED(&cache->lock);
    cache_enter(cache, key, segment, false);
    if (segment->pack)
        segment->pack->unsaved = true;
}

bool pack_file_open(PackFile *file, const Segment *segment)
{
    Pack *pack = segment->pack;
    if (!pack)
        return false;
    LOCKED(&pack->cache->lock);
    if (!pack_open(pack))
        return false;
    *file = (PackFile){pack, pack->descriptor, pack->touches};
    return true;
}

void pack_file_close(PackFile *file)
{
    if (file->pack) {
        LOCKED(&file->pack->cache->lock);
        pack_close(g_steal_pointer(&file->pack));
    }
}

bool pack_file_write(const PackFile *file, const void *data, size_t length, uint64_t offset)
{
    return pack_write(file->pack, data, length, offset);
}

static bool is_intact(const Segment *segment, int descriptor)
{
    size_t step = MIN(segment->length, 256 * KIB);
    g_autofree char *bytes = g_malloc(step);
    uint32_t checksum = 0;
    for (uint64_t done = 0; done < segment->length; done += step) {
        step = MIN(step, segment->length - done);
        if (pread(descriptor, bytes, step, (off_t)(segment->offset + done)) != (ssize_t)step)
            return false;
        checksum = segment_checksum(checksum, bytes, step);
    }
    return checksum == segment->checksum;
}

bool segment_is_whole(Segment *segment, const PackFile *file)
{
    if (segment->damaged)
        return false;
    if (segment->checked == file->touches)
        return true;
    if (is_intact(segment, file->descriptor)) {
        segment->checked = file->touches;
        return true;
    }
    log_warning("%s holds damaged rows; rendering them again",
                cache_folder_subfolder(segment->pack->cache->folder));
    segment->damaged = true;
    return false;
}

bool segment_read(Segment *segment, uint64_t offset, void *out, size_t length)
{
    g_auto(PackFile) file = {0};
    return pack_file_open(&file, segment) && segment_is_whole(segment, &file) &&
           pread(file.descriptor, out, length, (off_t)(segment->offset + offset)) == (ssize_t)length;
}
