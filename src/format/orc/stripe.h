/* Starting a stripe: its footer, and the plan by which the wanted columns get their bytes.
 *
 * Small stripes are read whole, one after the other. Of a larger one, short streams are read at once,
 * neighbours together, and long ones a chunk at a time, so memory doesn't grow with the stripe. */
#pragma once

#include "format/orc/column.h"
#include "format/orc/tail.h"

/* Zero-initialise, then set the first five. */
typedef struct {
    OrcFile *file;
    OrcColumn *columns;
    OrcContext *context;
    size_t hold_limit; /* stored bytes to keep in memory */
    size_t end;        /* the first stripe that won't be read */

    Buffer held;
    OrcStream footer;
    GArray *places;
    uint64_t expected; /* up to where the input has been told to fetch ahead */
    char *zone;        /* that of context->clock */
} OrcLoader;

/* Points the wanted columns at the streams of this stripe. */
bool orc_loader_start(OrcLoader *loader, size_t stripe, GError **error);
void orc_loader_clear(OrcLoader *loader);
