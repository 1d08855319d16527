/* UTF-8 validation, matching and escaping. */
#include "base/text.h"

#define EXCERPT_BYTES 60

static const char hex_digits[] = "0123456789abcdef";

/* The length of the valid multi-byte sequence at `p`, or 0. */
static size_t sequence_length(const unsigned char *p, size_t left)
{
    size_t length = p[0] < 0xc2 ? 0 : p[0] < 0xe0 ? 2 : p[0] < 0xf0 ? 3 : p[0] < 0xf5 ? 4 : 0;
    if (!length || length > left)
        return 0;
    /* The second byte rules out overlong forms, surrogates and code points past U+10FFFF. */
    unsigned low = p[0] == 0xe0 ? 0xa0 : p[0] == 0xf0 ? 0x90 : 0x80;
    unsigned high = p[0] == 0xed ? 0x9f : p[0] == 0xf4 ? 0x8f : 0xbf;
    if (p[1] < low || p[1] > high)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((p[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

size_t text_valid_prefix(const char *data, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)data;
    size_t at = 0;
    while (at < length) {
        if (length - at >= 8) {
            uint64_t word;
            memcpy(&word, bytes + at, 8);
            if (!(word & 0x8080808080808080U)) {
                at += 8;
                continue;
            }
        }
        size_t step = bytes[at] < 0x80 ? 1 : sequence_length(bytes + at, length - at);
        if (!step)
            break;
        at += step;
    }
    return at;
}

bool text_matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

bool text_is_true(const char *text)
{
    return text && g_ascii_strcasecmp(text, "true") == 0;
}

bool text_take_number(const char **text, const char *before, uint64_t *number)
{
    if (!g_str_has_prefix(*text, before) || !g_ascii_isdigit((*text)[strlen(before)]))
        return false;
    *number = g_ascii_strtoull(*text + strlen(before), (char **)text, 10);
    return true;
}

const char *text_first(const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (texts[i])
            return texts[i];
    return NULL;
}

char *text_printable(const char *data, gssize length)
{
    const unsigned char *p = (const unsigned char *)data;
    const unsigned char *end = p + (length < 0 ? strlen(data) : (size_t)length);
    GString *out = g_string_sized_new((size_t)(end - p));
    while (p < end) {
        size_t step = *p < 0x80 ? 1 : sequence_length(p, (size_t)(end - p));
        bool control = *p < 0x20 || *p == 0x7f || (step == 2 && *p == 0xc2 && p[1] < 0xa0);
        if (step && !control) {
            g_string_append_len(out, (const char *)p, (gssize)step);
            p += step;
            continue;
        }
        if (*p == '\n' || *p == '\r' || *p == '\t')
            g_string_append(out, *p == '\n' ? "\\n" : *p == '\r' ? "\\r" : "\\t");
        else
            g_string_append_printf(out, "\\x%02x", *p);
        p++;
    }
    return g_string_free(out, FALSE);
}

char *text_printable_format(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return text_printable(text, -1);
}

char *text_excerpt(const char *data, size_t length)
{
    size_t cut = MAX(text_cut(data, length, EXCERPT_BYTES), MIN(length, EXCERPT_BYTES - 3));
    g_autofree char *start = text_printable(data, (gssize)cut);
    return g_strconcat(start, cut < length ? "..." : "", NULL);
}

char *text_escape_json(char *out, const char *data, size_t length)
{
    static const char short_escapes[0x20] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r'};
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)data[i];
        if (G_LIKELY(byte >= 0x20)) {
            if (byte == '"' || byte == '\\')
                *out++ = '\\';
            *out++ = (char)byte;
        } else if (short_escapes[byte]) {
            *out++ = '\\';
            *out++ = short_escapes[byte];
        } else {
            out = mempcpy(out, "\\u00", 4);
            *out++ = hex_digits[byte >> 4];
            *out++ = hex_digits[byte & 15];
        }
    }
    return out;
}

void text_append_json(Buffer *out, const char *data, size_t length)
{
    buffer_append_byte(out, '"');
    /* In pieces, so that a long value doesn't reserve six times its size. */
    for (size_t done = 0, step; done < length; done += step) {
        step = MIN(length - done, 4096);
        buffer_commit(out, text_escape_json(buffer_reserve(out, 6 * step), data + done, step));
    }
    buffer_append_byte(out, '"');
}

char *text_format_hex(char *out, const void *data, size_t length)
{
    const unsigned char *bytes = data;
    for (size_t i = 0; i < length; i++) {
        *out++ = hex_digits[bytes[i] >> 4];
        *out++ = hex_digits[bytes[i] & 15];
    }
    return out;
}

char *text_format_binary(char *out, const void *data, size_t length)
{
    return text_format_hex(mempcpy(out, "\\x", 2), data, length);
}

static size_t character_width(const char *text)
{
    gunichar character = g_utf8_get_char(text);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

size_t text_fit(const char *text, size_t width)
{
    const char *end = text;
    for (; *end && character_width(end) <= width; end = g_utf8_next_char(end))
        width -= character_width(end);
    return (size_t)(end - text);
}
