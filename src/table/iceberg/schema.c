/* Iceberg's JSON for types, default values and name mappings. */
#include "table/iceberg/schema.h"

#include "base/text.h"
#include "model/nested.h"
#include "table/logged/files.h"

#include <inttypes.h>

#define MAPPING_PROPERTY "schema.name-mapping.default"

static const TypeName type_names[] = {
    {"boolean", TYPE_BOOLEAN, 0},
    {"int", TYPE_INT64, 32},
    {"long", TYPE_INT64, 0},
    {"float", TYPE_FLOAT, 0},
    {"double", TYPE_DOUBLE, 0},
    {"date", TYPE_DATE, 0},
    {"time", TYPE_TIME, 6},
    {"timestamp", TYPE_TIMESTAMP, 6},
    {"timestamptz", TYPE_TIMESTAMPTZ, 6},
    {"timestamp_ns", TYPE_TIMESTAMP, 9},
    {"timestamptz_ns", TYPE_TIMESTAMPTZ, 9},
    {"string", TYPE_STRING, 0},
    {"uuid", TYPE_STRING, 0},
    {"binary", TYPE_BINARY, 0},
    {"variant", TYPE_JSON, 0},
    {"unknown", TYPE_NONE, 0},
    {0},
};

/* The item of an array that has this number under `key`, or NULL. */
static const Json *find_by_id(const Json *array, const char *key, int64_t id)
{
    int64_t number;
    for (size_t i = 0; i < json_length(array); i++)
        if (json_int(json_get(&array->items[i], key), &number) && number == id)
            return &array->items[i];
    return NULL;
}

static bool parse_value(const LoggedColumn *column, const Json *json, Arena *arena, Cell *out,
                        GError **error);

static bool append_value(const LoggedColumn *column, const Json *json, Arena *arena, Buffer *text,
                         GError **error)
{
    Cell cell;
    if (!parse_value(column, json, arena, &cell, error))
        return false;
    nested_append_value(text, column->type.kind, &cell);
    return true;
}

/* A struct's value is keyed by field id, and what it leaves out takes that field's own default. */
static bool append_struct(const LoggedColumn *column, const Json *json, Arena *arena, Buffer *text,
                          GError **error)
{
    for (size_t i = 0; i < column->count; i++) {
        const LoggedColumn *child = &column->children[i];
        char id[16];
        g_snprintf(id, sizeof id, "%d", child->id);
        buffer_append_text(text, i ? "," : "");
        nested_append_key(text, child->name, strlen(child->name));
        if (!json_get(json, id))
            nested_append_value(text, child->type.kind, &child->initial);
        else if (!append_value(child, json_get(json, id), arena, text, error))
            return false;
        if (text->length > MIB)
            return fail(error, ERROR_LIMIT, "it is longer than 1 MiB");
    }
    return true;
}

static bool append_items(const LoggedColumn *column, const Json *json, Arena *arena, Buffer *text,
                         GError **error)
{
    bool is_map = column->type.shape == SHAPE_MAP;
    const Json *keys = json_get(json, "keys"), *values = is_map ? json_get(json, "values") : json;
    if (!values || values->kind != JSON_ARRAY || (is_map && json_length(keys) != values->count))
        return fail(error, ERROR_BAD_DATA, "it is not a %s", is_map ? "map" : "list");
    for (size_t i = 0; i < values->count; i++) {
        buffer_append_text(text, i ? "," : "");
        Cell key;
        if (is_map && !parse_value(&column->children[0], &keys->items[i], arena, &key, error))
            return false;
        if (is_map)
            nested_append_key(text, key.data, key.length);
        if (!append_value(&column->children[is_map], &values->items[i], arena, text, error))
            return false;
        if (text->length > MIB)
            return fail(error, ERROR_LIMIT, "it is longer than 1 MiB");
    }
    return true;
}

