/* The file's metadata section has a message for each stripe, and in it one for each type. */
#include "format/orc/statistics.h"

#include "format/binary/cells.h"
#include "format/orc/proto.h"
#include "model/value.h"

#include <math.h>

enum {
    COLUMN_VALUES = 1,
    COLUMN_INTEGER,
    COLUMN_DOUBLE,
    COLUMN_STRING,
    COLUMN_DECIMAL = 6,
    COLUMN_DATE,
    COLUMN_TIMESTAMP = 9
};
enum { RANGE_LEAST = 1, RANGE_GREATEST, RANGE_SUM, RANGE_LEAST_UTC = 3, RANGE_GREATEST_UTC };
/* The writer's versions. The first wrote wrong maxima, and Java's sixth wrong short decimals. */
enum { WRITER_FIRST, WRITER_BAD_DECIMALS = 6 };

static const uint8_t range_ids[] = {
    [ORC_BYTE] = COLUMN_INTEGER,  [ORC_INTEGER] = COLUMN_INTEGER,     [ORC_FLOAT] = COLUMN_DOUBLE,
    [ORC_DOUBLE] = COLUMN_DOUBLE, [ORC_STRING] = COLUMN_STRING,       [ORC_DECIMAL] = COLUMN_DECIMAL,
    [ORC_DATE] = COLUMN_DATE,     [ORC_TIMESTAMP] = COLUMN_TIMESTAMP, [ORC_UNION] = 0,
};

static bool find_field(Cursor message, uint64_t id, ProtoField *field)
{
    while (proto_next(&message, field))
        if (field->id == id)
            return true;
    return false;
}

static double real_of(const ProtoField *field)
{
    double value = NAN;
    if (cursor_left(&field->bytes) == sizeof value)
        memcpy(&value, field->bytes.at, sizeof value);
    return value;
}

static Cell read_bound(const OrcFile *file, const OrcType *type, Cursor range, bool greatest, Arena *arena)
{
    ProtoField field;
    if (!find_field(range, (type->kind == ORC_TIMESTAMP ? RANGE_LEAST_UTC : RANGE_LEAST) + greatest, &field))
        return (Cell){0};
    int64_t number = zigzag_decode(field.number);
    Cell text = {(const char *)field.bytes.at, (uint32_t)cursor_left(&field.bytes), 0}, decimal;
    /* Moving old days between calendars doesn't quite keep their order. */
    bool usable = field.is_number && !(file->julian != CHOICE_NO && number < 0);
    switch (type->kind) {
    case ORC_FLOAT:
        return cell_of_float(arena, (float)real_of(&field));
    case ORC_DOUBLE:
        return cell_of_double(arena, real_of(&field));
    case ORC_STRING:
        return field.is_number ? (Cell){0}
               : greatest      ? bounds_above_prefix(arena, text.data, text.length)
                               : text;
    case ORC_DECIMAL:
        return type->result == TYPE_DECIMAL &&
                       !(file->from_java && file->writer_version == WRITER_BAD_DECIMALS) &&
                       value_convert(&text, TYPE_STRING, &(Type){.kind = TYPE_DECIMAL}, arena, &decimal) &&
                       !cell_is_null(&decimal)
                   ? decimal
                   : (Cell){0};
    case ORC_DATE:
        return usable && number == (int32_t)number ? cell_of_date(arena, (int32_t)number) : (Cell){0};
    case ORC_TIMESTAMP:
        return usable ? cell_of_timestamp(arena, calendar_instant(number, 1000), false) : (Cell){0};
    default:
        return field.is_number ? cell_of_int(arena, number) : (Cell){0};
    }
}

static ValueBounds read_bounds(const OrcFile *file, const OrcType *type, Cursor message, uint64_t rows,
                               Arena *arena)
{
    ProtoField values, range, sum;
    bool counted = find_field(message, COLUMN_VALUES, &values) && values.is_number;
    bool ranged = range_ids[type->kind] && find_field(message, range_ids[type->kind], &range);
    ValueBounds bounds = {.kind = type->result, .no_nulls = counted && values.number == rows};
    if (!ranged)
        return bounds;
    /* A NaN spoils the least and the greatest, and shows in the sum. */
    bounds.no_nans = find_field(range.bytes, RANGE_SUM, &sum) && isfinite(real_of(&sum));
    if (range_ids[type->kind] == COLUMN_DOUBLE && !bounds.no_nans)
        return bounds;
    bounds.least = read_bound(file, type, range.bytes, false, arena);
    bounds.greatest = read_bound(file, type, range.bytes, true, arena);
    bounds.only_nulls = counted && !values.number && !bounds.greatest.data;
    /* Writers differ in which zone they give these in. */
    bounds_loosen(&bounds, SECONDS_PER_DAY, arena);
    return bounds;
}

static bool may_match(const OrcFile *file, const Schema *fields, const bool *tested,
                      const ReaderRequest *request, Cursor stripe, uint64_t rows)
{
    g_auto(Arena) arena = {0};
    const OrcType *type = file->types + 1;
    /* A writer that keeps no row index may leave a stripe's statistics blank. The root's count shows it. */
    ProtoField root, counted;
    if (!proto_next(&stripe, &root) || !find_field(root.bytes, COLUMN_VALUES, &counted) ||
        !counted.is_number || counted.number != rows)
        return true;
    size_t taken = 1;
    for (size_t i = 0; i < fields->count; i++, type += type->span) {
        ProtoField column = {0};
        for (; tested[i] && taken <= (size_t)(type - file->types); taken++)
            if (!proto_next(&stripe, &column))
                return true;
        ValueBounds bounds =
            tested[i] ? read_bounds(file, type, column.bytes, rows, &arena) : (ValueBounds){0};
        if (tested[i] && !request->may_match(request->data, &fields->fields[i], &bounds))
            return false;
    }
    return true;
}

bool orc_rule_out_stripes(OrcFile *file, const Schema *fields, const ReaderRequest *request, GError **error)
{
    if (!request->tested || !file->metadata_length || file->writer_version == WRITER_FIRST ||
        file->types->kind != ORC_STRUCT)
        return true;
    g_autofree bool *tested = g_new(bool, fields->count + 1);
    for (size_t i = 0; i < fields->count; i++)
        tested[i] = request->tested(request->data, &fields->fields[i]);
    if (!memchr(tested, true, fields->count))
        return true;
    g_auto(OrcStream) metadata = {0};
    g_autoptr(GError) failure = NULL;
    orc_stream_start(&metadata, &file->storage, file->metadata_offset, file->metadata_length, NULL);
    if (!orc_stream_load(&metadata, request->max_block, &failure)) {
        if (error_is_content(failure))
            return true;
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    size_t count = 0;
    ProtoField field;
    for (Cursor stripes = metadata.bytes; proto_next(&stripes, &field);)
        count++;
    for (size_t i = 0; count == file->stripes->len && proto_next(&metadata.bytes, &field); i++) {
        OrcStripe *stripe = &g_array_index(file->stripes, OrcStripe, i);
        stripe->skipped = !may_match(file, fields, tested, request, field.bytes, stripe->rows);
    }
    return true;
}
