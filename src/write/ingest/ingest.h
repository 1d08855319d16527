/* Landing a stream of records in time directories, through a spool that survives outages and kills. */
#pragma once

#include "settings/settings.h"
#include "store/store.h"

typedef struct {
    Store *destination;
    const TableSettings *settings;
    int input;
    const Cancel *stop; /* ends the reading; what has been read is still uploaded */
    const char *spool_directory;
    uint64_t spool_size, object_size; /* the latter of raw input */
    uint64_t interval, flush_time;    /* seconds */
    GTimeZone *zone;
    const char *time_format;
    /* For another thread to watch. */
    _Atomic uint64_t records;

    /* Set by the run. */
    uint64_t rejected, objects;
    char *rejects_directory; /* the caller frees it */
} Ingest;

/* First takes up what earlier runs left in the spool. If the input is that of such a run, or repeats it, it
 * goes on where that stopped. Fails if records are left that couldn't be uploaded; they stay for the next
 * run. */
bool ingest_run(Ingest *ingest, GError **error);
