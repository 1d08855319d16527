/* Profiles as the bytes that the catalog and sync's ledger store. */
#pragma once

#include "schema/profile.h"

/* Appends them. They end with their checksum. */
void profile_encode(const ObjectProfile *profile, Buffer *out);

/* That checksum: equal for profiles that would be stored alike. */
Digest profile_checksum(const ObjectProfile *profile);

typedef struct {
    Buffer bytes;
    Format format;
    Schema schema;
    const uint16_t *order;
} DecodedSchema;

/* Set the first two alone. Neighbouring objects mostly have the same schemas, which are then not decoded
 * again. */
typedef struct {
    ProfilePool *pool;
    bool sealed; /* another checksum has shown the bytes to be whole */
    DecodedSchema fields, first_row, borrowed;
    Buffer values;
} ProfileDecoder;

void profile_decoder_clear(ProfileDecoder *decoder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfileDecoder, profile_decoder_clear)

/* The result is shared with the pool. NULL if the bytes are damaged, or of another generation. */
ObjectProfile *profile_decode(ProfileDecoder *decoder, const char *data, size_t length);
