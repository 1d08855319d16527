/* Reading objects under a view's schema. */
#include "stream/rows.h"

#include "schema/siblings.h"
#include "stream/read/projector.h"
#include "stream/view_data.h"

struct SliceRows {
    ObjectReader *reader;
    Projector *projector;
};

void slice_rows_close(SliceRows *rows)
{
    g_clear_pointer(&rows->projector, projector_free);
    g_clear_pointer(&rows->reader, object_reader_close);
    g_free(rows);
}

static bool check_format(const ObjectReader *reader, const Columns *columns, GError **error)
{
    Format format = reader->reader->layout.format;
    return snapshot_has_log(reader->spec->snapshot) || format == columns->format ||
           (format == FORMAT_CSV && !reader->fields.count) ||
           fail(error, ERROR_UNSUPPORTED,
                "it is %s, but the rest of the table is %s (choose with the include or exclude setting)",
                format_name(format), format_name(columns->format));
}

static SliceRows *open_part(const ViewData *data, const ReadSpec *spec, const ObjectProfile *profile,
                            ObjectPart part, RowMask mask, const Cancel *cancel, GError **error)
{
    const Shape *shape = data->profiled.shape;
    g_autoptr(SliceRows) rows = g_new0(SliceRows, 1);
    part.borrowed = profile ? &profile->borrowed : NULL;
    part.every_row = mask.bits;
    part.lent = &shape->remembered->header;
    rows->reader = object_reader_open(data->resources, spec, &part, cancel, error);
    Borrowed predicted;
    if (rows->reader && !profile &&
        siblings_predict(spec, part.entry, &rows->reader->reader->layout, &rows->reader->fields,
                         shape->remembered, &predicted)) {
        object_reader_close(rows->reader);
        part.borrowed = &predicted;
        rows->reader = object_reader_open(data->resources, spec, &part, cancel, error);
    }
    if (!rows->reader)
        return NULL;
    bool checked = profile && profile->depth == PROFILE_FULL;
    if ((checked || check_format(rows->reader, shape->remembered, error)) &&
        (rows->projector =
             projector_new(part.query, mask, rows->reader, checked ? profile : NULL, !checked, error)))
        return g_steal_pointer(&rows);
    read_spec_blame(spec, part.entry, error);
    return NULL;
}

size_t slice_rows_count(const View *view, size_t index)
{
    return view->objects[index].slices;
}

uint64_t slice_rows_size(const View *view, size_t index, size_t slice)
{
    const ProfiledObject *object = &view->data->profiled.objects.items[index];
    return object_part_size(
        &(ObjectPart){.entry = object->entry, .slice_bytes = object->profile->slice_bytes, .slice = slice});
}

/* For the slices from `first` up to `end`, or to the last. */
static RowMask mask_of(const View *view, size_t index, size_t first, size_t end)
{
    const CurrentObject *current = view_current_object(view, index);
    return current ? current_mask(view->data->current, current, first, MIN(end, current->slices))
                   : (RowMask){0};
}

SliceRows *slice_rows_open_object(const View *view, const Query *query, size_t index, const Cancel *cancel,
                                  GError **error)
{
    const TableProfile *profiled = &view->data->profiled;
    const ProfiledObject *object = &profiled->objects.items[index];
    ObjectPart part = {.entry = object->entry, .query = query, .memory = ROWS_MEMORY};
    return open_part(view->data, profiled->spec, object->profile, part, (RowMask){0}, cancel, error);
}

SliceRows *slice_rows_open(const View *view, size_t index, size_t slice, SliceOptions options,
                           const Cancel *cancel, GError **error)
{
    const TableProfile *profiled = &view->data->profiled;
    const ProfiledObject *object = &profiled->objects.items[index];
    ObjectPart part = {.entry = object->entry,
                       .slice_bytes = object->profile->slice_bytes,
                       .slice = slice,
                       .memory = options.memory,
                       .query = view->data->query,
                       .paced = options.paced,
                       .numbers = options.numbers};
    return open_part(view->data, profiled->spec, object->profile, part,
                     mask_of(view, index, slice, slice + 1), cancel, error);
}

