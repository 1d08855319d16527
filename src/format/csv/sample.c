/* Taking a sample of rows, and telling words from values in it. */
#include "format/csv/sample.h"

#include "base/number.h"
#include "model/spelled.h"
#include "model/value.h"

/* A sample is full at any of these. Comments and lines of one field count for less, to see past a long
 * preamble. */
#define SPLIT_ROWS 48
#define ALL_ROWS 1000
#define ALL_CELLS (4 * (size_t)LIMIT_COLUMNS)

#define EVIDENCE_ROWS 20

static CsvStatus split_row(Sample *sample, Text text, SampleRow *row)
{
    row->first_cell = sample->cell_memory.length / sizeof(Cell);
    for (size_t capacity = 128;; capacity = MIN(row->record.width, LIMIT_COLUMNS)) {
        Cell *cells = (Cell *)buffer_reserve(&sample->cell_memory, capacity * sizeof(Cell));
        CsvStatus status = csv_split(&sample->dialect, text, cells, capacity, &sample->arena, &row->record);
        if (status != CSV_RECORD || MIN(row->record.width, LIMIT_COLUMNS) <= capacity)
            return status;
    }
}

static void describe_row(Sample *sample, SampleRow *row)
{
    const Cell *cells = (const Cell *)sample->cell_memory.data + row->first_cell;
    size_t stored = MIN(row->record.width, LIMIT_COLUMNS);
    row->prose = stored > 1 && !(row->record.quirks & QUIRK_QUOTES);
    for (size_t i = 0; i < stored; i++) {
        if (cells[i].length) {
            row->filled++;
            row->span = i + 1;
        }
        /* Unescaped cells are not in the text, so the byte before them is not theirs to look at. */
        row->prose = row->prose && !sample->dialect.escape &&
                     (!i || cells[i].data[-1] == ' ' || *cells[i].data == ' ');
    }
    sample->cell_memory.length += stored * sizeof(Cell);
}

void sample_take(Sample *sample, const CsvDialect *dialect, Text text)
{
    *sample = (Sample){.dialect = *dialect};
    csv_dialect_prepare(&sample->dialect);
    SampleRow row = {0};
    for (size_t split = 0; split < SPLIT_ROWS && sample->count < ALL_ROWS && row.first_cell < ALL_CELLS;) {
        CsvStatus status = text.start < text.end ? split_row(sample, text, &row) : CSV_UNFINISHED;
        if (status == CSV_UNFINISHED || status == CSV_IN_QUOTES) {
            sample->exhausted = !text.final;
            sample->in_quotes = status == CSV_IN_QUOTES;
            break;
        }
        bool blank = csv_is_blank(&sample->dialect, text.start, row.record.end);
        if (!blank) {
            row.start = text.start;
            describe_row(sample, &row);
            buffer_append(&sample->row_memory, &row, sizeof row);
            sample->count++;
            split += row.record.width > 1 && *row.start != '#';
        }
        text.start = row.record.next;
        row = (SampleRow){.line = row.line + 1 + row.record.breaks,
                          .blanks = row.blanks + blank,
                          .first_cell = row.first_cell,
                          .after_blank = blank};
    }
    sample->rows = (const SampleRow *)sample->row_memory.data;
}

void sample_clear(Sample *sample)
{
    buffer_clear(&sample->row_memory);
    buffer_clear(&sample->cell_memory);
    arena_clear(&sample->arena);
}

static const Cell *cells_of(const Sample *sample, size_t row)
{
    return (const Cell *)sample->cell_memory.data + sample->rows[row].first_cell;
}

Cell sample_cell(const Sample *sample, size_t row, size_t column)
{
    return row < sample->count && column < sample->rows[row].span ? cells_of(sample, row)[column]
                                                                  : cell_null();
}

bool sample_is_typed(const Sample *sample, size_t row, size_t column)
{
    Cell cell = sample_cell(sample, row, column);
    return cell.length && value_looks_typed(cell.data, cell.length);
}

size_t sample_count_typed(const Sample *sample, size_t row)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->rows[row].span; i++)
        count += sample_is_typed(sample, row, i);
    return count;
}

