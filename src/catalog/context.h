/* What the files of this folder share: a catalog's store, settings, caches and state. */
#pragma once

#include "catalog/table.h"
#include "catalog/visit.h"
#include "codec/archive/archive.h"
#include "state/state.h"
#include "table/logged.h"

struct Catalog {
    Store *store;
    Store *outer; /* around the store */
    const Settings *settings;
    Layout layout;
    unsigned ttl;
    char *schema; /* the default one's name */
    Memo *listings, *snapshots;
    State *state;
    Unpacker unpacker;
    struct LayoutDecisions *decisions;
    struct Registry *registry;
};

/* Begins one call on the catalog. With `fresh`, it trusts no listing that began before now. */
static inline Visit catalog_visit(Catalog *catalog, bool fresh, const Cancel *cancel)
{
    int64_t trusted = fresh ? 0 : (int64_t)catalog->ttl * G_USEC_PER_SEC;
    int64_t now = g_get_monotonic_time();
    return (Visit){catalog, store_width(catalog->store), cancel, now, now - trusted, !trusted, NULL};
}
