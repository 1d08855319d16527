/* The CSV reader: runs of regular rows come from the fast path, and each other record is judged here. */
#include "format/csv/scan.h"
#include "format/csv/slice.h"
#include "format/csv/watch.h"
#include "format/formats.h"

#include <inttypes.h>

/* After the fast path gave nothing, this many records are read without trying it. */
#define PAUSE_RECORDS 8

typedef struct {
    Reader base;
    Source *source;
    ReaderRequest request;
    CsvPlan plan;
    size_t at;    /* where in the window the next record starts */
    uint64_t end; /* records that start here or later are another slice's */
    CsvRows rows;
    Column *columns;
    SimdLevel level;
    size_t reach; /* rows to ask of the fast path; few where rows are irregular, so that it wastes little */
    unsigned pause;
    /* In a table of one column, blank lines are NULLs if a row comes before them and another after. */
    bool after_row;
    uint64_t undecided_blanks;
    CsvWatch watch;
} CsvReader;

static void add_row(CsvRows *rows, size_t filled, Cell text, uint64_t line)
{
    for (size_t i = filled; i < rows->width; i++)
        rows->cells[rows->count * rows->width + i] = cell_null();
    rows->texts[rows->count] = text;
    rows->lines[rows->count++] = line;
}

static void pass_record(CsvReader *reader, const CsvRecord *record)
{
    reader->at = (size_t)(record->next - reader->source->data);
    reader->rows.next_line += 1 + record->breaks;
    reader->rows.quirks |= record->quirks;
}

static char *describe_bad_row(const CsvReader *reader, const char *start, const CsvRecord *record)
{
    const CsvPlan *plan = &reader->plan;
    if (!record->width)
        return g_strdup("text follows a closing quote; a quote may be unclosed, or not doubled "
                        "(see the quote and escape settings)");
    const char *standard = reader->base.layout.header ? "the header has"
                           : reader->request.width    ? "the table's other objects have"
                                                      : "the other rows have";
    const char *remedy =
        record->width < plan->width ? "short-rows and max-bad-rows" : "max-bad-rows and delimiter";
    if (plan->width == 1)
        remedy = "delimiter and skip-lines";
    else if (record->quirks & QUIRK_BARE_CR && !(reader->rows.quirks & QUIRK_BARE_CR))
        remedy = "record-delimiter and max-bad-rows";
    else if (record->stray_quote && record->width > plan->width &&
             memmem(start, (size_t)(record->end - start), " \"", 2))
        remedy = "trim and max-bad-rows";
    return g_strdup_printf("%zu field%s, but %s %zu (see the %s settings)", record->width,
                           record->width == 1 ? "" : "s", standard, plan->width, remedy);
}

static bool reject_row(CsvReader *reader, const char *start, const CsvRecord *record, GError **error)
{
    const ReaderRequest *request = &reader->request;
    g_autofree char *cause = describe_bad_row(reader, start, record);
    uint64_t line = reader->rows.next_line;
    /* A later slice doesn't know its lines, and failing makes the caller read the object in one piece. */
    if (request->start || !request->reject ||
        !request->reject(request->data, line, cause, start, (size_t)(record->end - start))) {
        error_set(error, ERROR_BAD_DATA, "%s", cause);
        source_blame_archive(reader->source, error);
        return fail_in(error, "line %" PRIu64, line);
    }
    reader->rows.quirks |= QUIRK_IRREGULAR_ROWS;
    return true;
}

static bool is_skipped(const CsvReader *reader, const char *start, const CsvRecord *record)
{
    if (reader->request.options->declared && record->width == reader->plan.width)
        return false;
    return csv_is_blank(&reader->plan.dialect, start, record->end);
}

static void skip_blank(CsvReader *reader, const CsvRecord *record)
{
    reader->base.layout.blank_rows++;
    reader->undecided_blanks += reader->plan.width == 1 && record->width == 1 && reader->after_row;
    reader->rows.quirks |= QUIRK_IRREGULAR_ROWS;
}

static void add_blanks_as_nulls(CsvReader *reader)
{
    CsvRows *rows = &reader->rows;
    for (; reader->undecided_blanks && rows->count < rows->capacity; reader->undecided_blanks--) {
        add_row(rows, 0, cell_null(), rows->next_line - reader->undecided_blanks);
        reader->base.layout.blank_rows--;
    }
}

/* The record's cells are already in the place of the next row. */
static bool judge_record(CsvReader *reader, const char *start, const CsvRecord *record, GError **error)
{
    CsvRows *rows = &reader->rows;
    size_t least = reader->request.options->pad_short_rows ? 1 : reader->plan.least_width;
    if (is_skipped(reader, start, record)) {
        skip_blank(reader, record);
    } else if (reader->undecided_blanks) {
        add_blanks_as_nulls(reader);
        return true; /* the record will be split again */
    } else if (record->width >= least && record->width <= rows->width) {
        bool whole = record->width == rows->width;
        add_row(rows, record->width, whole && record->normal ? cell_span(start, record->end, 0) : cell_null(),
                rows->next_line);
        rows->quirks |= whole ? 0 : QUIRK_IRREGULAR_ROWS;
        reader->after_row = true;
    } else if (!reject_row(reader, start, record, error)) {
        return false;
    }
    pass_record(reader, record);
    return true;
}

