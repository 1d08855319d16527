/* The profiles table: one checksummed blob for each owner, key and digest of settings. profile_sets has the
 * last use of each owner's settings, by which those that were only tried out are deleted. */
#include "state/profiles.h"

#include <time.h>

#define SET_LIFETIME (30 * STATE_DAY)

/* One digest of the version and the blob, so that a stale profile and a damaged one both fail to match. */
static Digest seal(const Digest *version, const void *profile, size_t length)
{
    g_auto(Buffer) fields = {0};
    buffer_reserve(&fields, sizeof *version + length);
    digest_add(&fields, version);
    buffer_append(&fields, profile, length);
    return digest_of(&fields);
}

StoredProfile stored_object(const Object *object)
{
    g_auto(Buffer) fields = {0};
    digest_add_text(&fields, object->etag);
    digest_add_number(&fields, object->size);
    return (StoredProfile){object->key, digest_of(&fields), NULL};
}

/* Walks an owner's rows in the order of their keys. */
typedef struct {
    Transaction *transaction;
    const char *owner;
    const char *last;  /* the key that was sought last. The row is the first past it */
    sqlite3_stmt *row; /* NULL at the end */
} ProfileCursor;

enum { ROW_SEAL, ROW_PROFILE, ROW_SETTINGS, ROW_KEY };

static void step(ProfileCursor *cursor)
{
    if (!state_row(cursor->transaction, cursor->row))
        cursor->row = NULL;
}

/* Goes to the first row that isn't before the key. For neighbours, that takes no search. */
static void seek(ProfileCursor *cursor, const char *key)
{
    if (!cursor->last || strcmp(cursor->last, key) >= 0 ||
        (cursor->row && strcmp(state_text(cursor->row, ROW_KEY), key) < 0)) {
        cursor->row = state_query(
            cursor->transaction,
            "SELECT seal, profile, settings, key FROM profiles WHERE owner = ? AND key >= ? ORDER BY key",
            "tt", cursor->owner, key);
        step(cursor);
    }
    cursor->last = key;
}

/* Prefers the profile that was saved under the same settings. Adds other settings that it takes one of to
 * `used`, and returns whether it took one of these. */
static bool load_one(ProfileCursor *cursor, const Digest *settings, StoredProfile *stored, GHashTable *used)
{
    Digest source = {0};
    size_t source_length = 0;
    bool found = false, own = false;
    for (seek(cursor, stored->key); cursor->row && g_str_equal(state_text(cursor->row, ROW_KEY), stored->key);
         step(cursor)) {
        const void *profile = sqlite3_column_blob(cursor->row, ROW_PROFILE);
        size_t length = (size_t)sqlite3_column_bytes(cursor->row, ROW_PROFILE);
        Digest expected = seal(&stored->version, profile, length),
               sealed = state_digest(cursor->row, ROW_SEAL);
        if (!digest_equal(&sealed, &expected) || own)
            continue;
        g_clear_pointer(&stored->profile, g_bytes_unref);
        stored->profile = g_bytes_new(profile, length);
        source = state_digest(cursor->row, ROW_SETTINGS);
        source_length = sqlite3_column_bytes(cursor->row, ROW_SETTINGS) ? sizeof source : 0;
        found = true;
        own = source_length && digest_equal(&source, settings);
    }
    if (found && !own)
        g_hash_table_add(used, g_bytes_new(&source, source_length));
    return own;
}

static void mark_used(Transaction *transaction, const char *owner, const void *settings, size_t length)
{
    state_execute(transaction, "REPLACE INTO profile_sets VALUES (?, ?, ?)", "tbi", owner, settings, length,
                  (int64_t)time(NULL));
}

/* Writes at most once a day, so that reading a table that is known takes no lock. */
static void note_use(State *state, const char *owner, GBytes *settings)
{
    size_t length;
    const void *bytes = g_bytes_get_data(settings, &length);
    {
        g_auto(Transaction) reading = state_read(state);
        if (state_execute(&reading,
                          "SELECT 1 FROM profile_sets WHERE owner = ? AND settings = ? AND used > ?", "tbi",
                          owner, bytes, length, (int64_t)time(NULL) - STATE_DAY))
            return;
    }
    g_auto(Transaction) writing = state_write(state);
    mark_used(&writing, owner, bytes, length);
}

