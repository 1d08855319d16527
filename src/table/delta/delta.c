/* From a replayed log to a snapshot, and opening that snapshot's files. */
#include "table/delta/delta.h"

#include "base/parallel.h"
#include "base/text.h"
#include "model/value.h"
#include "table/delta/bounds.h"
#include "table/delta/replay.h"
#include "table/delta/schema.h"
#include "table/logged/builder.h"
#include "table/logged/live.h"

#include <inttypes.h>

typedef struct {
    Digest source; /* of the log files that it was read from */
    TableHome home;
    LoggedColumn root;
    const LoggedColumn **partition_columns;
    size_t partition_count;
    Arena values;
    Memo *loading;   /* a turn for each file whose vector is being loaded */
    GTimeZone *zone; /* the writer's, if the settings tell; borrowed, and only while the table is built */
    bool assumes_utc;
} DeltaTable;

typedef struct {
    const DeltaTable *table;
    int64_t stored_rows;
    VectorDescriptor vector;
    atomic_bool loaded;
    Positions deleted;
    Constant constants[]; /* one for each partition column */
} DeltaFile;

static void table_free(void *data)
{
    DeltaTable *table = data;
    column_clear(&table->root);
    arena_clear(&table->values);
    memo_free(table->loading);
    g_free(table->partition_columns);
    g_free(table);
}

static void file_free(void *data)
{
    DeltaFile *file = data;
    vector_descriptor_clear(&file->vector);
    positions_clear(&file->deleted);
    g_free(file);
}

static bool load_vector(void *data, const Cancel *cancel, GError **error)
{
    DeltaFile *file = data;
    positions_clear(&file->deleted);
    return vector_load(&file->table->home, &file->vector, &file->deleted, cancel, error);
}

static bool mark_deleted(void *data, const Batch *batch, bool *dead, const Cancel *cancel, GError **error)
{
    DeltaFile *file = data;
    if (!live_load_once(file->table->loading, &file->loaded, load_vector, file, cancel, error))
        return false;
    positions_mark(&file->deleted, batch->first_row, batch->rows, dead);
    return true;
}

static Reader *open_file(const Snapshot *snapshot, const TableObject *object, Input *input,
                         const ReaderRequest *request, GError **error)
{
    DeltaFile *file = object->detail;
    LiveFile live = {.store = snapshot->store,
                     .object = &object->object,
                     .root = &file->table->root,
                     .constants = file->constants,
                     .constant_count = file->table->partition_count,
                     .stored_rows = file->stored_rows,
                     .rows = object->rows,
                     .mark = file->vector.storage ? mark_deleted : NULL,
                     .data = file};
    return live_reader_open(&live, input, request, error);
}

static const LoggedColumn *find_column(const LoggedColumn *root, const char *name)
{
    for (size_t i = 0; name && i < root->count; i++)
        if (g_ascii_strcasecmp(root->children[i].name, name) == 0)
            return &root->children[i];
    return NULL;
}

static bool find_partition_columns(Snapshot *snapshot, const Json *metadata, GError **error)
{
    DeltaTable *table = snapshot->detail;
    const Json *names = json_get(metadata, "partitionColumns");
    if (json_length(names) > table->root.count)
        return fail(error, ERROR_BAD_DATA, "the table has more partition columns than columns");
    table->partition_count = json_length(names);
    table->partition_columns = g_new(const LoggedColumn *, table->partition_count);
    for (size_t i = 0; i < table->partition_count; i++) {
        const LoggedColumn *column = find_column(&table->root, json_string(&names->items[i]));
        if (!column || column->type.kind == TYPE_JSON)
            return fail(error, ERROR_BAD_DATA, "a partition column is nested, or is not in the schema");
        table->partition_columns[i] = column;
        schema_add(&snapshot->partition_keys, column->name, column->type);
    }
    return true;
}

static const Json *find_value(const Json *values, const char *name)
{
    for (size_t i = 0; values && values->kind == JSON_OBJECT && i < values->count; i++)
        if (g_ascii_strcasecmp(values->items[i].key, name) == 0)
            return json_get(values, values->items[i].key);
    return NULL;
}

/* A value without a zone is in the writer's, which the log doesn't record. `out` has it as if that were UTC.
 * Statistics can rule that out. They can't tell the zone, whose offset may change with the season. */
static bool apply_zone(DeltaTable *table, const LoggedColumn *column, const Json *value, const Json *stats,
                       Cell *out, GError **error)
{
    Cell written = {arena_copy(&table->values, value->text, value->length), (uint32_t)value->length, 0},
         zoned;
    if (value_normalize(&written, &(Spelling){.zone = table->zone, .declared = true}, &column->type,
                        &table->values, &zoned)) {
        *out = zoned;
        return true;
    }
    table->assumes_utc = true;
    const char *local = delta_bounds_find_local_time(&table->root, stats);
    return !local || fail(error, ERROR_BAD_DATA,
                          "%.40s is in its writer's time zone, which wasn't UTC: the file's statistics have "
                          "%.40s (set time-zone to the writer's)",
                          value->text, local);
}

