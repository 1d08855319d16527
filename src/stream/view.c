/* Describing a table's profile as a View. */
#include "stream/view.h"

#include "base/arrays.h"
#include "model/name.h"
#include "schema/digests.h"
#include "schema/explain.h"
#include "stream/table_check.h"
#include "stream/view_data.h"

static GPtrArray *source_names(const TableColumn *column)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; column && i < column->spellings->len; i++) {
        g_autofree char *name = column_set_source_name(column->spellings->pdata[i]);
        if (name)
            array_add_text_once(names, name);
    }
    return names;
}

static bool is_iso(uint64_t seen, TypeKind kind)
{
    uint64_t kinds = seen & (VALUE_DATE | VALUE_TIME | VALUE_TIMESTAMP | VALUE_TIMESTAMPTZ);
    return (kind == TYPE_DATE || kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMPTZ) &&
           kinds == (uint64_t)VALUE_DATE << (kind - TYPE_DATE) && !(seen & (VALUE_NOT_ISO | VALUE_FORMATTED));
}

static ViewColumn describe_column(const Shape *shape, size_t index, const ValueProfile *values)
{
    const ShapeColumn *column = &shape->columns[index];
    const Columns *remembered = shape->remembered;
    bool from_path = column->data < 0 && column->key >= 0;
    const TableColumn *source = from_path           ? column_set_at(&remembered->keys, (size_t)column->key)
                                : column->data >= 0 ? column_set_at(&remembered->data, (size_t)column->data)
                                                    : NULL;
    Type type = shape_check_type(shape, index);
    bool typed = type.kind != TYPE_STRING;
    ViewColumn described = {
        .origin = column->origin,
        .source_names = source_names(source),
        .longest = values->longest,
        .fraction = values->fraction,
        .has_null = values->seen & (VALUE_NULL | (typed ? VALUE_BLANK | VALUE_JSON_BLANK : 0)),
        .non_finite = typed && values->seen & VALUE_NON_FINITE,
        .odd_years = typed && values->seen & VALUE_ODD_YEAR,
        .respelled = !from_path && !column->origin && !infer_is_canonical(values, &type, &column->spelling),
        .iso_times = is_iso(values->seen, type.kind),
        .has_empty = !typed && values->seen & VALUE_EMPTY,
        .has_null_mark = !typed && values->seen & VALUE_NULL_MARK,
        .has_nested = values->seen & VALUE_NESTED,
        .has_fractions =
            values->scale[0] || values->seen & (VALUE_DOUBLE | VALUE_JSON_FRACTION | VALUE_JSON_LONG),
    };
    if (from_path && described.source_names->len)
        described.partition_key = described.source_names->pdata[0];
    return described;
}

static void describe_columns(View *view, const Query *query)
{
    const Shape *shape = query->shape;
    view->schema = query->schema;
    view->conditions = query->predicates;
    view->condition_count = query->predicate_count;
    view->columns = g_new(ViewColumn, view->schema.count + 1);
    view->partition_keys = g_ptr_array_new();
    for (size_t i = 0; i < view->schema.count; i++)
        view->columns[i] =
            describe_column(shape, query->columns[i], &shape->columns[query->columns[i]].values);
    for (int key = 0; key < (int)shape->remembered->keys.columns->len; key++)
        for (size_t i = 0; i < view->schema.count; i++)
            if (shape->columns[query->columns[i]].key == key)
                g_ptr_array_add(view->partition_keys, view->schema.fields[i].name);
    const Schema *keys = &view->snapshot->partition_keys;
    for (size_t i = 0; snapshot_has_log(view->snapshot) && i < keys->count; i++) {
        g_autofree char *name = name_clean(keys->fields[i].name);
        const Field *field = schema_find(
            &view->schema, read_spec_column_name(view->data->profiled.spec, name, &keys->fields[i]));
        if (field)
            g_ptr_array_add(view->partition_keys, field->name);
    }
}

static const int *share_targets(const ViewData *data, const ViewObject *previous, const Schema *fields)
{
    if (previous && schema_same_names(previous->fields, fields))
        return previous->targets;
    int *targets = shape_targets(data->profiled.shape, fields, false);
    for (size_t i = 0; i < fields->count; i++)
        targets[i] = targets[i] < 0 ? -1 : data->query->places[targets[i]];
    g_ptr_array_add(data->target_lists, targets);
    return targets;
}

