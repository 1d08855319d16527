/* What an object's first rows are: titles, the header, further rows of the header, and then the table. */
#pragma once

#include "format/csv/sample.h"

/* The first rows, as one separator splits them. */
typedef struct {
    Sample sample;
    size_t titles; /* the sample's first rows */
    bool header;   /* the row after them gives the names */
    bool doubtful; /* it may as well be a row */
    bool recurs;   /* likewise, but the table's other objects may tell */
    size_t width;
} CsvHead;

static inline void csv_head_clear(CsvHead *head)
{
    sample_clear(&head->sample);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsvHead, csv_head_clear)

/* Sets all but `sample` and `width`. */
void header_find(CsvHead *head, const ReaderRequest *request);

/* Sets `first_row` to the sample's first row of data, past any units. Fails if the head reads two ways that
 * differ in their rows. The sample starts on `line`. */
bool header_settle(const CsvHead *head, const ReaderOptions *options, uint64_t line, size_t *first_row,
                   GError **error);
