/* Aligning text for a terminal. */
#include "cli/columns.h"

#include "base/text.h"

#include <stdio.h>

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

void print_line(FILE *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = text_printable_format(format, arguments);
    va_end(arguments);
    fprintf(file, "%s\n", line);
}
