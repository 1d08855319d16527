/* Names for content: 128 bits of SHA-256 over a sequence of fields. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

typedef struct {
    uint8_t bytes[16];
} Digest;

#define DIGEST_TEXT_SIZE 33

/* Collect fields in a Buffer, then call digest_of. Each is framed, so that no two sequences collide. */
void digest_add_number(Buffer *fields, uint64_t number);
void digest_add_text(Buffer *fields, const char *text); /* NULL differs from "" */
void digest_add(Buffer *fields, const Digest *digest);

Digest digest_of(const Buffer *fields);

/* A digest of two digests that costs nothing. Mixing the second in again takes it out. */
static inline Digest digest_mix(Digest one, const Digest *other)
{
    for (size_t i = 0; i < sizeof one.bytes; i++)
        one.bytes[i] ^= other->bytes[i];
    return one;
}

void digest_format(const Digest *digest, char text[DIGEST_TEXT_SIZE]);

/* For GHashTable keys that point at a Digest. */
guint digest_hash(const void *digest);
gboolean digest_equal(const void *one, const void *other);
