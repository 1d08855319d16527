/* Rendering segments on demand. */
#include "base/memo.h"
#include "stream/render/assembly.h"

#define REPLAYS 4
/* The kernel's read-ahead arrives out of order, by about this much. */
#define LOOK_BACK (4 * MIB)

typedef struct {
    const Stretch *stretch; /* NULL if it is idle */
    StretchRows *rows;      /* NULL once they have ended */
    Writer *writer;
    Cancel cancel;
    Buffer window;
    uint64_t window_start;
    uint32_t checksum;
    uint64_t last_used;
} Replay;

struct Replays {
    View *view;
    const WriterClass *class;
    Memo *turns; /* has one, which guards the rest; unlike a lock, the wait for it can be cancelled */
    Replay slots[REPLAYS];
    uint64_t clock;
};

Replays *replays_new(View *view, const WriterClass *writer)
{
    Replays *replays = g_new(Replays, 1);
    *replays = (Replays){view_ref(view), writer, .turns = memo_new(0)};
    return replays;
}

static void stop_rendering(const Replays *replays, Replay *replay)
{
    g_clear_pointer(&replay->rows, stretch_rows_free);
    if (replay->writer)
        replays->class->close(g_steal_pointer(&replay->writer));
}

static void reset(const Replays *replays, Replay *replay)
{
    stop_rendering(replays, replay);
    buffer_clear(&replay->window);
    *replay = (Replay){0};
}

void replays_free(Replays *replays)
{
    for (size_t i = 0; i < REPLAYS; i++)
        reset(replays, &replays->slots[i]);
    memo_free(replays->turns);
    view_unref(replays->view);
    g_free(replays);
}

/* The one that is nearest behind the offset, or else the one that has been idle longest, emptied. */
static Replay *choose(Replays *replays, const Stretch *stretch, uint64_t offset)
{
    Replay *best = NULL, *oldest = replays->slots;
    for (Replay *replay = replays->slots; replay < replays->slots + REPLAYS; replay++) {
        if (replay->stretch == stretch && replay->window_start <= offset &&
            (!best || replay->window_start > best->window_start))
            best = replay;
        oldest = replay->last_used < oldest->last_used ? replay : oldest;
    }
    if (!best)
        reset(replays, best = oldest);
    best->last_used = ++replays->clock;
    return best;
}

static bool render_more(const Replays *replays, Replay *replay, GError **error)
{
    Batch batch;
    size_t before = replay->window.length;
    if (!stretch_rows_next(replay->rows, &batch, error) ||
        (batch.rows && !replays->class->write(replay->writer, &batch, &replay->window, error)))
        return false;
    g_auto(Buffer) index = {0};
    if (!batch.rows && replays->class->finish)
        replays->class->finish(replay->writer, &replay->window, &index);
    if (replay->window.length > before)
        replay->checksum =
            segment_checksum(replay->checksum, replay->window.data + before, replay->window.length - before);
    const char *key = stretch_rows_object(replay->rows)->object.key;
    if (!batch.rows)
        stop_rendering(replays, replay);
    const Segment *segment = &replay->stretch->segment;
    uint64_t reached = replay->window_start + replay->window.length;
    if (reached < segment->length ? batch.rows > 0
                                  : reached == segment->length && replay->checksum == segment->checksum)
        return true;
    return fail(error, ERROR_CHANGED, "%s%s: its rows are not what they were when the file was opened", key,
                replay->stretch->parts ? ", or an object before it" : "");
}

static bool render_range(const Replays *replays, Replay *replay, uint64_t offset, size_t length,
                         GError **error)
{
    Buffer *window = &replay->window;
    while (replay->window_start + window->length < offset + length) {
        uint64_t behind = MIN(offset - replay->window_start, window->length);
        if (behind > 2 * LOOK_BACK) {
            size_t dropped = behind - LOOK_BACK;
            memmove(window->data, window->data + dropped, window->length -= dropped);
            replay->window_start += dropped;
        }
        if (!render_more(replays, replay, error))
            return false;
    }
    return true;
}

bool replays_read(Replays *replays, const Stretch *stretch, uint64_t offset, char *out, size_t length,
                  const Cancel *cancel, GError **error)
{
    g_autoptr(MemoEntry) turn = memo_claim(replays->turns, "", NULL, cancel, error);
    if (!turn)
        return false;
    Replay *replay = choose(replays, stretch, offset);
    replay->cancel.parent = cancel;
    if (!replay->stretch) {
        replay->rows = stretch_rows_new(replays->view, stretch, replays->class, true, &replay->cancel);
        replay->stretch = stretch;
        replay->writer = replays->class->open(&replays->view->schema);
    }
    if (!render_range(replays, replay, offset, length, error)) {
        reset(replays, replay);
        return false;
    }
    replay->cancel.parent = NULL;
    memcpy(out, replay->window.data + (offset - replay->window_start), length);
    return true;
}
