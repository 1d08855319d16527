/* One leaf's entries in a row group: for each, its two levels and its cell. */
#pragma once

#include "format/parquet/pages.h"
#include "format/parquet/values.h"

typedef struct {
    const ParquetLeaf *leaf;
    size_t memory; /* its share */
    ParquetPages pages;
    Buffer page, dictionary_page;
    size_t dictionary_cost; /* besides its page */
    ParquetValues values;
    Hybrid definitions, repetitions;
    uint64_t left;    /* entries in the chunk */
    size_t page_left; /* of those, in the current page */
} ParquetColumn;

void parquet_column_init(ParquetColumn *column, const ParquetLeaf *leaf, PageSource *source, size_t memory,
                         size_t max_value);
void parquet_column_clear(ParquetColumn *column);

/* Makes no request. */
bool parquet_column_start(ParquetColumn *column, const ParquetChunk *chunk, GError **error);

/* Lowers `*count`, which is 1 to VALUES_AT_ONCE, to the entries that can be read at once, but not to 0. Loads
 * the next page if need be, which ends the life of earlier cells. The chunk must have entries left. */
bool parquet_column_prepare(ParquetColumn *column, size_t *count, GError **error);

/* No more entries than were prepared. Those without a value get a NULL cell. A column outside any struct or
 * list may be read without its levels, by passing NULL for both. */
bool parquet_column_read(ParquetColumn *column, size_t count, Cell *cells, uint32_t *definitions,
                         uint32_t *repetitions, Arena *arena, GError **error);
