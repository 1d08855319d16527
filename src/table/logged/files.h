/* Finding and reading the files that make up a table's metadata. Errors name the file. */
#pragma once

#include "base/json.h"
#include "table/snapshot.h"

/* For the buffers of one metadata or delete file. */
#define FETCH_MEMORY (8 * MIB)

/* Where a table lies now, and where its metadata says it does. Borrows all three. */
typedef struct {
    Store *store;
    const char *directory;
    const char *recorded; /* may be NULL */
} TableHome;

/* Names the object at a path from the table's directory. Fails if that leaves the bucket or local source. */
bool files_locate_relative(const TableHome *home, const char *path, Object *object, GError **error);

/* The same for a full URL or path. One below the recorded location is taken from the table's directory. */
bool files_locate(const TableHome *home, const char *url, Object *object, GError **error);

/* A URL without its scheme and host, or a path without its ./, which writers add or leave out as they please.
 */
const char *files_url_path(const char *url);

/* Whether a level has this subdirectory, given with its slash. */
bool files_has_directory(const Listing *level, const char *directory, const char *name);

/* The last part of a key. */
const char *files_name(const Object *object);

/* Adds an object's key, size and ETag to a digest's fields. */
void files_digest(const Object *object, Buffer *fields);

/* One JSON value, which may be compressed. */
Json *files_read_json(Store *store, const Object *object, const Cancel *cancel, GError **error);

/* Appends the bytes of a range. */
bool files_read_range(Store *store, const Object *object, uint64_t offset, uint64_t length, Buffer *out,
                      const Cancel *cancel, GError **error);

#define FILES_COLUMNS_MAX 12

typedef struct {
    const char *names[FILES_COLUMNS_MAX]; /* the columns to read, ended by NULL */
    /* Gets one cell for each name: NULL if the file has no such column. */
    bool (*visit)(void *data, const Schema *schema, const Cell *cells, GError **error);
    void *data;
} RowVisitor;

/* Visits each row of a JSON, Avro, Parquet or ORC file. */
bool files_read_rows(Store *store, const Object *object, const RowVisitor *visitor, const Cancel *cancel,
                     GError **error);

/* The integer in a cell, or `otherwise`. */
int64_t files_cell_int(const Cell *cell, int64_t otherwise);
