/* A checked view for a caller that wants some objects' rows as batches. The rows that had to be read to check
 * it wait in the cache, so their objects are downloaded once. */
#pragma once

#include "output/writer.h"
#include "stream/view.h"

typedef struct {
    View *view;
    GArray *pins; /* Segment */
} SpooledView;

void spooled_view_clear(SpooledView *spooled);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SpooledView, spooled_view_clear)

/* Keeps the rows that wait for another view of the table in the cache for this one. */
void spooled_view_take_rows(SpooledView *spooled, SpooledView *other);

/* Batches as they are, for this process to read back. */
extern const WriterClass spooled_writer;

/* `object` is an index into the view's. */
typedef bool (*BatchTask)(void *data, size_t object, const Batch *batch, GError **error);

/* Gives the task the rows of some objects, an array of size_t, in that order. It runs on one thread at a
 * time, while others open the next objects. An error of bad data that it gives is blamed on the object.
 * `numbers` is as in ReaderRequest. */
bool spooled_view_read(const SpooledView *spooled, const GArray *objects, bool numbers, BatchTask task,
                       void *data, const Cancel *cancel, GError **error);
