/* Writing a view's rows as parts. */
#include "write/export.h"

#include "base/arrays.h"
#include "base/lock.h"
#include "base/parallel.h"
#include "model/numbers.h"
#include "stream/rows.h"
#include "write/export_place.h"
#include "write/lease.h"

#define LONGEST_DIRECTORY_VALUE 60 /* bytes; escaped, and with its key, it stays a valid file name */
#define TASK_MEMORY (48 * MIB)     /* a reader, a writer and an upload */

/* Neighbouring slices of one directory, which one thread writes. */
typedef struct {
    Partition *partition;
    size_t object, slice; /* the first */
    size_t slices;
    uint64_t stored; /* bytes that it reads */
} SliceRun;

typedef struct {
    Export *export;
    Schema data, keys;
    size_t *data_columns, *key_columns; /* in the view */
    GArray *runs;
    pthread_mutex_t lock;
    GHashTable *written; /* keys; under the lock */
} ExportPlan;

/* A column stays in the parts if a directory's name would lose any of its values. */
static bool suits_directories(const View *view, size_t column)
{
    const Field *field = &view->schema.fields[column];
    if (!array_has_text(view->partition_keys, field->name) || field->type.kind == TYPE_BINARY ||
        field->type.kind == TYPE_JSON)
        return false;
    for (size_t i = 0; i < view->object_count; i++) {
        const Partition *partition = view->objects[i].entry->partition;
        if (i && partition == view->objects[i - 1].entry->partition)
            continue;
        g_autofree char *value = view_partition_value(view, column, partition);
        /* A table format may have been partitioned otherwise when it wrote this object. */
        if ((snapshot_has_log(view->snapshot) && !partition_has_key(partition, field->name)) ||
            (value &&
             (!*value || strlen(value) > LONGEST_DIRECTORY_VALUE || g_str_has_prefix(value, "__HIVE_"))))
            return false;
    }
    return true;
}

static void split_columns(ExportPlan *plan)
{
    const View *view = plan->export->view;
    plan->data_columns = g_new(size_t, view->schema.count + 1);
    plan->key_columns = g_new(size_t, view->schema.count + 1);
    for (size_t i = 0; i < view->schema.count; i++) {
        bool last_chance = !plan->data.count && i + 1 == view->schema.count;
        bool is_key = !last_chance && suits_directories(view, i);
        Schema *schema = is_key ? &plan->keys : &plan->data;
        (is_key ? plan->key_columns : plan->data_columns)[schema->count] = i;
        schema_add(schema, view->schema.fields[i].name, type_copy(&view->schema.fields[i].type));
    }
}

static Partition *directory_of(const ExportPlan *plan, size_t object)
{
    const View *view = plan->export->view;
    Partition *partition = partition_new(NULL);
    for (size_t i = 0; i < plan->keys.count; i++) {
        g_autofree char *value =
            view_partition_value(view, plan->key_columns[i], view->objects[object].entry->partition);
        partition_add_level(partition, plan->keys.fields[i].name, value);
    }
    return partition;
}

static void clear_run(void *run)
{
    partition_free(((SliceRun *)run)->partition);
}

static void plan_runs(ExportPlan *plan)
{
    const View *view = plan->export->view;
    plan->runs = array_of(SliceRun, clear_run);
    for (size_t object = 0; object < view->object_count; object++) {
        size_t slices = slice_rows_count(view, object);
        for (size_t slice = 0; slice < slices; slice++) {
            SliceRun next = {directory_of(plan, object), object, slice, 1,
                             view->objects[object].entry->object.size / slices};
            SliceRun *last =
                plan->runs->len ? &g_array_index(plan->runs, SliceRun, plan->runs->len - 1) : NULL;
            if (last && strcmp(last->partition->path, next.partition->path) == 0 &&
                last->stored + next.stored <= plan->export->part_size) {
                last->slices++;
                last->stored += next.stored;
                clear_run(&next);
            } else {
                g_array_append_val(plan->runs, next);
            }
        }
    }
}

/* A run while it is being written. */
typedef struct {
    ExportPlan *plan;
    size_t index;
    const Partition *partition;
    Column *columns;
    Part *part;
    unsigned parts;
    const Cancel *cancel;
} Writing;

static bool start_part(Writing *writing, GError **error)
{
    ExportPlan *plan = writing->plan;
    char *key =
        export_part_key(writing->partition->path, writing->index, writing->parts++, plan->export->format);
    writing->part =
        part_open(plan->export->destination, key, plan->export->format, &plan->data, writing->cancel, error);
    LOCKED(&plan->lock);
    g_hash_table_add(plan->written, key);
    return writing->part;
}

static bool end_part(Writing *writing, GError **error)
{
    g_autoptr(Part) part = g_steal_pointer(&writing->part);
    writing->plan->export->parts += part != NULL;
    return !part || part_finish(part, error);
}

