/* What a piece of text can be read as, and its canonical text once its column has a type. */
#pragma once

#include "model/batch.h"
#include "model/type.h"

/* How to read the spellings that have two meanings. */
typedef struct {
    enum { MARK_UNKNOWN, MARK_POINT, MARK_COMMA } decimal_mark;
    enum { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST } date_order;
    const char *date_format; /* strptime; tried before the built-in spellings */
    GTimeZone *zone;         /* of times that name none, when they meet some that do */
    bool comma_decimals;     /* the object's separator leaves room for decimal commas */
} Spelling;

/* Whether the text is a number, boolean, date or time in any spelling that we know, or just digits.
 * Such a cell is no column name. */
bool value_looks_typed(const char *text, size_t length);

/* The canonical text of `cell`, a value of the declared kind `from`, in the wider or equivalent type `to`.
 * New text goes into `arena`. False if the value would change. */
bool value_convert(const Cell *cell, TypeKind from, const Type *to, Arena *arena, Cell *out);

/* The same for text as written, such as 2024-01-31T13:05:00Z, TRUE or 1,234.50. */
bool value_normalize(const Cell *cell, const Spelling *spelling, const Type *to, Arena *arena, Cell *out);
