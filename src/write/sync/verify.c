/* Each side's rows are hashed, and the hashes added up for each object, so order doesn't matter and no row is
 * kept in memory. */
#include "write/sync/verify.h"

#include "base/number.h"
#include "write/sync/census.h"
#include "write/sync/columns.h"
#include "write/sync/load.h"

typedef struct {
    const char *key;
    Uint128 lake, target;
} ObjectSums;

typedef struct {
    TableSync *run;
    GArray *sums;      /* ObjectSums: the view's objects, and then those that only the ledger has */
    GHashTable *by_id; /* to an index + 1, or to 0 for rows that aren't compared */
    uint64_t foreign;  /* rows */
    Column *columns;
    Buffer cells, fields;
    Arena text;
} Comparison;

static void comparison_clear(Comparison *comparison)
{
    g_array_unref(comparison->sums);
    g_hash_table_unref(comparison->by_id);
    g_free(comparison->columns);
    buffer_clear(&comparison->cells);
    buffer_clear(&comparison->fields);
    arena_clear(&comparison->text);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

static Uint128 hash_row(Comparison *comparison, size_t row)
{
    const TableSync *run = comparison->run;
    comparison->fields.length = 0;
    for (size_t i = 0; i < run->loaded.count; i++) {
        const Cell *cell = column_cell(&comparison->columns[i], row);
        Cell value =
            cell_is_null(cell) ? *cell : respell_for_comparing(&run->respellings[i], cell, &comparison->text);
        digest_add_number(&comparison->fields, cell_is_null(cell) ? 0 : (uint64_t)value.length + 1);
        buffer_append(&comparison->fields, value.data, value.length);
    }
    Digest digest = digest_of(&comparison->fields);
    Uint128 hash;
    memcpy(&hash, &digest, sizeof hash);
    return hash;
}

/* Types such as jsonb store a value, and not its text. `cells` has room for the batch's rows. */
static bool spell_json(Comparison *comparison, size_t column, size_t rows, Cell *cells, GError **error)
{
    SyncTarget *target = comparison->run->target;
    Column *own = &comparison->columns[column];
    g_autoptr(GPtrArray) spelled = target_spell(
        target, target_column(target, comparison->run->loaded.fields[column].name), own, rows, error);
    for (size_t row = 0, next = 0; spelled && row < rows; row++) {
        const char *text = cell_is_null(column_cell(own, row)) ? NULL : ((char **)spelled->pdata[next++])[0];
        cells[row] =
            text ? (Cell){arena_copy(&comparison->text, text, strlen(text)), (uint32_t)strlen(text), 0}
                 : cell_null();
    }
    *own = (Column){cells, .stride = 1};
    return spelled;
}

static bool add_lake_rows(void *data, size_t object, const Batch *batch, GError **error)
{
    Comparison *comparison = data;
    TableSync *run = comparison->run;
    g_autoptr(GPtrArray) spelled = g_ptr_array_new_with_free_func(g_free);
    arena_reset(&comparison->text);
    load_respell(run, batch, comparison->columns, &comparison->cells, &comparison->text);
    for (size_t i = 0; i < batch->width; i++) {
        const TargetColumn *held = run->respellings[i].held == HELD_JSON
                                       ? target_column(run->target, run->loaded.fields[i].name)
                                       : NULL;
        if (!held || !g_str_equal(held->held.type, run->target->dialect == &dialect_mysql ? "json" : "jsonb"))
            continue;
        Cell *cells = g_new(Cell, batch->rows);
        g_ptr_array_add(spelled, cells);
        if (!spell_json(comparison, i, batch->rows, cells, error))
            return false;
    }
    for (size_t row = 0; row < batch->rows; row++)
        g_array_index(comparison->sums, ObjectSums, object).lake += hash_row(comparison, row);
    run->sync->rows_done += batch->rows;
    return true;
}

/* The row has the lake's columns, its id, and whether it lies in the partition. */
static bool add_target_row(void *data, const Cell *row, GError **error)
{
    Comparison *comparison = data;
    size_t width = comparison->run->loaded.count;
    int64_t id;
    void *place;
    if (!number_parse_int(row[width].data, row[width].length, &id) ||
        !g_hash_table_lookup_extended(comparison->by_id, &id, NULL, &place)) {
        comparison->foreign += !cell_is_null(&row[width + 1]);
    } else if (place) {
        arena_reset(&comparison->text);
        for (size_t i = 0; i < width; i++)
            comparison->columns[i] = (Column){&row[i], .stride = 0};
        g_array_index(comparison->sums, ObjectSums, GPOINTER_TO_SIZE(place) - 1).target +=
            hash_row(comparison, 0);
    }
    return cancel_check(comparison->run->cancel, error);
}

static void match_entries(Comparison *comparison)
{
    const TableSync *run = comparison->run;
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < run->view->object_count; i++) {
        char *key = run->view->objects[i].entry->object.key;
        g_array_append_vals(comparison->sums, &(ObjectSums){.key = key}, 1);
        g_hash_table_insert(by_key, key, GSIZE_TO_POINTER(i + 1));
    }
    for (size_t i = 0; i < run->ledger->entries->len; i++) {
        SyncEntry *entry = &g_array_index(run->ledger->entries, SyncEntry, i);
        void *place = entry->kept ? NULL : g_hash_table_lookup(by_key, entry->object.key);
        if (!place && !entry->kept && partition_path_within(entry->partition, run->view->scope.partition)) {
            g_array_append_vals(comparison->sums, &(ObjectSums){.key = entry->object.key}, 1);
            place = GSIZE_TO_POINTER(comparison->sums->len);
        }
        g_hash_table_insert(comparison->by_id, &entry->id, place);
    }
}

