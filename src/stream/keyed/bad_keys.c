/* Seeking rows by their bits, and describing them. */
#include "stream/keyed/bad_keys.h"

#include "schema/key_rules.h"
#include "stream/rows.h"
#include "stream/view_data.h"
#include "table/producers/producer.h"

/* Goes only forwards. Its batches have all the table's columns. */
typedef struct {
    const View *view;
    const CurrentRows *current;
    const Cancel *cancel;
    Query *everything;
    KeyRules *rules;
    size_t object;
    SliceRows *rows;
    Batch batch;
    uint64_t batch_start;
    size_t row; /* in the batch: the one that was sought */
} Seeker;

static void seeker_clear(Seeker *seeker)
{
    g_clear_pointer(&seeker->rows, slice_rows_close);
    g_clear_pointer(&seeker->rules, key_rules_free);
    g_clear_pointer(&seeker->everything, query_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Seeker, seeker_clear)

static bool seek(Seeker *seeker, uint64_t bit, GError **error)
{
    const View *view = seeker->view;
    if (!seeker->everything) {
        seeker->everything = query_new(view->data->profiled.shape, NULL, NULL);
        if (!(seeker->rules =
                  key_rules_new(view->data->profiled.spec->settings, &seeker->everything->schema, error)))
            return false;
    }
    const CurrentObject *object = &seeker->current->objects[seeker->object];
    for (; bit >= object->bounds[object->slices]; object++, seeker->object++)
        g_clear_pointer(&seeker->rows, slice_rows_close);
    if (!seeker->rows) {
        seeker->batch.rows = 0;
        seeker->batch_start = object->bounds[0];
        if (!(seeker->rows =
                  slice_rows_open_object(view, seeker->everything, seeker->object, seeker->cancel, error)))
            return false;
    }
    while (bit >= seeker->batch_start + seeker->batch.rows) {
        seeker->batch_start += seeker->batch.rows;
        if (!slice_rows_next(seeker->rows, &seeker->batch, error))
            return false;
        if (!seeker->batch.rows)
            return fail(error, ERROR_CHANGED, "the table changed while its keys were being read");
    }
    seeker->row = bit - seeker->batch_start;
    return true;
}

/* "URL: line 12". */
static char *locate(const Seeker *seeker)
{
    const View *view = seeker->view;
    g_autofree char *url = store_url(view->snapshot->store, &view->objects[seeker->object].entry->object);
    g_autofree char *place = batch_place(&seeker->batch, seeker->row);
    return g_strdup_printf("%s: %s", url, place);
}

bool bad_keys_reject(const View *view, CurrentRows *current, const GArray *rows, const Cancel *cancel,
                     GError **error)
{
    uint64_t rejected = 0;
    for (size_t i = 0; i < current->count; i++)
        rejected += current->objects[i].rejects.count;
    g_auto(Seeker) seeker = {view, current, .cancel = cancel};
    for (size_t i = 0; i < rows->len; i++) {
        if (!seek(&seeker, g_array_index(rows, uint64_t, i), error))
            return false;
        g_auto(Buffer) key = {0};
        g_autofree char *cause =
            g_strdup_printf("column %s is part of the key, and is NULL",
                            key_rules_append_key(seeker.rules, &seeker.batch, seeker.row, &key));
        CurrentObject *object = &current->objects[seeker.object];
        if (++rejected > view->scope.table->settings->max_bad_rows ||
            !rejects_add_row(&object->rejects, &seeker.batch, seeker.row, cause)) {
            g_autofree char *place = locate(&seeker);
            return fail(error, ERROR_BAD_DATA, "%s: %s (repair the row, or set it aside with max-bad-rows)",
                        place, cause);
        }
    }
    return true;
}

bool bad_keys_refuse_repeat(const View *view, const CurrentRows *current, const uint64_t rows[2],
                            const Cancel *cancel, GError **error)
{
    g_auto(Seeker) seeker = {view, current, .cancel = cancel};
    if (!seek(&seeker, rows[0], error))
        return false;
    g_autofree char *first = locate(&seeker);
    if (!seek(&seeker, rows[1], error))
        return false;
    g_autofree char *second = locate(&seeker);
    g_autofree char *key = key_rules_describe(seeker.rules, &seeker.batch, seeker.row);
    if (producer_ranks(view->snapshot->producer, view->scope.table->settings->latest_by))
        return fail(error, ERROR_BAD_DATA, "%s: the key %s is also at %s, " KEY_IN_TWO_LANES, second, key,
                    first);
    return fail(
        error, ERROR_BAD_DATA,
        "%s: the key %s is also at %s (say which row wins with latest-by, such as a column of times or "
        "_object)",
        second, key, first);
}

bool bad_keys_refuse_moved(const View *view, const CurrentRows *current, uint64_t row, const Cancel *cancel,
                           GError **error)
{
    g_auto(Seeker) seeker = {view, current, .cancel = cancel};
    if (!seek(&seeker, row, error))
        return false;
    g_autofree char *place = locate(&seeker);
    g_autofree char *key = key_rules_describe(seeker.rules, &seeker.batch, seeker.row);
    return fail(error, ERROR_BAD_DATA, "%s: the key %s " KEY_MOVED, place, key);
}
