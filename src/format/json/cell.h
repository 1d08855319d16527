/* JSON values as cells, and the columns that JSONPaths take from a record. New text goes into the arena. */
#pragma once

#include "format/json/path.h"
#include "format/reader.h"

/* Scans the next value. The text must be followed by BUFFER_SLACK readable bytes, since it is borrowed. */
bool json_cell_scan(JsonScanner *scanner, Arena *arena, Cell *cell);

typedef struct {
    JsonPath *paths;
    size_t count;
    Buffer matches;
} PathColumns;

/* Parses the options' paths, and appends a field for each. Clear the result even after a failure. */
bool path_columns_open(PathColumns *columns, const ReaderOptions *options, Schema *schema, GError **error);
void path_columns_clear(PathColumns *columns);

/* One cell for each path, from a checked value. A path with [*] gives an array of what it selects; one that
 * selects nothing gives NULL. */
void path_columns_fill(PathColumns *columns, const char *text, size_t length, Arena *arena, Cell *cells);
