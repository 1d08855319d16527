/* report.txt: what was detected, each guess, and what went wrong. It opens even when nothing else does. */
#include "base/text.h"
#include "codec/archive/archive.h"
#include "schema/columns.h"
#include "tree/node.h"

#define MOST_LINES 50 /* in a section that has one for each object */

static void append_line(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void append_line(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = text_printable_format(format, arguments);
    va_end(arguments);
    g_string_append_printf(out, "%s\n", line);
}

static void append_section(GString *out, const char *title, const GPtrArray *lines, size_t most)
{
    if (!lines || !lines->len)
        return;
    g_string_append_printf(out, "\n%s\n", title);
    for (size_t i = 0; i < MIN(lines->len, most); i++)
        append_line(out, "  %s", (char *)lines->pdata[i]);
    if (lines->len > most)
        append_line(out, "  and %zu more", lines->len - most);
}

static GPtrArray *new_lines(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static void copy_lines(GPtrArray *lines, const GPtrArray *more)
{
    for (size_t i = 0; more && i < more->len; i++)
        g_ptr_array_add(lines, g_strdup(more->pdata[i]));
}

static char *describe_layout(const ObjectLayout *layout)
{
    if (g_str_equal(layout->compression, SHEET_PACKING))
        return g_strconcat(SHEET_PACKING ", ", layout->header ? "with a header" : "no header", NULL);
    GString *text = g_string_new(format_name(layout->format));
    if (*layout->compression)
        g_string_append_printf(text, ", %s", layout->compression);
    if (layout->format == FORMAT_CSV)
        g_string_append_printf(text, ", separator '%s', %s", layout->delimiter,
                               layout->header ? "with a header" : "no header");
    if (layout->quirks & (QUIRK_CRLF | QUIRK_BARE_CR))
        g_string_append(text, layout->quirks & QUIRK_CRLF ? ", CRLF line ends" : ", CR line ends");
    if (layout->quirks & QUIRK_PADDING)
        g_string_append(text, ", padded");
    return g_string_free(text, FALSE);
}

static void append_layouts(GString *out, const View *view)
{
    g_autoptr(GPtrArray) layouts = new_lines();
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < view->object_count; i++) {
        g_autofree char *layout = view->objects[i].known
                                      ? describe_layout(view->objects[i].layout)
                                      : g_strdup(view->objects[i].problem ? "broken" : "not read yet");
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, layout));
        g_hash_table_insert(counts, layout, GSIZE_TO_POINTER(count + 1));
        if (!count)
            g_ptr_array_add(layouts, g_steal_pointer(&layout));
    }
    g_autoptr(GPtrArray) lines = new_lines();
    for (size_t i = 0; i < layouts->len; i++)
        g_ptr_array_add(lines,
                        g_strdup_printf("%zu: %s",
                                        GPOINTER_TO_SIZE(g_hash_table_lookup(counts, layouts->pdata[i])),
                                        (char *)layouts->pdata[i]));
    if (view->snapshot->objects->len > view->object_count)
        g_ptr_array_add(lines, g_strdup_printf("%zu: skipped (see files.csv)",
                                               view->snapshot->objects->len - view->object_count));
    if (!view->snapshot->complete)
        g_ptr_array_add(lines, g_strdup("and more that are not listed yet"));
    append_section(out, "Objects", lines, SIZE_MAX);
}

static void append_columns(GString *out, const View *view)
{
    g_autoptr(GPtrArray) lines = new_lines();
    for (size_t i = 0; i < view->schema.count; i++) {
        g_autofree char *type = type_name(&view->schema.fields[i].type);
        g_ptr_array_add(lines, g_strdup_printf("%s: %s%s", view->schema.fields[i].name, type,
                                               view->columns[i].partition_key           ? ", from the path"
                                               : view->columns[i].origin == ORIGIN_NAME ? ", from the name"
                                                                                        : ""));
    }
    append_section(out, "Columns", lines, SIZE_MAX);
}

static void add_object_notes(GPtrArray *notes, const View *view)
{
    uint64_t blank = 0, rejected = 0;
    g_autoptr(GPtrArray) own = new_lines();
    for (const ViewObject *object = view->objects; object < view->objects + view->object_count; object++) {
        blank += object->layout->blank_rows;
        rejected += object->rejected;
        for (size_t i = 0; object->notes && i < object->notes->len; i++)
            g_ptr_array_add(
                own, g_strdup_printf("%s: %s", object->entry->object.key, (char *)object->notes->pdata[i]));
    }
    if (blank)
        g_ptr_array_add(notes, g_strdup_printf("Blank rows skipped: %" G_GUINT64_FORMAT ".", blank));
    if (rejected)
        g_ptr_array_add(
            notes, g_strdup_printf("Bad rows set aside in rejects.jsonl: %" G_GUINT64_FORMAT ".", rejected));
    if (own->len > MOST_LINES) {
        size_t more = own->len - MOST_LINES;
        g_ptr_array_set_size(own, MOST_LINES);
        g_ptr_array_add(own, g_strdup_printf("and %zu more notes on objects", more));
    }
    copy_lines(notes, own);
}

