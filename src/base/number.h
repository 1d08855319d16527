/* Numbers to and from their canonical text. Formatters write no NUL, may scribble on all of the
 * NUMBER_TEXT_MAX bytes at `out`, and return the end of the text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define NUMBER_TEXT_MAX 64

typedef __int128 Int128;
typedef unsigned __int128 Uint128;

/* The eight digits of a value below 100,000,000, as numbers, first digit in the lowest byte. */
static inline uint64_t number_spread_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007fU;
    uint64_t twos = high | (fours - 100 * high) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fU;
    return tens | (twos - 10 * tens) << 8;
}

char *number_format_large(char *out, uint64_t value);

static inline char *number_format_uint(char *out, uint64_t value)
{
    if (value >= 100000000)
        return number_format_large(out, value);
    uint64_t digits = number_spread_digits((uint32_t)value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    digits = (digits + 0x3030303030303030U) >> 8 * zeros;
    memcpy(out, &digits, 8);
    return out + 8 - zeros;
}

static inline char *number_format_int(char *out, int64_t value)
{
    *out = '-';
    return number_format_uint(out + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* `unscaled` / 10^scale with exactly `scale` decimals; the scale is at most 38. */
char *number_format_decimal(char *out, Int128 unscaled, unsigned scale);

/* The same, and quicker for short numbers. */
static inline char *number_format_decimal64(char *out, int64_t unscaled, unsigned scale)
{
    uint64_t magnitude = unscaled < 0 ? 0 - (uint64_t)unscaled : (uint64_t)unscaled;
    if (magnitude >= 100000000 || scale < 1 || scale > 7)
        return number_format_decimal(out, unscaled, scale);
    *out = '-';
    out += unscaled < 0;
    uint64_t digits = number_spread_digits((uint32_t)magnitude);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 8 * (7 - scale)) / 8;
    digits += 0x3030303030303030U;
    uint64_t whole = digits >> 8 * zeros, fraction = digits >> 8 * (8 - scale) << 8 | '.';
    memcpy(out, &whole, 8);
    memcpy(out + (8 - scale - zeros), &fraction, 8);
    return out + (9 - zeros);
}

/* The shortest text that reads back the same, or NaN, Infinity, -Infinity. */
char *number_format_double(char *out, double value);
char *number_format_float(char *out, float value);

/* Each takes the whole text or fails: no padding, no leading +, no overflow. */
bool number_parse_int(const char *text, size_t length, int64_t *value);
bool number_parse_double(const char *text, size_t length, double *value);
bool number_parse_float(const char *text, size_t length, float *value);
/* Fails too if the value has non-zero digits beyond `scale`. */
bool number_parse_decimal(const char *text, size_t length, unsigned scale, Int128 *unscaled);
