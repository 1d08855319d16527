/* The rows are locked before they are checked, so that the checks still hold when they are deleted. */
#include "write/sync/removal.h"

#include "write/sync/columns.h"

GPtrArray *removal_conditions(const SyncStep *steps, size_t count)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (const SyncStep *step = steps; step < steps + count; step++)
        if (step_deletes(step))
            g_array_append_val(ids, step->entry->id);
    return target_id_conditions(ids);
}

static bool check_values(SyncTarget *target, const char *column, GError **error)
{
    uint64_t found;
    facts_text(target->facts, "name", column);
    return target_number(target, "find_value", &found, error) &&
           (!found ||
            fail(error, ERROR_EXISTS,
                 "replacing rows would lose their values in the column %s, which the lake lacks (set key, "
                 "so that rows are updated in place; or give the column a default)",
                 column));
}

/* The row is one of list_cascades. */
static bool check_cascade(SyncTarget *target, char *const *row, GError **error)
{
    enum { CHILD, REFERRING, REFERRED, IS_TARGET };
    facts_code(target->facts, "child", row[CHILD]);
    facts_code(target->facts, "referring", row[REFERRING]);
    facts_code(target->facts, "referred", row[REFERRED]);
    facts_unset(target->facts, "child_is_target");
    facts_flag(target->facts, "child_is_target", *row[IS_TARGET] == '1');
    uint64_t found;
    return target_number(target, "find_child", &found, error) &&
           (!found ||
            fail(error, ERROR_EXISTS,
                 "deleting rows would delete or change rows of %s through a foreign key (see to those first; "
                 "with the setting key, a row that only changes is updated in place)",
                 row[CHILD]));
}

/* See part/mysql-probe, whose row `probe` is, and part/mysql-reach. */
static bool check_hidden_keys(SyncTarget *target, char *const *probe, GError **error)
{
    uint64_t replaced = 0, reaches = 0;
    facts_code(target->facts, "probe", *probe);
    if (!target_execute(target, "run_probe", &replaced, error))
        return false;
    if (!replaced && !(target_execute(target, "measure_reach", NULL, error) &&
                       target_number(target, "find_reach", &reaches, error)))
        return false;
    return (replaced <= 1 && !reaches) ||
           fail(error, ERROR_DENIED,
                "deleting rows may reach others through a foreign key that MySQL doesn't show to this user "
                "(GRANT REFERENCES ON *.* to it; or set mysql-sees-all = true if it has a right on every "
                "table that refers to this one)");
}

bool removal_check(TableSync *run, const GPtrArray *conditions, bool replaced, GError **error)
{
    SyncTarget *target = run->target;
    if (!conditions->len || !target->exists)
        return true;
    g_autofree char **columns = replaced ? sync_columns_others(run, false) : g_new0(char *, 1);
    g_autoptr(GPtrArray) cascades = target_query(target, "list_cascades", error);
    bool asks = cascades && !run->sync->dry_run && !script_says(&run->script, "mysql-sees-all", false);
    g_autoptr(GPtrArray) probes = asks ? target_query(target, "write_probe", error) : g_ptr_array_new();
    bool safe = cascades && probes;
    for (size_t i = 0; safe && (*columns || cascades->len || probes->len) && i < conditions->len; i++) {
        facts_code(target->facts, "condition", conditions->pdata[i]);
        safe = run->sync->dry_run || target_execute(target, "lock_rows", NULL, error);
        for (char **column = columns; safe && *column; column++)
            safe = check_values(target, *column, error);
        for (size_t n = 0; safe && n < cascades->len; n++)
            safe = check_cascade(target, cascades->pdata[n], error);
        safe = safe && (!probes->len || check_hidden_keys(target, probes->pdata[0], error));
    }
    return safe;
}

bool removal_delete(TableSync *run, const GPtrArray *conditions, bool replaced, GError **error)
{
    if (!removal_check(run, conditions, replaced, error))
        return false;
    uint64_t left = 0;
    for (size_t i = 0; !left && i < conditions->len; i++) {
        facts_code(run->target->facts, "condition", conditions->pdata[i]);
        if (!target_execute(run->target, "delete_rows", &run->counts.rows_removed, error) ||
            !target_number(run->target, "find_row", &left, error))
            return false;
    }
    return !left ||
           fail(error, ERROR_FAILED, "rows that were deleted are still there (a trigger or rule keeps them)");
}

bool removal_add_index(TableSync *run, GError **error)
{
    uint64_t wanted;
    if (run->settings->alter == ALTER_NONE)
        return true;
    if (!target_number(run->target, "wants_index", &wanted, error))
        return false;
    g_autoptr(GError) failure = NULL;
    if (wanted && target_execute(run->target, "add_index", NULL, &failure))
        sync_report(run, "add an index on " OBJECT_ID_COLUMN);
    return !failure || error_is(failure, ERROR_DENIED) || fail_with(error, &failure);
}
