/* stat, open, read and close of generated files. nodes.h explains the dance that makes sizes exact. */
#include "base/lock.h"
#include "base/log.h"
#include "fuse/caller.h"
#include "fuse/filesystem.h"

#include <errno.h>

#define CLOSE_MILLISECONDS 100
#define SPLICE_EXTENTS 8

typedef struct {
    NodeInfo node;
    Content *content; /* its version's, borrowed */
    bool prefilled;
    uint64_t next_gate; /* see prefill_note_read */
    /* For `head`, instead: */
    pthread_mutex_t lock;
    StreamCursor *cursor;
    uint64_t position;
} OpenFile;

/* Waits for what the file holds now. NULL if the request has been answered. */
static Content *generate(fuse_req_t request, const NodeInfo *node, int64_t *mtime)
{
    Mount *mount = fuse_req_userdata(request);
    g_autoptr(GError) error = NULL;
    Wait wait;
    wait_begin(&wait, request);
    Content *content = tree_open(mount->tree, node->path, mtime, &wait.cancel, &error);
    /* The cache may be pinned by a file that was only asked for its size, or whose close is still on its way.
     */
    if (error_is(error, ERROR_NO_SPACE) && cancel_sleep(&wait.cancel, CLOSE_MILLISECONDS, NULL)) {
        g_clear_error(&error);
        nodes_make_room(mount->nodes);
        content = tree_open(mount->tree, node->path, mtime, &wait.cancel, &error);
    }
    wait_end(&wait);
    if (!content)
        request_fail(request, error);
    return content;
}

/* Makes sure that a node shows what the file holds now. False if the request has been answered. */
static bool settle(fuse_req_t request, NodeInfo *node, NodeUse use, Content **content)
{
    Mount *mount = fuse_req_userdata(request);
    int64_t mtime = 0;
    g_autoptr(Content) current = generate(request, node, &mtime);
    if (!current)
        return false;
    bool will_do = nodes_settle(mount->nodes, node, use, request_thread(request), current, mtime, content);
    watcher_wake(mount->watcher);
    if (!will_do)
        fuse_reply_err(request, ESTALE);
    return will_do;
}

static bool needs_exact_size(fuse_req_t request, NodeInfo *node)
{
    Mount *mount = fuse_req_userdata(request);
    pid_t thread = request_thread(request);
    if (node->kind == INODE_DIRECTORY || nodes_use(mount->nodes, node, USE_STAT, thread, NULL))
        return false;
    CallerKind caller = caller_kind(thread);
    return caller == CALLER_READER || (caller == CALLER_HEAD && !node->streamable);
}

void file_get_attributes(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    Mount *mount = fuse_req_userdata(request);
    NodeInfo node;
    if (file && nodes_find(mount->nodes, id, &node) && node.kind != INODE_DIRECTORY)
        node.size = ((OpenFile *)handle_of(file))->node.size;
    else if (!request_admit(request, id, &node) ||
             (needs_exact_size(request, &node) && !settle(request, &node, USE_STAT, NULL)))
        return;
    struct stat attributes = node_attributes(mount, &node);
    fuse_reply_attr(request, &attributes, node_timeout(mount, &node));
}

static void free_file(Mount *mount, void *handle)
{
    OpenFile *file = handle;
    if (file->cursor)
        cursor_close(file->cursor);
    else
        nodes_close(mount->nodes, file->node.id);
    g_free(file);
}

/* Each of these returns false if the request has been answered. */

static bool open_cursor(fuse_req_t request, OpenFile *file)
{
    Mount *mount = fuse_req_userdata(request);
    g_autoptr(GError) error = NULL;
    Wait wait;
    wait_begin(&wait, request);
    file->cursor = tree_open_cursor(mount->tree, file->node.path, &wait.cancel, &error);
    wait_end(&wait);
    if (!file->cursor)
        request_fail(request, error);
    return file->cursor;
}

static bool open_content(fuse_req_t request, OpenFile *file)
{
    Mount *mount = fuse_req_userdata(request);
    pid_t thread = request_thread(request);
    if (nodes_use(mount->nodes, &file->node, USE_OPEN, thread, &file->content))
        return true;
    if (file->node.streamable && caller_kind(thread) == CALLER_HEAD)
        return open_cursor(request, file);
    return settle(request, &file->node, USE_OPEN, &file->content);
}

