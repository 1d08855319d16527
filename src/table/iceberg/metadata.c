/* The listing decides which metadata file is current, since version-hint.text is written after a commit and
 * may be stale or missing. The hint settles a tie, shows that a commit is lost, or casts doubt on the last.
 */
#include "table/iceberg/metadata.h"

#include "base/number.h"
#include "base/path.h"
#include "base/text.h"

#include <inttypes.h>

#define HINT "version-hint.text"
#define HINT_MAX 1024
#define CANDIDATES_MAX 64
#define STRAYS_MAX 16

static bool is_metadata(const char *name)
{
    return *name != '.' &&
           (g_str_has_suffix(name, ".metadata.json") || g_str_has_suffix(name, ".metadata.json.gz"));
}

/* File systems write vN and catalogs N-UUID. A catalog that takes a table over starts its own count. */
static bool is_plain(const char *name)
{
    return *name == 'v';
}

/* N in vN.metadata.json or N-UUID.metadata.json, else -1. */
static int64_t version_of(const char *name)
{
    bool plain = is_plain(name);
    size_t digits = strspn(name + plain, G_CSET_DIGITS);
    const char *rest = name + plain + digits;
    int64_t version;
    /* The first group of a bare UUID may be all digits too. */
    bool numbered = *rest == '.' || (*rest == '-' && !(digits == 8 && strcspn(rest + 1, "-") == 4));
    return numbered && number_parse_int(name + plain, digits, &version) ? version : -1;
}

/* A file system commit renames UUID.metadata.json to its version; one still so named never happened. */
static bool is_uncommitted(const char *name)
{
    g_autofree char *stem = g_strndup(name, strcspn(name, "."));
    return g_uuid_string_is_valid(stem);
}

bool iceberg_metadata_is_sign(const char *name)
{
    return strcmp(name, HINT) == 0 || (is_metadata(name) && version_of(name) >= 0) ||
           (g_str_has_suffix(name, ".avro") &&
            (g_str_has_prefix(name, "snap-") || g_str_has_suffix(name, "-m0.avro")));
}

/* A URL or absolute path, a path from the table's directory, or a name in its metadata directory. */
static bool find_pinned(const LoggedTable *table, IcebergMetadata *metadata, const Cancel *cancel,
                        GError **error)
{
    TableHome home = {table->store, table->directory, NULL};
    const char *file = table->metadata;
    g_autofree char *path = g_strconcat(strchr(file, '/') ? "" : ICEBERG_METADATA, file, NULL);
    bool located = *files_url_path(file) == '/'
                       ? files_locate(&home, file, &metadata->pinned, error)
                       : files_locate_relative(&home, path, &metadata->pinned, error);
    if (!located || !store_stat(table->store, &metadata->pinned, cancel, error))
        return fail_in(error, "the iceberg-metadata setting");
    g_auto(Buffer) fields = {0};
    files_digest(&metadata->pinned, &fields);
    metadata->digest = digest_of(&fields);
    return true;
}

bool iceberg_metadata_list(const LoggedTable *table, IcebergMetadata *metadata, const Cancel *cancel,
                           GError **error)
{
    g_autofree char *directory = g_strconcat(table->directory, ICEBERG_METADATA, NULL);
    if (!store_list(table->store, directory, &(ListOptions){0}, &metadata->listing, cancel, error))
        return false;
    if (table->metadata)
        return find_pinned(table, metadata, cancel, error);
    g_auto(Buffer) fields = {0};
    digest_add_text(&fields, directory);
    for (size_t i = 0; i < metadata->listing.objects->len; i++) {
        const Object *object = &g_array_index(metadata->listing.objects, Object, i);
        if (is_metadata(files_name(object)) || strcmp(files_name(object), HINT) == 0)
            files_digest(object, &fields);
    }
    metadata->digest = digest_of(&fields);
    return true;
}

