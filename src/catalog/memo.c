/* A cache with one maker for each missing value, and least-recently-used eviction. */
#include "catalog/memo.h"

#include "base/lock.h"

#include <string.h>

#define ENTRY_OVERHEAD 256

/* All but `references` is guarded by the memo's lock until `done`, and constant afterwards. */
typedef struct {
    Kept kept;
    RefCount references;
    const MemoKind *kind;
    char *key, *directory;
    int64_t started;
    int64_t time;     /* when the oldest listing behind it began */
    int64_t duration; /* of the work, so that a listing slower than the TTL is not stale at once */
    size_t weight;
    bool done;
    GError *error;
    GList link; /* its data is set while it is in `recent` */
} Entry;

struct Memo {
    size_t capacity;
    pthread_mutex_t lock;
    pthread_cond_t finished;
    struct {
        GHashTable *entries;
        GQueue recent; /* the finished ones, last used first */
        size_t weight; /* of those */
        /* The newest value too large to be among them. It would push out all else, and without it the listing
         * of a huge level would never be used twice. */
        Entry *giant;
    } locked;
};

void kept_unref(Kept *kept)
{
    Entry *entry = (Entry *)kept;
    if (!refcount_drop(&entry->references))
        return;
    g_clear_pointer(&kept->value, entry->kind->free);
    g_clear_error(&entry->error);
    g_free(entry->key);
    g_free(entry->directory);
    g_free(entry);
}

Memo *memo_new(size_t capacity)
{
    Memo *memo = g_new(Memo, 1);
    *memo = (Memo){capacity,
                   PTHREAD_MUTEX_INITIALIZER,
                   PTHREAD_COND_INITIALIZER,
                   {.entries = g_hash_table_new(g_str_hash, g_str_equal)}};
    return memo;
}

void memo_free(Memo *memo)
{
    memo_expire(memo, "");
    g_hash_table_unref(memo->locked.entries);
    g_free(memo);
}

static void evict(Memo *memo, Entry *entry)
{
    g_hash_table_remove(memo->locked.entries, entry->key);
    if (entry == memo->locked.giant)
        memo->locked.giant = NULL;
    if (entry->link.data) {
        g_queue_unlink(&memo->locked.recent, &entry->link);
        entry->link.data = NULL;
        memo->locked.weight -= entry->weight;
    }
    kept_unref(&entry->kept);
}

void memo_expire(Memo *memo, const char *directory)
{
    LOCKED(&memo->lock);
    g_autoptr(GList) entries = g_hash_table_get_values(memo->locked.entries);
    for (GList *item = entries; item; item = item->next)
        if (g_str_has_prefix(((Entry *)item->data)->directory, directory))
            evict(memo, item->data);
}

static bool is_trusted(const Entry *entry, const Visit *visit)
{
    if (!entry || !entry->done)
        return false;
    /* If its maker gave up, one of those who still want it takes over. */
    if (entry->error)
        return !error_is(entry->error, ERROR_CANCELLED) && entry->started + entry->duration >= visit->began;
    return entry->time + (visit->strict ? 0 : entry->duration) >= visit->since;
}

static Entry *take(Memo *memo, Entry *entry)
{
    refcount_take(&entry->references);
    if (entry->link.data) {
        g_queue_unlink(&memo->locked.recent, &entry->link);
        g_queue_push_head_link(&memo->locked.recent, &entry->link);
    }
    return entry;
}

/* The entry that the caller must now make. `*previous` gets the one that it replaces, if that is finished. */
static Entry *begin(Memo *memo, const MemoRequest *request, const char *key, Kept **previous)
{
    Entry *old = g_hash_table_lookup(memo->locked.entries, key);
    if (old && old->done && !old->error)
        *previous = &take(memo, old)->kept;
    if (old)
        evict(memo, old);
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.references = 2,
                     .kind = request->kind,
                     .key = g_strdup(key),
                     .directory = g_strdup(request->directory),
                     .started = g_get_monotonic_time()};
    g_hash_table_insert(memo->locked.entries, entry->key, entry);
    return entry;
}

