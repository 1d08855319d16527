/* What the two tables of dialects share. */
#pragma once

#include "sql/dialect.h"

/* A name for each kind, in this order: boolean, int64, decimal, float, double, date, time, timestamp,
 * timestamptz, binary, json, string. */
#define TYPES(...)                                                                                           \
    {                                                                                                        \
        NULL, __VA_ARGS__                                                                                    \
    }

#define NUMBER_KINDS (KIND(INT64) | KIND(DECIMAL) | KIND(FLOAT) | KIND(DOUBLE))
#define JSON_KINDS (KIND(BOOLEAN) | NUMBER_KINDS | KIND(STRING))
#define TEXT_KINDS (JSON_KINDS | KIND(DATE) | KIND(TIMESTAMP))

#define REPLACE_BY_NOTHING "REGEXP_REPLACE(%s, '%s', '')"

extern const StringRules strings_mysql, strings_hive;
extern const char *const gzip_and_bzip2[];
