/* Types, and named lists of them. */
#pragma once

#include "base/digest.h"
#include "base/error.h"

#include <stdint.h>

typedef enum {
    TYPE_NONE, /* not declared: text whose type is inferred, or a column that can only hold NULL */
    TYPE_BOOLEAN,
    TYPE_INT64,
    TYPE_DECIMAL,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMPTZ,
    TYPE_BINARY,
    TYPE_JSON,
    TYPE_STRING,
} TypeKind;

#define TYPE_KIND_COUNT (TYPE_STRING + 1)

/* What is known about the inside of a TYPE_JSON. */
typedef enum {
    SHAPE_ANY,
    SHAPE_LIST,   /* one child */
    SHAPE_MAP,    /* two children: key and value */
    SHAPE_STRUCT, /* any number */
} TypeShape;

typedef enum {
    DURATION_NONE,
    DURATION_SECONDS,
    DURATION_MILLIS,
    DURATION_MICROS,
    DURATION_NANOS
} DurationUnit;

typedef struct Field Field;

/* Owns its fields. Zero-initialise to start. */
typedef struct {
    Field *fields;
    size_t count;
} Schema;

#define BITS_OF_INT96 96

typedef struct {
    TypeKind kind;
    uint8_t precision; /* of a decimal */
    uint8_t scale;     /* of a decimal; for times, the digits that a fraction of a second can have */
    uint8_t duration;  /* a DurationUnit: what an object's int64 counts */
    TypeShape shape;
    Schema children;
    /* What a typed source says besides. Only DDL heeds it, so types that differ in it are equal. */
    struct {
        uint8_t bits;        /* 8, 16 or 32 for an integer that so many hold, or BITS_OF_INT96; else 0 */
        bool required;       /* is never NULL */
        const char *comment; /* interned; may be NULL */
    } source;
} Type;

#define FIELD_NO_ID (-1)

struct Field {
    char *name; /* as its source spells it; may be empty */
    Type type;
    int32_t id; /* the Parquet, Avro or ORC field id that Iceberg and Delta match by */
};

/* Appends a field without an id; takes over `type`. The result is valid until the next append. */
Field *schema_add(Schema *schema, const char *name, Type type);
const Field *schema_find(const Schema *schema, const char *name);
size_t *schema_name_order(const Schema *schema); /* the fields' places, by their names' bytes; g_free it */
bool schema_same_names(const Schema *one, const Schema *other); /* false if `one` is NULL */
Schema schema_copy(const Schema *schema);
void schema_clear(Schema *schema);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Schema, schema_clear)

Type type_copy(const Type *type);
void type_clear(Type *type);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Type, type_clear)

/* Nested names count; ids and durations' units don't. */
bool type_equal(const Type *one, const Type *other);

/* Adds every name and type to a digest's fields. */
void schema_digest(const Schema *schema, Buffer *fields);
void type_digest(const Type *type, Buffer *fields);

/* Likewise for each type's `source`. */
void schema_digest_sources(const Schema *schema, Buffer *fields);

/* Keeps the start of a comment, which may be NULL, as one line. */
void type_set_comment(Type *type, const char *comment);

const char *type_kind_name(TypeKind kind);

/* As users write it: "int64", "decimal(9,2)", "json". */
char *type_name(const Type *type);
bool type_parse(const char *name, Type *type, GError **error);

static inline bool type_is_number(TypeKind kind)
{
    return kind >= TYPE_INT64 && kind <= TYPE_DOUBLE;
}

static inline bool type_has_clock(TypeKind kind)
{
    return kind >= TYPE_TIME && kind <= TYPE_TIMESTAMPTZ;
}

/* Appends the names that `after` has gained, and "name: old -> new" for each changed type. */
void schema_compare(const Schema *before, const Schema *after, GPtrArray *added, GPtrArray *changed);
