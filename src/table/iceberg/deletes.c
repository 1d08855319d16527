/* Matching delete files to data files by path, partition and sequence number, and loading them. */
#include "table/iceberg/deletes.h"

#include "base/lock.h"
#include "base/parallel.h"
#include "table/iceberg/equality.h"
#include "table/iceberg/schema.h"
#include "table/logged/live.h"
#include "table/logged/positions.h"

typedef struct {
    const ManifestEntry *entry;
    /* Of this file and all after it in its group. */
    Digest digest;
    bool has_equalities;
} DeleteFile;

struct DeleteGroup {
    const Deletes *deletes;
    GArray *files; /* DeleteFile, by rank */
    atomic_bool loaded;
    pthread_mutex_t lock;  /* guards the rest, while it is loaded */
    GHashTable *positions; /* a data file's path to its Positions */
    GPtrArray *equalities;
    size_t size;
};

struct Deletes {
    Store *store;
    Memo *loading;          /* a turn for each group that is being loaded */
    GHashTable *data_files; /* by path */
    GHashTable *groups;     /* by the Digest of their scope */
    LoggedColumn keys;      /* a child for each field that some equality delete names */
    GArray *key_ids;
    LoggedColumn position_columns;
    Arena defaults;
    bool needs_ids;
};

/* Positions apply to data of their own commit, and equalities only to earlier data. So a delete file applies
 * to the data files of lower rank. */
static int64_t rank_of(const ManifestEntry *entry)
{
    return 2 * entry->sequence + (entry->content == CONTENT_POSITIONS || entry->content == CONTENT_VECTOR);
}

typedef enum { SCOPE_FILE, SCOPE_PARTITION, SCOPE_TABLE } DeleteScope;

static Digest digest_scope(DeleteScope scope, const ManifestEntry *entry, const char *path)
{
    g_auto(Buffer) fields = {0};
    digest_add_number(&fields, scope);
    if (scope == SCOPE_FILE)
        digest_add_text(&fields, path);
    else if (scope == SCOPE_PARTITION)
        manifest_entry_partition(entry, &fields);
    return digest_of(&fields);
}

static void free_positions(void *positions)
{
    positions_clear(positions);
    g_free(positions);
}

static void group_free(void *data)
{
    DeleteGroup *group = data;
    g_array_unref(group->files);
    g_hash_table_unref(group->positions);
    g_ptr_array_unref(group->equalities);
    g_free(group);
}

static void add_to_group(Deletes *deletes, const ManifestEntry *entry)
{
    DeleteScope scope = entry->target ? SCOPE_FILE : entry->spec->partitioned ? SCOPE_PARTITION : SCOPE_TABLE;
    Digest key = digest_scope(scope, entry, entry->target);
    DeleteGroup *group = g_hash_table_lookup(deletes->groups, &key);
    if (!group) {
        group = g_new(DeleteGroup, 1);
        *group =
            (DeleteGroup){.deletes = deletes,
                          .files = g_array_new(FALSE, FALSE, sizeof(DeleteFile)),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .positions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_positions),
                          .equalities = g_ptr_array_new_with_free_func(equalities_free)};
        g_hash_table_insert(deletes->groups, g_memdup2(&key, sizeof key), group);
    }
    g_array_append_vals(group->files, &(DeleteFile){.entry = entry}, 1);
}

static int compare_files(const void *one, const void *other)
{
    const ManifestEntry *a = ((const DeleteFile *)one)->entry, *b = ((const DeleteFile *)other)->entry;
    return rank_of(a) != rank_of(b) ? (rank_of(a) > rank_of(b) ? 1 : -1) : strcmp(a->path, b->path);
}

static void seal_group(G_GNUC_UNUSED void *key, void *value, G_GNUC_UNUSED void *data)
{
    DeleteGroup *group = value;
    g_array_sort(group->files, compare_files);
    DeleteFile after = {0};
    for (size_t i = group->files->len; i-- > 0;) {
        DeleteFile *file = &g_array_index(group->files, DeleteFile, i);
        g_auto(Buffer) fields = {0};
        digest_add(&fields, &after.digest);
        files_digest(&file->entry->object, &fields);
        digest_add_number(&fields, (uint64_t)file->entry->offset);
        for (size_t j = 0; file->entry->key_ids && j < file->entry->key_ids->len; j++)
            digest_add_number(&fields, (uint64_t)g_array_index(file->entry->key_ids, int64_t, j));
        file->digest = digest_of(&fields);
        file->has_equalities = after.has_equalities || file->entry->key_ids;
        after = *file;
    }
}

static size_t find_key(const Deletes *deletes, int64_t id)
{
    size_t index = 0;
    while (index < deletes->key_ids->len && g_array_index(deletes->key_ids, int64_t, index) != id)
        index++;
    return index;
}

