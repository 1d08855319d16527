/* Rewriting an Avro schema as the one that Kafka Connect puts in its JSON, so that one decoder serves both.
 */
#include "table/producers/connect.h"

#include "base/json.h"
#include "format/avro/container.h"
#include "format/parquet/footer.h"

/* An optional field is a union with null. */
static const Json *without_null(const Json *type)
{
    for (size_t i = 0; i < json_length(type); i++)
        if (g_strcmp0(json_string(&type->items[i]), "null") != 0)
            return &type->items[i];
    return type;
}

static void append_member(Buffer *out, const char *key, const Json *value)
{
    if (!value)
        return;
    buffer_append_text(out, key);
    json_append(out, value);
}

/* Appends members, each after a comma. Avro's own logical types are decoded already, and a record that was
 * defined before goes by its name. */
static void append_type(Buffer *out, const Json *optional)
{
    const Json *type = without_null(optional), *items = json_get(type, "items");
    if (!json_get(type, "logicalType"))
        append_member(out, ",\"name\":", json_string(type) ? type : json_get(type, "connect.name"));
    append_member(out, ",\"parameters\":", json_get(type, "connect.parameters"));
    if (items) {
        buffer_append_text(out, ",\"items\":{\"optional\":true");
        append_type(out, items);
        buffer_append_byte(out, '}');
    }
}

/* The first of `before` and `after` defines the record, and the other only names it. */
static const Json *find_columns(const Json *schema)
{
    const Json *fields = json_get(schema, "fields");
    for (size_t i = 0; i < json_length(fields); i++) {
        const char *name = json_get_string(&fields->items[i], "name", "");
        const Json *columns = json_get(without_null(json_get(&fields->items[i], "type")), "fields");
        if (columns && (g_str_equal(name, "before") || g_str_equal(name, "after")))
            return columns;
    }
    return NULL;
}

static void append_schema(Buffer *out, const char *text, size_t length)
{
    g_autoptr(Json) schema = json_parse(text, length, NULL);
    const Json *columns = find_columns(schema);
    buffer_append_text(out, "\"schema\":{\"fields\":[");
    for (size_t side = 0; side < 2; side++) {
        buffer_append_text(out, side ? ",{\"field\":\"after\",\"fields\":["
                                     : "{\"field\":\"before\",\"fields\":[");
        for (size_t i = 0; i < json_length(columns); i++) {
            buffer_append_text(out, i ? ",{\"optional\":true" : "{\"optional\":true");
            append_member(out, ",\"field\":", json_get(&columns->items[i], "name"));
            append_type(out, json_get(&columns->items[i], "type"));
            buffer_append_byte(out, '}');
        }
        buffer_append_text(out, "]}");
    }
    buffer_append_text(out, "]},");
}

bool connect_append_schema(Buffer *out, Input *input, Format format, size_t limit, GError **error)
{
    bool read;
    if (format == FORMAT_AVRO) {
        AvroContainer container;
        if ((read = avro_container_open(&container, input, limit, error)))
            append_schema(out, container.schema.data, container.schema.length);
        avro_container_clear(&container);
    } else {
        ParquetFooter footer;
        Cursor text;
        if ((read = parquet_footer_read(&footer, input, limit, error)) &&
            parquet_property(&footer, "parquet.avro.schema", &text) && cursor_left(&text))
            append_schema(out, (const char *)text.at, cursor_left(&text));
        parquet_footer_clear(&footer);
    }
    return read;
}
