/* Measuring values, and carrying the measures through a stream. */
#include "sql/needs.h"

#include "base/json.h"
#include "model/spelled.h"
#include "model/value.h"

#include <float.h>

#define FLOAT_BITS 24
#define MOST_WHOLE_DIGITS 38 /* that 128 bits hold */
#define FARTHEST_EXPONENT 9999
#define UUID_SHAPE "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
#define DATE_LENGTH 10

static inline void note(ValueNeeds *needs, Measure measure, uint32_t amount, const Cell *cell)
{
    if (G_LIKELY(amount <= needs->amounts[measure]))
        return;
    needs->amounts[measure] = amount;
    needs->examples[measure].length = (uint8_t)MIN(cell->length, EXAMPLE_BYTES);
    memcpy(needs->examples[measure].text, cell->data, needs->examples[measure].length);
}

static inline bool is_text(const Cell *cell, const char *text)
{
    return cell->length == strlen(text) && memcmp(cell->data, text, cell->length) == 0;
}

static inline const char *skip_digits(const char *at, const char *end)
{
    while (at < end && g_ascii_isdigit(*at))
        at++;
    return at;
}

/* A number as 0.DIGITS times a power of ten. The digits may have a point among them, and no zero at either
 * end. */
typedef struct {
    const char *first, *end;
    int count, power;
    bool negative;
} Significand;

static bool read_exponent(const char *at, const char *end, int *exponent)
{
    if (end - at < 2 || (*at++ | 0x20) != 'e')
        return false;
    int sign = *at == '-' ? -1 : 1;
    at += *at == '-' || *at == '+';
    if (at == end || skip_digits(at, end) != end)
        return false;
    for (; at < end && *exponent <= FARTHEST_EXPONENT; at++)
        *exponent = *exponent * 10 + *at - '0';
    *exponent *= sign;
    return abs(*exponent) <= FARTHEST_EXPONENT;
}

/* As JSON writes them, so 007 and +7 are text. */
static inline bool read_number(const Cell *cell, Significand *number)
{
    if (!cell->length || cell->length > SPELLED_NUMBER_MAX)
        return false;
    const char *end = cell->data + cell->length, *first = cell->data + (*cell->data == '-');
    const char *point = skip_digits(first, end);
    const char *last = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    int exponent = 0;
    if (point == first || (*first == '0' && point > first + 1) || last == point + 1 ||
        (last < end && !read_exponent(last, end, &exponent)))
        return false;
    while (first < last && (*first == '0' || *first == '.'))
        first++;
    while (last > first && (last[-1] == '0' || last[-1] == '.'))
        last--;
    int power = (int)(point - first) + (first > point) + exponent;
    *number = (Significand){first, last, (int)(last - first) - (first < point && point < last),
                            first < last ? power : 0, first < last && *cell->data == '-'};
    return true;
}

static uint32_t whole_bits(const Significand *number)
{
    if (number->power > MOST_WHOLE_DIGITS)
        return 4 * (uint32_t)number->power;
    unsigned __int128 whole = 0;
    const char *at = number->first;
    for (int i = 0; i < number->power; i++) {
        at += at < number->end && *at == '.';
        whole = whole * 10 + (at < number->end ? (unsigned)(*at++ - '0') : 0);
    }
    whole -= whole && number->negative;
    uint64_t high = (uint64_t)(whole >> 64), low = (uint64_t)whole;
    return high ? 128 - (uint32_t)__builtin_clzll(high) : low ? 64 - (uint32_t)__builtin_clzll(low) : 0;
}

static bool survives(const Cell *cell, const Significand *number, bool single)
{
    return (number->count <= (single ? FLT_DIG : DBL_DIG) && abs(number->power) < 30) ||
           (single && number->count <= number->power && whole_bits(number) <= FLOAT_BITS) ||
           (single ? spelled_number_survives(cell->data, cell->length, true)
                   : value_fits_double(cell->data, cell->length));
}

