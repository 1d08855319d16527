/* Sorting a group's entries into tables, groups and what is left over. */
#include "catalog/group.h"

#include "base/arrays.h"
#include "catalog/layout.h"
#include "catalog/listings.h"
#include "catalog/live/accounts.h"
#include "catalog/live/metadata.h"
#include "catalog/loose.h"
#include "catalog/shards.h"
#include "table/file_name.h"

#define MOST_LEFT_OUT 100 /* entries of one group that get a note each */

typedef struct {
    const char *directory;
    LayoutDecision decision;
} Subdirectory;

char *group_table_name(const Catalog *catalog, const TableOrigin *origin)
{
    if (origin->kind == TABLE_DIRECTORY)
        return layout_table_name(catalog, origin->directory);
    return *origin->stem ? file_name_of(origin->stem) : layout_group_name(catalog, origin->directory);
}

static void candidate_clear(void *data)
{
    TableCandidate *candidate = data;
    origin_clear(&candidate->origin);
    g_free(candidate->name);
}

void group_members_clear(GroupMembers *members)
{
    g_clear_pointer(&members->home, g_free);
    g_clear_pointer(&members->schema, g_free);
    g_clear_pointer(&members->candidates, g_array_unref);
    g_clear_pointer(&members->groups, g_ptr_array_unref);
    g_clear_pointer(&members->notes, g_ptr_array_unref);
    g_clear_error(&members->failure);
}

static void add_candidate(const Catalog *catalog, GroupMembers *members, const char *only, TableOrigin origin,
                          bool settled)
{
    origin.home = members->home;
    g_autofree char *name = group_table_name(catalog, &origin);
    if (!only || g_str_equal(name, only))
        g_array_append_val(members->candidates,
                           ((TableCandidate){origin_copy(&origin), g_steal_pointer(&name), settled}));
}

static bool add_shard_tables(const Visit *visit, const Shards *shards, const char *only,
                             GroupMembers *members, GError **error)
{
    g_autoptr(GPtrArray) roots = shards_roots(visit, shards, members->notes, error);
    /* A shard that can't be listed fails each of the schema's tables or, if it has none, the schema. */
    if (roots && !roots->len) {
        g_ptr_array_unref(roots);
        roots = shards_roots(visit, shards, NULL, error);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; roots && i < roots->len; i++) {
        char *name = shards_table_name(shards, roots->pdata[i]);
        if (g_hash_table_add(seen, name))
            add_candidate(visit->catalog, members, only, (TableOrigin){TABLE_SHARDS, NULL, "", name}, true);
    }
    return roots != NULL;
}

static bool decide(const Visit *visit, void *data, size_t index, GError **error)
{
    Subdirectory *subdirectory = ((Subdirectory **)data)[index];
    return layout_decision(visit, subdirectory->directory, &subdirectory->decision, error);
}

static void subdirectory_free(void *data)
{
    decision_clear(&((Subdirectory *)data)->decision);
    g_free(data);
}

static void add_subdirectory(const Catalog *catalog, GroupMembers *members, const Subdirectory *subdirectory)
{
    const LayoutDecision *decision = &subdirectory->decision;
    const char *directory = subdirectory->directory;
    if (decision->group)
        g_ptr_array_add(members->groups, g_strdup(directory));
    else if (decision->no_table)
        g_ptr_array_add(members->notes,
                        g_strdup_printf("%s is not mapped: its files are not data.", directory));
    else
        add_candidate(catalog, members, NULL, (TableOrigin){TABLE_DIRECTORY, NULL, (char *)directory, ""},
                      decision->settled);
    if (decision->group && decision->reason)
        g_ptr_array_add(members->notes, g_strdup_printf("%s is taken for a group of tables, because %s.",
                                                        directory, decision->reason));
    if (decision->failure)
        g_ptr_array_add(members->notes,
                        g_strdup_printf("%s can't be looked at: %s.", directory, decision->failure->message));
}

