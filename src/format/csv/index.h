/* The first stage of the fast CSV path: where fields and rows end, found 64 bytes at a time. */
#pragma once

#include "base/simd.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each list needs room for this many entries more than the fields that are wanted. */
#define CSV_INDEX_SLACK 144

typedef struct {
    uint32_t *field_ends; /* offsets of separators and LFs outside quotes */
    uint32_t *row_ends;   /* those of the LFs alone */
    /* Numbers of the fields that need a closer look: those with a quote, comma or backslash, or with a space
     * at either end. */
    uint32_t *marked;
    size_t field_count, row_count, marked_count;
} CsvIndex;

/* Indexes text that starts a record, and has BUFFER_SLACK after it, until `wanted` fields have ended. It
 * stops early at what only csv_split can read: a bare CR, or a quote that isn't around a whole field.
 * `level` is SIMD_AVX2 or higher. */
void csv_index(CsvIndex *index, const char *text, size_t length, char delimiter, bool quoted, size_t wanted,
               SimdLevel level);
