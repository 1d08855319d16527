/* A spooled segment is a run of batches, as in model/batch_wire.h. */
#include "stream/spooled.h"

#include "base/lock.h"
#include "base/parallel.h"
#include "model/batch_wire.h"
#include "model/numbers.h"
#include "schema/digests.h"
#include "stream/render/render.h"
#include "stream/rows.h"
#include "stream/view_data.h"

#include <unistd.h>

static bool write_batch(Writer *writer G_GNUC_UNUSED, const Batch *batch, Buffer *out,
                        GError **error G_GNUC_UNUSED)
{
    batch_wire_put(out, batch, batch->width);
    return true;
}

/* It needs no state. */
static Writer *open_writer(const Schema *schema)
{
    return (Writer *)schema;
}

static void close_writer(Writer *writer G_GNUC_UNUSED)
{
}

const WriterClass spooled_writer = {
    .file_name = "rows",
    .generation = 2,
    .takes_numbers = true,
    .styles = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
    .open = open_writer,
    .write = write_batch,
    .close = close_writer,
};

/* One slice: from its segment if the cache has that, and else from the object. */
typedef struct {
    SliceRows *rows;
    Segment segment;
    PackFile file;
    uint64_t offset;
    Buffer bytes, room;
    Arena text;
} SliceSource;

static void slice_source_clear(SliceSource *source)
{
    g_clear_pointer(&source->rows, slice_rows_close);
    pack_file_close(&source->file);
    segment_clear(&source->segment);
    buffer_clear(&source->bytes);
    buffer_clear(&source->room);
    arena_clear(&source->text);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SliceSource, slice_source_clear)

static bool read_segment(SliceSource *source, void *out, size_t length, GError **error)
{
    off_t at = (off_t)(source->segment.offset + source->offset);
    source->offset += length;
    return TEMP_FAILURE_RETRY(pread(source->file.descriptor, out, length, at)) == (ssize_t)length ||
           fail(error, ERROR_CHANGED, "a cache file was cut short while in use");
}

static bool next_batch(SliceSource *source, size_t width, Batch *batch, GError **error)
{
    if (source->rows)
        return slice_rows_next(source->rows, batch, error);
    BatchHeader header = {0};
    if (source->offset < source->segment.length &&
        !(read_segment(source, &header, sizeof header, error) &&
          read_segment(source, buffer_reserve(&source->bytes, header.size), header.size, error)))
        return false;
    *batch = batch_wire_take(source->bytes.data, header.rows, width, &source->room);
    return true;
}

typedef struct {
    size_t object, slice;
} SpooledSlice;

typedef struct {
    const View *view;
    const Digest *keys;
    GArray *slices;
    bool numbers;
    BatchTask task;
    void *data;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    size_t finished; /* slices; under the lock */
} SpooledReading;

static bool open_source(const SpooledReading *reading, const SpooledSlice *slice, SliceSource *source,
                        const Cancel *cancel, GError **error)
{
    Digest key = digests_slice_key(&reading->keys[slice->object], slice->slice);
    if (cache_find(reading->view->data->resources->cache, &key, &source->segment) &&
        pack_file_open(&source->file, &source->segment) && segment_is_whole(&source->segment, &source->file))
        return true;
    SliceOptions options = {ROWS_MEMORY, .paced = true, .numbers = reading->numbers};
    source->rows = slice_rows_open(reading->view, slice->object, slice->slice, options, cancel, error);
    return source->rows;
}

static bool wait_for_turn(SpooledReading *reading, size_t index, const Cancel *cancel, GError **error)
{
    LOCKED(&reading->lock);
    while (reading->finished < index)
        if (!cancel_wait(cancel, &reading->advanced, &reading->lock, error))
            return false;
    return true;
}

static bool read_slice(void *data, size_t index, unsigned worker G_GNUC_UNUSED, const Cancel *cancel,
                       GError **error)
{
    SpooledReading *reading = data;
    const View *view = reading->view;
    const SpooledSlice *slice = &g_array_index(reading->slices, SpooledSlice, index);
    g_auto(SliceSource) source = {0};
    Batch batch;
    if (!open_source(reading, slice, &source, cancel, error) ||
        !next_batch(&source, view->schema.count, &batch, error) ||
        !wait_for_turn(reading, index, cancel, error))
        return false;
    while (batch.rows) {
        arena_reset(&source.text);
        if (!reading->numbers)
            batch = batch_text(&batch, &source.text);
        if (!reading->task(reading->data, slice->object, &batch, error))
            return error_is(*error, ERROR_BAD_DATA) &&
                   read_spec_blame(view->data->profiled.spec, view->objects[slice->object].entry, error);
        if (!cancel_check(cancel, error) || !next_batch(&source, view->schema.count, &batch, error))
            return false;
    }
    LOCKED(&reading->lock);
    reading->finished++;
    pthread_cond_broadcast(&reading->advanced);
    return true;
}

bool spooled_view_read(const SpooledView *spooled, const GArray *objects, bool numbers, BatchTask task,
                       void *data, const Cancel *cancel, GError **error)
{
    const View *view = spooled->view;
    const Resources *resources = view->data->resources;
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(SpooledSlice));
    for (size_t i = 0; i < objects->len; i++) {
        size_t object = g_array_index(objects, size_t, i);
        for (size_t slice = 0; view->objects[object].rows && slice < slice_rows_count(view, object); slice++)
            g_array_append_vals(slices, &(SpooledSlice){object, slice}, 1);
    }
    if (!slices->len)
        return true;
    SpooledReading reading = {view,
                              render_segment_keys(spooled->view, &spooled_writer, error),
                              slices,
                              numbers,
                              task,
                              data,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .advanced = PTHREAD_COND_INITIALIZER};
    unsigned width = (unsigned)CLAMP(resources->memory / 4 / ROWS_MEMORY, 1, resources->width);
    return reading.keys && parallel_for(slices->len, width, read_slice, &reading, cancel, error);
}

void spooled_view_take_rows(SpooledView *spooled, SpooledView *other)
{
    size_t count = 0;
    g_autofree Segment *segments = other->pins ? g_array_steal(other->pins, &count) : NULL;
    g_array_append_vals(spooled->pins, segments, (unsigned)count);
}

void spooled_view_clear(SpooledView *spooled)
{
    g_clear_pointer(&spooled->pins, g_array_unref);
    g_clear_pointer(&spooled->view, view_unref);
}
