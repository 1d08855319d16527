/* Which rows look like totals, and what it takes to believe each kind. */
#include "format/csv/rules/totals.h"

#include "base/text.h"
#include "format/csv/bad_row.h"
#include "format/csv/rules/words.h"

#include <inttypes.h>

#define LABEL_CELLS 3    /* a label is among a row's first cells that hold something */
#define EARLY_LINES 1000 /* that cost little to read again */
#define MOST_REREADS 2
#define MOST_DOUBTS 16 /* after which phrases such as Total Energies are the object's values */
#define QUOTED_TOTALS 10

/* A row that may be a total. */
typedef struct {
    const Cell *cells;
    Label label;   /* LABEL_NONE if it is bare: nothing but figures */
    size_t column; /* of the label, or where that is missing */
    bool sparse;   /* it fills fewer cells than rows do */
    bool closing;
    bool doubtful; /* it is late, the first of its kind, and its label is a phrase or missing */
} TotalCandidate;

static bool is_bare(const RowTraits *traits, const Cell *cells, size_t width)
{
    /* A whole number in the first column is taken for an id. */
    if (cells[traits->label_column].length || (cells->length && !memchr(cells->data, '.', cells->length) &&
                                               !memchr(cells->data, ',', cells->length)))
        return false;
    size_t figures = 0;
    for (size_t i = 0; i < width; i++) {
        if (cells[i].length && !sums_is_figure(cells[i]))
            return false;
        figures += cells[i].length > 0;
    }
    return figures;
}

static bool describe(const RowTraits *traits, const Cell *cells, size_t width, bool bare_too,
                     TotalCandidate *row)
{
    *row = (TotalCandidate){cells, .column = traits->label_column};
    size_t filled = 0;
    for (size_t i = 0; i < width; i++) {
        if (!cells[i].length || filled++ >= LABEL_CELLS)
            continue;
        Label label = words_label(cells[i]);
        if (label > row->label)
            *row = (TotalCandidate){cells, label, .column = i};
    }
    row->sparse = filled < traits->least_filled;
    if (row->label == LABEL_NONE)
        return bare_too && is_bare(traits, cells, width);
    bool stands_out = row->sparse || (!row->column && traits->first_typed);
    return filled > 1 && (stands_out || row->label == LABEL_SUBTOTAL ||
                          (row->label != LABEL_SUMMARY && !traits->totals_are_values));
}

bool totals_may_close(const RowTraits *traits, const Cell *cells, size_t width)
{
    TotalCandidate row;
    return width > 1 && describe(traits, cells, width, true, &row);
}

/* Every row passes through here. It finds those whose first two cells may start a label, or whose first one
 * may end one or is empty. */
static size_t glance(const CsvRows *rows, size_t from, const uint8_t *filter)
{
    const Cell *cells = csv_row(rows, from), *end = csv_row(rows, rows->count);
    for (const size_t width = rows->width; cells < end; cells += width) {
        size_t length = cells->length;
        if (!length)
            break;
        const char *last = cells->data + length;
        if (((uint8_t)*cells->data > '9' || (uint8_t)last[-1] > '9') && length >= WORDS_HASHED &&
            (filter[words_hash(cells->data)] & WORDS_START ||
             filter[words_hash(last - WORDS_HASHED)] & WORDS_END))
            break;
        if (filter[words_hash(cells[1].data)] & WORDS_START)
            break;
    }
    return (size_t)(cells - rows->cells) / rows->width;
}

/* Numbers before the label are more likely to count the rows, and 1 + 2 is 3. */
static size_t first_figure(const TotalCandidate *row, size_t width)
{
    return row->label == LABEL_NONE || row->column + 1 == width ? 0 : row->column + 1;
}

/* The first total covers all the rows above it, so most others are told by their size, with no second read.
 */
static bool is_worth_checking(Totals *totals, const CsvRows *rows, size_t number, const TotalCandidate *row)
{
    if (row->label != LABEL_NONE && totals->doubts++ >= MOST_DOUBTS)
        return false;
    return !sums_dwarf(rows->cells, rows->width, rows->count, number, first_figure(row, rows->width));
}

