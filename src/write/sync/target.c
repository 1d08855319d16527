/* Rendering statements, running them, and reading the catalog. */
#include "write/sync/target.h"

#include "base/arrays.h"
#include "base/log.h"
#include "sql/quote.h"
#include "sql/template.h"

#define LOCK_POLL_MILLISECONDS 100
#define IDS_AT_ONCE 20000

typedef struct {
    const char *engine;
    const Dialect *dialect;
    const char *template;
} SyncEngine;

static const SyncEngine engines[] = {{"postgresql", &dialect_postgresql, "sync/postgresql.sql"},
                                     {"mysql", &dialect_mysql, "sync/mysql.sql"},
                                     {"sqlite", &dialect_sqlite, "sync/sqlite.sql"}};

static const SyncEngine *engine_of(const Server *server)
{
    const SyncEngine *engine = engines;
    while (!g_str_equal(engine->engine, server_engine(server)))
        engine++;
    return engine;
}

const Dialect *target_dialect(const Server *server)
{
    return engine_of(server)->dialect;
}

static void set_reference(SyncTarget *target, const char *fact, const char *schema, const char *table)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (schema) {
        quote_name(target->dialect, schema, text);
        g_string_append_c(text, '.');
    }
    quote_name(target->dialect, table, text);
    facts_code(target->facts, fact, text->str);
}

void target_rename(SyncTarget *target, const char *table)
{
    g_auto(Buffer) fields = {0};
    digest_add_text(&fields, table);
    Digest digest = digest_of(&fields);
    int64_t number = 0;
    for (size_t i = 0; i < sizeof number - 1; i++)
        number = number << 8 | digest.bytes[i];
    facts_number(target->facts, "target_id", number);
    facts_text(target->facts, "table", table);
    set_reference(target, "target", target_fact(target, "schema"), table);
}

static void clear_column(void *data)
{
    TargetColumn *column = data;
    g_free(column->name);
    g_free((char *)column->held.type);
    g_free(column->attributes);
}

SyncTarget *target_open(const Server *server, const Login *login, const TargetName *name,
                        const Cancel *cancel, GError **error)
{
    const SyncEngine *engine = engine_of(server);
    g_autoptr(SyncTarget) target = g_new(SyncTarget, 1);
    *target = (SyncTarget){database_connect(server, NULL, login, error),
                           engine->dialect,
                           engine->template,
                           facts_new(),
                           cancel,
                           .columns = array_of(TargetColumn, clear_column)};
    facts_flag(target->facts, engine->engine, true);
    facts_text(target->facts, "schema", name->schema);
    target_rename(target, name->table);
    set_reference(target, "ledger", name->schema, "_lakemount_objects");
    set_reference(target, "tables", name->schema, "_lakemount_tables");
    set_reference(target, "ranks", name->schema, "_lakemount_keys");
    /* MySQL's temporary tables lie in a schema like any other. */
    const char *temporary = engine->dialect == &dialect_mysql ? name->schema : NULL;
    set_reference(target, "stage", temporary, "_lakemount_stage");
    set_reference(target, "latest", temporary, "_lakemount_latest");
    bool done = target->connection && database_start_transaction(target->connection, cancel, error);
    return done ? g_steal_pointer(&target) : NULL;
}

void target_free(SyncTarget *target)
{
    g_clear_pointer(&target->connection, database_close);
    g_array_unref(target->columns);
    facts_free(target->facts);
    g_free(target);
}

const char *target_fact(const SyncTarget *target, const char *name)
{
    const Fact *fact = facts_get(target->facts, name);
    return fact ? fact->value : NULL;
}

void target_list_names(SyncTarget *target, const char *list, char *const *names)
{
    facts_unset(target->facts, list);
    for (; *names; names++)
        facts_text(facts_add(target->facts, list), "name", *names);
}

char *target_render(SyncTarget *target, const char *statement, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    facts_flag(target->facts, statement, true);
    bool done = cancel_check(target->cancel, error) &&
                template_render(target->template, target->facts, target->dialect, sql, error);
    facts_unset(target->facts, statement);
    return done ? g_strdup(g_strstrip(sql->str)) : NULL;
}

bool target_execute(SyncTarget *target, const char *statement, uint64_t *rows, GError **error)
{
    g_autofree char *sql = target_render(target, statement, error);
    g_auto(GStrv) pieces = sql ? g_strsplit(sql, ";\n", -1) : NULL;
    for (char **piece = pieces; piece && *piece; piece++)
        if (!database_execute(target->connection, *piece, rows, error))
            return false;
    return sql;
}

GPtrArray *target_query(SyncTarget *target, const char *statement, GError **error)
{
    g_autofree char *sql = target_render(target, statement, error);
    return !sql ? NULL : *sql ? database_query(target->connection, sql, NULL, error) : g_ptr_array_new();
}

bool target_each_row(SyncTarget *target, const char *statement, RowTask task, void *data, GError **error)
{
    g_autofree char *sql = target_render(target, statement, error);
    return sql && database_each_row(target->connection, sql, task, data, error);
}

