/* From the settings and the best reading of an object's head to its plan, names and notes. */
#include "format/csv/detect.h"

#include "base/text.h"
#include "format/csv/separator.h"

#include <inttypes.h>

#define ENOUGH_ROWS 8 /* to detect by, if rows are so long that the first window has fewer */
#define QUOTED_TITLES 10

bool csv_refill(Source *source, const CsvDialect *dialect, size_t consumed, uint64_t line, bool in_quotes,
                GError **error)
{
    g_autoptr(GError) fault = NULL;
    if (lines_refill(source, dialect->ending, consumed, line, &fault))
        return true;
    if (in_quotes && error_is(fault, ERROR_LIMIT))
        return fail(error, ERROR_LIMIT, "%s; a quote in it may never close (see the quote setting)",
                    fault->message);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

static bool apply_settings(const ReaderOptions *options, CsvDialect *dialect, GError **error)
{
    *dialect =
        (CsvDialect){.delimiter = options->delimiter,
                     .ending = options->record_delimiter,
                     .quote = *(options->quote ? options->quote : "\""),
                     .escape = *(options->escape ? options->escape : ""),
                     .trim = options->trim != CHOICE_NO}; /* for now: it shows if the header is padded */
    if (dialect->escape == dialect->quote)
        dialect->escape = 0; /* doubled quotes are always understood */
    const char marks[] = {dialect->quote, ' ', dialect->escape, 0};
    return lines_check_setting("delimiter", dialect->delimiter, error) &&
           lines_check_setting("record-delimiter", dialect->ending, error) &&
           lines_check_setting("quote", marks, error) && lines_check_setting("escape", marks + 2, error);
}

/* Excel's first line, sep=; which it may itself have saved again in quotes, or padded with separators. */
static void take_separator_line(const Source *source, CsvPlan *plan)
{
    Text text = text_of_source(source, 0);
    const char *next, *at = text.start + (*text.start == '"');
    if (text.end - at < 5 || g_ascii_strncasecmp(at, "sep=", 4) != 0)
        return;
    const char *end = lines_find_end(plan->dialect.ending, text, &next);
    char delimiter = at[4];
    if (!end || end < at + 5 || !(g_ascii_ispunct(delimiter) || strchr("\t \1", delimiter)) || !delimiter)
        return;
    for (at += 5; at < end; at++)
        if (*at != delimiter && *at != '"' && *at != ' ')
            return;
    plan->named_delimiter[0] = delimiter;
    if (!plan->dialect.delimiter)
        plan->dialect.delimiter = plan->named_delimiter;
    plan->start = (size_t)(next - source->data);
    plan->line++;
}

static bool read_head(Source *source, const ReaderRequest *request, CsvPlan *plan, Reading *reading,
                      GError **error)
{
    for (;;) {
        separator_choose(reading, &plan->dialect, text_of_source(source, plan->start), request);
        const Sample *sample = &reading->sample;
        bool can_grow = source->length < MIN(request->max_record / 2, 4 * MIB);
        if (!sample->exhausted || sample->count >= (can_grow ? ENOUGH_ROWS : 1))
            return true;
        if (!csv_refill(source, &plan->dialect, plan->start, plan->line, sample->in_quotes, error))
            return false;
        plan->start = 0;
        reading_clear(reading);
    }
}

static void add_names(const Reading *reading, size_t width, Schema *schema)
{
    g_auto(Buffer) name = {0};
    for (size_t i = 0; i < width; i++) {
        Cell cell = reading->header ? sample_cell(&reading->sample, reading->titles, i) : cell_null();
        char *text = buffer_reserve(&name, cell.length + 1);
        for (size_t at = 0; at < cell.length; at++)
            text[at] = *(cell.data[at] ? &cell.data[at] : " ");
        text[cell.length] = 0;
        schema_add(schema, g_strstrip(text), (Type){0});
    }
}

static void add_notes(const Reading *reading, uint64_t first_line, Reader *reader)
{
    const Sample *sample = &reading->sample;
    for (size_t i = 0; i < MIN(reading->titles, QUOTED_TITLES); i++) {
        const SampleRow *row = &sample->rows[i];
        g_autofree char *title = text_excerpt(row->start, (size_t)(row->record.end - row->start));
        reader_note(reader, "line %" PRIu64 " is skipped as a title (see the skip-lines setting): %s",
                    first_line + row->line, title);
    }
    if (reading->titles > QUOTED_TITLES)
        reader_note(reader, "%zu more title lines are skipped", reading->titles - QUOTED_TITLES);
    if (!*sample->dialect.delimiter)
        reader_note(reader, "it is read as one column, with separators as text (see the delimiter setting)");
    size_t first = reading->titles + reading->header;
    if (first + 1 < sample->count && (!reading->header || sample_is_text(sample, first)) &&
        sample_heads_types(sample, first))
        reader_note(reader,
                    "line %" PRIu64
                    " is read as a row, but has words where the rows below have values; it may "
                    "hold units or names (see the header, skip-lines and columns settings)",
                    first_line + sample->rows[first].line);
}

/* Rows may leave out the separators that end the header, as long as nothing stands in those columns. */
static size_t least_width(const Reading *reading)
{
    const Sample *sample = &reading->sample;
    const SampleRow *header = &sample->rows[reading->titles];
    if (reading->width > header->record.width)
        return reading->width;
    for (size_t row = reading->titles + 1; row < sample->count; row++)
        if (sample->rows[row].span > header->span)
            return reading->width;
    return MAX(header->span, 1);
}

static void pass_header(const Source *source, const Reading *reading, CsvPlan *plan, ObjectLayout *layout)
{
    const SampleRow *header = &reading->sample.rows[reading->titles];
    layout->header = true;
    layout->skip_lines += (uint32_t)header->line;
    layout->blank_rows = header->blanks;
    layout->quirks |= header->record.quirks;
    plan->least_width = least_width(reading);
    plan->start = (size_t)(header->record.next - source->data);
    plan->line += header->line + 1 + header->record.breaks;
}

/* Several names are evidence enough. A single one may well be a value too, unless it stands above typed ones.
 */
static bool is_unlike_rows(const Reading *reading)
{
    const Sample *sample = &reading->sample;
    size_t header = reading->titles;
    return sample_is_text(sample, header) &&
           (sample->rows[header].filled > 1 ||
            (sample_is_word(sample, header, 0) && sample_is_typed(sample, header + 1, 0)));
}

static size_t choose_width(const Reading *reading, const ReaderRequest *request)
{
    const Schema *declared = request->options->declared;
    if (!reading->header && request->width)
        return request->width;
    if (reading->width)
        return reading->width;
    /* Without one good row, a column is still needed to find and report the bad ones. */
    return declared ? declared->count : reading->sample.count || reading->sample.in_quotes;
}

static void settle_dialect(const Reading *reading, const ReaderOptions *options, CsvDialect *dialect,
                           ObjectLayout *layout)
{
    dialect->delimiter = reading->sample.dialect.delimiter;
    dialect->null = options->null;
    dialect->trim =
        options->trim == CHOICE_AUTO ? layout->quirks & QUIRK_PADDING : options->trim == CHOICE_YES;
    csv_dialect_prepare(dialect);
    g_strlcpy(layout->delimiter, dialect->delimiter, sizeof layout->delimiter);
    layout->quote = dialect->quote;
    layout->quirks &= ~(uint32_t)QUIRK_PADDING;
    layout->quirks |= (dialect->trim ? QUIRK_PADDING : 0) | (layout->skip_lines ? QUIRK_PREAMBLE : 0);
}

bool csv_detect(Source *source, const ReaderRequest *request, Reader *reader, CsvPlan *plan, GError **error)
{
    const ReaderOptions *options = request->options;
    *plan = (CsvPlan){.line = 1};
    if (!apply_settings(options, &plan->dialect, error))
        return false;
    take_separator_line(source, plan);
    g_auto(Reading) reading = {0};
    if (!lines_skip(source, plan->dialect.ending, options->skip_lines, &plan->start, &plan->line, error) ||
        !read_head(source, request, plan, &reading, error))
        return false;

    plan->least_width = plan->width = choose_width(&reading, request);
    if (plan->width > LIMIT_COLUMNS)
        return fail(error, ERROR_LIMIT, "%zu columns, but the limit is %d", plan->width, LIMIT_COLUMNS);
    if (plan->width == 1 && options->refuse_single_column)
        return fail(error, ERROR_UNSUPPORTED,
                    "it has only one column (see the delimiter and allow-single-column settings)");
    add_names(&reading, plan->width, &reader->schema);
    if (!request->start)
        add_notes(&reading, plan->line, reader);
    reader->layout.skip_lines = (uint32_t)(plan->line - 1);
    reader->layout.quirks = source->bom ? QUIRK_BOM : 0;
    if (reading.header)
        pass_header(source, &reading, plan, &reader->layout);
    plan->header_is_no_row = reading.header && !options->declared && is_unlike_rows(&reading);
    settle_dialect(&reading, options, &plan->dialect, &reader->layout);
    return true;
}
