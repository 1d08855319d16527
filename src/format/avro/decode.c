/* Three walks over Avro values: to a cell, to JSON, and past them. */
#include "format/avro/decode.h"

#include "base/limits.h"
#include "format/binary/cells.h"
#include "format/binary/julian.h"
#include "model/nested.h"

G_ALWAYS_INLINE static inline bool fail_overrun(GError **error)
{
    return fail(error, ERROR_BAD_DATA, "a value is broken, or runs past the end of its block");
}

G_ALWAYS_INLINE static inline bool fail_too_large(const AvroDecoder *decoder, GError **error)
{
    return fail(error, ERROR_LIMIT, "the row is larger than the limit of %zu bytes", decoder->max_record);
}

G_ALWAYS_INLINE static inline bool read_long(Cursor *in, int64_t *value, GError **error)
{
    uint64_t raw;
    if (!cursor_varint_with_slack(in, &raw))
        return fail_overrun(error);
    *value = zigzag_decode(raw);
    return true;
}

/* The number of a union's branch, or of an enum's symbol. */
G_ALWAYS_INLINE static inline bool read_choice(Cursor *in, const AvroType *type, int64_t *choice,
                                               GError **error)
{
    return read_long(in, choice, error) &&
           ((uint64_t)*choice < type->count ||
            fail(error, ERROR_BAD_DATA, "choice %" G_GINT64_FORMAT " is not among the %zu of its %s", *choice,
                 type->count, type->kind == AVRO_ENUM ? "enum" : "union"));
}

/* Replaces a union by the branch that the value takes. */
G_ALWAYS_INLINE static inline bool read_branch(Cursor *in, const AvroType **type, GError **error)
{
    int64_t choice;
    if ((*type)->kind != AVRO_UNION)
        return true;
    if (!read_choice(in, *type, &choice, error))
        return false;
    *type = (*type)->children[choice].type;
    return true;
}

G_ALWAYS_INLINE static inline bool read_bytes(const AvroDecoder *decoder, Cursor *in, int64_t size,
                                              Cursor *bytes, GError **error)
{
    if (size == AVRO_NOT_FIXED && !read_long(in, &size, error))
        return false;
    if (!cursor_split(in, (uint64_t)size, bytes))
        return fail_overrun(error);
    return (uint64_t)size <= decoder->max_record || fail_too_large(decoder, error);
}

/* The number of items in the next part of an array or map; 0 at its end. */
static bool read_item_count(Cursor *in, uint64_t *count, GError **error)
{
    int64_t value, size;
    if (!read_long(in, &value, error) || (value < 0 && !read_long(in, &size, error)))
        return false;
    *count = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    return true;
}

G_ALWAYS_INLINE static inline Cell make_timestamp(const AvroDecoder *decoder, const AvroType *type,
                                                  int64_t count, Arena *arena)
{
    if (!decoder->julian || type->result != TYPE_TIMESTAMPTZ)
        return cell_number(count, number_flags(type->result, type->scale));
    return cell_hold_instant(arena, julian_rebase_instant(calendar_scaled_instant(count, type->scale)),
                             type->result);
}

/* `stored` holds the unscaled number as bytes, then the scale, which is negative for trailing zeros. */
static bool make_big_decimal(Cursor stored, Arena *arena, Cell *cell, GError **error)
{
    int64_t length, scale;
    Cursor digits;
    if (!cursor_zigzag(&stored, &length) || !cursor_split(&stored, (uint64_t)length, &digits) ||
        !cursor_zigzag(&stored, &scale) || cursor_left(&stored))
        return fail_overrun(error);
    if (scale < -DECIMAL_WIDEST || scale > DECIMAL_WIDEST)
        return fail(error, ERROR_LIMIT, "a decimal has more than %d digits", DECIMAL_WIDEST);
    if (!cell_of_decimal_bytes(arena, digits.at, cursor_left(&digits), DECIMAL_WIDEST,
                               (unsigned)MAX(scale, 0), cell, error))
        return false;
    if (scale < 0 && cell->data[0] != '0') {
        size_t zeros = (size_t)-scale;
        char *start = arena_reserve(arena, cell->length + zeros),
             *out = mempcpy(start, cell->data, cell->length);
        memset(out, '0', zeros);
        *cell = cell_commit(arena, start, out + zeros);
    }
    cell->flags |= CELL_JSON_LITERAL;
    return true;
}

