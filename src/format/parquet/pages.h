/* The pages of one column chunk, in order: fetched, checked and decompressed one at a time. */
#pragma once

#include "base/allowance.h"
#include "codec/block.h"
#include "format/parquet/footer.h"

/* What the chunks of one file share. */
typedef struct {
    Input *input;
    uint64_t data_end;
    BlockDecoder *decoder;
    Buffer stored; /* for a page that is larger than its chunk's window */
    size_t window; /* how many bytes a chunk reads at a time */
    size_t max_block;
    Allowance allowance;
    size_t held, max_held; /* bytes of decompressed pages and of dictionaries, in all chunks */
} PageSource;

/* Counts or sizes are not negative. */
typedef struct {
    int64_t type, size, stored_size, checksum;
    int64_t value_count, encoding;
    int64_t definition_encoding, repetition_encoding;     /* version 1 */
    int64_t definition_size, repetition_size, compressed; /* version 2, where levels are never compressed */
} PageHeader;

/* Zero-initialise, and set the source. */
typedef struct {
    PageSource *source;
    BlockCodec codec;
    uint64_t offset, end; /* of what is yet to be fetched */
    Buffer window;
    size_t used; /* of the window */
} ParquetPages;

/* Makes no request. */
bool parquet_pages_start(ParquetPages *pages, const ParquetChunk *chunk, GError **error);

/* Finds the next data or dictionary page. Call parquet_pages_content before calling this again. */
bool parquet_pages_header(ParquetPages *pages, PageHeader *header, GError **error);

/* Replaces what `out` holds. */
bool parquet_pages_content(ParquetPages *pages, const PageHeader *header, Buffer *out, GError **error);

/* Counts memory against the source's limit, in place of `before`. */
bool parquet_pages_hold(PageSource *source, size_t before, size_t after, GError **error);
