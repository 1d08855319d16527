/* A sheet's reader: the CSV reader on the sheet's text, and each cell's type put back. */
#include "format/formats.h"
#include "format/xlsx/fields.h"
#include "format/xlsx/sheet.h"

#include <inttypes.h>

typedef struct {
    Reader base;
    Reader *csv;
    ReaderRequest request;
    ReaderOptions options;
    Buffer cells, columns, lines;
} SheetReader;

static void take_over(SheetReader *reader)
{
    reader->base.layout = reader->csv->layout;
    reader_take_notes(&reader->base, reader->csv);
}

static bool reject_row(const SheetReader *reader, const Cell *row, size_t width, size_t fault, uint64_t line,
                       GError **error)
{
    const ReaderRequest *request = &reader->request;
    g_autofree char *cause = g_strndup(row[fault].data, row[fault].length);
    g_auto(Buffer) text = {0};
    for (size_t i = 0; i < width; i++) {
        buffer_append(&text, row[i].data, i == fault ? 0 : row[i].length);
        buffer_append_byte(&text, ',');
    }
    return (request->reject && request->reject(request->data, line, cause, text.data, text.length - 1)) ||
           fail(error, ERROR_BAD_DATA, "line %" PRIu64 ": %s", line, cause);
}

/* Returns the first column with a fault, or else the width. */
static size_t restore_row(const Batch *batch, size_t row, const char *null, Cell *cells)
{
    size_t fault = batch->width;
    for (size_t i = 0; i < batch->width; i++) {
        Cell *cell = &cells[i];
        *cell = *column_cell(&batch->columns[i], row);
        if (!field_restore(cell))
            fault = MIN(fault, i);
        else if (null && cell->length == strlen(null) && memcmp(cell->data, null, cell->length) == 0)
            *cell = cell_null();
    }
    return fault;
}

static bool restore_rows(SheetReader *reader, const Batch *read, Batch *batch, GError **error)
{
    size_t width = read->width;
    Cell *cells = (Cell *)buffer_reserve(&reader->cells, read->rows * width * sizeof *cells);
    Column *columns = (Column *)buffer_reserve(&reader->columns, width * sizeof *columns);
    uint64_t *lines = (uint64_t *)buffer_reserve(&reader->lines, read->rows * sizeof *lines);
    *batch = (Batch){.width = width, .columns = columns, .lines = lines};
    for (size_t i = 0; i < width; i++)
        columns[i] = (Column){cells + i, .stride = width};
    for (size_t row = 0; row < read->rows; row++) {
        Cell *own = cells + batch->rows * width;
        size_t fault = restore_row(read, row, reader->options.null, own);
        if (fault == width)
            lines[batch->rows++] = read->lines[row];
        else if (!reject_row(reader, own, width, fault, read->lines[row], error))
            return false;
    }
    return true;
}

static bool next_batch(Reader *base, Batch *batch, GError **error)
{
    SheetReader *reader = (SheetReader *)base;
    Batch read;
    do {
        if (!reader_next(reader->csv, &read, error) || !restore_rows(reader, &read, batch, error))
            return false;
    } while (read.rows && !batch->rows);
    take_over(reader);
    return true;
}

static void close_reader(Reader *base)
{
    SheetReader *reader = (SheetReader *)base;
    g_clear_pointer(&reader->csv, reader_close);
    buffer_clear(&reader->cells);
    buffer_clear(&reader->columns);
    buffer_clear(&reader->lines);
    g_free(reader);
}

/* The settings that say how text is written are not about the text that we write ourselves. */
static ReaderOptions options_for_sheet(ReaderOptions options)
{
    options.delimiter = (char *)",";
    options.quote = (char *)"\"";
    options.escape = (char *)"";
    options.record_delimiter = NULL;
    options.unescape = CHOICE_NO;
    options.trim = options.trim == CHOICE_AUTO ? CHOICE_NO : options.trim;
    return options;
}

Reader *sheet_reader_open(const SheetPlace *place, const ReaderRequest *request, GError **error)
{
    static const ReaderClass class = {next_batch, close_reader};
    SheetReader *reader = g_new(SheetReader, 1);
    *reader = (SheetReader){.base = {.class = &class, .rows = -1},
                            .request = *request,
                            .options = options_for_sheet(*request->options)};
    g_autoptr(Reader) base = &reader->base;
    reader->request.options = &reader->options;
    Source *source = sheet_source_open(place, &reader->request, error);
    if (!source || !(reader->csv = csv_reader_open(source, &reader->request, error)))
        return NULL;
    for (size_t i = 0; i < reader->csv->schema.count; i++) {
        g_autofree char *text = g_strdup(reader->csv->schema.fields[i].name);
        Cell cell = {text, (uint32_t)strlen(text), 0};
        g_autofree char *name = field_restore(&cell) ? g_strndup(cell.data, cell.length) : g_strdup("");
        schema_add(&base->schema, g_strstrip(name), (Type){0});
    }
    take_over(reader);
    base->layout.format = FORMAT_CSV;
    g_strlcpy(base->layout.compression, SHEET_PACKING, sizeof base->layout.compression);
    reader->csv->layout = base->layout;
    return g_steal_pointer(&base);
}
