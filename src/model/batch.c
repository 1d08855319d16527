/* Constant cells, and places for messages. */
#include "model/batch.h"

const char cell_no_text[BUFFER_SLACK] = "";
const char cell_boolean_text[2][8 + BUFFER_SLACK] = {"false", "true"};

char *batch_place(const Batch *batch, size_t row)
{
    return batch->lines ? g_strdup_printf("line %" G_GUINT64_FORMAT, batch->lines[row])
                        : g_strdup_printf("row %" G_GUINT64_FORMAT, batch_position(batch, row) + 1);
}
