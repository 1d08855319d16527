/* From a sheet's XML to lines of CSV.
 *
 * XML leaves out empty cells, and CSV needs rows of one width. So the first rows are held until they have
 * shown which columns are in use. */
#include "format/xlsx/sheet.h"

#include "base/number.h"
#include "base/text.h"
#include "codec/archive/limits.h"
#include "format/xlsx/strings.h"
#include "format/xlsx/workbook.h"

#include <inttypes.h>

#define HELD_ROWS 1000
#define HELD_BYTES (256 * KIB)
#define GIVEN_BYTES (64 * KIB) /* at a time, roughly */
#define SPARE_COLUMNS 64    /* that a longer sheet gets if it claims them: many claim all that have a style */
#define MOST_ROWS (4 << 20) /* four times as many as Excel has */

/* Precedes the text of a row with values, which has a comma after each cell from column A on. */
typedef struct {
    uint64_t number;
    size_t length;
    uint32_t first, end; /* its columns with values, counted from 0 */
} HeldRow;

typedef struct {
    XmlPart xml;
    SheetPlace place;
    const ReaderRequest *request;
    Unzip *zip;
    Workbook workbook;
    Buffer shows;
    SharedStrings *strings;
    uint32_t claimed_end; /* of the columns */
    bool in_data;
    /* The row and the cell at hand. */
    HeldRow row;
    struct {
        uint32_t next, column;
        char type; /* the first letter of its t, but f for str */
        size_t style;
        bool has_formula, phonetic;
    } cell;
    Buffer held;
    size_t held_count, held_length; /* of the whole rows in it */
    uint32_t left, right;           /* the columns that are given; settled once a line is */
    uint64_t lines, total;          /* given so far, and their bytes */
} Sheet;

/* The column of a reference such as AB12, counted from 1; 0 if it has none. */
static uint32_t column_of(const char *reference)
{
    uint32_t column = 0;
    for (; g_ascii_isalpha(*reference) && column <= LIMIT_COLUMNS; reference++)
        column = column * 26 + (*reference & 0x1f);
    return column;
}

static uint64_t count_of(const char *text, size_t length)
{
    int64_t count;
    return number_parse_int(text, length, &count) && count >= 0 ? (uint64_t)count : UINT64_MAX;
}

static void start_row(Sheet *sheet, const char **attributes)
{
    const char *given = xml_attribute(attributes, "r");
    uint64_t number = given ? count_of(given, strlen(given)) : sheet->row.number + 1;
    if (number <= sheet->row.number || number > MOST_ROWS)
        xml_part_fail(&sheet->xml, ERROR_BAD_DATA, "the row after row %" PRIu64 " has a wrong number",
                      sheet->row.number);
    sheet->held.length = sheet->held_length;
    sheet->row = (HeldRow){.number = number};
    sheet->cell.next = 0;
    buffer_append(&sheet->held, &sheet->row, sizeof sheet->row);
}

static void end_row(Sheet *sheet)
{
    if (sheet->row.end) {
        sheet->row.length = sheet->held.length - sheet->held_length - sizeof sheet->row;
        memcpy(sheet->held.data + sheet->held_length, &sheet->row, sizeof sheet->row);
        sheet->held_length = sheet->held.length;
        sheet->held_count++;
    }
    sheet->held.length = sheet->held_length;
    sheet->row.end = 0;
    if (sheet->held_length > HELD_BYTES)
        xml_part_pause(&sheet->xml);
}

static void start_cell(Sheet *sheet, const char **attributes)
{
    uint32_t next = sheet->cell.next, column = next + 1;
    memset(&sheet->cell, 0, sizeof sheet->cell);
    sheet->xml.text.length = 0;
    for (; *attributes; attributes += 2) {
        const char *name = attributes[0], *value = attributes[1];
        if (name[0] == 'r' && !name[1])
            column = column_of(value);
        else if (name[0] == 's' && !name[1])
            sheet->cell.style = count_of(value, strlen(value));
        else if (name[0] == 't' && !name[1])
            sheet->cell.type = (char)(value[0] == 's' && value[1] ? 'f' : value[0]);
    }
    if (column <= next || column > LIMIT_COLUMNS || sheet->held.length == sheet->held_length)
        xml_part_fail(&sheet->xml, ERROR_BAD_DATA, "a cell in row %" PRIu64 " is out of place",
                      sheet->row.number);
    sheet->cell.next = column;
    sheet->cell.column = column - 1;
}

static void put_fault(Buffer *out, uint32_t column, uint64_t row, const char *what, const char *remedy)
{
    char name[8], *start = name + sizeof name - 1;
    for (*start = 0, column++; column; column = (column - 1) / 26)
        *--start = (char)('A' + (column - 1) % 26);
    g_autofree char *cause = g_strdup_printf("cell %s%" PRIu64 " %s (%s, or see the max-bad-rows setting)",
                                             start, row, what, remedy);
    field_put_fault(out, cause);
}

