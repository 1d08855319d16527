/* Named locks, so that threads which want the same work done take turns and the later ones find it done. */
#pragma once

#include "base/cancel.h"

typedef struct Turns Turns;
typedef struct Turn Turn;

Turns *turns_new(void);
void turns_free(Turns *turns);

/* Waits until no other thread has the turn of this name. */
Turn *turn_take(Turns *turns, const char *name, const Cancel *cancel, GError **error);
void turn_end(Turn *turn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Turn, turn_end)
