/* An object's stored bytes, read from front to back through a buffer. */
#pragma once

#include "base/buffer.h"
#include "store/input.h"

typedef struct {
    Input *input;
    const uint8_t *next; /* `available` bytes are ready here */
    size_t available;
    uint64_t position, end; /* the range of the object that is still unread */
    Buffer buffer;
} Feed;

/* Makes at least `length` bytes available, or all that are left. */
bool feed_fill(Feed *feed, size_t length, GError **error);

/* Takes exactly `length` bytes, which stay valid until the next fill. If there are fewer, it is an error. */
const uint8_t *feed_take(Feed *feed, size_t length, GError **error);

/* Takes up to `room` bytes, without passing them through the buffer. `length` 0 is the end. */
bool feed_read(Feed *feed, char *out, size_t room, size_t *length, GError **error);

/* Forgets what is available, and goes on with this range. */
void feed_move(Feed *feed, uint64_t position, uint64_t end);

static inline void feed_skip(Feed *feed, size_t length)
{
    feed->next += length;
    feed->available -= length;
}

static inline uint64_t feed_left(const Feed *feed)
{
    return feed->available + (feed->end - feed->position);
}

/* For a stream that needs more bytes than there are. Always false. */
bool feed_fail_cut(GError **error);
