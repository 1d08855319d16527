/* Finding snapshots by id, and selecting what differs between two of them. */
#include "tree/versions.h"

#include "tree/appended.h"
#include "tree/changes.h"
#include "tree/recording.h"

void snapshot_path_clear(SnapshotPath *path)
{
    g_free(path->id);
    g_free(path->partition);
    g_free(path->older);
    g_clear_pointer(&path->selection, selection_unref);
    g_clear_pointer(&path->removed, g_ptr_array_unref);
    g_clear_pointer(&path->partitions, g_ptr_array_unref);
}

char *versions_directory_name(const TableVersion *version)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(MAX(version->millis, 0) / 1000);
    g_autofree char *text = time ? g_date_time_format(time, "%Y-%m-%dT%H-%M-%S") : g_strdup("unknown");
    return g_strdup_printf("%s.%03dZ_%" G_GINT64_FORMAT, text, (int)(MAX(version->millis, 0) % 1000),
                           version->id);
}

static bool refuse_id(const Scope *scope, const char *id, GError **error)
{
    return fail(
        error, ERROR_NOT_FOUND,
        "%s/%s%s%s has no snapshot %s: it is neither the current one nor recorded in this --state-dir",
        scope->table->schema, scope->table->name, *scope->partition ? "/" : "", scope->partition, id);
}

static bool find_in_log(Tree *tree, const char *name, int64_t commit, Scope *scope, const Cancel *cancel,
                        GError **error)
{
    g_autoptr(GArray) versions = catalog_versions(tree->catalog, scope->table, cancel, error);
    for (size_t i = 0; versions && i < versions->len; i++) {
        const TableVersion *version = &g_array_index(versions, TableVersion, i);
        g_autofree char *own = version->id == commit ? versions_directory_name(version) : NULL;
        if (own && (!strchr(name, '_') || g_str_equal(own, name))) {
            scope->versioned = true;
            scope->version = commit;
            return true;
        }
    }
    return versions && refuse_id(scope, name, error);
}

/* An id with a suffix is the commit under the current settings or, after a change of schema that made no
 * commit, the table as it is. */
static bool find_marked_commit(Tree *tree, const char *id, int64_t commit, Scope *scope, const Cancel *cancel,
                               GError **error)
{
    Scope whole = {.table = scope->table, .partition = "", .version = commit};
    g_strlcpy(whole.snapshot_id, id, sizeof whole.snapshot_id);
    for (int attempt = 0; attempt < 2; attempt++) {
        whole.versioned = attempt == 0;
        g_autoptr(GError) cause = NULL;
        g_autoptr(Snapshot) listing =
            catalog_snapshot(tree->catalog, &whole, &(SnapshotOptions){0}, cancel, &cause);
        if (listing) {
            whole.partition = scope->partition;
            whole.selection = scope->selection;
            *scope = whole;
            return true;
        }
        if (!error_is(cause, ERROR_NOT_FOUND))
            return fail_with(error, &cause);
    }
    return refuse_id(scope, id, error);
}

/* The id in a name that may begin with the commit's time. */
static const char *id_in(const char *name)
{
    const char *underscore = strrchr(name, '_');
    return underscore ? underscore + 1 : name;
}

static bool find_commit(Tree *tree, const char *name, Scope *scope, const Cancel *cancel, GError **error)
{
    int64_t commit;
    bool marked;
    if (!recorded_parse_commit_id(id_in(name), &commit, &marked) || (marked && id_in(name) != name))
        return refuse_id(scope, name, error);
    return (marked ? find_marked_commit : find_in_log)(tree, name, commit, scope, cancel, error);
}

static bool covers(const RecordedSnapshot *snapshot, const char *partition, const Selection *selection)
{
    return partition_path_within(partition, snapshot->partition) &&
           g_str_equal(snapshot->selection, selection ? selection->path : "");
}