static bool add_keys(Deletes *deletes, const GArray *ids, const Json *metadata, int64_t schema_id,
                     GError **error)
{
    LoggedColumn *keys = &deletes->keys;
    for (size_t i = 0; i < ids->len; i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        if (find_key(deletes, id) < keys->count)
            continue;
        keys->children = g_renew(LoggedColumn, keys->children, keys->count + 1);
        if (!iceberg_schema_key(metadata, schema_id, id, &deletes->defaults, &keys->children[keys->count],
                                error))
            return false;
        keys->count++;
        g_array_append_val(deletes->key_ids, id);
    }
    return true;
}

static void declare_position_columns(LoggedColumn *root)
{
    column_nest(root, SHAPE_STRUCT, 2, NULL);
    for (size_t i = 0; i < root->count; i++) {
        LoggedColumn *column = &root->children[i];
        column->name = g_strdup(i ? "pos" : "file_path");
        column->stored_names = g_strdupv((char *[]){column->name, NULL});
        column->type.kind = i ? TYPE_INT64 : TYPE_STRING;
    }
}

Deletes *deletes_new(Store *store, const GPtrArray *entries, const Json *metadata, int64_t schema_id,
                     GError **error)
{
    Deletes *deletes = g_new(Deletes, 1);
    *deletes = (Deletes){.store = store,
                         .loading = memo_new(0),
                         .data_files = g_hash_table_new(g_str_hash, g_str_equal),
                         .groups = g_hash_table_new_full(digest_hash, digest_equal, g_free, group_free),
                         .key_ids = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                         .needs_ids = !iceberg_schema_has_mapping(metadata)};
    declare_position_columns(&deletes->position_columns);
    for (size_t i = 0; i < entries->len; i++) {
        ManifestEntry *entry = entries->pdata[i];
        if (entry->content == CONTENT_DATA)
            g_hash_table_insert(deletes->data_files, entry->path, entry);
        else
            add_to_group(deletes, entry);
        if (entry->key_ids && !add_keys(deletes, entry->key_ids, metadata, schema_id, error)) {
            deletes_free(deletes);
            return NULL;
        }
    }
    g_hash_table_foreach(deletes->groups, seal_group, NULL);
    return deletes;
}

void deletes_free(Deletes *deletes)
{
    g_hash_table_unref(deletes->data_files);
    g_hash_table_unref(deletes->groups);
    g_array_unref(deletes->key_ids);
    column_clear(&deletes->keys);
    column_clear(&deletes->position_columns);
    arena_clear(&deletes->defaults);
    memo_free(deletes->loading);
    g_free(deletes);
}

