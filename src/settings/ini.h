/* INI files, and the kinds of values that they hold. For table settings and for job files.
 *
 * A comment is a line that starts with # or ;, or " # note" after a value. Quotes and backslashes are text.
 * Errors are ERROR_USAGE. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    char *key, *value; /* without the blanks around them */
    unsigned line;
} IniEntry;

typedef struct {
    char *name; /* what is between the brackets */
    unsigned line;
    GArray *entries; /* IniEntry, in order; no key occurs twice */
} IniSection;

/* An array of IniSection, in order. Errors name the file and the line. */
GArray *ini_load(const char *path, GError **error);

/* The one of `known`, which ends with NULL, that the word is likeliest a misspelling of. */
const char *ini_nearest(const char *word, const char *const *known);

/* Whether they differ by no more than a slip of the fingers. Another number is no slip. */
bool ini_may_misspell(const char *word, const char *known);

/* Fails, naming the nearest to the unknown key. */
bool ini_refuse_key(const char *key, const char *const *known, GError **error);

/* The non-empty items of a comma-separated list, trimmed; NULL if there are none. */
char **ini_list(const char *value);

/* The place of `value` among `choices`, which are written as "one|two|three". Case doesn't matter. */
bool ini_choice(const char *value, const char *choices, unsigned *index, GError **error);

#define INI_BOOLEANS "true|false|yes|no|on|off|1|0"
bool ini_boolean(const char *value, bool *result, GError **error);
bool ini_number(const char *value, uint64_t least, uint64_t most, uint64_t *number, GError **error);

/* Whether a name matches one of the patterns, in which % is any text and all else is literal. */
bool ini_like(char *const *patterns, const char *name);
