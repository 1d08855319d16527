/* What the three files of the CSV reader share: reader.c, window.c and fill.c. */
#pragma once

#include "format/csv/rules/repeats.h"
#include "format/csv/rules/totals.h"

typedef struct {
    Reader base;
    Source *source;
    ReaderRequest request;
    CsvPlan plan;
    size_t at;    /* where in the window the next record starts */
    uint64_t end; /* records that start here or later are another slice's */
    /* Places in the window: the end of what isn't held back, and the two parts of a CsvTail. */
    size_t visible, closing, footer;
    CsvRows rows;
    Column *columns;
    SimdLevel level;
    size_t reach; /* rows to ask of the fast path; few where rows are irregular, so that it wastes little */
    unsigned pause;
    /* In a table of one column, blank lines are NULLs if a row comes before them and another after. */
    bool after_row;
    uint64_t undecided_blanks;
    unsigned gaps;
    uint64_t gap_end; /* the line after the last blank one, or the header */
    bool comments_noted;
    HeaderRepeats repeats;
    Totals totals; /* without a plan if they are rows */
} CsvReader;

static inline bool csv_is_sliced(const CsvReader *reader)
{
    return reader->base.splittable && (reader->request.start || reader->request.end);
}

static inline bool csv_is_finished(const CsvReader *reader)
{
    const Source *source = reader->source;
    return source->offset + reader->at >= reader->end || (source->at_end && reader->at == source->length);
}

/* For a new window. The first looks at its backslashes, which may change the dialect. The second says how
 * much of it may be read, and where its tail is if it ends the object. */
bool csv_window_survey(CsvReader *reader, GError **error);
bool csv_window_plan(CsvReader *reader, GError **error);

/* Moves the window on to a record that it doesn't hold whole, and does both. No row may point into it. */
bool csv_window_move(CsvReader *reader, CsvStatus status, const CsvRecord *record, GError **error);

/* Reads a batch into `rows`. Last rows that may be totals get one of their own, for which `closing` is set.
 */
bool csv_fill_rows(CsvReader *reader, bool *closing, GError **error);
