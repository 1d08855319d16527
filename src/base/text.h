/* Small jobs on text: validating UTF-8, matching it, and showing other people's text safely. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* The length of the longest prefix that is whole, valid UTF-8. NUL is valid. */
size_t text_valid_prefix(const char *data, size_t length);

/* The length of the UTF-8 byte order mark that an editor may have put first: 3 or 0. */
static inline size_t text_bom_length(const char *text, size_t length)
{
    return length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* Whether a regular expression finds anything. Both are taken as bytes, and $ is only the very end. */
bool text_matches(const char *pattern, const char *text);

/* Whether it is "true", in any case. It may be NULL. */
bool text_is_true(const char *text);

/* If `*text` starts with `before` and then digits, reads those and moves past them. */
bool text_take_number(const char **text, const char *before, uint64_t *number);

/* The first argument that isn't NULL. */
#define first_of(...)                                                                                        \
    text_first((const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))
const char *text_first(const char *const *texts, size_t count);

/* A copy that is one line and harmless on a terminal: controls and invalid bytes become \n, \t or \xHH.
 * A negative length means a C string. */
char *text_printable(const char *data, gssize length);

/* The same of a formatted text. */
char *text_printable_format(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

/* The length of as many whole characters as fit in `most` bytes. */
static inline size_t text_cut(const char *text, size_t length, size_t most)
{
    while (most && most < length && (text[most] & 0xc0) == 0x80)
        most--;
    return MIN(length, most);
}

/* Like text_printable, cut to a few dozen characters, for quoting a value in a message. */
char *text_excerpt(const char *data, size_t length);

/* Writes `data` escaped for the inside of a JSON string: at most 6 bytes for each one. Returns the end. */
char *text_escape_json(char *out, const char *data, size_t length);

/* Appends `data` as a JSON string, with its quotes. */
void text_append_json(Buffer *out, const char *data, size_t length);

/* The value of a byte that is known to be a hexadecimal digit. */
static inline unsigned text_hex_value(char digit)
{
    return ((unsigned)digit & 15) + (digit > '9' ? 9 : 0);
}

/* Writes two hexadecimal digits for each byte. Returns the end. */
char *text_format_hex(char *out, const void *data, size_t length);

/* The same, after \x. */
char *text_format_binary(char *out, const void *data, size_t length);

/* The cells of a terminal that valid UTF-8 takes, and how many of its bytes fit in `width` of them. */
size_t text_width(const char *text);
size_t text_fit(const char *text, size_t width);

/* For sorting an array of strings by their bytes. */
static inline int text_compare(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}
