/* Parquet's two encodings of integers, decoded a piece at a time. The input needs BUFFER_SLACK after it.
 * A call that returns false found it malformed or too short. */
#pragma once

#include "format/binary/cursor.h"

/* Runs of one repeated value, and runs of bit-packed values: levels, dictionary indices and booleans. */
typedef struct {
    Cursor input;
    unsigned width; /* at most 32 */
    uint64_t left;  /* in this run */
    uint32_t value;
    const uint8_t *packed; /* NULL in a repeated run */
    size_t next;           /* in `packed` */
    bool high_first;       /* the deprecated BIT_PACKED order */
} Hybrid;

static inline Hybrid hybrid_of(Cursor input, unsigned width)
{
    return (Hybrid){.input = input, .width = width};
}

/* Over bit-packed values that have no run header. The width isn't 0. */
Hybrid hybrid_of_bits(Cursor input, unsigned width, bool high_first);

bool hybrid_read(Hybrid *hybrid, size_t count, uint32_t *out);

/* Passes over the next `count` values if a single run says that all are `value`. */
bool hybrid_skip_equal(Hybrid *hybrid, size_t count, uint32_t value);

/* DELTA_BINARY_PACKED. Sums wrap around, so the low half of a result is right for 32-bit values. */
typedef struct {
    Cursor input;
    uint64_t miniblock_size, miniblock_count;
    uint64_t left; /* values in all */
    bool started;
    uint64_t last, min_delta;
    Cursor widths; /* of the block's remaining miniblocks */
    const uint8_t *packed;
    unsigned width;
    uint64_t next; /* in the miniblock */
} Delta;

/* Moves `input` past all the values. */
bool delta_start(Delta *delta, Cursor *input);
bool delta_read(Delta *delta, size_t count, uint64_t *out);
