/* Finding the one file in a zip archive. */
#pragma once

#include "store/input.h"

typedef struct {
    uint64_t offset, stored_size; /* of its data in the archive */
    uint64_t size;
    uint32_t crc;
    bool deflated; /* or else stored */
} ZipEntry;

/* Folders and the files that macOS adds don't count. Fails unless exactly one file is left. */
bool zip_find_only_file(Input *input, ZipEntry *entry, GError **error);
