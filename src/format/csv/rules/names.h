/* Whether a row of text holds names, in a place where it is expected to hold values: among the rows, or
 * at the top of an object whose writer usually leaves the header out. */
#pragma once

#include "format/csv/plan.h"
#include "format/csv/sample.h"
#include "format/csv/scan.h"

#define NAMES_WEIGHED 32 /* of a row's first cells */

/* What speaks for names. A row of values has none of it, or little for its width. */
typedef struct {
    /* For each cell: one for each side on which its column is spelled otherwise, and two if it is a usual
     * name for a column. */
    size_t points;
    size_t typed; /* columns that hold only numbers or dates below the row */
    bool recurs;  /* a cell recurs in its column, or is one of several usual names there, as only values do */
    bool turns;   /* a column is typed on one side of the row, and text on the other */
} NameEvidence;

/* Weighs a row of the sample against those below it, and against the last rows of `above`. Any name of
 * `header` counts as a usual one. Both may be NULL. */
NameEvidence names_weigh(const Sample *sample, size_t row, const CsvRows *above, const Schema *header);

/* Whether a cell has the look of a number or a date, without parsing it. */
static inline bool names_is_figure(Cell cell)
{
    return cell.length && (g_ascii_isdigit(*cell.data) || *cell.data == '-') &&
           g_ascii_isdigit(cell.data[cell.length - 1]);
}

/* Fails if a row that is not the header is that of a second table. With no blank line above it, that takes
 * most of the header's names in another order or case, or words in all the columns of figures. The column
 * `key` must show it. */
bool names_check_row(const CsvPlan *plan, const CsvRows *rows, size_t row, size_t key, const Schema *header,
                     GError **error);

/* Fails if the text, which follows a blank line, starts with the header of a second table of the same width.
 * One of another width makes bad rows anyway. `above` has the rows before the blank line. */
bool names_check_gap(const CsvDialect *dialect, Text text, const CsvRows *above, const Schema *header,
                     GError **error);
