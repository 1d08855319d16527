/* JSON records: lines, an array, pretty-printed or joined. They come out one to a line. */
#include "base/json.h"
#include "model/name.h"
#include "model/nested.h"
#include "write/ingest/records.h"

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* Past the brace that closes the object; or else NULL, and `broken` if none ever will. */
static const char *find_end(const char *start, const char *end, bool *broken)
{
    size_t depth = 0;
    bool in_string = false;
    char last = '['; /* outside strings, and not a space */
    for (const char *p = start; p < end && !*broken; p++) {
        if (in_string) {
            *broken = is_line_end(*p);
            in_string = *p != '"';
            p += *p == '\\' && p + 1 < end && !is_line_end(p[1]);
        } else if (!g_ascii_isspace(*p)) {
            *broken = *p == '{' && last != '[' && last != ',' && last != ':' && is_line_end(p[-1]);
            in_string = *p == '"';
            depth += *p == '{' || *p == '[';
            if ((*p == '}' || *p == ']') && --depth == 0)
                return p + 1;
            last = *p;
        }
    }
    return NULL;
}

/* Whoever prints an object on several lines indents its inside, so the next record is on the first line that
 * opens an object and is indented no more than the broken one. */
static const char *find_next_record(const char *start, const char *end, size_t indent)
{
    for (const char *p = start; p < end; p++) {
        size_t spaces = is_line_end(*p) ? strspn(p + 1, " \t") : SIZE_MAX;
        if (spaces <= indent && p + 1 + spaces < end && p[1 + spaces] == '{')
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

static bool take_record(Records *records, const char *start, const char *end)
{
    size_t from = records->object.length;
    if (!json_compact(start, (size_t)(end - start), &records->object))
        return false;
    if (records->settings->select)
        keep_selected(records, from);
    buffer_append_byte(&records->object, '\n');
    records->records++;
    return true;
}

/* Returns what follows the object at `brace`, or NULL if it has to wait. `start` is before its indent. */
static const char *take_object(Records *records, Framing *framing, const char *start, const char *brace,
                               const char *end)
{
    bool broken = false;
    const char *closed = find_end(brace, end, &broken);
    if (closed && take_record(records, brace, closed))
        return closed;
    bool wait = records_should_wait(records, start, end);
    if (!closed && !broken && wait)
        return NULL;
    const char *next = find_next_record(brace, closed ?: end, (size_t)(brace - start)) ?: closed;
    if (!next && wait)
        return NULL;
    if (!next && records->state == INPUT_GOES_ON)
        return records_reject_line(records, framing, "it is too long", start, end);
    next = next ?: end;
    while (next < end && is_line_end(*next))
        next++;
    records_reject(records, "it is not valid JSON", start, next);
    return next;
}

/* A bracket that opens an array of records, as opposed to a line that is some other array. */
static bool opens_records(const char *bracket, const char *end)
{
    const char *inside = bracket + 1 + strspn(bracket + 1, " \t\r\n");
    return inside < end && (*inside == '{' || *inside == ']');
}

const char *records_convert_json(Records *records, Framing *framing, const char *start, const char *end)
{
    for (const char *next; start < end; start = next) {
        const char *first = start + strspn(start, " \t");
        first += records_bom_length(first, (size_t)(end - first));
        if (first == end || (*first == '[' && first + 1 + strspn(first + 1, " \t\r\n") == end))
            next = records_should_wait(records, start, end) ? NULL : end;
        else if (*first == '{')
            next = take_object(records, framing, start, first, end);
        else if (is_line_end(*first) || *first == ',' || *first == ']' ||
                 (*first == '[' && opens_records(first, end)))
            next = first + 1;
        else
            next = records_reject_line(records, framing, "it is not a JSON object", start, end);
        if (!next)
            break;
        if (framing->skipping)
            return next;
    }
    return start;
}
