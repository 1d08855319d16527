/* Opening objects for a table. */
#include "stream/read/object_reader.h"

#include "cache/download.h"
#include "model/name.h"
#include "schema/column_set.h"
#include "table/open.h"

#include <malloc.h>

uint64_t object_part_size(const ObjectPart *part)
{
    uint64_t size = part->entry->object.size;
    return part->slice_bytes ? MIN(part->slice_bytes, size - part->slice * part->slice_bytes) : size;
}

/* A field may get its column's name only with a _2 on it, so this errs towards reading. */
static bool may_be_named(const char *column, const char *clean)
{
    return strncmp(column, clean, MIN(strlen(clean), LIMIT_NAME - 8)) == 0;
}

static bool is_selected(void *data, const Field *field)
{
    const ObjectReader *reader = data;
    if (reader->query && g_hash_table_contains(reader->query->unneeded, field->name))
        return false;
    if (!reader->spec->settings->select)
        return true;
    g_autofree char *clean = name_clean(field->name);
    const TableSettings *settings = reader->spec->settings;
    for (char **name = settings->select; *name; name++)
        if (may_be_named(*name, clean))
            return true;
    for (size_t i = 0; i < settings->rename_count; i++)
        if (settings->renames[i].identity ? settings_find_rename(settings, clean, field->name) != NULL
                                          : may_be_named(settings->renames[i].from, clean))
            return true;
    return snapshot_is_partitioned_by(reader->spec->snapshot, field->name);
}

static const Type *fixed_type(void *data, const char *name)
{
    const ReadSpec *spec = ((ObjectReader *)data)->spec;
    g_autofree char *clean = name_clean(name);
    return g_hash_table_lookup(spec->fixed_types,
                               read_spec_column_name(spec, clean, &(Field){.name = (char *)name}));
}

static int column_of(ObjectReader *reader, const Field *field)
{
    if (!reader->targets)
        reader->targets = shape_targets(reader->query->shape, &reader->fields, false);
    return reader->targets[field - reader->reader->schema.fields];
}

static bool is_tested(void *data, const Field *field)
{
    ObjectReader *reader = data;
    int column = column_of(reader, field);
    return column >= 0 && query_tests(reader->query, (size_t)column);
}

static bool may_match(void *data, const Field *field, const ValueBounds *bounds)
{
    ObjectReader *reader = data;
    return query_may_match(reader->query, (size_t)column_of(reader, field), bounds);
}

static bool reject(void *data, uint64_t line, const char *cause, const char *text, size_t length)
{
    ObjectReader *reader = data;
    if (!rejects_add(&reader->rejects, line, cause, text, length))
        return false;
    buffer_append(&reader->rejected_lines, &line, sizeof line);
    return true;
}

/* Text formats count lines, not rows. A rejected row keeps its place, so that mending it moves no other. */
static void number_rows(ObjectReader *reader, Batch *batch)
{
    Buffer *pending = &reader->rejected_lines;
    batch->first_row = reader->position;
    if (!pending->length) {
        reader->position += batch->rows;
        return;
    }
    const uint64_t *rejected = (const uint64_t *)pending->data;
    uint64_t *positions = (uint64_t *)buffer_reserve(&reader->positions, batch->rows * sizeof *positions);
    for (size_t row = 0; row < batch->rows; row++) {
        for (; pending->length && *rejected < batch->lines[row]; pending->length -= sizeof *rejected) {
            rejected++;
            reader->position++;
        }
        positions[row] = reader->position++;
    }
    memmove(pending->data, rejected, pending->length);
    batch->positions = positions;
}

bool object_reader_knows_positions(const ObjectReader *reader)
{
    Format format = reader->reader->layout.format;
    return !reader->slice || format == FORMAT_PARQUET || format == FORMAT_ORC;
}

/* What a reader holds is held about once more as output. */
static bool borrow(void *data, size_t bytes, GError **error)
{
    ObjectReader *reader = data;
    return bytes <= reader->share || budget_borrow(&reader->resources->loans, &reader->loan,
                                                   2 * (bytes - reader->share), reader->cancel, error);
}

