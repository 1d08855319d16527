/* A set of row numbers: the rows of one file that are deleted. Zero-initialise to start. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    Buffer runs;
} Positions;

/* In any order. Rows are below 2^63. Fails past a limit on memory. */
bool positions_add(Positions *positions, uint64_t first, uint64_t count, GError **error);

/* Adds the rows of a deletion vector: its magic number, then a 64-bit Roaring bitmap. */
bool positions_add_vector(Positions *positions, const void *data, size_t length, GError **error);

/* The same for one as both formats store it in a file: between its length and its CRC-32. */
bool positions_add_framed_vector(Positions *positions, const void *data, size_t length, GError **error);

/* Call after the last addition. Returns the number of rows. */
uint64_t positions_seal(Positions *positions);

/* Seals a deletion vector, which must have as many rows as its table's metadata says. */
bool positions_seal_vector(Positions *positions, int64_t expected, GError **error);

/* Sets dead[i] for each row first + i that is in the set. */
void positions_mark(const Positions *positions, uint64_t first, size_t count, bool *dead);

void positions_clear(Positions *positions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Positions, positions_clear)
