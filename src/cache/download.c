/* An object is kept in blocks, each a segment of its own, so that slices and footers need no more than
 * theirs. */
#include "cache/download.h"

#include "store/backend.h"

#define BLOCK_BYTES ((uint64_t)INPUT_HEAD)
#define NO_BLOCK UINT64_MAX

typedef struct {
    Input base;
    Cache *cache;
    Digest key;
    Input *remote;
    bool keep;
    uint64_t block;  /* the last that was looked for */
    Segment segment; /* of that block; its pack is NULL if the cache doesn't have it */
    Buffer bytes;    /* of that block, if it has just been downloaded */
} Download;

static Digest block_key(const Download *download, uint64_t block)
{
    Digest key = download->key;
    for (size_t i = 0; i < sizeof block; i++)
        key.bytes[i] ^= (uint8_t)(block >> 8 * i);
    return key;
}

static bool fetch_block(Download *download, uint64_t block, Segment *segment, GError **error)
{
    size_t length = MIN(BLOCK_BYTES, download->base.size - block * BLOCK_BYTES);
    if (!input_read(download->remote, block * BLOCK_BYTES, buffer_reserve(&download->bytes, length), length,
                    error))
        return false;
    download->bytes.length = length;
    Spool spool = {.cache = download->cache, .for_downloads = true};
    spool_write(&spool, download->bytes.data, length);
    segment_clear(segment);
    *segment = spool_finish(&spool);
    spool_clear(&spool);
    Digest key = block_key(download, block);
    download->keep = segment->pack;
    if (segment->pack)
        cache_add(download->cache, &key, segment);
    return true;
}

/* The block before stays pinned until then, so that a pack's table is written once for many blocks. */
static bool go_to_block(Download *download, uint64_t block, GError **error)
{
    if (block == download->block)
        return true;
    Digest key = block_key(download, block);
    Segment segment = {0};
    download->bytes.length = 0;
    cache_find(download->cache, &key, &segment);
    bool done = segment.pack || !download->keep || fetch_block(download, block, &segment, error);
    segment_clear(&download->segment);
    download->segment = segment;
    download->block = done ? block : NO_BLOCK;
    return done;
}

static bool read_kept(Download *download, uint64_t within, char *out, size_t length)
{
    if (download->bytes.length) {
        memcpy(out, download->bytes.data + within, length);
        return true;
    }
    return segment_read(&download->segment, within, out, length);
}

static bool read_blocks(Input *input, uint64_t offset, char *out, size_t length, GError **error)
{
    Download *download = (Download *)input;
    for (size_t done = 0, step; done < length; done += step) {
        uint64_t at = offset + done;
        step = MIN(length - done, BLOCK_BYTES - at % BLOCK_BYTES);
        if (!go_to_block(download, at / BLOCK_BYTES, error))
            return false;
        if (read_kept(download, at % BLOCK_BYTES, out + done, step))
            continue;
        /* What lacks one block mostly lacks the next, and the store reads best in one piece. */
        step = length - done;
        if (!input_read(download->remote, at, out + done, step, error))
            return false;
    }
    return true;
}

static bool is_kept(const Download *download, uint64_t block)
{
    Digest key = block_key(download, block);
    Segment segment = {0};
    bool kept = cache_find(download->cache, &key, &segment) && segment.pack;
    segment_clear(&segment);
    return kept;
}

static void expect(Input *input, uint64_t offset, uint64_t length)
{
    Download *download = (Download *)input;
    uint64_t end = offset + length;
    while (offset < end && is_kept(download, offset / BLOCK_BYTES))
        offset += BLOCK_BYTES - offset % BLOCK_BYTES;
    if (offset < end && download->keep) {
        offset -= offset % BLOCK_BYTES;
        end += BLOCK_BYTES - 1 - (end - 1) % BLOCK_BYTES;
    }
    if (offset < end)
        input_expect(download->remote, offset, end - offset);
}

static void clear(Input *input)
{
    Download *download = (Download *)input;
    segment_clear(&download->segment);
    buffer_clear(&download->bytes);
    input_close(download->remote);
}

Input *download_open(Cache *cache, const Digest *version, Input *remote, bool keep)
{
    g_auto(Buffer) fields = {0};
    digest_add_text(&fields, "download");
    digest_add(&fields, version);
    Download *download = g_new(Download, 1);
    *download = (Download){{read_blocks, expect, clear, remote->size, remote->packing},
                           cache,
                           digest_of(&fields),
                           remote,
                           keep,
                           .block = NO_BLOCK};
    return &download->base;
}
