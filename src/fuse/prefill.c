/* Filling the kernel's page cache ahead of a reader who goes front to back. The kernel's own read-ahead
 * allocates pages on the reader's time, and wakes us for every 128 KiB. So a thread opens the file through
 * the mount, as any program would, and asks for larger steps on its own time.
 *
 * A file is cut into chunks, each of which starts with a gate: a page that is left to the reader. The request
 * for one chunk's gate says where the reader is, and we fill the next chunk while it goes through this one.
 *
 * The thread waits for our own answers, and no signal ends such a wait. So it shares no descriptor with the
 * others: if they are killed, the connection closes, and that ends it. */
#include "base/limits.h"
#include "base/lock.h"
#include "fuse/filesystem.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define FIRST_GATE (2 * MIB) /* so that a glance at a file's head fills nothing */
#define LARGEST_CHUNK (16 * MIB)
#define STEP_BYTES (512 * KIB) /* more wouldn't fit the pipe that an answer is spliced through */
#define NO_GATE 1

struct Prefill {
    Mount *mount;
    dev_t device; /* the mount's */
    pthread_t thread;
    _Atomic pid_t thread_id; /* 0 until it can fill */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool stopping;
    /* The one file that is being filled. More at once would only take cores from the readers. */
    char *path; /* NULL if there is none */
    fuse_ino_t node;
    uint64_t first_gate;
    _Atomic uint64_t end; /* moves on with the reader, and is 0 once that has gone */
};

static uint64_t next_gate(uint64_t gate)
{
    return gate + MIN(gate, LARGEST_CHUNK);
}

/* The last one up to an offset, or 0. */
static uint64_t gate_before(uint64_t offset)
{
    return offset >= LARGEST_CHUNK ? offset - offset % LARGEST_CHUNK
           : offset >= FIRST_GATE  ? (uint64_t)1 << (g_bit_storage(offset) - 1)
                                   : 0;
}

/* Asks no filesystem, and starts no automount. */
static dev_t device_at(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, 0, &status) == 0
               ? makedev(status.stx_dev_major, status.stx_dev_minor)
               : 0;
}

static void fill(Prefill *prefill)
{
    /* After a lazy unmount, something else lies there. */
    bool ours = device_at(prefill->mount->mountpoint) == prefill->device;
    int file = ours ? open(prefill->path, O_RDONLY) : -1;
    if (file < 0)
        return;
    for (uint64_t at = prefill->first_gate; at < prefill->end; at += STEP_BYTES) {
        off_t gate = at == gate_before(at) ? getpagesize() : 0;
        posix_fadvise(file, (off_t)at + gate, (off_t)STEP_BYTES - gate, POSIX_FADV_WILLNEED);
    }
    close(file);
}

/* False when it is time to stop. */
static bool wait_for_file(Prefill *prefill)
{
    LOCKED(&prefill->lock);
    g_clear_pointer(&prefill->path, g_free);
    pthread_cond_broadcast(&prefill->changed);
    prefill->thread_id = gettid();
    while (!prefill->path && !prefill->stopping)
        pthread_cond_wait(&prefill->changed, &prefill->lock);
    return !prefill->stopping;
}

static void *run(void *prefill)
{
    if (close_range(0, ~0U, CLOSE_RANGE_UNSHARE) == 0)
        while (wait_for_file(prefill))
            fill(prefill);
    return NULL;
}

Prefill *prefill_new(Mount *mount, GError **error)
{
    Prefill *prefill = g_new(Prefill, 1);
    *prefill = (Prefill){mount, device_at(mount->mountpoint), .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&prefill->thread, NULL, run, prefill) == 0)
        return prefill;
    g_free(prefill);
    return fail_null(error, ERROR_FAILED, "can't start a thread");
}

void prefill_free(Prefill *prefill)
{
    pthread_mutex_lock(&prefill->lock);
    prefill->stopping = true;
    pthread_cond_broadcast(&prefill->changed);
    pthread_mutex_unlock(&prefill->lock);
    pthread_join(prefill->thread, NULL);
    g_free(prefill->path);
    g_free(prefill);
}

bool prefill_suits(const Prefill *prefill, const Content *content, pid_t thread)
{
    /* What isn't stored must be read in order. */
    return content_size(content) > next_gate(FIRST_GATE) && content_is_stored(content) &&
           prefill->mount->sees_callers && prefill->thread_id && thread != prefill->thread_id;
}

void prefill_note_read(Prefill *prefill, const NodeInfo *node, uint64_t *expected, uint64_t offset,
                       size_t size)
{
    uint64_t gate = gate_before(offset + size - 1);
    if (!gate || gate < offset)
        return;
    LOCKED(&prefill->lock);
    bool follows = gate == (*expected ?: FIRST_GATE);
    *expected = next_gate(gate);
    Mount *mount = prefill->mount;
    if (!follows || *expected >= node->size)
        return;
    if (!prefill->path && nodes_lead_to(mount->nodes, node->id, prefill->thread_id)) {
        watcher_wake(mount->watcher);
        prefill->path = g_build_filename(mount->mountpoint, node->path, NULL);
        prefill->node = node->id;
        prefill->end = prefill->first_gate = *expected;
        pthread_cond_broadcast(&prefill->changed);
    }
    if (prefill->node == node->id && prefill->end == *expected)
        prefill->end = MIN(next_gate(*expected), node->size);
}

void prefill_note_close(Prefill *prefill, fuse_ino_t node, uint64_t *expected, const Cancel *cancel)
{
    LOCKED(&prefill->lock);
    *expected = NO_GATE; /* the kernel's read-ahead may be answered after this */
    while (prefill->path && prefill->node == node) {
        prefill->end = 0;
        if (!cancel_wait(cancel, &prefill->changed, &prefill->lock, NULL))
            return;
    }
}
