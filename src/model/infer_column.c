/* Profiling a column of a batch. Every cell of every table passes through here, so the values that are
 * canonical already have loops of their own; each stops at the first value that it can't vouch for, and
 * value_classify, which knows every spelling, takes that one. */
#include "model/infer.h"

#include "base/number.h"
#include "model/iso.h"
#include "model/nested.h"
#include "model/numbers.h"

#include <float.h>

#define LONGEST_FLOAT 15
#define LONGEST_DOUBLE 24

typedef struct {
    const Cell *cell;
    size_t stride;
    size_t left;
} CellRun;

static CellRun run_of(const Column *column, size_t rows)
{
    return (CellRun){column->cells, column->stride, column->stride ? rows : MIN(rows, 1)};
}

static inline void advance(CellRun *run)
{
    run->cell += run->stride;
    run->left--;
}

/* Returns whether any text is so short, or so marked, that add_oddities must look at it. */
static bool add_lengths(ValueProfile *profile, CellRun run)
{
    uint32_t longest = profile->longest, flags = 0, shortest = UINT32_MAX;
    for (; run.left; advance(&run)) {
        longest = MAX(longest, run.cell->length);
        shortest = MIN(shortest, run.cell->length - (run.cell->flags & CELL_NULL));
        flags |= run.cell->flags;
    }
    profile->longest = longest;
    profile->seen |= (flags & CELL_NULL ? VALUE_NULL : 0) | (flags & CELL_JSON_NESTED ? VALUE_NESTED : 0);
    return shortest <= 2 || flags & (CELL_JSON_LITERAL | CELL_JSON_NESTED);
}

static void add_oddities(ValueProfile *profile, CellRun run)
{
    uint64_t seen = 0;
    for (; run.left; advance(&run)) {
        seen |= value_like_null(run.cell);
        if (run.cell->flags & (CELL_JSON_LITERAL | CELL_JSON_NESTED))
            seen |= value_json_numbers(run.cell);
    }
    profile->seen |= seen;
}

/* What only a number of 16 bytes or more can add. */
static void add_long_number(ValueProfile *profile, const Cell *cell, unsigned whole)
{
    int64_t integer;
    if (!(profile->seen & VALUE_DECIMAL) && whole > 18 &&
        !number_parse_int(cell->data, cell->length, &integer))
        profile->seen |= VALUE_DECIMAL;
    if (!(profile->seen & VALUE_INEXACT) && !value_fits_double(cell->data, cell->length))
        profile->seen |= VALUE_INEXACT;
}

/* Up to 31 bytes of -?(0|[1-9][0-9]*)(\.[0-9]+)? */
static CellRun add_numbers(ValueProfile *profile, CellRun run, const Spelling *spelling)
{
    /* Where a point could be a thousands mark, 1.234 needs a closer look. */
    bool open = spelling->comma_decimals && !spelling->decimal_mark;
    unsigned doubtful_scale = open ? 3 : 0, longest = 0, most_whole = 0, scales = 1, flags = 0;
    bool points = spelling->decimal_mark != MARK_COMMA;
    for (; run.left; advance(&run)) {
        const Cell *cell = run.cell;
        flags |= cell->flags;
        if (G_UNLIKELY(cell->length - 1 >= 2 * LANES - 1 ||
                       cell->flags & (CELL_JSON_STRING | CELL_JSON_NESTED))) {
            if (cell_is_null(cell))
                continue;
            break;
        }
        unsigned sign = cell->data[0] == '-';
        unsigned digits = lanes_digits(lanes_load(cell->data));
        if (G_UNLIKELY(cell->length > LANES))
            digits |= lanes_digits(lanes_load(cell->data + LANES)) << LANES;
        unsigned others = (~digits & ((1U << cell->length) - 1)) ^ sign;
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
        if (G_UNLIKELY(cell->length >= LANES))
            add_long_number(profile, cell, whole);
        most_whole = MAX(most_whole, whole - zero);
        scales |= 1U << scale;
        longest = MAX(longest, cell->length);
    }
    unsigned most_scale = g_bit_storage(scales) - 1;
    uint64_t mark = !most_scale || spelling->decimal_mark ? 0 : open ? VALUE_NEEDS_POINT : VALUE_PLAIN_POINT;
    if (mark == VALUE_PLAIN_POINT && scales & ~(1U | 1U << 3))
        mark |= VALUE_SURE_POINT;
    uint8_t whole = (uint8_t)most_whole, scale = (uint8_t)most_scale;
    infer_merge(profile,
                &(ValueProfile){(longest ? VALUE_NUMBER : 0) | (flags & CELL_NULL ? VALUE_NULL : 0) | mark,
                                longest,
                                {whole, whole},
                                {scale, scale},
                                0});
    return run;
}

static CellRun add_booleans(ValueProfile *profile, CellRun run)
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

static CellRun add_dates(CellRun run)
{
    while (run.left && !(run.cell->flags & CELL_TEXT) && iso_is_date(run.cell))
        advance(&run);
    return run;
}

static CellRun add_timestamps(ValueProfile *profile, CellRun run)
{
    ValueProfile added = {0};
    unsigned kept = ISO_SECONDS_LENGTH + 1;
    for (IsoTimestamp stamp;
         run.left && !(run.cell->flags & CELL_TEXT) && iso_read_timestamp(run.cell, &stamp); advance(&run)) {
        added.seen |=
            (stamp.zoned ? VALUE_TIMESTAMPTZ : VALUE_TIMESTAMP) | (stamp.canonical ? 0 : VALUE_RESPELLED);
        added.longest = MAX(added.longest, run.cell->length);
        kept = MAX(kept, stamp.kept);
    }
    added.fraction = (uint8_t)(kept - ISO_SECONDS_LENGTH - 1);
    infer_merge(profile, &added);
    return run;
}

