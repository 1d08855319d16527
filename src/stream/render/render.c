/* Finding the segments of a view, rendering those that are missing, and laying them out. */
#include "stream/render/render.h"

#include "base/lock.h"
#include "base/parallel.h"
#include "schema/digests.h"
#include "stream/render/assembly.h"
#include "stream/render/drain.h"
#include "stream/view_data.h"

typedef struct {
    Resources *resources;
    View *view;
    const WriterClass *writer;
    Content *content;
    GArray *todo; /* indexes of stretches */
    Job *job;
    Drain *drains;
} Rendering;

const Digest *render_segment_keys(View *view, const WriterClass *writer, GError **error)
{
    ViewData *data = view->data;
    LOCKED(&data->lock);
    Digest *keys = g_hash_table_lookup(data->segment_keys, writer);
    if (keys)
        return keys;
    keys = g_new(Digest, view->object_count + 1);
    const ProfiledObject *objects = data->profiled.objects.items;
    size_t made = digests_segment_keys(data->query, objects, view->object_count, writer, keys);
    if (made < view->object_count) {
        g_free(keys);
        error_set(error, ERROR_CHANGED, "the table changed while it was being read");
        read_spec_blame(data->profiled.spec, objects[made].entry, error);
        return NULL;
    }
    for (size_t i = 0; i < made; i++)
        view_add_current(view, i, &keys[i]);
    g_hash_table_insert(data->segment_keys, (void *)writer, keys);
    return keys;
}

static void find_segments(Rendering *rendering, const Digest *keys)
{
    const View *view = rendering->view;
    Content *content = rendering->content;
    size_t count = 0;
    for (size_t i = 0; i < view->object_count; i++)
        count += slice_rows_count(view, i);
    content->stretches = g_new(Stretch, count + 1);
    CacheSearch search = cache_begin_search(rendering->resources->cache);
    for (size_t object = 0; object < view->object_count; object++)
        for (size_t slice = 0; view->objects[object].rows && slice < slice_rows_count(view, object);
             slice++) {
            Stretch *stretch = &content->stretches[content->count++];
            *stretch =
                (Stretch){.key = digests_slice_key(&keys[object], slice), .object = object, .slice = slice};
            stretch->known = cache_search(&search, &stretch->key, &stretch->segment);
        }
    cache_end_search(&search);
}

/* Staged rows stay in the cache for the day that a neighbour changes, but no longer keep others out. */
static void unpin_parts(Stretch *stretch)
{
    for (size_t i = 0; i < stretch->part_count; i++)
        segment_clear(&stretch->parts[i].segment);
}

static bool is_stored(const Segment *segment)
{
    return segment->pack || !segment->length;
}

static bool render_stretch(Rendering *rendering, Stretch *stretch, Drain *drain, const Cancel *cancel,
                           GError **error)
{
    const View *view = rendering->view;
    g_autoptr(StretchRows) rows = stretch_rows_new(view, stretch, rendering->writer, false, cancel);
    drain_begin(drain, stretch->parts ? NULL : view->objects[stretch->object].entry);
    for (Batch batch; stretch_rows_next(rows, &batch, error);) {
        if (!batch.rows) {
            unpin_parts(stretch);
            segment_clear(&stretch->segment);
            return drain_finish(drain, &stretch->segment, error);
        }
        if (!drain_write(drain, &batch, error))
            return error_is_content(*error) &&
                   read_spec_blame(view->data->profiled.spec, stretch_rows_object(rows), error);
    }
    return false;
}

static bool run_task(void *data, size_t task, unsigned worker, const Cancel *cancel, GError **error)
{
    Rendering *rendering = data;
    Resources *resources = rendering->resources;
    size_t index = g_array_index(rendering->todo, size_t, task);
    Stretch *stretch = &rendering->content->stretches[index];
    size_t memory = stretch_memory(rendering->view, stretch, rendering->writer);
    if (!budget_reserve(&resources->budget, memory, cancel, error))
        return false;
    bool done = render_stretch(rendering, stretch, &rendering->drains[worker], cancel, error);
    drain_discard(&rendering->drains[worker]);
    budget_release(&resources->budget, memory);
    if (done)
        cache_add(resources->cache, &stretch->key, &stretch->segment);
    stretch->known |= done;
    rendering->job->done += stretch_stored_size(rendering->view, stretch);
    return done;
}

