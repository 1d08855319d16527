/* What a source holds: schemas, tables, partitions and their objects, found lazily and remembered.
 * Safe to use from many threads. Each call lists only what it needs, and trusts listings for the TTL.
 * Other folders include only this header. */
#pragma once

#include "cache/cache.h"
#include "catalog/discovery.h"
#include "catalog/listed.h"
#include "catalog/notes.h"
#include "catalog/partitions/levels.h"
#include "catalog/stems.h"
#include "state/profiles.h"

typedef struct {
    const char *schema; /* the default schema's name; NULL for the source's */
    Layout layout;
    unsigned ttl; /* seconds */
    const char *state_directory;
    uint64_t memory; /* for the listings that are kept; 0 for 64 MiB */
} CatalogOptions;

/* Makes no request, and opens no file before the first use, so a fork may follow. Borrows the store and the
 * settings. */
Catalog *catalog_open(Store *store, const Settings *settings, const CatalogOptions *options, GError **error);
void catalog_close(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_close)

/* Where the members of archives are unpacked. It must be given before anything is listed. */
void catalog_use_cache(Catalog *catalog, Cache *cache);

/* Stops trusting the listings of one table, or of everything if `table` is NULL. */
void catalog_expire(Catalog *catalog, CatalogTable *table);

/* The file in which the catalog is remembered. */
State *catalog_state(Catalog *catalog);

/* The functions of state/profiles.h and state/columns.h, for a table under its current settings. */
void catalog_load_profiles(Catalog *catalog, CatalogTable *table, StoredProfile *profiles, size_t count);
void catalog_save_profiles(Catalog *catalog, CatalogTable *table, const StoredProfile *profiles,
                           size_t count);
char *catalog_load_columns(Catalog *catalog, CatalogTable *table);
bool catalog_save_columns(Catalog *catalog, CatalogTable *table, const char *previous, const char *columns,
                          const char *change);
GPtrArray *catalog_history(Catalog *catalog, CatalogTable *table);

/* Forgets the profiles of objects that a complete snapshot of the whole table no longer has. If just
 * `in_use` are stored, which the caller knows to be of its objects, that takes no search. */
void catalog_prune_profiles(Catalog *catalog, CatalogTable *table, const Snapshot *snapshot, size_t in_use);
