/* Reading Thrift's compact protocol into plain structs, as a table of fields directs. Allocates nothing. */
#pragma once

#include "format/binary/cursor.h"

#include <stddef.h>

typedef enum {
    THRIFT_NUMBER = 1, /* any integer or a boolean, into an int64_t */
    THRIFT_BYTES,      /* into a Cursor */
    THRIFT_LIST,       /* of structs, into a ThriftList */
    THRIFT_STRUCT,     /* its `fields` go into the same target as its parent's */
    THRIFT_TAGGED,     /* the same for a union or struct, and the id of its last field into an int64_t */
} ThriftKind;

/* A table of these ends with a zeroed one. */
typedef struct ThriftField {
    int id;
    ThriftKind kind;
    size_t offset; /* in the target */
    const struct ThriftField *fields;
} ThriftField;

/* Call thrift_read on `items` for each one. The count is no more than their bytes. */
typedef struct {
    Cursor items;
    size_t count;
} ThriftList;

/* Reads one struct; false if it is malformed or cut short. Fields that the table lacks are skipped, and those
 * that the input lacks keep their value. */
bool thrift_read(Cursor *input, const ThriftField *fields, void *target);
