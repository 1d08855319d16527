/* Tables and columns change first, then rows, then the ledger.
 *
 * MySQL commits with each change of a table. What it commits then is only the marks on stale objects, so a
 * run that is killed there leaves the next one the same work. */
#include "write/sync/apply.h"

#include "write/sync/columns.h"
#include "write/sync/keyed.h"
#include "write/sync/load.h"
#include "write/sync/removal.h"

static void move_counts(SyncCounts *from, SyncCounts *to)
{
    to->objects_added += from->objects_added;
    to->objects_changed += from->objects_changed;
    to->objects_removed += from->objects_removed;
    to->rows_added += from->rows_added;
    to->rows_updated += from->rows_updated;
    to->rows_removed += from->rows_removed;
    *from = (SyncCounts){0};
}

static void count_step(SyncCounts *counts, const SyncStep *step)
{
    counts->objects_added += step->action == STEP_ADD;
    counts->objects_changed += step->action == STEP_REPLACE;
    counts->objects_removed += step->action == STEP_REMOVE;
}

static uint64_t rows_to_load(const TableSync *run, const SyncStep *step)
{
    return step_loads(step) ? (uint64_t)MAX(run->view->objects[step->object].rows, 0) : 0;
}

/* What becomes of a keyed table's rows shows only in the doing. */
void apply_in_words(TableSync *run, const TablePlan *plan)
{
    static const char *const verbs[] = {
        [STEP_REMOVE] = "remove", [STEP_KEEP] = "keep", [STEP_REPLACE] = "reload", [STEP_ADD] = "load"};
    SyncCounts *counts = &run->result->counts;
    for (size_t i = 0; i < plan->steps->len; i++) {
        const SyncStep *step = &g_array_index(plan->steps, SyncStep, i);
        if (verbs[step->action])
            sync_report(run, "%s %s", verbs[step->action],
                        step->entry ? step->entry->object.key
                                    : run->view->objects[step->object].entry->object.key);
        count_step(counts, step);
        counts->rows_added += run->keys ? 0 : rows_to_load(run, step);
        counts->rows_removed += !run->keys && step_deletes(step) ? step->entry->rows : 0;
    }
    if (run->foreign->len)
        sync_report(run, "replace the rows that sync didn't load");
}

/* Ids count up from a random one, so that no two runs need to agree on them. */
static void assign_ids(TableSync *run, SyncStep *steps, size_t count)
{
    int64_t next = (int64_t)(((uint64_t)g_random_int() << 30 ^ g_random_int()) + 1);
    for (SyncStep *step = steps; step < steps + count; step++) {
        step->id = step_loads(step) ? next++ : step->entry->id;
        step->rows = step_loads(step) ? 0 : step->entry->rows;
        run->sync->rows_total += rows_to_load(run, step);
    }
}

static bool create_ledger(TableSync *run, GError **error)
{
    bool wants_ranks = run->keys == KEYS_RANKED && !facts_get(run->target->facts, "has_ranks");
    facts_flag(run->target->facts, "has_ranks", wants_ranks);
    return sync_ledger_create(run->ledger, error) &&
           (!wants_ranks || target_execute(run->target, "create_ranks", NULL, error));
}

/* A table that waves create is marked provisional in the ledger before it exists. If a column of it must
 * change its kind, its rows go first: they might not convert, and are about to be loaded again. */
static bool prepare_provisional(TableSync *run, const TablePlan *plan, GError **error)
{
    g_autoptr(GPtrArray) ours = g_ptr_array_new();
    g_ptr_array_add(ours, OBJECT_ID_COLUMN " IS NOT NULL");
    if (!run->target->exists)
        return sync_ledger_save(run->ledger, run->view, run->objects, NULL, 0, error);
    if (!plan->retypes)
        return true;
    run->reranked = true;
    bool done = removal_delete(run, ours, true, error);
    run->ledger->rows -= run->counts.rows_removed;
    move_counts(&run->counts, &run->pending);
    return done;
}

