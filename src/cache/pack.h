/* The cache's inside, for the files of this folder.
 *
 * A pack is only ever appended to, by one process at a time. Its segments are followed by a table that names
 * them and points to the table before it, and the pack's header points to the last. The header is written
 * last, so a kill loses only the segments that no table names yet. */
#pragma once

#include "base/digest.h"
#include "cache/folder.h"
#include "cache/segment.h"

#include <pthread.h>
#include <sys/stat.h>

#define PACK_HEADER_SIZE 16

typedef struct {
    Digest key;
    Segment segment; /* its pack is not pinned by this */
    bool saved;      /* a table names it */
    GList age;       /* in the cache's `evicted`, once it has no pack */
} CacheEntry;

struct Pack {
    Cache *cache;
    PackId id;
    unsigned pins;
    int descriptor;     /* -1 unless it has borrowers or is in `idle` */
    unsigned borrowers; /* of the descriptor */
    bool gone;          /* its file has been deleted */
    bool damaged;       /* so it goes with its last pin, or its tables would name the damaged segment again */
    bool appendable;    /* this process has the lock for appending, until the last pin goes */
    bool writing;       /* a spool has it, and keeps its size and stamp */
    bool for_downloads; /* they are kept apart, or a stream would pin them */
    bool unsaved;       /* some of its entries are */
    uint64_t size;
    uint64_t
        slack; /* by which this process has made the file longer, so that small segments needn't each ask */
    struct stat stamp; /* of the file as we last saw or left it */
    unsigned touches;
    uint64_t search; /* the last in which its stamp was checked; 0 once it has been unpinned */
    GPtrArray *entries;
    GList idle_link, roomy_link; /* their data is set while they are in those queues */
};

struct Cache {
    pthread_mutex_t lock; /* guards the rest, and every pack and entry */
    CacheFolder *folder;
    bool loaded;
    _Atomic uint64_t searches; /* needs no lock */
    GHashTable *packs;         /* PackId to Pack */
    size_t packs_swept;        /* how many were left when deleted ones were last looked for */
    GHashTable *entries;       /* Digest to CacheEntry */
    GQueue evicted;            /* entries without a pack, oldest first */
    GQueue idle;               /* pinned packs whose descriptor nobody has borrowed, oldest first */
    GQueue roomy[2]; /* packs that the next segment may go to, best first; the second is for downloads */
};

/* These are called with the lock held. */

/* entries.c */
void cache_enter(Cache *cache, const Digest *key, const Segment *segment, bool saved);
void cache_detach(Cache *cache, CacheEntry *entry);
void cache_forget_evicted(Cache *cache, size_t kept);

/* pack.c */
void pack_load_all(Cache *cache);
void pack_free(void *data); /* a Pack, for the cache's table */
bool pack_pin(Pack *pack);  /* false if it is being deleted, and then it is freed */
void pack_unpin(Pack *pack);

/* Borrows the descriptor of a pinned pack, with another pin. Checks its stamp too. */
bool pack_open(Pack *pack);
void pack_close(Pack *pack);

/* An empty pack, opened. */
Pack *pack_create(Cache *cache, GError **error);

/* A pack with room that no other spool has, opened. It may be a new one. */
Pack *pack_begin_writing(Cache *cache, bool for_downloads, GError **error);
void pack_end_writing(Pack *pack);

/* Names its unsaved entries in a table, unless a spool has it; the last pin's end does so too. */
void pack_save(Pack *pack);

/* For an open pack. Counts a touch if anything else has written to the file. */
void pack_check_stamp(Pack *pack);

/* pack_table.c, for an open pack. */
bool pack_resize(Pack *pack, uint64_t size, GError **error);
void pack_load_tables(Pack *pack);
void pack_save_table(Pack *pack);

/* This needs no lock. */
bool pack_write(const Pack *pack, const void *data, size_t length, uint64_t offset);
