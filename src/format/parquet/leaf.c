/* The table of annotations, and one tight loop for each kind of value. */
#include "format/parquet/leaf.h"

#include "base/json_scan.h"
#include "format/binary/cells.h"
#include "format/binary/julian.h"

#include <math.h>

#define JULIAN_DAY_OF_EPOCH 2440588

/* Every conversion has the parameters of LeafConvert, and few need them all. */
#define CONVERSION(name)                                                                                     \
    static bool name(G_GNUC_UNUSED const ParquetLeaf *leaf, G_GNUC_UNUSED const uint8_t *stored,             \
                     Cell *cells, size_t count, G_GNUC_UNUSED Arena *arena, G_GNUC_UNUSED GError **error)

static inline int64_t load_integer(const uint8_t *stored, size_t width, size_t index)
{
    int32_t narrow;
    int64_t wide;
    if (width == sizeof narrow) {
        memcpy(&narrow, stored + index * sizeof narrow, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, stored + index * sizeof wide, sizeof wide);
    return wide;
}

CONVERSION(convert_null)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = cell_null();
    return true;
}

CONVERSION(convert_boolean)
{
    const Cell both[] = {cell_boolean(false), cell_boolean(true)};
    for (size_t i = 0; i < count; i++)
        cells[i] = both[load_integer(stored, 4, i) & 1];
    return true;
}

/* Integers, durations, and timestamps in our own calendar. */
CONVERSION(convert_signed)
{
    uint32_t flags = number_flags(leaf->kind, leaf->scale);
    size_t width = leaf->width;
    for (size_t i = 0; i < count; i++)
        cells[i] = cell_number(load_integer(stored, width, i), flags);
    return true;
}

CONVERSION(convert_unsigned)
{
    uint64_t mask = UINT64_MAX >> (64 - 8 * leaf->width);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = (uint64_t)load_integer(stored, leaf->width, i) & mask;
        if (value <= INT64_MAX)
            cells[i] = cell_number((int64_t)value, number_flags(leaf->kind, 0));
        else if (!cell_of_decimal(arena, value, LIMIT_DECIMAL_DIGITS, 0, &cells[i], error))
            return false;
    }
    return true;
}

CONVERSION(convert_decimal_integer)
{
    size_t width = leaf->width;
    unsigned precision = leaf->precision, scale = leaf->scale;
    for (size_t i = 0; i < count; i++)
        if (!cell_hold_decimal(arena, load_integer(stored, width, i), precision, scale, &cells[i], error))
            return false;
    return true;
}

CONVERSION(convert_decimal_bytes)
{
    for (size_t i = 0; i < count; i++)
        if (!cell_hold_decimal_bytes(arena, (const uint8_t *)cells[i].data, cells[i].length, leaf->precision,
                                     leaf->scale, &cells[i], error))
            return false;
    return true;
}

CONVERSION(convert_float16)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t bits;
        memcpy(&bits, cells[i].data, sizeof bits);
        int exponent = bits >> 10 & 31, fraction = bits & 1023;
        float value = exponent == 31
                          ? (fraction ? NAN : INFINITY)
                          : ldexpf((float)(exponent ? 1024 + fraction : 2 * fraction), exponent - 25);
        cells[i] = cell_hold_real(bits >> 15 ? -value : value, TYPE_FLOAT);
    }
    return true;
}

CONVERSION(convert_float)
{
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, stored + i * sizeof value, sizeof value);
        cells[i] = cell_hold_real(value, TYPE_FLOAT);
    }
    return true;
}

CONVERSION(convert_double)
{
    for (size_t i = 0; i < count; i++) {
        double value;
        memcpy(&value, stored + i * sizeof value, sizeof value);
        cells[i] = cell_hold_real(value, TYPE_DOUBLE);
    }
    return true;
}

