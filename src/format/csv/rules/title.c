/* A row that is taken for a title is lost, so each title line needs a reason, and a header has to follow.
 * Where there is doubt the lines stay rows: they then either fit, or are reported as bad. */
#include "format/csv/rules/title.h"

#include "format/csv/rules/first_row.h"
#include "format/csv/rules/words.h"

#define KEY_AND_VALUE 2
#define COMPARED_COLUMNS 16

/* A row that may be the header, and what is known about it. */
typedef struct {
    const Sample *sample;
    size_t number;
    const SampleRow *row;
    bool proven;   /* it heads a typed column */
    bool labelled; /* the lines above it are labels with their values */
} Header;

static bool is_comment(const SampleRow *line, const SampleRow *header)
{
    return *line->start == '#' && *header->start != '#';
}

static bool is_sentence(const SampleRow *line, const SampleRow *header)
{
    return line->prose && !header->prose && !(header->record.quirks & QUIRK_PADDING);
}

static bool has_typed_value(const Sample *sample, size_t column, size_t from, size_t to)
{
    for (size_t row = from; row < to; row++)
        if (sample_is_typed(sample, row, column))
            return true;
    return false;
}

/* Lines such as "Exported,2024-01-31" above a table of two columns. They have a word where it has values, or
 * the other way round. */
static bool are_labelled_values(const Header *header)
{
    const Sample *sample = header->sample;
    for (size_t row = 0; row < header->number; row++)
        if (sample_is_typed(sample, row, 0) || sample->rows[row].span > KEY_AND_VALUE)
            return false;
    /* A first line of words may be the real header, so it proves nothing. */
    for (size_t row = sample_is_text(sample, 0); row < header->number; row++)
        for (size_t column = 0; column < KEY_AND_VALUE; column++)
            if (sample_is_word(sample, row, column) &&
                sample_heads_typed_column(sample, header->number, column))
                return true;
    return header->number + 1 < sample->count && has_typed_value(sample, 1, 0, header->number) &&
           !has_typed_value(sample, 1, header->number, sample->count);
}

/* A spreadsheet pads a title with separators. It then looks like a sparse row, or like the header ",name". */
static bool is_padded_title(const Header *header, size_t number, bool closed)
{
    const Sample *sample = header->sample;
    size_t sparse = 0;
    for (size_t row = header->number + 1; row < sample->count; row++)
        sparse += sample->rows[row].filled <= 1;
    if (4 * sparse > sample->count)
        return false;
    return closed || ((header->row->record.width > 2 || sample->rows[number].span == 1) &&
                      sample_is_text(sample, number));
}

/* A spreadsheet's row of merged cells just above the header, which leaves a typed column without a name. */
static bool names_groups(const Sample *sample, size_t header)
{
    const SampleRow *line = &sample->rows[header - 1], *names = line + 1;
    if (line->record.width != names->record.width || line->filled >= names->filled ||
        names->filled < names->span || header + 2 >= sample->count || !sample_is_text(sample, header - 1))
        return false;
    for (size_t column = 1; column < names->span; column++)
        if (!sample_cell(sample, header - 1, column).length &&
            sample_heads_typed_column(sample, header, column))
            return true;
    return false;
}

/* `closed` says that a blank line lies between the line and the header. */
static bool is_title(const Header *header, size_t number, bool closed)
{
    const SampleRow *line = &header->sample->rows[number], *names = header->row;
    bool other_width = line->record.width != names->record.width;
    if (!line->record.width)
        return false;
    if (line->filled <= 1)
        return other_width || header->proven || is_padded_title(header, number, closed);
    if (number + 1 == header->number && names_groups(header->sample, header->number))
        return true;
    /* Rows can start with # too, as colours and ticket numbers do. */
    bool comment = is_comment(line, names) &&
                   (other_width || line->prose || !sample_count_typed(header->sample, number));
    /* Just above rows of text, a comment with as many cells is more likely their header. */
    bool names_them = number + 1 == header->number && !closed && line->span == names->span;
    if (comment && ((line->prose && !names_them) || header->proven || (closed && other_width)))
        return true;
    if (is_sentence(line, names) && (header->proven || closed))
        return true;
    return closed && (line->span < names->span || (header->proven && other_width) || header->labelled);
}

/* Whether the lines are a small table with a header of its own, and not labels with their values. */
static bool hold_a_table(const Sample *sample, size_t count)
{
    size_t run = 0;
    for (size_t row = 1; row < count; row++) {
        const SampleRow *line = &sample->rows[row], *above = line - 1;
        bool alike =
            line->filled > 1 && line->span == above->span && !line->after_blank && *line->start != '#';
        run = alike && sample_count_typed(sample, row) ? run + 1 : 0;
        if (run && (line->span > KEY_AND_VALUE || sample_is_typed(sample, row, 0) || run > 3))
            return true;
    }
    return false;
}

