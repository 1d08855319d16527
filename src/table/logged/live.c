/* The reader that wraps a data file's own: it projects each batch, then drops the deleted rows. */
#include "table/logged/live.h"

#include "table/logged/projection.h"

#include <inttypes.h>

typedef struct {
    Reader base;
    LiveFile file;
    ReaderRequest outer;   /* for its callbacks */
    ReaderOptions options; /* for the stored file */
    const Cancel *cancel;
    Object measured; /* with `own_input`, when the caller's can't be used */
    Input *own_input;
    Reader *stored;
    Projection *projection;
    const LoggedColumn **sources; /* the table's columns, NULL where unwanted, then the keys */
    Column *columns;
    size_t count;
    Buffer dead, kept, positions;
} LiveReader;

static bool is_needed(void *data, const Field *field)
{
    const LiveReader *self = data;
    for (size_t i = 0; i < self->count; i++)
        if (self->sources[i] && column_matches(self->sources[i], field))
            return true;
    return false;
}

/* NULL unless the stored field is one of the table's as it is. */
static const Field *table_field(const LiveReader *self, const Field *stored)
{
    size_t column =
        projection_find_unchanged(self->projection, (size_t)(stored - self->stored->schema.fields));
    return column < self->base.schema.count ? &self->base.schema.fields[column] : NULL;
}

static bool is_tested(void *data, const Field *stored)
{
    const LiveReader *self = data;
    const Field *field = table_field(self, stored);
    return field && self->outer.tested(self->outer.data, field);
}

static bool may_match(void *data, const Field *stored, const ValueBounds *bounds)
{
    const LiveReader *self = data;
    return self->outer.may_match(self->outer.data, table_field(self, stored), bounds);
}

static void keep_live_rows(LiveReader *self, Batch *batch, const bool *dead)
{
    size_t stored = batch->rows;
    for (size_t row = 0; row < stored; row++)
        batch->rows -= dead[row];
    uint64_t *positions = (uint64_t *)buffer_reserve(&self->positions, stored * sizeof *positions);
    batch->positions = positions;
    for (size_t row = 0; row < stored; row++)
        if (!dead[row])
            *positions++ = batch->first_row + row;
    Cell *cells = (Cell *)buffer_reserve(&self->kept, batch->rows * batch->width * sizeof(Cell));
    for (size_t i = 0; i < batch->width; i++) {
        Column from = self->columns[i];
        if (!from.stride)
            continue;
        self->columns[i] = (Column){cells, .stride = 1};
        for (size_t row = 0; row < stored; row++)
            if (!dead[row])
                *cells++ = *column_cell(&from, row);
    }
}

static bool drop_deleted(LiveReader *self, Batch *batch, GError **error)
{
    bool *dead = memset(buffer_reserve(&self->dead, batch->rows), 0, batch->rows);
    Batch keys = *batch;
    keys.columns += batch->width;
    keys.width = self->count - batch->width;
    if (!self->file.mark(self->file.data, &keys, dead, self->cancel, error))
        return false;
    if (memchr(dead, true, batch->rows))
        keep_live_rows(self, batch, dead);
    return true;
}

static bool live_next(Reader *reader, Batch *batch, GError **error)
{
    LiveReader *self = (LiveReader *)reader;
    while (!batch->rows) {
        Batch stored;
        if (!cancel_check(self->cancel, error) || !reader_next(self->stored, &stored, error))
            return false;
        if (!stored.rows)
            return true;
        if (!projection_apply(self->projection, &stored, self->columns, error))
            return false;
        *batch = (Batch){.rows = stored.rows,
                         .width = reader->schema.count,
                         .columns = self->columns,
                         .first_row = stored.first_row};
        if (self->file.mark && !drop_deleted(self, batch, error))
            return false;
    }
    return true;
}

static void live_close(Reader *reader)
{
    LiveReader *self = (LiveReader *)reader;
    g_clear_pointer(&self->projection, projection_free);
    g_clear_pointer(&self->stored, reader_close);
    g_clear_pointer(&self->own_input, input_close);
    object_clear(&self->measured);
    buffer_clear(&self->dead);
    buffer_clear(&self->kept);
    buffer_clear(&self->positions);
    g_free(self->sources);
    g_free(self->columns);
    g_free(self);
}

static bool is_stored(const LoggedColumn *parent, int64_t id, const Schema *stored)
{
    for (size_t i = 0; i < parent->count; i++) {
        const LoggedColumn *column = &parent->children[i];
        for (size_t j = 0; j < stored->count; j++)
            if (column_matches(column, &stored->fields[j]) &&
                (column->id == id || is_stored(column, id, &stored->fields[j].type.children)))
                return true;
    }
    return false;
}

static bool check_required(const LiveFile *file, const Schema *stored, GError **error)
{
    for (size_t i = 0; file->required && i < file->required->len; i++) {
        int64_t id = g_array_index(file->required, int64_t, i);
        if (!is_stored(file->root, id, stored))
            return fail(error, ERROR_BAD_DATA,
                        "it lacks field %" PRId64 ", which the table's metadata says it has", id);
    }
    return true;
}

