/* Listings, and what is worked out from them, used again for as long as they are trusted. Callers that want
 * the same value share the work. A failure counts only for the calls that were under way when it happened. */
#pragma once

#include "base/memo.h"

/* How new the values must be for one call on the catalog. Times are monotonic microseconds. */
typedef struct {
    struct Catalog *catalog;
    unsigned width; /* how many requests are worth having under way */
    const Cancel *cancel;
    int64_t began, since;
    bool strict; /* the listing must have begun since then; otherwise it is enough that it ended */
    _Atomic int64_t *oldest; /* if not NULL, is lowered to the time of each value that is used */
} Visit;

/* The same visit, but trusting only what has been listed since it began. */
static inline Visit visit_distrusting(Visit visit)
{
    visit.since = visit.began;
    visit.strict = true;
    return visit;
}

/* As parallel_for, as wide as the store allows, and as `most` unless that is 0. Each task gets the visit with
 * a token of its own. */
typedef bool (*VisitTask)(const Visit *visit, void *data, size_t index, GError **error);
bool visit_each(const Visit *visit, size_t count, unsigned most, VisitTask task, void *data, GError **error);

typedef struct {
    void *previous; /* given: the whole value that is no longer trusted, or NULL */
    void *value;
    size_t weight; /* in bytes, roughly */
    bool partial;  /* it stopped at the request's limit */
} MemoResult;

typedef struct MemoRequest MemoRequest;

typedef struct {
    const char *name;
    /* The value is freed even on failure. */
    bool (*make)(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error);
    GDestroyNotify free;
} MemoKind;

struct MemoRequest {
    const MemoKind *kind;
    const char *directory; /* what the value is about */
    const char *detail;    /* tells values of one kind and directory apart; may be NULL */
    const char *limit;     /* if not NULL, names a limit at which the work may stop; a whole value does too */
    const void *data;      /* for `make` */
};

/* Keys start with the request's directory, so memo_forget takes a directory and those below it. */
MemoEntry *visit_get(Memo *memo, const Visit *visit, const MemoRequest *request, GError **error);

/* The whole value if it is at hand and trusted, else NULL. */
MemoEntry *visit_peek(Memo *memo, const Visit *visit, const MemoRequest *request);
