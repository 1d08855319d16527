/* The order of the statements of sql/templates/sync/keyed.sql.in, and what is decided between them. */
#include "write/sync/keyed.h"

#include "table/producers/producer.h"
#include "write/sync/columns.h"
#include "write/sync/load.h"
#include "write/sync/removal.h"

KeyMode keyed_mode_for(const Scope *scope)
{
    return !scope->table->settings->key            ? KEYS_NONE
           : *scope->partition || scope->selection ? KEYS_RESOLVED
                                                   : KEYS_RANKED;
}

void keyed_name_columns(TableSync *run)
{
    const Schema *schema = &run->view->schema;
    for (char **name = run->settings->key; run->keys && *name; name++) {
        const Field *field = schema_find(schema, *name);
        if (field) {
            g_ptr_array_add(run->key_names, (char *)run->script.columns[field - schema->fields].name);
        } else if (run->keys == KEYS_RESOLVED) {
            g_ptr_array_set_size(run->key_names, 0);
            run->keys = KEYS_NONE;
        }
    }
    g_ptr_array_add(run->key_names, NULL);
    target_list_names(run->target, "keys", (char **)run->key_names->pdata);
}

/* The settings that rank a key's rows, as the ledger stores them. Types are left out: if one changes, the
 * objects are loaded again anyway. */
static char *describe_ranking(const TableSync *run)
{
    const TableSettings *settings = run->settings;
    if (run->keys != KEYS_RANKED)
        return g_strdup("");
    const Condition *deleted = settings->deleted_when;
    g_autofree char *order = settings->latest_by ? g_strjoinv(",", settings->latest_by) : NULL;
    return g_strdup_printf("latest-by=%s deleted-when=%s/%s%s", order ?: "", deleted ? deleted->column : "",
                           deleted && deleted->negated ? "not/" : "", deleted ? deleted->values : "");
}

/* Whether the target has a unique index on just these columns, given with commas. */
static bool has_unique_index(SyncTarget *target, const char *columns, bool *has, GError **error)
{
    g_auto(GStrv) names = g_strsplit(columns, ",", -1);
    target_list_names(target, "indexed", names);
    facts_number(target->facts, "indexed_count", g_strv_length(names));
    uint64_t found = 0;
    bool done = !target->exists || !*columns || target_number(target, "find_unique_index", &found, error);
    *has = found;
    return done;
}

/* For latest-by = _modified. An object that is put again with the same bytes keeps its digest, but ranks
 * higher. */
static void add_modified_times(TableSync *run)
{
    for (size_t i = 0; i < run->objects->len; i++) {
        Digest *reading = &g_array_index(run->objects, SyncObject, i).reading;
        g_auto(Buffer) fields = {0};
        digest_add(&fields, reading);
        digest_add_number(&fields, (uint64_t)run->view->objects[i].entry->object.mtime);
        *reading = digest_of(&fields);
    }
}

static bool has_ranks(TableSync *run, bool *has, GError **error)
{
    uint64_t found = 0;
    bool done = target_has_table(run->target, "_lakemount_keys", has, error) &&
                (!*has || target_number(run->target, "find_rank", &found, error));
    facts_flag(run->target->facts, "has_ranks", *has);
    *has = found;
    return done;
}

static bool check_key(TableSync *run, const char *key, GError **error)
{
    bool has;
    if (!has_unique_index(run->target, key, &has, error))
        return false;
    run->lacks_key = run->keys && run->target->exists && !has;
    if (run->lacks_key)
        sync_report(run, "add the key %s", key);
    return !run->lacks_key || run->settings->alter != ALTER_NONE ||
           fail(error, ERROR_BAD_DATA, "the target has no key on %s (alter = widen would add one)", key);
}

bool keyed_check_ledger(TableSync *run, GError **error)
{
    SyncLedger *ledger = run->ledger;
    g_autofree char *key = g_strjoinv(",", (char **)run->key_names->pdata), *ranking = describe_ranking(run);
    g_auto(GStrv) former = g_strsplit(ledger->key, ",", -1);
    bool within = *key, in_the_way = false, ranked = false;
    for (char **name = (char **)run->key_names->pdata; *name; name++)
        within &= g_strv_contains((const char *const *)former, *name);
    if (!within && !has_unique_index(run->target, ledger->key, &in_the_way, error))
        return false;
    if (in_the_way)
        return fail(
            error, ERROR_EXISTS,
            "the target has the key %s, which is no longer the table's (set key as it was; or drop that "
            "constraint, or the target)",
            ledger->key);
    if (!check_key(run, key, error) || ((*ranking || *ledger->ranking) && !has_ranks(run, &ranked, error)))
        return false;
    run->reranked |= run->lacks_key || !g_str_equal(key, ledger->key) ||
                     !g_str_equal(ranking, ledger->ranking) ||
                     (*ranking && (!ledger->entries->len || (!ranked && ledger->rows)));
    if (run->reranked && (*key || *ledger->key))
        sync_ledger_make_stale(ledger, NULL);
    if (*ranking && run->settings->latest_by &&
        g_strv_contains((const char *const *)run->settings->latest_by, "_modified"))
        add_modified_times(run);
    g_free(ledger->key);
    g_free(ledger->ranking);
    ledger->key = g_steal_pointer(&key);
    ledger->ranking = g_steal_pointer(&ranking);
    return true;
}

