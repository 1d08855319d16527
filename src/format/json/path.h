/* JSONPath as far as we support it: $, .key, ['key'], [n] and [*]. */
#pragma once

#include "base/json_scan.h"

typedef struct {
    enum { STEP_KEY, STEP_INDEX, STEP_EVERY } kind;
    char *key;
    size_t index;
} PathStep;

typedef struct {
    PathStep *steps;
    size_t count;
    bool plural; /* some step is [*] */
} JsonPath;

/* `path` must be zero. Clear it even after a failure, which is ERROR_USAGE. */
bool json_path_parse(const char *text, JsonPath *path, GError **error);
void json_path_clear(JsonPath *path);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonPath, json_path_clear)

/* Whether the step selects the current item. */
bool json_path_selects(const PathStep *step, const JsonItems *items);
