/* Table columns, and single values on their way into one. */
#include "table/logged/column.h"

#include "base/limits.h"
#include "base/text.h"
#include "format/binary/cells.h"
#include "model/value.h"

bool column_parse_type(LoggedColumn *column, const char *name, const TypeName *names, GError **error)
{
    for (; names->name; names++)
        if (strcmp(name, names->name) == 0) {
            column->type = (Type){.kind = names->kind};
            *(names->kind == TYPE_INT64 ? &column->type.source.bits : &column->type.scale) = names->size;
            return true;
        }
    if (g_str_has_prefix(name, "decimal(") && type_parse(name, &column->type, NULL))
        return true;
    g_autofree char *shown = text_excerpt(name, strlen(name));
    g_autofree char *owner = text_excerpt(column->name, strlen(column->name));
    return fail(error, ERROR_UNSUPPORTED, "column %s has the unknown type '%s'", owner, shown);
}

bool column_nest(LoggedColumn *column, TypeShape shape, size_t count, GError **error)
{
    if (count > LIMIT_COLUMNS)
        return fail(error, ERROR_LIMIT, "the schema has more than %d columns", LIMIT_COLUMNS);
    column->type = (Type){.kind = TYPE_JSON, .shape = shape};
    column->children = g_new(LoggedColumn, count);
    column->count = count;
    for (size_t i = 0; i < count; i++) {
        const char *name = shape == SHAPE_STRUCT ? NULL
                           : shape == SHAPE_LIST ? "element"
                           : i                   ? "value"
                                                 : "key";
        column->children[i] =
            (LoggedColumn){.name = g_strdup(name), .id = FIELD_NO_ID, .initial = cell_null()};
    }
    return true;
}

void column_clear(LoggedColumn *column)
{
    for (size_t i = 0; i < column->count; i++)
        column_clear(&column->children[i]);
    g_free(column->children);
    g_free(column->name);
    g_strfreev(column->stored_names);
    *column = (LoggedColumn){0};
}

Schema column_schema(const LoggedColumn *parent)
{
    Schema schema = {0};
    for (size_t i = 0; i < parent->count; i++) {
        const LoggedColumn *column = &parent->children[i];
        Type type = column->type;
        type.children = column_schema(column);
        schema_add(&schema, column->name, type)->id = column->id;
    }
    return schema;
}

void column_digest(const LoggedColumn *column, Buffer *fields)
{
    digest_add_text(fields, column->name);
    type_digest(&column->type, fields);
    digest_add_number(fields, (uint64_t)column->id);
    digest_add_number(fields, column->uuid);
    for (char **name = column->stored_names; name && *name; name++)
        digest_add_text(fields, *name);
    digest_add_text(fields, NULL);
    column_append_key(fields, &column->initial);
    digest_add_number(fields, column->count);
    for (size_t i = 0; i < column->count; i++)
        column_digest(&column->children[i], fields);
}

const LoggedColumn *column_find(const LoggedColumn *parent, int64_t id)
{
    for (size_t i = 0; parent->type.shape == SHAPE_STRUCT && i < parent->count; i++) {
        const LoggedColumn *child = &parent->children[i];
        const LoggedColumn *found = child->id == id ? child : column_find(child, id);
        if (found)
            return found;
    }
    return NULL;
}

static bool is_same_name(const char *one, const char *other)
{
    if (g_ascii_strcasecmp(one, other) == 0)
        return true;
    if (g_str_is_ascii(one) || !g_utf8_validate(one, -1, NULL) || !g_utf8_validate(other, -1, NULL))
        return false;
    g_autofree char *lower = g_utf8_strdown(one, -1);
    g_autofree char *other_lower = g_utf8_strdown(other, -1);
    return strcmp(lower, other_lower) == 0;
}

bool column_matches(const LoggedColumn *column, const Field *stored)
{
    if (column->id != FIELD_NO_ID && stored->id != FIELD_NO_ID)
        return column->id == stored->id;
    for (char **name = column->stored_names; name && *name; name++)
        if (is_same_name(*name, stored->name))
            return true;
    return false;
}

bool column_takes_as_is(const LoggedColumn *column, const Type *stored)
{
    const Type *type = &column->type;
    return stored->kind == TYPE_NONE ||
           (stored->kind == type->kind &&
            (type->kind != TYPE_DECIMAL ||
             (stored->scale == type->scale && stored->precision <= type->precision)));
}

static bool refuse_value(const LoggedColumn *column, const char *text, size_t length, GError **error)
{
    g_autofree char *shown = text_excerpt(text, length);
    g_autofree char *type = type_name(&column->type);
    return fail(error, ERROR_BAD_DATA, "the value '%s' is not of the table's type, %s", shown,
                column->uuid ? "uuid" : type);
}

