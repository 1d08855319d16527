/* The chunks of a stream: three bytes of header, then content that is compressed or stored. */
#include "format/orc/stream.h"

#include "base/limits.h"
#include "model/batch.h"

#define PLAIN_STEP (64 * KIB)

void orc_stream_start(OrcStream *stream, OrcStorage *storage, uint64_t offset, uint64_t length,
                      const void *held)
{
    *stream = (OrcStream){.bytes = cursor_of(cell_no_text, 0),
                          .storage = storage,
                          .offset = offset,
                          .end = offset + length,
                          .held = held,
                          .window = stream->window};
    stream->window.length = 0;
    if (held && storage->codec == BLOCK_STORED) {
        stream->bytes = cursor_of(held, length);
        stream->offset = stream->end;
    }
}

void orc_stream_clear(OrcStream *stream)
{
    buffer_clear(&stream->window);
    *stream = (OrcStream){0};
}

/* Lends the next chunk's content. Its successor's header is read with it, which halves the reads. */
static bool read_chunk(OrcStream *stream, Cursor *content, bool *compressed, GError **error)
{
    OrcStorage *storage = stream->storage;
    if (stream->end - stream->offset < ORC_CHUNK_HEADER)
        return orc_fail_short(error);
    if (stream->held)
        memcpy(stream->header, stream->held, ORC_CHUNK_HEADER);
    else if (!stream->has_header &&
             !input_read(storage->input, stream->offset, stream->header, ORC_CHUNK_HEADER, error))
        return false;
    size_t header = stream->header[0] | (size_t)stream->header[1] << 8 | (size_t)stream->header[2] << 16;
    size_t length = header / 2;
    uint64_t start = stream->offset + ORC_CHUNK_HEADER;
    if (length > stream->end - start)
        return orc_fail_short(error);
    *compressed = header % 2 == 0;
    stream->offset = start + length;
    if (stream->held) {
        *content = cursor_of(stream->held + ORC_CHUNK_HEADER, length);
        stream->held = content->end;
        return true;
    }
    size_t ahead = MIN(ORC_CHUNK_HEADER, stream->end - stream->offset);
    char *data = buffer_reserve(&storage->chunk, length + ahead);
    if (!input_read(storage->input, start, data, length + ahead, error))
        return false;
    memcpy(stream->header, data + length, ahead);
    stream->has_header = true;
    *content = cursor_of(data, length);
    return true;
}

static bool append_chunk(OrcStream *stream, GError **error)
{
    const OrcStorage *storage = stream->storage;
    Cursor content = {0};
    bool compressed = false;
    if (!read_chunk(stream, &content, &compressed, error))
        return false;
    /* All but the last chunk are full, and with too little room one would be decoded twice. */
    if (stream->offset < stream->end)
        buffer_reserve(&stream->window, MIN(storage->chunk_size, MIB));
    return block_decode(storage->decoder, compressed ? storage->codec : BLOCK_STORED, content.at,
                        cursor_left(&content), 0, storage->chunk_size, &stream->window, error);
}

static bool append_plain(OrcStream *stream, size_t wanted, GError **error)
{
    size_t length = MIN(MAX(wanted, PLAIN_STEP), stream->end - stream->offset);
    if (!input_read(stream->storage->input, stream->offset, buffer_reserve(&stream->window, length), length,
                    error))
        return false;
    stream->offset += length;
    stream->window.length += length;
    return true;
}

bool orc_stream_refill(OrcStream *stream, size_t length, GError **error)
{
    if (stream->offset == stream->end)
        return true;
    Buffer *window = &stream->window;
    size_t kept = cursor_left(&stream->bytes);
    window->length = 0;
    if (window->capacity > 4 * (MAX(length, PLAIN_STEP) + stream->storage->chunk_size)) {
        /* One long value has passed. */
        Buffer large = *window;
        *window = (Buffer){0};
        buffer_append(window, stream->bytes.at, kept);
        buffer_clear(&large);
    } else {
        memmove(buffer_reserve(window, kept), stream->bytes.at, kept);
        window->length = kept;
    }
    bool good = true;
    while (good && window->length < length && stream->offset < stream->end)
        good = stream->storage->codec == BLOCK_STORED ? append_plain(stream, length - window->length, error)
                                                      : append_chunk(stream, error);
    stream->bytes = cursor_of(window->data, window->length);
    return good;
}

bool orc_stream_load(OrcStream *stream, size_t limit, GError **error)
{
    return orc_stream_fill(stream, limit + 1, error) &&
           (cursor_left(&stream->bytes) <= limit ||
            fail(error, ERROR_LIMIT, "its metadata is larger than the limit of %zu bytes", limit));
}
