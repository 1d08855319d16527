/* data.parquet. A segment is a run of whole row groups, which hold no offsets; only the footer knows where
 * they lie. */
#include "base/limits.h"
#include "output/parquet/footer.h"
#include "output/parquet/staging.h"

/* Both as PLAIN values, before compression. */
#define PAGE_BYTES (512 * KIB)
#define GROUP_BYTES (16 * MIB)
/* Pages and groups end only after a stretch of about this many bytes. So the bytes depend on the rows alone,
 * and not on how they were split into batches. */
#define STRETCH_BYTES (128 * KIB)
/* In all of a group's dictionaries. An entry takes some 50 bytes, where its PLAIN value may take 4. */
#define GROUP_ENTRIES (256 * KIB)

typedef struct {
    ChunkWriter *chunks;
    size_t count;
    size_t *texts, text_count; /* the columns whose values vary in size */
    uint64_t rows;             /* in the open row group */
    size_t stretch;            /* bytes in the open one */
    PageCompressor compressor;
    Buffer index;
} ParquetWriter;

static void write_header(G_GNUC_UNUSED const Schema *schema, Buffer *out)
{
    buffer_append_text(out, PARQUET_MAGIC);
}

static Writer *open_writer(const Schema *schema)
{
    ParquetWriter *writer = g_new0(ParquetWriter, 1);
    writer->count = schema->count;
    writer->chunks = g_new(ChunkWriter, schema->count);
    writer->texts = g_new(size_t, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        chunk_writer_init(&writer->chunks[i], &schema->fields[i]);
        if (writer->chunks[i].stored.physical == PHYSICAL_BYTES)
            writer->texts[writer->text_count++] = i;
    }
    return (Writer *)writer;
}

static void close_group(ParquetWriter *writer, Buffer *out)
{
    if (!writer->rows || !writer->count)
        return;
    size_t size = 0;
    for (ChunkWriter *chunk = writer->chunks; chunk < writer->chunks + writer->count; chunk++) {
        chunk_writer_finish(chunk, &writer->compressor);
        size += chunk->dictionary_page.size + chunk->pages.size;
    }
    buffer_reserve(out, size);
    parquet_index_add(&writer->index, writer->rows, writer->chunks, writer->count);
    for (ChunkWriter *chunk = writer->chunks; chunk < writer->chunks + writer->count; chunk++) {
        PageEffort effort = chunk->pages.effort;
        pages_append_to(&chunk->dictionary_page, out);
        pages_append_to(&chunk->pages, out);
        chunk_writer_clear(chunk);
        chunk_writer_init(chunk, chunk->field);
        chunk->pages.effort = effort;
    }
    writer->rows = 0;
}

/* When the dictionaries are too large together, those past an even share end. */
static void limit_dictionaries(ParquetWriter *writer)
{
    size_t entries = 0;
    for (size_t i = 0; i < writer->count; i++)
        entries += writer->chunks[i].dictionary.count;
    for (size_t i = 0; entries > GROUP_ENTRIES && i < writer->count; i++)
        if (writer->chunks[i].coding && writer->chunks[i].dictionary.count > GROUP_ENTRIES / writer->count)
            chunk_writer_stop_coding(&writer->chunks[i]);
}

static void close_stretch(ParquetWriter *writer, Buffer *out)
{
    limit_dictionaries(writer);
    uint64_t size = 0;
    for (ChunkWriter *chunk = writer->chunks; chunk < writer->chunks + writer->count; chunk++) {
        if (chunk->open_size >= PAGE_BYTES)
            chunk_writer_close_page(chunk, &writer->compressor);
        size += chunk->closed_size + chunk->open_size;
    }
    if (size >= GROUP_BYTES)
        close_group(writer, out);
    writer->stretch = 0;
}

/* Adds rows from `row` on to the open stretch, and returns the first that it has no room for. */
static size_t fill_stretch(ParquetWriter *writer, const Batch *batch, size_t row)
{
    size_t bytes = writer->stretch;
    for (; row < batch->rows && bytes < STRETCH_BYTES; row++) {
        bytes += sizeof(int64_t) * writer->count;
        for (size_t i = 0; i < writer->text_count; i++)
            bytes += column_cell(&batch->columns[writer->texts[i]], row)->length;
    }
    writer->stretch = bytes;
    return row;
}

static bool write_batch(Writer *base, const Batch *batch, Buffer *out, GError **error)
{
    ParquetWriter *writer = (ParquetWriter *)base;
    for (size_t start = 0, end; start < batch->rows; start = end) {
        end = fill_stretch(writer, batch, start);
        for (size_t i = 0; i < writer->count; i++)
            if (!chunk_writer_add(&writer->chunks[i], &batch->columns[i], start, end, error))
                return false;
        writer->rows += end - start;
        if (writer->stretch >= STRETCH_BYTES)
            close_stretch(writer, out);
    }
    return true;
}

static void finish_segment(Writer *base, Buffer *out, Buffer *index)
{
    ParquetWriter *writer = (ParquetWriter *)base;
    close_group(writer, out);
    buffer_append(index, writer->index.data, writer->index.length);
}

static void close_writer(Writer *base)
{
    ParquetWriter *writer = (ParquetWriter *)base;
    for (size_t i = 0; i < writer->count; i++)
        chunk_writer_clear(&writer->chunks[i]);
    page_compressor_clear(&writer->compressor);
    buffer_clear(&writer->index);
    g_free(writer->texts);
    g_free(writer->chunks);
    g_free(writer);
}

const WriterClass parquet_writer = {
    .file_name = "data.parquet",
    .generation = 3,
    .widest = chunk_widest_type,
    .takes_numbers = true,
    .group_memory = 4 * GROUP_BYTES, /* its values, dictionaries and pages */
    .header = write_header,
    .open = open_writer,
    .write = write_batch,
    .finish = finish_segment,
    .close = close_writer,
    .footer = parquet_write_footer,
    .staging = &parquet_staging_writer,
};
