/* Types that the settings or _schema.json fix. Values are checked and normalized as they are read, so that a
 * misfit has its line, and all that follows sees the column as declared. */
#pragma once

#include "stream/reading.h"

typedef struct Fixing Fixing;

Fixing *fixing_new(void);
void fixing_free(Fixing *fixing);

/* Gives the reader's new fields their fixed types. */
void fixing_add_fields(ObjectReader *reader);

/* Rewrites a batch. Rows that are set aside leave it, which may make it empty. */
bool fixing_apply(ObjectReader *reader, Batch *batch, GError **error);
