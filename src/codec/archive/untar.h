/* A tar file with any of our compressions, read through libarchive from front to back. For one thread at a
 * time. */
#pragma once

#include "store/input.h"

typedef struct Untar Untar;

/* Borrows the input. Fails with ERROR_NOT_FOUND if it is no tar file. */
Untar *untar_open(Input *input, GError **error);
void untar_close(Untar *tar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Untar, untar_close)

/* Its strings are borrowed until the next entry is read. */
typedef struct {
    const char *name; /* NULL at the end */
    enum { UNTAR_FILE, UNTAR_DIRECTORY, UNTAR_HARD_LINK, UNTAR_OTHER } type;
    const char *target; /* of a hard link */
    uint64_t size;
    uint64_t offset; /* where its bytes lie in the input as they are; 0 if they don't */
} UntarEntry;

/* At the end, the whole file has been checked. Fails with ERROR_LIMIT as soon as it shows itself a bomb. */
bool untar_next(Untar *tar, UntarEntry *entry, GError **error);

/* Exactly `length` more bytes of the entry. */
bool untar_read(Untar *tar, void *out, size_t length, GError **error);
