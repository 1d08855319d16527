/* Manifests are Avro files, read in parallel through the ordinary reader. */
#include "table/iceberg/manifest.h"

#include "base/parallel.h"
#include "model/value.h"
#include "table/iceberg/bounds.h"

#include <inttypes.h>

#define STATUS_EXISTING 0
#define STATUS_DELETED 2
#define FILE_PATH_FIELD "2147483546"
#define SEQUENCE_MAX (INT64_MAX / 4)

typedef struct {
    const TableHome *home;
    const IcebergMetadata *metadata;
    const LoggedColumn *root;
    const GPtrArray *specs;
    GPtrArray *manifests;
} ManifestSource;

typedef struct {
    const ManifestSource *source; /* only while it is read */
    char *url;
    int64_t spec_id, sequence;
    int64_t live; /* entries, as the manifest list says; -1 if it doesn't */
    bool undated; /* an entry is older than the manifest, but doesn't say how old */
    GArray *entries;
    Arena values;
} Manifest;

static void entry_clear(void *data)
{
    ManifestEntry *entry = data;
    object_clear(&entry->object);
    g_free(entry->path);
    g_free(entry->partition);
    g_free(entry->target);
    g_clear_pointer(&entry->key_ids, g_array_unref);
}

static void manifest_free(void *data)
{
    Manifest *manifest = data;
    g_free(manifest->url);
    g_array_unref(manifest->entries);
    arena_clear(&manifest->values);
    g_free(manifest);
}

static Manifest *add_manifest(ManifestSource *source, const char *url, size_t length)
{
    Manifest *manifest = g_new(Manifest, 1);
    *manifest = (Manifest){.source = source,
                           .url = g_strndup(url, length),
                           .spec_id = -1,
                           .live = -1,
                           .entries = g_array_new(FALSE, TRUE, sizeof(ManifestEntry))};
    g_array_set_clear_func(manifest->entries, entry_clear);
    g_ptr_array_add(source->manifests, manifest);
    return manifest;
}

static bool refuse_encryption(GError **error)
{
    return fail(error, ERROR_UNSUPPORTED, "the table uses Iceberg's encryption, which is not supported");
}

/* A file of positions whose lowest and highest path are equal is about that one data file. */
static char *find_target(const Json *file)
{
    const char *named = json_get_string(file, "referenced_data_file", NULL);
    if (named)
        return g_strdup(files_url_path(named));
    const char *lowest = json_get_string(json_get(file, "lower_bounds"), FILE_PATH_FIELD, "");
    const char *highest = json_get_string(json_get(file, "upper_bounds"), FILE_PATH_FIELD, "");
    if (!g_str_has_prefix(lowest, "\\x") || !lowest[2] || strcmp(lowest, highest) != 0)
        return NULL;
    g_auto(Arena) arena = {0};
    Cell path = value_binary_bytes(&(Cell){lowest, (uint32_t)strlen(lowest), 0}, &arena);
    g_autofree char *url = g_strndup(path.data, path.length);
    return g_strdup(files_url_path(url));
}

static bool parse_deletes(const Json *file, ManifestEntry *entry, GError **error)
{
    if (entry->content == CONTENT_EQUALITIES) {
        const Json *ids = json_get(file, "equality_ids");
        entry->key_ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
        for (int64_t id;
             entry->key_ids->len < json_length(ids) && json_int(&ids->items[entry->key_ids->len], &id);)
            g_array_append_val(entry->key_ids, id);
        return (json_length(ids) && entry->key_ids->len == json_length(ids)) ||
               fail(error, ERROR_BAD_DATA, "an equality delete file has no equality_ids");
    }
    entry->target = find_target(file);
    if (g_ascii_strcasecmp(json_get_string(file, "file_format", ""), "puffin") != 0)
        return true;
    entry->content = CONTENT_VECTOR;
    entry->offset = json_get_int(file, "content_offset", -1);
    entry->length = json_get_int(file, "content_size_in_bytes", -1);
    return (entry->target && entry->offset >= 0 && entry->length >= 0) ||
           fail(error, ERROR_BAD_DATA, "a deletion vector lacks its data file, offset or size");
}

