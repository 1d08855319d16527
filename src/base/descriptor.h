/* Writing to a file descriptor. */
#pragma once

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <unistd.h>

/* Waits for one that doesn't block, too. False with errno. */
static inline bool descriptor_write(int descriptor, const char *data, size_t length)
{
    for (const char *end = data + length; data < end;) {
        ssize_t written = write(descriptor, data, (size_t)(end - data));
        if (written >= 0)
            data += written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}
