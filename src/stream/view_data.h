/* What the engine keeps behind a View. */
#pragma once

#include "stream/study.h"

typedef struct {
    View view;
    RefCount references;
    Study study;   /* its subjects match the view's objects */
    Digest inputs; /* the listings and remembered columns that it was made from */
    char *path;
    GPtrArray *target_lists;
    pthread_mutex_t lock;
    GHashTable *segment_keys; /* WriterClass to a Digest for each object; under the lock */
} ViewData;

static inline ViewData *view_data(const View *view)
{
    return (ViewData *)view;
}

/* Takes over the study. */
ViewData *view_new(const Scope *scope, ViewDepth depth, Study *study, bool exact);

/* engine_view, working ahead for a stream if `speculation` isn't NULL. */
View *view_obtain(Engine *engine, const Scope *scope, const ViewOptions *options, Speculation *speculation,
                  const Cancel *cancel, GError **error);
