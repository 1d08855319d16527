/* Memory shared between threads: each reserves what it will use before it starts. */
#pragma once

#include "base/cancel.h"

typedef struct {
    size_t total;
    pthread_mutex_t lock;
    pthread_cond_t released;
    size_t reserved; /* under the lock */
    bool overdrawn;  /* likewise */
} Budget;

Budget budget_of(size_t total);

/* Waits until the bytes are free. More than the total is granted once nothing else is reserved. */
bool budget_reserve(Budget *budget, size_t bytes, const Cancel *cancel, GError **error);
void budget_release(Budget *budget, size_t bytes);

/* For needs that grow during the work. Zero-initialise. */
typedef struct {
    size_t bytes;
    bool unlimited;
} Loan;

/* Raises a loan to `bytes`. When they aren't free, one loan at a time becomes unlimited and the others wait;
 * so borrowers never all wait for each other. */
bool budget_borrow(Budget *budget, Loan *loan, size_t bytes, const Cancel *cancel, GError **error);
void budget_repay(Budget *budget, Loan *loan);