static bool add_word_directories(const Visit *visit, const GPtrArray *words, const char *only,
                                 GroupMembers *members, GError **error)
{
    Catalog *catalog = visit->catalog;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(subdirectory_free);
    g_autoptr(GPtrArray) undecided = g_ptr_array_new();
    for (size_t i = 0; i < words->len; i++) {
        g_autofree char *name = only ? layout_table_name(catalog, words->pdata[i]) : NULL;
        if (g_strcmp0(name, only) != 0 || shards_claim(catalog, words->pdata[i]))
            continue;
        Subdirectory *subdirectory = g_new0(Subdirectory, 1);
        subdirectory->directory = words->pdata[i];
        g_ptr_array_add(all, subdirectory);
        if (!layout_known(catalog, subdirectory->directory, &subdirectory->decision))
            g_ptr_array_add(undecided, subdirectory);
    }
    if (!visit_each(visit, undecided->len, 0, decide, undecided->pdata, error))
        return false;
    for (size_t i = 0; i < all->len; i++)
        add_subdirectory(catalog, members, all->pdata[i]);
    return true;
}

static void add_loose_tables(const Catalog *catalog, const DirectoryEntries *entries, const LooseFiles *loose,
                             const char *only, GroupMembers *members)
{
    char *group = members->home;
    const GPtrArray *stems = loose->stems;
    for (size_t i = 0; i < stems->len; i++)
        add_candidate(catalog, members, only, (TableOrigin){TABLE_FILES, NULL, group, stems->pdata[i]}, true);
    for (size_t i = 0; i < entries->partitions->len; i++)
        if (!shards_claim(catalog, entries->partitions->pdata[i])) {
            add_candidate(catalog, members, only, (TableOrigin){TABLE_PARTITIONS, NULL, group, ""}, true);
            break;
        }
}

/* The value is a Sifted. */
static bool make_produced(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    Sifted *sifted = made->value = g_new0(Sifted, 1);
    g_auto(Listing) listing = {0};
    if (!store_list(visit->catalog->store, request->directory, &(ListOptions){.recursive = true}, &listing,
                    visit->cancel, error))
        return false;
    g_autofree bool *none = g_new0(bool, listing.objects->len + 1);
    static const TableSettings defaults;
    SiftRequest sifting = {&defaults, request->directory, listing.objects, none, .root = request->data};
    bool named = sift_by_producer(visit, &sifting, sifted, error);
    g_hash_table_remove_all(sifted->choices);
    return named;
}

static void produced_free(void *sifted)
{
    sifted_clear(sifted);
    g_free(sifted);
}

static void drop_accounts(GPtrArray *directories)
{
    for (guint i = directories->len; i-- > 0;)
        if (accounts_claim(directories->pdata[i]))
            g_ptr_array_remove_index(directories, i);
}

/* Leaves the entries that are no account's. */
static bool add_service_tables(const Visit *visit, DirectoryEntries *entries, const char *only,
                               GroupMembers *members, GError **error)
{
    g_autoptr(MemoEntry) cached = accounts_roots_by_service(visit, members->home, error);
    if (!cached)
        return false;
    g_autoptr(GList) services = g_list_sort(g_hash_table_get_keys(cached->value), (GCompareFunc)strcmp);
    for (const GList *service = services; service; service = service->next)
        add_candidate(visit->catalog, members, only,
                      (TableOrigin){TABLE_SERVICE, NULL, members->home, service->data}, true);
    drop_accounts(entries->words);
    drop_accounts(entries->partitions);
    return true;
}

/* Adds the tables that a producer names, if the group is its root. Sets `*found` if there can be no others.
 */
