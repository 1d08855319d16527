/* Skipping rows of totals and subtotals.
 *
 * Nothing is added up until a row looks like a total. The rows before it are then read a second time, and
 * from there on every row is added to the sums. So a clean object pays only for a glance at each row. */
#pragma once

#include "format/csv/plan.h"
#include "format/csv/rules/sums.h"
#include "format/csv/scan.h"

typedef struct {
    const CsvPlan *plan;
    Reader *reader; /* for notes */
    bool sliced;    /* only a slice is read, so a total is an error, which makes the caller read it whole */
    uint64_t start; /* of that slice */
    /* Opens a reader of the same rows that skips no totals. */
    Reader *(*read_again)(Reader *reader, GError **error);

    Sums *sums;        /* of all rows so far; NULL while none are needed */
    uint64_t rows;     /* in the batches before this one */
    unsigned rereads;  /* for rows with a plain label that may then have turned out to be no totals */
    unsigned doubts;   /* late rows with a phrase for a label, or none, that have turned out to be none */
    bool unlabelled;   /* a row has lacked its label, so a later one that does is no total */
    uint64_t skipped;  /* totals */
    bool skipped_bare; /* one without a label */
    bool are_values;   /* as RowTraits.totals_are_values, but found further on */
    bool noted;        /* that a row which looks like a total is kept */
} Totals;

void totals_clear(Totals *totals);

/* Takes the totals out of a batch. With `closing`, its rows are the object's last, and look like totals. */
bool totals_drop(Totals *totals, CsvRows *rows, bool closing, GError **error);

/* Whether one of the object's last rows looks like a total, and so has to be checked. */
bool totals_may_close(const RowTraits *traits, const Cell *cells, size_t width);
