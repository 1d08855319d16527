/* A variant's first byte tells its basic type, and either its primitive type or the sizes of its offsets. */
#include "format/parquet/variant.h"

#include "base/limits.h"
#include "base/text.h"
#include "format/binary/cells.h"
#include "format/binary/cursor.h"
#include "model/nested.h"

enum { BASIC_PRIMITIVE, BASIC_SHORT_STRING, BASIC_OBJECT, BASIC_ARRAY };
enum { PRIMITIVE_TRUE = 1, PRIMITIVE_STRING = 16, PRIMITIVE_UUID = 20 };

static const struct {
    TypeKind kind;
    uint8_t size; /* of the value, or of its length */
    int32_t per_second;
} primitives[] = {
    {TYPE_NONE, 0, 0},
    {TYPE_BOOLEAN, 0, 0},
    {TYPE_BOOLEAN, 0, 0},
    {TYPE_INT64, 1, 0},
    {TYPE_INT64, 2, 0},
    {TYPE_INT64, 4, 0},
    {TYPE_INT64, 8, 0},
    {TYPE_DOUBLE, 8, 0},
    {TYPE_DECIMAL, 4, 0},
    {TYPE_DECIMAL, 8, 0},
    {TYPE_DECIMAL, 16, 0},
    {TYPE_DATE, 4, 0},
    {TYPE_TIMESTAMPTZ, 8, 1000000},
    {TYPE_TIMESTAMP, 8, 1000000},
    {TYPE_FLOAT, 4, 0},
    {TYPE_BINARY, 4, 0},
    [PRIMITIVE_STRING] = {TYPE_STRING, 4, 0},
    {TYPE_TIME, 8, 1000000},
    {TYPE_TIMESTAMPTZ, 8, NANOS_PER_SECOND},
    {TYPE_TIMESTAMP, 8, NANOS_PER_SECOND},
    [PRIMITIVE_UUID] = {TYPE_STRING, 16, 0},
};

/* Unsigned little-endian numbers of one size. */
typedef struct {
    const uint8_t *data;
    size_t size;
} Numbers;

typedef struct {
    Buffer *out;
    size_t limit;
    size_t key_count;
    Numbers key_offsets;
    Cursor keys;
    Arena arena;
} Decoder;

static bool fail_corrupt(GError **error)
{
    return fail(error, ERROR_BAD_DATA, "a variant is corrupt or cut short");
}

static size_t number_at(Numbers numbers, size_t index)
{
    uint32_t number = 0;
    memcpy(&number, numbers.data + index * numbers.size, numbers.size);
    return number;
}

static bool take_numbers(Cursor *input, size_t count, size_t size, Numbers *numbers)
{
    numbers->size = size;
    return cursor_take(input, count * size, &numbers->data);
}

static bool take_count(Cursor *input, size_t size, size_t *count)
{
    *count = 0;
    return cursor_read(input, count, size);
}

static bool append_text(Decoder *decoder, Cursor input, size_t length, GError **error)
{
    Cell cell;
    if (length > cursor_left(&input))
        return fail_corrupt(error);
    if (!cell_of_text(input.at, length, &cell, error))
        return false;
    text_append_json(decoder->out, cell.data, cell.length);
    return true;
}

static bool read_primitive(Cursor input, unsigned id, Arena *arena, Cell *cell, GError **error)
{
    TypeKind kind = primitives[id].kind;
    size_t size = primitives[id].size;
    uint8_t scale = 0;
    union {
        uint8_t bytes[16];
        Int128 integer;
        float narrow;
        double wide;
    } value = {0};
    if ((kind == TYPE_DECIMAL && !cursor_byte(&input, &scale)) || scale > LIMIT_DECIMAL_DIGITS ||
        !cursor_read(&input, value.bytes, size))
        return fail_corrupt(error);
    if (size && value.bytes[size - 1] >= 0x80)
        memset(value.bytes + size, 0xff, sizeof value - size);
    int64_t integer = (int64_t)value.integer;

    if (kind == TYPE_DECIMAL)
        return cell_of_decimal(arena, value.integer, LIMIT_DECIMAL_DIGITS, scale, cell, error);
    if (kind == TYPE_TIME)
        return cell_of_time(arena, integer, 6, cell, error);
    if ((kind == TYPE_BINARY || id == PRIMITIVE_STRING) && (uint64_t)integer > cursor_left(&input))
        return fail_corrupt(error);
    if (id == PRIMITIVE_STRING)
        return cell_of_text(input.at, (size_t)integer, cell, error);
    *cell = kind == TYPE_NONE      ? cell_null()
            : kind == TYPE_BOOLEAN ? cell_boolean(id == PRIMITIVE_TRUE)
            : kind == TYPE_INT64   ? cell_of_int(arena, integer)
            : kind == TYPE_FLOAT   ? cell_of_float(arena, value.narrow)
            : kind == TYPE_DOUBLE  ? cell_of_double(arena, value.wide)
            : kind == TYPE_DATE    ? cell_of_date(arena, (int32_t)integer)
            : kind == TYPE_BINARY  ? cell_of_binary(arena, input.at, (size_t)integer)
            : id == PRIMITIVE_UUID
                ? cell_of_uuid(arena, value.bytes)
                : cell_of_timestamp(arena, calendar_instant(integer, primitives[id].per_second),
                                    kind == TYPE_TIMESTAMPTZ);
    return true;
}