/* Returns whether it is a finite number. */
static inline bool measure_number(ValueNeeds *needs, TypeKind kind, const Cell *cell)
{
    Significand number;
    if (kind == TYPE_BOOLEAN) {
        note(needs, MEASURE_WHOLE, 1, cell);
        note(needs, MEASURE_BITS, 1, cell);
        return false;
    }
    if (!read_number(cell, &number)) {
        bool named = is_text(cell, "NaN") || is_text(cell, "Infinity") || is_text(cell, "-Infinity");
        note(needs, named ? MEASURE_NON_FINITE : MEASURE_NOT_NUMBER, 1, cell);
        return false;
    }
    note(needs, MEASURE_NEGATIVE, number.negative, cell);
    note(needs, MEASURE_SCALE, (uint32_t)MAX(number.count - number.power, 0), cell);
    if (number.power >= (int)needs->amounts[MEASURE_WHOLE]) {
        note(needs, MEASURE_WHOLE, (uint32_t)number.power, cell);
        note(needs, MEASURE_BITS, whole_bits(&number), cell);
    }
    if (kind != TYPE_FLOAT && !needs->amounts[MEASURE_NOT_FLOAT])
        note(needs, MEASURE_NOT_FLOAT, !survives(cell, &number, true), cell);
    if (kind != TYPE_FLOAT && kind != TYPE_DOUBLE && !needs->amounts[MEASURE_NOT_DOUBLE])
        note(needs, MEASURE_NOT_DOUBLE, !survives(cell, &number, false), cell);
    return true;
}

static void measure_fraction(ValueNeeds *needs, uint32_t nanos, const Cell *cell)
{
    uint32_t digits = nanos ? 9 : 0;
    for (; digits > needs->amounts[MEASURE_FRACTION] && nanos % 10 == 0; nanos /= 10)
        digits--;
    note(needs, MEASURE_FRACTION, digits, cell);
}

static void measure_time(ValueNeeds *needs, const Cell *cell)
{
    Instant instant;
    if (calendar_parse_time(cell->data, cell->length, &instant))
        measure_fraction(needs, instant.nanos, cell);
    else
        note(needs, MEASURE_NOT_TIME, 1, cell);
}

static void measure_timestamp(ValueNeeds *needs, const Cell *cell)
{
    const char *text = cell->data;
    Instant instant;
    if (cell->length < DATE_LENGTH || skip_digits(text, text + DATE_LENGTH) != text + 4 ||
        memcmp(text, "0000", 4) == 0 ||
        (cell->length > DATE_LENGTH &&
         (text[DATE_LENGTH] != ' ' || memcmp(text + DATE_LENGTH, " 24", 3) == 0)) ||
        !calendar_parse_timestamp(text, cell->length, &instant)) {
        note(needs, MEASURE_NOT_TIMESTAMP, 1, cell);
        return;
    }
    note(needs, text[cell->length - strlen("+00:00")] == '+' ? MEASURE_ZONED : MEASURE_ZONELESS, 1, cell);
    note(needs, MEASURE_NOT_MIDNIGHT, instant.nanos || instant.seconds % SECONDS_PER_DAY, cell);
    measure_fraction(needs, instant.nanos, cell);
    int year = (((text[0] - '0') * 10 + text[1] - '0') * 10 + text[2] - '0') * 10 + text[3] - '0';
    note(needs, MEASURE_YEARS,
         year < 1900 || year > 2299   ? YEARS_ALL
         : year > 2261                ? YEARS_1900_TO_2299
         : year < 1970 || year > 2105 ? YEARS_1900_TO_2261
                                      : YEARS_1970_TO_2105,
         cell);
}

static bool is_uuid(const Cell *cell)
{
    bool alike = cell->length == strlen(UUID_SHAPE);
    for (size_t i = 0; alike && i < cell->length; i++)
        alike = UUID_SHAPE[i] == '-' ? cell->data[i] == '-' : g_ascii_isxdigit(cell->data[i]);
    return alike;
}

