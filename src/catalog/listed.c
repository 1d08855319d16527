/* Listing a scope through the memo: a table format by its log, and any other table by its directories. */
#include "catalog/listed.h"

#include "catalog/listings.h"
#include "catalog/live/metadata.h"
#include "catalog/partitions/locations.h"
#include "catalog/plain.h"
#include "catalog/stems.h"
#include "settings/includes.h"
#include "table/partition_tree.h"

typedef struct {
    Snapshot *snapshot;
    char *refusal; /* why it can't be read, though its partitions can be listed; or NULL */
} ListedScope;

typedef struct {
    const Table *table;
    const LoggedFormat *logged;
    const int64_t *version;
    const char *path;
    SnapshotOptions options;
    const Producer *root; /* see plain_find_root */
} ScopeQuery;

static bool find_logged(const Visit *visit, const Table *table, const LoggedFormat **logged, GError **error)
{
    *logged = NULL;
    if (table->origin.kind != TABLE_DIRECTORY)
        return true;
    Format forced = table->public.settings->table_format;
    for (const LoggedFormat *const *format = logged_formats; *format; format++)
        if ((*format)->format == forced)
            *logged = *format;
    if (*logged)
        return true;
    g_autoptr(MemoEntry) metadata = metadata_of(visit, table->origin.directory, error);
    *logged = metadata ? ((const DirectoryMetadata *)metadata->value)->logged : NULL;
    return metadata != NULL;
}

static bool refuse_versions(const Table *table, GError **error)
{
    return fail(error, ERROR_NOT_FOUND, "%s/%s keeps no earlier versions", table->public.schema,
                table->public.name);
}

static bool make_query(const Visit *visit, const Scope *scope, ScopeQuery *query, GError **error)
{
    const Table *table = (const Table *)scope->table;
    *query = (ScopeQuery){
        .table = table, .version = scope->versioned ? &scope->version : NULL, .path = scope->partition};
    return find_logged(visit, table, &query->logged, error) &&
           (query->logged || plain_find_root(visit, table, &query->root, error)) &&
           (query->logged || !query->version || refuse_versions(table, error));
}

/* Whether its partitions can be told only from the paths in the whole table's snapshot. */
static bool needs_partition_tree(const ScopeQuery *query)
{
    return query->logged || query->root ||
           (directory_time_span(&query->table->rules) > 1 && !locations_can_trace(query->table, query->path));
}

static char *detail_of(const ScopeQuery *query, const char *path)
{
    const char *id = query->table->id;
    return g_strdup_printf("%d %d %" G_GINT64_FORMAT " %zu %s%s %s",
                           query->logged ? (int)query->logged->format : 0, query->version != NULL,
                           query->version ? *query->version : 0, strlen(id), id, path,
                           query->options.filter ? query->options.filter->id : "");
}

static MemoEntry *get(const Visit *visit, const MemoKind *kind, const ScopeQuery *query, GError **error)
{
    const SnapshotOptions *options = &query->options;
    g_autofree char *detail = detail_of(query, query->path);
    g_autofree char *limit =
        options->max_objects || options->max_bytes
            ? g_strdup_printf("%zu %" G_GUINT64_FORMAT, options->max_objects, options->max_bytes)
            : NULL;
    MemoRequest request = {kind, query->table->origin.directory, detail, limit, query};
    return visit_get(visit->catalog->snapshots, visit, &request, error);
}

static MemoEntry *get_whole(const Visit *visit, const MemoKind *kind, const ScopeQuery *query, GError **error)
{
    ScopeQuery whole = {query->table, query->logged, query->version, "", {0}, query->root};
    return get(visit, kind, &whole, error);
}

static size_t snapshot_weight(const Snapshot *snapshot)
{
    size_t weight = (size_t)snapshot->partitions->len * PARTITION_WEIGHT;
    for (size_t i = 0; i < snapshot->objects->len; i++)
        weight += sizeof(TableObject) + listings_object_weight(&snapshot_object(snapshot, i)->object);
    return weight;
}

static LoggedTable logged_table(const Visit *visit, const Table *table)
{
    return (LoggedTable){visit->catalog->store, table->origin.directory, table->rules.zone,
                         g_hash_table_lookup(table->public.settings->values, "iceberg-metadata")};
}

static bool make_logged(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    const ScopeQuery *query = request->data;
    LoggedTable table = logged_table(visit, query->table);
    made->value = query->logged->load(&table, query->version, made->previous, visit->cancel, error);
    made->weight = made->value ? snapshot_weight(made->value) : 0;
    return made->value != NULL;
}

