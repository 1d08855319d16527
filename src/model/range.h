/* The least and greatest of a column of integers or ISO dates, as text is written. It is rough, so that
 * keeping it costs next to nothing: the first seven digits of an integer, and the day of a time. */
#pragma once

#include "model/bounds.h"
#include "model/value.h"

typedef enum { RANGE_NONE, RANGE_INTEGERS, RANGE_DAYS } RangeKind;

/* Packed, since each object of a table has several. */
typedef struct __attribute__((packed, aligned(4))) {
    uint64_t least, greatest; /* keys that sort as the values do. With no value, least is the greater */
    RangeKind kind : 2;
    uint32_t field : 30; /* for the owner */
} TextRange;

/* The kind of range that such values can have. */
RangeKind range_kind_of(const ValueProfile *values);

TextRange range_new(RangeKind kind, uint32_t field);

/* `values` is the profile of the column so far, these rows included. False if it no longer has such a range.
 * A column of a `declared` type may hold numbers. */
bool range_add(TextRange *range, const ValueProfile *values, const Column *column, size_t rows,
               bool declared);

void range_merge(TextRange *range, const TextRange *other);

/* What it says of a column of that type. Text goes into the arena. */
ValueBounds range_bounds(const TextRange *range, TypeKind kind, Arena *arena);
