/* Reading borrowed bytes without passing their end. A call that returns false found too few bytes, or a
 * number too long for 64 bits. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define VARINT_MAX 10

typedef struct {
    const uint8_t *at, *end;
} Cursor;

static inline Cursor cursor_of(const void *data, size_t length)
{
    return (Cursor){data, (const uint8_t *)data + length};
}

static inline size_t cursor_left(const Cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline bool cursor_starts_with(const Cursor *cursor, const char *text)
{
    return !*text || (cursor_left(cursor) >= strlen(text) && memcmp(cursor->at, text, strlen(text)) == 0);
}

/* Whether what is left is exactly this text. */
static inline bool cursor_is(const Cursor *cursor, const char *text)
{
    return cursor_left(cursor) == strlen(text) && cursor_starts_with(cursor, text);
}

/* Lends the next `length` bytes. */
static inline bool cursor_take(Cursor *cursor, uint64_t length, const uint8_t **data)
{
    if (G_UNLIKELY(length > cursor_left(cursor)))
        return false;
    *data = cursor->at;
    cursor->at += length;
    return true;
}

static inline bool cursor_skip(Cursor *cursor, uint64_t length)
{
    const uint8_t *data;
    return cursor_take(cursor, length, &data);
}

/* Makes the next `length` bytes a cursor of their own. */
static inline bool cursor_split(Cursor *cursor, uint64_t length, Cursor *part)
{
    if (!cursor_take(cursor, length, &part->at))
        return false;
    part->end = cursor->at;
    return true;
}

/* Copies, which also reads a little-endian integer or float. */
static inline bool cursor_read(Cursor *cursor, void *out, size_t length)
{
    const uint8_t *data;
    if (!cursor_take(cursor, length, &data))
        return false;
    memcpy(out, data, length);
    return true;
}

static inline bool cursor_byte(Cursor *cursor, uint8_t *byte)
{
    return cursor_read(cursor, byte, 1);
}

/* Seven bits a byte, the lowest first. */
static inline bool cursor_varint(Cursor *cursor, uint64_t *value)
{
    uint64_t sum = 0;
    const uint8_t *at = cursor->at;
    for (unsigned shift = 0; shift < 64 && at < cursor->end; shift += 7) {
        uint8_t byte = *at++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            cursor->at = at;
            *value = sum;
            return shift < 63 || byte <= 1;
        }
    }
    return false;
}

/* The same for bytes that have eight readable ones after their end. Up to eight bytes take no loop, whose
 * length the CPU would have to guess. */
static inline bool cursor_varint_with_slack(Cursor *cursor, uint64_t *value)
{
    uint64_t word;
    memcpy(&word, cursor->at, sizeof word);
    if (!(word & 0x80)) {
        *value = word & 0x7f;
        return cursor_skip(cursor, 1);
    }
    uint64_t stops = ~word & 0x8080808080808080U;
    if (G_UNLIKELY(!stops))
        return cursor_varint(cursor, value);
    word &= stops ^ (stops - 1);
    word = (word & 0x007f007f007f007fU) | (word & 0x7f007f007f007f00U) >> 1;
    word = (word & 0x00003fff00003fffU) | (word & 0x3fff00003fff0000U) >> 2;
    *value = (word & 0x0fffffffU) | word >> 32 << 28;
    return cursor_skip(cursor, (unsigned)__builtin_ctzll(stops) / 8 + 1);
}

static inline int64_t zigzag_decode(uint64_t value)
{
    return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

static inline uint64_t zigzag_encode(int64_t value)
{
    return (uint64_t)value << 1 ^ (0 - (uint64_t)(value < 0));
}

static inline bool cursor_zigzag(Cursor *cursor, int64_t *value)
{
    uint64_t raw;
    if (!cursor_varint(cursor, &raw))
        return false;
    *value = zigzag_decode(raw);
    return true;
}