static bool parse_partition(DeltaTable *table, const char *text, const Json *stats, Constant *constants,
                            GError **error)
{
    g_autoptr(Json) values = text ? json_parse(text, strlen(text), NULL) : NULL;
    for (size_t i = 0; i < table->partition_count; i++) {
        const LoggedColumn *column = table->partition_columns[i];
        const Json *value = find_value(values, column->stored_names[0]);
        constants[i] = (Constant){.column = column, .binding = true};
        Cell *cell = &constants[i].value;
        if (!delta_parse_partition_value(column, value, &table->values, cell, error) ||
            (column->type.kind == TYPE_TIMESTAMPTZ && !cell_is_null(cell) &&
             !apply_zone(table, column, value, stats, cell, error))) {
            g_autofree char *shown = text_printable(column->name, -1);
            return fail_in(error, "partition column %s", shown);
        }
    }
    return true;
}

/* Takes the action's deletion vector. */
static bool add_file(SnapshotBuilder *builder, FileAction *action, GError **error)
{
    DeltaTable *table = builder->snapshot->detail;
    g_autoptr(Json) stats = action->stats ? json_parse(action->stats, strlen(action->stats), NULL) : NULL;
    int64_t stored_rows = MAX(json_get_int(stats, "numRecords", -1), -1); /* deleted ones included */
    if (stored_rows >= 0 && action->vector.rows > stored_rows)
        return fail(error, ERROR_BAD_DATA, "a deletion vector has more rows than its file");
    Object object = {.size = (uint64_t)action->size, .mtime = action->millis / 1000};
    g_autofree DeltaFile *file = g_malloc(sizeof *file + table->partition_count * sizeof(Constant));
    *file = (DeltaFile){.table = table, .stored_rows = stored_rows, .vector = action->vector};
    if (!parse_partition(table, action->partition_values, stats, file->constants, error) ||
        !delta_locate(&table->home, action->path, &object, error))
        return false;
    action->vector = (VectorDescriptor){0};

    Partition *partition = partition_new(NULL);
    for (size_t i = 0; i < table->partition_count; i++)
        builder_add_level(partition, file->constants[i].column->name, &file->constants[i].value);
    g_auto(Buffer) fields = {0};
    digest_add_number(&fields, (uint64_t)action->millis);
    digest_add_text(&fields, action->partition_values);
    digest_add_text(&fields, file->vector.place);
    digest_add_number(&fields, (uint64_t)file->vector.offset);
    int64_t rows = stored_rows < 0 ? -1 : stored_rows - file->vector.rows;
    g_auto(Buffer) bounds = {0};
    builder_append_constants(&table->root, file->constants, table->partition_count, &bounds);
    delta_bounds_append(&table->root, stats, &bounds);
    builder_add(builder, object, partition, rows, &fields, g_steal_pointer(&file))->bounds =
        bounds_finish(&bounds, &table->values);
    return true;
}

static bool build(Snapshot *snapshot, const DeltaState *state, GError **error)
{
    DeltaTable *table = snapshot->detail;
    if (!delta_schema_parse(state->protocol, state->metadata, &table->root, error) ||
        !find_partition_columns(snapshot, state->metadata, error))
        return false;
    g_auto(SnapshotBuilder) builder =
        builder_start(snapshot, FORMAT_DELTA, &table->root, json_get_string(state->metadata, "id", NULL));
    GHashTableIter files;
    void *action;
    for (g_hash_table_iter_init(&files, state->files); g_hash_table_iter_next(&files, NULL, &action);)
        if (!add_file(&builder, action, error))
            return false;
    if (table->assumes_utc)
        g_ptr_array_add(snapshot->notes, g_strdup("The log gives timestamp partition values without a zone; "
                                                  "they are read as UTC (see the time-zone setting)."));
    builder_finish(&builder);
    return true;
}

static Digest digest_segment(const GArray *segment)
{
    g_auto(Buffer) fields = {0};
    for (size_t i = 0; i < segment->len; i++)
        files_digest(g_array_index(segment, LogFile, i).object, &fields);
    return digest_of(&fields);
}

/* A commit that was cut at a line end looks whole, but some writers count the live files in a file beside it.
 * That file is optional, so one that is damaged proves nothing. */
static bool check_count(Store *store, const DeltaLog *log, int64_t version, const DeltaState *state,
                        const Cancel *cancel, GError **error)
{
    const Object *checksum = delta_log_checksum(log, version);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Json) json = checksum ? files_read_json(store, checksum, cancel, &cause) : NULL;
    if (error_is_passing(cause))
        return fail_with(error, &cause);
    int64_t found = g_hash_table_size(state->files), counted = json_get_int(json, "numFiles", found);
    return counted == found ||
           fail(error, ERROR_BAD_DATA,
                "it counts %" PRId64 " live files, but the log gives %" PRId64
                ": a commit is cut short or was changed",
                counted, found) ||
           store_blame(store, checksum, error);
}

