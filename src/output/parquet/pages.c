/* Searching for matches takes most of zstd's time, and gains little on ids, hashes and measurements. So a
 * sample of each column in a segment decides whether to search, or only to give frequent bytes short codes.
 */

/* For the name of a parameter. A library that refuses it only searches more. */
#define ZSTD_STATIC_LINKING_ONLY
#include "output/parquet/pages.h"

#include "base/limits.h"
#include "format/binary/bits.h"
#include "output/parquet/thrift_out.h"

#include <libdeflate.h>

#define ZSTD_LEVEL 1
#define LONGEST_HEADER 64
#define SAMPLE_BYTES (32 * KIB)
#define LONG_STRIDE 4096 /* between the places at which zstd looks for a match */

const uint8_t page_widths[PHYSICAL_COUNT] = {
    [PHYSICAL_BOOLEAN] = 1, [PHYSICAL_INT32] = 4,  [PHYSICAL_INT64] = 8,
    [PHYSICAL_FLOAT] = 4,   [PHYSICAL_DOUBLE] = 8, [PHYSICAL_FIXED] = STORED_FIXED_LENGTH};

void page_put_number(Buffer *out, Physical physical, Int128 value)
{
    uint64_t halves[2] = {(uint64_t)value};
    if (physical == PHYSICAL_FIXED) {
        halves[0] = GUINT64_TO_BE((uint64_t)(value >> 64));
        halves[1] = GUINT64_TO_BE((uint64_t)value);
    }
    memcpy(buffer_reserve(out, sizeof halves), halves, sizeof halves);
    out->length += page_widths[physical];
}

void page_put_bits(Buffer *out, const Buffer *flags)
{
    for (size_t i = 0; i < flags->length; i += 8) {
        uint64_t eight = 0;
        memcpy(&eight, flags->data + i, MIN(flags->length - i, 8));
        buffer_append_byte(out, (char)(eight * 0x0102040810204080U >> 56));
    }
}

/* As one run of the hybrid encoding, after its length. */
void page_put_levels(Buffer *out, const Buffer *defined, size_t rows)
{
    size_t start = out->length;
    uint32_t length = 0;
    buffer_append(out, &length, sizeof length);
    if (defined->length && memchr(defined->data, !defined->data[0], rows)) {
        wire_put_number(out, (rows + 7) / 8 << 1 | 1);
        page_put_bits(out, defined);
    } else {
        wire_put_number(out, rows << 1);
        buffer_append_byte(out, (char)(!defined->length || defined->data[0]));
    }
    length = (uint32_t)(out->length - start - sizeof length);
    memcpy(out->data + start, &length, sizeof length);
}

/* Likewise, after their width. */
void page_put_codes(Buffer *out, const uint16_t *codes, size_t count, size_t limit)
{
    unsigned width = MAX(bits_needed(limit - 1), 1);
    buffer_append_byte(out, (char)width);
    if (memcmp(codes, codes + 1, (count - 1) * sizeof *codes) == 0) {
        wire_put_number(out, count << 1);
        buffer_append(out, codes, bits_size(1, width));
        return;
    }
    wire_put_number(out, (count + 7) / 8 << 1 | 1);
    char *at = buffer_reserve(out, (count + 7) / 8 * width);
    for (size_t done = 0; done < count; done += 8, at += width) {
        uint16_t last[8] = {0};
        const uint16_t *eight = codes + done;
        if (G_UNLIKELY(count - done < 8))
            eight = memcpy(last, eight, (count - done) * sizeof *eight);
        uint64_t low = 0, high = 0;
        for (unsigned i = 0; i < 4; i++) {
            low |= (uint64_t)eight[i] << i * width;
            high |= (uint64_t)eight[4 + i] << i * width;
        }
        unsigned __int128 packed = low | (unsigned __int128)high << 4 * width;
        memcpy(at, &packed, sizeof packed);
    }
    buffer_commit(out, at);
}

static size_t compress(PageCompressor *compressor, const char *data, size_t length, PageEffort effort)
{
    ZSTD_CCtx *context = compressor->context = compressor->context ?: ZSTD_createCCtx();
    if (!context)
        g_error("out of memory");
    bool search = effort != EFFORT_BYTES;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, search ? 0 : ZSTD_HASHLOG_MIN);
    ZSTD_CCtx_setParameter(context, ZSTD_c_targetLength, search ? 0 : LONG_STRIDE);
    ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode, 1);
    size_t room = ZSTD_compressBound(length);
    compressor->compressed.length = 0;
    size_t size = ZSTD_compress2(context, buffer_reserve(&compressor->compressed, room), room, data, length);
    if (ZSTD_isError(size))
        g_error("zstd: %s", ZSTD_getErrorName(size)); /* with that much room, only memory can run out */
    return compressor->compressed.length = size;
}

/* The search must save a sixth. The sample is the page's end, since levels come first. */
static PageEffort choose_effort(PageCompressor *compressor)
{
    const char *sample = compressor->plain.data + compressor->plain.length - SAMPLE_BYTES;
    size_t searched = compress(compressor, sample, SAMPLE_BYTES, EFFORT_MATCHES);
    size_t coded = compress(compressor, sample, SAMPLE_BYTES, EFFORT_BYTES);
    return searched < coded - coded / 6 ? EFFORT_MATCHES : EFFORT_BYTES;
}

void pages_add(Pages *pages, PageCompressor *compressor, int type, int encoding, size_t count)
{
    Buffer *plain = &compressor->plain, *compressed = &compressor->compressed;
    if (!pages->effort && encoding == ENCODING_PLAIN && plain->length >= 4 * SAMPLE_BYTES)
        pages->effort = choose_effort(compressor);
    compress(compressor, plain->data, plain->length, pages->effort);

    Buffer *page = g_new0(Buffer, 1);
    pages->closed = g_slist_prepend(pages->closed, page);
    buffer_reserve(page, LONGEST_HEADER + compressed->length);
    ThriftOut header = {page, 0};
    thrift_put_i32(&header, 1, type);
    thrift_put_i32(&header, 2, (int32_t)plain->length);
    thrift_put_i32(&header, 3, (int32_t)compressed->length);
    thrift_put_i32(&header, 4, (int32_t)libdeflate_crc32(0, compressed->data, compressed->length));
    ThriftOut details = thrift_open(&header, type == PAGE_DATA ? 5 : 7);
    thrift_put_i32(&details, 1, (int32_t)count);
    thrift_put_i32(&details, 2, encoding);
    if (type == PAGE_DATA) {
        thrift_put_i32(&details, 3, ENCODING_RLE);
        thrift_put_i32(&details, 4, ENCODING_RLE);
    }
    thrift_close(&details);
    thrift_close(&header);
    pages->plain_size += page->length + plain->length;
    buffer_append(page, compressed->data, compressed->length);
    pages->size += page->length;
    plain->length = 0;
}

void pages_append_to(Pages *pages, Buffer *out)
{
    for (const GSList *link = pages->closed = g_slist_reverse(pages->closed); link; link = link->next)
        buffer_append(out, ((Buffer *)link->data)->data, ((Buffer *)link->data)->length);
    pages_clear(pages);
}

static void free_page(void *page)
{
    buffer_clear(page);
    g_free(page);
}

void pages_clear(Pages *pages)
{
    g_slist_free_full(pages->closed, free_page);
    *pages = (Pages){0};
}

void page_compressor_clear(PageCompressor *compressor)
{
    ZSTD_freeCCtx(compressor->context);
    buffer_clear(&compressor->plain);
    buffer_clear(&compressor->compressed);
}
