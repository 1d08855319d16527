/* The partitions directly in one directory of a plain table. */
#pragma once

#include "catalog/context.h"

/* A directory that holds a table or partition, or part of one. */
typedef struct {
    const Partition *root; /* of the table, or of one shard of it */
    char *directory;
} Location;

/* Appends to an array of Location. Borrows the root. */
void location_add(GArray *locations, const Partition *root, const char *directory);

typedef struct {
    char *name; /* in the tree */
    char *directory;
} ChildPartition;

typedef struct {
    GArray *children; /* ChildPartition, by name and then by directory */
    int64_t mtime;
    bool complete;
    bool predictable; /* each directory's name can be worked out from its name in the tree */
} ChildPartitions;

/* The value is a ChildPartitions. With `first_page`, it may stop after one request's worth of entries. */
MemoEntry *children_get(const Visit *visit, const Table *table, const Location *location, bool first_page,
                        GError **error);

/* Appends a Location for each directory whose name in the tree is `name`. In a level of over 1,000
 * entries, only a `thorough` search finds a directory with needless escapes, such as k=%41 for k=A. */
bool children_find(const Visit *visit, const Table *table, const Location *location, const char *name,
                   bool thorough, GArray *found, GError **error);

/* The same for a partition_time that spans several levels, of which `levels` lead to `directory`. */
bool children_trace_time(const Visit *visit, const Table *table, const Location *location, const char *name,
                         const char *directory, size_t levels, GArray *found, GError **error);
