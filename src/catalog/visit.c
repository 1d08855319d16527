/* Which values of a memo a visit trusts, making those that it lacks, and doing so in parallel. */
#include "catalog/visit.h"

#include "base/parallel.h"

#include <string.h>

typedef struct {
    const Visit *visit;
    VisitTask task;
    void *data;
} VisitLoop;

static bool run_task(void *data, size_t index, G_GNUC_UNUSED unsigned worker, const Cancel *cancel,
                     GError **error)
{
    const VisitLoop *loop = data;
    Visit visit = *loop->visit;
    visit.cancel = cancel;
    return loop->task(&visit, loop->data, index, error);
}

bool visit_each(const Visit *visit, size_t count, unsigned most, VisitTask task, void *data, GError **error)
{
    return parallel_for(count, MIN(most ?: visit->width, visit->width), run_task,
                        &(VisitLoop){visit, task, data}, visit->cancel, error);
}

static bool is_trusted(const MemoEntry *entry, const void *data)
{
    const Visit *visit = data;
    /* If its maker gave up, one of those who still want it takes over. */
    if (entry->error)
        return !error_is(entry->error, ERROR_CANCELLED) && entry->ended >= visit->began;
    /* The work's duration is added, so that a listing slower than the TTL is not stale at once. */
    return entry->as_of + (visit->strict ? 0 : entry->ended - entry->started) >= visit->since;
}

static char *key_of(const MemoRequest *request, const char *limit)
{
    const char *detail = request->detail ? request->detail : "";
    return g_strdup_printf("%s %s %s %s %zu %zu", request->directory, detail, request->kind->name,
                           limit ? limit : "", strlen(request->directory), strlen(detail));
}

MemoEntry *visit_peek(Memo *memo, const Visit *visit, const MemoRequest *request)
{
    g_autofree char *key = key_of(request, NULL);
    g_autoptr(MemoEntry) entry = memo_peek(memo, key);
    return entry && !entry->error && is_trusted(entry, visit) ? g_steal_pointer(&entry) : NULL;
}

static void make(MemoEntry *entry, const Visit *visit, const MemoRequest *request, const MemoEntry *previous)
{
    _Atomic int64_t oldest = entry->started;
    Visit inner = *visit;
    inner.oldest = &oldest;
    MemoResult result = {.previous = previous && !previous->error ? previous->value : NULL};
    request->kind->make(&inner, request, &result, &entry->error);
    entry->as_of = oldest;
    /* A value that came out whole despite its limit serves every request. */
    if (request->limit && !result.partial && !entry->error) {
        g_autofree char *whole_key = key_of(request, NULL);
        memo_rename(entry, whole_key);
    }
    memo_finish(entry, result.value, request->kind->free, result.weight);
}

static MemoEntry *find_or_make(Memo *memo, const Visit *visit, const MemoRequest *request, GError **error)
{
    g_autofree char *whole_key = key_of(request, NULL);
    g_autoptr(MemoEntry) whole = memo_peek(memo, whole_key);
    if (whole && is_trusted(whole, visit))
        return g_steal_pointer(&whole);
    g_autofree char *key = key_of(request, request->limit);
    MemoDemand demand = {is_trusted, visit, visit->strict ? visit->since : 0};
    MemoEntry *entry = memo_claim(memo, key, &demand, visit->cancel, error);
    if (entry && !entry->finished)
        make(entry, visit, request, whole);
    return entry;
}

MemoEntry *visit_get(Memo *memo, const Visit *visit, const MemoRequest *request, GError **error)
{
    g_autoptr(MemoEntry) entry = find_or_make(memo, visit, request, error);
    if (entry && entry->error)
        g_propagate_error(error, g_error_copy(entry->error));
    if (!entry || entry->error)
        return NULL;
    for (int64_t seen = visit->oldest ? *visit->oldest : 0; visit->oldest && entry->as_of < seen;)
        if (atomic_compare_exchange_weak(visit->oldest, &seen, entry->as_of))
            break;
    return g_steal_pointer(&entry);
}
