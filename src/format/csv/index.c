/* Indexing CSV with 64-bit masks, one bit for each byte of a block.
 *
 * A strip of blocks goes through three passes: making the masks, combining those of several blocks at once,
 * and listing the bits that result. AVX2 and AVX-512 differ only in the first and the last. */
#include "format/csv/index.h"

#ifdef SIMD_X86
#include <immintrin.h>

#define LANES 4
#define STRIP_BLOCKS 32
#define PLACES (1 + STRIP_BLOCKS)
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    uint64_t delimiter, feed, carriage, quote, space;
    uint64_t unusual; /* commas and backslashes */
} Masks;

/* The masks of a run of blocks. Place 0 is for the block before the run. */
typedef struct {
    uint64_t separators[PLACES], feeds[PLACES], carriages[PLACES], quotes[PLACES], spaces[PLACES],
        unusual[PLACES];
    uint64_t quotes_before[PLACES]; /* how many */
    /* Found from the above. */
    uint64_t ends[PLACES], notable[PLACES], faults[PLACES];
} Strip;

typedef uint64_t Lanes __attribute__((vector_size(8 * LANES), aligned(8), may_alias));

typedef Masks Classify(const char *block, char delimiter);
typedef void List(uint32_t *out, uint32_t base, uint64_t bits);

SIMD_TARGET_AVX2 INLINE uint64_t join(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

SIMD_TARGET_AVX2 INLINE __m256i equal(__m256i bytes, char byte)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

SIMD_TARGET_AVX2 INLINE Masks classify_avx2(const char *block, char delimiter)
{
    __m256i low = _mm256_loadu_si256((const __m256i *)block),
            high = _mm256_loadu_si256((const __m256i *)block + 1);
    return (Masks){join(equal(low, delimiter), equal(high, delimiter)),
                   join(equal(low, '\n'), equal(high, '\n')),
                   join(equal(low, '\r'), equal(high, '\r')),
                   join(equal(low, '"'), equal(high, '"')),
                   join(equal(low, ' '), equal(high, ' ')),
                   join(equal(low, ',') | equal(low, '\\'), equal(high, ',') | equal(high, '\\'))};
}

/* Writing a fixed number, some of them junk, is cheaper than a branch on how many there are. */
SIMD_TARGET_AVX2 INLINE void list_avx2(uint32_t *out, uint32_t base, uint64_t bits)
{
    do {
#pragma GCC unroll 10
        for (int i = 0; i < 10; i++, bits = _blsr_u64(bits))
            *(volatile uint32_t *)out++ = base + (uint32_t)_tzcnt_u64(bits); /* or GCC vectorizes it, badly */
    } while (bits);
}

SIMD_TARGET_AVX512 INLINE uint64_t find(__m512i bytes, char byte)
{
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte));
}

SIMD_TARGET_AVX512 INLINE Masks classify_avx512(const char *block, char delimiter)
{
    __m512i bytes = _mm512_loadu_si512(block);
    return (Masks){find(bytes, delimiter), find(bytes, '\n'), find(bytes, '\r'),
                   find(bytes, '"'),       find(bytes, ' '),  find(bytes, ',') | find(bytes, '\\')};
}

SIMD_TARGET_AVX512 INLINE void list_avx512(uint32_t *out, uint32_t base, uint64_t bits)
{
    const __m512i places =
        _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                         0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    __m512i packed = _mm512_maskz_compress_epi8(bits, places), bases = _mm512_set1_epi32((int)base);
    for (int left = __builtin_popcountll(bits);; left -= 16, out += 16) {
        _mm512_storeu_si512(out,
                            _mm512_add_epi32(bases, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed))));
        if (left <= 16)
            break;
        packed = _mm512_alignr_epi32(packed, packed, 4);
    }
}

/* For masks that rarely have more than two bits. */
SIMD_TARGET_AVX2 INLINE uint32_t *list_few(uint32_t *out, uint32_t base, uint64_t bits)
{
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++, bits = _blsr_u64(bits))
            *(volatile uint32_t *)out++ = base + (uint32_t)_tzcnt_u64(bits);
    } while (bits);
    return end;
}

/* Returns the count of quotes, with those of the strip added. */
SIMD_TARGET_AVX2 INLINE uint64_t classify_strip(Strip *strip, const char *text, size_t blocks, char delimiter,
                                                bool quoted, uint64_t quotes, Classify *classify)
{
    for (size_t place = 1; place <= blocks; place++, text += 64) {
        Masks masks = classify(text, delimiter);
        strip->separators[place] = masks.delimiter;
        strip->feeds[place] = masks.feed;
        strip->carriages[place] = masks.carriage;
        strip->quotes[place] = quoted ? masks.quote : 0;
        strip->spaces[place] = masks.space;
        strip->unusual[place] = quoted ? masks.unusual : masks.unusual | masks.quote;
        strip->quotes_before[place] = quotes;
        quotes += quoted ? (uint64_t)__builtin_popcountll(masks.quote) : 0;
    }
    return quotes;
}

SIMD_TARGET_AVX2 INLINE Lanes lanes(const uint64_t *masks)
{
    return *(const Lanes *)masks;
}

/* The bytes that follow those of the masks. */
SIMD_TARGET_AVX2 INLINE Lanes after(const uint64_t *masks)
{
    return lanes(masks) << 1 | lanes(masks - 1) >> 63;
}

