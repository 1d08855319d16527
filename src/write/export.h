/* A normalized copy of a table, laid out for cluster engines: key=value directories of parts, and
 * _schema.json.
 *
 * Until the last part is in place, _schema.json says that the copy is unfinished, and lakemount refuses to
 * read it. An earlier export in the same place is replaced; anything else there is never touched. */
#pragma once

#include "stream/view.h"
#include "write/part.h"

typedef struct {
    const View *view; /* checked */
    Store *destination;
    const PartFormat *format;
    uint64_t part_size; /* before gzip */
    uint64_t memory;
    /* For another thread to watch. */
    _Atomic uint64_t rows, parts;
} Export;

/* Fails with ERROR_CHANGED if the view has gone stale; it can be run again with a new one. */
bool export_run(Export *export, const Cancel *cancel, GError **error);
