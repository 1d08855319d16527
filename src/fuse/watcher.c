/* Ending waits that nobody wants any more, and tickets that nobody used.
 *
 * The kernel reports only a request's first signal. That may be a harmless one, and a Ctrl-C may follow, so
 * interrupted callers are polled. The thread sleeps while the mount is idle. */
#include "base/lock.h"
#include "fuse/caller.h"
#include "fuse/filesystem.h"

#define TICK_MICROSECONDS 50000

struct Watcher {
    Mount *mount;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    struct {
        GQueue waits;
        bool busy; /* there may be waits or tickets */
        bool stopping;
    } locked;
};

static void check_wait(Wait *wait)
{
    if (fuse_session_exited(wait->watcher->mount->session) ||
        (wait->interrupted && caller_must_stop(wait->thread)))
        cancel_fire(&wait->cancel);
}

/* False when it is time to stop. */
static bool check_waits(Watcher *watcher, bool has_tickets)
{
    LOCKED(&watcher->lock);
    while (!has_tickets && !watcher->locked.busy && !watcher->locked.stopping)
        pthread_cond_wait(&watcher->woken, &watcher->lock);
    for (GList *link = watcher->locked.waits.head; link; link = link->next)
        check_wait(link->data);
    watcher->locked.busy = watcher->locked.waits.length;
    return !watcher->locked.stopping;
}

static void *watch(void *data)
{
    Watcher *watcher = data;
    while (check_waits(watcher, nodes_expire(watcher->mount->nodes)))
        g_usleep(TICK_MICROSECONDS);
    return NULL;
}

Watcher *watcher_new(Mount *mount, GError **error)
{
    Watcher *watcher = g_new(Watcher, 1);
    *watcher =
        (Watcher){.mount = mount, .lock = PTHREAD_MUTEX_INITIALIZER, .woken = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&watcher->thread, NULL, watch, watcher) == 0)
        return watcher;
    g_free(watcher);
    error_set(error, ERROR_FAILED, "can't start a thread");
    return NULL;
}

void watcher_free(Watcher *watcher)
{
    pthread_mutex_lock(&watcher->lock);
    watcher->locked.stopping = true;
    pthread_cond_signal(&watcher->woken);
    pthread_mutex_unlock(&watcher->lock);
    pthread_join(watcher->thread, NULL);
    g_free(watcher);
}

void watcher_wake(Watcher *watcher)
{
    LOCKED(&watcher->lock);
    watcher->locked.busy = true;
    pthread_cond_signal(&watcher->woken);
}

static void note_interrupt(G_GNUC_UNUSED fuse_req_t request, void *data)
{
    Wait *wait = data;
    wait->interrupted = true;
    check_wait(wait);
}

void wait_begin(Wait *wait, fuse_req_t request)
{
    Watcher *watcher = ((Mount *)fuse_req_userdata(request))->watcher;
    *wait =
        (Wait){.watcher = watcher, .request = request, .thread = request_thread(request), .link.data = wait};
    fuse_req_interrupt_func(request, note_interrupt, wait);
    pthread_mutex_lock(&watcher->lock);
    g_queue_push_tail_link(&watcher->locked.waits, &wait->link);
    pthread_mutex_unlock(&watcher->lock);
    watcher_wake(watcher);
}

void wait_end(Wait *wait)
{
    fuse_req_interrupt_func(wait->request, NULL, NULL); /* waits for a call that is under way */
    LOCKED(&wait->watcher->lock);
    g_queue_unlink(&wait->watcher->locked.waits, &wait->link);
}
