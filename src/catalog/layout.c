/* Verdicts on directories: fixed by the layout, remembered, or guessed. */
#include "catalog/layout.h"

#include "base/lock.h"
#include "catalog/guess.h"
#include "table/file_name.h"

/* The settled guesses that this process has used, by directory. */
struct Verdicts {
    pthread_mutex_t lock;
    GHashTable *settled;
};

void verdict_clear(Verdict *verdict)
{
    g_clear_pointer(&verdict->reason, g_free);
    g_clear_error(&verdict->trouble);
}

static void verdict_free(void *verdict)
{
    verdict_clear(verdict);
    g_free(verdict);
}

static Verdict verdict_copy(const Verdict *verdict)
{
    return (Verdict){verdict->group, verdict->settled, g_strdup(verdict->reason), NULL};
}

Verdicts *verdicts_new(void)
{
    Verdicts *verdicts = g_new(Verdicts, 1);
    *verdicts = (Verdicts){PTHREAD_MUTEX_INITIALIZER,
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, verdict_free)};
    return verdicts;
}

void verdicts_free(Verdicts *verdicts)
{
    g_hash_table_unref(verdicts->settled);
    g_free(verdicts);
}

char *layout_parent(const char *directory)
{
    char *parent = g_strdup(directory);
    for (bool first = true; *parent; first = false) {
        g_autofree char *name = directory_last_name(parent);
        if (!first && !directory_is_transparent(name))
            break;
        parent[strlen(parent) - strlen(name) - 1] = '\0';
    }
    return parent;
}

static char *last_name(const Catalog *catalog, const char *directory, bool as_group)
{
    char *name = *directory ? directory_last_name(directory) : g_strdup(store_info(catalog->store)->name);
    if (as_group && *directory && g_str_has_suffix(name, ".db"))
        name[strlen(name) - strlen(".db")] = '\0';
    return name;
}

char *layout_table_name(const Catalog *catalog, const char *directory)
{
    g_autofree char *name = last_name(catalog, directory, false);
    return file_name_of(name);
}

char *layout_group_name(const Catalog *catalog, const char *group)
{
    g_autofree char *name = last_name(catalog, group, true);
    return file_name_of(name);
}

char *layout_schema_name(const Catalog *catalog, const char *group)
{
    if (!*group)
        return g_strdup(catalog->schema);
    g_autofree char *parent = layout_parent(group);
    g_autofree char *name = layout_group_name(catalog, group);
    if (!*parent)
        return g_steal_pointer(&name);
    g_autofree char *start = layout_schema_name(catalog, parent);
    g_autofree char *joined = g_strconcat(start, "_", name, NULL);
    return file_name_of(joined);
}

char *layout_stem(const Catalog *catalog, const char *group, const char *key)
{
    char *stem = directory_stem(key);
    g_autofree char *name = last_name(catalog, group, true);
    if (g_str_equal(stem, name))
        *stem = '\0';
    return stem;
}

bool layout_known(Catalog *catalog, const char *directory, Verdict *verdict)
{
    if (catalog->layout != LAYOUT_AUTO || (!*directory && settings_shards(catalog->settings)->len)) {
        g_autofree char *parent = layout_parent(directory);
        *verdict = (Verdict){.group = !*directory || (catalog->layout == LAYOUT_SCHEMAS && !*parent),
                             .settled = true};
        return true;
    }
    LOCKED(&catalog->verdicts->lock);
    const Verdict *known = g_hash_table_lookup(catalog->verdicts->settled, directory);
    if (known)
        *verdict = verdict_copy(known);
    return known != NULL;
}

/* Replaces the verdict by that of a thread that was quicker, if there is one. */
static void keep(Verdicts *verdicts, const char *directory, Verdict *verdict)
{
    LOCKED(&verdicts->lock);
    const Verdict *known = g_hash_table_lookup(verdicts->settled, directory);
    if (!known) {
        known = g_memdup2(verdict, sizeof *verdict);
        g_hash_table_insert(verdicts->settled, g_strdup(directory), (Verdict *)known);
    } else {
        verdict_clear(verdict);
    }
    *verdict = verdict_copy(known);
}

