/* Making the names of directories in the tree from whatever keys hold. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Valid UTF-8 without NULs: each byte that is in the way becomes %XX. */
char *file_name_text(const char *bytes, size_t length);

/* A copy of valid UTF-8 that has at most `limit` bytes. If it is cut, it ends in ~ and a hash of the whole.
 */
char *file_name_cut(const char *name, size_t limit);

/* A valid name for a schema or table, without control characters, and not hidden. Most names stay as is. */
char *file_name_of(const char *name);

/* Whether a name that the user chose can be a schema's as it is. */
bool file_name_fits_schema(const char *name);
