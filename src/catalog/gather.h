/* Listing the objects of a table of plain directories, or of one of its partitions. */
#pragma once

#include "catalog/parts.h"

/* Sealed, and never cached. Where the limits would leave only skipped objects, more are listed. */
Snapshot *gather_snapshot(const Visit *visit, const Table *table, const char *path,
                          const SnapshotOptions *options, GError **error);
