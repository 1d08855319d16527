/* Numbers in cells, against their text and the parsers that take no short cuts. */
#include "base/calendar.h"
#include "base/number.h"
#include "model/batch_wire.h"
#include "model/infer.h"
#include "model/numbers.h"

/* Digits follow the text, as they may in a batch. */
static bool take(const char *text, TypeKind kind, unsigned scale, int64_t *value)
{
    char padded[2 * NUMBER_TEXT_MAX + BUFFER_SLACK];
    memset(padded, '7', sizeof padded);
    Cell cell = cell_span(padded, mempcpy(padded, text, strlen(text)), 0);
    return column_numbers(&(Column){&cell, .stride = 1}, 0, 1, kind, scale, value, &(bool){0});
}

static void numbers_of_every_length_and_scale(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < 200000; i++) {
        char text[24] = {0};
        int length = g_rand_int_range(random, 0, sizeof text), point = g_rand_int_range(random, 0, 30);
        for (int at = 0; at < length; at++)
            text[at] = (char)(at == point ? '.' : '0' + g_rand_int_range(random, 0, 10));
        if (length && i % 3 == 0)
            text[i % 2 ? 0 : g_rand_int_range(random, 0, length)] = "-.x/:"[i % 5];
        unsigned scale = i % 4 && point < length ? (unsigned)(length - point - 1) : i % 7;
        scale = MIN(scale, NUMBER_MOST_SCALE);
        Int128 wanted = 0;
        int64_t value;
        bool fits = number_parse_decimal(text, (size_t)length, scale, &wanted) && wanted == (int64_t)wanted;
        g_assert_cmpint(take(text, TYPE_DECIMAL, scale, &value), ==, fits);
        g_assert_true(!fits || value == wanted);
    }
}

static void times_lose_no_digit(void)
{
    int64_t value;
    g_assert_true(take("1969-12-31 23:59:59.999999", TYPE_TIMESTAMP, 6, &value) && value == -1);
    g_assert_true(take("00:00:01.000000001", TYPE_TIME, 9, &value) && value == NANOS_PER_SECOND + 1);
    g_assert_false(take("00:00:01.000000001", TYPE_TIME, 6, &value));
    g_assert_true(take("1677-09-21 00:12:43.145224192", TYPE_TIMESTAMP, 9, &value) && value == INT64_MIN);
    g_assert_false(take("1677-09-21 00:12:43.145224191", TYPE_TIMESTAMP, 9, &value));
}

static const struct {
    TypeKind kind;
    unsigned scale;
    unsigned bits; /* of its widest value */
} types[] = {{TYPE_INT64, 0, 64},       {TYPE_DECIMAL, 0, 59},    {TYPE_DECIMAL, 2, 59},
             {TYPE_DECIMAL, 18, 59},    {TYPE_FLOAT, 0, 32},      {TYPE_DOUBLE, 0, 64},
             {TYPE_DATE, 0, 32},        {TYPE_TIME, 3, 26},       {TYPE_TIME, 9, 46},
             {TYPE_TIMESTAMP, 3, 64},   {TYPE_TIMESTAMP, 6, 64},  {TYPE_TIMESTAMP, 9, 64},
             {TYPE_TIMESTAMPTZ, 3, 64}, {TYPE_TIMESTAMPTZ, 9, 64}};

#define MOST_ROWS 40

/* Numbers of some size and roundness, with NULLs in one column of two, and text in one of four. */
static size_t make_column(GRand *random, size_t type, Cell cells[MOST_ROWS], Arena *arena)
{
    TypeKind kind = types[type].kind;
    size_t rows = (size_t)g_rand_int_range(random, 1, MOST_ROWS + 1);
    int bits = g_rand_int_range(random, 1, (int)types[type].bits + 1),
        oddities = g_rand_int_range(random, 0, 4);
    int64_t unit = number_powers_of_ten[g_rand_int_range(random, 0, 10)];
    bool real = kind == TYPE_FLOAT || kind == TYPE_DOUBLE;
    for (Cell *cell = cells; cell < cells + rows; cell++) {
        int64_t value = (int64_t)((uint64_t)g_rand_int(random) << 32 | g_rand_int(random));
        value >>= 64 - (real ? (int)types[type].bits : bits);
        value = real ? number_of_real(number_real(value, kind), kind) : value - value % unit;
        *cell = cell_number(kind == TYPE_TIME ? ABS(value) : value, number_flags(kind, types[type].scale));
        int lot = g_rand_int_range(random, 0, 8);
        if (lot == 0 && oddities >= 2)
            *cell = cell_null();
        if (lot == 1 && oddities == 3)
            cells_spell(cell, 1, 1, arena);
    }
    return rows;
}

static void assert_same_text(const Column *numbers, const Column *text, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        char room[CELL_ROOM];
        Cell one = cell_text(column_cell(numbers, row), room), other = *column_cell(text, row);
        g_assert_cmpint(cell_is_null(&one), ==, cell_is_null(&other));
        g_assert_cmpmem(one.data, one.length, other.data, other.length);
    }
}

static void assert_same_profile(TypeKind kind, const Column *numbers, const Column *text, size_t rows)
{
    ValueProfile one = {0}, other = {0};
    infer_add_declared(&one, kind, numbers, rows);
    infer_add_declared(&other, kind, text, rows);
    g_assert_cmphex(one.seen, ==, other.seen);
    g_assert_cmpuint(one.longest, ==, other.longest);
    g_assert_cmpuint(one.fraction, ==, other.fraction);
}

static void assert_same_numbers(const Column *numbers, const Column *text, size_t rows, size_t type)
{
    int64_t one[MOST_ROWS], other[MOST_ROWS];
    bool one_null, other_null;
    size_t taken = column_numbers(numbers, 0, rows, types[type].kind, types[type].scale, one, &one_null);
    size_t parsed = column_numbers(text, 0, rows, types[type].kind, types[type].scale, other, &other_null);
    g_assert_cmpint(one_null, ==, other_null);
    g_assert_cmpmem(one, taken * sizeof *one, other, parsed * sizeof *other);
}

static void assert_survives_the_wire(const Column *numbers, const Column *text, size_t rows)
{
    g_auto(Buffer) bytes = {0}, room = {0};
    batch_wire_put(&bytes, &(Batch){rows, 2, .columns = (Column[]){*numbers, *text}}, 2);
    Batch batch = batch_wire_take(bytes.data + sizeof(BatchHeader), rows, 2, &room);
    assert_same_text(&batch.columns[0], text, rows);
    assert_same_text(&batch.columns[1], text, rows);
}

static void a_number_means_what_its_text_does(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < 30000; i++) {
        g_auto(Arena) arena = {0};
        Cell cells[MOST_ROWS];
        size_t type = i % G_N_ELEMENTS(types), rows = make_column(random, type, cells, &arena);
        Column numbers = {cells, .stride = i % 11 > 0}, text = column_text(&numbers, rows, &arena);
        assert_same_text(&numbers, &text, rows);
        assert_same_profile(types[type].kind, &numbers, &text, rows);
        assert_survives_the_wire(&numbers, &text, rows);
        for (size_t other = 0; other < G_N_ELEMENTS(types); other++)
            assert_same_numbers(&numbers, &text, rows, other);
    }
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/numbers/numbers-of-every-length-and-scale", numbers_of_every_length_and_scale);
    g_test_add_func("/numbers/times-lose-no-digit", times_lose_no_digit);
    g_test_add_func("/numbers/a-number-means-what-its-text-does", a_number_means_what_its_text_does);
    return g_test_run();
}
