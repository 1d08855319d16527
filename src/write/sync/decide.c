/* The checks of the target's rows, key and columns come first, since each may mark ledger entries to be
 * loaded again. */
#include "write/sync/decide.h"

#include "sql/replace.h"
#include "write/sync/census.h"
#include "write/sync/columns.h"
#include "write/sync/keyed.h"
#include "write/sync/removal.h"
#include "write/sync/verify.h"

void table_plan_clear(TablePlan *plan)
{
    g_clear_pointer(&plan->steps, g_array_unref);
    g_clear_pointer(&plan->changes, g_array_unref);
}

/* Sets each entry's `dropped`. An object that the snapshot still reads is missing from the view only because
 * it fell out of the selection. */
static void mark_dropped(TableSync *run)
{
    const Snapshot *snapshot = run->view->snapshot;
    if (!snapshot->decided && !snapshot_has_log(snapshot))
        return;
    g_autoptr(GHashTable) live = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < snapshot->objects->len; i++)
        if (!snapshot_object(snapshot, i)->skipped)
            g_hash_table_add(live, snapshot_object(snapshot, i)->object.key);
    for (size_t i = 0; i < run->ledger->entries->len; i++) {
        SyncEntry *entry = &g_array_index(run->ledger->entries, SyncEntry, i);
        entry->dropped =
            !g_hash_table_contains(live, entry->object.key) && snapshot_dropped(snapshot, entry->object.key);
    }
}

static bool plan_steps(TableSync *run, TablePlan *plan, GError **error)
{
    g_clear_pointer(&plan->steps, g_array_unref);
    SyncListing listing = {run->ledger->entries, run->objects, run->view->scope.partition,
                           run->sync->vanished};
    return (plan->steps = sync_plan(&listing, error));
}

static bool check_deletions(TableSync *run, const GArray *steps, GError **error)
{
    const View *view = run->view;
    bool deletes = run->foreign->len;
    for (const SyncStep *step = (SyncStep *)steps->data; step < (SyncStep *)steps->data + steps->len; step++)
        deletes |= step_deletes(step) && step->entry->rows;
    if (!deletes)
        return true;
    g_autoptr(Snapshot) table =
        *view->scope.partition ? view_list_table(view, run->cancel, error) : snapshot_ref(view->snapshot);
    g_autoptr(GPtrArray) gone = removal_conditions((SyncStep *)steps->data, steps->len);
    return table && replace_check_source(view, table, error) &&
           (run->keys || !run->sync->dry_run ||
            (removal_check(run, gone, true, error) && removal_check(run, run->foreign, true, error)));
}

/* The objects that the steps load. New and changed ones come first, so that a message about a value that
 * doesn't fit names one of those. */
static GArray *new_objects_first(const TableSync *run, const GArray *steps)
{
    GArray *objects = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (int old = 0; old < 2; old++)
        for (const SyncStep *step = (SyncStep *)steps->data; step < (SyncStep *)steps->data + steps->len;
             step++)
            if (step_loads(step) &&
                old == (step->entry &&
                        digest_equal(&step->entry->object.details,
                                     &g_array_index(run->objects, SyncObject, step->object).details)))
                g_array_append_val(objects, step->object);
    return objects;
}

static bool plan_columns(TableSync *run, TablePlan *plan, GError **error)
{
    g_autoptr(GArray) loaded = new_objects_first(run, plan->steps);
    plan->changes = sync_columns_plan(run, loaded, error);
    for (size_t i = 0; plan->changes && i < plan->changes->len; i++)
        plan->retypes |= g_array_index(plan->changes, ColumnChange, i).retypes;
    return plan->changes;
}

bool decide_table(TableSync *run, bool agrees, TablePlan *plan, GError **error)
{
    keyed_name_columns(run);
    mark_dropped(run);
    if (!(agrees || census_reconcile(run, error)) || !keyed_check_ledger(run, error) ||
        !sync_columns_check(run, error) || !verify_restored(run, error) || !plan_steps(run, plan, error) ||
        !plan_columns(run, plan, error))
        return false;
    if (plan->retypes)
        sync_ledger_make_stale(run->ledger, NULL);
    return (!plan->retypes || plan_steps(run, plan, error)) && check_deletions(run, plan->steps, error);
}

/* A wave may add or widen columns only of a table that waves have created. Any other change waits for the
 * whole table. */
bool decide_wave(TableSync *run, TablePlan *plan, GError **error)
{
    keyed_name_columns(run);
    plan->steps = g_array_new(FALSE, FALSE, sizeof(SyncStep));
    for (size_t i = 0; i < run->view->object_count; i++)
        g_array_append_vals(plan->steps, &(SyncStep){STEP_ADD, .object = i}, 1);
    unsigned reported = run->result->changes->len;
    if (!keyed_check_ledger(run, error) || !sync_columns_check(run, error) || !plan_columns(run, plan, error))
        return false;
    if (!run->view->schema.count || run->lacks_key || run->ledger->stale->len || plan->retypes ||
        (plan->changes->len && !run->ledger->provisional)) {
        g_ptr_array_set_size(run->result->changes, (int)reported);
        g_clear_pointer(&plan->steps, g_array_unref);
    }
    return true;
}
