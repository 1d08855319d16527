/* One row of a table for each encoding. Each decodes to what LeafConvert takes, and reads a value only after
 * checking that it is there. */
#include "format/parquet/values.h"

#include "format/binary/cells.h"

#define NUMBER_TEXT_TYPICAL 24

/* Where an encoding puts values: side by side in `stored`, or, leaving that NULL, in `cells`. */
typedef struct {
    size_t count;
    Cell *cells;
    const uint8_t *stored;
} Decoded;

typedef struct ParquetEncoding {
    const char *name;
    unsigned physicals;
    bool (*start)(ParquetValues *values);
    bool (*read)(ParquetValues *values, Decoded *out);
} ParquetEncoding;

static void *reserve_decoded(ParquetValues *values, Decoded *out)
{
    void *room = buffer_reserve(&values->decoded, out->count * MAX(values->leaf->width, sizeof(uint64_t)));
    out->stored = room;
    return room;
}

static bool start_plain(ParquetValues *values)
{
    if (values->leaf->physical == PHYSICAL_BOOLEAN)
        values->hybrid = hybrid_of_bits(values->input, 1, false);
    return true;
}

static bool read_booleans(ParquetValues *values, Decoded *out)
{
    return hybrid_read(&values->hybrid, out->count, reserve_decoded(values, out));
}

static bool read_plain_bytes(ParquetValues *values, Decoded *out)
{
    Cursor input = values->input;
    for (Cell *cell = out->cells, *end = cell + out->count; cell < end; cell++) {
        uint32_t length;
        const uint8_t *data;
        if (!cursor_read(&input, &length, sizeof length) || !cursor_take(&input, length, &data))
            return false;
        /* With spaces in place of the lengths, many values can be checked as one text. */
        memset((uint8_t *)data - sizeof length, ' ', sizeof length);
        *cell = (Cell){(const char *)data, length, 0};
    }
    values->input = input;
    return true;
}

static bool read_plain(ParquetValues *values, Decoded *out)
{
    if (values->leaf->physical == PHYSICAL_BOOLEAN)
        return read_booleans(values, out);
    if (values->leaf->physical == PHYSICAL_BYTES)
        return read_plain_bytes(values, out);
    return cursor_take(&values->input, out->count * values->leaf->width, &out->stored);
}

static bool start_rle(ParquetValues *values)
{
    uint32_t length;
    values->hybrid = hybrid_of(values->input, 1);
    return cursor_read(&values->input, &length, sizeof length) &&
           cursor_split(&values->input, length, &values->hybrid.input);
}

static bool start_indices(ParquetValues *values)
{
    uint8_t width;
    if (!values->dictionary.present || !cursor_byte(&values->input, &width) || width > 32)
        return false;
    values->hybrid = hybrid_of(values->input, width);
    values->average = values->dictionary.longest;
    return true;
}

static inline bool gather(void *out, const void *entries, size_t limit, const uint32_t *indices, size_t count,
                          size_t width)
{
    for (size_t i = 0; i < count; i++) {
        if (G_UNLIKELY(indices[i] >= limit))
            return false;
        memcpy((char *)out + i * width, (const char *)entries + indices[i] * width, width);
    }
    return true;
}

static bool read_indices(ParquetValues *values, Decoded *out)
{
    uint32_t indices[VALUES_AT_ONCE];
    const ParquetDictionary *dictionary = &values->dictionary;
    size_t count = out->count, width = values->leaf->width, limit = dictionary->count;
    if (!hybrid_read(&values->hybrid, count, indices))
        return false;
    /* Constant widths become single moves. */
    if (dictionary->cells)
        return gather(out->cells, dictionary->cells, limit, indices, count, sizeof(Cell));
    void *room = reserve_decoded(values, out);
    return width == 8   ? gather(room, dictionary->stored, limit, indices, count, 8)
           : width == 4 ? gather(room, dictionary->stored, limit, indices, count, 4)
                        : gather(room, dictionary->stored, limit, indices, count, width);
}

static bool start_lengths(ParquetValues *values)
{
    return delta_start(&values->lengths, &values->input);
}

static bool read_delta_integers(ParquetValues *values, Decoded *out)
{
    uint64_t *wide = reserve_decoded(values, out);
    if (!delta_read(&values->lengths, out->count, wide))
        return false;
    for (size_t i = 0; values->leaf->width == 4 && i < out->count; i++)
        memmove((char *)wide + 4 * i, &wide[i], 4);
    return true;
}

static bool read_delta_lengths(ParquetValues *values, Decoded *out)
{
    uint64_t lengths[VALUES_AT_ONCE];
    if (!delta_read(&values->lengths, out->count, lengths))
        return false;
    for (size_t i = 0; i < out->count; i++) {
        const uint8_t *data;
        if (!cursor_take(&values->input, (uint32_t)lengths[i], &data))
            return false;
        out->cells[i] = (Cell){(const char *)data, (uint32_t)lengths[i], 0};
    }
    return true;
}

