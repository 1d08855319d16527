/* Cleaning names. */
#include "model/name.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>

static char *lower_case(const char *name)
{
    if (g_str_is_ascii(name))
        return g_ascii_strdown(name, -1);
    /* Composed first, so that an accent typed on a Mac matches the same accent typed elsewhere. */
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC);
    GString *lower = g_string_new(NULL);
    for (const char *p = composed; *p; p = g_utf8_next_char(p))
        g_string_append_unichar(lower, g_unichar_tolower(g_utf8_get_char(p)));
    return g_string_free(lower, FALSE);
}

char *name_clean(const char *name)
{
    g_autofree char *lower = lower_case(name);
    GString *clean = g_string_sized_new(LIMIT_NAME);
    bool gap = false;
    for (const char *p = lower; *p && clean->len <= LIMIT_NAME; p = g_utf8_next_char(p)) {
        gunichar letter = g_utf8_get_char(p);
        /* Marks are the vowels of Hindi and Thai. */
        if (letter != '_' && !g_unichar_isalnum(letter) && !g_unichar_ismark(letter)) {
            gap = clean->len > 0;
            continue;
        }
        if (gap)
            g_string_append_c(clean, '_');
        g_string_append_unichar(clean, letter);
        gap = false;
    }
    g_string_truncate(clean, text_cut(clean->str, clean->len, LIMIT_NAME));
    return g_string_free(clean, FALSE);
}

char *name_identity(const char *clean, const char *name)
{
    g_autofree char *lower = lower_case(name);
    GString *identity = g_string_append_c(g_string_new(clean), ' ');
    for (const char *p = lower; *p; p = g_utf8_next_char(p)) {
        gunichar letter = g_utf8_get_char(p);
        /* What nobody can see, such as a stray byte order mark, counts as a space. */
        if (!strchr("_-./", *p) && g_unichar_isgraph(letter))
            g_string_append_unichar(identity, letter);
    }
    return g_string_free(identity, FALSE);
}

bool name_is_plain(const char *name)
{
    g_autofree char *clean = name_clean(name);
    g_autofree char *own = name_identity(clean, name), *plain = name_identity(clean, clean);
    return strcmp(own, plain) == 0;
}

char *name_unique(const char *name, GHashTable *taken)
{
    return name_unique_after(name, 0, taken);
}

char *name_unique_after(const char *name, unsigned repeats, GHashTable *taken)
{
    char *candidate = g_strndup(name, text_cut(name, strlen(name), LIMIT_NAME));
    for (unsigned number = MAX(2, repeats + 1); g_hash_table_contains(taken, candidate); number++) {
        char suffix[16];
        size_t room = LIMIT_NAME - (size_t)g_snprintf(suffix, sizeof suffix, "_%u", number);
        g_free(candidate);
        candidate = g_strdup_printf("%.*s%s", (int)text_cut(name, strlen(name), room), name, suffix);
    }
    return candidate;
}

bool name_listed(char *const *names, const char *spelling)
{
    g_autofree char *clean = name_clean(spelling);
    return g_strv_contains((const char *const *)names, clean);
}