static bool check_stored(const LiveFile *file, const Reader *stored, GError **error)
{
    Format format = stored->layout.format;
    if (format != FORMAT_PARQUET && format != FORMAT_ORC && format != FORMAT_AVRO)
        return fail(error, ERROR_BAD_DATA, "it is not Parquet, ORC or Avro: it may be corrupt or encrypted");
    if (stored->rows >= 0 && file->stored_rows >= 0 && stored->rows != file->stored_rows)
        return fail(error, ERROR_BAD_DATA, "it has %" PRId64 " rows, but the table's metadata says %" PRId64,
                    stored->rows, file->stored_rows);
    bool has_ids = false;
    for (size_t i = 0; i < stored->schema.count; i++)
        has_ids |= stored->schema.fields[i].id != FIELD_NO_ID;
    return has_ids || !file->needs_ids ||
           fail(error, ERROR_UNSUPPORTED,
                "its columns have no field ids, and the table has no schema.name-mapping.default property");
}

static bool open_remeasured(LiveReader *self, ReaderRequest *request, GError **error)
{
    const LiveFile *file = &self->file;
    g_autoptr(GError) cause = NULL;
    self->measured = object_copy(file->object);
    if (!store_stat(file->store, &self->measured, self->cancel, &cause)) {
        if (error_is(cause, ERROR_NOT_FOUND))
            return fail(error, ERROR_CHANGED,
                        "the table's metadata names it, but it is gone (a vacuum or an "
                        "expiry of snapshots removes the files of old versions)");
        return fail_with(error, &cause);
    }
    request->end = request->end < file->object->size ? request->end : 0;
    g_clear_pointer(&self->own_input, input_close);
    if (!(self->own_input = input_open(file->store, &self->measured, request->memory, self->cancel, error)) ||
        !(self->stored = reader_open(self->own_input, request, error)))
        return false;
    return self->measured.size == file->object->size || self->stored->rows >= 0 ||
           fail(error, ERROR_BAD_DATA, "it has %" PRIu64 " bytes, but the table's metadata says %" PRIu64,
                self->measured.size, file->object->size);
}

static bool open_file(LiveReader *self, Input *input, ReaderRequest *request, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!input)
        input = self->own_input =
            input_open(self->file.store, self->file.object, request->memory, self->cancel, &cause);
    if (input && (self->stored = reader_open(input, request, &cause)))
        return true;
    if (error_is(cause, ERROR_CHANGED))
        return open_remeasured(self, request, error);
    return fail_with(error, &cause);
}

static bool open_stored(LiveReader *self, Input *input, const ReaderRequest *request, GError **error)
{
    /* The table's other settings describe the table, not its files. */
    self->options.julian = request->options->julian;
    ReaderRequest inner = *request;
    inner.options = &self->options;
    inner.data = self;
    inner.wanted = is_needed;
    inner.tested = request->tested ? is_tested : NULL;
    inner.may_match = may_match;
    inner.reject = NULL;
    inner.fixed_type = NULL;
    inner.numbers &= self->count == self->base.schema.count; /* keys are compared as text */
    inner.row_positions = inner.logged = true;
    const LiveFile *file = &self->file;
    if (!open_file(self, input, &inner, error) || !check_stored(file, self->stored, error) ||
        !check_required(file, &self->stored->schema, error))
        return false;
    self->base.layout = self->stored->layout;
    self->base.splittable = self->stored->splittable;
    self->base.notes = self->stored->notes ? g_ptr_array_ref(self->stored->notes) : NULL;
    self->base.rows = file->mark ? file->rows : self->stored->rows;
    self->projection = projection_new(self->sources, self->count, &self->stored->schema, file->constants,
                                      file->constant_count, error);
    return self->projection;
}

Reader *live_reader_open(const LiveFile *file, Input *input, const ReaderRequest *request, GError **error)
{
    static const ReaderClass class = {live_next, live_close};
    size_t width = file->root->count, count = width + (file->keys ? file->keys->count : 0);
    LiveReader *self = g_new(LiveReader, 1);
    *self = (LiveReader){.base = {.class = &class, .schema = column_schema(file->root)},
                         .file = *file,
                         .outer = *request,
                         .cancel = request->cancel,
                         .sources = g_new0(const LoggedColumn *, count),
                         .columns = g_new(Column, count + 1),
                         .count = count};
    for (size_t i = 0; i < count; i++) {
        if (i >= width)
            self->sources[i] = &file->keys->children[i - width];
        else if (!request->wanted || request->wanted(request->data, &self->base.schema.fields[i]))
            self->sources[i] = &file->root->children[i];
    }
    if (open_stored(self, input, request, error))
        return &self->base;
    reader_close(&self->base);
    return NULL;
}

bool live_load_once(Memo *turns, atomic_bool *loaded, bool (*load)(void *, const Cancel *, GError **),
                    void *data, const Cancel *cancel, GError **error)
{
    if (*loaded)
        return true;
    g_autofree char *key = g_strdup_printf("%p", data);
    g_autoptr(MemoEntry) turn = memo_claim(turns, key, NULL, cancel, error);
    if (turn && !*loaded)
        *loaded = load(data, cancel, error);
    return turn && *loaded;
}
