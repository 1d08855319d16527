/* Comparing 16 bytes at once, for short values. Each result has one bit per byte, the first byte lowest.
 * SSE2 is part of every x86-64 processor, so nothing is chosen at run time; elsewhere the compiler maps the
 * same vector code to what the processor has. */
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define LANES 16

typedef unsigned char Lanes __attribute__((vector_size(LANES)));

static inline Lanes lanes_load(const char *bytes)
{
    Lanes lanes;
    memcpy(&lanes, bytes, LANES);
    return lanes;
}

/* From a comparison's result, in which each byte is all ones or all zeros. */
static inline unsigned lanes_bits_portable(Lanes matches)
{
    uint64_t halves[2];
    memcpy(halves, &matches, LANES);
    const uint64_t weights = 0x8040201008040201U, sum = 0x0101010101010101U;
    return (unsigned)((halves[0] & weights) * sum >> 56 | ((halves[1] & weights) * sum >> 56) << 8);
}

static inline unsigned lanes_bits(Lanes matches)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)matches);
#else
    return lanes_bits_portable(matches);
#endif
}

static inline unsigned lanes_between(Lanes lanes, Lanes lowest, Lanes highest)
{
    return lanes_bits((Lanes)(lanes - lowest <= highest - lowest));
}

static inline unsigned lanes_digits(Lanes lanes)
{
    return lanes_bits((Lanes)(lanes - '0' <= 9));
}

/* The bytes that make CSV quote a cell. */
static inline Lanes lanes_csv_special(Lanes lanes)
{
    return (Lanes)((lanes == ',') | (lanes == '"') | (lanes == '\n') | (lanes == '\r'));
}