/* One that isn't recorded may be what the table holds now, which versions_resolve finds out. */
static bool find_plain(Tree *tree, const char *id, Scope *scope, const Cancel *cancel, GError **error)
{
    const TableSettings *settings = scope->table->settings;
    Scope own = recording_scope(*scope, false);
    g_autoptr(RecordedSnapshot) snapshot = catalog_load_recorded(tree->catalog, scope->table, id);
    if (snapshot && !digest_equal(&snapshot->settings, &settings->content))
        return fail(error, ERROR_NOT_FOUND, "snapshot %s was recorded under other settings", id);
    if (snapshot && !covers(snapshot, own.partition, own.selection))
        return fail(error, ERROR_NOT_FOUND, "snapshot %s was recorded for another part of the table", id);
    if (snapshot)
        g_strlcpy(scope->snapshot_id, id, sizeof scope->snapshot_id);
    if (snapshot || own.selection)
        return true;
    g_autoptr(Snapshot) listing = catalog_snapshot(tree->catalog, &own, &(SnapshotOptions){0}, cancel, error);
    if (!listing)
        return false;
    g_autoptr(RecordedSnapshot) current = recorded_from_listing(listing, own.partition, settings);
    return recorded_has_objects_of_id(current, id) || refuse_id(scope, id, error);
}

/* The id may be newer than the listings, if another process gave it. */
static bool find_snapshot(Tree *tree, const char *name, bool logged, Scope *scope, const Cancel *cancel,
                          GError **error)
{
    if (logged ? !g_ascii_isdigit(name[*name == '-']) : !recorded_is_plain_id(name))
        return refuse_id(scope, name, error);
    g_autoptr(GError) cause = NULL;
    if ((logged ? find_commit : find_plain)(tree, name, scope, cancel, &cause))
        return true;
    if (!error_is(cause, ERROR_NOT_FOUND))
        return fail_with(error, &cause);
    catalog_expire(tree->catalog, scope->table);
    return (logged ? find_commit : find_plain)(tree, name, scope, cancel, error);
}

bool versions_enter_snapshot(Tree *tree, const char *name, Scope *scope, SnapshotPath *path,
                             const Cancel *cancel, GError **error)
{
    if (!catalog_keeps_log(tree->catalog, scope->table, &path->logged, cancel, error) ||
        !find_snapshot(tree, name, path->logged, scope, cancel, error))
        return false;
    path->id = g_strdup(id_in(name));
    Scope own = recording_scope(*scope, path->logged);
    path->partition = g_strdup(own.partition);
    path->selection = own.selection ? selection_ref(own.selection) : NULL;
    return true;
}

/* NULL unless OLD is recorded, and has all that the scope has. */
static RecordedSnapshot *load_older(Tree *tree, const char *id, const Scope *scope, const SnapshotPath *path)
{
    g_autoptr(RecordedSnapshot) older = catalog_load_recorded(tree->catalog, scope->table, id);
    return older && covers(older, scope->partition, path->selection) ? g_steal_pointer(&older) : NULL;
}

bool versions_enter_older(Tree *tree, const char *name, Scope *scope, SnapshotPath *path,
                          const Cancel *cancel, GError **error)
{
    g_autoptr(RecordedSnapshot) recorded = load_older(tree, name, scope, path);
    Scope older = {.table = scope->table, .partition = ""};
    if (!recorded && !g_str_equal(name, path->id) &&
        !(path->logged ? find_snapshot(tree, name, true, &older, cancel, error)
                       : refuse_id(scope, name, error)))
        return false;
    path->older = g_strdup(id_in(name));
    g_autofree char *step = g_strconcat(path->changes ? CHANGES_DIRECTORY : SINCE_DIRECTORY, "/", name, NULL);
    g_autoptr(Selection) outer = scope->selection;
    scope->selection = selection_new(outer, step);
    if (path->changes)
        g_ptr_array_add(scope->selection->columns, g_strdup("+_object"));
    return true;
}

/* Records what the table holds now, if that has the path's id. A partition's columns come from all of its
 * table, so if a sample gives others, the whole table is read. */
