/* Finding schemas and tables. */
#pragma once

#include "catalog/context.h"

/* Arrays of names, in byte order. Each is a valid file name. An unknown schema is ERROR_NOT_FOUND. */
GPtrArray *catalog_schemas(Catalog *catalog, const Cancel *cancel, GError **error);
GPtrArray *catalog_tables(Catalog *catalog, const char *schema, const Cancel *cancel, GError **error);

/* catalog_schemas passes over a group that can't be listed. This sets `missed` to the first such failure. */
GPtrArray *catalog_all_schemas(Catalog *catalog, GError **missed, const Cancel *cancel, GError **error);

/* These two fail with ERROR_NOT_FOUND, and look at no more of the source than the answer needs. */
bool catalog_find_schema(Catalog *catalog, const char *schema, const Cancel *cancel, GError **error);
CatalogTable *catalog_find_table(Catalog *catalog, const char *schema, const char *name, const Cancel *cancel,
                                 GError **error);

/* Lists every group, for sentences on the guesses and on what is not mapped. They may hold any bytes. */
GPtrArray *discovery_notes(const Visit *visit, GError **error);