static bool check_keys(const Writing *writing, const Batch *batch, GError **error)
{
    const ExportPlan *plan = writing->plan;
    for (size_t i = 0; i < plan->keys.count; i++)
        if (!column_holds(&batch->columns[plan->key_columns[i]], batch->rows,
                          writing->partition->levels[i].value))
            return fail(error, ERROR_BAD_DATA, "the partition %s holds rows with another %s",
                        writing->partition->path, plan->keys.fields[i].name);
    return true;
}

static bool write_batch(Writing *writing, const Batch *batch, GError **error)
{
    ExportPlan *plan = writing->plan;
    if (!check_keys(writing, batch, error) || (!writing->part && !start_part(writing, error)))
        return false;
    for (size_t i = 0; i < plan->data.count; i++)
        writing->columns[i] = batch->columns[plan->data_columns[i]];
    Batch data = {.rows = batch->rows, .width = plan->data.count, .columns = writing->columns};
    if (batch->csv_rows && batch->csv_width && batch->csv_width <= data.width &&
        plan->data_columns[batch->csv_width - 1] == batch->csv_width - 1) {
        data.csv_rows = batch->csv_rows;
        data.csv_width = batch->csv_width;
    }
    plan->export->rows += batch->rows;
    return part_write(writing->part, &data, error) &&
           (part_size(writing->part) < plan->export->part_size || end_part(writing, error));
}

static bool write_slice(Writing *writing, size_t object, size_t slice, GError **error)
{
    const Export *export = writing->plan->export;
    SliceOptions options = {TASK_MEMORY / 3, .numbers = export->format->writer->takes_numbers};
    g_autoptr(SliceRows) rows = slice_rows_open(export->view, object, slice, options, writing->cancel, error);
    for (Batch batch; rows && cancel_check(writing->cancel, error) && slice_rows_next(rows, &batch, error);) {
        if (!batch.rows)
            return true;
        if (!write_batch(writing, &batch, error))
            return false;
    }
    return false;
}

static bool write_run(void *data, size_t index, unsigned worker G_GNUC_UNUSED, const Cancel *cancel,
                      GError **error)
{
    ExportPlan *plan = data;
    const SliceRun *run = &g_array_index(plan->runs, SliceRun, index);
    g_autofree Column *columns = g_new(Column, plan->data.count + 1);
    Writing writing = {plan, index, run->partition, columns, .cancel = cancel};
    bool done = true;
    for (size_t object = run->object, slice = run->slice, left = run->slices; done && left; left--) {
        done = write_slice(&writing, object, slice, error);
        if (++slice == slice_rows_count(plan->export->view, object)) {
            object++;
            slice = 0;
        }
    }
    done = done && end_part(&writing, error);
    g_clear_pointer(&writing.part, part_free);
    return done;
}

static bool write_parts(ExportPlan *plan, const Cancel *cancel, GError **error)
{
    Export *export = plan->export;
    unsigned useful = MAX(store_info(export->destination)->concurrency,
                          store_info(export->view->snapshot->store)->concurrency);
    if (!parallel_for(plan->runs->len, (unsigned)MIN(useful, export->memory / TASK_MEMORY), write_run, plan,
                      cancel, error))
        return false;
    if (export->rows != (uint64_t) export->view->rows)
        return fail(error, ERROR_CHANGED,
                    "%" G_GUINT64_FORMAT " rows were read, but the table had %" G_GINT64_FORMAT,
                    (uint64_t) export->rows, export->view->rows);
    if (export->parts || !plan->data.count)
        return true;
    /* An empty table still needs an object to be a table. */
    Partition top = {.path = ""};
    Writing writing = {.plan = plan, .partition = &top, .cancel = cancel};
    return start_part(&writing, error) && end_part(&writing, error);
}

static bool replace_copy(void *data, const Cancel *cancel, GError **error)
{
    ExportPlan *plan = data;
    return export_place_claim(plan->export, cancel, error) && write_parts(plan, cancel, error) &&
           export_place_publish(plan->export, &plan->data, &plan->keys, plan->written, cancel, error);
}

bool export_run(Export *export, const Cancel *cancel, GError **error)
{
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ExportPlan plan = {export, .lock = PTHREAD_MUTEX_INITIALIZER, .written = written};
    export->rows = export->parts = 0;
    split_columns(&plan);
    plan_runs(&plan);
    bool done = export_place_is_apart(export, error) &&
                lease_run(export->destination, replace_copy, &plan, cancel, error);
    g_array_unref(plan.runs);
    schema_clear(&plan.data);
    schema_clear(&plan.keys);
    g_free(plan.data_columns);
    g_free(plan.key_columns);
    return done;
}
