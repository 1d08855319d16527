/* Debezium's change events, as Kafka Connect's S3 sink writes them. A row is an event's image and its
 * `op`. */
#include "table/producers/rows.h"

#include "base/text.h"
#include "format/binary/cells.h"
#include "format/json/envelope.h"
#include "model/sortkey.h"
#include "table/producers/connect.h"
#include "table/producers/records.h"

/* What stands for a large value that an update left unchanged: as text, and as the base64, the bytes, the
 * array of numbers and the UUID that Debezium makes of that text for columns of those types. */
static const char *const placeholders[] = {
    "\"__debezium_unavailable_value\"",
    "\"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==\"",
    "\"\\\\x5f5f646562657a69756d5f756e617661696c61626c655f76616c7565\"",
    "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101]",
    "[\"__debezium_unavailable_value\"]",
    "[\"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==\"]",
    "[\"b68a35a7-17ad-35b3-af2a-ae46edb4545a\"]",
    "{\"__debezium_unavailable_value\":\"__debezium_unavailable_value\"}",
    "\"{\\\"__debezium_unavailable_value\\\":\\\"__debezium_unavailable_value\\\"}\"",
};

/* The logical types that count from 1970, or from midnight. */
static const struct {
    const char *name;
    TypeKind kind;
    int64_t per_second;
} counts[] = {
    {"io.debezium.time.Date", TYPE_DATE, 1},
    {"io.debezium.time.Time", TYPE_TIME, 1000},
    {"io.debezium.time.MicroTime", TYPE_TIME, MICROS_PER_SECOND},
    {"io.debezium.time.NanoTime", TYPE_TIME, NANOS_PER_SECOND},
    {"io.debezium.time.Timestamp", TYPE_TIMESTAMP, 1000},
    {"io.debezium.time.MicroTimestamp", TYPE_TIMESTAMP, MICROS_PER_SECOND},
    {"io.debezium.time.NanoTimestamp", TYPE_TIMESTAMP, NANOS_PER_SECOND},
    {"org.apache.kafka.connect.data.Date", TYPE_DATE, 1},
    {"org.apache.kafka.connect.data.Time", TYPE_TIME, 1000},
    {"org.apache.kafka.connect.data.Timestamp", TYPE_TIMESTAMP, 1000},
};

/* NULL for the tombstone that follows a delete. */
static const Json *event_of(const Json *record)
{
    bool wrapped = record->kind == JSON_OBJECT && record->count <= 2;
    for (size_t i = 0; wrapped && i < record->count; i++)
        wrapped = g_str_equal(record->items[i].key, "schema") || g_str_equal(record->items[i].key, "payload");
    return wrapped ? json_get(record, "payload") : record->kind == JSON_NULL ? NULL : record;
}

/* MongoDB's events hold documents as text, and their keys apart, so they stay as they are. */
static bool is_event(const Json *record)
{
    const Json *event = event_of(record), *source = json_get(event, "source");
    const char *op = json_string(json_get(event, "op"));
    return g_strcmp0(json_string(json_get(source, "connector")), "mongodb") != 0 && op && strlen(op) == 1 &&
           strchr("rcudtm", *op) &&
           (json_get(source, "connector") || (json_get(source, "version") && json_get(source, "name"))) &&
           (json_get(event, "after") || json_get(event, "before") || strchr("tmd", *op));
}

/* Fields come in the order of their schemas, so the search starts at `likely`. */
static const Json *schema_of(const Json *parent, const char *name, size_t likely)
{
    const Json *fields = json_get(parent, "fields");
    for (size_t i = 0, count = json_length(fields); i < count; i++) {
        const Json *field = &fields->items[(likely + i) % count];
        if (g_strcmp0(json_string(json_get(field, "field")), name) == 0)
            return field;
    }
    return NULL;
}

/* From JSON's base64, or the \x00ff that bytes of Avro and Parquet are read as. The length is 0 if it is
 * neither. */
static uint8_t *decode_bytes(const char *text, size_t *length)
{
    if (g_str_has_prefix(text, "\\x")) {
        *length = strspn(text + 2, "0123456789abcdef") / 2;
        *length *= !text[2 + 2 * *length];
        uint8_t *bytes = g_malloc(*length + 1);
        for (size_t i = 0; i < *length; i++)
            bytes[i] = (uint8_t)(text_hex_value(text[2 + 2 * i]) << 4 | text_hex_value(text[3 + 2 * i]));
        return bytes;
    }
    uint8_t *bytes = g_base64_decode(text, length);
    g_autofree char *again = g_base64_encode(bytes, *length);
    *length *= g_str_equal(again, text);
    return bytes;
}

