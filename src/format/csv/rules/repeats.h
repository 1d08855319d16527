/* Headers among the rows, as in files that were joined by cat. */
#pragma once

#include "format/csv/plan.h"
#include "format/csv/scan.h"

typedef struct {
    bool noted;
    /* One column rules most rows out. For each first byte there, a bit for each length that a name may have.
     */
    size_t key;
    char initial;      /* of that column's name, which may come again with any padding after it */
    uint64_t *lengths; /* NULL until rows come; the reader frees it */
    size_t expected;   /* rows of the header, such as units, that may yet follow its names */
} HeaderRepeats;

/* Takes the rows that are exactly the reader's names, and the rest of the header after them, out of `rows`.
 * Fails at the header of another table. */
bool repeats_drop(HeaderRepeats *repeats, const CsvPlan *plan, Reader *reader, CsvRows *rows, GError **error);

/* Adds a cell to the hash of a row, which starts as 0. Spaces around it and empty cells make no difference.
 */
uint64_t repeats_hash(uint64_t hash, Cell cell);
