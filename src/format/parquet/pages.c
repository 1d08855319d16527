/* Page headers, checksums and compression. A chunk is fetched from front to back, and each byte once. */
#include "format/parquet/pages.h"

#include <libdeflate.h>

#define NO_CHECKSUM INT64_MIN
#define MAX_HEADER (16 * MIB) /* it may hold whole values, as statistics */
/* Early Java writers left a dictionary's header out of the chunk's length. */
#define UNCOUNTED_HEADER 100

static const ThriftField data_fields[] = {
    {1, THRIFT_NUMBER, offsetof(PageHeader, value_count), NULL},
    {2, THRIFT_NUMBER, offsetof(PageHeader, encoding), NULL},
    {3, THRIFT_NUMBER, offsetof(PageHeader, definition_encoding), NULL},
    {4, THRIFT_NUMBER, offsetof(PageHeader, repetition_encoding), NULL},
    {0},
};

static const ThriftField dictionary_fields[] = {
    {1, THRIFT_NUMBER, offsetof(PageHeader, value_count), NULL},
    {2, THRIFT_NUMBER, offsetof(PageHeader, encoding), NULL},
    {0},
};

static const ThriftField data_v2_fields[] = {
    {1, THRIFT_NUMBER, offsetof(PageHeader, value_count), NULL},
    {4, THRIFT_NUMBER, offsetof(PageHeader, encoding), NULL},
    {5, THRIFT_NUMBER, offsetof(PageHeader, definition_size), NULL},
    {6, THRIFT_NUMBER, offsetof(PageHeader, repetition_size), NULL},
    {7, THRIFT_NUMBER, offsetof(PageHeader, compressed), NULL},
    {0},
};

static const ThriftField header_fields[] = {
    {1, THRIFT_NUMBER, offsetof(PageHeader, type), NULL},
    {2, THRIFT_NUMBER, offsetof(PageHeader, size), NULL},
    {3, THRIFT_NUMBER, offsetof(PageHeader, stored_size), NULL},
    {4, THRIFT_NUMBER, offsetof(PageHeader, checksum), NULL},
    {5, THRIFT_STRUCT, 0, data_fields},
    {7, THRIFT_STRUCT, 0, dictionary_fields},
    {8, THRIFT_STRUCT, 0, data_v2_fields},
    {0},
};

static const BlockCodec codecs[COMPRESSION_COUNT] = {
    [COMPRESSION_NONE] = BLOCK_STORED,   [COMPRESSION_SNAPPY] = BLOCK_SNAPPY,
    [COMPRESSION_GZIP] = BLOCK_GZIP,     [COMPRESSION_LZO] = BLOCK_LZO_HADOOP,
    [COMPRESSION_BROTLI] = BLOCK_BROTLI, [COMPRESSION_LZ4] = BLOCK_LZ4_HADOOP,
    [COMPRESSION_ZSTD] = BLOCK_ZSTD,     [COMPRESSION_LZ4_RAW] = BLOCK_LZ4,
};

bool parquet_pages_start(ParquetPages *pages, const ParquetChunk *chunk, GError **error)
{
    if ((uint64_t)chunk->compression >= COMPRESSION_COUNT)
        return fail(error, ERROR_UNSUPPORTED, "unknown compression codec %" G_GINT64_FORMAT,
                    chunk->compression);
    pages->codec = codecs[chunk->compression];
    pages->offset = chunk->start;
    pages->end = chunk->start + chunk->length;
    pages->window.length = pages->used = 0;
    return true;
}

static bool fetch(ParquetPages *pages, size_t length, Buffer *out, GError **error)
{
    if (!input_read(pages->source->input, pages->offset, buffer_reserve(out, length), length, error))
        return false;
    out->length += length;
    pages->offset += length;
    return true;
}

static bool fail_header(GError **error)
{
    return fail(error, ERROR_BAD_DATA, "a page header is corrupt or missing");
}

