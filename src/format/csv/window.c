/* The CSV reader's window on its source. The window's last lines are held back until it is known whether they
 * end the object, and may be its footer. */
#include "format/csv/detect.h"
#include "format/csv/reader.h"
#include "format/csv/rules/footer.h"

#include <inttypes.h>

bool csv_window_plan(CsvReader *reader, GError **error)
{
    const Source *source = reader->source;
    const ReaderRequest *request = &reader->request;
    Text text = text_of_source(source, reader->at);
    size_t reach = MIN(FOOTER_BYTES, request->max_record / 4), length = source->length - reader->at;
    reader->closing = reader->footer = SIZE_MAX;
    if (!source->at_end) {
        unsigned lines = request->options->skip_footer;
        size_t before =
            (size_t)(footer_last_lines(&reader->plan.dialect, text, lines ? lines + 1 : 0) - source->data);
        reader->visible = before - (length < request->max_record ? MIN(reach, before) : 0);
        return true;
    }
    CsvTail tail = footer_find(&reader->plan, request->options, text, reach);
    reader->visible = source->length;
    reader->closing = (size_t)(tail.closing - source->data);
    reader->footer = (size_t)(tail.footer - source->data);
    bool starts_slice = request->start && source->offset + reader->at == reader->base.first_offset;
    return tail.follows_row || !starts_slice || csv_is_finished(reader) ||
           csv_is_blank(&reader->plan.dialect, text.start, text.end) ||
           fail(error, ERROR_BAD_DATA, "the slice starts among the last lines, which it can't judge");
}

bool csv_window_survey(CsvReader *reader, GError **error)
{
    CsvPlan *plan = &reader->plan;
    plan->escapes.may_drop_quotes &= !(reader->rows.quirks & QUIRK_QUOTES);
    SurveyResult result = csv_escapes_survey(&plan->escapes, &plan->dialect,
                                             text_of_source(reader->source, reader->at), false, error);
    return result == SURVEY_SAME ||
           (result != SURVEY_FAILED &&
            (!csv_is_sliced(reader) ||
             fail(error, ERROR_BAD_DATA, "a slice can't tell what its backslashes are")));
}

bool csv_window_move(CsvReader *reader, CsvStatus status, const CsvRecord *record, GError **error)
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
    return csv_window_survey(reader, error) && csv_window_plan(reader, error);
}
