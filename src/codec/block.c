/* Whole-block decompression. Each codec decodes into a fixed room, and is tried again if that was too small.
 */
#include "codec/block.h"

#include "base/limits.h"
#include "codec/decoders.h"

#include <brotli/decode.h>
#include <bzlib.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

struct BlockDecoder {
    struct libdeflate_decompressor *deflate;
    ZSTD_DCtx *zstd;
};

typedef struct {
    const uint8_t *data;
    size_t length;
    uint8_t *out;
    size_t size; /* of the room; once DECODE_DONE, of the content */
} Block;

typedef DecodeResult (*Decode)(BlockDecoder *decoder, Block *block);

static DecodeResult result_of(bool done, bool full)
{
    return done ? DECODE_DONE : full ? DECODE_FULL : DECODE_BROKEN;
}

static DecodeResult decode_stored(G_GNUC_UNUSED BlockDecoder *decoder, Block *block)
{
    if (block->length > block->size)
        return DECODE_FULL;
    block->size = block->length;
    if (block->length)
        memcpy(block->out, block->data, block->length);
    return DECODE_DONE;
}

static struct libdeflate_decompressor *inflater(BlockDecoder *decoder)
{
    if (!decoder->deflate && !(decoder->deflate = libdeflate_alloc_decompressor()))
        g_error("out of memory");
    return decoder->deflate;
}

/* Bytes may follow the stream: some Avro writers leave most of a zlib checksum there. */
static DecodeResult decode_deflate(BlockDecoder *decoder, Block *block)
{
    enum libdeflate_result result = libdeflate_deflate_decompress(
        inflater(decoder), block->data, block->length, block->out, block->size, &block->size);
    return result_of(result == LIBDEFLATE_SUCCESS, result == LIBDEFLATE_INSUFFICIENT_SPACE);
}

static DecodeResult decode_gzip(BlockDecoder *decoder, Block *block)
{
    size_t read = 0, written = 0;
    do {
        size_t used, made;
        bool gzip = read < block->length && block->data[read] == 0x1f;
        enum libdeflate_result result =
            (gzip ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
                inflater(decoder), block->data + read, block->length - read, block->out + written,
                block->size - written, &used, &made);
        if (result != LIBDEFLATE_SUCCESS)
            return result_of(false, result == LIBDEFLATE_INSUFFICIENT_SPACE);
        read += used;
        written += made;
    } while (read < block->length);
    block->size = written;
    return DECODE_DONE;
}

static DecodeResult decode_snappy(G_GNUC_UNUSED BlockDecoder *decoder, Block *block)
{
    return snappy_decode(block->data, block->length, block->out, &block->size);
}

static DecodeResult decode_zstd(BlockDecoder *decoder, Block *block)
{
    if (!decoder->zstd && !(decoder->zstd = ZSTD_createDCtx()))
        g_error("out of memory");
    block->size = ZSTD_decompressDCtx(decoder->zstd, block->out, block->size, block->data, block->length);
    return result_of(!ZSTD_isError(block->size),
                     ZSTD_getErrorCode(block->size) == ZSTD_error_dstSize_tooSmall);
}

static DecodeResult decode_lz4(G_GNUC_UNUSED BlockDecoder *decoder, Block *block)
{
    const char *data = (const char *)block->data;
    int length = (int)block->length, room = (int)block->size;
    int made = LZ4_decompress_safe(data, (char *)block->out, length, room);
    block->size = (size_t)made;
    /* LZ4 has one error for both failures, so see whether the content reaches the end of the room. */
    return result_of(made >= 0, made < 0 && LZ4_decompress_safe_partial(data, (char *)block->out, length,
                                                                        room, room) == room);
}

static DecodeResult decode_lz4_frame(Block *block)
{
    LZ4F_dctx *context;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)))
        g_error("out of memory");
    size_t used = block->length, room = block->size;
    size_t more = LZ4F_decompress(context, block->out, &block->size, block->data, &used, NULL);
    LZ4F_freeDecompressionContext(context);
    return result_of(!more && used == block->length, !LZ4F_isError(more) && block->size == room);
}

static DecodeResult decode_lzo(G_GNUC_UNUSED BlockDecoder *decoder, Block *block)
{
    return lzo_decode(block->data, block->length, block->out, &block->size);
}

static bool take_size(const Block *block, size_t *read, size_t *size)
{
    uint32_t big;
    if (block->length - *read < sizeof big)
        return false;
    memcpy(&big, block->data + *read, sizeof big);
    *read += sizeof big;
    *size = GUINT32_FROM_BE(big);
    return true;
}

/* Hadoop writes the size of a piece of content, then the chunks that make it, each after its stored size. */
static DecodeResult decode_hadoop(BlockDecoder *decoder, Block *block, Decode decode)
{
    size_t read = 0, written = 0, piece;
    while (read < block->length) {
        if (!take_size(block, &read, &piece))
            return DECODE_BROKEN;
        while (piece) {
            Block chunk = {.out = block->out + written, .size = piece};
            if (!take_size(block, &read, &chunk.length) || chunk.length > block->length - read)
                return DECODE_BROKEN;
            if (piece > block->size - written)
                return DECODE_FULL;
            chunk.data = block->data + read;
            if (decode(decoder, &chunk) != DECODE_DONE)
                return DECODE_BROKEN;
            read += chunk.length;
            written += chunk.size;
            piece -= chunk.size;
        }
    }
    block->size = written;
    return DECODE_DONE;
}

