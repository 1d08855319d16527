/* Getting a view: from memory if its listings and the table's columns haven't changed, else by a study. */
#include "base/lock.h"
#include "stream/view_data.h"

#define MOST_VIEWS 256

typedef struct {
    Engine *engine;
    const Scope *scope;
    const ViewOptions *options;
    Speculation *speculation;
    const Cancel *cancel;
    Snapshot *table; /* as far as the limits; NULL unless the scope is a partition of a plain table */
    Snapshot *own;
    char *path;
} Viewing;

static Digest inputs_of(const Viewing *viewing, const char *columns)
{
    g_auto(Buffer) fields = {0};
    digest_add(&fields, &viewing->own->digest);
    if (viewing->table)
        digest_add(&fields, &viewing->table->digest);
    digest_add_text(&fields, snapshot_has_log(viewing->own) ? NULL : columns);
    return digest_of(&fields);
}

/* Roughly the bytes that it keeps alive. */
static size_t weight_of(const ViewData *data)
{
    return (data->view.snapshot->objects->len + 4) * (600 + 200 * data->view.schema.count);
}

static GList *find_view(Engine *engine, const char *path)
{
    GList *link = engine->locked.views.head;
    while (link && strcmp(((ViewData *)link->data)->path, path) != 0)
        link = link->next;
    return link;
}

static View *recall_view(const Viewing *viewing)
{
    Engine *engine = viewing->engine;
    g_autofree char *columns = catalog_load_columns(engine->catalog, viewing->scope->table);
    Digest inputs = inputs_of(viewing, columns);
    LOCKED(&engine->lock);
    GList *link = find_view(engine, viewing->path);
    ViewData *data = link ? link->data : NULL;
    if (!data || !digest_equal(&data->inputs, &inputs) || data->view.depth < viewing->options->depth)
        return NULL;
    g_queue_unlink(&engine->locked.views, link);
    g_queue_push_head_link(&engine->locked.views, link);
    return view_ref(&data->view);
}

static void drop_view(Engine *engine, GList *link, GPtrArray *dropped)
{
    engine->locked.views_weight -= weight_of(link->data);
    g_ptr_array_add(dropped, link->data);
    g_queue_delete_link(&engine->locked.views, link);
}

static void remember_view(Engine *engine, ViewData *data)
{
    g_autoptr(GPtrArray) dropped = g_ptr_array_new_with_free_func((GDestroyNotify)view_unref);
    LOCKED(&engine->lock);
    GQueue *views = &engine->locked.views;
    GList *older = find_view(engine, data->path);
    if (older)
        drop_view(engine, older, dropped);
    g_queue_push_head(views, view_ref(&data->view));
    engine->locked.views_weight += weight_of(data);
    while (views->length > 1 &&
           (views->length > MOST_VIEWS || engine->locked.views_weight > engine->options.memory / 8))
        drop_view(engine, views->tail, dropped);
}

static bool list_objects(Viewing *viewing, GError **error)
{
    Engine *engine = viewing->engine;
    const Scope *scope = viewing->scope;
    SnapshotOptions limited = {false, STUDY_MOST_OBJECTS, MAX(engine->options.scan_limit, 1)}, own = limited;
    bool unlimited = viewing->options->depth >= VIEW_LISTED;
    if (!unlimited && !*scope->partition) {
        /* A table that has been read whole stays exact for the price of a listing. */
        g_autofree char *stored = catalog_load_columns(engine->catalog, scope->table);
        g_autoptr(Columns) columns = columns_decode(stored);
        unlimited = columns->scanned;
    }
    if (unlimited)
        own = (SnapshotOptions){0};
    own.fresh = viewing->options->fresh;
    if (!(viewing->own = catalog_snapshot(engine->catalog, scope, &own, viewing->cancel, error)))
        return false;
    if (!*scope->partition || snapshot_has_log(viewing->own))
        return true;
    return (viewing->table = catalog_snapshot(engine->catalog, &(Scope){scope->table, "", false, 0}, &limited,
                                              viewing->cancel, error));
}

/* A partition has all its table's columns, so the table comes first. */
static bool study_table(Viewing *viewing, bool *exact, GError **error)
{
    Engine *engine = viewing->engine;
    Scope whole = {viewing->scope->table, "", false, 0};
    g_autofree char *path = scope_path(&whole);
    g_autoptr(Turn) turn = turn_take(engine->turns, path, viewing->cancel, error);
    if (!turn)
        return false;
    g_autofree char *stored = catalog_load_columns(engine->catalog, whole.table);
    g_autoptr(Columns) columns = columns_decode(stored);
    g_autoptr(Reading) reading = reading_new(engine, viewing->table, whole.table->settings);
    Digest basis = study_basis(reading);
    *exact = columns->exact;
    if (digest_equal(&basis, &columns->basis))
        return true;
    StudyRequest request = {&whole,
                            viewing->options->depth == VIEW_CHECKED ? viewing->scope->partition : NULL,
                            viewing->speculation};
    g_auto(Study) study = {0};
    if (!study_run(engine, viewing->table, &request, &study, viewing->cancel, error))
        return false;
    *exact = viewing->table->complete ? study.exact : study.shape->remembered->exact;
    return true;
}

