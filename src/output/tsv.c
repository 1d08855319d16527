/* data.tsv: the text format of COPY and LOAD DATA. */
#include "output/line.h"

static inline Lanes forces_escape(Lanes bytes)
{
    return (Lanes)((bytes == '\\') | (bytes == '\t') | (bytes == '\n') | (bytes == '\r'));
}

static char *write_escaped(char *out, const Cell *cell)
{
    static const char letters[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    for (size_t i = 0; i < cell->length; i++) {
        char letter = letters[(unsigned char)cell->data[i]];
        if (letter)
            *out++ = '\\';
        *out++ = (char)(letter ?: cell->data[i]);
    }
    return out;
}

/* Each cell with a tab after it. */
G_ALWAYS_INLINE static inline void write_cells(Line *line, const TypeKind *kinds, const Column *columns,
                                               size_t row, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        const Cell cell = *column_cell(&columns[i], row);
        line_reserve(line, 2 * (size_t)cell.length + 4);
        if (cell_is_null(&cell))
            line->at = mempcpy(line->at, "\\N", 2);
        else if (kinds[i] == TYPE_BOOLEAN)
            *line->at++ = cell.length == 4 ? '1' : '0';
        else if (kinds[i] >= TYPE_BINARY && line_has_special(&cell, forces_escape))
            line->at = write_escaped(line->at, &cell);
        else
            line->at = copy_with_slack(line->at, cell.data, cell.length);
        *line->at++ = '\t';
    }
}

static bool write_batch(Writer *writer, const Batch *batch, Buffer *out, GError **error G_GNUC_UNUSED)
{
    line_write_rows(writer, batch, NULL, write_cells, out);
    return true;
}

const WriterClass tsv_writer = {
    .file_name = "data.tsv",
    .styles = {1, [TYPE_BOOLEAN] = 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
    .open = line_writer_open,
    .write = write_batch,
    .close = line_writer_close,
};
