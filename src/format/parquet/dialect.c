/* Reading the keys that writers add to a footer. */
#include "format/parquet/dialect.h"

#include "base/json.h"
#include "format/binary/julian.h"
#include "format/parquet/arrow.h"

#define SPARK_SCHEMA "org.apache.spark.sql.parquet.row.metadata"

/* N if the writer is parquet-mr 1.N, and 0 if it is so old that it names no version; else -1. */
static int library_minor(const ParquetFooter *footer)
{
    Cursor rest = footer->created_by;
    if (!cursor_starts_with(&rest, "parquet-mr version 1."))
        return cursor_is(&rest, "parquet-mr") ? 0 : -1;
    int minor = 0;
    for (rest.at += strlen("parquet-mr version 1.");
         cursor_left(&rest) && g_ascii_isdigit(*rest.at) && minor < 100;)
        minor = 10 * minor + *rest.at++ - '0';
    return minor;
}

/* Spark didn't name its version until late in 2.4. Earlier files are known by its schema and their library.
 */
static void read_spark(ParquetDialect *dialect, const ParquetFooter *footer)
{
    Cursor version = {0};
    bool named = parquet_property(footer, "org.apache.spark.version", &version);
    if (!named && !(parquet_property(footer, SPARK_SCHEMA, NULL) && (unsigned)library_minor(footer) <= 10))
        return;
    bool before_3 = !named || cursor_starts_with(&version, "2.");
    dialect->int96_micros = named;
    if (before_3 || parquet_property(footer, "org.apache.spark.legacyDateTime", NULL))
        dialect->julian = CHOICE_YES;
    if (before_3 || cursor_starts_with(&version, "3.0.") ||
        parquet_property(footer, "org.apache.spark.legacyINT96", NULL))
        dialect->julian_int96 = CHOICE_YES;
}

static bool has_int96(const ParquetFooter *footer)
{
    for (size_t i = 0; i < footer->element_count; i++)
        if (footer->elements[i].physical == PHYSICAL_INT96)
            return true;
    return false;
}

static bool property_is(const ParquetFooter *footer, const char *key, const char *wanted)
{
    Cursor value;
    return parquet_property(footer, key, &value) && cursor_is(&value, wanted);
}

/* The calendar in which the least value of some chunk is 0001-01-01, or CHOICE_AUTO. */
static Choice guess_by_first_day(const ParquetFooter *footer)
{
    static const ThriftField statistics[] = {{2, THRIFT_BYTES, 0, NULL}, {0}};
    static const ThriftField metadata[] = {{12, THRIFT_STRUCT, 0, statistics}, {0}};
    static const ThriftField chunk[] = {{3, THRIFT_STRUCT, 0, metadata}, {0}};
    bool julian = false, gregorian = false;
    for (size_t i = 0; i < footer->groups->len; i++) {
        ThriftList chunks = g_array_index(footer->groups, ParquetRowGroup, i).chunks;
        Cursor least = {0};
        for (size_t left = chunks.count; left && thrift_read(&chunks.items, chunk, &least); left--) {
            int32_t day = 0;
            if (cursor_left(&least) == sizeof day)
                memcpy(&day, least.at, sizeof day);
            julian |= GINT32_FROM_LE(day) == JULIAN_FIRST_DAY;
            gregorian |= GINT32_FROM_LE(day) == GREGORIAN_FIRST_DAY;
        }
    }
    return julian == gregorian ? CHOICE_AUTO : julian ? CHOICE_YES : CHOICE_NO;
}

/* Hive's code noted nothing before 3.1.2. Through it Hive 2 and Spark write Julian days, and Presto and Trino
 * Gregorian ones. So does Hive 3.1, which alone has parquet-mr 1.10.0. */
static bool hides_calendar(const ParquetFooter *footer)
{
    return footer->element_count && cursor_is(&footer->elements->name, "hive_schema") &&
           library_minor(footer) >= 0 &&
           !cursor_starts_with(&footer->created_by, "parquet-mr version 1.10.0") &&
           !parquet_property(footer, "writer.date.proleptic", NULL);
}

