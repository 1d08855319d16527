/* One column of a row group on its way out: values in, compressed pages and statistics out. */
#pragma once

#include "base/number.h"
#include "model/batch.h"
#include "model/type.h"
#include "output/parquet/dictionary.h"
#include "output/parquet/pages.h"
#include "output/parquet/statistics.h"

#define STORED_NO_CONVERTED (-1)

/* How a type is kept in Parquet. */
typedef struct {
    Physical physical;
    Logical logical;
    int converted;
    int unit; /* of a time or timestamp */
} StoredType;

StoredType chunk_stored_type(const Type *type);
Type chunk_widest_type(Type type); /* that is kept in the same way; it borrows from `type` */

typedef struct {
    const Field *field;
    StoredType stored;
    Int128 largest; /* of a decimal or time */

    /* The open page: a byte for each row, at least up to the last NULL, and its values. These are the
     * dictionary's codes while it is `coding`; else PLAIN, but a byte for a boolean. */
    size_t rows;
    Buffer defined, values;
    bool coding;
    Dictionary dictionary;
    bool coded; /* a closed page refers to the dictionary */
    Pages pages, dictionary_page;
    uint64_t open_size, closed_size; /* of the rows, as if all were PLAIN */

    ChunkStatistics statistics;
} ChunkWriter;

/* Borrows the field. */
void chunk_writer_init(ChunkWriter *chunk, const Field *field);
void chunk_writer_clear(ChunkWriter *chunk);

/* Fails, naming the column, if its stored type can't hold a value exactly. */
bool chunk_writer_add(ChunkWriter *chunk, const Column *column, size_t first, size_t end, GError **error);

/* Makes the open page and all later ones PLAIN. It must be `coding`. */
void chunk_writer_stop_coding(ChunkWriter *chunk);

/* Does nothing if the open page has no rows. */
void chunk_writer_close_page(ChunkWriter *chunk, PageCompressor *compressor);

/* After this, the chunk is its `dictionary_page`, which may be empty, and its `pages`. */
void chunk_writer_finish(ChunkWriter *chunk, PageCompressor *compressor);