size_t sample_usual_width(const Sample *sample, size_t from)
{
    size_t usual = 0, most = 0;
    for (size_t row = from; row < sample->count; row++) {
        size_t width = sample->rows[row].record.width, count = 0;
        if (width == usual || !width)
            continue;
        for (size_t other = row; other < sample->count; other++)
            count += sample->rows[other].record.width == width;
        if (count > most) {
            most = count;
            usual = width;
        }
    }
    return usual;
}

/* 0 if the cell is no year. */
static int year_in(const Sample *sample, size_t row, size_t column)
{
    Cell cell = sample_cell(sample, row, column);
    int64_t year;
    return cell.length == 4 && number_parse_int(cell.data, 4, &year) && year >= 1500 && year < 2500
               ? (int)year
               : 0;
}

/* With more years below it, such as in the columns `from` and `to`, a run is data after all. */
static bool is_in_run_of_years(const Sample *sample, size_t row, size_t column)
{
    int year = year_in(sample, row, column);
    if (!year)
        return false;
    size_t other = abs(year_in(sample, row, column + 1) - year) == 1 || !column ? column + 1 : column - 1;
    if (abs(year_in(sample, row, other) - year) != 1)
        return false;
    for (size_t below = row + 1; below < sample->count; below++)
        if (abs(year_in(sample, below, column) - year) > 100 ||
            abs(year_in(sample, below, other) - year) > 100)
            return true;
    return row + 1 == sample->count;
}

/* Such as 25%, $12.50, 10.0.0.1 or a UUID: a string, but no word. */
static bool is_figure(const Sample *sample, size_t row, size_t column)
{
    Cell cell = sample_cell(sample, row, column);
    char uuid[37] = "";
    if (cell.length == sizeof uuid - 1 && g_uuid_string_is_valid(memcpy(uuid, cell.data, cell.length)))
        return true;
    bool digits = false;
    for (const char *at = cell.data; at < cell.data + cell.length; at = g_utf8_next_char(at)) {
        if (g_unichar_isalpha(g_utf8_get_char(at)))
            return false;
        digits |= g_ascii_isdigit(*at);
    }
    return digits && !sample_is_typed(sample, row, column);
}

bool sample_is_text(const Sample *sample, size_t row)
{
    const SampleRow *described = &sample->rows[row];
    const Cell *cells = cells_of(sample, row);
    for (size_t i = 0; i < MIN(described->record.width, LIMIT_COLUMNS); i++) {
        if (cell_is_null(&cells[i]) && text_starts_with(cells[i].data, described->record.end, "\\N", 2))
            return false;
        if (sample_is_typed(sample, row, i) && !is_in_run_of_years(sample, row, i))
            return false;
        if (is_figure(sample, row, i) && is_figure(sample, row + 1, i)) /* above numbers, 25% is a name */
            return false;
    }
    return described->record.width;
}

static bool holds_nothing(Cell cell)
{
    return spelled_blank(cell.data, cell.length);
}

bool sample_is_word(const Sample *sample, size_t row, size_t column)
{
    return !holds_nothing(sample_cell(sample, row, column)) && !sample_is_typed(sample, row, column);
}

bool sample_heads_typed_column(const Sample *sample, size_t row, size_t column)
{
    if (!sample_is_word(sample, row, column))
        return false;
    bool typed = false;
    for (size_t below = row + 1; below < MIN(sample->count, row + 1 + EVIDENCE_ROWS); below++) {
        if (sample->rows[below].record.width < sample->rows[row].span ||
            holds_nothing(sample_cell(sample, below, column)))
            continue;
        if (!sample_is_typed(sample, below, column))
            return false;
        typed = true;
    }
    return typed;
}

bool sample_heads_types(const Sample *sample, size_t row)
{
    for (size_t i = 0; i < sample->rows[row].span; i++)
        if (sample_heads_typed_column(sample, row, i))
            return true;
    return false;
}

bool sample_fits_header(const Sample *sample, size_t header)
{
    const SampleRow *names = &sample->rows[header];
    size_t usual = sample_usual_width(sample, header + 1);
    if (!usual || usual == names->record.width)
        return true;
    /* An unquoted separator in a value also widens a row, but hardly every row alike. */
    for (size_t row = header + 1; row < sample->count; row++)
        if (sample->rows[row].span > names->span ||
            (usual > names->record.width && sample->rows[row].record.width != usual))
            return false;
    return usual >= names->span;
}
