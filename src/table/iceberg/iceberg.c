/* From an Iceberg table's metadata to a snapshot, and opening that snapshot's files. */
#include "table/iceberg/iceberg.h"

#include "base/text.h"
#include "table/directory_names.h"
#include "table/iceberg/deletes.h"
#include "table/iceberg/schema.h"
#include "table/logged/builder.h"
#include "table/logged/live.h"

#include <inttypes.h>

/* A metadata directory's first page nearly always shows what it is. */
#define RECOGNIZE_ENTRIES 1000

typedef struct {
    Digest source; /* of the metadata directory that it was read from */
    LoggedColumn root;
    Arena defaults;
    GPtrArray *specs;
    Manifests manifests;
    Deletes *deletes;
    bool needs_ids;
} IcebergTable;

typedef struct {
    FileDeletes deletes;
    size_t constant_count;
    Constant constants[];
} IcebergFile;

static void table_free(void *data)
{
    IcebergTable *table = data;
    g_clear_pointer(&table->deletes, deletes_free);
    manifests_clear(&table->manifests);
    g_clear_pointer(&table->specs, g_ptr_array_unref);
    column_clear(&table->root);
    arena_clear(&table->defaults);
    g_free(table);
}

static Reader *open_file(const Snapshot *snapshot, const TableObject *object, Input *input,
                         const ReaderRequest *request, GError **error)
{
    const IcebergTable *table = snapshot->detail;
    IcebergFile *file = object->detail;
    LiveFile live = {.store = snapshot->store,
                     .object = &object->object,
                     .root = &table->root,
                     .keys = file->deletes.keys,
                     .constants = file->constants,
                     .constant_count = file->constant_count,
                     .needs_ids = table->needs_ids,
                     .stored_rows = file->deletes.entry->rows,
                     .rows = object->rows,
                     .mark = file->deletes.count ? deletes_mark : NULL,
                     .data = &file->deletes};
    return live_reader_open(&live, input, request, error);
}

static void add_file(SnapshotBuilder *builder, const ManifestEntry *entry)
{
    IcebergTable *table = builder->snapshot->detail;
    g_auto(Buffer) fields = {0};
    digest_add_number(&fields, (uint64_t)entry->sequence);
    manifest_entry_partition(entry, &fields);
    IcebergFile *file = g_malloc(sizeof *file + entry->spec->count * sizeof(Constant));
    *file = (IcebergFile){.deletes = deletes_for(table->deletes, entry, &fields)};
    Partition *partition = partition_new(NULL);
    for (size_t i = 0; i < entry->spec->count; i++) {
        const SpecField *field = &entry->spec->fields[i];
        if (field->transform != TRANSFORM_VOID)
            builder_add_level(partition, field->name, &entry->partition[i]);
        if (field->transform == TRANSFORM_IDENTITY && field->source)
            file->constants[file->constant_count++] = (Constant){field->source, entry->partition[i], false};
    }
    Object object = object_copy(&entry->object);
    object.mtime = builder->snapshot->mtime;
    /* The file's own values stand if it has the column, so its statistics come first. */
    g_auto(Buffer) bounds = {0};
    bounds_append_list(&bounds, entry->bounds);
    size_t own = bounds.length;
    builder_append_constants(&table->root, file->constants, file->constant_count, &bounds);
    builder_add(builder, object, partition, file->deletes.rows, &fields, file)->bounds =
        bounds.length > own ? bounds_finish(&bounds, &table->defaults) : entry->bounds;
}

static void declare_partition_keys(Snapshot *snapshot, const IcebergTable *table)
{
    const Spec *spec = table->specs->pdata[0];
    for (size_t i = 0; i < spec->count; i++)
        for (size_t j = 0; spec->fields[i].transform == TRANSFORM_IDENTITY && j < table->root.count; j++)
            if (spec->fields[i].source == &table->root.children[j])
                schema_add(&snapshot->partition_keys, spec->fields[i].source->name,
                           spec->fields[i].source->type);
}

/* Ids are compared as written, since some writers overflow 64 bits. */
static const Json *find_by_text(const Json *snapshots, const char *id)
{
    for (size_t i = 0; i < json_length(snapshots); i++) {
        const Json *other = json_get(&snapshots->items[i], "snapshot-id");
        if (other && g_strcmp0(other->text, id) == 0)
            return &snapshots->items[i];
    }
    return NULL;
}

/* Leaves `found` NULL for a table that has no snapshot yet. */
static bool find_snapshot(const Json *metadata, const int64_t *version, const Json **found, GError **error)
{
    const Json *current = json_get(metadata, "current-snapshot-id");
    if (!current)
        current = json_get(json_get(json_get(metadata, "refs"), "main"), "snapshot-id");
    g_autofree char *id = version    ? g_strdup_printf("%" PRId64, *version)
                          : !current ? g_strdup("-1")
                                     : text_excerpt(current->text ? current->text : "", current->length);
    *found = find_by_text(json_get(metadata, "snapshots"), id);
    return *found || (!version && strcmp(id, "-1") == 0) ||
           fail(error, version ? ERROR_NOT_FOUND : ERROR_BAD_DATA, "the table has no snapshot %s", id);
}

/* Without metadata beside it, a table's data/ is taken for the table, and gets the setting that pins it. */
static char *root_directory(const char *directory, const IcebergMetadata *metadata, const char *location)
{
    g_autofree char *name = directory_last_name(directory), *own = directory_last_name(location ?: "");
    bool inside = metadata->pinned.key && g_str_equal(name, "data") && !g_str_equal(own, "data");
    return g_strndup(directory, strlen(directory) - (inside ? strlen("data/") : 0));
}

