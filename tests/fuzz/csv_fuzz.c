/* CSV, delimited text and the codecs under them. The first byte picks the settings; the rest is the object.
 */
#include "../unit/csv_twins.h"
#include "harness.h"

static Field declared_fields[] = {{.name = "id"}, {.name = "name"}};
static const Schema declared = {declared_fields, G_N_ELEMENTS(declared_fields)};

static const ReaderOptions settings[] = {
    {.format = FORMAT_CSV},
    {.format = FORMAT_CSV, .pad_short_rows = true, .null = "NA", .trim = CHOICE_YES},
    {.format = FORMAT_CSV, .escape = "\\", .quote = "'", .header = CHOICE_YES},
    {.format = FORMAT_CSV,
     .delimiter = "||",
     .record_delimiter = "|\n",
     .has_skip_lines = true,
     .skip_lines = 1},
    {.format = FORMAT_CSV, .delimiter = "§", .escape = "\\", .header = CHOICE_NO, .trim = CHOICE_NO},
    {.format = FORMAT_CSV, .quote = "", .declared = &declared},
    {.format = FORMAT_CSV, .encoding = "UTF-16"},
    {.format = FORMAT_TEXT, .encoding = "GB18030"},
    {.format = FORMAT_TEXT, .record_delimiter = "\1\1", .trim = CHOICE_YES, .null = "-"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    fuzz_reader(reader_open, &settings[data[0] % G_N_ELEMENTS(settings)], data + 1, size - 1);

    CsvDialect dialect = {.delimiter = data[0] & 0x80 ? ";" : ",", .quote = '"', .trim = data[0] & 0x40};
    csv_dialect_prepare(&dialect);
    for (SimdLevel level = SIMD_AVX2; level <= simd_level(); level++)
        assert_twins_agree(&dialect, data + 1, MIN(size - 1, 2200), 2, level);
    return 0;
}
