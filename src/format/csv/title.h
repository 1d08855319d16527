/* Telling title lines from rows. */
#pragma once

#include "format/csv/sample.h"

/* How many of the sample's rows are title lines. If any are, the row after them is a header. */
size_t title_count(const Sample *sample);
