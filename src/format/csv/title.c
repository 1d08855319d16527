/* A row that is taken for a title is lost, so each title line needs a reason, and a header has to follow.
 * Where there is doubt the lines stay rows: they then either fit, or are reported as bad. */
#include "format/csv/title.h"

#define KEY_AND_VALUE 2

/* A row that may be the header, and what is known about it. */
typedef struct {
    const Sample *sample;
    size_t number;
    const SampleRow *row;
    bool proven; /* it heads a typed column */
} Header;

static bool is_comment(const SampleRow *line, const SampleRow *header)
{
    return *line->start == '#' && *header->start != '#';
}

static bool is_sentence(const SampleRow *line, const SampleRow *header)
{
    return line->prose && !header->prose;
}

/* Such as "Exported,2024-01-31" above a table of two columns, whose first column holds no words. */
static bool are_labelled_values(const Header *header)
{
    size_t typed = 0;
    for (size_t row = 0; row < header->number; row++) {
        if (sample_is_typed(header->sample, row, 0) || header->sample->rows[row].span > KEY_AND_VALUE)
            return false;
        typed += sample_is_typed(header->sample, row, 1);
    }
    return typed && sample_heads_typed_column(header->sample, header->number, 0);
}

/* `closed` says that a blank line lies between the line and the header. */
static bool is_title(const Header *header, size_t number, bool closed)
{
    const SampleRow *line = &header->sample->rows[number], *names = header->row;
    bool other_width = line->record.width != names->record.width;
    if (!line->record.width)
        return false;
    if (line->filled <= 1) /* spreadsheets pad it with separators, and then it could be a row, or ",name" */
        return other_width || closed || header->proven ||
               (names->record.width > 2 && !sample_count_typed(header->sample, number));
    /* Rows can start with # too, as colours and ticket numbers do. */
    bool comment = is_comment(line, names) &&
                   (other_width || line->prose || !sample_count_typed(header->sample, number));
    if (comment && line->prose)
        return true;
    if ((comment || is_sentence(line, names)) && (header->proven || (closed && other_width)))
        return true;
    return closed &&
           (line->span < names->span || (header->proven && (other_width || are_labelled_values(header))));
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

/* Whether it is as likely that this is a table of one column, some of whose values hold the separator. */
static bool may_be_one_column(const Header *header)
{
    size_t below = header->sample->count - header->number;
    if (header->proven || (header->row->after_blank && below > 1))
        return false;
    return below < header->number || (header->row->prose && header->sample->rows[0].record.width == 1);
}

static bool is_header_after_titles(const Sample *sample, size_t number)
{
    const SampleRow *row = &sample->rows[number], *above = row - 1;
    bool apart = row->after_blank || above->filled <= 1 || is_comment(above, row) || is_sentence(above, row);
    if (!apart || row->filled < 2 || !sample_is_text(sample, number) || !sample_fits_header(sample, number))
        return false;
    Header header = {sample, number, row, sample_heads_types(sample, number)};
    bool closed = false;
    for (size_t line = number; line-- > 0;) {
        closed |= sample->rows[line + 1].after_blank;
        if (!is_title(&header, line, closed))
            return false;
    }
    return !may_be_one_column(&header) && !hold_a_table(sample, number);
}

size_t title_count(const Sample *sample)
{
    for (size_t number = sample->count; number-- > 1;)
        if (is_header_after_titles(sample, number))
            return number;
    return 0;
}
