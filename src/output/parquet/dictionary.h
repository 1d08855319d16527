/* The distinct values of a column chunk, each with a code, for as long as they are few. */
#pragma once

#include "model/batch.h"

#define DICTIONARY_AT_ONCE 512

/* Zero-initialise. */
typedef struct {
    Buffer plain; /* the values, as their page holds them */
    size_t count;
    struct DictionaryEntry *entries;
    uint16_t *slots; /* each an entry's code plus 1, or 0 */
    size_t mask;
    uint64_t source; /* the dictionary that the last cells came from, as in Column */
    Buffer known;    /* for each place in that, a uint16_t as in `slots` */
} Dictionary;

/* Each gives the codes of 1 to DICTIONARY_AT_ONCE values, and returns how many it had room for. A
 * dictionary has one kind of value: text, or integers that take `width` bytes. */
size_t dictionary_add_texts(Dictionary *dictionary, const Cell *cells, size_t count, uint64_t source,
                            uint16_t *codes);
size_t dictionary_add_integers(Dictionary *dictionary, const int64_t *values, size_t count, size_t width,
                               uint16_t *codes);

Cell dictionary_text(const Dictionary *dictionary, size_t code);

/* Appends the PLAIN values that some codes stand for. */
void dictionary_expand(const Dictionary *dictionary, const uint16_t *codes, size_t count, Buffer *out);

void dictionary_clear(Dictionary *dictionary);
