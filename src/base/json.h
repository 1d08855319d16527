/* JSON metadata as a tree that keeps every digit: Avro schemas, Iceberg and Delta metadata, _schema.json.
 * Rows don't come through here. Every accessor takes NULL, so that look-ups chain. */
#pragma once

#include "base/json_scan.h"

typedef struct Json {
    JsonKind kind;
    char *key; /* in an object; else NULL */
    size_t key_length;
    char *text; /* a decoded string, or a number as written; NUL-terminated, though a string may hold NULs */
    size_t length;
    struct Json *items; /* of an array or object, in order */
    size_t count;
} Json;

/* Exactly one value, with any white space around it. `text` needs no slack and no NUL.
 * Bare NaN and Infinity are numbers, since Python puts them into schemas. */
Json *json_parse(const char *text, size_t length, GError **error);
void json_free(Json *root);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_free)

const Json *json_get(const Json *object, const char *key); /* NULL if it is missing or null */
const char *json_string(const Json *value);                /* NULL unless it is a string */
bool json_int(const Json *value, int64_t *number);         /* false unless it is an integer that fits */

/* The integer or the string under a key, or `otherwise`. */
int64_t json_get_int(const Json *object, const char *key, int64_t otherwise);
const char *json_get_string(const Json *object, const char *key, const char *otherwise);

/* The number of items; 0 unless it is an array. */
static inline size_t json_length(const Json *array)
{
    return array && array->kind == JSON_ARRAY ? array->count : 0;
}

/* Appends the value as compact text. */
void json_append(Buffer *out, const Json *value);

/* Appends the one value in `text` without white space, with strings escaped only as JSON requires and numbers
 * as written. False, with `out` unchanged, unless it is strict JSON in UTF-8. */
bool json_compact(const char *text, size_t length, Buffer *out);
