/* The count of NULLs, and the least and greatest value, of a column chunk that is being written. */
#pragma once

#include "base/number.h"
#include "format/parquet/spec.h"
#include "model/batch.h"
#include "model/type.h"

#define LONGEST_BOUND 64 /* a longer string leaves its chunk without a minimum and maximum */

/* The least or greatest value, in the member that suits the type. */
typedef struct {
    Int128 integer;
    double real;
    uint64_t start; /* the text's first bytes, as a number that sorts as they do */
    size_t length;
    char text[LONGEST_BOUND];
} ChunkBound;

/* Zero-initialise. */
typedef struct {
    uint64_t nulls;
    enum { BOUNDS_EMPTY, BOUNDS_KNOWN, BOUNDS_UNKNOWN } bounds;
    ChunkBound least, greatest;
} ChunkStatistics;

/* Values are as in model/numbers.h, and there is at least one. */
void statistics_add_integers(ChunkStatistics *statistics, const int64_t *values, size_t count);
void statistics_add_reals(ChunkStatistics *statistics, const int64_t *values, size_t count, TypeKind kind);
void statistics_add_range(ChunkStatistics *statistics, Int128 least, Int128 greatest);

void statistics_compare_text(ChunkStatistics *statistics, const Cell *cell, uint64_t start);

/* Most text lies between the bounds by its first bytes. */
static inline void statistics_add_text(ChunkStatistics *statistics, const Cell *cell)
{
    uint64_t start =
        cell_first_bytes(cell) & ~(cell->length < sizeof start ? UINT64_MAX >> 8 * cell->length : 0);
    if (cell->length > LONGEST_BOUND)
        statistics->bounds = BOUNDS_UNKNOWN;
    if (statistics->bounds != BOUNDS_UNKNOWN &&
        (start <= statistics->least.start || start >= statistics->greatest.start))
        statistics_compare_text(statistics, cell, start);
}

/* Appends a whole Thrift struct. */
void statistics_put(const ChunkStatistics *statistics, Physical physical, Buffer *out);