static ReaderRequest make_request(ObjectReader *reader, const ObjectPart *part, const Cancel *cancel)
{
    const ReadSpec *spec = reader->spec;
    uint64_t memory = reader->resources->memory;
    ReaderRequest request = reader_request(&reader->options, cancel);
    request.start = part->slice * part->slice_bytes;
    if (part->slice_bytes && request.start + part->slice_bytes < part->entry->object.size)
        request.end = request.start + part->slice_bytes;
    request.numbers = part->numbers;
    request.memory = part->memory / 2;
    request.max_record = MIN(LIMIT_RECORD, memory / 8);
    request.allowance = (Allowance){part->paced ? NULL : borrow, reader};
    request.max_block = MIN(LIMIT_BLOCK, memory / 4);
    request.data = reader;
    request.wanted = spec->settings->select || reader->query ? is_selected : NULL;
    request.tested = reader->query && reader->query->predicate_count && !part->every_row ? is_tested : NULL;
    request.may_match = may_match;
    request.fixed_type = fixed_type;
    request.reject = spec->settings->max_bad_rows ? reject : NULL;
    if (part->borrowed && part->borrowed->headerless) {
        request.headerless = true;
        request.width = part->borrowed->names.count;
    } else if (reader->settings->columns) {
        request.width = g_strv_length(reader->settings->columns);
    }
    return request;
}

static bool add_fields(ObjectReader *reader, const Schema *names, GError **error)
{
    const Schema *own = &reader->reader->schema;
    if (own->count == reader->fields.count)
        return true;
    if (!resources_check_width(reader->resources, own->count, error))
        return read_spec_blame(reader->spec, reader->entry, error);
    for (size_t i = reader->fields.count; i < own->count; i++)
        schema_add(&reader->fields, (names ? names : own)->fields[i].name, type_copy(&own->fields[i].type));
    if (reader->spec->fixed.count)
        coercion_add_fields(&reader->coercion);
    return true;
}

ObjectReader *object_reader_open(Resources *resources, const ReadSpec *spec, const ObjectPart *part,
                                 const Cancel *cancel, GError **error)
{
    const Snapshot *snapshot = spec->snapshot;
    const TableSettings *own = read_spec_settings(spec, part->entry);
    g_autoptr(ObjectReader) reader = g_new(ObjectReader, 1);
    *reader = (ObjectReader){resources,
                             spec,
                             part->entry,
                             .spelling = own->spelling,
                             .settings = own,
                             .options = read_spec_options(spec, own),
                             .slice = part->slice,
                             .numbers = part->numbers,
                             .cancel = cancel,
                             .rejects.most = spec->settings->max_bad_rows,
                             .query = spec->settings->max_bad_rows ? NULL : part->query,
                             .share = part->memory / 2};
    ReaderRequest request = make_request(reader, part, cancel);
    reader->input = input_open(snapshot->store, &part->entry->object, part->memory / 2, cancel, error);
    if (reader->input && resources->remote)
        reader->input =
            download_open(resources->cache, &part->entry->version, reader->input, part->keep_download);
    if (reader->input)
        reader->reader = snapshot_open(snapshot, part->entry, reader->input, &request, error);
    if (!reader->reader) {
        read_spec_blame(spec, part->entry, error);
        return NULL;
    }
    const ObjectLayout *layout = &reader->reader->layout;
    reader->spelling.comma_decimals = profile_comma_decimals(layout);
    reader->coercion = (Coercion){spec, &reader->reader->schema, &reader->fields, &reader->spelling,
                                  .rejects = &reader->rejects};
    const Schema *names = part->borrowed ? &part->borrowed->names : part->lent;
    bool borrows = names && layout->format == FORMAT_CSV && !layout->header &&
                   names->count == reader->reader->schema.count;
    return add_fields(reader, borrows ? names : NULL, error) ? g_steal_pointer(&reader) : NULL;
}

bool object_reader_next(ObjectReader *reader, Batch *batch, GError **error)
{
    for (;;) {
        if (!reader_next(reader->reader, batch, error))
            return read_spec_blame(reader->spec, reader->entry, error);
        if (!add_fields(reader, NULL, error))
            return false;
        if (batch->lines)
            number_rows(reader, batch);
        if (!batch->rows || !reader->spec->fixed.count)
            return true;
        if (!coercion_apply(&reader->coercion, batch, error))
            return read_spec_blame(reader->spec, reader->entry, error);
        if (batch->rows)
            return true;
    }
}

void object_reader_close(ObjectReader *reader)
{
    coercion_clear(&reader->coercion);
    g_clear_pointer(&reader->reader, reader_close);
    g_clear_pointer(&reader->input, input_close);
    schema_clear(&reader->fields);
    g_free(reader->targets);
    buffer_clear(&reader->rejects.lines);
    buffer_clear(&reader->rejected_lines);
    buffer_clear(&reader->positions);
    /* Or this thread's arena would keep the pages, while the next reader fills another. */
    if (reader->loan.unlimited)
        malloc_trim(0);
    budget_repay(&reader->resources->loans, &reader->loan);
    g_free(reader);
}