/* False if the text is no value of the cell's type. */
static bool put_value(Sheet *sheet, char *text, size_t length)
{
    Buffer *out = &sheet->held;
    switch (sheet->cell.type) {
    case 's':
        if (!shared_strings_append(sheet->strings, count_of(text, length), out, &sheet->xml.fault))
            xml_part_pause(&sheet->xml);
        return true;
    case 'i':
    case 'f':
        field_put_text(out, text, length);
        return true;
    case 'b':
        buffer_append_text(out, *text == '1' || *text == 't' ? "true" : "false");
        return strchr("01tf", *text);
    case 'd':
        buffer_append(out, text, length);
        return strspn(text, "0123456789-:.+TZ") == length;
    case 'e': /* among errors, this one is how spreadsheets say NULL */
        buffer_append_text(out, "#N/A");
        return g_str_equal(text, "#N/A");
    default:
        return field_put_number(out, text, length,
                                sheet->cell.style < sheet->shows.length ? sheet->shows.data[sheet->cell.style]
                                                                        : 0,
                                sheet->workbook.counts_from_1904);
    }
}

static void end_cell(Sheet *sheet)
{
    Buffer *held = &sheet->held, *text = &sheet->xml.text;
    uint32_t column = sheet->cell.column;
    /* XlsxWriter, and so pandas, saves 0 for each formula. */
    bool unsaved =
        sheet->cell.has_formula && (text->length ? sheet->workbook.uncalculated && text->length == 1 &&
                                                       *text->data == '0' && sheet->cell.type != 'b'
                                                 : sheet->cell.type != 'f');
    if ((!text->length && !unsaved) || held->length == sheet->held_length || column < sheet->row.end)
        return;
    size_t before = held->length, start = before + (column - sheet->row.end);
    memset(buffer_reserve(held, start - before), ',', start - before);
    held->length = start;
    *buffer_reserve(text, 1) = 0;
    if (unsaved) {
        put_fault(held, column, sheet->row.number, "has a formula, but no saved value",
                  "save the workbook from a spreadsheet program");
    } else if (!put_value(sheet, text->data, text->length)) {
        g_autofree char *shown = text_excerpt(text->data, text->length);
        g_autofree char *what = g_strconcat("holds ", shown, NULL);
        held->length = start;
        put_fault(held, column, sheet->row.number, what, "mend it");
    }
    if (held->length == start) { /* an empty string */
        held->length = before;
        return;
    }
    buffer_append_byte(held, ',');
    sheet->row.first = sheet->row.end ? sheet->row.first : column;
    sheet->row.end = column + 1;
    if (held->length - sheet->held_length > sheet->request->max_record)
        xml_part_fail(&sheet->xml, ERROR_LIMIT, "row %" PRIu64 " is longer than the limit of %zu KiB",
                      sheet->row.number, sheet->request->max_record / KIB);
}

static void start_element(XmlPart *part, const char *name, const char **attributes)
{
    Sheet *sheet = (Sheet *)part;
    int letter = name[0] && name[1] ? 0 : name[0];
    if (!sheet->in_data) {
        const char *range = g_str_equal(name, "dimension") ? xml_attribute(attributes, "ref") : NULL;
        if (range && strchr(range, ':'))
            sheet->claimed_end = MIN(column_of(strchr(range, ':') + 1), LIMIT_COLUMNS);
        sheet->in_data = g_str_equal(name, "sheetData");
    } else if (letter == 'c') {
        start_cell(sheet, attributes);
    } else if (letter == 'v') {
        part->text.length = 0;
        part->collecting = true;
    } else if (letter == 'f') {
        sheet->cell.has_formula = true;
    } else if (g_str_equal(name, "row")) {
        start_row(sheet, attributes);
    } else if (g_str_equal(name, "is")) {
        part->text.length = 0;
        sheet->cell.type = 'i';
    } else {
        rich_text_enter(part, name, &sheet->cell.phonetic);
    }
}

static void end_element(XmlPart *part, const char *name)
{
    Sheet *sheet = (Sheet *)part;
    rich_text_leave(part, name, &sheet->cell.phonetic);
    if (!sheet->in_data || name[0] == 'v')
        return;
    if (name[0] == 'c' && !name[1])
        end_cell(sheet);
    else if (g_str_equal(name, "row"))
        end_row(sheet);
    else if (g_str_equal(name, "sheetData"))
        sheet->in_data = false;
}

