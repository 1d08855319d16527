/* Tables that keep a log of their live files: Iceberg and Delta. */
#pragma once

#include "table/snapshot.h"

/* One state of the table that can still be read. */
typedef struct {
    int64_t id;     /* Iceberg's snapshot id, or Delta's version */
    int64_t millis; /* when it was committed */
} TableVersion;

typedef struct {
    Format format;
    /* Whether a directory is the root of such a table, given its own level. May list one level further. */
    bool (*recognize)(Store *store, const char *directory, const Listing *level, bool *found,
                      const Cancel *cancel, GError **error);
    /* The whole table, sealed: as of `*version`, or as it is now if that is NULL. Reads only metadata.
     * `previous` is an earlier result for the same arguments, or NULL; if nothing has been committed since,
     * it is returned with one more reference. `zone`, or UTC for NULL, is that of times which the metadata
     * gives without one. Errors name the metadata file. */
    Snapshot *(*load)(Store *store, const char *directory, const int64_t *version, GTimeZone *zone,
                      Snapshot *previous, const Cancel *cancel, GError **error);
    /* TableVersion, oldest first. */
    GArray *(*versions)(Store *store, const char *directory, const Cancel *cancel, GError **error);
} LoggedFormat;

/* Ends with NULL. */
extern const LoggedFormat *const logged_formats[];
