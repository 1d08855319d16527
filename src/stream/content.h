/* The bytes of a generated file: validated, sized, and unchanging while a reference is held.
 * Safe to read from many threads. */
#pragma once

#include "base/cancel.h"
#include "cache/cache.h"

typedef struct Content Content;

Content *content_of_bytes(GBytes *bytes); /* takes over the reference */

Content *content_ref(Content *content);
void content_unref(Content *content); /* the last one unpins its segments */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Content, content_unref)

uint64_t content_size(const Content *content);
bool content_is_stored(const Content *content); /* a stream, all of whose segments fitted the cache */

/* Equal ids mean equal bytes. */
const Digest *content_id(const Content *content);

/* Exactly `length` bytes, which must lie within the size. Can fail, or take long, only where segments didn't
 * fit the cache or have been damaged there. */
bool content_read(Content *content, uint64_t offset, void *out, size_t length, const Cancel *cancel,
                  GError **error);

/* A stretch of the content that lies in a file, so that it can be spliced. */
typedef struct {
    PackFile file;
    uint64_t offset;
    size_t length;
} Extent;

static inline void extent_clear(Extent *extent)
{
    pack_file_close(&extent->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Extent, extent_clear)

/* The longest stretch from `offset` on, up to `length`. False if that byte is in no file: use content_read.
 */
bool content_extent(Content *content, uint64_t offset, size_t length, Extent *extent);
