/* The engine's life, and handing each request to the part that serves it. */
#include "stream/engine.h"

#include "base/arrays.h"
#include "base/lock.h"
#include "base/memo.h"
#include "base/parallel.h"
#include "stream/keyed/key_stream.h"
#include "stream/keyed/resolve.h"
#include "stream/render/render.h"
#include "stream/view_data.h"
#include "stream/views.h"

#include <malloc.h>

struct Engine {
    Resources resources;
    Store *store;
    Catalog *catalog;
    Views *views;
    Memo *turns; /* one for each stream that is being rendered */
};

Engine *engine_new(Store *store, Catalog *catalog, const EngineOptions *options, GError **error)
{
    const StoreInfo *info = store_info(store);
    Cache *cache = cache_open(options->cache_directory, info->identity, options->cache_size, error);
    if (!cache)
        return NULL;
    catalog_use_cache(catalog, cache);
    Engine *engine = g_new(Engine, 1);
    *engine = (Engine){.store = store, .catalog = catalog, .turns = memo_new(0)};
    engine->resources = (Resources){
        .memory = options->memory,
        .scan_limit = options->scan_limit,
        .stream_limit = options->stream_limit ?: cache_capacity(cache),
        .width = MAX(parallel_cores(), info->provider == PROVIDER_LOCAL ? 1 : info->concurrency),
        .remote = info->provider != PROVIDER_LOCAL,
        .cache = cache,
        /* The rest is for listings and profiles. */
        .budget = budget_of(options->memory / 2),
        .loans = budget_of(options->memory / 4),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    engine->views = views_new(&engine->resources, catalog);
    return engine;
}

void engine_free(Engine *engine)
{
    views_free(engine->views);
    memo_free(engine->turns);
    cache_close(engine->resources.cache);
    g_free(engine);
}

/* One thread's turn at a stream, and what is rendered for it while its objects are profiled. */
typedef struct {
    MemoEntry *turn;
    const WriterClass *writer;
    Speculation speculation;
} StreamTurn;

static void end_turn(StreamTurn *turn)
{
    g_clear_pointer(&turn->speculation.pins, g_array_unref);
    g_clear_pointer(&turn->turn, memo_entry_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StreamTurn, end_turn)

static bool take_turn(Engine *engine, const Scope *scope, const WriterClass *writer, StreamTurn *turn,
                      const Cancel *cancel, GError **error)
{
    g_autofree char *path = scope_path(scope);
    g_autofree char *name = g_strconcat(path, "//", writer->file_name, NULL);
    turn->writer = writer;
    turn->speculation = (Speculation){scope, writer, array_of(Segment, segment_clear)};
    return (turn->turn = memo_claim(engine->turns, name, NULL, cancel, error));
}

static Content *render(View *view, StreamTurn *turn, const Cancel *cancel, GError **error)
{
    GArray *pins = turn->speculation.pins;
    for (size_t i = 0; i < pins->len; i++)
        segment_persist(&g_array_index(pins, Segment, i));
    return render_stream(view, turn->writer, pins, cancel, error);
}

/* A key's latest row may lie anywhere, so this reads the keys of the whole table, whatever the scope. */
static CurrentRows *find_current(Engine *engine, const Scope *scope, const ViewOptions *asked,
                                 const Cancel *cancel, GError **error)
{
    g_autoptr(Selection) selection = resolve_selection(scope->table->settings);
    Scope whole = *scope;
    whole.partition = "";
    whole.selection = selection;
    g_auto(StreamTurn) turn = {0};
    if (!take_turn(engine, &whole, &key_stream_writer, &turn, cancel, error))
        return NULL;
    ViewOptions options = {
        .depth = VIEW_TYPED, .fresh = asked->fresh, .tolerant = true, .known = asked->known};
    g_autoptr(View) view = views_get(engine->views, &whole, &options, NULL, &turn.speculation, cancel, error);
    if (!view)
        return NULL;
    ViewData *data = view->data;
    if (!data->resolved && !(data->resolved = resolve_refusal(view))) {
        g_autoptr(Content) keys = render(view, &turn, cancel, error);
        data->resolved = keys ? resolve_current(view, keys, cancel, error) : NULL;
    }
    return data->resolved ? current_ref(data->resolved) : NULL;
}

static View *find_view(Engine *engine, const Scope *scope, ViewOptions options, Speculation *speculation,
                       const Cancel *cancel, GError **error)
{
    if (!scope_is_keyed(scope) || (options.depth < VIEW_TYPED && options.no_rows))
        return views_get(engine->views, scope, &options, NULL, speculation, cancel, error);
    g_autoptr(CurrentRows) current = find_current(engine, scope, &options, cancel, error);
    options.depth = MAX(options.depth, VIEW_TYPED);
    options.fresh &= *scope->partition != 0;
    return current ? views_get(engine->views, scope, &options, current, NULL, cancel, error) : NULL;
}

View *engine_view(Engine *engine, const Scope *scope, const ViewOptions *options, const Cancel *cancel,
                  GError **error)
{
    return find_view(engine, scope, *options, NULL, cancel, error);
}

Content *engine_stream(Engine *engine, const Scope *scope, const WriterClass *writer, View **view,
                       const Cancel *cancel, GError **error)
{
    /* Rendering checks what it reads, so a stream of some rows or columns needn't have all read before. */
    bool narrow = selection_narrows(scope->selection) || scope_is_keyed(scope);
    ViewOptions options = {.depth = narrow ? VIEW_TYPED : VIEW_CHECKED};
    g_auto(StreamTurn) turn = {0};
    if (!take_turn(engine, scope, writer, &turn, cancel, error) ||
        !(*view = find_view(engine, scope, options, &turn.speculation, cancel, error)))
        return NULL;
    return render(*view, &turn, cancel, error);
}

bool engine_spool(Engine *engine, const Scope *scope, const ViewOptions *options, SpooledView *spooled,
                  const Cancel *cancel, GError **error)
{
    g_auto(StreamTurn) turn = {0};
    if (take_turn(engine, scope, &spooled_writer, &turn, cancel, error))
        spooled->view = find_view(engine, scope, *options, &turn.speculation, cancel, error);
    spooled->pins = g_steal_pointer(&turn.speculation.pins);
    return spooled->view;
}

void engine_trim(Engine *engine)
{
    cache_trim_index(engine->resources.cache, engine->resources.memory / 64);
    malloc_trim(0); /* profiles stay, and keep the allocator from returning what lay between them */
}

Schema engine_known_schema(Engine *engine, CatalogTable *table)
{
    g_autofree char *stored = catalog_load_columns(engine->catalog, table);
    if (!stored)
        return (Schema){0};
    g_autoptr(Snapshot) nothing = snapshot_new(engine->store, table->directory, NULL);
    g_autoptr(ReadSpec) spec = read_spec_new(nothing, table->settings);
    g_autoptr(Shape) shape = shape_new(columns_decode(stored), table->settings, spec->fixed_types);
    return schema_copy(&shape->schema);
}

static void clear_job(void *job)
{
    g_free(((EngineJob *)job)->path);
}

EngineStatus engine_status(Engine *engine)
{
    Resources *resources = &engine->resources;
    EngineStatus status = {cache_used(resources->cache), cache_capacity(resources->cache),
                           array_of(EngineJob, clear_job)};
    LOCKED(&resources->lock);
    for (const GList *link = resources->locked.jobs.head; link; link = link->next) {
        const Job *job = link->data;
        EngineJob shown = {g_strdup(job->path), job->writer ? job->writer->file_name : NULL,
                           MIN(job->done, job->total), job->total};
        g_array_append_val(status.jobs, shown);
    }
    return status;
}
