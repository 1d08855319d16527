/* What is remembered about tables: profiles, columns, their history, and when contents changed. */
#include "catalog/remembered.h"

#include "base/calendar.h"

#include <time.h>

/* Stands for the version, and also shows whether the blob is still what was saved. */
static Digest seal(const Digest *version, const void *profile, size_t length)
{
    g_auto(Buffer) fields = {0};
    digest_add(&fields, version);
    buffer_append(&fields, profile, length);
    return digest_of(&fields);
}

void remembered_load(State *state, const char *owner, StoredProfile *profiles, size_t count)
{
    if (!count)
        return;
    g_auto(Transaction) transaction = state_read(state);
    for (size_t i = 0; i < count; i++) {
        sqlite3_stmt *row =
            state_query(&transaction, "SELECT seal, profile FROM profiles WHERE owner = ? AND key = ?", "tt",
                        owner, profiles[i].key);
        if (!state_row(&transaction, row))
            continue;
        const void *sealed = sqlite3_column_blob(row, 0), *profile = sqlite3_column_blob(row, 1);
        size_t length = (size_t)sqlite3_column_bytes(row, 1);
        Digest expected = seal(&profiles[i].version, profile, length);
        if (sqlite3_column_bytes(row, 0) == sizeof expected && digest_equal(sealed, &expected))
            profiles[i].profile = g_bytes_new(profile, length);
    }
}

void remembered_save(State *state, const char *owner, const StoredProfile *profiles, size_t count)
{
    if (!count)
        return;
    g_auto(Transaction) transaction = state_write(state);
    for (size_t i = 0; i < count; i++) {
        if (!profiles[i].profile)
            continue;
        size_t length;
        const void *profile = g_bytes_get_data(profiles[i].profile, &length);
        Digest sealed = seal(&profiles[i].version, profile, length);
        state_execute(&transaction, "REPLACE INTO profiles VALUES (?, ?, ?, ?)", "ttbb", owner,
                      profiles[i].key, &sealed, sizeof sealed, profile, length);
    }
}

char *remembered_peeks_owner(const Table *table)
{
    return g_strconcat("peeks ", table->id, NULL);
}

void remembered_forget(Transaction *transaction, const Table *table)
{
    g_autofree char *peeks = remembered_peeks_owner(table);
    state_execute(transaction, "DELETE FROM profiles WHERE owner IN (?, ?)", "tt", table->id, peeks);
    state_execute(transaction, "DELETE FROM columns WHERE owner = ?", "t", table->id);
    state_execute(transaction, "DELETE FROM history WHERE owner = ?", "t", table->id);
}

static const char *owner_of(const CatalogTable *table)
{
    return ((const Table *)table)->id;
}

void catalog_load_profiles(Catalog *catalog, CatalogTable *table, StoredProfile *profiles, size_t count)
{
    remembered_load(catalog->state, owner_of(table), profiles, count);
}

void catalog_save_profiles(Catalog *catalog, CatalogTable *table, const StoredProfile *profiles, size_t count)
{
    remembered_save(catalog->state, owner_of(table), profiles, count);
}

static GPtrArray *keys_not_in(State *state, const char *owner, GHashTable *live)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    g_auto(Transaction) transaction = state_read(state);
    sqlite3_stmt *row = state_query(&transaction, "SELECT key FROM profiles WHERE owner = ?", "t", owner);
    while (state_row(&transaction, row))
        if (!g_hash_table_contains(live, state_text(row, 0)))
            g_ptr_array_add(keys, g_strdup(state_text(row, 0)));
    return keys;
}

static void prune(State *state, const char *owner, GHashTable *live)
{
    g_autoptr(GPtrArray) gone = keys_not_in(state, owner, live);
    if (!gone->len)
        return;
    g_auto(Transaction) transaction = state_write(state);
    for (size_t i = 0; i < gone->len; i++)
        state_execute(&transaction, "DELETE FROM profiles WHERE owner = ? AND key = ?", "tt", owner,
                      gone->pdata[i]);
}

