/* Whether a row holds the names of the rows below it. */
#pragma once

#include "format/csv/sample.h"

typedef enum { FIRST_ROW_VALUES, FIRST_ROW_NAMES, FIRST_ROW_EITHER } FirstRow;

FirstRow first_row_judge(const Sample *sample, size_t row);

/* Whether a row of text has nothing of a header but its place, and one of its cells recurs below it as values
 * do. */
bool first_row_recurs(const Sample *sample, size_t row);