bool target_number(SyncTarget *target, const char *statement, uint64_t *number, GError **error)
{
    g_autoptr(GPtrArray) rows = target_query(target, statement, error);
    *number = rows && rows->len ? g_ascii_strtoull(((char **)rows->pdata[0])[0], NULL, 10) : 0;
    return rows;
}

bool target_lock(SyncTarget *target, GError **error)
{
    for (uint64_t busy, tries = 0; target_number(target, "try_lock", &busy, error); tries++) {
        if (!busy)
            return true;
        if (!tries)
            log_info("%s: waiting for another load", target_fact(target, "target"));
        if (!cancel_sleep(target->cancel, LOCK_POLL_MILLISECONDS, error))
            break;
    }
    return false;
}

bool target_has_table(SyncTarget *target, const char *name, bool *exists, GError **error)
{
    facts_text(target->facts, "name", name);
    g_autoptr(GPtrArray) rows = target_query(target, "find_table", error);
    *exists = rows && rows->len;
    return rows && (!*exists || *((char **)rows->pdata[0])[0] == '1' ||
                    fail(error, ERROR_UNSUPPORTED, "%s is not a table that can undo a failed load", name));
}

static TargetColumn parse_column(char *const *row)
{
    enum { NAME, KIND, ROOM, SCALE, TYPE, HAS_DEFAULT, FOREIGN_TYPE, ATTRIBUTES };
    HeldKind kind = HELD_BOOLEAN;
    while (kind < HELD_OTHER && !g_str_equal(held_kind_name(kind), row[KIND]))
        kind++;
    int64_t room = g_ascii_strtoll(row[ROOM], NULL, 10), scale = g_ascii_strtoll(row[SCALE], NULL, 10);
    /* A negative scale rounds even whole numbers. */
    HeldColumn held = {scale < 0 ? HELD_OTHER : kind, (uint32_t)CLAMP(room, 0, HELD_UNLIMITED),
                       (uint32_t)CLAMP(scale, 0, HELD_UNLIMITED), g_strdup(row[TYPE])};
    return (TargetColumn){g_strdup(row[NAME]), held, *row[HAS_DEFAULT] == '1', *row[FOREIGN_TYPE] == '1',
                          g_strdup(row[ATTRIBUTES])};
}

bool target_describe(SyncTarget *target, GError **error)
{
    g_array_set_size(target->columns, 0);
    if (!target_has_table(target, target_fact(target, "table"), &target->exists, error))
        return false;
    g_autoptr(GPtrArray) rows =
        target->exists ? target_query(target, "list_columns", error) : g_ptr_array_new();
    for (size_t i = 0; rows && i < rows->len; i++) {
        TargetColumn column = parse_column(rows->pdata[i]);
        g_array_append_val(target->columns, column);
    }
    return rows;
}

const TargetColumn *target_column(const SyncTarget *target, const char *name)
{
    int (*compare)(const char *, const char *) =
        target->dialect == &dialect_postgresql ? strcmp : g_ascii_strcasecmp;
    for (size_t i = 0; i < target->columns->len; i++)
        if (compare(g_array_index(target->columns, TargetColumn, i).name, name) == 0)
            return &g_array_index(target->columns, TargetColumn, i);
    return NULL;
}

GPtrArray *target_id_conditions(const GArray *ids)
{
    GPtrArray *conditions = g_ptr_array_new_with_free_func(g_free);
    for (size_t first = 0; first < ids->len; first += IDS_AT_ONCE) {
        GString *text = g_string_new(OBJECT_ID_COLUMN " IN ");
        for (size_t i = first; i < MIN(first + IDS_AT_ONCE, ids->len); i++)
            g_string_append_printf(text, "%c%" G_GINT64_FORMAT, i == first ? '(' : ',',
                                   g_array_index(ids, int64_t, i));
        g_ptr_array_add(conditions, g_string_free(g_string_append_c(text, ')'), FALSE));
    }
    return conditions;
}

bool target_execute_where(SyncTarget *target, const char *statement, const GPtrArray *conditions,
                          uint64_t *rows, GError **error)
{
    for (size_t i = 0; i < conditions->len; i++) {
        facts_code(target->facts, "condition", conditions->pdata[i]);
        if (!target_execute(target, statement, rows, error))
            return false;
    }
    return true;
}

GPtrArray *target_spell(SyncTarget *target, const TargetColumn *column, const Column *cells, size_t rows,
                        GError **error)
{
    facts_unset(target->facts, "values");
    facts_code(target->facts, "type", column->held.type);
    for (size_t row = 0; row < rows; row++) {
        const Cell *cell = column_cell(cells, row);
        if (cell_is_null(cell))
            continue;
        g_autofree char *text = g_strndup(cell->data, cell->length);
        Facts *item = facts_add(target->facts, "values");
        facts_text(item, "value", text);
        facts_number(item, "place", (gint64)row);
    }
    return facts_get(target->facts, "values") ? target_query(target, "spell_values", error)
                                              : g_ptr_array_new();
}
