/* Classifying names. */
#include "table/directory_names.h"

#include "base/text.h"
#include "codec/archive/archive.h"

#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define UUID_LENGTH 36
#define SHORTEST_HASH 16

char *directory_last_name(const char *key)
{
    size_t end = strlen(key);
    end -= end && key[end - 1] == '/';
    const char *slash = memrchr(key, '/', end);
    const char *start = slash ? slash + 1 : key;
    return g_strndup(start, (size_t)(key + end - start));
}

HiveDirectory directory_of_hive(const char *name)
{
    HiveDirectory found = {HIVE_BASE, 0, 0};
    const char *rest = name;
    /* Hive pads to seven digits. base_2024 and base_20240131 are other people's. */
    if (text_take_number(&rest, "base_", &found.write) && rest == name + strlen("base_0000001") &&
        (!*rest || (text_take_number(&rest, "_v", &found.visibility) && !*rest)))
        return found;
    found.kind = HIVE_DELTA;
    rest = name + (g_str_has_prefix(name, "delete_") ? strlen("delete_") : 0);
    bool delta = text_take_number(&rest, "delta_", &found.write) &&
                 text_take_number(&rest, "_", &found.write) && (!*rest || *rest == '_');
    return delta ? found : (HiveDirectory){0};
}

bool directory_is_transparent(const char *name)
{
    return !*name || g_str_equal(name, ".") || directory_of_hive(name).kind;
}

bool directory_is_partition_like(const char *name)
{
    if (*name != '=' && strchr(name, '='))
        return true;
    if (!g_ascii_isdigit(*name))
        return false;
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    bool after_letter = false;
    for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
        bool letter = g_unichar_isalpha(g_utf8_get_char(p));
        if (letter && after_letter)
            return false;
        after_letter = letter;
    }
    return true;
}

bool directory_is_unread_log(const char *name)
{
    return g_str_equal(name, ".hoodie") || g_str_equal(name, "_spark_metadata");
}

const char *directory_junk(const char *name)
{
    if (*name == '.' && !g_str_equal(name, ".") && !g_str_equal(name, ".."))
        return "a name starts with .";
    if (*name == '_' && !strchr(name, '='))
        return "a name starts with _";
    if (strstr(name, ".inprogress") || g_str_has_suffix(name, "._COPYING_"))
        return "unfinished";
    return NULL;
}

bool directory_lies_in_junk(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name; name++)
        if (directory_junk(*name))
            return true;
    return false;
}

const char *directory_object_junk(const Object *object, size_t from)
{
    const char *name = object->key + from;
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        g_autofree char *folder = g_strndup(name, (size_t)(slash - name));
        const char *reason = directory_junk(folder);
        if (reason)
            return reason;
    }
    if (!*name || g_str_has_suffix(name, "_$folder$"))
        return "directory marker";
    if (archive_member(object) && archive_member(object)->is_special)
        return "a link or device in an archive";
    if (g_str_equal(name, SCHEMA_FILE))
        return "a schema, not data";
    if (g_str_has_prefix(name, "ELB") && g_str_has_suffix(name, "LogTestFile"))
        return "a load balancer's test of its permissions";
    if (g_str_has_prefix(name, "README") || g_str_has_suffix(name, ".md"))
        return "documentation";
    const char *reason = directory_junk(name);
    return reason || object->size ? reason : "empty";
}

bool directory_is_unfinished(const char *path)
{
    /* The staging directories of Hadoop's committers, Spark and Hive. */
    static const char *const staging[] = {"_temporary/", "__magic", ".spark-staging", ".hive-staging",
                                          "_tmp."};
    for (const char *name = path; name; name = strchr(name, '/') ? strchr(name, '/') + 1 : NULL)
        for (size_t i = 0; i < G_N_ELEMENTS(staging); i++)
            if (g_str_has_prefix(name, staging[i]))
                return true;
    return strstr(path, ".inprogress") || g_str_has_suffix(path, "._COPYING_");
}

