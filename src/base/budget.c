/* A counting semaphore that can be cancelled. */
#include "base/budget.h"

#include "base/lock.h"

Budget budget_of(size_t total)
{
    return (Budget){total, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, false};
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

bool budget_borrow(Budget *budget, Loan *loan, size_t bytes, const Cancel *cancel, GError **error)
{
    if (loan->unlimited || bytes <= loan->bytes)
        return true;
    LOCKED(&budget->lock);
    while (budget->reserved + (bytes - loan->bytes) > budget->total) {
        if (!budget->overdrawn)
            return budget->overdrawn = loan->unlimited = true;
        if (!cancel_wait(cancel, &budget->released, &budget->lock, error))
            return false;
    }
    budget->reserved += bytes - loan->bytes;
    loan->bytes = bytes;
    return true;
}

void budget_repay(Budget *budget, Loan *loan)
{
    if (!loan->bytes && !loan->unlimited)
        return;
    LOCKED(&budget->lock);
    budget->reserved -= loan->bytes;
    budget->overdrawn &= !loan->unlimited;
    *loan = (Loan){0};
    pthread_cond_broadcast(&budget->released);
}
