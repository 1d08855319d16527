/* A pthread mutex held to the end of the scope. GMutex is avoided because TSan can't see it. */
#pragma once

#include <glib.h>
#include <pthread.h>

static inline pthread_mutex_t *lock_take(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    return lock;
}

static inline void lock_drop(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

#define LOCKED(lock)                                                                                         \
    pthread_mutex_t *G_PASTE(held_, __LINE__) __attribute__((cleanup(lock_drop), unused)) = lock_take(lock)
