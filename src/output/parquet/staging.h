/* Staged rows: what a small object is rendered to for data.parquet, in place of a row group of its own.
 *
 * They are its cells, compressed. Row groups are then written from the staged rows of several objects, so a
 * new object costs no download of those that share its group. */
#pragma once

#include "output/writer.h"

/* Writes a small segment as staged rows, and a larger one just as parquet_writer does. */
extern const WriterClass parquet_staging_writer;

/* From a segment's index: about the bytes of its staged rows before compression, or 0 if it holds anything
 * else. */
size_t staged_weight(GBytes *index);

/* Reads staged rows. Zero-initialise. */
typedef struct {
    Buffer text;
    size_t position;
    Buffer room;
} StagedRows;

/* False if the bytes are damaged. The index has a weight. */
bool staged_rows_load(StagedRows *rows, const void *data, size_t length, GBytes *index);

/* A batch without rows is the end. */
Batch staged_rows_next(StagedRows *rows, size_t width);
void staged_rows_clear(StagedRows *rows);
