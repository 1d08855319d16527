/* Reading a data file as its table sees it: with the table's columns, and without its deleted rows. */
#pragma once

#include "base/memo.h"
#include "format/reader.h"
#include "table/logged/column.h"

typedef struct {
    Store *store;
    const Object *object;
    const LoggedColumn *root;
    const LoggedColumn *keys; /* optional: its children are read too, for `mark` alone */
    const GArray *required;   /* optional: int64_t ids of the fields in `root` that the file must have */
    const Constant *constants;
    size_t constant_count;
    bool needs_ids;            /* a file without field ids can't be matched */
    int64_t stored_rows, rows; /* as metadata says, with and without the deleted ones; else -1 */
    /* Optional. Sets dead[r] for each deleted row of a batch whose columns are the keys. */
    bool (*mark)(void *data, const Batch *batch, bool *dead, const Cancel *cancel, GError **error);
    void *data;
} LiveFile;

/* Borrows the input, and all that the file and the request point at. Without an input it opens one.
 * Tools that rewrite files in place leave wrong sizes in the metadata. A file of another size is read if it
 * has a footer, which shows that it is whole, and `stored_rows` doesn't contradict it. */
Reader *live_reader_open(const LiveFile *file, Input *input, const ReaderRequest *request, GError **error);

/* For a `mark` that many threads call: runs `load` until it has succeeded once, for one of them at a time. */
bool live_load_once(Memo *turns, atomic_bool *loaded, bool (*load)(void *, const Cancel *, GError **),
                    void *data, const Cancel *cancel, GError **error);
