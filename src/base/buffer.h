/* Growable bytes for hot paths, and an arena whose allocations never move.
 *
 * Both keep BUFFER_SLACK addressable bytes past what they hand out, so that vector code may read, and a
 * writer may scribble, beyond the end. Zero-initialise either to start. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define BUFFER_SLACK 64

typedef struct {
    char *data;
    size_t length;
    size_t capacity; /* without the slack */
} Buffer;

void buffer_grow(Buffer *buffer, size_t more);
void buffer_clear(Buffer *buffer); /* frees the memory; the buffer may be used again */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_clear)

/* Room for `more` bytes at the end. Write there, then call buffer_commit or add to `length`. */
static inline char *buffer_reserve(Buffer *buffer, size_t more)
{
    if (G_UNLIKELY(!buffer->data || more > buffer->capacity - buffer->length))
        buffer_grow(buffer, more);
    return buffer->data + buffer->length;
}

static inline void buffer_commit(Buffer *buffer, const char *end)
{
    buffer->length = (size_t)(end - buffer->data);
}

static inline void buffer_append(Buffer *buffer, const void *data, size_t length)
{
    char *end = buffer_reserve(buffer, length);
    if (length)
        memcpy(end, data, length);
    buffer->length += length;
}

static inline void buffer_append_byte(Buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->length++;
}

static inline void buffer_append_text(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

/* Copies in 32-byte steps, so both sides need slack. Returns the end of the copy. */
static inline char *copy_with_slack(char *out, const char *in, size_t length)
{
    memcpy(out, in, 32);
    for (size_t done = 32; done < length; done += 32)
        memcpy(out + done, in + done, 32);
    return out + length;
}

typedef struct {
    char *next, *end;
    struct ArenaChunk *chunks;
    size_t size; /* of all chunks */
} Arena;

void arena_grow(Arena *arena, size_t more);
void arena_reset(Arena *arena); /* forgets every allocation, but keeps memory for the next ones */
void arena_clear(Arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)

/* Unaligned room for up to `more` bytes. Write there, then call arena_commit with the end. */
static inline char *arena_reserve(Arena *arena, size_t more)
{
    if (G_UNLIKELY(!arena->next || more > (size_t)(arena->end - arena->next)))
        arena_grow(arena, more);
    return arena->next;
}

static inline void arena_commit(Arena *arena, char *end)
{
    arena->next = end;
}

static inline char *arena_copy(Arena *arena, const void *data, size_t length)
{
    char *copy = arena_reserve(arena, length);
    if (length)
        memcpy(copy, data, length);
    arena_commit(arena, copy + length);
    return copy;
}
