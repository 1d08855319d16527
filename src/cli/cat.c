/* lakemount cat: a file of the tree on standard output. It is validated whole before its first byte. */
#include "base/descriptor.h"
#include "base/limits.h"
#include "cli/commands.h"
#include "cli/lake.h"
#include "cli/process.h"
#include "sql/sql.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define CHUNK MIB
/* To a file, these take half the time of sendfile, and larger ones are no quicker. */
#define FILE_CHUNK (128 * KIB)

typedef struct {
    Content *content;
    bool to_file;
    _Atomic uint64_t offset;
} Copy;

/* Moves some bytes without copying them, where both sides allow it. The plain way reports any failure. */
static bool send_extent(Copy *copy, size_t length)
{
    g_auto(Extent) extent = {0};
    if (!content_extent(copy->content, copy->offset, length, &extent))
        return false;
    off_t offset = (off_t)extent.offset;
    ssize_t sent = sendfile(STDOUT_FILENO, extent.file.descriptor, &offset, extent.length);
    if (sent > 0)
        copy->offset += (uint64_t)sent;
    return sent > 0;
}

static bool copy_content(Copy *copy, GError **error)
{
    g_autofree char *buffer = g_malloc(CHUNK);
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)CHUNK); /* fewer switches between us and the reader */
    for (uint64_t size = content_size(copy->content); copy->offset < size;) {
        size_t length = MIN(size - copy->offset, copy->to_file ? FILE_CHUNK : CHUNK);
        if (!copy->to_file && send_extent(copy, length))
            continue;
        if (!content_read(copy->content, copy->offset, buffer, length, NULL, error))
            return false;
        if (!descriptor_write(STDOUT_FILENO, buffer, length))
            return fail_errno(error, OUTPUT_NAME);
        copy->offset += length;
    }
    return true;
}

static ProgressState poll_copy(void *data)
{
    Copy *copy = data;
    return (ProgressState){.done = copy->offset, .total = content_size(copy->content)};
}

static Content *generate(Tree *tree, const char *path, GError **error)
{
    g_auto(TreeEntry) entry = {0};
    if (!tree_lookup(tree, path, &entry, NULL, error))
        return NULL;
    if (!entry.directory)
        return tree_open(tree, path, NULL, NULL, error);
    return fail_null(error, ERROR_FAILED,
                     "%s is a directory (lakemount ls shows its files, such as a table's data.csv)",
                     *path ? path : "/");
}

/* A pipeline has the status of its last command, so a database's client must fail too. Always false. */
static bool print_failing_script(const char *path)
{
    const char *script = sql_failing_script(path);
    if (script && !isatty(STDOUT_FILENO))
        descriptor_write(STDOUT_FILENO, script, strlen(script));
    return false;
}

bool command_cat(const Options *options, GError **error)
{
    g_auto(Lake) lake = {0};
    g_autofree char *path = lake_path(options_operand(options, 1));
    if (!lake_open(&lake, options, NULL, error))
        return print_failing_script(path);
    Progress *reading = lake_show_progress(&lake, options, "reading");
    g_autoptr(Content) content = generate(lake.tree, path, error);
    progress_end(reading);
    if (!content)
        return print_failing_script(path);
    Copy copy = {content, .to_file = lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0 && !isatty(STDOUT_FILENO)};
    /* A pipe may end in a pager, on whose screen we must not draw. */
    G_GNUC_UNUSED g_autoptr(Progress) writing =
        copy.to_file ? progress_begin(options, "writing", poll_copy, &copy) : NULL;
    return copy_content(&copy, error);
}
