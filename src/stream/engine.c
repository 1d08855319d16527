/* The engine's life, its share of memory, and its jobs. */
#include "base/lock.h"
#include "base/parallel.h"
#include "stream/engine_state.h"
#include "stream/view_data.h"

#define MOST_PROBLEMS 10000

Engine *engine_new(Store *store, Catalog *catalog, const EngineOptions *options, GError **error)
{
    g_autofree char *directory =
        g_build_filename(options->cache_directory, store_info(store)->identity, NULL);
    Cache *cache = cache_open(directory, options->cache_size, error);
    if (!cache)
        return NULL;
    Engine *engine = g_new(Engine, 1);
    *engine = (Engine){
        .store = store,
        .catalog = catalog,
        .options = *options,
        .cache = cache,
        /* The other half is for listings, profiles and long records. */
        .budget = budget_of(options->memory / 2),
        .loans = budget_of(options->memory / 4),
        .turns = turns_new(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .locked.problems =
            g_hash_table_new_full(digest_hash, digest_equal, g_free, (GDestroyNotify)g_error_free),
    };
    engine->options.stream_limit = options->stream_limit ?: cache_capacity(cache);
    return engine;
}

void engine_free(Engine *engine)
{
    g_queue_clear_full(&engine->locked.views, (GDestroyNotify)view_unref);
    g_hash_table_unref(engine->locked.problems);
    turns_free(engine->turns);
    cache_close(engine->cache);
    g_free(engine);
}

unsigned engine_width(const Engine *engine)
{
    const StoreInfo *info = store_info(engine->store);
    return info->provider == PROVIDER_LOCAL ? parallel_cores() : MAX(parallel_cores(), info->concurrency);
}

size_t engine_task_memory(const Engine *engine, uint64_t object_size)
{
    size_t largest = CLAMP(engine->budget.total / MAX(parallel_cores(), 4), 8 * MIB, 64 * MIB);
    return MIN(largest, MIB + 4 * MIN(object_size, largest));
}

bool engine_may_overflow(const Engine *engine)
{
    return engine->options.stream_limit > cache_capacity(engine->cache);
}

void engine_remember_problem(Engine *engine, const Digest *version, const GError *problem)
{
    LOCKED(&engine->lock);
    if (g_hash_table_size(engine->locked.problems) >= MOST_PROBLEMS)
        g_hash_table_remove_all(engine->locked.problems);
    g_hash_table_replace(engine->locked.problems, g_memdup2(version, sizeof *version), g_error_copy(problem));
}

GError *engine_recall_problem(Engine *engine, const Digest *version)
{
    LOCKED(&engine->lock);
    const GError *problem = g_hash_table_lookup(engine->locked.problems, version);
    return problem ? g_error_copy(problem) : NULL;
}

char *scope_path(const Scope *scope)
{
    g_autofree char *version =
        scope->versioned ? g_strdup_printf("@%" G_GINT64_FORMAT, scope->version) : g_strdup("");
    return g_strconcat(scope->table->schema, "/", scope->table->name, version, *scope->partition ? "/" : "",
                       scope->partition, NULL);
}

Job *job_begin(Engine *engine, const Scope *scope, const WriterClass *writer, uint64_t total)
{
    Job *job = g_new(Job, 1);
    *job = (Job){.engine = engine, .path = scope_path(scope), .writer = writer, .total = total};
    LOCKED(&engine->lock);
    g_queue_push_tail(&engine->locked.jobs, job);
    return job;
}

void job_end(Job *job)
{
    LOCKED(&job->engine->lock);
    g_queue_remove(&job->engine->locked.jobs, job);
    g_free(job->path);
    g_free(job);
}

bool job_add_rendered(Job *job, uint64_t bytes, GError **error)
{
    job->rendered += bytes;
    uint64_t limit = job->engine->options.stream_limit, rendered = job->rendered, done = job->done;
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

static void clear_job(void *job)
{
    g_free(((EngineJob *)job)->path);
}

EngineStatus engine_status(Engine *engine)
{
    EngineStatus status = {cache_used(engine->cache), cache_capacity(engine->cache),
                           g_array_new(FALSE, FALSE, sizeof(EngineJob))};
    g_array_set_clear_func(status.jobs, clear_job);
    LOCKED(&engine->lock);
    for (const GList *link = engine->locked.jobs.head; link; link = link->next) {
        const Job *job = link->data;
        EngineJob shown = {g_strdup(job->path), job->writer ? job->writer->file_name : NULL,
                           MIN(job->done, job->total), job->total};
        g_array_append_val(status.jobs, shown);
    }
    return status;
}
