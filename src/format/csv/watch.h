/* Noticing rows that may not be data. The header, where files were joined, is skipped. A total at the end
 * stays a row, but the report says why sums double or columns become strings. */
#pragma once

#include "format/csv/scan.h"

typedef struct {
    bool ends_with_total; /* the rows so far do */
    bool repeats_header;
} CsvWatch;

/* Takes the rows that are exactly the reader's names out of `rows`. */
void csv_watch_drop_headers(CsvWatch *watch, Reader *reader, CsvRows *rows);

void csv_watch_batch(CsvWatch *watch, const Batch *batch);

/* For when the object's last row has been read. */
void csv_watch_finish(CsvWatch *watch, Reader *reader);
