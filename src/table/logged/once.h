/* Loading something the first time any thread needs it. A load that fails is tried again by the next one. */
#pragma once

#include "base/cancel.h"
#include "base/lock.h"

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    enum { ONCE_EMPTY, ONCE_LOADING, ONCE_LOADED } state;
} Once;

#define ONCE_INIT ((Once){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, ONCE_EMPTY})

/* Returns once `load` has succeeded, here or in another thread. */
static inline bool once_load(Once *once, bool (*load)(void *data, const Cancel *cancel, GError **error),
                             void *data, const Cancel *cancel, GError **error)
{
    {
        LOCKED(&once->lock);
        while (once->state == ONCE_LOADING)
            if (!cancel_wait(cancel, &once->changed, &once->lock, error))
                return false;
        if (once->state == ONCE_LOADED)
            return true;
        once->state = ONCE_LOADING;
    }
    bool loaded = load(data, cancel, error);
    LOCKED(&once->lock);
    once->state = loaded ? ONCE_LOADED : ONCE_EMPTY;
    pthread_cond_broadcast(&once->changed);
    return loaded;
}
