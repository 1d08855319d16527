/* Going from page to page, and putting NULLs between the values. */
#include "format/parquet/column.h"

#include "format/binary/bits.h"

void parquet_column_init(ParquetColumn *column, const ParquetLeaf *leaf, PageSource *source, size_t memory,
                         size_t max_value)
{
    *column = (ParquetColumn){.leaf = leaf,
                              .memory = memory,
                              .pages.source = source,
                              .values = {.leaf = leaf, .max_value = max_value}};
}

void parquet_column_clear(ParquetColumn *column)
{
    buffer_clear(&column->pages.window);
    buffer_clear(&column->page);
    buffer_clear(&column->dictionary_page);
    parquet_values_clear(&column->values);
}

bool parquet_column_start(ParquetColumn *column, const ParquetChunk *chunk, GError **error)
{
    if (chunk->physical != column->leaf->physical)
        return fail(error, ERROR_BAD_DATA, "its chunk has another physical type than the schema says");
    column->pages.source->held -=
        column->page.length + column->dictionary_page.length + column->dictionary_cost;
    column->page.length = column->dictionary_cost = column->page_left = 0;
    buffer_clear(&column->dictionary_page);
    parquet_values_drop_dictionary(&column->values);
    column->values.carried.length = 0;
    column->left = (uint64_t)chunk->value_count;
    return parquet_pages_start(&column->pages, chunk, error);
}

static bool load_dictionary(ParquetColumn *column, const PageHeader *header, GError **error)
{
    Buffer *page = &column->dictionary_page;
    size_t count = (size_t)header->value_count;
    if (header->encoding != ENCODING_PLAIN && header->encoding != ENCODING_PLAIN_DICTIONARY)
        return fail(error, ERROR_UNSUPPORTED, "unknown encoding %d for a dictionary", (int)header->encoding);
    if (column->leaf->physical == PHYSICAL_BYTES)
        column->dictionary_cost = MIN(count, (size_t)header->size) * sizeof(Cell);
    return parquet_pages_hold(column->pages.source, 0, column->dictionary_cost, error) &&
           parquet_pages_content(&column->pages, header, page, error) &&
           parquet_values_set_dictionary(&column->values, cursor_of(page->data, page->length), count,
                                         column->memory, error);
}

/* Takes one kind of levels from the front of a page. Version 2 gives their size, and version 1 their
 * encoding. */
static bool start_levels(Hybrid *levels, uint32_t max, const PageHeader *header, int64_t size,
                         int64_t encoding, Cursor *page)
{
    unsigned width = bits_needed(max);
    bool packed = false;
    if (header->type == PAGE_DATA) {
        if (!max)
            return true;
        packed = encoding == ENCODING_BIT_PACKED;
        size = packed ? (int64_t)bits_size((uint64_t)header->value_count, width) : 0;
        if (!packed && (encoding != ENCODING_RLE || !cursor_read(page, &size, sizeof(uint32_t))))
            return false;
    }
    Cursor bytes;
    if (!cursor_split(page, (uint64_t)size, &bytes))
        return false;
    *levels = packed ? hybrid_of_bits(bytes, width, true) : hybrid_of(bytes, width);
    return true;
}

static bool fail_levels(GError **error)
{
    return fail(error, ERROR_BAD_DATA, "a page's repetition or definition levels are corrupt or cut short");
}

static bool load_page(ParquetColumn *column, GError **error)
{
    PageHeader header;
    if (!parquet_pages_header(&column->pages, &header, error))
        return false;
    if (header.type == PAGE_DICTIONARY)
        return load_dictionary(column, &header, error);
    if ((uint64_t)header.value_count > column->left)
        return fail(error, ERROR_BAD_DATA, "its pages hold more values than the footer says");
    if (!parquet_pages_content(&column->pages, &header, &column->page, error))
        return false;
    if (!header.value_count)
        return true;
    Cursor page = cursor_of(column->page.data, column->page.length);
    if (!start_levels(&column->repetitions, column->leaf->max_repetition, &header, header.repetition_size,
                      header.repetition_encoding, &page) ||
        !start_levels(&column->definitions, column->leaf->max_definition, &header, header.definition_size,
                      header.definition_encoding, &page))
        return fail_levels(error);
    column->page_left = (size_t)header.value_count;
    return parquet_values_start(&column->values, header.encoding, page, column->page_left, error);
}

bool parquet_column_prepare(ParquetColumn *column, size_t *count, GError **error)
{
    while (!column->page_left)
        if (!load_page(column, error))
            return false;
    *count = parquet_values_fit(&column->values, MIN(*count, column->page_left), column->memory / 4);
    return true;
}

static bool read_levels(Hybrid *levels, uint32_t max, size_t count, uint32_t *out)
{
    if (max)
        return hybrid_read(levels, count, out);
    memset(out, 0, count * sizeof *out);
    return true;
}

/* Moves the first `present` cells to their entries, from the back, without a branch that data could mislead.
 */
static void spread_cells(Cell *cells, size_t count, size_t present, const uint32_t *definitions, uint32_t max)
{
    const Cell null = cell_null();
    while (count > present) {
        bool defined = definitions[--count] == max;
        present -= defined;
        const Cell *choices[] = {&null, &cells[present]};
        cells[count] = *choices[defined];
    }
}

bool parquet_column_read(ParquetColumn *column, size_t count, Cell *cells, uint32_t *definitions,
                         uint32_t *repetitions, Arena *arena, GError **error)
{
    uint32_t own_definitions[VALUES_AT_ONCE], max = column->leaf->max_definition;
    column->left -= count;
    column->page_left -= count;
    if (!definitions && (!max || hybrid_skip_equal(&column->definitions, count, max)))
        return parquet_values_read(&column->values, count, cells, arena, error);
    if (!definitions)
        definitions = own_definitions;
    if (!read_levels(&column->definitions, max, count, definitions) ||
        (repetitions && !read_levels(&column->repetitions, column->leaf->max_repetition, count, repetitions)))
        return fail_levels(error);
    size_t present = 0;
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        present += definitions[i] == max;
        highest = MAX(highest, definitions[i]);
    }
    if (highest > max)
        return fail_levels(error);
    if (!parquet_values_read(&column->values, present, cells, arena, error))
        return false;
    spread_cells(cells, count, present, definitions, max);
    return true;
}
