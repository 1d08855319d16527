/* Parsing INI text and its values. */
#include "settings/ini.h"

#include "base/arrays.h"
#include "base/text.h"

static void entry_clear(void *data)
{
    IniEntry *entry = data;
    g_free(entry->key);
    g_free(entry->value);
}

static void section_clear(void *data)
{
    IniSection *section = data;
    g_free(section->name);
    g_array_unref(section->entries);
}

static bool add_section(GArray *sections, char *text, unsigned line, GError **error)
{
    if (!g_str_has_suffix(text, "]"))
        return fail(error, ERROR_USAGE,
                    "a section's line must end with ] (comments need a line of their own)");
    IniSection section = {g_strndup(text + 1, strlen(text) - 2), line, array_of(IniEntry, entry_clear)};
    g_strstrip(section.name);
    g_array_append_val(sections, section);
    return true;
}

/* Cuts off " # note". False if what follows a blank and # or ; may as well be part of the value. As names, "#
 * of items", "Order #" and "Line #2" are neither. */
static bool cut_comment(char *value)
{
    g_autoptr(GRegex) start = g_regex_new("[^, \t][ \t]+([#;])[ \t]*[^, \t0-9]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int sign = 0;
    if (!g_regex_match(start, value, 0, &match) || !g_match_info_fetch_pos(match, 1, &sign, NULL))
        return true;
    if (value[sign] != '#' || !g_ascii_isspace(value[sign + 1]))
        return false;
    value[sign] = '\0';
    g_strchomp(value);
    return true;
}

/* Messages don't quote the line, which may be a secret in the wrong place. */
static bool add_entry(GArray *sections, char *text, unsigned line, GError **error)
{
    char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return fail(error, ERROR_USAGE, "expected KEY = VALUE, [SECTION] or a comment");
    if (!sections->len)
        return fail(error, ERROR_USAGE, "a key comes before the first [SECTION] line");
    *equals = '\0';
    const char *key = g_strchomp(text);
    g_autofree char *shown = text_excerpt(key, strlen(key));
    GArray *entries = g_array_index(sections, IniSection, sections->len - 1).entries;
    for (size_t i = 0; i < entries->len; i++) {
        const IniEntry *earlier = &g_array_index(entries, IniEntry, i);
        if (g_str_equal(earlier->key, key))
            return fail(error, ERROR_USAGE, "%s is already set on line %u", shown, earlier->line);
    }
    char *value = g_strchug(equals + 1);
    if (!cut_comment(value))
        return fail(error, ERROR_USAGE,
                    "%s may end in a comment (start one with \" # \"; in a glob, write [#] or [;])", shown);
    IniEntry entry = {g_strdup(key), g_strdup(value), line};
    g_array_append_val(entries, entry);
    return true;
}

static bool parse_line(GArray *sections, const char *start, size_t length, unsigned line, GError **error)
{
    if (!g_utf8_validate_len(start, length, NULL))
        return fail(error, ERROR_USAGE, "this is not UTF-8 text (save the file as UTF-8)");
    g_autofree char *text = g_strndup(start, length);
    g_strstrip(text);
    if (!*text || *text == '#' || *text == ';')
        return true;
    return *text == '[' ? add_section(sections, text, line, error) : add_entry(sections, text, line, error);
}

static GArray *parse_text(const char *text, size_t length, GError **error)
{
    g_autoptr(GArray) sections = array_of(IniSection, section_clear);
    size_t at = text_bom_length(text, length);
    for (unsigned line = 1; at < length; line++) {
        size_t end = at;
        while (end < length && text[end] != '\n' && text[end] != '\r')
            end++;
        if (!parse_line(sections, text + at, end - at, line, error)) {
            error_add_context(error, "line %u", line);
            return NULL;
        }
        at = end + (end + 1 < length && text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
    }
    return g_steal_pointer(&sections);
}

GArray *ini_load(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize length;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &text, &length, &cause))
        return fail_null(error, ERROR_USAGE, "%s", cause->message);
    GArray *sections = parse_text(text, length, error);
    if (!sections)
        error_add_context(error, "%s", path);
    return sections;
}

static size_t edit_distance(const char *one, const char *other)
{
    size_t length = strlen(other);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *one; one++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(*one) != g_ascii_tolower(other[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

/* Of two that take as many edits, the one of the word's own length is likelier: lta is lat, not a. */
static size_t misspelling_cost(const char *word, const char *known)
{
    return 2 * edit_distance(word, known) + (strlen(word) != strlen(known));
}

const char *ini_nearest(const char *word, const char *const *known)
{
    const char *nearest = *known;
    for (; *known; known++)
        if (misspelling_cost(word, *known) < misspelling_cost(word, nearest))
            nearest = *known;
    return nearest;
}

bool ini_may_misspell(const char *word, const char *known)
{
    size_t distance = edit_distance(word, known), shared = 0;
    while (word[shared] && word[shared] == known[shared])
        shared++;
    return distance <= 2 && 2 * distance < strlen(known) && !g_ascii_isdigit(word[shared]) &&
           !g_ascii_isdigit(known[shared]);
}

bool ini_refuse_key(const char *key, const char *const *known, GError **error)
{
    g_autofree char *shown = text_excerpt(key, strlen(key));
    return fail(error, ERROR_USAGE, "unknown key '%s' (the nearest is '%s')", shown,
                ini_nearest(shown, known));
}

char **ini_list(const char *value)
{
    char **items = g_strsplit(value, ",", -1);
    size_t count = 0;
    for (char **item = items; *item; item++) {
        if (*g_strstrip(*item))
            items[count++] = *item;
        else
            g_free(*item);
    }
    items[count] = NULL;
    if (!count)
        g_clear_pointer(&items, g_free);
    return items;
}

bool ini_choice(const char *value, const char *choices, unsigned *index, GError **error)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", -1);
    for (*index = 0; names[*index]; ++*index)
        if (g_ascii_strcasecmp(names[*index], value) == 0)
            return true;
    g_autofree char *shown = text_excerpt(value, strlen(value));
    g_autofree char *list = g_strjoinv(", ", names);
    return fail(error, ERROR_USAGE, "'%s' is not one of %s", shown, list);
}

bool ini_boolean(const char *value, bool *result, GError **error)
{
    unsigned index;
    if (!ini_choice(value, INI_BOOLEANS, &index, error))
        return false;
    *result = index % 2 == 0;
    return true;
}

bool ini_number(const char *value, uint64_t least, uint64_t most, uint64_t *number, GError **error)
{
    guint64 parsed;
    if (g_ascii_string_to_unsigned(value, 10, least, most, &parsed, NULL)) {
        *number = parsed;
        return true;
    }
    g_autofree char *shown = text_excerpt(value, strlen(value));
    return fail(error, ERROR_USAGE,
                "'%s' is not a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT, shown, least,
                most);
}

static bool like(const char *pattern, const char *name)
{
    const char *after_wildcard = NULL, *retry = NULL;
    while (*name) {
        if (*pattern == '%') {
            after_wildcard = ++pattern;
            retry = name;
        } else if (*pattern == *name) {
            pattern++;
            name++;
        } else if (after_wildcard) {
            pattern = after_wildcard;
            name = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "%")];
}

bool ini_like(char *const *patterns, const char *name)
{
    for (; patterns && *patterns; patterns++)
        if (like(*patterns, name))
            return true;
    return false;
}
