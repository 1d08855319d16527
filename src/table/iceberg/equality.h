/* The rows that equality delete files name, for one choice of key columns. Safe to read from many threads. */
#pragma once

#include "model/batch.h"

typedef struct Equalities Equalities;

/* `keys` are size_t indexes into the columns of the batches to come. Takes a reference. */
Equalities *equalities_new(GArray *keys);
void equalities_free(void *data);

bool equalities_has_keys(const Equalities *equalities, const GArray *keys);

/* Returns about how much more memory it now takes. */
size_t equalities_add(Equalities *equalities, const Batch *batch, int64_t sequence);

/* Sets dead[r] for each row that was deleted after `sequence`. NULL equals NULL. */
void equalities_mark(const Equalities *equalities, const Batch *batch, int64_t sequence, bool *dead);
