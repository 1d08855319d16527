/* Opening and closing a catalog, expiring its listings, and reaching what the state has of a table. */
#include "catalog/catalog.h"

#include "catalog/layout.h"
#include "catalog/registry.h"
#include "state/columns.h"
#include "store/outer.h"
#include "table/file_name.h"

#define DEFAULT_MEMORY (64 * MIB)

/* Names depend on the layout and the default schema, so each choice of those has a file of its own. */
static char *state_name(const Catalog *catalog)
{
    g_auto(Buffer) fields = {0};
    digest_add_text(&fields, store_info(catalog->store)->identity);
    digest_add_number(&fields, catalog->layout);
    digest_add_text(&fields, catalog->schema);
    Digest digest = digest_of(&fields);
    char text[DIGEST_TEXT_SIZE];
    digest_format(&digest, text);
    return g_strconcat("catalog-", text, NULL);
}

Catalog *catalog_open(Store *store, const Settings *settings, const CatalogOptions *options, GError **error)
{
    if (options->schema && !file_name_fits_schema(options->schema))
        return fail_null(error, ERROR_USAGE,
                         "--schema must be a directory name that doesn't start with a dot");
    size_t memory = options->memory ? options->memory : DEFAULT_MEMORY;
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){.store = store,
                         .outer = outer_open(store),
                         .settings = settings,
                         .layout = options->layout,
                         .ttl = options->ttl,
                         .schema = file_name_of(options->schema ? options->schema : store_info(store)->name),
                         .listings = memo_new(memory / 2),
                         .snapshots = memo_new(memory / 2),
                         .unpacker = {store, NULL, memo_new(0)},
                         .decisions = decisions_new(),
                         .registry = registry_new(catalog)};
    g_autofree char *name = state_name(catalog);
    catalog->state = state_new(options->state_directory, name);
    return catalog;
}

void catalog_close(Catalog *catalog)
{
    memo_free(catalog->snapshots);
    memo_free(catalog->listings);
    memo_free(catalog->unpacker.turns);
    registry_free(catalog->registry);
    decisions_free(catalog->decisions);
    state_free(catalog->state);
    store_close(catalog->outer);
    g_free(catalog->schema);
    g_free(catalog);
}

void catalog_use_cache(Catalog *catalog, Cache *cache)
{
    catalog->unpacker.cache = cache;
}

void catalog_expire(Catalog *catalog, CatalogTable *table)
{
    memo_forget(catalog->listings, table ? table->directory : "");
    memo_forget(catalog->snapshots, table ? table->directory : "");
}

State *catalog_state(Catalog *catalog)
{
    return catalog->state;
}

static const char *owner_of(const CatalogTable *table)
{
    return ((const Table *)table)->id;
}

void catalog_load_profiles(Catalog *catalog, CatalogTable *table, StoredProfile *profiles, size_t count)
{
    state_load_profiles(catalog->state, owner_of(table), &table->settings->content, profiles, count);
}

void catalog_save_profiles(Catalog *catalog, CatalogTable *table, const StoredProfile *profiles, size_t count)
{
    state_save_profiles(catalog->state, owner_of(table), &table->settings->content, profiles, count);
}

void catalog_prune_profiles(Catalog *catalog, CatalogTable *table, const Snapshot *snapshot, size_t in_use)
{
    if (in_use && in_use == state_count_profiles(catalog->state, owner_of(table)))
        return;
    g_autoptr(GHashTable) live = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < snapshot->objects->len; i++)
        g_hash_table_add(live, snapshot_object(snapshot, i)->object.key);
    g_autofree char *heads = table_heads_owner((const Table *)table);
    state_prune_profiles(catalog->state, owner_of(table), &table->settings->content, live);
    state_prune_profiles(catalog->state, heads, &table->settings->content, live);
}

char *catalog_load_columns(Catalog *catalog, CatalogTable *table)
{
    return state_load_columns(catalog->state, owner_of(table), &table->settings->shape);
}

bool catalog_save_columns(Catalog *catalog, CatalogTable *table, const char *previous, const char *columns,
                          const char *change)
{
    return state_save_columns(catalog->state, owner_of(table), &table->settings->shape, previous, columns,
                              change);
}

GPtrArray *catalog_history(Catalog *catalog, CatalogTable *table)
{
    return state_column_history(catalog->state, owner_of(table));
}
