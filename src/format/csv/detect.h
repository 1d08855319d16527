/* Working out how a CSV object is written, from its first rows and the settings. */
#pragma once

#include "format/csv/record.h"

typedef struct {
    CsvDialect dialect;
    size_t width;            /* 0 if there are no rows at all */
    size_t least_width;      /* a row may lack the nameless, empty columns after this many */
    size_t start;            /* where in the window the rows start */
    uint64_t line;           /* and on which line */
    bool header_is_no_row;   /* if it comes again, files were joined */
    char named_delimiter[2]; /* that of a sep= line, to which the dialect then points */
} CsvPlan;

/* Fills in the plan, and the reader's schema, layout and notes. May refill the source. */
bool csv_detect(Source *source, const ReaderRequest *request, Reader *reader, CsvPlan *plan, GError **error);

/* source_refill for a record that starts at `consumed`, on `line`. */
bool csv_refill(Source *source, const CsvDialect *dialect, size_t consumed, uint64_t line, bool in_quotes,
                GError **error);
