/* Polling and waiting on cancellation tokens. */
#include "base/cancel.h"

#include <time.h>

#define POLL_MILLISECONDS 25

bool cancel_fired(const Cancel *cancel)
{
    for (; cancel; cancel = cancel->parent)
        if (atomic_load(&cancel->fired))
            return true;
    return false;
}

bool cancel_check(const Cancel *cancel, GError **error)
{
    return !cancel_fired(cancel) || fail(error, ERROR_CANCELLED, "cancelled");
}

bool cancel_sleep(const Cancel *cancel, unsigned milliseconds, GError **error)
{
    while (milliseconds && !cancel_fired(cancel)) {
        unsigned step = MIN(milliseconds, POLL_MILLISECONDS);
        g_usleep(step * 1000UL);
        milliseconds -= step;
    }
    return cancel_check(cancel, error);
}

bool cancel_wait(const Cancel *cancel, pthread_cond_t *condition, pthread_mutex_t *lock, GError **error)
{
    gint64 until = g_get_real_time() + POLL_MILLISECONDS * 1000L;
    struct timespec deadline = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};
    pthread_cond_timedwait(condition, lock, &deadline);
    return cancel_check(cancel, error);
}
