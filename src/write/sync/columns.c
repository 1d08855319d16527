/* Deciding which columns to add, widen or retype, and doing it. */
#include "write/sync/columns.h"

#include "base/arrays.h"

#define MYSQL_KEY_BYTES 3072  /* in an index, at four for a character */
#define MYSQL_KEY_OVERHEAD 32 /* the most that any column but a string takes of them */

/* A column that is changed to another kind of its family keeps its values, so its rows needn't be loaded
 * again. */
static const char *family_of(HeldKind kind)
{
    return kind >= HELD_INTEGER && kind <= HELD_DECIMAL ? "number"
           : kind >= HELD_TEXT && kind <= HELD_LABEL    ? "text"
                                                        : held_kind_name(kind);
}

static const TargetColumn *held_for(const TableSync *run, size_t column)
{
    return target_column(run->target, run->script.columns[column].name);
}

/* For a column of the lake that the target has, and that sync has never filled: the owner has added it, or a
 * run that was then killed. */
static bool check_unfilled(TableSync *run, const TargetColumn *held, GError **error)
{
    uint64_t filled;
    facts_text(run->target->facts, "name", held->name);
    facts_code(run->target->facts, "condition", OBJECT_ID_COLUMN " IS NOT NULL");
    if (!target_number(run->target, "find_value", &filled, error))
        return false;
    if (filled)
        sync_ledger_make_stale(run->ledger, NULL);
    return !filled || held->has_default || run->settings->load_mode == LOAD_REPLACE ||
           fail(error, ERROR_EXISTS,
                "the lake now has a column %s, and the target has values of its own there (rename either; or "
                "load-mode = replace loses them)",
                held->name);
}

bool sync_columns_check(TableSync *run, GError **error)
{
    for (size_t i = 0; i < run->view->schema.count; i++) {
        const char *name = run->script.columns[i].name,
                   *family = g_hash_table_lookup(run->ledger->columns, name);
        const TargetColumn *held = held_for(run, i);
        if (g_str_equal(name, OBJECT_ID_COLUMN))
            return fail(error, ERROR_USAGE,
                        "the table has a column %s, which is sync's own (see the rename setting)", name);
        if (family && !(held && g_str_equal(family, family_of(held->held.kind))))
            sync_ledger_make_stale(run->ledger, NULL);
        if (!family && held && run->ledger->entries->len && target_column(run->target, OBJECT_ID_COLUMN) &&
            !check_unfilled(run, held, error))
            return false;
    }
    return true;
}

/* Whether what is known without reading the rows shows that they fit. */
static bool surely_fits(const TableSync *run, size_t column, const TargetColumn *target)
{
    const Type *type = &run->view->schema.fields[column].type;
    const ScriptColumn *own = &run->script.columns[column];
    TypeKind kind = own->type.kind;
    /* A footer tells nothing of NaN, far years or the digits of a second. */
    bool in_range = run->script.checked || kind < TYPE_FLOAT || kind > TYPE_TIMESTAMPTZ;
    if (!target)
        return in_range && (run->script.checked || !type_has_clock(type->kind));
    const HeldColumn *held = &target->held;
    if (held->kind == HELD_TEXT || held->kind == HELD_BYTES)
        return !target->foreign_type &&
               (held->room >= INT32_MAX ||
                (type->kind == TYPE_STRING && run->view->objects[0].checked && run->script.checked &&
                 run->view->columns[column].longest <= held->room));
    if (held->kind != held_kind_of(run->script.dialect, kind) || !in_range)
        return false;
    if (kind == TYPE_DECIMAL)
        return held->room >= (uint32_t)(type->precision - type->scale) && held->scale >= type->scale;
    return kind == TYPE_INT64    ? held->room >= 63
           : kind == TYPE_BINARY ? held->room >= INT32_MAX
                                 : !type_has_clock(kind) || held->scale >= own->range.fraction;
}

