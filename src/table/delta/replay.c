/* The files of a segment are read in parallel, each into a list of actions, and then applied in order. */
#include "table/delta/replay.h"

#include "base/number.h"
#include "base/parallel.h"

enum {
    COLUMN_ADD,
    COLUMN_REMOVE,
    COLUMN_METADATA,
    COLUMN_PROTOCOL,
    COLUMN_SIDECAR,
    COLUMN_INFO,
    COLUMN_CHANGES,
    COLUMN_COUNT
};

/* What a commit holds; or what its commitInfo says that it holds, at least. */
typedef struct {
    int64_t added, removed; /* files. Those of the change feed count as added, as they do for delta-rs */
    int64_t rows;           /* in those added; INT64_MAX if their statistics don't tell */
} CommitCounts;

/* One file of the log, and what it says. */
typedef struct {
    Object object;
    bool checkpoint, sidecar;
    Json *protocol, *metadata;
    GPtrArray *actions;  /* FileAction */
    GPtrArray *sidecars; /* their paths */
    int64_t version, change_files;
    CommitCounts promised;
    bool overwrites; /* it replaces all that the version before it had in the partitions that it writes */
} LogPart;

typedef struct {
    const TableHome *home;
    LogPart **parts;
} PartsToRead;

static void action_free(void *data)
{
    FileAction *action = data;
    if (!action)
        return;
    g_free(action->path);
    g_free(action->partition_values);
    g_free(action->stats);
    vector_descriptor_clear(&action->vector);
    g_free(action);
}

static LogPart *part_new(Object object, bool checkpoint)
{
    LogPart *part = g_new(LogPart, 1);
    *part = (LogPart){.object = object,
                      .checkpoint = checkpoint,
                      .actions = g_ptr_array_new_with_free_func(action_free),
                      .sidecars = g_ptr_array_new_with_free_func(g_free)};
    return part;
}

static void part_free(void *data)
{
    LogPart *part = data;
    object_clear(&part->object);
    json_free(part->protocol);
    json_free(part->metadata);
    g_ptr_array_unref(part->actions);
    g_ptr_array_unref(part->sidecars);
    g_free(part);
}

static char *stats_text(const Json *add)
{
    const Json *text = json_get(add, "stats"), *parsed = json_get(add, "stats_parsed");
    if (json_string(text) || !parsed)
        return g_strdup(json_string(text));
    g_auto(Buffer) written = {0};
    json_append(&written, parsed);
    return g_strndup(written.data, written.length);
}

static bool add_action(LogPart *part, const Json *json, const char *path, bool added, GError **error)
{
    FileAction *action = g_new(FileAction, 1);
    *action = (FileAction){.added = added,
                           .path = g_strdup(path),
                           .size = json_get_int(json, "size", -1),
                           .millis = json_get_int(json, "modificationTime", 0),
                           .stats = added ? stats_text(json) : NULL};
    g_ptr_array_add(part->actions, action);
    const Json *values = json_get(json, "partitionValues");
    if (added && values && values->count) {
        g_auto(Buffer) text = {0};
        json_append(&text, values);
        action->partition_values = g_strndup(text.data, text.length);
    }
    if (added && action->size < 0)
        return fail(error, ERROR_BAD_DATA, "an add action has no size");
    return vector_descriptor_parse(json_get(json, "deletionVector"), &action->vector, error);
}

/* The greatest of the metrics with these names. Spark writes them as strings. */
static int64_t metric(const Json *info, const char *const *names)
{
    int64_t greatest = 0, count;
    for (; *names; names++) {
        const Json *value = json_get(json_get(info, "operationMetrics"), *names);
        if (value && value->text && number_parse_int(value->text, value->length, &count))
            greatest = MAX(greatest, count);
    }
    return greatest;
}

static bool replaces_some_rows(const Json *parameters)
{
    for (size_t i = 0; parameters && parameters->kind == JSON_OBJECT && i < parameters->count; i++)
        if (g_str_equal(parameters->items[i].key, "predicate") ||
            g_str_has_prefix(parameters->items[i].key, "replace"))
            return true;
    return false;
}

/* Only some metrics are sure to count actions. Spark's numFiles includes empty files that it never commits,
 * and where it replaces some rows, its count of rows may include those of the change feed. */
