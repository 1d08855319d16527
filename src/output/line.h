/* What the writers of text lines share: room in the output, and runs of columns that are the same on every
 * row of a batch, which are written once and then copied. */
#pragma once

#include "base/lanes.h"
#include "output/writer.h"

/* The output buffer's ends, kept in registers. */
typedef struct {
    Buffer *buffer;
    char *at, *limit;
} Line;

static inline Line line_begin(Buffer *out)
{
    char *at = buffer_reserve(out, 0);
    return (Line){out, at, out->data + out->capacity};
}

/* After this, `more` bytes and the slack may be written. */
static inline void line_reserve(Line *line, size_t more)
{
    if (G_UNLIKELY((ptrdiff_t)more > line->limit - line->at)) {
        buffer_commit(line->buffer, line->at);
        buffer_reserve(line->buffer, more);
        *line = line_begin(line->buffer);
    }
}

static inline void line_copy(Line *line, const char *text, size_t length)
{
    line_reserve(line, length + 1);
    line->at = copy_with_slack(line->at, text, length);
}

static inline void line_end(Line *line)
{
    buffer_commit(line->buffer, line->at);
}

/* Where the constant columns at the end of a batch begin. */
static inline size_t line_constant_tail(const Batch *batch)
{
    size_t start = batch->width;
    while (start && !batch->columns[start - 1].stride)
        start--;
    return start;
}

/* Whether `special`, which marks bytes among 16, marks any of the cell's. */
static inline bool line_has_special(const Cell *cell, Lanes (*special)(Lanes))
{
    size_t done = 0;
    for (; done + LANES < cell->length; done += LANES)
        if (lanes_bits(special(lanes_load(cell->data + done))))
            return true;
    return lanes_bits(special(lanes_load(cell->data + done))) & ((1U << (cell->length - done)) - 1);
}

/* The state of every text writer. */
struct Writer {
    const Schema *schema;
    TypeKind *kinds;
    Buffer tail;  /* the constant columns of the batch, and the line end */
    Buffer names; /* data.jsonl: what comes before each value, end to end */
    size_t *name_offsets;
};

Writer *line_writer_open(const Schema *schema);
void line_writer_close(Writer *writer);

/* Writes a row's cells from one column up to another, each with a separator after it. */
typedef void WriteCells(Line *line, const TypeKind *kinds, const Column *columns, size_t row, size_t from,
                        size_t to);

/* `whole_rows` is NULL, or the batch's `csv_rows`. */
G_ALWAYS_INLINE static inline void line_write_rows(Writer *writer, const Batch *batch, const Cell *whole_rows,
                                                   WriteCells *write_cells, Buffer *out)
{
    const TypeKind *kinds = writer->kinds;
    const Column *columns = batch->columns;
    size_t covered = whole_rows ? batch->csv_width : 0, varying = MAX(line_constant_tail(batch), covered);
    writer->tail.length = 0;
    Line line = line_begin(&writer->tail);
    write_cells(&line, kinds, columns, 0, varying, batch->width);
    line_end(&line);

    const char *tail = writer->tail.data;
    size_t tail_length = writer->tail.length, rows = batch->width ? batch->rows : 0;
    line = line_begin(out);
    for (size_t row = 0; row < rows; row++) {
        size_t from = 0;
        if (whole_rows && !cell_is_null(&whole_rows[row])) {
            line_copy(&line, whole_rows[row].data, whole_rows[row].length);
            *line.at++ = ',';
            from = covered;
        }
        write_cells(&line, kinds, columns, row, from, varying);
        line_copy(&line, tail, tail_length);
        line.at[-1] = '\n';
    }
    line_end(&line);
}