static void listed_free(void *data)
{
    ListedScope *listed = data;
    g_clear_pointer(&listed->snapshot, snapshot_unref);
    g_free(listed->refusal);
    g_free(listed);
}

static bool make_listed(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error);

static const MemoKind logged_kind = {"logged", make_logged, (GDestroyNotify)snapshot_unref};
static const MemoKind listed_kind = {"snapshot", make_listed, listed_free};

static Snapshot *list_scope(const Visit *visit, const ScopeQuery *query, GError **error)
{
    const Table *table = query->table;
    Format forced = table->public.settings->table_format;
    if (forced != FORMAT_AUTO && !query->logged)
        return fail_null(error, ERROR_UNSUPPORTED,
                         "the format setting says %s, but the table is not one directory",
                         format_name(forced));
    if (!query->logged && (!needs_partition_tree(query) || !*query->path))
        return plain_snapshot(visit, table, query->path, &query->options, error);

    g_autoptr(MemoEntry) cached = get_whole(visit, query->logged ? &logged_kind : &listed_kind, query, error);
    if (!cached)
        return NULL;
    Snapshot *whole = query->logged ? cached->value : ((const ListedScope *)cached->value)->snapshot;
    if (!*query->path && !table->rules.include && !table->rules.exclude)
        return snapshot_ref(whole);
    g_autoptr(Snapshot) part = directory_select(whole, &table->rules, query->path);
    part->commit = whole->commit;
    if (*query->path && !part->partitions->len) {
        locations_refuse(table, query->path, error);
        return NULL;
    }
    return !query->logged || logged_check_partition(whole, query->path, error) ? g_steal_pointer(&part)
                                                                               : NULL;
}

static bool make_finding(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    made->value = g_new(GlobFinding, 1);
    return includes_find(visit->catalog->store, request->detail, made->value, visit->cancel, error);
}

/* Fails for an [objects] section that matches nothing in the source. If the search for a match stops at its
 * limit, a whole listing of the table in whose directory the glob lies decides. */
static bool check_sections(const Visit *visit, const ScopeQuery *query, const Snapshot *snapshot,
                           GError **error)
{
    static const MemoKind kind = {"glob", make_finding, g_free};
    const DirectoryRules *rules = &query->table->rules;
    bool whole = !*query->path && snapshot->complete && !snapshot->narrowed && !snapshot->shares_directory &&
                 !rules->include && !rules->exclude;
    g_autoptr(GPtrArray) globs = settings_object_globs(visit->catalog->settings);
    for (size_t i = 0; !query->version && i < globs->len; i++) {
        g_autofree char *sought = includes_glob_to_find(globs->pdata[i], snapshot);
        if (!sought)
            continue;
        g_autoptr(MemoEntry) entry =
            visit_get(visit->catalog->listings, visit, &(MemoRequest){&kind, "", .detail = sought}, error);
        if (!entry)
            return false;
        GlobFinding finding = *(const GlobFinding *)entry->value;
        if (finding == GLOB_MATCHES_NOTHING ||
            (finding == GLOB_UNKNOWN && whole && g_str_has_prefix(sought, snapshot->directory)))
            return includes_refuse_section(globs->pdata[i], error);
    }
    return true;
}

static bool make_listed(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    const ScopeQuery *query = request->data;
    ListedScope *listed = made->value = g_new0(ListedScope, 1);
    if (!(listed->snapshot = list_scope(visit, query, error)) ||
        !check_sections(visit, query, listed->snapshot, error))
        return false;
    if (!*query->path && !includes_check(&query->table->rules, query->table->public.settings->shares_include,
                                         listed->snapshot, visit->cancel, error))
        return false;
    made->partial = !listed->snapshot->complete;
    made->weight = snapshot_weight(listed->snapshot);
    return query->logged || stems_check(visit, query->table, listed->snapshot, &listed->refusal, error);
}

static bool check_commit(const Scope *scope, const Snapshot *snapshot, GError **error)
{
    g_autofree char *id = recorded_commit_id(snapshot, scope->table->settings, true);
    return !*scope->snapshot_id || g_str_equal(id, scope->snapshot_id) ||
           fail(error, ERROR_NOT_FOUND, "the table no longer has the schema and settings of snapshot %s",
                scope->snapshot_id);
}

static RecordedSnapshot *load_recorded(Catalog *catalog, const Scope *scope, GError **error)
{
    RecordedSnapshot *recorded = catalog_load_recorded(catalog, scope->table, scope->snapshot_id);
    if (!recorded)
        error_set(error, ERROR_NOT_FOUND, "snapshot %s is no longer recorded", scope->snapshot_id);
    return recorded;
}