/* Connect gives a scale as a number or as text. INT64_MAX if there is none. */
static int64_t scale_in(const Json *parent)
{
    const Json *scale = json_get(parent, "scale");
    int64_t places;
    return scale && scale->text && number_parse_int(scale->text, scale->length, &places) ? places : INT64_MAX;
}

static bool append_decimal(Buffer *out, const Json *digits, int64_t places, GError **error)
{
    if (!json_string(digits) || places < -DECIMAL_WIDEST || places > DECIMAL_WIDEST)
        return fail(error, ERROR_BAD_DATA, "a decimal lacks its digits or its scale");
    size_t length;
    g_autofree uint8_t *bytes = decode_bytes(digits->text, &length);
    if (!length)
        return fail(error, ERROR_BAD_DATA, "a decimal's digits are not base64");
    g_auto(Arena) arena = {0};
    Cell cell;
    if (!cell_of_decimal_bytes(&arena, bytes, length, DECIMAL_WIDEST, (unsigned)MAX(places, 0), &cell, error))
        return false;
    buffer_append(out, cell.data, cell.length);
    for (; places < 0 && *cell.data != '0'; places++)
        buffer_append_byte(out, '0');
    return true;
}

static bool append_count(Buffer *out, int64_t count, TypeKind kind, int64_t per_second, GError **error)
{
    Instant instant = calendar_instant(count, per_second);
    int64_t days = kind == TYPE_DATE ? count : instant.seconds / SECONDS_PER_DAY;
    if (kind == TYPE_TIME ? count < 0 || count > SECONDS_PER_DAY * per_second
                          : days < calendar_days(1, 1, 1) || days > calendar_days(9999, 12, 31))
        return fail(error, ERROR_UNSUPPORTED, "%" G_GINT64_FORMAT " is outside the range of a %s", count,
                    type_kind_name(kind));
    char text[CALENDAR_TEXT_MAX];
    const char *end = kind == TYPE_DATE   ? calendar_format_date(text, (int32_t)count)
                      : kind == TYPE_TIME ? calendar_format_time(text, instant)
                                          : calendar_format_timestamp(text, instant, false);
    text_append_json(out, text, (size_t)(end - text));
    return true;
}

/* `schema` may be NULL. */
static bool append_value(Buffer *out, const Json *value, const Json *schema, GError **error)
{
    const char *type = json_get_string(schema, "name", "");
    const Json *items = json_get(schema, "items");
    int64_t count;
    if (value->kind == JSON_STRING && g_str_equal(type, "org.apache.kafka.connect.data.Decimal"))
        return append_decimal(out, value, scale_in(json_get(schema, "parameters")), error);
    /* Debezium writes a source's own JSON as a string, so an object with these two keys needs no schema. */
    if (value->kind == JSON_OBJECT && value->count == 2 && json_get(value, "scale") &&
        json_string(json_get(value, "value")) &&
        (!schema || g_str_equal(type, "io.debezium.data.VariableScaleDecimal")))
        return append_decimal(out, json_get(value, "value"), scale_in(value), error);
    for (size_t i = 0; *type && i < G_N_ELEMENTS(counts); i++)
        if (g_str_equal(type, counts[i].name) && json_int(value, &count))
            return append_count(out, count, counts[i].kind, counts[i].per_second, error);
    if (!json_get(items, "name") || !json_length(value)) {
        json_append(out, value);
        return true;
    }
    for (size_t i = 0; i < value->count; i++) {
        buffer_append_byte(out, i ? ',' : '[');
        if (!append_value(out, &value->items[i], items, error))
            return false;
    }
    buffer_append_byte(out, ']');
    return true;
}

static bool is_wanted(const ReaderRequest *request, const char *name)
{
    return !request->wanted || request->wanted(request->data, &(Field){.name = (char *)name});
}

/* Three bytes need no padding, but now and then give what no word is: a capital, and then a capital, a small
 * letter and a digit in any order. */
