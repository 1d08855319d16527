/* Integers without leading zeros sort by length and then by their bytes, and dates by their bytes. */
#include "model/range.h"

#include "base/calendar.h"
#include "model/numbers.h"

#define KEY_BYTES 7
#define DAY_LENGTH 10
#define NO_KEY UINT64_MAX
#define NEGATIVE 0 /* as the least */

#define TIMES (VALUE_DATE | VALUE_TIMESTAMP | VALUE_TIMESTAMPTZ)
#define OTHER_KINDS                                                                                          \
    (VALUE_TEXT | VALUE_BOOLEAN | VALUE_TIME | VALUE_BINARY | VALUE_NESTED | VALUE_FLOAT | VALUE_DOUBLE |    \
     VALUE_WEAK_DOUBLE)

RangeKind range_kind_of(const ValueProfile *values)
{
    uint64_t seen = values->seen;
    if (seen & (OTHER_KINDS | VALUE_FORMATTED | VALUE_ODD_YEAR))
        return RANGE_NONE;
    if (seen & TIMES)
        return seen & VALUE_NUMBER ? RANGE_NONE : RANGE_DAYS;
    bool plain = !(seen & VALUE_RESPELLED) && !values->scale[0] && !values->scale[1];
    return seen & VALUE_NUMBER && plain ? RANGE_INTEGERS : RANGE_NONE;
}

TextRange range_new(RangeKind kind, uint32_t field)
{
    return (TextRange){NO_KEY, 0, kind, field};
}

static uint64_t without_what_follows(uint64_t key)
{
    unsigned spare = 8 * (KEY_BYTES - (unsigned)MIN(key >> 56, KEY_BYTES));
    return key >> spare << spare;
}

/* The length, and the first seven digits. The bytes past a short text are whatever follows it, which never
 * matters: the text is decided before them. */
static void add_integers(TextRange *range, const Column *column, size_t rows)
{
    uint64_t least = range->least, greatest = range->greatest;
    for (const Cell *cell = column->cells; rows--; cell += column->stride) {
        uint64_t key = (uint64_t)cell->length << 56 | cell_first_bytes(cell) >> 8;
        /* Anything else is a negative number, or a word for NULL. */
        if (G_UNLIKELY(!cell->length || (unsigned)(*cell->data - '0') > 9)) {
            least = cell->length && *cell->data == '-' ? NEGATIVE : least;
            continue;
        }
        least = MIN(least, key);
        greatest = MAX(greatest, key);
    }
    range->least = without_what_follows(least);
    range->greatest = without_what_follows(greatest);
}

/* The eight digits. */
static bool add_days(TextRange *range, const Column *column, size_t rows)
{
    uint64_t least = range->least, greatest = range->greatest;
    for (const Cell *cell = column->cells; rows--; cell += column->stride) {
        uint64_t word = cell_first_bytes(cell);
        /* ASCII's digits are 0x30 to 0x39. */
        if (G_UNLIKELY(cell->length < DAY_LENGTH || (word & 0xf0f0f0f0fff0f0ff) != 0x303030302d30302d ||
                       (unsigned)(cell->data[9] - '0') > 9)) {
            /* No word for NULL is as long as a date. */
            if (cell->length > 4)
                return false;
            continue;
        }
        uint64_t key =
            word >> 32 << 32 | (word & 0xffff00) << 8 | (unsigned)(cell->data[8] << 8 | cell->data[9]);
        least = MIN(least, key);
        greatest = MAX(greatest, key);
    }
    range->least = least;
    range->greatest = greatest;
    return true;
}

bool range_add(TextRange *range, const ValueProfile *values, const Column *column, size_t rows, bool declared)
{
    if (range_kind_of(values) != range->kind)
        return false;
    g_auto(Arena) arena = {0};
    Extremes extremes;
    size_t count = column_extremes(column, rows, &extremes);
    Column text = count      ? (Column){extremes.cells, .stride = 1}
                  : declared ? column_text(column, rows, &arena)
                             : *column;
    rows = count ?: rows;
    if (range->kind == RANGE_DAYS)
        return add_days(range, &text, rows);
    add_integers(range, &text, rows);
    return true;
}

void range_merge(TextRange *range, const TextRange *other)
{
    range->least = MIN(range->least, other->least);
    range->greatest = MAX(range->greatest, other->greatest);
}

static Cell integer_of(uint64_t key, char filler, Arena *arena)
{
    size_t length = key >> 56;
    if (key == NO_KEY || !length)
        return (Cell){0};
    char *start = arena_reserve(arena, length);
    memset(start, filler, length);
    for (size_t i = 0; i < MIN(length, KEY_BYTES); i++)
        start[i] = (char)(key >> 8 * (KEY_BYTES - 1 - i));
    arena_commit(arena, start + length);
    return cell_span(start, arena->next, 0);
}

static Cell day_of(uint64_t key, const char *suffix, Arena *arena)
{
    if (key == NO_KEY || !key)
        return (Cell){0};
    key = GUINT64_TO_BE(key);
    const char *digits = (const char *)&key;
    size_t length = DAY_LENGTH + strlen(suffix);
    char *start = arena_reserve(arena, length + 1);
    g_snprintf(start, length + 1, "%.4s-%.2s-%.2s%s", digits, digits + 4, digits + 6, suffix);
    arena_commit(arena, start + length);
    return cell_span(start, arena->next, 0);
}

ValueBounds range_bounds(const TextRange *range, TypeKind kind, Arena *arena)
{
    if (range->kind == RANGE_INTEGERS)
        return (ValueBounds){.kind = TYPE_DECIMAL,
                             .least = integer_of(range->least, '0', arena),
                             .greatest = integer_of(range->greatest, '9', arena)};
    ValueBounds bounds = {.kind = kind == TYPE_TIMESTAMPTZ ? kind : TYPE_TIMESTAMP,
                          .least = day_of(range->least, "", arena),
                          .greatest = day_of(range->greatest, kind == TYPE_DATE ? "" : " 24:00:00", arena)};
    /* The day is the one that was written, in whatever zone. */
    if (kind == TYPE_TIMESTAMPTZ)
        bounds_loosen(&bounds, SECONDS_PER_DAY, arena);
    return bounds;
}
