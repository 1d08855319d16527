/* What the files of this folder share. */
#pragma once

#define FUSE_USE_VERSION 312

#include "fuse/nodes.h"
#include "fuse/options.h"

#include <fuse_lowlevel.h>
#include <sys/ioctl.h>

/* On a directory: tree_refresh. */
#define REFRESH_IOCTL _IO('L', 0x6d)

typedef struct Mount Mount;
typedef struct Prefill Prefill;
typedef struct Watcher Watcher;

struct Mount {
    Tree *tree;
    const char *mountpoint;
    const MountOptions *options;
    uid_t owner;
    gid_t group;
    bool sees_callers; /* caller_proc_is_ours */
    struct fuse_session *session;
    bool mounted;
    atomic_bool negotiating; /* the next reply is that to INIT */
    Nodes *nodes;
    Watcher *watcher;
    Prefill *prefill;
    pthread_mutex_t lock;
    GHashTable *handles; /* each open one, to the function that frees it: an unmount closes none */
};

/* request.c: what every operation needs. */

/* The thread that made a request, or 0. */
pid_t request_thread(fuse_req_t request);

/* The node that a request is about. False if it has been answered: refused to this user, or stale. */
bool request_admit(fuse_req_t request, fuse_ino_t id, NodeInfo *node);

/* Answers with the errno for an error. */
void request_fail(fuse_req_t request, const GError *error);

struct stat node_attributes(const Mount *mount, const NodeInfo *node);
ino_t node_serial_number(const char *path);

/* How long the kernel may go without asking about a node. */
double node_timeout(const Mount *mount, const NodeInfo *node);

typedef void (*HandleFree)(Mount *mount, void *handle);

/* Answers an open, giving the kernel a handle that handle_release frees. */
void handle_reply(fuse_req_t request, struct fuse_file_info *file, void *handle, HandleFree release);
void *handle_of(const struct fuse_file_info *file);
void handle_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);

/* watcher.c: a thread that cancels the work of callers who have given up, and expires tickets. */

Watcher *watcher_new(Mount *mount, GError **error);
void watcher_free(Watcher *watcher);
void watcher_wake(Watcher *watcher); /* after giving a ticket */

/* A request while it waits for the tree. It must end before the request is answered. */
typedef struct {
    Cancel cancel;
    Watcher *watcher;
    fuse_req_t request;
    pid_t thread;
    atomic_bool interrupted;
    GList link;
} Wait;

void wait_begin(Wait *wait, fuse_req_t request);
void wait_end(Wait *wait);

/* prefill.c: a thread that puts streams in the page cache ahead of their readers. */

Prefill *prefill_new(Mount *mount, GError **error); /* once it is mounted */
void prefill_free(Prefill *prefill);                /* once it no longer is */

/* Whether to note the reads and closes of a handle that this thread opens. */
bool prefill_suits(const Prefill *prefill, const Content *content, pid_t thread);

/* `expected` is the handle's own, and starts at 0. A close waits until we have let go of the file too, or the
 * unmount that follows it would find the mount busy. */
void prefill_note_read(Prefill *prefill, const NodeInfo *node, uint64_t *expected, uint64_t offset,
                       size_t size);
void prefill_note_close(Prefill *prefill, fuse_ino_t node, uint64_t *expected, const Cancel *cancel);

/* directories.c */

void directory_look_up(fuse_req_t request, fuse_ino_t parent, const char *name);
void directory_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void directory_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *file);
void directory_read_plus(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                         struct fuse_file_info *file);
void directory_control(fuse_req_t request, fuse_ino_t id, unsigned command, void *argument,
                       struct fuse_file_info *file, unsigned flags, const void *in, size_t in_size,
                       size_t out_size);

/* files.c */

void file_get_attributes(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void file_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void file_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *file);
void file_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
