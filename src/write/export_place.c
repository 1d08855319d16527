/* Claiming and publishing an export's destination. */
#include "write/export_place.h"

#include "base/path.h"
#include "base/text.h"
#include "model/schema_json.h"
#include "settings/settings.h"
#include "table/directory_names.h"

#define WRITER "lakemount export"
#define SUCCESS_FILE "_SUCCESS"

char *export_part_key(const char *directory, size_t run, unsigned part, const PartFormat *format)
{
    return g_strdup_printf("%s%spart-%07zu-%05u%s", directory, *directory ? "/" : "", run, part,
                           format->extension);
}

static bool is_part(const char *key)
{
    return text_matches("^([^/]+=[^/]*/)*part-\\d{7}-\\d{5}\\.(csv\\.gz|parquet)$", key);
}

/* A lease, and what a killed upload to a local directory leaves, have a dot in front. */
static bool is_harmless(const Object *object)
{
    const char *name = path_name(object->key);
    return !*name || *name == '.';
}

static bool is_our_schema(Store *store, const Object *object, bool *ours, const Cancel *cancel,
                          GError **error)
{
    g_autoptr(GBytes) text = input_load(store, object, LIMIT_RECORD, cancel, error);
    *ours = text && part_is_written_by(text, WRITER);
    return text;
}

static char *real_directory(const StoreInfo *info)
{
    return info->provider == PROVIDER_LOCAL ? path_real_folder(info->url) : g_strconcat(info->url, "/", NULL);
}

static char *top_name(const char *key)
{
    g_autofree char *name = g_strndup(key, strcspn(key, "/"));
    return settings_strip_number(name);
}

/* Whether objects put at `place`, below the table's directory, could become the table's own. Loose files and
 * shards at the top of the source share that with other tables. */
static bool would_join(const Snapshot *snapshot, const char *place)
{
    g_autofree char *top = g_strndup(place, strcspn(place, "/"));
    g_autofree char *name = top_name(place);
    bool joins = *snapshot->directory || !snapshot->shares_directory || directory_is_partition_like(top);
    for (size_t i = 0; !joins && i < snapshot->objects->len; i++) {
        g_autofree char *own = top_name(snapshot_object(snapshot, i)->object.key);
        joins = strcmp(own, name) == 0;
    }
    return joins;
}

bool export_place_is_apart(const Export *export, GError **error)
{
    const Snapshot *snapshot = export->view->snapshot;
    const StoreInfo *from = store_info(snapshot->store), *to = store_info(export->destination);
    g_autofree char *source = real_directory(from), *place = real_directory(to);
    g_autofree char *table = g_strconcat(source, snapshot->directory, NULL);
    bool overlaps = g_str_has_prefix(table, place) ||
                    (g_str_has_prefix(place, table) && would_join(snapshot, place + strlen(table)));
    return !overlaps || g_strcmp0(from->endpoint, to->endpoint) != 0 ||
           fail(error, ERROR_USAGE, "%s overlaps the table's own directory (choose another destination)",
                to->url);
}

static bool put_schema(const Export *export, cJSON *document, const Cancel *cancel, GError **error)
{
    cJSON_AddStringToObject(document, "writer", WRITER);
    return part_put_json(export->destination, SCHEMA_FILE, document, cancel, error);
}

bool export_place_claim(const Export *export, const Cancel *cancel, GError **error)
{
    Store *store = export->destination;
    g_auto(Listing) listing = {0};
    if (!store_list(store, "", &(ListOptions){.recursive = true}, &listing, cancel, error))
        return false;
    bool ours = false;
    const Object *foreign = NULL, *any = NULL;
    for (size_t i = 0; i < listing.objects->len; i++) {
        const Object *object = &g_array_index(listing.objects, Object, i);
        if (is_harmless(object))
            continue;
        any = object;
        if (strcmp(object->key, SCHEMA_FILE) == 0 && !is_our_schema(store, object, &ours, cancel, error))
            return false;
        if (!foreign && strcmp(object->key, SCHEMA_FILE) != 0 && strcmp(object->key, SUCCESS_FILE) != 0 &&
            !is_part(object->key))
            foreign = object;
    }
    if (foreign || (any && !ours)) {
        g_autofree char *url = store_url(store, foreign ? foreign : any);
        return fail(error, ERROR_EXISTS,
                    "the destination holds %s, which no export wrote (choose an empty one)", url);
    }
    store_sweep(store, &listing);
    g_autoptr(cJSON) document = cJSON_CreateObject();
    cJSON_AddTrueToObject(document, "unfinished");
    return put_schema(export, document, cancel, error) &&
           (!any || store_delete(store, SUCCESS_FILE, cancel, error));
}

bool export_place_publish(const Export *export, const Schema *data, const Schema *keys, GHashTable *written,
                          const Cancel *cancel, GError **error)
{
    Store *store = export->destination;
    g_auto(Listing) listing = {0};
    if (!store_list(store, "", &(ListOptions){.recursive = true}, &listing, cancel, error))
        return false;
    for (size_t i = 0; i < listing.objects->len; i++) {
        const char *key = g_array_index(listing.objects, Object, i).key;
        if (!g_hash_table_contains(written, key) && is_part(key) && !store_delete(store, key, cancel, error))
            return false;
    }
    g_autoptr(cJSON) document = schema_json_document(data, keys);
    cJSON_AddStringToObject(document, "format", export->format->name);
    cjson_add_integer(document, "rows", export->view->rows);
    return put_schema(export, document, cancel, error) && part_put(store, SUCCESS_FILE, "", cancel, error);
}