static void read_promise(LogPart *part, const Json *info)
{
    /* clang-format off */
    static const char *const writes[] = {
        "WRITE", "STREAMING UPDATE", "CREATE TABLE AS SELECT", "REPLACE TABLE AS SELECT",
        "CREATE OR REPLACE TABLE AS SELECT", NULL};
    static const char *const rewrites[] = {"DELETE", "UPDATE", "MERGE", "OPTIMIZE", "RESTORE", "TRUNCATE", NULL};
    static const char *const added[] = {
        "numAddedFiles", "numTargetFilesAdded", "numRestoredFiles", /* Spark's, and then delta-rs's */
        "num_added_files", "num_target_files_added", "numFilesAdded", "numRestoredFile", NULL};
    static const char *const removed[] = {
        "numRemovedFiles", "numTargetFilesRemoved",
        "num_removed_files", "num_target_files_removed", "numFilesRemoved", "numRemovedFile", NULL};
    static const char *const rows[] = {"numOutputRows", NULL};
    /* clang-format on */
    const char *operation = json_get_string(info, "operation", "");
    const Json *parameters = json_get(info, "operationParameters");
    bool write = g_strv_contains(writes, operation), plain = write && !replaces_some_rows(parameters);
    if (write || g_strv_contains(rewrites, operation))
        part->promised =
            (CommitCounts){metric(info, added), metric(info, removed), plain ? metric(info, rows) : 0};
    /* Files that were appended meanwhile may stay. */
    part->overwrites =
        plain && json_get_int(info, "readVersion", -1) == part->version - 1 &&
        (strstr(operation, "REPLACE") || g_str_equal(json_get_string(parameters, "mode", ""), "Overwrite"));
}

static CommitCounts count_actions(const LogPart *part)
{
    CommitCounts counts = {.added = part->change_files};
    for (size_t i = 0; i < part->actions->len; i++) {
        const FileAction *action = part->actions->pdata[i];
        ++*(action->added ? &counts.added : &counts.removed);
        if (!action->added || counts.rows >= part->promised.rows)
            continue;
        g_autoptr(Json) stats = action->stats ? json_parse(action->stats, strlen(action->stats), NULL) : NULL;
        int64_t rows = json_get_int(stats, "numRecords", -1);
        if (rows < 0 || __builtin_add_overflow(counts.rows, rows, &counts.rows))
            counts.rows = INT64_MAX;
    }
    return counts;
}

static bool check_promise(int64_t found, int64_t promised, const char *what, GError **error)
{
    return found >= promised ||
           fail(error, ERROR_BAD_DATA,
                "it is cut short: it has %" G_GINT64_FORMAT " %s, but its commitInfo says %" G_GINT64_FORMAT,
                found, what, promised);
}

static bool take_action(LogPart *part, size_t column, const Cell *cell, GError **error)
{
    g_autoptr(Json) json = json_parse(cell->data, cell->length, error);
    if (!json)
        return false;
    if (column == COLUMN_INFO) {
        read_promise(part, json);
        return true;
    }
    if (column == COLUMN_CHANGES) {
        part->change_files++;
        return true;
    }
    if (column == COLUMN_METADATA || column == COLUMN_PROTOCOL) {
        Json **kept = column == COLUMN_METADATA ? &part->metadata : &part->protocol;
        json_free(*kept);
        *kept = g_steal_pointer(&json);
        return true;
    }
    const char *path = json_get_string(json, "path", NULL);
    if (!path)
        return fail(error, ERROR_BAD_DATA, "an action has no path");
    if (column != COLUMN_SIDECAR)
        return add_action(part, json, path, column == COLUMN_ADD, error);
    g_ptr_array_add(part->sidecars, g_strdup(path));
    return (part->checkpoint && !part->sidecar) ||
           fail(error, ERROR_BAD_DATA, "it names a sidecar, which only a checkpoint may");
}

static bool visit_row(void *data, G_GNUC_UNUSED const Schema *schema, const Cell *cells, GError **error)
{
    LogPart *part = data;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (!cell_is_null(&cells[i]) && !take_action(part, i, &cells[i], error))
            return false;
    return true;
}

static bool read_part(void *data, size_t index, G_GNUC_UNUSED unsigned worker, const Cancel *cancel,
                      GError **error)
{
    const PartsToRead *job = data;
    LogPart *part = job->parts[index];
    /* A checkpoint's removals are only for VACUUM, and can outnumber its live files. */
    RowVisitor visitor = {{"add", part->checkpoint ? "" : "remove", "metaData", "protocol", "sidecar",
                           part->checkpoint ? "" : "commitInfo", part->checkpoint ? "" : "cdc"},
                          visit_row,
                          part};
    Store *store = job->home->store;
    if ((part->sidecar && !store_stat(store, &part->object, cancel, error)) ||
        !files_read_rows(store, &part->object, &visitor, cancel, error))
        return false;
    CommitCounts found = count_actions(part);
    return (check_promise(found.added, part->promised.added, "added files", error) &&
            check_promise(found.removed, part->promised.removed, "removed files", error) &&
            check_promise(found.rows, part->promised.rows, "added rows", error)) ||
           store_blame(store, &part->object, error);
}

