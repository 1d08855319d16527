/* Cancelling work that nobody waits for. Long calls poll a token; NULL is a token that never fires. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Cancel {
    atomic_bool fired;
    const struct Cancel *parent; /* firing it fires this one too */
} Cancel;

static inline void cancel_fire(Cancel *cancel)
{
    atomic_store(&cancel->fired, true);
}

bool cancel_fired(const Cancel *cancel);

/* True while the work should go on; otherwise fails with ERROR_CANCELLED. */
bool cancel_check(const Cancel *cancel, GError **error);

/* Sleeps, unless cancelled. */
bool cancel_sleep(const Cancel *cancel, unsigned milliseconds, GError **error);

/* pthread_cond_wait that wakes often enough to notice the token. Call it in a loop. */
bool cancel_wait(const Cancel *cancel, pthread_cond_t *condition, pthread_mutex_t *lock, GError **error);
