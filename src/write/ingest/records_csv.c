/* CSV records. They come out as data.csv would have them, under their header. */
#include "base/text.h"
#include "model/name.h"
#include "stream/writer.h"
#include "write/ingest/records.h"

/* A quote that is still open after so many lines was a stray one. */
#define MOST_QUOTED_LINES 1000

typedef enum { ROW_WHOLE, ROW_UNFINISHED, ROW_MALFORMED } RowState;

typedef struct {
    Records *records;
    const Framing *framing;
    size_t delimiter_length;
    const char *end;
    GArray *cells; /* of the last row */
    Arena text;
} Splitter;

static const char *take_quoted(Splitter *splitter, const char *at, Cell *cell, RowState *state)
{
    const char *start = ++at;
    size_t lines = 0;
    for (; at < splitter->end && (*at != '"' || (at + 1 < splitter->end && at[1] == '"'));
         at += 1 + (*at == '"'))
        if (*at == '\n' && ++lines > MOST_QUOTED_LINES)
            break;
    if (at == splitter->end || *at != '"') {
        *state = at == splitter->end ? ROW_UNFINISHED : ROW_MALFORMED;
        return at;
    }
    char *copy = arena_reserve(&splitter->text, (size_t)(at - start)), *out = copy;
    for (const char *p = start; p < at; p += 1 + (*p == '"'))
        *out++ = *p;
    arena_commit(&splitter->text, out);
    *cell = cell_span(copy, out, 0);
    return at + 1;
}

static bool at_delimiter(const Splitter *splitter, const char *at)
{
    return *at == *splitter->framing->delimiter &&
           memcmp(at, splitter->framing->delimiter, splitter->delimiter_length) == 0;
}

static const char *take_field(Splitter *splitter, const char *at, Cell *cell, RowState *state)
{
    bool padded = splitter->framing->padded;
    while (padded && at < splitter->end && *at == ' ')
        at++;
    bool quoted = at < splitter->end && *at == '"';
    const char *start = quoted ? take_quoted(splitter, at, cell, state) : at;
    if (*state != ROW_WHOLE)
        return start;
    for (at = start; at < splitter->end && *at != '\n' && !at_delimiter(splitter, at);)
        at++;
    const char *stop = at - (at > start && at[-1] == '\r' && (at == splitter->end || *at == '\n'));
    while ((padded || quoted) && stop > start && stop[-1] == ' ')
        stop--;
    if (quoted && stop > start)
        *state = ROW_MALFORMED;
    if (!quoted)
        *cell = stop == start || (stop - start == 2 && memcmp(start, "\\N", 2) == 0)
                    ? cell_null()
                    : cell_span(start, stop, 0);
    return at;
}

static RowState split_row(Splitter *splitter, const char *at, const char **next)
{
    RowState state = ROW_WHOLE;
    arena_reset(&splitter->text);
    g_array_set_size(splitter->cells, 0);
    for (;; at += splitter->delimiter_length) {
        Cell cell = cell_null();
        at = take_field(splitter, at, &cell, &state);
        g_array_append_val(splitter->cells, cell);
        if (state != ROW_WHOLE || splitter->cells->len > LIMIT_COLUMNS)
            return state == ROW_WHOLE ? ROW_MALFORMED : state;
        if (at == splitter->end || *at == '\n') {
            *next = at + (at < splitter->end);
            return at < splitter->end || splitter->records->state == INPUT_ENDED ? ROW_WHOLE : ROW_UNFINISHED;
        }
    }
}

/* The columns that are kept, and where each is in a row. */
typedef struct {
    Schema schema;
    GArray *positions;
    Column *columns;
    Writer *writer;
    bool named;
} Output;

static void add_column(const Splitter *splitter, Output *output, const char *name, unsigned position)
{
    char **select = splitter->records->settings->select;
    if (select && !name_listed(select, name))
        return;
    schema_add(&output->schema, name, (Type){.kind = TYPE_STRING});
    g_array_append_val(output->positions, position);
}

