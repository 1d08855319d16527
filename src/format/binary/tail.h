/* The end of a file, where Parquet and ORC keep their metadata: a guess at its size first, then the rest. */
#pragma once

#include "base/buffer.h"
#include "store/input.h"

/* Makes `tail` at least the last `length` bytes of the file, which has that many. Those that it holds already
 * are not read again. */
static inline bool tail_extend(Input *input, Buffer *tail, size_t length, GError **error)
{
    if (length <= tail->length)
        return true;
    size_t more = length - tail->length;
    buffer_reserve(tail, more);
    memmove(tail->data + more, tail->data, tail->length);
    tail->length = length;
    return input_read(input, input_size(input) - length, tail->data, more, error);
}

/* Where the last `length` bytes start. */
static inline const char *tail_last(const Buffer *tail, size_t length)
{
    return tail->data + tail->length - length;
}
