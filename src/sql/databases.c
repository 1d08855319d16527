/* What the scripts that load a stream need to know. */
#include "sql/describe.h"

#include "base/calendar.h"
#include "sql/fit.h"
#include "sql/quote.h"

#define DUCKDB_LINE (2 * MIB) /* its default limit */
#define DOUBLE_BITS 53

/* InnoDB keeps a row within half a page, and moves out only values that are longer than 40 bytes. */
#define INNODB_ROW 8126
#define INNODB_ROW_HEADER 32
#define INNODB_KEPT_VALUE 40
#define INNODB_COLUMNS 1017

#define HELD(name) (1U << HELD_##name)
#define ANY_KIND UINT32_MAX

static const char *const alter_flags[] = {
    [ALTER_WIDEN] = "alter_widen", [ALTER_NONE] = "alter_none", [ALTER_ANY] = "alter_any"};

/* A partition's rows are found by its values as the lake has them, so those are given no zone. */
static bool takes_zone(const Script *script, size_t column)
{
    for (guint i = 0; i < script->scope.columns->len; i++)
        if (g_array_index(script->scope.columns, ScopeColumn, i).column == column)
            return false;
    return script->settings->spelling.zone;
}

static void add_demand(Script *script, size_t column, const char *held, const Demand *demand)
{
    Facts *item = facts_add(script->facts, "demands");
    facts_number(item, "place", (gint64)column + 1);
    facts_text(item, "held", held);
    facts_text(item, "misfit", demand->misfit);
    facts_number(item, "room", demand->room);
    facts_text(item, "largest", demand->largest);
    facts_number(item, "scale", demand->scale);
    facts_text(item, "finest", demand->finest);
    facts_text(item, "wider", demand->wider);
    facts_text(item, "other", demand->other);
}

/* Those that part/changes would assume are left out. */
static void add_demands(Script *script, size_t column, uint32_t kinds, const char *text_type)
{
    const ScriptColumn *own = &script->columns[column];
    const ValueNeeds *needs = &script->request->needs[column];
    IncomingColumn incoming = {script->dialect, own->name, own->type.kind, needs, takes_zone(script, column)};
    g_autofree char *sample = needs_example(needs, MEASURE_ANY);
    facts_text(own->facts, "sample", sample);
    facts_text(own->facts, "held", held_kind_name(held_kind_of(script->dialect, own->type.kind)));
    facts_number(own->facts, "whole", needs->amounts[MEASURE_WHOLE]);
    for (HeldKind kind = 0; kind < HELD_OTHER; kind++) {
        g_auto(Demand) demand = fit_demand(&incoming, kind);
        bool assumed = !sample || (g_strcmp0(demand.misfit, sample) == 0 &&
                                   (kind == HELD_BINARY || g_strcmp0(demand.other, text_type) == 0));
        if (kind == HELD_TEXT || (kinds & 1U << kind && !assumed))
            add_demand(script, column, held_kind_name(kind), &demand);
        facts_flag(own->facts, "may_become_double",
                   kind == HELD_INTEGER && script->settings->alter == ALTER_ANY &&
                       g_strcmp0(demand.other, text_type) != 0);
    }
}

/* How the values are spelled, for the scripts that must respell them for some kinds of column. */
static void describe_spellings(const Script *script, size_t column)
{
    const uint32_t *amounts = script->request->needs[column].amounts;
    Facts *facts = script->columns[column].facts;
    TypeKind kind = script->columns[column].type.kind;
    bool any = amounts[MEASURE_ANY], timestamps = any && !amounts[MEASURE_NOT_TIMESTAMP];
    bool numbers = any && kind != TYPE_INT64 && kind != TYPE_BOOLEAN && !amounts[MEASURE_NOT_NUMBER] &&
                   !amounts[MEASURE_NON_FINITE];
    facts_flag(facts, "boolean_words",
               any && !amounts[MEASURE_NOT_BOOLEAN] && (kind == TYPE_STRING || kind == TYPE_JSON));
    facts_flag(facts, "spelled_numbers", numbers);
    facts_flag(facts, "long_integers",
               numbers && !amounts[MEASURE_SCALE] && amounts[MEASURE_BITS] > DOUBLE_BITS / 2);
    facts_number(facts, "decimals", amounts[MEASURE_SCALE]);
    facts_flag(facts, "midnights", timestamps && kind != TYPE_DATE && !amounts[MEASURE_NOT_MIDNIGHT]);
    facts_flag(facts, "zoned", timestamps && amounts[MEASURE_ZONED]);
    facts_flag(facts, "zoneless", timestamps && !amounts[MEASURE_ZONED] && takes_zone(script, column));
    facts_number(facts, "digits", MAX(amounts[MEASURE_FRACTION], 6));
}

