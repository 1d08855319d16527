/* Each decoder takes one whole run, and returns its length or, if it is broken, 0.
 * Arithmetic wraps, as it does in the writers. */
#include "format/orc/runs.h"

#include "format/binary/bits.h"

#define SHORTEST_REPEAT 3
#define MOST_PATCHES 31
#define LONGEST_STORED_RUN ((ORC_LONGEST_RUN + MOST_PATCHES) * sizeof(uint64_t) + 4 + (size_t)2 * VARINT_MAX)

typedef enum { RUN_BYTES, RUN_BOOLEANS, RUN_UNSIGNED, RUN_SIGNED } RunKind;

static size_t decode_bytes(Cursor *in, uint8_t *out)
{
    uint8_t header, value;
    if (!cursor_byte(in, &header))
        return 0;
    if (header >= 0x80)
        return cursor_read(in, out, 0x100U - header) ? 0x100U - header : 0;
    if (!cursor_byte(in, &value))
        return 0;
    memset(out, value, header + (size_t)SHORTEST_REPEAT);
    return header + (size_t)SHORTEST_REPEAT;
}

static size_t decode_booleans(Cursor *in, uint8_t *out)
{
    uint8_t bytes[0x80 + SHORTEST_REPEAT];
    size_t count = decode_bytes(in, bytes);
    for (size_t i = 0; i < count; i++) {
        /* The product holds eight copies, each shifted so that another bit tops its byte. */
        uint64_t spread = bytes[i] * 0x8040201008040201U >> 7 & 0x0101010101010101U;
        memcpy(out + 8 * i, &spread, sizeof spread);
    }
    return 8 * count;
}

static inline uint64_t with_sign(uint64_t value, bool is_signed)
{
    return is_signed ? (uint64_t)zigzag_decode(value) : value;
}

static size_t fill_steps(uint64_t *out, size_t count, uint64_t first, int64_t step)
{
    for (size_t i = 0; i < count; i++, first += (uint64_t)step)
        out[i] = first;
    return count;
}

static size_t decode_version1(Cursor *in, bool is_signed, uint64_t *out)
{
    uint8_t header, step;
    uint64_t value;
    if (!cursor_byte(in, &header))
        return 0;
    if (header < 0x80)
        return cursor_byte(in, &step) && cursor_varint(in, &value)
                   ? fill_steps(out, header + (size_t)SHORTEST_REPEAT, with_sign(value, is_signed),
                                (int8_t)step)
                   : 0;
    for (size_t i = 0; i < 0x100U - header; i++) {
        if (!cursor_varint_with_slack(in, &value))
            return 0;
        out[i] = with_sign(value, is_signed);
    }
    return 0x100U - header;
}

/* The widths that five bits can name. */
static const uint8_t widths[32] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                   17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

static inline bool unpack(Cursor *in, unsigned width, size_t count, uint64_t *out)
{
    const uint8_t *data;
    if (!cursor_take(in, bits_size(count, width), &data))
        return false;
    bits_unpack_high64(data, width, 0, count, out);
    return true;
}

static size_t decode_short_repeat(Cursor *in, uint8_t header, bool is_signed, uint64_t *out)
{
    uint64_t value;
    if (!unpack(in, 8 * (header / 8 + 1U), 1, &value))
        return 0;
    /* Always the longest such run, since a fixed count needs no loop. */
    fill_steps(out, 7 + SHORTEST_REPEAT, with_sign(value, is_signed), 0);
    return header % 8 + (size_t)SHORTEST_REPEAT;
}

static size_t decode_direct(Cursor *in, unsigned width, size_t count, bool is_signed, uint64_t *out)
{
    if (!unpack(in, width, count, out))
        return 0;
    for (size_t i = 0; is_signed && i < count; i++)
        out[i] = with_sign(out[i], true);
    return count;
}

static size_t decode_patched(Cursor *in, unsigned width, size_t count, uint64_t *out)
{
    uint8_t header[2];
    if (!cursor_read(in, header, sizeof header))
        return 0;
    unsigned base_width = 8 * (header[0] / 32 + 1U), patch_width = widths[header[0] % 32];
    unsigned gap_width = header[1] / 32 + 1U, patch_count = header[1] % 32, code = 0;
    if (patch_width + gap_width > 64 || width == 64)
        return 0;
    while (widths[code] < patch_width + gap_width)
        code++;
    uint64_t base, patches[MOST_PATCHES];
    if (!unpack(in, base_width, 1, &base) || !unpack(in, width, count, out) ||
        !unpack(in, widths[code], patch_count, patches))
        return 0;
    for (size_t i = 0, at = 0; i < patch_count; i++) {
        at += patches[i] >> patch_width;
        if (at >= count)
            return 0;
        out[at] |= (patches[i] & (((uint64_t)1 << patch_width) - 1)) << width;
    }
    uint64_t sign = (uint64_t)1 << (base_width - 1);
    base = base & sign ? sign - base : base;
    for (size_t i = 0; i < count; i++)
        out[i] += base;
    return count;
}