/* From each opening quote up to, but without, its closing one. */
SIMD_TARGET_AVX2 INLINE Lanes between_quotes(Lanes quotes, Lanes quotes_before)
{
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2)
        quotes ^= quotes << shift;
    return quotes ^ -(quotes_before & 1);
}

SIMD_TARGET_AVX2 INLINE void combine_strip(Strip *strip, size_t blocks)
{
    for (size_t at = 1; at <= blocks; at += LANES) {
        Lanes quotes = lanes(strip->quotes + at), feeds = lanes(strip->feeds + at);
        Lanes inside = between_quotes(quotes, lanes(strip->quotes_before + at)), was_inside = inside ^ quotes;
        Lanes ends = (lanes(strip->separators + at) | feeds) & ~inside;
        Lanes stops = ends | lanes(strip->carriages + at);
        Lanes starts = after(strip->separators + at) | after(strip->feeds + at),
              closed = after(strip->quotes + at);
        Lanes edges = (lanes(strip->spaces + at) & starts) | (after(strip->spaces + at) & stops);
        *(Lanes *)(strip->ends + at) = ends;
        *(Lanes *)(strip->notable + at) = quotes | (lanes(strip->unusual + at) & ~ends) | edges;
        *(Lanes *)(strip->faults + at) =
            ~was_inside & ((quotes & ~(starts | closed)) | (closed & ~(stops | quotes)) |
                           (after(strip->carriages + at) & ~feeds));
    }
}

/* Returns whether indexing should go on. `marking` says that the field under way has had a notable byte. */
SIMD_TARGET_AVX2 INLINE bool list_strip(CsvIndex *index, const Strip *strip, size_t blocks, uint32_t offset,
                                        size_t wanted, uint64_t *marking, List *list)
{
    uint32_t *row_end = index->row_ends + index->row_count, *marked = index->marked + index->marked_count;
    uint32_t *field_ends = index->field_ends;
    size_t count = index->field_count;
    for (size_t place = 1; place <= blocks && count < wanted; place++, offset += 64) {
        uint64_t ends = strip->ends[place], notable = strip->notable[place], faults = strip->faults[place],
                 sum;
        /* In this sum the carry runs from each notable byte to the end of its field. */
        *marking = __builtin_add_overflow(~ends, (notable & ~ends) | *marking, &sum);
        if (__builtin_expect(faults != 0, 0)) {
            ends &= (faults - 1) & ~faults;
            wanted = 0;
        }
        list(field_ends + count, offset, ends);
        row_end = list_few(row_end, offset, ends & strip->feeds[place]);
        marked = list_few(marked, (uint32_t)count, _pext_u64(sum | notable, ends));
        count += (size_t)__builtin_popcountll(ends);
    }
    index->field_count = count;
    index->row_count = (size_t)(row_end - index->row_ends);
    index->marked_count = (size_t)(marked - index->marked);
    return count < wanted;
}

INLINE void carry_over(Strip *strip)
{
    strip->separators[0] = strip->separators[STRIP_BLOCKS];
    strip->feeds[0] = strip->feeds[STRIP_BLOCKS];
    strip->carriages[0] = strip->carriages[STRIP_BLOCKS];
    strip->quotes[0] = strip->quotes[STRIP_BLOCKS];
    strip->spaces[0] = strip->spaces[STRIP_BLOCKS];
}

SIMD_TARGET_AVX2 INLINE void index_blocks(CsvIndex *index, const char *text, size_t length, char delimiter,
                                          bool quoted, size_t wanted, Classify *classify, List *list)
{
    Strip strip = {.feeds = {UINT64_MAX}};
    uint64_t quotes = 0, marking = 0;
    index->field_count = index->row_count = index->marked_count = 0;
    for (size_t at = 0; at < length; at += 64 * STRIP_BLOCKS) {
        size_t left = length - at, blocks = left < 64 * STRIP_BLOCKS ? left / 64 + 1 : STRIP_BLOCKS;
        quotes = classify_strip(&strip, text + at, blocks, delimiter, quoted, quotes, classify);
        combine_strip(&strip, blocks);
        if (left < 64 * STRIP_BLOCKS)
            strip.faults[blocks] |= (uint64_t)1 << left % 64;
        if (!list_strip(index, &strip, blocks, (uint32_t)at, wanted, &marking, list))
            break;
        carry_over(&strip);
    }
}

SIMD_TARGET_AVX2 static void index_avx2(CsvIndex *index, const char *text, size_t length, char delimiter,
                                        bool quoted, size_t wanted)
{
    if (delimiter == ',' && quoted) /* with constants, the commonest dialect needs fewer comparisons */
        index_blocks(index, text, length, ',', true, wanted, classify_avx2, list_avx2);
    else
        index_blocks(index, text, length, delimiter, quoted, wanted, classify_avx2, list_avx2);
}

SIMD_TARGET_AVX512 static void index_avx512(CsvIndex *index, const char *text, size_t length, char delimiter,
                                            bool quoted, size_t wanted)
{
    if (delimiter == ',' && quoted)
        index_blocks(index, text, length, ',', true, wanted, classify_avx512, list_avx512);
    else
        index_blocks(index, text, length, delimiter, quoted, wanted, classify_avx512, list_avx512);
}

void csv_index(CsvIndex *index, const char *text, size_t length, char delimiter, bool quoted, size_t wanted,
               SimdLevel level)
{
    (level >= SIMD_AVX512 ? index_avx512 : index_avx2)(index, text, length, delimiter, quoted, wanted);
}
#endif
