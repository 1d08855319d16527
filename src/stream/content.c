/* Reading generated files. */
#include "stream/content.h"

#include "stream/render/assembly.h"

#include <errno.h>
#include <unistd.h>

Content *content_of_bytes(GBytes *bytes)
{
    size_t length;
    char *data = (char *)g_bytes_get_data(bytes, &length);
    Content *content = g_new(Content, 1);
    *content = (Content){1, digest_of(&(Buffer){data, length, length}), length, .header = bytes};
    return content;
}

Content *content_ref(Content *content)
{
    refcount_take(&content->references);
    return content;
}

void content_unref(Content *content)
{
    if (!refcount_drop(&content->references))
        return;
    g_clear_pointer(&content->replays, replays_free);
    for (size_t i = 0; i < content->count; i++)
        segment_clear(&content->stretches[i].segment);
    for (size_t i = 0; i < content->part_count; i++)
        segment_clear(&content->parts[i].segment);
    g_free(content->stretches);
    g_free(content->parts);
    g_bytes_unref(content->header);
    g_bytes_unref(content->footer);
    g_free(content);
}

uint64_t content_size(const Content *content)
{
    return content->size;
}

bool content_is_stored(const Content *content)
{
    return content->stored;
}

const Digest *content_id(const Content *content)
{
    return &content->id;
}

/* NULL in the header and the footer. */
static Stretch *find_stretch(const Content *content, uint64_t offset)
{
    size_t low = 0, high = content->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (content->stretches[middle].start + content->stretches[middle].segment.length <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < content->count && content->stretches[low].start <= offset ? &content->stretches[low] : NULL;
}

bool content_extent(Content *content, uint64_t offset, size_t length, Extent *extent)
{
    Stretch *first = find_stretch(content, offset), *end = content->stretches + content->count;
    PackFile file;
    if (!first || !pack_file_open(&file, &first->segment))
        return false;
    if (!segment_is_whole(&first->segment, &file)) {
        pack_file_close(&file);
        return false;
    }
    uint64_t at = first->segment.offset + (offset - first->start),
             reach = first->segment.offset + first->segment.length;
    for (Stretch *next = first + 1;
         next < end && reach - at < length && next->segment.pack == first->segment.pack &&
         next->segment.offset == reach && segment_is_whole(&next->segment, &file);
         next++)
        reach += next->segment.length;
    *extent = (Extent){file, at, MIN(length, reach - at)};
    return true;
}

/* As much as lies in one place. */
static bool read_some(Content *content, uint64_t offset, char *out, size_t *length, const Cancel *cancel,
                      GError **error)
{
    g_auto(Extent) extent = {0};
    if (content_extent(content, offset, *length, &extent)) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(extent.file.descriptor, out, extent.length, (off_t)extent.offset));
        *length = (size_t)got;
        return got > 0 || (got ? fail_errno(error, "cannot read the cache")
                               : fail(error, ERROR_FAILED,
                                      "a cache file was cut short while in use (open the file again)"));
    }
    const Stretch *stretch = find_stretch(content, offset);
    if (stretch) {
        *length = MIN(*length, stretch->start + stretch->segment.length - offset);
        return replays_read(content->replays, stretch, offset - stretch->start, out, *length, cancel, error);
    }
    bool in_header = offset < g_bytes_get_size(content->header);
    size_t size;
    const char *data = g_bytes_get_data(in_header ? content->header : content->footer, &size);
    size_t at = in_header ? offset : size - (content->size - offset);
    *length = MIN(*length, size - at);
    memcpy(out, data + at, *length);
    return true;
}

bool content_read(Content *content, uint64_t offset, void *out, size_t length, const Cancel *cancel,
                  GError **error)
{
    for (size_t done = 0, step; done < length; done += step) {
        step = length - done;
        if (!read_some(content, offset + done, (char *)out + done, &step, cancel, error))
            return false;
    }
    return true;
}
