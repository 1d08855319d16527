/* Encoding and compressing version 1 pages, which every engine reads. */
#pragma once

#include "base/buffer.h"
#include "base/number.h"
#include "format/parquet/spec.h"

#include <zstd.h>

#define STORED_FIXED_LENGTH 16 /* of a decimal that no integer holds */

/* Bytes that a PLAIN value takes, or 0 if they vary. A boolean has one until its page is closed. */
extern const uint8_t page_widths[PHYSICAL_COUNT];

typedef enum { EFFORT_UNKNOWN, EFFORT_BYTES, EFFORT_MATCHES } PageEffort;

/* A chunk's closed pages. Zero-initialise. */
typedef struct {
    GSList *closed;            /* Buffer, the last first. One that grew would be moved again and again */
    uint64_t size, plain_size; /* of all, and if they weren't compressed */
    PageEffort effort;         /* that its PLAIN values repay */
} Pages;

void pages_append_to(Pages *pages, Buffer *out); /* and clears them */
void pages_clear(Pages *pages);

/* What the chunks of one writer share. Zero-initialise. */
typedef struct {
    ZSTD_CCtx *context;
    Buffer plain; /* the page that is being put together */
    Buffer compressed;
} PageCompressor;

void page_compressor_clear(PageCompressor *compressor);

/* Parts of a page. Each byte of `flags` and `defined` is 0 or 1, and codes lie below `limit`. */
void page_put_number(Buffer *out, Physical physical, Int128 value);
void page_put_bits(Buffer *out, const Buffer *flags);
void page_put_levels(Buffer *out, const Buffer *defined, size_t rows); /* `defined` is empty if all are */
void page_put_codes(Buffer *out, const uint16_t *codes, size_t count, size_t limit);

/* Closes the compressor's page, of `count` rows or dictionary entries. */
void pages_add(Pages *pages, PageCompressor *compressor, int type, int encoding, size_t count);
