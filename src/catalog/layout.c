/* Deciding whether a directory is a group or a table: fixed by the layout, remembered, or guessed. */
#include "catalog/layout.h"

#include "base/lock.h"
#include "catalog/guess/guess.h"
#include "table/file_name.h"

/* Comes before the settings' digest in a saved decision. One without it is from a release that knew no
 * producers, and stands unless a new guess finds one. */
#define KNOWS_PRODUCERS "2 "

/* The settled guesses that this process has used, by directory. */
struct LayoutDecisions {
    pthread_mutex_t lock;
    GHashTable *settled;
};

void decision_clear(LayoutDecision *decision)
{
    g_clear_pointer(&decision->reason, g_free);
    g_clear_error(&decision->failure);
}

static void decision_free(void *decision)
{
    decision_clear(decision);
    g_free(decision);
}

static LayoutDecision decision_copy(const LayoutDecision *decision)
{
    return (LayoutDecision){decision->group, decision->settled, g_strdup(decision->reason), NULL, false};
}

LayoutDecisions *decisions_new(void)
{
    LayoutDecisions *decisions = g_new(LayoutDecisions, 1);
    *decisions = (LayoutDecisions){PTHREAD_MUTEX_INITIALIZER,
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, decision_free)};
    return decisions;
}

void decisions_free(LayoutDecisions *decisions)
{
    g_hash_table_unref(decisions->settled);
    g_free(decisions);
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

char *layout_stem(const Catalog *catalog, const char *group, const Object *object)
{
    char *stem = directory_object_stem(object);
    g_autofree char *name = last_name(catalog, group, true);
    if (g_str_equal(stem, name))
        *stem = '\0';
    return stem;
}

bool layout_known(Catalog *catalog, const char *directory, LayoutDecision *decision)
{
    if (catalog->layout != LAYOUT_AUTO || (!*directory && settings_shards(catalog->settings)->len)) {
        g_autofree char *parent = layout_parent(directory);
        *decision = (LayoutDecision){.group = !*directory || (catalog->layout == LAYOUT_SCHEMAS && !*parent),
                                     .settled = true};
        return true;
    }
    LOCKED(&catalog->decisions->lock);
    const LayoutDecision *known = g_hash_table_lookup(catalog->decisions->settled, directory);
    if (known)
        *decision = decision_copy(known);
    return known != NULL;
}

/* Replaces the decision by that of a thread that was quicker, if there is one. */
static void keep(LayoutDecisions *decisions, const char *directory, LayoutDecision *decision)
{
    LOCKED(&decisions->lock);
    const LayoutDecision *known = g_hash_table_lookup(decisions->settled, directory);
    if (!known) {
        known = g_memdup2(decision, sizeof *decision);
        g_hash_table_insert(decisions->settled, g_strdup(directory), (LayoutDecision *)known);
    } else {
        decision_clear(decision);
    }
    *decision = decision_copy(known);
}

/* Replaces the decision by the saved one, if that was made under these settings, or under any for NULL. */
static bool read_decision(Transaction *transaction, const char *directory, const char *settings,
                          LayoutDecision *decision)
{
    sqlite3_stmt *row = state_query(
        transaction,
        "SELECT is_group, reason FROM verdicts WHERE directory = ? AND settings = coalesce(?, settings)",
        "tt", directory, settings);
    if (!state_row(transaction, row))
        return false;
    decision_clear(decision);
    *decision =
        (LayoutDecision){sqlite3_column_int(row, 0) != 0, true, g_strdup(state_text(row, 1)), NULL, false};
    return true;
}

static bool load_decision(State *state, const char *directory, const char *settings, LayoutDecision *decision)
{
    g_auto(Transaction) transaction = state_read(state);
    return read_decision(&transaction, directory, settings, decision);
}

/* If another process has decided meanwhile, its decision stands. */
static void save_decision(State *state, const char *directory, const char *settings, LayoutDecision *decision)
{
    g_auto(Transaction) transaction = state_write(state);
    if (!read_decision(&transaction, directory, settings, decision))
        state_execute(&transaction, "REPLACE INTO verdicts VALUES (?, ?, ?, ?)", "titt", directory,
                      (int64_t)decision->group, settings, decision->reason);
}

static TableSettings *settings_as_table(const Catalog *catalog, const char *directory)
{
    g_autofree char *parent = layout_parent(directory);
    g_autofree char *schema = layout_schema_name(catalog, parent);
    g_autofree char *name = layout_table_name(catalog, directory);
    return settings_for_table(catalog->settings, schema, name, directory);
}

static bool make_guess(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    made->value = g_new0(LayoutGuess, 1);
    return guess_directory(visit, request->directory, request->data, made->value, error);
}

static void guess_free(void *guess)
{
    g_free(((LayoutGuess *)guess)->reason);
    g_free(guess);
}

bool layout_decision(const Visit *visit, const char *directory, LayoutDecision *decision, GError **error)
{
    Catalog *catalog = visit->catalog;
    if (layout_known(catalog, directory, decision))
        return true;
    g_autoptr(TableSettings) settings = settings_as_table(catalog, directory);
    char peeking[DIGEST_TEXT_SIZE] = ""; /* the decision on the source itself depends on no setting */
    if (*directory)
        digest_format(&settings->peeking, peeking);
    *decision = (LayoutDecision){0};
    g_autofree char *current = g_strconcat(KNOWS_PRODUCERS, peeking, NULL);
    if (load_decision(catalog->state, directory, current, decision)) {
        keep(catalog->decisions, directory, decision);
        return true;
    }

    static const MemoKind kind = {"guess", make_guess, guess_free};
    MemoRequest request = {.kind = &kind, .directory = directory, .data = settings};
    g_autoptr(MemoEntry) cached = visit_get(catalog->listings, visit, &request, &decision->failure);
    if (!cached && (!*directory || error_is(decision->failure, ERROR_CANCELLED)))
        return fail_with(error, &decision->failure);
    const LayoutGuess *guess = cached ? cached->value : NULL;
    if (guess)
        *decision =
            (LayoutDecision){guess->group, guess->settled, g_strdup(guess->reason), NULL, guess->no_table};
    if (!decision->settled) {
        /* The directory is empty or unreadable, so a decision saved under any other settings is used. */
        load_decision(catalog->state, directory, NULL, decision);
        return true;
    }
    if (!guess || !guess->by_producer)
        load_decision(catalog->state, directory, peeking, decision);
    save_decision(catalog->state, directory, current, decision);
    keep(catalog->decisions, directory, decision);
    return true;
}

void layout_forget(Catalog *catalog, const char *directory)
{
    g_auto(Transaction) transaction = state_write(catalog->state);
    state_execute(&transaction, "DELETE FROM verdicts WHERE directory = ?", "t", directory);
    LOCKED(&catalog->decisions->lock);
    g_hash_table_remove(catalog->decisions->settled, directory);
}