/* Sets zone, and for a fixed one offset, in seconds. */
static void describe_zone(Script *script)
{
    GTimeZone *zone = script->settings->spelling.zone;
    const char *name = zone ? g_time_zone_get_identifier(zone) : NULL;
    facts_text(script->facts, "zone", name);
    if (!name || (!strchr("+-", *name) && !g_str_equal(name, "UTC") && !g_str_equal(name, "Z")))
        return;
    int32_t offset = calendar_zone_offset(zone, 0);
    g_autofree char *text =
        g_strdup_printf("%c%02d:%02d", offset < 0 ? '-' : '+', abs(offset) / 3600, abs(offset) / 60 % 60);
    facts_text(script->facts, "zone", text);
    facts_number(script->facts, "offset", offset);
}

static void describe_decimals(Script *script)
{
    const TypeRules *types = script->dialect->types;
    facts_flag(script->facts, "bare_decimal", types->bare_decimal);
    facts_code(script->facts, "decimal_type", types->names[TYPE_DECIMAL]);
    if (types->bare_decimal || !types->most_digits)
        return;
    g_autofree char *opening =
        g_strconcat(types->nullable ? types->nullable : "", types->names[TYPE_DECIMAL], "(", NULL);
    facts_code(script->facts, "decimal_opening", opening);
    facts_code(script->facts, "decimal_closing", types->nullable ? "))" : ")");
    facts_number(script->facts, "most_digits", types->most_digits);
    facts_number(script->facts, "most_scale", types->max_scale ? types->max_scale : types->most_digits);
}

/* Lists, as `tested`, each column of a condition with the kinds of column in which that means what it does
 * here. */
static void describe_tested(Script *script)
{
    const View *view = script->view;
    if (!facts_get(script->facts, "conditions") || script->settings->load_mode == LOAD_APPEND)
        return;
    for (size_t i = 0; i < view->condition_count; i++) {
        if (!view->conditions[i]->count)
            continue;
        size_t column =
            (size_t)(schema_find(&view->schema, view->conditions[i]->column) - view->schema.fields);
        const ColumnType *type = &script->columns[column].type;
        uint32_t kinds = 1U << held_kind_of(script->dialect, type->kind);
        if (type_is_number(view->conditions[i]->kind))
            kinds |= HELD(INTEGER) | HELD(UNSIGNED) | HELD(DECIMAL) |
                     (script->dialect->difference ? HELD(DOUBLE) | HELD(TEXT) : 0);
        if (type->kind == TYPE_STRING || g_str_equal(type->name, script->dialect->types->names[TYPE_STRING]))
            kinds |= HELD(TEXT) | HELD(BYTES) | (script->dialect->bytes ? HELD(PADDED) | HELD(LABEL) : 0);
        kinds |= type->kind == TYPE_TIMESTAMPTZ ? HELD(TIMESTAMPTZ) : 0;
        Facts *item = facts_add(script->facts, "tested");
        facts_number(item, "place", (gint64)column + 1);
        for (HeldKind kind = 0; kind < HELD_KIND_COUNT; kind++)
            if (kinds & 1U << kind)
                facts_code(facts_add(item, "kinds"), "held", held_kind_name(kind));
    }
}

/* The facts of part/changes. `kinds` are those that the engine's columns can have. */
static bool describe_changes(Script *script, uint32_t kinds, GError **error)
{
    g_autofree char *text =
        dialect_type(script->dialect, &(Type){.kind = TYPE_STRING}, &(ValueRange){0}).name;
    facts_code(script->facts, "text_type", text);
    facts_code(script->facts, "own_schema", "");
    facts_flag(script->facts, alter_flags[script->settings->alter], true);
    describe_decimals(script);
    describe_zone(script);
    describe_tested(script);
    for (size_t i = 0; i < script->view->schema.count; i++) {
        add_demands(script, i, kinds, text);
        describe_spellings(script, i);
    }
    return script_check_replace(script, error);
}

bool describe_postgresql(Script *script, GError **error)
{
    for (size_t i = 0; i < script->view->schema.count; i++) {
        g_autofree char *nul = needs_example(&script->request->needs[i], MEASURE_NUL);
        facts_text(script->columns[i].facts, "nul", nul);
    }
    return describe_changes(script, ~(HELD(UNSIGNED) | HELD(BYTES) | HELD(LABEL)), error);
}