/* Renders the segments of unknown length or, once there are none, those that aren't stored. */
static bool render_missing(Rendering *rendering, bool unknown, GError **trouble, const Cancel *cancel,
                           GError **error)
{
    const Content *content = rendering->content;
    g_autoptr(GArray) todo = rendering->todo = g_array_new(FALSE, FALSE, sizeof(size_t));
    uint64_t total = 0, size = g_bytes_get_size(content->header), kept = size;
    for (size_t i = 0; i < content->count; i++) {
        const Segment *segment = &content->stretches[i].segment;
        size += drain_counted_length(segment);
        if (unknown ? content->stretches[i].known : is_stored(segment)) {
            kept += drain_counted_length(segment);
            continue;
        }
        g_array_append_val(todo, i);
        total += stretch_stored_size(rendering->view, &content->stretches[i]);
    }
    g_autoptr(Job) job = rendering->job =
        job_begin(rendering->resources, rendering->view->data->path, rendering->writer, total);
    if (!job_add_rendered(job, size, error))
        return false;
    if (!todo->len || (!unknown && size > cache_capacity(rendering->resources->cache)))
        return true;
    job->rendered = kept;
    unsigned width = rendering->resources->width;
    rendering->drains = drains_new(job, &rendering->view->schema, width);
    bool done = parallel_for(todo->len, width, run_task, rendering, cancel, error);
    for (unsigned i = 0; i < width && !*trouble; i++)
        *trouble = g_steal_pointer(&rendering->drains[i].spool.trouble);
    drains_free(rendering->drains, width);
    for (size_t i = 0; i < todo->len; i++)
        segment_persist(&content->stretches[g_array_index(todo, size_t, i)].segment);
    return done;
}

static bool join_small_objects(Rendering *rendering, GError **trouble, const Cancel *cancel, GError **error)
{
    Content *content = rendering->content;
    content_join(content, rendering->view);
    for (Stretch *stretch = content->stretches; stretch < content->stretches + content->count; stretch++) {
        if (stretch->parts)
            stretch->known = cache_find(rendering->resources->cache, &stretch->key, &stretch->segment);
        if (stretch->known && is_stored(&stretch->segment))
            unpin_parts(stretch);
    }
    return render_missing(rendering, true, trouble, cancel, error);
}

static GBytes *bytes_of(Buffer buffer)
{
    return g_bytes_new_take(buffer.data, buffer.length);
}

static bool lay_out(Rendering *rendering, GError **trouble, GError **error)
{
    Content *content = rendering->content;
    g_autofree WrittenSegment *written = g_new(WrittenSegment, content->count + 1);
    g_auto(Buffer) fields = {0};
    buffer_append(&fields, g_bytes_get_data(content->header, NULL), g_bytes_get_size(content->header));
    content->size = fields.length;
    size_t filled = 0;
    content->stored = true;
    for (size_t i = 0; i < content->count; i++) {
        Stretch *stretch = &content->stretches[i];
        unpin_parts(stretch);
        stretch->start = content->size;
        content->size += stretch->segment.length;
        content->stored &= is_stored(&stretch->segment);
        if (stretch->segment.length)
            written[filled++] =
                (WrittenSegment){stretch->start, stretch->segment.length, stretch->segment.index};
        digest_add(&fields, &stretch->key);
        digest_add_number(&fields, stretch->segment.checksum);
    }
    if (!content->stored && !resources_may_overflow(rendering->resources)) {
        g_propagate_error(error, g_steal_pointer(trouble));
        return fail_in(error, "%s/%s", rendering->view->data->path, rendering->writer->file_name);
    }
    Buffer footer = {0};
    if (rendering->writer->footer)
        rendering->writer->footer(&rendering->view->schema, written, filled, &footer);
    buffer_append(&fields, footer.data, footer.length);
    content->size += footer.length;
    content->footer = bytes_of(footer);
    content->id = digest_of(&fields);
    content->replays = replays_new(rendering->view, rendering->writer);
    return true;
}

Content *render_stream(View *view, const WriterClass *writer, GArray *pins, const Cancel *cancel,
                       GError **error)
{
    const Digest *keys = render_segment_keys(view, writer, error);
    if (!keys)
        return NULL;
    Buffer header = {0};
    if (writer->header)
        writer->header(&view->schema, &header);
    g_autoptr(Content) content = g_new(Content, 1);
    *content = (Content){.references = 1, .header = bytes_of(header)};
    Rendering rendering = {view->data->resources, view, writer, .content = content};
    find_segments(&rendering, keys);
    /* What was rendered under a wrong guess makes room for the rest. */
    g_array_set_size(pins, 0);
    g_autoptr(GError) trouble = NULL;
    bool done = render_missing(&rendering, true, &trouble, cancel, error) &&
                (!writer->staging || join_small_objects(&rendering, &trouble, cancel, error)) &&
                render_missing(&rendering, false, &trouble, cancel, error) &&
                lay_out(&rendering, &trouble, error);
    return done ? g_steal_pointer(&content) : NULL;
}