/* With all the decimals of the type, so that equal values have equal text. Java may add an exponent. */
static bool parse_decimal(const Type *type, const char *text, size_t length, Arena *arena, Cell *out)
{
    const char *mark = memchr(text, 'E', length);
    int64_t exponent = 0;
    if (mark) {
        const char *digits = mark + 1 + (mark + 1 < text + length && mark[1] == '+');
        if (!number_parse_int(digits, (size_t)(text + length - digits), &exponent) ||
            exponent < -(int64_t)type->scale || exponent > LIMIT_DECIMAL_DIGITS)
            return false;
    }
    Int128 unscaled;
    return number_parse_decimal(text, mark ? (size_t)(mark - text) : length,
                                (unsigned)(type->scale + exponent), &unscaled) &&
           cell_of_decimal(arena, unscaled, type->precision, type->scale, out, NULL);
}

/* Some writers leave out the annotation that makes an integer a date or time. */
static bool convert_count(const Type *type, const Cell *cell, Arena *arena, Cell *out)
{
    int64_t count, per_second = type->scale > 6 ? NANOS_PER_SECOND : 1000000;
    if (!number_parse_int(cell->data, cell->length, &count))
        return false;
    if (type->kind == TYPE_TIME)
        return cell_of_time(arena, count, type->scale > 6 ? 9 : 6, out, NULL);
    *out = type->kind == TYPE_DATE ? cell_of_date(arena, (int32_t)count)
                                   : cell_of_timestamp(arena, calendar_instant(count, per_second),
                                                       type->kind == TYPE_TIMESTAMPTZ);
    return type->kind != TYPE_DATE || count == (int32_t)count;
}

static bool convert_uuid(const Cell *cell, Arena *arena, Cell *out)
{
    Cell bytes = value_binary_bytes(cell, arena);
    if (bytes.length == 16)
        *out = cell_of_uuid(arena, (const uint8_t *)bytes.data);
    return bytes.length == 16;
}

static bool convert(const LoggedColumn *column, TypeKind stored, const Cell *cell, Arena *arena, Cell *out)
{
    TypeKind kind = column->type.kind;
    if (kind == TYPE_DECIMAL)
        return (stored == TYPE_INT64 || stored == TYPE_DECIMAL) &&
               parse_decimal(&column->type, cell->data, cell->length, arena, out);
    if (stored == TYPE_INT64 && kind >= TYPE_DATE && kind <= TYPE_TIMESTAMPTZ)
        return convert_count(&column->type, cell, arena, out);
    if (stored == TYPE_BINARY && column->uuid)
        return convert_uuid(cell, arena, out);
    /* Text is not read as another type: a word such as NA would turn into NULL. */
    if (stored == TYPE_STRING && kind != TYPE_STRING && kind != TYPE_BINARY)
        return false;
    return value_convert(cell, stored, &column->type, arena, out);
}

bool column_convert(const LoggedColumn *column, TypeKind stored, const Cell *cell, Arena *arena, Cell *out,
                    GError **error)
{
    *out = *cell;
    return cell_is_null(cell) || convert(column, stored, cell, arena, out) ||
           refuse_value(column, cell->data, cell->length, error);
}

static bool parse_real(TypeKind kind, const char *text, size_t length, Arena *arena, Cell *out)
{
    float narrow;
    double wide;
    if (kind == TYPE_FLOAT ? !number_parse_float(text, length, &narrow)
                           : !number_parse_double(text, length, &wide))
        return false;
    *out = kind == TYPE_FLOAT ? cell_of_float(arena, narrow) : cell_of_double(arena, wide);
    return true;
}

bool column_parse_value(const LoggedColumn *column, const char *text, size_t length, Arena *arena, Cell *out,
                        GError **error)
{
    const Type *type = &column->type;
    bool parsed = true;
    if (type->kind == TYPE_DECIMAL) {
        parsed = parse_decimal(type, text, length, arena, out);
    } else if (type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE) {
        parsed = parse_real(type->kind, text, length, arena, out);
    } else if (type->kind == TYPE_BINARY) {
        *out = cell_of_binary(arena, text, length);
    } else {
        g_autoptr(GTimeZone) utc = type->kind == TYPE_TIMESTAMPTZ ? g_time_zone_new_utc() : NULL;
        Cell cell = {arena_copy(arena, text, length), (uint32_t)length, 0};
        Spelling spelling = {.decimal_mark = MARK_POINT, .zone = utc, .declared = true};
        parsed = type->kind != TYPE_JSON && value_normalize(&cell, &spelling, type, arena, out) &&
                 !cell_is_null(out);
    }
    return parsed || refuse_value(column, text, length, error);
}
