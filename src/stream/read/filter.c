/* The rows that stay are listed first, and then only their cells are gathered. */
#include "stream/read/filter.h"

#include "model/numbers.h"

static size_t list_current(Filter *filter, size_t count, uint32_t *rows)
{
    RowMask *mask = &filter->mask;
    size_t kept = 0;
    for (uint32_t row = 0; row < count; row++) {
        rows[kept] = row;
        kept += !mask->bits || row_mask_has(mask->bits, mask->first + row);
    }
    mask->first += count;
    return kept;
}

static bool holds(Filter *filter, const Predicate *predicate, const Cell *cell)
{
    char room[CELL_ROOM];
    Cell text = cell_text(cell, room);
    return predicate_holds(predicate, &text, &filter->scratch);
}

static size_t keep_matches(Filter *filter, const Predicate *predicate, const Column *column, uint32_t *rows,
                           size_t count)
{
    if (!column->stride)
        return holds(filter, predicate, column->cells) ? count : 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += holds(filter, predicate, column_cell(column, rows[i]));
    }
    return kept;
}

static Column gather(const Column *column, const uint32_t *rows, size_t count, Cell **spare)
{
    if (!column->stride)
        return *column;
    Cell *cells = *spare;
    for (size_t i = 0; i < count; i++)
        cells[i] = *column_cell(column, rows[i]);
    *spare += count;
    return (Column){cells, 1, column->dictionary};
}

static void keep_rows(Filter *filter, Batch *batch, Column *columns, const uint32_t *rows, size_t count)
{
    Cell *spare = (Cell *)buffer_reserve(&filter->cells, (batch->width + 1) * count * sizeof *spare);
    for (size_t i = 0; i < batch->width; i++)
        columns[i] = gather(&columns[i], rows, count, &spare);
    if (batch->csv_rows)
        batch->csv_rows = gather(&(Column){batch->csv_rows, .stride = 1}, rows, count, &spare).cells;
    uint64_t *lines = (uint64_t *)buffer_reserve(&filter->lines, count * sizeof *lines);
    for (size_t i = 0; batch->lines && i < count; i++)
        lines[i] = batch->lines[rows[i]];
    batch->lines = batch->lines ? lines : NULL;
    uint64_t *positions = (uint64_t *)buffer_reserve(&filter->positions, count * sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i] = batch_position(batch, rows[i]);
    batch->positions = positions;
    batch->rows = count;
}

bool filter_apply(Filter *filter, Batch *batch, GError **error)
{
    const Query *query = filter->query;
    if (!query->predicate_count && !query->reshapes && !filter->mask.bits)
        return true;
    if (filter->mask.bits && batch->rows > filter->mask.end - filter->mask.first)
        return fail(error, ERROR_CHANGED, "it has more rows than when its keys were read");
    uint32_t *rows = (uint32_t *)buffer_reserve(&filter->rows, batch->rows * sizeof *rows);
    size_t count = list_current(filter, batch->rows, rows);
    for (size_t i = 0; i < query->predicate_count; i++)
        count = keep_matches(filter, query->predicates[i], &batch->columns[query->tested[i]], rows, count);

    Column *columns = (Column *)buffer_reserve(&filter->columns, query->schema.count * sizeof *columns);
    for (size_t i = 0; i < query->schema.count; i++)
        columns[i] = batch->columns[query->columns[i]];
    batch->columns = columns;
    batch->width = query->schema.count;
    batch->csv_rows = query->reshapes ? NULL : batch->csv_rows;
    if (count < batch->rows)
        keep_rows(filter, batch, columns, rows, count);
    return true;
}

void filter_clear(Filter *filter)
{
    buffer_clear(&filter->rows);
    buffer_clear(&filter->cells);
    buffer_clear(&filter->columns);
    buffer_clear(&filter->lines);
    buffer_clear(&filter->positions);
    buffer_clear(&filter->scratch);
}
