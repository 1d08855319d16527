/* Table settings: the --config file and --set. Immutable once loaded. */
#pragma once

#include "base/digest.h"
#include "format/reader.h"
#include "model/condition.h"
#include "settings/name_pattern.h"

typedef enum { LOAD_REFUSE, LOAD_APPEND, LOAD_REPLACE } LoadMode;
typedef enum { ALTER_WIDEN, ALTER_NONE, ALTER_ANY } AlterMode;

/* rename.FROM = TO */
typedef struct {
    char *from;     /* a column's name; or a spelling that cleaning would change, such as `price €` */
    char *identity; /* of such a spelling; else NULL */
    char *to;
} Rename;

typedef struct ObjectSections ObjectSections;
typedef struct ImpliedVariants ImpliedVariants;

/* The settings of one table. Lists are NULL when unset; column names in them are clean. */
typedef struct {
    ReaderOptions reader;
    Format table_format; /* `format`, if that is iceberg or delta; reader.format is then FORMAT_AUTO */
    Spelling spelling;   /* date-format, decimal-mark, time-zone */
    char **include, **exclude;
    bool shares_include; /* with other tables, whose objects some of its globs may be meant for */
    char **columns;
    char **select;
    Schema fixed; /* column.NAME; one with a JSONPath is among reader.paths too */
    Rename *renames;
    size_t rename_count;
    NamePattern *name_pattern; /* or NULL */
    bool provenance;
    bool no_producer;
    char **key, **latest_by;
    Condition *deleted_when; /* or NULL */
    char **partitions;
    char *partition_time;
    bool ignore_field_changes;
    bool drop_on_delete;
    uint64_t max_bad_rows;
    LoadMode load_mode;
    AlterMode alter;
    char *target_schema, *target_table; /* as written; target_name applies them */
    GHashTable *values; /* every key that was set, to its text: for reports, and the engines' own settings */

    /* Of the settings that decide which columns the table has, `select` and fixed types aside.
     * Columns are remembered for each value of it. */
    Digest shape;
    /* Of the settings that decide what is read from an object. Profiles and segments depend on it. */
    Digest reading;
    /* Of the settings that decide which objects and column names layout decisions see. */
    Digest peeking;
    /* Of all the settings that bear on the table's rows and columns, and whether there is any. */
    Digest content;
    bool has_content_settings;
    /* [objects] sections are part of `shape` and `peeking`, but of `reading` only in settings_for_object. */
    ObjectSections *sections;  /* NULL if none can match */
    Digest object_reading;     /* of them all */
    ImpliedVariants *variants; /* for settings_with_implied */
} TableSettings;

typedef struct Settings Settings;

/* `file` may be NULL. `assignments` are KEY=VALUE, end with NULL, apply to all tables, and win over the file.
 * Every key and value is checked now; errors name the file, line and key. */
Settings *settings_load(const char *file, char *const *assignments, GError **error);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* `directory` holds all the table's objects. With one, `settings` must outlive the result; with NULL,
 * [objects] sections are passed over. */
TableSettings *settings_for_table(const Settings *settings, const char *schema, const char *table,
                                  const char *directory);
void table_settings_free(TableSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableSettings, table_settings_free)

/* The table's settings, over the KEY=VALUE that a producer implies; `implied` may be NULL. The table's own
 * the result. Settings that are such a result already are returned as they are. */
const TableSettings *settings_with_implied(const TableSettings *table, char *const *implied, GError **error);

/* The table's settings, under those of the [objects] sections that match the key. The table's own the result.
 */
const TableSettings *settings_for_object(const TableSettings *table, const char *key);

/* What renames the column of this name, which an object may have `written` otherwise; or NULL. */
const Rename *settings_find_rename(const TableSettings *settings, const char *name, const char *written);

/* The globs of the [objects] sections. They are borrowed. */
GPtrArray *settings_object_globs(const Settings *settings);

/* The globs of [table] sections that match none of `paths`, an array of SCHEMA/TABLE. They are borrowed. */
GPtrArray *settings_unmatched(const Settings *settings, const GPtrArray *paths);

/* The globs that miss this table but may be meant for it, unless it has a section of its own: its name in
 * another schema, or nearly its name or its schema's. */
GPtrArray *settings_near_misses(const Settings *settings, const char *schema, const char *table);

/* Says that such a section matches no table. Is false. */
bool settings_refuse_near_miss(const char *glob, const char *schema, const char *table, GError **error);

/* A [shards NAME] section. */
typedef struct {
    char *name;
    char **schemas; /* patterns for ini_like */
    bool strip_number;
} Shards;

/* Of Shards, in the file's order. Borrowed. */
const GPtrArray *settings_shards(const Settings *settings);

/* A table's name under `table-names = strip-number`: orders_001 gives orders. */
char *settings_strip_number(const char *name);

enum {
    /* The digests that a key is part of. */
    AFFECTS_SHAPE = 1 << 0,
    AFFECTS_READING = 1 << 1,
    AFFECTS_PEEKING = 1 << 2,
    AFFECTS_CONTENT = 1 << 6,    /* the three above imply it */
    KEY_FOR_OBJECTS = 1 << 3,    /* it may stand in an [objects] section */
    KEY_LISTS_COLUMNS = 1 << 4,  /* its value is names of columns, and one that the table lacks is an error */
    KEY_TAKES_SPELLING = 1 << 5, /* its NAME stays as written if cleaning would make it another's */
};

typedef struct SettingKey {
    const char *name;  /* one that ends in ".NAME" stands for a key for each column */
    const char *value; /* for help: a placeholder in capitals, or the choices as "one|two" */
    const char *help;
    /* Checks a value, and stores it unless it is read through `values` alone. NULL takes any text.
     * `column` is the clean NAME, or NULL. */
    bool (*parse)(const struct SettingKey *key, const char *column, const char *value,
                  TableSettings *settings, GError **error);
    unsigned affects;
    size_t offset; /* in TableSettings, for parsers that serve several keys */
} SettingKey;

/* The keys of [table] sections and --set, and those of [shards] sections. Each ends with a NULL name. */
extern const SettingKey setting_keys[];
extern const SettingKey shards_keys[];
