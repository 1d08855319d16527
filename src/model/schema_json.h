/* The format of schema.json and _schema.json: a Frictionless Table Schema with extra keys. */
#pragma once

#include "base/cjson.h"
#include "model/type.h"

/* One entry of `fields`: name, type and dataType, and what is known of nested types and fractions. */
cJSON *schema_json_field(const char *name, const Type *type);

/* A _schema.json, to which more keys may be added. */
cJSON *schema_json_document(const Schema *columns, const Schema *partition_keys);

/* A field's type from its dataType or, without one, from the standard's type. */
bool schema_json_type(const cJSON *field, Type *type, GError **error);

/* Splits a document's fields into data columns and partition keys. */
bool schema_json_parse(const char *text, size_t length, Schema *columns, Schema *partition_keys,
                       GError **error);
