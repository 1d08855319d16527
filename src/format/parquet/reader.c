/* Parquet rows in batches: choosing row groups and columns, planning their reads, and keeping columns in
 * step.
 *
 * A batch ends where any column's page does, so that its strings can stay in their pages. */
#include "base/number.h"
#include "base/text.h"
#include "format/binary/cells.h"
#include "format/formats.h"
#include "format/parquet/assemble.h"
#include "format/parquet/statistics.h"

#define MAX_GAP (4 * KIB) /* between chunks that are still fetched together */
#define FEW_ROWS 32       /* with fewer, a wide table spends its time going from column to column */

typedef struct {
    const ParquetNode *node;
    Cell *cells;
} Output;

typedef struct {
    Reader base;
    ReaderRequest request;
    ParquetFooter footer;
    ParquetDialect dialect;
    ParquetSchema schema;
    PageSource source;

    /* The rest is set up by the first batch, so that reading only the schema costs little. */
    ParquetColumn *columns; /* by leaf; `leaf` is NULL unless it is wanted */
    size_t wanted_leaves;
    Assembler assembler;
    Output *flat, *nested;
    size_t flat_count, nested_count;
    Column *batch_columns;
    Cell *index_cells; /* of the last column, if that is the dialect's index; else NULL */
    Cell *cells, null;
    size_t batch_rows;
    Arena text;

    size_t next_group;
    const ParquetRowGroup *group;
    uint64_t rows_done;    /* in the group */
    uint64_t expected_end; /* of the last run of small chunks that the input was told about */
} ParquetReader;

static bool fail_in_column(const ParquetReader *reader, size_t leaf, GError **error)
{
    g_autofree char *path = parquet_schema_path(&reader->schema, reader->schema.leaves[leaf].element);
    return fail_in(error, "row group %zu, column %s", reader->group->number, path);
}

static void choose_columns(ParquetReader *reader)
{
    const ReaderRequest *request = &reader->request;
    size_t width = reader->base.schema.count;
    reader->null = cell_null();
    size_t affordable = request->memory / 16 / sizeof(Cell) / width;
    reader->batch_rows = CLAMP(batch_rows_for(width), MIN(affordable, FEW_ROWS), VALUES_AT_ONCE);
    reader->cells = g_new(Cell, width * reader->batch_rows);
    reader->batch_columns = g_new(Column, width);
    reader->flat = g_new(Output, width);
    reader->nested = g_new(Output, width);
    reader->columns = g_new0(ParquetColumn, reader->schema.leaf_count + 1);
    size_t stored = reader->schema.root.child_count;
    if (stored < width) {
        reader->index_cells = reader->cells + stored * reader->batch_rows;
        reader->batch_columns[stored] = (Column){reader->index_cells, .stride = 1};
    }
    for (size_t i = 0; i < stored; i++) {
        Output output = {&reader->schema.root.children[i], .cells = reader->cells + i * reader->batch_rows};
        reader->batch_columns[i] = (Column){&reader->null, .stride = 0};
        if (!output.node->leaf_count ||
            (request->wanted && !request->wanted(request->data, &reader->base.schema.fields[i])))
            continue;
        reader->batch_columns[i] = (Column){output.cells, .stride = 1};
        if (output.node->kind == NODE_LEAF)
            reader->flat[reader->flat_count++] = output;
        else
            reader->nested[reader->nested_count++] = output;
        for (size_t leaf = output.node->first_leaf, n = output.node->leaf_count; n; leaf++, n--)
            reader->columns[leaf].leaf = &reader->schema.leaves[leaf];
        reader->wanted_leaves += output.node->leaf_count;
    }
}

static void set_up(ParquetReader *reader)
{
    const ReaderRequest *request = &reader->request;
    choose_columns(reader);
    size_t share = request->memory / 2 / MAX(reader->wanted_leaves, 1);
    reader->source.data_end = reader->footer.data_end;
    reader->source.decoder = block_decoder_new();
    /* In a wide table, chunks that fit their window are fetched together rather than by a request each. */
    size_t least = CLAMP(request->max_block / 2 / MAX(reader->wanted_leaves, 1), 4 * KIB, 64 * KIB);
    reader->source.window = CLAMP(share / 2, least, 256 * KIB);
    reader->source.max_block = request->max_block;
    reader->source.allowance = request->allowance;
    reader->source.max_held = MAX(request->memory, 4 * request->max_block);
    for (ParquetColumn *column = reader->columns; column < reader->columns + reader->schema.leaf_count;
         column++)
        if (column->leaf)
            parquet_column_init(column, column->leaf, &reader->source, share, request->max_record);
    for (size_t i = 0; i < reader->flat_count; i++)
        reader->columns[reader->flat[i].node->first_leaf].values.numbers = request->numbers;
    assembler_init(&reader->assembler, reader->columns, reader->schema.leaf_count, request->max_record);
}

/* NULL past the end of the slice. */
static const ParquetRowGroup *group_at(const ParquetReader *reader, size_t index)
{
    if (index >= reader->footer.groups->len)
        return NULL;
    const ParquetRowGroup *group = &g_array_index(reader->footer.groups, ParquetRowGroup, index);
    return !reader->request.end || group->position < reader->request.end ? group : NULL;
}

