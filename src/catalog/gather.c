/* Recursive listings of a scope's places, put together as one snapshot. */
#include "catalog/gather.h"

#include "base/parallel.h"
#include "base/text.h"
#include "catalog/layout.h"
#include "catalog/listings.h"
#include "catalog/loose.h"
#include "catalog/places.h"
#include "catalog/remembered.h"
#include "catalog/shards.h"

#define LIMIT_GROWTH 8

typedef struct {
    const Visit *visit;
    const Place *places;
    ListOptions options;
    Listing *listings;
} Wave;

typedef struct {
    const Visit *visit;
    const GPtrArray *roots;
} RootCheck;

/* Iceberg keeps its files in data/, and Delta may spread its own over random prefixes of two characters. */
static bool may_hold_logged_files(const char *directory)
{
    g_autofree char *name = directory_last_name(directory);
    return g_str_equal(name, "data") || strlen(name) == 2;
}

/* A --layout, or a guess made before the first commit, can take a table format's root for a group. */
static bool check_ancestors(const Visit *visit, const char *directory, GError **error)
{
    if (!*directory)
        return true;
    g_autofree char *parent = layout_parent(directory);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Kept) kept =
        may_hold_logged_files(directory) ? listings_landmarks(visit, parent, &cause) : NULL;
    if (cause && !error_is(cause, ERROR_DENIED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (!kept || !((const Landmarks *)kept->value)->logged)
        return check_ancestors(visit, parent, error);
    g_autofree char *shown = text_printable(*parent ? parent : "the source", -1);
    return fail(error, ERROR_UNSUPPORTED,
                "%s is the root of an Iceberg or Delta table, so the files in it could hold deleted rows "
                "(mount that table itself, with --layout auto)",
                shown);
}

/* A log beside the partition that is read would not turn up in that partition's listing. */
static bool check_root(void *data, size_t index, G_GNUC_UNUSED unsigned worker, const Cancel *cancel,
                       GError **error)
{
    const RootCheck *check = data;
    const char *directory = ((const Partition *)check->roots->pdata[index])->directory;
    Visit visit = visit_with(check->visit, cancel);
    g_autoptr(Kept) kept = listings_landmarks(&visit, directory, error);
    if (!kept)
        return false;
    const Landmarks *landmarks = kept->value;
    if (landmarks->logged)
        return directory_refuse_inner_table(directory, error);
    if (landmarks->unread_log)
        return directory_refuse_log(landmarks->unread_log, error);
    return check_ancestors(&visit, directory, error);
}

static GBytes *load_schema_file(const Visit *visit, const Table *table, const Object *object, GError **error)
{
    Catalog *catalog = visit->catalog;
    g_auto(Buffer) fields = {0};
    digest_add_text(&fields, object->etag);
    digest_add_number(&fields, object->size);
    StoredProfile stored = {object->key, digest_of(&fields), NULL};
    g_autofree char *owner = remembered_peeks_owner(table);
    remembered_load(catalog->state, owner, &stored, 1);
    if (!stored.profile &&
        (stored.profile = input_load(catalog->store, object, LIMIT_RECORD, visit->cancel, error)))
        remembered_save(catalog->state, owner, &stored, 1);
    return stored.profile;
}

/* A group's _schema.json is not about the files that have a name of their own. Shards go by the first. */
static bool declare(const Visit *visit, const Table *table, Snapshot *snapshot, GError **error)
{
    g_auto(Places) top = {0};
    if (!places_find(visit, table, "", &top, error))
        return false;
    if (!top.places->len || (table->origin.kind == TABLE_FILES && *table->origin.stem))
        return true;
    g_autoptr(Kept) kept = listings_landmarks(visit, g_array_index(top.places, Place, 0).directory, error);
    if (!kept)
        return false;
    const Object *object = &((const Landmarks *)kept->value)->schema;
    if (!object->key)
        return true;
    g_autoptr(GBytes) text = load_schema_file(visit, table, object, error);
    return text &&
           (directory_declare(snapshot, text, error) || store_blame(visit->catalog->store, object, error));
}

static bool list_place(void *data, size_t index, G_GNUC_UNUSED unsigned worker, const Cancel *cancel,
                       GError **error)
{
    const Wave *wave = data;
    return store_list(wave->visit->catalog->store, wave->places[index].directory, &wave->options,
                      &wave->listings[index], cancel, error);
}

/* Takes a listing off what is left of the limits; false once they are used up. */
static bool spend(ListOptions *left, const Listing *listing)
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

/* Lists a few places at a time, and more as long as the limits allow. */
static bool add_places(const Visit *visit, const Table *table, const GArray *places, ListOptions left,
                       Snapshot *snapshot, GError **error)
{
    unsigned width = store_width(visit->catalog->store);
    size_t count = left.max_entries || left.max_bytes ? 1 : 4 * (size_t)width;
    bool going = true, added = true;
    for (size_t first = 0; first < places->len && going && added;
         first += count, count = MIN(2 * count, 4 * (size_t)width)) {
        count = MIN(count, places->len - first);
        g_autofree Listing *listings = g_new0(Listing, count);
        Wave wave = {visit, &g_array_index(places, Place, first), left, listings};
        added = parallel_for(count, width, list_place, &wave, visit->cancel, error);
        for (size_t i = 0; i < count; i++) {
            if (added && going) {
                going = spend(&left, &listings[i]);
                snapshot->complete = listings[i].complete && first + i + 1 == places->len;
                added =
                    directory_add(snapshot, &table->rules, wave.places[i].root, listings[i].objects, error);
            }
            listing_clear(&listings[i]);
        }
    }
    return added;
}

static bool add_objects(const Visit *visit, const Table *table, const Places *places, ListOptions limits,
                        Snapshot *snapshot, GError **error)
{
    if (table->origin.kind != TABLE_FILES)
        return add_places(visit, table, places->places, limits, snapshot, error);
    g_autoptr(GArray) files = loose_files(visit, table, error);
    return files && directory_add(snapshot, &table->rules, places->roots->pdata[0], files, error);
}

Snapshot *gather_snapshot(const Visit *visit, const Table *table, const char *path,
                          const SnapshotOptions *options, GError **error)
{
    Catalog *catalog = visit->catalog;
    g_auto(Places) places = {0};
    if (!places_find_all(visit, table, path, &places, error))
        return NULL;
    RootCheck check = {visit, places.roots};
    /* Whole shards are many, and their listings show their logs anyway. */
    bool whole_shards = table->origin.kind == TABLE_SHARDS && places.depth <= SHARDS_LEVELS;
    if (!parallel_for(whole_shards ? 0 : places.roots->len, store_width(catalog->store), check_root, &check,
                      visit->cancel, error) ||
        (table->origin.kind == TABLE_PARTITIONS && !*path && !places_descend(visit, table, &places, error)))
        return NULL;

    ListOptions limits = {true, options->max_objects, options->max_bytes, NULL};
    for (;;) {
        g_autoptr(Snapshot) snapshot = snapshot_new(catalog->store, table->origin.directory, NULL);
        snapshot->shares_directory = table->origin.kind != TABLE_DIRECTORY;
        if (!declare(visit, table, snapshot, error) ||
            !add_objects(visit, table, &places, limits, snapshot, error))
            return NULL;
        if (snapshot->complete || snapshot->partitions->len) {
            directory_seal(snapshot, &table->rules);
            return g_steal_pointer(&snapshot);
        }
        /* All so far are skipped, and their bytes won't be read. */
        limits = (ListOptions){true, LIMIT_GROWTH * MAX(snapshot->objects->len, 1), 0, NULL};
    }
}
