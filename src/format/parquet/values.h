/* The values of one page as cells, whatever their encoding, and the dictionary that they may refer to. */
#pragma once

#include "format/parquet/alp.h"
#include "format/parquet/integers.h"
#include "format/parquet/leaf.h"

#define VALUES_AT_ONCE 2048

typedef struct {
    bool present;
    bool converted; /* if not, entries are converted each time they are used, to save memory */
    size_t count;
    size_t longest;        /* in stored bytes */
    const uint8_t *stored; /* for a type of fixed width */
    Cell *cells;           /* if `converted`, or for BYTE_ARRAY */
    Arena text;
    uint64_t name; /* see Column */
} ParquetDictionary;

/* Zero-initialise, and set the first three. */
typedef struct {
    const ParquetLeaf *leaf;
    size_t max_value; /* bytes */
    bool numbers;     /* as in ReaderRequest */
    ParquetDictionary dictionary;
    const struct ParquetEncoding *encoding;
    bool started;
    size_t page_length;
    Cursor input;
    size_t average; /* bytes in a value */
    Hybrid hybrid;
    Delta lengths, prefixes;
    Alp alp;
    size_t stream_length, stream_next; /* BYTE_STREAM_SPLIT */
    Buffer decoded;
    Buffer carried; /* from one read to the next */
} ParquetValues;

void parquet_values_clear(ParquetValues *values);

/* Both borrow `page`, which needs BUFFER_SLACK after it, and may write to it. */

/* Entries are converted now if their text would take no more than about `memory`. */
bool parquet_values_set_dictionary(ParquetValues *values, Cursor page, size_t count, size_t memory,
                                   GError **error);
void parquet_values_drop_dictionary(ParquetValues *values);

/* `count` includes the page's NULLs, and isn't 0. */
bool parquet_values_start(ParquetValues *values, int64_t encoding, Cursor page, size_t count, GError **error);

/* How many of the next `count` values make about `bytes` of text; at least one. */
size_t parquet_values_fit(const ParquetValues *values, size_t count, size_t bytes);

/* At most VALUES_AT_ONCE. The cells last until the next call on `values`, and as long as the arena. */
bool parquet_values_read(ParquetValues *values, size_t count, Cell *cells, Arena *arena, GError **error);
