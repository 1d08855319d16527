/* What is known of objects from earlier reading: their profiles, which the catalog keeps, and the errors of
 * broken ones, which last until the process ends. Safe to use from many threads. */
#pragma once

#include "catalog/catalog.h"
#include "schema/profiled.h"

typedef struct ProfileStore ProfileStore;

ProfileStore *profile_store_new(Catalog *catalog);
void profile_store_free(ProfileStore *store);

/* The objects of the spec's snapshot that aren't skipped, each with what is known of it. The catalog is asked
 * only for what `known` lacks, whose pool must be the spec's. `all_live` is set if `known` has objects, and
 * the snapshot still has them all. */
ProfiledObjects profile_store_load(ProfileStore *store, CatalogTable *table, const ReadSpec *spec,
                                   const ProfiledObjects *known, bool *all_live);

/* Saves those that are `unsaved`. So is the error of a broken one, which is thus downloaded once. */
void profile_store_save(ProfileStore *store, CatalogTable *table, ProfiledObjects *objects);

/* Fails if the objects that have been read show unrelated stems side by side. */
bool profiles_check_stems(const ProfiledObjects *objects, const ReadSpec *spec, CatalogTable *table,
                          GError **error);
