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

template <typename Number> bool parse(const char *text, size_t length, Number *value)
{
    auto result = std::from_chars(text, text + length, *value);
    return result.ec == std::errc() && result.ptr == text + length;
}

} // namespace

char *number_format_double(char *out, double value)
{
    return format(out, value);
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
