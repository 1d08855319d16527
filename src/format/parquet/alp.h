/* The ALP encoding: floats and doubles as scaled, bit-packed integers, with exceptions. */
#pragma once

#include "base/buffer.h"
#include "format/binary/cursor.h"

typedef struct {
    Cursor input;
    size_t width; /* 4 or 8 */
    size_t vector_size;
    size_t left;   /* values in the vectors to come */
    Cursor values; /* what remains of the current vector */
} Alp;

/* The caller has checked that the first two bytes, which name variations of ALP, are 0. */
bool alp_start(Alp *alp, Cursor input, size_t width);

/* Gives the values as PLAIN would. `vector` is scratch that must be left alone between calls.
 * False if the input is malformed or too short. */
bool alp_read(Alp *alp, size_t count, Buffer *vector, uint8_t *out);
