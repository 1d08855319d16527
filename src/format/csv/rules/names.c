/* Each cell is compared with its column, by how it is spelled. */
#include "format/csv/rules/names.h"

#include "format/csv/bad_row.h"
#include "format/csv/rules/first_row.h"
#include "format/csv/rules/words.h"
#include "model/spelled.h"
#include "model/value.h"

#define SECOND_TABLE "starts a second table (see the skip-lines and skip-footer settings)"
#define SETTLED_ROWS                                                                                         \
    8 /* after so many rows of figures, a table is not one that has an attribute in each row */

typedef enum {
    LETTERING_LOWER = 1 << 0, /* starts with a small letter, or one that has no case */
    LETTERING_TITLE = 1 << 1,
    LETTERING_UPPER = 1 << 2, /* two or more capitals, and no small letter */
    LETTERING_OTHER = 1 << 3, /* starts with no letter, or is an address */
    LETTERING_TYPED = 1 << 4,
} Lettering;

/* The cells of one column, on one side of the row. */
typedef struct {
    unsigned letterings;
    bool recurs, has_names;
} Neighbours;

/* 0 for a cell without a value. */
static Lettering lettering_of(Cell cell)
{
    if (spelled_blank(cell.data, cell.length) || words_stand_for_value(cell))
        return 0;
    if (value_looks_typed(cell.data, cell.length))
        return LETTERING_TYPED;
    gunichar initial = g_utf8_get_char(cell.data);
    if (!g_unichar_isalpha(initial) || memchr(cell.data, '@', cell.length))
        return LETTERING_OTHER;
    size_t capitals = 0, small = 0;
    for (const char *at = cell.data; at < cell.data + cell.length && !small; at = g_utf8_next_char(at)) {
        capitals += g_unichar_isupper(g_utf8_get_char(at)) != 0;
        small += g_unichar_islower(g_utf8_get_char(at)) != 0;
    }
    return !g_unichar_isupper(initial) ? LETTERING_LOWER
           : capitals > 1 && !small    ? LETTERING_UPPER
                                       : LETTERING_TITLE;
}

static bool is_spelled(Cell cell, const char *name)
{
    return !(cell.length && (*cell.data ^ *name) & ~0x20) && cell.length == strlen(name) &&
           g_ascii_strncasecmp(cell.data, name, cell.length) == 0;
}

static bool is_in_header(Cell cell, const Schema *header)
{
    for (size_t i = 0; header && cell.length && i < MIN(header->count, NAMES_WEIGHED); i++)
        if (is_spelled(cell, header->fields[i].name))
            return true;
    return false;
}

static bool is_usual_name(Cell cell, const Schema *header)
{
    return is_in_header(cell, header) || words_name_column(cell);
}

static void add_neighbour(Neighbours *side, Cell cell, Cell own, const Schema *header)
{
    if (csv_same_text(cell, own)) {
        side->recurs = true;
    } else if (words_label(cell) == LABEL_NONE) {
        side->letterings |= lettering_of(cell);
        side->has_names = side->has_names || is_usual_name(cell, header);
    }
}

/* One word among values is a value, but not if the column changes its kind there. */
static void weigh_word(NameEvidence *evidence, Lettering own, unsigned before, unsigned after)
{
    evidence->typed += after == LETTERING_TYPED;
    evidence->turns |=
        before && after && (before == LETTERING_TYPED || after == LETTERING_TYPED) && !(before & after);
    evidence->points += before && !(before & (own | LETTERING_TYPED));
    evidence->points += after && !(after & own);
}

NameEvidence names_weigh(const Sample *sample, size_t row, const CsvRows *above, const Schema *header)
{
    NameEvidence evidence = {0};
    for (size_t column = 0; column < MIN(sample->rows[row].span, NAMES_WEIGHED); column++) {
        Cell own = sample_cell(sample, row, column);
        Lettering lettering = lettering_of(own);
        if (!lettering)
            continue;
        Neighbours before = {0}, after = {0};
        for (size_t i = 1; above && i <= MIN(above->count, SAMPLE_EVIDENCE_ROWS); i++)
            add_neighbour(&before, csv_row(above, above->count - i)[column], own, header);
        for (size_t i = row + 1; i < sample->count && !sample->rows[i].after_blank; i++)
            if (!sample->rows[i].remark)
                add_neighbour(&after, sample_cell(sample, i, column), own, header);
        bool usual = is_usual_name(own, header);
        evidence.recurs |= before.recurs || after.recurs || (usual && (before.has_names || after.has_names));
        if (lettering != LETTERING_TYPED)
            weigh_word(&evidence, lettering, before.letterings, after.letterings);
        evidence.points += usual ? 2 : 0;
    }
    return evidence;
}

