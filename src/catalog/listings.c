/* Listing levels through the memo. */
#include "catalog/listings.h"

#include "base/text.h"

/* The store stops once past its limit, and a page holds 1,000. */
#define FIRST_PAGE_ENTRIES 999
#define STRING_OVERHEAD 24

size_t listings_object_weight(const Object *object)
{
    return sizeof *object + strlen(object->key) + (object->etag ? strlen(object->etag) : 0) +
           2 * (size_t)STRING_OVERHEAD;
}

static void listing_free(void *listing)
{
    listing_clear(listing);
    g_free(listing);
}

static bool open_transparent(const Visit *visit, const ListOptions *options, Listing *listing, GError **error)
{
    bool changed = false;
    for (guint i = 0; i < listing->directories->len;) {
        g_autofree char *name = directory_last_name(listing->directories->pdata[i]);
        if (!directory_is_transparent(name)) {
            i++;
            continue;
        }
        g_auto(Listing) inner = {0};
        if (!store_list(visit->catalog->store, listing->directories->pdata[i], options, &inner, visit->cancel,
                        error))
            return false;
        g_ptr_array_remove_index(listing->directories, i);
        for (size_t j = 0; j < inner.directories->len; j++)
            g_ptr_array_add(listing->directories, g_strdup(inner.directories->pdata[j]));
        for (size_t j = 0; j < inner.objects->len; j++) {
            Object copy = object_copy(&g_array_index(inner.objects, Object, j));
            g_array_append_val(listing->objects, copy);
        }
        listing->complete &= inner.complete;
        changed = true;
    }
    if (changed) {
        g_ptr_array_sort(listing->directories, text_compare);
        g_array_sort(listing->objects, object_compare);
    }
    return true;
}

static void weigh(const Listing *listing, MemoResult *made)
{
    made->partial = !listing->complete;
    for (size_t i = 0; i < listing->objects->len; i++)
        made->weight += listings_object_weight(&g_array_index(listing->objects, Object, i));
    for (size_t i = 0; i < listing->directories->len; i++)
        made->weight += strlen(listing->directories->pdata[i]) + STRING_OVERHEAD;
}

static bool make_level(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    Listing *listing = made->value = g_new0(Listing, 1);
    ListOptions options = {.max_entries = request->limit ? FIRST_PAGE_ENTRIES : 0};
    if (!store_list(visit->catalog->store, request->directory, &options, listing, visit->cancel, error) ||
        !open_transparent(visit, &options, listing, error))
        return false;
    weigh(listing, made);
    return true;
}

static const MemoKind level_kind = {"level", make_level, listing_free};

MemoEntry *listings_level(const Visit *visit, const char *directory, GError **error)
{
    MemoRequest request = {.kind = &level_kind, .directory = directory};
    return visit_get(visit->catalog->listings, visit, &request, error);
}

MemoEntry *listings_first_page(const Visit *visit, const char *directory, GError **error)
{
    MemoRequest request = {.kind = &level_kind, .directory = directory, .limit = "first_page"};
    return visit_get(visit->catalog->listings, visit, &request, error);
}

static bool make_outer_level(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    Listing *listing = made->value = g_new0(Listing, 1);
    ListOptions options = {.max_entries = request->limit ? FIRST_PAGE_ENTRIES : 0};
    g_autoptr(GError) cause = NULL;
    if (!store_list(visit->catalog->outer, request->detail, &options, listing, visit->cancel, &cause))
        *listing = (Listing){g_array_new(FALSE, FALSE, sizeof(Object)), g_ptr_array_new(), true};
    weigh(listing, made);
    return !error_is_passing(cause) || fail_with(error, &cause);
}

MemoEntry *listings_outer(const Visit *visit, const char *directory, bool whole, GError **error)
{
    static const MemoKind kind = {"outer level", make_outer_level, listing_free};
    MemoRequest request = {
        .kind = &kind, .directory = "", .detail = directory, .limit = whole ? NULL : "first_page"};
    return visit_get(visit->catalog->listings, visit, &request, error);
}

bool listings_entries(const Visit *visit, const char *directory, bool first_page, const DirectoryRules *rules,
                      DirectoryEntries *entries, GError **error)
{
    *entries =
        (DirectoryEntries){(first_page ? listings_first_page : listings_level)(visit, directory, error),
                           g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    if (!entries->listing)
        return false;
    const Listing *listing = entries->listing->value;
    for (size_t i = 0; i < listing->objects->len; i++) {
        Object *object = &g_array_index(listing->objects, Object, i);
        if (!directory_object_junk(object, strlen(directory)) &&
            !(rules && directory_filter(rules, object->key)))
            g_ptr_array_add(entries->files, object);
    }
    for (size_t i = 0; i < listing->directories->len; i++) {
        char *inner = listing->directories->pdata[i];
        g_autofree char *name = directory_last_name(inner);
        if (!directory_junk(name) && (!rules || directory_is_wanted(rules, inner)))
            g_ptr_array_add(directory_is_partition_like(name) ? entries->partitions : entries->words, inner);
    }
    return true;
}

void directory_entries_clear(DirectoryEntries *entries)
{
    g_clear_pointer(&entries->files, g_ptr_array_unref);
    g_clear_pointer(&entries->words, g_ptr_array_unref);
    g_clear_pointer(&entries->partitions, g_ptr_array_unref);
    g_clear_pointer(&entries->listing, memo_entry_unref);
}
