/* Measuring and aligning text for a terminal. */
#include "cli/columns.h"

#include "base/text.h"

#include <stdio.h>

static size_t character_width(const char *text)
{
    gunichar character = g_utf8_get_char(text);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

static size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

size_t columns_fit(const char *text, size_t width)
{
    const char *end = text;
    for (; *end && character_width(end) <= width; end = g_utf8_next_char(end))
        width -= character_width(end);
    return (size_t)(end - text);
}

void columns_print(const ColumnHeading *headings, size_t count, const GPtrArray *cells)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new_with_free_func(g_free);
    g_autofree size_t *widths = g_new0(size_t, count);
    for (size_t i = 0; i < count + cells->len; i++) {
        char *text = text_printable(i < count ? headings[i].title : cells->pdata[i - count], -1);
        g_ptr_array_add(shown, text);
        widths[i % count] = MAX(widths[i % count], text_width(text));
    }
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < shown->len; i++) {
        const char *text = shown->pdata[i];
        size_t column = i % count;
        int padding = (int)(widths[column] - text_width(text));
        int before = headings[column].numeric ? padding : 0;
        g_string_append_printf(line, "%*s%s%*s  ", before, "", text, padding - before, "");
        if (column == count - 1) {
            puts(g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
}