static int compare_key(const void *key, const void *object)
{
    return strcmp(key, ((const Object *)object)->key);
}

static const Object *find_listed(const IcebergMetadata *metadata, const char *key)
{
    const GArray *objects = metadata->listing.objects;
    return objects->len ? bsearch(key, objects->data, objects->len, sizeof(Object), compare_key) : NULL;
}

/* Those with the highest version of either count, and those that have none. The last written is one too,
 * since a table that was dropped and made again counts from the start. */
static GPtrArray *find_candidates(const IcebergMetadata *metadata)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    const Object *latest = NULL;
    int64_t highest[2] = {-1, -1};
    for (size_t i = 0; i < metadata->listing.objects->len; i++) {
        Object *object = &g_array_index(metadata->listing.objects, Object, i);
        const char *name = files_name(object);
        if (!is_metadata(name) || is_uncommitted(name))
            continue;
        g_ptr_array_add(files, object);
        highest[is_plain(name)] = MAX(highest[is_plain(name)], version_of(name));
        latest = latest && latest->mtime > object->mtime ? latest : object;
    }
    GPtrArray *candidates = g_ptr_array_new();
    for (size_t i = 0; i < files->len; i++) {
        const char *name = files_name(files->pdata[i]);
        int64_t version = version_of(name);
        if (version == highest[is_plain(name)] || version < 0 || files->pdata[i] == latest)
            g_ptr_array_add(candidates, files->pdata[i]);
    }
    return candidates;
}

/* Sets `hint` to the hint's text, or leaves it NULL. */
static bool read_hint(const LoggedTable *table, const IcebergMetadata *metadata, char **hint,
                      const Cancel *cancel, GError **error)
{
    g_autofree char *key = g_strconcat(table->directory, ICEBERG_METADATA HINT, NULL);
    const Object *object = find_listed(metadata, key);
    g_auto(Buffer) text = {0};
    if (!object || !object->size || object->size > HINT_MAX)
        return true;
    if (!files_read_range(table->store, object, 0, object->size, &text, cancel, error))
        return false;
    *hint = g_strstrip(g_strndup(text.data, text.length));
    return true;
}

/* A hint is a version, or a file's name with or without its directory and extensions. */
static bool is_hinted(const char *hint, const Object *object)
{
    const char *name = files_name(object);
    if (!hint)
        return false;
    hint = path_name(hint);
    name += *name == 'v' && *hint != 'v';
    if (!g_str_has_prefix(name, hint))
        return false;
    name += strlen(hint);
    return !*name || g_str_has_prefix(name, ".metadata.") || g_str_has_prefix(name, ".gz.metadata.");
}

/* Whether metadata names a file among those that came before it. */
static bool descends_from(const Json *json, const Object *object)
{
    const Json *log = json_get(json, "metadata-log");
    for (size_t i = 0; i < json_length(log); i++) {
        const char *slash = strrchr(json_get_string(&log->items[i], "metadata-file", ""), '/');
        if (slash && strcmp(slash + 1, files_name(object)) == 0)
            return true;
    }
    return false;
}

/* The search for the current file, which is `metadata->object` so far. */
typedef struct {
    const LoggedTable *table;
    IcebergMetadata *metadata;
    const char *hint;
    const Object *rival; /* claims the same version, and nothing says which of the two was committed */
} Election;

/* Whether a candidate comes after the one chosen so far. Sets `*tied` if nothing tells. */
static bool supersedes(const Election *election, const Object *object, const Json *json, bool *tied)
{
    const IcebergMetadata *chosen = election->metadata;
    const char *hint = election->hint;
    int64_t version = version_of(files_name(object)), other = version_of(files_name(chosen->object));
    bool same_table =
        strcmp(json_get_string(json, "table-uuid", ""), json_get_string(chosen->json, "table-uuid", "")) == 0;
    bool same_count = same_table && is_plain(files_name(object)) == is_plain(files_name(chosen->object));
    bool later = descends_from(json, chosen->object);
    if (same_table && later != descends_from(chosen->json, object))
        return later;
    if (same_count && version >= 0 && other >= 0 && version != other)
        return version > other;
    if (version == other && is_hinted(hint, object) != is_hinted(hint, chosen->object))
        return is_hinted(hint, object);
    *tied = same_count && version == other && version >= 0;
    return json_get_int(json, "last-updated-ms", 0) >= json_get_int(chosen->json, "last-updated-ms", 0);
}

