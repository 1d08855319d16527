/* An index is all varints: for each row group its rows, then for each chunk its two sizes, that of its
 * dictionary page and the length of its statistics, which follow. It holds no names and no offsets, so a
 * segment may be renamed or moved. */
#include "output/parquet/footer.h"

#include "output/parquet/thrift_out.h"

/* Not the package's version, so that a new release gives the same bytes. Readers parse this. */
#define CREATED_BY "lakemount version 1.0.0"

void parquet_index_add(Buffer *index, uint64_t rows, const ChunkWriter *chunks, size_t count)
{
    g_auto(Buffer) statistics = {0};
    wire_put_number(index, rows);
    for (size_t i = 0; i < count; i++) {
        statistics.length = 0;
        statistics_put(&chunks[i].statistics, chunks[i].stored.physical, &statistics);
        const Pages *dictionary = &chunks[i].dictionary_page, *pages = &chunks[i].pages;
        wire_put_number(index, dictionary->size + pages->size);
        wire_put_number(index, dictionary->plain_size + pages->plain_size);
        wire_put_number(index, dictionary->size);
        wire_put_bytes(index, statistics.data, statistics.length);
    }
}

static uint64_t take_number(Cursor *index)
{
    uint64_t number;
    if (!cursor_varint(index, &number))
        g_error("a Parquet segment's index doesn't match its schema");
    return number;
}

static void put_logical_type(ThriftOut *element, const Type *type, StoredType stored)
{
    ThriftOut choice = thrift_open(element, 10);
    ThriftOut logical = thrift_open(&choice, stored.logical);
    if (stored.logical == LOGICAL_DECIMAL) {
        thrift_put_i32(&logical, 1, type->scale);
        thrift_put_i32(&logical, 2, type->precision);
    } else if (stored.unit) {
        thrift_put_field(&logical, 1, type->kind == TYPE_TIMESTAMPTZ ? WIRE_TRUE : WIRE_FALSE);
        ThriftOut unit = thrift_open(&logical, 2);
        thrift_put_empty(&unit, (unsigned)stored.unit);
        thrift_close(&unit);
    }
    thrift_close(&logical);
    thrift_close(&choice);
}

static void put_element(Buffer *out, const Field *field)
{
    StoredType stored = chunk_stored_type(&field->type);
    ThriftOut element = {out, 0};
    thrift_put_i32(&element, 1, stored.physical);
    if (stored.physical == PHYSICAL_FIXED)
        thrift_put_i32(&element, 2, STORED_FIXED_LENGTH);
    thrift_put_i32(&element, 3, REPETITION_OPTIONAL);
    thrift_put_bytes(&element, 4, field->name, strlen(field->name));
    if (stored.converted != STORED_NO_CONVERTED)
        thrift_put_i32(&element, 6, stored.converted);
    if (stored.logical == LOGICAL_DECIMAL) {
        thrift_put_i32(&element, 7, field->type.scale);
        thrift_put_i32(&element, 8, field->type.precision);
    }
    if (stored.logical != LOGICAL_NONE)
        put_logical_type(&element, &field->type, stored);
    thrift_close(&element);
}

static void put_schema(ThriftOut *file, const Schema *schema)
{
    thrift_put_list(file, 2, WIRE_STRUCT, 1 + schema->count);
    ThriftOut root = {file->out, 0};
    thrift_put_bytes(&root, 4, "schema", strlen("schema"));
    thrift_put_i32(&root, 5, (int32_t)schema->count);
    thrift_close(&root);
    for (size_t i = 0; i < schema->count; i++)
        put_element(file->out, &schema->fields[i]);
}

/* Moves `offset` past the chunk, and returns its size without compression. */
static uint64_t put_chunk(Buffer *out, const Field *field, uint64_t rows, Cursor *index, uint64_t *offset)
{
    uint64_t size = take_number(index);
    uint64_t plain_size = take_number(index);
    uint64_t dictionary_size = take_number(index);
    Cursor statistics = {0};
    cursor_split(index, take_number(index), &statistics);

    ThriftOut chunk = {out, 0};
    thrift_put_i64(&chunk, 2, 0);
    ThriftOut metadata = thrift_open(&chunk, 3);
    thrift_put_i32(&metadata, 1, chunk_stored_type(&field->type).physical);
    thrift_put_list(&metadata, 2, WIRE_I32, dictionary_size ? 3 : 2);
    wire_put_number(out, zigzag_encode(ENCODING_PLAIN));
    if (dictionary_size)
        wire_put_number(out, zigzag_encode(ENCODING_PLAIN_DICTIONARY));
    wire_put_number(out, zigzag_encode(ENCODING_RLE));
    thrift_put_list(&metadata, 3, WIRE_BINARY, 1);
    wire_put_bytes(out, field->name, strlen(field->name));
    thrift_put_i32(&metadata, 4, COMPRESSION_ZSTD);
    thrift_put_i64(&metadata, 5, rows);
    thrift_put_i64(&metadata, 6, plain_size);
    thrift_put_i64(&metadata, 7, size);
    thrift_put_i64(&metadata, 9, *offset + dictionary_size);
    if (dictionary_size)
        thrift_put_i64(&metadata, 11, *offset);
    thrift_put_field(&metadata, 12, WIRE_STRUCT);
    buffer_append(out, statistics.at, cursor_left(&statistics));
    thrift_close(&metadata);
    thrift_close(&chunk);
    *offset += size;
    return plain_size;
}

/* Returns its rows. */
static uint64_t put_group(Buffer *out, const Schema *schema, Cursor *index, uint64_t *offset)
{
    uint64_t rows = take_number(index), start = *offset, plain_size = 0;
    ThriftOut group = {out, 0};
    thrift_put_list(&group, 1, WIRE_STRUCT, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        plain_size += put_chunk(out, &schema->fields[i], rows, index, offset);
    thrift_put_i64(&group, 2, plain_size);
    thrift_put_i64(&group, 3, rows);
    thrift_put_i64(&group, 5, start);
    thrift_put_i64(&group, 6, *offset - start);
    thrift_close(&group);
    return rows;
}

static void put_groups(ThriftOut *file, const Schema *schema, const WrittenSegment *segments, size_t count)
{
    g_auto(Buffer) groups = {0};
    uint64_t rows = 0;
    size_t group_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t length = 0;
        const void *data = segments[i].index ? g_bytes_get_data(segments[i].index, &length) : NULL;
        uint64_t offset = segments[i].offset;
        for (Cursor index = cursor_of(data ? data : "", length); cursor_left(&index); group_count++)
            rows += put_group(&groups, schema, &index, &offset);
    }
    thrift_put_i64(file, 3, rows);
    thrift_put_list(file, 4, WIRE_STRUCT, group_count);
    buffer_append(file->out, groups.data, groups.length);
}

void parquet_write_footer(const Schema *schema, const WrittenSegment *segments, size_t count, Buffer *out)
{
    size_t start = out->length;
    ThriftOut file = {out, 0};
    thrift_put_i32(&file, 1, 1);
    put_schema(&file, schema);
    put_groups(&file, schema, segments, count);
    thrift_put_bytes(&file, 6, CREATED_BY, strlen(CREATED_BY));
    /* Readers trust the statistics only of columns that are said to sort as their type does. */
    thrift_put_list(&file, 7, WIRE_STRUCT, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        ThriftOut order = {out, 0};
        thrift_put_empty(&order, 1);
        thrift_close(&order);
    }
    thrift_close(&file);
    uint32_t length = (uint32_t)(out->length - start);
    buffer_append(out, &length, sizeof length);
    buffer_append_text(out, PARQUET_MAGIC);
}
