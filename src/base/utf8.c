/* UTF-8 validation by three nibble look-ups per byte, the method of Keiser and Lemire.
 *
 * The vector code only finds how far the text is surely valid; the portable code finds the exact end. */
#include "base/utf8.h"

#include "base/simd.h"
#include "base/text.h"

#ifdef SIMD_X86
#include <immintrin.h>

/* What can be wrong with two neighbouring bytes. A pair is wrong if all three tables have the same bit. */
enum {
    CUT = 1 << 0,        /* a lead byte, then no continuation */
    STRAY = 1 << 1,      /* ASCII, then a continuation */
    OVERLONG_3 = 1 << 2, /* E0 80..9F */
    PAST_END = 1 << 3,   /* F4..FF 90..BF */
    SURROGATE = 1 << 4,  /* ED A0..BF */
    OVERLONG_2 = 1 << 5, /* C0..C1 80..BF */
    WRONG_4 = 1 << 6,    /* F0 or F5..FF, then 80..8F */
    TWO_TAILS = 1 << 7,  /* two continuations: right only inside a longer character */
    ANY = CUT | STRAY | TWO_TAILS,
    HIGH = ANY | PAST_END | WRONG_4,
    TAIL = STRAY | OVERLONG_2 | TWO_TAILS,
};

/* clang-format off */
static const uint8_t by_first_high[16] = {
    STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, TWO_TAILS, TWO_TAILS, TWO_TAILS, TWO_TAILS,
    CUT | OVERLONG_2, CUT, CUT | OVERLONG_3 | SURROGATE, CUT | PAST_END | WRONG_4};
static const uint8_t by_first_low[16] = {
    ANY | OVERLONG_2 | OVERLONG_3 | WRONG_4, ANY | OVERLONG_2, ANY, ANY, ANY | PAST_END,
    HIGH, HIGH, HIGH, HIGH, HIGH, HIGH, HIGH, HIGH, HIGH | SURROGATE, HIGH, HIGH};
static const uint8_t by_second_high[16] = {
    CUT, CUT, CUT, CUT, CUT, CUT, CUT, CUT, TAIL | OVERLONG_3 | WRONG_4, TAIL | OVERLONG_3 | PAST_END,
    TAIL | SURROGATE | PAST_END, TAIL | SURROGATE | PAST_END, CUT, CUT, CUT, CUT};
/* clang-format on */

SIMD_TARGET_AVX2 static inline __m256i load(const char *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

SIMD_TARGET_AVX2 static inline __m256i look_up(const uint8_t table[16], __m256i nibbles)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)),
                               _mm256_and_si256(nibbles, _mm256_set1_epi8(15)));
}

/* Non-zero where a byte doesn't suit the three before it. */
SIMD_TARGET_AVX2 static inline __m256i faults(const char *at)
{
    __m256i first = load(at - 1);
    __m256i pairs = look_up(by_first_high, _mm256_srli_epi16(first, 4)) & look_up(by_first_low, first) &
                    look_up(by_second_high, _mm256_srli_epi16(load(at), 4));
    __m256i third_or_fourth = _mm256_subs_epu8(load(at - 2), _mm256_set1_epi8(0xe0 - 0x80)) |
                              _mm256_subs_epu8(load(at - 3), _mm256_set1_epi8(0xf0 - 0x80));
    return pairs ^ (third_or_fourth & _mm256_set1_epi8((char)TWO_TAILS));
}

/* How many of the 64-byte blocks come before the first with a fault. Those that aren't ASCII are found first,
 * without a branch, because in most text it can't be predicted which they are. */
SIMD_TARGET_AVX2 static inline size_t count_valid_blocks(const char *data, size_t blocks)
{
    uint64_t mixed = 0;
    for (size_t i = blocks; i-- > 0;) {
        const char *block = data + 64 * i;
        mixed = 2 * mixed + (_mm256_movemask_epi8(load(block) | load(block + 32)) != 0);
    }
    /* An ASCII block is wrong if the one before it leaves a character unfinished. */
    for (mixed = _bzhi_u64(mixed | 1, (unsigned)blocks); mixed;) {
        size_t i = _tzcnt_u64(mixed);
        const char *block = data + 64 * i;
        __m256i found = faults(block) | faults(block + 32);
        if (!_mm256_testz_si256(found, found))
            return i;
        uint64_t unfinished = (uint8_t)(block[61] | block[62] | block[63]) >> 7;
        mixed = _blsr_u64(mixed);
        if (G_UNLIKELY(unfinished))
            mixed = _bzhi_u64(mixed | (uint64_t)2 << i, (unsigned)blocks);
    }
    return blocks;
}

/* From `at`, which has three valid bytes before it, to the start of a character near the first fault. */
SIMD_TARGET_AVX2 static size_t skip_valid(const char *data, size_t at, size_t length)
{
    for (size_t valid = 64; valid == 64; at += 64 * valid)
        valid = count_valid_blocks(data + at, MIN((length - at) / 64, 64));
    do
        at--;
    while ((data[at] & 0xc0) == 0x80);
    return at;
}
#endif

size_t utf8_valid_prefix(const char *data, size_t length)
{
    size_t valid = 0;
#ifdef SIMD_X86
    if (length >= 80 && simd_level() >= SIMD_AVX2 && (valid = text_valid_prefix(data, 8)) >= 3)
        valid = skip_valid(data, valid, length);
#endif
    return valid + text_valid_prefix(data + valid, length - valid);
}
