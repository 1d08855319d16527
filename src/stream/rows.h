/* A view's rows as batches: its columns, in canonical text. For one thread at a time.
 * Unless the view is checked, reading fails at a row that doesn't fit its schema. Errors name the object. */
#pragma once

#include "schema/query.h"
#include "stream/view.h"

/* One slice of one object. */
typedef struct SliceRows SliceRows;

/* How many slices a typed view's object has. They can be read in parallel. */
size_t slice_rows_count(const View *view, size_t index);
uint64_t slice_rows_size(const View *view, size_t index, size_t slice); /* in stored bytes */

typedef struct {
    size_t memory; /* that it aims at */
    bool paced;    /* by a user: other readers never wait for this one to be closed */
    bool numbers;  /* as in ReaderRequest; a column's are of its own kind */
} SliceOptions;

/* Borrows the view and the token. */
SliceRows *slice_rows_open(const View *view, size_t index, size_t slice, SliceOptions options,
                           const Cancel *cancel, GError **error);
/* Every row of an object, superseded or not, in one piece and under another query of the view's shape. */
SliceRows *slice_rows_open_object(const View *view, const Query *query, size_t index, const Cancel *cancel,
                                  GError **error);
bool slice_rows_next(SliceRows *rows, Batch *batch, GError **error); /* a batch without rows is the end */
void slice_rows_close(SliceRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SliceRows, slice_rows_close)

/* All of them in order, with little memory. Lists the rest of the objects if it gets that far. */
typedef struct Rows Rows;

Rows *rows_open(View *view, bool paced); /* as in SliceOptions */
bool rows_next(Rows *rows, Batch *batch, const Cancel *cancel, GError **error);
void rows_close(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_close)

#define ROWS_MEMORY (4 * MIB)
