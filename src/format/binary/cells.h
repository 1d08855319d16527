/* Stored values as canonical cells, for Parquet, ORC and Avro. New text goes into the arena. */
#pragma once

#include "base/calendar.h"
#include "base/number.h"
#include "model/numbers.h"

/* The most digits that a declared decimal may have. Past LIMIT_DECIMAL_DIGITS it is read as a string. */
#define DECIMAL_WIDEST 1000

/* Closes text that was written at `start`, a result of arena_reserve, and that CSV needn't quote. */
static inline Cell cell_commit(Arena *arena, const char *start, char *end)
{
    arena_commit(arena, end);
    return cell_span(start, end, CELL_CSV_PLAIN);
}

static inline Cell cell_of_int(Arena *arena, int64_t value)
{
    char *out = arena_reserve(arena, NUMBER_TEXT_MAX);
    return cell_commit(arena, out, number_format_int(out, value));
}

static inline Cell cell_of_float(Arena *arena, float value)
{
    char *out = arena_reserve(arena, NUMBER_TEXT_MAX);
    return cell_commit(arena, out, number_format_float(out, value));
}

static inline Cell cell_of_double(Arena *arena, double value)
{
    char *out = arena_reserve(arena, NUMBER_TEXT_MAX);
    return cell_commit(arena, out, number_format_double(out, value));
}

static inline Cell cell_of_date(Arena *arena, int32_t days)
{
    char *out = arena_reserve(arena, CALENDAR_TEXT_MAX);
    return cell_commit(arena, out, calendar_format_date(out, days));
}

static inline Cell cell_of_timestamp(Arena *arena, Instant instant, bool utc)
{
    char *out = arena_reserve(arena, CALENDAR_TEXT_MAX);
    return cell_commit(arena, out, calendar_format_timestamp(out, instant, utc));
}

/* Units of 10^-scale seconds since midnight. Fails if that is outside the day. */
bool cell_of_time(Arena *arena, int64_t count, unsigned scale, Cell *cell, GError **error);

Cell cell_of_binary(Arena *arena, const void *data, size_t length);
Cell cell_of_uuid(Arena *arena, const uint8_t bytes[16]);

/* An ISO 8601 duration, such as P14M3DT0.5S, from three little-endian counts: months, days, milliseconds. */
Cell cell_of_interval(Arena *arena, const uint8_t bytes[12]);

/* The type that holds a declared decimal. Fails if precision and scale make no sense. */
bool cell_decimal_type(int64_t precision, int64_t scale, Type *type, GError **error);

/* A big-endian two's complement number, of a precision and scale that cell_decimal_type has accepted.
 * Fails if it has more digits than that. */
bool cell_of_decimal_bytes(Arena *arena, const uint8_t *data, size_t length, unsigned precision,
                           unsigned scale, Cell *cell, GError **error);

/* The same for a number of at most LIMIT_DECIMAL_DIGITS. */
bool cell_of_decimal(Arena *arena, Int128 unscaled, unsigned precision, unsigned scale, Cell *cell,
                     GError **error);

/* For readers: these give numbers (see model/numbers.h), and text only where no number will do. */

static inline Cell cell_hold_real(double value, TypeKind kind)
{
    return cell_number(number_of_real(value, kind), number_flags(kind, 0));
}

static inline Cell cell_hold_instant(Arena *arena, Instant instant, TypeKind kind)
{
    Int128 nanos = (Int128)instant.seconds * NANOS_PER_SECOND + instant.nanos;
    return nanos == (int64_t)nanos ? cell_number((int64_t)nanos, number_flags(kind, 9))
                                   : cell_of_timestamp(arena, instant, kind == TYPE_TIMESTAMPTZ);
}

/* As cell_of_time. */
bool cell_hold_time(int64_t count, unsigned scale, Cell *cell, GError **error);

/* As cell_of_decimal. */
static inline bool cell_hold_decimal(Arena *arena, Int128 unscaled, unsigned precision, unsigned scale,
                                     Cell *cell, GError **error)
{
    int64_t limit = number_powers_of_ten[MIN(precision, NUMBER_MOST_SCALE)];
    if (G_UNLIKELY(unscaled >= limit || unscaled <= -limit || scale > NUMBER_MOST_SCALE))
        return cell_of_decimal(arena, unscaled, precision, scale, cell, error);
    *cell = cell_number((int64_t)unscaled, number_flags(TYPE_DECIMAL, scale));
    return true;
}

/* As cell_of_decimal_bytes. */
bool cell_hold_decimal_bytes(Arena *arena, const uint8_t *data, size_t length, unsigned precision,
                             unsigned scale, Cell *cell, GError **error);

/* Borrows text that has BUFFER_SLACK readable bytes after it. Fails unless it is UTF-8. */
bool cell_of_text(const void *data, size_t length, Cell *cell, GError **error);

/* The same for cells whose data and length are set, and that lie in order in one buffer; sets their flags.
 * One pass settles them all, if any bytes between them are ASCII. */
bool cells_check_text(Cell *cells, size_t count, GError **error);

/* Gives the text of a dictionary's first entries their places, and returns its name for Column. */
uint64_t cells_make_dictionary(Cell *entries, size_t count);