G_ALWAYS_INLINE static inline bool read_scalar(AvroDecoder *decoder, Cursor *in, const AvroType *type,
                                               Arena *arena, Cell *cell, GError **error)
{
    int64_t number;
    Cursor bytes;
    switch (type->kind) {
    case AVRO_BOOLEAN:
        if (in->at == in->end || *in->at > 1)
            return fail_overrun(error);
        *cell = cell_boolean(*in->at++);
        return true;
    case AVRO_INTEGER:
        if (!read_long(in, &number, error))
            return false;
        *cell = cell_number(number, number_flags(TYPE_INT64, 0));
        return true;
    case AVRO_FLOAT: {
        float value;
        if (!cursor_read(in, &value, sizeof value))
            return fail_overrun(error);
        *cell = cell_hold_real(value, TYPE_FLOAT);
        return true;
    }
    case AVRO_DOUBLE: {
        double value;
        if (!cursor_read(in, &value, sizeof value))
            return fail_overrun(error);
        *cell = cell_hold_real(value, TYPE_DOUBLE);
        return true;
    }
    case AVRO_STRING:
        return read_bytes(decoder, in, AVRO_NOT_FIXED, &bytes, error) &&
               cell_of_text(bytes.at, cursor_left(&bytes), cell, error);
    case AVRO_BYTES:
    case AVRO_UUID:
        if (!read_bytes(decoder, in, type->size, &bytes, error))
            return false;
        *cell = type->kind == AVRO_UUID ? cell_of_uuid(arena, bytes.at)
                                        : cell_of_binary(arena, bytes.at, cursor_left(&bytes));
        return true;
    case AVRO_DECIMAL:
        if (!read_bytes(decoder, in, type->size, &bytes, error) ||
            !cell_hold_decimal_bytes(arena, bytes.at, cursor_left(&bytes), type->precision, type->scale, cell,
                                     error))
            return false;
        if (type->result == TYPE_NONE)
            cell->flags |= CELL_JSON_LITERAL;
        return true;
    case AVRO_BIG_DECIMAL:
        return read_bytes(decoder, in, AVRO_NOT_FIXED, &bytes, error) &&
               make_big_decimal(bytes, arena, cell, error);
    case AVRO_DATE:
        if (!cursor_zigzag(in, &number) || number != (int32_t)number)
            return fail_overrun(error);
        *cell = cell_number((int32_t)(decoder->julian ? julian_rebase_day(number) : number),
                            number_flags(TYPE_DATE, 0));
        return true;
    case AVRO_TIME:
        return read_long(in, &number, error) && cell_hold_time(number, type->scale, cell, error);
    case AVRO_TIMESTAMP:
        if (!read_long(in, &number, error))
            return false;
        *cell = make_timestamp(decoder, type, number, arena);
        return true;
    case AVRO_ENUM:
        if (!read_choice(in, type, &number, error))
            return false;
        *cell = type->symbols[number];
        /* One stored byte stands for text of any length. In a nested value, the JSON counts it. */
        if (arena != &decoder->text)
            return true;
        decoder->weight += cell->length;
        return decoder->weight - decoder->row_weight <= decoder->max_record || fail_too_large(decoder, error);
    default:
        *cell = cell_null();
        return true;
    }
}

/* Recursive types have no depth of their own, and items that take no bytes no number. */
static bool check_growth(const AvroDecoder *decoder, unsigned depth, GError **error)
{
    if (depth >= LIMIT_NESTING)
        return fail(error, ERROR_LIMIT, "values are nested more than %d deep", LIMIT_NESTING);
    return decoder->weight - decoder->row_weight + decoder->json.length <= decoder->max_record ||
           fail_too_large(decoder, error);
}

static bool append_value(AvroDecoder *decoder, Cursor *in, const AvroType *type, unsigned depth, bool as_key,
                         GError **error);

static bool append_record(AvroDecoder *decoder, Cursor *in, const AvroType *type, unsigned depth,
                          GError **error)
{
    buffer_append_byte(&decoder->json, '{');
    for (size_t i = 0; i < type->count; i++) {
        const AvroChild *field = &type->children[i];
        if (i)
            buffer_append_byte(&decoder->json, ',');
        nested_append_key(&decoder->json, field->name, strlen(field->name));
        if (!append_value(decoder, in, field->type, depth + 1, false, error))
            return false;
    }
    buffer_append_byte(&decoder->json, '}');
    return true;
}

static bool append_items(AvroDecoder *decoder, Cursor *in, const AvroType *type, unsigned depth,
                         GError **error)
{
    bool map = type->kind == AVRO_MAP, any = false;
    buffer_append_byte(&decoder->json, map ? '{' : '[');
    uint64_t count;
    while (read_item_count(in, &count, error)) {
        if (!count) {
            buffer_append_byte(&decoder->json, map ? '}' : ']');
            return true;
        }
        for (; count; count--, any = true) {
            if (any)
                buffer_append_byte(&decoder->json, ',');
            if ((map && !append_value(decoder, in, type->children[0].type, depth + 1, true, error)) ||
                !append_value(decoder, in, type->children[map].type, depth + 1, false, error))
                return false;
        }
    }
    return false;
}

