/* _merge.json, at the top of a destination: which objects merge wrote there, for which job and shard.
 * An object is entered before it is written and struck after it is deleted, so no crash makes us forget one.
 */
#pragma once

#include "store/store.h"
#include "write/merge/plan.h"

typedef struct {
    char *key, *job, *origin, *series;
} LedgerEntry;

typedef struct {
    Store *store;
    GHashTable *existing; /* the destination's keys, to their Object */
    Listing listing;
    GTree *entries; /* key to LedgerEntry */
} Ledger;

/* Lists the destination too. Entries whose objects are gone are dropped. */
Ledger *ledger_load(Store *store, const Cancel *cancel, GError **error);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

/* Enters the plan's objects, and takes over those of the job's former names. A shard gets a problem if its
 * key is taken by anything but its own earlier copy, or another job has it in the same table under another.
 */
void ledger_claim(Ledger *ledger, const MergePlan *plan);
bool ledger_save(const Ledger *ledger, const Cancel *cancel, GError **error);

typedef struct {
    GPtrArray *moved; /* keys: their shard has just been written under another, so they would count twice */
    GPtrArray *stale; /* keys: their shard is gone, or no longer part of the job */
} Leftovers;

/* Nothing is a leftover of a server or database that failed. */
Leftovers ledger_leftovers(const Ledger *ledger, const MergePlan *plan);

/* Deletes an object and strikes it; and its table's _schema.json, if nothing else is left there. */
bool ledger_delete(Ledger *ledger, const char *key, const Cancel *cancel, GError **error);
