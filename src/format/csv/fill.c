/* From records to rows: runs of regular ones come from the fast path, and each other record is judged here.
 */
#include "format/csv/bad_row.h"
#include "format/csv/reader.h"
#include "format/csv/rules/between.h"
#include "format/csv/rules/footer.h"
#include "format/csv/rules/names.h"

#include <inttypes.h>

/* After the fast path gave nothing, this many records are read without trying it. */
#define PAUSE_RECORDS 8
/* Past so many gaps between rows, blank lines are the object's habit, and start no second table. */
#define CHECKED_GAPS 8

static Text visible_text(const CsvReader *reader)
{
    const Source *source = reader->source;
    return (Text){source->data + reader->at, source->data + MAX(reader->visible, reader->at), source->at_end};
}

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

static bool reject_row(CsvReader *reader, const char *start, const CsvRecord *record, GError **error)
{
    const ReaderRequest *request = &reader->request;
    g_autofree char *cause = csv_describe_bad_row(
        &(BadRow){&reader->plan, request, reader->base.layout.header, reader->rows.quirks,
                  text_of_source(reader->source, reader->at), record});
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

/* For the first blank line after a row. */
static bool check_gap(CsvReader *reader, GError **error)
{
    bool first = reader->rows.next_line != reader->gap_end;
    reader->gap_end = reader->rows.next_line + 1;
    if (!first || !reader->plan.refuses_tables || reader->gaps++ >= CHECKED_GAPS)
        return true;
    Text below = text_of_source(reader->source, reader->at);
    below.end = reader->source->data + MIN(reader->footer, reader->source->length);
    return names_check_gap(&reader->plan.dialect, below, &reader->rows, &reader->base.schema, error);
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
        if (!check_gap(reader, error))
            return false;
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

/* Sets `skipped` if the line at hand is a comment. A line that isn't whole yet is left for later. */
static bool skip_comment(CsvReader *reader, Text text, bool *skipped, GError **error)
{
    const char *next, *end = lines_find_end(reader->plan.dialect.ending, text, &next);
    CommentVerdict verdict =
        end ? between_judge_comment(&reader->plan, (Text){text.start, end, true}) : COMMENT_IS_ROW;
    if (verdict == COMMENT_IS_ROW)
        return true;
    if (verdict == COMMENT_EITHER)
        return csv_refuse_line(reader->rows.next_line, text.start, end,
                               "may be a comment or a row (set comment to # or to none)", error);
    if (!reader->comments_noted)
        reader_note(&reader->base, "lines that start with %s are skipped (see the comment setting)",
                    reader->plan.dialect.comment);
    reader->comments_noted = *skipped = true;
    pass_record(reader, &(CsvRecord){.next = next, .quirks = QUIRK_EXTRA_LINES});
    return true;
}

/* Returns whether it got all the rows that it asked for. */
static bool take_regular_rows(CsvReader *reader, size_t stop)
{
    if (reader->pause || reader->undecided_blanks) {
        reader->pause -= reader->pause > 0;
        return false;
    }
    CsvRows *rows = &reader->rows;
    const Source *source = reader->source;
    size_t before = rows->count, wanted = MIN(reader->reach, rows->capacity - before);
    const char *limit = source->data + MIN(MIN(source->length, stop), reader->end - source->offset);
    const char *next =
        csv_scan(&reader->plan.dialect, visible_text(reader), limit, wanted, reader->level, rows);
    reader->at = (size_t)(next - source->data);
    size_t taken = rows->count - before;
    reader->after_row |= taken > 0;
    reader->reach = taken == wanted ? MIN(4 * reader->reach, rows->capacity) : taken + 1;
    reader->pause = taken ? 0 : PAUSE_RECORDS;
    return taken == wanted;
}

static void skip_footer(CsvReader *reader)
{
    footer_note(&reader->plan.dialect, text_of_source(reader->source, reader->at), &reader->base);
    reader->rows.quirks |= QUIRK_EXTRA_LINES;
    reader->at = reader->source->length;
}

bool csv_fill_rows(CsvReader *reader, bool *closing, GError **error)
{
    CsvRows *rows = &reader->rows;
    while (rows->count < rows->capacity && !csv_is_finished(reader)) {
        if (reader->at >= reader->footer) {
            skip_footer(reader);
            break;
        }
        if (rows->count && !*closing && reader->at >= reader->closing)
            break;
        *closing = reader->at >= reader->closing;
        size_t stop = *closing ? reader->footer : reader->closing;
        if (take_regular_rows(reader, stop) || csv_is_finished(reader) || reader->at >= stop)
            continue;
        Text text = visible_text(reader);
        bool skipped = false;
        if (csv_is_comment(&reader->plan.dialect, text.start, text.end) &&
            !skip_comment(reader, text, &skipped, error))
            return false;
        if (skipped)
            continue;
        CsvRecord record;
        CsvStatus status = csv_split(&reader->plan.dialect, text, csv_row(rows, rows->count), rows->width,
                                     &rows->arena, &record);
        bool whole = status == CSV_RECORD || status == CSV_MISQUOTED;
        if (!whole && rows->count)
            break; /* these rows point into the window, so it can't move yet */
        if (!(whole ? judge_record(reader, text.start, &record, error)
                    : csv_window_move(reader, status, &record, error)))
            return false;
    }
    return true;
}
