/* Opening objects for a table. */
#include "stream/reading.h"

#include "base/text.h"
#include "model/name.h"
#include "stream/column_set.h"
#include "stream/fixing.h"

#include <malloc.h>

static void fix_types(Reading *reading, const Schema *schema)
{
    g_auto(GStrv) names = column_set_own_names(schema);
    for (size_t i = 0; i < schema->count; i++)
        if (schema->fields[i].type.kind != TYPE_NONE)
            schema_add(&reading->fixed, names[i], type_copy(&schema->fields[i].type));
}

Reading *reading_new(Engine *engine, Snapshot *snapshot, const TableSettings *settings)
{
    Reading *reading = g_new(Reading, 1);
    *reading = (Reading){engine,
                         snapshot_ref(snapshot),
                         settings,
                         settings->reader,
                         .fixed_types = g_hash_table_new(g_str_hash, g_str_equal),
                         .schemas = schema_pool_new()};
    reading->options.item_names = settings->columns;
    if (snapshot_has_log(snapshot)) {
        reading->options.format = FORMAT_AUTO;
    } else {
        reading->options.declared = snapshot->declared.count ? &snapshot->declared : NULL;
        fix_types(reading, &snapshot->declared);
        fix_types(reading, &snapshot->partition_keys);
    }
    fix_types(reading, &settings->fixed);
    for (size_t i = 0; i < reading->fixed.count; i++)
        g_hash_table_insert(reading->fixed_types, reading->fixed.fields[i].name,
                            &reading->fixed.fields[i].type);

    g_auto(Buffer) fields = {0};
    digest_add_number(&fields, PROFILE_GENERATION);
    digest_add(&fields, &settings->reading);
    digest_add_number(&fields, settings->max_bad_rows);
    for (char **name = settings->columns; name && *name; name++)
        digest_add_text(&fields, *name);
    digest_add_number(&fields, settings->columns ? g_strv_length(settings->columns) : 0);
    schema_digest(&reading->fixed, &fields);
    if (reading->options.declared)
        schema_digest(reading->options.declared, &fields);
    for (char **name = settings->select; name && *name; name++)
        digest_add_text(&fields, *name);
    if (settings->select)
        schema_digest(&snapshot->partition_keys, &fields);
    reading->digest = digest_of(&fields);
    return reading;
}

void reading_free(Reading *reading)
{
    g_hash_table_unref(reading->fixed_types);
    schema_pool_free(reading->schemas);
    schema_clear(&reading->fixed);
    snapshot_unref(reading->snapshot);
    g_free(reading);
}

Digest reading_version(const Reading *reading, const TableObject *entry)
{
    g_auto(Buffer) fields = {0};
    digest_add(&fields, &reading->digest);
    digest_add(&fields, &entry->version);
    digest_add_text(&fields, entry->partition->path);
    return digest_of(&fields);
}

bool reading_blame(const Reading *reading, const TableObject *entry, GError **error)
{
    return store_blame(reading->snapshot->store, &entry->object, error);
}

uint64_t object_part_size(const ObjectPart *part)
{
    uint64_t size = part->entry->object.size;
    return part->slice_bytes ? MIN(part->slice_bytes, size - part->slice * part->slice_bytes) : size;
}

char *batch_place(const Batch *batch, size_t row)
{
    return batch->lines ? g_strdup_printf("line %" G_GUINT64_FORMAT, batch->lines[row])
                        : g_strdup_printf("row %" G_GUINT64_FORMAT, batch->first_row + row + 1);
}

/* A field may get its column's name only with a _2 on it, so this errs towards reading. */
static bool is_selected(void *data, const Field *field)
{
    const ObjectReader *reader = data;
    g_autofree char *clean = name_clean(field->name);
    for (char **name = reader->reading->settings->select; *name; name++)
        if (strncmp(*name, clean, MIN(strlen(clean), LIMIT_NAME - 8)) == 0)
            return true;
    return snapshot_is_partitioned_by(reader->reading->snapshot, field->name);
}

bool object_reader_reject(void *data, uint64_t line, const char *cause, const char *text, size_t length)
{
    ObjectReader *reader = data;
    if (reader->rejected >= reader->reading->settings->max_bad_rows || reader->rejects.length > LIMIT_RECORD)
        return false;
    reader->rejected++;
    char start[48];
    buffer_append(&reader->rejects, start,
                  (size_t)g_snprintf(start, sizeof start, "\"line\":%" G_GUINT64_FORMAT ",\"cause\":", line));
    text_append_json(&reader->rejects, cause, strlen(cause));
    buffer_append_text(&reader->rejects, ",\"text\":");
    text_append_json(&reader->rejects, text, length);
    buffer_append_byte(&reader->rejects, '\n');
    return true;
}

