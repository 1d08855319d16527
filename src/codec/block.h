/* Decompressing whole blocks, for Parquet pages, ORC chunks and Avro blocks. For one thread at a time. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum {
    BLOCK_STORED,
    BLOCK_DEFLATE, /* raw */
    BLOCK_GZIP,    /* one or more members, or a zlib stream */
    BLOCK_SNAPPY,  /* raw */
    BLOCK_ZSTD,
    BLOCK_LZ4,        /* a raw block */
    BLOCK_LZ4_HADOOP, /* Parquet's old LZ4: Hadoop's framing, an LZ4 frame, or a raw block */
    BLOCK_LZO,        /* raw LZO1X */
    BLOCK_LZO_HADOOP,
    BLOCK_BROTLI,
    BLOCK_BZIP2,
    BLOCK_XZ,
} BlockCodec;

/* Keeps the libraries' contexts between blocks. */
typedef struct BlockDecoder BlockDecoder;

BlockDecoder *block_decoder_new(void);
void block_decoder_free(BlockDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockDecoder, block_decoder_free)

/* Appends the block's content to `out`. `expected` is its length if the format tells, else 0; the caller
 * checks what came. More than `limit` bytes is ERROR_LIMIT. */
bool block_decode(BlockDecoder *decoder, BlockCodec codec, const void *data, size_t length, size_t expected,
                  size_t limit, Buffer *out, GError **error);
