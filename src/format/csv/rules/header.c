/* Finding the header, and refusing a head that only a setting can settle. */
#include "format/csv/rules/header.h"

#include "format/csv/bad_row.h"
#include "format/csv/rules/first_row.h"
#include "format/csv/rules/title.h"
#include "format/csv/rules/words.h"
#include "model/name.h"

#define MOST_HEADER_ROWS 3 /* that are noticed below the names; survey tools write two */

static size_t count_declared_names(const Sample *sample, const Schema *declared)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < declared->count; i++)
        g_hash_table_add(names, name_clean(declared->fields[i].name));
    size_t count = 0;
    for (size_t i = 0; i < sample->rows[0].span; i++) {
        Cell cell = sample_cell(sample, 0, i);
        g_autofree char *spelling = g_strndup(cell.data, cell.length);
        g_autofree char *name = name_clean(spelling);
        count += cell.length && g_hash_table_contains(names, name);
    }
    return count;
}

static size_t count_titles(const Sample *sample, const ReaderOptions *options)
{
    size_t titles = title_count(sample);
    /* Names of groups are the first of the rows that header-rows counts. */
    const SampleRow *names = &sample->rows[titles];
    if (titles && options->header_rows > 1 && !names->after_blank && names[-1].filled > 1 &&
        names[-1].record.width == names->record.width && *names[-1].start != '#')
        titles--;
    return titles;
}

void header_find(CsvHead *head, const ReaderRequest *request)
{
    const ReaderOptions *options = request->options;
    const Sample *sample = &head->sample;
    if (!sample->count)
        return;
    size_t width = sample->rows[0].record.width;
    size_t declared = options->declared ? count_declared_names(sample, options->declared) : 0;
    bool certain = width && (options->header == CHOICE_YES || options->header_rows || declared == width);
    bool absent = options->header == CHOICE_NO ||
                  (!certain && (request->headerless ||
                                (options->declared && !declared && width == options->declared->count)));
    bool titled = !options->has_skip_lines && declared < width;
    if (!absent && titled && (head->titles = count_titles(sample, options))) {
        head->header = true;
        return;
    }
    if (titled && !options->declared && !options->comment)
        head->titles = title_count_comments(sample);
    if (absent || certain) {
        head->header = !absent;
        return;
    }
    FirstRow first = first_row_judge(sample, head->titles);
    head->header = first == FIRST_ROW_NAMES;
    head->doubtful = first == FIRST_ROW_EITHER && !request->width && !options->declared;
    head->recurs =
        head->header && !request->width && !options->declared && first_row_recurs(sample, head->titles);
}

static bool is_row_of_units(const Sample *sample, size_t row)
{
    bool typed = false, underlines = true;
    for (size_t column = 0; column < sample->rows[row].span; column++) {
        Cell cell = sample_cell(sample, row, column);
        bool unit = words_are_unit(cell);
        if (!unit && cell.length > (*cell.data == '-'))
            return false;
        typed = typed || (unit && *cell.data != '-' && sample_heads_typed_column(sample, row, column));
        underlines = underlines && cell.length && *cell.data == '-';
    }
    /* A row of -- may stand for missing values, but underlines are as long as what they underline. */
    Cell last = sample_cell(sample, row, sample->rows[row].span - 1);
    return typed || (underlines &&
                     last.length >= MAX(3, sample_cell(sample, row - 1, sample->rows[row].span - 1).length));
}

/* Spares the parsers most numbers and dates. */
static bool may_be_word(Cell cell)
{
    return cell.length && !(g_ascii_isdigit(*cell.data) && g_ascii_isdigit(cell.data[cell.length - 1]));
}

/* In how many columns the rows `first` to `last` have words that differ from the names, and the rest of the
 * sample only typed values. */
static size_t count_words_above_values(const Sample *sample, size_t names, size_t first, size_t last)
{
    size_t count = 0;
    for (size_t column = 0; column < sample->rows[first].span; column++) {
        bool words = true;
        for (size_t row = first; words && row <= last; row++)
            words = may_be_word(sample_cell(sample, row, column)) && sample_is_word(sample, row, column) &&
                    !sample_is_word(sample, last + 1, column) && !sample->rows[row].remark &&
                    !sample_is_figure(sample, row, column) &&
                    !csv_same_text(sample_cell(sample, row, column), sample_cell(sample, names, column)) &&
                    !words_stand_for_value(sample_cell(sample, row, column));
        count += words && sample_holds_below(sample, last, column, sample->count) > HOLDS_TEXT;
    }
    return count;
}

/* The last row of a header that goes on below its names; 0 if it doesn't. One word among values is a value.
 */
static size_t find_more_header(const Sample *sample, size_t names)
{
    size_t width = sample->rows[names].record.width;
    for (size_t last = names + 1; last <= names + MOST_HEADER_ROWS && 2 * last - names < sample->count;
         last++) {
        if (sample->rows[last].record.width < width || *sample->rows[last].start == '#')
            break;
        size_t count = count_words_above_values(sample, names, names + 1, last);
        if (count > 1 || (count && width > 1 && sample->rows[last].filled == 1))
            return last;
        if (!sample_is_text(sample, last))
            break;
    }
    return 0;
}

static bool refuse(const Sample *sample, size_t row, uint64_t line, const char *doubt, GError **error)
{
    const SampleRow *found = &sample->rows[row];
    return csv_refuse_line(line + found->line, found->start, found->record.end, doubt, error);
}

/* Blank rows count too, since a spreadsheet's second row of a header may be empty. */
static size_t pass_header_rows(const Sample *sample, size_t names, unsigned count)
{
    size_t row = names + 1;
    while (row < sample->count && row - names + sample->rows[row].blanks - sample->rows[names].blanks < count)
        row++;
    return row;
}

bool header_settle(const CsvHead *head, const ReaderOptions *options, uint64_t line, size_t *first_row,
                   GError **error)
{
    const Sample *sample = &head->sample;
    size_t names = head->titles, row = title_find_table(sample, names);
    *first_row = names + head->header;
    if (row < names)
        return refuse(sample, row, line, "starts a table above another one (see the skip-lines setting)",
                      error);
    if (head->doubtful)
        return refuse(sample, names, line, "may be the header or a row (set header to true or false)", error);
    if (head->header && options->header_rows)
        *first_row = pass_header_rows(sample, names, options->header_rows);
    if (!head->header || options->header_rows || options->declared || *first_row == sample->count)
        return true;
    if (sample->rows[*first_row].span && is_row_of_units(sample, *first_row))
        ++*first_row;
    else if (find_more_header(sample, names))
        return refuse(sample, names + 1, line,
                      "has words above numbers or dates, and may be part of the header (set header-rows to "
                      "how many rows the header has)",
                      error);
    return true;
}