static bool record_current(Tree *tree, Scope *scope, const SnapshotPath *path, const Cancel *cancel,
                           GError **error)
{
    Scope own = {.table = scope->table, .partition = path->partition, .selection = path->selection};
    for (bool exact = !*own.partition && !own.selection;; exact = true) {
        g_autoptr(RecordedSnapshot) current = recording_describe(tree, &own, false, NULL, cancel, error);
        if (!current)
            return false;
        if (g_str_equal(current->id, path->id)) {
            catalog_record(tree->catalog, scope->table, current, NULL);
            g_strlcpy(scope->snapshot_id, path->id, sizeof scope->snapshot_id);
            return true;
        }
        if (!recorded_has_objects_of_id(current, path->id))
            return refuse_id(&own, path->id, error);
        if (exact)
            return fail(error, ERROR_FAILED,
                        "the objects are those of snapshot %s, but its columns were others than this catalog "
                        "finds (use the --state-dir that recorded it, or the id in version.txt)",
                        path->id);
        g_autoptr(View) table =
            tree_view(tree, &(Scope){.table = scope->table, .partition = ""},
                      (ViewOptions){.depth = VIEW_CHECKED, .tolerant = true}, cancel, error);
        if (!table)
            return false;
    }
}

/* The same objects, columns and settings can still give other rows, as when a _schema.json has changed. */
static bool check_readings(Tree *tree, const Scope *scope, const RecordedSnapshot *current, GError **error)
{
    g_autoptr(RecordedSnapshot) recorded =
        catalog_load_recorded(tree->catalog, scope->table, scope->snapshot_id);
    if (!recorded)
        return refuse_id(scope, scope->snapshot_id, error);
    const char *key = changes_first_difference(recorded, current, scope->partition);
    return !key ||
           fail(error, ERROR_FAILED,
                "%s no longer reads as it did in snapshot %s (version.txt names the current snapshot)", key,
                scope->snapshot_id);
}

static RecordedSnapshot *describe_older(Tree *tree, const Scope *scope, const SnapshotPath *path,
                                        const Cancel *cancel, GError **error)
{
    RecordedSnapshot *recorded = load_older(tree, path->older, scope, path);
    Scope older = {.table = scope->table, .partition = ""};
    if (recorded || !(path->logged ? find_commit(tree, path->older, &older, cancel, error)
                                   : refuse_id(scope, path->older, error)))
        return recorded;
    return recording_describe(tree, &older, true, NULL, cancel, error);
}

static bool resolve(Tree *tree, Scope *scope, SnapshotPath *path, const Cancel *cancel, GError **error)
{
    if (!path->logged && !*scope->snapshot_id && !record_current(tree, scope, path, cancel, error))
        return false;
    Scope unselected = *scope;
    unselected.selection = path->selection;
    g_autoptr(RecordedSnapshot) current =
        recording_describe(tree, &unselected, path->logged, NULL, cancel, error);
    if (!current || (!path->logged && !check_readings(tree, scope, current, error)))
        return false;
    if (!path->older)
        return true;
    g_autoptr(RecordedSnapshot) older = describe_older(tree, scope, path, cancel, error);
    if (older && path->logged) {
        g_autoptr(RecordedSnapshot) as_it_was = older;
        older = appended_columns_excuse(tree, &unselected, as_it_was, current, cancel, error);
    }
    if (!older)
        return false;
    Changes changes = changes_between(older, current, scope->partition);
    scope->selection->objects = changes.added;
    path->removed = changes.removed;
    path->partitions = changes.partitions;
    return path->changes || changes_are_additions(&changes, older, current, path->older, error);
}

static void *try_resolving(Tree *tree, const Scope *scope, void *path, const Cancel *cancel, GError **error)
{
    return resolve(tree, (Scope *)scope, path, cancel, error) ? path : NULL;
}

bool versions_resolve(Tree *tree, Scope *scope, SnapshotPath *path, const Cancel *cancel, GError **error)
{
    return !path->id || (path->logged && !path->older) ||
           tree_run(tree, scope, try_resolving, path, cancel, error);
}
