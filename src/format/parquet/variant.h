/* The binary encoding of the VARIANT type, as JSON. */
#pragma once

#include "base/error.h"
#include "model/batch.h"

/* Appends `value`, whose keys are in `metadata`. Fails if `out` would grow past `limit`. */
bool variant_append(Buffer *out, const Buffer *metadata, const Cell *value, size_t limit, GError **error);