/* The last value of the page before is kept, since old Java writers took a prefix from it. */
static bool start_prefixes(ParquetValues *values)
{
    return delta_start(&values->prefixes, &values->input) && start_lengths(values);
}

static bool read_prefixed(ParquetValues *values, Decoded *out)
{
    uint64_t prefixes[VALUES_AT_ONCE];
    if (!delta_read(&values->prefixes, out->count, prefixes) || !read_delta_lengths(values, out))
        return false;
    size_t total = 0, length = values->carried.length;
    for (size_t i = 0; i < out->count; i++) {
        if ((uint32_t)prefixes[i] > length)
            return false;
        length = (size_t)(uint32_t)prefixes[i] + out->cells[i].length;
        if (values->leaf->width && length != values->leaf->width)
            return false;
        total += length;
    }
    const char *previous = buffer_reserve(&values->carried, 0) - values->carried.length;
    char *text = buffer_reserve(&values->decoded, total);
    for (size_t i = 0; i < out->count; i++) {
        Cell *cell = &out->cells[i];
        char *end = mempcpy(mempcpy(text, previous, (uint32_t)prefixes[i]), cell->data, cell->length);
        *cell = cell_span(text, end, 0);
        previous = text;
        text = end;
    }
    values->carried.length = 0;
    buffer_append(&values->carried, previous, length);
    return true;
}

static bool start_streams(ParquetValues *values)
{
    values->stream_length = cursor_left(&values->input) / values->leaf->width;
    values->stream_next = 0;
    return cursor_left(&values->input) % values->leaf->width == 0;
}

static bool read_streams(ParquetValues *values, Decoded *out)
{
    size_t count = out->count, width = values->leaf->width;
    if (count > values->stream_length - values->stream_next)
        return false;
    uint8_t *stored = reserve_decoded(values, out);
    for (size_t byte = 0; byte < width; byte++) {
        const uint8_t *stream = values->input.at + byte * values->stream_length + values->stream_next;
        for (size_t i = 0; i < count; i++)
            stored[i * width + byte] = stream[i];
    }
    values->stream_next += count;
    return true;
}

static bool start_alp(ParquetValues *values)
{
    return alp_start(&values->alp, values->input, values->leaf->width);
}

static bool read_alp(ParquetValues *values, Decoded *out)
{
    return alp_read(&values->alp, out->count, &values->carried, reserve_decoded(values, out));
}

static const ParquetEncoding encodings[ENCODING_COUNT] = {
    [ENCODING_PLAIN] = {"PLAIN", ~0U, start_plain, read_plain},
    [ENCODING_PLAIN_DICTIONARY] = {"PLAIN_DICTIONARY", ~0U, start_indices, read_indices},
    [ENCODING_RLE] = {"RLE", ON(BOOLEAN), start_rle, read_booleans},
    [ENCODING_DELTA_BINARY_PACKED] = {"DELTA_BINARY_PACKED", ON(INT32) | ON(INT64), start_lengths,
                                      read_delta_integers},
    [ENCODING_DELTA_LENGTH_BYTE_ARRAY] = {"DELTA_LENGTH_BYTE_ARRAY", ON(BYTES), start_lengths,
                                          read_delta_lengths},
    [ENCODING_DELTA_BYTE_ARRAY] = {"DELTA_BYTE_ARRAY", ON(BYTES) | ON(FIXED), start_prefixes, read_prefixed},
    [ENCODING_RLE_DICTIONARY] = {"RLE_DICTIONARY", ~0U, start_indices, read_indices},
    [ENCODING_BYTE_STREAM_SPLIT] = {"BYTE_STREAM_SPLIT",
                                    ON(INT32) | ON(INT64) | ON(FLOAT) | ON(DOUBLE) | ON(FIXED), start_streams,
                                    read_streams},
    [ENCODING_ALP] = {"ALP", ON(FLOAT) | ON(DOUBLE), start_alp, read_alp},
};

static bool fail_corrupt(const ParquetValues *values, GError **error)
{
    return fail(error, ERROR_BAD_DATA, "a page's %s values are corrupt or cut short", values->encoding->name);
}

