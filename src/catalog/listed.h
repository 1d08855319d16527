/* The objects and versions of a table or partition. */
#pragma once

#include "catalog/scope.h"
#include "catalog/snapshot_options.h"
#include "catalog/visit.h"
#include "table/logged.h"

/* Whether the table is Iceberg or Delta, and so has versions. */
bool catalog_keeps_log(Catalog *catalog, CatalogTable *table, bool *logged, const Cancel *cancel,
                       GError **error);
GArray *catalog_versions(Catalog *catalog, CatalogTable *table, const Cancel *cancel, GError **error);

/* The scope's objects, skipped ones included. A table that can't be mapped (a log that we don't read,
 * unrelated stems side by side) is ERROR_UNSUPPORTED with the reason. Whether objects differ in format is
 * found by reading them, and so is left to the caller. */
Snapshot *catalog_snapshot(Catalog *catalog, const Scope *scope, const SnapshotOptions *options,
                           const Cancel *cancel, GError **error);

/* For this folder. Sets one of the two if the scope's partitions are to be taken from it, and not from
 * listings of its directories. The value of `tree` is the PartitionTree of the whole table. */
bool listed_find_partitions(const Visit *visit, const Scope *scope, RecordedSnapshot **recorded,
                            MemoEntry **tree, GError **error);