/* A mismatch is believed only of a listing from this call, since the snapshot may be newer than the last.
 * Files that have arrived beside the snapshot's are no reason to refuse it. */
static Snapshot *list_recorded(Visit visit, const Scope *scope, const ScopeQuery *query, GError **error)
{
    g_autoptr(RecordedSnapshot) recorded = load_recorded(visit.catalog, scope, error);
    g_autoptr(Snapshot) nothing = snapshot_new(visit.catalog->store, scope->table->directory, NULL);
    for (; recorded; visit = visit_distrusting(visit)) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(MemoEntry) entry = get(&visit, &listed_kind, query, &cause);
        if (!entry && !error_is(cause, ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            break;
        }
        Snapshot *part =
            recorded_restrict(recorded, entry ? ((const ListedScope *)entry->value)->snapshot : nothing,
                              scope->partition, visit.strict ? error : NULL);
        if (part || visit.strict)
            return part;
    }
    return NULL;
}

Snapshot *catalog_snapshot(Catalog *catalog, const Scope *scope, const SnapshotOptions *options,
                           const Cancel *cancel, GError **error)
{
    Visit visit = catalog_visit(catalog, options->fresh, cancel);
    ScopeQuery query;
    if (!make_query(&visit, scope, &query, error))
        return NULL;
    if (*scope->snapshot_id && !query.logged)
        return list_recorded(visit, scope, &query, error);
    query.options = *options;
    g_autoptr(MemoEntry) entry = get(&visit, &listed_kind, &query, error);
    const ListedScope *listed = entry ? entry->value : NULL;
    if (listed && listed->refusal)
        error_set(error, ERROR_UNSUPPORTED, "%s", listed->refusal);
    return listed && !listed->refusal && (!query.logged || check_commit(scope, listed->snapshot, error))
               ? snapshot_ref(listed->snapshot)
               : NULL;
}

static bool make_partition_tree(const Visit *visit, const MemoRequest *request, MemoResult *made,
                                GError **error)
{
    g_autoptr(MemoEntry) cached = get(visit, &listed_kind, request->data, error);
    if (!cached)
        return false;
    PartitionTree *tree = made->value = partition_tree_new(((const ListedScope *)cached->value)->snapshot);
    made->weight = (size_t)g_hash_table_size(tree->children) * PARTITION_WEIGHT / 2;
    return true;
}

bool listed_find_partitions(const Visit *visit, const Scope *scope, RecordedSnapshot **recorded,
                            MemoEntry **tree, GError **error)
{
    static const MemoKind tree_kind = {"tree", make_partition_tree, (GDestroyNotify)partition_tree_free};
    ScopeQuery query;
    if (!make_query(visit, scope, &query, error))
        return false;
    if (*scope->snapshot_id && !query.logged)
        return (*recorded = load_recorded(visit->catalog, scope, error));
    g_autofree char *detail = detail_of(&query, "");
    MemoRequest at_hand = {.kind = &tree_kind, .directory = query.table->origin.directory, .detail = detail};
    return (*tree = visit_peek(visit->catalog->snapshots, visit, &at_hand)) ||
           !needs_partition_tree(&query) || (*tree = get_whole(visit, &tree_kind, &query, error));
}

bool catalog_keeps_log(Catalog *catalog, CatalogTable *table, bool *logged, const Cancel *cancel,
                       GError **error)
{
    Visit visit = catalog_visit(catalog, false, cancel);
    const LoggedFormat *format;
    bool found = find_logged(&visit, (const Table *)table, &format, error);
    *logged = format;
    return found;
}

static bool make_versions(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    const ScopeQuery *query = request->data;
    LoggedTable table = logged_table(visit, query->table);
    GArray *versions = made->value = query->logged->versions(&table, visit->cancel, error);
    made->weight = versions ? versions->len * sizeof(TableVersion) : 0;
    return versions != NULL;
}

GArray *catalog_versions(Catalog *catalog, CatalogTable *table, const Cancel *cancel, GError **error)
{
    static const MemoKind kind = {"versions", make_versions, (GDestroyNotify)g_array_unref};
    Visit visit = catalog_visit(catalog, false, cancel);
    ScopeQuery query;
    if (!make_query(&visit, &(Scope){.table = table, .partition = ""}, &query, error) ||
        (!query.logged && !refuse_versions(query.table, error)))
        return NULL;
    g_autoptr(MemoEntry) cached = get(&visit, &kind, &query, error);
    return cached ? g_array_copy(cached->value) : NULL;
}