bool slice_rows_next(SliceRows *rows, Batch *batch, GError **error)
{
    for (*batch = (Batch){0}; !batch->rows;) {
        Batch read;
        if (!cancel_check(rows->reader->cancel, error) || !object_reader_next(rows->reader, &read, error))
            return false;
        if (!read.rows)
            break;
        if (!projector_run(rows->projector, &read, NULL, batch, error))
            return read_spec_blame(rows->reader->spec, rows->reader->entry, error);
    }
    return true;
}

struct Rows {
    View *view;
    Cancel cancel;  /* follows the token of the call under way */
    size_t next;    /* among the view's objects, and then among the rest's */
    ReadSpec *rest; /* the whole listing, once the view's part of it has run out */
    SliceRows *current;
    uint64_t rejected;
    bool paced;
};

Rows *rows_open(View *view, bool paced)
{
    g_assert(view->data->current || !scope_is_keyed(&view->scope));
    Rows *rows = g_new0(Rows, 1);
    rows->view = view_ref(view);
    rows->paced = paced;
    return rows;
}

void rows_close(Rows *rows)
{
    g_clear_pointer(&rows->current, slice_rows_close);
    g_clear_pointer(&rows->rest, read_spec_free);
    view_unref(rows->view);
    g_free(rows);
}

static bool list_rest(Rows *rows, GError **error)
{
    const View *view = rows->view;
    g_autoptr(Snapshot) all =
        catalog_snapshot(view->data->catalog, &view->scope, &(SnapshotOptions){0}, &rows->cancel, error);
    if (!all)
        return false;
    rows->rest = read_spec_new(all, view->scope.table->settings);
    const char *last = view->object_count ? view->objects[view->object_count - 1].entry->object.key : "";
    for (rows->next = 0;
         rows->next < all->objects->len && strcmp(snapshot_object(all, rows->next)->object.key, last) <= 0;)
        rows->next++;
    return true;
}

/* Leaves `current` NULL at the end. */
static bool open_next(Rows *rows, GError **error)
{
    const TableProfile *profiled = &rows->view->data->profiled;
    ObjectPart part = {.query = rows->view->data->query, .memory = ROWS_MEMORY, .paced = rows->paced};
    while (!rows->rest && rows->next < profiled->objects.count &&
           view_current_object(rows->view, rows->next) && !rows->view->objects[rows->next].rows)
        rows->next++;
    if (!rows->rest && rows->next < profiled->objects.count) {
        RowMask mask = mask_of(rows->view, rows->next, 0, SIZE_MAX);
        const ProfiledObject *object = &profiled->objects.items[rows->next++];
        part.entry = object->entry;
        return (rows->current = open_part(rows->view->data, profiled->spec, object->profile, part, mask,
                                          &rows->cancel, error));
    }
    if (rows->view->snapshot->complete)
        return true;
    if (!rows->rest && !list_rest(rows, error))
        return false;
    while (rows->next < rows->rest->snapshot->objects->len) {
        part.entry = snapshot_object(rows->rest->snapshot, rows->next++);
        if (!part.entry->skipped)
            return (rows->current = open_part(rows->view->data, rows->rest, NULL, part, (RowMask){0},
                                              &rows->cancel, error));
    }
    return true;
}

static bool read_next(Rows *rows, Batch *batch, GError **error)
{
    *batch = (Batch){0};
    for (;;) {
        if (!cancel_check(&rows->cancel, error) || (!rows->current && !open_next(rows, error)))
            return false;
        if (!rows->current)
            return true;
        if (!slice_rows_next(rows->current, batch, error))
            return false;
        const ObjectReader *reader = rows->current->reader;
        if (rows->rejected + reader->rejects.count > reader->spec->settings->max_bad_rows) {
            error_set(error, ERROR_BAD_DATA,
                      "with its bad rows, the table has more than max-bad-rows allows");
            return read_spec_blame(reader->spec, reader->entry, error);
        }
        if (batch->rows)
            return true;
        rows->rejected += reader->rejects.count;
        g_clear_pointer(&rows->current, slice_rows_close);
    }
}

bool rows_next(Rows *rows, Batch *batch, const Cancel *cancel, GError **error)
{
    rows->cancel.parent = cancel;
    bool done = read_next(rows, batch, error);
    rows->cancel.parent = NULL;
    return done;
}
