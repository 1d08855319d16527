/* Recursive listings of a scope's locations, put together as one snapshot. */
#include "catalog/plain.h"

#include "catalog/layout.h"
#include "catalog/listings.h"
#include "catalog/live/accounts.h"
#include "catalog/live/metadata.h"
#include "catalog/live/narrowing.h"
#include "catalog/live/sift.h"
#include "catalog/loose.h"
#include "catalog/members.h"
#include "catalog/partitions/locations.h"
#include "catalog/shards.h"
#include "model/sortkey.h"
#include "state/profiles.h"

#define LIMIT_GROWTH 8

typedef struct {
    const Location *locations;
    ListOptions options;
    Listing *listings;
} LocationListings;

/* A log beside the partition that is read would not turn up in that partition's listing. */
static bool check_root(const Visit *visit, void *data, size_t index, GError **error)
{
    const char *directory = ((const Partition **)data)[index]->directory;
    g_autoptr(MemoEntry) cached = metadata_of(visit, directory, error);
    if (!cached)
        return false;
    const DirectoryMetadata *metadata = cached->value;
    if (metadata->logged)
        return directory_refuse_inner_table(directory, error);
    if (metadata->unread_log)
        return directory_refuse_log(metadata->unread_log, error);
    return metadata_check_ancestors(visit, directory, error);
}

static GBytes *load_schema_file(const Visit *visit, const Table *table, const Object *object, GError **error)
{
    Catalog *catalog = visit->catalog;
    StoredProfile stored = stored_object(object);
    g_autofree char *owner = table_heads_owner(table);
    state_load_profiles(catalog->state, owner, &table->public.settings->content, &stored, 1);
    if (!stored.profile &&
        (stored.profile = input_load(catalog->store, object, LIMIT_RECORD, visit->cancel, error)))
        state_save_profiles(catalog->state, owner, &table->public.settings->content, &stored, 1);
    return stored.profile;
}

/* Applies the table's _schema.json. That of a group doesn't hold for loose files with a stem, which are
 * tables of their own. Merged shards take that of the first shard. */
static bool declare(const Visit *visit, const Table *table, Snapshot *snapshot, GError **error)
{
    g_auto(Locations) top = {0};
    if (!locations_find(visit, table, "", &top, error))
        return false;
    if (!top.directories->len || (table->origin.kind == TABLE_FILES && *table->origin.stem))
        return true;
    g_autoptr(MemoEntry) cached =
        metadata_of(visit, g_array_index(top.directories, Location, 0).directory, error);
    if (!cached)
        return false;
    const DirectoryMetadata *metadata = cached->value;
    /* A job stages its files at the table's top, whichever partitions it writes. */
    if (metadata->unfinished && directory_is_wanted(&table->rules, metadata->unfinished))
        snapshot->unfinished = g_strdup(metadata->unfinished);
    const Object *object = &metadata->schema;
    if (!object->key)
        return true;
    g_autoptr(GBytes) text = load_schema_file(visit, table, object, error);
    return text &&
           (directory_declare(snapshot, text, error) || store_blame(visit->catalog->store, object, error));
}

static bool list_location(const Visit *visit, void *data, size_t index, GError **error)
{
    const LocationListings *batch = data;
    return store_list(visit->catalog->store, batch->locations[index].directory, &batch->options,
                      &batch->listings[index], visit->cancel, error);
}

/* Takes a listing off what is left of the limits; false once they are used up. */
static bool reduce_limits(ListOptions *left, const Listing *listing)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < listing->objects->len; i++)
        bytes += g_array_index(listing->objects, Object, i).size;
    if (!listing->complete || (left->max_entries && listing->objects->len >= left->max_entries) ||
        (left->max_bytes && bytes >= left->max_bytes))
        return false;
    left->max_entries -= left->max_entries ? listing->objects->len : 0;
    left->max_bytes -= left->max_bytes ? bytes : 0;
    return true;
}

/* One attempt at a snapshot. */
typedef struct {
    const Visit *visit;
    const Table *table;
    const Producer *root; /* of which the table's directory is the root, or NULL */
    Snapshot *snapshot;
    bool needs_all; /* a producer can't choose from a partial listing */
} SnapshotDraft;

/* `objects` are the table's among those of the request. Leaves their elements zeroed. */
static bool add_sifted(SnapshotDraft *draft, const Partition *root, SiftRequest *request, GArray *objects,
                       GError **error)
{
    const DirectoryRules *rules = &draft->table->rules;
    g_auto(Sifted) sifted = {0};
    if (!sift_by_producer(draft->visit, request, &sifted, error))
        return false;
    draft->needs_all |= sifted.needs_all;
    if (sifted.needs_all)
        return true;
    sifted_describe(&sifted, draft->snapshot);
    request->objects = objects;
    request->own = NULL;
    return members_expand(draft->visit, rules, strlen(root->directory), objects, error) &&
           sift_other_files(draft->visit, request, &sifted, error) &&
           directory_add(draft->snapshot, rules, root, objects, sifted.choices, error);
}

static bool add_listing(SnapshotDraft *draft, const Location *location, Listing *listing, GError **error)
{
    const Table *table = draft->table;
    SiftRequest request = {
        table->public.settings, location->directory,
        listing->objects,       .partial = !listing->complete,
        .root = draft->root,    .table = table->origin.kind == TABLE_PRODUCED ? table->origin.stem : NULL};
    return add_sifted(draft, location->root, &request, listing->objects, error);
}

