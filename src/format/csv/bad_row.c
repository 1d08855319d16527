/* The message for a record that doesn't fit the table. */
#include "format/csv/bad_row.h"

#include "base/text.h"

#define LAST_LINES 3

static const char *choose_remedy(const BadRow *row)
{
    const CsvRecord *record = row->record;
    const char *start = row->text.start;
    bool short_row = record->width < row->plan->width;
    if (*start == '#')
        return "comment and max-bad-rows";
    if (row->plan->width == 1)
        return "delimiter and skip-lines";
    if (record->quirks & QUIRK_BARE_CR && !(row->quirks & QUIRK_BARE_CR))
        return "record-delimiter and max-bad-rows";
    if (record->quirks & QUIRK_QUOTED_LINE_BREAK && *row->plan->dialect.delimiter == '\t')
        return "quote and max-bad-rows";
    if (record->stray_quote && !short_row && memmem(start, (size_t)(record->end - start), " \"", 2))
        return "trim and max-bad-rows";
    if (!short_row)
        return "max-bad-rows and delimiter";
    bool last = row->text.final && (size_t)(row->text.end - start) < KIB &&
                lines_count(row->plan->dialect.ending, start, row->text.end) <= LAST_LINES;
    return last && !g_ascii_isdigit(*start) ? "short-rows, max-bad-rows and skip-footer"
                                            : "short-rows and max-bad-rows";
}

bool csv_refuse_line(uint64_t line, const char *start, const char *end, const char *doubt, GError **error)
{
    g_autofree char *text = text_excerpt(start, (size_t)(end - start));
    return fail(error, ERROR_BAD_DATA, "line %" G_GUINT64_FORMAT ": '%s' %s", line, text, doubt);
}

GString *csv_join_cells(const CsvDialect *dialect, const Cell *cells, size_t width)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < width && text->len < KIB; i++)
        g_string_append_len(g_string_append(text, i ? dialect->delimiter : ""), cells[i].data,
                            cells[i].length);
    return text;
}

char *csv_describe_bad_row(const BadRow *row)
{
    size_t width = row->record->width;
    if (!width)
        return g_strdup("text follows a closing quote; a quote may be unclosed, or not doubled "
                        "(see the quote and escape settings)");
    const char *standard = row->header           ? "the header has"
                           : row->request->width ? "the table's other objects have"
                                                 : "the other rows have";
    return g_strdup_printf("%zu field%s, but %s %zu (see the %s settings)", width, width == 1 ? "" : "s",
                           standard, row->plan->width, choose_remedy(row));
}
