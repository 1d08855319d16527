/* Describing what a scope holds, and saving that under its id. */
#include "tree/recording.h"

/* An object in which a selection finds no row is left out, since another run may not even open it. */
static RecordedSnapshot *describe_view(const View *view)
{
    const Scope *scope = &view->scope;
    RecordedSnapshot *snapshot =
        recorded_snapshot_new(scope->partition, scope->selection ? scope->selection->path : "",
                              &scope->table->settings->content, view_stored_columns(view));
    g_autofree Digest *readings = view_row_digests(view, NULL);
    for (size_t i = 0; i < view->object_count; i++)
        if (!scope->selection || view->objects[i].rows)
            recorded_add_entry(snapshot, view->snapshot, view->objects[i].entry, readings[i]);
    recorded_snapshot_sort(snapshot);
    recorded_assign_id(snapshot, &view->schema);
    return snapshot;
}

/* Footers tell how objects read, unless the types also rest on their values, or a selection must count rows.
 */
static View *view_for_snapshot(Tree *tree, const Scope *scope, const Cancel *cancel, GError **error)
{
    if (!scope->selection) {
        g_autoptr(View) view = tree_view(tree, scope, (ViewOptions){.depth = VIEW_TYPED}, cancel, error);
        if (!view || view->exact)
            return g_steal_pointer(&view);
    }
    return tree_view(tree, scope, (ViewOptions){.depth = VIEW_CHECKED}, cancel, error);
}

RecordedSnapshot *recording_describe(Tree *tree, const Scope *scope, bool logged, Snapshot **listing,
                                     const Cancel *cancel, GError **error)
{
    const TableSettings *settings = scope->table->settings;
    g_autoptr(View) view = NULL;
    g_autoptr(Snapshot) objects = NULL;
    if (logged && !settings->key)
        objects = catalog_snapshot(tree->catalog, scope, &(SnapshotOptions){0}, cancel, error);
    else if ((view = view_for_snapshot(tree, scope, cancel, error)))
        objects = snapshot_ref(view->snapshot);
    if (!objects)
        return NULL;
    if (listing)
        *listing = snapshot_ref(objects);
    return view ? describe_view(view) : recorded_from_listing(objects, scope->partition, settings);
}

Scope recording_scope(Scope scope, bool logged)
{
    if (logged || scope.table->settings->key) {
        scope.partition = "";
        scope.selection = NULL;
    }
    return scope;
}

/* A recorded commit outlives its log. If its id is taken by other objects, as when
 * a Delta table has been dropped and begun again, it gets a suffix. */
static char *record_commit(Tree *tree, const Scope *scope, const Cancel *cancel, GError **error)
{
    Scope whole = recording_scope(*scope, true);
    g_autoptr(Snapshot) listing = NULL;
    g_autoptr(RecordedSnapshot) snapshot = recording_describe(tree, &whole, true, &listing, cancel, error);
    if (!snapshot)
        return NULL;
    g_autofree char *id = recorded_commit_id(listing, whole.table->settings, false);
    g_autoptr(RecordedSnapshot) known = catalog_load_recorded(tree->catalog, whole.table, id);
    Digest own = recorded_snapshot_digest(snapshot), other = known ? recorded_snapshot_digest(known) : own;
    g_autofree char *unique = recorded_commit_id(listing, whole.table->settings, !digest_equal(&own, &other));
    snapshot->id = g_string_chunk_insert(snapshot->text, unique);
    return catalog_record(tree->catalog, whole.table, snapshot, error) ? g_steal_pointer(&unique) : NULL;
}

char *recording_take(Tree *tree, const Scope *scope, const Cancel *cancel, GError **error)
{
    if (!scope->versioned && !*scope->snapshot_id)
        catalog_expire(tree->catalog, scope->table);
    bool logged;
    if (!catalog_keeps_log(tree->catalog, scope->table, &logged, cancel, error))
        return NULL;
    if (logged)
        return record_commit(tree, scope, cancel, error);
    if (*scope->snapshot_id)
        return g_strdup(scope->snapshot_id);
    Scope own = recording_scope(*scope, false);
    g_autoptr(RecordedSnapshot) snapshot = recording_describe(tree, &own, false, NULL, cancel, error);
    return snapshot && catalog_record(tree->catalog, scope->table, snapshot, error) ? g_strdup(snapshot->id)
                                                                                    : NULL;
}

/* For part of a keyed table, whose snapshot is the whole table's. That is listed apart, so it must be checked
 * against the view. */
static char *pin_whole_table(Tree *tree, const View *view, const char *own_id, const Cancel *cancel,
                             GError **error)
{
    Scope whole = recording_scope(view->scope, false), pinned = view->scope;
    g_autoptr(RecordedSnapshot) table = recording_describe(tree, &whole, false, NULL, cancel, error);
    if (!table)
        return NULL;
    catalog_record(tree->catalog, whole.table, table, NULL);
    g_strlcpy(pinned.snapshot_id, table->id, sizeof pinned.snapshot_id);
    g_autoptr(RecordedSnapshot) part = recording_describe(tree, &pinned, false, NULL, cancel, error);
    if (part && g_str_equal(part->id, own_id))
        return g_strdup(table->id);
    if (part)
        error_set(error, ERROR_CHANGED, "the table changed while its snapshot was being taken");
    return NULL;
}

char *recording_pin(Tree *tree, const View *view, const Cancel *cancel, GError **error)
{
    const Scope *scope = &view->scope;
    if (snapshot_has_log(view->snapshot))
        return recorded_commit_id(view->snapshot, scope->table->settings, false);
    g_autoptr(RecordedSnapshot) snapshot = describe_view(view);
    if (scope->table->settings->key && (*scope->partition || scope->selection))
        return pin_whole_table(tree, view, snapshot->id, cancel, error);
    catalog_record(tree->catalog, scope->table, snapshot, NULL);
    return g_strdup(snapshot->id);
}
