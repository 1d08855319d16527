/* Buffered reading of stored bytes. */
#include "codec/feed.h"

#include "base/limits.h"

/* The first read is small: it tells the compression, and plain text doesn't pass through here. */
#define FIRST_READ (4 * KIB)
#define LATER_READ (64 * KIB)

bool feed_fill(Feed *feed, size_t length, GError **error)
{
    if (feed->available >= length || feed->position == feed->end)
        return true;
    Buffer *buffer = &feed->buffer;
    size_t more = MAX(length - feed->available, buffer->data ? LATER_READ : FIRST_READ);
    more = MIN(more, feed->end - feed->position);
    if (feed->available)
        memmove(buffer->data, feed->next, feed->available);
    buffer->length = feed->available;
    char *out = buffer_reserve(buffer, more);
    feed->next = (const uint8_t *)buffer->data;
    if (!input_read(feed->input, feed->position, out, more, error))
        return false;
    feed->position += more;
    feed->available += more;
    return true;
}

bool feed_fail_cut(GError **error)
{
    return fail(error, ERROR_BAD_DATA, "the data is cut short");
}

const uint8_t *feed_take(Feed *feed, size_t length, GError **error)
{
    if (!(length <= feed_left(feed) ? feed_fill(feed, length, error) : feed_fail_cut(error)))
        return NULL;
    feed_skip(feed, length);
    return feed->next - length;
}

bool feed_read(Feed *feed, char *out, size_t room, size_t *length, GError **error)
{
    if (feed->available) {
        *length = MIN(room, feed->available);
        memcpy(out, feed->next, *length);
        feed_skip(feed, *length);
        return true;
    }
    size_t wanted = MIN(room, feed->end - feed->position);
    if (wanted && !input_read(feed->input, feed->position, out, wanted, error))
        return false;
    feed->position += wanted;
    *length = wanted;
    return true;
}

void feed_move(Feed *feed, uint64_t position, uint64_t end)
{
    feed->available = 0;
    feed->position = position;
    feed->end = end;
}
