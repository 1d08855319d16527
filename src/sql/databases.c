/* What the scripts that load a stream need to know. */
#include "sql/describe.h"

#include "sql/scope.h"

#define DUCKDB_LINE (2 * MIB) /* its default limit */

/* The facts of part/widening. `most_digits` is the limit of the engine's decimals. */
static bool describe_widening(Job *job, unsigned most_digits, GError **error)
{
    const TypeRules *types = job->dialect->types;
    g_autofree char *text = dialect_type(job->dialect, &(Type){.kind = TYPE_STRING}, &(ValueRange){0}).name;
    g_autofree char *real = dialect_type(job->dialect, &(Type){.kind = TYPE_DOUBLE}, &(ValueRange){0}).name;
    g_autofree char *opening =
        g_strconcat(types->nullable ? types->nullable : "", types->names[TYPE_DECIMAL], "(", NULL);
    facts_code(job->facts, "text_type", text);
    facts_code(job->facts, "double_type", real);
    facts_code(job->facts, "decimal_opening", opening);
    facts_code(job->facts, "decimal_closing", types->nullable ? "))" : ")");
    facts_flag(job->facts, "bare_decimal", types->bare_decimal);
    facts_number(job->facts, "most_digits", most_digits);
    return scope_check_replace(job, error);
}

bool describe_postgresql(Job *job, GError **error)
{
    return describe_widening(job, 131072, error);
}

bool describe_clickhouse(Job *job, GError **error)
{
    for (size_t i = 0; i < job->view->schema.count; i++) {
        const JobColumn *column = &job->columns[i];
        uint32_t kind = 1U << column->type.kind;
        facts_flag(column->facts, "converted", kind & (KIND(BINARY) | KIND(TIMESTAMPTZ)));
        facts_flag(column->facts, "dated", kind & (KIND(DATE) | KIND(TIMESTAMP) | KIND(TIMESTAMPTZ)));
        facts_number(column->facts, "last_year", column->range.fraction > 6 ? 2261 : 2299);
        if (column->type.nested) {
            /* Only the very same type holds a nested one. The server prints it with other spaces and quotes.
             */
            g_autoptr(GString) bare = g_string_new(column->type.name);
            g_string_replace(bare, " ", "", 0);
            g_string_replace(bare, "`", "", 0);
            facts_text(column->facts, "kind", bare->str);
        } else if (column->type.kind == TYPE_BINARY) {
            facts_code(column->facts, "kind", "string");
        }
    }
    return describe_widening(job, 76, error);
}

bool describe_mysql(Job *job, GError **error)
{
    for (size_t i = 0; i < job->view->schema.count; i++)
        if ((KIND(BOOLEAN) | KIND(BINARY) | KIND(TIMESTAMPTZ)) & 1U << job->columns[i].type.kind) {
            facts_flag(job->columns[i].facts, "converted", true);
            job_describe_column(job, i, facts_add(job->facts, "conversions"));
        }
    return describe_widening(job, 65, error);
}

bool describe_sqlite(Job *job, GError **error)
{
    for (size_t i = 0; i < job->view->schema.count; i++) {
        TypeKind kind = job->view->schema.fields[i].type.kind;
        bool bare = kind == TYPE_DECIMAL || kind == TYPE_JSON;
        facts_flag(job->columns[i].facts, "as_written", bare);
        facts_flag(job->columns[i].facts, "as_string",
                   !bare && strcmp(job->columns[i].type.name, job->dialect->types->names[TYPE_STRING]) == 0);
    }
    return describe_widening(job, 0, error);
}

bool describe_duckdb(Job *job, GError **error)
{
    /* Each byte could be a quote, and so be doubled. */
    uint64_t line = 0;
    for (size_t i = 0; i < job->view->schema.count; i++)
        line += 2 * (uint64_t)MAX(job->view->columns[i].longest, LIMIT_NAME) + 3;
    facts_number(job->facts, "longest_line", (gint64)CLAMP(line, DUCKDB_LINE, 4 * LIMIT_RECORD));
    return describe_widening(job, LIMIT_DECIMAL_DIGITS, error);
}
