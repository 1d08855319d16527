/* Statistics are JSON under the columns' stored names. With a deletion vector they may be wider than the
 * rows. */
#include "table/delta/bounds.h"

#include "format/binary/cells.h"
#include "model/bounds.h"

#include <float.h>
#include <math.h>

/* Writers cut long strings, and end the greatest with a character that they take for the highest. */
static Cell above_string(const Json *value, Arena *arena)
{
    size_t length = value->length;
    const char *last = g_utf8_find_prev_char(value->text, value->text + length);
    if (last && (unsigned char)*last >= 0x7f)
        length = (size_t)(last - value->text);
    return bounds_above_prefix(arena, value->text, length);
}

static Cell read_bound(const LoggedColumn *column, const Json *value, bool greatest, Arena *arena)
{
    const Type *type = &column->type;
    Cell cell;
    /* Some writers pass decimals through doubles. */
    if (!value || !value->text || type->kind == TYPE_BINARY ||
        (type->kind == TYPE_DECIMAL && type->precision > DBL_DIG))
        return (Cell){0};
    if (type->kind == TYPE_STRING && greatest)
        return above_string(value, arena);
    /* The column may have been a float, whose digits then stand for a slightly different double. */
    double real;
    if (type->kind == TYPE_DOUBLE)
        return number_parse_double(value->text, value->length, &real)
                   ? cell_of_double(arena, real + (greatest ? 1 : -1) * (fabs(real) * FLT_EPSILON + FLT_MIN))
                   : (Cell){0};
    return column_parse_value(column, value->text, value->length, arena, &cell, NULL) ? cell : (Cell){0};
}

void delta_bounds_append(const LoggedColumn *root, const Json *stats, Buffer *list)
{
    const Json *least = json_get(stats, "minValues"), *greatest = json_get(stats, "maxValues");
    int64_t rows = json_get_int(stats, "numRecords", -1);
    g_auto(Arena) arena = {0};
    for (size_t i = 0; stats && i < MIN(root->count, COLUMNS_WITH_BOUNDS); i++) {
        const LoggedColumn *column = &root->children[i];
        const char *name = column->stored_names[0];
        if (column->type.kind == TYPE_JSON || column->type.kind == TYPE_NONE)
            continue;
        int64_t nulls = json_get_int(json_get(stats, "nullCount"), name, -1);
        ValueBounds bounds = {column->type.kind, read_bound(column, json_get(least, name), false, &arena),
                              read_bound(column, json_get(greatest, name), true, &arena),
                              .no_nulls = nulls == 0,
                              .only_nulls = rows > 0 && nulls == rows && !json_get(greatest, name)};
        /* Times are cut to milliseconds. */
        bounds_loosen(&bounds, 1, &arena);
        bounds_append(list, i, &bounds);
    }
}

static const char *find_local_time(const LoggedColumn *column, const Json *value)
{
    const char *text = column->type.kind == TYPE_TIMESTAMPTZ ? json_string(value) : NULL;
    if (text) {
        const char *offset = strpbrk(strchr(text, 'T') ?: "", "+-");
        return offset && strpbrk(offset, "123456789") ? text : NULL;
    }
    for (size_t i = 0; value && !text && i < column->count; i++) {
        const LoggedColumn *child = &column->children[i];
        text = child->stored_names ? find_local_time(child, json_get(value, child->stored_names[0])) : NULL;
    }
    return text;
}

const char *delta_bounds_find_local_time(const LoggedColumn *root, const Json *stats)
{
    return find_local_time(root, json_get(stats, "minValues"))
               ?: find_local_time(root, json_get(stats, "maxValues"));
}
