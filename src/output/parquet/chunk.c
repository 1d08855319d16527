/* Storing a column's values: by a dictionary while few are distinct, and PLAIN from then on. */
#include "output/parquet/chunk.h"

#include "base/calendar.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/numbers.h"
#include "model/value.h"

#define INT32_DIGITS 9
#define INT64_DIGITS 18

static const StoredType stored_types[TYPE_KIND_COUNT] = {
    [TYPE_NONE] = {PHYSICAL_BYTES, LOGICAL_STRING, CONVERTED_UTF8, 0},
    [TYPE_BOOLEAN] = {PHYSICAL_BOOLEAN, LOGICAL_NONE, STORED_NO_CONVERTED, 0},
    [TYPE_INT64] = {PHYSICAL_INT64, LOGICAL_NONE, STORED_NO_CONVERTED, 0},
    [TYPE_DECIMAL] = {PHYSICAL_FIXED, LOGICAL_DECIMAL, CONVERTED_DECIMAL, 0},
    [TYPE_FLOAT] = {PHYSICAL_FLOAT, LOGICAL_NONE, STORED_NO_CONVERTED, 0},
    [TYPE_DOUBLE] = {PHYSICAL_DOUBLE, LOGICAL_NONE, STORED_NO_CONVERTED, 0},
    [TYPE_DATE] = {PHYSICAL_INT32, LOGICAL_DATE, CONVERTED_DATE, 0},
    [TYPE_TIME] = {PHYSICAL_INT64, LOGICAL_TIME, CONVERTED_TIME_MICROS, UNIT_MICROS},
    [TYPE_TIMESTAMP] = {PHYSICAL_INT64, LOGICAL_TIMESTAMP, CONVERTED_TIMESTAMP_MICROS, UNIT_MICROS},
    [TYPE_TIMESTAMPTZ] = {PHYSICAL_INT64, LOGICAL_TIMESTAMP, CONVERTED_TIMESTAMP_MICROS, UNIT_MICROS},
    [TYPE_BINARY] = {PHYSICAL_BYTES, LOGICAL_NONE, STORED_NO_CONVERTED, 0},
    [TYPE_JSON] = {PHYSICAL_BYTES, LOGICAL_JSON, CONVERTED_JSON, 0},
    [TYPE_STRING] = {PHYSICAL_BYTES, LOGICAL_STRING, CONVERTED_UTF8, 0},
};

Type chunk_widest_type(Type type)
{
    if (type.kind == TYPE_DECIMAL)
        type.precision = type.precision <= INT32_DIGITS   ? INT32_DIGITS
                         : type.precision <= INT64_DIGITS ? INT64_DIGITS
                                                          : LIMIT_DECIMAL_DIGITS;
    if (type_has_clock(type.kind))
        type.scale = 3 * (type.scale > 3 * UNIT_MICROS ? UNIT_NANOS : UNIT_MICROS);
    return type;
}

StoredType chunk_stored_type(const Type *type)
{
    StoredType stored = stored_types[type->kind];
    Type widest = chunk_widest_type(*type);
    if (widest.kind == TYPE_DECIMAL && widest.precision < LIMIT_DECIMAL_DIGITS)
        stored.physical = widest.precision == INT32_DIGITS ? PHYSICAL_INT32 : PHYSICAL_INT64;
    if (stored.unit && widest.scale == 3 * UNIT_NANOS) {
        stored.unit = UNIT_NANOS;
        stored.converted = STORED_NO_CONVERTED;
    }
    return stored;
}

void chunk_writer_init(ChunkWriter *chunk, const Field *field)
{
    *chunk = (ChunkWriter){.field = field, .stored = chunk_stored_type(&field->type)};
    for (unsigned i = 0; field->type.kind == TYPE_DECIMAL && i < field->type.precision; i++)
        chunk->largest = chunk->largest * 10 + 9;
    if (field->type.kind == TYPE_TIME) /* Arrow would read 24:00:00 as 00:00:00 */
        chunk->largest = SECONDS_PER_DAY * number_powers_of_ten[3 * chunk->stored.unit] - 1;
    Physical physical = chunk->stored.physical;
    chunk->coding = physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64 ||
                    (physical == PHYSICAL_BYTES && field->type.kind != TYPE_BINARY);
    if (field->type.kind == TYPE_BINARY || field->type.kind == TYPE_JSON)
        chunk->statistics.bounds = BOUNDS_UNKNOWN;
}

void chunk_writer_clear(ChunkWriter *chunk)
{
    buffer_clear(&chunk->defined);
    buffer_clear(&chunk->values);
    dictionary_clear(&chunk->dictionary);
    pages_clear(&chunk->pages);
    pages_clear(&chunk->dictionary_page);
}

void chunk_writer_stop_coding(ChunkWriter *chunk)
{
    g_auto(Buffer) codes = chunk->values;
    chunk->values = (Buffer){0};
    dictionary_expand(&chunk->dictionary, (uint16_t *)codes.data, codes.length / sizeof(uint16_t),
                      &chunk->values);
    chunk->coding = false;
    if (!chunk->coded)
        dictionary_clear(&chunk->dictionary);
}

