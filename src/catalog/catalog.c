/* A catalog's life, and its notes. */
#include "base/text.h"
#include "catalog/discovery.h"
#include "catalog/layout.h"
#include "catalog/registry.h"
#include "catalog/standing.h"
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
    if (options->schema && !file_name_fits_schema(options->schema)) {
        error_set(error, ERROR_USAGE, "--schema must be a directory name that doesn't start with a dot");
        return NULL;
    }
    size_t memory = options->memory ? options->memory : DEFAULT_MEMORY;
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){.store = store,
                         .settings = settings,
                         .layout = options->layout,
                         .ttl = options->ttl,
                         .schema = file_name_of(options->schema ? options->schema : store_info(store)->name),
                         .listings = memo_new(memory / 2),
                         .snapshots = memo_new(memory / 2),
                         .verdicts = verdicts_new(),
                         .registry = registry_new(catalog)};
    g_autofree char *name = state_name(catalog);
    catalog->state = state_new(options->state_directory, name);
    return catalog;
}

void catalog_close(Catalog *catalog)
{
    memo_free(catalog->snapshots);
    memo_free(catalog->listings);
    registry_free(catalog->registry);
    verdicts_free(catalog->verdicts);
    state_free(catalog->state);
    g_free(catalog->schema);
    g_free(catalog);
}

Visit catalog_visit(Catalog *catalog, bool fresh, const Cancel *cancel)
{
    int64_t trusted = fresh ? 0 : (int64_t)catalog->ttl * G_USEC_PER_SEC;
    int64_t now = g_get_monotonic_time();
    return (Visit){catalog, cancel, now, now - trusted, !trusted, NULL};
}

void catalog_expire(Catalog *catalog, CatalogTable *table)
{
    memo_expire(catalog->listings, table ? table->directory : "");
    memo_expire(catalog->snapshots, table ? table->directory : "");
}

#define note(notes, ...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))

static bool note_verdict(const Visit *visit, const char *directory, GPtrArray *notes, GError **error)
{
    g_auto(Verdict) verdict = {0};
    if (!layout_verdict(visit, directory, &verdict, error))
        return false;
    const char *subject = *directory ? directory : "The source";
    if (verdict.trouble)
        note(notes, "%s can't be looked at: %s.", subject, verdict.trouble->message);
    else if (verdict.reason && (*directory || !verdict.group))
        note(notes, "%s is taken for %s, because %s.", subject,
             verdict.group ? "a group of tables" : "a table", verdict.reason);
    return true;
}

static void note_names(const Catalog *catalog, const Table *table, GPtrArray *notes)
{
    const Origin *origin = &table->origin;
    const char *group = *origin->directory ? origin->directory : "the source";
    if (origin->kind == TABLE_FILES && *origin->stem)
        note(notes, "The table is the loose files in %s whose names have the stem %s.", group, origin->stem);
    else if (origin->kind == TABLE_FILES)
        note(notes, "The table is the loose files in %s that have no name of their own.", group);
    else if (origin->kind == TABLE_PARTITIONS)
        note(notes, "The table is the partition-like directories in %s.", group);
    else if (origin->kind == TABLE_SHARDS)
        note(notes, "The table merges the shards that [shards %s] picks.", table->public.schema);

    g_autofree char *name = survey_name(catalog, origin);
    if (!g_str_equal(name, table->public.name))
        note(notes, "It is called %s, because another table is called %s.", table->public.name, name);
    g_autofree char *schema = origin->kind == TABLE_SHARDS ? NULL : layout_schema_name(catalog, origin->home);
    if (schema && !g_str_equal(schema, table->public.schema))
        note(notes, "Its schema is called %s, because another is called %s.", table->public.schema, schema);
}

static GPtrArray *table_notes(const Visit *visit, const Table *table, GError **error)
{
    const Origin *origin = &table->origin;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    if (origin->kind != TABLE_SHARDS && *origin->home && !note_verdict(visit, origin->home, notes, error))
        return NULL;
    if (origin->kind == TABLE_DIRECTORY && !note_verdict(visit, origin->directory, notes, error))
        return NULL;
    note_names(visit->catalog, table, notes);
    return g_steal_pointer(&notes);
}

static GPtrArray *source_notes(const Visit *visit, GError **error)
{
    GPtrArray *notes = discovery_notes(visit, error);
    if (!notes)
        return NULL;
    g_autoptr(GPtrArray) tables = registry_tables(visit->catalog->registry, NULL);
    GPtrArray *hidden = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        g_ptr_array_add(paths, g_strconcat(table->public.schema, "/", table->public.name, NULL));
        bool shown;
        if (standing_check(visit, table, &shown, NULL) && !shown)
            note(hidden, "%s/%s is not shown: it has no objects, or include and exclude leave it none.",
                 table->public.schema, table->public.name);
    }
    g_ptr_array_sort(hidden, catalog_compare_names);
    g_ptr_array_extend_and_steal(notes, hidden);
    g_autoptr(GPtrArray) unmatched = settings_unmatched(visit->catalog->settings, paths);
    for (size_t i = 0; i < unmatched->len; i++)
        note(notes, "The settings of [table %s] match no table.", (const char *)unmatched->pdata[i]);
    return notes;
}

GPtrArray *catalog_notes(Catalog *catalog, CatalogTable *table, const Cancel *cancel, GError **error)
{
    Visit visit = catalog_visit(catalog, false, cancel);
    GPtrArray *notes = table ? table_notes(&visit, (const Table *)table, error) : source_notes(&visit, error);
    for (size_t i = 0; notes && i < notes->len; i++) {
        g_autofree char *raw = notes->pdata[i];
        notes->pdata[i] = text_printable(raw, -1);
    }
    return notes;
}
