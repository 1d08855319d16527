/* Numbers to and from text, against the C library. */
#include "base/number.h"

#include <float.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>

static char text[NUMBER_TEXT_MAX + 1];

static const char *ended(char *end)
{
    *end = '\0';
    return text;
}

static uint64_t random_bits(GRand *random)
{
    return (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
}

static void check_integer(int64_t value, unsigned scale)
{
    char wanted[NUMBER_TEXT_MAX];
    int64_t back;
    g_snprintf(wanted, sizeof wanted, "%" PRIu64, (uint64_t)value);
    g_assert_cmpstr(ended(number_format_uint(text, (uint64_t)value)), ==, wanted);
    g_snprintf(wanted, sizeof wanted, "%" PRId64, value);
    g_assert_cmpstr(ended(number_format_int(text, value)), ==, wanted);
    g_assert_true(number_parse_int(text, strlen(text), &back) && back == value);

    g_autoptr(GString) decimal = g_string_new(value < 0 ? "-" : "");
    g_string_append_printf(decimal, "%0*" PRIu64, (int)scale + 1,
                           value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
    if (scale)
        g_string_insert_c(decimal, (gssize)(decimal->len - scale), '.');
    Int128 unscaled;
    g_assert_cmpstr(ended(number_format_decimal(text, value, scale)), ==, decimal->str);
    g_assert_cmpstr(ended(number_format_decimal64(text, value, scale)), ==, decimal->str);
    g_assert_true(number_parse_decimal(text, strlen(text), scale, &unscaled) && unscaled == value);
}

static void integers_and_decimals_of_every_length(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned scale = 0; scale <= 38; scale++) {
        check_integer(INT64_MIN, scale);
        check_integer(INT64_MAX, scale);
        for (uint64_t power = 1; power <= INT64_MAX; power *= 10) {
            check_integer((int64_t)power - 1, scale);
            check_integer(-(int64_t)power, scale);
        }
        for (unsigned i = 0; i < 640; i++)
            check_integer((int64_t)random_bits(random) >> i % 64, scale);
    }
}

static void widest_decimals(void)
{
    const char *wanted = "-9999999999999999999999999999.9999999999";
    Int128 value;
    g_assert_true(number_parse_decimal(wanted, strlen(wanted), 10, &value));
    g_assert_cmpstr(ended(number_format_decimal(text, value, 10)), ==, wanted);
    g_assert_false(number_parse_decimal(wanted, strlen(wanted), 11, &value));
    g_assert_false(number_parse_decimal(wanted, strlen(wanted), 9, &value));
    g_assert_true(number_parse_decimal("1.500", 5, 1, &value) && value == 15);
}

static void parsers_take_all_or_nothing(void)
{
    static const char *const bad[] = {"", "-", "+1", " 1", "1 ", "1x", "--1", "1.2.3", "."};
    int64_t integer;
    Int128 decimal;
    double real;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_assert_false(number_parse_int(bad[i], strlen(bad[i]), &integer));
        g_assert_false(number_parse_decimal(bad[i], strlen(bad[i]), 2, &decimal));
        g_assert_false(number_parse_double(bad[i], strlen(bad[i]), &real));
    }
    g_assert_false(number_parse_int("9223372036854775808", 19, &integer));
    g_assert_false(number_parse_int("18446744073709551617", 20, &integer));
    g_assert_false(number_parse_double("1e999", 5, &real));
}

static void floats_are_short_and_read_back(void)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0.1, "0.1"},
                 {-0.0, "-0"},
                 {1e23, "1e+23"},
                 {123456.789, "123456.789"},
                 {5e-324, "5e-324"},
                 {NAN, "NaN"},
                 {INFINITY, "Infinity"},
                 {-INFINITY, "-Infinity"},
                 {DBL_MAX, "1.7976931348623157e+308"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(ended(number_format_double(text, cases[i].value)), ==, cases[i].text);
    g_assert_cmpstr(ended(number_format_float(text, 0.1F)), ==, "0.1");

    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (unsigned i = 0; i < 20000; i++) {
        uint64_t bits = random_bits(random) >> (i % 8 ? 0 : 12);
        double wide, wide_back;
        float narrow, narrow_back;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, &bits, sizeof narrow);
        g_assert_true(
            number_parse_double(text, (size_t)(number_format_double(text, wide) - text), &wide_back));
        g_assert_true(
            number_parse_float(text, (size_t)(number_format_float(text, narrow) - text), &narrow_back));
        g_assert_true(isnan(wide) ? isnan(wide_back) : wide == wide_back);
        g_assert_true(isnan(narrow) ? isnan(narrow_back) : narrow == narrow_back);
    }
}

static void doubles_with_few_decimals(void)
{
    g_assert_cmpstr(ended(number_format_double(text, 100000)), ==, "1e+05");
    g_assert_cmpstr(ended(number_format_double(text, 0.1 + 0.2)), ==, "0.30000000000000004");
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (unsigned i = 0; i < 20000; i++) {
        char wanted[NUMBER_TEXT_MAX];
        int64_t digits = (int64_t)random_bits(random) >> (15 + i % 40);
        g_snprintf(wanted, sizeof wanted, "%.15g", (double)digits / pow(10, i % 9));
        double value = g_ascii_strtod(wanted, NULL);
        if (fabs(value) >= 1e-3 && fmod(value, 100000) != 0)
            g_assert_cmpstr(ended(number_format_double(text, value)), ==, wanted);
    }
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/number/integers-and-decimals-of-every-length", integers_and_decimals_of_every_length);
    g_test_add_func("/number/widest-decimals", widest_decimals);
    g_test_add_func("/number/parsers-take-all-or-nothing", parsers_take_all_or_nothing);
    g_test_add_func("/number/floats-are-short-and-read-back", floats_are_short_and_read_back);
    g_test_add_func("/number/doubles-with-few-decimals", doubles_with_few_decimals);
    return g_test_run();
}
