/* Putting nested values together from their leaves' entries, as compact JSON. */
#pragma once

#include "format/parquet/column.h"
#include "format/parquet/schema.h"

typedef struct {
    ParquetColumn *columns; /* one for each leaf */
    struct LeafEntries **entries;
    size_t leaf_count;
    size_t max_record;
    Buffer text;
    size_t limit;       /* on the text's length, for the current row */
    Buffer metadata;    /* of the current variant */
    size_t latest_leaf; /* the one that a failure is about */
} Assembler;

/* Borrows the columns, and uses only those below the nodes that it is given. */
void assembler_init(Assembler *assembler, ParquetColumn *columns, size_t leaf_count, size_t max_record);
void assembler_clear(Assembler *assembler);

static inline void assembler_start_row(Assembler *assembler)
{
    assembler->limit = assembler->text.length + assembler->max_record;
}

/* Appends the row's value of a top-level node to `text`. */
bool assembler_append(Assembler *assembler, const ParquetNode *node, GError **error);

/* Fails unless the leaf's chunk has been used up. */
bool assembler_check_end(Assembler *assembler, size_t leaf, GError **error);
