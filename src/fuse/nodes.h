/* The inodes that the kernel knows, and which of them a name leads to. Safe to use from many threads.
 *
 * A file's size is unknown until it is generated, and the kernel believes the first size that it is told. So
 * a file has two kinds of node. Its *placeholder* has a guessed size, and is never read through the page
 * cache. A *version* is one content, whose size never changes. Opening a node that isn't the current version
 * fails with ESTALE, upon which the kernel looks the name up once more, unseen by the program.
 *
 * That second try must succeed even if the content has changed again, so the thread gets a *ticket* for the
 * version that it waited for.
 *
 * Nothing tells stat from fstat, and fstat must describe what is open. So a version that is open answers for
 * itself unchecked, and a look-up leads to it only just after a check.
 *
 * A bind mount, or a link in /proc, leads to a node with no look-up, so the second try comes to the same
 * node. That node then becomes a *nameless* version, which takes the current content whenever nobody has it
 * open. It is read by direct I/O, since the kernel may still believe its last size. */
#pragma once

#include "tree/tree.h"

#include <sys/types.h>

typedef enum { INODE_DIRECTORY, INODE_PLACEHOLDER, INODE_VERSION, INODE_KINDS } InodeKind;

/* A copy of what is known of a node. */
typedef struct {
    uint64_t id;
    InodeKind kind;
    const char *path; /* valid while the kernel knows the node, so throughout a request on it */
    uint64_t size;
    int64_t mtime;
    bool nameless;
    bool executable, streamable, changeable, lists_again; /* as in TreeEntry */
} NodeInfo;

typedef struct Nodes Nodes;

/* Starts with the root, whose id is 1. Below, a `thread` of 0 is one that we can't see. */
Nodes *nodes_new(unsigned ttl);
void nodes_free(Nodes *nodes);

bool nodes_find(Nodes *nodes, uint64_t id, NodeInfo *info);

/* The node that an entry's name leads to, counting one look-up for nodes_forget. */
NodeInfo nodes_look_up(Nodes *nodes, const char *path, const TreeEntry *entry, pid_t thread);

/* Likewise, but only for a thread on its second try, whose ticket settles the whole path. */
bool nodes_look_up_again(Nodes *nodes, const char *path, pid_t thread, NodeInfo *info);

void nodes_forget(Nodes *nodes, uint64_t id, uint64_t lookups);

/* The kernel keeps names for as long as it has memory, and there is no end to the directories that are made
 * on demand. Past a limit, this gives the one that was used longest ago, for the kernel to drop; else NULL.
 */
char *nodes_take_surplus(Nodes *nodes, uint64_t *parent);

typedef enum { USE_STAT, USE_OPEN } NodeUse;

/* Whether a file's node may be used as it is, without asking the tree. `node` is brought up to date. To
 * open it, `*content` is then set, and stays valid until nodes_close. */
bool nodes_use(Nodes *nodes, NodeInfo *node, NodeUse use, pid_t thread, Content **content);

/* Records what the tree says a file holds now, and gives the thread a ticket for that version. True if the
 * node will do for this use, which then goes as in nodes_use; false if the kernel must try again. */
bool nodes_settle(Nodes *nodes, NodeInfo *node, NodeUse use, pid_t thread, Content *current, int64_t mtime,
                  Content **content);

void nodes_close(Nodes *nodes, uint64_t id);

/* Gives a thread a ticket for a version that is open, unless its name has a later one. */
bool nodes_lead_to(Nodes *nodes, uint64_t id, pid_t thread);

/* Makes every version be checked before its next use. */
void nodes_distrust(Nodes *nodes);

/* Lets go of the content behind old tickets. True if some tickets are left. */
bool nodes_expire(Nodes *nodes);

/* Lets go of all content that is held only in case an open follows a stat. */
void nodes_make_room(Nodes *nodes);
