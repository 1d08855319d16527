/* Integers and decimals. Floating point is in number_float.cc. */
#include "base/number.h"

static char *format_eight(char *out, uint64_t value)
{
    uint64_t digits = number_spread_digits((uint32_t)value) + 0x3030303030303030U;
    memcpy(out, &digits, 8);
    return out + 8;
}

char *number_format_large(char *out, uint64_t value)
{
    return format_eight(number_format_uint(out, value / 100000000), value % 100000000);
}

static char *format_huge(char *out, Uint128 value)
{
    if (value <= UINT64_MAX)
        return number_format_uint(out, (uint64_t)value);
    return format_eight(format_huge(out, value / 100000000), (uint64_t)(value % 100000000));
}

char *number_format_decimal(char *out, Int128 unscaled, unsigned scale)
{
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    *out = '-';
    out += unscaled < 0;
    Uint128 magnitude = unscaled < 0 ? 0 - (Uint128)unscaled : (Uint128)unscaled;
    if (!scale)
        return format_huge(out, magnitude);
    if (scale <= 8 && magnitude <= UINT64_MAX) {
        uint64_t small = (uint64_t)magnitude;
        out = number_format_uint(out, small / powers[scale]);
        *out++ = '.';
        return format_eight(out, small % powers[scale] * powers[8 - scale]) - (8 - scale);
    }
    char digits[NUMBER_TEXT_MAX];
    size_t length = (size_t)(format_huge(digits, magnitude) - digits);
    size_t whole = length > scale ? length - scale : 0;
    out = whole ? mempcpy(out, digits, whole) : mempcpy(out, "0", 1);
    *out++ = '.';
    size_t zeros = scale - (length - whole);
    memset(out, '0', zeros);
    return mempcpy(out + zeros, digits + whole, length - whole);
}

bool number_parse_int(const char *text, size_t length, int64_t *value)
{
    bool negative = length && text[0] == '-';
    if (length == (size_t)negative)
        return false;
    uint64_t magnitude = 0;
    for (size_t i = negative; i < length; i++) {
        unsigned digit = (unsigned char)text[i] - (unsigned)'0';
        if (digit > 9 || __builtin_mul_overflow(magnitude, 10, &magnitude) ||
            __builtin_add_overflow(magnitude, digit, &magnitude))
            return false;
    }
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

bool number_parse_decimal(const char *text, size_t length, unsigned scale, Int128 *unscaled)
{
    const Int128 largest = (Int128)((~(Uint128)0 >> 1) / 10 - 1);
    bool negative = length && text[0] == '-', point = false, any = false;
    Int128 value = 0;
    unsigned decimals = 0;
    for (size_t i = negative; i < length; i++) {
        unsigned digit = (unsigned char)text[i] - (unsigned)'0';
        if (text[i] == '.' && !point) {
            point = true;
            continue;
        }
        bool beyond = point && decimals == scale;
        if (beyond ? digit != 0 : digit > 9 || value > largest)
            return false;
        any = true;
        if (!beyond) {
            value = value * 10 + digit;
            decimals += point;
        }
    }
    for (; decimals < scale; decimals++) {
        if (value > largest)
            return false;
        value *= 10;
    }
    *unscaled = negative ? -value : value;
    return any;
}
