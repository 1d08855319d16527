/* The cells of columns that have no children: one tight loop for each kind. */
#include "format/binary/cells.h"
#include "format/binary/julian.h"
#include "format/orc/column.h"

#define LONGEST_DECIMAL 19 /* bytes of a varint of 128 bits */
#define FURTHEST_SECOND ((int64_t)1 << 55)

static bool stage_integers(OrcColumn *column, GError **error)
{
    return orc_read_signed(&column->streams[ORC_DATA], column->numbers, column->values, error);
}

static bool make_booleans(OrcColumn *column G_GNUC_UNUSED, const int64_t *numbers, Cell *cells, size_t *count,
                          GError **error G_GNUC_UNUSED)
{
    const Cell choices[] = {cell_boolean(false), cell_boolean(true)};
    for (size_t i = 0, end = *count; i < end; i++)
        cells[i] = choices[numbers[i]];
    return true;
}

static bool make_integers(OrcColumn *column G_GNUC_UNUSED, const int64_t *numbers, Cell *cells, size_t *count,
                          GError **error G_GNUC_UNUSED)
{
    for (size_t i = 0, end = *count; i < end; i++)
        cells[i] = cell_number(numbers[i], number_flags(TYPE_INT64, 0));
    return true;
}

static bool make_floats(OrcColumn *column, const int64_t *numbers G_GNUC_UNUSED, Cell *cells, size_t *count,
                        GError **error)
{
    bool wide = column->type->kind == ORC_DOUBLE;
    size_t size = wide ? sizeof(double) : sizeof(float);
    const uint8_t *data;
    if (!orc_stream_take(&column->streams[ORC_DATA].stream, *count * size, &data, error))
        return false;
    for (size_t i = 0; i < *count; i++, data += size) {
        union {
            float narrow;
            double wide;
        } value;
        memcpy(&value, data, sizeof value);
        cells[i] = wide ? cell_hold_real(value.wide, TYPE_DOUBLE) : cell_hold_real(value.narrow, TYPE_FLOAT);
    }
    return true;
}

/* Lends the bytes of as many values as fit the budget. */
static bool take_strings(OrcColumn *column, const int64_t *lengths, Cell *cells, size_t *count,
                         GError **error)
{
    size_t total = 0, taken = 0, budget = column->context->budget, end = *count;
    while (taken < end && total < budget)
        total += (size_t)lengths[taken++];
    const uint8_t *data;
    if (!orc_stream_take(&column->streams[ORC_DATA].stream, total, &data, error))
        return false;
    for (size_t i = 0; i < taken; data += lengths[i++])
        cells[i] = (Cell){(const char *)data, (uint32_t)lengths[i], 0};
    *count = taken;
    return true;
}

static bool make_strings(OrcColumn *column, const int64_t *lengths, Cell *cells, size_t *count,
                         GError **error)
{
    return take_strings(column, lengths, cells, count, error) && cells_check_text(cells, *count, error);
}

static bool make_binaries(OrcColumn *column, const int64_t *lengths, Cell *cells, size_t *count,
                          GError **error)
{
    if (!take_strings(column, lengths, cells, count, error))
        return false;
    for (Cell *cell = cells; cell < cells + *count; cell++) {
        if (column->type->kind == ORC_BINARY)
            *cell = cell_of_binary(&column->text, cell->data, cell->length);
        else if (cell->length == 16)
            *cell = cell_of_uuid(&column->text, (const uint8_t *)cell->data);
        else
            return fail(error, ERROR_BAD_DATA, "a UUID has %u bytes, not 16", cell->length);
    }
    return true;
}

