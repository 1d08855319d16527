/* From numbers to their canonical text, with one tight loop for each kind. */
#include "model/numbers.h"

#include "base/calendar.h"
#include "base/number.h"
#include "base/text.h"

const int64_t number_powers_of_ten[] = {1,
                                        10,
                                        100,
                                        1000,
                                        10000,
                                        100000,
                                        1000000,
                                        10000000,
                                        100000000,
                                        1000000000,
                                        10000000000,
                                        100000000000,
                                        1000000000000,
                                        10000000000000,
                                        100000000000000,
                                        1000000000000000,
                                        10000000000000000,
                                        100000000000000000,
                                        1000000000000000000};

G_ALWAYS_INLINE static inline char *format(char *out, int64_t value, TypeKind kind, unsigned scale)
{
    switch (kind) {
    case TYPE_INT64:
        return number_format_int(out, value);
    case TYPE_DECIMAL:
        return number_format_decimal64(out, value, scale);
    case TYPE_FLOAT:
        return number_format_float(out, (float)number_real(value, kind));
    case TYPE_DOUBLE:
        return number_format_double(out, number_real(value, kind));
    case TYPE_DATE:
        return calendar_format_date(out, (int32_t)value);
    case TYPE_TIME:
        return calendar_format_time(out, calendar_scaled_instant(value, scale));
    default:
        return calendar_format_timestamp(out, calendar_scaled_instant(value, scale),
                                         kind == TYPE_TIMESTAMPTZ);
    }
}

Cell number_spell(const Cell *number, char room[CELL_ROOM])
{
    char *end = format(room, cell_value(number), number_kind(number->flags), number_scale(number->flags));
    return cell_span(room, end, CELL_CSV_PLAIN);
}

char *cell_excerpt(const Cell *cell)
{
    char room[CELL_ROOM];
    Cell text = cell_text(cell, room);
    return text_excerpt(text.data, text.length);
}

/* Spells the numbers that are of the first one's type. Each gets a slot: were they end to end, it would have
 * to wait for the length of the one before. Returns the flags of the other cells. */
G_ALWAYS_INLINE static inline uint32_t spell_alike(Cell *cell, size_t stride, size_t count, TypeKind kind,
                                                   Arena *arena)
{
    size_t slot = kind < TYPE_TIMESTAMP ? 24 : 40;
    uint32_t flags = cell->flags, others = 0;
    char *out = arena_reserve(arena, count * slot + CELL_ROOM);
    for (unsigned scale = number_scale(flags); count--; cell += stride) {
        if (G_UNLIKELY(cell->flags != flags)) {
            others |= cell->flags;
            continue;
        }
        *cell = cell_span(out, format(out, cell_value(cell), kind, scale), CELL_CSV_PLAIN);
        out += slot;
    }
    arena_commit(arena, out);
    return others;
}

void cells_spell(Cell *cells, size_t stride, size_t count, Arena *arena)
{
    for (uint32_t left = CELL_NUMBER; count && left & CELL_NUMBER; cells += stride, count--) {
        TypeKind kind = number_kind(cells->flags);
        if (cell_is_number(cells))
            left = kind == TYPE_INT64     ? spell_alike(cells, stride, count, TYPE_INT64, arena)
                   : kind == TYPE_DECIMAL ? spell_alike(cells, stride, count, TYPE_DECIMAL, arena)
                                          : spell_alike(cells, stride, count, kind, arena);
    }
}

static void *allocate(Arena *arena, size_t size)
{
    char *start = arena_reserve(arena, size + sizeof(void *));
    start += -(uintptr_t)start % sizeof(void *);
    arena_commit(arena, start + size);
    return start;
}

Column column_text(const Column *column, size_t rows, Arena *arena)
{
    size_t count = column->stride ? rows : MIN(rows, 1), first = 0;
    while (first < count && !cell_is_number(column_cell(column, first)))
        first++;
    if (first == count)
        return *column;
    Cell *cells = allocate(arena, count * sizeof *cells);
    for (size_t row = 0; row < count; row++)
        cells[row] = *column_cell(column, row);
    cells_spell(cells, 1, count, arena);
    return (Column){cells, .stride = column->stride > 0};
}

Batch batch_text(const Batch *batch, Arena *arena)
{
    Batch text = *batch;
    Column *columns = allocate(arena, batch->width * sizeof *columns);
    for (size_t i = 0; i < batch->width; i++)
        columns[i] = column_text(&batch->columns[i], batch->rows, arena);
    text.columns = columns;
    return text;
}

bool column_holds(const Column *column, size_t rows, const char *value)
{
    size_t length = value ? strlen(value) : 0;
    for (size_t row = 0; row < rows; row++) {
        char room[CELL_ROOM];
        Cell cell = cell_text(column_cell(column, row), room);
        if (cell_is_null(&cell) != !value || cell.length != length ||
            (value && memcmp(cell.data, value, length) != 0))
            return false;
    }
    return true;
}

/* A NULL's value means nothing, so it is passed over only once it seems to matter. */
static Cell find_longest_fraction(const Cell *cell, size_t stride, size_t count, Cell longest)
{
    int64_t unit = number_powers_of_ten[number_scale(longest.flags)];
    /* Dividing by a constant is several times quicker. */
    for (; count && unit == MICROS_PER_SECOND && cell_value(cell) % MICROS_PER_SECOND == 0; count--)
        cell += stride;
    for (; count && unit > 1; count--, cell += stride)
        while (cell_value(cell) % unit && !cell_is_null(cell)) {
            unit /= 10;
            longest = *cell;
        }
    return longest;
}

size_t column_extremes(const Column *column, size_t rows, Extremes *extremes)
{
    size_t stride = column->stride, count = stride ? rows : MIN(rows, 1), found = 0;
    const Cell *first = column->cells;
    for (; count && cell_is_null(first); count--, first += stride)
        found = 1;
    if (!count || !cell_is_number(first))
        return 0;
    uint32_t flags = first->flags;
    int64_t least = cell_value(first), greatest = least;
    const Cell *cell = first;
    for (size_t left = count; left; left--, cell += stride) {
        if (G_LIKELY(cell->flags == flags)) {
            least = MIN(least, cell_value(cell));
            greatest = MAX(greatest, cell_value(cell));
        } else if (!(found = cell_is_null(cell))) {
            return 0;
        }
    }
    Cell *cells = extremes->cells;
    cells[0] = cell_null();
    cells[found++] = cell_number(least, flags);
    cells[found++] = cell_number(greatest, flags);
    if (type_has_clock(number_kind(flags)))
        cells[found++] = find_longest_fraction(first, stride, count, *first);
    for (size_t i = 0; i < found; i++)
        cells[i] = cell_text(&cells[i], extremes->rooms[i]);
    return found;
}
