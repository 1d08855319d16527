/* Reading numbers with decimal commas, thousands marks and exponents, without converting them. */
#include "model/spelled.h"

#include "base/number.h"

#include <stdio.h>

typedef struct {
    const char *at, *end;
    char *out;
} Copier;

static size_t copy_digits(Copier *copier)
{
    const char *start = copier->at;
    while (copier->at < copier->end && g_ascii_isdigit(*copier->at))
        *copier->out++ = *copier->at++;
    return (size_t)(copier->at - start);
}

static bool skip(Copier *copier, const char *text)
{
    size_t length = strlen(text);
    if ((size_t)(copier->end - copier->at) < length || memcmp(copier->at, text, length) != 0)
        return false;
    copier->at += length;
    return true;
}

/* The groups of three that follow the first digits, all behind the same mark. */
static bool copy_groups(Copier *copier, char mark, SpelledNumber *number)
{
    const char *const marks[] = {mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks) && !number->grouped; i++)
        while (skip(copier, marks[i])) {
            if (copy_digits(copier) != 3)
                return false;
            number->grouped = true;
            number->spaced = marks[i][0] == ' ';
        }
    return true;
}

static bool copy_whole(Copier *copier, char mark, bool loose, SpelledNumber *number)
{
    while (loose && copier->end - copier->at > 1 && copier->at[0] == '0' && g_ascii_isdigit(copier->at[1]))
        copier->at++;
    char *start = copier->out;
    size_t digits = copy_digits(copier);
    if (!digits) {
        *copier->out++ = '0';
        return mark == '.' && copier->at < copier->end && *copier->at == mark;
    }
    if (*start == '0')
        return digits == 1;
    if (digits <= 3 && copier->at < copier->end && *copier->at != mark && !copy_groups(copier, mark, number))
        return false;
    number->whole = (size_t)(copier->out - start);
    return true;
}

static bool copy_exponent(Copier *copier, bool loose, SpelledNumber *number)
{
    *copier->out++ = *copier->at++;
    bool sign = copier->at < copier->end && (*copier->at == '+' || *copier->at == '-');
    if (sign)
        *copier->out++ = *copier->at++;
    number->exponent = true;
    /* 2310009E13 is somebody's id. */
    return copy_digits(copier) && !number->grouped && (sign || number->marked || loose);
}

bool spelled_number(const char *text, size_t length, char mark, bool loose, SpelledNumber *number)
{
    if (!length || length > SPELLED_NUMBER_MAX)
        return false;
    number->whole = number->scale = 0;
    number->exponent = number->marked = number->grouped = number->spaced = false;
    Copier copier = {text, text + length, number->text};
    if (skip(&copier, "-") || skip(&copier, "\u2212"))
        *copier.out++ = '-';
    else if (*text == '+' && loose)
        copier.at++;
    if (!copy_whole(&copier, mark, loose, number))
        return false;
    if (copier.at < copier.end && *copier.at == mark) {
        copier.at++;
        *copier.out++ = '.';
        number->marked = true;
        if (!(number->scale = copy_digits(&copier)))
            return false;
    }
    if (copier.at < copier.end && (*copier.at | 0x20) == 'e' && !copy_exponent(&copier, loose, number))
        return false;
    number->length = (size_t)(copier.out - number->text);
    return copier.at == copier.end;
}

const char *spelled_non_finite(const char *text, size_t length)
{
    static const struct {
        const char *spelling, *canonical;
    } words[] = {{"nan", "NaN"},
                 {"inf", "Infinity"},
                 {"infinity", "Infinity"},
                 {"-inf", "-Infinity"},
                 {"-infinity", "-Infinity"}};
    for (size_t i = 0; length <= 9 && i < G_N_ELEMENTS(words); i++)
        if (strlen(words[i].spelling) == length && g_ascii_strncasecmp(text, words[i].spelling, length) == 0)
            return words[i].canonical;
    return NULL;
}

/* The digits from the first to the last that isn't zero, NUL-terminated. */
static size_t significant_digits(const char *text, size_t length, char *digits)
{
    size_t count = 0;
    for (size_t i = 0; i < length && (text[i] | 0x20) != 'e'; i++)
        if (g_ascii_isdigit(text[i]) && (count || text[i] != '0'))
            digits[count++] = text[i];
    while (count && digits[count - 1] == '0')
        count--;
    digits[count] = '\0';
    return count;
}

bool spelled_number_survives(const char *text, size_t length, bool single)
{
    double value;
    float narrow = 0;
    if (length > SPELLED_NUMBER_MAX + 1 ||
        !(single ? number_parse_float(text, length, &narrow) : number_parse_double(text, length, &value)))
        return false;
    if (single)
        value = narrow;
    char written[SPELLED_NUMBER_MAX + 2], printed[SPELLED_NUMBER_MAX + 16], kept[sizeof printed];
    size_t count = significant_digits(text, length, written);
    char *end = single ? number_format_float(printed, narrow) : number_format_double(printed, value);
    significant_digits(printed, (size_t)(end - printed), kept);
    if (strcmp(written, kept) == 0)
        return true;
    /* printf's %.17g writes 0.1 as 0.10000000000000001: the same double, in more digits. An integer, though,
     * must come back digit for digit. */
    if (!count || !memchr(text, '.', length))
        return false;
    int printed_length = snprintf(printed, sizeof printed, "%.*e", (int)count - 1, value);
    significant_digits(printed, (size_t)printed_length, kept);
    return strcmp(written, kept) == 0;
}
