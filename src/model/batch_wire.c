/* A column is whether it is constant, and its cells. Each starts with a byte: the length of its text, or a
 * mark. A number's type is given where it differs from the last one's in the column. */
#include "model/batch_wire.h"

#include "model/numbers.h"

enum { MARK_TYPE = 0xfb, MARK_NARROW, MARK_WIDE, MARK_LENGTH, MARK_NULL };

#define MOST_BEFORE_TEXT 16

static void put_column(Buffer *out, const Column *column, size_t rows)
{
    size_t stride = column->stride, count = stride ? rows : 1, room = 1 + count * MOST_BEFORE_TEXT;
    const Cell *next = column->cells;
    for (size_t row = 0; row < count; row++, next += stride)
        room += cell_is_number(next) ? 0 : next->length;
    char *at = buffer_reserve(out, room);
    *at++ = (char)!stride;
    uint32_t type = 0;
    for (next = column->cells; count--; next += stride) {
        const Cell cell = *next;
        if (cell_is_number(&cell)) {
            int64_t value = cell_value(&cell);
            if (G_UNLIKELY(cell.flags != type)) {
                *at++ = (char)MARK_TYPE;
                at = mempcpy(at, &cell.flags, sizeof cell.flags);
                type = cell.flags;
            }
            bool narrow = value == (int32_t)value;
            *at++ = (char)(narrow ? MARK_NARROW : MARK_WIDE);
            memcpy(at, &value, sizeof value);
            at += narrow ? sizeof(int32_t) : sizeof value;
            continue;
        }
        *at++ = (char)(cell_is_null(&cell) ? MARK_NULL : cell.length < MARK_TYPE ? cell.length : MARK_LENGTH);
        if (cell.length >= MARK_TYPE)
            at = mempcpy(at, &cell.length, sizeof cell.length);
        at = copy_with_slack(at, cell.data, cell.length);
    }
    buffer_commit(out, at);
}

void batch_wire_put(Buffer *out, const Batch *batch, size_t width)
{
    BatchHeader header = {(uint32_t)batch->rows, 0};
    if (!batch->rows)
        return;
    buffer_append(out, &header, sizeof header);
    size_t start = out->length;
    for (size_t i = 0; i < width; i++)
        put_column(out, &batch->columns[i], batch->rows);
    header.size = out->length - start;
    memcpy(out->data + start - sizeof header, &header, sizeof header);
}

static const char *take_cells(const char *at, Cell *cell, const Cell *end)
{
    for (uint32_t type = 0; cell < end;) {
        uint32_t length = (uint8_t)*at++;
        int64_t value;
        memcpy(&value, at, sizeof value);
        if (length < MARK_TYPE) {
            *cell++ = (Cell){at, length, 0};
            at += length;
        } else if (length == MARK_NARROW || length == MARK_WIDE) {
            *cell++ = cell_number(length == MARK_WIDE ? value : (int32_t)value, type);
            at += length == MARK_WIDE ? sizeof value : sizeof(int32_t);
        } else if (length == MARK_NULL) {
            *cell++ = cell_null();
        } else if (length == MARK_LENGTH) {
            *cell++ = (Cell){at + sizeof length, (uint32_t)value, 0};
            at += sizeof length + (uint32_t)value;
        } else {
            type = (uint32_t)value;
            at += sizeof type;
        }
    }
    return at;
}

Batch batch_wire_take(const char *data, size_t rows, size_t width, Buffer *room)
{
    Column *columns = (Column *)buffer_reserve(room, width * (sizeof(Column) + rows * sizeof(Cell)));
    Cell *cells = (Cell *)(columns + width);
    for (size_t i = 0; rows && i < width; i++) {
        columns[i] = (Column){cells, .stride = !*data++};
        Cell *first = cells;
        cells += columns[i].stride ? rows : 1;
        data = take_cells(data, first, cells);
    }
    return (Batch){.rows = rows, .width = width, .columns = columns};
}