static bool append_value(AvroDecoder *decoder, Cursor *in, const AvroType *type, unsigned depth, bool as_key,
                         GError **error)
{
    Buffer *json = &decoder->json;
    Cell cell;
    if (!read_branch(in, &type, error))
        return false;
    if (type->result == TYPE_JSON) {
        size_t start = json->length;
        if (!check_growth(decoder, depth, error) ||
            !(type->kind == AVRO_RECORD ? append_record : append_items)(decoder, in, type, depth, error))
            return false;
        if (!as_key)
            return true;
        cell.length = (uint32_t)(json->length - start);
        cell.data = arena_copy(&decoder->scratch, json->data + start, cell.length);
        json->length = start;
    } else if (!read_scalar(decoder, in, type, &decoder->scratch, &cell, error)) {
        return false;
    }
    char room[CELL_ROOM];
    cell = cell_text(&cell, room);
    if (!as_key)
        nested_append_value(json, type->result, &cell);
    else if (type->kind == AVRO_NULL)
        return fail(error, ERROR_BAD_DATA, "a map has a null key");
    else
        nested_append_key(json, cell.data, cell.length);
    arena_reset(&decoder->scratch);
    return check_growth(decoder, 0, error);
}

static bool read_json(AvroDecoder *decoder, Cursor *in, const AvroType *type, Cell *cell, GError **error)
{
    Buffer *json = &decoder->json;
    if (!append_value(decoder, in, type, 0, false, error))
        return false;
    *cell = (Cell){arena_copy(&decoder->text, json->data, json->length), (uint32_t)json->length, 0};
    decoder->weight += json->length;
    json->length = 0;
    return true;
}

static bool skip_value(AvroDecoder *decoder, Cursor *in, const AvroType *type, unsigned depth,
                       GError **error);

static bool skip_children(AvroDecoder *decoder, Cursor *in, const AvroType *type, unsigned depth,
                          GError **error)
{
    decoder->weight += type->count;
    if (!check_growth(decoder, depth, error))
        return false;
    for (size_t i = 0; i < type->count; i++)
        if (!skip_value(decoder, in, type->children[i].type, depth + 1, error))
            return false;
    return true;
}

static bool skip_items(AvroDecoder *decoder, Cursor *in, const AvroType *type, unsigned depth, GError **error)
{
    uint64_t count;
    while (read_item_count(in, &count, error)) {
        if (!count)
            return true;
        for (; count; count--)
            if (!skip_children(decoder, in, type, depth, error))
                return false;
    }
    return false;
}

static bool skip_value(AvroDecoder *decoder, Cursor *in, const AvroType *type, unsigned depth, GError **error)
{
    int64_t size = 0;
    if (!read_branch(in, &type, error))
        return false;
    switch (type->kind) {
    case AVRO_NULL:
        return true;
    case AVRO_RECORD:
        return skip_children(decoder, in, type, depth, error);
    case AVRO_ARRAY:
    case AVRO_MAP:
        return skip_items(decoder, in, type, depth, error);
    case AVRO_BOOLEAN:
        size = 1;
        break;
    case AVRO_FLOAT:
        size = sizeof(float);
        break;
    case AVRO_DOUBLE:
        size = sizeof(double);
        break;
    case AVRO_STRING:
    case AVRO_BYTES:
    case AVRO_UUID:
    case AVRO_DECIMAL:
    case AVRO_BIG_DECIMAL:
        size = type->size;
        if (size == AVRO_NOT_FIXED && !read_long(in, &size, error))
            return false;
        break;
    default: /* Only the end of a number matters here, not whether it fits. */
        for (uint8_t byte = 0x80; byte & 0x80; size++)
            if (size == VARINT_MAX || !cursor_byte(in, &byte))
                return fail_overrun(error);
        return true;
    }
    return cursor_skip(in, (uint64_t)size) || fail_overrun(error);
}

G_ALWAYS_INLINE static inline bool read_field(AvroDecoder *decoder, Cursor *in, const AvroType *type,
                                              bool wanted, Cell *cell, GError **error)
{
    bool json = type->result == TYPE_JSON;
    if (!read_branch(in, &type, error))
        return false;
    if (G_LIKELY(wanted && (!json || type->kind == AVRO_NULL)))
        return read_scalar(decoder, in, type, &decoder->text, cell, error);
    /* Passing a copy lets the caller's cursor stay in registers. */
    Cursor copy = *in;
    bool done =
        wanted ? read_json(decoder, &copy, type, cell, error) : skip_value(decoder, &copy, type, 0, error);
    *in = copy;
    return done;
}

bool avro_decode_rows(AvroDecoder *decoder, const AvroType *row, const bool *wanted, Cursor *block,
                      Cell *cells, size_t *rows, GError **error)
{
    Cursor in = *block;
    const AvroChild *fields = row->children;
    size_t width = row->count, limit = *rows, done = 0;
    arena_reset(&decoder->text);
    decoder->weight = 0;
    for (; done < limit && decoder->weight + (size_t)(in.at - block->at) < BATCH_BYTES; done++) {
        decoder->row_weight = decoder->weight;
        for (size_t i = 0; i < width; i++)
            if (G_UNLIKELY(!read_field(decoder, &in, fields[i].type, wanted[i], cells++, error))) {
                decoder->column = i;
                *rows = done;
                return false;
            }
    }
    *block = in;
    *rows = done;
    return true;
}

void avro_decoder_clear(AvroDecoder *decoder)
{
    arena_clear(&decoder->text);
    arena_clear(&decoder->scratch);
    buffer_clear(&decoder->json);
}