typedef struct {
    TableSync *run;
    ValueNeeds **needs; /* for each column; NULL if it surely fits */
} Measuring;

static bool check_spelling(TableSync *run, const TargetColumn *held, const Column *cells, size_t rows,
                           GError **error)
{
    g_autoptr(GPtrArray) spelled = target_spell(run->target, held, cells, rows, error);
    for (size_t row = 0, next = 0; spelled && row < rows; row++) {
        const Cell *cell = column_cell(cells, row);
        const char *text = cell_is_null(cell) ? "" : ((char **)spelled->pdata[next++])[0];
        if (strlen(text) == cell->length && memcmp(text, cell->data, cell->length) == 0)
            continue;
        g_autofree char *value = text_excerpt(cell->data, cell->length);
        return fail(error, ERROR_BAD_DATA, "the column %s is %s, which would change '%s'", held->name,
                    held->held.type, value);
    }
    return spelled || fail_in(error, "the column %s", held->name);
}

static bool measure_batch(void *data, size_t object G_GNUC_UNUSED, const Batch *batch, GError **error)
{
    Measuring *measuring = data;
    TableSync *run = measuring->run;
    for (size_t i = 0; i < batch->width; i++) {
        if (!measuring->needs[i])
            continue;
        const TargetColumn *held = held_for(run, i);
        needs_add(measuring->needs[i], run->view->schema.fields[i].type.kind, &batch->columns[i],
                  batch->rows);
        if (held && held->foreign_type && !check_spelling(run, held, &batch->columns[i], batch->rows, error))
            return false;
    }
    return true;
}

static bool is_key(const TableSync *run, const char *name)
{
    return g_strv_contains((const char *const *)run->key_names->pdata, name);
}

char *sync_columns_key_type(const TableSync *run, HeldKind kind)
{
    const Dialect *dialect = run->target->dialect;
    if (dialect != &dialect_mysql || (kind != HELD_BYTES && kind != HELD_BINARY))
        return kind == HELD_JSON && dialect == &dialect_postgresql ? g_strdup("text") : NULL;
    unsigned strings = 0, room = MYSQL_KEY_BYTES;
    for (size_t i = 0; i < run->view->schema.count; i++)
        if (is_key(run, run->script.columns[i].name)) {
            strings += run->script.columns[i].type.kind >= TYPE_BINARY;
            room -= MIN(room, MYSQL_KEY_OVERHEAD);
        }
    room /= MAX(strings, 1);
    /* The usual collations take 'a' and 'a ' for one key. */
    return kind == HELD_BINARY
               ? g_strdup_printf("VARBINARY(%u)", room)
               : g_strdup_printf(
                     "VARCHAR(%u) /*M! COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */",
                     room / 4);
}

/* `needs` may be NULL. */
static char *new_type(const TableSync *run, size_t column, const ValueNeeds *needs)
{
    const Type *type = &run->view->schema.fields[column].type;
    ValueRange range = run->script.columns[column].range;
    bool dated = type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMPTZ;
    if (needs)
        range = (ValueRange){needs->amounts[MEASURE_FRACTION], needs->amounts[MEASURE_NON_FINITE],
                             dated && needs->amounts[MEASURE_NOT_TIMESTAMP], true};
    ColumnType own = dialect_type(run->script.dialect, type, &range);
    HeldKind kind = own.kind == TYPE_STRING ? HELD_BYTES : held_kind_of(run->script.dialect, own.kind);
    char *key_type = is_key(run, run->script.columns[column].name) ? sync_columns_key_type(run, kind) : NULL;
    if (key_type)
        g_free(own.name);
    return key_type ?: own.name;
}

static AlterMode alter_mode(const TableSync *run)
{
    return run->ledger->provisional ? ALTER_ANY : run->settings->alter;
}

