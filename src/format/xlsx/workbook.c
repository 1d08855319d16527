/* The small parts of a workbook (ECMA-376). Parts find each other through relationships, never by name. */
#include "format/xlsx/workbook.h"

#include "base/limits.h"
#include "base/text.h"

#define MOST_STYLES 1000000 /* Excel's own limit is 65,490 */

/* In place of a zip entry: the part is missing; nothing has that type or id, or the id is no worksheet's. */
enum { PART_MISSING = -1, PART_UNRELATED = -2 };

typedef struct {
    XmlPart xml;
    const char *folder;  /* that targets are relative to */
    GHashTable *entries; /* for `related`, by a relationship's id and by the last word of its type */
} Relationships;

static void note_relationship(XmlPart *part, const char *name, const char **attributes)
{
    Relationships *found = (Relationships *)part;
    const char *id = xml_attribute(attributes, "Id"), *type = xml_attribute(attributes, "Type");
    const char *target = xml_attribute(attributes, "Target");
    if (!g_str_equal(name, "Relationship") || !id || !type || !strchr(type, '/') || !target)
        return;
    if (g_hash_table_size(found->entries) > LIMIT_MEMBERS)
        xml_part_fail(part, ERROR_LIMIT, "it has more than the limit of %d parts", LIMIT_MEMBERS);
    g_autofree char *slashed = g_strdelimit(g_strdup(target), "\\", '/');
    g_autofree char *path = g_canonicalize_filename(slashed, found->folder);
    void *entry = GSIZE_TO_POINTER((size_t)(unzip_find(part->zip, path + 1) - PART_UNRELATED));
    type = strrchr(type, '/');
    g_hash_table_insert(found->entries, g_strdup(type), entry);
    g_hash_table_insert(found->entries, g_strdup(id), g_str_equal(type, "/worksheet") ? entry : NULL);
}

static int64_t related(GHashTable *entries, const char *key)
{
    return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(entries, key)) + PART_UNRELATED;
}

/* The relationships of the part with this name, or of the package for "". */
static GHashTable *read_relationships(Unzip *zip, const char *name, GError **error)
{
    static const XmlHandlers handlers = {note_relationship, NULL};
    int folder_length = strrchr(name, '/') ? (int)(strrchr(name, '/') + 1 - name) : 0;
    g_autofree char *folder = g_strdup_printf("/%.*s", folder_length, name);
    g_autofree char *path = g_strdup_printf("%s_rels/%s.rels", folder + 1, name + folder_length);
    g_autoptr(GHashTable) entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Relationships found = {.folder = folder, .entries = entries};
    int64_t entry = unzip_find(zip, path);
    return entry < 0 || xml_part_parse(&found.xml, zip, (size_t)entry, &handlers, error)
               ? g_steal_pointer(&entries)
               : NULL;
}

typedef struct {
    XmlPart xml;
    Workbook *workbook;
    GHashTable *relationships;
} SheetList;

static bool is_set(const char **attributes, const char *name)
{
    const char *value = xml_attribute(attributes, name) ?: "";
    return g_str_equal(value, "1") || g_str_equal(value, "true");
}

static void note_sheet(XmlPart *part, const char *name, const char **attributes)
{
    SheetList *list = (SheetList *)part;
    list->workbook->counts_from_1904 |= g_str_equal(name, "workbookPr") && is_set(attributes, "date1904");
    list->workbook->uncalculated |= g_str_equal(name, "calcPr") && is_set(attributes, "fullCalcOnLoad");
    const char *title = xml_attribute(attributes, "name"), *id = xml_attribute(attributes, "id");
    if (!g_str_equal(name, "sheet") || !title || !id || !*id)
        return;
    int64_t entry = related(list->relationships, id);
    g_autofree char *shown = text_printable(title, -1);
    if (entry == PART_MISSING || !g_hash_table_contains(list->relationships, id))
        xml_part_fail(part, ERROR_BAD_DATA, "the sheet %s is missing", shown);
    else if (list->workbook->sheets->len == LIMIT_MEMBERS)
        xml_part_fail(part, ERROR_LIMIT, "it has more than the limit of %d sheets", LIMIT_MEMBERS);
    else if (entry >= 0) /* or else it is a chart, a dialog or a macro */
        g_array_append_vals(list->workbook->sheets,
                            &(Member){.name = g_strdelimit(g_strndup(title, 255), "/", '_'),
                                      .size = unzip_entry(part->zip, (size_t)entry).size,
                                      .position = (uint64_t)entry},
                            1);
}

