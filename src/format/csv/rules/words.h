/* The words by which people mark lines that are no rows. The rules in this folder weigh them against the rest
 * of the object; a word alone never drops a row. To teach a rule a new word, add it to words.c. */
#pragma once

#include "model/batch.h"

/* In the order of how surely a row with such a label is a total. */
typedef enum {
    LABEL_NONE,
    LABEL_SUMMARY,  /* Average, Trailer: about the rows, but no sum */
    LABEL_PHRASE,   /* Total sales, North Total; but also Total Energies */
    LABEL_TOTAL,    /* the word alone, which may yet be a firm, or a category beside Male and Female */
    LABEL_SUBTOTAL, /* Subtotal, Grand total */
} Label;

Label words_label(Cell cell);

/* Whether a text is one of a kind, such as: */
bool words_count_rows(Cell line);      /* (3 rows), EOF: a whole line that programs end their output with */
bool words_start_note(Cell cell);      /* Generated on, Source: */
bool words_describe_file(Cell cell);   /* Author, Date: the label of a value above the table */
bool words_name_column(Cell cell);     /* id, name, order_date */
bool words_are_unit(Cell cell);        /* %, kg, (any), [any], or the ----- that underlines a name */
bool words_stand_for_value(Cell cell); /* TBD, unknown, ? */

/* A quick test for every row of a large object: a table, indexed by words_hash, of how labels of totals start
 * and end. */
enum { WORDS_START = 1, WORDS_END = 2, WORDS_HASHED = 3, WORDS_HASH_BITS = 13 };
const uint8_t *words_filter(void);

/* Whether the filter lets a cell through. */
bool words_may_be_label(Cell cell);

/* Of the first WORDS_HASHED bytes, whatever their case. Reads one more. */
static inline uint32_t words_hash(const char *text)
{
    uint32_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return (GUINT32_FROM_LE(bytes) | 0x202020) * 0x3779b100U >> (32 - WORDS_HASH_BITS);
}
