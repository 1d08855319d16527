/* One task for each slice that profiles don't already tell enough about. */
#include "stream/count.h"

#include "base/lock.h"
#include "base/parallel.h"
#include "stream/rows.h"
#include "stream/view_data.h"

typedef struct {
    size_t object, slice;
} CountTask;

typedef struct {
    View *view;
    GArray *tasks;
    Job *job;
    pthread_mutex_t lock; /* guards the values, and the objects' rows */
    ValueProfile *values;
} Counter;

static bool count_slice(Counter *counter, const CountTask *task, size_t memory, const Cancel *cancel,
                        GError **error)
{
    View *view = counter->view;
    g_autofree ValueProfile *values = g_new0(ValueProfile, view->schema.count + 1);
    g_autoptr(SliceRows) rows = slice_rows_open(view, task->object, task->slice,
                                                (SliceOptions){memory, .numbers = true}, cancel, error);
    int64_t count = 0;
    for (Batch batch = {.rows = 1}; batch.rows; count += (int64_t)batch.rows) {
        if (!rows || !cancel_check(cancel, error) || !slice_rows_next(rows, &batch, error))
            return false;
        for (size_t i = 0; batch.rows && i < batch.width; i++)
            infer_add_declared(&values[i], view->schema.fields[i].type.kind, &batch.columns[i], batch.rows);
    }
    LOCKED(&counter->lock);
    view->objects[task->object].rows += count;
    for (size_t i = 0; i < view->schema.count; i++)
        infer_merge(&counter->values[i], &values[i]);
    return true;
}

static bool run_task(void *data, size_t index, G_GNUC_UNUSED unsigned worker, const Cancel *cancel,
                     GError **error)
{
    Counter *counter = data;
    Resources *resources = counter->view->data->resources;
    const CountTask *task = &g_array_index(counter->tasks, CountTask, index);
    uint64_t size = slice_rows_size(counter->view, task->object, task->slice);
    size_t memory = resources_task_memory(resources, size);
    if (!budget_reserve(&resources->budget, memory, cancel, error))
        return false;
    bool done = count_slice(counter, task, memory, cancel, error);
    budget_release(&resources->budget, memory);
    counter->job->done += size;
    return done;
}

bool count_rows(View *view, const Cancel *cancel, GError **error)
{
    const ViewData *data = view->data;
    view->depth = VIEW_CHECKED;
    if (view->problem)
        return true;
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(CountTask));
    uint64_t total = 0;
    for (size_t i = 0; i < view->object_count; i++) {
        ViewObject *object = &view->objects[i];
        if (!object->known || !object->rows || (object->checked && object->rows > 0))
            continue;
        object->rows = 0;
        total += object->entry->object.size;
        for (size_t slice = 0; slice < slice_rows_count(view, i); slice++)
            g_array_append_vals(tasks, &(CountTask){i, slice}, 1);
    }
    g_autoptr(Job) job = job_begin(data->resources, data->path, NULL, total);
    g_autofree ValueProfile *values = g_new0(ValueProfile, view->schema.count + 1);
    Counter counter = {view, tasks, job, PTHREAD_MUTEX_INITIALIZER, values};
    GError *failure = NULL;
    if (parallel_for(tasks->len, data->resources->width, run_task, &counter, cancel, &failure))
        view_add_values(view, values);
    else
        g_propagate_error(error_is_content(failure) ? &view->problem : error, failure);
    return !failure || view->problem;
}
