/* The sentences of report.txt on how tables were found and named, and on what was left out. */
#include "catalog/notes.h"

#include "base/arrays.h"
#include "base/text.h"
#include "catalog/discovery.h"
#include "catalog/group.h"
#include "catalog/layout.h"
#include "catalog/presence.h"
#include "catalog/registry.h"

#define note(notes, ...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))

static bool note_decision(const Visit *visit, const char *directory, GPtrArray *notes, GError **error)
{
    g_auto(LayoutDecision) decision = {0};
    if (!layout_decision(visit, directory, &decision, error))
        return false;
    const char *subject = *directory ? directory : "The source";
    if (decision.failure)
        note(notes, "%s can't be looked at: %s.", subject, decision.failure->message);
    else if (decision.reason && (*directory || !decision.group))
        note(notes, "%s is taken for %s, because %s.", subject,
             decision.group ? "a group of tables" : "a table", decision.reason);
    return true;
}

static void note_names(const Catalog *catalog, const Table *table, GPtrArray *notes)
{
    const TableOrigin *origin = &table->origin;
    const char *group = *origin->directory ? origin->directory : "the source";
    if (origin->kind == TABLE_FILES && *origin->stem)
        note(notes, "The table is the loose files in %s whose names have the stem %s.", group, origin->stem);
    else if (origin->kind == TABLE_FILES)
        note(notes, "The table is the loose files in %s that have no name of their own.", group);
    else if (origin->kind == TABLE_PARTITIONS)
        note(notes, "The table is the partition-like directories in %s.", group);
    else if (origin->kind == TABLE_PRODUCED)
        note(notes, "The table is what the manifests in %s list for %s.", group, origin->stem);
    else if (origin->kind == TABLE_SERVICE)
        note(notes, "The table merges the directory %s of each account in %s.", origin->stem, group);
    else if (origin->kind == TABLE_SHARDS)
        note(notes, "The table merges the shards that [shards %s] picks.", table->public.schema);

    g_autofree char *name = group_table_name(catalog, origin);
    if (!g_str_equal(name, table->public.name))
        note(notes, "It is called %s, because another table is called %s.", table->public.name, name);
    g_autofree char *schema = origin->kind == TABLE_SHARDS ? NULL : layout_schema_name(catalog, origin->home);
    if (schema && !g_str_equal(schema, table->public.schema))
        note(notes, "Its schema is called %s, because another is called %s.", table->public.schema, schema);
}

static GPtrArray *table_notes(const Visit *visit, const Table *table, GError **error)
{
    const TableOrigin *origin = &table->origin;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    if (origin->kind != TABLE_SHARDS && *origin->home && !note_decision(visit, origin->home, notes, error))
        return NULL;
    if (origin->kind == TABLE_DIRECTORY && !note_decision(visit, origin->directory, notes, error))
        return NULL;
    note_names(visit->catalog, table, notes);
    return g_steal_pointer(&notes);
}

static void note_idle_sections(const Settings *settings, const GPtrArray *tables, GPtrArray *notes)
{
    g_autoptr(GPtrArray) globs = settings_object_globs(settings);
    for (size_t i = 0; i < globs->len; i++) {
        bool reaches = false;
        for (size_t j = 0; !reaches && j < tables->len; j++)
            reaches =
                directory_glob_reaches(globs->pdata[i], ((const Table *)tables->pdata[j])->origin.directory);
        if (!reaches)
            note(notes, "The settings of [objects %s] match no table's objects.",
                 (const char *)globs->pdata[i]);
    }
}

/* The globs of the [table] sections that match none of the tables found so far, hidden ones included. */
static GPtrArray *unmatched_sections(Catalog *catalog)
{
    g_autoptr(GPtrArray) tables = registry_tables(catalog->registry, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        g_ptr_array_add(paths, g_strconcat(table->public.schema, "/", table->public.name, NULL));
    }
    return settings_unmatched(catalog->settings, paths);
}

/* Finds the tables that it could match. */
static bool find_matches(Catalog *catalog, const char *glob, const Cancel *cancel, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(glob, "/", 2);
    g_autoptr(GError) cause = NULL;
    bool wild = strpbrk(glob, "*?[");
    Visit visit = catalog_visit(catalog, false, cancel);
    G_GNUC_UNUSED g_autoptr(GPtrArray) notes = wild ? discovery_notes(&visit, &cause) : NULL;
    if (!wild)
        catalog_find_table(catalog, parts[0], parts[1], cancel, &cause);
    return !cause || error_is(cause, ERROR_NOT_FOUND) || fail_with(error, &cause);
}

bool catalog_check_sections(Catalog *catalog, const CatalogTable *table, const Cancel *cancel, GError **error)
{
    g_autoptr(GPtrArray) globs = settings_near_misses(catalog->settings, table->schema, table->name);
    for (size_t i = 0; i < globs->len; i++) {
        if (!find_matches(catalog, globs->pdata[i], cancel, error))
            return false;
        g_autoptr(GPtrArray) unmatched = unmatched_sections(catalog);
        if (array_has_text(unmatched, globs->pdata[i]))
            return settings_refuse_near_miss(globs->pdata[i], table->schema, table->name, error);
    }
    return true;
}

static GPtrArray *source_notes(const Visit *visit, GError **error)
{
    GPtrArray *notes = discovery_notes(visit, error);
    if (!notes)
        return NULL;
    g_autoptr(GPtrArray) tables = registry_tables(visit->catalog->registry, NULL);
    GPtrArray *hidden = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        bool shown;
        if (presence_check(visit, table, &shown, NULL) && !shown)
            note(hidden, "%s/%s is not shown: it has no objects, or include and exclude leave it none.",
                 table->public.schema, table->public.name);
    }
    g_ptr_array_sort(hidden, text_compare);
    g_ptr_array_extend_and_steal(notes, hidden);
    g_autoptr(GPtrArray) unmatched = unmatched_sections(visit->catalog);
    for (size_t i = 0; i < unmatched->len; i++)
        note(notes, "The settings of [table %s] match no table.", (const char *)unmatched->pdata[i]);
    note_idle_sections(visit->catalog->settings, tables, notes);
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