static void rule_out_groups(ParquetReader *reader)
{
    for (size_t i = reader->next_group; reader->request.tested && group_at(reader, i); i++) {
        ParquetRowGroup *group = &g_array_index(reader->footer.groups, ParquetRowGroup, i);
        group->skipped =
            !parquet_group_may_match(&reader->schema, &reader->base.schema, group, &reader->request);
    }
}

static bool follows(uint64_t start, uint64_t end)
{
    return start >= end && start - end <= MAX_GAP;
}

/* Such a chunk is fetched whole by its first read. */
static bool is_small(const ParquetReader *reader, size_t leaf)
{
    const ParquetColumn *column = &reader->columns[leaf];
    return column->leaf && column->pages.end - column->pages.offset <= reader->source.window;
}

/* Where the run of small, adjacent chunks that starts with this one ends, perhaps many row groups later. */
static uint64_t find_run_end(const ParquetReader *reader, size_t leaf)
{
    size_t count = reader->schema.leaf_count;
    uint64_t end = reader->columns[leaf].pages.end;
    while (++leaf < count && is_small(reader, leaf) && follows(reader->columns[leaf].pages.offset, end))
        end = reader->columns[leaf].pages.end;
    for (size_t next = reader->next_group; leaf == count && reader->wanted_leaves == count; next++) {
        const ParquetRowGroup *group = group_at(reader, next);
        if (!group || group->skipped || group->longest_chunk > reader->source.window ||
            !follows(group->start, end))
            break;
        end = group->end;
    }
    return end;
}

/* Tells the input of all that the group needs, so that it can fetch in parallel and by few requests. */
static void expect_chunks(ParquetReader *reader)
{
    for (size_t leaf = 0; leaf < reader->schema.leaf_count; leaf++) {
        const ParquetPages *pages = &reader->columns[leaf].pages;
        bool small = is_small(reader, leaf);
        if (!reader->columns[leaf].leaf || (small && pages->end <= reader->expected_end))
            continue;
        if (small)
            reader->expected_end = find_run_end(reader, leaf);
        input_expect(reader->source.input, pages->offset,
                     (small ? reader->expected_end : pages->end) - pages->offset);
    }
}

static bool start_group(ParquetReader *reader, GError **error)
{
    Cursor items = reader->group->chunks.items;
    size_t count = reader->schema.leaf_count;
    reader->rows_done = 0;
    for (size_t leaf = 0; leaf < count; leaf++) {
        ParquetChunk chunk;
        if (!parquet_footer_chunk(&reader->footer, &items, &chunk, error) ||
            (reader->columns[leaf].leaf && !parquet_column_start(&reader->columns[leaf], &chunk, error)))
            return fail_in_column(reader, leaf, error);
    }
    expect_chunks(reader);
    /* The first pages are loaded in the file's order, which is what the input now expects. */
    for (size_t leaf = 0, one = 1; leaf < count; leaf++)
        if (reader->columns[leaf].leaf && !parquet_column_prepare(&reader->columns[leaf], &one, error))
            return fail_in_column(reader, leaf, error);
    return true;
}

/* Row by row, so that it can lower `*rows` when their text is enough for a batch. */
static bool read_nested(ParquetReader *reader, size_t *rows, GError **error)
{
    Buffer *text = &reader->assembler.text;
    const Output *end = reader->nested + reader->nested_count;
    size_t done = 0;
    for (text->length = 0; done < *rows && text->length < BATCH_BYTES; done++) {
        assembler_start_row(&reader->assembler);
        for (const Output *output = reader->nested; output < end; output++) {
            size_t start = text->length;
            if (!assembler_append(&reader->assembler, output->node, error))
                return fail_in_column(reader, reader->assembler.latest_leaf, error);
            output->cells[done].length = (uint32_t)(text->length - start);
        }
    }
    *rows = done;
    /* Only now has the text stopped moving. */
    const char *at = text->data;
    for (size_t row = 0; row < done; row++)
        for (const Output *output = reader->nested; output < end; output++) {
            uint32_t length = output->cells[row].length;
            output->cells[row] = *at == 'n' ? cell_null() : (Cell){at, length, 0};
            at += length;
        }
    return true;
}

static bool read_rows(ParquetReader *reader, size_t *rows, GError **error)
{
    const Output *end = reader->flat + reader->flat_count;
    for (const Output *output = reader->flat; output < end; output++)
        if (!parquet_column_prepare(&reader->columns[output->node->first_leaf], rows, error))
            return fail_in_column(reader, output->node->first_leaf, error);
    if (reader->nested_count && !read_nested(reader, rows, error))
        return false;
    arena_reset(&reader->text);
    for (const Output *output = reader->flat; output < end; output++) {
        ParquetColumn *column = &reader->columns[output->node->first_leaf];
        if (!parquet_column_read(column, *rows, output->cells, NULL, NULL, &reader->text, error))
            return fail_in_column(reader, output->node->first_leaf, error);
        reader->batch_columns[output->node - reader->schema.root.children].dictionary =
            column->values.dictionary.name;
    }
    reader->rows_done += *rows;
    for (size_t leaf = 0; reader->rows_done == reader->group->rows && leaf < reader->schema.leaf_count;
         leaf++)
        if (!assembler_check_end(&reader->assembler, leaf, error))
            return fail_in_column(reader, leaf, error);
    return true;
}