static bool plan_addition(TableSync *run, const char *name, char *type, GArray *changes, GError **error)
{
    g_array_append_vals(changes, &(ColumnChange){name, .type = type}, 1);
    if (run->target->exists)
        sync_report(run, "add the column %s %s", name, type);
    return !run->target->exists || alter_mode(run) != ALTER_NONE ||
           fail(error, ERROR_BAD_DATA, "the target lacks the column %s (alter = widen would add it)", name);
}

static bool check_retyping(TableSync *run, const ColumnChange *change, GError **error)
{
    const Dialect *dialect = run->target->dialect;
    const TargetColumn *old = change->old;
    if (dialect == &dialect_mysql ? old->has_default : dialect == &dialect_sqlite && *old->attributes)
        return fail(error, ERROR_BAD_DATA,
                    "the column %s has a default or a constraint, so make it %s by hand", old->name,
                    change->type);
    if (dialect == &dialect_sqlite && is_key(run, old->name))
        return fail(error, ERROR_BAD_DATA,
                    "the column %s must become %s, and SQLite can't change a key (drop the target)",
                    old->name, change->type);
    uint64_t inexact = 0;
    facts_text(run->target->facts, "name", old->name);
    if (g_str_equal(family_of(old->held.kind), "number") &&
        g_str_equal(change->type, dialect->types->names[TYPE_DOUBLE]) &&
        !target_number(run->target, "find_long_number", &inexact, error))
        return false;
    return !inexact ||
           fail(error, ERROR_BAD_DATA, "the column %s holds numbers that a double would round", old->name);
}

static bool plan_change(TableSync *run, size_t column, const ValueNeeds *needs, GArray *changes,
                        GError **error)
{
    const TargetColumn *old = held_for(run, column);
    const char *name = run->script.columns[column].name;
    IncomingColumn incoming = {run->script.dialect, name, run->view->schema.fields[column].type.kind, needs,
                               run->settings->spelling.zone};
    char *type;
    if (!fit_decide(&incoming, &old->held, alter_mode(run), &type, error))
        return false;
    if (!type)
        return true;
    g_autofree char *wider = NULL;
    ColumnChange change = {name, type, old, !fit_decide(&incoming, &old->held, ALTER_WIDEN, &wider, NULL)};
    char *key_type = is_key(run, name) && change.retypes &&
                             g_str_equal(type, run->script.dialect->types->names[TYPE_STRING])
                         ? sync_columns_key_type(run, HELD_BYTES)
                         : NULL;
    if (key_type) {
        g_free(type);
        change.type = key_type;
    }
    g_array_append_val(changes, change);
    sync_report(run, "change the column %s from %s to %s", name, old->held.type, change.type);
    return check_retyping(run, &change, error);
}

/* Gives a provisional column the kind that it would get now. False if it has that. */
static bool plan_correction(TableSync *run, size_t column, GArray *changes)
{
    const TargetColumn *old = held_for(run, column);
    const ScriptColumn *own = &run->script.columns[column];
    const char *given = g_hash_table_lookup(run->ledger->columns, own->name);
    bool ours = run->ledger->provisional && (!given || g_str_equal(given, family_of(old->held.kind)));
    g_autofree char *type = ours ? new_type(run, column, NULL) : NULL;
    if (!type || g_ascii_strcasecmp(type, old->held.type) == 0 ||
        g_str_equal(family_of(held_kind_of(run->script.dialect, own->type.kind)), family_of(old->held.kind)))
        return false;
    sync_report(run, "change the column %s from %s to %s", own->name, old->held.type, type);
    g_array_append_vals(changes, &(ColumnChange){own->name, g_steal_pointer(&type), old, true}, 1);
    return true;
}

static void clear_change(void *change)
{
    g_free(((ColumnChange *)change)->type);
}

