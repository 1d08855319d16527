/* Checks the fast CSV path against the portable parser, for the unit test and the fuzz target. */
#pragma once

#include "format/csv/scan.h"

static inline void assert_same_row(const CsvRows *rows, size_t row, const Cell *cells)
{
    for (size_t i = 0; i < rows->width; i++) {
        const Cell *fast = &rows->cells[row * rows->width + i];
        g_assert_cmpmem(fast->data, fast->length, cells[i].data, cells[i].length);
        g_assert_cmpuint(fast->flags, ==, cells[i].flags);
    }
}

/* Scans from the start of the text, and returns where that stopped. */
static inline const char *assert_same_run(const CsvDialect *dialect, Text text, SimdLevel level,
                                          CsvRows *rows)
{
    rows->count = rows->quirks = 0;
    uint64_t line = rows->next_line;
    uint32_t quirks = 0;
    const char *next = csv_scan(dialect, text, text.end, rows->capacity, level, rows);
    g_autofree Cell *cells = g_new(Cell, rows->width);
    for (size_t row = 0; row < rows->count; row++) {
        CsvRecord record;
        g_assert_cmpint(csv_split(dialect, text, cells, rows->width, &rows->arena, &record), ==, CSV_RECORD);
        g_assert_cmpuint(record.width, ==, rows->width);
        g_assert_false(csv_is_blank(dialect, text.start, record.end));
        assert_same_row(rows, row, cells);
        g_assert_cmpint(record.normal, ==, !cell_is_null(&rows->texts[row]));
        if (record.normal)
            g_assert_true(rows->texts[row].data == text.start &&
                          text.start + rows->texts[row].length == record.end);
        g_assert_cmpuint(rows->lines[row], ==, line);
        line += 1 + record.breaks;
        quirks |= record.quirks;
        text.start = record.next;
    }
    g_assert_true(next == text.start);
    g_assert_cmpuint(rows->next_line, ==, line);
    g_assert_cmphex(rows->quirks, ==, quirks & ~(uint32_t)QUIRK_PADDING); /* the reader sets that one */
    return next;
}

/* Returns how many rows the fast path gave. */
static inline size_t assert_twins_agree(const CsvDialect *dialect, const void *data, size_t length,
                                        size_t width, SimdLevel level)
{
    g_autofree char *copy = g_malloc(length + BUFFER_SLACK);
    memset(mempcpy(copy, data, length), '\n', BUFFER_SLACK);
    CsvRows rows;
    csv_rows_init(&rows, width, 300);
    size_t count = 0;
    for (Text text = {copy, copy + length, true}; text.start < text.end; count += rows.count) {
        text.start = assert_same_run(dialect, text, level, &rows);
        if (!rows.count)
            lines_find_end(NULL, text, &text.start);
    }
    csv_rows_clear(&rows);
    return count;
}
