/* Raw LZO1X blocks. Use block.h, which wraps this. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum { DECODE_DONE, DECODE_FULL, DECODE_BROKEN } DecodeResult;

/* Decodes all of `data` into the `*size` bytes at `out`, and sets `*size` to how many it wrote. */
DecodeResult lzo_decode(const uint8_t *data, size_t length, uint8_t *out, size_t *size);
