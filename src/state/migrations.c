/* One step of SQL for each format. A new file takes them all, so every file has the same tables.
 * Never edit a step that has been released: add one, and a fixture in tests/catalog. */
#include "state/migrations.h"

#include <glib.h>

/* `owner` is a table's id. What depends on settings is kept for each digest of them, so that one run with
 * other settings costs a mount nothing. */
static const char *const steps[STATE_FORMAT] = {
    /* 1 */
    "CREATE TABLE verdicts (directory TEXT, is_group INTEGER NOT NULL, settings TEXT, reason TEXT NOT NULL,"
    " PRIMARY KEY (directory, settings)) WITHOUT ROWID;"
    "CREATE TABLE tables (schema TEXT, name TEXT, home TEXT NOT NULL, kind TEXT NOT NULL,"
    " directory TEXT NOT NULL, stem TEXT NOT NULL, PRIMARY KEY (schema, name)) WITHOUT ROWID;"
    "CREATE TABLE columns (owner TEXT, shape TEXT, columns TEXT NOT NULL, PRIMARY KEY (owner, shape));"
    "CREATE TABLE history (owner TEXT, number INTEGER, time INTEGER NOT NULL, change TEXT NOT NULL,"
    " PRIMARY KEY (owner, number)) WITHOUT ROWID;"
    "CREATE TABLE profiles (owner TEXT, key TEXT, seal BLOB NOT NULL, profile BLOB NOT NULL,"
    " PRIMARY KEY (owner, key));"
    "CREATE TABLE contents (path TEXT PRIMARY KEY, digest TEXT NOT NULL, time INTEGER NOT NULL)"
    " WITHOUT ROWID;",

    /* 2: profiles for each digest of settings, which is empty for those of format 1; and recorded snapshots,
     * which snapshots.c explains. */
    "ALTER TABLE profiles RENAME TO old_profiles;"
    "CREATE TABLE profiles (owner TEXT, key TEXT, settings BLOB, seal BLOB NOT NULL, profile BLOB NOT NULL,"
    " PRIMARY KEY (owner, key, settings));"
    "INSERT INTO profiles SELECT owner, key, x'', seal, profile FROM old_profiles;"
    "DROP TABLE old_profiles;"
    "CREATE TABLE profile_sets (owner TEXT, settings BLOB, used INTEGER NOT NULL,"
    " PRIMARY KEY (owner, settings)) WITHOUT ROWID;"
    "INSERT INTO profile_sets SELECT DISTINCT owner, x'', strftime('%s', 'now') FROM profiles;"
    "CREATE TABLE snapshots (number INTEGER PRIMARY KEY AUTOINCREMENT, series INTEGER NOT NULL,"
    " owner TEXT NOT NULL, id TEXT NOT NULL, partition TEXT NOT NULL, selection TEXT NOT NULL,"
    " settings BLOB NOT NULL, columns BLOB NOT NULL, seal BLOB NOT NULL, used INTEGER NOT NULL,"
    " UNIQUE (owner, id));"
    "CREATE INDEX snapshots_by_series ON snapshots (series, number);"
    "CREATE TABLE snapshot_columns (digest BLOB PRIMARY KEY, columns TEXT NOT NULL);"
    "CREATE TABLE snapshot_objects (series INTEGER, key TEXT, added INTEGER, removed INTEGER,"
    " partition TEXT NOT NULL, version BLOB NOT NULL, reading BLOB NOT NULL,"
    " PRIMARY KEY (series, key, added)) WITHOUT ROWID;",
};

static int take_number(void *number, G_GNUC_UNUSED int count, char **values, G_GNUC_UNUSED char **names)
{
    *(int64_t *)number = g_ascii_strtoll(values[0], NULL, 10);
    return 0;
}

int migrations_read_number(sqlite3 *database, const char *query, int64_t *number)
{
    return sqlite3_exec(database, query, take_number, number, NULL);
}

int migrations_read_format(sqlite3 *database, int64_t *format)
{
    return migrations_read_number(database, "PRAGMA user_version", format);
}

static int run_steps(sqlite3 *database, int64_t *format)
{
    int code = migrations_read_format(database, format);
    if (code != SQLITE_OK || *format >= STATE_FORMAT)
        return code;
    for (*format = MAX(*format, 0); code == SQLITE_OK && *format < STATE_FORMAT; ++*format)
        code = sqlite3_exec(database, steps[*format], NULL, NULL, NULL);
    if (code != SQLITE_OK)
        return code;
    return sqlite3_exec(database, "PRAGMA user_version = " G_STRINGIFY(STATE_FORMAT), NULL, NULL, NULL);
}

int migrations_run(sqlite3 *database, int64_t *format)
{
    int code = sqlite3_exec(database, "BEGIN IMMEDIATE", NULL, NULL, NULL);
    if (code == SQLITE_OK)
        code = run_steps(database, format);
    if (code == SQLITE_OK)
        code = sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
    if (code != SQLITE_OK)
        sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    return code;
}
