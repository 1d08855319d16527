/* A compact encoding of numbers and bytes for our own caches: varints, and bytes after their length.
 * Decoding never reads past the end: it yields zeros instead and sets `broken`, which the caller checks once.
 */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

typedef struct {
    const char *at, *end;
    bool broken;
} Wire;

void wire_put_number(Buffer *out, uint64_t number);
void wire_put_bytes(Buffer *out, const void *data, size_t length);
void wire_put_text(Buffer *out, const char *text);

uint64_t wire_number(Wire *wire);
size_t wire_count(Wire *wire);                      /* of items that take a byte or more each */
const char *wire_bytes(Wire *wire, size_t *length); /* borrowed */
void wire_copy(Wire *wire, void *out, size_t size); /* bytes of exactly this size */
const char *wire_text(Wire *wire);                  /* borrowed */
