/* Saying what is wrong with a record, and which settings are likeliest to help. */
#pragma once

#include "format/csv/plan.h"

typedef struct {
    const CsvPlan *plan;
    const ReaderRequest *request;
    bool header;     /* the object has one */
    uint32_t quirks; /* of the rows before it */
    Text text;       /* from its start on */
    const CsvRecord *record;
} BadRow;

char *csv_describe_bad_row(const BadRow *row);

/* Is false, with an error that quotes a line which reads in two ways, and goes on with `doubt`. */
bool csv_refuse_line(uint64_t line, const char *start, const char *end, const char *doubt, GError **error);

/* The start of a row's line, as far as its cells tell it. */
GString *csv_join_cells(const CsvDialect *dialect, const Cell *cells, size_t width);
