/* Recognising what a directory is the root of, and looking for such roots above one. */
#include "catalog/live/metadata.h"

#include "base/text.h"
#include "catalog/listings.h"
#include "catalog/live/inspection.h"

#define MOST_ANCESTORS 12

static void metadata_free(void *data)
{
    DirectoryMetadata *metadata = data;
    g_free(metadata->unread_log);
    g_free(metadata->unfinished);
    object_clear(&metadata->schema);
    g_free(metadata);
}

/* Whether a listing would have shown this key. */
static bool covers(const Listing *listing, const char *key)
{
    const GArray *objects = listing->objects;
    const GPtrArray *directories = listing->directories;
    return listing->complete ||
           (objects->len && strcmp(g_array_index(objects, Object, objects->len - 1).key, key) >= 0) ||
           (directories->len && strcmp(directories->pdata[directories->len - 1], key) >= 0);
}

/* Adds the directories of logs that sort after the first page. An Iceberg root always fits in one page. */
static bool probe_logs(const Visit *visit, Store *store, const char *directory, const Listing *first_page,
                       GPtrArray *found, GError **error)
{
    static const char *const logs[] = {"_delta_log/", "_spark_metadata/"};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_autofree char *log = g_strconcat(directory, logs[i], NULL);
        if (covers(first_page, log))
            continue;
        g_auto(Listing) inside = {0};
        if (!store_list(store, log, &(ListOptions){.max_entries = 1}, &inside, visit->cancel, error))
            return false;
        if (inside.objects->len || inside.directories->len)
            g_ptr_array_add(found, g_steal_pointer(&log));
    }
    return true;
}

static bool find_schema_file(const Visit *visit, const char *directory, const Listing *first_page,
                             Object *schema, GError **error)
{
    g_auto(Object) wanted = {.key = g_strconcat(directory, SCHEMA_FILE, NULL)};
    if (covers(first_page, wanted.key)) {
        for (size_t i = 0; i < first_page->objects->len; i++) {
            const Object *object = &g_array_index(first_page->objects, Object, i);
            if (object->size && g_str_equal(object->key, wanted.key))
                *schema = object_copy(object);
        }
        return true;
    }
    g_autoptr(GError) cause = NULL;
    if (!store_stat(visit->catalog->store, &wanted, visit->cancel, &cause))
        return error_is(cause, ERROR_NOT_FOUND) || fail_with(error, &cause);
    *schema = wanted.size ? object_copy(&wanted) : (Object){0};
    return true;
}

static bool find_logs(const Visit *visit, Store *store, const char *directory, const Listing *first_page,
                      DirectoryMetadata *metadata, GError **error)
{
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < first_page->directories->len; i++)
        g_ptr_array_add(directories, g_strdup(first_page->directories->pdata[i]));
    if (!probe_logs(visit, store, directory, first_page, directories, error))
        return false;

    Listing level = {first_page->objects, directories, first_page->complete};
    for (const LoggedFormat *const *format = logged_formats; *format && !metadata->logged; format++) {
        bool found = false;
        if (!(*format)->recognize(store, directory, &level, &found, visit->cancel, error))
            return false;
        metadata->logged = found ? *format : NULL;
    }
    for (size_t i = 0; i < directories->len; i++) {
        g_autofree char *name = directory_last_name(directories->pdata[i]);
        if (!metadata->unread_log && directory_is_unread_log(name))
            metadata->unread_log = g_strdup(directories->pdata[i]);
        if (!metadata->unfinished &&
            directory_is_unfinished((char *)directories->pdata[i] + strlen(directory)))
            metadata->unfinished = g_strdup(directories->pdata[i]);
    }
    return true;
}

static bool find_producer(const Visit *visit, const char *outer_directory, const Listing *first_page,
                          DirectoryMetadata *metadata, GError **error)
{
    CatalogInspector inspector = inspection_of(visit);
    return metadata->logged || metadata->unread_log ||
           producer_of_root(&inspector.public, outer_directory, first_page, &metadata->producer, error);
}

