/* JSON records: lines, an array, pretty-printed or joined. They come out one to a line. */
#include "base/json.h"
#include "model/name.h"
#include "model/nested.h"
#include "write/ingest/records.h"

/* Past the brace that closes the object; or the start of a line that shows it never will; or NULL. */
static const char *find_end(const char *start, const char *end)
{
    size_t depth = 0;
    bool in_string = false;
    for (const char *p = start; p < end; p++) {
        /* A string holds no line break, and whoever prints an object on several lines indents its inside. */
        if (*p == '\n' && (in_string || (p + 1 < end && p[1] == '{')))
            return p + 1;
        if (in_string && *p == '\\' && p + 1 < end && p[1] != '\n')
            p++;
        else if (*p == '"')
            in_string = !in_string;
        else if (!in_string && (*p == '{' || *p == '['))
            depth++;
        else if (!in_string && (*p == '}' || *p == ']') && --depth == 0)
            return p + 1;
    }
    return NULL;
}

static void keep_selected(Records *records, size_t from)
{
    Buffer *out = &records->object;
    g_autoptr(Json) record = json_parse(out->data + from, out->length - from, NULL);
    out->length = from + 1;
    for (size_t i = 0; record && i < record->count; i++) {
        if (!name_listed(records->settings->select, record->items[i].key))
            continue;
        buffer_append_text(out, out->length > from + 1 ? "," : "");
        nested_append_key(out, record->items[i].key, record->items[i].key_length);
        json_append(out, &record->items[i]);
    }
    buffer_append_byte(out, '}');
}

static void take_record(Records *records, const char *start, const char *end)
{
    size_t from = records->object.length;
    if (!json_compact(start, (size_t)(end - start), &records->object)) {
        records_reject(records, "it is not valid JSON", start, end);
        return;
    }
    if (records->settings->select)
        keep_selected(records, from);
    buffer_append_byte(&records->object, '\n');
    records->records++;
}

const char *records_convert_json(Records *records, const char *start, const char *end)
{
    while (start < end) {
        const char *next = start + 1, *inside = next;
        while (*start == '[' && inside < end && g_ascii_isspace(*inside))
            inside++;
        if (*start == '{' || (*start == '[' && inside == end)) {
            next = *start == '{' ? find_end(start, end) : NULL;
            if (!next && records_should_wait(records, start, end))
                break;
            take_record(records, start, next = next ? next : end);
        } else if (!g_ascii_isspace(*start) && *start != ',' && *start != ']' &&
                   !(*start == '[' && (*inside == '{' || *inside == ']'))) {
            if (!(next = records_reject_line(records, "it is not a JSON object", start, end)))
                break;
        }
        start = next;
    }
    return start;
}
