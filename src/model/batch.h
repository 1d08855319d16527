/* Rows on their way from a reader to a writer.
 *
 * Every value is text, or stands for text (see model/numbers.h). In a column with a declared type it is the
 * value's canonical text, which is what data.csv holds before quoting: true, -12, 10.10, NaN, 2024-01-31
 * 13:05:00.25+00:00, \x00ff, or compact JSON. In a column of TYPE_NONE it is the text as written, with quotes
 * and escapes removed. So numbers in text are never converted, a dictionary entry is formatted once, and one
 * writer serves every format.
 *
 * A batch borrows all that it points at, until the next call on its reader. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Readers aim at this many cells, and at most BATCH_BYTES of text, so that a batch stays in the CPU's cache.
 */
#define BATCH_CELLS 8192
#define BATCH_BYTES (256 * 1024)

enum {
    CELL_NULL = 1 << 0, /* its length is 0 */
    /* The text is known to hold no comma, quote, CR or LF, so the CSV writer needn't look. Only a hint. */
    CELL_CSV_PLAIN = 1 << 1,
    /* The next four are for columns of TYPE_NONE, and at most one is set. */
    CELL_JSON_STRING = 1 << 2,  /* may become a date or time, but never a number or a boolean */
    CELL_JSON_LITERAL = 1 << 3, /* a JSON number, true or false */
    CELL_JSON_NESTED = 1 << 4,  /* an object or array, as compact JSON */
    CELL_TEXT = 1 << 5,         /* with CELL_JSON_STRING: nor a date or time, unless a setting says so */
    CELL_NUMBER = 1 << 6,       /* see model/numbers.h, which uses the bits above it too */
};

/* In text, the flags from this bit on may hold the cell's place in a dictionary, from 1. Only a hint. */
#define CELL_PLACE_SHIFT 16

/* `data` is valid UTF-8, is never NULL, and has BUFFER_SLACK readable bytes after its end. */
typedef struct {
    const char *data;
    uint32_t length;
    uint32_t flags;
} Cell;

extern const char cell_no_text[BUFFER_SLACK];
extern const char cell_boolean_text[2][8 + BUFFER_SLACK];

static inline Cell cell_null(void)
{
    return (Cell){cell_no_text, 0, CELL_NULL | CELL_CSV_PLAIN};
}

static inline Cell cell_boolean(bool value)
{
    return (Cell){cell_boolean_text[value], value ? 4 : 5, CELL_CSV_PLAIN};
}

static inline Cell cell_span(const char *start, const char *end, uint32_t flags)
{
    return (Cell){start, (uint32_t)(end - start), flags};
}

static inline bool cell_is_null(const Cell *cell)
{
    return cell->flags & CELL_NULL;
}

/* Eight bytes, perhaps of its slack, as a number that sorts as they do. */
static inline uint64_t cell_first_bytes(const Cell *cell)
{
    uint64_t word;
    memcpy(&word, cell->data, sizeof word);
    return GUINT64_FROM_BE(word);
}

/* Row r is cells[r * stride]: stride 1 for a columnar reader, the width for a row-wise one, 0 for a constant.
 */
typedef struct {
    const Cell *cells;
    size_t stride;
    /* Unless it is 0, names the dictionary of those cells that have a place. No other has that name. */
    uint64_t dictionary;
} Column;

static inline const Cell *column_cell(const Column *column, size_t row)
{
    return &column->cells[row * column->stride];
}

typedef struct {
    size_t rows;
    size_t width;
    const Column *columns;
    /* For messages: the line on which each row starts. Without it, row r is the object's row first_row + r,
     * counted from 0, which is also what position deletes go by. */
    const uint64_t *lines;
    uint64_t first_row;
    /* Optional, one per row. Unless it is CELL_NULL, the row's text without its line end, which is exactly
     * what data.csv would hold for its first `csv_width` cells if all were strings. */
    const Cell *csv_rows;
    size_t csv_width;
    /* Optional: each row's place in the object, from 0, where rows before it have been left out. */
    const uint64_t *positions;
} Batch;

static inline uint64_t batch_position(const Batch *batch, size_t row)
{
    return batch->positions ? batch->positions[row] : batch->first_row + row;
}

/* How many rows a batch of this width should have. */
static inline size_t batch_rows_for(size_t width)
{
    return CLAMP(BATCH_CELLS / MAX(width, 1), 16, 2048);
}

/* "line 12" or "row 12", for a message. */
char *batch_place(const Batch *batch, size_t row);
