/* One line of progress on standard error, drawn by a thread of its own. It appears after a second, only on
 * a terminal, and is erased at the end. */
#pragma once

#include "cli/options.h"

typedef struct {
    uint64_t done;
    uint64_t total;   /* 0 if it isn't known: then there is no bar */
    const char *unit; /* such as "rows"; NULL for bytes */
    char *subject;    /* what is being worked on, or NULL; the display frees it */
} ProgressState;

/* Called from the display's thread, a few times a second. */
typedef ProgressState (*ProgressPoll)(void *data);

typedef struct Progress Progress;

/* NULL if there is nothing to draw on, or with --quiet. `label` is borrowed; `poll` may be NULL. */
Progress *progress_begin(const Options *options, const char *label, ProgressPoll poll, void *data);
void progress_end(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_end)
