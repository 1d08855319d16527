/* What all kinds of column share: staging, NULLs, and the account of memory. */
#include "format/orc/column.h"

#include "model/numbers.h"

static const OrcSteps *steps_of(const OrcColumn *column)
{
    return column->type->kind >= ORC_LIST ? &orc_nested_steps
           : column->has_dictionary       ? &orc_dictionary_steps
                                          : &orc_scalar_steps[column->type->kind];
}

bool orc_stage_lengths(OrcColumn *column, GError **error)
{
    if (!orc_read_unsigned(&column->streams[ORC_LENGTH], column->numbers, column->values, error))
        return false;
    uint64_t longest = 0;
    for (size_t i = 0; i < column->values; i++)
        longest = MAX(longest, (uint64_t)column->numbers[i]);
    return longest <= column->context->max_record || orc_fail_too_long(column, error);
}

bool orc_stage_bytes(OrcColumn *column, GError **error)
{
    uint8_t *bytes = (uint8_t *)column->numbers;
    if (!(column->type->kind == ORC_BOOLEAN ? orc_read_booleans : orc_read_bytes)(
            &column->streams[ORC_DATA], bytes, column->values, error))
        return false;
    for (size_t i = column->values; i--;)
        column->numbers[i] = (int64_t)(bytes[i] ^ 0x80) - 0x80;
    return true;
}

bool orc_column_stage(OrcColumn *column, GError **error)
{
    size_t group_rows = column->context->group_rows;
    if (!column->cells) {
        column->cells = g_new(Cell, group_rows);
        column->present = g_new(uint8_t, group_rows);
        /* Decimals and timestamps have a second number, group_rows further on. */
        column->numbers = g_new(int64_t, 2 * group_rows);
    }
    size_t rows = MIN(column->owed, group_rows), values = rows;
    if (column->nullable) {
        if (!orc_read_booleans(&column->streams[ORC_PRESENT], column->present, rows, error))
            return false;
        values = 0;
        for (size_t i = 0; i < rows; i++)
            values += column->present[i];
    }
    column->owed -= rows;
    column->rows = rows;
    column->values = values;
    column->row = column->value = 0;
    const OrcSteps *steps = steps_of(column);
    return !values || !steps->stage || steps->stage(column, error);
}

/* Moves the first `made` cells to their rows, with NULLs between. Returns the number of rows. */
static size_t add_nulls(OrcColumn *column, size_t made)
{
    const uint8_t *present = column->present + column->row;
    size_t rows = column->rows - column->row;
    if (column->value + made < column->values) {
        rows = 0;
        for (size_t seen = 0; seen < made; rows++)
            seen += present[rows];
    }
    const Cell null = cell_null();
    Cell *cells = column->cells;
    for (size_t row = rows; row > made;) {
        row--;
        made -= present[row];
        const Cell *choices[] = {&null, &cells[made]};
        cells[row] = *choices[present[row]];
    }
    return rows;
}

/* A few stored bytes can fill every column with a long value or dictionary at once. */
static bool charge(OrcColumn *column, GError **error)
{
    OrcContext *context = column->context;
    size_t size = column->json.length + (column->dictionary ? column->dictionary_size * sizeof(Cell) : 0);
    size += column->text.size;
    for (size_t i = 0; i < ORC_STREAM_KINDS; i++)
        size += column->streams[i].stream.window.length;
    context->used += size - column->charged;
    column->charged = size;
    if (context->used > context->max_used)
        return fail(error, ERROR_LIMIT,
                    "the columns need more than %zu bytes at once (see --memory and the select setting)",
                    context->max_used);
    return allowance_ask(&context->allowance, context->used, error);
}

bool orc_column_fill(OrcColumn *column, GError **error)
{
    if (column->row == column->rows && !orc_column_stage(column, error))
        return false;
    if (column->text.size > (size_t)8 * BATCH_BYTES)
        arena_clear(&column->text);
    arena_reset(&column->text);
    size_t made = column->values - column->value;
    if (made && !steps_of(column)->make(column, column->numbers + column->value, column->cells, &made, error))
        return false;
    if (!column->gives_numbers && type_may_be_number(column->type->result))
        cells_spell(column->cells, 1, made, &column->text);
    size_t rows = column->values == column->rows ? made : add_nulls(column, made);
    column->value += made;
    column->row += rows;
    column->next = column->cells;
    column->end = column->cells + rows;
    return charge(column, error);
}

bool orc_column_finish(OrcColumn *column, GError **error)
{
    /* A dictionary that no row has used was never read. */
    bool unread = column->has_dictionary && !column->dictionary;
    g_clear_pointer(&column->dictionary, g_free);
    for (size_t i = 0; i < ORC_STREAM_KINDS && !unread; i++) {
        bool bits = i == ORC_PRESENT || column->type->kind == ORC_BOOLEAN;
        if (!orc_runs_finish(&column->streams[i], bits ? 7 : 0, error))
            return false;
    }
    return !unread || orc_runs_finish(&column->streams[ORC_PRESENT], 7, error);
}

void orc_column_clear(OrcColumn *column)
{
    for (size_t i = 0; i < ORC_STREAM_KINDS; i++)
        orc_runs_clear(&column->streams[i]);
    g_free(column->present);
    g_free(column->numbers);
    g_free(column->cells);
    g_free(column->dictionary);
    arena_clear(&column->text);
    buffer_clear(&column->json);
    buffer_clear(&column->key);
}