const CurrentObject *view_current_object(const View *view, size_t index)
{
    const ViewData *data = view->data;
    return data->current && !data->current->problem
               ? current_find(data->current, &data->profiled.objects.items[index])
               : NULL;
}

void view_add_current(const View *view, size_t index, Digest *digest)
{
    const CurrentObject *current = view_current_object(view, index);
    if (!current || current_has_all(current))
        return;
    g_auto(Buffer) fields = {0};
    digest_add(&fields, digest);
    digest_add(&fields, &current->digest);
    *digest = digest_of(&fields);
}

static void add_up_rows(View *view)
{
    view->rows = view->snapshot->complete ? 0 : -1;
    for (size_t i = 0; i < view->object_count; i++)
        view->rows = view->rows < 0 || view->objects[i].rows < 0 ? -1 : view->rows + view->objects[i].rows;
}

/* Until they are counted, it isn't known how many rows meet a condition or are current. */
static void narrow_rows(View *view)
{
    for (size_t i = 0; i < view->object_count; i++) {
        ViewObject *object = &view->objects[i];
        const CurrentObject *current = view_current_object(view, i);
        if (current) {
            object->rows = (int64_t)current->rows;
            object->rejected = current->rejects.count;
            object->rejects = &current->rejects.lines;
        }
        if (object->rows && (view->condition_count || (scope_is_keyed(&view->scope) && !current)))
            object->rows = -1;
    }
    add_up_rows(view);
}

void view_add_values(View *view, const ValueProfile *values)
{
    const ViewData *data = view->data;
    for (size_t i = 0; i < view->schema.count; i++) {
        size_t column = data->query->columns[i];
        ValueProfile merged = data->profiled.shape->columns[column].values;
        infer_merge(&merged, &values[i]);
        g_ptr_array_unref(view->columns[i].source_names);
        view->columns[i] = describe_column(data->profiled.shape, column, &merged);
    }
    add_up_rows(view);
}

static void describe_objects(View *view)
{
    static const ObjectLayout no_layout;
    const ViewData *data = view->data;
    const ProfiledObjects *objects = &data->profiled.objects;
    view->objects = g_new(ViewObject, objects->count + 1);
    view->object_count = objects->count;
    for (size_t i = 0; i < objects->count; i++) {
        const ProfiledObject *known = &objects->items[i];
        const ObjectProfile *profile = known->profile;
        ViewObject *object = &view->objects[i];
        *object = (ViewObject){.entry = known->entry,
                               .layout = &no_layout,
                               .rows = known->entry->rows,
                               .problem = known->problem};
        if (profile) {
            object->known = true;
            object->checked = profile->depth == PROFILE_FULL;
            object->slices = (uint32_t)profile_slices(profile, known->entry->object.size);
            object->layout = &profile->layout;
            object->rows = profile->rows >= 0 ? profile->rows : object->rows;
            object->fields = &profile->fields;
            object->targets = share_targets(data, i ? object - 1 : NULL, &profile->fields);
            object->notes = profile->notes;
            object->rejected = profile->rejected;
            object->rejects = &profile->rejects;
        }
    }
    add_up_rows(view);
}

