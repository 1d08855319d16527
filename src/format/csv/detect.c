/* From the settings and the best reading of an object's head to its plan, names and notes. */
#include "format/csv/detect.h"

#include "base/text.h"
#include "format/csv/rules/first_row.h"
#include "format/csv/rules/repeats.h"
#include "format/csv/rules/traits.h"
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
                     .comment = options->comment && *options->comment ? options->comment : NULL,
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

/* Chooses the separator, and again if the backslashes turn out to be escapes. */
static bool choose_dialect(Text text, const ReaderRequest *request, CsvPlan *plan, CsvHead *head,
                           CsvDialect *chosen, GError **error)
{
    *chosen = plan->dialect;
    csv_escapes_start(&plan->escapes, chosen, request->options);
    separator_choose(head, chosen, text, request);
    chosen->delimiter = head->sample.dialect.delimiter;
    /* If every row has a \", no separator splits any of them. */
    if (head->width <= 1 && plan->escapes.may_be_spark &&
        memmem(text.start, (size_t)(text.end - text.start), "\\\"", 2)) {
        g_auto(CsvHead) escaped = {0};
        CsvDialect spark = plan->dialect;
        spark.escape = '\\';
        spark.escaping = ESCAPING_IN_QUOTES;
        separator_choose(&escaped, &spark, text, request);
        chosen->delimiter = escaped.width > 1 ? escaped.sample.dialect.delimiter : chosen->delimiter;
    }
    csv_dialect_prepare(chosen);
    SurveyResult result = csv_escapes_survey(&plan->escapes, chosen, text, true, error);
    if (result == SURVEY_CHANGED) {
        csv_head_clear(head);
        separator_choose(head, chosen, text, request);
    }
    return result != SURVEY_FAILED;
}

static bool read_head(Source *source, const ReaderRequest *request, CsvPlan *plan, CsvHead *head,
                      GError **error)
{
    size_t least = 1 + request->options->header_rows;
    for (;;) {
        CsvDialect chosen;
        if (!choose_dialect(text_of_source(source, plan->start), request, plan, head, &chosen, error))
            return false;
        const Sample *sample = &head->sample;
        bool can_grow = source->length < MIN(request->max_record / 2, 4 * MIB);
        if (!sample->exhausted || sample->count >= MAX(can_grow ? ENOUGH_ROWS : 1, head->titles + least)) {
            plan->dialect = chosen;
            return true;
        }
        if (!csv_refill(source, &plan->dialect, plan->start, plan->line, sample->in_quotes, error))
            return false;
        plan->start = 0;
        csv_head_clear(head);
    }
}

static void add_names(const CsvHead *head, size_t width, Schema *schema)
{
    g_auto(Buffer) name = {0};
    for (size_t i = 0; i < width; i++) {
        Cell cell = head->header ? sample_cell(&head->sample, head->titles, i) : cell_null();
        char *text = buffer_reserve(&name, cell.length + 1);
        for (size_t at = 0; at < cell.length; at++)
            text[at] = *(cell.data[at] ? &cell.data[at] : " ");
        text[cell.length] = 0;
        schema_add(schema, g_strstrip(text), (Type){0});
    }
}

static void note_skipped(const SampleRow *row, uint64_t first_line, const char *reason, Reader *reader)
{
    g_autofree char *text = text_excerpt(row->start, (size_t)(row->record.end - row->start));
    reader_note(reader, "line %" PRIu64 " is skipped as %s: %s", first_line + row->line, reason, text);
}

static void add_notes(const CsvHead *head, size_t first, uint64_t first_line, Reader *reader)
{
    const Sample *sample = &head->sample;
    for (size_t i = 0; i < MIN(head->titles, QUOTED_TITLES); i++)
        note_skipped(&sample->rows[i], first_line, "a title (see the skip-lines setting)", reader);
    if (head->titles > QUOTED_TITLES)
        reader_note(reader, "%zu more title lines are skipped", head->titles - QUOTED_TITLES);
    if (!*sample->dialect.delimiter)
        reader_note(reader, "it is read as one column, with separators as text (see the delimiter setting)");
    for (size_t i = head->titles + head->header; i < first; i++)
        note_skipped(&sample->rows[i], first_line, "part of the header (see the header-rows setting)",
                     reader);
    if (first + 1 < sample->count && (!head->header || sample_is_text(sample, first)) &&
        sample_heads_types(sample, first))
        reader_note(reader,
                    "line %" PRIu64
                    " is read as a row, but has words where the rows below have values; it may "
                    "hold units or names (see the header, header-rows and skip-lines settings)",
                    first_line + sample->rows[first].line);
}

/* Rows may leave out the separators that end the header, as long as nothing stands in those columns. */
static size_t least_width(const CsvHead *head)
{
    const Sample *sample = &head->sample;
    const SampleRow *header = &sample->rows[head->titles];
    if (head->width > header->record.width)
        return head->width;
    for (size_t row = head->titles + 1; row < sample->count; row++)
        if (sample->rows[row].span > header->span)
            return head->width;
    return MAX(header->span, 1);
}

