/* Shares of memory, and jobs. */
#include "stream/resources.h"

#include "base/limits.h"
#include "base/lock.h"
#include "base/parallel.h"

size_t resources_task_memory(const Resources *resources, uint64_t object_size)
{
    size_t largest = CLAMP(resources->budget.total / MAX(parallel_cores(), 4), 8 * MIB, 64 * MIB);
    return MIN(largest, MIB + 4 * MIN(object_size, largest));
}

size_t resources_writing_memory(const Resources *resources, uint64_t object_size, const WriterClass *writer,
                                size_t columns)
{
    size_t held = MIN(writer->group_memory, 4 * MIN(object_size, writer->group_memory));
    size_t reading = resources_task_memory(resources, object_size);
    return MAX(reading, held) + columns * writer->column_memory;
}

/* A column's name, type and profile take about 4 KiB in all, and may have half of the memory. */
bool resources_check_width(const Resources *resources, size_t columns, GError **error)
{
    size_t most = resources->memory / (8 * KIB);
    return columns <= most ||
           fail(error, ERROR_LIMIT, "it has %zu columns, and --memory holds %zu (raise that)", columns, most);
}

bool resources_may_overflow(const Resources *resources)
{
    return resources->stream_limit > cache_capacity(resources->cache);
}

Job *job_begin(Resources *resources, const char *path, const WriterClass *writer, uint64_t total)
{
    Job *job = g_new(Job, 1);
    *job = (Job){.resources = resources, .path = g_strdup(path), .writer = writer, .total = total};
    LOCKED(&resources->lock);
    g_queue_push_tail(&resources->locked.jobs, job);
    return job;
}

void job_end(Job *job)
{
    LOCKED(&job->resources->lock);
    g_queue_remove(&job->resources->locked.jobs, job);
    g_free(job->path);
    g_free(job);
}

bool job_add_rendered(Job *job, uint64_t bytes, GError **error)
{
    job->rendered += bytes;
    uint64_t limit = job->resources->stream_limit, rendered = job->rendered, done = job->done;
    /* No format shrinks to a tenth, once a fair start has shown that this table doesn't shrink at all. */
    bool hopeless = done >= 256 * MIB && rendered >= done && job->total / 10 > limit;
    if (rendered <= limit && !hopeless)
        return true;
    g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return fail(error, ERROR_TOO_BIG,
                "%s/%s is larger than the stream limit of %s (read its partitions, use lakemount cat, or "
                "raise --stream-limit)",
                job->path, job->writer->file_name, size);
}
