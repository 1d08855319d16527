/* Making cells of JSON values, whether met in order or found by a path. */
#include "format/json/cell.h"

static Cell rewrite(Arena *arena, const char *text, size_t length, uint32_t flags)
{
    bool nested = flags == CELL_JSON_NESTED;
    char *start = arena_reserve(arena, nested ? 2 * length : length);
    char *end = nested ? json_copy_compact(start, text, length) : json_unescape(start, text, length);
    arena_commit(arena, end);
    return cell_span(start, end, flags);
}

bool json_cell_scan(JsonScanner *scanner, Arena *arena, Cell *cell)
{
    char first = json_scan_peek(scanner);
    const char *start = scanner->at;
    scanner->escaped = scanner->loose = false;
    if (!json_scan_value(scanner, LIMIT_NESTING))
        return false;
    size_t length = (size_t)(scanner->at - start);
    if (first == '"')
        *cell = scanner->escaped ? rewrite(arena, start + 1, length - 2, CELL_JSON_STRING)
                                 : cell_span(start + 1, scanner->at - 1, CELL_JSON_STRING);
    else if (first == '{' || first == '[')
        *cell = scanner->loose ? rewrite(arena, start, length, CELL_JSON_NESTED)
                               : cell_span(start, scanner->at, CELL_JSON_NESTED);
    else
        *cell =
            first == 'n' ? cell_null() : cell_span(start, scanner->at, CELL_JSON_LITERAL | CELL_CSV_PLAIN);
    return true;
}

bool path_columns_open(PathColumns *columns, const ReaderOptions *options, Schema *schema, GError **error)
{
    *columns = (PathColumns){.paths = g_new0(JsonPath, options->path_count), .count = options->path_count};
    for (size_t i = 0; i < columns->count; i++) {
        if (!json_path_parse(options->paths[i].path, &columns->paths[i], error))
            return false;
        schema_add(schema, options->paths[i].name, (Type){0});
    }
    return true;
}

void path_columns_clear(PathColumns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        json_path_clear(&columns->paths[i]);
    g_free(columns->paths);
    buffer_clear(&columns->matches);
}

/* Steps over one value, and appends a comma and the text of each match within it. */
static size_t collect(JsonScanner *scanner, const PathStep *steps, size_t count, Buffer *matches)
{
    char first = json_scan_peek(scanner);
    const char *start = scanner->at;
    if (!count || (first != '{' && first != '[')) {
        json_scan_value(scanner, LIMIT_NESTING + 1);
        if (count)
            return 0;
        buffer_append_byte(matches, ',');
        buffer_append(matches, start, (size_t)(scanner->at - start));
        return 1;
    }
    size_t found = 0;
    JsonItems items = json_scan_open(scanner);
    while (json_scan_item(scanner, &items) == JSON_ITEM) {
        if (json_path_selects(steps, &items))
            found += collect(scanner, steps + 1, count - 1, matches);
        else
            json_scan_value(scanner, LIMIT_NESTING);
    }
    return found;
}

static Cell select_cell(const JsonPath *path, JsonScanner scanner, Buffer *matches, Arena *arena)
{
    matches->length = 0;
    size_t found = collect(&scanner, path->steps, path->count, matches);
    if (!found)
        return cell_null();
    /* A key that is repeated matches twice, and then neither value is dropped. */
    if (path->plural || found > 1 || json_kind_of(matches->data[1]) >= JSON_ARRAY) {
        size_t single = !path->plural && found == 1;
        matches->data[0] = '[';
        buffer_append_byte(matches, ']');
        return rewrite(arena, matches->data + single, matches->length - 2 * single, CELL_JSON_NESTED);
    }
    scanner.at = arena_copy(arena, matches->data + 1, matches->length - 1);
    scanner.end = scanner.at + matches->length - 1;
    Cell cell = cell_null();
    json_cell_scan(&scanner, arena, &cell);
    return cell;
}

void path_columns_fill(PathColumns *columns, const char *text, size_t length, Arena *arena, Cell *cells)
{
    JsonScanner scanner = json_scanner(text, length);
    scanner.non_finite = true;
    for (size_t i = 0; i < columns->count; i++)
        cells[i] = select_cell(&columns->paths[i], scanner, &columns->matches, arena);
}
