/* Noticing rows that may not be data: a total at the end, or the header again where files were joined.
 * They stay rows, but the report says why sums double or columns become strings. */
#pragma once

#include "format/reader.h"

typedef struct {
    bool ends_with_total; /* the rows so far do */
    bool repeats_header;
} CsvWatch;

void csv_watch_batch(CsvWatch *watch, Reader *reader, const Batch *batch);

/* For when the object's last row has been read. */
void csv_watch_finish(CsvWatch *watch, Reader *reader);
