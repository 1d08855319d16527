/* Columns that need no respelling are passed on untouched. */
#include "write/sync/load.h"

#include "base/number.h"
#include "model/numbers.h"
#include "table/producers/producer.h"

/* A key is stored as it is if it is shorter, so that neighbours stay together in the index. */
#define KEY_BYTES (2 * sizeof(Digest))

enum { EXTRA_ID, EXTRA_DELETED, EXTRA_KEY, EXTRA_RANK, EXTRA_COUNT };

static const Field extra_fields[EXTRA_COUNT] = {{OBJECT_ID_COLUMN, .type.kind = TYPE_INT64},
                                                {"_lakemount_deleted", .type.kind = TYPE_BOOLEAN},
                                                {"_lakemount_key", .type.kind = TYPE_BINARY},
                                                {"_lakemount_rank", .type.kind = TYPE_BINARY}};

typedef struct {
    TableSync *run;
    SyncStep *step; /* that is being loaded, or one before it */
    const KeyRules *rules;
    Loader *loader;
    Schema schema;
    Column *columns;
    Buffer cells, extras, bytes, scratch;
    Arena text;
    RowOrigin origin;
} RowLoad;

static void row_load_clear(RowLoad *load)
{
    g_clear_pointer(&load->loader, loader_free);
    schema_clear(&load->schema);
    g_free(load->columns);
    buffer_clear(&load->cells);
    buffer_clear(&load->extras);
    buffer_clear(&load->bytes);
    buffer_clear(&load->scratch);
    buffer_clear(&load->origin.object);
    arena_clear(&load->text);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowLoad, row_load_clear)

static GArray *load_objects_of(const SyncStep *steps, size_t count)
{
    GArray *objects = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (const SyncStep *step = steps; step < steps + count; step++)
        if (step_loads(step))
            g_array_append_val(objects, step->object);
    return objects;
}

void load_respell(const TableSync *run, const Batch *batch, Column *columns, Buffer *cells, Arena *arena)
{
    Cell *next = (Cell *)buffer_reserve(cells, batch->width * batch->rows * sizeof(Cell));
    for (size_t i = 0; i < batch->width; i++) {
        columns[i] = batch->columns[i];
        if (!run->respellings[i].needed)
            continue;
        Column own = column_text(&columns[i], batch->rows, arena);
        columns[i] = (Column){next, .stride = own.stride > 0};
        for (size_t row = 0; row < (own.stride ? batch->rows : 1); row++) {
            const Cell *cell = column_cell(&own, row);
            *next++ = cell_is_null(cell) ? *cell : respell(&run->respellings[i], cell, arena);
        }
    }
}

static bool describe_key(RowLoad *load, const Batch *batch, size_t row, Cell *extras, GError **error)
{
    Buffer *bytes = &load->bytes;
    bytes->length = 0;
    const char *null = key_rules_append_key(load->rules, batch, row, bytes);
    if (null && !load->run->settings->max_bad_rows)
        return fail(error, ERROR_BAD_DATA,
                    "row %" G_GUINT64_FORMAT ": the key column %s is NULL (see max-bad-rows)",
                    load->origin.row + 1, null);
    if (null) {
        extras[EXTRA_KEY] = extras[EXTRA_RANK] = extras[EXTRA_DELETED] = cell_null();
        load->step->rows--;
        return true;
    }
    if (bytes->length >= KEY_BYTES) {
        Digest digest = digest_of(bytes);
        bytes->length = KEY_BYTES - sizeof digest;
        buffer_append(bytes, &digest, sizeof digest);
    }
    extras[EXTRA_KEY] = database_binary_cell(bytes->data, bytes->length, &load->text);
    bytes->length = 0;
    key_rules_append_rank(load->rules, batch, row, &load->origin, bytes);
    extras[EXTRA_RANK] = database_binary_cell(bytes->data, bytes->length, &load->text);
    extras[EXTRA_DELETED] = cell_boolean(key_rules_is_deleted(load->rules, batch, row, &load->scratch));
    return true;
}

static bool add_extras(RowLoad *load, const Batch *batch, GError **error)
{
    Cell *extras = (Cell *)buffer_reserve(&load->extras, batch->rows * EXTRA_COUNT * sizeof(Cell));
    char *id = arena_reserve(&load->text, NUMBER_TEXT_MAX), *end = number_format_int(id, load->step->id);
    arena_commit(&load->text, end);
    extras[EXTRA_ID] = cell_span(id, end, 0);
    extras[EXTRA_DELETED] = cell_boolean(false);
    for (size_t i = 0; i < EXTRA_COUNT; i++)
        load->columns[batch->width + i] =
            (Column){&extras[i], .stride = load->rules && i != EXTRA_ID ? EXTRA_COUNT : 0};
    for (size_t row = 0; load->rules && row < batch->rows; row++, load->origin.row++)
        if (!describe_key(load, batch, row, extras + row * EXTRA_COUNT, error))
            return false;
    return true;
}

static bool load_batch(void *data, size_t object, const Batch *batch, GError **error)
{
    RowLoad *load = data;
    bool first = !load->origin.row || load->step->object != object;
    while (!step_loads(load->step) || load->step->object != object)
        load->step++;
    if (load->rules && first) {
        const Object *own = &load->run->view->objects[object].entry->object;
        load->origin.object.length = load->origin.row = 0;
        load->origin.modified = own->mtime;
        producer_append_order(load->run->view->snapshot->producer, own->key, &load->origin.object);
    }
    arena_reset(&load->text);
    load_respell(load->run, batch, load->columns, &load->cells, &load->text);
    load->step->rows += batch->rows;
    load->run->sync->rows_done += batch->rows;
    return add_extras(load, batch, error) &&
           loader_write(load->loader, &(Batch){batch->rows, load->schema.count, .columns = load->columns},
                        error);
}

bool load_steps(TableSync *run, SyncStep *steps, size_t count, const KeyRules *rules, GError **error)
{
    g_autoptr(GArray) objects = load_objects_of(steps, count);
    if (!objects->len)
        return true;
    g_auto(RowLoad) load = {run, steps, rules, .schema = schema_copy(&run->loaded),
                            .columns = g_new(Column, run->loaded.count + EXTRA_COUNT)};
    for (size_t i = 0; i < (rules ? EXTRA_COUNT : run->keys ? EXTRA_KEY : EXTRA_DELETED); i++)
        schema_add(&load.schema, extra_fields[i].name, extra_fields[i].type);
    LoadRequest request = {target_fact(run->target, run->keys ? "stage" : "target"), &load.schema,
                           run->created && !run->keys};
    return (load.loader = loader_open(run->target->connection, &request, error)) &&
           spooled_view_read(&run->spooled, objects, !rules && loader_takes_numbers(load.loader), load_batch,
                             &load, run->cancel, error) &&
           loader_finish(load.loader, error);
}