static bool read_parts(const TableHome *home, GPtrArray *parts, const Cancel *cancel, GError **error)
{
    PartsToRead job = {home, (LogPart **)parts->pdata};
    return parallel_for(parts->len, store_width(home->store), read_part, &job, cancel, error);
}

/* Sidecars always lie in the table's own log, however their paths are spelled. */
static bool find_sidecars(const TableHome *home, const LogPart *part, GPtrArray *sidecars, GError **error)
{
    for (size_t i = 0; i < part->sidecars->len; i++) {
        g_autofree char *path =
            g_strconcat(DELTA_LOG "_sidecars/", files_name(&(Object){.key = part->sidecars->pdata[i]}), NULL);
        LogPart *sidecar = part_new((Object){0}, true);
        sidecar->sidecar = true;
        g_ptr_array_add(sidecars, sidecar);
        if (!delta_locate(home, path, &sidecar->object, error))
            return store_blame(home->store, &part->object, error);
    }
    return true;
}

/* A path may be relative in one action and absolute in another. One that leads nowhere may yet be removed. */
static char *identify(const TableHome *home, const char *path)
{
    g_auto(Object) object = {0};
    return delta_locate(home, path, &object, NULL) ? store_url(home->store, &object) : g_strdup(path);
}

/* Spark lists what an overwrite removes last, and older versions don't count it. */
static bool check_overwrite(const LogPart *part, const DeltaState *before, GError **error)
{
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t removed = 0, replaced = 0;
    for (size_t i = 0; i < part->actions->len; i++) {
        const FileAction *action = part->actions->pdata[i];
        if (action->added)
            g_hash_table_add(written, action->partition_values ?: "");
        removed += !action->added;
    }
    GHashTableIter files;
    void *live;
    for (g_hash_table_iter_init(&files, before->files); g_hash_table_iter_next(&files, NULL, &live);)
        replaced += g_hash_table_contains(written, ((FileAction *)live)->partition_values ?: "");
    return removed >= replaced ||
           fail(error, ERROR_BAD_DATA,
                "it is cut short: it overwrites %" G_GINT64_FORMAT " files, but removes %" G_GINT64_FORMAT,
                replaced, removed);
}

static void apply(const TableHome *home, LogPart *part, DeltaState *state)
{
    if (part->protocol) {
        json_free(state->protocol);
        state->protocol = g_steal_pointer(&part->protocol);
    }
    if (part->metadata) {
        json_free(state->metadata);
        state->metadata = g_steal_pointer(&part->metadata);
    }
    for (size_t i = 0; i < part->actions->len; i++) {
        const FileAction *action = part->actions->pdata[i];
        g_autofree char *key = identify(home, action->path);
        const FileAction *live = g_hash_table_lookup(state->files, key);
        if (action->added)
            g_hash_table_replace(state->files, g_steal_pointer(&key),
                                 g_steal_pointer(&part->actions->pdata[i]));
        else if (live && vector_descriptor_equal(&live->vector, &action->vector))
            g_hash_table_remove(state->files, key);
    }
}

bool delta_replay(const TableHome *home, const GArray *segment, DeltaState *state, const Cancel *cancel,
                  GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);
    g_autoptr(GPtrArray) sidecars = g_ptr_array_new_with_free_func(part_free);
    for (size_t i = 0; i < segment->len; i++) {
        const LogFile *file = &g_array_index(segment, LogFile, i);
        LogPart *part = part_new(object_copy(file->object), file->parts);
        part->version = file->version;
        g_ptr_array_add(parts, part);
    }
    if (!read_parts(home, parts, cancel, error))
        return false;
    for (size_t i = 0; i < parts->len; i++)
        if (!find_sidecars(home, parts->pdata[i], sidecars, error))
            return false;
    if (!read_parts(home, sidecars, cancel, error))
        return false;
    state->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, action_free);
    for (size_t i = 0; i < sidecars->len; i++)
        apply(home, sidecars->pdata[i], state);
    for (size_t i = 0; i < parts->len; i++) {
        LogPart *part = parts->pdata[i];
        if (part->overwrites && !check_overwrite(part, state, error))
            return store_blame(home->store, &part->object, error);
        apply(home, part, state);
    }
    return true;
}

void delta_state_clear(DeltaState *state)
{
    json_free(state->protocol);
    json_free(state->metadata);
    g_clear_pointer(&state->files, g_hash_table_unref);
}
