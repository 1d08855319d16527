/* Running numbered tasks on several threads. */
#pragma once

#include "base/cancel.h"

/* `worker` is below the width given, and no two tasks with the same one run at once. */
typedef bool (*ParallelTask)(void *data, size_t index, unsigned worker, const Cancel *cancel, GError **error);

/* Starts tasks 0 to count - 1 in order, on up to `width` threads, the caller's among them, and waits.
 * After a failure no more start and the later ones are cancelled. The error is that of the lowest
 * failing task, so it doesn't depend on timing. */
bool parallel_for(size_t count, unsigned width, ParallelTask task, void *data, const Cancel *cancel,
                  GError **error);

/* The processors that this process may use. */
unsigned parallel_cores(void);