static bool consider(Election *election, const GPtrArray *candidates, const Cancel *cancel, GError **error)
{
    IcebergMetadata *metadata = election->metadata;
    for (size_t i = 0; i < candidates->len; i++) {
        const Object *object = candidates->pdata[i];
        g_autoptr(Json) json = files_read_json(election->table->store, object, cancel, error);
        if (!json)
            return false;
        bool tied = false;
        if (metadata->json && !supersedes(election, object, json, &tied)) {
            election->rival = tied ? object : election->rival;
            continue;
        }
        election->rival = tied ? metadata->object : NULL;
        json_free(metadata->json);
        metadata->json = g_steal_pointer(&json);
        metadata->object = object;
    }
    return true;
}

/* A table that was dropped and made again counts from 0 once more, so its last file is where the number of
 * files to a version falls. Gives such files, unless they were candidates or came before the chosen one. */
static GPtrArray *find_strays(const IcebergMetadata *metadata, GPtrArray *candidates)
{
    const GArray *objects = metadata->listing.objects;
    g_autofree int64_t *versions = g_new(int64_t, objects->len);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < objects->len; i++) {
        const char *name = files_name(&g_array_index(objects, Object, i));
        versions[i] = is_metadata(name) && !is_uncommitted(name) ? version_of(name) : -1;
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, &versions[i]));
        g_hash_table_insert(counts, &versions[i], GSIZE_TO_POINTER(count + 1));
    }
    GPtrArray *strays = g_ptr_array_new();
    for (size_t i = objects->len; i-- && strays->len < STRAYS_MAX;) {
        Object *object = &g_array_index(objects, Object, i);
        int64_t next = (int64_t)((uint64_t)versions[i] + 1);
        if (versions[i] >= 0 &&
            GPOINTER_TO_SIZE(g_hash_table_lookup(counts, &versions[i])) >
                GPOINTER_TO_SIZE(g_hash_table_lookup(counts, &next)) &&
            !g_ptr_array_find(candidates, object, NULL) && !descends_from(metadata->json, object))
            g_ptr_array_add(strays, object);
    }
    return strays;
}

/* A catalog writes N-UUID before it commits, so a hint that names the file before may be right, or stale. One
 * that names a yet earlier file is stale: nothing builds on a commit that failed. */
static const Object *find_hinted_parent(const Election *election)
{
    const IcebergMetadata *metadata = election->metadata;
    const char *chosen = files_name(metadata->object);
    int64_t number = -1;
    if (!election->hint || is_plain(chosen))
        return NULL;
    bool numbered = number_parse_int(election->hint, strlen(election->hint), &number);
    for (size_t i = 0; i < metadata->listing.objects->len; i++) {
        const Object *object = &g_array_index(metadata->listing.objects, Object, i);
        const char *name = files_name(object);
        int64_t version = is_metadata(name) && !is_plain(name) ? version_of(name) : -1;
        if (version >= 0 && version == version_of(chosen) - 1 &&
            (numbered ? version == number : is_hinted(election->hint, object)))
            return object;
    }
    return NULL;
}

static bool check_doubt(const Election *election, GError **error)
{
    const Object *other = election->rival ? election->rival : find_hinted_parent(election);
    if (!other)
        return true;
    g_autofree char *name = text_printable(files_name(other), -1);
    return fail(error, ERROR_UNSUPPORTED,
                "its commit may have failed, since %s %s (set iceberg-metadata to the file that the table's "
                "catalog names, or name that file in " ICEBERG_METADATA HINT ")",
                election->rival ? "it has the same version as" : HINT " names the one before,", name);
}