/* Lists a few locations at a time, and more as long as the limits allow. */
static bool add_locations(SnapshotDraft *draft, const GArray *locations, ListOptions left, GError **error)
{
    const Visit *visit = draft->visit;
    size_t most = 4 * (size_t)visit->width, count = left.max_entries || left.max_bytes ? 1 : most;
    bool going = true, added = true;
    for (size_t first = 0; first < locations->len && going && added;
         first += count, count = MIN(2 * count, most)) {
        count = MIN(count, locations->len - first);
        g_autofree Listing *listings = g_new0(Listing, count);
        LocationListings batch = {&g_array_index(locations, Location, first), left, listings};
        added = visit_each(visit, count, 0, list_location, &batch, error);
        for (size_t i = 0; i < count; i++) {
            if (added && going) {
                going = reduce_limits(&left, &listings[i]);
                draft->snapshot->complete = listings[i].complete && first + i + 1 == locations->len;
                added = add_listing(draft, &batch.locations[i], &listings[i], error);
            }
            listing_clear(&listings[i]);
        }
    }
    return added;
}

/* A manifest or marker has another stem than the files that it is about, so its producer sees the whole
 * level. */
static bool add_loose(SnapshotDraft *draft, const Partition *root, GError **error)
{
    const Table *table = draft->table;
    g_autoptr(MemoEntry) cached = loose_get(draft->visit, table->origin.directory, error);
    if (!cached)
        return false;
    const LooseFiles *loose = cached->value;
    g_autoptr(GArray) files = loose_objects(draft->visit, table, error);
    if (!files)
        return false;
    g_autofree bool *own = loose->sifted.producer ? loose_mask(loose, table->origin.stem) : NULL;
    SiftRequest request = {table->public.settings, table->origin.directory,
                           own ? ((const Listing *)loose->listing->value)->objects : files, .own = own};
    return add_sifted(draft, root, &request, files, error);
}

static bool fill(SnapshotDraft *draft, const Locations *locations, ListOptions limits, GError **error)
{
    const Table *table = draft->table;
    Snapshot *snapshot = draft->snapshot;
    snapshot->shares_directory = table->origin.kind != TABLE_DIRECTORY;
    if (table->origin.kind == TABLE_SERVICE)
        schema_add(&snapshot->partition_keys, ACCOUNT_KEY, (Type){.kind = TYPE_STRING});
    return declare(draft->visit, table, snapshot, error) &&
           (table->origin.kind == TABLE_FILES
                ? add_loose(draft, locations->roots->pdata[0], error)
                : add_locations(draft, locations->directories, limits, error)) &&
           settings_with_implied(table->public.settings, snapshot->implied, error);
}

bool plain_find_root(const Visit *visit, const Table *table, const Producer **root, GError **error)
{
    *root = NULL;
    if (table->origin.kind != TABLE_PRODUCED &&
        (table->origin.kind != TABLE_DIRECTORY || table->public.settings->no_producer))
        return true;
    g_autoptr(MemoEntry) metadata = metadata_of(visit, table->origin.directory, error);
    *root = metadata ? ((const DirectoryMetadata *)metadata->value)->producer : NULL;
    if (*root && ((*root)->root == ROOT_OF_PARTITIONS || (*root)->root == ROOT_OF_ACCOUNTS))
        *root = NULL;
    return metadata != NULL;
}

static int compare_in_feed(const void *one, const void *other, void *producer)
{
    g_auto(Buffer) first = {0}, second = {0};
    producer_append_order(producer, ((const TableObject *)one)->object.key, &first);
    producer_append_order(producer, ((const TableObject *)other)->object.key, &second);
    return sortkey_compare(&first, &second);
}

Snapshot *plain_snapshot(const Visit *visit, const Table *table, const char *path,
                         const SnapshotOptions *options, GError **error)
{
    Catalog *catalog = visit->catalog;
    g_auto(Locations) locations = {0};
    if (!locations_find_all(visit, table, path, &locations, error))
        return NULL;

    /* Whole shards aren't checked: there are many, and the recursive listing of each shows its log anyway. */
    bool whole_shards = table->origin.kind == TABLE_SHARDS && locations.depth <= SHARDS_LEVELS;
    if (!visit_each(visit, whole_shards ? 0 : locations.roots->len, 0, check_root, locations.roots->pdata,
                    error) ||
        (table->origin.kind == TABLE_PARTITIONS && !*path &&
         !locations_descend(visit, table, &locations, error)))
        return NULL;

    const Producer *root;
    if (!plain_find_root(visit, table, &root, error))
        return NULL;
    bool narrows = options->filter && !root && table->origin.kind != TABLE_FILES;
    if (narrows && !narrowing_apply(visit, table, options->filter, &locations, error))
        return NULL;
    const ListOptions all = {.recursive = true};
    ListOptions limits =
        root ? all : (ListOptions){true, options->max_objects, options->max_bytes, NULL, false};
    for (;;) {
        g_autoptr(Snapshot) snapshot = snapshot_new(catalog->store, table->origin.directory, NULL);
        snapshot->narrowed = narrows;
        SnapshotDraft draft = {visit, table, root, snapshot, false};
        if (!fill(&draft, &locations, limits, error))
            return NULL;
        /* The first keys of a change feed need not be its first objects. */
        bool is_feed = snapshot->producer && snapshot->producer->order;
        draft.needs_all |= is_feed && !snapshot->complete;
        if (!draft.needs_all && (snapshot->complete || snapshot->partitions->len)) {
            if (is_feed)
                g_array_sort_with_data(snapshot->objects, compare_in_feed, (void *)snapshot->producer);
            directory_seal(snapshot, &table->rules);
            return g_steal_pointer(&snapshot);
        }
        /* If only skipped objects were listed, list more, and without counting bytes that won't be read. */
        limits = all;
        limits.max_entries = draft.needs_all ? 0 : LIMIT_GROWTH * MAX(snapshot->objects->len, 1);
    }
}