/* Sets the lists `columns`; `updated`, which are no keys; `emptied`; `text_keys`; and `long_keys`, which
 * can't be indexed as they are. */
static void list_columns(TableSync *run)
{
    Facts *facts = run->target->facts;
    static const char *const lists[] = {"columns", "updated", "text_keys", "long_keys"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        facts_unset(facts, lists[i]);
    for (const Field *field = run->loaded.fields; field < run->loaded.fields + run->loaded.count; field++) {
        bool is_key = g_strv_contains((const char *const *)run->key_names->pdata, field->name);
        const HeldColumn *held = &target_column(run->target, field->name)->held;
        facts_text(facts_add(facts, "columns"), "name", field->name);
        if (!is_key || field->type.kind == TYPE_STRING)
            facts_text(facts_add(facts, is_key ? "text_keys" : "updated"), "name", field->name);
        g_autofree char *type =
            is_key && held->room >= UINT16_MAX ? sync_columns_key_type(run, held->kind) : NULL;
        Facts *item = type ? facts_add(facts, "long_keys") : NULL;
        if (item) {
            facts_text(item, "name", field->name);
            facts_code(item, "type", type);
        }
    }
    g_autofree char **emptied = sync_columns_others(run, true);
    target_list_names(run->target, "emptied", emptied);
}

/* Rows that share a key can't be updated in place, so in that case those that will be replaced are deleted
 * first. */
static bool add_primary_key(TableSync *run, const GPtrArray *gone, GError **error)
{
    SyncTarget *target = run->target;
    uint64_t repeats, has_primary;
    if (!target_number(target, "find_repeated_key", &repeats, error) ||
        !target_number(target, "find_primary_key", &has_primary, error))
        return false;
    if (repeats && target->dialect == &dialect_mysql)
        return fail(error, ERROR_EXISTS,
                    "the target has rows that share a key, and MySQL would commit their deletion before the "
                    "new rows come (empty the target, or drop it)");
    facts_flag(target->facts, "has_primary_key", has_primary);
    return (!repeats ||
            (removal_delete(run, gone, true, error) && removal_delete(run, run->foreign, true, error))) &&
           target_execute(target, "add_key", NULL, error);
}

/* Steps that would load the objects that are in the target as they read now. */
static GArray *unchanged_steps(const TableSync *run)
{
    const GArray *entries = run->ledger->entries;
    g_autoptr(GHashTable) by_reading = g_hash_table_new(digest_hash, digest_equal);
    for (SyncEntry *entry = (SyncEntry *)entries->data; entry < (SyncEntry *)entries->data + entries->len;
         entry++)
        if (!entry->stale)
            g_hash_table_insert(by_reading, &entry->object.reading, entry);
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(SyncStep));
    for (size_t i = 0; i < run->objects->len; i++) {
        const SyncEntry *entry =
            g_hash_table_lookup(by_reading, &g_array_index(run->objects, SyncObject, i).reading);
        if (entry)
            g_array_append_vals(steps,
                                &(SyncStep){STEP_ADD, .object = i, .id = entry->id, .rows = entry->rows}, 1);
    }
    return steps;
}

static bool stage_older_rows(TableSync *run, const KeyRules *rules, const GPtrArray *gone, GError **error)
{
    uint64_t orphans = 0;
    for (size_t i = 0; run->settings->latest_by && !orphans && i < gone->len; i++) {
        facts_code(run->target->facts, "condition", gone->pdata[i]);
        if (!target_number(run->target, "find_orphan", &orphans, error))
            return false;
    }
    g_autoptr(GArray) steps = orphans ? unchanged_steps(run) : NULL;
    for (size_t i = 0; steps && i < steps->len; i++)
        g_array_index(steps, SyncStep, i).rows = 0;
    return !steps || !steps->len ||
           (load_steps(run, (SyncStep *)steps->data, steps->len, rules, error) &&
            target_execute(run->target, "find_latest", NULL, error));
}

static uint64_t count_null_keys(const TableSync *run, const SyncStep *steps, size_t count)
{
    uint64_t rows = 0;
    for (const SyncStep *step = steps; step < steps + count; step++)
        rows += step_loads(step) ? (uint64_t)run->view->objects[step->object].rows - step->rows : 0;
    return rows;
}

static bool check_bad_rows(TableSync *run, const SyncStep *steps, size_t count, GError **error)
{
    g_autoptr(GArray) unchanged = unchanged_steps(run);
    run->null_keys += count_null_keys(run, steps, count);
    uint64_t nulls = run->null_keys + count_null_keys(run, (SyncStep *)unchanged->data, unchanged->len),
             bad = nulls;
    for (size_t i = 0; i < run->view->object_count; i++)
        bad += run->view->objects[i].rejected;
    return bad <= run->settings->max_bad_rows ||
           fail(error, ERROR_BAD_DATA,
                "with the %" G_GUINT64_FORMAT
                " whose key is NULL, the table has more bad rows than max-bad-rows allows",
                nulls);
}

