/* Joining the staged rows of small objects into stretches, and reading the rows of a stretch. */
#include "output/parquet/staging.h"
#include "stream/render/assembly.h"
#include "stream/view_data.h"

#include <unistd.h>

/* In bytes of staged rows. A stretch ends after LEAST_JOINED, and on average after twice that. */
#define LEAST_JOINED (3 * MIB)
#define MOST_JOINED (12 * MIB)

static bool is_staged(const Stretch *stretch)
{
    return !stretch->segment.length || staged_weight(stretch->segment.index);
}

/* By lot, from the object's name alone. So a new object moves the ends of its own stretch and seldom of the
 * next, where counting from the table's start would move them all. */
static bool may_end_after(const View *view, const Stretch *part)
{
    char *key = (char *)view->objects[part->object].entry->object.key;
    Digest digest = digest_of(&(Buffer){.data = key, .length = strlen(key)});
    return digest_hash(&digest) % LEAST_JOINED < staged_weight(part->segment.index);
}

static Stretch join(const View *view, Stretch *first, const Stretch *end)
{
    g_auto(Buffer) keys = {0};
    size_t size = 0;
    Stretch *part = first;
    for (bool ended = false; !ended && part < end && is_staged(part); part++) {
        digest_add(&keys, &part->key);
        size += staged_weight(part->segment.index);
        ended = size >= MOST_JOINED || (size >= LEAST_JOINED && may_end_after(view, part));
    }
    return (Stretch){.key = digest_of(&keys), .parts = first, .part_count = (size_t)(part - first)};
}

void content_join(Content *content, const View *view)
{
    Stretch *part = content->parts = content->stretches, *end = part + content->count;
    content->part_count = content->count;
    GArray *joined = g_array_new(FALSE, FALSE, sizeof(Stretch));
    while (part < end) {
        Stretch stretch = is_staged(part) ? join(view, part, end) : *part;
        if (!stretch.parts)
            part->segment = (Segment){0};
        g_array_append_val(joined, stretch);
        part += MAX(stretch.part_count, 1);
    }
    content->count = joined->len;
    content->stretches = (Stretch *)g_array_free(joined, FALSE);
}

static uint64_t slice_size(const View *view, const Stretch *slice)
{
    return slice_rows_size(view, slice->object, slice->slice);
}

uint64_t stretch_stored_size(const View *view, const Stretch *stretch)
{
    uint64_t size = stretch->parts ? 0 : slice_size(view, stretch);
    for (size_t i = 0; i < stretch->part_count; i++)
        size += slice_size(view, &stretch->parts[i]);
    return size;
}

size_t stretch_memory(const View *view, const Stretch *stretch, const WriterClass *writer)
{
    return resources_writing_memory(view->data->resources,
                                    stretch->parts ? MOST_JOINED : slice_size(view, stretch), writer,
                                    view->schema.count);
}

struct StretchRows {
    const View *view;
    SliceOptions options;
    const Cancel *cancel;
    const Stretch *part, *next, *end;
    SliceRows *slice; /* NULL if the part's rows are staged */
    StagedRows staged;
};

StretchRows *stretch_rows_new(const View *view, const Stretch *stretch, const WriterClass *writer, bool paced,
                              const Cancel *cancel)
{
    const Stretch *first = stretch->parts ?: stretch;
    StretchRows *rows = g_new(StretchRows, 1);
    *rows = (StretchRows){view,  {.paced = paced, .numbers = writer->takes_numbers}, cancel, first,
                          first, .end = first + MAX(stretch->part_count, 1)};
    return rows;
}

void stretch_rows_free(StretchRows *rows)
{
    g_clear_pointer(&rows->slice, slice_rows_close);
    staged_rows_clear(&rows->staged);
    g_free(rows);
}

static bool load_staged(StretchRows *rows, const Segment *segment)
{
    g_auto(PackFile) file = {0};
    if (!staged_weight(segment->index) || !pack_file_open(&file, segment))
        return false;
    g_autofree char *bytes = g_malloc(segment->length);
    return pread(file.descriptor, bytes, segment->length, (off_t)segment->offset) ==
               (ssize_t)segment->length &&
           segment_checksum(0, bytes, segment->length) == segment->checksum &&
           staged_rows_load(&rows->staged, bytes, segment->length, segment->index);
}

static bool open_next(StretchRows *rows, GError **error)
{
    const Stretch *part = rows->part = rows->next++;
    g_clear_pointer(&rows->slice, slice_rows_close);
    if (load_staged(rows, &part->segment))
        return true;
    rows->options.memory = resources_task_memory(rows->view->data->resources, slice_size(rows->view, part));
    rows->slice = slice_rows_open(rows->view, part->object, part->slice, rows->options, rows->cancel, error);
    return rows->slice;
}

bool stretch_rows_next(StretchRows *rows, Batch *batch, GError **error)
{
    while (cancel_check(rows->cancel, error)) {
        if (!rows->slice)
            *batch = staged_rows_next(&rows->staged, rows->view->schema.count);
        else if (!slice_rows_next(rows->slice, batch, error))
            return false;
        if (batch->rows || rows->next == rows->end)
            return true;
        if (!open_next(rows, error))
            return false;
    }
    return false;
}

const TableObject *stretch_rows_object(const StretchRows *rows)
{
    return rows->view->objects[rows->part->object].entry;
}
