/* What all stores share. */
#include "store/store.h"

#include "base/arrays.h"
#include "base/digest.h"
#include "store/backend.h"

Object object_copy(const Object *object)
{
    Object copy = *object;
    copy.key = g_strdup(object->key);
    copy.etag = g_strdup(object->etag);
    if (copy.container)
        refcount_take(&copy.container->references);
    return copy;
}

void object_clear(Object *object)
{
    g_clear_pointer(&object->key, g_free);
    g_clear_pointer(&object->etag, g_free);
    Container *container = g_steal_pointer(&object->container);
    if (container && refcount_drop(&container->references)) {
        container->clear(container);
        object_clear(&container->object);
        g_free(container);
    }
}

int object_compare(const void *one, const void *other)
{
    return strcmp(((const Object *)one)->key, ((const Object *)other)->key);
}

void listing_init(Listing *listing)
{
    *listing = (Listing){array_of(Object, object_clear), g_ptr_array_new_with_free_func(g_free), true};
}

void listing_clear(Listing *listing)
{
    g_clear_pointer(&listing->objects, g_array_unref);
    g_clear_pointer(&listing->directories, g_ptr_array_unref);
}

bool listing_past_limit(const ListOptions *options, size_t entries, uint64_t bytes)
{
    return (options->max_entries && entries > options->max_entries) ||
           (options->max_bytes && bytes > options->max_bytes);
}

void store_init(Store *store, const StoreClass *class)
{
    store->class = class;
    store->texts = g_ptr_array_new_with_free_func(g_free);
}

const char *store_keep(Store *store, char *text)
{
    g_ptr_array_add(store->texts, text);
    return text;
}

void store_identify(Store *store, const char *who)
{
    g_auto(Buffer) fields = {0};
    digest_add_text(&fields, store->info.url);
    digest_add_text(&fields, store->info.endpoint);
    digest_add_text(&fields, who);
    Digest digest = digest_of(&fields);
    char text[DIGEST_TEXT_SIZE];
    digest_format(&digest, text);
    store->info.identity = store_keep(store, g_strdup(text));
}

void store_close(Store *store)
{
    if (!store)
        return;
    store->class->close(store);
    g_ptr_array_unref(store->texts);
    g_free(store);
}

const StoreInfo *store_info(const Store *store)
{
    return &store->info;
}

StoreCounters store_counters(const Store *store)
{
    return (StoreCounters){store->counters.requests, store->counters.listings, store->counters.reads,
                           store->counters.retries, store->counters.bytes_read};
}

char *store_url(const Store *store, const Object *object)
{
    const StoreInfo *info = &store->info;
    size_t length = strlen(info->url) - (object->absolute ? strlen(info->prefix) : 0);
    return g_strdup_printf("%.*s%s%s", (int)length, info->url, strcmp(info->url, "/") ? "/" : "",
                           object->key);
}

bool store_list(Store *store, const char *directory, const ListOptions *options, Listing *listing,
                const Cancel *cancel, GError **error)
{
    listing_init(listing);
    if (store->class->list(store, directory, options ? options : &(ListOptions){0}, listing, cancel, error))
        return true;
    listing_clear(listing);
    return false;
}

bool store_blame(const Store *store, const Object *object, GError **error)
{
    g_autofree char *url = store_url(store, object);
    return fail_in(error, "%s", url);
}

bool store_stat(Store *store, Object *object, const Cancel *cancel, GError **error)
{
    return store->class->stat(store, object, cancel, error) || store_blame(store, object, error);
}

bool store_locate(const Store *store, const char *url, Object *object, GError **error)
{
    return store->class->locate(store, url, object, error);
}

bool store_delete(Store *store, const char *key, const Cancel *cancel, GError **error)
{
    return store->class->remove(store, key, cancel, error) ||
           store_blame(store, &(Object){.key = (char *)key}, error);
}

Upload *store_upload(Store *store, const char *key, const Cancel *cancel, GError **error)
{
    g_autofree char *url = store_url(store, &(Object){.key = (char *)key});
    Upload *upload = store->class->upload(store, key, cancel, error);
    if (upload)
        upload->url = g_steal_pointer(&url);
    else
        error_add_context(error, "%s", url);
    return upload;
}

/* After a failed write, finishing would publish an object with a hole in it. */
static bool upload_is_open(const Upload *upload, GError **error)
{
    return !upload->ended || fail(error, ERROR_FAILED, "the upload has already ended");
}

bool upload_write(Upload *upload, const void *data, size_t length, GError **error)
{
    upload->ended = !upload_is_open(upload, error) || !upload->write(upload, data, length, error);
    return !upload->ended || fail_in(error, "%s", upload->url);
}

bool upload_finish(Upload *upload, GError **error)
{
    bool finished = upload_is_open(upload, error) && upload->finish(upload, error);
    upload->ended = true;
    return finished || fail_in(error, "%s", upload->url);
}

void upload_free(Upload *upload)
{
    if (!upload)
        return;
    upload->clear(upload);
    g_free(upload->url);
    g_free(upload);
}