static bool parse_file(Manifest *manifest, const Json *file, const Schema *stored, ManifestEntry *entry,
                       GError **error)
{
    const char *url = json_get_string(file, "file_path", NULL);
    int64_t content = json_get_int(file, "content", CONTENT_DATA);
    int64_t size = json_get_int(file, "file_size_in_bytes", -1);
    entry->rows = json_get_int(file, "record_count", -1);
    if (!url || size < 0 || entry->sequence < 0 || entry->sequence > SEQUENCE_MAX)
        return fail(error, ERROR_BAD_DATA, "an entry lacks its path, size or sequence number");
    if (content < CONTENT_DATA || content > CONTENT_EQUALITIES)
        return fail(error, ERROR_UNSUPPORTED, "an entry has the unknown content type %" PRId64, content);
    if (strlen(json_get_string(file, "key_metadata", "")) > strlen("\\x"))
        return refuse_encryption(error);
    entry->content = (FileContent)content;
    entry->path = g_strdup(files_url_path(url));
    entry->object.size = (uint64_t)size;
    if (!(entry->spec = iceberg_specs_find(manifest->source->specs, manifest->spec_id, stored, error)))
        return false;
    g_auto(Buffer) bounds = {0};
    if (entry->content == CONTENT_DATA)
        iceberg_bounds_append(manifest->source->root, file, &bounds);
    entry->bounds = bounds_finish(&bounds, &manifest->values);
    entry->partition = g_new(Cell, entry->spec->count);
    return iceberg_spec_values(entry->spec, json_get(file, "partition"), stored, &manifest->values,
                               entry->partition, error) &&
           files_locate(manifest->source->home, url, &entry->object, error) &&
           (entry->content == CONTENT_DATA || parse_deletes(file, entry, error));
}

/* Cells are the entry's status, sequence_number and data_file. */
static bool visit_entry(void *data, const Schema *schema, const Cell *cells, GError **error)
{
    Manifest *manifest = data;
    int64_t status = files_cell_int(&cells[0], -1);
    if (status < 0 || status > STATUS_DELETED || cell_is_null(&cells[2]))
        return fail(error, ERROR_BAD_DATA, "an entry lacks its status or data_file");
    if (status == STATUS_DELETED)
        return true;
    g_autoptr(Json) file = json_parse(cells[2].data, cells[2].length, error);
    if (!file)
        return false;
    const Field *partition = schema_find(&schema_find(schema, "data_file")->type.children, "partition");
    g_array_set_size(manifest->entries, manifest->entries->len + 1);
    ManifestEntry *entry = &g_array_index(manifest->entries, ManifestEntry, manifest->entries->len - 1);
    entry->sequence = files_cell_int(&cells[1], manifest->sequence);
    manifest->undated |= status == STATUS_EXISTING && cell_is_null(&cells[1]) && manifest->sequence > 0;
    return parse_file(manifest, file, partition ? &partition->type.children : &(Schema){0}, entry, error);
}

static bool read_manifest(void *data, size_t index, G_GNUC_UNUSED unsigned worker, const Cancel *cancel,
                          GError **error)
{
    const ManifestSource *source = data;
    Manifest *manifest = source->manifests->pdata[index];
    Store *store = source->home->store;
    g_auto(Object) object = {0};
    RowVisitor visitor = {{"status", "sequence_number", "data_file"}, visit_entry, manifest};
    if (!iceberg_metadata_find(source->home, source->metadata, manifest->url, &object, cancel, error) ||
        !files_read_rows(store, &object, &visitor, cancel, error))
        return false;
    /* Avro can't tell that it was cut between two blocks. */
    if (manifest->entries->len >= manifest->live)
        return true;
    error_set(error, ERROR_BAD_DATA, "it is cut short: it has %u files, but the manifest list says %" PRId64,
              manifest->entries->len, manifest->live);
    return store_blame(store, &object, error);
}

/* Cells are in the order of the names in list_manifests. */
static bool visit_manifest(void *data, G_GNUC_UNUSED const Schema *schema, const Cell *cells, GError **error)
{
    if (cell_is_null(&cells[0]))
        return fail(error, ERROR_BAD_DATA, "an entry lacks its manifest_path");
    if (cells[3].length > strlen("\\x"))
        return refuse_encryption(error);
    Manifest *manifest = add_manifest(data, cells[0].data, cells[0].length);
    manifest->spec_id = files_cell_int(&cells[1], -1);
    manifest->sequence = files_cell_int(&cells[2], 0);
    manifest->live = 0;
    for (size_t i = 4; i < 8; i++)
        manifest->live += CLAMP(files_cell_int(&cells[i], 0), 0, INT32_MAX);
    return true;
}

static int64_t summary_count(const Json *snapshot, const char *key)
{
    return CLAMP(g_ascii_strtoll(json_get_string(json_get(snapshot, "summary"), key, "0"), NULL, 10), 0,
                 SEQUENCE_MAX);
}

