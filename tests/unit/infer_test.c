/* The quick loops that profile a column must agree with value_classify, and a profile with value_normalize.
 */
#include "base/lanes.h"
#include "model/infer.h"
#include "model/spelled.h"

#include <math.h>

#define ROWS 6

static const char *const seeds[] = {"0",
                                    "12345",
                                    "-7",
                                    "1.234",
                                    "0.50",
                                    "123456789012345",
                                    "9223372036854775807",
                                    "-9223372036854775808",
                                    "0.8800270804292981",
                                    "132.07631483742660",
                                    "2024-01-31T10:00:00.250Z",
                                    "2024-02-29 10:00:00.123456789",
                                    "2024-01-31 10:00:00.5+00:00",
                                    "1,234",
                                    "1e-05",
                                    "true",
                                    "false",
                                    "2024-02-29",
                                    "1999-12-31",
                                    "2024-01-31 23:59:59",
                                    "2024-01-31T00:00:00",
                                    "2024-01-31 10:00:00+08:00",
                                    "31/01/2024",
                                    "13:05:00",
                                    "NA"};

static Cell mutate(GRand *random, const char *seed, Arena *arena)
{
    static const char alphabet[] = "0123456789012-.,: Te";
    size_t length = strlen(seed);
    char *text = arena_copy(arena, seed, length);
    memset(text + length, '1', LANES);
    arena_commit(arena, text + length);
    if (g_rand_int_range(random, 0, 12) == 0)
        return cell_null();
    if (g_rand_int_range(random, 0, 4) == 0)
        text[g_rand_int_range(random, 0, (int)length)] =
            alphabet[g_rand_int_range(random, 0, sizeof alphabet - 1)];
    return (Cell){text, (uint32_t)length - (g_rand_int_range(random, 0, 30) == 0), 0};
}

static void check_column(const Cell *cells, const Spelling *settings, Arena *arena)
{
    ValueProfile quick = {0}, slow = {0};
    infer_add_text(&quick, &(Column){cells, .stride = 1}, ROWS, settings);
    for (size_t i = 0; i < ROWS; i++)
        value_classify(&cells[i], settings, &slow);
    Inference one = infer_type(&quick, settings), other = infer_type(&slow, settings);
    g_assert_true(type_equal(&one.type, &other.type));
    g_assert_cmpuint(quick.longest, ==, slow.longest);
    if (one.type.kind == TYPE_STRING)
        return;
    g_assert_cmphex(quick.seen, ==, slow.seen);
    g_assert_cmpuint(quick.fraction, ==, slow.fraction);

    Spelling spelling = infer_object_spelling(&one.spelling, settings, settings->comma_decimals);
    bool canonical = infer_is_canonical(&quick, &one.type, &spelling);
    for (size_t i = 0; i < ROWS; i++) {
        Cell out;
        if (!value_normalize(&cells[i], &spelling, &one.type, arena, &out))
            g_error("'%.*s' doesn't fit %s", (int)cells[i].length, cells[i].data,
                    type_kind_name(one.type.kind));
        if (canonical)
            g_assert_cmpmem(out.data, out.length, cells[i].data, cells[i].length);
    }
}

static void test_random_columns(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(Arena) arena = {0};
    for (unsigned round = 0; round < 100000; round++) {
        const char *kinds[2];
        for (size_t i = 0; i < 2; i++)
            kinds[i] = seeds[g_rand_int_range(random, 0, G_N_ELEMENTS(seeds))];
        Cell cells[ROWS];
        arena_reset(&arena);
        for (size_t i = 0; i < ROWS; i++)
            cells[i] = mutate(random, kinds[g_rand_int_range(random, 0, 6) == 0], &arena);
        check_column(cells, &(Spelling){.decimal_mark = round % 5 % 3, .comma_decimals = round % 2}, &arena);
    }
}

static void test_quick_doubles(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    unsigned kept = 0, rounds = 200000;
    for (unsigned round = 0; round < rounds; round++) {
        char text[64];
        double value = g_rand_double(random) * pow(10, g_rand_int_range(random, -14, 19));
        size_t length =
            (size_t)g_snprintf(text, sizeof text, "%.*g", g_rand_int_range(random, 15, 19), value);
        if (round % 2)
            text[strcspn(text, "e") - 1] = (char)g_rand_int_range(random, '1', '9');
        bool fits = value_fits_double(text, length);
        if (fits != spelled_number_survives(text, length, false))
            g_error("%s", text);
        kept += fits;
    }
    g_assert_true(kept > rounds / 2 && kept < rounds);
}

static void test_quick_timestamps(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_auto(Arena) arena = {0};
    for (unsigned round = 0; round < 100000; round++, arena_reset(&arena)) {
        Cell cell = mutate(random, seeds[g_rand_int_range(random, 0, G_N_ELEMENTS(seeds))], &arena), quick,
             slow;
        Type type = {.kind = round % 2 ? TYPE_TIMESTAMP : TYPE_TIMESTAMPTZ};
        /* A format that nothing matches turns the quick way off. */
        bool fits = value_normalize(&cell, &(Spelling){.date_format = "x"}, &type, &arena, &slow);
        g_assert_cmpint(value_normalize(&cell, &(Spelling){0}, &type, &arena, &quick), ==, fits);
        if (fits)
            g_assert_cmpmem(quick.data, quick.length, slow.data, slow.length);
    }
}

static void test_portable_lanes(void)
{
    for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
        Lanes matches = {0};
        for (unsigned i = 0; i < LANES; i++)
            matches[i] = bits >> i & 1 ? 0xff : 0;
        g_assert_cmphex(lanes_bits_portable(matches), ==, bits);
        g_assert_cmphex(lanes_bits(matches), ==, bits);
    }
}

static void test_binary_bytes(void)
{
    g_auto(Arena) arena = {0};
    for (unsigned first = 0; first < 256; first++)
        for (size_t length = 0; length <= 2 * LANES; length++) {
            g_autoptr(GString) text = g_string_new("\\x");
            unsigned char wanted[2 * LANES];
            for (size_t i = 0; i < length; i++)
                g_string_append_printf(text, length % 2 ? "%02x" : "%02X",
                                       wanted[i] = (uint8_t)(first + 37 * i));
            Cell bytes = value_binary_bytes(&(Cell){text->str, (uint32_t)text->len, 0}, &arena);
            g_assert_cmpmem(bytes.data, bytes.length, wanted, length);
        }
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/infer/random-columns", test_random_columns);
    g_test_add_func("/infer/quick-doubles", test_quick_doubles);
    g_test_add_func("/infer/quick-timestamps", test_quick_timestamps);
    g_test_add_func("/infer/portable-lanes", test_portable_lanes);
    g_test_add_func("/infer/binary-bytes", test_binary_bytes);
    return g_test_run();
}
