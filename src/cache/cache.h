/* Rendered segments on disk, within a cap. Safe to use from many threads.
 *
 * Segments lie end to end in pack files, so a small one costs no file of its own. A pack is pinned while
 * anyone holds one of its segments, which takes no descriptor. Unpinned packs are evicted, least recently
 * used first, by whichever process needs the room. A segment's length and checksum outlive its bytes. What
 * comes from an earlier process, or from a file that has been touched, is checked before it is served. */
#pragma once

#include "base/digest.h"
#include "base/error.h"
#include "cache/segment.h"

/* Unpins it. */
void segment_clear(Segment *segment);

/* A pack's descriptor, borrowed for a moment. It pins the pack too. */
typedef struct {
    Pack *pack;
    int descriptor;
    unsigned touches; /* how often something else has written to the file, as of the borrowing */
} PackFile;

/* False if the segment isn't stored, or its pack can't be opened. */
bool pack_file_open(PackFile *file, const Segment *segment);
void pack_file_close(PackFile *file); /* also one that is all zeros */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PackFile, pack_file_close)

/* False with errno. */
bool pack_file_write(const PackFile *file, const void *data, size_t length, uint64_t offset);

/* Whether its bytes are still what was written. Reads them only if the file has been touched. */
bool segment_is_whole(Segment *segment, const PackFile *file);

/* Copies part of a segment. False if it isn't stored, or is no longer whole. */
bool segment_read(Segment *segment, uint64_t offset, void *out, size_t length);

/* `source` is a digest, which names a subfolder. The capacity is for all sources in the directory; 0 is half
 * the free disk, up to 50 GiB. */
Cache *cache_open(const char *directory, const char *source, uint64_t capacity, GError **error);
void cache_close(Cache *cache);

uint64_t cache_capacity(const Cache *cache);
uint64_t cache_used(Cache *cache);

/* If the index takes more than this many bytes, this process forgets all segments that aren't pinned. */
void cache_trim_index(Cache *cache, size_t memory);

/* False if nothing is known of the key. */
bool cache_find(Cache *cache, const Digest *key, Segment *segment);

/* The same for many keys. A pack's file is looked at once for signs of damage, and neighbouring segments are
 * checked with one read, at the end. Until then, keys and segments must stay in place, and not be used. */
typedef struct {
    Cache *cache;
    uint64_t number;
    Buffer unchecked;
} CacheSearch;

CacheSearch cache_begin_search(Cache *cache);
bool cache_search(CacheSearch *search, const Digest *key, Segment *segment);
void cache_end_search(CacheSearch *search);

/* Names a segment that a spool has made. */
void cache_add(Cache *cache, const Digest *key, const Segment *segment);

/* Makes its pack outlast this process, with the segments named so far. */
void segment_persist(const Segment *segment);

/* Writes segments, one after another. For one thread at a time. Zero-initialise, and set `cache`.
 * When there is no room, or the disk fails, it goes on counting and the segment is not stored. */
typedef struct {
    Cache *cache;
    bool for_downloads; /* see download.h */
    Segment segment;    /* the one being written */
    bool dropped;
    GError *trouble; /* why a segment was last not stored */
} Spool;

void spool_write(Spool *spool, const void *data, size_t length);

/* Writes are cheapest if they end at a multiple of this in the file, as so many of `length` bytes would. */
#define SPOOL_BLOCK ((size_t)128 * 1024)
size_t spool_whole_blocks(const Spool *spool, size_t length);

/* Ends the segment. An empty one needs no pack. */
Segment spool_finish(Spool *spool);

/* Takes back the segment being written. */
void spool_discard(Spool *spool);
void spool_clear(Spool *spool);