void catalog_prune_profiles(Catalog *catalog, CatalogTable *table, const Snapshot *snapshot)
{
    if (!snapshot->complete)
        return;
    g_autoptr(GHashTable) live = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < snapshot->objects->len; i++)
        g_hash_table_add(live, snapshot_object(snapshot, i)->object.key);
    g_autofree char *peeks = remembered_peeks_owner((const Table *)table);
    prune(catalog->state, owner_of(table), live);
    prune(catalog->state, peeks, live);
}

static char *read_columns(Transaction *transaction, const CatalogTable *table)
{
    char shape[DIGEST_TEXT_SIZE];
    digest_format(&table->settings->shape, shape);
    sqlite3_stmt *row = state_query(transaction, "SELECT columns FROM columns WHERE owner = ? AND shape = ?",
                                    "tt", owner_of(table), shape);
    return state_row(transaction, row) ? g_strdup(state_text(row, 0)) : NULL;
}

char *catalog_load_columns(Catalog *catalog, CatalogTable *table)
{
    g_auto(Transaction) transaction = state_read(catalog->state);
    return read_columns(&transaction, table);
}

bool catalog_save_columns(Catalog *catalog, CatalogTable *table, const char *previous, const char *columns,
                          const char *change)
{
    g_auto(Transaction) transaction = state_write(catalog->state);
    g_autofree char *current = read_columns(&transaction, table);
    /* A state that can't be written is no rival: trying again would not help. */
    if (!transaction.failure && g_strcmp0(current, previous) != 0)
        return false;
    char shape[DIGEST_TEXT_SIZE];
    digest_format(&table->settings->shape, shape);
    state_execute(&transaction, "REPLACE INTO columns VALUES (?, ?, ?)", "ttt", owner_of(table), shape,
                  columns);
    if (change)
        state_execute(&transaction,
                      "INSERT INTO history SELECT ?1, coalesce(max(number), 0) + 1, ?2, ?3 FROM history "
                      "WHERE owner = ?1",
                      "tit", owner_of(table), (int64_t)time(NULL), change);
    return true;
}

GPtrArray *catalog_history(Catalog *catalog, CatalogTable *table)
{
    GPtrArray *history = g_ptr_array_new_with_free_func(g_free);
    g_auto(Transaction) transaction = state_read(catalog->state);
    sqlite3_stmt *row =
        state_query(&transaction, "SELECT time, change FROM history WHERE owner = ? ORDER BY number", "t",
                    owner_of(table));
    while (state_row(&transaction, row)) {
        char when[CALENDAR_TEXT_MAX];
        char *end = calendar_format_timestamp(when, (Instant){sqlite3_column_int64(row, 0), 0}, true);
        g_ptr_array_add(history, g_strdup_printf("%.*s: %s", (int)(end - when), when, state_text(row, 1)));
    }
    return history;
}

/* False if the path has had no content. `*when` is -1 if it had another. */
static bool read_content_time(State *state, const char *path, const char *digest, int64_t *when)
{
    g_auto(Transaction) transaction = state_read(state);
    sqlite3_stmt *row =
        state_query(&transaction, "SELECT digest, time FROM contents WHERE path = ?", "t", path);
    if (!state_row(&transaction, row))
        return false;
    *when = g_str_equal(state_text(row, 0), digest) ? sqlite3_column_int64(row, 1) : -1;
    return true;
}

int64_t catalog_content_time(Catalog *catalog, const char *path, const Digest *content)
{
    char digest[DIGEST_TEXT_SIZE];
    digest_format(content, digest);
    int64_t when = 0;
    if (read_content_time(catalog->state, path, digest, &when) && when >= 0)
        return when;
    when = when < 0 ? time(NULL) : 0;
    g_auto(Transaction) transaction = state_write(catalog->state);
    state_execute(&transaction, "REPLACE INTO contents VALUES (?, ?, ?)", "tti", path, digest, when);
    return when;
}
