/* The reader of Avro container files: the blocks that start in its slice, a batch at a time. */
#include "base/text.h"
#include "format/avro/container.h"
#include "format/avro/decode.h"
#include "format/formats.h"
#include "model/numbers.h"

typedef struct {
    Reader base;
    const Cancel *cancel;
    AvroContainer container;
    AvroSchema *schema;
    AvroDecoder decoder;
    uint64_t start, end;
    bool started, numbers;

    Cursor block; /* what is left of it */
    uint64_t block_offset, block_rows;
    uint64_t row; /* the next, counted from the start of the slice */

    bool *wanted;
    Cell *cells;
    Column *columns;
} AvroReader;

static bool fail_in_block(const AvroReader *reader, GError **error)
{
    return fail_in(error, "block at byte %" G_GUINT64_FORMAT, reader->block_offset);
}

static bool start_slice(AvroReader *reader, GError **error)
{
    size_t width = reader->base.schema.count, cells = MAX(width * batch_rows_for(width), 1);
    reader->started = true;
    reader->cells = g_new(Cell, cells);
    reader->columns = g_new(Column, width);
    for (size_t i = 0; i < cells; i++)
        reader->cells[i] = cell_null();
    for (size_t i = 0; i < width; i++)
        reader->columns[i] = (Column){reader->cells + i, .stride = width};
    if (!avro_container_seek(&reader->container, reader->start, reader->end, error))
        return false;
    reader->base.first_offset = reader->start ? reader->container.offset : 0;
    return true;
}

/* Leaves block_rows at 0 only at the end of the slice. */
static bool find_rows(AvroReader *reader, GError **error)
{
    while (cancel_check(reader->cancel, error)) {
        if (reader->block_rows)
            return true;
        if (reader->block.at != reader->block.end) {
            error_set(error, ERROR_BAD_DATA, "%zu bytes follow its last row: the file is corrupt",
                      cursor_left(&reader->block));
            return fail_in_block(reader, error);
        }
        reader->block_offset = reader->base.next_offset = reader->container.offset;
        if (reader->block_offset >= reader->end)
            return true;
        if (!avro_container_next(&reader->container, &reader->block_rows, &reader->block, error))
            return fail_in_block(reader, error);
    }
    return false;
}

static bool avro_reader_next(Reader *base, Batch *batch, GError **error)
{
    AvroReader *reader = (AvroReader *)base;
    if ((!reader->started && !start_slice(reader, error)) || !find_rows(reader, error))
        return false;
    size_t rows = MIN(reader->block_rows, batch_rows_for(base->schema.count));
    if (!rows)
        return true;
    if (!avro_decode_rows(&reader->decoder, avro_schema_row(reader->schema), reader->wanted, &reader->block,
                          reader->cells, &rows, error)) {
        g_autofree char *name = text_printable(base->schema.fields[reader->decoder.column].name, -1);
        if (reader->start)
            return fail_in(error, "block at byte %" G_GUINT64_FORMAT ", column %s", reader->block_offset,
                           name);
        return fail_in(error, "row %" G_GUINT64_FORMAT ", column %s", reader->row + rows + 1, name);
    }
    for (size_t i = 0; !reader->numbers && i < base->schema.count; i++)
        if (type_may_be_number(base->schema.fields[i].type.kind))
            cells_spell(reader->cells + i, base->schema.count, rows, &reader->decoder.text);
    *batch = (Batch){
        .rows = rows, .width = base->schema.count, .columns = reader->columns, .first_row = reader->row};
    reader->row += rows;
    reader->block_rows -= rows;
    return true;
}

static void avro_reader_close(Reader *base)
{
    AvroReader *reader = (AvroReader *)base;
    avro_container_clear(&reader->container);
    avro_decoder_clear(&reader->decoder);
    g_clear_pointer(&reader->schema, avro_schema_free);
    g_free(reader->wanted);
    g_free(reader->cells);
    g_free(reader->columns);
    g_free(reader);
}

static bool read_header(AvroReader *reader, Input *input, const ReaderRequest *request, GError **error)
{
    if (!avro_container_open(&reader->container, input, request->max_block, error))
        return fail_in(error, "Avro header");
    reader->container.allowance = request->allowance;
    reader->decoder.julian = reader->container.julian;
    Schema *columns = &reader->base.schema;
    const Buffer *text = &reader->container.schema;
    if (!(reader->schema = avro_schema_parse(text->data, text->length, error)) ||
        !avro_row_describe(avro_schema_row(reader->schema), columns, error))
        return fail_in(error, "Avro schema");
    reader->wanted = g_new(bool, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        reader->wanted[i] = !request->wanted || request->wanted(request->data, &columns->fields[i]);
    return true;
}

Reader *avro_reader_open(Input *input, const ReaderRequest *request, GError **error)
{
    static const ReaderClass class = {avro_reader_next, avro_reader_close};
    AvroReader *reader = g_new0(AvroReader, 1);
    reader->base = (Reader){.class = &class, .rows = -1, .splittable = !request->row_positions};
    g_autoptr(Reader) base = &reader->base;
    reader->cancel = request->cancel;
    reader->numbers = request->numbers;
    reader->decoder.max_record = request->max_record;
    reader->start = request->start;
    reader->end = request->end && base->splittable ? MIN(request->end, input_size(input)) : input_size(input);
    return read_header(reader, input, request, error) ? g_steal_pointer(&base) : NULL;
}
