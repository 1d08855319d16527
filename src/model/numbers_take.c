/* Taking a cell's number where it means the same, and else parsing canonical text. Each parser has a short
 * way for the usual lengths, which reads past the text into its slack. */
#include "model/numbers.h"

#include "base/calendar.h"
#include "base/lanes.h"
#include "base/number.h"

/* One to eight digits. */
static inline uint64_t short_digits(const char *text, unsigned length)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    word = (word & 0x0f0f0f0f0f0f0f0fU) << (64 - 8 * length);
    word = (word * 2561 >> 8) & 0x00ff00ff00ff00ffU;
    word = (word * 6553601 >> 16) & 0x0000ffff0000ffffU;
    return word * 42949672960001U >> 32;
}

/* One to sixteen. */
static inline uint64_t digits(const char *text, unsigned length)
{
    return length <= 8 ? short_digits(text, length)
                       : short_digits(text, length - 8) * 100000000 + short_digits(text + length - 8, 8);
}

static inline bool parse_number(const Cell *cell, unsigned scale, int64_t unit, int64_t *value)
{
    unsigned sign = cell->data[0] == '-', length = cell->length - sign;
    const char *text = cell->data + sign;
    unsigned found = lanes_digits(lanes_load(text)) | ~0U << MIN(length, LANES);
    unsigned whole = scale ? length - scale - 1 : length;
    bool usual = length <= LANES && whole - 1 < LANES &&
                 (scale ? found == ~(1U << whole) && text[whole] == '.' : found == ~0U);
    if (G_LIKELY(usual)) {
        int64_t magnitude = (int64_t)digits(text, whole);
        if (scale)
            magnitude = magnitude * unit + (int64_t)digits(text + whole + 1, scale);
        *value = sign ? -magnitude : magnitude;
        return true;
    }
    Int128 wide = 0;
    bool parsed = number_parse_decimal(cell->data, cell->length, scale, &wide);
    *value = (int64_t)wide;
    return parsed && wide == *value;
}

static inline bool count_units(Instant instant, int64_t per_second, int64_t *value)
{
    uint32_t unit = (uint32_t)(NANOS_PER_SECOND / per_second);
    Int128 count = (Int128)instant.seconds * per_second + (instant.nanos ? instant.nanos / unit : 0);
    *value = (int64_t)count;
    return count == *value && (!instant.nanos || instant.nanos % unit == 0);
}

G_ALWAYS_INLINE static inline bool parse(const Cell *cell, TypeKind kind, unsigned scale, int64_t unit,
                                         int64_t *value)
{
    int32_t days = 0;
    Instant instant;
    float narrow = 0;
    double wide = 0;
    bool parsed;
    switch (kind) {
    case TYPE_BOOLEAN:
        *value = cell->data[0] == 't';
        return cell->length == 5 - *value;
    case TYPE_INT64:
    case TYPE_DECIMAL:
        return parse_number(cell, scale, unit, value);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        parsed = kind == TYPE_FLOAT ? number_parse_float(cell->data, cell->length, &narrow)
                                    : number_parse_double(cell->data, cell->length, &wide);
        *value = number_of_real(kind == TYPE_FLOAT ? narrow : wide, kind);
        return parsed;
    case TYPE_DATE:
        parsed = calendar_parse_date(cell->data, cell->length, &days);
        *value = days;
        return parsed;
    case TYPE_TIME:
        return calendar_parse_time(cell->data, cell->length, &instant) && count_units(instant, unit, value);
    default:
        return calendar_parse_timestamp(cell->data, cell->length, &instant) &&
               count_units(instant, unit, value);
    }
}

/* Kinds whose numbers mean the same. */
static TypeKind family_of(TypeKind kind)
{
    return kind == TYPE_INT64 ? TYPE_DECIMAL : kind == TYPE_TIMESTAMPTZ ? TYPE_TIMESTAMP : kind;
}

static bool take_number(const Cell *cell, TypeKind kind, unsigned scale, int64_t *value)
{
    unsigned own = number_scale(cell->flags);
    char room[CELL_ROOM];
    if (family_of(number_kind(cell->flags)) != family_of(kind)) {
        Cell text = number_spell(cell, room);
        return parse(&text, kind, scale, number_powers_of_ten[scale], value);
    }
    if (own <= scale)
        return !__builtin_mul_overflow(cell_value(cell), number_powers_of_ten[scale - own], value);
    *value = cell_value(cell) / number_powers_of_ten[own - scale];
    return cell_value(cell) % number_powers_of_ten[own - scale] == 0;
}

size_t column_numbers(const Column *column, size_t first, size_t count, TypeKind kind, unsigned scale,
                      int64_t *out, bool *has_null)
{
    size_t distinct = column->stride ? count : MIN(count, 1), stride = column->stride, i = 0;
    const Cell *cell = column_cell(column, first);
    uint32_t wanted = number_flags(kind, scale);
    *has_null = false;
    for (; i < distinct && cell->flags == wanted; i++, cell += stride)
        out[i] = cell_value(cell);
    for (int64_t unit = number_powers_of_ten[scale]; i < distinct; i++, cell += stride) {
        if (cell->flags == wanted) {
            out[i] = cell_value(cell);
        } else if (cell_is_null(cell)) {
            out[i] = 0;
            *has_null = true;
        } else if (!(cell_is_number(cell) ? take_number(cell, kind, scale, &out[i])
                                          : parse(cell, kind, scale, unit, &out[i]))) {
            return i;
        }
    }
    for (; i < count; i++)
        out[i] = out[0];
    return count;
}
