/* Reference counts that TSan can see, which GLib's are not. Start one at 1. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_int RefCount;

static inline void refcount_take(RefCount *count)
{
    atomic_fetch_add(count, 1);
}

/* True when that was the last reference. */
static inline bool refcount_drop(RefCount *count)
{
    return atomic_fetch_sub(count, 1) == 1;
}
