/* What reading an object has shown: its layout, its columns and their values. A table's schema follows from
 * its objects' profiles, which the catalog keeps, so an object is read for that once. */
#pragma once

#include "base/digest.h"
#include "base/refcount.h"
#include "format/reader.h"
#include "model/infer.h"
#include "model/range.h"
#include "schema/pool.h"
#include "table/partition.h"

typedef enum {
    PROFILE_HEAD, /* the first rows, or a footer */
    PROFILE_FULL,
} ProfileDepth;

/* What its siblings say of a CSV object whose first row is data. */
typedef struct {
    bool headerless;
    Schema names; /* one for each column; "" where nobody has one */
} Borrowed;

/* The first value that kept a field from having a type; see MisfitSearch. */
typedef struct {
    uint64_t field;     /* in the object's own order */
    uint64_t row, line; /* from 1; the line is 0 if it isn't known */
    uint64_t typed, odd;
    char *value; /* an excerpt */
} Misfit;

/* Once it is shared with a pool, several views may hold it: see profiled_edit. */
typedef struct {
    RefCount references;
    ProfileDepth depth : 8;
    bool splittable;
    bool pooled; /* its three schemas are a pool's */
    uint8_t range_count;
    ObjectLayout layout;
    Schema fields; /* named as borrowed, and typed as fixed by the settings */
    /* One for each field while the profile is being made. After that, see profile_field. */
    FieldProfile *columns;
    const FieldProfile *pooled_columns;
    const uint16_t *slots; /* the place of each field among them */
    const uint16_t *order; /* see profile_position */
    int64_t rows;          /* -1 if not known */
    uint64_t slice_bytes;  /* how a full reading cut the object; 0 for one piece */
    GArray *slice_rows;    /* uint64_t: the rows before each slice but the first; NULL for one piece */
    Schema first_row;      /* of CSV, if it looks like a header */
    Borrowed borrowed;
    TextRange *ranges;   /* of a few fields, by their places in the object's own order */
    GArray *misfits;     /* may be NULL */
    uint64_t first_line; /* of its first row, while it is being made */
    GPtrArray *notes;    /* may be NULL */
    uint64_t rejected;   /* tolerated bad rows */
    Buffer rejects;      /* for each, a line of `"line":...,"cause":...,"text":...` */
    Digest checksum;     /* of the bytes that it was decoded from; else zero */
} ObjectProfile;

ObjectProfile *profile_new(void);
ObjectProfile *profile_ref(ObjectProfile *profile);
void profile_unref(ObjectProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ObjectProfile, profile_unref)

/* Takes in the fields that a reader has added since the last call. */
void profile_add_fields(ObjectProfile *profile, const Schema *fields);

/* Adds a batch, and leaves the profile of just its values in `seen`, one for each of its columns. */
void profile_add_batch(ObjectProfile *profile, const Batch *batch, const Spelling *spelling,
                       const Partition *partition, ProfilePool *pool, ValueProfile *seen);

/* Takes over its value. */
void profile_add_misfit(ObjectProfile *profile, Misfit misfit);

/* Adds the profile of the object's next slice. */
void profile_append(ObjectProfile *profile, const ObjectProfile *slice);

/* Adds to `slice_rows`, as that does. */
void profile_add_slice(ObjectProfile *profile, uint64_t rows_before);

/* Once it is finished, gives what it can to the pool, which must outlive it. */
void profile_share(ObjectProfile *profile, ProfilePool *pool);

/* The two halves of that for `fields`. The first takes them over, and sets `order`. The second takes the
 * fields' profiles in the object's own order. */
Schema profile_share_names(Schema fields, Format format, ProfilePool *pool, const uint16_t **order);
void profile_share_values(ObjectProfile *profile, const FieldProfile *own, ProfilePool *pool);

/* For a shared profile whose fields are the first of these: adds the rest, as NULL in every row. */
void profile_add_nulls(ObjectProfile *profile, const Schema *fields, ProfilePool *pool);

static inline const FieldProfile *profile_field(const ObjectProfile *profile, size_t field)
{
    return profile->slots ? &profile->pooled_columns[profile->slots[field]] : &profile->columns[field];
}

/* Where the object's nth field is in `fields`. Those of a wide JSON object are sorted by name, so that
 * objects which write the same keys in other orders share them. */
static inline size_t profile_position(const ObjectProfile *profile, size_t nth)
{
    return profile->order ? profile->order[nth] : nth;
}

/* The fields in the object's own order. They are borrowed: free only the array. */
Field *profile_own_fields(const ObjectProfile *profile);

/* Whether the object's separator leaves room for decimal commas. */
bool profile_comma_decimals(const ObjectLayout *layout);

static inline size_t profile_slices(const ObjectProfile *profile, uint64_t size)
{
    return profile->slice_bytes ? (size + profile->slice_bytes - 1) / profile->slice_bytes : 1;
}

/* Raise this with PROFILE_GENERATION if an object that could be read before now gives other rows or values.
 * Every target of sync is then loaded again, and since/ fails across the upgrade. */
#define ROWS_GENERATION 3
