/* Drives a reader over a fuzzer's bytes and checks all that it lends. */
#include "harness.h"

#include "base/text.h"

/* A few bytes can honestly hold billions of equal rows, so reading stops after this much work. */
#define WORK_LIMIT 200000

typedef struct {
    uint64_t rows, work, hash;
    uint64_t first_offset, next_offset; /* of the last slice */
    bool splittable;
} Tally;

static void check_cell(const Cell *cell, Tally *tally)
{
    g_assert(cell->data);
    g_assert(!cell_is_null(cell) || !cell->length);
    g_assert(text_valid_prefix(cell->data, cell->length) == cell->length);
    (void)*(const volatile char *)&cell->data[cell->length + BUFFER_SLACK - 1];
    bool special = false;
    for (size_t i = 0; i < cell->length; i++) {
        char byte = cell->data[i];
        special |= (byte == ',') | (byte == '"') | (byte == '\r') | (byte == '\n');
        tally->hash = tally->hash * 31 + (uint8_t)byte;
    }
    g_assert(!special || !(cell->flags & CELL_CSV_PLAIN));
    tally->work += 1 + cell->length / 8;
}

static void check_batch(const Reader *reader, const Batch *batch, Tally *tally)
{
    g_assert(batch->width <= reader->schema.count);
    /* Position deletes go by this, in every slice of a format that counts its rows. */
    g_assert(reader->rows < 0 || batch->first_row == tally->rows);
    for (size_t row = 0; row < batch->rows; row++)
        for (size_t i = 0; i < batch->width; i++)
            check_cell(column_cell(&batch->columns[i], row), tally);
    tally->rows += batch->rows;
    tally->work += batch->rows;
}

/* True if the slice was read to its end. */
static bool read_slice(FuzzOpen open, Input *input, const ReaderRequest *request, Tally *tally)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Reader) reader = open(input, request, &error);
    Batch batch;
    while (reader && reader_next(reader, &batch, &error)) {
        g_assert(!error);
        tally->splittable = reader->splittable;
        tally->first_offset = reader->first_offset;
        tally->next_offset = reader->next_offset;
        if (!batch.rows || tally->work > WORK_LIMIT)
            return !batch.rows;
        check_batch(reader, &batch, tally);
    }
    g_assert(error_is_content(error));
    return false;
}

static bool want_some(void *data G_GNUC_UNUSED, const Field *field)
{
    return g_str_hash(field->name) % 2;
}

void fuzz_reader(FuzzOpen open, const ReaderOptions *options, const uint8_t *data, size_t size)
{
    g_autoptr(Input) input = input_of_bytes(data, size);
    ReaderRequest request = reader_request(options, NULL);
    request.memory = 256 * KIB;
    request.max_record = 256 * KIB;
    request.max_block = MIB;
    Tally whole = {0}, sliced = {0};
    /* Half of all inputs take the paths that skip columns. */
    request.wanted = size % 2 ? want_some : NULL;
    if (!read_slice(open, input, &request, &whole) || !whole.splittable || size < 2)
        return;

    request.end = size / 2;
    if (!read_slice(open, input, &request, &sliced))
        return;
    uint64_t seam = sliced.next_offset;
    request.start = request.end;
    request.end = 0;
    if (read_slice(open, input, &request, &sliced) && sliced.first_offset == seam)
        g_assert(sliced.rows == whole.rows && sliced.hash == whole.hash);
}
