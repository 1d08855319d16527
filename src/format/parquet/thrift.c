/* The compact protocol's fields, lists and maps. */
#include "format/parquet/thrift.h"

#include "format/parquet/spec.h"

#define MAX_DEPTH 32

static bool read_struct(Cursor *input, const ThriftField *fields, void *target, int64_t *id, unsigned depth);
static bool skip_value(Cursor *input, unsigned type, unsigned depth);

/* Outside a struct a boolean takes a byte, so every item takes at least one. */
static bool skip_item(Cursor *input, unsigned type, unsigned depth)
{
    return skip_value(input, type == WIRE_TRUE || type == WIRE_FALSE ? WIRE_BYTE : type, depth + 1);
}

static bool read_list(Cursor *input, ThriftList *list, unsigned *type, unsigned depth)
{
    uint8_t head;
    if (!cursor_byte(input, &head))
        return false;
    uint64_t count = head >> 4;
    if (count == 15 && !cursor_varint(input, &count))
        return false;
    *type = head & 15;
    *list = (ThriftList){*input, count};
    for (uint64_t i = 0; i < count; i++)
        if (!skip_item(input, *type, depth))
            return false;
    return true;
}

static bool skip_map(Cursor *input, unsigned depth)
{
    uint64_t count;
    uint8_t types = 0;
    if (!cursor_varint(input, &count) || (count && !cursor_byte(input, &types)))
        return false;
    for (uint64_t i = 0; i < count; i++)
        if (!skip_item(input, types >> 4, depth) || !skip_item(input, types & 15, depth))
            return false;
    return true;
}

static bool read_number(Cursor *input, unsigned type, int64_t *number)
{
    uint8_t byte;
    if (type == WIRE_TRUE || type == WIRE_FALSE)
        *number = type == WIRE_TRUE;
    else if (type == WIRE_BYTE && cursor_byte(input, &byte))
        *number = byte < 128 ? byte : byte - 256;
    else
        return type >= WIRE_I16 && type <= WIRE_I64 && cursor_zigzag(input, number) &&
               (type == WIRE_I64 || *number == (int32_t)*number);
    return true;
}

static bool read_bytes(Cursor *input, Cursor *bytes)
{
    uint64_t length;
    return cursor_varint(input, &length) && cursor_split(input, length, bytes);
}

static bool skip_value(Cursor *input, unsigned type, unsigned depth)
{
    int64_t number;
    ThriftList list;
    if (depth > MAX_DEPTH)
        return false;
    switch (type) {
    case WIRE_DOUBLE:
        return cursor_skip(input, 8);
    case WIRE_UUID:
        return cursor_skip(input, 16);
    case WIRE_BINARY:
        return read_bytes(input, &list.items);
    case WIRE_LIST:
    case WIRE_SET:
        return read_list(input, &list, &type, depth);
    case WIRE_MAP:
        return skip_map(input, depth);
    case WIRE_STRUCT:
        return read_struct(input, NULL, NULL, &number, depth + 1);
    default:
        return read_number(input, type, &number);
    }
}

/* As in Thrift itself, a field of another type than expected is skipped: some writers reuse ids. */
static bool read_field(Cursor *input, unsigned type, const ThriftField *field, void *target, unsigned depth)
{
    void *place = (char *)target + field->offset;
    int64_t last_id;
    if (field->kind == THRIFT_NUMBER && type <= WIRE_I64)
        return read_number(input, type, place);
    if (field->kind == THRIFT_BYTES && type == WIRE_BINARY)
        return read_bytes(input, place);
    if (field->kind == THRIFT_LIST && type == WIRE_LIST)
        return read_list(input, place, &type, depth) &&
               (type == WIRE_STRUCT || !((ThriftList *)place)->count);
    if (field->kind >= THRIFT_STRUCT && type == WIRE_STRUCT)
        return read_struct(input, field->fields, target, field->kind == THRIFT_TAGGED ? place : &last_id,
                           depth + 1);
    return skip_value(input, type, depth);
}

static bool read_struct(Cursor *input, const ThriftField *fields, void *target, int64_t *id, unsigned depth)
{
    uint8_t head;
    for (*id = 0; cursor_byte(input, &head);) {
        if (head == WIRE_STOP)
            return true;
        *id += head >> 4;
        if (head >> 4 == 0 && !read_number(input, WIRE_I16, id))
            return false;
        const ThriftField *field = fields;
        while (field && field->kind && field->id != *id)
            field++;
        if (field && field->kind ? !read_field(input, head & 15, field, target, depth)
                                 : !skip_value(input, head & 15, depth))
            return false;
    }
    return false;
}

bool thrift_read(Cursor *input, const ThriftField *fields, void *target)
{
    int64_t last_id;
    return read_struct(input, fields, target, &last_id, 0);
}