/* Nothing in a Parquet file says whether its writer used the framing. */
static DecodeResult decode_framed_or_raw(BlockDecoder *decoder, Block *block, Decode decode)
{
    DecodeResult framed = decode_hadoop(decoder, block, decode);
    DecodeResult raw = framed == DECODE_DONE ? framed : decode(decoder, block);
    return raw == DECODE_BROKEN ? framed : raw;
}

static DecodeResult decode_lz4_hadoop(BlockDecoder *decoder, Block *block)
{
    if (block->length >= 4 && memcmp(block->data, "\x04\x22\x4d\x18", 4) == 0)
        return decode_lz4_frame(block);
    return decode_framed_or_raw(decoder, block, decode_lz4);
}

static DecodeResult decode_lzo_hadoop(BlockDecoder *decoder, Block *block)
{
    return decode_framed_or_raw(decoder, block, decode_lzo);
}

static DecodeResult decode_brotli(G_GNUC_UNUSED BlockDecoder *decoder, Block *block)
{
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    if (!state)
        g_error("out of memory");
    size_t room = block->size;
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(state, &block->length, &block->data, &room, &block->out, NULL);
    BrotliDecoderDestroyInstance(state);
    block->size -= room;
    return result_of(result == BROTLI_DECODER_RESULT_SUCCESS && !block->length,
                     result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT);
}

static DecodeResult decode_bzip2(G_GNUC_UNUSED BlockDecoder *decoder, Block *block)
{
    bz_stream stream = {.next_in = (char *)block->data,
                        .avail_in = (unsigned)block->length,
                        .next_out = (char *)block->out,
                        .avail_out = (unsigned)block->size};
    int result;
    do {
        if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK)
            g_error("out of memory");
        result = BZ2_bzDecompress(&stream);
        BZ2_bzDecompressEnd(&stream);
    } while (result == BZ_STREAM_END && stream.avail_in);
    block->size -= stream.avail_out;
    return result_of(result == BZ_STREAM_END, result == BZ_OK && !stream.avail_out);
}

static DecodeResult decode_xz(G_GNUC_UNUSED BlockDecoder *decoder, Block *block)
{
    const uint64_t memory = 128 * MIB; /* twice what the strongest preset needs */
    lzma_stream stream = {
        .next_in = block->data, .avail_in = block->length, .next_out = block->out, .avail_out = block->size};
    if (lzma_stream_decoder(&stream, memory, LZMA_CONCATENATED) != LZMA_OK)
        g_error("out of memory");
    lzma_ret result = lzma_code(&stream, LZMA_FINISH);
    block->size -= stream.avail_out;
    bool full = result == LZMA_OK && !stream.avail_out;
    lzma_end(&stream);
    return result_of(result == LZMA_STREAM_END, full);
}

static const struct {
    const char *name;
    Decode decode;
} codecs[] = {
    [BLOCK_STORED] = {"stored", decode_stored},
    [BLOCK_DEFLATE] = {"deflate", decode_deflate},
    [BLOCK_GZIP] = {"gzip", decode_gzip},
    [BLOCK_SNAPPY] = {"snappy", decode_snappy},
    [BLOCK_ZSTD] = {"zstd", decode_zstd},
    [BLOCK_LZ4] = {"LZ4", decode_lz4},
    [BLOCK_LZ4_HADOOP] = {"LZ4", decode_lz4_hadoop},
    [BLOCK_LZO] = {"LZO", decode_lzo},
    [BLOCK_LZO_HADOOP] = {"LZO", decode_lzo_hadoop},
    [BLOCK_BROTLI] = {"brotli", decode_brotli},
    [BLOCK_BZIP2] = {"bzip2", decode_bzip2},
    [BLOCK_XZ] = {"xz", decode_xz},
};

BlockDecoder *block_decoder_new(void)
{
    return g_new0(BlockDecoder, 1);
}

void block_decoder_free(BlockDecoder *decoder)
{
    if (!decoder)
        return;
    g_clear_pointer(&decoder->deflate, libdeflate_free_decompressor);
    ZSTD_freeDCtx(decoder->zstd);
    g_free(decoder);
}

bool block_decode(BlockDecoder *decoder, BlockCodec codec, const void *data, size_t length, size_t expected,
                  size_t limit, Buffer *out, GError **error)
{
    const char *name = codecs[codec].name;
    limit = MIN(limit, GIB); /* some libraries count in int */
    size_t room = expected ? expected : MIN(MAX(4 * length + KIB, out->capacity - out->length), limit);
    while (room <= limit && length <= GIB) {
        Block block = {data, length, (uint8_t *)buffer_reserve(out, room), room};
        DecodeResult result = codecs[codec].decode(decoder, &block);
        if (result == DECODE_BROKEN)
            return fail(error, ERROR_BAD_DATA, "the %s data is corrupt or cut short", name);
        if (result == DECODE_DONE) {
            out->length += block.size;
            return true;
        }
        if (room == limit)
            break;
        room = MIN(4 * room, limit);
    }
    return fail(error, ERROR_LIMIT, "a %s block holds more than the limit of %zu bytes", name, limit);
}