static void measure_json(ValueNeeds *needs, bool known, const Cell *cell)
{
    if (!known) {
        g_auto(Buffer) compact = {0};
        note(needs, MEASURE_NOT_JSON, !json_compact(cell->data, cell->length, &compact), cell);
    }
    if (cell->length <= DBL_DIG || needs->amounts[MEASURE_LONG_DIGITS])
        return;
    bool quoted = false;
    for (size_t i = 0, run = 0; i < cell->length; i++) {
        char byte = cell->data[i];
        i += byte == '\\';
        quoted ^= byte == '"';
        run = quoted ? 0 : g_ascii_isdigit(byte) ? run + 1 : byte == '.' ? run : 0;
        note(needs, MEASURE_LONG_DIGITS, run > DBL_DIG, cell);
    }
}

static inline void measure_text(ValueNeeds *needs, const Cell *cell)
{
    const char *end = cell->data + cell->length;
    note(needs, MEASURE_ANY, 1, cell);
    note(needs, MEASURE_BYTES, cell->length, cell);
    if (cell->length > needs->amounts[MEASURE_CHARACTERS]) {
        uint32_t characters = 0;
        for (const char *at = cell->data; at < end; at++)
            characters += (*at & 0xc0) != 0x80;
        note(needs, MEASURE_CHARACTERS, characters, cell);
    }
    if (!needs->amounts[MEASURE_ONLY_DIGITS])
        note(needs, MEASURE_ONLY_DIGITS, cell->length && skip_digits(cell->data, end) == end, cell);
    if (!needs->amounts[MEASURE_NOT_BOOLEAN])
        note(needs, MEASURE_NOT_BOOLEAN,
             !is_text(cell, "true") && !is_text(cell, "false") && !is_text(cell, "1") && !is_text(cell, "0"),
             cell);
    if (!needs->amounts[MEASURE_NOT_UUID])
        note(needs, MEASURE_NOT_UUID, !is_uuid(cell), cell);
}

/* Most values are of one kind, so after the first few there is one test left to make. */
void needs_add(ValueNeeds *needs, TypeKind kind, const Column *column, size_t rows)
{
    for (size_t row = 0; row < (column->stride ? rows : MIN(rows, 1)); row++) {
        const Cell *cell = column_cell(column, row);
        if (cell_is_null(cell))
            continue;
        measure_text(needs, cell);
        bool number = !needs->amounts[MEASURE_NOT_NUMBER] && measure_number(needs, kind, cell);
        if (!needs->amounts[MEASURE_NOT_TIME])
            measure_time(needs, cell);
        if (!needs->amounts[MEASURE_NOT_TIMESTAMP])
            measure_timestamp(needs, cell);
        if (!needs->amounts[MEASURE_NOT_JSON])
            measure_json(needs, number || kind == TYPE_JSON || kind == TYPE_BOOLEAN, cell);
        if (!number && cell->length) {
            note(needs, MEASURE_FINAL_SPACE, cell->data[cell->length - 1] == ' ', cell);
            note(needs, MEASURE_NUL, memchr(cell->data, 0, cell->length) != NULL, cell);
        }
    }
}

char *needs_example(const ValueNeeds *needs, Measure measure)
{
    return needs->amounts[measure]
               ? text_excerpt(needs->examples[measure].text, needs->examples[measure].length)
               : NULL;
}

/* A segment is a SegmentHead and then, for each column, a mask of the measures that aren't 0. Each of those
 * has its amount, and its example behind a length, or AS_FIRST for that of MEASURE_ANY. */
#define AS_FIRST 0xff

typedef struct {
    uint64_t length, rows;
} SegmentHead;

typedef struct {
    const Schema *schema;
    ValueNeeds *columns;
    uint64_t rows;
} NeedsWriter;

static Writer *open_writer(const Schema *schema)
{
    NeedsWriter *writer = g_new(NeedsWriter, 1);
    *writer = (NeedsWriter){schema, g_new0(ValueNeeds, schema->count), 0};
    return (Writer *)writer;
}

