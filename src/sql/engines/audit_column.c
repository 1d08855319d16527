/* Reading one column of raw objects: as it is, as text under a cast, or not at all. */
#include "sql/engines/audit.h"

#include "sql/quote.h"

/* `format` has one %s, for the expression as it was. */
static void wrap(GString *expression, const char *format)
{
    g_autofree char *inner = g_strdup(expression->str);
    g_string_printf(expression, format, inner);
}

void audit_null_if(const Audit *audit, const char *text, GString *expression)
{
    wrap(expression, "NULLIF(%s, ");
    quote_string(dialect_of_queries(audit->script->dialect), text, expression);
    g_string_append_c(expression, ')');
}

/* The column's type in queries, when its values come from text. */
static ColumnType type_from_text(const Audit *audit, const Dialect *dialect, size_t column)
{
    Type type = audit->script->view->schema.fields[column].type;
    type.shape = SHAPE_ANY;
    if ((type.kind == TYPE_JSON && audit->format != FORMAT_JSON) ||
        (type.kind == TYPE_BINARY && !audit->rules->from_hex))
        type.kind = TYPE_STRING;
    return dialect_type(dialect, &type, &audit->script->columns[column].range);
}

void audit_cast(const Audit *audit, size_t column, GString *expression)
{
    const Dialect *dialect = dialect_of_queries(audit->script->dialect);
    ColumnType type = type_from_text(audit, dialect, column);
    if (type.kind == TYPE_BINARY) {
        wrap(expression, "SUBSTR(%s, 3)");
        wrap(expression, audit->rules->from_hex);
    } else if (type.kind == TYPE_BOOLEAN) {
        wrap(expression, "(%s = 'true')"); /* Redshift has no such cast */
    } else if (type.kind != TYPE_STRING) {
        if (type.kind == TYPE_TIMESTAMPTZ && dialect->types->utc_by_custom)
            wrap(expression, "REPLACE(%s, '+00:00', '')");
        wrap(expression, "CAST(%s AS ");
        g_string_append_printf(expression, "%s)", type.name);
    }
    g_free(type.name);
}

/* Makes NULL of what our reader takes for NULL in any column of CSV. */
static void read_nulls(Audit *audit, size_t column, bool typed, GString *expression)
{
    const ViewColumn *seen = &audit->script->view->columns[column];
    const char *name = audit->script->view->schema.fields[column].name;
    const char *marker = audit->script->settings->reader.null;
    bool may_be_null = seen->has_null || !audit->script->checked;
    bool tells_empty = audit->csv->tells_empty;
    if (!typed && seen->has_empty && seen->has_null && !tells_empty)
        audit_block(audit, "it can't tell the empty string from NULL", name);
    if (!typed && seen->has_null_mark && (seen->has_null || !tells_empty))
        audit_block(audit, "it can't tell the string \\N from NULL", name);
    if (marker && may_be_null && audit->quirks & QUIRK_QUOTES)
        audit_block(audit, "it can't tell the setting null from the same text in quotes", name);

    if (!typed && seen->has_empty && !tells_empty)
        wrap(expression, "COALESCE(%s, '')");
    else if (may_be_null && !tells_empty)
        audit_null_if(audit, "", expression);
    if (may_be_null && !seen->has_null_mark && audit->quirks & QUIRK_BACKSLASH)
        audit_null_if(audit, "\\N", expression);
    if (may_be_null && marker)
        audit_null_if(audit, marker, expression);
}

static bool may_have_decimal_commas(const Audit *audit)
{
    const View *view = audit->script->view;
    for (size_t i = 0; i < view->object_count; i++)
        if (view->objects[i].known && strpbrk(view->objects[i].layout->delimiter, ";\t"))
            return true;
    return audit->script->settings->spelling.decimal_mark == MARK_COMMA;
}

/* Makes canonical text of the spellings that a few functions can undo; words such as NA become NULL. */
static bool respell(const Audit *audit, size_t column, TypeKind kind, GString *expression)
{
    const Script *script = audit->script;
    const char *name = script->view->schema.fields[column].name;
    /* A type that was asked for takes many more spellings. */
    if (schema_find(&script->settings->fixed, name) || schema_find(&script->view->snapshot->declared, name))
        return false;
    g_autofree char *text = g_strdup(expression->str);
    if (kind == TYPE_BOOLEAN) {
        g_string_printf(expression,
                        "CASE WHEN LOWER(%s) LIKE '%%true%%' THEN 'true' "
                        "WHEN LOWER(%s) LIKE '%%false%%' THEN 'false' END",
                        text, text);
    } else if (audit->rules->digits &&
               (kind == TYPE_INT64 || (kind == TYPE_DECIMAL && !may_have_decimal_commas(audit)))) {
        g_string_printf(expression, audit->rules->digits, text, kind == TYPE_INT64 ? "[^-0-9]" : "[^-0-9.]");
        audit_null_if(audit, "", expression);
    } else if (script->view->columns[column].iso_times && kind != TYPE_STRING) {
        g_string_printf(expression,
                        "CASE WHEN %s LIKE '%%-%%' THEN REPLACE(REPLACE(%s, 'T', ' '), 'Z', '+00:00') END",
                        text, text);
    } else {
        return false;
    }
    return true;
}

/* For Spark: a cause for which the file fails before version 4. */
static void need_newer(const Audit *audit, size_t column, const char *cause)
{
    Facts *item = facts_add(audit->script->facts, "newer");
    facts_code(item, "cause", cause);
    facts_text(item, "name", audit->script->view->schema.fields[column].name);
}

