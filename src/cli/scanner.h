/* The thread behind --every, which scans a mount's tables again and again. */
#pragma once

#include "tree/tree.h"

typedef struct Scanner Scanner;

/* Scans at once, and again `seconds` after each scan has ended. Borrows the tree. */
Scanner *scanner_start(Tree *tree, uint64_t seconds, GError **error);

/* Cancels a scan that is under way, and waits for it. */
void scanner_stop(Scanner *scanner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scanner, scanner_stop)
