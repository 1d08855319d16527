/* A counting semaphore that can be cancelled. */
#include "base/budget.h"

#include "base/lock.h"

Budget budget_of(size_t total)
{
    return (Budget){total, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
}

bool budget_reserve(Budget *budget, size_t bytes, const Cancel *cancel, GError **error)
{
    LOCKED(&budget->lock);
    while (budget->reserved && budget->reserved + bytes > budget->total)
        if (!cancel_wait(cancel, &budget->released, &budget->lock, error))
            return false;
    budget->reserved += bytes;
    return true;
}

void budget_release(Budget *budget, size_t bytes)
{
    LOCKED(&budget->lock);
    budget->reserved -= bytes;
    pthread_cond_signal(&budget->released);
}