/* Fails if the statement finds a row, which holds the values of a key. */
static bool refuse_key(TableSync *run, const char *statement, const char *cause, GError **error)
{
    g_autoptr(GPtrArray) rows = target_query(run->target, statement, error);
    if (!rows || !rows->len)
        return rows;
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t i = 0; run->key_names->pdata[i]; i++) {
        const char *text = ((char **)rows->pdata[0])[i];
        g_autofree char *value = text_excerpt(text, strlen(text));
        g_string_append_printf(key, "%s%s = '%s'", i ? ", " : "", (char *)run->key_names->pdata[i], value);
    }
    return fail(error, ERROR_BAD_DATA, "the key %s %s", key->str, cause);
}

static bool has_full_load(const TableSync *run)
{
    const Producer *producer = run->view->snapshot->producer;
    const GArray *entries = run->ledger->entries;
    bool found = false;
    for (size_t i = 0; !found && i < run->view->object_count; i++)
        found = producer_is_load(producer, run->view->objects[i].entry->object.key);
    for (size_t i = 0; !found && i < entries->len; i++)
        found = producer_is_load(producer, g_array_index(entries, SyncEntry, i).object.key);
    return found;
}

/* Finds each key's latest staged row. No rank is stored yet, so MySQL may still commit. */
static bool rank_stage(TableSync *run, const KeyRules *rules, const GPtrArray *gone, GError **error)
{
    SyncTarget *target = run->target;
    return target_execute(target, "find_latest", NULL, error) && stage_older_rows(run, rules, gone, error) &&
           (!key_rules_are_implied(run->scope.table->settings) || !has_full_load(run) ||
            refuse_key(run, "find_moved", KEY_MOVED, error)) &&
           target_execute_where(target, "delete_ranks", gone, NULL, error) &&
           (!producer_ranks(run->view->snapshot->producer, run->scope.table->settings->latest_by) ||
            refuse_key(run, "find_other_lane", "has changes in one and " KEY_IN_TWO_LANES, error)) &&
           (run->settings->latest_by ||
            refuse_key(run, "find_repeat", "is in more than one row (set latest-by to choose)", error));
}

static bool check_taken(TableSync *run, GError **error)
{
    uint64_t staged, taken = run->counts.rows_added + run->counts.rows_updated;
    return target_number(run->target, "count_current", &staged, error) &&
           (taken == staged || fail(error, ERROR_FAILED,
                                    "the target took %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                                    " rows (a trigger or rule drops some)",
                                    taken, staged));
}

/* A row that is updated takes its new object's id, so those that still have an old one have no successor. */
static bool merge_stage(TableSync *run, const GPtrArray *gone, GError **error)
{
    SyncTarget *target = run->target;
    g_autoptr(GPtrArray) deleted = g_ptr_array_new_with_free_func(g_free);
    if (run->keys == KEYS_RANKED && run->settings->deleted_when) {
        g_ptr_array_add(deleted, target_render(target, "is_deleted", error));
        if (!deleted->pdata[0])
            return false;
    }
    return refuse_key(run, "find_lookalike",
                      "is another key to the target, whose collation ignores the difference (give the column "
                      "a binary one)",
                      error) &&
           removal_delete(run, deleted, false, error) &&
           target_execute(target, "update_rows", &run->counts.rows_updated, error) &&
           removal_delete(run, gone, false, error) && removal_delete(run, run->foreign, true, error) &&
           target_execute(target, "insert_rows", &run->counts.rows_added, error) && check_taken(run, error);
}

bool keyed_apply(TableSync *run, SyncStep *steps, size_t count, GError **error)
{
    SyncTarget *target = run->target;
    g_autoptr(KeyRules) rules = NULL;
    if (run->keys == KEYS_RANKED && !(rules = key_rules_new(run->settings, &run->view->schema, error)))
        return false;
    g_autoptr(GPtrArray) gone = removal_conditions(steps, count);
    list_columns(run);
    return (!run->lacks_key || target_execute(target, "shorten_keys", NULL, error)) &&
           target_execute(target, "create_stage", NULL, error) &&
           load_steps(run, steps, count, rules, error) &&
           (!rules || !run->settings->max_bad_rows || check_bad_rows(run, steps, count, error)) &&
           (!run->reranked || target_execute(target, "clear_ranks", NULL, error)) &&
           (!rules || rank_stage(run, rules, gone, error)) &&
           (!run->lacks_key || add_primary_key(run, gone, error)) &&
           target_execute(target, rules ? "keep_latest" : "mark_robbed", NULL, error) &&
           merge_stage(run, gone, error) && target_execute(target, "drop_stage", NULL, error);
}
