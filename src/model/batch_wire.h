/* Batches as bytes, for the cache. They are checked by their segment's checksum, and trusted here. */
#pragma once

#include "model/batch.h"

typedef struct {
    uint32_t rows;
    uint64_t size; /* of what follows */
} __attribute__((packed)) BatchHeader;

/* Appends a BatchHeader and the cells of the first `width` columns, which may be numbers. */
void batch_wire_put(Buffer *out, const Batch *batch, size_t width);

/* The cells that follow a header. The batch borrows them and `room`, which is reused. */
Batch batch_wire_take(const char *data, size_t rows, size_t width, Buffer *room);
