/* Blobs about objects in the state, beyond what catalog.h offers. An owner is a name for a set of them. */
#pragma once

#include "catalog/parts.h"

void remembered_load(State *state, const char *owner, StoredProfile *profiles, size_t count);
void remembered_save(State *state, const char *owner, const StoredProfile *profiles, size_t count);

/* The owner of the heads and the _schema.json that the catalog itself has read for a table. */
char *remembered_peeks_owner(const Table *table);

/* Deletes a table's columns, history and profiles. */
void remembered_forget(Transaction *transaction, const Table *table);