View *view_new(const Profiler *profiler, CurrentRows *current, const Scope *scope, ViewDepth depth,
               TableProfile *profiled, bool exact)
{
    ViewData *data = g_new(ViewData, 1);
    View *view = g_new(View, 1);
    *view = (View){.scope = *scope,
                   .snapshot = profiled->spec->snapshot,
                   .depth = depth,
                   .format = profiled->shape->remembered->format,
                   .notes = profiled->shape->notes};
    view->data = data;
    *data = (ViewData){
        .references = 1,
        .resources = profiler->resources,
        .catalog = profiler->catalog,
        .current = current ? current_ref(current) : NULL,
        .profiled = *profiled,
        .path = scope_path(scope),
        .target_lists = g_ptr_array_new_with_free_func(g_free),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .segment_keys = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    *profiled = (TableProfile){0};
    view->scope.partition = g_strdup(scope->partition);
    if (scope->selection)
        selection_ref(scope->selection);
    g_autoptr(GError) misfit = NULL;
    data->query = query_new(data->profiled.shape, scope->selection, &misfit);
    describe_columns(view, data->query);
    describe_objects(view);
    view->exact = exact && view->rows >= 0;
    narrow_rows(view);
    if (table_check(&data->profiled, data->resources, data->path, &view->problem) && current &&
        current->problem)
        view->problem = g_error_copy(current->problem);
    view->problem = view->problem ?: g_steal_pointer(&misfit);

    g_auto(Buffer) fields = {0};
    digest_add(&fields, &view->snapshot->digest);
    digest_add(&fields, &data->profiled.spec->digest);
    digest_add_text(&fields, scope->selection ? scope->selection->path : NULL);
    if (current)
        digest_add(&fields, &current->id);
    schema_digest(&view->schema, &fields);
    if (data->query->needed[shape_provenance(data->profiled.shape, ORIGIN_MODIFIED)])
        digest_add_number(&fields, (uint64_t)view->snapshot->mtime);
    view->digest = digest_of(&fields);
    return view;
}

View *view_ref(View *view)
{
    refcount_take(&view->data->references);
    return view;
}

void view_unref(View *view)
{
    ViewData *data = view->data;
    if (!refcount_drop(&data->references))
        return;
    for (size_t i = 0; i < view->schema.count; i++)
        g_ptr_array_unref(view->columns[i].source_names);
    g_free(view->columns);
    g_free(view->objects);
    g_free((char *)view->scope.partition);
    g_clear_pointer(&view->scope.selection, selection_unref);
    g_ptr_array_unref(view->partition_keys);
    g_clear_error(&view->problem);
    g_ptr_array_unref(data->target_lists);
    g_hash_table_unref(data->segment_keys);
    query_free(data->query);
    g_clear_pointer(&data->current, current_unref);
    g_clear_pointer(&data->resolved, current_unref);
    table_profile_clear(&data->profiled);
    g_free(data->path);
    g_free(data);
    g_free(view);
}

Snapshot *view_list_table(const View *view, const Cancel *cancel, GError **error)
{
    Scope whole = view->scope;
    whole.partition = "";
    whole.selection = NULL;
    *whole.snapshot_id = '\0';
    return catalog_snapshot(view->data->catalog, &whole, &(SnapshotOptions){.fresh = true}, cancel, error);
}

Digest *view_row_digests(const View *view, GHashTable *others)
{
    Digest *digests = digests_of_rows(view->data->query, &view->data->profiled.objects, others);
    for (size_t i = 0; i < view->object_count; i++)
        view_add_current(view, i, &digests[i]);
    return digests;
}

const char *view_stored_columns(const View *view)
{
    const char *stored = view->data->profiled.stored;
    return stored && !snapshot_has_log(view->snapshot) ? stored : "";
}

GPtrArray *view_explain_strings(const View *view)
{
    const TableProfile *profiled = &view->data->profiled;
    return explain_strings(profiled->shape, profiled->spec, &profiled->objects);
}

const ProfiledObject *view_profiled(const View *view, size_t object)
{
    return &view->data->profiled.objects.items[object];
}

/* A table format's levels are named after the columns that it is partitioned by as they are. */
static char *logged_partition_value(const TableSettings *settings, const char *column,
                                    const Partition *partition)
{
    for (size_t i = 0; i < partition->depth; i++) {
        g_autofree char *name = name_clean(partition->levels[i].key);
        const Rename *rename = settings_find_rename(settings, name, partition->levels[i].key);
        if (strcmp(rename ? rename->to : name, column) == 0)
            return g_strdup(partition->levels[i].value);
    }
    return NULL;
}

char *view_partition_value(const View *view, size_t column, const Partition *partition)
{
    if (snapshot_has_log(view->snapshot))
        return logged_partition_value(view->scope.table->settings, view->schema.fields[column].name,
                                      partition);
    g_auto(Arena) arena = {0};
    const Query *query = view->data->query;
    g_autofree Cell *cells = g_new(Cell, query->shape->schema.count);
    shape_partition_cells(query->shape, partition, &arena, cells, NULL);
    const Cell *cell = &cells[query->columns[column]];
    return cell_is_null(cell) ? NULL : g_strndup(cell->data, cell->length);
}