static bool is_candidate(Totals *totals, const CsvRows *rows, size_t number, TotalCandidate *row)
{
    const RowTraits *traits = &totals->plan->traits;
    const Cell *cells = csv_row(rows, number), *first = cells;
    bool alert = totals->skipped || (!totals->start && rows->lines[number] <= EARLY_LINES);
    bool lacks_label = !cells[traits->label_column].length;
    bool bare_too = alert || (lacks_label && !totals->unlabelled);
    totals->unlabelled |= lacks_label;
    while (!first->length && first + 1 < cells + rows->width)
        first++;
    if (!bare_too && first > cells && !words_may_be_label(*first))
        return false;
    if (!describe(traits, cells, rows->width, bare_too, row) || row->label == LABEL_SUMMARY)
        return false;
    bool labelled = row->label != LABEL_NONE;
    bool plain =
        labelled && (row->label == LABEL_SUBTOTAL || row->sparse || (!row->column && traits->first_typed));
    if (labelled && !plain && totals->are_values)
        return false;
    row->doubtful = !alert && !plain && row->label != LABEL_TOTAL;
    return row->doubtful ? is_worth_checking(totals, rows, number, row)
                         : totals->sums || totals->rereads < MOST_REREADS;
}

static bool add_earlier_rows(Totals *totals, size_t width, GError **error)
{
    g_autoptr(Reader) reader = totals->read_again(totals->reader, error);
    g_autofree Cell *cells = g_new(Cell, width);
    for (uint64_t left = totals->rows; reader && left;) {
        Batch batch;
        if (!reader_next(reader, &batch, error))
            return false;
        if (!batch.rows || batch.width != width)
            return fail(error, ERROR_CHANGED, "it changed while it was being read");
        for (size_t row = 0; row < batch.rows && left; row++, left--) {
            for (size_t i = 0; i < width; i++)
                cells[i] = *column_cell(&batch.columns[i], row);
            sums_add(totals->sums, cells);
        }
    }
    return reader;
}

static bool needs_whole_object(GError **error)
{
    return fail(error, ERROR_BAD_DATA, "a row looks like a total, which a slice can't check");
}

static bool start_sums(Totals *totals, const TotalCandidate *row, size_t width, GError **error)
{
    if (totals->start)
        return needs_whole_object(error);
    totals->sums = sums_new(width);
    if (totals->rows > EARLY_LINES && row->doubtful)
        totals->doubts += MOST_DOUBTS / MOST_REREADS;
    else if (totals->rows > EARLY_LINES)
        totals->rereads++;
    return !totals->rows || add_earlier_rows(totals, width, error);
}

static bool adds_up(const Totals *totals, const TotalCandidate *row, size_t width, SumSpan span)
{
    bool bare = row->label == LABEL_NONE;
    SumMatch match = sums_match(totals->sums, span, row->cells, first_figure(row, width), bare);
    bool all = match.matches && !match.misses;
    if (bare)
        return all && match.matches > match.serial && match.rows > 1 &&
               (row->closing || match.telling || totals->skipped) &&
               sums_column_is_full(totals->sums, row->column);
    if (row->sparse || row->label == LABEL_SUBTOTAL || sums_column_is_typed(totals->sums, row->column))
        return match.rows && (match.matches || (match.zeros && !match.misses));
    return all || (match.telling && row->label == LABEL_TOTAL);
}

/* As in `Norway,Total,11` below `Norway,Male,5` and `Norway,Female,6`, with more countries to come. */
static bool is_category(const Totals *totals, const TotalCandidate *row, size_t width)
{
    if (row->closing || row->sparse || row->label == LABEL_NONE || row->label == LABEL_SUBTOTAL ||
        totals->skipped || sums_column_is_typed(totals->sums, row->column))
        return false;
    bool shared = false;
    for (size_t i = 0; i < width; i++)
        shared =
            shared || (sums_column_repeats(totals->sums, i, row->cells[i]) && *row->cells[i].data != '0');
    return shared;
}

