/* The partitions directly in one directory of a plain table. */
#pragma once

#include "catalog/parts.h"

typedef struct {
    const Partition *root; /* of the table, or of one shard of it */
    char *directory;
} Place;

/* Appends to an array of Place. Borrows the root. */
void place_add(GArray *places, const Partition *root, const char *directory);

typedef struct {
    char *name; /* in the tree */
    char *directory;
} Child;

typedef struct {
    GArray *children; /* Child, by name and then by directory */
    int64_t mtime;
    bool complete;
    bool predictable; /* each directory can be told from its name in the tree */
} Children;

/* The value is a Children. A glance may stop after one request's worth of entries. */
Kept *children_get(const Visit *visit, const Table *table, const Place *place, bool glance, GError **error);

/* Appends a Place for each directory whose name in the tree is `name`. In a huge level, only a `thorough`
 * search finds one that escapes what needs no escape. */
bool children_find(const Visit *visit, const Table *table, const Place *place, const char *name,
                   bool thorough, GArray *found, GError **error);

/* The same for a partition_time that spans several levels, of which `levels` lead to `directory`. */
bool children_trace_time(const Visit *visit, const Table *table, const Place *place, const char *name,
                         const char *directory, size_t levels, GArray *found, GError **error);
