/* Buffering a writer's output on its way to a spool. */
#include "stream/render/drain.h"

#include "base/limits.h"
#include "output/parquet/staging.h"

/* Small enough to be checksummed and written while it is still in the CPU's cache. */
#define FLUSH_BYTES (512 * KIB)
/* The rows of a larger object would seldom be few enough. */
#define LARGEST_STAGED (4 * MIB)

Drain *drains_new(Job *job, const Schema *schema, unsigned count)
{
    Drain *drains = g_new(Drain, count);
    for (unsigned i = 0; i < count; i++)
        drains[i] = (Drain){job, schema, .spool.cache = job->resources->cache};
    return drains;
}

void drains_free(Drain *drains, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        drain_discard(&drains[i]);
        spool_clear(&drains[i].spool);
    }
    g_free(drains);
}

static bool flush(Drain *drain, size_t length, GError **error)
{
    Buffer *pending = &drain->pending;
    spool_write(&drain->spool, pending->data, length);
    if ((pending->length -= length))
        memmove(pending->data, pending->data + length, pending->length);
    return job_add_rendered(drain->job, length, error);
}

void drain_begin(Drain *drain, const TableObject *object)
{
    const WriterClass *class = drain->job->writer;
    drain->class = class->staging && object && object->object.size < LARGEST_STAGED ? class->staging : class;
}

bool drain_write(Drain *drain, const Batch *batch, GError **error)
{
    const WriterClass *class = drain->class;
    if (!drain->writer)
        drain->writer = class->open(drain->schema);
    return class->write(drain->writer, batch, &drain->pending, error) &&
           (drain->pending.length < FLUSH_BYTES ||
            flush(drain, spool_whole_blocks(&drain->spool, drain->pending.length), error));
}

bool drain_finish(Drain *drain, Segment *segment, GError **error)
{
    const WriterClass *class = drain->class;
    g_auto(Buffer) index = {0};
    if (drain->writer && class->finish)
        class->finish(drain->writer, &drain->pending, &index);
    g_autoptr(GBytes) bytes = index.length ? g_bytes_new(index.data, index.length) : NULL;
    if (staged_weight(bytes))
        spool_write(&drain->spool, drain->pending.data, drain->pending.length);
    else if (!flush(drain, drain->pending.length, error))
        return false;
    *segment = spool_finish(&drain->spool);
    segment->index = g_steal_pointer(&bytes);
    drain_discard(drain);
    return true;
}

void drain_discard(Drain *drain)
{
    if (drain->writer)
        drain->class->close(g_steal_pointer(&drain->writer));
    drain->job->rendered -= drain->spool.segment.length;
    spool_discard(&drain->spool);
    /* A worker that waits for memory must hold none. */
    buffer_clear(&drain->pending);
}

uint64_t drain_counted_length(const Segment *segment)
{
    return staged_weight(segment->index) ? 0 : segment->length;
}
