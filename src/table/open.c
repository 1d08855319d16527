/* Choosing what opens an object, and refusing Iceberg's data files where their metadata is out of sight. */
#include "table/open.h"

#include "table/producers/rows.h"

/* Only Iceberg's Java library names itself in a file. The others are known by their names and field ids. */
static bool is_of_iceberg(const Reader *reader, const char *key)
{
    return reader->of_iceberg ||
           (reader->schema.count && reader->schema.fields[0].id != FIELD_NO_ID &&
            g_regex_match_simple("(^|/)\\d{5}-\\d+-" UUID_PATTERN "[^/]*$", key, G_REGEX_RAW, 0));
}

/* Settings that take the stored text apart win over the producer's own way. */
static bool is_read_as_stored(const Producer *producer, const ReaderOptions *options)
{
    if (!producer_rewrites(producer) || options->format == FORMAT_TEXT || options->format == FORMAT_DOCUMENT)
        return true;
    if (producer->log)
        return options->format != FORMAT_AUTO || options->delimiter || options->item_names;
    bool outer = producer->outer_paths && options->record_path;
    for (size_t i = 0; producer->outer_paths && i < options->path_count; i++)
        outer |= inspector_has(options->paths[i].path, producer->outer_paths);
    return outer;
}

static Reader *open_object(const Producer *producer, const Object *object, Input *input,
                           const ReaderRequest *request, GError **error)
{
    if (is_read_as_stored(producer, request->options))
        return reader_open(input, request, error);
    ReaderRequest text = *request;
    text.numbers = false;
    return producer->log      ? access_log_open(input, &text, producer->log, error)
           : producer->unwrap ? envelope_reader_open(input, &text, producer->unwrap, error)
                              : producer->open(input, object, &text, error);
}

Reader *snapshot_open(const Snapshot *snapshot, const TableObject *entry, Input *input,
                      const ReaderRequest *request, GError **error)
{
    if (snapshot->class && snapshot->class->open)
        return snapshot->class->open(snapshot, entry, input, request, error);
    g_autoptr(Reader) reader = open_object(snapshot->producer, &entry->object, input, request, error);
    if (!reader || request->options->format != FORMAT_AUTO || !is_of_iceberg(reader, entry->object.key))
        return g_steal_pointer(&reader);
    return fail_null(
        error, ERROR_UNSUPPORTED,
        "it is a data file of an Iceberg table, whose metadata alone tells which files and rows are live "
        "(see the iceberg-metadata setting; format = %s reads all the files as they are)",
        format_name(reader->layout.format));
}
