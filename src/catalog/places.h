/* From a partition's path in the tree to the directories that hold it, one level at a time.
 * For tables of plain directories in which each directory level is one partition level, and for the paths
 * that places_can_trace. */
#pragma once

#include "catalog/children.h"

/* There are several if a value has several spellings, or if the path spans shards. */
typedef struct {
    GPtrArray *roots; /* Partition: those that overlap the path */
    GArray *places;   /* Place, in byte order; none lies within another */
    size_t depth;     /* of the path */
    bool thorough;    /* see places_find_all */
} Places;

/* Whether a path starts with a partition_time that spans several levels, and can be found all the same. */
bool places_can_trace(const Table *table, const char *path);

/* A partition that doesn't exist is ERROR_NOT_FOUND. */
bool places_find(const Visit *visit, const Table *table, const char *path, Places *places, GError **error);

/* The same, for reading rows. In a huge level it takes a few more requests, so as not to miss a directory
 * that escapes what needs no escape. */
bool places_find_all(const Visit *visit, const Table *table, const char *path, Places *places,
                     GError **error);
void places_clear(Places *places);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Places, places_clear)

/* Adds the next level's names, sorted and each once, and raises the mtime. */
bool places_level(const Visit *visit, const Table *table, const Places *places, CatalogLevel *level,
                  GError **error);

/* Replaces the places by all of the next level. */
bool places_descend(const Visit *visit, const Table *table, Places *places, GError **error);

/* Fails with ERROR_NOT_FOUND. */
bool places_refuse(const Table *table, const char *path, GError **error);