/* Whether keeping the row would do as much harm as dropping it. */
static bool cannot_stay(const Totals *totals, const TotalCandidate *row)
{
    if (row->label == LABEL_NONE)
        return totals->skipped_bare;
    if (!row->column && totals->plan->traits.first_typed && sums_are_empty(totals->sums))
        return true;
    return sums_column_is_typed(totals->sums, row->column) || (totals->skipped && row->label != LABEL_PHRASE);
}

/* Sets `line` to 0 if the row is a total. */
static bool judge(Totals *totals, const TotalCandidate *row, size_t width, uint64_t *line, GError **error)
{
    bool category = is_category(totals, row, width);
    totals->are_values |= category;
    SumSpan span = category || row->label == LABEL_SUMMARY ? SPAN_COUNT : 0;
    while (span < SPAN_COUNT && !adds_up(totals, row, width, span))
        span++;
    g_autoptr(GString) joined = csv_join_cells(&totals->plan->dialect, row->cells, width);
    g_autofree char *text = text_excerpt(joined->str, joined->len);
    if (span == SPAN_COUNT) {
        if (cannot_stay(totals, row))
            return fail(error, ERROR_BAD_DATA,
                        "line %" PRIu64 ": '%s' is unlike the rows, but is not their sum (set skip-footer to "
                        "how many last lines to drop, or to 0 to keep every row)",
                        *line, text);
        if (!totals->noted && row->label >= LABEL_TOTAL)
            reader_note(totals->reader, "line %" PRIu64 " looks like a total, but is read as a row: %s",
                        *line, text);
        totals->noted |= row->label >= LABEL_TOTAL;
        return true;
    }
    if (totals->sliced)
        return needs_whole_object(error);
    if (totals->skipped++ < QUOTED_TOTALS)
        reader_note(totals->reader, "line %" PRIu64 " is skipped as a total (skip-footer = 0 keeps it): %s",
                    *line, text);
    else if (totals->skipped == QUOTED_TOTALS + 1)
        reader_note(totals->reader, "more totals are skipped");
    totals->skipped_bare |= row->label == LABEL_NONE;
    sums_restart(totals->sums, span);
    *line = 0;
    return true;
}

static bool find_candidate(Totals *totals, const CsvRows *rows, bool closing, size_t *number,
                           TotalCandidate *row)
{
    if (closing) {
        while (*number < rows->count &&
               !describe(&totals->plan->traits, csv_row(rows, *number), rows->width, true, row))
            ++*number;
    } else {
        const uint8_t *filter = words_filter();
        bool all = totals->plan->traits.subtotals_inside;
        while ((*number = all ? *number : glance(rows, *number, filter)) < rows->count &&
               !is_candidate(totals, rows, *number, row))
            ++*number;
    }
    row->closing = closing;
    return *number < rows->count;
}

static void add_rows(Totals *totals, const CsvRows *rows, size_t *from, size_t to)
{
    for (; *from < to; ++*from)
        if (rows->lines[*from])
            sums_add(totals->sums, csv_row(rows, *from));
}

bool totals_drop(Totals *totals, CsvRows *rows, bool closing, GError **error)
{
    uint64_t skipped = totals->skipped;
    size_t added = 0;
    TotalCandidate row;
    for (size_t number = 0; find_candidate(totals, rows, closing, &number, &row); number++) {
        if (!totals->sums && !start_sums(totals, &row, rows->width, error))
            return false;
        add_rows(totals, rows, &added, number);
        if (!judge(totals, &row, rows->width, &rows->lines[number], error))
            return false;
    }
    totals->rows += rows->count;
    if (!totals->skipped && totals->rows > EARLY_LINES)
        totals_clear(totals);
    if (totals->sums)
        add_rows(totals, rows, &added, rows->count);
    if (totals->skipped > skipped) {
        rows->quirks |= QUIRK_EXTRA_LINES;
        csv_rows_close_gaps(rows);
    }
    return true;
}

void totals_clear(Totals *totals)
{
    g_clear_pointer(&totals->sums, sums_free);
}