void state_load_profiles(State *state, const char *owner, const Digest *settings, StoredProfile *profiles,
                         size_t count)
{
    g_autoptr(GHashTable) used =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    if (count) {
        g_auto(Transaction) transaction = state_read(state);
        ProfileCursor cursor = {&transaction, .owner = owner};
        bool own = false;
        for (size_t i = 0; i < count; i++)
            own |= load_one(&cursor, settings, &profiles[i], used);
        if (own)
            g_hash_table_add(used, g_bytes_new(settings, sizeof *settings));
    }
    GHashTableIter sets;
    g_hash_table_iter_init(&sets, used);
    for (void *set; g_hash_table_iter_next(&sets, &set, NULL);)
        note_use(state, owner, set);
}

static void delete_unused_sets(Transaction *transaction, const char *owner)
{
    int64_t limit = time(NULL) - SET_LIFETIME;
    if (!state_execute(transaction, "SELECT 1 FROM profile_sets WHERE owner = ? AND used < ?", "ti", owner,
                       limit))
        return;
    state_execute(transaction,
                  "DELETE FROM profiles WHERE owner = ?1 AND settings IN"
                  " (SELECT settings FROM profile_sets WHERE owner = ?1 AND used < ?2)",
                  "ti", owner, limit);
    state_execute(transaction, "DELETE FROM profile_sets WHERE owner = ? AND used < ?", "ti", owner, limit);
}

void state_save_profiles(State *state, const char *owner, const Digest *settings,
                         const StoredProfile *profiles, size_t count)
{
    if (!count)
        return;
    g_auto(Transaction) transaction = state_write(state);
    mark_used(&transaction, owner, settings, sizeof *settings);
    delete_unused_sets(&transaction, owner);
    for (size_t i = 0; i < count; i++) {
        if (!profiles[i].profile)
            continue;
        size_t length;
        const void *profile = g_bytes_get_data(profiles[i].profile, &length);
        Digest sealed = seal(&profiles[i].version, profile, length);
        state_execute(&transaction, "REPLACE INTO profiles VALUES (?, ?, ?, ?, ?)", "ttddb", owner,
                      profiles[i].key, settings, &sealed, profile, length);
    }
}

size_t state_count_profiles(State *state, const char *owner)
{
    g_auto(Transaction) transaction = state_read(state);
    sqlite3_stmt *row =
        state_query(&transaction, "SELECT count(*) FROM profiles WHERE owner = ?", "t", owner);
    return state_row(&transaction, row) ? (size_t)sqlite3_column_int64(row, 0) : 0;
}

static GPtrArray *keys_not_in(State *state, const char *owner, const Digest *settings, GHashTable *live)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    g_auto(Transaction) transaction = state_read(state);
    sqlite3_stmt *row =
        state_query(&transaction, "SELECT key FROM profiles WHERE owner = ? AND settings IN (?, x'')", "td",
                    owner, settings);
    while (state_row(&transaction, row))
        if (!g_hash_table_contains(live, state_text(row, 0)))
            g_ptr_array_add(keys, g_strdup(state_text(row, 0)));
    return keys;
}

void state_prune_profiles(State *state, const char *owner, const Digest *settings, GHashTable *live)
{
    g_autoptr(GPtrArray) gone = keys_not_in(state, owner, settings, live);
    if (!gone->len)
        return;
    g_auto(Transaction) transaction = state_write(state);
    for (size_t i = 0; i < gone->len; i++)
        state_execute(&transaction,
                      "DELETE FROM profiles WHERE owner = ? AND key = ? AND settings IN (?, x'')", "ttd",
                      owner, gone->pdata[i], settings);
}

void state_forget_profiles(Transaction *transaction, const char *owner)
{
    state_execute(transaction, "DELETE FROM profiles WHERE owner = ?", "t", owner);
    state_execute(transaction, "DELETE FROM profile_sets WHERE owner = ?", "t", owner);
}
