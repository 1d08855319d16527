/* Escaping and shortening names. */
#include "table/file_name.h"

#include "base/digest.h"
#include "base/text.h"

#include <limits.h>

#define HASH_DIGITS 16

char *file_name_text(const char *bytes, size_t length)
{
    GString *text = g_string_sized_new(length);
    const char *end = bytes + length, *invalid;
    while (!g_utf8_validate_len(bytes, (size_t)(end - bytes), &invalid)) {
        g_string_append_len(text, bytes, invalid - bytes);
        g_string_append_printf(text, "%%%02X", (unsigned char)*invalid);
        bytes = invalid + 1;
    }
    return g_string_free(g_string_append_len(text, bytes, end - bytes), FALSE);
}

char *file_name_cut(const char *name, size_t limit)
{
    if (strlen(name) <= limit)
        return g_strdup(name);
    g_auto(Buffer) fields = {0};
    digest_add_text(&fields, name);
    Digest digest = digest_of(&fields);
    char hash[DIGEST_TEXT_SIZE];
    digest_format(&digest, hash);
    size_t length = text_cut(name, strlen(name), limit - HASH_DIGITS - 1);
    return g_strdup_printf("%.*s~%.*s", (int)length, name, HASH_DIGITS, hash);
}

char *file_name_of(const char *name)
{
    g_autofree char *text = file_name_text(name, strlen(name));
    g_autoptr(GString) escaped = g_string_new(*text ? "" : "_");
    for (const char *p = text; *p; p++) {
        if (g_ascii_iscntrl(*p) || *p == '/' || (*p == '.' && p == text))
            g_string_append_printf(escaped, "%%%02X", (unsigned char)*p);
        else
            g_string_append_c(escaped, *p);
    }
    return file_name_cut(escaped->str, NAME_MAX);
}

bool file_name_fits_schema(const char *name)
{
    g_autofree char *fitted = file_name_of(name);
    return g_str_equal(fitted, name);
}
