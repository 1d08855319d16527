/* Copying, comparing and naming types. */
#include "model/type.h"

#include "base/limits.h"

#include <string.h>

#define COMMENT_BYTES 255 /* as many as any engine takes */

static const char *const kind_names[TYPE_KIND_COUNT] = {
    "none", "boolean",   "int64",       "decimal", "float", "double", "date",
    "time", "timestamp", "timestamptz", "binary",  "json",  "string",
};

Field *schema_add(Schema *schema, const char *name, Type type)
{
    /* The capacity is the next power of two, so it needs no field of its own. */
    if (!(schema->count & (schema->count - 1)))
        schema->fields = g_renew(Field, schema->fields, MAX(1, 2 * schema->count));
    Field *field = &schema->fields[schema->count++];
    *field = (Field){g_strdup(name), type, FIELD_NO_ID};
    return field;
}

const Field *schema_find(const Schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->count; i++)
        if (strcmp(schema->fields[i].name, name) == 0)
            return &schema->fields[i];
    return NULL;
}

bool schema_same_names(const Schema *one, const Schema *other)
{
    if (!one || one->count != other->count)
        return false;
    for (size_t i = 0; one->fields != other->fields && i < one->count; i++)
        if (strcmp(one->fields[i].name, other->fields[i].name) != 0)
            return false;
    return true;
}

Schema schema_copy(const Schema *schema)
{
    Schema copy = {0};
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        schema_add(&copy, field->name, type_copy(&field->type))->id = field->id;
    }
    return copy;
}

void schema_clear(Schema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        g_free(schema->fields[i].name);
        type_clear(&schema->fields[i].type);
    }
    g_free(schema->fields);
    *schema = (Schema){0};
}

static int compare_names(const void *one, const void *other, void *data)
{
    const Field *fields = data;
    return strcmp(fields[*(const size_t *)one].name, fields[*(const size_t *)other].name);
}

size_t *schema_name_order(const Schema *schema)
{
    size_t *order = g_new(size_t, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        order[i] = i;
    qsort_r(order, schema->count, sizeof *order, compare_names, schema->fields);
    return order;
}

Type type_copy(const Type *type)
{
    Type copy = *type;
    copy.children = schema_copy(&type->children);
    return copy;
}

void type_clear(Type *type)
{
    schema_clear(&type->children);
    *type = (Type){0};
}

bool type_equal(const Type *one, const Type *other)
{
    if (one->kind != other->kind || one->precision != other->precision || one->scale != other->scale ||
        one->shape != other->shape || one->children.count != other->children.count)
        return false;
    for (size_t i = 0; i < one->children.count; i++) {
        const Field *a = &one->children.fields[i], *b = &other->children.fields[i];
        if ((one->shape == SHAPE_STRUCT && strcmp(a->name, b->name) != 0) || !type_equal(&a->type, &b->type))
            return false;
    }
    return true;
}

void schema_digest(const Schema *schema, Buffer *fields)
{
    digest_add_number(fields, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        digest_add_text(fields, schema->fields[i].name);
        type_digest(&schema->fields[i].type, fields);
    }
}

void type_digest(const Type *type, Buffer *fields)
{
    const uint8_t parts[] = {type->kind, type->precision, type->scale, type->shape | type->duration << 4};
    buffer_append(fields, parts, sizeof parts);
    if (type->shape != SHAPE_ANY)
        schema_digest(&type->children, fields);
}

void schema_digest_sources(const Schema *schema, Buffer *fields)
{
    for (size_t i = 0; i < schema->count; i++) {
        const Type *type = &schema->fields[i].type;
        buffer_append(fields, (uint8_t[]){type->source.bits, type->source.required, !type->source.comment},
                      3);
        if (type->source.comment)
            digest_add_text(fields, type->source.comment);
        schema_digest_sources(&type->children, fields);
    }
}

void type_set_comment(Type *type, const char *comment)
{
    const char *end = comment;
    if (comment)
        g_utf8_validate_len(comment, strnlen(comment, COMMENT_BYTES), &end);
    g_autofree char *start = end != comment ? g_strndup(comment, (size_t)(end - comment)) : NULL;
    type->source.comment = start ? g_intern_string(g_strdelimit(start, "\t\n\r", ' ')) : NULL;
}

const char *type_kind_name(TypeKind kind)
{
    return kind_names[kind];
}

char *type_name(const Type *type)
{
    if (type->kind == TYPE_DECIMAL)
        return g_strdup_printf("decimal(%u,%u)", type->precision, type->scale);
    return g_strdup(kind_names[type->kind]);
}

static bool parse_decimal(const char *name, Type *type)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^decimal *\\( *(\\d{1,2}) *(?:, *(\\d{1,2}) *)?\\)$", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_utf8_validate(name, -1, NULL) || !g_regex_match(pattern, name, 0, &match))
        return false;
    g_autofree char *precision = g_match_info_fetch(match, 1);
    g_autofree char *scale = g_match_info_fetch(match, 2);
    *type = (Type){.kind = TYPE_DECIMAL,
                   .precision = (uint8_t)g_ascii_strtoull(precision, NULL, 10),
                   .scale = scale ? (uint8_t)g_ascii_strtoull(scale, NULL, 10) : 0};
    return type->precision >= MAX(1, type->scale) && type->precision <= LIMIT_DECIMAL_DIGITS;
}

bool type_parse(const char *name, Type *type, GError **error)
{
    for (TypeKind kind = TYPE_BOOLEAN; kind < TYPE_KIND_COUNT; kind++)
        if (kind != TYPE_DECIMAL && g_ascii_strcasecmp(name, kind_names[kind]) == 0) {
            *type = (Type){.kind = kind};
            return true;
        }
    return parse_decimal(name, type) || fail(error, ERROR_USAGE,
                                             "unknown type '%s' (use boolean, int64, decimal(P,S) with up to "
                                             "38 digits, float, double, date, "
                                             "time, timestamp, timestamptz, binary, json or string)",
                                             name);
}

void schema_compare(const Schema *before, const Schema *after, GPtrArray *added, GPtrArray *changed)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < before->count; i++)
        g_hash_table_insert(known, before->fields[i].name, &before->fields[i].type);
    for (const Field *field = after->fields; field < after->fields + after->count; field++) {
        const Type *type = g_hash_table_lookup(known, field->name);
        g_autofree char *was = type ? type_name(type) : NULL;
        g_autofree char *is = type_name(&field->type);
        if (!was)
            g_ptr_array_add(added, g_strdup(field->name));
        else if (strcmp(was, is) != 0)
            g_ptr_array_add(changed, g_strdup_printf("%s: %s -> %s", field->name, was, is));
    }
}
