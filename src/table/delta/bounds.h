/* What an add action's statistics say of the values in a data file. */
#pragma once

#include "base/json.h"
#include "table/logged/column.h"

/* Appends to a list of bounds, for the root's children. `stats` may be NULL. */
void delta_bounds_append(const LoggedColumn *root, const Json *stats, Buffer *list);

/* Spark spells the statistics' timestamps in its session's zone. Returns one that isn't in UTC, or NULL. */
const char *delta_bounds_find_local_time(const LoggedColumn *root, const Json *stats);