static bool check_hint(const char *hint, const Object *newest, GError **error)
{
    int64_t hinted;
    return !hint || !is_plain(files_name(newest)) || !number_parse_int(hint, strlen(hint), &hinted) ||
           hinted <= version_of(files_name(newest)) ||
           fail(error, ERROR_BAD_DATA,
                "it is out of date: " HINT " names v%" PRId64
                ".metadata.json, which is missing (restore that file, or correct the hint)",
                hinted);
}

static bool check_format(const Json *json, GError **error)
{
    int64_t version = json_get_int(json, "format-version", 0);
    if (version < 1)
        return fail(error, ERROR_BAD_DATA, "it is not Iceberg table metadata: it has no format-version");
    if (version > 3)
        return fail(error, ERROR_UNSUPPORTED,
                    "the table has Iceberg format version %" PRId64 ", but 3 is the newest known", version);
    if (json_get(json, "view-uuid"))
        return fail(error, ERROR_UNSUPPORTED, "it is an Iceberg view, which only a query engine can run");
    return true;
}

static bool elect(const LoggedTable *table, IcebergMetadata *metadata, const Cancel *cancel, GError **error)
{
    g_autoptr(GPtrArray) candidates = find_candidates(metadata);
    if (!candidates->len || candidates->len > CANDIDATES_MAX) {
        error_set(error, ERROR_BAD_DATA,
                  "the Iceberg table has %s in " ICEBERG_METADATA " (see the iceberg-metadata setting)",
                  candidates->len ? "too many files that could be its current metadata"
                                  : "no *.metadata.json file");
        return store_blame(table->store, &(Object){.key = (char *)table->directory}, error);
    }
    g_autofree char *hint = NULL;
    /* Each commit rewrites the hint, so where it can't change the choice a failed read is passed over. */
    if (candidates->len == 1 && is_plain(files_name(candidates->pdata[0])))
        read_hint(table, metadata, &hint, cancel, NULL);
    else if (!read_hint(table, metadata, &hint, cancel, error))
        return false;
    Election election = {table, metadata, hint, NULL};
    if (!consider(&election, candidates, cancel, error))
        return false;
    g_autoptr(GPtrArray) strays = find_strays(metadata, candidates);
    return consider(&election, strays, cancel, error) &&
           ((check_hint(hint, metadata->object, error) && check_doubt(&election, error)) ||
            store_blame(table->store, metadata->object, error));
}

bool iceberg_metadata_read(const LoggedTable *table, IcebergMetadata *metadata, const Cancel *cancel,
                           GError **error)
{
    if (metadata->pinned.key) {
        metadata->object = &metadata->pinned;
        metadata->json = files_read_json(table->store, metadata->object, cancel, error);
    }
    if (metadata->pinned.key ? !metadata->json : !elect(table, metadata, cancel, error))
        return false;
    return check_format(metadata->json, error) || store_blame(table->store, metadata->object, error);
}

bool iceberg_metadata_find(const TableHome *home, const IcebergMetadata *metadata, const char *url,
                           Object *object, const Cancel *cancel, GError **error)
{
    if (!files_locate(home, url, object, error))
        return store_blame(home->store, metadata->object, error);
    const Object *listed = object->absolute ? NULL : find_listed(metadata, object->key);
    if (!listed)
        return store_stat(home->store, object, cancel, error);
    object_clear(object);
    *object = object_copy(listed);
    return true;
}

void iceberg_metadata_clear(IcebergMetadata *metadata)
{
    listing_clear(&metadata->listing);
    object_clear(&metadata->pinned);
    g_clear_pointer(&metadata->json, json_free);
}