static size_t decode_delta(Cursor *in, unsigned width, size_t count, bool is_signed, uint64_t *out)
{
    uint64_t value;
    int64_t step;
    if (!cursor_varint(in, &value) || !cursor_zigzag(in, &step))
        return 0;
    value = with_sign(value, is_signed);
    if (!width)
        return fill_steps(out, count, value, step);
    if (count < 2 || !unpack(in, width, count - 2, out + 2))
        return 0;
    fill_steps(out, 2, value, step);
    for (size_t i = 2; i < count; i++)
        out[i] = step < 0 ? out[i - 1] - out[i] : out[i - 1] + out[i];
    return count;
}

static size_t decode_version2(Cursor *in, bool is_signed, uint64_t *out)
{
    enum { SHORT_REPEAT, DIRECT, PATCHED_BASE, DELTA };
    uint8_t header, low;
    if (!cursor_byte(in, &header))
        return 0;
    unsigned encoding = header / 64, code = header / 2 % 32;
    if (encoding == SHORT_REPEAT)
        return decode_short_repeat(in, header, is_signed, out);
    if (!cursor_byte(in, &low))
        return 0;
    size_t count = (size_t)(header % 2) * 256 + low + 1;
    return encoding == DIRECT         ? decode_direct(in, widths[code], count, is_signed, out)
           : encoding == PATCHED_BASE ? decode_patched(in, widths[code], count, out)
                                      : decode_delta(in, code ? widths[code] : 0, count, is_signed, out);
}

static bool decode_run(OrcRuns *runs, RunKind kind, GError **error)
{
    if (!orc_stream_fill(&runs->stream, LONGEST_STORED_RUN, error))
        return false;
    Cursor *in = &runs->stream.bytes;
    if (!cursor_left(in))
        return orc_fail_short(error);
    if (!runs->run)
        runs->run = g_new(union OrcRun, 1);
    runs->next = 0;
    runs->count = kind == RUN_BYTES      ? decode_bytes(in, runs->run->bytes)
                  : kind == RUN_BOOLEANS ? decode_booleans(in, runs->run->bytes)
                  : runs->version2       ? decode_version2(in, kind == RUN_SIGNED, runs->run->integers)
                                         : decode_version1(in, kind == RUN_SIGNED, runs->run->integers);
    return runs->count || fail(error, ERROR_BAD_DATA, "a run of values is broken: the file is corrupt");
}

static bool read_values(OrcRuns *runs, RunKind kind, void *out, size_t count, GError **error)
{
    size_t size = kind >= RUN_UNSIGNED ? sizeof(uint64_t) : 1;
    while (count) {
        if (runs->next == runs->count && !decode_run(runs, kind, error))
            return false;
        size_t taken = MIN(count, runs->count - runs->next);
        out = mempcpy(out, runs->run->bytes + runs->next * size, taken * size);
        runs->next += taken;
        count -= taken;
    }
    return true;
}

bool orc_read_bytes(OrcRuns *runs, uint8_t *out, size_t count, GError **error)
{
    return read_values(runs, RUN_BYTES, out, count, error);
}

bool orc_read_booleans(OrcRuns *runs, uint8_t *out, size_t count, GError **error)
{
    return read_values(runs, RUN_BOOLEANS, out, count, error);
}

bool orc_read_unsigned(OrcRuns *runs, int64_t *out, size_t count, GError **error)
{
    return read_values(runs, RUN_UNSIGNED, out, count, error);
}

bool orc_read_signed(OrcRuns *runs, int64_t *out, size_t count, GError **error)
{
    return read_values(runs, RUN_SIGNED, out, count, error);
}

bool orc_runs_finish(OrcRuns *runs, size_t padding, GError **error)
{
    size_t unread = runs->count - runs->next;
    runs->next = runs->count = 0;
    return orc_stream_fill(&runs->stream, 1, error) &&
           ((unread <= padding && !cursor_left(&runs->stream.bytes)) ||
            fail(error, ERROR_BAD_DATA, "a stream has more values than rows: the file is corrupt"));
}

void orc_runs_clear(OrcRuns *runs)
{
    orc_stream_clear(&runs->stream);
    g_clear_pointer(&runs->run, g_free);
}