/* A trusted value, one that another caller is making (once it is made), or else an entry from `begin`. */
static Entry *find(Memo *memo, const Visit *visit, const MemoRequest *request, const char *whole_key,
                   const char *key, Kept **previous, bool *to_make, GError **error)
{
    LOCKED(&memo->lock);
    for (;;) {
        Entry *whole = g_hash_table_lookup(memo->locked.entries, whole_key);
        Entry *entry = is_trusted(whole, visit) ? whole : g_hash_table_lookup(memo->locked.entries, key);
        if (is_trusted(entry, visit))
            return take(memo, entry);
        *to_make = !entry || entry->done || (visit->strict && entry->started < visit->since);
        if (*to_make)
            return begin(memo, request, key, previous);

        G_GNUC_UNUSED g_autoptr(Kept) awaited = &take(memo, entry)->kept;
        while (!entry->done)
            if (!cancel_wait(visit->cancel, &memo->finished, &memo->lock, error))
                return NULL;
        if (is_trusted(entry, visit))
            return take(memo, entry);
    }
}

/* A value that came out whole despite its limit serves every request, unless a newer one does. */
static void promote(Memo *memo, Entry *entry, const char *whole_key)
{
    Entry *rival = g_hash_table_lookup(memo->locked.entries, whole_key);
    if (rival && rival->started >= entry->started)
        return;
    if (rival)
        evict(memo, rival);
    g_hash_table_remove(memo->locked.entries, entry->key);
    g_free(entry->key);
    entry->key = g_strdup(whole_key);
    g_hash_table_insert(memo->locked.entries, entry->key, entry);
}

static void finish(Memo *memo, Entry *entry, const Made *made, const char *whole_key)
{
    LOCKED(&memo->lock);
    entry->done = true;
    pthread_cond_broadcast(&memo->finished);
    if (g_hash_table_lookup(memo->locked.entries, entry->key) != entry)
        return;
    if (!made->partial && !entry->error)
        promote(memo, entry, whole_key);
    entry->weight = made->weight + 2 * strlen(entry->key) + ENTRY_OVERHEAD;
    if (entry->weight > memo->capacity / 2) {
        if (memo->locked.giant)
            evict(memo, memo->locked.giant);
        memo->locked.giant = entry;
        return;
    }
    entry->link.data = entry;
    g_queue_push_head_link(&memo->locked.recent, &entry->link);
    memo->locked.weight += entry->weight;
    while (memo->locked.weight > memo->capacity)
        evict(memo, memo->locked.recent.tail->data);
}

static void make(Memo *memo, Entry *entry, const Visit *visit, const MemoRequest *request, Kept *previous,
                 const char *whole_key)
{
    _Atomic int64_t oldest = entry->started;
    Visit inner = *visit;
    inner.oldest = &oldest;
    Made made = {0};
    request->kind->make(&inner, request, previous ? previous->value : NULL, &made, &entry->error);
    entry->kept.value = made.value;
    entry->time = oldest;
    entry->duration = g_get_monotonic_time() - entry->started;
    finish(memo, entry, &made, whole_key);
}

static char *key_of(const MemoRequest *request)
{
    const char *detail = request->detail ? request->detail : "";
    return g_strdup_printf("%s %zu %zu %s%s", request->kind->name, strlen(request->directory), strlen(detail),
                           request->directory, detail);
}

Kept *memo_peek(Memo *memo, const Visit *visit, const MemoRequest *request)
{
    g_autofree char *key = key_of(request);
    LOCKED(&memo->lock);
    Entry *entry = g_hash_table_lookup(memo->locked.entries, key);
    return is_trusted(entry, visit) && !entry->error ? &take(memo, entry)->kept : NULL;
}

Kept *memo_get(Memo *memo, const Visit *visit, const MemoRequest *request, GError **error)
{
    g_autofree char *whole_key = key_of(request);
    g_autofree char *key = g_strconcat(whole_key, request->limit, NULL);
    g_autoptr(Kept) previous = NULL;
    bool to_make = false;
    Entry *entry = find(memo, visit, request, whole_key, key, &previous, &to_make, error);
    if (!entry)
        return NULL;
    if (to_make)
        make(memo, entry, visit, request, previous, whole_key);
    if (entry->error) {
        g_propagate_error(error, g_error_copy(entry->error));
        kept_unref(&entry->kept);
        return NULL;
    }
    for (int64_t seen = visit->oldest ? *visit->oldest : 0; visit->oldest && entry->time < seen;)
        if (atomic_compare_exchange_weak(visit->oldest, &seen, entry->time))
            break;
    return &entry->kept;
}