/* What a reader holds is held about once more as output. */
static bool borrow(void *data, size_t bytes, GError **error)
{
    ObjectReader *reader = data;
    return bytes <= reader->share || budget_borrow(&reader->reading->engine->loans, &reader->loan,
                                                   2 * (bytes - reader->share), reader->cancel, error);
}

static ReaderRequest make_request(ObjectReader *reader, const ObjectPart *part, const Cancel *cancel)
{
    const Reading *reading = reader->reading;
    uint64_t memory = reading->engine->options.memory;
    ReaderRequest request = reader_request(&reading->options, cancel);
    request.start = part->slice * part->slice_bytes;
    if (part->slice_bytes && request.start + part->slice_bytes < part->entry->object.size)
        request.end = request.start + part->slice_bytes;
    request.memory = part->memory / 2;
    request.max_record = MIN(LIMIT_RECORD, memory / 8);
    request.allowance = (Allowance){part->paced ? NULL : borrow, reader};
    request.max_block = MIN(LIMIT_BLOCK, memory / 4);
    request.data = reader;
    request.wanted = reading->settings->select ? is_selected : NULL;
    request.reject = reading->settings->max_bad_rows ? object_reader_reject : NULL;
    if (part->borrowed && part->borrowed->headerless) {
        request.headerless = true;
        request.width = part->borrowed->names.count;
    } else if (reading->settings->columns) {
        request.width = g_strv_length(reading->settings->columns);
    }
    return request;
}

static void add_fields(ObjectReader *reader, const Schema *names)
{
    const Schema *own = &reader->reader->schema;
    if (own->count == reader->fields.count)
        return;
    for (size_t i = reader->fields.count; i < own->count; i++)
        schema_add(&reader->fields, (names ? names : own)->fields[i].name, type_copy(&own->fields[i].type));
    if (reader->fixing)
        fixing_add_fields(reader);
}

ObjectReader *object_reader_open(const Reading *reading, const ObjectPart *part, const Cancel *cancel,
                                 GError **error)
{
    const Snapshot *snapshot = reading->snapshot;
    g_autoptr(ObjectReader) reader = g_new(ObjectReader, 1);
    *reader = (ObjectReader){reading, part->entry, .spelling = reading->settings->spelling, .cancel = cancel,
                             .share = part->memory / 2};
    ReaderRequest request = make_request(reader, part, cancel);
    if ((reader->input = input_open(snapshot->store, &part->entry->object, part->memory / 2, cancel, error)))
        reader->reader = snapshot->class && snapshot->class->open
                             ? snapshot->class->open(snapshot, part->entry, reader->input, &request, error)
                             : reader_open(reader->input, &request, error);
    if (!reader->reader) {
        reading_blame(reading, part->entry, error);
        return NULL;
    }
    const ObjectLayout *layout = &reader->reader->layout;
    reader->spelling.comma_decimals = profile_comma_decimals(layout);
    reader->fixing = reading->fixed.count ? fixing_new() : NULL;
    const Schema *names = part->borrowed ? &part->borrowed->names : part->lent;
    bool borrows = names && layout->format == FORMAT_CSV && !layout->header &&
                   names->count == reader->reader->schema.count;
    add_fields(reader, borrows ? names : NULL);
    return g_steal_pointer(&reader);
}

bool object_reader_next(ObjectReader *reader, Batch *batch, GError **error)
{
    for (;;) {
        if (!reader_next(reader->reader, batch, error))
            return reading_blame(reader->reading, reader->entry, error);
        add_fields(reader, NULL);
        if (!batch->rows || !reader->fixing)
            return true;
        if (!fixing_apply(reader, batch, error))
            return reading_blame(reader->reading, reader->entry, error);
        if (batch->rows)
            return true;
    }
}

void object_reader_close(ObjectReader *reader)
{
    g_clear_pointer(&reader->fixing, fixing_free);
    g_clear_pointer(&reader->reader, reader_close);
    g_clear_pointer(&reader->input, input_close);
    schema_clear(&reader->fields);
    buffer_clear(&reader->rejects);
    /* Or this thread's arena would keep the pages, while the next reader fills another. */
    if (reader->loan.unlimited)
        malloc_trim(0);
    budget_repay(&reader->reading->engine->loans, &reader->loan);
    g_free(reader);
}
