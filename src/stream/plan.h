/* What to read next, as a pure function of a listing, what is known of its objects, and the request.
 * profiler.c carries each plan out and asks again, until a plan is empty. */
#pragma once

#include "base/limits.h"
#include "schema/profiled.h"

/* A table with more unread objects than this starts from a sample, as does one past --scan-limit. */
#define PLAN_MOST_OBJECTS 10000
#define PLAN_SAMPLE_OBJECTS 16
/* Objects past this size are read in slices, once their head has shown that they can be. */
#define PLAN_SPLIT_ABOVE (24 * MIB)

typedef struct {
    uint64_t size;
    ReadDepth known : 8;  /* how far it has been read */
    ReadDepth wanted : 8; /* how far the request needs it */
    bool counted;         /* a log gives its types and its number of rows */
    bool broken;
    bool ruled_out; /* a selection wants none of its rows */
} PlanObject;

typedef struct {
    const PlanObject *objects; /* in the listing's order */
    size_t count;
    bool complete; /* the listing didn't stop at a limit */
    uint64_t scan_limit;
    uint64_t download_room; /* how many bytes of objects the cache may keep */
    bool in_part;           /* the request is for a partition, or for some rows or columns */
    bool declared;          /* a log gives the columns, so no sample is needed */
    bool has_columns;       /* some are remembered from earlier reading */
    bool needs_values;      /* the types rest on values that footers don't tell */
    bool lacks_columns; /* a selection asks for a column or a type that the objects read so far don't have */
    bool renders;       /* a stream is wanted that can be rendered under a guess at the schema */
    /* The wanted objects have a listing of their own that is read next, so here they are read only if the
     * whole table is. */
    bool wanted_later;
} PlanInput;

typedef struct {
    size_t object;
    ReadDepth depth;
} PlannedRead;

typedef struct {
    GArray *reads;        /* PlannedRead, in the listing's order. Empty when there is no more to do */
    bool render;          /* the wanted objects are rendered as they are read */
    bool stop_at_problem; /* there is so much to read that a broken object ends it */
    bool keep_downloads;  /* the objects are likely to be read again */
    bool exact;           /* what is known is enough for the types of the whole listing */
} Plan;

Plan plan_next(const PlanInput *input);
void plan_clear(Plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

/* Whether the types of every listed object are known. */
bool plan_knows_types(const PlanInput *input);