static bool is_too_large(const ChunkWriter *chunk, Int128 value)
{
    return chunk->largest && (value > chunk->largest || value < -chunk->largest);
}

static bool add_wide_decimal(ChunkWriter *chunk, const Cell *cell)
{
    char room[CELL_ROOM];
    Cell text = cell_text(cell, room);
    Int128 value;
    if (!number_parse_decimal(text.data, text.length, chunk->field->type.scale, &value) ||
        is_too_large(chunk, value))
        return false;
    page_put_number(&chunk->values, PHYSICAL_FIXED, value);
    statistics_add_range(&chunk->statistics, value, value);
    return true;
}

static uint16_t *reserve_codes(ChunkWriter *chunk, size_t count)
{
    return (uint16_t *)buffer_reserve(&chunk->values, count * sizeof(uint16_t));
}

static void commit_codes(ChunkWriter *chunk, size_t coded, size_t count)
{
    chunk->values.length += coded * sizeof(uint16_t);
    if (coded < count)
        chunk_writer_stop_coding(chunk);
}

static void store_integers(ChunkWriter *chunk, const int64_t *values, size_t count)
{
    size_t width = page_widths[chunk->stored.physical], done = 0;
    if (chunk->coding) {
        done = dictionary_add_integers(&chunk->dictionary, values, count, width, reserve_codes(chunk, count));
        commit_codes(chunk, done, count);
    }
    /* Each value's upper bytes are overwritten by the next. */
    char *out = buffer_reserve(&chunk->values, (count - done) * width);
    if (width == sizeof *values)
        out = mempcpy(out, values + done, (count - done) * width);
    else
        for (; done < count; done++, out += width)
            memcpy(out, &values[done], sizeof *values);
    buffer_commit(&chunk->values, out);
}

static void mark_defined_up_to(ChunkWriter *chunk, size_t row)
{
    size_t more = row - chunk->defined.length;
    memset(buffer_reserve(&chunk->defined, more), true, more);
    chunk->defined.length = row;
}

/* Counts rows into the open page. If one may be NULL, returns which of them aren't. */
static const char *count_rows(ChunkWriter *chunk, const Column *column, size_t first, size_t rows,
                              bool has_null)
{
    char *defined = NULL;
    size_t nulls = 0;
    if (has_null) {
        mark_defined_up_to(chunk, chunk->rows);
        defined = buffer_reserve(&chunk->defined, rows);
        const Cell *cell = column_cell(column, first);
        for (size_t row = 0, stride = column->stride; row < rows; row++, cell += stride) {
            nulls += cell_is_null(cell);
            defined[row] = (char)!cell_is_null(cell);
        }
        chunk->defined.length += rows;
    }
    chunk->rows += rows;
    chunk->statistics.nulls += nulls;
    chunk->open_size += rows + (rows - nulls) * page_widths[chunk->stored.physical];
    return defined;
}

/* Returns how many rows it could take. */
static size_t add_numbers(ChunkWriter *chunk, const Column *column, size_t first, size_t rows)
{
    const Type *type = &chunk->field->type;
    unsigned scale = type->kind == TYPE_DECIMAL ? type->scale : 3 * chunk->stored.unit;
    int64_t values[DICTIONARY_AT_ONCE];
    bool has_null;
    size_t taken = column_numbers(column, first, rows, type->kind, scale, values, &has_null), count = taken;
    const char *defined = count_rows(chunk, column, first, taken, has_null);
    if (defined) {
        count = 0;
        for (size_t i = 0; i < taken; count += (size_t)defined[i++])
            values[count] = values[i];
    }
    if (!count)
        return taken;
    if (type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE)
        statistics_add_reals(&chunk->statistics, values, count, type->kind);
    else
        statistics_add_integers(&chunk->statistics, values, count);
    if (is_too_large(chunk, chunk->statistics.least.integer) ||
        is_too_large(chunk, chunk->statistics.greatest.integer))
        for (size_t row = 0, i = 0;; row++)
            if ((!defined || defined[row]) && is_too_large(chunk, values[i++]))
                return row;
    store_integers(chunk, values, count);
    return taken;
}

static void add_texts(ChunkWriter *chunk, const Column *column, size_t first, size_t rows)
{
    Cell cells[DICTIONARY_AT_ONCE];
    size_t count = 0, size = 0, done = 0;
    const Cell *cell = column_cell(column, first);
    for (size_t stride = column->stride, left = rows; left--; cell += stride) {
        cells[count] = *cell;
        count += !cell_is_null(cell);
        size += cell->length;
    }
    count_rows(chunk, column, first, rows, count < rows);
    size += count * sizeof cell->length;
    chunk->open_size += size;
    if (chunk->coding && count) {
        size_t known = chunk->dictionary.count;
        done = dictionary_add_texts(&chunk->dictionary, cells, count, column->dictionary,
                                    reserve_codes(chunk, count));
        for (Cell added; known < chunk->dictionary.count; statistics_add_text(&chunk->statistics, &added))
            added = dictionary_text(&chunk->dictionary, known++);
        commit_codes(chunk, done, count);
    }
    char *out = buffer_reserve(&chunk->values, done < count ? size : 0);
    for (cell = cells + done; cell < cells + count; cell++) {
        out = copy_with_slack(mempcpy(out, &cell->length, sizeof cell->length), cell->data, cell->length);
        statistics_add_text(&chunk->statistics, cell);
    }
    buffer_commit(&chunk->values, out);
}

