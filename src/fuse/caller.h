/* What /proc tells of the thread that made a request. A thread of 0 is one that we can't see, because it is
 * in another PID namespace. Whoever is unknown counts as a reader, which is slow at worst. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef enum {
    CALLER_READER, /* may rely on a size */
    CALLER_LISTER, /* only shows sizes, and reads nothing */
    CALLER_SHELL,  /* asks for sizes to complete and expand names, but opens files too */
    CALLER_HEAD,   /* reads from the start, and doesn't look at the size */
} CallerKind;

/* Whether /proc numbers threads as requests do. */
bool caller_proc_is_ours(void);

CallerKind caller_kind(pid_t thread);

/* For an interrupted thread: whether its signal means that it should stop, or we can't tell. Other signals
 * must not fail a call, since few programs retry stat or open. */
bool caller_must_stop(pid_t thread);