/* Hive's TIMESTAMP is what a clock showed. Its INT96 is always Julian, whatever the key says of dates. Trino
 * names its zone by the same key, but has no Julian days. */
static bool read_hive(ParquetDialect *dialect, const ParquetFooter *footer, const ReaderRequest *request,
                      GError **error)
{
    Cursor zone;
    bool logged = request->logged;
    if (property_is(footer, "writer.date.proleptic", "false"))
        dialect->julian = CHOICE_YES;
    if (!parquet_property(footer, "writer.time.zone", &zone)) {
        if (!logged && hides_calendar(footer))
            dialect->julian = dialect->julian_int96 = request->options->julian ?: guess_by_first_day(footer);
        return true;
    }
    if (library_minor(footer) > 0)
        dialect->julian_int96 = CHOICE_YES;
    if (logged || !cursor_left(&zone) || cursor_is(&zone, "UTC") || !has_int96(footer))
        return true;
    g_autofree char *name = g_strndup((const char *)zone.at, cursor_left(&zone));
    dialect->int96_clock =
        java_clock_new(name, property_is(footer, "writer.zone.conversion.legacy", "true"), error);
    return dialect->int96_clock;
}

/* An index without a name only numbers the rows. Any other kind of index is stored as columns. */
static void read_pandas(ParquetRange *range, const ParquetFooter *footer)
{
    Cursor text;
    if (!parquet_property(footer, "pandas", &text) || !cursor_left(&text))
        return;
    g_autoptr(Json) json = json_parse((const char *)text.at, cursor_left(&text), NULL);
    const Json *indexes = json_get(json, "index_columns");
    const Json *index = json_length(indexes) == 1 ? indexes->items : NULL, *name = json_get(index, "name");
    int64_t stop;
    if (!name || !name->text || g_strcmp0(json_string(json_get(index, "kind")), "range") != 0 ||
        !json_int(json_get(index, "start"), &range->start) || !json_int(json_get(index, "stop"), &stop) ||
        !json_int(json_get(index, "step"), &range->step) || !range->step)
        return;
    __int128 count = ((__int128)stop - range->start + range->step - (range->step > 0 ? 1 : -1)) / range->step;
    range->fits = MAX(count, 0) == footer->rows;
    range->name = g_strdup(name->text);
}

bool parquet_dialect_read(ParquetDialect *dialect, const ParquetFooter *footer, const ReaderRequest *request,
                          GError **error)
{
    *dialect = (ParquetDialect){.julian = CHOICE_NO,
                                .julian_int96 = CHOICE_NO,
                                .durations_in_seconds = request->options->durations_in_seconds};
    if (!request->logged) {
        read_pandas(&dialect->index, footer);
        dialect->durations = parquet_arrow_durations(footer);
    }
    /* Other libraries pass the keys of the Java writers on when they rewrite a file. */
    if (!cursor_starts_with(&footer->created_by, "parquet-mr"))
        return true;
    dialect->of_iceberg = parquet_property(footer, "iceberg.schema", NULL);
    read_spark(dialect, footer);
    return read_hive(dialect, footer, request, error);
}

void parquet_dialect_clear(ParquetDialect *dialect)
{
    g_clear_pointer(&dialect->int96_clock, java_clock_free);
    g_clear_pointer(&dialect->durations, g_byte_array_unref);
    g_clear_pointer(&dialect->index.name, g_free);
}

void parquet_dialect_add_comments(const ParquetFooter *footer, Schema *columns)
{
    Cursor text;
    if (!parquet_property(footer, SPARK_SCHEMA, &text) || !cursor_left(&text) ||
        !memmem(text.at, cursor_left(&text), "comment", strlen("comment")))
        return;
    g_autoptr(Json) json = json_parse((const char *)text.at, cursor_left(&text), NULL);
    const Json *fields = json_get(json, "fields");
    for (size_t i = 0; i < MIN(json_length(fields), columns->count); i++)
        if (g_strcmp0(json_string(json_get(&fields->items[i], "name")), columns->fields[i].name) == 0)
            type_set_comment(&columns->fields[i].type,
                             json_string(json_get(json_get(&fields->items[i], "metadata"), "comment")));
}
