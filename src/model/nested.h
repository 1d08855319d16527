/* Typed values inside JSON text: how readers build nested cells, and what data.jsonl holds. */
#pragma once

#include "model/batch.h"
#include "model/type.h"

/* Appends a canonical value as JSON: bare if it is NULL, a boolean, a finite number or nested, else a string.
 */
void nested_append_value(Buffer *out, TypeKind kind, const Cell *cell);

/* Appends "KEY": for a struct's field, or a map's key in its canonical text. */
void nested_append_key(Buffer *out, const char *key, size_t length);

/* Whether a canonical float or double is NaN or infinite. */
static inline bool nested_is_non_finite(const Cell *cell)
{
    return cell->data[cell->length - 1] > '9';
}
