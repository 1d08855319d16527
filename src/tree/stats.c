/* stats.json and stats.txt: the summaries of a scope's objects added up, for programs and for people. */
#include "base/cjson.h"
#include "base/limits.h"
#include "base/text.h"
#include "output/stats/summary.h"
#include "tree/node.h"

#define COMMONEST_IN_JSON 10
#define COMMONEST_IN_TEXT 5

/* In cells of a terminal. */
#define LINE_WIDTH 79
#define LABEL_WIDTH 13
#define CONTENT_WIDTH (LINE_WIDTH - LABEL_WIDTH)
#define VALUE_WIDTH 41 /* enough for any decimal */
#define HISTOGRAM_WIDTH 48
#define BAR_WIDTH 20

static bool read_segment(Content *content, uint64_t *offset, Buffer *segment, const Cancel *cancel,
                         GError **error)
{
    uint64_t length;
    if (!content_read(content, *offset, &length, sizeof length, cancel, error))
        return false;
    *offset += sizeof length;
    segment->length = 0;
    length = MIN(length, content_size(content) - *offset);
    if (!content_read(content, *offset, buffer_reserve(segment, length), length, cancel, error))
        return false;
    segment->length = length;
    *offset += length;
    return true;
}

/* They may take the half of --memory that is for reading. The default has room for any table. */
static bool check_width(Tree *tree, const TreeNode *node, const Cancel *cancel, GError **error)
{
    size_t most = tree->options.memory / 2 / summary_writer.column_memory;
    if (most >= LIMIT_COLUMNS)
        return true;
    g_autoptr(View) view =
        tree_view(tree, &node->scope, (ViewOptions){.depth = VIEW_SCHEMA, .no_rows = true}, cancel, error);
    return view &&
           (view->schema.count <= most ||
            fail(error, ERROR_LIMIT,
                 "it has %zu columns, and --memory holds the statistics of %zu (raise that, or use select/)",
                 view->schema.count, most));
}

/* The result borrows the schema of `*view`. */
static Summary *summarize(Tree *tree, const TreeNode *node, View **view, const Cancel *cancel, GError **error)
{
    g_autoptr(Content) content =
        check_width(tree, node, cancel, error)
            ? engine_stream(tree->engine, &node->scope, &summary_writer, view, cancel, error)
            : NULL;
    if (!content)
        return NULL;
    g_autoptr(Summary) summary = summary_new(&(*view)->schema);
    g_auto(Buffer) segment = {0};
    for (uint64_t offset = 0; offset < content_size(content);)
        if (!cancel_check(cancel, error) || !read_segment(content, &offset, &segment, cancel, error) ||
            !summary_merge(summary, segment.data, segment.length, error))
            return NULL;
    return g_steal_pointer(&summary);
}

/* cJSON's own strings end at a NUL. */
static void add_text(cJSON *object, const char *key, const char *text, size_t length)
{
    g_auto(Buffer) quoted = {0};
    text_append_json(&quoted, text, length);
    buffer_append_byte(&quoted, '\0');
    cJSON_AddRawToObject(object, key, quoted.data);
}

static void add_bound(cJSON *field, const char *key, const char *cut_key, const ValueBound *bound)
{
    if (bound->key.length)
        add_text(field, key, bound->text.data, bound->text.length);
    else
        cJSON_AddNullToObject(field, key);
    if (bound->cut)
        cJSON_AddTrueToObject(field, cut_key);
}

static void add_commonest(cJSON *field, const DistinctValues *values)
{
    cJSON *list = cJSON_AddArrayToObject(field, "commonest");
    g_autoptr(GArray) commonest = distinct_commonest(values, COMMONEST_IN_JSON);
    for (size_t i = 0; i < commonest->len; i++) {
        const CountedValue *value = &g_array_index(commonest, CountedValue, i);
        cJSON *item = cJSON_CreateObject();
        add_text(item, "value", values->texts.data + value->offset, value->length);
        if (value->cut)
            cJSON_AddTrueToObject(item, "valueCut");
        cjson_add_integer(item, "count", (gint64)value->count);
        cJSON_AddBoolToObject(item, "countExact", !value->missed);
        cJSON_AddItemToArray(list, item);
    }
}

