/* What to do about each object, as a pure function of the ledger and the lake's listing. */
#pragma once

#include "write/sync/job.h"

/* An object as the lake has it now, or as the ledger remembers it. */
typedef struct {
    const char *key;
    uint64_t size;
    Digest reading; /* equal only if it gives the same rows */
    Digest details; /* its version, which covers its key and partition, mixed with its profile's checksum */
} SyncObject;

typedef struct {
    SyncObject object;
    const char *partition; /* its path */
    int64_t id;            /* the _object_id of its rows */
    uint64_t rows;         /* that it gave */
    bool stale;            /* its rows must be loaded again, however it reads */
    bool kept;             /* it has vanished, and its rows stay */
    bool restored;         /* it is kept, and an object of its name has just its rows again */
    bool dropped;          /* if it is gone, a log or manifest has removed it */
} SyncEntry;

typedef struct {
    const GArray *entries; /* SyncEntry, of the whole target */
    const GArray *objects; /* SyncObject, of the scope */
    const char *partition; /* entries outside it are left alone */
    VanishedRule vanished;
} SyncListing;

typedef enum {
    STEP_REMOVE,  /* an entry and its rows */
    STEP_KEEP,    /* an entry's rows, for good */
    STEP_REFRESH, /* an entry, whose rows are right */
    STEP_REPLACE, /* an entry's rows by an object's */
    STEP_ADD,
} SyncAction;

typedef struct {
    SyncAction action;
    const SyncEntry *entry; /* NULL for STEP_ADD */
    size_t object;          /* unset for STEP_REMOVE and STEP_KEEP */
    int64_t id;             /* for the caller: what the object's entry will be */
    uint64_t rows;
} SyncStep;

/* An array of SyncStep, in the order of their actions, and then of their objects. Fails, naming objects,
 * where `vanished` has to decide and doesn't. */
GArray *sync_plan(const SyncListing *listing, GError **error);

/* The entry that an object of each key would take the place of: a kept one only if there is no other. */
GHashTable *sync_entries_by_key(const GArray *entries);

/* The first few of some keys, for a message. Sorts them. */
char *sync_name_some(GPtrArray *keys);

static inline bool step_loads(const SyncStep *step)
{
    return step->action >= STEP_REPLACE;
}

static inline bool step_deletes(const SyncStep *step)
{
    return step->action == STEP_REMOVE || step->action == STEP_REPLACE;
}