static bool is_unlike_word(const char *text, size_t length)
{
    if (length != 4 || text[3] == '=')
        return text[length - 1] == '=';
    return g_ascii_isupper(*text) && strpbrk(text + 1, G_CSET_A_2_Z) && strpbrk(text, G_CSET_a_2_z) &&
           strpbrk(text, G_CSET_DIGITS);
}

/* Whether text is what JSON makes of a decimal: base64 of an integer in its fewest bytes. With `surely`, it
 * must also be unlike a word, and unlike a UUID or encoded text, by its bytes. */
static bool may_be_decimal(const Json *value, bool surely)
{
    if (value->kind != JSON_STRING || !value->length || value->length % 4 ||
        value->length > (surely ? 20 : 24) || (surely && !is_unlike_word(value->text, value->length)))
        return false;
    size_t length, printable = 0;
    g_autofree uint8_t *bytes = decode_bytes(value->text, &length);
    for (size_t i = 0; i < length; i++)
        printable += g_ascii_isprint(bytes[i]);
    bool padded = length > 1 && bytes[0] == (bytes[1] & 0x80 ? 0xff : 0);
    return length && !padded && !(surely && length > 3 && printable == length);
}

/* Without a schema, a decimal of fixed scale has lost that scale, which only the settings can give back. */
static bool append_undescribed(Buffer *out, const char *name, const Json *value, const ReaderRequest *request,
                               GError **error)
{
    bool doubtful = may_be_decimal(value, true);
    for (size_t i = 0; i < json_length(value); i++)
        doubtful |= may_be_decimal(&value->items[i], true);
    if (!request->fixed_type || !(doubtful || may_be_decimal(value, false)))
        return append_value(out, value, NULL, error);
    const Type *type = request->fixed_type(request->data, name);
    if (!type && doubtful && is_wanted(request, name))
        return fail(
            error, ERROR_UNSUPPORTED,
            "it has base64, which may be a decimal or bytes, and the event has no schema to tell (set "
            "column.NAME to the source's decimal(p,s), or to %s to keep the text)",
            json_length(value) ? "json" : "string");
    if (!type || type->kind != TYPE_DECIMAL || value->kind != JSON_STRING)
        return append_value(out, value, NULL, error);
    /* Under decimal.handling.mode=string a value is its digits, with a point if it has a scale. */
    if (strspn(value->text, G_CSET_DIGITS) < value->length)
        return append_decimal(out, value, type->scale, error);
    return type->scale
               ? fail(error, ERROR_UNSUPPORTED,
                      "'%s' may be digits or base64, and the event has no schema to tell (set column.NAME "
                      "to string to keep the text)",
                      value->text)
               : append_value(out, value, NULL, error);
}

/* Uses the end of the buffer as scratch. */
static bool is_unavailable(const Json *value, Buffer *scratch)
{
    size_t start = scratch->length;
    json_append(scratch, value);
    size_t length = scratch->length - start;
    scratch->length = start;
    for (size_t i = 0; i < G_N_ELEMENTS(placeholders); i++)
        if (strlen(placeholders[i]) == length && memcmp(scratch->data + start, placeholders[i], length) == 0)
            return true;
    return false;
}

static bool append_column(Buffer *rows, const Json *value, const Json *schema, bool deleted,
                          const ReaderRequest *request, GError **error)
{
    const char *name = feed_column_name(value->key);
    text_append_json(rows, name, strlen(name));
    buffer_append_byte(rows, ':');
    bool unavailable = is_unavailable(value, rows);
    if (unavailable && (deleted || !is_wanted(request, name))) {
        buffer_append_text(rows, "null");
    } else if (unavailable || !(schema ? append_value(rows, value, schema, error)
                                       : append_undescribed(rows, name, value, request, error))) {
        g_autofree char *shown = text_printable(name, -1);
        return unavailable
                   ? fail(error, ERROR_UNSUPPORTED,
                          "the value of %s is unavailable: the source didn't log it again (leave the "
                          "column out with select; or give the source table REPLICA IDENTITY FULL, and "
                          "start a new topic)",
                          shown)
                   : fail_in(error, "column %s", shown);
    }
    buffer_append_byte(rows, ',');
    return true;
}

