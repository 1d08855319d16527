/* Block codecs: growing, limits and cut input for all, and our own decoders in detail. */
#include "codec/block.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <snappy-c.h>
#include <zstd.h>

#define SIZE 100000
#define ROOM (2 * SIZE)

static char content[SIZE], packed[ROOM];

/* Literals and repeats of many lengths and distances. */
static void fill_content(GRand *random, size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t length = (size_t)g_rand_int_range(random, 1, 2 << g_rand_int_range(random, 0, 9));
        size_t distance = g_rand_int(random) % (1U << g_rand_int_range(random, 0, 16));
        for (size_t end = MIN(at + length, size); at < end; at++)
            content[at] = distance && distance <= at ? content[at - distance] : (char)g_rand_int(random);
    }
}

static size_t pack(BlockCodec codec)
{
    size_t length = codec == BLOCK_XZ ? 0 : ROOM;
    unsigned short_length = ROOM;
    struct libdeflate_compressor *deflate = libdeflate_alloc_compressor(1);
    if (codec == BLOCK_DEFLATE)
        length = libdeflate_deflate_compress(deflate, content, SIZE, packed, ROOM);
    else if (codec == BLOCK_GZIP)
        length = libdeflate_gzip_compress(deflate, content, SIZE, packed, ROOM);
    else if (codec == BLOCK_SNAPPY)
        snappy_compress(content, SIZE, packed, &length);
    else if (codec == BLOCK_ZSTD)
        length = ZSTD_compress(packed, ROOM, content, SIZE, 1);
    else if (codec == BLOCK_LZ4)
        length = (size_t)LZ4_compress_default(content, packed, SIZE, ROOM);
    else if (codec == BLOCK_LZ4_HADOOP)
        length = LZ4F_compressFrame(packed, ROOM, content, SIZE, NULL);
    else if (codec == BLOCK_XZ)
        lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (uint8_t *)content, SIZE, (uint8_t *)packed,
                                &length, ROOM);
    else if (BZ2_bzBuffToBuffCompress(packed, &short_length, content, SIZE, 1, 0, 0) == BZ_OK)
        length = short_length;
    libdeflate_free_compressor(deflate);
    return length;
}

/* Through a copy of exactly that size, so that a sanitizer sees any read past it. */
static bool decode(BlockCodec codec, const void *data, size_t length, size_t limit, Buffer *out,
                   GError **error)
{
    g_autoptr(BlockDecoder) decoder = block_decoder_new();
    g_autofree void *copy = g_memdup2(data, length);
    return block_decode(decoder, codec, copy, length, 0, limit, out, error);
}

static void blocks_grow_to_the_limit(void)
{
    static const BlockCodec codecs[] = {BLOCK_DEFLATE, BLOCK_GZIP,       BLOCK_SNAPPY, BLOCK_ZSTD,
                                        BLOCK_LZ4,     BLOCK_LZ4_HADOOP, BLOCK_XZ,     BLOCK_BZIP2};
    for (size_t i = 0; i < SIZE; i++)
        content[i] = (char)(i / 1000);
    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++) {
        size_t length = pack(codecs[i]);
        g_auto(Buffer) out = {0};
        g_autoptr(GError) too_big = NULL, cut = NULL;
        buffer_append_text(&out, "kept");
        g_assert_true(decode(codecs[i], packed, length, SIZE, &out, NULL));
        g_assert_cmpmem(out.data, 4, "kept", 4);
        g_assert_cmpmem(out.data + 4, out.length - 4, content, SIZE);
        g_assert_false(decode(codecs[i], packed, length, SIZE - 1, &out, &too_big));
        g_assert_error(too_big, LM_ERROR, ERROR_LIMIT);
        g_assert_false(decode(codecs[i], packed, length - 3, ROOM, &out, &cut));
        g_assert_error(cut, LM_ERROR, ERROR_BAD_DATA);
    }
}

static void snappy_agrees_with_the_library(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static char wanted[SIZE];
    for (unsigned round = 0; round < 3000; round++) {
        size_t size = round < 20 ? SIZE : round % 700, length = ROOM, wanted_length = SIZE;
        fill_content(random, size);
        snappy_compress(content, size, packed, &length);
        if (round % 2)
            packed[g_rand_int(random) % length] = (char)g_rand_int(random);
        g_auto(Buffer) out = {0};
        bool valid = snappy_uncompress(packed, length, wanted, &wanted_length) == SNAPPY_OK;
        g_assert_cmpint(decode(BLOCK_SNAPPY, packed, length, SIZE, &out, NULL), ==, valid);
        if (valid)
            g_assert_cmpmem(out.data, out.length, wanted, wanted_length);
    }
    g_auto(Buffer) far = {0};
    g_assert_true(decode(BLOCK_SNAPPY, "\x05\x04xy\x0b\x02\0\0\0", 9, SIZE, &far, NULL));
    g_assert_cmpmem(far.data, far.length, "xyxyx", 5);
}

static void repeat(GString *text, size_t distance, size_t length)
{
    while (length--)
        g_string_append_c(text, text->str[text->len - distance]);
}

static void lzo_has_every_instruction(void)
{
    g_autoptr(GString) code = g_string_new("\x14xyz"), wanted = g_string_new("xyz");
    g_string_append_len(code, "\x09\x00!", 3); /* two bytes after a few literals */
    repeat(wanted, 3, 2);
    g_string_append(wanted, "!");
    g_string_append_len(code, "\x74\x00", 2); /* a short match */
    repeat(wanted, 6, 4);
    g_string_append(code, " "); /* a match whose length goes on for 70 bytes */
    for (unsigned i = 0; i < 70; i++)
        g_string_append_c(code, '\0');
    g_string_append_len(code, "\x01\x18\x00", 3);
    repeat(wanted, 7, 2 + 31 + 70 * 255 + 1);
    g_string_append_len(code, "\x02hello\x04\x01", 8); /* literals, then three bytes from 2 kB back */
    g_string_append(wanted, "hello");
    repeat(wanted, 2049 + 4 + 1, 3);
    g_string_append_len(code, "\x13\x08\x00\x11\x00\x00", 6); /* a far match, and the end */
    repeat(wanted, 16384 + 2, 5);

    g_auto(Buffer) out = {0};
    g_assert_true(decode(BLOCK_LZO, code->str, code->len, SIZE, &out, NULL));
    g_assert_cmpmem(out.data, out.length, wanted->str, wanted->len);
    for (size_t length = 1; length < code->len; length++)
        g_assert_false(decode(BLOCK_LZO, code->str, length, SIZE, &out, NULL));
    g_assert_false(
        decode(BLOCK_LZO, "\x12x\x74\x00\x11\x00\x00", 7, SIZE, &out, NULL)); /* from before the start */
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/block/blocks-grow-to-the-limit", blocks_grow_to_the_limit);
    g_test_add_func("/block/snappy-agrees-with-the-library", snappy_agrees_with_the_library);
    g_test_add_func("/block/lzo-has-every-instruction", lzo_has_every_instruction);
    return g_test_run();
}