static bool parse_value(const LoggedColumn *column, const Json *json, Arena *arena, Cell *out, GError **error)
{
    *out = cell_null();
    if (!json || json->kind == JSON_NULL)
        return true;
    g_auto(Buffer) text = {0};
    TypeShape shape = column->type.shape;
    if (shape != SHAPE_ANY) {
        buffer_append_byte(&text, shape == SHAPE_LIST ? '[' : '{');
        if (!(shape == SHAPE_STRUCT ? append_struct : append_items)(column, json, arena, &text, error))
            return false;
        buffer_append_byte(&text, shape == SHAPE_LIST ? ']' : '}');
    } else if (column->type.kind == TYPE_BINARY && json->text && json->length % 2 == 0 &&
               strspn(json->text, G_CSET_DIGITS "abcdefABCDEF") == json->length) {
        g_autofree char *digits = g_ascii_strdown(json->text, -1);
        buffer_append_text(&text, "\\x");
        buffer_append_text(&text, digits);
    } else if (json->text) {
        return column_parse_value(column, json->text, json->length, arena, out, error);
    } else {
        json_append(&text, json);
        return column_parse_value(column, text.data, text.length, arena, out, error);
    }
    *out = (Cell){arena_copy(arena, text.data, text.length), (uint32_t)text.length, 0};
    return true;
}

static bool parse_type(const Json *json, Arena *arena, LoggedColumn *column, GError **error);

static bool parse_child(const Json *json, const char *id_key, const char *type_key, Arena *arena,
                        LoggedColumn *column, GError **error)
{
    int64_t id = json_get_int(json, id_key, -1);
    if (!column->name || id < 0 || id > INT32_MAX)
        return fail(error, ERROR_BAD_DATA, "a field of the schema lacks its name or id");
    column->id = (int32_t)id;
    return parse_type(json_get(json, type_key), arena, column, error);
}

static bool parse_struct(const Json *json, Arena *arena, LoggedColumn *column, GError **error)
{
    const Json *fields = json_get(json, "fields");
    if (!column_nest(column, SHAPE_STRUCT, json_length(fields), error))
        return false;
    for (size_t i = 0; i < column->count; i++) {
        const Json *field = &fields->items[i];
        LoggedColumn *child = &column->children[i];
        child->name = g_strdup(json_get_string(field, "name", NULL));
        if (!parse_child(field, "id", "type", arena, child, error))
            return false;
        child->type.source.required =
            json_get(field, "required") && json_get(field, "required")->kind == JSON_TRUE;
        type_set_comment(&child->type, json_get_string(field, "doc", NULL));
        if (!parse_value(child, json_get(field, "initial-default"), arena, &child->initial, error)) {
            g_autofree char *shown = text_excerpt(child->name, strlen(child->name));
            return fail_in(error, "the default of column %s", shown);
        }
    }
    return true;
}

static bool parse_type(const Json *json, Arena *arena, LoggedColumn *column, GError **error)
{
    const char *name = json_string(json) ? json->text : json_get_string(json, "type", "");
    if (strcmp(name, "struct") == 0)
        return parse_struct(json, arena, column, error);
    if (strcmp(name, "list") == 0)
        return column_nest(column, SHAPE_LIST, 1, error) &&
               parse_child(json, "element-id", "element", arena, &column->children[0], error);
    if (strcmp(name, "map") == 0)
        return column_nest(column, SHAPE_MAP, 2, error) &&
               parse_child(json, "key-id", "key", arena, &column->children[0], error) &&
               parse_child(json, "value-id", "value", arena, &column->children[1], error);
    column->uuid = strcmp(name, "uuid") == 0;
    bool bytes = g_str_has_prefix(name, "fixed[") || g_str_has_prefix(name, "geometry") ||
                 g_str_has_prefix(name, "geography");
    return column_parse_type(column, bytes ? "binary" : name, type_names, error);
}

static const Json *find_mapping(const Json *metadata)
{
    const Json *text = json_get(json_get(metadata, "properties"), MAPPING_PROPERTY);
    return json_string(text) ? text : NULL;
}

bool iceberg_schema_has_mapping(const Json *metadata)
{
    return find_mapping(metadata);
}

static bool has_id(const LoggedColumn *parent, int64_t id, bool deep)
{
    for (size_t i = 0; i < parent->count; i++)
        if (parent->children[i].id == id || (deep && has_id(&parent->children[i], id, true)))
            return true;
    return false;
}

