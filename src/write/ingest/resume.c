/* A pipe is known by its inode, and a file by that and its bytes. Any other input is known by its bytes. */
#include "write/ingest/resume.h"

#include "cache/segment.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define REMEMBERED_DAYS 7
#define POLL_MILLISECONDS 20
#define OPENING_SECONDS 5 /* a live source is held up this long */

bool resume_mark_input(int input, InputMark *mark, GError **error)
{
    struct stat status;
    if (fstat(input, &status) != 0)
        return fail_errno(error, "standard input");
    *mark = (InputMark){0};
    struct statfs filesystem;
    bool named = status.st_nlink && fstatfs(input, &filesystem) == 0 && filesystem.f_type != PIPEFS_MAGIC;
    if (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode))
        *mark = (InputMark){.device = status.st_dev, .inode = status.st_ino, .named = named};
    g_autofree char *boot = NULL;
    if (S_ISREG(status.st_mode))
        mark->start = (uint64_t)lseek(input, 0, SEEK_CUR);
    else
        g_strlcpy(mark->boot,
                  g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL) ? boot : "?",
                  sizeof mark->boot);
    return true;
}

static int poll_input(int input)
{
    struct pollfd polled = {.fd = input, .events = POLLIN};
    return poll(&polled, 1, POLL_MILLISECONDS) > 0 ? polled.revents : 0;
}

static bool reads_as(int input, uint64_t length, uint32_t wanted, const Cancel *stop)
{
    g_autofree char *bytes = g_malloc(MIB);
    off_t start = lseek(input, 0, SEEK_CUR);
    uint32_t checksum = 0;
    while (length && !cancel_fired(stop)) {
        if (!poll_input(input))
            continue;
        ssize_t got = read(input, bytes, MIN(length, MIB));
        if (got <= 0)
            break;
        checksum = segment_checksum(checksum, bytes, (size_t)got);
        length -= (uint64_t)got;
    }
    if (!length && checksum == wanted)
        return true;
    lseek(input, start, SEEK_SET);
    return false;
}

static bool is_same_input(const InputMark *one, const InputMark *other)
{
    return one->inode && one->inode == other->inode && one->device == other->device &&
           g_str_equal(one->boot, other->boot);
}

bool resume_is_expected(const Journal *journal, const InputMark *mark)
{
    return (journal->mark.named || journal_consumed(journal) >= RESUME_LEAST_REPEAT) &&
           !is_same_input(&journal->mark, mark) &&
           g_get_real_time() - journal_last_arrival(journal) < REMEMBERED_DAYS * G_TIME_SPAN_DAY;
}

bool resume_input(const Journal *journal, int input, const InputMark *mark)
{
    const InputMark *own = &journal->mark;
    if (!is_same_input(own, mark))
        return false;
    if (*mark->boot)
        return true;
    g_auto(Buffer) text = {0};
    if (journal_read(journal, &text, NULL) && lseek(input, (off_t)own->start, SEEK_SET) >= 0 &&
        reads_as(
            input, journal_consumed(journal),
            segment_checksum(own->checksum, text.data + journal->carried, text.length - journal->carried),
            NULL))
        return true;
    lseek(input, (off_t)mark->start, SEEK_SET);
    return false;
}

static void wait_for_bytes(int pipe, size_t wanted, const Cancel *stop)
{
    int64_t deadline = INT64_MAX;
    for (int waiting = 0; !(poll_input(pipe) & ~POLLIN) && ioctl(pipe, FIONREAD, &waiting) == 0;) {
        int64_t now = g_get_monotonic_time();
        if (waiting)
            deadline = MIN(deadline, now + OPENING_SECONDS * G_TIME_SPAN_SECOND);
        if ((size_t)waiting >= wanted || now > deadline || !cancel_sleep(stop, POLL_MILLISECONDS, NULL))
            return;
    }
}

void resume_peek(int input, uint64_t length, Buffer *opening, const Cancel *stop)
{
    char *bytes = buffer_reserve(opening, JOURNAL_OPENING);
    ssize_t got = pread(input, bytes, JOURNAL_OPENING, MAX(lseek(input, 0, SEEK_CUR), 0));
    int copy[2];
    if (got < 0 && fcntl(input, F_GETPIPE_SZ) > 0 && pipe2(copy, O_CLOEXEC | O_NONBLOCK) == 0) {
        /* A pipe's pages needn't be full. */
        fcntl(input, F_SETPIPE_SZ, (int)(4 * JOURNAL_OPENING));
        fcntl(copy[1], F_SETPIPE_SZ, (int)(4 * JOURNAL_OPENING));
        wait_for_bytes(input, MIN(length, JOURNAL_OPENING), stop);
        tee(input, copy[1], JOURNAL_OPENING, SPLICE_F_NONBLOCK);
        got = read(copy[0], bytes, JOURNAL_OPENING);
        close(copy[0]);
        close(copy[1]);
    }
    opening->length = (size_t)MAX(got, 0);
}

bool resume_opens_alike(const Journal *journal, const Buffer *opening)
{
    size_t length = MIN(journal->mark.consumed, JOURNAL_OPENING);
    return length >= RESUME_LEAST_REPEAT && length <= opening->length &&
           segment_checksum(0, opening->data, length) == journal->mark.opening;
}

bool resume_skip(const Journal *journal, int input, const Cancel *stop)
{
    return reads_as(input, journal->mark.consumed, journal->mark.checksum, stop);
}
