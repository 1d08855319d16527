/* One of ORC's streams of bytes, decompressed a chunk at a time as it is read. */
#pragma once

#include "codec/block.h"
#include "format/binary/cursor.h"
#include "store/input.h"

#define ORC_CHUNK_HEADER 3

/* What the streams of one file share. */
typedef struct {
    Input *input;
    BlockCodec codec;
    size_t chunk_size; /* the most that one chunk holds */
    BlockDecoder *decoder;
    Buffer chunk; /* stored bytes on their way to the decoder */
} OrcStorage;

/* Zero-initialised, it is empty. */
typedef struct {
    Cursor bytes; /* ready to be read, with BUFFER_SLACK after them */
    OrcStorage *storage;
    uint64_t offset, end; /* the stored bytes that are still to come */
    const uint8_t *held;  /* those bytes, if they are in memory */
    uint8_t header[ORC_CHUNK_HEADER];
    bool has_header; /* it came with the chunk before */
    Buffer window;
} OrcStream;

/* Points the stream at other stored bytes. `held` is NULL, or lends them with BUFFER_SLACK after. */
void orc_stream_start(OrcStream *stream, OrcStorage *storage, uint64_t offset, uint64_t length,
                      const void *held);
void orc_stream_clear(OrcStream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrcStream, orc_stream_clear)

bool orc_stream_refill(OrcStream *stream, size_t length, GError **error);

/* Makes `length` bytes ready, or all that are left. Bytes that were lent before become invalid. */
static inline bool orc_stream_fill(OrcStream *stream, size_t length, GError **error)
{
    return G_LIKELY(cursor_left(&stream->bytes) >= length) || orc_stream_refill(stream, length, error);
}

#define orc_fail_short(error) fail(error, ERROR_BAD_DATA, "a stream ends too soon: the file is corrupt")

/* Lends exactly `length` bytes. */
static inline bool orc_stream_take(OrcStream *stream, size_t length, const uint8_t **data, GError **error)
{
    return orc_stream_fill(stream, length, error) &&
           (cursor_take(&stream->bytes, length, data) || orc_fail_short(error));
}

/* Makes the whole stream ready. More than `limit` bytes is ERROR_LIMIT. */
bool orc_stream_load(OrcStream *stream, size_t limit, GError **error);
