/* Named locks. */
#include "base/turns.h"

#include "base/lock.h"

struct Turns {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    GHashTable *taken; /* names; under the lock */
};

struct Turn {
    Turns *turns;
    char *name;
};

Turns *turns_new(void)
{
    Turns *turns = g_new(Turns, 1);
    *turns = (Turns){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return turns;
}

void turns_free(Turns *turns)
{
    g_hash_table_unref(turns->taken);
    g_free(turns);
}

Turn *turn_take(Turns *turns, const char *name, const Cancel *cancel, GError **error)
{
    LOCKED(&turns->lock);
    while (g_hash_table_contains(turns->taken, name))
        if (!cancel_wait(cancel, &turns->ended, &turns->lock, error))
            return NULL;
    Turn *turn = g_new(Turn, 1);
    *turn = (Turn){turns, g_strdup(name)};
    g_hash_table_add(turns->taken, turn->name);
    return turn;
}

void turn_end(Turn *turn)
{
    LOCKED(&turn->turns->lock);
    g_hash_table_remove(turn->turns->taken, turn->name);
    pthread_cond_broadcast(&turn->turns->ended);
    g_free(turn);
}
