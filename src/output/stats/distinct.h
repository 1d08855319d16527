/* How many different values a column has, and which are commonest, in bounded memory.
 *
 * Each value is counted exactly until there are more than `capacity` of them. From then on the rarer half is
 * dropped whenever the table is full (lossy counting), and a HyperLogLog estimates how many there are. */
#pragma once

#include "base/wire.h"

#define DISTINCT_TEXT_MAX 100 /* bytes that are kept of a value */

typedef struct {
    uint64_t hash;
    uint64_t count;  /* 0 in an empty slot. It occurs at least this often, */
    uint64_t missed; /* and at most this much more */
    uint32_t offset; /* of its text in `texts` */
    uint16_t length;
    bool cut; /* the text is only the start of the value */
} CountedValue;

/* Zero-initialise all but the first two to start. */
typedef struct {
    size_t capacity;
    unsigned register_bits; /* 12 gives estimates a standard error of 1.6%, and 10 one of 3.3% */
    CountedValue *slots;
    size_t slot_count, used;
    Buffer texts;
    uint64_t threshold; /* a value that is not in the table occurs at most this often */
    uint8_t *registers; /* the HyperLogLog; NULL while all is exact */
} DistinctValues;

void distinct_clear(DistinctValues *values);

/* Values with equal keys are one, and show as the text that came first. */
void distinct_add(DistinctValues *values, const char *key, size_t key_length, const char *text, size_t length,
                  uint64_t count);

void distinct_encode(DistinctValues *values, Buffer *out);

/* Adds what was encoded under the same `register_bits`. */
void distinct_merge(DistinctValues *values, Wire *wire);

static inline bool distinct_is_exact(const DistinctValues *values)
{
    return !values->registers;
}

uint64_t distinct_count(const DistinctValues *values);

/* Up to `most` CountedValues, commonest first, each of them commoner than any value that was dropped. */
GArray *distinct_commonest(const DistinctValues *values, size_t most);
