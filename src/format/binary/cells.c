/* The conversions to canonical text that are too long to be inline. */
#include "format/binary/cells.h"

#include "base/lanes.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/utf8.h"

#define BILLION 1000000000U
#define WIDEST_LIMBS (DECIMAL_WIDEST / 9 + 1)

bool cell_hold_time(int64_t count, unsigned scale, Cell *cell, GError **error)
{
    if (count < 0 || count > SECONDS_PER_DAY * number_powers_of_ten[scale])
        return fail(error, ERROR_BAD_DATA, "the time of day %" G_GINT64_FORMAT " lies outside the day",
                    count);
    *cell = cell_number(count, number_flags(TYPE_TIME, scale));
    return true;
}

bool cell_of_time(Arena *arena, int64_t count, unsigned scale, Cell *cell, GError **error)
{
    if (!cell_hold_time(count, scale, cell, error))
        return false;
    cells_spell(cell, 1, 1, arena);
    return true;
}

Cell cell_of_binary(Arena *arena, const void *data, size_t length)
{
    char *out = arena_reserve(arena, 2 + 2 * length);
    return cell_commit(arena, out, text_format_binary(out, data, length));
}

Cell cell_of_uuid(Arena *arena, const uint8_t bytes[16])
{
    static const uint8_t groups[] = {8, 4, 4, 4, 12};
    char hex[2 + 32], *start = arena_reserve(arena, 37), *out = start;
    text_format_binary(hex, bytes, 16);
    for (size_t i = 0, done = 2; i < sizeof groups; done += groups[i++]) {
        out = mempcpy(out, hex + done, groups[i]);
        *out++ = '-';
    }
    return cell_commit(arena, start, out - 1);
}

Cell cell_of_interval(Arena *arena, const uint8_t bytes[12])
{
    uint32_t counts[3];
    memcpy(counts, bytes, sizeof counts);
    char *start = arena_reserve(arena, (size_t)2 * NUMBER_TEXT_MAX), *out = start;
    *out++ = 'P';
    out = mempcpy(number_format_uint(out, counts[0]), "M", 1);
    out = mempcpy(number_format_uint(out, counts[1]), "DT", 2);
    out = number_format_decimal(out, counts[2], 3);
    while (out[-1] == '0')
        out--;
    out -= out[-1] == '.';
    *out++ = 'S';
    return cell_commit(arena, start, out);
}

bool cell_decimal_type(int64_t precision, int64_t scale, Type *type, GError **error)
{
    if (precision < 1 || scale < 0 || scale > precision || precision > DECIMAL_WIDEST)
        return fail(error, precision > DECIMAL_WIDEST ? ERROR_LIMIT : ERROR_BAD_DATA,
                    "decimal(%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT
                    ") needs 1 to %d digits, and no more of them after the point",
                    precision, scale, DECIMAL_WIDEST);
    *type = precision > LIMIT_DECIMAL_DIGITS
                ? (Type){.kind = TYPE_STRING}
                : (Type){.kind = TYPE_DECIMAL, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
    return true;
}

static bool fail_too_many_digits(unsigned precision, unsigned scale, GError **error)
{
    return fail(error, ERROR_BAD_DATA, "a value has more digits than its type, decimal(%u,%u)", precision,
                scale);
}

bool cell_of_decimal(Arena *arena, Int128 unscaled, unsigned precision, unsigned scale, Cell *cell,
                     GError **error)
{
    char *out = arena_reserve(arena, NUMBER_TEXT_MAX);
    *cell = cell_commit(arena, out,
                        unscaled == (int64_t)unscaled ? number_format_decimal64(out, (int64_t)unscaled, scale)
                                                      : number_format_decimal(out, unscaled, scale));
    const char *digits = out + (unscaled < 0);
    size_t count = cell->length - (unscaled < 0) - (scale > 0) - (*digits == '0');
    return count <= precision || fail_too_many_digits(precision, scale, error);
}

/* Writes the magnitude's digits backwards from `end`, nine to a limb. Returns the first, or NULL if there are
 * too many. */
static char *format_magnitude(const uint8_t *data, size_t length, bool negative, char *end)
{
    uint32_t limbs[WIDEST_LIMBS];
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        uint64_t carry = negative ? 255U - data[i] + (i == length - 1) : data[i];
        for (size_t limb = 0; limb < count; limb++, carry /= BILLION) {
            carry += (uint64_t)limbs[limb] << 8;
            limbs[limb] = (uint32_t)(carry % BILLION);
        }
        if (carry && count == WIDEST_LIMBS)
            return NULL;
        if (carry)
            limbs[count++] = (uint32_t)carry;
    }
    for (size_t limb = 0; limb < count; limb++)
        for (unsigned i = 0; i < 9 && (limbs[limb] || limb < count - 1); i++, limbs[limb] /= 10)
            *--end = (char)('0' + limbs[limb] % 10);
    return end;
}

