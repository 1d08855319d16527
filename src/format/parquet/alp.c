/* Decoding ALP a vector at a time. The order of the two multiplications, and their precision, are prescribed.
 */
#include "format/parquet/alp.h"

#include "format/binary/bits.h"

static const double double_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                       1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
static const double double_inverses[] = {1e0,   1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,  1e-8, 1e-9,
                                         1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17, 1e-18};
static const float float_powers[] = {1e0F, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F, 1e6F, 1e7F, 1e8F, 1e9F, 1e10F};
static const float float_inverses[] = {1e0F,  1e-1F, 1e-2F, 1e-3F, 1e-4F, 1e-5F,
                                       1e-6F, 1e-7F, 1e-8F, 1e-9F, 1e-10F};

typedef struct {
    uint8_t exponent, factor;
    uint16_t exception_count;
} Scaling;

bool alp_start(Alp *alp, Cursor input, size_t width)
{
    uint8_t log_size;
    uint32_t count;
    if (!cursor_skip(&input, 2) || !cursor_byte(&input, &log_size) || log_size > 15 ||
        !cursor_read(&input, &count, sizeof count))
        return false;
    size_t size = (size_t)1 << log_size;
    *alp = (Alp){input, width, size, count, {input.at, input.at}};
    /* Vectors follow one another without gaps, so their offsets aren't needed. */
    return cursor_skip(&alp->input, (count + size - 1) / size * 4);
}

/* In place: a value is no wider than its integer. */
static void scale_values(uint64_t *integers, size_t count, uint64_t base, Scaling scaling, size_t width)
{
    char *out = (char *)integers;
    for (size_t i = 0; i < count; i++, out += width) {
        uint64_t integer = base + integers[i];
        if (width == sizeof(float)) {
            float value =
                (float)(int32_t)integer * float_powers[scaling.factor] * float_inverses[scaling.exponent];
            memcpy(out, &value, sizeof value);
        } else {
            double value =
                (double)(int64_t)integer * double_powers[scaling.factor] * double_inverses[scaling.exponent];
            memcpy(out, &value, sizeof value);
        }
    }
}

static bool decode_vector(Alp *alp, Buffer *vector)
{
    size_t count = MIN(alp->left, alp->vector_size), width = alp->width;
    size_t exponents = width == sizeof(float) ? G_N_ELEMENTS(float_powers) : G_N_ELEMENTS(double_powers);
    Scaling scaling;
    uint64_t base = 0;
    uint8_t bits;
    const uint8_t *packed, *positions, *exceptions;
    Cursor *input = &alp->input;
    if (!count || !cursor_read(input, &scaling, sizeof scaling) || scaling.exponent >= exponents ||
        scaling.factor > scaling.exponent || !cursor_read(input, &base, width) ||
        !cursor_byte(input, &bits) || bits > 8 * width ||
        !cursor_take(input, bits_size(count, bits), &packed) ||
        !cursor_take(input, sizeof(uint16_t) * scaling.exception_count, &positions) ||
        !cursor_take(input, width * scaling.exception_count, &exceptions))
        return false;
    vector->length = 0;
    void *values = buffer_reserve(vector, count * sizeof(uint64_t));
    bits_unpack_low64(packed, bits, 0, count, values);
    scale_values(values, count, base, scaling, width);
    for (size_t i = 0; i < scaling.exception_count; i++) {
        size_t position = positions[2 * i] | (size_t)positions[2 * i + 1] << 8;
        if (position >= count)
            return false;
        memcpy((char *)values + position * width, exceptions + i * width, width);
    }
    alp->values = cursor_of(values, count * width);
    alp->left -= count;
    return true;
}

bool alp_read(Alp *alp, size_t count, Buffer *vector, uint8_t *out)
{
    for (size_t left = count * alp->width, step; left; left -= step, out += step) {
        if (!cursor_left(&alp->values) && !decode_vector(alp, vector))
            return false;
        step = MIN(left, cursor_left(&alp->values));
        cursor_read(&alp->values, out, step);
    }
    return true;
}
