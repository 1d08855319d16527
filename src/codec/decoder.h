/* Decompressing an object that is compressed as a whole. A codec is one row of the table in decoder.c. */
#pragma once

#include "codec/feed.h"

typedef struct Decoder Decoder;

/* Room for output. A step moves `next` past what it wrote, even if it then fails. */
typedef struct {
    char *next, *end;
} Room;

typedef struct {
    const char *name;
    /* Whether an object that starts with these bytes is in this codec. */
    bool (*recognize)(const uint8_t *head, size_t length);
    bool (*open)(Decoder *decoder, GError **error); /* sets `state` */
    /* Takes some input, gives some output, or both, and keeps `whole` up to date. */
    bool (*step)(Decoder *decoder, Room *room, GError **error);
    void (*close)(void *state);
} Codec;

struct Decoder {
    const Codec *codec; /* NULL if the object is not compressed */
    Feed feed;
    size_t memory;     /* the most that a dictionary or block may take */
    size_t dictionary; /* what it does take, in codecs where that can be much */
    bool whole;        /* all that was taken has been given out, and the data may end here */
    void *state;
};

/* Tells the codec by content. Clear the decoder even if this fails. */
bool decoder_open(Decoder *decoder, Input *input, size_t memory, GError **error);
void decoder_clear(Decoder *decoder);

/* Fills the room, unless the data ends or fails first. */
bool decoder_read(Decoder *decoder, Room *room, GError **error);

/* For codecs. Both are always false. */
bool decoder_fail_corrupt(GError **error, const char *detail);
bool decoder_fail_memory(const Decoder *decoder, GError **error);

static inline bool has_magic(const uint8_t *head, size_t length, const char *magic, size_t magic_length)
{
    return length >= magic_length && memcmp(head, magic, magic_length) == 0;
}

static inline uint64_t little_endian(const uint8_t *bytes, size_t count)
{
    uint64_t value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}

extern const Codec codec_gzip, codec_zlib, codec_zip;
extern const Codec codec_zstd, codec_bzip2, codec_xz, codec_lz4;
extern const Codec codec_snappy, codec_hadoop;