bool describe_clickhouse(Script *script, GError **error)
{
    if (!describe_changes(script, ~(HELD(BYTES) | HELD(PADDED) | HELD(TIME) | HELD(JSON) | HELD(BINARY)),
                          error))
        return false;
    for (size_t i = 0; i < script->view->schema.count; i++) {
        const ScriptColumn *column = &script->columns[i];
        if (!column->type.nested)
            continue;
        /* Only the very same type holds a nested one. The server prints it with other spaces and quotes. */
        g_autoptr(GString) bare = g_string_new(column->type.name);
        g_string_replace(bare, " ", "", 0);
        g_string_replace(bare, "`", "", 0);
        facts_text(column->facts, "held", bare->str);
        add_demand(script, i, bare->str, &(Demand){0});
    }
    return true;
}

/* Whether a row may be too much for InnoDB: with the values that were seen, or with any. */
static bool exceeds_innodb(const Script *script, bool any_values)
{
    size_t count = script->view->schema.count, bytes = INNODB_ROW_HEADER + count / 8;
    for (size_t i = 0; i < count; i++) {
        TypeKind kind = script->columns[i].type.kind;
        uint32_t longest = script->columns[i].longest;
        if (kind >= TYPE_BINARY)
            bytes += 1 + (any_values ? INNODB_KEPT_VALUE : MIN(longest, INNODB_KEPT_VALUE));
        else if (kind == TYPE_DECIMAL)
            bytes += script->view->schema.fields[i].type.precision / 2 + 2;
        else
            bytes += kind == TYPE_BOOLEAN ? 1 : kind == TYPE_DATE ? 3 : 8;
    }
    return bytes > INNODB_ROW || count > INNODB_COLUMNS;
}

bool describe_mysql_table(Script *script, GError **error G_GNUC_UNUSED)
{
    /* MySQL refuses to create the first in InnoDB. In MariaDB, another day's rows may have been the second.
     */
    facts_flag(script->facts, "wide", exceeds_innodb(script, true));
    facts_flag(script->facts, "too_wide", exceeds_innodb(script, false));
    return true;
}

static bool has_any(const Facts *facts, const char *const *names)
{
    while (*names && !facts_get(facts, *names))
        names++;
    return *names;
}

bool describe_mysql(Script *script, GError **error)
{
    if (!describe_changes(script, ANY_KIND, error))
        return false;
    facts_flag(script->facts, "atomic", script_says(script, "mysql-atomic", true));
    facts_flag(script->facts, "sees_all", script_says(script, "mysql-sees-all", false));
    g_autoptr(GString) schema = quoted_name(script->dialect, script->target.schema);
    facts_code(script->facts, "own_schema", g_string_append_c(schema, '.')->str);
    static const char *const spellings[] = {"is_boolean", "is_binary", "boolean_words",
                                            "zoned",      "zoneless",  NULL};
    for (size_t i = 0; i < script->view->schema.count; i++) {
        if (!has_any(script->columns[i].facts, spellings))
            continue;
        Facts *item = facts_add(script->facts, "conversions");
        script_describe_column(script, i, item);
        for (const char *const *name = spellings; *name; name++)
            facts_flag(item, *name, facts_get(script->columns[i].facts, *name));
        facts_flag(script->columns[i].facts, "converted", true);
    }
    return describe_mysql_table(script, error);
}

bool describe_sqlite(Script *script, GError **error)
{
    const uint32_t kinds = HELD(BOOLEAN) | HELD(INTEGER) | HELD(DOUBLE) | HELD(DATE) | HELD(TIME) |
                           HELD(TIMESTAMP) | HELD(UUID) | HELD(JSON);
    if (!describe_changes(script, kinds, error))
        return false;
    for (size_t i = 0; i < script->view->schema.count; i++) {
        Facts *facts = script->columns[i].facts;
        TypeKind kind = script->view->schema.fields[i].type.kind;
        bool bare = kind == TYPE_DECIMAL || kind == TYPE_JSON;
        facts_flag(facts, "as_written", bare);
        facts_flag(facts, "as_string",
                   !bare &&
                       strcmp(script->columns[i].type.name, script->dialect->types->names[TYPE_STRING]) == 0);
        facts_flag(facts, "respelled",
                   has_any(facts, (const char *[]){"boolean_words", "midnights", "long_integers", NULL}));
    }
    return true;
}

bool describe_duckdb(Script *script, GError **error)
{
    /* Each byte could be a quote, and so be doubled. */
    uint64_t line = 0;
    for (size_t i = 0; i < script->view->schema.count; i++)
        line += 2 * (uint64_t)MAX(script->columns[i].longest, LIMIT_NAME) + 3;
    facts_number(script->facts, "longest_line", (gint64)CLAMP(line, DUCKDB_LINE, 4 * LIMIT_RECORD));
    return describe_changes(script, ~(HELD(BYTES) | HELD(PADDED) | HELD(LABEL)), error);
}
