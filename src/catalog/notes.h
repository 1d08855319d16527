/* What report.txt says of how tables were found, and settings that found none. */
#pragma once

#include "catalog/table.h"

/* Sentences: the guesses that made this a table or, for NULL, what was not mapped and why. */
GPtrArray *catalog_notes(Catalog *catalog, CatalogTable *table, const Cancel *cancel, GError **error);

/* Fails if a [table] section that may be meant for this table matches none. It looks for other tables only if
 * there is such a section. */
bool catalog_check_sections(Catalog *catalog, const CatalogTable *table, const Cancel *cancel,
                            GError **error);
