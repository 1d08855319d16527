/* Table settings: the --config file and --set. Immutable once loaded. */
#pragma once

#include "base/digest.h"
#include "format/reader.h"
#include "model/value.h"

typedef enum { LOAD_REFUSE, LOAD_APPEND, LOAD_REPLACE } LoadMode;

/* The settings of one table. Lists are NULL when unset; column names in them are clean. */
typedef struct {
    ReaderOptions reader;
    Spelling spelling; /* date-format, decimal-mark, time-zone */
    char **include, **exclude;
    char **columns;
    char **select;
    Schema fixed; /* column.NAME; one with a JSONPath is among reader.paths too */
    char **partitions;
    char *partition_time;
    bool ignore_field_changes;
    bool drop_on_delete;
    uint64_t max_bad_rows;
    LoadMode load_mode;
    GHashTable *values; /* every key that was set, to its text: for reports, and the engines' own settings */

    /* Of the settings that decide which columns the table has, `select` and fixed types aside.
     * The remembered columns are dropped when it changes. */
    Digest shape;
    /* Of the settings that decide what is read from an object. Profiles and segments depend on it. */
    Digest reading;
} TableSettings;

typedef struct Settings Settings;

/* `file` may be NULL. `assignments` are KEY=VALUE, end with NULL, apply to all tables, and win over the file.
 * Every key and value is checked now; errors name the file, section and key. */
Settings *settings_load(const char *file, char *const *assignments, GError **error);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

TableSettings *settings_for_table(const Settings *settings, const char *schema, const char *table);
void table_settings_free(TableSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableSettings, table_settings_free)
