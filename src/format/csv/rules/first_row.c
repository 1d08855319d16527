/* Each cell is compared with the column below it, and votes. */
#include "format/csv/rules/first_row.h"

#include "format/csv/rules/words.h"

#define FIRST_YEAR 1900 /* that may name a column */
#define LAST_YEAR 2100
#define COMPARED_COLUMNS 32

typedef enum {
    VOTE_NONE,
    VOTE_NAME,  /* a word above typed values, or a date above numbers */
    VOTE_YEAR,  /* above other things: a name, or an amount that happens to look like a year */
    VOTE_VALUE, /* typed or a figure, like those below it */
    VOTE_COUNT,
} Vote;

static bool has_fraction(Cell cell)
{
    return memchr(cell.data, '.', cell.length) || memchr(cell.data, ',', cell.length);
}

static Vote vote_for_year(const Sample *sample, size_t row, size_t column)
{
    size_t values = 0, years = 0, fractions = 0;
    for (size_t below = row + 1; below < sample->count; below++) {
        Holding holding = sample_cell_holds(sample, below, column);
        if (holding == HOLDS_NOTHING || sample->rows[below].remark)
            continue;
        values++;
        years += sample_year(sample, below, column) > 0;
        fractions += holding == HOLDS_NUMBERS && has_fraction(sample_cell(sample, below, column));
    }
    if (!values)
        return VOTE_NONE;
    return 2 * years > values ? VOTE_VALUE : fractions == values ? VOTE_NAME : VOTE_YEAR;
}

static Vote vote(const Sample *sample, size_t row, size_t column)
{
    if (sample_is_null_mark(sample, row, column))
        return VOTE_VALUE;
    Holding own = sample_cell_holds(sample, row, column);
    int year = sample_year(sample, row, column);
    if (year >= FIRST_YEAR && year <= LAST_YEAR)
        return vote_for_year(sample, row, column);
    if (own == HOLDS_NOTHING)
        return VOTE_NONE;
    if (own == HOLDS_TEXT && sample_is_figure(sample, row, column) &&
        sample_is_figure(sample, row + 1, column))
        return VOTE_VALUE;
    Holding below = sample_holds_below(sample, row, column, sample->count);
    if (own == HOLDS_TEXT)
        return below > HOLDS_TEXT && !words_stand_for_value(sample_cell(sample, row, column)) ? VOTE_NAME
                                                                                              : VOTE_NONE;
    return own == below ? VOTE_VALUE : below == HOLDS_NUMBERS ? VOTE_NAME : VOTE_NONE;
}

/* Most first rows of values end here, at the cost of two rows. */
static bool is_like_next_row(const Sample *sample, size_t row)
{
    for (size_t column = 0; column < sample->rows[row].span; column++) {
        Holding own = sample_cell_holds(sample, row, column);
        if (own && (own != sample_cell_holds(sample, row + 1, column) ||
                    (sample_year(sample, row, column) && !sample_year(sample, row + 1, column))))
            return false;
    }
    return true;
}

/* How many numbers there are, if they rise as those of questions, ages or wavelengths do. */
static size_t count_series(const Sample *sample, size_t row, bool evenly)
{
    size_t count = 0;
    double last = 0, step = 0;
    for (size_t column = 0; column < sample->rows[row].span; column++) {
        if (sample_cell_holds(sample, row, column) != HOLDS_NUMBERS)
            continue;
        Cell cell = sample_cell(sample, row, column);
        g_autofree char *text = g_strndup(cell.data, cell.length);
        double number = g_ascii_strtod(text, NULL);
        step = count == 1 ? number - last : step;
        if (count++ && (number <= last || (evenly && ABS(number - last - step) > step / 1000)))
            return 0;
        last = number;
    }
    return count;
}

/* pandas writes `,0,1,2` above a frame without names, and then numbers its rows. */
static bool numbers_columns(const Sample *sample, size_t row)
{
    Cell first = sample_cell(sample, row, 1), index = sample_cell(sample, row + 1, 0);
    return !sample_cell(sample, row, 0).length && !sample_is_null_mark(sample, row, 0) && first.length == 1 &&
           *first.data == '0' && index.length == 1 && *index.data == '0' &&
           count_series(sample, row, true) + 1 == sample->rows[row].span;
}

FirstRow first_row_judge(const Sample *sample, size_t row)
{
    if (sample_is_text(sample, row) || (sample->rows[row].span > 1 && numbers_columns(sample, row)))
        return FIRST_ROW_NAMES;
    if (is_like_next_row(sample, row))
        return FIRST_ROW_VALUES;
    size_t votes[VOTE_COUNT] = {0};
    for (size_t column = 0; column < MIN(sample->rows[row].record.width, LIMIT_COLUMNS); column++)
        votes[vote(sample, row, column)]++;
    size_t names = votes[VOTE_NAME], years = votes[VOTE_YEAR], values = votes[VOTE_VALUE];
    if (!names)
        return !years || values ? FIRST_ROW_VALUES : years > 1 ? FIRST_ROW_NAMES : FIRST_ROW_EITHER;
    bool leads = vote(sample, row, 0) == VOTE_NAME;
    if (names + years > values || (leads && (values == 1 || count_series(sample, row, false) >= values)) ||
        count_series(sample, row, true) >= MAX(values, 3))
        return FIRST_ROW_NAMES;
    return FIRST_ROW_EITHER;
}

static bool is_same_row(const Sample *sample, size_t row, size_t other)
{
    /* The first cell of a file that was joined on may have a byte-order mark. */
    for (size_t column = 0; column < MIN(sample->rows[row].span, COMPARED_COLUMNS); column++)
        if (!csv_same_text(sample_cell(sample, row, column), sample_cell(sample, other, column)) &&
            (column || !g_str_has_prefix(sample->rows[other].start, "\ufeff")))
            return false;
    return true;
}

/* Neither the header again counts, nor a survey's column, which holds its own name or nothing. */
static bool recurs_in_column(const Sample *sample, size_t row, size_t column)
{
    Cell own = sample_cell(sample, row, column);
    size_t same = 0, empty = 0, other = 0;
    for (size_t below = row + 1; own.length && below < sample->count; below++) {
        Cell cell = sample_cell(sample, below, column);
        if (!csv_same_text(cell, own))
            ++*(cell.length ? &other : &empty);
        else
            same += !is_same_row(sample, row, below);
    }
    return same > 1 && (other || !empty);
}

bool first_row_recurs(const Sample *sample, size_t row)
{
    size_t width = MIN(sample->rows[row].span, COMPARED_COLUMNS);
    bool recurs = false;
    for (size_t column = 0; width > 1 && column < width && !recurs; column++)
        recurs = recurs_in_column(sample, row, column);
    for (size_t column = 0; recurs && column < width; column++)
        recurs = !words_name_column(sample_cell(sample, row, column));
    return recurs && sample_is_text(sample, row) && !sample_heads_types(sample, row);
}