static bool build(Snapshot *snapshot, const IcebergMetadata *metadata, const int64_t *version,
                  const Cancel *cancel, GError **error)
{
    IcebergTable *table = snapshot->detail;
    const Json *json = metadata->json, *state;
    const char *location = json_get_string(json, "location", NULL);
    g_autofree char *root = root_directory(snapshot->directory, metadata, location);
    TableHome home = {snapshot->store, root, location};
    if (!find_snapshot(json, version, &state, error))
        return store_blame(home.store, metadata->object, error);
    int64_t schema_id = version ? json_get_int(state, "schema-id", -1) : -1;
    if (!iceberg_schema_parse(json, schema_id, &table->defaults, &table->root, error) ||
        !(table->specs = iceberg_specs_parse(json, &table->root, error)))
        return store_blame(home.store, metadata->object, error);
    if (!manifests_read(&home, metadata, state, &table->root, table->specs, &table->manifests, cancel, error))
        return false;
    const GPtrArray *entries = table->manifests.entries;
    if (!(table->deletes = deletes_new(home.store, entries, json, schema_id, error)))
        return store_blame(home.store, metadata->object, error);
    table->needs_ids = !iceberg_schema_has_mapping(json);

    snapshot->metadata = store_url(home.store, metadata->object);
    snapshot->mtime =
        (version ? json_get_int(state, "timestamp-ms", 0) : json_get_int(json, "last-updated-ms", 0)) / 1000;
    int64_t shown_schema = version ? schema_id : json_get_int(json, "current-schema-id", -1);
    snapshot->commit.id = json_get_int(state, "snapshot-id", 0);
    snapshot->commit.other_schema = !state || json_get_int(state, "schema-id", shown_schema) != shown_schema;
    /* An id that 64 bits don't hold leaves only the metadata file to tell this state from others. */
    snapshot->commit.other_schema |= !snapshot->commit.id;
    const char *uuid = json_get_string(json, "table-uuid", NULL);
    declare_partition_keys(snapshot, table);
    g_auto(SnapshotBuilder) builder = builder_start(snapshot, FORMAT_ICEBERG, &table->root,
                                                    snapshot->commit.id ? uuid : snapshot->metadata);
    for (size_t i = 0; i < entries->len; i++)
        if (((const ManifestEntry *)entries->pdata[i])->content == CONTENT_DATA)
            add_file(&builder, entries->pdata[i]);
    builder_finish(&builder);
    return true;
}

static Snapshot *iceberg_load(const LoggedTable *logged, const int64_t *version, Snapshot *previous,
                              const Cancel *cancel, GError **error)
{
    static const SnapshotClass class = {open_file, table_free, g_free};
    g_auto(IcebergMetadata) metadata = {0};
    if (!iceberg_metadata_list(logged, &metadata, cancel, error))
        return NULL;
    if (previous && previous->class == &class &&
        digest_equal(&((IcebergTable *)previous->detail)->source, &metadata.digest))
        return snapshot_ref(previous);
    if (!iceberg_metadata_read(logged, &metadata, cancel, error))
        return NULL;
    g_autoptr(Snapshot) snapshot = snapshot_new(logged->store, logged->directory, &class);
    IcebergTable *table = snapshot->detail = g_new0(IcebergTable, 1);
    table->source = metadata.digest;
    return build(snapshot, &metadata, version, cancel, error) ? g_steal_pointer(&snapshot) : NULL;
}

static int compare_versions(const void *one, const void *other)
{
    const TableVersion *a = one, *b = other;
    return (a->millis > b->millis) - (a->millis < b->millis);
}

static GArray *iceberg_versions(const LoggedTable *logged, const Cancel *cancel, GError **error)
{
    g_auto(IcebergMetadata) metadata = {0};
    if (!iceberg_metadata_list(logged, &metadata, cancel, error) ||
        !iceberg_metadata_read(logged, &metadata, cancel, error))
        return NULL;
    GArray *versions = g_array_new(FALSE, FALSE, sizeof(TableVersion));
    const Json *snapshots = json_get(metadata.json, "snapshots");
    for (size_t i = 0; i < json_length(snapshots); i++) {
        TableVersion version = {.millis = json_get_int(&snapshots->items[i], "timestamp-ms", 0)};
        if (json_int(json_get(&snapshots->items[i], "snapshot-id"), &version.id))
            g_array_append_val(versions, version);
    }
    g_array_sort(versions, compare_versions);
    return versions;
}

/* Manifests count even without a metadata file: the data files must never be read without them. */
static bool iceberg_recognize(Store *store, const char *directory, const Listing *level, bool *found,
                              const Cancel *cancel, GError **error)
{
    *found = false;
    if (!files_has_directory(level, directory, ICEBERG_METADATA))
        return true;
    g_autofree char *key = g_strconcat(directory, ICEBERG_METADATA, NULL);
    g_auto(Listing) listing = {0};
    if (!store_list(store, key, &(ListOptions){.max_entries = RECOGNIZE_ENTRIES - 1}, &listing, cancel,
                    error))
        return false;
    for (size_t i = 0; i < listing.objects->len && !*found; i++)
        *found = iceberg_metadata_is_sign(files_name(&g_array_index(listing.objects, Object, i)));
    return true;
}

const LoggedFormat iceberg_format = {FORMAT_ICEBERG, iceberg_recognize, iceberg_load, iceberg_versions};
