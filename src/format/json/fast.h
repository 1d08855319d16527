/* Short cuts for the commonest JSON: a key where it was last time, and plain strings, numbers and booleans.
 *
 * Each accepts a part of what the tokenizer does, with the same result, and otherwise declines. They read up
 * to BUFFER_SLACK bytes past `end`, but accept only what stops before it. */
#pragma once

#include "model/batch.h"

#define LEAD_MAX 64

/* The text from the end of one value to the start of the next, such as `,"name":`, or to the record's end. */
typedef struct {
    char text[LEAD_MAX];
    uint64_t mask; /* a bit for each byte; 0 if there is no prediction */
    uint32_t length;
    uint32_t lines; /* that it ends */
} Lead;

#ifdef __SSE2__

#include <emmintrin.h>

static inline __m128i fast_load(const char *at)
{
    return _mm_loadu_si128((const __m128i *)at);
}

static inline uint32_t fast_equal(__m128i bytes, char byte)
{
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)));
}

static inline uint64_t fast_same(const char *one, const char *other)
{
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(fast_load(one), fast_load(other))) |
           (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(fast_load(one + 16), fast_load(other + 16))) << 16;
}

static inline bool fast_lead(const Lead *lead, const char *at, const char *end)
{
    uint64_t same = fast_same(lead->text, at);
    if (G_UNLIKELY(lead->length > 32))
        same |= fast_same(lead->text + 32, at + 32) << 32;
    return !(lead->mask & ~same) && lead->mask && lead->length < end - at;
}

/* Backslashes and control characters. */
static inline uint32_t fast_specials(__m128i bytes)
{
    __m128i low = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(0x1f)), bytes);
    return (uint32_t)_mm_movemask_epi8(_mm_or_si128(low, _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
}

static inline const char *fast_string(const char *start, const char *end, Cell *cell)
{
    uint32_t commas = 0;
    for (const char *at = start; at < end; at += 32) {
        __m128i low = fast_load(at), high = fast_load(at + 16);
        uint32_t quotes = fast_equal(low, '"') | fast_equal(high, '"') << 16, inside = quotes ^ (quotes - 1);
        if ((fast_specials(low) | fast_specials(high) << 16) & inside)
            return NULL;
        commas |= (fast_equal(low, ',') | fast_equal(high, ',') << 16) & inside;
        if (quotes) {
            at += __builtin_ctz(quotes);
            *cell = cell_span(start, at, CELL_JSON_STRING | (commas ? 0 : CELL_CSV_PLAIN));
            return at + 1;
        }
    }
    return NULL;
}

static inline uint32_t fast_digits(const char *at)
{
    __m128i shifted = _mm_add_epi8(fast_load(at), _mm_set1_epi8(0x7f - '9'));
    return (uint32_t)_mm_movemask_epi8(_mm_cmpgt_epi8(shifted, _mm_set1_epi8(0x7f - 10)));
}

static inline const char *fast_number(const char *start, Cell *cell)
{
    unsigned sign = *start == '-';
    uint64_t others = ~(uint64_t)(fast_digits(start) | sign);
    if (G_UNLIKELY(!(others & (others - 1) & 0xffff)))
        others &= ~((uint64_t)fast_digits(start + 16) << 16);
    unsigned length = (unsigned)__builtin_ctzll(others);
    if (length == sign || (start[sign] == '0' && length > sign + 1))
        return NULL;
    if (start[length] == '.') {
        length = (unsigned)__builtin_ctzll(others & (others - 1));
        if (start[length - 1] == '.')
            return NULL;
    }
    if (length >= 32 || (start[length] | 0x20) == 'e')
        return NULL;
    *cell = cell_span(start, start + length, CELL_JSON_LITERAL | CELL_CSV_PLAIN);
    return start + length;
}

static inline const char *fast_word(const char *at, Cell *cell)
{
    if (*at == 'n') {
        *cell = cell_null();
        return memcmp(at, "null", 4) == 0 ? at + 4 : NULL;
    }
    /* Without a branch on which of the two it is, which can't be predicted. */
    size_t is_false = *at == 'f';
    *cell = cell_span(at, at + 4 + is_false, CELL_JSON_LITERAL | CELL_CSV_PLAIN);
    return memcmp(at + is_false, &"truealse"[4 * is_false], 4) == 0 ? at + 4 + is_false : NULL;
}

/* The end of the value at `at`, or NULL. */
G_ALWAYS_INLINE static inline const char *fast_value(const char *at, const char *end, Cell *cell)
{
    const char *stop = *at == '"'   ? fast_string(at + 1, end, cell)
                       : *at <= '9' ? fast_number(at, cell)
                                    : fast_word(at, cell);
    return stop && stop < end ? stop : NULL;
}

#else

static inline bool fast_lead(const Lead *lead, const char *at, const char *end)
{
    return lead->mask && lead->length < end - at && memcmp(lead->text, at, lead->length) == 0;
}

static inline const char *fast_value(G_GNUC_UNUSED const char *at, G_GNUC_UNUSED const char *end,
                                     G_GNUC_UNUSED Cell *cell)
{
    return NULL;
}

#endif
