/* The partitions of a scope, one level at a time. */
#pragma once

#include "catalog/scope.h"

/* What a directory of the tree shows of a scope. Costs one listing of that level, or a table format's
 * metadata. */
typedef struct {
    GPtrArray *partitions; /* "key=value" names of the next level, in byte order */
    int64_t mtime;         /* of the newest object seen on this level; 0 if none */
} CatalogLevel;

/* A partition that doesn't exist is ERROR_NOT_FOUND. A table that can't be mapped has a level all the same.
 */
bool catalog_level(Catalog *catalog, const Scope *scope, CatalogLevel *level, const Cancel *cancel,
                   GError **error);
void catalog_level_clear(CatalogLevel *level);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CatalogLevel, catalog_level_clear)

/* Whether a partition exists, else ERROR_NOT_FOUND. Cheap however many siblings it has. A listing that
 * lacks it is not trusted, as it may have just arrived. */
bool catalog_find_partition(Catalog *catalog, const Scope *scope, const Cancel *cancel, GError **error);
