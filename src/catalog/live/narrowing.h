/* Leaving out the directories of a plain table whose names rule them out, before they are listed. */
#pragma once

#include "catalog/partitions/locations.h"

/* Replaces each location by those below it that the filter wants, as far down as that spares listings. */
bool narrowing_apply(const Visit *visit, const Table *table, const PartitionFilter *filter,
                     Locations *locations, GError **error);
