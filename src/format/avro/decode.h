/* Avro's binary encoding to cells. Strings are borrowed from the block; nested values become JSON. */
#pragma once

#include "format/avro/schema.h"
#include "format/binary/cursor.h"

/* Zero-initialise, then set the first two. */
typedef struct {
    size_t max_record;
    bool julian;
    Arena text;  /* of the last batch */
    Buffer json; /* of the nested value under way */
    Arena scratch;
    size_t weight;     /* bytes that the batch has written or repeated, and values that it has skipped */
    size_t row_weight; /* what that was when the row began */
    size_t column;     /* the one that failed */
} AvroDecoder;

void avro_decoder_clear(AvroDecoder *decoder);

/* Reads up to `*rows` records of the type `row` into `cells`, row after row, and says how many. Cells may
 * be numbers. It stops early once a batch has enough text. The cells of fields that aren't `wanted` are left
 * as they are. After a failure, `*rows` is the number of good rows. */
bool avro_decode_rows(AvroDecoder *decoder, const AvroType *row, const bool *wanted, Cursor *block,
                      Cell *cells, size_t *rows, GError **error);
