/* Lists, maps, structs and unions: JSON made from the cells of their children. */
#include "model/nested.h"
#include "format/orc/column.h"

static inline OrcColumn *after(OrcColumn *column)
{
    return column + column->type->span;
}

/* Replaces each tag by how far on its variant's column is. */
static bool stage_union(OrcColumn *column, GError **error)
{
    if (!orc_stage_bytes(column, error))
        return false;
    OrcColumn *variants[UINT8_MAX + 1] = {0}, **next = variants;
    for (OrcColumn *child = column + 1; child < after(column); child = after(child))
        *next++ = child;
    for (size_t i = 0; i < column->values; i++) {
        OrcColumn *variant = variants[(uint8_t)column->numbers[i]];
        if (!variant)
            return fail(error, ERROR_BAD_DATA, "a tag is not in its union: the file is corrupt");
        variant->owed++;
        column->numbers[i] = variant - column;
    }
    return true;
}

static bool stage_nested(OrcColumn *column, GError **error)
{
    if (column->type->kind == ORC_UNION)
        return stage_union(column, error);
    uint64_t items = column->values;
    if (column->type->kind != ORC_STRUCT) {
        if (!orc_stage_lengths(column, error))
            return false;
        items = 0;
        for (size_t i = 0; i < column->values; i++)
            items += (uint64_t)column->numbers[i];
    }
    for (OrcColumn *child = column + 1; child < after(column); child = after(child))
        child->owed += items;
    return true;
}

static inline const Cell *take_cell(OrcColumn *column, GError **error)
{
    return column->next < column->end || orc_column_fill(column, error) ? column->next++ : NULL;
}

/* `start` is where the value under way began. */
static inline bool append_child(OrcColumn *column, OrcColumn *child, size_t start, GError **error)
{
    const Cell *cell = take_cell(child, error);
    if (!cell)
        return false;
    nested_append_value(&column->json, child->type->result, cell);
    return column->json.length - start <= column->context->max_record || orc_fail_too_long(column, error);
}

static bool append_key(OrcColumn *column, OrcColumn *keys, GError **error)
{
    const Cell *key = take_cell(keys, error);
    if (!key)
        return false;
    if (cell_is_null(key))
        return fail(error, ERROR_BAD_DATA, "a map has a null key");
    nested_append_key(&column->json, key->data, key->length);
    return true;
}

static bool append_items(OrcColumn *column, int64_t count, GError **error)
{
    bool map = column->type->kind == ORC_MAP;
    OrcColumn *first = column + 1, *items = map ? after(first) : first;
    size_t start = column->json.length;
    buffer_append_byte(&column->json, map ? '{' : '[');
    for (int64_t i = 0; i < count; i++) {
        if (i)
            buffer_append_byte(&column->json, ',');
        if ((map && !append_key(column, first, error)) || !append_child(column, items, start, error))
            return false;
    }
    buffer_append_byte(&column->json, map ? '}' : ']');
    return true;
}

static bool append_struct(OrcColumn *column, GError **error)
{
    size_t start = column->json.length;
    buffer_append_byte(&column->json, '{');
    for (OrcColumn *child = column + 1; child < after(column); child = after(child)) {
        if (!child->key.length) {
            buffer_append_text(&child->key, child == column + 1 ? "" : ",");
            nested_append_key(&child->key, child->type->name, strlen(child->type->name));
        }
        buffer_append(&column->json, child->key.data, child->key.length);
        if (!append_child(column, child, start, error))
            return false;
    }
    buffer_append_byte(&column->json, '}');
    return true;
}

static bool make_nested(OrcColumn *column, const int64_t *numbers, Cell *cells, size_t *count, GError **error)
{
    Buffer *json = &column->json;
    OrcKind kind = column->type->kind;
    if (json->capacity > (size_t)8 * BATCH_BYTES)
        buffer_clear(json);
    json->length = 0;
    size_t made = 0;
    for (; made < *count && json->length < column->context->budget; made++) {
        size_t start = json->length;
        if (!(kind == ORC_STRUCT  ? append_struct(column, error)
              : kind == ORC_UNION ? append_child(column, column + numbers[made], start, error)
                                  : append_items(column, numbers[made], error)))
            return false;
        cells[made].length = (uint32_t)(json->length - start);
    }
    /* Only now has the text stopped moving. A union whose variant is NULL is NULL itself. */
    const char *text = json->data;
    for (size_t i = 0; i < made; i++) {
        uint32_t length = cells[i].length;
        cells[i] = *text == 'n' ? cell_null() : (Cell){text, length, 0};
        text += length;
    }
    *count = made;
    return true;
}

const OrcSteps orc_nested_steps = {stage_nested, make_nested};
