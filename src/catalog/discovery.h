/* What discovery offers besides the look-ups of catalog.h. */
#pragma once

#include "catalog/parts.h"

/* Looks at every group. The sentences, on guesses and on what is not mapped, may hold any bytes. */
GPtrArray *discovery_notes(const Visit *visit, GError **error);
