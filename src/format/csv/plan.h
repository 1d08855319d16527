/* What detection has found out about a CSV object, for reading any part of it. */
#pragma once

#include "format/csv/escapes.h"

/* What the first rows are like, so that later lines can be told from rows. */
typedef struct {
    bool first_typed;       /* the first column holds numbers, dates or booleans */
    bool ends_in_prose;     /* the last one holds words with spaces, which a line break might cut */
    bool spaced;            /* there are blank lines between rows */
    bool totals_are_values; /* Total is a category, as beside Male and Female */
    bool subtotals_inside;  /* one has its label in the third column, where rows are not usually looked at */
    uint32_t figures; /* a bit for each of the first columns that has a number or a date in the first row */
    size_t least_filled; /* cells that every row fills */
    size_t label_column; /* the first that holds text, or else 0 */
} RowTraits;

typedef struct {
    CsvDialect dialect;
    CsvEscapes escapes;
    RowTraits traits;
    size_t width;            /* 0 if there are no rows at all */
    size_t least_width;      /* a row may lack the nameless, empty columns after this many */
    size_t start;            /* where in the window the rows start */
    uint64_t line;           /* and on which line */
    bool header_is_no_row;   /* if it comes again, files were joined */
    bool refuses_tables;     /* it has a header, and no setting says that the lines below are all rows */
    bool comments_guessed;   /* the dialect's comment is not a setting, so a row may start with it too */
    char named_delimiter[2]; /* that of a sep= line, to which the dialect then points */
    /* The rows of the header below its names, by repeats_hash. */
    uint64_t header_rows[READER_HEADER_ROWS];
    size_t header_row_count;
} CsvPlan;