static inline bool make_timestamp(const ParquetLeaf *leaf, Instant instant, Arena *arena, Cell *cell,
                                  GError **error)
{
    if (!julian_settle_instant(leaf->julian, &instant, error))
        return false;
    if (G_UNLIKELY(leaf->clock))
        instant.seconds += java_clock_offset(leaf->clock, instant.seconds);
    *cell = cell_hold_instant(arena, instant, leaf->kind);
    return true;
}

CONVERSION(convert_date)
{
    for (size_t i = 0; i < count; i++) {
        int64_t day = load_integer(stored, 4, i);
        if (!julian_settle_day(leaf->julian, &day, error))
            return false;
        cells[i] = cell_number((int32_t)day, number_flags(TYPE_DATE, 0));
    }
    return true;
}

CONVERSION(convert_time)
{
    for (size_t i = 0; i < count; i++)
        if (!cell_hold_time(load_integer(stored, leaf->width, i), leaf->scale, &cells[i], error))
            return false;
    return true;
}

CONVERSION(convert_timestamp)
{
    if (leaf->julian == CHOICE_NO)
        return convert_signed(leaf, stored, cells, count, arena, error);
    for (size_t i = 0; i < count; i++)
        if (!make_timestamp(leaf, calendar_scaled_instant(load_integer(stored, 8, i), leaf->scale), arena,
                            &cells[i], error))
            return false;
    return true;
}

CONVERSION(convert_int96)
{
    for (size_t i = 0; i < count; i++, stored += 12) {
        int64_t nanos = load_integer(stored, 8, 0), day = load_integer(stored, 4, 2) - JULIAN_DAY_OF_EPOCH;
        if (leaf->scale < 9 && nanos % 1000)
            return fail(error, ERROR_BAD_DATA, "a timestamp has nanoseconds, which Spark can't have written");
        Instant instant = calendar_instant(nanos, NANOS_PER_SECOND);
        instant.seconds += day * SECONDS_PER_DAY;
        /* Spark's microseconds wrap around when it adds the Julian epoch to a far year; this undoes that. */
        if (leaf->scale < 9)
            instant = calendar_instant(
                (int64_t)((uint64_t)day * SECONDS_PER_DAY * MICROS_PER_SECOND + (uint64_t)(nanos / 1000)),
                MICROS_PER_SECOND);
        if (!make_timestamp(leaf, instant, arena, &cells[i], error))
            return false;
    }
    return true;
}

CONVERSION(convert_text)
{
    return cells_check_text(cells, count, error);
}

CONVERSION(convert_json)
{
    for (Cell *cell = cells; cell < cells + count; cell++) {
        if (!cell_of_text(cell->data, cell->length, cell, error))
            return false;
        JsonScanner scanner = json_scanner(cell->data, cell->length);
        scanner.non_finite = true;
        if (!json_scan_value(&scanner, LIMIT_NESTING) || !json_scan_end(&scanner)) {
            g_autofree char *cause = json_scan_cause(&scanner);
            return fail(error, scanner.too_deep ? ERROR_LIMIT : ERROR_BAD_DATA, "a value is not JSON: %s",
                        cause);
        }
        char *start = arena_reserve(arena, (size_t)2 * cell->length);
        *cell = cell_span(start, json_copy_compact(start, cell->data, cell->length), 0);
        arena_commit(arena, start + cell->length);
    }
    return true;
}

CONVERSION(convert_binary)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = cell_of_binary(arena, cells[i].data, cells[i].length);
    return true;
}

CONVERSION(convert_uuid)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = cell_of_uuid(arena, (const uint8_t *)cells[i].data);
    return true;
}

CONVERSION(convert_interval)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = cell_of_interval(arena, (const uint8_t *)cells[i].data);
    return true;
}

typedef struct {
    Logical logical;
    unsigned physicals;
    size_t width; /* 0 for any */
    TypeKind kind;
    LeafConvert convert;
} LeafMapping;