static void append_problems(GString *out, const View *view, const GError *failure)
{
    g_autoptr(GPtrArray) lines = new_lines();
    failure = view ? view->problem : failure;
    if (failure)
        g_ptr_array_add(lines, g_strdup(failure->message));
    for (size_t i = 0; view && i < view->object_count; i++)
        if (view->objects[i].problem &&
            (!failure || strcmp(view->objects[i].problem->message, failure->message) != 0))
            g_ptr_array_add(lines, g_strdup(view->objects[i].problem->message));
    append_section(out, "Errors", lines, MOST_LINES);
}

/* Without those that only repeat the error above. */
static void append_failures(GString *out, Tree *tree, const char *directory, const GError *shown)
{
    g_autoptr(GPtrArray) lines = tree_failures(tree, directory);
    for (unsigned i = lines->len; shown && i--;)
        if (g_str_has_suffix(lines->pdata[i], shown->message))
            g_ptr_array_remove_index(lines, i);
    append_section(out, "Files that failed when they were last opened", lines, MOST_LINES);
}

static void append_summary(GString *out, const View *view)
{
    append_line(out, "Format: %s", view->format ? format_name(view->format) : "unknown");
    if (view->snapshot->metadata)
        append_line(out, "Metadata: %s", view->snapshot->metadata);
    if (view->exact && !view->problem)
        append_line(out, "Rows: %" G_GINT64_FORMAT, view->rows);
    else if (!view->problem)
        append_line(out, "The schema rests on part of the table; lakemount scan makes it exact.");
}

bool generate_report(Tree *tree, const TreeNode *node, GString *out, const Cancel *cancel, GError **error)
{
    CatalogTable *table = node->scope.table;
    g_autoptr(GError) failure = node->problem ? g_error_copy(node->problem) : NULL;
    g_autoptr(View) view =
        failure ? NULL
                : tree_settled_view(tree, &node->scope,
                                    (ViewOptions){.depth = VIEW_SCHEMA, .no_rows = true, .tolerant = true},
                                    cancel, &failure);
    g_autoptr(GPtrArray) guesses = catalog_notes(tree->catalog, table, cancel, NULL);
    if (!cancel_check(cancel, error))
        return false;
    g_autofree char *url = store_url(tree->store, &(Object){.key = (char *)table->directory});
    append_line(out, "%s, from %s", node->directory, url);
    if (view)
        append_summary(out, view);
    append_problems(out, view, failure);
    append_failures(out, tree, node->directory, view ? view->problem : failure);

    g_autoptr(GPtrArray) notes = new_lines();
    copy_lines(notes, guesses);
    if (view) {
        append_layouts(out, view);
        append_columns(out, view);
        copy_lines(notes, view->snapshot->notes);
        copy_lines(notes, view->notes);
        g_ptr_array_extend_and_steal(notes, view_explain_strings(view));
        add_object_notes(notes, view);
    }
    append_section(out, "Notes", notes, SIZE_MAX);
    g_autoptr(GPtrArray) history = catalog_history(tree->catalog, table);
    append_section(out, "History", history, SIZE_MAX);
    return true;
}

/* Returns how many tables have not been read whole. What can't be listed is among the notes already. */
static size_t count_unread(Catalog *catalog, size_t *all, const Cancel *cancel)
{
    size_t unread = 0;
    g_autoptr(GPtrArray) schemas = catalog_schemas(catalog, cancel, NULL);
    for (size_t i = 0; schemas && i < schemas->len; i++) {
        g_autoptr(GPtrArray) names = catalog_tables(catalog, schemas->pdata[i], cancel, NULL);
        for (size_t j = 0; names && j < names->len; j++, ++*all) {
            CatalogTable *table =
                catalog_find_table(catalog, schemas->pdata[i], names->pdata[j], cancel, NULL);
            g_autofree char *stored = table ? catalog_load_columns(catalog, table) : NULL;
            g_autoptr(Columns) columns = columns_decode(stored);
            unread += !columns->exact;
        }
    }
    return unread;
}

bool generate_source_report(Tree *tree, const TreeNode *node G_GNUC_UNUSED, GString *out,
                            const Cancel *cancel, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GPtrArray) notes = catalog_notes(tree->catalog, NULL, cancel, &failure);
    size_t tables = 0, unread = notes ? count_unread(tree->catalog, &tables, cancel) : 0;
    if (!cancel_check(cancel, error))
        return false;
    append_line(out, "%s", store_info(tree->store)->url);
    if (unread)
        append_line(
            out,
            "%zu of %zu tables are yet unread, in whole or in part, and may fail; lakemount scan reads them.",
            unread, tables);
    append_problems(out, NULL, failure);
    append_section(out, "Guesses, and what is not mapped", notes, SIZE_MAX);
    if (notes && !notes->len && !unread)
        append_line(out, "Everything is mapped.");
    append_failures(out, tree, "", NULL);
    return true;
}
