/* The files in _delta_log, and which of them make up one version of the table. */
#pragma once

#include "table/logged/files.h"

#define DELTA_LOG "_delta_log/"

typedef struct {
    const Object *object;
    int64_t version;
    unsigned parts; /* 0 for a commit; for a checkpoint, how many files it has */
} LogFile;

typedef struct {
    Listing listing;
    GArray *commits;     /* LogFile, oldest first */
    GArray *checkpoints; /* LogFile: every part of the one checkpoint chosen for each version, oldest first */
    int64_t latest;      /* the last version that any file is about, even if its commit is lost */
} DeltaLog;

/* Names the object at a URI from the log, which is absolute or starts at the table's directory. */
bool delta_locate(const TableHome *home, const char *uri, Object *object, GError **error);

/* Lists the log; _last_checkpoint may be stale, and is not read. Fails if it has no version. */
bool delta_log_list(const TableHome *home, DeltaLog *log, const Cancel *cancel, GError **error);
void delta_log_clear(DeltaLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DeltaLog, delta_log_clear)

/* The version's .crc file, or NULL. */
const Object *delta_log_checksum(const DeltaLog *log, int64_t version);

/* LogFile: a checkpoint's parts, if there is one, then each later commit up to `version`. */
GArray *delta_log_segment(const DeltaLog *log, int64_t version, GError **error);

/* LogFile: for each version that has a segment, its commit or else a checkpoint. Oldest first. */
GArray *delta_log_versions(const DeltaLog *log);