/* A table of text has only its shape to tell it from titles: full lines of one width, of which none
 * but the first starts with a word such as Author. */
size_t title_find_table(const Sample *sample, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        const SampleRow *names = &sample->rows[first];
        bool table = names->filled > 1 && names->filled == names->span;
        for (end = first; end < count && (end == first || (sample->rows[end].span == names->span &&
                                                           !sample->rows[end].after_blank));
             end++) {
            const SampleRow *line = &sample->rows[end];
            table = table && !line->prose && *line->start != '#' && !sample_count_typed(sample, end) &&
                    (end == first || !words_describe_file(sample_cell(sample, end, 0)));
        }
        if (table && end - first > 1)
            return first;
    }
    return count;
}

/* Whether it is as likely that this is a table of one column, some of whose values hold the separator. */
static bool may_be_one_column(const Header *header)
{
    size_t below = header->sample->count - header->number;
    if (header->proven || (header->row->after_blank && below > 1))
        return false;
    return below < header->number || (header->row->prose && header->sample->rows[0].record.width == 1);
}

static bool holds(const Sample *sample, size_t row, Cell value)
{
    for (size_t column = 0; column < MIN(sample->rows[row].span, COMPARED_COLUMNS); column++)
        if (csv_same_text(sample_cell(sample, row, column), value))
            return true;
    return false;
}

/* Values recur, but names don't, unless a whole header does. */
static bool recurs_below(const Sample *sample, size_t number)
{
    for (size_t row = number + 1; row < sample->count; row++) {
        size_t names = 0, found = 0;
        for (size_t column = 0; column < MIN(sample->rows[number].span, COMPARED_COLUMNS); column++) {
            Cell name = sample_cell(sample, number, column);
            names += name.length > 0;
            found += name.length && holds(sample, row, name);
        }
        if (found && found < names)
            return true;
    }
    return false;
}

/* Without a typed column or a blank line, only the look of the rows tells a header from one of them. */
static bool may_be_a_row(const Header *header)
{
    const Sample *sample = header->sample;
    if (header->proven || header->row->after_blank)
        return false;
    bool lists = sample->rows[0].record.width == 1;
    for (size_t row = header->number + 1; lists && row < sample->count; row++)
        if (sample->rows[row].record.width != header->row->record.width && sample->rows[row].filled > 1)
            return true;
    return recurs_below(sample, header->number);
}

static bool is_header_after_titles(const Sample *sample, size_t number)
{
    const SampleRow *row = &sample->rows[number], *above = row - 1;
    bool apart = row->after_blank || above->filled <= 1 || is_comment(above, row) ||
                 is_sentence(above, row) || names_groups(sample, number);
    if (!apart || row->filled < 2 || first_row_judge(sample, number) != FIRST_ROW_NAMES ||
        !sample_fits_header(sample, number))
        return false;
    Header header = {sample, number, row, .proven = sample_heads_types(sample, number)};
    header.labelled = row->after_blank && are_labelled_values(&header);
    bool closed = false;
    for (size_t line = number; line-- > 0;) {
        closed |= sample->rows[line + 1].after_blank;
        if (!is_title(&header, line, closed))
            return false;
    }
    return !may_be_one_column(&header) && !may_be_a_row(&header) && !hold_a_table(sample, number);
}

size_t title_count(const Sample *sample)
{
    for (size_t number = sample->count; number-- > 1;)
        if (is_header_after_titles(sample, number))
            return number;
    return 0;
}

size_t title_count_comments(const Sample *sample)
{
    size_t count = 0;
    while (count < sample->count && *sample->rows[count].start == '#')
        count++;
    if (!count || count == sample->count)
        return 0;
    size_t width = sample_usual_width(sample, count);
    if (width == 1) /* `# of items` may be the name, and `#ff0000` a value */
        return sample->rows[0].start[1] == ' ' && sample_heads_types(sample, count) ? count : 0;
    /* The last of them may be the header, as NumPy writes it. */
    const SampleRow *last = &sample->rows[count - 1];
    bool alike = last->record.width == width ||
                 (last->span > 1 && last->span == last[1].span && sample_is_text(sample, count));
    if (alike && !(last->prose && sample_heads_types(sample, count)))
        return 0;
    for (size_t row = 0; row < count; row++)
        if (sample->rows[row].record.width == width && !sample->rows[row].remark)
            return 0;
    return count;
}
