/* Summing up batches, and encoding and merging the results. */
#include "output/stats/summary.h"

#include "base/calendar.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "model/sortkey.h"

#include <malloc.h>
#include <math.h>

/* Values that are counted one by one: in all columns together, and the most and fewest in each. */
#define COUNTED_VALUES 32768
#define MOST_COUNTED 4000
#define FEWEST_COUNTED 30
#define WIDE_COLUMNS 500 /* past this, estimates get less memory */

Summary *summary_new(const Schema *schema)
{
    Summary *summary = g_new(Summary, 1);
    *summary = (Summary){schema, 0, g_new0(ColumnSummary, schema->count + 1)};
    for (size_t i = 0; i < schema->count; i++)
        summary->columns[i].distinct =
            (DistinctValues){.capacity = CLAMP(COUNTED_VALUES / schema->count, FEWEST_COUNTED, MOST_COUNTED),
                             .register_bits = schema->count > WIDE_COLUMNS ? 10 : 12};
    return summary;
}

static void column_clear(ColumnSummary *column)
{
    g_free(column->least.key.data);
    g_free(column->greatest.key.data);
    distinct_clear(&column->distinct);
    histogram_clear(&column->histogram);
    *column = (ColumnSummary){0};
}

void summary_free(Summary *summary)
{
    for (size_t i = 0; i < summary->schema->count; i++)
        column_clear(&summary->columns[i]);
    g_free(summary->columns);
    /* The next one may be another thread's, which takes nothing from this one's heap. */
    if (summary->schema->count > WIDE_COLUMNS)
        malloc_trim(0);
    g_free(summary);
}

uint64_t summary_distinct(const ColumnSummary *column)
{
    return MIN(distinct_count(&column->distinct), column->values);
}

/* Takes the value if it lies beyond the bound, in the direction of `sign`. */
static void extend(ValueBound *bound, int sign, const Buffer *key, const Cell *text, bool cut)
{
    int order = bound->key.length ? sortkey_compare(key, &bound->key) : sign;
    if (!order)
        order = cut - bound->cut;
    if (sign > 0 ? order <= 0 : order >= 0)
        return;
    size_t size = key->length + text->length;
    if (size > bound->key.capacity)
        bound->key.data = g_realloc(bound->key.data, (bound->key.capacity = size) + BUFFER_SLACK);
    bound->text = (Buffer){mempcpy(bound->key.data, key->data, bound->key.length = key->length),
                           .length = text->length};
    memcpy(bound->text.data, text->data, text->length);
    bound->cut = cut;
}

/* Where a value lies in a histogram; NaN if nowhere. */
static double position_of(const Cell *cell, TypeKind kind)
{
    double number;
    int32_t days;
    Instant instant;
    if (type_is_number(kind))
        return number_parse_double(cell->data, cell->length, &number) ? number : NAN;
    if (kind == TYPE_DATE)
        return calendar_parse_date(cell->data, cell->length, &days) ? (double)days : NAN;
    if (type_has_clock(kind) && (kind == TYPE_TIME ? calendar_parse_time : calendar_parse_timestamp)(
                                    cell->data, cell->length, &instant))
        return (double)instant.seconds + (double)instant.nanos / NANOS_PER_SECOND;
    return NAN;
}

static void add_value(ColumnSummary *column, TypeKind kind, const Cell *cell, uint64_t count, Buffer *key)
{
    column->values += count;
    Cell start = {cell->data, (uint32_t)text_cut(cell->data, cell->length, SUMMARY_BOUND_MAX), 0};
    key->length = 0;
    sortkey_append(key, kind >= TYPE_BINARY ? &start : cell, kind);
    extend(&column->least, -1, key, &start, start.length < cell->length);
    extend(&column->greatest, 1, key, &start, start.length < cell->length);
    if (kind >= TYPE_BINARY) {
        distinct_add(&column->distinct, cell->data, cell->length, cell->data, cell->length, count);
        return;
    }
    distinct_add(&column->distinct, key->data, key->length, cell->data, cell->length, count);
    double position = position_of(cell, kind);
    if (isfinite(position))
        histogram_add(&column->histogram, position, kind == TYPE_INT64 || kind == TYPE_DATE, count);
}

static Writer *open_writer(const Schema *schema)
{
    return (Writer *)summary_new(schema);
}

static bool write_batch(Writer *writer, const Batch *batch, Buffer *out G_GNUC_UNUSED,
                        GError **error G_GNUC_UNUSED)
{
    Summary *summary = (Summary *)writer;
    g_auto(Buffer) key = {0};
    summary->rows += batch->rows;
    for (size_t i = 0; i < batch->width; i++) {
        const Column *column = &batch->columns[i];
        size_t run = column->stride ? 1 : batch->rows;
        for (size_t row = 0; row < batch->rows; row += run)
            if (!cell_is_null(column_cell(column, row)))
                add_value(&summary->columns[i], summary->schema->fields[i].type.kind,
                          column_cell(column, row), run, &key);
    }
    return true;
}

static void encode_bound(const ValueBound *bound, Buffer *out)
{
    wire_put_bytes(out, bound->key.data, bound->key.length);
    wire_put_bytes(out, bound->text.data, bound->text.length);
    wire_put_number(out, bound->cut);
}

static void finish_segment(Writer *writer, Buffer *out, Buffer *index G_GNUC_UNUSED)
{
    Summary *summary = (Summary *)writer;
    size_t start = out->length;
    uint64_t length = 0;
    buffer_append(out, &length, sizeof length);
    wire_put_number(out, summary->rows);
    for (ColumnSummary *column = summary->columns; column < summary->columns + summary->schema->count;
         column++) {
        wire_put_number(out, column->values);
        if (!column->values)
            continue;
        encode_bound(&column->least, out);
        encode_bound(&column->greatest, out);
        distinct_encode(&column->distinct, out);
        histogram_encode(&column->histogram, out);
        column_clear(column);
    }
    length = out->length - start - sizeof length;
    memcpy(out->data + start, &length, sizeof length);
}

static void close_writer(Writer *writer)
{
    summary_free((Summary *)writer);
}

const WriterClass summary_writer = {
    .file_name = "stats",
    .styles = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13},
    .column_memory = 8 * KIB,
    .open = open_writer,
    .write = write_batch,
    .finish = finish_segment,
    .close = close_writer,
};

static void merge_bound(ValueBound *bound, int sign, Wire *wire)
{
    Buffer key = {0};
    size_t length;
    key.data = (char *)wire_bytes(wire, &key.length);
    const char *text = wire_bytes(wire, &length);
    bool cut = wire_number(wire);
    if (!wire->broken)
        extend(bound, sign, &key, &(Cell){text, (uint32_t)length, 0}, cut);
}

bool summary_merge(Summary *summary, const char *segment, size_t length, GError **error)
{
    Wire wire = {segment, segment + length, false};
    summary->rows += wire_number(&wire);
    for (ColumnSummary *column = summary->columns; column < summary->columns + summary->schema->count;
         column++) {
        uint64_t values = wire_number(&wire);
        if (!values)
            continue;
        column->values += values;
        merge_bound(&column->least, -1, &wire);
        merge_bound(&column->greatest, 1, &wire);
        distinct_merge(&column->distinct, &wire);
        histogram_merge(&column->histogram, &wire);
    }
    return (!wire.broken && wire.at == wire.end) ||
           fail(error, ERROR_FAILED, "a cached summary of the columns is damaged (delete the cache folder)");
}