/* Finds the names, and the first time round where the records start. False while the header isn't whole. */
static bool read_head(Splitter *splitter, Framing *framing, const char *text, Output *output)
{
    const char *at = text + (splitter->end - text >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0),
               *next = splitter->end;
    for (unsigned skipped = 0;
         at < splitter->end && (skipped < framing->skip_lines || *at == '\n' || *at == '\r'); at++)
        skipped += *at == '\n';
    char **given = framing->header ? NULL : splitter->records->settings->columns;
    bool whole = (framing->header || !framing->width) && split_row(splitter, at, &next) == ROW_WHOLE;
    if (!whole && !given && !framing->width && records_should_wait(splitter->records, text, splitter->end))
        return false;
    if (!framing->width) {
        framing->width = given ? g_strv_length(given) : splitter->cells->len;
        framing->head_length = (uint32_t)((framing->header && whole ? next : at) - text);
    }
    output->named = framing->header || given;
    for (unsigned i = 0; i < framing->width && (whole || !framing->header); i++) {
        const Cell *cell = framing->header ? &g_array_index(splitter->cells, Cell, i) : NULL;
        g_autofree char *name = cell ? g_utf8_make_valid(cell->data, cell->length)
                                : given && i < g_strv_length(given) ? g_strdup(given[i])
                                                                    : g_strdup_printf("column_%u", i + 1);
        add_column(splitter, output, g_strstrip(name), i);
    }
    return true;
}

static void write_row(Splitter *splitter, Output *output)
{
    Records *records = splitter->records;
    if (!records->records++ && output->named)
        csv_writer.header(&output->schema, &records->object);
    for (size_t i = 0; i < output->schema.count; i++)
        output->columns[i] =
            (Column){&g_array_index(splitter->cells, Cell, g_array_index(output->positions, unsigned, i)), 1};
    csv_writer.write(output->writer,
                     &(Batch){.rows = 1, .width = output->schema.count, .columns = output->columns},
                     &records->object, NULL);
}

/* NULL if the row at `at` has to wait. */
static const char *take_row(Splitter *splitter, Output *output, const char *head, const char *at)
{
    Records *records = splitter->records;
    const Framing *framing = splitter->framing;
    const char *next = at;
    RowState state = split_row(splitter, at, &next);
    if (state == ROW_UNFINISHED && records_should_wait(records, at, splitter->end))
        return NULL;
    size_t length = (size_t)(next - at);
    if (state == ROW_WHOLE && framing->width > 1 && strspn(at, " \t\r\n") >= length)
        return next;
    /* A source that starts again, or several files after one another, bring the header again. */
    if (state == ROW_WHOLE && framing->header && framing->width > 1 && length <= framing->head_length &&
        memcmp(at, head + framing->head_length - length, length) == 0)
        return next;
    const char *cause = state == ROW_UNFINISHED  ? "it is unfinished"
                        : state == ROW_MALFORMED ? "a quote is not closed where its field ends"
                        : splitter->cells->len != framing->width
                            ? "it has more or fewer fields than the header"
                        : text_valid_prefix(at, length) < length ? "it is not UTF-8"
                        : !output->schema.count ? "the header has none of the selected fields"
                                                : NULL;
    if (cause)
        return records_reject_line(records, cause, at, splitter->end);
    write_row(splitter, output);
    return next;
}

const char *records_convert_csv(Records *records, Framing *framing, const char *start, const char *end)
{
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(unsigned));
    Splitter splitter = {records, framing, strlen(framing->delimiter), end, .cells = cells};
    Output output = {.positions = positions};
    const char *at = start;
    if (read_head(&splitter, framing, start, &output)) {
        g_autofree Column *columns = output.columns = g_new(Column, output.schema.count + 1);
        output.writer = csv_writer.open(&output.schema);
        at += framing->head_length;
        for (const char *next; at < end && (next = take_row(&splitter, &output, start, at));)
            at = next;
        csv_writer.close(output.writer);
    } else {
        *framing = (Framing){0};
    }
    schema_clear(&output.schema);
    arena_clear(&splitter.text);
    return at;
}
