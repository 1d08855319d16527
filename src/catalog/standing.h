/* Whether a table that has a name is still one, and whether it is shown. */
#pragma once

#include "catalog/parts.h"

/* Takes the table out of the registry if the layout no longer has it, or if it is gone and not to be kept.
 * Costs no request for a remembered table with default settings. */
bool standing_check(const Visit *visit, Table *table, bool *shown, GError **error);
