/* What a kind of store implements. Each embeds these structs as the first member of its own. */
#pragma once

#include "store/types.h"

typedef struct {
    void (*close)(Store *store);
    /* Appends to a listing that is empty and `complete`. */
    bool (*list)(Store *store, const char *directory, const ListOptions *options, Listing *listing,
                 const Cancel *cancel, GError **error);
    bool (*stat)(Store *store, Object *object, const Cancel *cancel, GError **error);
    bool (*locate)(const Store *store, const char *url, Object *object, GError **error);
    Input *(*input)(Store *store, const Object *object, size_t memory, const Cancel *cancel);
    Upload *(*upload)(Store *store, const char *key, const Cancel *cancel, GError **error);
    bool (*remove)(Store *store, const char *key, const Cancel *cancel, GError **error);
} StoreClass;

struct Store {
    const StoreClass *class;
    StoreInfo info;
    GPtrArray *texts; /* what `info` points at */
    struct {
        _Atomic uint64_t requests, listings, reads, retries, bytes_read;
    } counters;
};

/* Each is called only with a range that lies within the object and isn't empty. */
struct Input {
    bool (*read)(Input *input, uint64_t offset, char *out, size_t length, GError **error);
    void (*expect)(Input *input, uint64_t offset, uint64_t length); /* may be NULL */
    void (*clear)(Input *input);                                    /* may be NULL */
    uint64_t size;
    const char *packing;
};

struct Upload {
    bool (*write)(Upload *upload, const char *data, size_t length, GError **error);
    bool (*finish)(Upload *upload, GError **error);
    void (*clear)(Upload *upload);
    char *url;
    bool ended; /* by a failure or by finishing */
};

void store_init(Store *store, const StoreClass *class);

/* Takes `text`, which may be NULL, and frees it with the store. */
const char *store_keep(Store *store, char *text);

/* Sets `info.identity` from the location and from `who`. */
void store_identify(Store *store, const char *who);

void listing_init(Listing *listing);

/* Whether a listing that holds this much should stop. */
bool listing_past_limit(const ListOptions *options, size_t entries, uint64_t bytes);
