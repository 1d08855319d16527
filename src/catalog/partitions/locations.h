/* From a partition's path in the tree to the directories that hold it, one level at a time.
 * For tables of plain directories in which each directory level is one partition level, and for the paths
 * that locations_can_trace. */
#pragma once

#include "catalog/partitions/children.h"

/* The directories of one partition. There are several if a value has several spellings, or if the path spans
 * shards. */
typedef struct {
    GPtrArray *roots;    /* Partition: those that overlap the path */
    GArray *directories; /* Location, in byte order; none lies within another */
    size_t depth;        /* of the path */
    bool thorough;       /* see locations_find_all */
} Locations;

/* An empty array of Location. */
GArray *locations_array(void);

/* Whether a path starts with a partition_time that spans several levels, and can be found all the same. */
bool locations_can_trace(const Table *table, const char *path);

/* A partition that doesn't exist is ERROR_NOT_FOUND. */
bool locations_find(const Visit *visit, const Table *table, const char *path, Locations *locations,
                    GError **error);

/* The same, for reading rows. In a huge level it takes a few more requests, so as not to miss a directory
 * with needless escapes, such as k=%41 for k=A. */
bool locations_find_all(const Visit *visit, const Table *table, const char *path, Locations *locations,
                        GError **error);
void locations_clear(Locations *locations);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Locations, locations_clear)

/* Adds the next level's names, sorted and each once, and raises `*mtime` to that of its newest object. */
bool locations_level(const Visit *visit, const Table *table, const Locations *locations, GPtrArray *names,
                     int64_t *mtime, GError **error);

/* Replaces the locations by all of the next level. */
bool locations_descend(const Visit *visit, const Table *table, Locations *locations, GError **error);

/* Fails with ERROR_NOT_FOUND. */
bool locations_refuse(const Table *table, const char *path, GError **error);
