/* A table or partition as users see it: its objects at one moment, and the columns that they come to.
 * Immutable and shared between threads. All generated files are made from one. */
#pragma once

#include "catalog/catalog.h"
#include "model/value.h"
#include "schema/origin.h"

/* How much has been looked at. Each includes those before it. */
typedef enum {
    VIEW_SCHEMA, /* the table within --scan-limit, or a sample; footers alone where they declare the types */
    VIEW_LISTED, /* and all the scope's objects are listed */
    /* And every one of them has been read as far as its types: whole, or its footer. Its rows can be read in
     * slices, and those behind a footer are checked only then. */
    VIEW_TYPED,
    VIEW_CHECKED, /* and every selected row has been read, fits and is counted */
} ViewDepth;

typedef struct {
    ViewDepth depth;
    bool no_rows;  /* none will be read, so below VIEW_TYPED those of a keyed table needn't be sorted out */
    bool fresh;    /* list again */
    bool tolerant; /* broken objects are shown in the view rather than fail it */
    const struct KnownProfiles *known; /* of objects that needn't be read for them; may be NULL */
} ViewOptions;

typedef struct {
    ColumnOrigin origin;
    GPtrArray *source_names;   /* its spellings in the objects */
    const char *partition_key; /* set if its values come from that PartitionLevel key, and not from objects */
    /* About the values that have been read, which are all of the scope's in a checked view: */
    uint32_t longest; /* bytes of the longest */
    uint8_t fraction; /* most digits in a fraction of a second */
    bool has_null;
    bool non_finite; /* NaN or an infinity */
    bool odd_years;  /* a date outside 0001 to 9999 */
    bool respelled;  /* objects spell some value otherwise than data.csv does: TRUE, NA, 31/01/2024, 1,234 */
    bool iso_times;  /* but only as in 2024-01-31T13:05:00.250Z, or as words for NULL */
    bool has_empty;  /* the empty string */
    bool has_null_mark; /* the string \N */
    bool has_nested;    /* an object or array of a JSON record */
    bool has_fractions; /* a number of JSON, or a long one in a nested value, that is no plain integer */
} ViewColumn;

typedef struct {
    const TableObject *entry;
    bool known;   /* its head or footer, at least, has been read; what follows is unset if not */
    bool checked; /* all its rows have */
    uint32_t slices;
    const ObjectLayout *layout;
    int64_t rows; /* that are selected and current; -1 if not known */
    /* Its own columns, in its order unless it is JSON: as it spells and declares them, and the view's column
     * that each one feeds, or -1. */
    const Schema *fields;
    const int *targets;
    const GPtrArray *notes; /* sentences; may be NULL */
    const GError *problem;  /* only in a tolerant view */
    uint64_t rejected;      /* tolerated bad rows */
    const Buffer *rejects;  /* for each, a line of `"line":...,"cause":...,"text":...` */
} ViewObject;

typedef struct {
    Scope scope;
    Snapshot *snapshot;
    ViewDepth depth;
    Format format; /* FORMAT_AUTO if there is no object */
    /* Data columns, then those of partitions, name-pattern and provenance. A time's scale is the most digits
     * that it can have. */
    Schema schema;
    ViewColumn *columns;       /* one for each field */
    GPtrArray *partition_keys; /* names of the columns that the table is partitioned by */
    /* The scope's objects that aren't skipped or ruled out by its selection, in order. Below VIEW_LISTED,
     * perhaps only the first ones. */
    ViewObject *objects;
    size_t object_count;
    /* The selection's conditions, in their columns' types. Those columns may be missing from the schema. */
    Predicate *const *conditions;
    size_t condition_count;
    bool exact;            /* the schema rests on all of the table, not on a sample */
    int64_t rows;          /* in the scope; -1 if not known */
    GPtrArray *notes;      /* sentences for report.txt */
    GError *problem;       /* only in a tolerant view: why the rows can't be served */
    Digest digest;         /* of the objects, settings and schema: equal digests mean equal rows */
    struct ViewData *data; /* the engine's own */
} View;

View *view_ref(View *view);
void view_unref(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_unref)

/* The objects of the view's whole table, listed anew. */
Snapshot *view_list_table(const View *view, const Cancel *cancel, GError **error);

/* One for each object of a typed view, free with g_free. Equal digests mean that the object gives the same
 * values in the same kinds of columns, in this release or another. So one changes with the object, its
 * deletes, its superseded rows and its settings, and when a wider type or new evidence reads it differently;
 * but not when an int64 becomes a decimal, when columns move, or when a column appears for which it has no
 * values. `others` may be NULL, or map some objects' versions to ProfiledObjects that stand in for them. */
Digest *view_row_digests(const View *view, GHashTable *others);

/* Its columns as catalog_scope_columns gives them; "" for a table with a log. */
const char *view_stored_columns(const View *view);

/* What reading an object has shown, for a later view's `known`. */
struct ProfiledObject;
const struct ProfiledObject *view_profiled(const View *view, size_t object);

/* Sentences on why columns that are mostly numbers or dates are strings. */
GPtrArray *view_explain_strings(const View *view);

/* The text of schema.json. */
char *view_schema_json(const View *view);

/* The value that a partition column has in a partition, as canonical text; NULL for NULL. Also for a data
 * column that stands in for a partition key because the two always agree. */
char *view_partition_value(const View *view, size_t column, const Partition *partition);

/* The rest is for the engine's own parts. */

struct Profiler;
struct TableProfile;
struct CurrentRows;

/* Whether the scope stands for the current rows of a keyed table. */
static inline bool scope_is_keyed(const Scope *scope)
{
    return scope->table->settings->key && !(scope->selection && scope->selection->superseded);
}

/* NULL unless the view is narrowed to current rows. */
const struct CurrentObject *view_current_object(const View *view, size_t index);

/* Makes a digest of an object depend on which of its rows are current, if some aren't. */
void view_add_current(const View *view, size_t index, Digest *digest);

/* Takes in what count_rows found: a profile for each column, and the objects' rows. */
void view_add_values(View *view, const ValueProfile *values);

/* Takes over `profiled`. `current` may be NULL; if not, it must have every object. */
View *view_new(const struct Profiler *profiler, struct CurrentRows *current, const Scope *scope,
               ViewDepth depth, struct TableProfile *profiled, bool exact);