static RawColumn read_text(Audit *audit, size_t column, const char *operand)
{
    const Script *script = audit->script;
    const Field *field = &script->view->schema.fields[column];
    const ViewColumn *seen = &script->view->columns[column];
    bool csv = audit->format == FORMAT_CSV, typed = field->type.kind != TYPE_STRING;
    uint32_t direct = csv ? audit->csv->direct : audit->rules->json_direct;
    ColumnType type = type_from_text(audit, script->dialect, column);
    g_autoptr(GString) expression = g_string_new(operand);

    if (csv)
        read_nulls(audit, column, typed, expression);
    else if (seen->has_nested && !(direct & KIND(JSON)))
        audit_block(audit, "it doesn't read nested values of unknown shape", field->name);
    if (typed && seen->respelled && !respell(audit, column, type.kind, expression))
        audit_block(audit, "values are spelled in a way that no cast reads exactly", field->name);
    bool as_it_is = direct & 1U << type.kind && strcmp(expression->str, operand) == 0;
    if (!csv && audit->rules->of_spark && seen->has_fractions && (!as_it_is || type.kind >= TYPE_JSON))
        need_newer(audit, column, "would round or respell the numbers");
    if (as_it_is)
        return (RawColumn){type.name, NULL};

    g_free(type.name);
    audit_cast(audit, column, expression);
    return (RawColumn){g_strdup(script->dialect->types->names[TYPE_STRING]), g_strdup(expression->str)};
}

#define SPARK_IN_UTC "TIMESTAMP_NTZ '1970-01-01 00:00:00' + INTERVAL '0.000001' SECOND * UNIX_MICROS(%s)"
#define SPARK_IN_JAVAS_ZONE                                                                                  \
    "CONVERT_TIMEZONE('UTC', (SELECT JAVA_METHOD('java.time.ZoneId', 'systemDefault')), " SPARK_IN_UTC ")"

/* Spark takes INT96 for an instant in UTC, and ORC's timestamps for instants in Java's zone. NULL if it needs
 * no help. */
static char *read_instant(Audit *audit, size_t column, const char *operand)
{
    const Type *type = &audit->script->columns[column].source.type;
    bool orc = audit->format == FORMAT_ORC;
    if (!audit->rules->of_spark || !source_has(type, KIND(TIMESTAMP), orc ? 0 : BITS_OF_INT96))
        return NULL;
    facts_flag(audit->script->facts, "in_javas_zone", orc);
    if (type->kind == TYPE_TIMESTAMP)
        return orc ? g_strdup_printf(SPARK_IN_JAVAS_ZONE, operand) : g_strdup_printf(SPARK_IN_UTC, operand);
    if (orc)
        audit_block(audit, "it would give a zone to timestamps inside nested values",
                    audit->script->view->schema.fields[column].name);
    else
        need_newer(audit, column, "can't read the INT96 timestamps");
    return NULL;
}

static void check_stored(Audit *audit, size_t column)
{
    const Script *script = audit->script;
    const SourceColumn *source = &script->columns[column].source;
    const char *name = script->view->schema.fields[column].name;
    if (source_has(&source->type, audit->rules->lacks[audit->format], 0))
        audit_block(audit, "it doesn't read a column's type from this format", name);
    if (script->view->partition_keys->len && source_has(&source->type, audit->rules->lacks_partitioned, 0))
        audit_block(audit, "it doesn't take a column's type in a table with partitions", name);
    if (source->mixed && audit->format != FORMAT_ORC && audit->rules->of_spark)
        need_newer(audit, column, "can't read the different widths that objects have");
    else if (source->mixed && audit->rules->exact_widths)
        audit_block(audit, "objects store a column in different widths", name);
}

/* A typed object's column has to be declared as what it is. */
static RawColumn read_declared(Audit *audit, size_t column, const char *operand)
{
    const Script *script = audit->script;
    const Type *ours = &script->columns[column].source.type;
    ValueRange range = script->columns[column].range;
    if (range.fraction > script->dialect->types->fraction && !script->checked) {
        range.fraction = script->view->columns[column].fraction;
        facts_flag(script->facts, "unjudged", true);
    }
    bool has_length = ours->kind == TYPE_STRING || ours->kind == TYPE_BINARY;
    facts_flag(script->facts, "unjudged",
               has_length && script->dialect->types->longest_text && !script->checked);
    Dialect dialect = *script->dialect;
    dialect.types = audit->rules->declared ? audit->rules->declared : dialect.types;
    ColumnType type = dialect_type(&dialect, ours, &range);
    facts_flag(script->facts, "declares_timestamps", type.kind == TYPE_TIMESTAMP);
    if (ours->shape != SHAPE_ANY ? !type.nested && !script->dialect->types->opaque_nesting
                                 : type.kind != ours->kind && ours->kind != TYPE_JSON)
        audit_block(audit, "none of its types holds a column's values",
                    script->view->schema.fields[column].name);
    check_stored(audit, column);
    char *expression = read_instant(audit, column, operand);
    if (!expression)
        return (RawColumn){type.name, NULL};
    g_free(type.name);
    return (RawColumn){g_strdup(dialect.types->names[TYPE_TIMESTAMPTZ]), expression};
}

RawColumn audit_read_column(Audit *audit, size_t column, const char *operand)
{
    if (script_is_too_long(audit->script, column))
        audit_block(audit,
                    "a value is longer than its types hold, so leave that column out with the select setting",
                    audit->script->view->schema.fields[column].name);
    return audit_is_text(audit) ? read_text(audit, column, operand) : read_declared(audit, column, operand);
}

void raw_column_clear(RawColumn *raw)
{
    g_free(raw->type);
    g_free(raw->expression);
}
