/* A table, or one partition of it, at one moment: its objects, their partition values, and how to read them.
 * Immutable once sealed, and then shared between threads. */
#pragma once

#include "base/digest.h"
#include "base/refcount.h"
#include "format/reader.h"
#include "table/partition.h"

typedef struct {
    Object object;
    const Partition *partition;
    const char *skipped; /* static text: why it isn't read. NULL if it is */
    int64_t rows;        /* live rows, if table metadata tells; else -1 */
    Digest version;     /* of all that decides its rows: key, size and ETag, and any deletes and projection */
    void *detail;       /* the table format's own */
    const char *bounds; /* a list for bounds_find, by declared column, from a log; or NULL */
} TableObject;

/* Which state of an Iceberg or Delta table a snapshot is. */
typedef struct {
    int64_t id;        /* as in TableVersion */
    bool other_schema; /* the schema is not the commit's: it has changed since, or there is no commit yet */
    /* Of the table's identity and schema. It is part of each object's `version`; see snapshot_toggle_schema.
     */
    Digest table;
    /* A line for the table's identity and one for each column, each a digest. So the text of an earlier state
     * is the start of this if columns have only been appended. Interned. */
    const char *columns;
} SnapshotCommit;

typedef struct Snapshot Snapshot;

typedef struct {
    /* Optional. Opens an object's reader with deletes applied and the table's schema. It borrows the input.
     */
    Reader *(*open)(const Snapshot *snapshot, const TableObject *object, Input *input,
                    const ReaderRequest *request, GError **error);
    GDestroyNotify free_detail;        /* optional: the snapshot's */
    GDestroyNotify free_object_detail; /* optional */
} SnapshotClass;

struct Snapshot {
    RefCount references;
    const SnapshotClass *class; /* NULL for a directory of plain objects */
    Store *store;
    char *directory;       /* the table's, in the store */
    Format format;         /* FORMAT_ICEBERG or FORMAT_DELTA; otherwise FORMAT_AUTO, and the objects tell */
    GArray *objects;       /* TableObject, in reading order */
    GPtrArray *partitions; /* owns the objects' Partitions */
    bool shares_directory; /* other tables may have objects at or below `directory` */
    bool complete;         /* false if the listing stopped at a limit */
    bool narrowed;         /* a PartitionFilter may have left directories out */
    /* Declared columns: a table format's schema, or _schema.json's. Empty if there are none.
     * A table format's readers yield exactly these, partition values included, so its levels add no columns.
     */
    Schema declared;
    /* Partition keys with a known type, such as partition_time. For a table format: the columns that it is
     * partitioned by as they are. */
    Schema partition_keys;
    char *metadata; /* a table format's metadata file or version, for reports and DDL; else NULL */
    /* The key of an object or directory which shows that a job is still writing here, or NULL. */
    char *unfinished;
    const struct Producer *producer; /* the known one that wrote the objects, or NULL */
    char **implied;                  /* the KEY=VALUE that it implies, or NULL; see settings_with_implied */
    GHashTable *decided;             /* see snapshot_decide; may be NULL */
    GPtrArray *notes;                /* sentences for report.txt */
    int64_t mtime;                   /* of the newest object or commit */
    Digest digest;                   /* of all the above */
    SnapshotCommit commit;
    void *detail;
};

Snapshot *snapshot_new(Store *store, const char *directory, const SnapshotClass *class);

/* Takes over the object. Sets `version` from its key, size and ETag, and `rows` to -1. The result is valid
 * until the next one is added. */
TableObject *snapshot_add(Snapshot *snapshot, Object object, const Partition *partition);

/* Records that a manifest or marker says which of the keys that start with `prefix` are live. */
void snapshot_decide(Snapshot *snapshot, const char *prefix);

/* For a key that the snapshot doesn't read: whether a log, manifest or marker has dropped it. If not, it may
 * as well have been lost or have expired. */
bool snapshot_dropped(const Snapshot *snapshot, const char *key);

/* Works out `digest`, and raises `mtime` to the newest object's. */
void snapshot_seal(Snapshot *snapshot);

Snapshot *snapshot_ref(Snapshot *snapshot);
void snapshot_unref(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_unref)

static inline const TableObject *snapshot_object(const Snapshot *snapshot, size_t index)
{
    return &g_array_index(snapshot->objects, TableObject, index);
}

/* What `commit.table` is for a schema of just the first columns. */
Digest snapshot_schema_digest(const Snapshot *snapshot, size_t columns);

/* Puts `commit.table` into a version that lacks it, and takes it out of one that has it. */
static inline Digest snapshot_toggle_schema(const Snapshot *snapshot, Digest version)
{
    return digest_mix(version, &snapshot->commit.table);
}

static inline bool snapshot_has_log(const Snapshot *snapshot)
{
    return snapshot->format != FORMAT_AUTO;
}

/* Whether a table format is partitioned by one of its declared columns as it is. */
static inline bool snapshot_is_partitioned_by(const Snapshot *snapshot, const char *column)
{
    return snapshot_has_log(snapshot) && schema_find(&snapshot->partition_keys, column);
}
