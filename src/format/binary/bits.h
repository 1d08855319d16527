/* Unpacking runs of integers that have the same number of bits.
 *
 * `data` holds at least bits_size(first + count, width) bytes, followed by BUFFER_SLACK readable ones. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t bits_size(uint64_t count, unsigned width)
{
    return (count * width + 7) / 8;
}

/* How many bits it takes to write `value`. */
static inline unsigned bits_needed(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Each gives values `first` to `first + count - 1`. The width may be 0, and at most that of `out`. */

/* Bytes fill from their lowest bit, as in Parquet. */
void bits_unpack_low32(const uint8_t *data, unsigned width, size_t first, size_t count, uint32_t *out);
void bits_unpack_low64(const uint8_t *data, unsigned width, size_t first, size_t count, uint64_t *out);

/* Bytes fill from their highest bit, as in ORC. */
void bits_unpack_high64(const uint8_t *data, unsigned width, size_t first, size_t count, uint64_t *out);