bool names_check_gap(const CsvDialect *dialect, Text text, const CsvRows *above, const Schema *header,
                     GError **error)
{
    g_auto(Sample) sample = {0};
    sample_take(&sample, dialect, text);
    size_t row = sample.count && sample.rows[0].filled == 1; /* a title */
    if (row + 1 >= sample.count)
        return true;
    const SampleRow *line = &sample.rows[row];
    if (line[1].after_blank || line->filled < 2 || line->record.width != above->width ||
        first_row_judge(&sample, row) != FIRST_ROW_NAMES)
        return true;
    size_t width = MIN(line->span, NAMES_WEIGHED);
    bool same = true, alike = true;
    for (size_t i = 0; i < width; i++) {
        const char *name = header->fields[i].name;
        Cell cell = sample_cell(&sample, row, i);
        same &= is_spelled(cell, name);
        alike &= !*name || lettering_of(cell) == lettering_of(cell_span(name, name + strlen(name), 0));
    }
    NameEvidence evidence = names_weigh(&sample, row, above, header);
    if (same || (evidence.typed < 2 && !evidence.turns &&
                 (evidence.recurs || evidence.points < (alike ? width : 2 * width))))
        return true;
    return csv_refuse_line(above->next_line + line->line, line->start, line->record.end, SECOND_TABLE, error);
}

/* Whether the cells under names are words that all differ, as names do. */
static bool are_distinct_words(const Cell *cells, const Schema *header, size_t width)
{
    for (size_t i = 0; i < width; i++)
        if (!cells[i].length ? *header->fields[i].name : names_is_figure(cells[i]))
            return false;
    for (size_t i = 0; i < width; i++)
        for (size_t other = 0; cells[i].length && other < i; other++)
            if (csv_same_text(cells[i], cells[other]))
                return false;
    return true;
}

/* Whether the rows just above have figures in the column, and no words. At the start of a later batch, those
 * below stand in for them. */
static bool follows_figures(const CsvRows *rows, size_t row, size_t column, bool settled)
{
    size_t figures = 0, end = settled ? MIN(MAX(row, SETTLED_ROWS + 1), rows->count) : row;
    for (size_t other = row - MIN(row, SETTLED_ROWS); other < end; other++) {
        Cell cell = csv_row(rows, other)[column];
        if (other != row && cell.length && !names_is_figure(cell))
            return false;
        figures += other != row && cell.length;
    }
    return figures;
}

bool names_check_row(const CsvPlan *plan, const CsvRows *rows, size_t row, size_t key, const Schema *header,
                     GError **error)
{
    const Cell *cells = csv_row(rows, row);
    bool settled = rows->lines[row] >= plan->line + SETTLED_ROWS;
    if (!is_in_header(cells[key], header) &&
        !(plan->traits.figures && !spelled_blank(cells[key].data, cells[key].length) &&
          follows_figures(rows, row, key, settled)))
        return true;
    size_t width = MIN(rows->width, NAMES_WEIGHED), shared = 0, usual = 0, turned = 0, usual_turned = 0;
    if (width < 2 || !are_distinct_words(cells, header, width))
        return true;
    for (size_t i = 0; i < width; i++) {
        bool figures = plan->traits.figures >> i & 1;
        if (figures && !(lettering_of(cells[i]) & (LETTERING_LOWER | LETTERING_TITLE | LETTERING_UPPER)))
            return true;
        bool turns = figures && follows_figures(rows, row, i, settled),
             is_usual = is_usual_name(cells[i], header);
        /* A first row of text may be data, whose values come again in their places. */
        bool stays =
            csv_same_text(cells[i], cell_span(header->fields[i].name, strchr(header->fields[i].name, 0), 0));
        shared +=
            is_in_header(cells[i], header) && (!stays || plan->traits.figures || words_name_column(cells[i]));
        usual += is_usual;
        turned += turns;
        usual_turned += turns && is_usual;
    }
    if (2 * shared <= width && !(usual_turned && 2 * usual > width) &&
        !(turned > 1 && (usual_turned || settled)))
        return true;
    g_autoptr(GString) text = csv_join_cells(&plan->dialect, cells, rows->width);
    return csv_refuse_line(rows->lines[row], text->str, text->str + text->len, SECOND_TABLE, error);
}