bool generate_stats_json(Tree *tree, const TreeNode *node, GString *out, const Cancel *cancel, GError **error)
{
    g_autoptr(View) view = NULL;
    g_autoptr(Summary) summary = summarize(tree, node, &view, cancel, error);
    if (!summary)
        return false;
    /* A field at a time: the tree of a wide table would take ten times the memory of its text. */
    g_string_append_printf(out, "{\n\t\"rows\":\t%" G_GUINT64_FORMAT ",\n\t\"fields\":\t[", summary->rows);
    for (size_t i = 0; i < view->schema.count; i++) {
        const ColumnSummary *column = &summary->columns[i];
        g_autofree char *type = type_name(&view->schema.fields[i].type);
        g_autoptr(cJSON) field = cJSON_CreateObject();
        cJSON_AddStringToObject(field, "name", view->schema.fields[i].name);
        cJSON_AddStringToObject(field, "dataType", type);
        cjson_add_integer(field, "nulls", (gint64)(summary->rows - column->values));
        add_bound(field, "min", "minCut", &column->least);
        add_bound(field, "max", "maxCut", &column->greatest);
        cjson_add_integer(field, "distinct", (gint64)summary_distinct(column));
        cJSON_AddBoolToObject(field, "distinctExact", distinct_is_exact(&column->distinct));
        add_commonest(field, &column->distinct);
        g_autofree char *text = cJSON_Print(field);
        g_autoptr(GString) indented = g_string_new(text);
        g_string_replace(indented, "\n", "\n\t\t", 0);
        g_string_append(g_string_append(out, i ? ", " : ""), indented->str);
    }
    g_string_append(out, "]\n}\n");
    return true;
}

static void append_repeated(GString *out, const char *text, size_t count)
{
    while (count--)
        g_string_append(out, text);
}

static void append_label(GString *out, const char *label)
{
    g_string_append_printf(out, "  %-*s", LABEL_WIDTH - 2, label);
}

static char *show_count(uint64_t count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

/* Only none is 0%, and only all is 100%. */
static char *show_share(uint64_t part, uint64_t whole)
{
    double percent = 100.0 * (double)part / (double)whole;
    return part == whole    ? g_strdup("100%")
           : percent < 0.1  ? g_strdup("<0.1%")
           : percent > 99.9 ? g_strdup(">99.9%")
                            : g_strdup_printf("%.1f%%", percent);
}

/* Safe on a terminal, and at most `width` wide. What would be invisible is in quotes. */
static char *show_text(const char *text, size_t length, bool cut, size_t width)
{
    g_autofree char *printable = text_printable(text, (gssize)length);
    const char *quote = !length || text[0] == ' ' || text[length - 1] == ' ' ? "\"" : "";
    g_autofree char *shown = g_strconcat(quote, printable, cut ? "" : quote, NULL);
    if (!cut && text_width(shown) <= width)
        return g_steal_pointer(&shown);
    return g_strdup_printf("%.*s…", (int)text_fit(shown, width - 1), shown);
}

static void append_heading(GString *out, const Field *field)
{
    g_autofree char *type = type_name(&field->type);
    size_t room = LINE_WIDTH - strlen(type) - 2;
    g_autofree char *name = show_text(field->name, strlen(field->name), false, room - 2);
    g_string_append_printf(out, "\n%s ", name);
    append_repeated(out, "─", room - text_width(name));
    g_string_append_printf(out, " %s\n", type);
}

static void append_counts(GString *out, const ColumnSummary *column, uint64_t rows)
{
    g_autofree char *nulls = show_count(rows - column->values);
    g_autofree char *share = show_share(rows - column->values, rows);
    append_label(out, "NULLs");
    if (column->values == rows)
        g_string_append(out, "none\n");
    else
        g_string_append_printf(out, "%s (%s)\n", nulls, share);
    if (!column->values)
        return;
    bool exact = distinct_is_exact(&column->distinct);
    uint64_t count = summary_distinct(column), unit = 1;
    while (!exact && count / unit >= 100)
        unit *= 10;
    g_autofree char *distinct = show_count(MIN((count + unit / 2) / unit * unit, column->values));
    append_label(out, "distinct");
    g_string_append_printf(out, "%s%s%s\n", exact ? "" : "about ", distinct,
                           exact && count > 1 && count == column->values ? ", and none repeats" : "");
}

static void append_range(GString *out, const ColumnSummary *column)
{
    const ValueBound *least = &column->least, *greatest = &column->greatest;
    g_autofree char *from = show_text(least->text.data, least->text.length, least->cut, CONTENT_WIDTH);
    g_autofree char *to = show_text(greatest->text.data, greatest->text.length, greatest->cut, CONTENT_WIDTH);
    bool one = summary_distinct(column) == 1, fits = text_width(from) + text_width(to) + 6 <= CONTENT_WIDTH;
    append_label(out, one ? "value" : fits ? "range" : "from");
    g_string_append(out, from);
    if (!one && !fits) {
        g_string_append_c(out, '\n');
        append_label(out, "to");
    }
    g_string_append_printf(out, "%s%s\n", !one && fits ? "  to  " : "", one ? "" : to);
}

/* A bar that holds anything is never blank, so that outliers show. */
static void append_histogram(GString *out, const Histogram *histogram)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t top = G_N_ELEMENTS(blocks) - 1;
    double bars[HISTOGRAM_WIDTH], highest = 0;
    size_t count = histogram_bars(histogram, bars, HISTOGRAM_WIDTH);
    if (count < 2)
        return;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, bars[i]);
    append_label(out, "histogram");
    for (size_t i = 0; i < count; i++)
        append_repeated(out, bars[i] > 0 ? blocks[(size_t)((double)top * bars[i] / highest + 0.5)] : " ",
                        HISTOGRAM_WIDTH / count);
    g_string_append_c(out, '\n');
}

