/* Text in aligned columns on standard output, for people. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* How many bytes of valid UTF-8 fit in `width` cells of a terminal. */
size_t columns_fit(const char *text, size_t width);

typedef struct {
    const char *title;
    bool numeric; /* aligned to the right */
} ColumnHeading;

/* `cells` are strings, row after row. Any bytes are safe in them. */
void columns_print(const ColumnHeading *headings, size_t count, const GPtrArray *cells);