static bool is_known_extension(const char *text)
{
    static const char *const known[] = {
        "avro",  "br",  "brotli", "bz2",  "bzip2", "csv",    "dat",  "deflate", "gz",      "gzip", "json",
        "jsonl", "log", "lz4",    "lzma", "lzo",   "ndjson", "orc",  "psv",     "snappy",  "sz",   "tab",
        "tar",   "tbl", "tsv",    "txt",  "xz",    "zip",    "zlib", "zst",     "parquet", "zstd", NULL};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_strv_contains(known, lower);
}

/* Other dots stay, so that public.users.csv and public.orders.csv are two data sets. */
static void drop_extensions(char *name)
{
    char *dot = strrchr(name, '.');
    for (bool last = true; dot && (last || is_known_extension(dot + 1)); last = false) {
        *dot = '\0';
        dot = strrchr(name, '.');
    }
}

static bool is_in_word(char byte)
{
    return g_ascii_isalnum(byte) || (unsigned char)byte >= 0x80;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (is_in_word(text[length]))
        length++;
    return length;
}

/* The length of a UUID or hash at the start of the text, or 0. It is a number even if it starts with a-f. */
static size_t random_id_length(const char *text)
{
    size_t hex = 0;
    while (g_ascii_isxdigit(text[hex]))
        hex++;
    if (hex >= SHORTEST_HASH && hex == word_length(text))
        return hex;
    bool uuid = hex == 8 && strspn(text, HEX_DIGITS "-") >= UUID_LENGTH && text[8] == '-' &&
                text[13] == '-' && text[18] == '-' && text[23] == '-';
    return uuid ? UUID_LENGTH : 0;
}

static const char *skip_leading_numbers(const char *text)
{
    for (;;) {
        while (*text && !is_in_word(*text))
            text++;
        size_t id = random_id_length(text);
        if (!id && !g_ascii_isdigit(*text))
            return text;
        /* The T and Z of a time go with its number; the letters of 2024orders don't. */
        size_t digits = strspn(text, DIGITS);
        g_autofree char *word = is_in_word(text[digits]) ? g_strndup(text, word_length(text)) : NULL;
        text += id ?: word && directory_is_partition_like(word) ? strlen(word) : digits;
    }
}

char *directory_stem(const char *key)
{
    char *name = directory_last_name(key);
    drop_extensions(name);
    const char *start = skip_leading_numbers(name), *end = start;
    for (const char *word = start; *word && !g_ascii_isdigit(*word) && !random_id_length(word);) {
        word = end = word + word_length(word);
        while (*word && !is_in_word(*word))
            word++;
    }
    while (end > start && g_ascii_isdigit(end[-1]))
        end--;
    char *stem = memmove(name, start, (size_t)(end - start));
    stem[end - start] = '\0';
    if (g_str_equal(stem, "part") || g_str_equal(stem, "part-r") || g_str_equal(stem, "part-m"))
        *stem = '\0';
    return stem;
}

char *directory_object_stem(const Object *object)
{
    const Member *member = archive_member(object);
    if (!member)
        return directory_stem(object->key);
    g_autofree char *previous = directory_object_stem(&object->container->object);
    /* Sheet1 and Sheet2 are seldom two parts of one table. */
    if (archive_kind_of(object->container->object.key) == ARCHIVE_WORKBOOK)
        return g_strconcat(previous, *previous ? "_" : "", member->name, NULL);
    GString *stem = g_string_new(previous);
    g_auto(GStrv) names = g_strsplit(member->name, "/", -1);
    for (char **name = names; *name; name++) {
        /* A folder has no extension to lose. */
        g_autofree char *file = g_strconcat(*name, name[1] ? ".csv" : "", NULL);
        g_autofree char *part =
            name[1] && directory_is_partition_like(*name) ? g_strdup("") : directory_stem(file);
        if (!*part || g_str_equal(part, previous))
            continue;
        g_string_append_printf(stem, "%s%s", stem->len ? "_" : "", part);
        g_free(previous);
        previous = g_steal_pointer(&part);
    }
    return g_string_free(stem, FALSE);
}
