/* What a piece of text can be read as, and its canonical text once its column has a type. */
#pragma once

#include "base/text.h"
#include "model/batch.h"
#include "model/spelling.h"
#include "model/type.h"

/* What a value is. The bits are stored with remembered columns, so they never change their meaning. */
enum {
    VALUE_NULL = 1 << 0,
    VALUE_BLANK = 1 << 1,      /* empty, or a word such as NA: NULL among typed values, else text */
    VALUE_JSON_BLANK = 1 << 2, /* the same in a JSON string: NULL among dates and times only */
    VALUE_TEXT = 1 << 3,
    VALUE_BOOLEAN = 1 << 4,
    VALUE_NUMBER = 1 << 5,
    VALUE_DATE = 1 << 6,
    VALUE_TIME = 1 << 7,
    VALUE_TIMESTAMP = 1 << 8,
    VALUE_TIMESTAMPTZ = 1 << 9,
    VALUE_BINARY = 1 << 10,
    VALUE_NESTED = 1 << 11,
    VALUE_FLOAT = 1 << 12,
    VALUE_DOUBLE = 1 << 13,
    VALUE_WEAK_DOUBLE = 1 << 14, /* inf or nan: words, unless there are numbers too */
    /* The rest say more about one of the above. */
    VALUE_RESPELLED = 1 << 15, /* its canonical text differs */
    VALUE_DECIMAL = 1 << 16,   /* no int64, whatever its scale */
    VALUE_INEXACT = 1 << 17,   /* a double would change it */
    VALUE_NON_FINITE = 1 << 18,
    VALUE_ODD_YEAR = 1 << 19,
    VALUE_DAY_FIRST = 1 << 20, /* these three are for dates with slashes; see ORDER_OF_DOTS */
    VALUE_MONTH_FIRST = 1 << 21,
    VALUE_EITHER_ORDER = 1 << 22,
    VALUE_SHORT_YEAR = 1 << 23,   /* text such as 31/01/24 */
    VALUE_FORMATTED = 1 << 24,    /* matches date-format */
    VALUE_UNFORMATTED = 1 << 25,  /* doesn't, and is no date otherwise */
    VALUE_SPACED = 1 << 26,       /* 555 123 456: a number only beside fractions */
    VALUE_FOREIGN_MARK = 1 << 27, /* text, though a number with another decimal-mark */
};

/* Decimal marks, in an object whose separator leaves room for decimal commas... */
#define VALUE_NEEDS_POINT ((uint64_t)1 << 28) /* 12.5 */
#define VALUE_NEEDS_COMMA ((uint64_t)1 << 29) /* 12,5 or 1.234.567 */
#define VALUE_HAS_COMMA ((uint64_t)1 << 30)
#define VALUE_EITHER_POINT ((uint64_t)1 << 31) /* 1.234 */
#define VALUE_EITHER_COMMA ((uint64_t)1 << 32) /* 1,234 */
/* ...and in one that doesn't. */
#define VALUE_PLAIN_POINT ((uint64_t)1 << 33) /* 12.5, 1.234 or 1,234,567 */
#define VALUE_PLAIN_COMMA ((uint64_t)1 << 34) /* 1,234 */

/* For engines that read the raw objects; no type depends on these. */
#define VALUE_EMPTY ((uint64_t)1 << 35)
#define VALUE_NULL_MARK ((uint64_t)1 << 36) /* the string \N */
#define VALUE_NOT_ISO ((uint64_t)1 << 37)   /* a time respelled by more than T, Z and trailing zeros */

#define VALUE_FAR_YEAR ((uint64_t)1 << 38) /* a declared date that 64 bits of nanoseconds may not reach */

/* How far left the three bits of a date's order lie, by its separator: 1/31/2024 says nothing of 01.02.2024.
 */
enum { ORDER_OF_SLASHES = 0, ORDER_OF_DOTS = 19, ORDER_OF_DASHES = 22 };

#define VALUE_SURE_POINT                                                                                     \
    ((uint64_t)1 << 45) /* VALUE_PLAIN_POINT, with a fraction of other than three digits */

/* These follow from the object as a whole; see infer_in_object. */
#define VALUE_NO_POINT ((uint64_t)1 << 46)    /* 2.155, where other columns have decimal commas */
#define VALUE_NO_COMMA ((uint64_t)1 << 47)    /* the same, where they have decimal points */
#define VALUE_PLACED ((uint64_t)1 << 48)      /* a time without a zone, in an object that has a time-zone */
#define VALUE_UNPLACED ((uint64_t)1 << 49)    /* the same in one that hasn't */
#define VALUE_UNUSED_TYPE ((uint64_t)1 << 50) /* the kinds are just those of columns that hold only NULL */

/* For engines that pass a JSON number through a double when they are asked for its text. */
#define VALUE_JSON_FRACTION ((uint64_t)1 << 51) /* a number with a point or an exponent, among text */
#define VALUE_JSON_LONG ((uint64_t)1 << 52) /* a nested value that may hold a fraction of over 15 digits */

/* Those two, of a JSON literal or nested value. */
uint64_t value_json_numbers(const Cell *cell);

static inline uint64_t value_like_null(const Cell *cell)
{
    if (cell->length > 2 || cell_is_null(cell))
        return 0;
    return !cell->length                                            ? VALUE_EMPTY
           : cell->length == 2 && memcmp(cell->data, "\\N", 2) == 0 ? VALUE_NULL_MARK
                                                                    : 0;
}

/* What some values have in common: enough to choose the narrowest type that holds them all. */
typedef struct {
    uint64_t seen;
    uint32_t longest;           /* bytes */
    uint8_t whole[2], scale[2]; /* most digits before and after the mark: if it is a point, and if a comma */
    uint8_t fraction;           /* most digits in a fraction of a second */
} ValueProfile;

/* Adds one value as written. */
void value_classify(const Cell *cell, const Spelling *spelling, ValueProfile *profile);

/* Whether it is a number only with a decimal comma, as 12,75 is. */
bool value_needs_comma(const Cell *cell);

/* Whether a double keeps the value of a canonical number. */
bool value_fits_double(const char *text, size_t length);

/* Whether the text is a number, boolean, date or time in any spelling that we know, or just digits.
 * Such a cell is no column name. */
bool value_looks_typed(const char *text, size_t length);

/* The canonical text of `cell`, a value of the declared kind `from`, in the wider or equivalent type `to`.
 * New text goes into `arena`. False if the value would change. A decimal of precision 0 has no bounds. */
bool value_convert(const Cell *cell, TypeKind from, const Type *to, Arena *arena, Cell *out);

/* The same for text as written, such as 2024-01-31T13:05:00Z, TRUE or 1,234.50. */
bool value_normalize(const Cell *cell, const Spelling *spelling, const Type *to, Arena *arena, Cell *out);

/* The byte that two hexadecimal digits stand for. */
static inline char value_hex_byte(const char *digits)
{
    return (char)(text_hex_value(digits[0]) << 4 | text_hex_value(digits[1]));
}

/* The bytes that canonical binary text stands for. The first returns their end; the second's are no valid
 * cell. */
char *value_copy_binary(char *out, const Cell *text);
Cell value_binary_bytes(const Cell *text, Arena *arena);