static bool list_manifests(ManifestSource *source, const Json *snapshot, const Cancel *cancel, GError **error)
{
    Store *store = source->home->store;
    const char *url = json_get_string(snapshot, "manifest-list", NULL);
    const Json *named = json_get(snapshot, "manifests");
    if (json_get(snapshot, "key-id"))
        return refuse_encryption(error) || store_blame(store, source->metadata->object, error);
    if (!url) {
        for (size_t i = 0; i < json_length(named) && json_string(&named->items[i]); i++)
            add_manifest(source, named->items[i].text, named->items[i].length);
        return (named && source->manifests->len == named->count) ||
               fail(error, ERROR_BAD_DATA, "the snapshot has no manifest-list") ||
               store_blame(store, source->metadata->object, error);
    }
    g_auto(Object) object = {0};
    /* The counts have two spellings. */
    RowVisitor visitor = {{"manifest_path", "partition_spec_id", "sequence_number", "key_metadata",
                           "added_files_count", "existing_files_count", "added_data_files_count",
                           "existing_data_files_count"},
                          visit_manifest,
                          source};
    if (!iceberg_metadata_find(source->home, source->metadata, url, &object, cancel, error) ||
        !files_read_rows(store, &object, &visitor, cancel, error))
        return false;
    return source->manifests->len || !summary_count(snapshot, "total-data-files") ||
           fail(error, ERROR_BAD_DATA, "it is cut short: it names no manifest, but its snapshot has files") ||
           store_blame(store, &object, error);
}

/* A manifest list can be cut between two blocks too. Writers keep the summary's totals by adding and
 * subtracting, and a table must not fail for one slip there, so both files and rows have to be missing. */
static bool check_totals(const Json *snapshot, const GPtrArray *entries, GError **error)
{
    int64_t files[] = {summary_count(snapshot, "total-data-files"),
                       summary_count(snapshot, "total-delete-files")};
    int64_t rows[] = {summary_count(snapshot, "total-records"),
                      summary_count(snapshot, "total-position-deletes") +
                          summary_count(snapshot, "total-equality-deletes")};
    for (size_t i = 0; i < entries->len; i++) {
        const ManifestEntry *entry = entries->pdata[i];
        size_t kind = entry->content != CONTENT_DATA;
        files[kind]--;
        rows[kind] -= entry->rows < 0 ? rows[kind] : MIN(rows[kind], entry->rows);
    }
    for (size_t kind = 0; kind < G_N_ELEMENTS(files); kind++)
        if (files[kind] > 0 && rows[kind] > 0)
            return fail(error, ERROR_BAD_DATA,
                        "the manifest list is cut short: it lacks %" PRId64
                        " of the %s files that the snapshot's summary counts",
                        files[kind], kind ? "delete" : "data");
    return true;
}

/* Sequence numbers decide which deletes apply, and matter for nothing else. */
static bool check_dated(const Manifests *manifests, GError **error)
{
    bool undated = false, deletes = false;
    for (size_t i = 0; i < manifests->manifests->len; i++)
        undated |= ((const Manifest *)manifests->manifests->pdata[i])->undated;
    for (size_t i = 0; undated && i < manifests->entries->len; i++)
        deletes |= ((const ManifestEntry *)manifests->entries->pdata[i])->content != CONTENT_DATA;
    return !deletes || fail(error, ERROR_BAD_DATA,
                            "a manifest carries a file over without its sequence number, so nothing tells "
                            "which deletes apply to it");
}

bool manifests_read(const TableHome *home, const IcebergMetadata *metadata, const Json *snapshot,
                    const LoggedColumn *root, const GPtrArray *specs, Manifests *result, const Cancel *cancel,
                    GError **error)
{
    *result = (Manifests){g_ptr_array_new(), g_ptr_array_new_with_free_func(manifest_free)};
    ManifestSource source = {home, metadata, root, specs, result->manifests};
    if (snapshot && (!list_manifests(&source, snapshot, cancel, error) ||
                     !parallel_for(source.manifests->len, store_width(home->store), read_manifest, &source,
                                   cancel, error)))
        return false;
    for (size_t i = 0; i < result->manifests->len; i++) {
        const Manifest *manifest = result->manifests->pdata[i];
        for (size_t j = 0; j < manifest->entries->len; j++)
            g_ptr_array_add(result->entries, &g_array_index(manifest->entries, ManifestEntry, j));
    }
    return (check_totals(snapshot, result->entries, error) && check_dated(result, error)) ||
           store_blame(home->store, metadata->object, error);
}

void manifests_clear(Manifests *manifests)
{
    g_clear_pointer(&manifests->entries, g_ptr_array_unref);
    g_clear_pointer(&manifests->manifests, g_ptr_array_unref);
}

void manifest_entry_partition(const ManifestEntry *entry, Buffer *fields)
{
    digest_add_number(fields, (uint64_t)entry->spec->id);
    for (size_t i = 0; i < entry->spec->count; i++)
        column_append_key(fields, &entry->partition[i]);
}