static Snapshot *delta_load(const LoggedTable *logged, const int64_t *version, Snapshot *previous,
                            const Cancel *cancel, GError **error)
{
    Store *store = logged->store;
    const char *directory = logged->directory;
    static const SnapshotClass class = {open_file, table_free, file_free};
    TableHome home = {store, directory, NULL};
    g_auto(DeltaLog) log = {0};
    if (!delta_log_list(&home, &log, cancel, error))
        return NULL;
    g_autoptr(GArray) segment = delta_log_segment(&log, version ? *version : log.latest, error);
    if (!segment) {
        store_blame(store, &(Object){.key = (char *)directory}, error);
        return NULL;
    }
    Digest source = digest_segment(segment);
    if (previous && previous->class == &class &&
        digest_equal(&((DeltaTable *)previous->detail)->source, &source))
        return snapshot_ref(previous);
    g_auto(DeltaState) state = {0};
    if (!delta_replay(&home, segment, &state, cancel, error))
        return NULL;

    const LogFile *last = &g_array_index(segment, LogFile, segment->len - 1);
    if (!check_count(store, &log, last->version, &state, cancel, error))
        return NULL;
    g_autoptr(Snapshot) snapshot = snapshot_new(store, directory, &class);
    DeltaTable *table = snapshot->detail = g_new(DeltaTable, 1);
    *table = (DeltaTable){.loading = memo_new(0),
                          .source = source,
                          .home = {store, snapshot->directory, NULL},
                          .zone = logged->zone};
    snapshot->metadata = g_strdup_printf("version %" PRId64, last->version);
    snapshot->commit.id = last->version;
    snapshot->mtime = last->object->mtime;
    if (build(snapshot, &state, error))
        return g_steal_pointer(&snapshot);
    store_blame(store, last->object, error);
    return NULL;
}

typedef struct {
    Store *store;
    const GArray *files;
    GArray *versions;
} History;

static bool visit_commit_time(void *data, G_GNUC_UNUSED const Schema *schema, const Cell *cells,
                              G_GNUC_UNUSED GError **error)
{
    int64_t *millis = data;
    g_autoptr(Json) info = cell_is_null(cells) ? NULL : json_parse(cells->data, cells->length, NULL);
    *millis = json_get_int(info, "inCommitTimestamp", *millis);
    return true;
}

static bool read_commit_time(void *data, size_t index, G_GNUC_UNUSED unsigned worker, const Cancel *cancel,
                             GError **error)
{
    const History *history = data;
    const LogFile *file = &g_array_index(history->files, LogFile, index);
    RowVisitor visitor = {
        {"commitInfo"}, visit_commit_time, &g_array_index(history->versions, TableVersion, index).millis};
    return file->parts || files_read_rows(history->store, file->object, &visitor, cancel, error);
}

/* A commit's time is that of its file, unless the table records one inside it. The newest commit tells. */
static GArray *delta_versions(const LoggedTable *logged, const Cancel *cancel, GError **error)
{
    Store *store = logged->store;
    g_auto(DeltaLog) log = {0};
    if (!delta_log_list(&(TableHome){store, logged->directory, NULL}, &log, cancel, error))
        return NULL;
    g_autoptr(GArray) files = delta_log_versions(&log);
    g_autoptr(GArray) versions = g_array_new(FALSE, FALSE, sizeof(TableVersion));
    for (size_t i = 0; i < files->len; i++) {
        const LogFile *file = &g_array_index(files, LogFile, i);
        TableVersion version = {file->version, file->object->mtime * 1000};
        g_array_append_val(versions, version);
    }
    if (!files->len)
        return g_steal_pointer(&versions);
    History history = {store, files, versions};
    const TableVersion *newest = &g_array_index(versions, TableVersion, files->len - 1);
    int64_t modified = newest->millis;
    /* A broken newest commit is when the older versions are needed most. */
    read_commit_time(&history, files->len - 1, 0, cancel, NULL);
    if (newest->millis != modified &&
        !parallel_for(files->len - 1, store_width(store), read_commit_time, &history, cancel, error))
        return NULL;
    return g_steal_pointer(&versions);
}

/* Even an empty log marks the table: its data files must never be read without it. */
static bool delta_recognize(G_GNUC_UNUSED Store *store, const char *directory, const Listing *level,
                            bool *found, G_GNUC_UNUSED const Cancel *cancel, G_GNUC_UNUSED GError **error)
{
    *found = files_has_directory(level, directory, DELTA_LOG);
    return true;
}

const LoggedFormat delta_format = {FORMAT_DELTA, delta_recognize, delta_load, delta_versions};
