/* What a path names: a table or one of its partitions, perhaps at a version, and a selection. */
#pragma once

#include "catalog/table.h"
#include "model/selection.h"
#include "state/recorded.h"

/* A table, or a part of it. */
typedef struct {
    CatalogTable *table;
    const char *partition; /* a Partition's path; "" for the whole table */
    bool versioned;        /* time travel */
    int64_t version;
    /* If not empty: of a plain table, the recorded snapshot whose objects and columns it has; of a table with
     * a log, the id with a suffix that its listing must have. */
    char snapshot_id[SNAPSHOT_ID_SIZE];
    Selection *selection; /* NULL for all of it. Listings don't heed it; views do */
} Scope;

/* "schema/table/partition", with any version and selection. */
char *scope_path(const Scope *scope);

/* Whether an object of the table lies in the partition, and is one that the selection allows. */
bool scope_has_object(const Scope *scope, const TableObject *entry);

/* NULL if the table has none of that id. Counts as a use. */
RecordedSnapshot *catalog_load_recorded(Catalog *catalog, CatalogTable *table, const char *id);

/* If the state can't take it, this fails, but the snapshot is kept until the process ends. */
bool catalog_record(Catalog *catalog, CatalogTable *table, const RecordedSnapshot *snapshot, GError **error);

/* The columns of the scope's recorded snapshot if it has one, else those that are remembered of its table. */
char *catalog_scope_columns(Catalog *catalog, const Scope *scope);
