/* An LZO1X decoder, because liblzo2's licence doesn't suit us.
 *
 * A block is a series of matches, each followed by up to three literals, and of longer literal runs. What an
 * opcode below 16 means depends on how many literals came just before it. */
#include "codec/decoders.h"

#include <stdbool.h>
#include <string.h>

#define LONG_RUN 4
#define FAR_DISTANCE 16384 /* exactly this, in a far match, ends the block */

typedef struct {
    const uint8_t *at, *end;
} Code;

typedef struct {
    size_t distance, length; /* of the match; 0 for none */
    size_t literals;
    bool last;
} Step;

/* A length field of zero goes on in the next bytes. */
static bool read_length(Code *code, unsigned opcode, unsigned mask, size_t *length)
{
    *length = opcode & mask;
    if (*length)
        return true;
    for (*length = mask; code->at < code->end; *length += 255)
        if (*code->at++) {
            *length += code->at[-1];
            return true;
        }
    return false;
}

static bool read_long_match(Code *code, unsigned opcode, Step *step)
{
    bool far = opcode < 32;
    if (!read_length(code, opcode, far ? 7 : 31, &step->length) || code->end - code->at < 2)
        return false;
    unsigned word = code->at[0] | (unsigned)code->at[1] << 8;
    code->at += 2;
    step->length += 2;
    step->distance = (word >> 2) + (far ? FAR_DISTANCE + ((opcode & 8) << 11) : 1);
    step->literals = word & 3;
    step->last = far && step->distance == FAR_DISTANCE;
    return true;
}

static bool read_step(Code *code, size_t literals_before, Step *step)
{
    *step = (Step){0};
    if (code->end - code->at < 2)
        return false;
    unsigned opcode = *code->at++;
    if (opcode >= 16 && opcode < 64)
        return read_long_match(code, opcode, step);
    if (opcode < 16 && !literals_before) {
        bool whole = read_length(code, opcode, 15, &step->literals);
        step->literals += 3;
        return whole;
    }
    size_t high = *code->at++;
    step->literals = opcode & 3;
    if (opcode >= 64) {
        step->length = (opcode >> 5) + 1;
        step->distance = (high << 3) + (opcode >> 2 & 7) + 1;
    } else {
        step->length = literals_before < LONG_RUN ? 2 : 3;
        step->distance = (high << 2) + (opcode >> 2) + (literals_before < LONG_RUN ? 1 : 2049);
    }
    return true;
}

DecodeResult lzo_decode(const uint8_t *data, size_t length, uint8_t *out, size_t *size)
{
    Code code = {data, data + length};
    Step step = {0};
    size_t done = 0;
    if (length && *data > 17)
        step.literals = *code.at++ - 17U;
    while (!step.last) {
        if (step.distance > done || step.literals > (size_t)(code.end - code.at))
            return DECODE_BROKEN;
        if (step.length + step.literals > *size - done)
            return DECODE_FULL;
        if (step.length <= step.distance)
            memcpy(out + done, out + done - step.distance, step.length);
        else
            for (size_t i = done; i < done + step.length; i++)
                out[i] = out[i - step.distance];
        memcpy(out + done + step.length, code.at, step.literals);
        code.at += step.literals;
        done += step.length + step.literals;
        if (!read_step(&code, step.literals, &step))
            return DECODE_BROKEN;
    }
    *size = done;
    return code.at == code.end ? DECODE_DONE : DECODE_BROKEN;
}
