/* Profiling a column of a batch. Every cell of every table passes through here, so the values that are
 * canonical already have loops of their own; each stops at the first value that it can't vouch for, and
 * value_classify, which knows every spelling, takes that one. */
#include "model/infer.h"

#include "base/calendar.h"
#include "base/lanes.h"
#include "model/nested.h"

typedef struct {
    const Cell *cell;
    size_t stride;
    size_t left;
} Run;

static inline void advance(Run *run)
{
    run->cell += run->stride;
    run->left--;
}

static void add_lengths(ValueProfile *profile, Run run)
{
    uint32_t longest = profile->longest, flags = 0;
    uint64_t seen = 0;
    for (; run.left; advance(&run)) {
        longest = MAX(longest, run.cell->length);
        flags |= run.cell->flags;
        seen |= value_like_null(run.cell);
    }
    profile->longest = longest;
    profile->seen |=
        seen | (flags & CELL_NULL ? VALUE_NULL : 0) | (flags & CELL_JSON_NESTED ? VALUE_NESTED : 0);
}

/* Up to 15 bytes of -?(0|[1-9][0-9]*)(\.[0-9]+)? */
static Run add_numbers(ValueProfile *profile, Run run, const Spelling *spelling)
{
    /* Where a point could be a thousands mark, 1.234 needs a closer look. */
    bool open = spelling->comma_decimals && !spelling->decimal_mark;
    unsigned doubtful_scale = open ? 3 : 0, longest = 0, most_whole = 0, most_scale = 0, flags = 0;
    bool points = spelling->decimal_mark != MARK_COMMA;
    for (; run.left; advance(&run)) {
        const Cell *cell = run.cell;
        flags |= cell->flags;
        if (G_UNLIKELY(cell->length - 1 >= 15 || cell->flags & (CELL_JSON_STRING | CELL_JSON_NESTED))) {
            if (cell_is_null(cell))
                continue;
            break;
        }
        unsigned sign = cell->data[0] == '-';
        unsigned others = (~lanes_digits(lanes_load(cell->data)) & ((1U << cell->length) - 1)) ^ sign;
        unsigned end = cell->length, scale = 0;
        if (others) {
            end = (unsigned)__builtin_ctz(others);
            scale = cell->length - end - 1;
            if ((others & (others - 1)) || cell->data[end] != '.' || !scale || scale == doubtful_scale ||
                !points)
                break;
        }
        unsigned whole = end - sign, zero = cell->data[sign] == '0';
        if (G_UNLIKELY(!whole || (zero & (whole > 1))))
            break;
        most_whole = MAX(most_whole, whole - zero);
        most_scale = MAX(most_scale, scale);
        longest = MAX(longest, cell->length);
    }
    uint64_t mark = !most_scale || spelling->decimal_mark ? 0 : open ? VALUE_NEEDS_POINT : VALUE_PLAIN_POINT;
    uint8_t whole = (uint8_t)most_whole, scale = (uint8_t)most_scale;
    infer_merge(profile,
                &(ValueProfile){(longest ? VALUE_NUMBER : 0) | (flags & CELL_NULL ? VALUE_NULL : 0) | mark,
                                longest,
                                {whole, whole},
                                {scale, scale},
                                0});
    return run;
}

static Run add_booleans(ValueProfile *profile, Run run)
{
    uint32_t longest = profile->longest;
    for (; run.left; advance(&run)) {
        const Cell *cell = run.cell;
        uint64_t word, wanted;
        memcpy(&word, cell->data, 8);
        memcpy(&wanted, cell_boolean_text[cell->length == 4], 8);
        if (cell->length - 4 > 1 || cell->flags & CELL_JSON_STRING ||
            (word ^ wanted) << (64 - 8 * cell->length))
            break;
        longest = MAX(longest, cell->length);
    }
    profile->longest = longest;
    return run;
}

static inline unsigned two_digits(const char *text)
{
    return (unsigned)(text[0] - '0') * 10 + (unsigned)(text[1] - '0');
}