static bool write_batch(Writer *opaque, const Batch *batch, Buffer *out G_GNUC_UNUSED,
                        GError **error G_GNUC_UNUSED)
{
    NeedsWriter *writer = (NeedsWriter *)opaque;
    for (size_t i = 0; i < batch->width; i++)
        needs_add(&writer->columns[i], writer->schema->fields[i].type.kind, &batch->columns[i], batch->rows);
    writer->rows += batch->rows;
    return true;
}

static void encode(const ValueNeeds *needs, Buffer *out)
{
    uint32_t mask = 0;
    for (unsigned i = 0; i < MEASURE_COUNT; i++)
        mask |= needs->amounts[i] ? 1U << i : 0;
    buffer_append(out, &mask, sizeof mask);
    for (unsigned i = 0; i < MEASURE_COUNT; i++) {
        size_t size = 1 + (size_t)needs->examples[i].length;
        if (!needs->amounts[i])
            continue;
        buffer_append(out, &needs->amounts[i], sizeof *needs->amounts);
        if (i != MEASURE_ANY && memcmp(&needs->examples[i], &needs->examples[MEASURE_ANY], size) == 0)
            buffer_append_byte(out, (char)AS_FIRST);
        else
            buffer_append(out, &needs->examples[i], size);
    }
}

static void finish_segment(Writer *opaque, Buffer *out, Buffer *index G_GNUC_UNUSED)
{
    const NeedsWriter *writer = (NeedsWriter *)opaque;
    if (!writer->rows)
        return;
    g_auto(Buffer) body = {0};
    for (size_t i = 0; i < writer->schema->count; i++)
        encode(&writer->columns[i], &body);
    buffer_append(out, &(SegmentHead){body.length, writer->rows}, sizeof(SegmentHead));
    buffer_append(out, body.data, body.length);
}

static void close_writer(Writer *writer)
{
    g_free(((NeedsWriter *)writer)->columns);
    g_free(writer);
}

const WriterClass needs_writer = {
    .file_name = "load/",
    .styles = {1, [TYPE_BOOLEAN] = 2, 1, 1, [TYPE_FLOAT] = 3, [TYPE_DOUBLE] = 4, 1, 1, 1, 1,
               1, [TYPE_JSON] = 5, 1},
    .open = open_writer,
    .write = write_batch,
    .finish = finish_segment,
    .close = close_writer,
};

/* The cache has checked the bytes. Returns where the next column starts. */
static const char *merge(ValueNeeds *needs, const char *at)
{
    uint32_t mask, amount;
    memcpy(&mask, at, sizeof mask);
    at += sizeof mask;
    Cell first = {at, 0, 0};
    for (unsigned i = 0; i < MEASURE_COUNT; i++) {
        if (!(mask & 1U << i))
            continue;
        memcpy(&amount, at, sizeof amount);
        uint8_t length = (uint8_t)at[sizeof amount];
        at += sizeof amount + 1;
        Cell example = length == AS_FIRST ? first : (Cell){at, length, 0};
        at += length == AS_FIRST ? 0 : length;
        first = i == MEASURE_ANY ? example : first;
        note(needs, (Measure)i, amount, &example);
    }
    return at;
}

ValueNeeds *needs_read(Content *stream, size_t width, uint64_t *rows, const Cancel *cancel, GError **error)
{
    g_autofree ValueNeeds *columns = g_new0(ValueNeeds, width + 1);
    g_auto(Buffer) body = {0};
    SegmentHead head;
    *rows = 0;
    for (uint64_t offset = 0; offset < content_size(stream); offset += sizeof head + head.length) {
        if (!content_read(stream, offset, &head, sizeof head, cancel, error) ||
            !content_read(stream, offset + sizeof head, buffer_reserve(&body, head.length), head.length,
                          cancel, error))
            return NULL;
        *rows += head.rows;
        const char *at = body.data;
        for (size_t i = 0; i < width; i++)
            at = merge(&columns[i], at);
    }
    return g_steal_pointer(&columns);
}