static bool add_produced_tables(const Visit *visit, DirectoryEntries *entries, const char *only,
                                GroupMembers *members, bool *found, GError **error)
{
    static const MemoKind kind = {"produced", make_produced, produced_free};
    g_autoptr(MemoEntry) metadata = metadata_of(visit, members->home, error);
    const Producer *producer = metadata ? ((const DirectoryMetadata *)metadata->value)->producer : NULL;
    *found = producer && producer->root == ROOT_OF_TABLES;
    if (producer && producer->root == ROOT_OF_ACCOUNTS)
        return add_service_tables(visit, entries, only, members, error);
    if (!*found)
        return metadata != NULL;
    MemoRequest request = {.kind = &kind, .directory = members->home, .data = producer};
    g_autoptr(MemoEntry) cached = visit_get(visit->catalog->listings, visit, &request, error);
    const GPtrArray *names = cached ? ((const Sifted *)cached->value)->tables : NULL;
    for (size_t i = 0; names && i < names->len; i++)
        add_candidate(visit->catalog, members, only,
                      (TableOrigin){TABLE_PRODUCED, NULL, members->home, names->pdata[i]}, true);
    return cached != NULL;
}

static void note_left_out(GroupMembers *members, size_t *count, const char *key, const char *reason)
{
    if (reason && ++*count <= MOST_LEFT_OUT)
        g_ptr_array_add(members->notes, g_strdup_printf("%s is not mapped: %s.", key, reason));
}

static void note_all_left_out(const Catalog *catalog, const Listing *listing, const LooseFiles *loose,
                              GroupMembers *members)
{
    bool strict = catalog->layout != LAYOUT_AUTO;
    size_t count = 0;
    for (size_t i = 0; i < listing->directories->len; i++) {
        const char *directory = listing->directories->pdata[i];
        g_autofree char *name = directory_last_name(directory);
        bool unnamed = strict && directory_is_partition_like(name) && !shards_claim(catalog, directory);
        note_left_out(members, &count, directory,
                      unnamed ? "its name is partition-like, and this --layout needs a word here"
                              : directory_junk(name));
    }
    for (size_t i = 0; i < listing->objects->len; i++) {
        const Object *object = &g_array_index(listing->objects, Object, i);
        const char *junk = directory_object_junk(object, strlen(members->home));
        if (!junk && loose)
            junk = sifted_reason(&loose->sifted, object);
        if (!g_str_equal(object->key, members->home))
            note_left_out(members, &count, object->key,
                          junk || !strict ? junk
                                          : "with this --layout, a file must be in a table's directory");
    }
    if (count > MOST_LEFT_OUT)
        g_ptr_array_add(members->notes,
                        g_strdup_printf("%zu more entries of %s are not mapped.", count - MOST_LEFT_OUT,
                                        *members->home ? members->home : "the source"));
}

bool group_list(const Visit *visit, const char *home, const char *only, GroupMembers *members, GError **error)
{
    Catalog *catalog = visit->catalog;
    const Shards *shards = shards_of_home(catalog, home);
    *members = (GroupMembers){.home = g_strdup(home),
                              .schema = shards ? g_strdup(shards->name) : layout_schema_name(catalog, home),
                              .candidates = array_of(TableCandidate, candidate_clear),
                              .groups = g_ptr_array_new_with_free_func(g_free),
                              .notes = g_ptr_array_new_with_free_func(g_free)};

    if (shards)
        return add_shard_tables(visit, shards, only, members, error);

    g_auto(LayoutDecision) source = {.group = true};
    if (!*home && !layout_decision(visit, "", &source, error))
        return false;
    if (!source.group) {
        add_candidate(catalog, members, only, (TableOrigin){TABLE_DIRECTORY, NULL, "", ""}, source.settled);
        return true;
    }
    g_auto(DirectoryEntries) entries = {0};
    bool produced = false;
    if (!listings_entries(visit, home, false, NULL, &entries, error) ||
        (catalog->layout == LAYOUT_AUTO &&
         !add_produced_tables(visit, &entries, only, members, &produced, error)))
        return false;
    if (produced)
        return true;
    if (!add_word_directories(visit, entries.words, only, members, error))
        return false;
    g_autoptr(MemoEntry) loose = NULL;
    if (catalog->layout == LAYOUT_AUTO && !(loose = loose_get(visit, home, error)))
        return false;
    if (loose)
        add_loose_tables(catalog, &entries, loose->value, only, members);
    if (!only)
        note_all_left_out(catalog,
                          (loose ? ((const LooseFiles *)loose->value)->listing : entries.listing)->value,
                          loose ? loose->value : NULL, members);
    return true;
}
