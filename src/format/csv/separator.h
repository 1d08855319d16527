/* Choosing the separator: each candidate gives a reading of the first rows, and the best one wins. */
#pragma once

#include "format/csv/sample.h"

typedef struct {
    Sample sample;
    size_t titles; /* the sample's first rows */
    bool header;   /* the row after them gives the names */
    size_t width;
} Reading;

static inline void reading_clear(Reading *reading)
{
    sample_clear(&reading->sample);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

/* With a delimiter in the dialect there is only that candidate; with NULL, the usual ones. Borrows the text.
 */
void separator_choose(Reading *best, const CsvDialect *dialect, Text text, const ReaderRequest *request);