static bool add_binary(ChunkWriter *chunk, const Cell *cell)
{
    if (cell->length < 2 || cell->length % 2)
        return false;
    uint32_t length = cell->length / 2 - 1;
    chunk->open_size += sizeof length + length;
    char *out = mempcpy(buffer_reserve(&chunk->values, sizeof length + length), &length, sizeof length);
    buffer_commit(&chunk->values, value_copy_binary(out, cell));
    return true;
}

static bool fail_value(const ChunkWriter *chunk, const Cell *cell, GError **error)
{
    g_autofree char *name = text_printable(chunk->field->name, -1);
    g_autofree char *type = type_name(&chunk->field->type);
    g_autofree char *value = cell_excerpt(cell);
    const char *unit = !chunk->stored.unit                ? ""
                       : chunk->stored.unit == UNIT_NANOS ? " in nanoseconds"
                                                          : " in microseconds";
    return fail(error, ERROR_UNSUPPORTED,
                "column %s: Parquet's %s%s can't hold '%s' (set column.%s = string, or read data.csv)", name,
                type, unit, value, name);
}

/* Returns how many rows it could take. */
static size_t add_each(ChunkWriter *chunk, const Column *column, size_t first, size_t rows,
                       bool (*add)(ChunkWriter *, const Cell *))
{
    count_rows(chunk, column, first, rows, true);
    const Cell *cell = column_cell(column, first);
    for (size_t row = 0, stride = column->stride; row < rows; row++, cell += stride)
        if (!cell_is_null(cell) && !add(chunk, cell))
            return row;
    return rows;
}

static size_t add_rows(ChunkWriter *chunk, const Column *column, size_t first, size_t rows)
{
    if (chunk->stored.physical == PHYSICAL_FIXED)
        return add_each(chunk, column, first, rows, add_wide_decimal);
    if (chunk->stored.physical != PHYSICAL_BYTES)
        return add_numbers(chunk, column, first, rows);
    if (chunk->field->type.kind == TYPE_BINARY)
        return add_each(chunk, column, first, rows, add_binary);
    add_texts(chunk, column, first, rows);
    return rows;
}

bool chunk_writer_add(ChunkWriter *chunk, const Column *column, size_t first, size_t end, GError **error)
{
    for (size_t rows; first < end; first += rows) {
        rows = MIN(end - first, DICTIONARY_AT_ONCE);
        size_t taken = add_rows(chunk, column, first, rows);
        if (taken < rows)
            return fail_value(chunk, column_cell(column, first + taken), error);
    }
    return true;
}

void chunk_writer_close_page(ChunkWriter *chunk, PageCompressor *compressor)
{
    size_t count = chunk->values.length / sizeof(uint16_t);
    if (!chunk->rows)
        return;
    /* A dictionary pays only if values repeat. */
    if (chunk->coding && !chunk->coded && count && chunk->dictionary.count > count / 2)
        chunk_writer_stop_coding(chunk);
    bool coded = chunk->coding && count;
    if (chunk->defined.length)
        mark_defined_up_to(chunk, chunk->rows);
    page_put_levels(&compressor->plain, &chunk->defined, chunk->rows);
    if (coded)
        page_put_codes(&compressor->plain, (uint16_t *)chunk->values.data, count, chunk->dictionary.count);
    else if (chunk->stored.physical == PHYSICAL_BOOLEAN)
        page_put_bits(&compressor->plain, &chunk->values);
    else
        buffer_append(&compressor->plain, chunk->values.data, chunk->values.length);
    pages_add(&chunk->pages, compressor, PAGE_DATA, coded ? ENCODING_PLAIN_DICTIONARY : ENCODING_PLAIN,
              chunk->rows);
    /* Writers fall back to PLAIN, but never return, so readers needn't expect that. */
    chunk->coding = coded;
    chunk->coded |= coded;
    chunk->closed_size += chunk->open_size;
    chunk->open_size = chunk->rows = chunk->defined.length = chunk->values.length = 0;
}

void chunk_writer_finish(ChunkWriter *chunk, PageCompressor *compressor)
{
    chunk_writer_close_page(chunk, compressor);
    if (!chunk->coded)
        return;
    buffer_append(&compressor->plain, chunk->dictionary.plain.data, chunk->dictionary.plain.length);
    pages_add(&chunk->dictionary_page, compressor, PAGE_DICTIONARY, ENCODING_PLAIN_DICTIONARY,
              chunk->dictionary.count);
}
