/* What callers and every kind of store both speak of: objects, listings and where a store is. */
#pragma once

#include "base/cancel.h"
#include "base/refcount.h"

#include <stdint.h>

typedef struct Store Store;

typedef struct {
    const char *endpoint, *region, *profile; /* NULL: as the AWS CLI would find them */
    const char *ca_file;
    /* "auto" (or NULL), "path", "virtual", or "domain" for a bucket's own host name */
    const char *addressing;
    /* Our own folders, ended by NULL: the mount point, the cache and the state. A local store never looks
     * into them, even through a link. They need not exist yet. Open the store before mounting. */
    const char *const *own_folders;
    /* For uploads; each may be NULL. `encryption` is "aes256", "kms" or "dsse", and a key implies "kms". */
    const char *encryption, *kms_key, *storage_class;
    bool anonymous;
    bool requester_pays;
    bool shared; /* other users can read what we serve, so local links may not lead out of the source */
    bool create; /* a local directory that doesn't exist is made */
} StoreOptions;

/* One version of one object. */
typedef struct {
    char *key;
    char *etag; /* NULL when only table metadata has named the object; then just the size is checked */
    uint64_t size;
    int64_t mtime;               /* seconds since the epoch */
    bool absolute;               /* the key starts at the bucket's root, not at the source */
    unsigned member;             /* which of its container's it is */
    struct Container *container; /* NULL unless it lies in another object; a reference */
} Object;

/* An object that holds others, as an archive does. codec/archive makes these. */
typedef struct Container {
    RefCount references;
    Object object;
    struct Input *(*open)(const Object *member, size_t memory, const Cancel *cancel, GError **error);
    void (*clear)(struct Container *container);
} Container;

typedef enum {
    PROVIDER_LOCAL,
    PROVIDER_S3,
    PROVIDER_OSS,
    PROVIDER_OBS,
    PROVIDER_GOOGLE,
    PROVIDER_AZURE,
    PROVIDER_COUNT
} Provider;

/* Where the store is. Nothing in it is secret. */
typedef struct {
    Provider provider;
    const char *url;      /* "s3://bucket/prefix" or an absolute path, without a final slash */
    const char *name;     /* its last component */
    const char *bucket;   /* NULL if local */
    const char *prefix;   /* "" or ending in "/" */
    const char *endpoint; /* "https://host[:port]"; NULL if local, or AWS's own */
    const char *region;
    const char *account_host; /* on Azure, such as "account.dfs.core.windows.net"; else NULL */
    bool path_style;
    /* Differs between sources, endpoints and sets of credentials, and survives a renewal of the same
     * credentials. It keeps cached data apart, and is fit to be a file name. */
    const char *identity;
    unsigned concurrency; /* how many requests are worth having under way */
} StoreInfo;

typedef struct {
    uint64_t requests, listings, reads, retries, bytes_read;
} StoreCounters;

typedef struct {
    GArray *objects;        /* Object, in byte order of keys; directory markers are among them */
    GPtrArray *directories; /* keys ending in "/", in byte order; empty if the listing is recursive */
    bool complete;          /* false if it stopped at a limit */
} Listing;

typedef struct {
    bool recursive;
    /* Stop once past this many entries, or this many bytes of objects; 0 is no limit. What is returned is a
     * prefix of the whole listing, and may exceed the limit by a page. */
    size_t max_entries;
    uint64_t max_bytes;
    const char *starting; /* if not `recursive`, and not NULL: only the names that start with this */
    bool absolute;        /* as in an Object, for the directory and all keys */
} ListOptions;

/* An object being written. It appears whole at upload_finish, or not at all. */
typedef struct Upload Upload;

typedef struct Input Input;