/* Replaces the verdict by the saved one, if that was made under these settings, or under any for NULL. */
static bool read_verdict(Transaction *transaction, const char *directory, const char *settings,
                         Verdict *verdict)
{
    sqlite3_stmt *row = state_query(
        transaction,
        "SELECT is_group, reason FROM verdicts WHERE directory = ? AND settings = coalesce(?, settings)",
        "tt", directory, settings);
    if (!state_row(transaction, row))
        return false;
    verdict_clear(verdict);
    *verdict = (Verdict){sqlite3_column_int(row, 0) != 0, true, g_strdup(state_text(row, 1)), NULL};
    return true;
}

static bool load_verdict(State *state, const char *directory, const char *settings, Verdict *verdict)
{
    g_auto(Transaction) transaction = state_read(state);
    return read_verdict(&transaction, directory, settings, verdict);
}

/* If another process has decided meanwhile, its verdict stands. */
static void save_verdict(State *state, const char *directory, const char *settings, Verdict *verdict)
{
    g_auto(Transaction) transaction = state_write(state);
    if (!read_verdict(&transaction, directory, settings, verdict))
        state_execute(&transaction, "REPLACE INTO verdicts VALUES (?, ?, ?, ?)", "titt", directory,
                      (int64_t)verdict->group, settings, verdict->reason);
}

static TableSettings *settings_as_table(const Catalog *catalog, const char *directory)
{
    g_autofree char *parent = layout_parent(directory);
    g_autofree char *schema = layout_schema_name(catalog, parent);
    g_autofree char *name = layout_table_name(catalog, directory);
    return settings_for_table(catalog->settings, schema, name);
}

static bool make_guess(const Visit *visit, const MemoRequest *request, G_GNUC_UNUSED void *previous,
                       Made *made, GError **error)
{
    made->value = g_new0(Guess, 1);
    return guess_directory(visit, request->directory, request->data, made->value, error);
}

static void guess_free(void *guess)
{
    g_free(((Guess *)guess)->reason);
    g_free(guess);
}

bool layout_verdict(const Visit *visit, const char *directory, Verdict *verdict, GError **error)
{
    Catalog *catalog = visit->catalog;
    if (layout_known(catalog, directory, verdict))
        return true;
    g_autoptr(TableSettings) settings = settings_as_table(catalog, directory);
    char peeking[DIGEST_TEXT_SIZE] = ""; /* no setting has a say in what the source is */
    if (*directory)
        digest_format(&settings->peeking, peeking);
    *verdict = (Verdict){0};
    if (load_verdict(catalog->state, directory, peeking, verdict)) {
        keep(catalog->verdicts, directory, verdict);
        return true;
    }

    static const MemoKind kind = {"guess", make_guess, guess_free};
    MemoRequest request = {.kind = &kind, .directory = directory, .data = settings};
    g_autoptr(Kept) kept = memo_get(catalog->listings, visit, &request, &verdict->trouble);
    if (!kept && (!*directory || error_is(verdict->trouble, ERROR_CANCELLED))) {
        g_propagate_error(error, g_steal_pointer(&verdict->trouble));
        return false;
    }
    const Guess *guess = kept ? kept->value : NULL;
    if (guess)
        *verdict = (Verdict){guess->group, guess->settled, g_strdup(guess->reason), NULL};
    if (!verdict->settled) {
        /* With nothing to go by, a verdict made under other settings is the best there is. */
        load_verdict(catalog->state, directory, NULL, verdict);
        return true;
    }
    save_verdict(catalog->state, directory, peeking, verdict);
    keep(catalog->verdicts, directory, verdict);
    return true;
}

void layout_forget(Catalog *catalog, const char *directory)
{
    g_auto(Transaction) transaction = state_write(catalog->state);
    state_execute(&transaction, "DELETE FROM verdicts WHERE directory = ?", "t", directory);
    LOCKED(&catalog->verdicts->lock);
    g_hash_table_remove(catalog->verdicts->settled, directory);
}
