/* Files of different stems that lie side by side, and may not belong in one table. */
#pragma once

#include "catalog/parts.h"

/* The first object of each stem, in order; at most `most`. Borrows from `objects`, an array of Object. */
GPtrArray *stems_pick(const GPtrArray *objects, size_t most);

/* Sets `*refusal` if unrelated stems lie side by side in one of the snapshot's partitions. */
bool stems_check(const Visit *visit, const Table *table, const Snapshot *snapshot, char **refusal,
                 GError **error);
