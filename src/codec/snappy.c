/* A decoder for raw Snappy blocks. Debian's library calls memmove for each element, and decompression is the
 * largest cost of reading Parquet.
 *
 * A block is its content's length, then literals and matches. The low bits of an element's tag tell which. */
#include "codec/decoders.h"

#include "base/lanes.h"

#include <stdbool.h>

enum { LITERAL, MATCH_NEAR, MATCH_16, MATCH_32 };

#define STEP 32     /* the fast loop copies this much, whatever an element's length */
#define LONGEST 64  /* of a match, or of a literal whose tag holds its length */
#define LONG_TAG 60 /* from here on, a literal's length follows its tag */

typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *start, *out, *out_end;
} Streams;

/* What a tag says. A match's distance is `base` plus the next two bytes under `mask`. A short literal poses
 * as a match that the fast loop accepts, and a long one, like MATCH_32, as one that it leaves alone. */
typedef struct {
    uint32_t length, base, mask;
} Tag;

#define TAG(t)                                                                                               \
    {                                                                                                        \
        (t) % 4 == MATCH_NEAR ? 4 + (t) / 4 % 8 : (t) / 4 + 1,                                               \
            (t) % 4 == MATCH_NEAR                      ? (t) / 32 * 256                                      \
            : (t) % 4 == LITERAL && (t) / 4 < LONG_TAG ? LONGEST                                             \
                                                       : 0,                                                  \
            (t) % 4 == MATCH_NEAR ? 0xff                                                                     \
            : (t) % 4 == MATCH_16 ? 0xffff                                                                   \
                                  : 0                                                                        \
    }
#define TAGS_4(t) TAG(t), TAG((t) + 1), TAG((t) + 2), TAG((t) + 3)
#define TAGS_16(t) TAGS_4(t), TAGS_4((t) + 4), TAGS_4((t) + 8), TAGS_4((t) + 12)
#define TAGS_64(t) TAGS_16(t), TAGS_16((t) + 16), TAGS_16((t) + 32), TAGS_16((t) + 48)

static const Tag tags[256] = {TAGS_64(0), TAGS_64(64), TAGS_64(128), TAGS_64(192)};

/* Loads all before it stores, since the bytes past a match's end may overlap the output. */
static inline void copy_step(uint8_t *out, const uint8_t *from)
{
    Lanes low = lanes_load((const char *)from), high = lanes_load((const char *)from + LANES);
    memcpy(out, &low, LANES);
    memcpy(out + LANES, &high, LANES);
}

/* An element's kind can't be predicted. With the values hidden from it, the compiler makes no branch. */
static inline const uint8_t *choose(size_t kind, const uint8_t *if_literal, const uint8_t *if_match)
{
    __asm__("" : "+r"(kind), "+r"(if_literal), "+r"(if_match));
    return kind == LITERAL ? if_literal : if_match;
}

/* Decodes common elements, for as long as both ends are far. */
static void decode_fast(Streams *streams)
{
    const uint8_t *in = streams->in, *start = streams->start;
    uint8_t *out = streams->out;
    if (streams->in_end - in <= LONGEST || streams->out_end - out <= LONGEST)
        return;
    const uint8_t *in_limit = streams->in_end - LONGEST, *out_limit = streams->out_end - LONGEST;
    do {
        size_t code = *in;
        const Tag *tag = &tags[code];
        uint32_t next;
        memcpy(&next, in + 1, sizeof next);
        size_t length = tag->length, distance = tag->base + (next & tag->mask);
        if (__builtin_expect(distance < length || distance > (size_t)(out - start), 0))
            break;
        const uint8_t *from = choose(code % 4, in + 1, out - distance);
        in = choose(code % 4, in + code / 4 + 2, in + code % 4 + 1);
        copy_step(out, from);
        if (__builtin_expect(length > STEP, 0))
            copy_step(out + STEP, from + STEP);
        out += length;
    } while (in < in_limit && out < out_limit);
    streams->in = in;
    streams->out = out;
}

static bool take_number(Streams *streams, size_t size, size_t *number)
{
    if (size > (size_t)(streams->in_end - streams->in))
        return false;
    *number = 0;
    for (size_t i = 0; i < size; i++)
        *number |= (size_t)*streams->in++ << 8 * i;
    return true;
}

static bool decode_element(Streams *streams)
{
    size_t code = *streams->in++, kind = code % 4, length = tags[code].length, distance;
    size_t room = (size_t)(streams->out_end - streams->out);
    if (kind == LITERAL) {
        if (length > LONG_TAG && !take_number(streams, length - LONG_TAG, &length))
            return false;
        length += code / 4 >= LONG_TAG;
        if (length > room || length > (size_t)(streams->in_end - streams->in))
            return false;
        streams->out = mempcpy(streams->out, streams->in, length);
        streams->in += length;
        return true;
    }
    if (!take_number(streams, kind == MATCH_32 ? 4 : kind, &distance))
        return false;
    distance += tags[code].base;
    if (length > room || !distance || distance > (size_t)(streams->out - streams->start))
        return false;
    /* A match that overlaps itself repeats a pattern, of which each copy doubles what is there. */
    for (size_t step; length; length -= step, distance *= 2) {
        step = length < distance ? length : distance;
        streams->out = mempcpy(streams->out, streams->out - distance, step);
    }
    return true;
}

DecodeResult snappy_decode(const uint8_t *data, size_t length, uint8_t *out, size_t *size)
{
    Streams streams = {data, data + length, out, out, out};
    size_t content = 0, byte = 0x80;
    for (unsigned shift = 0; byte >= 0x80; shift += 7) {
        if (shift > 28 || !take_number(&streams, 1, &byte))
            return DECODE_BROKEN;
        content |= (byte & 0x7f) << shift;
    }
    if (content / LONGEST > length)
        return DECODE_BROKEN;
    size_t room = *size;
    if ((*size = content) > room)
        return DECODE_FULL;
    streams.out_end += content;
    for (decode_fast(&streams); streams.in < streams.in_end; decode_fast(&streams))
        if (!decode_element(&streams))
            return DECODE_BROKEN;
    return streams.out == streams.out_end ? DECODE_DONE : DECODE_BROKEN;
}
