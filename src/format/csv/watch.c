/* Rows that look like totals or headers. */
#include "format/csv/watch.h"

#include "model/spelled.h"

#define BOM "\xef\xbb\xbf"
#define BOM_LENGTH 3

static bool is_total(const Cell *label)
{
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum",
                                         "summe", "gesamt", "totale", "totaal",      "Итого",
                                         "合计",  "总计",   "合計"};
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        if (spelled_is(label->data, label->length, labels[i]))
            return true;
    return false;
}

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

/* Every row passes through here, so one byte of one cell rules most of them out. */
static size_t find_header(const Schema *names, const CsvRows *rows, size_t from)
{
    size_t key = names->count - 1;
    while (key && !*names->fields[key].name)
        key--;
    char initial = *names->fields[key].name;
    for (size_t row = from; row < rows->count; row++) {
        const Cell *cells = rows->cells + row * rows->width;
        char found = *cells[key].data;
        if (G_UNLIKELY((found == initial) | (found == ' ') | (found == *BOM)) && is_header(names, cells))
            return row;
    }
    return rows->count;
}

void csv_watch_drop_headers(CsvWatch *watch, Reader *reader, CsvRows *rows)
{
    size_t kept = find_header(&reader->schema, rows, 0);
    if (kept == rows->count)
        return;
    for (size_t from = kept + 1, to; from < rows->count; from = to + 1) {
        to = find_header(&reader->schema, rows, from);
        memmove(rows->cells + kept * rows->width, rows->cells + from * rows->width,
                (to - from) * rows->width * sizeof *rows->cells);
        memmove(rows->texts + kept, rows->texts + from, (to - from) * sizeof *rows->texts);
        memmove(rows->lines + kept, rows->lines + from, (to - from) * sizeof *rows->lines);
        kept += to - from;
    }
    rows->count = kept;
    rows->quirks |= QUIRK_IRREGULAR_ROWS;
    if (!watch->repeats_header)
        reader_note(reader, "rows that repeat the header, as if files were joined, are skipped");
    watch->repeats_header = true;
}

void csv_watch_batch(CsvWatch *watch, const Batch *batch)
{
    if (batch->rows && batch->width > 1)
        watch->ends_with_total = is_total(column_cell(&batch->columns[0], batch->rows - 1));
}

void csv_watch_finish(CsvWatch *watch, Reader *reader)
{
    if (watch->ends_with_total)
        reader_note(reader, "the last row looks like a total; it is read like the others");
    watch->ends_with_total = false;
}
