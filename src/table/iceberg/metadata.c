/* The listing decides which metadata file is current, since version-hint.text is written after a commit and
 * may be stale or missing. The hint only settles a tie, or shows that a commit is lost. */
#include "table/iceberg/metadata.h"

#include "base/number.h"

#include <inttypes.h>

#define HINT "version-hint.text"
#define HINT_MAX 1024
#define CANDIDATES_MAX 64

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

bool iceberg_metadata_list(const TableHome *home, IcebergMetadata *metadata, const Cancel *cancel,
                           GError **error)
{
    g_autofree char *directory = g_strconcat(home->directory, ICEBERG_METADATA, NULL);
    if (!store_list(home->store, directory, &(ListOptions){0}, &metadata->listing, cancel, error))
        return false;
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
static bool read_hint(const TableHome *home, const IcebergMetadata *metadata, char **hint,
                      const Cancel *cancel, GError **error)
{
    g_autofree char *key = g_strconcat(home->directory, ICEBERG_METADATA HINT, NULL);
    const Object *object = find_listed(metadata, key);
    g_auto(Buffer) text = {0};
    if (!object || !object->size || object->size > HINT_MAX)
        return true;
    if (!files_read_range(home->store, object, 0, object->size, &text, cancel, error))
        return false;
    *hint = g_strstrip(g_strndup(text.data, text.length));
    return true;
}

static bool is_hinted(const char *hint, const Object *object)
{
    const char *name = files_name(object);
    if (!hint)
        return false;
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
        const char *slash = strrchr(files_json_string(&log->items[i], "metadata-file", ""), '/');
        if (slash && strcmp(slash + 1, files_name(object)) == 0)
            return true;
    }
    return false;
}

/* Whether a candidate comes after the one chosen so far. */
static bool supersedes(IcebergMetadata *chosen, const Object *object, const Json *json, const char *hint)
{
    int64_t version = version_of(files_name(object)), other = version_of(files_name(chosen->object));
    bool same_table = strcmp(files_json_string(json, "table-uuid", ""),
                             files_json_string(chosen->json, "table-uuid", "")) == 0;
    bool same_count = same_table && is_plain(files_name(object)) == is_plain(files_name(chosen->object));
    bool later = descends_from(json, chosen->object);
    if (same_table && later != descends_from(chosen->json, object))
        return later;
    if (same_count && version >= 0 && other >= 0 && version != other)
        return version > other;
    if (version == other && is_hinted(hint, object) != is_hinted(hint, chosen->object)) {
        chosen->contested = false;
        return is_hinted(hint, object);
    }
    chosen->contested |= same_table && version == other;
    return files_json_int(json, "last-updated-ms", 0) >= files_json_int(chosen->json, "last-updated-ms", 0);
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
    int64_t version = files_json_int(json, "format-version", 0);
    if (version < 1)
        return fail(error, ERROR_BAD_DATA, "it is not Iceberg table metadata: it has no format-version");
    if (version > 3)
        return fail(error, ERROR_UNSUPPORTED,
                    "the table has Iceberg format version %" PRId64 ", but 3 is the newest known", version);
    if (json_get(json, "view-uuid"))
        return fail(error, ERROR_UNSUPPORTED, "it is an Iceberg view, which only a query engine can run");
    return true;
}

bool iceberg_metadata_read(const TableHome *home, IcebergMetadata *metadata, const Cancel *cancel,
                           GError **error)
{
    g_autoptr(GPtrArray) candidates = find_candidates(metadata);
    if (!candidates->len || candidates->len > CANDIDATES_MAX) {
        error_set(error, ERROR_BAD_DATA, "the Iceberg table has %s in " ICEBERG_METADATA,
                  candidates->len ? "too many files that could be its current metadata"
                                  : "no *.metadata.json file");
        return files_blame(home->store, &(Object){.key = (char *)home->directory}, error);
    }
    g_autofree char *hint = NULL;
    /* Each commit rewrites the hint, so with no tie to settle a failed read is not worth failing for. */
    if (candidates->len == 1)
        read_hint(home, metadata, &hint, cancel, NULL);
    else if (!read_hint(home, metadata, &hint, cancel, error))
        return false;
    for (size_t i = 0; i < candidates->len; i++) {
        g_autoptr(Json) json = files_read_json(home->store, candidates->pdata[i], cancel, error);
        if (!json)
            return false;
        if (metadata->json && !supersedes(metadata, candidates->pdata[i], json, hint))
            continue;
        json_free(metadata->json);
        metadata->json = g_steal_pointer(&json);
        metadata->object = candidates->pdata[i];
    }
    return (check_format(metadata->json, error) && check_hint(hint, metadata->object, error)) ||
           files_blame(home->store, metadata->object, error);
}

bool iceberg_metadata_find(const TableHome *home, const IcebergMetadata *metadata, const char *url,
                           Object *object, const Cancel *cancel, GError **error)
{
    if (!files_locate(home, url, object, error))
        return files_blame(home->store, metadata->object, error);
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
    g_clear_pointer(&metadata->json, json_free);
}
