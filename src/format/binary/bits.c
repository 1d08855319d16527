/* Bit unpacking by one unaligned load for each value. */
#include "format/binary/bits.h"

#include <string.h>

#define ONE_LOAD_BITS 57 /* what eight bytes hold at any bit offset */

static inline uint64_t load(const uint8_t *data)
{
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

void bits_unpack_low32(const uint8_t *data, unsigned width, size_t first, size_t count, uint32_t *out)
{
    uint64_t mask = ((uint64_t)1 << width) - 1;
    size_t bit = first * width, i = 0;
    for (; 4 * width <= ONE_LOAD_BITS && i + 4 <= count; i += 4, bit += (size_t)4 * width) {
        uint64_t word = load(data + bit / 8) >> bit % 8;
        out[i] = (uint32_t)(word & mask);
        out[i + 1] = (uint32_t)((word >>= width) & mask);
        out[i + 2] = (uint32_t)((word >>= width) & mask);
        out[i + 3] = (uint32_t)(word >> width & mask);
    }
    for (; i < count; i++, bit += width)
        out[i] = (uint32_t)(load(data + bit / 8) >> bit % 8 & mask);
}

void bits_unpack_low64(const uint8_t *data, unsigned width, size_t first, size_t count, uint64_t *out)
{
    uint64_t mask = width ? UINT64_MAX >> (64 - width) : 0;
    for (size_t i = 0, bit = first * width; i < count; i++, bit += width) {
        uint64_t word = load(data + bit / 8) >> bit % 8;
        if (width > ONE_LOAD_BITS)
            word |= (uint64_t)data[bit / 8 + 8] << 56 << (8 - bit % 8);
        out[i] = word & mask;
    }
}

void bits_unpack_high64(const uint8_t *data, unsigned width, size_t first, size_t count, uint64_t *out)
{
    if (!width) {
        memset(out, 0, count * sizeof *out);
        return;
    }
    for (size_t i = 0, bit = first * width; i < count; i++, bit += width) {
        uint64_t word = __builtin_bswap64(load(data + bit / 8)) << bit % 8;
        if (width > ONE_LOAD_BITS)
            word |= (uint64_t)data[bit / 8 + 8] >> (8 - bit % 8);
        out[i] = word >> (64 - width);
    }
}