void file_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    OpenFile opened = {.lock = PTHREAD_MUTEX_INITIALIZER};
    if (!request_admit(request, id, &opened.node) || !open_content(request, &opened))
        return;
    file->direct_io = opened.cursor || opened.node.nameless;
    file->keep_cache = !opened.node.nameless;
    const Mount *mount = fuse_req_userdata(request);
    opened.prefilled =
        !file->direct_io && prefill_suits(mount->prefill, opened.content, request_thread(request));
    file->noflush = !opened.prefilled;
    handle_reply(request, file, g_memdup2(&opened, sizeof opened), free_file);
}

/* Only direct I/O may be answered short, as a cursor does. */
static bool read_cursor(OpenFile *file, uint64_t offset, char *out, size_t *size, const Cancel *cancel,
                        GError **error)
{
    LOCKED(&file->lock);
    if (offset != file->position)
        return fail(error, ERROR_FAILED, "a program named head must read from the start, in order");
    if (!cursor_read(file->cursor, out, *size, size, cancel, error))
        return false;
    file->position += *size;
    return true;
}

static void reply_by_copy(fuse_req_t request, OpenFile *file, uint64_t offset, size_t size)
{
    g_autofree char *out = g_malloc(size);
    g_autoptr(GError) error = NULL;
    Wait wait;
    wait_begin(&wait, request);
    bool done = file->cursor ? read_cursor(file, offset, out, &size, &wait.cancel, &error)
                             : content_read(file->content, offset, out, size, &wait.cancel, &error);
    wait_end(&wait);
    if (done) {
        fuse_reply_buf(request, out, size);
        return;
    }
    Mount *mount = fuse_req_userdata(request);
    tree_report_failure(mount->tree, file->node.path, error);
    request_fail(request, error);
}

/* So that only the kernel copies. False unless all the bytes lie in a few stretches of cache files. */
static bool reply_by_splice(fuse_req_t request, Content *content, uint64_t offset, size_t size)
{
    g_autofree struct fuse_bufvec *parts =
        g_malloc0(sizeof *parts + SPLICE_EXTENTS * sizeof(struct fuse_buf));
    Extent extents[SPLICE_EXTENTS], *extent = extents;
    for (; size && parts->count < SPLICE_EXTENTS && content_extent(content, offset, size, extent); extent++) {
        parts->buf[parts->count++] =
            (struct fuse_buf){.size = extent->length,
                              .flags = FUSE_BUF_IS_FD | FUSE_BUF_FD_SEEK | FUSE_BUF_FD_RETRY,
                              .fd = extent->file.descriptor,
                              .pos = (off_t)extent->offset};
        offset += extent->length;
        size -= extent->length;
    }
    if (!size)
        fuse_reply_data(request, parts, 0);
    while (extent > extents)
        extent_clear(--extent);
    return !size;
}

void file_read(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t id, size_t size, off_t offset,
               struct fuse_file_info *file)
{
    Mount *mount = fuse_req_userdata(request);
    OpenFile *opened = handle_of(file);
    uint64_t start = (uint64_t)offset;
    if (!opened->cursor)
        size = start < opened->node.size ? MIN(size, opened->node.size - start) : 0;
    if (!size) {
        fuse_reply_buf(request, NULL, 0);
        return;
    }
    if (opened->prefilled)
        prefill_note_read(mount->prefill, &opened->node, &opened->next_gate, start, size);
    if (opened->cursor || !reply_by_splice(request, opened->content, start, size))
        reply_by_copy(request, opened, start, size);
}

void file_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    const Mount *mount = fuse_req_userdata(request);
    OpenFile *opened = handle_of(file);
    /* Before Linux 5.16, every close comes here. */
    if (opened->prefilled) {
        Wait wait;
        wait_begin(&wait, request);
        prefill_note_close(mount->prefill, id, &opened->next_gate, &wait.cancel);
        wait_end(&wait);
    }
    fuse_reply_err(request, 0);
}
