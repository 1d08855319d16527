/* Finding headers among the rows. */
#include "format/csv/rules/repeats.h"

#include "format/csv/rules/names.h"
#include "model/spelled.h"

#define BOM "\xef\xbb\xbf"
#define BOM_LENGTH 3

/* The byte-order mark of a joined file stays in its first cell, and keeps the quotes there too. */
static bool is_name(Cell cell, const char *name, bool first)
{
    const char *text = cell.data;
    size_t length = cell.length;
    if (first && length >= BOM_LENGTH && memcmp(text, BOM, BOM_LENGTH) == 0) {
        bool quoted = length >= BOM_LENGTH + 2 && text[BOM_LENGTH] == '"' && text[length - 1] == '"';
        text += BOM_LENGTH + quoted;
        length -= BOM_LENGTH + 2 * (size_t)quoted;
    }
    spelled_trim(&text, &length);
    return length == strlen(name) && memcmp(text, name, length) == 0;
}

static bool is_header(const Schema *names, const Cell *cells)
{
    for (size_t i = 0; i < names->count; i++)
        if (!is_name(cells[i], names->fields[i].name, i == 0))
            return false;
    return true;
}

/* In a column of figures any word stands out. Among text, only the header's own names do. */
static void choose_key(HeaderRepeats *repeats, const CsvPlan *plan, const Schema *names)
{
    uint32_t figures = plan->traits.figures;
    size_t key = figures ? (size_t)__builtin_ctz(figures) : names->count - 1;
    while (!figures && key && !*names->fields[key].name)
        key--;
    uint64_t *lengths = repeats->lengths = g_new0(uint64_t, 256);
    repeats->key = key;
    if (figures)
        memset(lengths + 'A', 0xff, (256 - 'A') * sizeof *lengths);
    lengths['N'] &= ~(uint64_t)0x1c; /* NA, N/A, NaN, NULL and None */
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->fields[i].name;
        lengths[(uint8_t)g_ascii_tolower(*name)] |= (uint64_t)1 << strlen(name) % 64;
        lengths[(uint8_t)g_ascii_toupper(*name)] |= (uint64_t)1 << strlen(name) % 64;
    }
    repeats->initial = *names->fields[key].name;
    lengths[' '] = lengths[(uint8_t)*BOM] = UINT64_MAX;
    /* An empty cell has no first byte. */
    for (size_t byte = 0; !*names->fields[key].name && byte < 256; byte++)
        lengths[byte] |= 1;
}

/* Every row passes through here. */
static size_t find_candidate(const HeaderRepeats *repeats, const CsvRows *rows, size_t from)
{
    const uint64_t *lengths = repeats->lengths;
    const char initial = repeats->initial;
    const Cell *cell = csv_row(rows, from) + repeats->key, *end = csv_row(rows, rows->count);
    for (const size_t width = rows->width; cell < end; cell += width, from++)
        if (G_UNLIKELY(lengths[(uint8_t)*cell->data] >> cell->length % 64 & 1) ||
            G_UNLIKELY(*cell->data == initial && cell->length &&
                       (uint8_t)cell->data[cell->length - 1] <= ' '))
            break;
    return from;
}

uint64_t repeats_hash(uint64_t hash, Cell cell)
{
    size_t length = cell.length;
    spelled_trim(&cell.data, &length);
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)cell.data[i]) * 0x100000001b3 + length;
    return hash;
}

/* Returns the row after those that go on with the header. */
static size_t drop_rest_of_header(HeaderRepeats *repeats, const CsvPlan *plan, CsvRows *rows, size_t row)
{
    while (repeats->expected && row < rows->count) {
        uint64_t hash = 0;
        for (size_t i = 0; i < rows->width; i++)
            hash = repeats_hash(hash, csv_row(rows, row)[i]);
        if (hash == plan->header_rows[plan->header_row_count - repeats->expected--])
            rows->lines[row++] = 0;
        else
            repeats->expected = 0;
    }
    return row;
}

bool repeats_drop(HeaderRepeats *repeats, const CsvPlan *plan, Reader *reader, CsvRows *rows, GError **error)
{
    if (!repeats->lengths)
        choose_key(repeats, plan, &reader->schema);
    size_t row = drop_rest_of_header(repeats, plan, rows, 0);
    bool dropped = row;
    while ((row = find_candidate(repeats, rows, row)) < rows->count) {
        if (is_header(&reader->schema, csv_row(rows, row))) {
            rows->lines[row] = 0;
            repeats->expected = plan->header_row_count;
            dropped = true;
        } else if (plan->refuses_tables &&
                   !names_check_row(plan, rows, row, repeats->key, &reader->schema, error)) {
            return false;
        }
        row = drop_rest_of_header(repeats, plan, rows, row + 1);
    }
    if (!dropped)
        return true;
    csv_rows_close_gaps(rows);
    rows->quirks |= QUIRK_IRREGULAR_ROWS;
    if (!repeats->noted)
        reader_note(reader, "rows that repeat the header, as if files were joined, are skipped");
    repeats->noted = true;
    return true;
}
