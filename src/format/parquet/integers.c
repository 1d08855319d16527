/* The RLE and bit-packing hybrid, and blocks of bit-packed differences. */
#include "format/parquet/integers.h"

#include "format/binary/bits.h"

Hybrid hybrid_of_bits(Cursor input, unsigned width, bool high_first)
{
    return (Hybrid){.input = {input.end, input.end},
                    .width = width,
                    .left = cursor_left(&input) * 8 / width,
                    .packed = input.at,
                    .high_first = high_first};
}

static bool start_run(Hybrid *hybrid)
{
    uint64_t header;
    if (!cursor_varint(&hybrid->input, &header) || header > UINT32_MAX)
        return false;
    hybrid->left = header >> 1;
    hybrid->packed = NULL;
    hybrid->value = 0;
    hybrid->next = 0;
    if (!(header & 1))
        return cursor_read(&hybrid->input, &hybrid->value, bits_size(1, hybrid->width)) &&
               bits_needed(hybrid->value) <= hybrid->width;
    /* Some writers leave out the padding of the last run. */
    uint64_t size = hybrid->left * hybrid->width, available = cursor_left(&hybrid->input);
    hybrid->left = size <= available ? hybrid->left * 8 : available * 8 / hybrid->width;
    return cursor_take(&hybrid->input, MIN(size, available), &hybrid->packed);
}

static void unpack_high_first(const Hybrid *hybrid, size_t count, uint32_t *out)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t value;
        bits_unpack_high64(hybrid->packed, hybrid->width, hybrid->next + i, 1, &value);
        out[i] = (uint32_t)value;
    }
}

bool hybrid_read(Hybrid *hybrid, size_t count, uint32_t *out)
{
    for (size_t step; count; count -= step, out += step) {
        if (!hybrid->left && !start_run(hybrid))
            return false;
        step = MIN(count, hybrid->left);
        uint32_t value = hybrid->value;
        if (!hybrid->packed)
            for (size_t i = 0; i < step; i++)
                out[i] = value;
        else if (hybrid->high_first)
            unpack_high_first(hybrid, step, out);
        else
            bits_unpack_low32(hybrid->packed, hybrid->width, hybrid->next, step, out);
        hybrid->next += step;
        hybrid->left -= step;
    }
    return true;
}

bool hybrid_skip_equal(Hybrid *hybrid, size_t count, uint32_t value)
{
    Hybrid ahead = *hybrid;
    if ((!ahead.left && !start_run(&ahead)) || ahead.packed || ahead.value != value || ahead.left < count)
        return false;
    ahead.left -= count;
    *hybrid = ahead;
    return true;
}

static bool start_miniblock(Delta *delta)
{
    if (!cursor_left(&delta->widths)) {
        int64_t min_delta;
        if (!cursor_zigzag(&delta->input, &min_delta) ||
            !cursor_split(&delta->input, delta->miniblock_count, &delta->widths))
            return false;
        delta->min_delta = (uint64_t)min_delta;
    }
    delta->width = *delta->widths.at++;
    delta->next = 0;
    /* Here too the last padding may be missing. */
    uint64_t size = MIN(bits_size(delta->miniblock_size, delta->width), cursor_left(&delta->input));
    return delta->width <= 64 && size >= bits_size(MIN(delta->left, delta->miniblock_size), delta->width) &&
           cursor_take(&delta->input, size, &delta->packed);
}

bool delta_start(Delta *delta, Cursor *input)
{
    uint64_t block_size;
    int64_t first;
    *delta = (Delta){.widths = {input->at, input->at}};
    if (!cursor_varint(input, &block_size) || !cursor_varint(input, &delta->miniblock_count) ||
        !cursor_varint(input, &delta->left) || !cursor_zigzag(input, &first) || !block_size ||
        block_size > INT32_MAX || !delta->miniblock_count || block_size % delta->miniblock_count)
        return false;
    delta->input = *input;
    delta->last = (uint64_t)first;
    delta->next = delta->miniblock_size = block_size / delta->miniblock_count;

    Delta walk = *delta;
    for (walk.left -= walk.left > 0; walk.left; walk.left -= MIN(walk.left, walk.miniblock_size))
        if (!start_miniblock(&walk))
            return false;
    *input = walk.input;
    return true;
}

bool delta_read(Delta *delta, size_t count, uint64_t *out)
{
    if (count > delta->left)
        return false;
    if (count && !delta->started) {
        delta->started = true;
        *out++ = delta->last;
        delta->left--;
        count--;
    }
    for (size_t step; count; count -= step, out += step) {
        if (delta->next == delta->miniblock_size && !start_miniblock(delta))
            return false;
        step = MIN(count, delta->miniblock_size - delta->next);
        bits_unpack_low64(delta->packed, delta->width, delta->next, step, out);
        uint64_t last = delta->last, min_delta = delta->min_delta;
        for (size_t i = 0; i < step; i++)
            out[i] = last += min_delta + out[i];
        delta->last = last;
        delta->next += step;
        delta->left -= step;
    }
    return true;
}
