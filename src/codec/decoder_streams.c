/* The codecs whose libraries read a stream by themselves: zstd, bzip2, xz and LZ4 frames.
 * Each may be several streams, one after the other. */
#include "codec/decoder.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

static bool check_started(bool started, GError **error)
{
    return started || fail(error, ERROR_FAILED, "out of memory");
}

static bool recognize_zstd(const uint8_t *head, size_t length)
{
    /* pzstd starts with a skippable frame. */
    return has_magic(head, length, "\x28\xb5\x2f\xfd", 4) ||
           (length >= 4 &&
            (little_endian(head, 4) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START);
}

static bool open_zstd(Decoder *decoder, GError **error)
{
    if (!check_started((decoder->state = ZSTD_createDCtx()), error))
        return false;
    ZSTD_DCtx_setParameter(decoder->state, ZSTD_d_windowLogMax, (int)g_bit_storage(decoder->memory) - 1);
    return true;
}

static bool step_zstd(Decoder *decoder, Room *room, GError **error)
{
    ZSTD_inBuffer in = {decoder->feed.next, decoder->feed.available, 0};
    ZSTD_outBuffer out = {room->next, (size_t)(room->end - room->next), 0};
    size_t status = ZSTD_decompressStream(decoder->state, &out, &in);
    decoder->dictionary = ZSTD_sizeof_DCtx(decoder->state);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
        return decoder_fail_memory(decoder, error);
    if (ZSTD_isError(status))
        return decoder_fail_corrupt(error, ZSTD_getErrorName(status));
    feed_skip(&decoder->feed, in.pos);
    room->next += out.pos;
    decoder->whole = status == 0;
    return true;
}

static void close_zstd(void *state)
{
    ZSTD_freeDCtx(state);
}

static bool recognize_bzip2(const uint8_t *head, size_t length)
{
    /* After the level comes the mark of a block, or of the end. */
    return length >= 10 && has_magic(head, length, "BZh", 3) &&
           (memcmp(head + 4, "1AY&SY", 6) == 0 || memcmp(head + 4, "\x17\x72\x45\x38\x50\x90", 6) == 0);
}

static bool open_bzip2(Decoder *decoder, GError **error)
{
    decoder->state = g_new0(bz_stream, 1);
    return check_started(BZ2_bzDecompressInit(decoder->state, 0, 0) == BZ_OK, error);
}

static bool step_bzip2(Decoder *decoder, Room *room, GError **error)
{
    bz_stream *stream = decoder->state;
    if (decoder->whole) {
        BZ2_bzDecompressEnd(stream);
        if (!check_started(BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK, error))
            return false;
    }
    stream->next_in = (char *)decoder->feed.next;
    stream->avail_in = (unsigned)decoder->feed.available;
    stream->next_out = room->next;
    stream->avail_out = (unsigned)(room->end - room->next);
    int status = BZ2_bzDecompress(stream);
    if (status != BZ_OK && status != BZ_STREAM_END)
        return check_started(status != BZ_MEM_ERROR, error) && decoder_fail_corrupt(error, NULL);
    feed_skip(&decoder->feed, decoder->feed.available - stream->avail_in);
    room->next = stream->next_out;
    decoder->whole = status == BZ_STREAM_END;
    return true;
}

static void close_bzip2(void *state)
{
    BZ2_bzDecompressEnd(state);
    g_free(state);
}

static bool recognize_xz(const uint8_t *head, size_t length)
{
    return has_magic(head, length, "\3757zXZ", 6);
}

static bool open_xz(Decoder *decoder, GError **error)
{
    decoder->state = g_new0(lzma_stream, 1);
    return check_started(lzma_stream_decoder(decoder->state, decoder->memory, LZMA_CONCATENATED) == LZMA_OK,
                         error);
}

static bool step_xz(Decoder *decoder, Room *room, GError **error)
{
    lzma_stream *stream = decoder->state;
    stream->next_in = decoder->feed.next;
    stream->avail_in = decoder->feed.available;
    stream->next_out = (uint8_t *)room->next;
    stream->avail_out = (size_t)(room->end - room->next);
    lzma_ret status = lzma_code(stream, stream->avail_in ? LZMA_RUN : LZMA_FINISH);
    decoder->dictionary = lzma_memusage(decoder->state);
    if (status == LZMA_MEMLIMIT_ERROR)
        return decoder_fail_memory(decoder, error);
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR)
        return check_started(status != LZMA_MEM_ERROR, error) && decoder_fail_corrupt(error, NULL);
    feed_skip(&decoder->feed, decoder->feed.available - stream->avail_in);
    room->next = (char *)stream->next_out;
    decoder->whole = status == LZMA_STREAM_END;
    return true;
}

static void close_xz(void *state)
{
    lzma_end(state);
    g_free(state);
}

static bool recognize_lz4(const uint8_t *head, size_t length)
{
    return has_magic(head, length, "\x04\x22\x4d\x18", 4);
}

static bool open_lz4(Decoder *decoder, GError **error)
{
    LZ4F_dctx *context = NULL;
    LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
    return check_started((decoder->state = context), error);
}

static bool step_lz4(Decoder *decoder, Room *room, GError **error)
{
    size_t taken = decoder->feed.available, given = (size_t)(room->end - room->next);
    size_t status = LZ4F_decompress(decoder->state, room->next, &given, decoder->feed.next, &taken, NULL);
    if (LZ4F_isError(status))
        return decoder_fail_corrupt(error, LZ4F_getErrorName(status));
    feed_skip(&decoder->feed, taken);
    room->next += given;
    decoder->whole = status == 0;
    return true;
}

static void close_lz4(void *state)
{
    LZ4F_freeDecompressionContext(state);
}

const Codec codec_zstd = {"zstd", recognize_zstd, open_zstd, step_zstd, close_zstd};
const Codec codec_bzip2 = {"bzip2", recognize_bzip2, open_bzip2, step_bzip2, close_bzip2};
const Codec codec_xz = {"xz", recognize_xz, open_xz, step_xz, close_xz};
const Codec codec_lz4 = {"lz4", recognize_lz4, open_lz4, step_lz4, close_lz4};