/* 2024-01-31, or that and 13:05:00 behind a space or T. One value of that length has been added already. */
static Run add_dates(ValueProfile *profile, Run run, uint32_t length)
{
    static const char lowest[16] = "1000-00-00 00:00", highest[16] = "9999-19-39T29:59";
    unsigned wanted = length == 10 ? 0x3ff : 0xffff;
    char joints = ' ';
    for (; run.left; advance(&run)) {
        const char *text = run.cell->data;
        if (run.cell->length != length ||
            (lanes_between(lanes_load(text), lanes_load(lowest), lanes_load(highest)) & wanted) != wanted)
            break;
        unsigned month = two_digits(text + 5), day = two_digits(text + 8);
        if (G_UNLIKELY(month - 1 >= 12 || day - 1 >= 28) &&
            !calendar_valid(two_digits(text) * 100 + two_digits(text + 2), month, day))
            break;
        if (length == 10)
            continue;
        if ((text[10] != ' ' && text[10] != 'T') || two_digits(text + 11) > 23 || text[16] != ':' ||
            (unsigned)(text[17] - '0') > 5 || (unsigned)(text[18] - '0') > 9)
            break;
        joints |= text[10];
    }
    profile->seen |= joints == ' ' ? 0 : VALUE_RESPELLED;
    return run;
}

void infer_add_text(ValueProfile *profile, const Column *column, size_t rows, const Spelling *spelling)
{
    Run run = {column->cells, column->stride, column->stride ? rows : MIN(rows, 1)};
    uint64_t settled = spelling->date_format ? VALUE_TEXT | VALUE_UNFORMATTED : VALUE_TEXT;
    while (run.left && (profile->seen & settled) != settled) {
        const Cell *cell = run.cell;
        ValueProfile one = {.seen = profile->seen & VALUE_INEXACT};
        value_classify(cell, spelling, &one);
        infer_merge(profile, &one);
        advance(&run);
        if (spelling->date_format)
            continue;
        if (one.seen & VALUE_NUMBER)
            run = add_numbers(profile, run, spelling);
        else if (one.seen & VALUE_BOOLEAN)
            run = add_booleans(profile, run);
        else if ((one.seen & VALUE_DATE && cell->length == 10) ||
                 (one.seen & VALUE_TIMESTAMP && cell->length == 19))
            run = add_dates(profile, run, cell->length);
    }
    add_lengths(profile, run);
}

static void add_declared_times(ValueProfile *profile, TypeKind kind, Run run, uint32_t longest)
{
    bool odd = false;
    for (; kind != TYPE_TIME && run.left; advance(&run))
        odd |= run.cell->length && (run.cell->data[4] != '-' || memcmp(run.cell->data, "0000", 4) == 0);
    profile->seen |= odd ? VALUE_ODD_YEAR : 0;
    uint32_t whole = kind == TYPE_TIME ? 8 : kind == TYPE_TIMESTAMP ? 19 : 25;
    if (kind != TYPE_DATE && longest > whole)
        profile->fraction = (uint8_t)MAX(profile->fraction, MIN(9, longest - whole - 1));
}

void infer_add_declared(ValueProfile *profile, TypeKind kind, const Column *column, size_t rows)
{
    Run run = {column->cells, column->stride, column->stride ? rows : MIN(rows, 1)};
    ValueProfile batch = {0};
    add_lengths(&batch, run);
    infer_merge(profile, &batch);
    if (kind >= TYPE_DATE && kind <= TYPE_TIMESTAMPTZ)
        add_declared_times(profile, kind, run, batch.longest);
    else if (kind == TYPE_FLOAT || kind == TYPE_DOUBLE)
        for (; run.left; advance(&run))
            profile->seen |= run.cell->length && nested_is_non_finite(run.cell) ? VALUE_NON_FINITE : 0;
    else if (type_is_number(kind) && batch.longest > 15)
        for (; run.left && !(profile->seen & VALUE_INEXACT); advance(&run))
            profile->seen |= value_fits_double(run.cell->data, run.cell->length) ? 0 : VALUE_INEXACT;
}
