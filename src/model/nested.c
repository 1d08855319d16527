/* Values as JSON text. */
#include "model/nested.h"

#include "base/text.h"

void nested_append_value(Buffer *out, TypeKind kind, const Cell *cell)
{
    if (cell_is_null(cell))
        buffer_append(out, "null", 4);
    else if (kind == TYPE_BOOLEAN || kind == TYPE_JSON ||
             (type_is_number(kind) && !nested_is_non_finite(cell)))
        buffer_append(out, cell->data, cell->length);
    else
        text_append_json(out, cell->data, cell->length);
}

void nested_append_key(Buffer *out, const char *key, size_t length)
{
    text_append_json(out, key, length);
    buffer_append_byte(out, ':');
}
