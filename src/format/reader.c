/* What all readers share. */
#include "format/reader.h"

ReaderRequest reader_request(const ReaderOptions *options, const Cancel *cancel)
{
    static const ReaderOptions defaults;
    return (ReaderRequest){.options = options ? options : &defaults,
                           .memory = 32 * MIB,
                           .max_record = LIMIT_RECORD,
                           .max_block = LIMIT_BLOCK,
                           .cancel = cancel};
}

void reader_close(Reader *reader)
{
    schema_clear(&reader->schema);
    g_clear_pointer(&reader->notes, g_ptr_array_unref);
    reader->class->close(reader);
}

void reader_note(Reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!reader->notes)
        reader->notes = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(reader->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void reader_take_notes(Reader *reader, Reader *inner)
{
    g_autoptr(GPtrArray) notes = g_steal_pointer(&inner->notes);
    for (size_t i = 0; notes && i < notes->len; i++)
        reader_note(reader, "%s", (const char *)notes->pdata[i]);
}

bool reader_pass_bad_row(G_GNUC_UNUSED void *data, G_GNUC_UNUSED uint64_t line,
                         G_GNUC_UNUSED const char *cause, G_GNUC_UNUSED const char *text,
                         G_GNUC_UNUSED size_t length)
{
    return true;
}
