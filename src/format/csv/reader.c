/* The CSV reader: opening an object or a slice, and giving its rows as batches. */
#include "format/csv/reader.h"

#include "format/csv/detect.h"
#include "format/csv/rules/between.h"
#include "format/csv/slice.h"
#include "format/formats.h"

/* Applies the rules that look at whole rows. */
static bool sift_rows(CsvReader *reader, bool closing, GError **error)
{
    const ReaderOptions *options = reader->request.options;
    if (!options->quote && !options->declared && !between_check_quotes(&reader->plan, &reader->rows, error))
        return false;
    if (reader->plan.header_is_no_row &&
        !repeats_drop(&reader->repeats, &reader->plan, &reader->base, &reader->rows, error))
        return false;
    if (reader->repeats.expected && csv_is_sliced(reader))
        return fail(error, ERROR_BAD_DATA, "the slice may end inside a header");
    return !reader->totals.plan || totals_drop(&reader->totals, &reader->rows, closing, error);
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
        reader->columns[i] = (Column){reader->rows.cells + i, .stride = width};
}

static bool next_batch(Reader *base, Batch *batch, GError **error)
{
    CsvReader *reader = (CsvReader *)base;
    CsvRows *rows = &reader->rows;
    if (!reader->plan.width)
        return true;
    if (!reader->columns) {
        allocate_rows(reader);
        if ((reader->request.start && !csv_window_survey(reader, error)) || !csv_window_plan(reader, error))
            return false;
    }
    do {
        rows->count = 0;
        arena_reset(&rows->arena);
        bool closing = false;
        if (!csv_fill_rows(reader, &closing, error) || !sift_rows(reader, closing, error))
            return false;
    } while (!rows->count && !csv_is_finished(reader));
    base->layout.quirks = rows->quirks;
    base->next_offset = reader->source->offset + reader->at;
    *batch = (Batch){.rows = rows->count,
                     .width = rows->width,
                     .columns = reader->columns,
                     .lines = rows->lines,
                     .csv_rows = reader->plan.dialect.may_be_normal ? rows->texts : NULL,
                     .csv_width = rows->width};
    if (!rows->count)
        reader_note_replaced(base, reader->source);
    return true;
}

static void close_reader(Reader *base)
{
    CsvReader *reader = (CsvReader *)base;
    csv_rows_clear(&reader->rows);
    g_free(reader->repeats.lengths);
    totals_clear(&reader->totals);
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

/* Opens a reader that skips no totals. */
static Reader *open_rows(Source *source, const ReaderRequest *request, GError **error)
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
    reader->gap_end = request->start ? 0 : plan->line;
    /* What a blank line means in a table of one column depends on the rows around it. */
    base->splittable = source->seekable && plan->width > 1 && !plan->dialect.ending;
    if (base->splittable && !enter_slice(reader, error))
        return NULL;
    base->first_offset = base->next_offset = source->offset + reader->at;
    return g_steal_pointer(&base);
}

static Reader *read_again(Reader *base, GError **error)
{
    const CsvReader *reader = (CsvReader *)base;
    ReaderRequest request = reader->request;
    request.reject = reader_pass_bad_row; /* the first reader deals with them */
    Source *source = source_open_again(reader->source, error);
    return source ? open_rows(source, &request, error) : NULL;
}

Reader *csv_reader_open(Source *source, const ReaderRequest *request, GError **error)
{
    const ReaderOptions *options = request->options;
    Reader *base = open_rows(source, request, error);
    CsvReader *reader = (CsvReader *)base;
    bool keeps_rows = options->declared || (options->has_skip_footer && !options->skip_footer);
    if (base && !keeps_rows && reader->plan.width > 1)
        reader->totals =
            (Totals){&reader->plan, base, csv_is_sliced(reader), request->start, .read_again = read_again};
    return base;
}
