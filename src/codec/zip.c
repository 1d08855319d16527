/* The central directory of a zip archive, with its 64-bit extensions. */
#include "codec/zip.h"

#include "base/limits.h"
#include "codec/decoder.h"

enum {
    END_SIZE = 22,
    LOCATOR_SIZE = 20,
    END64_SIZE = 56,
    ENTRY_SIZE = 46,
    LOCAL_SIZE = 30,
    METHOD_STORED = 0,
    METHOD_DEFLATE = 8,
    FLAG_ENCRYPTED = 1,
    EXTRA_ZIP64 = 1,
};

static bool fail_directory(GError **error)
{
    return decoder_fail_corrupt(error, "its directory can't be read");
}

/* Reads a record of a fixed size, which must start with its signature. */
static bool read_record(Input *input, uint64_t offset, const char *signature, uint8_t *out, size_t length,
                        GError **error)
{
    if (offset > input_size(input) || length > input_size(input) - offset)
        return fail_directory(error);
    return input_read(input, offset, out, length, error) &&
           (memcmp(out, signature, 4) == 0 || fail_directory(error));
}

static bool find_directory(Input *input, uint64_t *offset, uint64_t *size, GError **error)
{
    size_t length = MIN(input_size(input), LOCATOR_SIZE + END_SIZE + UINT16_MAX);
    g_autofree uint8_t *tail = g_malloc(length);
    if (!input_read(input, input_size(input) - length, tail, length, error))
        return false;
    for (size_t back = END_SIZE; back <= length; back++) {
        const uint8_t *end = tail + length - back;
        if (memcmp(end, "PK\5\6", 4) != 0 || little_endian(end + 20, 2) > back - END_SIZE)
            continue;
        *size = little_endian(end + 12, 4);
        *offset = little_endian(end + 16, 4);
        if (length - back < LOCATOR_SIZE || memcmp(end - LOCATOR_SIZE, "PK\6\7", 4) != 0)
            return true;
        uint8_t end64[END64_SIZE];
        if (!read_record(input, little_endian(end - LOCATOR_SIZE + 8, 8), "PK\6\6", end64, sizeof end64,
                         error))
            return false;
        *size = little_endian(end64 + 40, 8);
        *offset = little_endian(end64 + 48, 8);
        return true;
    }
    return feed_fail_cut(error);
}

/* Sizes and offsets that don't fit in 32 bits are in an extra field, in this order. */
static void read_wide_fields(const uint8_t *extra, size_t left, ZipEntry *entry)
{
    uint64_t *fields[] = {&entry->size, &entry->stored_size, &entry->offset};
    while (left >= 4) {
        size_t length = MIN(4 + little_endian(extra + 2, 2), left);
        if (little_endian(extra, 2) == EXTRA_ZIP64)
            for (size_t i = 0, at = 4; i < G_N_ELEMENTS(fields) && at + 8 <= length; i++)
                if (*fields[i] == UINT32_MAX) {
                    *fields[i] = little_endian(extra + at, 8);
                    at += 8;
                }
        extra += length;
        left -= length;
    }
}

static bool is_clutter(const char *name)
{
    return g_str_has_suffix(name, "/") || g_str_has_prefix(name, "__MACOSX/") ||
           g_str_has_suffix(name, ".DS_Store");
}

static const uint8_t *choose_record(const uint8_t *record, size_t left, GError **error)
{
    const uint8_t *chosen = NULL;
    size_t files = 0;
    for (size_t length; left; record += length, left -= length) {
        if (left < ENTRY_SIZE || memcmp(record, "PK\1\2", 4) != 0)
            return fail_directory(error), NULL;
        size_t name_length = little_endian(record + 28, 2);
        length = ENTRY_SIZE + name_length + little_endian(record + 30, 2) + little_endian(record + 32, 2);
        if (length > left)
            return fail_directory(error), NULL;
        g_autofree char *name = g_strndup((const char *)record + ENTRY_SIZE, name_length);
        if (g_str_equal(name, "xl/workbook.xml")) {
            error_set(error, ERROR_UNSUPPORTED,
                      "it is an Excel workbook (save it as CSV, or see the exclude setting)");
            return NULL;
        }
        if (!is_clutter(name)) {
            chosen = record;
            files++;
        }
    }
    if (files == 1)
        return chosen;
    error_set(error, ERROR_UNSUPPORTED,
              "the archive holds %zu files, not one (unpack it, or see the exclude setting)", files);
    return NULL;
}

static bool read_entry(Input *input, const uint8_t *record, ZipEntry *entry, GError **error)
{
    unsigned method = (unsigned)little_endian(record + 10, 2);
    if (record[8] & FLAG_ENCRYPTED)
        return fail(error, ERROR_UNSUPPORTED, "the archive is encrypted");
    if (method != METHOD_STORED && method != METHOD_DEFLATE)
        return fail(error, ERROR_UNSUPPORTED, "compression method %u is not supported (use Deflate)", method);
    *entry = (ZipEntry){.offset = little_endian(record + 42, 4),
                        .stored_size = little_endian(record + 20, 4),
                        .size = little_endian(record + 24, 4),
                        .crc = (uint32_t)little_endian(record + 16, 4),
                        .deflated = method == METHOD_DEFLATE};
    read_wide_fields(record + ENTRY_SIZE + little_endian(record + 28, 2), little_endian(record + 30, 2),
                     entry);

    uint8_t local[LOCAL_SIZE];
    if (!read_record(input, entry->offset, "PK\3\4", local, sizeof local, error))
        return false;
    entry->offset += LOCAL_SIZE + little_endian(local + 26, 2) + little_endian(local + 28, 2);
    uint64_t size = input_size(input);
    return (entry->offset <= size && entry->stored_size <= size - entry->offset) || feed_fail_cut(error);
}

bool zip_find_only_file(Input *input, ZipEntry *entry, GError **error)
{
    uint64_t offset = 0, size = 0;
    if (!find_directory(input, &offset, &size, error))
        return false;
    if (offset > input_size(input) || size > input_size(input) - offset)
        return fail_directory(error);
    if (size > MIB)
        return fail(error, ERROR_UNSUPPORTED,
                    "the archive holds many files, not one (unpack it, or see the exclude setting)");
    g_autofree uint8_t *directory = g_malloc(size + 1);
    if (!input_read(input, offset, directory, size, error))
        return false;
    const uint8_t *record = choose_record(directory, size, error);
    return record && read_entry(input, record, entry, error);
}
