/* The Parquet reader: footer, pages, encodings, nesting and variants. */
#include "format/formats.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(parquet_reader_open, NULL, data, size);
    return 0;
}