static void settle_columns(Sheet *sheet)
{
    sheet->left = UINT32_MAX;
    HeldRow row;
    for (size_t at = 0; at < sheet->held_length; at += sizeof row + row.length) {
        memcpy(&row, sheet->held.data + at, sizeof row);
        sheet->left = MIN(sheet->left, row.first);
        sheet->right = MAX(sheet->right, row.end);
    }
    if (!sheet->xml.ended)
        sheet->right =
            CLAMP(sheet->claimed_end, sheet->right, MIN(sheet->right + SPARE_COLUMNS, LIMIT_COLUMNS));
}

static void repeat(Buffer *out, char byte, size_t count)
{
    memset(buffer_reserve(out, count), byte, count);
    out->length += count;
}

/* A row that doesn't fit is a fault in each column, so that it is never taken for a footer. */
static void put_line(Sheet *sheet, const HeldRow *row, const char *text, Buffer *out)
{
    repeat(out, '\n', row->number - 1 - sheet->lines);
    sheet->lines = row->number;
    if (row->first >= sheet->left && row->end <= sheet->right) {
        buffer_append(out, text + sheet->left, row->length - sheet->left);
        repeat(out, ',', sheet->right - row->end);
    } else {
        for (uint32_t column = sheet->left; column < sheet->right; column++) {
            put_fault(out, row->first < sheet->left ? row->first : row->end - 1, row->number,
                      "lies beside the columns of the rows above", "give its column a name");
            buffer_append_byte(out, ',');
        }
    }
    out->data[out->length - 1] = '\n';
}

/* Gives some of the held rows. */
static void put_lines(Sheet *sheet, Buffer *out)
{
    size_t at = 0, start = out->length;
    for (HeldRow row; at < sheet->held_length && out->length - start < GIVEN_BYTES;
         at += sizeof row + row.length) {
        memcpy(&row, sheet->held.data + at, sizeof row);
        put_line(sheet, &row, sheet->held.data + at + sizeof row, out);
    }
    if (at)
        memmove(sheet->held.data, sheet->held.data + at, sheet->held.length - at);
    sheet->held.length -= at;
    sheet->held_length -= at;
    sheet->total += out->length - start;
}

static bool needs_rows(const Sheet *sheet)
{
    return sheet->lines ? !sheet->held_length
                        : sheet->held_count < HELD_ROWS && sheet->held_length <= HELD_BYTES;
}

static bool next_text(void *data, Buffer *out, bool *ended, GError **error)
{
    Sheet *sheet = data;
    while (!sheet->xml.ended && needs_rows(sheet))
        if (!cancel_check(sheet->request->cancel, error) || !xml_part_step(&sheet->xml, error) ||
            (sheet->xml.ended && !shared_strings_finish(sheet->strings, error)))
            return false;
    if (!sheet->lines)
        settle_columns(sheet);
    put_lines(sheet, out);
    *ended = sheet->xml.ended && !sheet->held_length;
    return archive_check_limits(0, sheet->total, input_size(sheet->place.workbook), error);
}

static void close_sheet(void *state)
{
    Sheet *sheet = state;
    xml_part_clear(&sheet->xml);
    g_clear_pointer(&sheet->strings, shared_strings_free);
    g_clear_pointer(&sheet->zip, unzip_close);
    workbook_clear(&sheet->workbook);
    buffer_clear(&sheet->shows);
    buffer_clear(&sheet->held);
    g_free(sheet);
}

static bool start_sheet(Sheet *sheet, GError **error)
{
    static const XmlHandlers handlers = {start_element, end_element};
    const SheetPlace *place = &sheet->place;
    if (!(sheet->zip = unzip_open(place->workbook, error)) ||
        !workbook_read(&sheet->workbook, sheet->zip, error) ||
        !workbook_read_styles(&sheet->workbook, sheet->zip, &sheet->shows, error))
        return false;
    sheet->strings =
        shared_strings_new(place->workbook, sheet->workbook.strings, place->cache, sheet->request);
    return xml_part_open(&sheet->xml, sheet->zip, place->entry, &handlers, error);
}

/* A new sheet with the place and request of another. */
static void *open_like(void *data, GError **error)
{
    const Sheet *model = data;
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){.place = model->place, .request = model->request};
    if (!start_sheet(sheet, error))
        g_clear_pointer(&sheet, close_sheet);
    return sheet;
}

Source *sheet_source_open(const SheetPlace *place, const ReaderRequest *request, GError **error)
{
    TextGenerator text = {next_text, open_like(&(Sheet){.place = *place, .request = request}, error),
                          close_sheet};
    Source *source = text.data ? source_open_generated(text, request->max_record, error) : NULL;
    if (source) {
        source->allowance = request->allowance;
        source->restart = open_like;
    }
    return source;
}