/* A column that is a string for one word's sake still shows its object's decimal mark. */
static void find_decimal_comma(ValueProfile *profile, CellRun run)
{
    for (; run.left && !(profile->seen & VALUE_NEEDS_COMMA); advance(&run))
        if ((unsigned)(run.cell->data[0] - '-') <= '9' - '-' && value_needs_comma(run.cell))
            profile->seen |= VALUE_NEEDS_COMMA;
}

void infer_add_text(ValueProfile *profile, const Column *column, size_t rows, const Spelling *spelling)
{
    CellRun run = run_of(column, rows);
    uint64_t settled = spelling->date_format ? VALUE_TEXT | VALUE_UNFORMATTED : VALUE_TEXT;
    /* A wide table's batches have few rows, so not even the first should take the slow way. */
    if (!spelling->date_format && !(profile->seen & VALUE_TEXT))
        run = add_numbers(profile, run, spelling);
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
        else if (one.seen & VALUE_DATE && cell->length >= ISO_DATE_LENGTH)
            run = add_dates(run);
        else if (one.seen & (VALUE_TIMESTAMP | VALUE_TIMESTAMPTZ))
            run = add_timestamps(profile, run);
    }
    if (add_lengths(profile, run))
        add_oddities(profile, run);
    if (spelling->comma_decimals && !spelling->decimal_mark)
        find_decimal_comma(profile, run);
}

static void add_declared_times(ValueProfile *profile, TypeKind kind, CellRun run, uint32_t longest)
{
    for (; kind != TYPE_TIME && run.left; advance(&run)) {
        const char *year = run.cell->data;
        unsigned number = iso_two_digits(year) * 100 + iso_two_digits(year + 2);
        bool usual = !run.cell->length || (year[4] == '-' && number >= 1678 && number < 2262);
        if (G_UNLIKELY(!usual))
            profile->seen |= VALUE_FAR_YEAR | (year[4] != '-' || !number ? VALUE_ODD_YEAR : 0);
    }
    uint32_t whole = kind == TYPE_TIME ? 8 : kind == TYPE_TIMESTAMP ? 19 : 25;
    if (kind != TYPE_DATE && longest > whole)
        profile->fraction = (uint8_t)MAX(profile->fraction, MIN(9, longest - whole - 1));
}

/* Their text is made only for those who want it, so its length is the most that it can be. */
static void add_declared_reals(ValueProfile *profile, TypeKind kind, CellRun run)
{
    for (; run.left; advance(&run)) {
        if (cell_is_null(run.cell)) {
            profile->seen |= VALUE_NULL;
            continue;
        }
        profile->longest = MAX(profile->longest, kind == TYPE_FLOAT ? LONGEST_FLOAT : LONGEST_DOUBLE);
        if (cell_is_number(run.cell) ? !isfinite(number_real(cell_value(run.cell), kind))
                                     : nested_is_non_finite(run.cell))
            profile->seen |= VALUE_NON_FINITE;
    }
}

/* Returns the length of the longest. If that is NUMBER_CELL_LENGTH, it has added nothing. */
static uint32_t add_declared_text(ValueProfile *profile, TypeKind kind, const Column *column, size_t rows)
{
    CellRun run = run_of(column, rows);
    ValueProfile batch = {0};
    if (add_lengths(&batch, run) && !type_is_number(kind))
        add_oddities(&batch, run);
    if (batch.longest == NUMBER_CELL_LENGTH)
        return batch.longest;
    infer_merge(profile, &batch);
    if (kind >= TYPE_DATE && kind <= TYPE_TIMESTAMPTZ)
        add_declared_times(profile, kind, run, batch.longest);
    else if (type_is_number(kind) && batch.longest > DBL_DIG)
        for (; run.left && !(profile->seen & VALUE_INEXACT); advance(&run))
            profile->seen |= value_fits_double(run.cell->data, run.cell->length) ? 0 : VALUE_INEXACT;
    return batch.longest;
}

/* The extremes of numbers tell all, unless they are far years, or so long that a double might change any. */
static bool add_extremes(ValueProfile *profile, TypeKind kind, const Column *column, size_t rows)
{
    Extremes extremes;
    size_t count = column_extremes(column, rows, &extremes);
    uint32_t longest = add_declared_text(profile, kind, &(Column){extremes.cells, .stride = 1}, count);
    return count && (type_is_number(kind) ? longest <= DBL_DIG || profile->seen & VALUE_INEXACT
                                          : !(profile->seen & VALUE_FAR_YEAR));
}

void infer_add_declared(ValueProfile *profile, TypeKind kind, const Column *column, size_t rows)
{
    if (kind == TYPE_FLOAT || kind == TYPE_DOUBLE) {
        add_declared_reals(profile, kind, run_of(column, rows));
    } else if (!add_extremes(profile, kind, column, rows) &&
               add_declared_text(profile, kind, column, rows) == NUMBER_CELL_LENGTH) {
        g_auto(Arena) arena = {0};
        Column text = column_text(column, rows, &arena);
        add_declared_text(profile, kind, &text, rows);
    }
}