GArray *sync_columns_plan(TableSync *run, const GArray *objects, GError **error)
{
    size_t width = run->view->schema.count;
    g_autoptr(GPtrArray) needs = g_ptr_array_new_with_free_func(g_free);
    bool unsure = false;
    for (size_t i = 0; i < width; i++) {
        g_ptr_array_add(
            needs, !objects->len || surely_fits(run, i, held_for(run, i)) ? NULL : g_new0(ValueNeeds, 1));
        unsure |= needs->pdata[i] != NULL;
    }
    g_autoptr(GArray) changes = array_of(ColumnChange, clear_change);
    bool done =
        !unsure || spooled_view_read(&run->spooled, objects, false, measure_batch,
                                     &(Measuring){run, (ValueNeeds **)needs->pdata}, run->cancel, error);
    for (size_t i = 0; done && i < width; i++)
        done = held_for(run, i) ? plan_correction(run, i, changes) || !needs->pdata[i] ||
                                      plan_change(run, i, needs->pdata[i], changes, error)
                                : plan_addition(run, run->script.columns[i].name,
                                                new_type(run, i, needs->pdata[i]), changes, error);
    if (done && !target_column(run->target, OBJECT_ID_COLUMN))
        done = plan_addition(run, OBJECT_ID_COLUMN, g_strdup(run->script.dialect->types->names[TYPE_INT64]),
                             changes, error);
    if (done && !run->target->exists)
        sync_report(run, "create the table");
    for (size_t i = 0; done && !run->target->exists && run->sync->dry_run && i < changes->len; i++)
        sync_report(run, "add the column %s %s", g_array_index(changes, ColumnChange, i).name,
                    g_array_index(changes, ColumnChange, i).type);
    return done ? g_steal_pointer(&changes) : NULL;
}

bool sync_columns_apply(TableSync *run, const GArray *changes, GError **error)
{
    SyncTarget *target = run->target;
    if (!changes->len)
        return true;
    facts_unset(target->facts, "changes");
    for (size_t i = 0; i < changes->len; i++) {
        const ColumnChange *change = &g_array_index(changes, ColumnChange, i);
        Facts *item = facts_add(target->facts, "changes");
        facts_text(item, "name", change->name);
        facts_code(item, "type", change->type);
        facts_code(item, "attributes", change->old ? change->old->attributes : NULL);
        facts_flag(item, "retypes", change->retypes);
    }
    run->created |= !target->exists;
    return target_execute(target, target->exists ? "alter_table" : "create_table", NULL, error) &&
           target_describe(target, error);
}

/* A column of SQLite without a type keeps whatever it is given. */
static HeldKind kind_for(const TableSync *run, size_t column, const HeldColumn *held)
{
    bool any = run->target->dialect == &dialect_sqlite &&
               g_regex_match_simple("^$|^any$|blob", held->type, G_REGEX_CASELESS, 0);
    return any ? held_kind_of(&dialect_sqlite, run->script.columns[column].type.kind) : held->kind;
}

void sync_columns_bind(TableSync *run)
{
    const Schema *schema = &run->view->schema;
    schema_clear(&run->loaded);
    run->respellings = g_renew(Respelling, run->respellings, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = run->script.columns[i].name;
        const TargetColumn *held = held_for(run, i);
        HeldKind kind = held ? kind_for(run, i, &held->held)
                             : held_kind_of(run->script.dialect, run->script.columns[i].type.kind);
        run->respellings[i] = respelling_for(run->script.dialect, schema->fields[i].type.kind, kind,
                                             run->settings->spelling.zone);
        schema_add(&run->loaded, name, (Type){.kind = run->respellings[i].kind});
        if (held)
            g_hash_table_insert(run->ledger->columns, g_strdup(name), g_strdup(family_of(held->held.kind)));
    }
}

char **sync_columns_others(const TableSync *run, bool once_filled)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < run->target->columns->len; i++) {
        const TargetColumn *column = &g_array_index(run->target->columns, TargetColumn, i);
        bool filled = g_hash_table_contains(run->ledger->columns, column->name);
        if (!g_hash_table_contains(run->script.names, column->name) &&
            !g_str_equal(column->name, OBJECT_ID_COLUMN) &&
            (once_filled ? filled : !filled && !column->has_default))
            g_ptr_array_add(names, column->name);
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}
