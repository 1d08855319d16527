/* What the end of an ORC file says about it: its postscript and footer. */
#pragma once

#include "format/orc/stream.h"
#include "format/orc/types.h"
#include "format/reader.h"

/* It lies within the file, after the stripe before it. */
typedef struct {
    uint64_t offset;
    uint64_t footer_offset, end;
    uint64_t first_row, rows;
    bool skipped; /* its statistics rule it out; for the reader to set */
} OrcStripe;

typedef struct {
    OrcStorage storage;
    GArray *stripes;
    OrcType *types;
    size_t type_count;
    uint64_t rows;
    uint64_t metadata_offset, metadata_length; /* of the stripes' statistics; 0 long if there are none */
    uint64_t writer_version;
    bool from_java; /* its time zones know no history before 1900 */
    Choice julian;  /* see julian_settle_day */
} OrcFile;

static inline const OrcStripe *orc_file_stripe(const OrcFile *file, size_t index)
{
    return &g_array_index(file->stripes, OrcStripe, index);
}

/* Reads only the tail. Clear the file even if this fails. */
bool orc_file_open(OrcFile *file, Input *input, size_t max_block, GError **error);
void orc_file_clear(OrcFile *file);
