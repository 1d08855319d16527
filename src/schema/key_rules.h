/* The settings key, latest-by and deleted-when, applied to one row: what its key is, how it ranks among the
 * rows of that key, and whether it says that the key is deleted. */
#pragma once

#include "model/condition.h"
#include "settings/settings.h"

/* How the refusal of a key ends that lies in two lanes of a change feed. */
#define KEY_IN_TWO_LANES                                                                                     \
    "in another partition, so their order is unknown (set latest-by to a column that tells)"

/* And of one that a feed updates while it has no row. */
#define KEY_MOVED                                                                                            \
    "is updated while it has no row, so a row may have changed its key, and the feed doesn't say which "     \
    "(reload the table in DMS; or set latest-by = _object to take the changes as they are)"

/* Whether the user has left a feed's order and deletes to its producer. */
static inline bool key_rules_are_implied(const TableSettings *own)
{
    return !own->latest_by && !own->deleted_when;
}

typedef struct KeyRules KeyRules;

/* The columns that rows must have for this. _object, _modified and _row come from a RowOrigin instead. */
char **key_rules_columns(const TableSettings *settings);

/* For batches of this schema, which it borrows. Fails if a setting names a column that isn't there. */
KeyRules *key_rules_new(const TableSettings *settings, const Schema *schema, GError **error);
void key_rules_free(KeyRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeyRules, key_rules_free)

/* Appends bytes that are equal for equal keys. Returns the name of a key column that is NULL, or else NULL.
 */
const char *key_rules_append_key(const KeyRules *rules, const Batch *batch, size_t row, Buffer *out);

typedef struct {
    Buffer object;    /* bytes that order objects as producer_append_order does */
    int64_t modified; /* the object's */
    uint64_t row;     /* any number that grows from row to row of the object */
} RowOrigin;

/* Appends bytes that sortkey_compare orders from the oldest row to the latest. They end with `origin->row`,
 * as sortkey_append_count writes it. */
void key_rules_append_rank(const KeyRules *rules, const Batch *batch, size_t row, const RowOrigin *origin,
                           Buffer *out);

bool key_rules_is_deleted(const KeyRules *rules, const Batch *batch, size_t row, Buffer *scratch);

/* Whether the column of deleted-when holds U. */
bool key_rules_is_update(const KeyRules *rules, const Batch *batch, size_t row);

/* "id = '7', region = 'eu'", for a message. */
char *key_rules_describe(const KeyRules *rules, const Batch *batch, size_t row);