static bool append_key(Decoder *decoder, size_t id, GError **error)
{
    Cursor key = decoder->keys;
    if (id >= decoder->key_count || !cursor_skip(&key, number_at(decoder->key_offsets, id)))
        return fail_corrupt(error);
    if (!append_text(decoder, key,
                     number_at(decoder->key_offsets, id + 1) - number_at(decoder->key_offsets, id), error))
        return false;
    buffer_append_byte(decoder->out, ':');
    return true;
}

static bool append_value(Decoder *decoder, Cursor input, unsigned depth, GError **error);

static bool append_container(Decoder *decoder, Cursor input, bool object, unsigned header, unsigned depth,
                             GError **error)
{
    size_t count;
    Numbers ids, offsets;
    if (!take_count(&input, header & (object ? 16 : 4) ? 4 : 1, &count) ||
        !take_numbers(&input, object ? count : 0, (header >> 2 & 3) + 1, &ids) ||
        !take_numbers(&input, count + 1, (header & 3) + 1, &offsets))
        return fail_corrupt(error);
    buffer_append_byte(decoder->out, object ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        Cursor item = input;
        if (!cursor_skip(&item, number_at(offsets, i)))
            return fail_corrupt(error);
        buffer_append(decoder->out, ",", i > 0);
        if ((object && !append_key(decoder, number_at(ids, i), error)) ||
            !append_value(decoder, item, depth + 1, error))
            return false;
    }
    buffer_append_byte(decoder->out, object ? '}' : ']');
    return true;
}

static bool append_value(Decoder *decoder, Cursor input, unsigned depth, GError **error)
{
    uint8_t first;
    if (depth > LIMIT_NESTING || decoder->out->length > decoder->limit)
        return fail(error, ERROR_LIMIT, "a variant is past the limit on nesting or on a row's size");
    if (!cursor_byte(&input, &first))
        return fail_corrupt(error);
    unsigned basic = first & 3, header = first >> 2;
    if (basic == BASIC_SHORT_STRING)
        return append_text(decoder, input, header, error);
    if (basic != BASIC_PRIMITIVE)
        return append_container(decoder, input, basic == BASIC_OBJECT, header, depth, error);
    if (header >= G_N_ELEMENTS(primitives))
        return fail(error, ERROR_UNSUPPORTED, "unknown variant type %u", header);
    Cell cell;
    arena_reset(&decoder->arena);
    if (!read_primitive(input, header, &decoder->arena, &cell, error))
        return false;
    nested_append_value(decoder->out, primitives[header].kind, &cell);
    return true;
}

bool variant_append(Buffer *out, const Buffer *metadata, const Cell *value, size_t limit, GError **error)
{
    Decoder decoder = {.out = out, .limit = limit, .keys = cursor_of(metadata->data, metadata->length)};
    uint8_t header;
    if (!cursor_byte(&decoder.keys, &header))
        return fail_corrupt(error);
    if ((header & 15) != 1)
        return fail(error, ERROR_UNSUPPORTED, "unknown variant version %d", header & 15);
    size_t size = (header >> 6) + 1U;
    /* Some writers give an empty list of keys no offset at all. */
    if (!take_count(&decoder.keys, size, &decoder.key_count) ||
        (decoder.key_count &&
         !take_numbers(&decoder.keys, decoder.key_count + 1, size, &decoder.key_offsets)))
        return fail_corrupt(error);
    bool appended = append_value(&decoder, cursor_of(value->data, value->length), 0, error);
    arena_clear(&decoder.arena);
    return appended;
}
