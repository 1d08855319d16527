/* The block decoders and framings that are our own. Snappy must agree with its library. */
#include "codec/block.h"
#include "harness.h"

#include <snappy-c.h>

#define LIMIT (128 * KIB)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char wanted[LIMIT];
    size_t length = LIMIT;
    g_autoptr(BlockDecoder) decoder = block_decoder_new();
    g_auto(Buffer) out = {0};
    bool valid = snappy_uncompress((const char *)data, size, wanted, &length) == SNAPPY_OK;
    if (block_decode(decoder, BLOCK_SNAPPY, data, size, 0, LIMIT, &out, NULL))
        g_assert(valid && out.length == length && memcmp(out.data, wanted, length) == 0);

    static const BlockCodec framed[] = {BLOCK_LZO_HADOOP, BLOCK_LZ4_HADOOP};
    for (size_t i = 0; i < G_N_ELEMENTS(framed); i++) {
        g_autoptr(GError) error = NULL;
        buffer_clear(&out);
        if (!block_decode(decoder, framed[i], data, size, 0, LIMIT, &out, &error))
            g_assert(error_is_content(error));
        g_assert(out.length <= LIMIT);
    }
    return 0;
}