static bool load_dictionary(OrcColumn *column, GError **error)
{
    size_t limit = column->context->max_block, count = column->dictionary_size, total = 0;
    if (count > limit / sizeof(Cell))
        return fail(error, ERROR_LIMIT, "its dictionary has more than %zu entries", limit / sizeof(Cell));
    Cell *entries = column->dictionary = g_new(Cell, MAX(count, 1));
    int64_t lengths[ORC_LONGEST_RUN];
    for (size_t i = 0; i < count; i++) {
        if (i % ORC_LONGEST_RUN == 0 &&
            !orc_read_unsigned(&column->streams[ORC_LENGTH], lengths, MIN(count - i, ORC_LONGEST_RUN), error))
            return false;
        uint64_t length = (uint64_t)lengths[i % ORC_LONGEST_RUN];
        if (length > column->context->max_record)
            return orc_fail_too_long(column, error);
        entries[i].length = (uint32_t)length;
        total += length;
    }
    if (total > limit)
        return fail(error, ERROR_LIMIT, "its dictionary is larger than the limit of %zu bytes", limit);
    const uint8_t *data;
    if (!orc_stream_take(&column->streams[ORC_DICTIONARY_DATA].stream, total, &data, error))
        return false;
    for (size_t i = 0; i < count; data += entries[i++].length)
        entries[i].data = (const char *)data;
    if (!cells_check_text(entries, count, error))
        return false;
    column->dictionary_name = cells_make_dictionary(entries, count);
    return true;
}

static bool stage_references(OrcColumn *column, GError **error)
{
    return (column->dictionary || load_dictionary(column, error)) &&
           orc_read_unsigned(&column->streams[ORC_DATA], column->numbers, column->values, error);
}

static bool make_references(OrcColumn *column, const int64_t *numbers, Cell *cells, size_t *count,
                            GError **error)
{
    const Cell *entries = column->dictionary;
    size_t size = column->dictionary_size, total = 0, made = 0;
    for (size_t end = *count, budget = column->context->budget; made < end && total < budget; made++) {
        if ((uint64_t)numbers[made] >= size)
            return fail(error, ERROR_BAD_DATA, "a value is not in the dictionary: the file is corrupt");
        cells[made] = entries[numbers[made]];
        total += cells[made].length;
    }
    *count = made;
    return true;
}

static bool stage_scales(OrcColumn *column, GError **error)
{
    return orc_read_signed(&column->streams[ORC_SECONDARY], column->numbers, column->values, error);
}

static bool read_wide_decimal(Cursor *in, Int128 *value, GError **error)
{
    Uint128 sum = 0;
    uint8_t byte = 0x80;
    for (unsigned shift = 0; byte >= 0x80; shift += 7) {
        if (!cursor_byte(in, &byte))
            return orc_fail_short(error);
        if (shift > 128 - 7 && byte >> (128 - shift))
            return fail(error, ERROR_LIMIT, "a decimal has more than %d digits", LIMIT_DECIMAL_DIGITS);
        sum |= (Uint128)(byte & 0x7f) << shift;
    }
    *value = (Int128)(sum >> 1 ^ (0 - (sum & 1)));
    return true;
}

/* Writers may store a value at another scale than its column's. */
static bool rescale(Int128 *value, int64_t from, int64_t to, GError **error)
{
    const Int128 largest = (Int128)((~(Uint128)0 >> 1) / 10);
    for (; *value && from < to && *value <= largest && *value >= -largest; from++)
        *value *= 10;
    for (; *value && from > to && *value % 10 == 0; from--)
        *value /= 10;
    return !*value || from == to ||
           fail(error, ERROR_BAD_DATA, "a decimal has more digits than its type holds");
}

static bool make_decimals(OrcColumn *column, const int64_t *scales, Cell *cells, size_t *count,
                          GError **error)
{
    OrcStream *stream = &column->streams[ORC_DATA].stream;
    if (!orc_stream_fill(stream, *count * LONGEST_DECIMAL, error))
        return false;
    bool declared = column->type->result == TYPE_DECIMAL;
    unsigned precision = declared ? column->type->precision : LIMIT_DECIMAL_DIGITS;
    for (size_t i = 0; i < *count; i++) {
        Cursor in = stream->bytes;
        uint64_t small;
        int64_t scale = declared ? column->type->scale : CLAMP(scales[i], 0, LIMIT_DECIMAL_DIGITS);
        Int128 value = 0;
        if (G_LIKELY(cursor_varint_with_slack(&in, &small))) {
            value = zigzag_decode(small);
            stream->bytes.at = in.at;
        } else if (!read_wide_decimal(&stream->bytes, &value, error)) {
            return false;
        }
        if ((scales[i] != scale && !rescale(&value, scales[i], scale, error)) ||
            !cell_hold_decimal(&column->text, value, precision, (unsigned)scale, &cells[i], error))
            return false;
        if (!declared) {
            cells_spell(&cells[i], 1, 1, &column->text);
            cells[i].flags |= CELL_JSON_LITERAL;
        }
    }
    return true;
}

