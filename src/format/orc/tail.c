/* Reading the postscript and footer, and refusing what we can't read exactly. */
#include "format/orc/tail.h"

#include "format/binary/tail.h"
#include "format/orc/proto.h"

#define MAGIC "ORC"
#define MAGIC_SIZE 3
#define FIRST_READ (32 * KIB)
#define DEFAULT_CHUNK_SIZE (256 * KIB)

enum { POSTSCRIPT_FOOTER_LENGTH = 1, POSTSCRIPT_CODEC, POSTSCRIPT_CHUNK_SIZE, POSTSCRIPT_VERSION };
enum { POSTSCRIPT_METADATA_LENGTH = 5, POSTSCRIPT_WRITER_VERSION, POSTSCRIPT_MAGIC = 8000 };
enum {
    FOOTER_STRIPES = 3,
    FOOTER_TYPES,
    FOOTER_ROWS = 6,
    FOOTER_WRITER = 9,
    FOOTER_ENCRYPTION,
    FOOTER_CALENDAR
};
enum { STRIPE_OFFSET = 1, STRIPE_INDEX_LENGTH, STRIPE_DATA_LENGTH, STRIPE_FOOTER_LENGTH, STRIPE_ROWS };
enum { ENCRYPTION_VARIANTS = 3 };
#define SPARK_KEY "org.apache.spark.version"
enum { WRITER_JAVA };
enum { CALENDAR_UNKNOWN, CALENDAR_JULIAN_GREGORIAN };

/* In the order of CompressionKind. */
static const BlockCodec codecs[] = {BLOCK_STORED, BLOCK_DEFLATE, BLOCK_SNAPPY, BLOCK_LZO,
                                    BLOCK_LZ4,    BLOCK_ZSTD,    BLOCK_BROTLI};

static bool fail_no_tail(GError **error)
{
    return fail(error, ERROR_BAD_DATA,
                "it doesn't end as ORC files do: it is cut short, corrupt or still being written");
}

static bool check_version(Cursor postscript, GError **error)
{
    uint64_t version[2] = {0, 11};
    size_t parts = 0;
    bool magic = false;
    for (ProtoField field; proto_next(&postscript, &field);) {
        magic |= field.id == POSTSCRIPT_MAGIC && cursor_is(&field.bytes, MAGIC);
        while (field.id == POSTSCRIPT_VERSION && parts < 2 && proto_next_number(&field, &version[parts]))
            parts++;
    }
    /* Only the first writers left the magic out, and they left out the version too, or wrote 0.11. */
    if (!magic && (version[0] != 0 || version[1] != 11))
        return fail_no_tail(error);
    return (version[0] == 0 && (version[1] == 11 || version[1] == 12)) ||
           fail(error, ERROR_UNSUPPORTED,
                "it has ORC version %" G_GUINT64_FORMAT ".%" G_GUINT64_FORMAT
                ", but only 0.11 and 0.12 are released",
                version[0], version[1]);
}

static bool parse_postscript(OrcFile *file, Cursor postscript, size_t max_block, uint64_t *footer_length,
                             GError **error)
{
    uint64_t numbers[POSTSCRIPT_WRITER_VERSION + 1] = {0};
    if (!proto_read_numbers(postscript, numbers, G_N_ELEMENTS(numbers), NULL) ||
        !numbers[POSTSCRIPT_FOOTER_LENGTH])
        return fail_no_tail(error);
    if (!check_version(postscript, error))
        return false;
    if (numbers[POSTSCRIPT_CODEC] >= G_N_ELEMENTS(codecs))
        return fail(error, ERROR_UNSUPPORTED, "ORC compression kind %" G_GUINT64_FORMAT " is unknown",
                    numbers[POSTSCRIPT_CODEC]);
    uint64_t chunk_size = numbers[POSTSCRIPT_CHUNK_SIZE];
    file->storage.codec = codecs[numbers[POSTSCRIPT_CODEC]];
    file->storage.chunk_size = MIN(chunk_size ? chunk_size : DEFAULT_CHUNK_SIZE, max_block);
    file->metadata_length = numbers[POSTSCRIPT_METADATA_LENGTH];
    file->writer_version = numbers[POSTSCRIPT_WRITER_VERSION];
    *footer_length = numbers[POSTSCRIPT_FOOTER_LENGTH];
    return true;
}

/* `limit` is where the footer starts. */
static bool add_stripe(OrcFile *file, Cursor message, uint64_t limit, GError **error)
{
    uint64_t numbers[STRIPE_ROWS + 1] = {0};
    if (!proto_read_numbers(message, numbers, G_N_ELEMENTS(numbers), error))
        return false;
    GArray *stripes = file->stripes;
    uint64_t earliest = stripes->len ? orc_file_stripe(file, stripes->len - 1)->end : MAGIC_SIZE;
    uint64_t end = 0;
    bool fits = numbers[STRIPE_OFFSET] >= earliest && numbers[STRIPE_FOOTER_LENGTH] > 0;
    for (size_t i = STRIPE_OFFSET; i <= STRIPE_FOOTER_LENGTH; end += numbers[i++])
        fits &= numbers[i] <= limit - end;
    if (!fits)
        return fail(error, ERROR_BAD_DATA, "stripe %u overlaps another, or lies outside the file",
                    stripes->len + 1);
    if (numbers[STRIPE_ROWS] > INT32_MAX)
        return fail(error, ERROR_LIMIT, "stripe %u claims more than %d rows", stripes->len + 1, INT32_MAX);
    OrcStripe stripe = {.offset = numbers[STRIPE_OFFSET],
                        .footer_offset = end - numbers[STRIPE_FOOTER_LENGTH],
                        .end = end,
                        .first_row = file->rows,
                        .rows = numbers[STRIPE_ROWS]};
    g_array_append_val(stripes, stripe);
    file->rows += stripe.rows;
    return true;
}

