/* Prints what a reader makes of one local file, before any inference: read-object FILE [SLICE_BYTES]
 *
 * Each row is a JSON array; the last line has the fields' names and declared types, and any ids by
 * their fields' dotted paths. */
#include "base/number.h"
#include "base/text.h"
#include "format/reader.h"
#include "model/nested.h"

#include <stdio.h>

static void print(Buffer *line)
{
    buffer_append_byte(line, '\n');
    fwrite(line->data, 1, line->length, stdout);
    line->length = 0;
}

static bool print_rows(Reader *reader, GError **error)
{
    g_auto(Buffer) line = {0};
    Batch batch;
    while (reader_next(reader, &batch, error)) {
        if (!batch.rows)
            return true;
        for (size_t row = 0; row < batch.rows; row++) {
            buffer_append_byte(&line, '[');
            for (size_t i = 0; i < batch.width; i++) {
                buffer_append_text(&line, i ? "," : "");
                nested_append_value(&line, reader->schema.fields[i].type.kind,
                                    column_cell(&batch.columns[i], row));
            }
            buffer_append_byte(&line, ']');
            print(&line);
        }
    }
    return false;
}

static void append_ids(Buffer *out, const Schema *schema, const char *parent)
{
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        g_autofree char *path = g_strconcat(parent, *parent ? "." : "", field->name, NULL);
        if (field->id != FIELD_NO_ID) {
            buffer_append_text(out, out->length ? "," : "");
            nested_append_key(out, path, strlen(path));
            buffer_commit(out, number_format_int(buffer_reserve(out, NUMBER_TEXT_MAX), field->id));
        }
        append_ids(out, &field->type.children, path);
    }
}

static void print_fields(const Schema *schema)
{
    g_auto(Buffer) line = {0};
    buffer_append_text(&line, "{\"fields\":[");
    for (size_t i = 0; i < schema->count; i++) {
        g_autofree char *type = type_name(&schema->fields[i].type);
        buffer_append_text(&line, i ? ",[" : "[");
        text_append_json(&line, schema->fields[i].name, strlen(schema->fields[i].name));
        buffer_append_byte(&line, ',');
        text_append_json(&line, type, strlen(type));
        buffer_append_byte(&line, ']');
    }
    g_auto(Buffer) ids = {0};
    append_ids(&ids, schema, "");
    buffer_append_text(&line, ids.length ? "],\"ids\":{" : "]");
    buffer_append(&line, ids.data, ids.length);
    buffer_append_text(&line, ids.length ? "}}" : "}");
    print(&line);
}

static bool print_file(const char *path, uint64_t slice, GError **error)
{
    g_autofree char *bytes = NULL;
    size_t size;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return false;
    g_autoptr(Input) input = input_of_bytes(bytes, size);
    ReaderRequest request = reader_request(NULL, NULL);
    for (;; request.start = request.end) {
        request.end = slice && request.start + slice < size ? request.start + slice : 0;
        g_autoptr(Reader) reader = reader_open(input, &request, error);
        if (!reader || !print_rows(reader, error))
            return false;
        if (!request.end || !reader->splittable) {
            print_fields(&reader->schema);
            return true;
        }
    }
}

int main(int count, char **arguments)
{
    g_autoptr(GError) error = NULL;
    if (count >= 2 &&
        print_file(arguments[1], count > 2 ? g_ascii_strtoull(arguments[2], NULL, 10) : 0, &error))
        return 0;
    fprintf(stderr, "%s\n", error ? error->message : "usage: read-object FILE [SLICE_BYTES]");
    return 1;
}
