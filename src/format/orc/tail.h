/* What the end of an ORC file says about it: its postscript and footer. */
#pragma once

#include "format/orc/stream.h"
#include "format/orc/types.h"

/* It lies within the file, after the stripe before it. */
typedef struct {
    uint64_t offset;
    uint64_t footer_offset, end;
    uint64_t first_row, rows;
} OrcStripe;

typedef struct {
    OrcStorage storage;
    GArray *stripes;
    OrcType *types;
    size_t type_count;
    uint64_t rows;
    bool from_java; /* its time zones know no history before 1900 */
    bool julian;    /* days before 15 October 1582 are counted in the Julian calendar */
} OrcFile;

static inline const OrcStripe *orc_file_stripe(const OrcFile *file, size_t index)
{
    return &g_array_index(file->stripes, OrcStripe, index);
}

/* Reads only the tail. Clear the file even if this fails. */
bool orc_file_open(OrcFile *file, Input *input, size_t max_block, GError **error);
void orc_file_clear(OrcFile *file);