static const LeafMapping mappings[] = {
    {LOGICAL_NONE, ON(BOOLEAN), 0, TYPE_BOOLEAN, convert_boolean},
    {LOGICAL_NONE, ON(INT32) | ON(INT64), 0, TYPE_INT64, convert_signed},
    {LOGICAL_NONE, ON(INT96), 0, TYPE_TIMESTAMP, convert_int96},
    {LOGICAL_NONE, ON(FLOAT), 0, TYPE_FLOAT, convert_float},
    {LOGICAL_NONE, ON(DOUBLE), 0, TYPE_DOUBLE, convert_double},
    {LOGICAL_NONE, ON(BYTES) | ON(FIXED), 0, TYPE_BINARY, convert_binary},
    {LOGICAL_STRING, ON(BYTES) | ON(FIXED), 0, TYPE_STRING, convert_text},
    {LOGICAL_ENUM, ON(BYTES), 0, TYPE_STRING, convert_text},
    {LOGICAL_DECIMAL, ON(INT32) | ON(INT64), 0, TYPE_DECIMAL, convert_decimal_integer},
    {LOGICAL_DECIMAL, ON(BYTES) | ON(FIXED), 0, TYPE_DECIMAL, convert_decimal_bytes},
    {LOGICAL_DATE, ON(INT32), 0, TYPE_DATE, convert_date},
    {LOGICAL_TIME, ON(INT32) | ON(INT64), 0, TYPE_TIME, convert_time},
    {LOGICAL_TIMESTAMP, ON(INT64), 0, TYPE_TIMESTAMP, convert_timestamp},
    {LOGICAL_INTERVAL, ON(FIXED), 12, TYPE_STRING, convert_interval},
    {LOGICAL_INTEGER, ON(INT32) | ON(INT64), 0, TYPE_INT64, convert_signed},
    {LOGICAL_NULL, ~0U, 0, TYPE_NONE, convert_null},
    {LOGICAL_JSON, ON(BYTES), 0, TYPE_JSON, convert_json},
    {LOGICAL_BSON, ON(BYTES), 0, TYPE_BINARY, convert_binary},
    {LOGICAL_UUID, ON(FIXED), 16, TYPE_STRING, convert_uuid},
    {LOGICAL_FLOAT16, ON(FIXED), 2, TYPE_FLOAT, convert_float16},
    {LOGICAL_GEOMETRY, ON(BYTES), 0, TYPE_BINARY, convert_binary},
    {LOGICAL_GEOGRAPHY, ON(BYTES), 0, TYPE_BINARY, convert_binary},
};

static const LeafMapping *find_mapping(const ParquetLeaf *leaf, int64_t logical)
{
    if ((uint64_t)logical >= LOGICAL_COUNT)
        logical = LOGICAL_NONE;
    for (const LeafMapping *mapping = mappings; mapping < mappings + G_N_ELEMENTS(mappings); mapping++)
        if (mapping->logical == logical && mapping->physicals >> leaf->physical & 1 &&
            (!mapping->width || mapping->width == leaf->width))
            return mapping;
    return NULL;
}

static bool describe_decimal(ParquetLeaf *leaf, const ParquetElement *element, Type *type, GError **error)
{
    if (!cell_decimal_type(element->precision, element->scale, type, error))
        return false;
    leaf->precision = (unsigned)element->precision;
    leaf->scale = (unsigned)element->scale;
    return leaf->convert != convert_decimal_integer || leaf->precision <= 18 ||
           fail(error, ERROR_BAD_DATA, "an integer can't hold a decimal of %u digits", leaf->precision);
}