static void number_rows(ParquetReader *reader, uint64_t first_row, size_t rows)
{
    const ParquetRange *index = &reader->dialect.index;
    for (size_t row = 0; row < rows; row++) {
        char *start = arena_reserve(&reader->text, NUMBER_TEXT_MAX);
        uint64_t value = (uint64_t)index->start + (first_row + row) * (uint64_t)index->step;
        reader->index_cells[row] =
            cell_commit(&reader->text, start, number_format_int(start, (int64_t)value));
    }
}

static bool parquet_reader_next(Reader *base, Batch *batch, GError **error)
{
    ParquetReader *reader = (ParquetReader *)base;
    if (!cancel_check(reader->request.cancel, error))
        return false;
    if (!reader->group || reader->rows_done == reader->group->rows) {
        if (!reader->columns)
            rule_out_groups(reader);
        while (group_at(reader, reader->next_group) && group_at(reader, reader->next_group)->skipped)
            reader->next_group++;
        if (!(reader->group = group_at(reader, reader->next_group)))
            return true;
        reader->next_group++;
        if (!reader->columns)
            set_up(reader);
        if (!start_group(reader, error))
            return false;
    }
    uint64_t first_row = reader->group->first_row + reader->rows_done;
    size_t rows = MIN(reader->batch_rows, reader->group->rows - reader->rows_done);
    if (!read_rows(reader, &rows, error))
        return false;
    if (reader->index_cells)
        number_rows(reader, first_row, rows);
    *batch = (Batch){
        .rows = rows, .width = base->schema.count, .columns = reader->batch_columns, .first_row = first_row};
    return true;
}

static void parquet_reader_close(Reader *base)
{
    ParquetReader *reader = (ParquetReader *)base;
    for (size_t i = 0; reader->columns && i < reader->schema.leaf_count; i++)
        parquet_column_clear(&reader->columns[i]);
    assembler_clear(&reader->assembler);
    block_decoder_free(reader->source.decoder);
    buffer_clear(&reader->source.stored);
    parquet_schema_clear(&reader->schema);
    parquet_dialect_clear(&reader->dialect);
    parquet_footer_clear(&reader->footer);
    arena_clear(&reader->text);
    g_free(reader->columns);
    g_free(reader->flat);
    g_free(reader->nested);
    g_free(reader->batch_columns);
    g_free(reader->cells);
    g_free(reader);
}

static uint32_t quirks_of(const ParquetElement *element)
{
    Logical logical = element->logical;
    if (logical == LOGICAL_UUID || logical == LOGICAL_INTERVAL || logical == LOGICAL_FLOAT16 ||
        logical == LOGICAL_VARIANT)
        return QUIRK_RARE_TYPE;
    if (logical == LOGICAL_INTEGER && !element->is_signed)
        return QUIRK_UNSIGNED;
    return logical == LOGICAL_TIMESTAMP && element->unit == UNIT_NANOS ? QUIRK_NANOSECONDS : 0;
}

/* Last, where pandas puts the indexes that it stores. One made with drop=False is a column already. */
static void add_index(Reader *base, const ParquetRange *index)
{
    if (!index->name || schema_find(&base->schema, index->name) || base->schema.count >= LIMIT_COLUMNS)
        return;
    if (index->fits) {
        schema_add(&base->schema, index->name, (Type){.kind = TYPE_INT64});
        base->layout.quirks |= QUIRK_RANGE_INDEX;
        return;
    }
    g_autofree char *name = text_excerpt(index->name, strlen(index->name));
    reader_note(base, "The pandas index %s is no column: the footer describes it for another number of rows.",
                name);
}

Reader *parquet_reader_open(Input *input, const ReaderRequest *request, GError **error)
{
    static const ReaderClass class = {parquet_reader_next, parquet_reader_close};
    ParquetReader *reader = g_new0(ParquetReader, 1);
    g_autoptr(Reader) base = &reader->base;
    base->class = &class;
    base->splittable = true;
    reader->request = *request;
    reader->source.input = input;
    if (!parquet_footer_read(&reader->footer, input, request->max_block, error) ||
        !parquet_dialect_read(&reader->dialect, &reader->footer, request, error) ||
        !parquet_schema_build(&reader->schema, &reader->footer, &reader->dialect, base, error))
        return NULL;
    add_index(base, &reader->dialect.index);
    base->of_iceberg = reader->dialect.of_iceberg;
    base->rows = reader->footer.rows;
    for (size_t i = 0; i < reader->footer.element_count; i++)
        base->layout.quirks |= quirks_of(&reader->footer.elements[i]);
    while (group_at(reader, reader->next_group) &&
           group_at(reader, reader->next_group)->position < request->start)
        reader->next_group++;
    return g_steal_pointer(&base);
}
