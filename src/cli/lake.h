/* From a command's options to an open store and tree. */
#pragma once

#include "cli/options.h"
#include "cli/progress.h"
#include "tree/tree.h"

typedef struct {
    Settings *settings;
    Store *store;
    GPtrArray *arguments;
    Tree *tree;
} Lake;

/* The store that a writer writes to. `create` is as in StoreOptions. */
Store *lake_open_destination(const Options *options, const char *destination, bool create, GError **error);

/* Opens the first operand into a zeroed Lake, which needs clearing even after a failure. `mountpoint` is
 * absolute and borrowed. Without one, streams have no limit. */
bool lake_open(Lake *lake, const Options *options, const char *mountpoint, GError **error);
void lake_clear(Lake *lake);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lake, lake_clear)

/* Shows the tree's reading until the result is ended. */
Progress *lake_show_progress(Lake *lake, const Options *options, const char *label);

/* A path in the tree from what a user typed, which may be NULL or have needless slashes and dots. */
char *lake_path(const char *typed);
