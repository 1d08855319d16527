/* The FUSE session: mounting, the table of operations, and the threads that serve it. */
#include "fuse/mount.h"

#include "base/log.h"
#include "fuse/caller.h"
#include "fuse/filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

/* Each waiting request holds a thread. This is libfuse's ceiling; the limit on processes comes first. */
#define THREADS_MAX 100000
#define IDLE_THREADS_MAX 16

#ifndef FUSE_DIRECT_IO_ALLOW_MMAP
#define FUSE_DIRECT_IO_ALLOW_MMAP (1ULL << 36) /* Linux 6.6; earlier ones ignore it */
#endif

static void negotiate(void *mount, struct fuse_conn_info *connection)
{
    ((Mount *)mount)->negotiating = true;
    connection->want |= connection->capable & FUSE_CAP_SPLICE_WRITE;
    /* A version never changes, so read() needn't ask for attributes; and requests are too small to splice. */
    connection->want &=
        ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ | FUSE_CAP_READDIRPLUS_AUTO);
    /* Read-ahead that waits for an evicted segment must not hold up that of other files. */
    connection->max_background = 256;
    connection->congestion_threshold = 192;
}

/* libfuse 3.14 can't ask for these two, so they are added to its reply to INIT on the way out. Without the
 * first, the kernel lets one look-up at a time into a directory, and the others can't even be killed. */
static ssize_t send_reply(int device, struct iovec *parts, int count, void *data)
{
    Mount *mount = data;
    if (mount->negotiating && count == 2 && parts[1].iov_len >= offsetof(struct fuse_init_out, unused)) {
        struct fuse_init_out *reply = parts[1].iov_base;
        reply->flags |= FUSE_PARALLEL_DIROPS;
        reply->flags2 |= FUSE_DIRECT_IO_ALLOW_MMAP >> 32;
        mount->negotiating = false;
    }
    return writev(device, parts, count);
}

static ssize_t splice_reply(int from, off_t *from_offset, int to, off_t *to_offset, size_t length,
                            unsigned flags, G_GNUC_UNUSED void *mount)
{
    return splice(from, from_offset, to, to_offset, length, flags);
}

static ssize_t receive_request(int device, void *out, size_t size, G_GNUC_UNUSED void *mount)
{
    return read(device, out, size);
}

static const struct fuse_custom_io transport = {
    .writev = send_reply, .read = receive_request, .splice_send = splice_reply};

static void forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
    nodes_forget(((Mount *)fuse_req_userdata(request))->nodes, id, lookups);
    fuse_reply_none(request);
}

static void check_access(fuse_req_t request, fuse_ino_t id, int wanted)
{
    NodeInfo node;
    if (!request_admit(request, id, &node))
        return;
    bool executable = node.kind == INODE_DIRECTORY || node.executable;
    fuse_reply_err(request, wanted & W_OK ? EROFS : wanted & X_OK && !executable ? EACCES : 0);
}

static const struct fuse_lowlevel_ops operations = {
    .init = negotiate,
    .lookup = directory_look_up,
    .forget = forget,
    .getattr = file_get_attributes,
    .access = check_access,
    .open = file_open,
    .read = file_read,
    .flush = file_flush,
    .release = handle_release,
    .opendir = directory_open,
    .readdir = directory_read,
    .readdirplus = directory_read_plus,
    .releasedir = handle_release,
    .ioctl = directory_control,
};

G_GNUC_PRINTF(2, 0) static void log_libfuse(enum fuse_log_level level, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    log_write(level <= FUSE_LOG_ERR ? LOG_LEVEL_ERROR : LOG_LEVEL_DEBUG, "%s", g_strchomp(message));
}

static struct fuse_session *session_new(Mount *mount)
{
    const MountOptions *options = mount->options;
    g_autofree char *source = g_strconcat("fsname=", options->source, NULL);
    g_autofree char *list = NULL;
    fuse_opt_add_opt(&list, "ro,nosuid,nodev,subtype=lakemount");
    fuse_opt_add_opt_escaped(&list, source);
    if (options->allow_other || options->users->len)
        fuse_opt_add_opt(&list, "allow_other");
    for (char *const *option = options->kernel_options; *option; option++)
        fuse_opt_add_opt_escaped(&list, *option);

    char *words[] = {"lakemount", "-o", list, NULL};
    struct fuse_args arguments = FUSE_ARGS_INIT(3, words);
    struct fuse_session *session = fuse_session_new(&arguments, &operations, sizeof operations, mount);
    fuse_opt_free_args(&arguments);
    return session;
}

static void mask_signals(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(how, &signals, NULL);
}

Mount *mount_new(Tree *tree, const char *mountpoint, const MountOptions *options, GError **error)
{
    g_autoptr(Mount) mount = g_new(Mount, 1);
    *mount = (Mount){.tree = tree,
                     .mountpoint = mountpoint,
                     .options = options,
                     .owner = getuid(),
                     .group = getgid(),
                     .sees_callers = caller_proc_is_ours(),
                     .nodes = nodes_new(options->ttl),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .handles = g_hash_table_new(NULL, NULL)};
    fuse_set_log_func(log_libfuse);
    mask_signals(SIG_BLOCK);
    mount->session = session_new(mount);
    mount->mounted = mount->session && fuse_session_mount(mount->session, mountpoint) == 0;
    if (!mount->mounted) {
        error_set(error, ERROR_FAILED,
                  "can't mount on %s (a container needs --cap-add SYS_ADMIN; lakemount ls and lakemount cat "
                  "need no mount)",
                  mountpoint);
        return NULL;
    }
    if (fuse_session_custom_io(mount->session, &transport, fuse_session_fd(mount->session)) != 0) {
        error_set(error, ERROR_FAILED, "libfuse refused the connection to the kernel");
        return NULL;
    }
    mount->watcher = watcher_new(mount, error);
    mount->prefill = mount->watcher ? prefill_new(mount, error) : NULL;
    return mount->prefill ? g_steal_pointer(&mount) : NULL;
}

bool mount_serve(Mount *mount, GError **error)
{
    if (fuse_set_signal_handlers(mount->session) != 0)
        return fail(error, ERROR_FAILED, "can't handle signals");
    struct fuse_loop_config *threads = fuse_loop_cfg_create();
    fuse_loop_cfg_set_max_threads(threads, THREADS_MAX);
    fuse_loop_cfg_set_idle_threads(threads, IDLE_THREADS_MAX);
    mask_signals(SIG_UNBLOCK);
    int result = fuse_session_loop_mt(mount->session, threads); /* positive for a signal */
    mask_signals(SIG_BLOCK);
    fuse_loop_cfg_destroy(threads);
    fuse_remove_signal_handlers(mount->session);
    log_info("unmounting %s", mount->mountpoint);
    return result >= 0 ||
           fail(error, ERROR_FAILED, "the connection to the kernel failed: %s", g_strerror(-result));
}

static void free_handle(void *handle, void *release, void *mount)
{
    ((HandleFree)release)(mount, handle);
}

void mount_free(Mount *mount)
{
    if (mount->mounted)
        fuse_session_unmount(mount->session);
    g_clear_pointer(&mount->prefill, prefill_free);
    g_clear_pointer(&mount->watcher, watcher_free);
    g_clear_pointer(&mount->session, fuse_session_destroy);
    g_hash_table_foreach(mount->handles, free_handle, mount);
    g_hash_table_unref(mount->handles);
    nodes_free(mount->nodes);
    g_free(mount);
}
