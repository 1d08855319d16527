/* Shortest floating-point text, which only the C++ library has. */
#include <charconv>
#include <cmath>
#include <cstring>

extern "C" {
#include "base/number.h"
}

namespace
{

template <typename Number> char *format(char *out, Number value)
{
    if (!std::isfinite(value)) {
        const char *word = std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
        return static_cast<char *>(mempcpy(out, word, strlen(word)));
    }
    /* Left to choose, to_chars spells out large values with digits that the number doesn't have. */
    if (std::fabs(value) >= (sizeof value == sizeof(float) ? 1e7 : 1e15))
        return std::to_chars(out, out + NUMBER_TEXT_MAX, value, std::chars_format::general).ptr;
    return std::to_chars(out, out + NUMBER_TEXT_MAX, value).ptr;
}

/* Prices and measurements have few decimals. No two numbers of up to 15 digits are the same double, so one
 * that reads back is the shortest. Null for other values, and where an exponent might be shorter. */
char *format_short(char *out, double value)
{
    constexpr uint64_t million = 1000000;
    double magnitude = std::fabs(value);
    if (!(magnitude >= 1e-3 && magnitude < 1e9))
        return nullptr;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the next line checks it, and lround is a call
    int64_t millionths = static_cast<int64_t>(magnitude * million + 0.5);
    if (static_cast<double>(millionths) / million != magnitude || millionths % (100000 * million) == 0)
        return nullptr;
    *out = '-';
    out = number_format_uint(out + (value < 0), millionths / million);
    uint64_t digits = number_spread_digits(millionths % million);
    uint64_t text = (digits + 0x3030303030303030U) >> 16 << 8 | '.';
    memcpy(out, &text, sizeof text);
    return digits ? out + 7 - __builtin_clzll(digits) / 8 : out;
}

template <typename Number> bool parse(const char *text, size_t length, Number *value)
{
    auto result = std::from_chars(text, text + length, *value);
    return result.ec == std::errc() && result.ptr == text + length;
}

} // namespace

char *number_format_double(char *out, double value)
{
    char *end = format_short(out, value);
    return end ? end : format(out, value);
}

char *number_format_float(char *out, float value)
{
    return format(out, value);
}

bool number_parse_double(const char *text, size_t length, double *value)
{
    return parse(text, length, value);
}

bool number_parse_float(const char *text, size_t length, float *value)
{
    return parse(text, length, value);
}
