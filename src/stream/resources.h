/* What all reading shares: the limits, the memory, the cache, and the list of jobs under way.
 * Safe to use from many threads. */
#pragma once

#include "base/budget.h"
#include "cache/cache.h"
#include "output/writer.h"

typedef struct {
    uint64_t memory, scan_limit, stream_limit;
    bool remote;    /* objects are downloaded */
    unsigned width; /* how many tasks are worth running at once */
    Cache *cache;
    Budget budget; /* for readers and writers at work */
    Budget loans;  /* for readers that outgrow their share of it */
    pthread_mutex_t lock;
    struct {
        GQueue jobs; /* oldest first */
    } locked;
} Resources;

/* How much one task may use, for an object of this size. */
size_t resources_task_memory(const Resources *resources, uint64_t object_size);

/* What to reserve if that task also writes. */
size_t resources_writing_memory(const Resources *resources, uint64_t object_size, const WriterClass *writer,
                                size_t columns);

/* Fails with ERROR_LIMIT for more columns than the memory has room to describe. */
bool resources_check_width(const Resources *resources, size_t columns, GError **error);

/* Whether a stream may be larger than the cache, and so be served in part by rendering on demand. */
bool resources_may_overflow(const Resources *resources);

/* Reading that shows in the status from job_begin to job_end. */
typedef struct {
    Resources *resources;
    char *path;                /* of the table or partition */
    const WriterClass *writer; /* NULL if nothing is rendered */
    uint64_t total;
    _Atomic uint64_t done;     /* stored bytes, like the total */
    _Atomic uint64_t rendered; /* bytes of the stream, any that were there already included */
} Job;

Job *job_begin(Resources *resources, const char *path, const WriterClass *writer, uint64_t total);
void job_end(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_end)

/* Fails with ERROR_TOO_BIG once the stream is past its limit, or is plainly going to be. */
bool job_add_rendered(Job *job, uint64_t bytes, GError **error);