static bool unwrap(const Json *record, const ReaderRequest *request, Buffer *rows, GError **error)
{
    const Json *event = event_of(record);
    if (event && !is_event(record))
        return fail(error, ERROR_BAD_DATA, "it is not a change event of Debezium (see the producer setting)");
    const Json *op = json_get(event, "op");
    if (!event || *op->text == 'm') {
        buffer_append_byte(rows, '\n'); /* so that lines keep their numbers */
        return true;
    }
    if (*op->text == 't')
        return fail(error, ERROR_UNSUPPORTED,
                    "the source table was truncated here, so all earlier rows are gone (exclude the earlier "
                    "objects, and set skip-lines to this line's number)");
    bool deleted = *op->text == 'd';
    const char *side = deleted ? "before" : "after";
    const Json *image = json_get(event, side), *schema = schema_of(json_get(record, "schema"), side, 0);
    if (!image || image->kind != JSON_OBJECT)
        return fail(
            error, ERROR_UNSUPPORTED,
            "the event has no row in `%s`, so it can't be told which row changed (see the producer setting)",
            side);
    buffer_append_byte(rows, '{');
    for (size_t i = 0; i < image->count; i++)
        if (!append_column(rows, &image->items[i], schema_of(schema, image->items[i].key, i), deleted,
                           request, error))
            return false;
    buffer_append_text(rows, "\"op\":");
    json_append(rows, op);
    buffer_append_text(rows, "}\n");
    return true;
}

/* Whether a directory holds the records with one value of a field, whose offsets mingle with its siblings'.
 */
static bool is_of_field(const char *level)
{
    static const char *const others[] = {"partition", "year", "month", "day", "hour",
                                         "minute",    "date", "dt",    NULL};
    g_autofree char *name = g_strndup(level, strcspn(level, "="));
    return strchr(level, '=') && !g_strv_contains(others, name);
}

/* TOPIC+PARTITION+OFFSET. Kafka keeps order only within a partition, which is the high half of the lane. */
static uint32_t append_order(const char *key, const char *name, Buffer *out)
{
    sortkey_append_natural(out, name);
    uint32_t fields = 0;
    g_auto(GStrv) levels = g_strsplit(key, "/", -1);
    for (char **level = levels; *level && level[1]; level++)
        for (const char *byte = is_of_field(*level) ? *level : ""; *byte; byte++)
            fields = (fields * 257 + (uint8_t)*byte) % 65521;
    const char *plus = strchr(name, '+');
    return (plus ? (uint32_t)g_ascii_strtoull(plus + 1, NULL, 10) << 16 : 0) | fields;
}

static bool has_event_fields(const Schema *fields)
{
    const Field *after = schema_find(fields, "after"), *source = schema_find(fields, "source");
    return after && after->type.kind == TYPE_JSON && source && source->type.kind == TYPE_JSON &&
           schema_find(fields, "before") && schema_find(fields, "op");
}

static Reader *open_binary(Input *input, G_GNUC_UNUSED const Object *object, const ReaderRequest *request,
                           GError **error)
{
    /* The callbacks know the rows' columns, and not the events'. */
    ReaderRequest events = *request;
    events.wanted = events.tested = NULL;
    events.start = events.end = 0;
    g_autoptr(Reader) stored = reader_open(input, &events, error);
    if (!stored)
        return NULL;
    Format format = stored->layout.format;
    g_auto(Buffer) schema = {0};
    if ((format == FORMAT_AVRO || format == FORMAT_PARQUET) &&
        !connect_append_schema(&schema, input, format, request->max_block, error))
        return NULL;
    buffer_append_byte(&schema, 0);
    return records_unwrap(g_steal_pointer(&stored), schema.data, request, unwrap, error);
}

#define NAME "/[^/+]+\\+\\d+\\+\\d+\\."

static const char *const implied[] = {"latest-by=_object", "deleted-when=op/d", NULL};

const Producer binary_debezium_producer = {
    .name = "Debezium, in Avro or Parquet",
    .keys = NAME "(avro|(\\w+\\.)?parquet)$",
    .has_fields = has_event_fields,
    .settings = implied,
    .open = open_binary,
    .order = append_order,
};

const Producer debezium_producer = {
    .name = "Debezium",
    .keys = NAME "(json|bin)(\\.gz)?$",
    .is_record = is_event,
    .settings = implied,
    .unwrap = unwrap,
    .outer_paths = "^\\$\\W+(before|after|source|payload)\\b",
    .order = append_order,
};
