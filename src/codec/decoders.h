/* The block decoders that are our own. Use block.h, which wraps them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum { DECODE_DONE, DECODE_FULL, DECODE_BROKEN } DecodeResult;

/* Each decodes all of `data` into the `*size` bytes at `out`, and sets `*size` to how many it made. */
DecodeResult lzo_decode(const uint8_t *data, size_t length, uint8_t *out, size_t *size);
DecodeResult snappy_decode(const uint8_t *data, size_t length, uint8_t *out, size_t *size);
