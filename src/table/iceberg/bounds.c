/* Bounds are in Iceberg's binary form for single values, in the type that the column had when they were
 * written. */
#include "table/iceberg/bounds.h"

#include "format/binary/cells.h"
#include "model/value.h"

static Cell read_number(const Type *type, const Cell *bytes, Arena *arena)
{
    union {
        int32_t narrow;
        int64_t wide;
        float single;
        double real;
    } stored;
    if (bytes->length != 4 && bytes->length != 8)
        return (Cell){0};
    memcpy(&stored, bytes->data, bytes->length);
    bool wide = bytes->length == 8;
    switch (type->kind) {
    case TYPE_INT64:
        return cell_of_int(arena, wide ? stored.wide : stored.narrow);
    case TYPE_FLOAT:
        return wide ? (Cell){0} : cell_of_float(arena, stored.single);
    case TYPE_DOUBLE:
        return cell_of_double(arena, wide ? stored.real : stored.single);
    case TYPE_DATE:
        return wide ? (Cell){0} : cell_of_date(arena, stored.narrow);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return wide ? cell_of_timestamp(arena, calendar_scaled_instant(stored.wide, type->scale), false)
                    : (Cell){0};
    default:
        return (Cell){0};
    }
}

static Cell read_bound(const LoggedColumn *column, const char *hex, bool greatest, Arena *arena)
{
    /* Java orders UUIDs as signed numbers. */
    if (!hex || !g_str_has_prefix(hex, "\\x") || column->uuid)
        return (Cell){0};
    const Type *type = &column->type;
    Cell text = {hex, (uint32_t)strlen(hex), 0}, decimal;
    Cell bytes = type->kind == TYPE_BINARY ? text : value_binary_bytes(&text, arena);
    if (type->kind == TYPE_BINARY || type->kind == TYPE_STRING)
        return greatest ? bounds_above_prefix(arena, bytes.data, bytes.length) : bytes;
    if (type->kind != TYPE_DECIMAL)
        return read_number(type, &bytes, arena);
    return bytes.length && cell_of_decimal_bytes(arena, (const uint8_t *)bytes.data, bytes.length,
                                                 type->precision, type->scale, &decimal, NULL)
               ? decimal
               : (Cell){0};
}

void iceberg_bounds_append(const LoggedColumn *root, const Json *file, Buffer *list)
{
    const Json *lower = json_get(file, "lower_bounds"), *upper = json_get(file, "upper_bounds");
    const Json *nulls = json_get(file, "null_value_counts"), *nans = json_get(file, "nan_value_counts");
    int64_t rows = json_get_int(file, "record_count", -1);
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < MIN(root->count, COLUMNS_WITH_BOUNDS); i++) {
        const LoggedColumn *column = &root->children[i];
        char id[NUMBER_TEXT_MAX];
        *number_format_int(id, column->id) = 0;
        if (column->type.kind == TYPE_JSON || column->type.kind == TYPE_NONE)
            continue;
        ValueBounds bounds = {column->type.kind,
                              read_bound(column, json_string(json_get(lower, id)), false, &arena),
                              read_bound(column, json_string(json_get(upper, id)), true, &arena),
                              .no_nulls = json_get_int(nulls, id, -1) == 0,
                              .only_nulls =
                                  rows > 0 && json_get_int(nulls, id, -1) == rows && !json_get(upper, id),
                              .no_nans = json_get_int(nans, id, -1) == 0};
        /* Those of ORC files are in milliseconds. */
        bounds_loosen(&bounds, 1, &arena);
        bounds_append(list, i, &bounds);
    }
}