/* A field never moves to another parent. Old versions of Impala numbered the mapping differently from the
 * schema, which shows as such a move. */
static bool mapping_fits(const LoggedColumn *root, const LoggedColumn *parent, const Json *mapping)
{
    for (size_t i = 0; i < json_length(mapping); i++) {
        int64_t id = json_get_int(&mapping->items[i], "field-id", -1);
        if (!has_id(parent, id, false) && has_id(root, id, true))
            return false;
    }
    for (size_t i = 0; i < parent->count; i++) {
        const LoggedColumn *child = &parent->children[i];
        if (child->count &&
            !mapping_fits(root, child, json_get(find_by_id(mapping, "field-id", child->id), "fields")))
            return false;
    }
    return true;
}

/* Unless the mapping is `trusted`, each column goes by its own name. */
static void apply_mapping(LoggedColumn *parent, const Json *mapping, bool trusted)
{
    for (size_t i = 0; i < parent->count; i++) {
        LoggedColumn *column = &parent->children[i];
        const Json *mapped = trusted ? find_by_id(mapping, "field-id", column->id) : NULL;
        const Json *names = json_get(mapped, "names");
        column->stored_names = g_new0(char *, json_length(names) + 2);
        column->stored_names[0] = trusted ? NULL : g_strdup(column->name);
        for (size_t j = 0, kept = 0; j < json_length(names); j++)
            if (json_string(&names->items[j]))
                column->stored_names[kept++] = g_strdup(names->items[j].text);
        apply_mapping(column, json_get(mapped, "fields"), trusted);
    }
}

static bool parse_root(const Json *metadata, const Json *schema, Arena *arena, LoggedColumn *root,
                       GError **error)
{
    const Json *text = find_mapping(metadata);
    g_autoptr(Json) mapping = text ? json_parse(text->text, text->length, error) : NULL;
    if (text && !mapping)
        return fail_in(error, MAPPING_PROPERTY);
    root->name = g_strdup("");
    if (!parse_struct(schema, arena, root, error))
        return false;
    if (mapping)
        apply_mapping(root, mapping, mapping_fits(root, root, mapping));
    return true;
}

bool iceberg_schema_parse(const Json *metadata, int64_t schema_id, Arena *arena, LoggedColumn *root,
                          GError **error)
{
    const Json *schemas = json_get(metadata, "schemas");
    const Json *schema = find_by_id(schemas, "schema-id", schema_id);
    if (!schema)
        schema = find_by_id(schemas, "schema-id", json_get_int(metadata, "current-schema-id", -1));
    return parse_root(metadata, schema ? schema : json_get(metadata, "schema"), arena, root, error) &&
           (root->count || fail(error, ERROR_BAD_DATA, "the current schema is missing, or has no columns"));
}

/* Drops every child that doesn't lead to the field. */
static void prune(LoggedColumn *column, int64_t id)
{
    LoggedColumn kept = {0};
    for (size_t i = 0; i < column->count; i++) {
        LoggedColumn *child = &column->children[i];
        if (!kept.name && (child->id == id || column_find(child, id)))
            kept = *child;
        else
            column_clear(child);
    }
    column->children[0] = kept;
    column->count = 1;
    if (kept.id != id)
        prune(column->children, id);
}

bool iceberg_schema_key(const Json *metadata, int64_t schema_id, int64_t id, Arena *arena, LoggedColumn *key,
                        GError **error)
{
    const Json *schemas = json_get(metadata, "schemas");
    LoggedColumn root = {0};
    bool parsed = iceberg_schema_parse(metadata, schema_id, arena, &root, error);
    for (size_t i = json_length(schemas); parsed && !column_find(&root, id) && i-- > 0;) {
        column_clear(&root);
        parsed = parse_root(metadata, &schemas->items[i], arena, &root, error);
    }
    bool found = parsed && column_find(&root, id);
    if (found) {
        prune(&root, id);
        *key = root.children[0];
        root.count = 0;
    }
    column_clear(&root);
    return found || (parsed && fail(error, ERROR_BAD_DATA,
                                    "an equality delete names field %" PRId64 ", which no schema has", id));
}
