/* From a table's objects to views and streams. Safe to use from many threads.
 *
 * A view needs a profile of each object, and a stream a segment of each. Both are kept, so only what is new
 * is read. An object that needs both is read once: it is rendered under a guess at the schema while it is
 * profiled, and again only if the final schema would write it differently. */
#pragma once

#include "output/writer.h"
#include "stream/content.h"
#include "stream/spooled.h"

typedef struct {
    const char *cache_directory;
    uint64_t cache_size; /* 0: half the free disk, up to 50 GiB */
    uint64_t memory;
    uint64_t scan_limit;
    uint64_t stream_limit; /* 0: the cache size */
} EngineOptions;

typedef struct Engine Engine;

/* Borrows the store and the catalog. */
Engine *engine_new(Store *store, Catalog *catalog, const EngineOptions *options, GError **error);
void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

/* These fail with ERROR_CHANGED when the listing turns out to be stale; expire it and call again. */
View *engine_view(Engine *engine, const Scope *scope, const ViewOptions *options, const Cancel *cancel,
                  GError **error);

/* `view` receives the view that the stream shows. */
Content *engine_stream(Engine *engine, const Scope *scope, const WriterClass *writer, View **view,
                       const Cancel *cancel, GError **error);

/* The options ask for a typed or a checked view. `spooled` needs clearing even after a failure. */
bool engine_spool(Engine *engine, const Scope *scope, const ViewOptions *options, SpooledView *spooled,
                  const Cancel *cancel, GError **error);

/* For a long run, between views whose rows it won't ask for again: gives back the memory that those took. */
void engine_trim(Engine *engine);

/* The table's columns as they were last seen, without any request. Empty if they never were. */
Schema engine_known_schema(Engine *engine, CatalogTable *table);

/* Reading that is under way. */
typedef struct {
    char *path;           /* of the table or partition */
    const char *file;     /* the stream that is being rendered, or NULL */
    uint64_t done, total; /* stored bytes */
} EngineJob;

typedef struct {
    uint64_t cache_used, cache_capacity;
    GArray *jobs; /* EngineJob, oldest first */
} EngineStatus;

EngineStatus engine_status(Engine *engine);
