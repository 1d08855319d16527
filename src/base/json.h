/* JSON metadata as a tree that keeps every digit: Avro schemas, Iceberg and Delta metadata, _schema.json.
 * Rows don't come through here. Every accessor takes NULL, so that look-ups chain. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum { JSON_NULL, JSON_FALSE, JSON_TRUE, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } JsonKind;

typedef struct Json {
    JsonKind kind;
    char *key; /* in an object; else NULL */
    size_t key_length;
    char *text; /* a decoded string, or a number as written; NUL-terminated, though a string may hold NULs */
    size_t length;
    struct Json *items; /* of an array or object, in order */
    size_t count;
} Json;

/* Exactly one value, with any white space around it. `text` needs no slack and no NUL. */
Json *json_parse(const char *text, size_t length, GError **error);
void json_free(Json *root);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_free)

const Json *json_get(const Json *object, const char *key); /* NULL if it is missing or null */
const char *json_string(const Json *value);                /* NULL unless it is a string */
bool json_int(const Json *value, int64_t *number);         /* false unless it is an integer that fits */

/* Appends the value as compact text. */
void json_append(Buffer *out, const Json *value);