bool parquet_values_start(ParquetValues *values, int64_t encoding, Cursor page, size_t count, GError **error)
{
    const ParquetLeaf *leaf = values->leaf;
    if ((uint64_t)encoding >= ENCODING_COUNT || !(encodings[encoding].physicals >> leaf->physical & 1))
        return fail(error, ERROR_UNSUPPORTED, "unknown encoding %d for physical type %d", (int)encoding,
                    (int)leaf->physical);
    if (encoding == ENCODING_ALP && cursor_left(&page) >= 2 && (page.at[0] || page.at[1]))
        return fail(error, ERROR_UNSUPPORTED, "unknown ALP mode %u.%u", page.at[0], page.at[1]);
    values->encoding = &encodings[encoding];
    values->input = page;
    values->average = leaf->width ? leaf->width : cursor_left(&page) / count;
    values->page_length = cursor_left(&page);
    /* A page of NULLs may lack even the header of its encoding, so this fails only if values are read. */
    values->started = values->encoding->start(values);
    return true;
}

size_t parquet_values_fit(const ParquetValues *values, size_t count, size_t bytes)
{
    if (values->encoding->read != read_prefixed || !values->started)
        return count * values->average <= bytes ? count : MAX(bytes / values->average, 1);
    /* Shared prefixes let a small page hold any amount of text. */
    uint64_t prefixes[VALUES_AT_ONCE];
    Delta ahead = values->prefixes;
    size_t known = MIN(count, ahead.left), total = 0;
    if (!delta_read(&ahead, known, prefixes))
        return 1;
    for (size_t i = 0; i < known; i++)
        if ((total += (uint32_t)prefixes[i] + values->average) > bytes)
            return MAX(i, 1);
    return count;
}

static size_t longest_of(const Cell *cells, size_t count)
{
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = MAX(longest, cells[i].length);
    return longest;
}

static bool check_length(const ParquetValues *values, size_t length, GError **error)
{
    return length <= values->max_value ||
           fail(error, ERROR_LIMIT, "a value has %zu bytes, past the limit of %zu", length,
                values->max_value);
}

static bool convert(const ParquetValues *values, Decoded *decoded, Arena *arena, GError **error)
{
    const ParquetLeaf *leaf = values->leaf;
    for (size_t i = 0; leaf->physical == PHYSICAL_FIXED && decoded->stored && i < decoded->count; i++)
        decoded->cells[i] = (Cell){(const char *)decoded->stored + i * leaf->width, (uint32_t)leaf->width, 0};
    return parquet_leaf_convert(leaf, decoded->stored, decoded->cells, decoded->count, values->numbers, arena,
                                error);
}

bool parquet_values_read(ParquetValues *values, size_t count, Cell *cells, Arena *arena, GError **error)
{
    Decoded decoded = {count, cells, NULL};
    if (!count)
        return true;
    if (!values->started || !values->encoding->read(values, &decoded))
        return fail_corrupt(values, error);
    if (values->encoding->read == read_indices && values->dictionary.converted)
        return true;
    if (!decoded.stored && values->page_length + values->carried.length > values->max_value &&
        !check_length(values, longest_of(cells, count), error))
        return false;
    return convert(values, &decoded, arena, error);
}

void parquet_values_drop_dictionary(ParquetValues *values)
{
    g_free(values->dictionary.cells);
    arena_clear(&values->dictionary.text);
    values->dictionary = (ParquetDictionary){0};
}

bool parquet_values_set_dictionary(ParquetValues *values, Cursor page, size_t count, size_t memory,
                                   GError **error)
{
    const ParquetLeaf *leaf = values->leaf;
    ParquetDictionary *dictionary = &values->dictionary;
    bool booleans = leaf->physical == PHYSICAL_BOOLEAN, bytes = leaf->physical == PHYSICAL_BYTES;
    size_t length = cursor_left(&page);
    if (!parquet_values_start(values, ENCODING_PLAIN, page, 1, error))
        return false;
    if (dictionary->present || count > (booleans ? 2 : length / (bytes ? 4 : leaf->width)))
        return fail(error, ERROR_BAD_DATA, "a dictionary page is repeated, or too short for its entries");
    *dictionary = (ParquetDictionary){.present = true, .count = count, .longest = leaf->width};
    dictionary->converted = booleans || (bytes && leaf->borrows) ||
                            count * (sizeof(Cell) + NUMBER_TEXT_TYPICAL) + 2 * length <= memory;
    if (dictionary->converted || bytes)
        dictionary->cells = g_new(Cell, count + 1);
    Decoded decoded = {count, dictionary->cells, NULL};
    if (!read_plain(values, &decoded))
        return fail_corrupt(values, error);
    dictionary->stored = decoded.stored;
    if (bytes)
        dictionary->longest = longest_of(decoded.cells, count);
    if (!check_length(values, dictionary->longest, error) ||
        (dictionary->converted && !convert(values, &decoded, &dictionary->text, error)))
        return false;
    if (dictionary->converted && leaf->kind >= TYPE_JSON)
        dictionary->name = cells_make_dictionary(dictionary->cells, count);
    return true;
}

void parquet_values_clear(ParquetValues *values)
{
    parquet_values_drop_dictionary(values);
    buffer_clear(&values->decoded);
    buffer_clear(&values->carried);
}
