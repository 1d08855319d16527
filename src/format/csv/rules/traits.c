/* Every object pays for this, so only a few rows have their values looked at. */
#include "format/csv/rules/traits.h"

#include "format/csv/rules/names.h"
#include "format/csv/rules/words.h"

#define TYPED_ROWS 6
#define LABEL_COLUMNS 2

/* The column of a word for total, or LABEL_COLUMNS. */
static size_t find_total(const Sample *sample, size_t row)
{
    size_t column = 0;
    for (; column < LABEL_COLUMNS; column++) {
        Cell cell = sample_cell(sample, row, column);
        if (words_may_be_label(cell) && words_label(cell) >= LABEL_PHRASE)
            break;
    }
    return column;
}

/* In a long table, each row shares its country or year with its neighbours, and so does the row for Total. */
static bool is_category(const Sample *sample, size_t row, size_t label)
{
    const SampleRow *line = &sample->rows[row];
    if (line->filled < line[1].filled || words_label(sample_cell(sample, row, label)) != LABEL_TOTAL)
        return false;
    for (size_t column = 0; column < line->span; column++) {
        Cell own = sample_cell(sample, row, column), next = sample_cell(sample, row + 1, column);
        if (own.length && csv_same_text(own, next) && row + 2 < sample->count &&
            (column == label
                 ? words_label(sample_cell(sample, row + 2, label)) == LABEL_TOTAL && row + 3 < sample->count
                 : sample_is_word(sample, row, column)))
            return true;
    }
    return false;
}

RowTraits traits_find(const Sample *sample, size_t first, size_t width)
{
    RowTraits traits = {.least_filled = width};
    size_t seen = 0, typed = 0, words = 0;
    for (size_t row = first; row < sample->count; row++) {
        const SampleRow *line = &sample->rows[row];
        if (line->remark || *line->start == '#' || (line->record.width < width && seen))
            continue;
        size_t label = find_total(sample, row);
        Cell third = sample_cell(sample, row, LABEL_COLUMNS);
        traits.subtotals_inside |= words_may_be_label(third) && words_label(third) == LABEL_SUBTOTAL;
        bool last = row + 1 == sample->count;
        if (label < LABEL_COLUMNS && !last && is_category(sample, row, label))
            traits.totals_are_values = true;
        /* The last row may be a total of any look. */
        if (label < LABEL_COLUMNS ||
            (seen && (last || !sample_cell(sample, row, traits.label_column).length)))
            continue;
        traits.least_filled = MIN(traits.least_filled, line->filled);
        traits.spaced |= seen && line->after_blank;
        for (size_t column = 0; !seen && column < MIN(line->span, NAMES_WEIGHED); column++)
            traits.figures |= (uint32_t)names_is_figure(sample_cell(sample, row, column)) << column;
        if (seen++ >= TYPED_ROWS)
            continue;
        Cell end = sample_cell(sample, row, width - 1);
        traits.ends_in_prose |= memchr(end.data, ' ', end.length) && sample_is_word(sample, row, width - 1);
        bool is_typed = sample_is_typed(sample, row, 0);
        typed += is_typed;
        words += !is_typed && sample_is_word(sample, row, 0) &&
                 !(typed && words_label(sample_cell(sample, row, 0)));
        for (size_t column = 0; seen == 1 && column < MIN(line->span, 2 * LABEL_COLUMNS); column++)
            if (sample_is_word(sample, row, column)) {
                traits.label_column = column;
                break;
            }
    }
    traits.first_typed = typed && !words;
    return traits;
}
