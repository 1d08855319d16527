/* Paths in metadata, and metadata files as JSON, bytes or rows. */
#include "table/logged/files.h"

#include "base/arrays.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "codec/source.h"

static bool locate(const TableHome *home, const char *url, Object *object, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (store_locate(home->store, url, object, &cause))
        return true;
    g_autofree char *shown = text_printable(cause->message, -1);
    return fail(error, ERROR_UNSUPPORTED, "%s (use a source that holds all of the table's files)", shown);
}

bool files_locate_relative(const TableHome *home, const char *path, Object *object, GError **error)
{
    g_autofree char *key = g_strconcat(home->directory, path, NULL);
    g_autofree char *url = store_url(home->store, &(Object){.key = key});
    return locate(home, url, object, error);
}

static const char *after_scheme(const char *url)
{
    size_t length = g_ascii_isalpha(*url) ? strspn(url, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-.") : 0;
    return length && url[length] == ':' && url[length + 1] == '/' ? url + length + 1 : url;
}

const char *files_url_path(const char *url)
{
    const char *rest = after_scheme(url);
    if (g_str_has_prefix(url, "./"))
        return url + 2;
    return rest != url && rest[1] == '/' ? strchrnul(rest + 2, '/') : rest;
}

/* What follows the recorded location in `url`, or NULL. Hosts count only if both name one. */
static const char *below_recorded(const char *recorded, const char *url)
{
    const char *base = files_url_path(recorded), *path = files_url_path(url);
    if (base - after_scheme(recorded) > 2 && path - after_scheme(url) > 2) {
        base = after_scheme(recorded);
        path = after_scheme(url);
    }
    size_t length = strlen(base);
    while (length && base[length - 1] == '/')
        length--;
    return strncmp(path, base, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

bool files_locate(const TableHome *home, const char *url, Object *object, GError **error)
{
    const char *rest = home->recorded && *home->recorded ? below_recorded(home->recorded, url) : NULL;
    return rest ? files_locate_relative(home, rest, object, error) : locate(home, url, object, error);
}

bool files_has_directory(const Listing *level, const char *directory, const char *name)
{
    g_autofree char *key = g_strconcat(directory, name, NULL);
    return level->directories && array_has_text(level->directories, key);
}

const char *files_name(const Object *object)
{
    return path_name(object->key);
}

void files_digest(const Object *object, Buffer *fields)
{
    digest_add_text(fields, object->key);
    digest_add_text(fields, object->etag);
    digest_add_number(fields, object->size);
}

static Json *read_json(Input *input, GError **error)
{
    g_autoptr(Source) source = source_open(input, NULL, LIMIT_BLOCK, error);
    while (source && !source->at_end)
        if (!source_refill(source, 0, error))
            return NULL;
    return source ? json_parse(source->data, source->length, error) : NULL;
}

Json *files_read_json(Store *store, const Object *object, const Cancel *cancel, GError **error)
{
    g_autoptr(Input) input = input_open(store, object, FETCH_MEMORY, cancel, error);
    Json *json = input ? read_json(input, error) : NULL;
    if (!json)
        store_blame(store, object, error);
    return json;
}

bool files_read_range(Store *store, const Object *object, uint64_t offset, uint64_t length, Buffer *out,
                      const Cancel *cancel, GError **error)
{
    g_autoptr(Input) input = NULL;
    if (offset > object->size || length > object->size - offset) {
        error_set(error, ERROR_BAD_DATA, "it is cut short: the table's metadata points past its end");
    } else if (length > LIMIT_BLOCK) {
        error_set(error, ERROR_LIMIT, "a part of it is longer than the limit of %zu MiB", LIMIT_BLOCK / MIB);
    } else if ((input = input_open(store, object, FETCH_MEMORY, cancel, error)) &&
               input_read(input, offset, buffer_reserve(out, length), length, error)) {
        out->length += length;
        return true;
    }
    return store_blame(store, object, error);
}

static bool is_visited(void *data, const Field *field)
{
    const RowVisitor *visitor = data;
    return g_strv_contains(visitor->names, field->name);
}

static bool visit_batch(const RowVisitor *visitor, const Schema *schema, const Batch *batch, GError **error)
{
    const Cell null = cell_null();
    Column columns[FILES_COLUMNS_MAX];
    size_t count = 0;
    for (; visitor->names[count]; count++) {
        const Field *field = schema_find(schema, visitor->names[count]);
        size_t index = field ? (size_t)(field - schema->fields) : SIZE_MAX;
        columns[count] = index < batch->width ? batch->columns[index] : (Column){&null, .stride = 0};
    }
    for (size_t row = 0; row < batch->rows; row++) {
        Cell cells[FILES_COLUMNS_MAX];
        for (size_t i = 0; i < count; i++)
            cells[i] = *column_cell(&columns[i], row);
        if (!visitor->visit(visitor->data, schema, cells, error))
            return false;
    }
    return true;
}

static bool read_rows(Input *input, const RowVisitor *visitor, const Cancel *cancel, GError **error)
{
    ReaderRequest request = reader_request(NULL, cancel);
    request.memory = FETCH_MEMORY;
    request.wanted = is_visited;
    request.data = (void *)visitor;
    if (!input_size(input))
        return fail(error, ERROR_BAD_DATA, "it is empty");
    g_autoptr(Reader) reader = reader_open(input, &request, error);
    if (!reader)
        return false;
    if (reader->layout.format == FORMAT_CSV)
        return fail(error, ERROR_BAD_DATA, "it is not JSON, Avro, Parquet or ORC");
    Batch batch;
    while (cancel_check(cancel, error) && reader_next(reader, &batch, error)) {
        if (!batch.rows)
            return true;
        if (!visit_batch(visitor, &reader->schema, &batch, error))
            return false;
    }
    return false;
}

bool files_read_rows(Store *store, const Object *object, const RowVisitor *visitor, const Cancel *cancel,
                     GError **error)
{
    g_autoptr(Input) input = input_open(store, object, FETCH_MEMORY, cancel, error);
    return (input && read_rows(input, visitor, cancel, error)) || store_blame(store, object, error);
}

int64_t files_cell_int(const Cell *cell, int64_t otherwise)
{
    int64_t number;
    return number_parse_int(cell->data, cell->length, &number) ? number : otherwise;
}
