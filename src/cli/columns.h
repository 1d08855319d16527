/* Text in aligned columns on standard output, for people. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *title;
    bool numeric; /* aligned to the right */
} ColumnHeading;

/* `cells` are strings, row after row. Any bytes are safe in them. */
void columns_print(const ColumnHeading *headings, size_t count, const GPtrArray *cells);
