/* Naming scopes, and reaching the snapshots that have been recorded of them. */
#include "catalog/scope.h"

#include "catalog/context.h"
#include "state/columns.h"

char *scope_path(const Scope *scope)
{
    g_autofree char *version =
        scope->versioned ? g_strdup_printf("@%" G_GINT64_FORMAT, scope->version) : g_strdup("");
    return g_strconcat(scope->table->schema, "/", scope->table->name, version, *scope->snapshot_id ? "#" : "",
                       scope->snapshot_id, *scope->partition ? "/" : "", scope->partition,
                       scope->selection ? "/" : "", scope->selection ? scope->selection->path : "", NULL);
}

bool scope_has_object(const Scope *scope, const TableObject *entry)
{
    return partition_path_within(entry->partition->path, scope->partition) &&
           selection_has_object(scope->selection, entry->object.key);
}

RecordedSnapshot *catalog_load_recorded(Catalog *catalog, CatalogTable *table, const char *id)
{
    return recorded_load(catalog->state, catalog->snapshots, ((const Table *)table)->id, id);
}

bool catalog_record(Catalog *catalog, CatalogTable *table, const RecordedSnapshot *snapshot, GError **error)
{
    return recorded_save(catalog->state, ((const Table *)table)->id, snapshot, error);
}

char *catalog_scope_columns(Catalog *catalog, const Scope *scope)
{
    g_autoptr(RecordedSnapshot) recorded =
        *scope->snapshot_id ? catalog_load_recorded(catalog, scope->table, scope->snapshot_id) : NULL;
    return recorded ? g_strdup(recorded->columns)
                    : state_load_columns(catalog->state, ((const Table *)scope->table)->id,
                                         &scope->table->settings->shape);
}
