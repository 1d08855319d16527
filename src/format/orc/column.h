/* One column of a stripe, at any depth, as a queue of cells.
 *
 * A column is told how many rows it owes, and pays in two steps. It stages a group of rows: which are
 * NULL, and the numbers, lengths or tags of the others, from which its children learn what they owe. It then
 * makes cells of the group, but only so many as fit its budget, so long values don't multiply memory. */
#pragma once

#include "base/allowance.h"
#include "format/binary/clock.h"
#include "format/orc/runs.h"
#include "format/orc/types.h"
#include "format/reader.h"

/* What the columns of one reader share. */
/* 2015-01-01 00:00:00, from which timestamps count in the writer's zone. */
#define ORC_EPOCH 1420070400

typedef struct {
    size_t group_rows;
    size_t budget; /* bytes of text that one column makes at a time, unless one value is longer */
    size_t max_record, max_block;
    Allowance allowance;
    size_t used, max_used; /* bytes that all columns hold */
    Choice julian;
    JavaClock *clock; /* of the stripe; NULL for UTC */
    int64_t epoch;    /* ORC_EPOCH on that clock, in seconds of UTC */
} OrcContext;

/* The first of Stream.Kind. */
enum { ORC_PRESENT, ORC_DATA, ORC_LENGTH, ORC_DICTIONARY_DATA, ORC_SECONDARY = 5, ORC_STREAM_KINDS };

/* Columns lie in an array like that of the types. Zero-initialise, then set `type` and `context`. */
typedef struct OrcColumn {
    const OrcType *type;
    OrcContext *context;
    bool wanted;
    bool gives_numbers;     /* as in ReaderRequest */
    const Cell *next, *end; /* made and not yet taken; valid until the next orc_column_fill */
    uint64_t owed;

    /* From the stripe's footer. */
    OrcRuns streams[ORC_STREAM_KINDS];
    bool nullable, has_dictionary;
    uint64_t dictionary_size;

    /* The staged group, and how far into it cells have been made. */
    size_t rows, row, values, value;
    uint8_t *present;
    int64_t *numbers;

    Cell *cells;
    Cell *dictionary;
    uint64_t dictionary_name; /* see Column */
    Arena text;
    Buffer json;
    Buffer key; /* its name as JSON, in a struct */
    size_t charged;
} OrcColumn;

/* For a column whose cells are all taken, and that still owes rows: makes at least one more. */
bool orc_column_fill(OrcColumn *column, GError **error);

/* Only stages the next group. For the root, whose fields are read one by one. */
bool orc_column_stage(OrcColumn *column, GError **error);

/* Ends a stripe. Fails if the streams hold more than was owed. */
bool orc_column_finish(OrcColumn *column, GError **error);

void orc_column_clear(OrcColumn *column);

/* How each kind of column does the two steps. Both see only the values that aren't NULL. */
typedef struct {
    /* Optional. Reads `column->values` numbers. */
    bool (*stage)(OrcColumn *column, GError **error);
    /* Makes the cells of `*count` values, whose staged numbers are given, or of fewer but at least one. */
    bool (*make)(OrcColumn *column, const int64_t *numbers, Cell *cells, size_t *count, GError **error);
} OrcSteps;

extern const OrcSteps orc_scalar_steps[ORC_LIST];
extern const OrcSteps orc_dictionary_steps, orc_nested_steps;

/* Steps that several kinds share. Each length is at most max_record; bytes are signed. */
bool orc_stage_lengths(OrcColumn *column, GError **error);
bool orc_stage_bytes(OrcColumn *column, GError **error);

#define orc_fail_too_long(column, error)                                                                     \
    fail(error, ERROR_LIMIT, "a value is larger than the limit of %zu bytes", (column)->context->max_record)
