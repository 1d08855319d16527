/* What the parts of the engine share: memory, the cache, and the list of jobs. */
#pragma once

#include "base/budget.h"
#include "base/turns.h"
#include "stream/cache.h"
#include "stream/engine.h"

struct Engine {
    Store *store;
    Catalog *catalog;
    EngineOptions options;
    Cache *cache;
    Budget budget; /* for readers and writers at work */
    Budget loans;  /* for readers that outgrow their share of it */
    Turns *turns;
    pthread_mutex_t lock;
    struct {
        GQueue jobs;
        GQueue views; /* ViewData, most recently used first */
        size_t views_weight;
        GHashTable *problems; /* a profile's version to the GError that its object gave */
    } locked;
};

/* How much one task may use, and how many are worth running, for objects of this size. */
size_t engine_task_memory(const Engine *engine, uint64_t object_size);
unsigned engine_width(const Engine *engine);

/* Whether a stream may be larger than the cache, and so be served in part by rendering on demand. */
bool engine_may_overflow(const Engine *engine);

/* A broken object stays broken, so it is downloaded once. The result is a copy, or NULL. */
void engine_remember_problem(Engine *engine, const Digest *version, const GError *problem);
GError *engine_recall_problem(Engine *engine, const Digest *version);

/* Shows in the status from job_begin to job_end. */
typedef struct {
    Engine *engine;
    char *path;
    const WriterClass *writer; /* NULL if nothing is rendered */
    uint64_t total;
    _Atomic uint64_t done;     /* stored bytes, like the total */
    _Atomic uint64_t rendered; /* bytes of the stream, any that were there already included */
} Job;

Job *job_begin(Engine *engine, const Scope *scope, const WriterClass *writer, uint64_t total);
void job_end(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_end)

/* Fails with ERROR_TOO_BIG once the stream is past its limit, or is plainly going to be. */
bool job_add_rendered(Job *job, uint64_t bytes, GError **error);

/* "schema/table/partition", with the version if there is one. */
char *scope_path(const Scope *scope);
