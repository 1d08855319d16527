/* From the lock to the commit: read the ledger and the lake, decide, and carry the plan out. */
#include "write/sync/table.h"

#include "base/log.h"
#include "base/parallel.h"
#include "tree/context.h"
#include "write/sync/apply.h"
#include "write/sync/carry.h"
#include "write/sync/census.h"
#include "write/sync/keyed.h"
#include "write/sync/verify.h"
#include "write/sync/waves.h"

/* What the ledger knows a table by: its directory's URL, and its name too if it isn't named after that. */
static char *source_of(const Store *store, const CatalogTable *table)
{
    g_autofree char *directory = g_strconcat(store_info(store)->url, "/", table->directory, NULL);
    g_autofree char *ending = g_strconcat("/", table->name, "/", NULL);
    g_autofree char *source =
        g_strconcat(directory, g_str_has_suffix(directory, ending) ? NULL : table->name, NULL);
    return g_utf8_make_valid(source, -1);
}

/* In SQLite, a table keeps its target when a namesake comes to another schema, or goes. */
static bool keep_former_name(TableSync *run, const TargetName *name, const char *source, GError **error)
{
    g_autofree char *former = NULL;
    target_rename(run->target, name->former);
    if (!sync_ledger_source(run->target, &former, error))
        return false;
    if (g_strcmp0(former, source) != 0)
        target_rename(run->target, name->table);
    g_free(run->result->target);
    run->result->target = g_strdup(target_fact(run->target, "table"));
    return true;
}

static bool check_source(TableSync *run, const char *source, GError **error)
{
    SyncLedger *ledger = run->ledger;
    if (ledger->source && !g_str_equal(ledger->source, source)) {
        uint64_t rows = 0;
        if (run->target->exists && !target_number(run->target, "count_rows", &rows, error))
            return false;
        if (rows && (run->settings->load_mode != LOAD_REPLACE || *run->scope.partition || run->sync->verify))
            return fail(
                error, ERROR_EXISTS,
                "the target has the rows of %s (load-mode = replace, for the whole table, deletes them; or "
                "choose another target)",
                ledger->source);
        sync_ledger_forget(ledger);
    }
    g_free(ledger->source);
    ledger->source = g_strdup(source);
    return true;
}

static bool open_target(TableSync *run, const TargetName *name, GError **error)
{
    Sync *sync = run->sync;
    g_autofree char *source = source_of(sync->tree->store, run->scope.table);
    run->target = target_open(sync->server, &sync->login, name, run->cancel, error);
    run->result->unreachable = !run->target;
    return run->target && (!sync->login.writes || target_lock(run->target, error)) &&
           (!name->former || keep_former_name(run, name, source, error)) &&
           target_describe(run->target, error) && (run->ledger = sync_ledger_load(run->target, error)) &&
           check_source(run, source, error);
}

typedef struct {
    TableSync *run;
    bool agrees; /* see census_agrees */
    SpooledView spooled;
} Inspection;

static void inspection_clear(Inspection *inspection)
{
    spooled_view_clear(&inspection->spooled);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inspection, inspection_clear)

static bool read_or_count(void *data, size_t counts, unsigned worker G_GNUC_UNUSED, const Cancel *cancel,
                          GError **error)
{
    Inspection *inspection = data;
    TableSync *run = inspection->run;
    return counts ? run->sync->verify || census_agrees(run, &inspection->agrees, error)
                  : table_sync_read(run, NULL, &inspection->spooled, cancel, error);
}

/* The lake is listed only once the table is ours, so that a run which waited doesn't undo a newer one's work.
 * Without `suspect`, which is for waves_load, there are no waves. */
static bool inspect(TableSync *run, Inspection *inspection, bool *suspect, GError **error)
{
    Catalog *catalog = run->sync->tree->catalog;
    catalog_expire(catalog, run->scope.table);
    if (!carry_profiles(run, error))
        return false;
    g_autoptr(Snapshot) listing = NULL;
    if (suspect && waves_allowed(run) &&
        !(listing = catalog_snapshot(catalog, &run->scope, &(SnapshotOptions){0}, run->cancel, error)))
        return false;
    g_autoptr(GPtrArray) waves = listing ? waves_plan(run, listing) : NULL;
    if (!waves || !waves->len)
        return parallel_for(2, 2, read_or_count, inspection, run->cancel, error);
    return census_agrees(run, &inspection->agrees, error) &&
           (inspection->agrees ? waves_load(run, waves, &inspection->spooled, suspect, error)
                               : table_sync_read(run, NULL, &inspection->spooled, run->cancel, error));
}

static bool attempt(TableSync *run, const TargetName *name, bool *suspect, GError **error)
{
    Sync *sync = run->sync;
    sync->rows_done = sync->rows_total = 0;
    g_ptr_array_set_size(run->result->changes, (int)run->result->lasting_changes);
    g_auto(Inspection) inspection = {.run = run};
    if (!open_target(run, name, error) || !inspect(run, &inspection, suspect, error) ||
        !table_sync_use(run, &inspection.spooled, error))
        return false;
    profiled_objects_clear(&run->ledger->profiles.objects);
    if (sync->verify)
        return verify_target(run, error);
    if (!run->view->schema.count && !run->target->exists)
        return true;
    carry_entries(run);
    g_auto(TablePlan) plan = {0};
    if (!decide_table(run, inspection.agrees, &plan, error))
        return false;
    if (sync->dry_run)
        apply_in_words(run, &plan);
    return sync->dry_run || apply_plan(run, &plan, true, error);
}

bool sync_table(Sync *sync, const Scope *scope, const TargetName *name, SyncResult *result,
                const Cancel *cancel, GError **error)
{
    for (bool in_waves = true;; in_waves = false) {
        g_auto(TableSync) run =
            table_sync_of(sync, scope, sync->verify ? KEYS_NONE : keyed_mode_for(scope), result, cancel);
        bool suspect = false;
        if (attempt(&run, name, in_waves ? &suspect : NULL, error))
            return true;
        if (!suspect || error_is_passing(*error) || error_is(*error, ERROR_CHANGED) ||
            error_is(*error, ERROR_NO_SPACE))
            return false;
        log_info("%s: %s; trying again, with the whole table read first", result->table, (*error)->message);
        g_clear_error(error);
    }
}