/* Returns whether it got all the rows that it asked for. */
static bool take_regular_rows(CsvReader *reader)
{
    if (reader->pause || reader->undecided_blanks) {
        reader->pause -= reader->pause > 0;
        return false;
    }
    CsvRows *rows = &reader->rows;
    const Source *source = reader->source;
    size_t before = rows->count, wanted = MIN(reader->reach, rows->capacity - before);
    const char *limit = source->data + MIN(source->length, reader->end - source->offset);
    const char *next = csv_scan(&reader->plan.dialect, text_of_source(source, reader->at), limit, wanted,
                                reader->level, rows);
    reader->at = (size_t)(next - source->data);
    size_t taken = rows->count - before;
    reader->after_row |= taken > 0;
    reader->reach = taken == wanted ? MIN(4 * reader->reach, rows->capacity) : taken + 1;
    reader->pause = taken ? 0 : PAUSE_RECORDS;
    return taken == wanted;
}

static bool is_at_end(const CsvReader *reader)
{
    return reader->source->at_end && reader->at == reader->source->length;
}

static bool is_finished(const CsvReader *reader)
{
    return reader->source->offset + reader->at >= reader->end || is_at_end(reader);
}

static bool refill(CsvReader *reader, CsvStatus status, const CsvRecord *record, GError **error)
{
    uint64_t line = reader->rows.next_line;
    if (reader->source->at_end)
        return fail(error, ERROR_BAD_DATA,
                    "line %" PRIu64 ": a quote opens field %zu and never closes (see the quote setting)",
                    line + record->breaks, record->width);
    if (!cancel_check(reader->request.cancel, error) ||
        !csv_refill(reader->source, &reader->plan.dialect, reader->at, line, status == CSV_IN_QUOTES, error))
        return false;
    arena_reset(&reader->rows.arena);
    reader->at = reader->pause = 0;
    reader->reach = reader->rows.capacity;
    return true;
}

static bool fill_rows(CsvReader *reader, GError **error)
{
    CsvRows *rows = &reader->rows;
    while (rows->count < rows->capacity && !is_finished(reader)) {
        if (take_regular_rows(reader) || is_finished(reader))
            continue;
        Text text = text_of_source(reader->source, reader->at);
        CsvRecord record;
        CsvStatus status = csv_split(&reader->plan.dialect, text, rows->cells + rows->count * rows->width,
                                     rows->width, &rows->arena, &record);
        bool whole = status == CSV_RECORD || status == CSV_MISQUOTED;
        if (!whole && rows->count)
            break; /* these rows point into the window, so it can't move yet */
        if (!(whole ? judge_record(reader, text.start, &record, error)
                    : refill(reader, status, &record, error)))
            return false;
    }
    return true;
}

/* Left until rows are asked for, since many objects are opened only for their names. */
static void allocate_rows(CsvReader *reader)
{
    size_t width = reader->plan.width, capacity = batch_rows_for(width);
    if (reader->source->at_end)
        capacity = MIN(capacity, (reader->source->length - reader->at) / width + 2);
    csv_rows_init(&reader->rows, width, capacity);
    reader->rows.next_line = reader->plan.line;
    reader->rows.quirks = reader->base.layout.quirks;
    reader->reach = capacity;
    reader->columns = g_new(Column, width);
    for (size_t i = 0; i < width; i++)
        reader->columns[i] = (Column){reader->rows.cells + i, width};
}

static bool next_batch(Reader *base, Batch *batch, GError **error)
{
    CsvReader *reader = (CsvReader *)base;
    CsvRows *rows = &reader->rows;
    if (!reader->plan.width)
        return true;
    if (!reader->columns)
        allocate_rows(reader);
    do {
        rows->count = 0;
        arena_reset(&rows->arena);
        if (!fill_rows(reader, error))
            return false;
        if (reader->plan.header_is_no_row)
            csv_watch_drop_headers(&reader->watch, base, rows);
    } while (!rows->count && !is_finished(reader));
    base->layout.quirks = rows->quirks;
    base->next_offset = reader->source->offset + reader->at;
    *batch = (Batch){.rows = rows->count,
                     .width = rows->width,
                     .columns = reader->columns,
                     .lines = rows->lines,
                     .csv_rows = reader->plan.dialect.may_be_normal ? rows->texts : NULL,
                     .csv_width = rows->width};
    csv_watch_batch(&reader->watch, batch);
    if (is_at_end(reader))
        csv_watch_finish(&reader->watch, base);
    return true;
}

static void close_reader(Reader *base)
{
    CsvReader *reader = (CsvReader *)base;
    csv_rows_clear(&reader->rows);
    source_close(reader->source);
    g_free(reader->columns);
    g_free(reader);
}

static bool enter_slice(CsvReader *reader, GError **error)
{
    const ReaderRequest *request = &reader->request;
    Source *source = reader->source;
    if (request->end)
        reader->end = request->end;
    if (request->start)
        reader->base.layout.blank_rows = 0; /* the first slice counts those above the header */
    if (request->start <= source->offset + reader->at)
        return source_seek(source, source->offset, request->end, error);
    return csv_seek_slice(source, &reader->plan, request->start, request->end, &reader->at, error);
}

Reader *csv_reader_open(Source *source, const ReaderRequest *request, GError **error)
{
    static const ReaderClass class = {next_batch, close_reader};
    CsvReader *reader = g_new(CsvReader, 1);
    *reader = (CsvReader){.base = {.class = &class, .rows = -1},
                          .source = source,
                          .request = *request,
                          .end = UINT64_MAX,
                          .level = simd_level()};
    g_autoptr(Reader) base = &reader->base;
    const CsvPlan *plan = &reader->plan;
    if (!csv_detect(source, request, base, &reader->plan, error))
        return NULL;
    reader->at = plan->start;
    reader->after_row = base->layout.header;
    /* What a blank line means in a table of one column depends on the rows around it. */
    base->splittable = source->seekable && plan->width > 1 && !plan->dialect.ending;
    if (base->splittable && !enter_slice(reader, error))
        return NULL;
    base->first_offset = base->next_offset = source->offset + reader->at;
    return g_steal_pointer(&base);
}
