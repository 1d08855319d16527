/* data.csv. */
#include "output/csv.h"

#include "output/line.h"

static inline bool needs_quotes(const Cell *cell)
{
    if (!cell->length)
        return !cell_is_null(cell);
    char first = cell->data[0], last = cell->data[cell->length - 1];
    if (G_UNLIKELY((first == ' ') | (last == ' ') | (first == '\\')) &&
        (first == ' ' || last == ' ' || (cell->length == 2 && (last == 'N' || last == '.'))))
        return true;
    return !(cell->flags & CELL_CSV_PLAIN) && line_has_special(cell, lanes_csv_special);
}

static char *write_quoted(char *out, Cell cell)
{
    *out++ = '"';
    const char *in = cell.data, *end = in + cell.length;
    while (in < end) {
        Lanes bytes = lanes_load(in);
        memcpy(out, &bytes, LANES);
        size_t left = MIN((size_t)(end - in), LANES);
        size_t plain = (size_t)__builtin_ctz(lanes_bits((Lanes)(bytes == '"')) | 1U << left);
        size_t quote = plain < left;
        out[plain + 1] = '"';
        in += plain + quote;
        out += plain + 2 * quote;
    }
    *out++ = '"';
    return out;
}

/* Each cell with a comma after it. */
G_ALWAYS_INLINE static inline void write_cells(Line *line, const TypeKind *kinds, const Column *columns,
                                               size_t row, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        const Cell cell = *column_cell(&columns[i], row);
        line_reserve(line, 2 * (size_t)cell.length + 4);
        if (kinds[i] >= TYPE_JSON && needs_quotes(&cell))
            line->at = write_quoted(line->at, cell);
        else
            line->at = copy_with_slack(line->at, cell.data, cell.length);
        *line->at++ = ',';
    }
}

static bool write_batch(Writer *writer, const Batch *batch, Buffer *out, GError **error G_GNUC_UNUSED)
{
    line_write_rows(writer, batch, batch->csv_rows, write_cells, out);
    return true;
}

void csv_append_field(Buffer *out, const char *text)
{
    if (!text)
        return;
    g_auto(Buffer) padded = {0};
    buffer_append_text(&padded, text);
    memset(padded.data + padded.length, 0, BUFFER_SLACK);
    Cell cell = {padded.data, (uint32_t)padded.length, 0};
    if (needs_quotes(&cell))
        buffer_commit(out, write_quoted(buffer_reserve(out, 2 * padded.length + 2), cell));
    else
        buffer_append_text(out, text);
}

static void write_header(const Schema *schema, Buffer *out)
{
    for (size_t i = 0; i < schema->count; i++) {
        csv_append_field(out, schema->fields[i].name);
        buffer_append_byte(out, i + 1 < schema->count ? ',' : '\n');
    }
}

const WriterClass csv_writer = {
    .file_name = "data.csv",
    .styles = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
    .header = write_header,
    .open = line_writer_open,
    .write = write_batch,
    .close = line_writer_close,
};
