/* The table of codecs, and the loop that drives one. */
#include "codec/decoder.h"

#include "base/limits.h"

#define HEAD_BYTES 512

/* Hadoop's has no magic number, so it comes last. */
static const Codec *const codecs[] = {
    &codec_gzip,   &codec_zstd, &codec_bzip2, &codec_xz,     &codec_lz4,
    &codec_snappy, &codec_zip,  &codec_zlib,  &codec_hadoop,
};

bool decoder_open(Decoder *decoder, Input *input, size_t memory, GError **error)
{
    *decoder = (Decoder){.feed = {.input = input, .end = input_size(input)}, .memory = memory};
    Feed *feed = &decoder->feed;
    if (!feed_fill(feed, HEAD_BYTES, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(codecs) && !decoder->codec; i++)
        if (codecs[i]->recognize(feed->next, MIN(feed->available, HEAD_BYTES)))
            decoder->codec = codecs[i];
    return !decoder->codec || decoder->codec->open(decoder, error) ||
           fail_in(error, "%s", decoder->codec->name);
}

void decoder_clear(Decoder *decoder)
{
    if (decoder->state)
        decoder->codec->close(decoder->state);
    buffer_clear(&decoder->feed.buffer);
}

static bool read_compressed(Decoder *decoder, Room *room, GError **error)
{
    Feed *feed = &decoder->feed;
    while (room->next < room->end && !(decoder->whole && !feed_left(feed))) {
        const char *out = room->next;
        uint64_t left = feed_left(feed);
        if (!feed_fill(feed, 1, error) || !decoder->codec->step(decoder, room, error))
            return false;
        bool stuck = out == room->next && left == feed_left(feed);
        if (stuck && left)
            return decoder_fail_corrupt(error, NULL);
        if (stuck && !decoder->whole)
            return feed_fail_cut(error);
    }
    return true;
}

bool decoder_read(Decoder *decoder, Room *room, GError **error)
{
    if (decoder->codec)
        return read_compressed(decoder, room, error) || fail_in(error, "%s", decoder->codec->name);
    for (size_t length = 1; length && room->next < room->end; room->next += length)
        if (!feed_read(&decoder->feed, room->next, (size_t)(room->end - room->next), &length, error))
            return false;
    return true;
}

bool decoder_fail_corrupt(GError **error, const char *detail)
{
    return detail ? fail(error, ERROR_BAD_DATA, "the data is corrupt: %s", detail)
                  : fail(error, ERROR_BAD_DATA, "the data is corrupt");
}

bool decoder_fail_memory(const Decoder *decoder, GError **error)
{
    return fail(
        error, ERROR_LIMIT,
        "decompressing it needs more than %zu MiB (compress it with a smaller window, or see --memory)",
        decoder->memory / MIB);
}
