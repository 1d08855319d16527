/* What belongs to the whole process: its limits, its allocator, its log and its standard streams. */
#pragma once

#include "base/cancel.h"
#include "cli/options.h"

/* How errors in writing it start. */
#define OUTPUT_NAME "standard output"

/* Call before any thread starts. */
bool process_prepare(const Options *options, GError **error);

/* Fails if anything printed to standard output was lost. */
bool process_flush_output(GError **error);

/* If the error is that the reader of standard output has left, as `head` does, ends the process as cat would:
 * quietly, by SIGPIPE. Call it last, when the cache and catalog are closed. */
void process_die_if_unread(const GError *error);

typedef struct {
    Cancel cancel;
    pthread_t thread;
    bool watching;
} Interruption;

/* The first HUP, INT or TERM fires the token, so that the command can end in order; a second ends the
 * process. Call before any thread starts. */
Interruption *process_watch_signals(void);
void process_unwatch_signals(Interruption *interruption);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Interruption, process_unwatch_signals)

/* Forks; call before any thread starts. Only the child goes on, with a descriptor for process_detach. The
 * parent exits: with 0 once the child detaches, or else with the child's status. -1 on failure. */
int process_fork_daemon(GError **error);

/* Leaves the terminal, the working directory and the standard streams, and lets the parent exit. */
void process_detach(int parent, const Options *options);