static bool make_dates(OrcColumn *column, const int64_t *numbers, Cell *cells, size_t *count, GError **error)
{
    for (size_t i = 0; i < *count; i++) {
        int64_t days = numbers[i];
        if (days >= INT32_MIN && !julian_settle_day(column->context->julian, &days, error))
            return false;
        if (days != (int32_t)days)
            return fail(error, ERROR_BAD_DATA, "a date is out of range");
        cells[i] = cell_number(days, number_flags(TYPE_DATE, 0));
    }
    return true;
}

static bool make_times(OrcColumn *column G_GNUC_UNUSED, const int64_t *numbers, Cell *cells, size_t *count,
                       GError **error)
{
    for (size_t i = 0; i < *count; i++)
        if (!cell_hold_time(numbers[i], 6, &cells[i], error))
            return false;
    return true;
}

static bool stage_timestamps(OrcColumn *column, GError **error)
{
    return stage_integers(column, error) &&
           orc_read_unsigned(&column->streams[ORC_SECONDARY], column->numbers + column->context->group_rows,
                             column->values, error);
}

/* The low bits of `fraction` say how many zeros were dropped. */
static inline bool decode_instant(int64_t seconds, int64_t fraction, int64_t epoch, Instant *instant)
{
    static const int32_t powers[] = {1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    int64_t nanos;
    if (__builtin_mul_overflow(fraction >> 3, powers[fraction & 7], &nanos) || nanos >= NANOS_PER_SECOND ||
        nanos <= -NANOS_PER_SECOND || seconds > FURTHEST_SECOND || seconds < -FURTHEST_SECOND)
        return false;
    seconds += epoch;
    /* Before 1970, Java's milliseconds are divided toward zero, and other writers follow it. Some of them
     * then store a negative fraction. */
    seconds -= (seconds < 0 && nanos >= 1000000) || nanos < 0;
    *instant = (Instant){seconds, (uint32_t)(nanos < 0 ? nanos + NANOS_PER_SECOND : nanos)};
    return true;
}

static bool make_timestamps(OrcColumn *column, const int64_t *seconds, Cell *cells, size_t *count,
                            GError **error)
{
    const OrcContext *context = column->context;
    const int64_t *fractions = seconds + context->group_rows;
    bool utc = column->type->result == TYPE_TIMESTAMPTZ;
    JavaClock *clock = utc ? NULL : context->clock;
    int64_t epoch = clock ? context->epoch : ORC_EPOCH;
    for (size_t i = 0; i < *count; i++) {
        Instant instant;
        if (!decode_instant(seconds[i], fractions[i], epoch, &instant))
            return fail(error, ERROR_BAD_DATA, "a timestamp is out of range");
        if (clock)
            instant.seconds += java_clock_offset(clock, instant.seconds);
        if (!julian_settle_instant(context->julian, &instant, error))
            return false;
        cells[i] = cell_hold_instant(&column->text, instant, column->type->result);
    }
    return true;
}

const OrcSteps orc_dictionary_steps = {stage_references, make_references};

const OrcSteps orc_scalar_steps[ORC_LIST] = {
    [ORC_BOOLEAN] = {orc_stage_bytes, make_booleans},
    [ORC_BYTE] = {orc_stage_bytes, make_integers},
    [ORC_INTEGER] = {stage_integers, make_integers},
    [ORC_FLOAT] = {NULL, make_floats},
    [ORC_DOUBLE] = {NULL, make_floats},
    [ORC_STRING] = {orc_stage_lengths, make_strings},
    [ORC_BINARY] = {orc_stage_lengths, make_binaries},
    [ORC_UUID] = {orc_stage_lengths, make_binaries},
    [ORC_DECIMAL] = {stage_scales, make_decimals},
    [ORC_DATE] = {stage_integers, make_dates},
    [ORC_TIME] = {stage_integers, make_times},
    [ORC_TIMESTAMP] = {stage_timestamps, make_timestamps},
};