bool workbook_read(Workbook *workbook, Unzip *zip, GError **error)
{
    static const XmlHandlers handlers = {note_sheet, NULL};
    *workbook = (Workbook){.sheets = members_new()};
    g_autoptr(GHashTable) package = read_relationships(zip, "", error);
    if (!package)
        return false;
    int64_t entry = related(package, "/officeDocument");
    entry = entry < 0 ? unzip_find(zip, "xl/workbook.xml") : entry;
    g_autofree char *name =
        g_strdelimit(g_strdup(entry < 0 ? "" : unzip_entry(zip, (size_t)entry).name), "\\", '/');
    if (!g_str_has_suffix(name, ".xml") || g_str_has_prefix(name, "word/") || g_str_has_prefix(name, "ppt/"))
        return fail(error, ERROR_UNSUPPORTED,
                    "it is a zip file, but no workbook of this kind (save it as .xlsx)");
    g_autoptr(GHashTable) parts = read_relationships(zip, name, error);
    if (!parts)
        return false;
    workbook->strings = MAX(related(parts, "/sharedStrings"), -1);
    workbook->styles = MAX(related(parts, "/styles"), -1);
    SheetList list = {.workbook = workbook, .relationships = parts};
    return xml_part_parse(&list.xml, zip, (size_t)entry, &handlers, error);
}

void workbook_clear(Workbook *workbook)
{
    g_clear_pointer(&workbook->sheets, g_array_unref);
}

typedef struct {
    XmlPart xml;
    GHashTable *formats; /* from the id of each that the workbook defines, to what it shows */
    Buffer *shows;
    bool in_formats, in_styles; /* the same elements stand elsewhere too */
} StyleList;

static void note_style(XmlPart *part, const char *name, const char **attributes)
{
    StyleList *list = (StyleList *)part;
    list->in_formats |= g_str_equal(name, "numFmts");
    list->in_styles |= g_str_equal(name, "cellXfs");
    size_t id = g_ascii_strtoull(xml_attribute(attributes, "numFmtId") ?: "0", NULL, 10);
    void *shows;
    if (list->shows->length + g_hash_table_size(list->formats) > MOST_STYLES)
        xml_part_fail(part, ERROR_LIMIT, "it has more than the limit of %d styles", MOST_STYLES);
    else if (list->in_formats && g_str_equal(name, "numFmt"))
        g_hash_table_insert(
            list->formats, GSIZE_TO_POINTER(id),
            GSIZE_TO_POINTER(format_code_shows(xml_attribute(attributes, "formatCode") ?: "")));
    else if (list->in_styles && g_str_equal(name, "xf"))
        buffer_append_byte(list->shows, (char)(g_hash_table_lookup_extended(
                                                   list->formats, GSIZE_TO_POINTER(id), NULL, &shows)
                                                   ? GPOINTER_TO_SIZE(shows)
                                                   : built_in_format_shows(id)));
}

static void end_styles(XmlPart *part, const char *name)
{
    StyleList *list = (StyleList *)part;
    list->in_formats &= !g_str_equal(name, "numFmts");
    list->in_styles &= !g_str_equal(name, "cellXfs");
}

bool workbook_read_styles(const Workbook *workbook, Unzip *zip, Buffer *shows, GError **error)
{
    static const XmlHandlers handlers = {note_style, end_styles};
    g_autoptr(GHashTable) formats = g_hash_table_new(NULL, NULL);
    StyleList list = {.formats = formats, .shows = shows};
    return workbook->styles < 0 || xml_part_parse(&list.xml, zip, (size_t)workbook->styles, &handlers, error);
}

typedef struct {
    XmlPart xml;
    bool found;
} ValueSearch;

static void find_value(XmlPart *part, const char *name, G_GNUC_UNUSED const char **attributes)
{
    if (g_str_equal(name, "v") || g_str_equal(name, "is") || g_str_equal(name, "f")) {
        ((ValueSearch *)part)->found = part->ended = true;
        xml_part_pause(part);
    }
}

bool workbook_list(Input *input, GArray *sheets, GError **error)
{
    static const XmlHandlers handlers = {find_value, NULL};
    g_autoptr(Unzip) zip = archive_open_zip(input, error);
    g_auto(Workbook) workbook = {0};
    if (!zip || !workbook_read(&workbook, zip, error))
        return fail_in(error, "xlsx");
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < workbook.sheets->len; i++) {
        Member sheet = g_array_index(workbook.sheets, Member, i);
        ValueSearch search = {0};
        if (!g_hash_table_add(taken, GSIZE_TO_POINTER(sheet.position)))
            return fail(error, ERROR_BAD_DATA, "xlsx: two sheets have the same cells");
        if (!xml_part_parse(&search.xml, zip, sheet.position, &handlers, error))
            return fail_in(error, "xlsx");
        sheet.name = g_strdup(sheet.name);
        sheet.size = search.found ? sheet.size : 0;
        g_array_append_val(sheets, sheet);
    }
    return true;
}