static bool make_metadata(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    const char *directory = request->directory;
    DirectoryMetadata *metadata = made->value = g_new0(DirectoryMetadata, 1);
    g_autofree char *outer_directory = inspection_key(visit, directory);
    g_autoptr(MemoEntry) page = listings_first_page(visit, directory, error);
    return page && find_logs(visit, visit->catalog->store, directory, page->value, metadata, error) &&
           find_producer(visit, outer_directory, page->value, metadata, error) &&
           find_schema_file(visit, directory, page->value, &metadata->schema, error);
}

MemoEntry *metadata_of(const Visit *visit, const char *directory, GError **error)
{
    static const MemoKind kind = {"metadata", make_metadata, metadata_free};
    MemoRequest request = {.kind = &kind, .directory = directory};
    return visit_get(visit->catalog->listings, visit, &request, error);
}

static bool make_outer(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    const char *directory = request->detail;
    DirectoryMetadata *metadata = made->value = g_new0(DirectoryMetadata, 1);
    g_autoptr(GError) cause = NULL;
    g_autoptr(MemoEntry) page = listings_outer(visit, directory, false, &cause);
    if ((page && find_logs(visit, visit->catalog->outer, directory, page->value, metadata, &cause) &&
         find_producer(visit, directory, page->value, metadata, &cause)) ||
        !error_is_passing(cause))
        return true;
    return fail_with(error, &cause);
}

MemoEntry *metadata_of_outer(const Visit *visit, const char *directory, GError **error)
{
    static const MemoKind kind = {"outer metadata", make_outer, metadata_free};
    const char *inside = inspection_source_key(visit, directory);
    g_autoptr(GError) cause = NULL;
    MemoEntry *metadata = inside ? metadata_of(visit, inside, &cause) : NULL;
    if (metadata || (inside && !error_is(cause, ERROR_DENIED))) {
        if (cause)
            g_propagate_error(error, g_steal_pointer(&cause));
        return metadata;
    }
    MemoRequest request = {.kind = &kind, .directory = "", .detail = directory};
    return visit_get(visit->catalog->listings, visit, &request, error);
}

static bool check_ancestor(const Visit *visit, const char *directory, bool by_any_log, GError **error)
{
    g_autoptr(MemoEntry) cached = metadata_of_outer(visit, directory, error);
    if (!cached)
        return false;
    const DirectoryMetadata *metadata = cached->value;
    if (!metadata->logged && !(metadata->unread_log && by_any_log))
        return true;
    g_autofree char *url = store_url(visit->catalog->outer, &(Object){.key = (char *)directory});
    if (!metadata->logged) {
        g_autofree char *name = directory_last_name(metadata->unread_log),
                        *log = g_strconcat(url, name, "/", NULL);
        return directory_refuse_log(log, error);
    }
    g_autofree char *shown = text_printable(url, -1);
    return fail(error, ERROR_UNSUPPORTED,
                "%s is the root of %s table, so the files in it could hold deleted rows (mount that table "
                "itself, with --layout auto)",
                shown, metadata->logged->format == FORMAT_DELTA ? "a Delta" : "an Iceberg");
}

/* Iceberg keeps its files anywhere below data/. Other logs keep theirs in key=value directories, or Delta in
 * random ones of two characters. */
bool metadata_check_ancestors(const Visit *visit, const char *directory, GError **error)
{
    g_autofree char *path = inspection_key(visit, directory);
    bool partitions = true;
    for (unsigned level = 0; *path && level < MOST_ANCESTORS; level++) {
        g_autofree char *name = directory_last_name(path);
        path[strlen(path) - strlen(name) - 1] = '\0';
        partitions &= strchr(name, '=') || (!level && strlen(name) == 2);
        if ((partitions || g_str_equal(name, "data")) && !check_ancestor(visit, path, partitions, error))
            return false;
    }
    return true;
}
