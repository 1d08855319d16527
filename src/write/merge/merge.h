/* Carrying out a plan: each shard becomes one gzip CSV object, which replaces its earlier copy whole. */
#pragma once

#include "write/merge/ledger.h"

typedef struct {
    MergePlan *plan;
    Store *destination;
    bool dry_run, prune;
    Leftovers leftovers; /* what was found; the moved ones, and with `prune` the stale ones, are deleted */
    /* For another thread to watch. */
    _Atomic uint64_t rows, shards_done;
} Merge;

/* A shard that fails has its problem and keeps its earlier copy; the others go on, and the call succeeds. */
bool merge_run(Merge *merge, const Cancel *cancel, GError **error);
void merge_clear(Merge *merge);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merge, merge_clear)
