/* Telling the input's format, and delimited text. */
#include "write/ingest/records.h"

#include "base/text.h"
#include "format/formats.h"

#define DETECT_BYTES (64 * KIB)

bool records_check_settings(const TableSettings *settings, GError **error)
{
    static const char *const obeyed[] = {"format",  "select",     "delimiter", "record-delimiter", "header",
                                         "columns", "skip-lines", "trim",      "max-bad-rows",     NULL};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, settings->values);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);)
        if (!g_strv_contains(obeyed, key))
            return fail(error, ERROR_USAGE,
                        "ingest doesn't take the setting %s (give it to the mount that reads the table)",
                        (char *)key);
    Format format = settings->reader.format;
    if (settings->table_format || (format > FORMAT_JSON && format != FORMAT_TEXT))
        return fail(error, ERROR_USAGE, "ingest reads csv, json or text");
    if (format == FORMAT_TEXT ? settings->select != NULL : settings->reader.record_delimiter != NULL)
        return fail(error, ERROR_USAGE,
                    "record-delimiter goes with format=text, and select with the other formats");
    return true;
}

const char *records_extension(Format format)
{
    return format == FORMAT_CSV ? ".csv.gz" : format == FORMAT_JSON ? ".jsonl.gz" : ".txt.gz";
}

void records_clear(Records *records)
{
    buffer_clear(&records->object);
    buffer_clear(&records->rejects);
    g_free(records->first_cause);
}

void records_reject(Records *records, const char *cause, const char *start, const char *end)
{
    if (!records->rejected++) {
        g_autofree char *excerpt = text_excerpt(start, (size_t)(end - start) - (end[-1] == '\n'));
        /* With `select`, a record may hold what is meant to stay out of the lake, and so out of the log. */
        records->first_cause =
            records->settings->select ? g_strdup(cause) : g_strdup_printf("%s: %s", cause, excerpt);
    }
    buffer_append(&records->rejects, start, (size_t)(end - start));
    if (end[-1] != '\n' && !records->settings->reader.record_delimiter)
        buffer_append_byte(&records->rejects, '\n');
}

bool records_should_wait(const Records *records, const char *start, const char *end)
{
    return records->state == INPUT_GOES_ON && (size_t)(end - start) < records->longest;
}

const char *records_reject_line(Records *records, const char *cause, const char *start, const char *end)
{
    const char *line_end = memchr(start, '\n', (size_t)(end - start));
    if (!line_end && records_should_wait(records, start, end))
        return NULL;
    end = line_end ? line_end + 1 : end;
    records_reject(records, cause, start, end);
    return end;
}

static const char *convert_text(Records *records, const char *start, const char *end)
{
    const char *delimiter = records->settings->reader.record_delimiter ?: "\n";
    while (start < end) {
        const char *stop = memmem(start, (size_t)(end - start), delimiter, strlen(delimiter));
        if (!stop && records_should_wait(records, start, end))
            break;
        const char *next = stop ? stop + strlen(delimiter) : end;
        size_t length = (size_t)((stop ? stop : end) - start);
        if (!stop && records->state != INPUT_ENDED) {
            records_reject(records, "it is unfinished", start, next);
        } else if (text_valid_prefix(start, length) != length) {
            records_reject(records, "it is not UTF-8", start, next);
        } else {
            buffer_append(&records->object, start, length);
            buffer_append_text(&records->object, delimiter);
            records->records++;
        }
        start = next;
    }
    return start;
}

/* The reader knows separators, titles and headers best. If even it can't tell, rows will be set aside. */
static void detect_csv(const Records *records, Framing *framing, const char *text, size_t length)
{
    ReaderOptions options = records->settings->reader;
    ReaderRequest request = reader_request(&options, NULL);
    const char *line_end = memrchr(text, '\n', text_valid_prefix(text, MIN(length, DETECT_BYTES)));
    g_autoptr(Input) input = input_of_bytes(text, line_end ? (size_t)(line_end + 1 - text) : length);
    g_autoptr(Reader) reader = reader_open(input, &request, NULL);
    bool found = reader && reader->layout.format == FORMAT_CSV && *reader->layout.delimiter;
    g_strlcpy(framing->delimiter, found ? reader->layout.delimiter : options.delimiter ?: ",", sizeof framing->delimiter);
    framing->skip_lines = found ? reader->layout.skip_lines : options.skip_lines;
    framing->padded = found && reader->layout.quirks & QUIRK_PADDING;
    framing->header = options.header ? options.header == CHOICE_YES
                                     : !records->settings->columns && (!found || reader->layout.header);
}

/* False until there is enough to tell by. */
static bool detect(const Records *records, Framing *framing, const char *text, size_t length)
{
    size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0, first = mark;
    while (first < length && g_ascii_isspace(text[first]))
        first++;
    Format format = records->settings->reader.format;
    if (!format)
        format = json_recognize(text + mark, length - mark) ? FORMAT_JSON : FORMAT_CSV;
    if (format == FORMAT_CSV && !memchr(text + first, '\n', length - first) &&
        records_should_wait(records, text, text + length))
        return false;
    *framing = (Framing){.format = format, .head_length = (uint32_t)mark};
    if (format == FORMAT_CSV)
        detect_csv(records, framing, text, length);
    return true;
}

size_t records_convert(Records *records, Framing *framing, const char *text, size_t length)
{
    if (!framing->format && !detect(records, framing, text, length))
        return 0;
    const char *start = text + framing->head_length, *end = text + length;
    const char *stop = framing->format == FORMAT_CSV    ? records_convert_csv(records, framing, text, end)
                       : framing->format == FORMAT_JSON ? records_convert_json(records, start, end)
                                                        : convert_text(records, start, end);
    return (size_t)(stop - text);
}
