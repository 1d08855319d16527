/* Staged rows are batches, as in model/batch_wire.h, in one LZ4 block. Their index is a 0, which starts no
 * index of row groups, their weight, and their size before compression. */
#include "output/parquet/staging.h"

#include "base/limits.h"
#include "base/wire.h"
#include "model/batch_wire.h"
#include "model/numbers.h"

#include <lz4.h>

#define MOST_STAGED (2 * MIB)

typedef struct {
    const Schema *schema;
    StagedRows staged;
    size_t weight;
    Writer *parquet; /* once the rows have turned out too many */
} StagingWriter;

static Wire read_index(GBytes *index)
{
    size_t length = 0;
    const char *data = index ? g_bytes_get_data(index, &length) : NULL;
    return length && !*data ? (Wire){data + 1, data + length, false} : (Wire){0};
}

size_t staged_weight(GBytes *index)
{
    Wire wire = read_index(index);
    return wire.at ? wire_number(&wire) : 0;
}

bool staged_rows_load(StagedRows *rows, const void *data, size_t length, GBytes *index)
{
    Wire wire = read_index(index);
    wire_number(&wire);
    size_t size = wire_number(&wire);
    rows->position = rows->text.length = 0;
    if (size > LZ4_MAX_INPUT_SIZE ||
        LZ4_decompress_safe(data, buffer_reserve(&rows->text, size), (int)length, (int)size) != (int)size)
        return false;
    rows->text.length = size;
    return true;
}

Batch staged_rows_next(StagedRows *rows, size_t width)
{
    if (rows->position == rows->text.length)
        return (Batch){0};
    BatchHeader header;
    const char *start = rows->text.data + rows->position;
    memcpy(&header, start, sizeof header);
    rows->position += sizeof header + header.size;
    return batch_wire_take(start + sizeof header, header.rows, width, &rows->room);
}

void staged_rows_clear(StagedRows *rows)
{
    buffer_clear(&rows->text);
    buffer_clear(&rows->room);
    rows->position = 0;
}

static Writer *open_writer(const Schema *schema)
{
    StagingWriter *writer = g_new0(StagingWriter, 1);
    writer->schema = schema;
    return (Writer *)writer;
}

/* Row groups follow from it, so it depends neither on how rows are split into batches, nor on which cells are
 * numbers. */
static size_t weigh(const Schema *schema, const Batch *batch)
{
    size_t weight = batch->rows * schema->count;
    for (size_t i = 0; i < schema->count; i++) {
        bool fixed = type_may_be_number(schema->fields[i].type.kind);
        for (size_t row = 0; row < batch->rows; row++) {
            const Cell *cell = column_cell(&batch->columns[i], row);
            weight += !fixed ? cell->length : cell_is_null(cell) ? 0 : sizeof(int64_t);
        }
    }
    return weight;
}

static bool write_batch(Writer *base, const Batch *batch, Buffer *out, GError **error)
{
    StagingWriter *writer = (StagingWriter *)base;
    size_t width = writer->schema->count;
    if (!writer->parquet) {
        if ((writer->weight += weigh(writer->schema, batch)) <= MOST_STAGED) {
            batch_wire_put(&writer->staged.text, batch, width);
            return true;
        }
        writer->parquet = parquet_writer.open(writer->schema);
        for (Batch earlier; (earlier = staged_rows_next(&writer->staged, width)).rows;)
            if (!parquet_writer.write(writer->parquet, &earlier, out, error))
                return false;
        staged_rows_clear(&writer->staged);
    }
    return parquet_writer.write(writer->parquet, batch, out, error);
}

static void finish_segment(Writer *base, Buffer *out, Buffer *index)
{
    StagingWriter *writer = (StagingWriter *)base;
    const Buffer *text = &writer->staged.text;
    if (writer->parquet) {
        parquet_writer.finish(writer->parquet, out, index);
    } else if (text->length) {
        int room = LZ4_compressBound((int)text->length);
        char *packed = buffer_reserve(out, (size_t)room);
        buffer_commit(out, packed + LZ4_compress_default(text->data, packed, (int)text->length, room));
        buffer_append_byte(index, 0);
        wire_put_number(index, writer->weight);
        wire_put_number(index, text->length);
    }
}

static void close_writer(Writer *base)
{
    StagingWriter *writer = (StagingWriter *)base;
    g_clear_pointer(&writer->parquet, parquet_writer.close);
    staged_rows_clear(&writer->staged);
    g_free(writer);
}

const WriterClass parquet_staging_writer = {
    .open = open_writer,
    .write = write_batch,
    .finish = finish_segment,
    .close = close_writer,
};
