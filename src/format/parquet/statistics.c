/* The old min and max were always compared as signed, so they hold only for signed numbers. The new ones
 * follow the column's type if the footer has column orders. */
#include "format/parquet/statistics.h"

typedef struct {
    Cursor old_max, old_min, max, min;
    int64_t nulls;
} Statistics;

static const ThriftField statistics_fields[] = {
    {1, THRIFT_BYTES, offsetof(Statistics, old_max), NULL},
    {2, THRIFT_BYTES, offsetof(Statistics, old_min), NULL},
    {3, THRIFT_NUMBER, offsetof(Statistics, nulls), NULL},
    {5, THRIFT_BYTES, offsetof(Statistics, max), NULL},
    {6, THRIFT_BYTES, offsetof(Statistics, min), NULL},
    {0},
};
static const ThriftField metadata_fields[] = {{12, THRIFT_STRUCT, 0, statistics_fields}, {0}};
static const ThriftField chunk_fields[] = {{3, THRIFT_STRUCT, 0, metadata_fields}, {0}};

static bool is_signed_number(const ParquetLeaf *leaf, const ParquetElement *element)
{
    return (ON(INT32) | ON(INT64) | ON(FLOAT) | ON(DOUBLE)) >> leaf->physical & 1 && element->is_signed;
}

/* Whether its stored values have an order, and their canonical text has the same. */
static bool is_ordered(const ParquetFooter *footer, const ParquetLeaf *leaf, const ParquetElement *element)
{
    Logical logical = element->logical;
    bool is_text = logical == LOGICAL_STRING || logical == LOGICAL_ENUM || logical == LOGICAL_UUID;
    if (leaf->kind == TYPE_NONE || leaf->kind == TYPE_JSON || (leaf->kind == TYPE_STRING && !is_text) ||
        leaf->physical == PHYSICAL_INT96 || leaf->physical == PHYSICAL_BOOLEAN || logical > LOGICAL_UUID)
        return false;
    /* Before it became parquet-cpp-arrow, that library compared decimals and unsigned numbers wrongly. */
    return is_signed_number(leaf, element) ||
           (footer->has_orders && !cursor_starts_with(&footer->created_by, "parquet-cpp version"));
}

static Cell read_bound(const ParquetLeaf *leaf, const ParquetElement *element, Cursor stored, bool greatest,
                       Arena *arena)
{
    size_t length = cursor_left(&stored);
    if (!stored.at || length > 4 * KIB)
        return (Cell){0};
    Cell cell = {arena_copy(arena, stored.at, length), (uint32_t)length, 0};
    const uint8_t *bytes = (const uint8_t *)cell.data;
    bool raw = leaf->kind == TYPE_STRING && element->logical != LOGICAL_UUID;
    bool cut = raw || leaf->kind == TYPE_BINARY;
    /* Moving old days between calendars doesn't quite keep their order. */
    if ((!cut && (!length || (leaf->width && length != leaf->width) ||
                  (leaf->julian != CHOICE_NO && bytes[length - 1] & 0x80))) ||
        (!raw && !parquet_leaf_convert(leaf, bytes, &cell, 1, false, arena, NULL)))
        return (Cell){0};
    return cut && greatest ? bounds_above_prefix(arena, cell.data, cell.length) : cell;
}

static ValueBounds read_bounds(const ParquetSchema *schema, const ParquetLeaf *leaf,
                               const Statistics *statistics, uint64_t rows, Arena *arena)
{
    const ParquetElement *element = &schema->footer->elements[leaf->element];
    bool old = !statistics->min.at && !statistics->max.at;
    ValueBounds bounds = {
        .kind = leaf->kind,
        .no_nulls = leaf->kind != TYPE_NONE && (!leaf->max_definition || statistics->nulls == 0),
        .only_nulls =
            leaf->max_definition && statistics->nulls == (int64_t)rows && old && !statistics->old_max.at,
    };
    if (!is_ordered(schema->footer, leaf, element) || (old && !is_signed_number(leaf, element)))
        return bounds;
    bounds.least = read_bound(leaf, element, old ? statistics->old_min : statistics->min, false, arena);
    bounds.greatest = read_bound(leaf, element, old ? statistics->old_max : statistics->max, true, arena);
    return bounds;
}

bool parquet_group_may_match(const ParquetSchema *schema, const Schema *fields, const ParquetRowGroup *group,
                             const ReaderRequest *request)
{
    g_auto(Arena) arena = {0};
    Cursor chunks = group->chunks.items;
    size_t taken = 0;
    for (size_t i = 0; i < schema->root.child_count; i++) {
        const ParquetNode *node = &schema->root.children[i];
        if (node->kind != NODE_LEAF || !request->tested(request->data, &fields->fields[i]))
            continue;
        Statistics statistics = {0};
        for (; taken <= node->first_leaf; taken++) {
            statistics = (Statistics){.nulls = ABSENT};
            if (!thrift_read(&chunks, chunk_fields, &statistics))
                return true;
        }
        ValueBounds bounds =
            read_bounds(schema, &schema->leaves[node->first_leaf], &statistics, group->rows, &arena);
        if (!request->may_match(request->data, &fields->fields[i], &bounds))
            return false;
    }
    return true;
}