/* Values that occur once are left out, unless the list then has all that there are. */
static void append_commonest(GString *out, const ColumnSummary *column, uint64_t rows)
{
    g_autoptr(GArray) commonest = distinct_commonest(&column->distinct, COMMONEST_IN_TEXT);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    const CountedValue *values = (const CountedValue *)(void *)commonest->data;
    uint64_t distinct = summary_distinct(column);
    size_t value_width = 0, count_width = 0, shown = 0;
    for (; shown < commonest->len && (values[shown].count > 1 || distinct <= COMMONEST_IN_TEXT); shown++) {
        const CountedValue *value = &values[shown];
        g_autofree char *count = show_count(value->count);
        g_ptr_array_add(cells, show_text(column->distinct.texts.data + value->offset, value->length,
                                         value->cut, VALUE_WIDTH));
        g_ptr_array_add(cells, g_strconcat(count, value->missed ? "+" : "", NULL));
        value_width = MAX(value_width, text_width(cells->pdata[2 * shown]));
        count_width = MAX(count_width, strlen(cells->pdata[2 * shown + 1]));
    }
    size_t taken = value_width + count_width + sizeof "  " + sizeof " >99.9% ";
    size_t room = taken < CONTENT_WIDTH ? MIN(CONTENT_WIDTH - taken, BAR_WIDTH) : 0;
    for (size_t i = 0; i < shown && distinct > 1; i++) {
        g_autofree char *share = show_share(values[i].count, rows);
        size_t bar = (size_t)((double)room * (double)values[i].count / (double)rows + 0.5);
        append_label(out, i ? "" : "commonest");
        g_string_append(out, cells->pdata[2 * i]);
        append_repeated(out, " ", value_width - text_width(cells->pdata[2 * i]));
        g_string_append_printf(out, "  %*s  %6s%s", (int)count_width, (char *)cells->pdata[2 * i + 1], share,
                               bar ? "  " : "");
        append_repeated(out, "■", bar);
        g_string_append_c(out, '\n');
    }
}

bool generate_stats_text(Tree *tree, const TreeNode *node, GString *out, const Cancel *cancel, GError **error)
{
    g_autoptr(View) view = NULL;
    g_autoptr(Summary) summary = summarize(tree, node, &view, cancel, error);
    if (!summary)
        return false;
    g_autofree char *path = show_text(node->directory, strlen(node->directory), false, LINE_WIDTH);
    g_autofree char *rows = show_count(summary->rows);
    g_autofree char *columns = show_count(view->schema.count);
    g_string_append_printf(out, "%s\n%s row%s, %s column%s\n", path, rows, summary->rows == 1 ? "" : "s",
                           columns, view->schema.count == 1 ? "" : "s");
    for (size_t i = 0; i < view->schema.count; i++) {
        const ColumnSummary *column = &summary->columns[i];
        append_heading(out, &view->schema.fields[i]);
        if (summary->rows)
            append_counts(out, column, summary->rows);
        if (!column->values)
            continue;
        append_range(out, column);
        append_histogram(out, &column->histogram);
        append_commonest(out, column, summary->rows);
    }
    return true;
}
