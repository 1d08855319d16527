/* A stream's content: a header, segments and a footer. For the files that make and read it. */
#pragma once

#include "cache/cache.h"
#include "output/writer.h"
#include "stream/rows.h"

/* The place of one segment. It has the rows of one slice of an object, or of several that are small. */
typedef struct Stretch {
    Segment segment;
    Digest key;
    bool known;     /* the segment's length is */
    uint64_t start; /* in the content */
    size_t object, slice;
    struct Stretch *parts; /* if it is joined from several, and then in place of the object and slice */
    size_t part_count;
} Stretch;

typedef struct Replays Replays;
typedef struct Content Content;

struct Content {
    RefCount references;
    Digest id;
    uint64_t size;
    GBytes *header, *footer; /* a file that is no stream is all header */
    Stretch *stretches;
    size_t count;
    Stretch *parts; /* of the joined ones */
    size_t part_count;
    bool stored;
    Replays *replays; /* NULL if it is no stream */
};

/* Replaces each run of stretches that hold staged rows by fewer, joined ones, which are yet to be found in
 * the cache or rendered. All lengths must be known. */
void content_join(Content *content, const View *view);

/* The bytes of objects that it is rendered from, and the memory to render it with. */
uint64_t stretch_stored_size(const View *view, const Stretch *stretch);
size_t stretch_memory(const View *view, const Stretch *stretch, const WriterClass *writer);

/* A stretch's rows for a writer: from its parts' staged rows while the cache has them, else from the objects.
 * It borrows its arguments. `paced` is as in SliceOptions. */
typedef struct StretchRows StretchRows;

StretchRows *stretch_rows_new(const View *view, const Stretch *stretch, const WriterClass *writer, bool paced,
                              const Cancel *cancel);
void stretch_rows_free(StretchRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StretchRows, stretch_rows_free)

bool stretch_rows_next(StretchRows *rows, Batch *batch, GError **error); /* a batch without rows is the end */
const TableObject *stretch_rows_object(const StretchRows *rows);         /* of the last batch */

/* Renders segments that the cache has no room for or has lost, as they are read. Keeps a few readings under
 * way, so that readers who go front to back never start one twice. */
Replays *replays_new(View *view, const WriterClass *writer);
void replays_free(Replays *replays);

/* `offset` is within the segment. */
bool replays_read(Replays *replays, const Stretch *stretch, uint64_t offset, char *out, size_t length,
                  const Cancel *cancel, GError **error);
