/* The memo: trust, sharing, cancelling and eviction. */
#include "base/parallel.h"
#include "catalog/visit.h"

#define CAPACITY 100000

typedef struct {
    Memo *memo;
    atomic_int made;
    size_t weight;
    bool broken;
    atomic_int *awaited; /* if set, making waits until this is 0 */
} Maker;

static bool make(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    Maker *maker = (Maker *)request->data;
    maker->made++;
    while (maker->awaited && *maker->awaited)
        if (!cancel_sleep(visit->cancel, 1, error))
            return false;
    *made = (MemoResult){.value = g_strdup(request->directory), .weight = maker->weight};
    return !maker->broken || fail(error, ERROR_UNAVAILABLE, "down");
}

/* A visit that is later than all before it, and trusts any value or only its own. */
static Visit visit_now(bool trusting, const Cancel *cancel)
{
    g_usleep(2);
    int64_t now = g_get_monotonic_time();
    return (Visit){.cancel = cancel, .began = now, .since = trusting ? 0 : now, .strict = !trusting};
}

static bool get(Maker *maker, Visit visit, const char *directory)
{
    static const MemoKind kind = {"test", make, g_free};
    MemoRequest request = {.kind = &kind, .directory = directory, .data = maker};
    g_autoptr(MemoEntry) cached = visit_get(maker->memo, &visit, &request, NULL);
    return cached && g_str_equal(cached->value, directory);
}

static void no_ttl_lists_once_in_a_call(void)
{
    Maker maker = {.memo = memo_new(CAPACITY)};
    Visit visit = visit_now(false, NULL);
    g_assert_true(get(&maker, visit, "a/") && get(&maker, visit, "a/"));
    g_assert_cmpint(maker.made, ==, 1);
    g_assert_true(get(&maker, visit_now(false, NULL), "a/") && get(&maker, visit_now(true, NULL), "a/"));
    g_assert_cmpint(maker.made, ==, 2);
    memo_free(maker.memo);
}

static void a_failure_lasts_one_call(void)
{
    Maker maker = {.memo = memo_new(CAPACITY), .broken = true};
    Visit visit = visit_now(true, NULL);
    g_assert_false(get(&maker, visit, "a/") || get(&maker, visit, "a/"));
    g_assert_cmpint(maker.made, ==, 1);
    maker.broken = false;
    g_assert_true(get(&maker, visit_now(true, NULL), "a/"));
    memo_free(maker.memo);
}

static void the_least_used_goes_first(void)
{
    Maker maker = {.memo = memo_new(CAPACITY), .weight = CAPACITY * 2 / 5};
    Visit visit = visit_now(true, NULL);
    static const char *const order[] = {"a/", "b/", "a/", "c/", "a/", "b/"};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        g_assert_true(get(&maker, visit, order[i]));
    g_assert_cmpint(maker.made, ==, 4);
    memo_free(maker.memo);
}

typedef struct {
    Maker maker;
    Cancel first;
    atomic_int starting;
} Crowd;

/* Caller 0 starts the work and is then cancelled; one of the others must take over, for all of them. */
static bool join_crowd(void *data, size_t index, G_GNUC_UNUSED unsigned worker,
                       G_GNUC_UNUSED const Cancel *cancel, G_GNUC_UNUSED GError **error)
{
    Crowd *crowd = data;
    if (index == 0) {
        g_assert_false(get(&crowd->maker, visit_now(true, &crowd->first), "a/"));
        crowd->starting = 0;
        return true;
    }
    while (!crowd->maker.made)
        g_usleep(100);
    if (index == 1)
        cancel_fire(&crowd->first);
    g_assert_true(get(&crowd->maker, visit_now(true, NULL), "a/"));
    return true;
}

static void callers_share_work_that_outlives_its_starter(void)
{
    Crowd crowd = {.maker = {.memo = memo_new(CAPACITY), .awaited = &crowd.starting}, .starting = 1};
    g_assert_true(parallel_for(8, 8, join_crowd, &crowd, NULL, NULL));
    g_assert_cmpint(crowd.maker.made, ==, 2);
    memo_free(crowd.maker.memo);
}

static bool count_in_turn(void *memo, G_GNUC_UNUSED size_t index, G_GNUC_UNUSED unsigned worker,
                          const Cancel *cancel, GError **error)
{
    static atomic_int inside;
    g_autoptr(MemoEntry) turn = memo_claim(memo, "turn", NULL, cancel, error);
    g_assert_cmpint(++inside, ==, 1);
    g_usleep(100);
    inside--;
    return turn && !turn->finished;
}

static void unfinished_claims_take_turns(void)
{
    Memo *memo = memo_new(0);
    g_assert_true(parallel_for(64, 8, count_in_turn, memo, NULL, NULL));
    MemoEntry *held = memo_claim(memo, "turn", NULL, NULL, NULL);
    g_assert_null(memo_claim(memo, "turn", NULL, &(Cancel){.fired = true}, NULL));
    memo_entry_unref(held);
    memo_free(memo);
}

static void a_value_forgotten_while_it_is_made_is_not_kept(void)
{
    Memo *memo = memo_new(CAPACITY);
    g_autoptr(MemoEntry) entry = memo_claim(memo, "a/b", NULL, NULL, NULL);
    memo_put(memo, "c", g_strdup("c"), g_free, 1);
    memo_forget(memo, "a/");
    memo_finish(entry, g_strdup("b"), g_free, 1);
    g_assert_null(memo_peek(memo, "a/b"));
    g_autoptr(MemoEntry) other = memo_peek(memo, "c");
    memo_free(memo);
    g_assert_cmpstr(entry->value, ==, "b");
    g_assert_cmpstr(other->value, ==, "c");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/memo/no-ttl-lists-once-in-a-call", no_ttl_lists_once_in_a_call);
    g_test_add_func("/memo/a-failure-lasts-one-call", a_failure_lasts_one_call);
    g_test_add_func("/memo/the-least-used-goes-first", the_least_used_goes_first);
    g_test_add_func("/memo/callers-share-work", callers_share_work_that_outlives_its_starter);
    g_test_add_func("/memo/unfinished-claims-take-turns", unfinished_claims_take_turns);
    g_test_add_func("/memo/forgotten-while-made", a_value_forgotten_while_it_is_made_is_not_kept);
    return g_test_run();
}
