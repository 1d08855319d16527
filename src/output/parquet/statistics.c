/* Widening a chunk's bounds, and writing them. */
#include "output/parquet/statistics.h"

#include "model/numbers.h"
#include "output/parquet/pages.h"
#include "output/parquet/thrift_out.h"

void statistics_add_range(ChunkStatistics *statistics, Int128 least, Int128 greatest)
{
    if (statistics->bounds == BOUNDS_EMPTY || least < statistics->least.integer)
        statistics->least.integer = least;
    if (statistics->bounds == BOUNDS_EMPTY || greatest > statistics->greatest.integer)
        statistics->greatest.integer = greatest;
    statistics->bounds = BOUNDS_KNOWN;
}

void statistics_add_integers(ChunkStatistics *statistics, const int64_t *values, size_t count)
{
    int64_t least = values[0], greatest = least;
    /* From both ends, so that half as many comparisons wait for each other. */
    for (size_t low = 0, high = count; low < high--; low++) {
        least = MIN(least, MIN(values[low], values[high]));
        greatest = MAX(greatest, MAX(values[low], values[high]));
    }
    statistics_add_range(statistics, least, greatest);
}

void statistics_add_reals(ChunkStatistics *statistics, const int64_t *values, size_t count, TypeKind kind)
{
    double least = statistics->bounds == BOUNDS_EMPTY ? INFINITY : statistics->least.real;
    double greatest = statistics->bounds == BOUNDS_EMPTY ? -INFINITY : statistics->greatest.real;
    /* Engines disagree on where NaN sorts, and would skip rows that they should find. */
    bool unknown = statistics->bounds == BOUNDS_UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        double value = number_real(values[i], kind);
        least = MIN(least, value);
        greatest = MAX(greatest, value);
        unknown |= isnan(value);
    }
    statistics->least.real = least;
    statistics->greatest.real = greatest;
    statistics->bounds = unknown ? BOUNDS_UNKNOWN : BOUNDS_KNOWN;
}

static int compare(const Cell *cell, const ChunkBound *bound)
{
    return memcmp(cell->data, bound->text, MIN(cell->length, bound->length))
               ?: (int)cell->length - (int)bound->length;
}

static void set_text(ChunkBound *bound, const Cell *cell, uint64_t start)
{
    memcpy(bound->text, cell->data, cell->length);
    bound->length = cell->length;
    bound->start = start;
}

void statistics_compare_text(ChunkStatistics *statistics, const Cell *cell, uint64_t start)
{
    if (statistics->bounds == BOUNDS_EMPTY || compare(cell, &statistics->least) < 0)
        set_text(&statistics->least, cell, start);
    if (statistics->bounds == BOUNDS_EMPTY || compare(cell, &statistics->greatest) > 0)
        set_text(&statistics->greatest, cell, start);
    statistics->bounds = BOUNDS_KNOWN;
}

/* `zero` is what stands for either zero on this side. */
static void put_bound(ThriftOut *out, unsigned id, Physical physical, const ChunkBound *bound, double zero)
{
    g_auto(Buffer) bytes = {0};
    TypeKind real = physical == PHYSICAL_FLOAT    ? TYPE_FLOAT
                    : physical == PHYSICAL_DOUBLE ? TYPE_DOUBLE
                                                  : TYPE_NONE;
    if (physical == PHYSICAL_BYTES)
        buffer_append(&bytes, bound->text, bound->length);
    else
        page_put_number(&bytes, physical,
                        real ? number_of_real(bound->real == 0 ? zero : bound->real, real) : bound->integer);
    thrift_put_bytes(out, id, bytes.data, bytes.length);
}

void statistics_put(const ChunkStatistics *statistics, Physical physical, Buffer *out)
{
    ThriftOut fields = {out, 0};
    thrift_put_i64(&fields, 3, statistics->nulls);
    if (statistics->bounds == BOUNDS_KNOWN) {
        put_bound(&fields, 5, physical, &statistics->greatest, 0.0);
        put_bound(&fields, 6, physical, &statistics->least, -0.0);
    }
    thrift_close(&fields);
}