/* The index of the first file of higher rank. */
static size_t find_applying(const DeleteGroup *group, int64_t rank)
{
    size_t low = 0, high = group->files->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (rank_of(g_array_index(group->files, DeleteFile, middle).entry) <= rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

FileDeletes deletes_for(const Deletes *deletes, const ManifestEntry *entry, Buffer *fields)
{
    FileDeletes result = {.entry = entry, .rows = MAX(entry->rows, -1)};
    for (DeleteScope scope = SCOPE_FILE; g_hash_table_size(deletes->groups) && scope <= SCOPE_TABLE;
         scope++) {
        Digest key = digest_scope(scope, entry, entry->path);
        DeleteGroup *group = g_hash_table_lookup(deletes->groups, &key);
        size_t first = group ? find_applying(group, rank_of(entry)) : 0;
        if (!group || first == group->files->len)
            continue;
        const DeleteFile *file = &g_array_index(group->files, DeleteFile, first);
        digest_add(fields, &file->digest);
        result.groups[result.count++] = group;
        result.keys = file->has_equalities ? &deletes->keys : result.keys;
        bool counted = file->entry->content == CONTENT_VECTOR && first + 1 == group->files->len &&
                       file->entry->rows >= 0 && file->entry->rows <= result.rows;
        result.rows = counted ? result.rows - file->entry->rows : -1;
    }
    return result;
}

/* Call with the lock. */
static bool account(DeleteGroup *group, size_t more, GError **error)
{
    group->size += more;
    return group->size <= LIMIT_BLOCK ||
           fail(error, ERROR_LIMIT, "the deletes of one partition need more than %zu MiB (compact the table)",
                LIMIT_BLOCK / MIB);
}

/* Call with the lock. NULL if the delete file doesn't apply to a live data file of that path. */
static Positions *positions_of(DeleteGroup *group, const ManifestEntry *entry, const char *path)
{
    const ManifestEntry *data = g_hash_table_lookup(group->deletes->data_files, path);
    if (!data || rank_of(data) >= rank_of(entry))
        return NULL;
    Positions *positions = g_hash_table_lookup(group->positions, data->path);
    if (!positions)
        g_hash_table_insert(group->positions, data->path, positions = g_new0(Positions, 1));
    return positions;
}

static bool add_positions(DeleteGroup *group, const ManifestEntry *entry, const Batch *batch, GError **error)
{
    LOCKED(&group->lock);
    Positions *positions = NULL;
    for (size_t i = 0; i < batch->rows; i++) {
        const Cell *url = column_cell(&batch->columns[0], i);
        const Cell *previous = i ? column_cell(&batch->columns[0], i - 1) : NULL;
        int64_t row = files_cell_int(column_cell(&batch->columns[1], i), -1);
        if (!url->length || row < 0)
            return fail(error, ERROR_BAD_DATA, "a position delete lacks its file_path or pos");
        if (!previous || previous->length != url->length ||
            memcmp(previous->data, url->data, url->length) != 0) {
            g_autofree char *text = g_strndup(url->data, url->length);
            positions = positions_of(group, entry, files_url_path(text));
        }
        size_t before = positions ? positions->runs.length : 0;
        if (positions && (!positions_add(positions, (uint64_t)row, 1, error) ||
                          !account(group, positions->runs.length - before, error)))
            return false;
    }
    return true;
}

static bool load_vector(DeleteGroup *group, const ManifestEntry *entry, const Cancel *cancel, GError **error)
{
    Store *store = group->deletes->store;
    g_auto(Buffer) blob = {0};
    g_auto(Positions) vector = {0};
    if (!files_read_range(store, &entry->object, (uint64_t)entry->offset, (uint64_t)entry->length, &blob,
                          cancel, error))
        return false;
    if (!positions_add_framed_vector(&vector, blob.data, blob.length, error) ||
        !positions_seal_vector(&vector, entry->rows, error))
        return store_blame(store, &entry->object, error);
    LOCKED(&group->lock);
    Positions *positions = positions_of(group, entry, entry->target);
    if (positions)
        buffer_append(&positions->runs, vector.runs.data, vector.runs.length);
    return account(group, vector.runs.length, error);
}

static bool add_equalities(DeleteGroup *group, const ManifestEntry *entry, const Batch *batch, GError **error)
{
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < entry->key_ids->len; i++) {
        size_t key = find_key(group->deletes, g_array_index(entry->key_ids, int64_t, i));
        g_array_append_val(keys, key);
    }
    LOCKED(&group->lock);
    size_t index = 0;
    while (index < group->equalities->len && !equalities_has_keys(group->equalities->pdata[index], keys))
        index++;
    if (index == group->equalities->len)
        g_ptr_array_add(group->equalities, equalities_new(keys));
    return account(group, equalities_add(group->equalities->pdata[index], batch, entry->sequence), error);
}

static bool load_file(void *data, size_t index, G_GNUC_UNUSED unsigned worker, const Cancel *cancel,
                      GError **error)
{
    DeleteGroup *group = data;
    const Deletes *deletes = group->deletes;
    const ManifestEntry *entry = g_array_index(group->files, DeleteFile, index).entry;
    if (entry->content == CONTENT_VECTOR)
        return load_vector(group, entry, cancel, error);
    bool by_key = entry->content == CONTENT_EQUALITIES;
    LiveFile file = {.store = deletes->store,
                     .object = &entry->object,
                     .root = by_key ? &deletes->keys : &deletes->position_columns,
                     .required = entry->key_ids,
                     .needs_ids = by_key && deletes->needs_ids,
                     .stored_rows = by_key ? -1 : entry->rows};
    ReaderRequest request = reader_request(NULL, cancel);
    request.memory = FETCH_MEMORY;
    g_autoptr(Reader) reader = live_reader_open(&file, NULL, &request, error);
    for (Batch batch; reader && reader_next(reader, &batch, error);) {
        if (!batch.rows)
            return true;
        if (!(by_key ? add_equalities : add_positions)(group, entry, &batch, error))
            break;
    }
    return store_blame(deletes->store, &entry->object, error);
}

static bool load_group(void *data, const Cancel *cancel, GError **error)
{
    DeleteGroup *group = data;
    if (!parallel_for(group->files->len, store_width(group->deletes->store), load_file, group, cancel,
                      error)) {
        g_hash_table_remove_all(group->positions);
        g_ptr_array_set_size(group->equalities, 0);
        group->size = 0;
        return false;
    }
    GHashTableIter all;
    void *positions;
    for (g_hash_table_iter_init(&all, group->positions); g_hash_table_iter_next(&all, NULL, &positions);)
        positions_seal(positions);
    return true;
}

bool deletes_mark(void *data, const Batch *batch, bool *dead, const Cancel *cancel, GError **error)
{
    const FileDeletes *file = data;
    for (size_t i = 0; i < file->count; i++) {
        DeleteGroup *group = file->groups[i];
        if (!live_load_once(group->deletes->loading, &group->loaded, load_group, group, cancel, error))
            return false;
        const Positions *positions = g_hash_table_lookup(group->positions, file->entry->path);
        if (positions)
            positions_mark(positions, batch->first_row, batch->rows, dead);
        for (size_t j = 0; file->keys && j < group->equalities->len; j++)
            equalities_mark(group->equalities->pdata[j], batch, file->entry->sequence, dead);
    }
    return true;
}
