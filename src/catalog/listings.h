/* One level of the source, listed at most once in a TTL. */
#pragma once

#include "catalog/parts.h"

/* The value is a Listing. What lies behind a doubled slash or a "./" is in it too. A glance may stop after
 * one request's worth of entries. */
Kept *listings_level(const Visit *visit, const char *directory, GError **error);
Kept *listings_glance(const Visit *visit, const char *directory, GError **error);

/* What a directory has that tells how to read it. */
typedef struct {
    const LoggedFormat *logged; /* if it is the root of such a table */
    char *unread_log;           /* the directory of a log that we don't read, or NULL */
    Object schema;              /* _schema.json; its key is NULL if there is none */
} Landmarks;

/* The value is a Landmarks. Costs a glance, and a few more requests if that doesn't show everything. */
Kept *listings_landmarks(const Visit *visit, const char *directory, GError **error);

/* A level without its junk, sorted into kinds. The arrays borrow from the listing. */
typedef struct {
    Kept *listing;
    GPtrArray *files;              /* Object */
    GPtrArray *words, *partitions; /* directories */
} Contents;

/* `rules`, if not NULL, leaves out what include and exclude do. */
bool listings_contents(const Visit *visit, const char *directory, bool glance, const DirectoryRules *rules,
                       Contents *contents, GError **error);
void contents_clear(Contents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

/* Roughly the memory that a Partition, and an object's description, take. */
#define PARTITION_WEIGHT 400
size_t listings_object_weight(const Object *object);
