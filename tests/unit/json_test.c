/* The JSON tree and compaction: what is accepted, and what comes back. */
#include "base/json.h"
#include "base/limits.h"

static void keeps_digits_and_drops_spelling(void)
{
    static const char *const cases[][2] = {
        {" { \"a\" : [ 1.50, -0, 1E+5,\r\n12345678901234567890123 ] }\n",
         "{\"a\":[1.50,-0,1E+5,12345678901234567890123]}"},
        {"\"\\u00e9\\/\\ud83d\\ude00 \\u000A\\u0000\\u0022\\\\\"", "\"é/😀 \\n\\u0000\\\"\\\\\""},
        {"{\"k\":null,\"k\":true,\"\":{},\"l\":[[],false]}",
         "{\"k\":null,\"k\":true,\"\":{},\"l\":[[],false]}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Buffer) compacted = {0}, written = {0};
        g_assert_true(json_compact(cases[i][0], strlen(cases[i][0]), &compacted));
        g_assert_cmpmem(compacted.data, compacted.length, cases[i][1], strlen(cases[i][1]));
        g_autoptr(Json) tree = json_parse(cases[i][0], strlen(cases[i][0]), NULL);
        json_append(&written, tree);
        g_assert_cmpmem(written.data, written.length, cases[i][1], strlen(cases[i][1]));
    }
}

static void refuses_what_is_not_json(void)
{
    static const char *const cases[] = {
        "",     "01",         "1.",          "-",           "+1",        "1e",          ".5",       "tru",
        "[1,]", "{\"a\":1,}", "{a:1}",       "{\"a\" 1}",   "[1 2]",     "1 2",         "[",        "[}",
        "\"a",  "\"\t\"",     "\"\\ud800\"", "\"\\udc00\"", "\"\\x41\"", "\"\\u12g4\"", "\"\xff\"", "[,1]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_auto(Buffer) out = {0};
        g_assert_null(json_parse(cases[i], strlen(cases[i]), &error));
        g_assert_true(error_is(error, ERROR_BAD_DATA));
        g_assert_false(json_compact(cases[i], strlen(cases[i]), &out));
        g_assert_cmpuint(out.length, ==, 0);
    }
}

/* Streaming depends on it: a fault before the end is final. */
static void every_prefix_is_cut_short(void)
{
    const char *text = "{\"k\\u00e9\": [-1.5e-3, true, null, -Infinity, \"\\ud83d\\ude00\\n\"], \"b\": {}}";
    for (size_t length = 0; length < strlen(text); length++) {
        JsonScanner scanner = json_scanner(text, length);
        scanner.non_finite = true;
        g_assert_false(json_scan_value(&scanner, LIMIT_NESTING));
        g_assert_true(scanner.at == scanner.end);
    }
}

static void looks_values_up(void)
{
    const char *text = "{\"id\":9007199254740993,\"big\":9223372036854775808,\"s\":{\"t\":\"x\"},\"n\":null}";
    g_autoptr(Json) tree = json_parse(text, strlen(text), NULL);
    int64_t number;
    g_assert_true(json_int(json_get(tree, "id"), &number));
    g_assert_cmpint(number, ==, 9007199254740993);
    g_assert_false(json_int(json_get(tree, "big"), &number));
    g_assert_cmpstr(json_string(json_get(json_get(tree, "s"), "t")), ==, "x");
    g_assert_null(json_get(json_get(tree, "ID"), "t"));
    g_assert_null(json_get(tree, "n"));
}

static void limits_nesting(void)
{
    g_autofree char *text = g_strnfill(100000, '[');
    g_autoptr(GError) error = NULL;
    g_assert_null(json_parse(text, strlen(text), &error));
    g_assert_true(error_is(error, ERROR_LIMIT));
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/json/keeps-digits-and-drops-spelling", keeps_digits_and_drops_spelling);
    g_test_add_func("/json/refuses-what-is-not-json", refuses_what_is_not_json);
    g_test_add_func("/json/every-prefix-is-cut-short", every_prefix_is_cut_short);
    g_test_add_func("/json/looks-values-up", looks_values_up);
    g_test_add_func("/json/limits-nesting", limits_nesting);
    return g_test_run();
}
