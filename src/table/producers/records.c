/* Envelopes that are stored as rows are written as JSON lines, to be unwrapped as any others are. */
#include "table/producers/records.h"

#include "base/text.h"

void records_follow(Reader *outer, Reader *stored)
{
    outer->layout = stored->layout;
    outer->layout.quirks |= QUIRK_REWRITTEN;
    outer->first_offset = stored->first_offset;
    outer->next_offset = stored->next_offset;
    reader_take_notes(outer, stored);
}

typedef struct {
    Reader *stored;
    char *members;
} StoredRecords;

static void stored_records_free(void *data)
{
    StoredRecords *records = data;
    reader_close(records->stored);
    g_free(records->members);
    g_free(records);
}

/* CSV has no types, but an envelope's fields are the numbers and objects that they are in JSON. */
static void append_record(Buffer *out, const StoredRecords *records, const Batch *batch, size_t row)
{
    buffer_append_byte(out, '{');
    buffer_append_text(out, records->members);
    for (size_t i = 0; i < batch->width; i++) {
        const Cell *cell = column_cell(&batch->columns[i], row);
        const char *name = records->stored->schema.fields[i].name;
        buffer_append_text(out, i ? "," : "");
        text_append_json(out, name, strlen(name));
        buffer_append_byte(out, ':');
        if (cell_is_null(cell))
            buffer_append_text(out, "null");
        else if (!json_compact(cell->data, cell->length, out))
            text_append_json(out, cell->data, cell->length);
    }
    buffer_append_text(out, "}\n");
}

static bool next_records(void *data, Buffer *out, bool *ended, GError **error)
{
    const StoredRecords *records = data;
    Batch batch;
    if (!reader_next(records->stored, &batch, error))
        return false;
    for (size_t row = 0; row < batch.rows; row++)
        append_record(out, records, &batch, row);
    *ended = !batch.rows;
    return true;
}

Reader *records_unwrap(Reader *stored, const char *members, const ReaderRequest *request,
                       EnvelopeUnwrap unwrap, GError **error)
{
    StoredRecords *records = g_new(StoredRecords, 1);
    *records = (StoredRecords){stored, g_strdup(members)};
    Source *source = source_open_generated((TextGenerator){next_records, records, stored_records_free},
                                           request->max_record, error);
    return source ? envelope_reader_over(source, request, unwrap, error) : NULL;
}
