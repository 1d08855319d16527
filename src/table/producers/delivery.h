/* What a producer has written to one directory, and what that producer's file makes of it: which objects are
 * live, in which partitions, and read under which settings. Keys are an inspector's. */
#pragma once

#include "table/directory.h"
#include "table/producers/inspector.h"

#define DELIVERY_UNLISTED "no current manifest lists it"
#define DELIVERY_BOOKKEEPING "a manifest, not data"

typedef struct {
    const Inspector *inspector;
    const char *directory;
    const GArray *objects; /* Object: all that lie below it, or those of a partition; in byte order */
    const bool *own;       /* for each, whether it is the table's; NULL if all are */
    const char *table;     /* which of `tables` is wanted; NULL for all */
    bool needs_header;     /* rows are to be read, and no setting says whether there is a header */

    bool confirmed;         /* the content is this producer's. If not, the rest is discarded */
    GArray *choices;        /* an ObjectChoice for each object */
    GPtrArray *implied;     /* KEY=VALUE */
    GPtrArray *decided;     /* prefixes of keys among which a manifest or marker says what is live */
    GPtrArray *tables;      /* the names of the tables in a ROOT_OF_TABLES */
    const char *unfinished; /* the key of an object which shows that a job is still writing; borrowed */
} Delivery;

Delivery delivery_of(const Inspector *inspector, const char *directory, const GArray *objects);
void delivery_clear(Delivery *delivery);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivery, delivery_clear)

static inline const Object *delivery_object(const Delivery *delivery, size_t index)
{
    return &g_array_index(delivery->objects, Object, index);
}

static inline ObjectChoice *delivery_choice(const Delivery *delivery, const Object *object)
{
    return &g_array_index(delivery->choices, ObjectChoice, object - delivery_object(delivery, 0));
}

static inline bool delivery_owns(const Delivery *delivery, const Object *object)
{
    return !delivery->own || delivery->own[object - delivery_object(delivery, 0)];
}

/* Whether it is the table's, and has a name and a size that are read. */
static inline bool delivery_is_data(const Delivery *delivery, const Object *object)
{
    return delivery_owns(delivery, object) && !directory_object_junk(object, strlen(delivery->directory));
}

/* The index of the first object whose key is not before this one. */
size_t delivery_seek(const Delivery *delivery, const char *key);
const Object *delivery_find(const Delivery *delivery, const char *key);

/* The Objects whose key below the directory matches a regular expression. */
GPtrArray *delivery_match(const Delivery *delivery, const char *pattern);
GPtrArray *delivery_match_data(const Delivery *delivery, const char *pattern); /* see delivery_is_data */

/* Skips each object whose key starts with `prefix`, until it is kept. */
void delivery_skip_all(Delivery *delivery, const char *prefix, const char *reason);

/* Skips each object that delivery_match gives. */
void delivery_skip_matching(Delivery *delivery, const char *pattern, const char *reason);

/* Makes live the object that an entry of a manifest names, as a key or URL that may start otherwise than the
 * directory does, since this may be a copy. `size` is what the manifest says, or -1. `levels` is as in an
 * ObjectChoice. Fails, naming the manifest, if the object is missing or has another size. */
const Object *delivery_keep(Delivery *delivery, const Object *manifest, const Json *entry, int64_t size,
                            const char *levels, GError **error);

/* Fails with ERROR_BAD_DATA, naming the manifest. */
bool delivery_refuse_manifest(const Delivery *delivery, const Object *manifest, const char *lacks,
                              GError **error);

void delivery_imply(Delivery *delivery, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Says that CSV is as a program writes it: with no titles, units, comments, totals or footer. */
void delivery_imply_only_rows(Delivery *delivery);
