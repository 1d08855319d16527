/* Checking values against fixed types. */
#include "stream/read/coercion.h"

#include "base/text.h"
#include "model/numbers.h"
#include "schema/column_set.h"

void coercion_clear(Coercion *coercion)
{
    buffer_clear(&coercion->fixed);
    buffer_clear(&coercion->columns);
    buffer_clear(&coercion->cells);
    buffer_clear(&coercion->lines);
    buffer_clear(&coercion->positions);
    arena_clear(&coercion->text);
}

static bool is_stored_as(const Type *stored, const Type *fixed)
{
    return stored->kind == fixed->kind && (fixed->kind != TYPE_DECIMAL || type_equal(stored, fixed));
}

void coercion_add_fields(Coercion *coercion)
{
    char *const *select = coercion->spec->settings->select;
    g_auto(GStrv) names = column_set_own_names(coercion->fields);
    for (size_t i = coercion->fixed.length; i < coercion->fields->count; i++) {
        const char *name = read_spec_column_name(coercion->spec, names[i], &coercion->fields->fields[i]);
        const Type *type = g_hash_table_lookup(coercion->spec->fixed_types, name);
        bool fixed =
            type && (!select || g_strv_contains((const char *const *)select, name) ||
                     snapshot_is_partitioned_by(coercion->spec->snapshot, coercion->fields->fields[i].name));
        buffer_append_byte(&coercion->fixed, fixed ? 1 : 0);
        Type *own = &coercion->fields->fields[i].type;
        if (fixed && own->kind != TYPE_NONE && !is_stored_as(own, type))
            coercion->quirks |= QUIRK_RETYPED;
        /* Nested values stay as they are stored: an export has them as JSON text, whatever their shape. */
        if (fixed && (own->kind != TYPE_JSON || type->kind != TYPE_JSON)) {
            uint8_t duration = own->duration; /* a count stays one in any type */
            type_clear(own);
            *own = type_copy(type);
            own->duration = duration;
        }
    }
}

static bool is_canonical(Coercion *coercion, const Batch *batch, size_t field)
{
    const Type *from = &coercion->stored->fields[field].type, *to = &coercion->fields->fields[field].type;
    if (!coercion->fixed.data[field])
        return true;
    if (from->kind != TYPE_NONE)
        return is_stored_as(from, to);
    ValueProfile values = {0};
    if (to->kind != TYPE_STRING)
        infer_add_text(&values, &batch->columns[field], batch->rows, coercion->spelling);
    if (type_is_number(to->kind) && values.seen & VALUE_EITHER_POINT)
        coercion->quirks |= QUIRK_DOUBTFUL_POINT;
    return infer_is_canonical(&values, to, coercion->spelling);
}

static char *describe_misfit(const Field *field, const Cell *cell)
{
    TypeKind kind = field->type.kind;
    g_autofree char *value = text_excerpt(cell->data, cell->length);
    g_autofree char *type = type_name(&field->type);
    const char *setting = type_is_number(kind)                          ? "decimal-mark or "
                          : kind == TYPE_TIMESTAMPTZ                    ? "date-format, time-zone or "
                          : kind == TYPE_DATE || kind == TYPE_TIMESTAMP ? "date-format or "
                                                                        : "";
    return g_strdup_printf(
        "column '%s' is declared %s, which can't hold '%s' (change the type, or set %smax-bad-rows)",
        field->name, type, value, setting);
}

static bool reject_row(Coercion *coercion, const Batch *batch, size_t row, size_t field, GError **error)
{
    g_autofree char *cause =
        describe_misfit(&coercion->fields->fields[field], column_cell(&batch->columns[field], row));
    if (rejects_add_row(coercion->rejects, batch, row, cause))
        return true;
    g_autofree char *place = batch_place(batch, row);
    return fail(error, ERROR_BAD_DATA, "%s: %s", place, cause);
}

/* The first field that doesn't fit, or the width. */
static size_t convert_row(Coercion *coercion, const Batch *batch, size_t row, const bool *canonical,
                          Cell *out)
{
    Spelling spelling = *coercion->spelling;
    spelling.declared = true;
    for (size_t i = 0; i < batch->width; i++) {
        const Cell *cell = column_cell(&batch->columns[i], row);
        TypeKind from = coercion->stored->fields[i].type.kind;
        const Type *to = &coercion->fields->fields[i].type;
        if (canonical[i])
            out[i] = *cell;
        else if (!(from == TYPE_NONE ? value_normalize(cell, &spelling, to, &coercion->text, &out[i])
                                     : value_convert(cell, from, to, &coercion->text, &out[i])))
            return i;
    }
    return batch->width;
}

bool coercion_apply(Coercion *coercion, Batch *batch, GError **error)
{
    g_autofree bool *canonical = g_new(bool, batch->width);
    bool all = true;
    for (size_t i = 0; i < batch->width; i++)
        all &= canonical[i] = is_canonical(coercion, batch, i);
    if (all)
        return true;

    arena_reset(&coercion->text);
    *batch = batch_text(batch, &coercion->text);
    Cell *cells = (Cell *)buffer_reserve(&coercion->cells, batch->rows * batch->width * sizeof *cells);
    uint64_t *lines = (uint64_t *)buffer_reserve(&coercion->lines, batch->rows * sizeof *lines);
    uint64_t *positions = (uint64_t *)buffer_reserve(&coercion->positions, batch->rows * sizeof *positions);
    size_t kept = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        size_t misfit = convert_row(coercion, batch, row, canonical, cells + kept * batch->width);
        positions[kept] = batch_position(batch, row);
        if (misfit == batch->width)
            lines[kept++] = batch->lines ? batch->lines[row] : 0;
        else if (!reject_row(coercion, batch, row, misfit, error))
            return false;
    }
    Column *columns = (Column *)buffer_reserve(&coercion->columns, batch->width * sizeof *columns);
    for (size_t i = 0; i < batch->width; i++)
        columns[i] = (Column){cells + i, .stride = batch->width};
    *batch = (Batch){kept,
                     batch->width,
                     columns,
                     batch->lines ? lines : NULL,
                     .first_row = batch->first_row,
                     .positions = kept < batch->rows || batch->positions ? positions : NULL};
    return true;
}
