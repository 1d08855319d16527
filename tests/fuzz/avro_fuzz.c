/* The Avro reader: header, schema, blocks and values. */
#include "format/formats.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(avro_reader_open, NULL, data, size);
    return 0;
}
