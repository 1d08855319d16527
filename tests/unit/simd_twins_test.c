/* Each vector kernel gives what its portable twin does, at every level that this processor has. */
#include "base/text.h"
#include "base/utf8.h"
#include "csv_twins.h"

#define PICK(random, list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

static void utf8_validation(void)
{
    static const char *const valid[] = {"a",  "é", "\xe0\xa0\x80",    "\xed\x9f\xbf",
                                        "深", "😀", "\xf4\x8f\xbf\xbf"};
    static const uint8_t edges[] = {0x00, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2,
                                    0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new("");
        size_t length = (size_t)g_rand_int_range(random, 1, round % 20 ? 300 : 9000);
        for (int rarity = round % 3 ? 100 : 2; text->len < length;)
            g_string_append(text, g_rand_int_range(random, 0, rarity) ? "a" : PICK(random, valid));
        size_t at = (size_t)g_rand_int_range(random, 0, (int)length);
        for (size_t end = MIN(at + (size_t)round % 5, length); at < end; at++)
            text->str[at] = (char)PICK(random, edges);
        g_autofree char *exact = g_memdup2(text->str, length);
        g_assert_cmpuint(utf8_valid_prefix(exact, length), ==, text_valid_prefix(exact, length));
    }
}

/* Returns how many rows are regular for certain. */
static size_t write_rows(GString *text, GRand *random, const char *delimiter, size_t width, bool untidy)
{
    static const char *const fields[] = {
        "",
        "a",
        "12.5",
        "two words",
        " x",
        "x ",
        "\\N",
        "\\.",
        "C:\\x",
        "NA",
        "深圳",
        "\"\"",
        "\"a\"",
        "\" a\"",
        "\"a,b\"",
        "\"a;b\"",
        "\"\"\"\"",
        "\"\\N\"",
        "\"a\nb\"",
        "\"\r\n\r\"",
        "\"NA\"",
        "a field that is longer than one block of sixty-four bytes in its entirety",
        "\"a quoted field that is rather longer than one block, with \"\"quotes\"\" \"\"\"\" too\""};
    static const char *const faults[] = {"\"", "\r", "\n", ",", " ", "\t", "\"a\"b", "\r\r\n"};
    size_t rows = (size_t)g_rand_int_range(random, 0, 200);
    for (size_t i = 0; i < rows * width; i++) {
        g_string_append(text, i % width ? PICK(random, fields) : "k");
        if (untidy && !g_rand_int_range(random, 0, 30))
            g_string_append(g_string_truncate(text, text->len - (i % width ? 0 : 1)), PICK(random, faults));
        g_string_append(text, (i + 1) % width ? delimiter : g_rand_boolean(random) ? "\n" : "\r\n");
    }
    return rows;
}

static void csv_scanning(void)
{
    static const char *const delimiters[] = {",", ",", ";", "\t", " ", ""};
    if (simd_level() == SIMD_NONE)
        g_test_skip("this processor has only the portable parser");
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 1500; round++) {
        CsvDialect dialect = {.delimiter = PICK(random, delimiters),
                              .quote = round % 7 ? '"' : 0,
                              .trim = round % 5 == 0,
                              .null = round % 11 ? NULL : "NA"};
        csv_dialect_prepare(&dialect);
        size_t width = *dialect.delimiter ? (size_t)g_rand_int_range(random, 1, 9) : 1;
        bool untidy = round % 2;
        g_autoptr(GString) text = g_string_new("");
        size_t rows = write_rows(text, random, dialect.delimiter, width, untidy);
        for (SimdLevel level = SIMD_AVX2; level <= simd_level(); level++) {
            size_t fast = assert_twins_agree(&dialect, text->str, text->len, width, level);
            if (!untidy && dialect.quote && *dialect.delimiter != ' ')
                g_assert_cmpuint(fast, ==, rows);
        }
    }
}

static void csv_scanning_of_dense_blocks(void)
{
    CsvDialect dialect = {.delimiter = ",", .quote = '"'};
    csv_dialect_prepare(&dialect);
    g_autoptr(GString) text = g_string_new("");
    g_autofree char *commas = g_strnfill(199, ',');
    for (int row = 0; row < 700; row++)
        g_string_append_printf(text, "k%s\n", commas);
    for (SimdLevel level = SIMD_AVX2; level <= simd_level(); level++)
        g_assert_cmpuint(assert_twins_agree(&dialect, text->str, text->len, 200, level), ==, 700);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/twins/utf8-validation", utf8_validation);
    g_test_add_func("/twins/csv-scanning", csv_scanning);
    g_test_add_func("/twins/csv-scanning-of-dense-blocks", csv_scanning_of_dense_blocks);
    return g_test_run();
}
