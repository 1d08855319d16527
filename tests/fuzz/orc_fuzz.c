/* The ORC reader: tail, stripes, streams and columns. */
#include "format/formats.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(orc_reader_open, NULL, data, size);
    return 0;
}