static bool prepare_target(TableSync *run, const TablePlan *plan, GError **error)
{
    size_t deleted = 0;
    for (size_t i = 0; i < plan->steps->len; i++)
        deleted += step_deletes(&g_array_index(plan->steps, SyncStep, i));
    if (!create_ledger(run, error) || !sync_ledger_save_stale(run->ledger, error) ||
        (run->ledger->provisional && !prepare_provisional(run, plan, error)) ||
        !sync_columns_apply(run, plan->changes, error) ||
        (deleted && deleted < run->ledger->entries->len && !removal_add_index(run, error)))
        return false;
    if (run->target->dialect == &dialect_mysql)
        run->result->lasting_changes = run->result->changes->len;
    sync_columns_bind(run);
    return true;
}

static bool replace_rows(TableSync *run, SyncStep *steps, size_t count, GError **error)
{
    g_autoptr(GPtrArray) gone = removal_conditions(steps, count);
    if (!removal_delete(run, gone, true, error) || !removal_delete(run, run->foreign, true, error) ||
        (run->reranked && !target_execute(run->target, "clear_ranks", NULL, error)) ||
        !load_steps(run, steps, count, NULL, error))
        return false;
    for (const SyncStep *step = steps; step < steps + count; step++)
        run->counts.rows_added += step_loads(step) ? step->rows : 0;
    return true;
}

static bool apply_steps(TableSync *run, SyncStep *steps, size_t count, GError **error)
{
    bool idle = !count && !run->foreign->len && !run->reranked;
    if (!idle &&
        !(run->keys ? keyed_apply(run, steps, count, error) : replace_rows(run, steps, count, error)))
        return false;
    run->ledger->rows += run->counts.rows_added - run->counts.rows_removed;
    for (size_t i = 0; i < count; i++)
        count_step(&run->counts, &steps[i]);
    move_counts(&run->counts, &run->pending);
    g_ptr_array_set_size(run->foreign, 0);
    run->lacks_key = run->reranked = false;
    return sync_ledger_save(run->ledger, run->view, run->objects, steps, count, error);
}

static bool commit(TableSync *run, bool last, GError **error)
{
    if (!cancel_check(run->cancel, error) || !database_commit(run->target->connection, error))
        return false;
    move_counts(&run->pending, &run->result->counts);
    run->result->lasting_changes = run->result->changes->len;
    run->created = false;
    return last || sync_ledger_resume(run->ledger, error);
}

/* How many of the steps go into one transaction. A key's row may move from any object to any other, and must
 * not be deleted in between. */
static size_t steps_at_once(const TableSync *run, const SyncStep *steps, size_t count)
{
    uint64_t limit = run->keys && run->foreign->len ? 0 : run->sync->commit_every, bytes = 0;
    size_t taken = 0;
    for (; taken < count && (!limit || bytes < limit); taken++) {
        limit = run->keys && step_deletes(&steps[taken]) ? 0 : limit;
        bytes += step_loads(&steps[taken]) ? run->view->objects[steps[taken].object].entry->object.size : 0;
    }
    return taken;
}

bool apply_plan(TableSync *run, const TablePlan *plan, bool last, GError **error)
{
    /* An array without items may have no memory. */
    SyncStep none, *steps = plan->steps->len ? (SyncStep *)plan->steps->data : &none;
    size_t count = plan->steps->len, done = 0;
    assign_ids(run, steps, count);
    if (!prepare_target(run, plan, error))
        return false;
    run->ledger->provisional &= !last;
    do {
        size_t taken = steps_at_once(run, steps + done, count - done);
        if (!apply_steps(run, steps + done, taken, error))
            return false;
        done += taken;
        if ((last || run->sync->commit_every) && !commit(run, last && done == count, error))
            return false;
    } while (done < count);
    for (size_t i = 0; !last && i < count; i++)
        sync_ledger_add(run->ledger, run->view, run->objects, &steps[i]);
    return true;
}