static bool parse_header(ParquetPages *pages, PageHeader *header, GError **error)
{
    Buffer *window = &pages->window;
    for (buffer_reserve(window, 0);;) {
        size_t unread = window->length - pages->used;
        Cursor bytes = cursor_of(window->data + pages->used, unread);
        *header = (PageHeader){ABSENT, ABSENT, ABSENT, NO_CHECKSUM, ABSENT, ABSENT, .compressed = true};
        if (thrift_read(&bytes, header_fields, header)) {
            pages->used = window->length - cursor_left(&bytes);
            return true;
        }
        if (pages->offset >= pages->end || unread >= MAX_HEADER)
            return fail_header(error);
        memmove(window->data, window->data + pages->used, unread);
        window->length = unread;
        pages->used = 0;
        if (!fetch(pages, MIN(pages->end - pages->offset, MAX(pages->source->window, unread)), window, error))
            return false;
    }
}

/* Lends the page's stored bytes until the next page of any chunk. */
static bool take_stored(ParquetPages *pages, size_t size, const char **data, GError **error)
{
    PageSource *source = pages->source;
    size_t unread = pages->window.length - pages->used;
    *data = pages->window.data + pages->used;
    pages->used += MIN(size, unread);
    if (size <= unread)
        return true;
    if (pages->offset + (size - unread) > MIN(pages->end + UNCOUNTED_HEADER, source->data_end))
        return fail(error, ERROR_BAD_DATA, "a page is longer than its column chunk");
    source->stored.length = 0;
    buffer_reserve(&source->stored, size);
    buffer_append(&source->stored, *data, unread);
    *data = source->stored.data;
    return fetch(pages, size - unread, &source->stored, error);
}

static bool is_size(int64_t size)
{
    return size >= 0 && size <= INT32_MAX;
}

bool parquet_pages_header(ParquetPages *pages, PageHeader *header, GError **error)
{
    const char *skipped;
    do {
        if (!parse_header(pages, header, error))
            return false;
        if (header->type < 0 || !is_size(header->size) || !is_size(header->stored_size))
            return fail_header(error);
        if (header->type > PAGE_DATA_V2)
            return fail(error, ERROR_UNSUPPORTED, "unknown page type %" G_GINT64_FORMAT, header->type);
        size_t size = (size_t)MAX(header->size, header->stored_size);
        if (size > pages->source->max_block)
            return fail(error, ERROR_LIMIT, "a page has %zu bytes, past the limit of %zu (see --memory)",
                        size, pages->source->max_block);
    } while (header->type == PAGE_INDEX && take_stored(pages, (size_t)header->stored_size, &skipped, error));
    if (header->type == PAGE_INDEX)
        return false;
    return (is_size(header->value_count) && is_size(header->definition_size) &&
            is_size(header->repetition_size) &&
            header->definition_size + header->repetition_size <= MIN(header->size, header->stored_size)) ||
           fail_header(error);
}

bool parquet_pages_hold(PageSource *source, size_t before, size_t after, GError **error)
{
    source->held += after - before;
    if (source->held > source->max_held)
        return fail(error, ERROR_LIMIT,
                    "one page of each column takes more than the limit of %zu bytes (see --memory, and the "
                    "select setting)",
                    source->max_held);
    return allowance_ask(&source->allowance, source->held, error);
}

bool parquet_pages_content(ParquetPages *pages, const PageHeader *header, Buffer *out, GError **error)
{
    PageSource *source = pages->source;
    size_t size = (size_t)header->size, stored_size = (size_t)header->stored_size;
    const char *stored;
    if (!parquet_pages_hold(source, out->length, size, error) ||
        !take_stored(pages, stored_size, &stored, error))
        return false;
    if (header->checksum != NO_CHECKSUM &&
        (uint32_t)header->checksum != libdeflate_crc32(0, stored, stored_size))
        return fail(error, ERROR_BAD_DATA, "a page's checksum is wrong: the file is corrupt");

    if (out->capacity < size || out->capacity > 2 * size + source->window)
        buffer_clear(out);
    out->length = 0;
    buffer_reserve(out, size);
    size_t plain =
        header->compressed ? (size_t)(header->definition_size + header->repetition_size) : stored_size;
    buffer_append(out, stored, plain);
    /* No values may be stored as no bytes, which most codecs wouldn't accept. */
    if (plain < stored_size && plain < size) {
        g_autoptr(GError) cause = NULL;
        if (!block_decode(source->decoder, pages->codec, stored + plain, stored_size - plain, size - plain,
                          size - plain, out, &cause) &&
            !error_is(cause, ERROR_LIMIT)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
    return out->length == size ||
           fail(error, ERROR_BAD_DATA, "a page is corrupt: it doesn't have the size that its header gives");
}