static bool judge(const Comparison *comparison, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (size_t i = 0; i < comparison->sums->len; i++) {
        const ObjectSums *sums = &g_array_index(comparison->sums, ObjectSums, i);
        if (sums->lake != sums->target)
            g_ptr_array_add(keys, (char *)sums->key);
    }
    comparison->run->result->counts.objects_changed = keys->len;
    if (comparison->foreign)
        return fail(error, ERROR_BAD_DATA, "the target has %" G_GUINT64_FORMAT " rows that sync didn't load",
                    comparison->foreign);
    g_autofree char *names = sync_name_some(keys);
    return !keys->len ||
           fail(error, ERROR_BAD_DATA,
                "the target's rows differ from those of %s (run sync; if they still differ, delete them "
                "from the target, and it loads them again)",
                names);
}

static Comparison comparison_of(TableSync *run)
{
    return (Comparison){run, g_array_new(FALSE, TRUE, sizeof(ObjectSums)),
                        g_hash_table_new(g_int64_hash, g_int64_equal),
                        .columns = g_new(Column, run->view->schema.count + 1)};
}

/* Adds up the lake's rows of these objects, and all the target's. A column that it lacks counts as NULL. */
static bool add_up(Comparison *comparison, const GArray *objects, GError **error)
{
    TableSync *run = comparison->run;
    SyncTarget *target = run->target;
    sync_columns_bind(run);
    facts_unset(target->facts, "columns");
    for (size_t i = 0; i < run->loaded.count; i++) {
        Facts *item = facts_add(target->facts, "columns");
        facts_text(item, "name", run->loaded.fields[i].name);
        facts_flag(item, "is_lacking", !target_column(target, run->loaded.fields[i].name));
        facts_flag(item, "is_float", run->loaded.fields[i].type.kind == TYPE_FLOAT);
    }
    return census_set_scope(run, error) &&
           spooled_view_read(&run->spooled, objects, false, add_lake_rows, comparison, run->cancel, error) &&
           target_each_row(target, "read_rows", add_target_row, comparison, error);
}

bool verify_target(TableSync *run, GError **error)
{
    if (!run->target->exists || !target_column(run->target, OBJECT_ID_COLUMN))
        return !run->view->schema.count || fail(error, ERROR_BAD_DATA, "the target has never been synced");
    for (size_t i = 0; i < run->view->schema.count; i++)
        if (!target_column(run->target, run->script.columns[i].name))
            return fail(error, ERROR_BAD_DATA, "the target lacks the column %s", run->script.columns[i].name);
    g_auto(Comparison) comparison = comparison_of(run);
    match_entries(&comparison);
    g_autoptr(GArray) objects = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < run->view->object_count; i++)
        g_array_append_val(objects, i);
    run->sync->rows_total = (uint64_t)MAX(run->view->rows, 0);
    return add_up(&comparison, objects, error) && judge(&comparison, error);
}

bool verify_restored(TableSync *run, GError **error)
{
    bool keeps = false;
    for (size_t i = 0; i < run->ledger->entries->len; i++)
        keeps |= g_array_index(run->ledger->entries, SyncEntry, i).kept;
    if (!keeps || run->keys || !target_column(run->target, OBJECT_ID_COLUMN))
        return true;
    g_autoptr(GHashTable) entries = sync_entries_by_key(run->ledger->entries);
    g_autoptr(GArray) objects = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_auto(Comparison) comparison = comparison_of(run);
    for (size_t i = 0; i < run->objects->len; i++) {
        const SyncObject *object = &g_array_index(run->objects, SyncObject, i);
        SyncEntry *entry = g_hash_table_lookup(entries, object->key);
        if (!entry || !entry->kept || entry->object.size != object->size)
            continue;
        g_hash_table_insert(comparison.by_id, &entry->id, GSIZE_TO_POINTER(i + 1));
        g_array_append_val(objects, i);
        g_ptr_array_add(kept, entry);
    }
    if (!kept->len)
        return true;
    g_array_set_size(comparison.sums, run->objects->len);
    if (!add_up(&comparison, objects, error))
        return false;
    for (size_t i = 0; i < kept->len; i++) {
        const ObjectSums *sums =
            &g_array_index(comparison.sums, ObjectSums, g_array_index(objects, size_t, i));
        ((SyncEntry *)kept->pdata[i])->restored = sums->lake == sums->target;
    }
    run->sync->rows_done = 0;
    return true;
}