static bool check_encryption(Cursor message, GError **error)
{
    for (ProtoField field; proto_next(&message, &field);)
        if (field.id == ENCRYPTION_VARIANTS)
            return fail(error, ERROR_UNSUPPORTED,
                        "it has encrypted columns, of which only masked values could be read");
    return proto_finished(&message, error);
}

static bool parse_lists(OrcFile *file, Cursor footer, uint64_t footer_offset, GError **error)
{
    g_autoptr(GArray) types = g_array_new(false, false, sizeof(Cursor));
    for (ProtoField field; proto_next(&footer, &field);) {
        if ((field.id == FOOTER_STRIPES && !add_stripe(file, field.bytes, footer_offset, error)) ||
            (field.id == FOOTER_ENCRYPTION && !check_encryption(field.bytes, error)))
            return false;
        if (field.id == FOOTER_TYPES)
            g_array_append_val(types, field.bytes);
        if (types->len > ORC_MOST_TYPES)
            return fail(error, ERROR_LIMIT, "it has more than %zu columns and nested fields", ORC_MOST_TYPES);
    }
    file->type_count = types->len;
    file->types = g_new0(OrcType, types->len);
    return orc_types_parse((const Cursor *)types->data, types->len, file->types, error);
}

static bool parse_footer(OrcFile *file, Cursor footer, uint64_t footer_offset, GError **error)
{
    uint64_t numbers[FOOTER_CALENDAR + 1] = {0};
    if (!proto_read_numbers(footer, numbers, G_N_ELEMENTS(numbers), error) ||
        !parse_lists(file, footer, footer_offset, error))
        return false;
    if (numbers[FOOTER_ROWS] && numbers[FOOTER_ROWS] != file->rows)
        return fail(error, ERROR_BAD_DATA,
                    "it counts %" G_GUINT64_FORMAT " rows, but its stripes have %" G_GUINT64_FORMAT,
                    numbers[FOOTER_ROWS], file->rows);
    /* Iceberg stores Gregorian days whatever calendar the library under it declares. */
    bool iceberg = file->type_count > 1 && file->types[1].id != FIELD_NO_ID;
    file->from_java = numbers[FOOTER_WRITER] == WRITER_JAVA;
    /* Before the library declared one, Spark and Hive 2 gave it Julian days, and Presto and Hive 3 Gregorian.
     */
    bool silent = numbers[FOOTER_CALENDAR] == CALENDAR_UNKNOWN && file->from_java;
    bool julian = numbers[FOOTER_CALENDAR] == CALENDAR_JULIAN_GREGORIAN ||
                  (silent && cursor_left(&footer) &&
                   memmem(footer.at, cursor_left(&footer), SPARK_KEY, strlen(SPARK_KEY)));
    file->julian = iceberg ? CHOICE_NO : julian ? CHOICE_YES : silent ? CHOICE_AUTO : CHOICE_NO;
    return true;
}

bool orc_file_open(OrcFile *file, Input *input, size_t max_block, GError **error)
{
    *file = (OrcFile){.storage = {.input = input, .decoder = block_decoder_new()},
                      .stripes = g_array_new(false, false, sizeof(OrcStripe))};
    uint64_t size = input_size(input), footer_length = 0;
    g_auto(Buffer) tail = {0};
    if (size <= MAGIC_SIZE)
        return fail_no_tail(error);
    if (!tail_extend(input, &tail, MIN(size, FIRST_READ), error))
        return false;
    size_t last = 1 + (size_t)(uint8_t)*tail_last(&tail, 1); /* the postscript and its length */
    if (last > size - MAGIC_SIZE)
        return fail_no_tail(error);
    if (!parse_postscript(file, cursor_of(tail_last(&tail, last), last - 1), max_block, &footer_length,
                          error))
        return false;
    if (footer_length > size - MAGIC_SIZE - last)
        return fail_no_tail(error);
    if (footer_length > max_block)
        return fail(error, ERROR_LIMIT, "the ORC footer is larger than the limit of %zu bytes", max_block);
    if (!tail_extend(input, &tail, last + footer_length, error))
        return false;

    uint64_t footer_offset = size - last - footer_length;
    if (file->metadata_length > footer_offset)
        file->metadata_length = 0;
    file->metadata_offset = footer_offset - file->metadata_length;
    g_auto(OrcStream) footer = {0};
    orc_stream_start(&footer, &file->storage, footer_offset, footer_length,
                     tail_last(&tail, last + footer_length));
    if (!orc_stream_load(&footer, max_block, error) ||
        !parse_footer(file, footer.bytes, footer_offset, error))
        return fail_in(error, "ORC footer");
    return !orc_types_are_acid(file->types) ||
           fail(error, ERROR_UNSUPPORTED,
                "it belongs to a Hive ACID table, so other files may update or delete its rows (copy the "
                "table to one that isn't transactional)");
}

void orc_file_clear(OrcFile *file)
{
    g_clear_pointer(&file->storage.decoder, block_decoder_free);
    buffer_clear(&file->storage.chunk);
    g_clear_pointer(&file->stripes, g_array_unref);
    for (size_t i = 0; i < file->type_count; i++)
        g_free(file->types[i].name);
    g_free(file->types);
}
