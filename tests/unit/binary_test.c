/* What the binary formats share: varints, bit unpacking and checked text. */
#include "format/binary/bits.h"
#include "format/binary/cells.h"
#include "format/binary/cursor.h"

#define COUNT 43

static void varints_stop_at_64_bits(void)
{
    int64_t value;
    Cursor lowest = cursor_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 10);
    g_assert_true(cursor_zigzag(&lowest, &value) && value == INT64_MIN && !cursor_left(&lowest));
    Cursor too_wide = cursor_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10), cut = cursor_of("\x80", 1);
    g_assert_false(cursor_zigzag(&too_wide, &value));
    g_assert_false(cursor_zigzag(&cut, &value));
}

static void bits_unpack_at_every_width(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t data[8 * (COUNT + 8) + BUFFER_SLACK];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)g_rand_int(random);
    for (unsigned width = 0; width <= 64; width++) {
        uint64_t low[COUNT], high[COUNT];
        uint32_t narrow[COUNT];
        size_t first = width % 7;
        bits_unpack_low64(data, width, first, COUNT, low);
        bits_unpack_high64(data, width, first, COUNT, high);
        bits_unpack_low32(data, MIN(width, 32), first, COUNT, narrow);
        for (size_t i = 0; i < COUNT; i++) {
            uint64_t wanted_low = 0, wanted_high = 0;
            for (size_t n = 0, bit = (first + i) * width; n < width; n++, bit++) {
                wanted_low |= (uint64_t)(data[bit / 8] >> bit % 8 & 1) << n;
                wanted_high = wanted_high << 1 | (data[bit / 8] >> (7 - bit % 8) & 1);
            }
            g_assert_cmpuint(low[i], ==, wanted_low);
            g_assert_cmpuint(high[i], ==, wanted_high);
            g_assert_true(width > 32 || narrow[i] == wanted_low);
        }
    }
}

static void text_is_checked_to_its_last_byte(void)
{
    char text[40 + BUFFER_SLACK];
    for (size_t length = 1; length < 40; length++)
        for (const char *special = ",\"\r\n\xff"; *special; special++) {
            Cell cell;
            memset(text, 'a', sizeof text);
            text[length - 1] = *special;
            g_assert_true(cell_of_text(text, length - 1, &cell, NULL) && cell.flags == CELL_CSV_PLAIN);
            g_assert_cmpint(cell_of_text(text, length, &cell, NULL), ==, *special != '\xff');
            g_assert_true(*special == '\xff' || !cell.flags);
        }
    strcpy(text, "é");
    Cell halves[] = {{text, 1, 0}, {text + 1, 1, 0}};
    g_assert_false(cells_check_text(halves, 2, NULL));
}

static void decimals_keep_to_their_precision(void)
{
    g_auto(Arena) arena = {0};
    uint8_t bytes[20];
    Cell cell;
    memset(bytes, 0xff, sizeof bytes);
    bytes[19] = 0;
    for (size_t length = 2; length <= sizeof bytes; length++) {
        const uint8_t *data = bytes + sizeof bytes - length;
        g_assert_true(cell_of_decimal_bytes(&arena, data, length, 4, 4, &cell, NULL));
        g_assert_cmpmem(cell.data, cell.length, "-0.0256", 7);
        g_assert_true(cell_of_decimal_bytes(&arena, data, length, 3, 0, &cell, NULL));
        g_assert_false(cell_of_decimal_bytes(&arena, data, length, 2, 1, &cell, NULL));
    }
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/binary/varints-stop-at-64-bits", varints_stop_at_64_bits);
    g_test_add_func("/binary/bits-unpack-at-every-width", bits_unpack_at_every_width);
    g_test_add_func("/binary/text-is-checked-to-its-last-byte", text_is_checked_to_its_last_byte);
    g_test_add_func("/binary/decimals-keep-to-their-precision", decimals_keep_to_their_precision);
    return g_test_run();
}
