/* Checking that a named table still exists, going by the layout, the listings, and the on-delete and filter
 * settings. */
#include "catalog/presence.h"

#include "base/text.h"
#include "catalog/layout.h"
#include "catalog/listings.h"
#include "catalog/loose.h"
#include "catalog/partitions/locations.h"
#include "catalog/registry.h"
#include "catalog/shards.h"

#define PROBE_OBJECTS 100

static bool check_decision(const Visit *visit, const char *directory, bool group, bool *fits, GError **error)
{
    g_auto(LayoutDecision) decision = {0};
    if (!layout_decision(visit, directory, &decision, error))
        return false;
    *fits = decision.group == group || decision.failure;
    /* It may yet turn out to be a group, and must not be read as one table meanwhile. */
    if (error_is(decision.failure, ERROR_UNAVAILABLE))
        return fail_with(error, &decision.failure);
    return true;
}

/* From the top down, so that nothing inside a table is ever decided. */
static bool check_groups(const Visit *visit, const char *group, bool *fits, GError **error)
{
    g_autofree char *parent = layout_parent(group);
    return (!*group || check_groups(visit, parent, fits, error)) &&
           (!*fits || check_decision(visit, group, true, fits, error));
}

static bool check_layout(const Visit *visit, const TableOrigin *origin, bool *fits, GError **error)
{
    *fits = !shards_claim(visit->catalog, origin->directory);
    if (origin->kind == TABLE_SHARDS)
        return true;
    bool whole = origin->kind == TABLE_DIRECTORY;
    return ((whole && !*origin->directory) || check_groups(visit, origin->home, fits, error)) &&
           (!*fits || !whole || check_decision(visit, origin->directory, false, fits, error));
}

/* Whether the listings still show the table's directory or files. */
static bool check_listed(const Visit *visit, const Table *table, bool *listed, GError **error)
{
    const TableOrigin *origin = &table->origin;
    if (origin->kind == TABLE_DIRECTORY && *origin->directory) {
        g_autoptr(MemoEntry) level = listings_level(visit, origin->home, error);
        const GPtrArray *directories = level ? ((const Listing *)level->value)->directories : NULL;
        *listed =
            directories && directories->len &&
            bsearch(&origin->directory, directories->pdata, directories->len, sizeof(char *), text_compare);
        return level != NULL;
    }
    *listed = false;
    if (origin->kind == TABLE_FILES) {
        g_autoptr(GArray) files = loose_files(visit, table, error);
        for (size_t i = 0; files && i < files->len && !*listed; i++)
            *listed = !directory_object_junk(&g_array_index(files, Object, i), strlen(origin->directory));
        return files != NULL;
    }
    if (origin->kind == TABLE_DIRECTORY) {
        *listed = true; /* the source */
        return true;
    }
    g_auto(Locations) locations = {0};
    if (!locations_find(visit, table, "", &locations, error) ||
        (origin->kind == TABLE_PARTITIONS && !locations_descend(visit, table, &locations, error)))
        return false;
    *listed = locations.directories->len > 0;
    return true;
}

/* The value is non-NULL if the directory holds more than markers and empty directories. */
static bool make_occupied(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    g_auto(Listing) listing = {0};
    ListOptions options = {.recursive = true, .max_entries = PROBE_OBJECTS};
    if (!store_list(visit->catalog->store, request->directory, &options, &listing, visit->cancel, error))
        return false;
    bool occupied = !listing.complete;
    for (size_t i = 0; i < listing.objects->len && !occupied; i++) {
        const Object *object = &g_array_index(listing.objects, Object, i);
        occupied = !directory_object_junk(object, strlen(request->directory)) ||
                   g_str_has_suffix(object->key, SCHEMA_FILE) ||
                   (object->size && strstr(object->key, "_delta_log/"));
    }
    made->value = occupied ? g_strdup("") : NULL;
    return true;
}

/* A table that can't be listed is not known to be gone. */
static bool check_occupied(const Visit *visit, const Table *table, bool *occupied, GError **error)
{
    static const MemoKind kind = {"occupied", make_occupied, g_free};
    MemoRequest request = {.kind = &kind, .directory = table->origin.directory};
    g_autoptr(MemoEntry) cached = visit_get(visit->catalog->listings, visit, &request, NULL);
    *occupied = !cached || cached->value;
    return cancel_check(visit->cancel, error);
}

/* Whether include and exclude leave anything of a table. */
static bool check_wanted(const Visit *visit, const Table *table, bool *wanted, GError **error)
{
    const DirectoryRules *rules = &table->rules;
    *wanted = directory_is_wanted(rules, table->origin.directory);
    if (!*wanted || table->origin.kind != TABLE_FILES || (!rules->include && !rules->exclude))
        return true;
    g_autoptr(GArray) files = loose_files(visit, table, error);
    if (!files)
        return false;
    *wanted = !files->len;
    for (size_t i = 0; i < files->len && !*wanted; i++)
        *wanted = !directory_filter_object(rules, &g_array_index(files, Object, i));
    return true;
}

bool presence_check(const Visit *visit, Table *table, bool *shown, GError **error)
{
    Catalog *catalog = visit->catalog;
    bool drops = table->public.settings->drop_on_delete, whole = table->origin.kind == TABLE_DIRECTORY;
    bool fits, listed = true;
    *shown = false;
    if (!check_layout(visit, &table->origin, &fits, error) ||
        (fits && (drops || !table->remembered) && !check_listed(visit, table, &listed, error)))
        return false;
    if (!listed && table->remembered) {
        registry_forget(catalog->registry, table);
        if (whole)
            layout_forget(catalog, table->origin.directory);
    }
    if (!fits || !listed) {
        registry_remove(catalog->registry, table);
        return true;
    }
    bool occupied = true;
    if (drops && whole && !check_occupied(visit, table, &occupied, error))
        return false;
    if (!occupied)
        registry_forget(catalog->registry, table);
    return !occupied || check_wanted(visit, table, shown, error);
}
