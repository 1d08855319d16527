/* Reader features, Spark's schema format, column mapping and partition values. */
#include "table/delta/schema.h"

#include "base/text.h"
#include "model/value.h"
#include "table/logged/files.h"

#include <inttypes.h>

typedef enum { MAPPING_NONE, MAPPING_NAME, MAPPING_ID } ColumnMapping;

static const char *const known_features[] = {
    "columnMapping",       "deletionVectors",      "timestampNtz",
    "typeWidening",        "typeWidening-preview", "v2Checkpoint",
    "vacuumProtocolCheck", "variantShredding",     "variantShredding-preview",
    "variantType",         "variantType-preview",  NULL,
};

static const TypeName type_names[] = {
    {"boolean", TYPE_BOOLEAN, 0},
    {"byte", TYPE_INT64, 8},
    {"short", TYPE_INT64, 16},
    {"integer", TYPE_INT64, 32},
    {"long", TYPE_INT64, 0},
    {"float", TYPE_FLOAT, 0},
    {"double", TYPE_DOUBLE, 0},
    {"string", TYPE_STRING, 0},
    {"binary", TYPE_BINARY, 0},
    {"date", TYPE_DATE, 0},
    {"timestamp", TYPE_TIMESTAMPTZ, 6},
    {"timestamp_ntz", TYPE_TIMESTAMP, 6},
    {"variant", TYPE_JSON, 0},
    {"void", TYPE_NONE, 0},
    {0},
};

static bool refuse(const char *what, const char *name, GError **error)
{
    g_autofree char *shown = text_excerpt(name, strlen(name));
    return fail(error, ERROR_UNSUPPORTED, "the table needs the %s '%s', which is not supported", what, shown);
}

static bool check_protocol(const Json *protocol, bool *may_map, GError **error)
{
    int64_t version = json_get_int(protocol, "minReaderVersion", -1);
    if (version < 0)
        return fail(error, ERROR_BAD_DATA, "the log has no protocol action");
    if (version > 3)
        return fail(error, ERROR_UNSUPPORTED,
                    "the table needs reader version %" PRId64 ", but 3 is the newest known", version);
    *may_map = version == 2;
    const Json *features = json_get(protocol, "readerFeatures");
    for (size_t i = 0; i < json_length(features); i++) {
        const char *feature = json_string(&features->items[i]);
        if (!feature || !g_strv_contains(known_features, feature))
            return refuse("reader feature", feature ? feature : "", error);
        *may_map |= strcmp(feature, "columnMapping") == 0;
    }
    return true;
}

static bool parse_type(const Json *json, ColumnMapping mapping, LoggedColumn *column, GError **error);

static bool parse_field(const Json *json, ColumnMapping mapping, LoggedColumn *column, GError **error)
{
    const Json *metadata = json_get(json, "metadata");
    column->name = g_strdup(json_get_string(json, "name", NULL));
    const char *stored =
        mapping ? json_get_string(metadata, "delta.columnMapping.physicalName", NULL) : column->name;
    int64_t id = mapping == MAPPING_ID ? json_get_int(metadata, "delta.columnMapping.id", -1) : FIELD_NO_ID;
    if (!column->name || !stored || (mapping == MAPPING_ID && (id < 0 || id > INT32_MAX)))
        return fail(error, ERROR_BAD_DATA, "a column of the schema lacks its name, physical name or id");
    column->id = (int32_t)id;
    column->stored_names = g_strdupv((char *[]){(char *)stored, NULL});
    if (!parse_type(json_get(json, "type"), mapping, column, error))
        return false;
    column->type.source.required =
        json_get(json, "nullable") && json_get(json, "nullable")->kind == JSON_FALSE;
    type_set_comment(&column->type, json_get_string(metadata, "comment", NULL));
    return true;
}

static bool parse_type(const Json *json, ColumnMapping mapping, LoggedColumn *column, GError **error)
{
    const char *name = json_string(json) ? json->text : json_get_string(json, "type", "");
    if (strcmp(name, "array") == 0)
        return column_nest(column, SHAPE_LIST, 1, error) &&
               parse_type(json_get(json, "elementType"), mapping, &column->children[0], error);
    if (strcmp(name, "map") == 0)
        return column_nest(column, SHAPE_MAP, 2, error) &&
               parse_type(json_get(json, "keyType"), mapping, &column->children[0], error) &&
               parse_type(json_get(json, "valueType"), mapping, &column->children[1], error);
    if (strcmp(name, "udt") == 0)
        return parse_type(json_get(json, "sqlType"), mapping, column, error);
    if (strcmp(name, "struct") != 0)
        return column_parse_type(column, name, type_names, error);
    const Json *fields = json_get(json, "fields");
    if (!column_nest(column, SHAPE_STRUCT, json_length(fields), error))
        return false;
    for (size_t i = 0; i < column->count; i++)
        if (!parse_field(&fields->items[i], mapping, &column->children[i], error))
            return false;
    return true;
}

bool delta_schema_parse(const Json *protocol, const Json *metadata, LoggedColumn *root, GError **error)
{
    static const char *const modes[] = {
        [MAPPING_NONE] = "none", [MAPPING_NAME] = "name", [MAPPING_ID] = "id"};
    bool may_map;
    if (!check_protocol(protocol, &may_map, error))
        return false;
    const char *provider = json_get_string(json_get(metadata, "format"), "provider", "parquet");
    if (g_ascii_strcasecmp(provider, "parquet") != 0)
        return refuse("file format", provider, error);
    const char *mode =
        json_get_string(json_get(metadata, "configuration"), "delta.columnMapping.mode", "none");
    ColumnMapping mapping = MAPPING_NONE;
    while (may_map && g_ascii_strcasecmp(mode, modes[mapping]) != 0)
        if (++mapping == G_N_ELEMENTS(modes))
            return refuse("column mapping mode", mode, error);

    const Json *text = json_get(metadata, "schemaString");
    if (!json_string(text))
        return fail(error, ERROR_BAD_DATA, "the log has no metaData action with a schema");
    g_autoptr(Json) schema = json_parse(text->text, text->length, error);
    if (!schema)
        return fail_in(error, "the schema");
    root->name = g_strdup("");
    return parse_type(schema, mapping, root, error) &&
           ((root->type.shape == SHAPE_STRUCT && root->count) ||
            fail(error, ERROR_BAD_DATA, "the schema has no columns"));
}

/* Spark writes a binary value's bytes as text; delta-rs writes each as the six characters \u00XX. */
static bool decode_escaped_bytes(const Json *value, Buffer *bytes)
{
    for (const char *at = value->text; at < value->text + value->length; at += 6) {
        if (!g_str_has_prefix(at, "\\u00") || !g_ascii_isxdigit(at[4]) || !g_ascii_isxdigit(at[5]))
            return false;
        buffer_append_byte(bytes, value_hex_byte(at + 4));
    }
    return true;
}

bool delta_parse_partition_value(const LoggedColumn *column, const Json *value, Arena *arena, Cell *out,
                                 GError **error)
{
    *out = cell_null();
    if (value && !value->text)
        return fail(error, ERROR_BAD_DATA, "the value is not a string");
    if (!value || !value->length || strcmp(value->text, "__HIVE_DEFAULT_PARTITION__") == 0)
        return true;
    g_auto(Buffer) bytes = {0};
    if (column->type.kind == TYPE_BINARY && decode_escaped_bytes(value, &bytes))
        return column_parse_value(column, bytes.data, bytes.length, arena, out, error);
    return column_parse_value(column, value->text, value->length, arena, out, error);
}