static bool is_small(const Engine *engine, const Snapshot *snapshot)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < snapshot->objects->len; i++)
        bytes += snapshot_object(snapshot, i)->object.size;
    return snapshot->objects->len <= STUDY_MOST_OBJECTS && bytes <= engine->options.scan_limit;
}

/* Restoring an object changes nothing in a listing. */
static bool has_archived(const View *view)
{
    for (size_t i = 0; i < view->object_count; i++)
        if (error_is(view->objects[i].problem, ERROR_ARCHIVED))
            return true;
    return false;
}

static View *build_view(Viewing *viewing, GError **error)
{
    Engine *engine = viewing->engine;
    bool exact = true, checked = viewing->options->depth == VIEW_CHECKED;
    if (viewing->table && !study_table(viewing, &exact, error))
        return NULL;
    /* Those who want just a sample don't queue behind the reading of a large table. */
    g_autofree char *name =
        g_strconcat(viewing->path, checked && !is_small(engine, viewing->own) ? "//checked" : "", NULL);
    g_autoptr(Turn) turn = turn_take(engine->turns, name, viewing->cancel, error);
    if (!turn)
        return NULL;
    View *view = recall_view(viewing);
    if (view)
        return view;

    StudyRequest request = {viewing->scope, checked ? viewing->scope->partition : NULL, viewing->speculation};
    g_auto(Study) study = {0};
    if (!study_run(engine, viewing->own, &request, &study, viewing->cancel, error))
        return NULL;
    bool all_read = true;
    for (size_t i = 0; i < study.subjects.count; i++)
        all_read &= study.subjects.items[i].profile && study.subjects.items[i].profile->depth == PROFILE_FULL;
    ViewDepth depth = !viewing->own->complete ? VIEW_SCHEMA
                      : all_read || checked   ? VIEW_CHECKED
                                              : VIEW_LISTED;
    ViewData *data = view_new(viewing->scope, depth, &study, exact && study.exact);
    data->inputs = inputs_of(viewing, data->study.stored);
    if (!has_archived(&data->view))
        remember_view(engine, data);
    return &data->view;
}

View *view_obtain(Engine *engine, const Scope *scope, const ViewOptions *options, Speculation *speculation,
                  const Cancel *cancel, GError **error)
{
    g_autofree char *path = scope_path(scope);
    Viewing viewing = {engine, scope, options, speculation, cancel, .path = path};
    g_autoptr(View) view = NULL;
    if (list_objects(&viewing, error) && !(view = recall_view(&viewing)))
        view = build_view(&viewing, error);
    g_clear_pointer(&viewing.own, snapshot_unref);
    g_clear_pointer(&viewing.table, snapshot_unref);
    if (view && view->problem && !options->tolerant) {
        g_propagate_error(error, g_error_copy(view->problem));
        return NULL;
    }
    return g_steal_pointer(&view);
}

View *engine_view(Engine *engine, const Scope *scope, const ViewOptions *options, const Cancel *cancel,
                  GError **error)
{
    return view_obtain(engine, scope, options, NULL, cancel, error);
}

Schema engine_known_schema(Engine *engine, CatalogTable *table)
{
    g_autofree char *stored = catalog_load_columns(engine->catalog, table);
    if (!stored)
        return (Schema){0};
    g_autoptr(Snapshot) nothing = snapshot_new(engine->store, table->directory, NULL);
    g_autoptr(Reading) reading = reading_new(engine, nothing, table->settings);
    g_autoptr(Shape) shape = shape_new(columns_decode(stored), table->settings, reading->fixed_types);
    return schema_copy(&shape->schema);
}

void engine_compare_schemas(const Schema *before, const Schema *after, GPtrArray *added, GPtrArray *changed)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < before->count; i++)
        g_hash_table_insert(known, before->fields[i].name, &before->fields[i].type);
    for (const Field *field = after->fields; field < after->fields + after->count; field++) {
        const Type *type = g_hash_table_lookup(known, field->name);
        g_autofree char *was = type ? type_name(type) : NULL;
        g_autofree char *is = type_name(&field->type);
        if (!was)
            g_ptr_array_add(added, g_strdup(field->name));
        else if (strcmp(was, is) != 0)
            g_ptr_array_add(changed, g_strdup_printf("%s: %s -> %s", field->name, was, is));
    }
}