bool cell_hold_decimal_bytes(Arena *arena, const uint8_t *data, size_t length, unsigned precision,
                             unsigned scale, Cell *cell, GError **error)
{
    bool negative = length && data[0] >= 0x80;
    if (length <= sizeof(Int128) && precision <= LIMIT_DECIMAL_DIGITS) {
        Uint128 value = 0 - (Uint128)negative;
        for (size_t i = 0; i < length; i++)
            value = value << 8 | data[i];
        return cell_hold_decimal(arena, (Int128)value, precision, scale, cell, error);
    }
    char digits[9 * WIDEST_LIMBS], *end = digits + sizeof digits;
    char *first = format_magnitude(data, length, negative, end);
    if (!first || end - first > precision)
        return fail_too_many_digits(precision, scale, error);
    while (end - first <= scale)
        *--first = '0';
    char *start = arena_reserve(arena, sizeof digits + 2), *out = mempcpy(start, "-", negative);
    out = mempcpy(out, first, (size_t)(end - first) - scale);
    out = mempcpy(mempcpy(out, ".", scale ? 1 : 0), end - scale, scale);
    *cell = cell_commit(arena, start, out);
    return true;
}

bool cell_of_decimal_bytes(Arena *arena, const uint8_t *data, size_t length, unsigned precision,
                           unsigned scale, Cell *cell, GError **error)
{
    if (!cell_hold_decimal_bytes(arena, data, length, precision, scale, cell, error))
        return false;
    cells_spell(cell, 1, 1, arena);
    return true;
}

typedef struct {
    bool wide;    /* a byte isn't ASCII */
    bool special; /* one makes CSV quote */
} TextTraits;

static inline TextTraits scan_text(const char *data, size_t length)
{
    static const Lanes positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t whole = length - length % LANES;
    Lanes all = lanes_load(data + whole) & (Lanes)(positions < (unsigned char)(length - whole));
    Lanes special = lanes_csv_special(all);
    for (size_t at = 0; at < whole; at += LANES) {
        Lanes bytes = lanes_load(data + at);
        all |= bytes;
        special |= lanes_csv_special(bytes);
    }
    return (TextTraits){lanes_bits((Lanes)(all >= 0x80)), lanes_bits(special)};
}

bool cell_of_text(const void *data, size_t length, Cell *cell, GError **error)
{
    TextTraits traits = scan_text(data, length);
    *cell = (Cell){data, (uint32_t)length, traits.special ? 0 : CELL_CSV_PLAIN};
    if (!traits.wide || text_valid_prefix(data, length) == length)
        return true;
    g_autofree char *excerpt = text_excerpt(data, length);
    return fail(error, ERROR_BAD_DATA, "the string '%s' is not valid UTF-8", excerpt);
}

bool cells_check_text(Cell *cells, size_t count, GError **error)
{
    if (!count)
        return true;
    const Cell *last = &cells[count - 1];
    size_t length = (size_t)(last->data - cells->data) + last->length;
    TextTraits traits = {0};
    for (size_t done = 0; done < length && !traits.special; done += KIB)
        traits = scan_text(cells->data + done, MIN(length - done, KIB));
    unsigned straddles = 0; /* a character, over two cells */
    for (Cell *cell = cells; cell <= last; cell++) {
        cell->flags = traits.special ? 0 : CELL_CSV_PLAIN;
        straddles |= (cell->length > 0) & ((*cell->data & 0xc0) == 0x80);
    }
    if (!straddles && utf8_valid_prefix(cells->data, length) == length)
        return true;
    for (size_t i = 0; i < count; i++)
        if (!cell_of_text(cells[i].data, cells[i].length, &cells[i], error))
            return false;
    return true;
}

uint64_t cells_make_dictionary(Cell *entries, size_t count)
{
    static _Atomic uint64_t last_name;
    for (uint32_t i = 0; i < MIN(count, UINT32_MAX >> CELL_PLACE_SHIFT); i++) {
        Cell *entry = &entries[i];
        if (!(entry->flags & CELL_CSV_PLAIN) && !scan_text(entry->data, entry->length).special)
            entry->flags |= CELL_CSV_PLAIN;
        entry->flags |= (i + 1) << CELL_PLACE_SHIFT;
    }
    return ++last_name;
}