/* Moves the plan's start past the titles and the header, to the sample's row `first`. */
static void pass_head(const Source *source, const CsvHead *head, size_t first, CsvPlan *plan,
                      ObjectLayout *layout)
{
    const Sample *sample = &head->sample;
    const SampleRow *last = &sample->rows[first - 1];
    layout->header = head->header;
    layout->skip_lines += (uint32_t)(head->header ? sample->rows[head->titles].line : last->line + 1);
    layout->blank_rows = last->blanks;
    if (head->header) {
        layout->quirks |= sample->rows[head->titles].record.quirks;
        plan->least_width = least_width(head);
    }
    for (size_t row = head->titles + head->header; row < first; row++) {
        uint64_t *hash = &plan->header_rows[plan->header_row_count++];
        for (size_t column = 0; column < sample->rows[row].span; column++)
            *hash = repeats_hash(*hash, sample_cell(sample, row, column));
        layout->quirks |= QUIRK_EXTRA_LINES;
    }
    plan->start = (size_t)(last->record.next - source->data);
    plan->line += last->line + 1 + last->record.breaks;
}

/* Several names are evidence enough. A single one may well be a value too, unless it stands above typed ones.
 */
static bool is_unlike_rows(const CsvHead *head)
{
    const Sample *sample = &head->sample;
    size_t header = head->titles;
    if (sample->rows[header].filled > 1)
        return first_row_judge(sample, header) == FIRST_ROW_NAMES;
    return sample_is_text(sample, header) && sample_is_word(sample, header, 0) &&
           sample_is_typed(sample, header + 1, 0);
}

static size_t choose_width(const CsvHead *head, const ReaderRequest *request)
{
    const Schema *declared = request->options->declared;
    if (!head->header && request->width)
        return request->width;
    if (head->width)
        return head->width;
    /* Without one good row, a column is still needed to find and report the bad ones. */
    return declared ? declared->count : head->sample.count || head->sample.in_quotes;
}

static void settle_dialect(const CsvHead *head, const ReaderOptions *options, CsvDialect *dialect,
                           ObjectLayout *layout)
{
    dialect->delimiter = head->sample.dialect.delimiter;
    dialect->null = options->null;
    dialect->trim =
        options->trim == CHOICE_AUTO ? layout->quirks & QUIRK_PADDING : options->trim == CHOICE_YES;
    csv_dialect_prepare(dialect);
    g_strlcpy(layout->delimiter, dialect->delimiter, sizeof layout->delimiter);
    layout->quote = dialect->quote;
    layout->quirks &= ~(uint32_t)QUIRK_PADDING;
    layout->quirks |= (dialect->trim ? QUIRK_PADDING : 0) | (layout->skip_lines ? QUIRK_PREAMBLE : 0);
    if (!dialect->quote && !options->quote)
        layout->quirks |= QUIRK_ESCAPES;
}

bool csv_detect(Source *source, const ReaderRequest *request, Reader *reader, CsvPlan *plan, GError **error)
{
    const ReaderOptions *options = request->options;
    *plan = (CsvPlan){.line = 1};
    if (!apply_settings(options, &plan->dialect, error))
        return false;
    take_separator_line(source, plan);
    g_auto(CsvHead) head = {0};
    if (!lines_skip(source, plan->dialect.ending, options->skip_lines, &plan->start, &plan->line, error) ||
        !read_head(source, request, plan, &head, error))
        return false;

    plan->least_width = plan->width = choose_width(&head, request);
    if (plan->width > LIMIT_COLUMNS)
        return fail(error, ERROR_LIMIT, "%zu columns, but the limit is %d", plan->width, LIMIT_COLUMNS);
    if (plan->width == 1 && options->refuse_single_column)
        return fail(error, ERROR_UNSUPPORTED,
                    "it has only one column (see the delimiter and allow-single-column settings)");
    size_t first_row;
    if (!header_settle(&head, options, plan->line, &first_row, error))
        return false;
    add_names(&head, plan->width, &reader->schema);
    if (!request->start)
        add_notes(&head, first_row, plan->line, reader);
    reader->layout.skip_lines = (uint32_t)(plan->line - 1);
    reader->layout.quirks = (source->bom ? QUIRK_BOM : 0) | (head.recurs ? QUIRK_DOUBTFUL_HEADER : 0);
    if (first_row)
        pass_head(source, &head, first_row, plan, &reader->layout);
    plan->header_is_no_row = head.header && !options->declared && is_unlike_rows(&head);
    plan->refuses_tables = !head.recurs && head.header && !options->declared && !options->has_skip_lines &&
                           !options->has_skip_footer;
    plan->traits = traits_find(&head.sample, first_row, plan->width);
    plan->comments_guessed =
        head.titles && *head.sample.rows[0].start == '#' && !options->comment && !options->declared;
    if (plan->comments_guessed)
        plan->dialect.comment = "#";
    settle_dialect(&head, options, &plan->dialect, &reader->layout);
    return true;
}
