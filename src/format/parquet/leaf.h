/* A primitive column: the type that its annotation gives it, and its stored values as cells. */
#pragma once

#include "format/parquet/dialect.h"

/* For sets of physical types, in tables. */
#define ON(physical) (1U << PHYSICAL_##physical)

typedef struct ParquetLeaf ParquetLeaf;

/* Fills in `count` cells. BYTE_ARRAY and FIXED_LEN_BYTE_ARRAY values come in the cells themselves; numbers
 * come in `stored`, side by side and unaligned, and booleans there as uint32_t. */
typedef bool (*LeafConvert)(const ParquetLeaf *leaf, const uint8_t *stored, Cell *cells, size_t count,
                            Arena *arena, GError **error);

struct ParquetLeaf {
    size_t element; /* its index in the footer */
    Physical physical;
    size_t width; /* of one value in `stored`, or of a FIXED_LEN_BYTE_ARRAY; 0 for BYTE_ARRAY */
    uint32_t max_definition, max_repetition;
    TypeKind kind;
    unsigned precision, scale;
    Choice julian;       /* see julian_settle_day */
    JavaClock *clock;    /* of the writer of an INT96, or NULL; borrowed from the dialect */
    LeafConvert convert; /* NULL leaves bytes as they are */
    bool borrows;        /* conversion makes no new text, and needs its values in order in one buffer */
};

/* Sets all but `element` and the levels. An unknown annotation gives the physical type. */
bool parquet_leaf_describe(ParquetLeaf *leaf, const ParquetElement *element, const ParquetDialect *dialect,
                           Type *type, GError **error);

/* As LeafConvert, giving text unless `numbers` will do. */
bool parquet_leaf_convert(const ParquetLeaf *leaf, const uint8_t *stored, Cell *cells, size_t count,
                          bool numbers, Arena *arena, GError **error);

/* Makes a duration of a plain INT64. */
void parquet_leaf_count(ParquetLeaf *leaf, DurationUnit unit, const ParquetDialect *dialect, Type *type);