static bool describe_clock(ParquetLeaf *leaf, const ParquetElement *element, const ParquetDialect *dialect,
                           Type *type, GError **error)
{
    if (leaf->physical == PHYSICAL_INT96) {
        leaf->julian = dialect->julian_int96;
        leaf->clock = dialect->int96_clock;
        leaf->scale = dialect->int96_micros ? 6 : 9;
    } else if (element->unit < UNIT_MILLIS || element->unit > UNIT_NANOS) {
        return fail(error, ERROR_UNSUPPORTED, "unknown time unit %" G_GINT64_FORMAT, element->unit);
    } else {
        leaf->scale = 3 * (unsigned)element->unit;
        if (type->kind == TYPE_TIMESTAMP && element->utc)
            type->kind = TYPE_TIMESTAMPTZ;
    }
    type->scale = (uint8_t)leaf->scale;
    return true;
}

bool parquet_leaf_describe(ParquetLeaf *leaf, const ParquetElement *element, const ParquetDialect *dialect,
                           Type *type, GError **error)
{
    static const uint8_t widths[PHYSICAL_COUNT] = {4, 4, 8, 12, 4, 8};
    if ((uint64_t)element->physical >= PHYSICAL_COUNT)
        return fail(error, ERROR_UNSUPPORTED, "unknown physical type %" G_GINT64_FORMAT, element->physical);
    leaf->physical = (Physical)element->physical;
    leaf->width = leaf->physical == PHYSICAL_FIXED ? (size_t)element->length : widths[leaf->physical];
    if (leaf->physical == PHYSICAL_FIXED && (!leaf->width || leaf->width > LIMIT_RECORD))
        return fail(error, ERROR_BAD_DATA, "impossible fixed length %" G_GINT64_FORMAT, element->length);
    const LeafMapping *mapping = find_mapping(leaf, element->logical);
    if (!mapping)
        return fail(error, ERROR_BAD_DATA, "logical type %d can't be stored in physical type %d",
                    (int)element->logical, (int)leaf->physical);

    *type = (Type){.kind = mapping->kind};
    leaf->convert = mapping->convert;
    leaf->borrows = mapping->convert == convert_text;
    /* Spark's timestamps without a zone came after its change of calendar. */
    leaf->julian = type->kind == TYPE_DATE || element->utc ? dialect->julian : CHOICE_NO;
    if (type->kind == TYPE_DECIMAL && !describe_decimal(leaf, element, type, error))
        return false;
    if (type_has_clock(type->kind) && !describe_clock(leaf, element, dialect, type, error))
        return false;
    if (element->logical == LOGICAL_INTEGER && !element->is_signed) {
        leaf->convert = convert_unsigned;
        if (leaf->physical == PHYSICAL_INT64)
            *type = (Type){.kind = TYPE_DECIMAL, .precision = 20};
    }
    if (leaf->physical == PHYSICAL_INT96)
        type->source.bits = BITS_OF_INT96;
    if (leaf->physical == PHYSICAL_INT32 && type->kind == TYPE_INT64) {
        int64_t bits = (element->bits == 8 || element->bits == 16 ? element->bits : 32)
                       << !element->is_signed;
        type->source.bits = bits < 64 ? (uint8_t)bits : 0;
    }
    leaf->kind = type->kind;
    return true;
}

bool parquet_leaf_convert(const ParquetLeaf *leaf, const uint8_t *stored, Cell *cells, size_t count,
                          bool numbers, Arena *arena, GError **error)
{
    if (leaf->convert && !leaf->convert(leaf, stored, cells, count, arena, error))
        return false;
    if (!numbers && type_may_be_number(leaf->kind))
        cells_spell(cells, 1, count, arena);
    return true;
}

void parquet_leaf_count(ParquetLeaf *leaf, DurationUnit unit, const ParquetDialect *dialect, Type *type)
{
    if (leaf->physical != PHYSICAL_INT64)
        return;
    if (!dialect->durations_in_seconds) {
        type->duration = unit;
    } else if (unit > DURATION_SECONDS) {
        leaf->scale = 3 * (unit - DURATION_SECONDS);
        leaf->kind = TYPE_DECIMAL;
        *type = (Type){.kind = TYPE_DECIMAL, .precision = 19, .scale = (uint8_t)leaf->scale};
    }
}
