/* For each key, the record of the greatest rank, among any number of records and within a limit on memory.
 *
 * Records are dealt by a hash of their keys into groups, which go to a temporary file if need be. Each group
 * is then settled in a hash table, so the time is linear. For one thread at a time. */
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"
#include "cache/cache.h"

/* Its bytes are borrowed. No rank is the start of another. */
typedef struct {
    const char *key, *rank;
    size_t key_length, rank_length;
    bool deleted, update; /* only carried along */
} KeyRecord;

typedef struct {
    size_t memory;
    Cache *cache;            /* for the file */
    uint64_t records, bytes; /* about how many there will be, and the length of their keys and ranks */
    void *data;
    void (*won)(void *data, const KeyRecord *winner); /* once for each key, in no order */
    /* Optional. Called for each record, with the winner of those of its key that were added before it, or
     * NULL. */
    void (*met)(void *data, const KeyRecord *before, const KeyRecord *record);
} WinnersOptions;

typedef struct Winners Winners;

Winners *winners_new(const WinnersOptions *options);
void winners_free(Winners *winners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Winners, winners_free)

bool winners_add(Winners *winners, const KeyRecord *record, GError **error);
bool winners_finish(Winners *winners, const Cancel *cancel, GError **error);
