/* Notes on rows that look like totals or headers. */
#include "format/csv/watch.h"

#include "model/spelled.h"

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

static bool is_header(const Schema *names, const Batch *batch, size_t row)
{
    for (size_t i = 0; i < batch->width; i++) {
        const Cell *cell = column_cell(&batch->columns[i], row);
        if (!spelled_is(cell->data, cell->length, names->fields[i].name))
            return false;
    }
    return true;
}

static bool holds_header(const Schema *names, const Batch *batch)
{
    const char *name = names->fields[0].name;
    size_t length = strlen(name);
    for (size_t row = 0; length && row < batch->rows; row++) {
        const Cell *first = column_cell(&batch->columns[0], row);
        if (((first->length == length) & (*first->data == *name)) && is_header(names, batch, row))
            return true;
    }
    return false;
}

void csv_watch_batch(CsvWatch *watch, Reader *reader, const Batch *batch)
{
    if (!batch->rows || batch->width < 2)
        return;
    watch->ends_with_total = is_total(column_cell(&batch->columns[0], batch->rows - 1));
    if (!watch->repeats_header && (watch->repeats_header = holds_header(&reader->schema, batch)))
        reader_note(reader, "a row repeats the header, as if files were joined; it is read like the others");
}

void csv_watch_finish(CsvWatch *watch, Reader *reader)
{
    if (watch->ends_with_total)
        reader_note(reader, "the last row looks like a total; it is read like the others");
    watch->ends_with_total = false;
}
