/* Indexing CSV with 64-bit masks, one bit for each byte. AVX2 and AVX-512 differ only in how they make the
 * masks and turn them into offsets. */
#include "format/csv/index.h"

#ifdef SIMD_X86
#include <immintrin.h>

#define INLINE static inline __attribute__((always_inline))

typedef struct {
    uint64_t delimiter, feed, carriage, quote, space;
    uint64_t unusual; /* commas and backslashes */
} Masks;

/* What the block before leaves to the next: its last bit of each mask. */
typedef struct {
    uint64_t inside; /* all ones or none */
    uint64_t end, closing, carriage, space, mark;
} Carry;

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

/* The bytes that follow those of the mask. */
INLINE uint64_t after(uint64_t mask, uint64_t *carry)
{
    uint64_t shifted = mask << 1 | *carry;
    *carry = mask >> 63;
    return shifted;
}

/* From each opening quote up to, but without, its closing one. */
SIMD_TARGET_AVX2 INLINE uint64_t between_quotes(uint64_t quotes, Carry *carry)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)quotes), _mm_set1_epi8(-1), 0);
    uint64_t inside = (uint64_t)_mm_cvtsi128_si64(product) ^ carry->inside;
    carry->inside = (uint64_t)((int64_t)inside >> 63);
    return inside;
}

/* The ends of the fields that hold any of `bytes`: in a sum, the carry runs from such a byte to the next end.
 */
INLINE uint64_t ends_after(uint64_t bytes, uint64_t ends, Carry *carry)
{
    uint64_t sum;
    carry->mark = __builtin_add_overflow(~ends, (bytes & ~ends) | carry->mark, &sum);
    return (sum | bytes) & ends;
}

SIMD_TARGET_AVX2 INLINE void index_blocks(CsvIndex *index, const char *text, size_t length, char delimiter,
                                          bool quoted, size_t wanted, Classify *classify, List *list)
{
    Carry carry = {.end = 1};
    uint32_t *field_ends = index->field_ends, *row_end = index->row_ends, *marked = index->marked;
    size_t count = 0;
    for (size_t at = 0; at < length && count < wanted; at += 64) {
        Masks masks = classify(text + at, delimiter);
        uint64_t quotes = quoted ? masks.quote : 0;
        uint64_t inside = between_quotes(quotes, &carry);
        uint64_t ends = (masks.delimiter | masks.feed) & ~inside, carriages = masks.carriage & ~inside;
        uint64_t starts = after(ends, &carry.end), closed = after(quotes & ~inside, &carry.closing);
        uint64_t edges = (masks.space & starts) | (after(masks.space, &carry.space) & (ends | carriages));
        uint64_t marks = ends_after(masks.quote | (masks.unusual & ~ends) | edges, ends, &carry);
        uint64_t faults = (quotes & inside & ~(starts | closed)) | (closed & ~(ends | carriages | quotes)) |
                          (after(carriages, &carry.carriage) & ~masks.feed);
        if (__builtin_expect(faults || length - at < 64, 0)) {
            faults |= length - at < 64 ? (uint64_t)1 << (length - at) : 0;
            ends &= (faults - 1) & ~faults;
            wanted = 0;
        }
        list(field_ends + count, (uint32_t)at, ends);
        row_end = list_few(row_end, (uint32_t)at, ends & masks.feed);
        marked = list_few(marked, (uint32_t)count, _pext_u64(marks, ends));
        count += (size_t)__builtin_popcountll(ends);
    }
    index->field_count = count;
    index->row_count = (size_t)(row_end - index->row_ends);
    index->marked_count = (size_t)(marked - index->marked);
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
