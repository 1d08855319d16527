/* Cells that hold a number in place of its text, so that typed values reach a typed writer as they are.
 *
 * A number has 64 bits. A date counts days; an integer, a decimal, or the seconds of a time or timestamp, is
 * multiplied by 10^scale; a float or double is its IEEE bits. Such a cell stands for its canonical text, and
 * may lie among cells of text. Only code that has asked for numbers (ReaderRequest.numbers) meets one. */
#pragma once

#include "model/batch.h"
#include "model/type.h"

#include <math.h>

#define NUMBER_MOST_SCALE 18
#define CELL_ROOM 128 /* for a number's text, with its slack */

static inline bool type_may_be_number(TypeKind kind)
{
    return kind >= TYPE_INT64 && kind <= TYPE_TIMESTAMPTZ;
}

/* The flags of every number of one kind and scale. A time's scale is 3, 6 or 9. */
static inline uint32_t number_flags(TypeKind kind, unsigned scale)
{
    return CELL_NUMBER | kind << 8 | scale << 16;
}

/* So that code which takes a number for text crashes, rather than writes something else. */
#define NUMBER_CELL_LENGTH UINT32_MAX

static inline Cell cell_number(int64_t value, uint32_t flags)
{
    Cell cell = {.length = NUMBER_CELL_LENGTH, .flags = flags};
    G_STATIC_ASSERT(sizeof cell.data == sizeof value);
    memcpy(&cell.data, &value, sizeof value);
    return cell;
}

static inline bool cell_is_number(const Cell *cell)
{
    return cell->flags & CELL_NUMBER;
}

static inline int64_t cell_value(const Cell *number)
{
    int64_t value;
    memcpy(&value, &number->data, sizeof value);
    return value;
}

/* There is one NaN, as there is in text. */
static inline int64_t number_of_real(double real, TypeKind kind)
{
    union {
        double real;
        int64_t bits;
    } wide = {isnan(real) ? NAN : real};
    union {
        float real;
        int32_t bits;
    } narrow = {(float)wide.real};
    return kind == TYPE_FLOAT ? narrow.bits : wide.bits;
}

static inline double number_real(int64_t value, TypeKind kind)
{
    double wide;
    float narrow;
    memcpy(&wide, &value, sizeof wide);
    memcpy(&narrow, &(int32_t){(int32_t)value}, sizeof narrow);
    return kind == TYPE_FLOAT ? narrow : wide;
}

Cell number_spell(const Cell *number, char room[CELL_ROOM]);

/* Each of these gives text in place of numbers, and anything else as it is. */

static inline Cell cell_text(const Cell *cell, char room[CELL_ROOM])
{
    return cell_is_number(cell) ? number_spell(cell, room) : *cell;
}

char *cell_excerpt(const Cell *cell); /* for a message */
void cells_spell(Cell *cells, size_t stride, size_t count, Arena *arena);
Column column_text(const Column *column, size_t rows, Arena *arena);
Batch batch_text(const Batch *batch, Arena *arena);

/* Whether every row has this text or, for NULL, is NULL. */
bool column_holds(const Column *column, size_t rows, const char *value);

/* What stands for a column of nothing but NULLs and numbers of one type, other than floating point: a NULL if
 * it has one, its least, its greatest, and the time with the longest fraction. They are text. */
typedef struct {
    Cell cells[4];
    char rooms[4][CELL_ROOM];
} Extremes;

/* Returns how many cells that is, or 0 for any other column. */
size_t column_extremes(const Column *column, size_t rows, Extremes *extremes);

/* Gives rows from `first` on, numbers or text, as numbers of a kind and scale, and 0 for a NULL; a boolean is
 * 0 or 1. Returns `count`, or the index of a value that no such number holds exactly. */
size_t column_numbers(const Column *column, size_t first, size_t count, TypeKind kind, unsigned scale,
                      int64_t *out, bool *has_null);

extern const int64_t number_powers_of_ten[NUMBER_MOST_SCALE + 1];

static inline TypeKind number_kind(uint32_t flags)
{
    return (TypeKind)(flags >> 8 & 0xff);
}

static inline unsigned number_scale(uint32_t flags)
{
    return flags >> 16;
}
