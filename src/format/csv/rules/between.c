/* A line that may be a comment, or lie inside quotes, is judged by whether it would fit the table as a row.
 */
#include "format/csv/rules/between.h"

#include <inttypes.h>

CommentVerdict between_judge_comment(const CsvPlan *plan, Text line)
{
    Cell cells[2];
    CsvRecord record;
    if (!plan->comments_guessed)
        return COMMENT_SKIPPED;
    CsvStatus status = csv_split(&plan->dialect, line, cells, G_N_ELEMENTS(cells), NULL, &record);
    bool spaced = line.end - line.start == 1 || line.start[1] == ' ';
    if (status == CSV_IN_QUOTES && !spaced && !plan->traits.first_typed)
        return COMMENT_IS_ROW; /* it may go on in the next line */
    if (status != CSV_RECORD || record.width < plan->least_width || record.width > plan->width)
        return COMMENT_SKIPPED;
    /* A sentence may have a comma, and a spreadsheet pads it with separators. */
    if (spaced &&
        (plan->width == 1 || csv_is_blank(&plan->dialect, cells[0].data + cells[0].length, line.end) ||
         (cells[1].length && *cells[1].data == ' ')))
        return COMMENT_SKIPPED;
    return plan->traits.first_typed ? COMMENT_EITHER : COMMENT_IS_ROW;
}

static bool holds_whole_rows(const Cell *cells, size_t width)
{
    size_t fields = 0, lines = 0;
    for (size_t i = 0; i < width; i++) {
        fields++;
        bool blank = false;
        for (const char *at = cells[i].data; at < cells[i].data + cells[i].length; at++) {
            if (*at != '\n' && *at != '\r') {
                fields += *at == '\t';
                blank = false;
            } else if (!blank) {
                if (fields != width)
                    return false;
                fields = 1;
                lines++;
                blank = true;
            }
        }
    }
    return lines && fields == width;
}

bool between_check_quotes(const CsvPlan *plan, const CsvRows *rows, GError **error)
{
    if (!(rows->quirks & QUIRK_QUOTED_LINE_BREAK) || rows->width < 2 ||
        strcmp(plan->dialect.delimiter, "\t") != 0)
        return true;
    for (size_t row = 0; row < rows->count; row++) {
        uint64_t next = row + 1 < rows->count ? rows->lines[row + 1] : rows->next_line;
        if (next > rows->lines[row] + 1 && holds_whole_rows(csv_row(rows, row), rows->width))
            return fail(error, ERROR_BAD_DATA,
                        "line %" PRIu64 ": a quote joins lines that are whole rows without it (set quote to "
                        "none if it is text, or to \" if they are one row)",
                        rows->lines[row]);
    }
    return true;
}
