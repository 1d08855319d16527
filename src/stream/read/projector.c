/* Mapping and normalizing columns. */
#include "stream/read/projector.h"

#include "base/number.h"
#include "base/text.h"
#include "model/numbers.h"

#define SAMPLED "that rests on a sample; read the whole file, or run lakemount scan"

struct Projector {
    const Shape *shape;
    Filter filter;
    const ObjectReader *reader;
    const ObjectProfile *profile;
    bool loosely;
    size_t field_count; /* that have been mapped */
    int *targets;
    bool *untouched; /* for each field: the object's profile shows it to be canonical */
    Cell *constants;
    Cell *twins; /* the same, with the partition's values for data columns that stand in for its keys */
    Column *columns;
    Arena constant_text, text;
    Buffer cells;
    int row_column;       /* of _row, or -1 */
    uint64_t rows_before; /* in earlier slices, where the reader doesn't count them */
    Buffer row_cells;
};

static bool find_modified(Projector *projector, GError **error)
{
    const ObjectReader *reader = projector->reader;
    size_t column = shape_provenance(projector->shape, ORIGIN_MODIFIED);
    if (!projector->filter.query->needed[column] || shape_is_constant(projector->shape, column))
        return true;
    g_auto(Object) object = object_copy(&reader->entry->object);
    if (!store_stat(reader->spec->snapshot->store, &object, reader->cancel, error))
        return false;
    projector->constants[column] = shape_time_cell(&object, &projector->constant_text);
    return true;
}

static bool find_rows_before(Projector *projector, GError **error)
{
    const GArray *before = projector->profile ? projector->profile->slice_rows : NULL;
    size_t slice = projector->reader->slice;
    if (object_reader_knows_positions(projector->reader))
        return true;
    if (!before || slice > before->len)
        return projector->row_column < 0 ||
               fail(error, ERROR_FAILED,
                    "a slice's rows can't be numbered until those before it are counted");
    projector->rows_before = g_array_index(before, uint64_t, slice - 1);
    return true;
}

Projector *projector_new(const Query *query, RowMask mask, const ObjectReader *reader,
                         const ObjectProfile *profile, bool loosely, GError **error)
{
    const Shape *shape = query->shape;
    size_t width = shape->all.count, row = shape_provenance(shape, ORIGIN_ROW);
    g_autoptr(Projector) projector = g_new(Projector, 1);
    *projector = (Projector){.shape = shape,
                             .filter = {.query = query, .mask = mask},
                             .reader = reader,
                             .profile = profile,
                             .loosely = loosely,
                             .row_column = query->needed[row] ? (int)row : -1,
                             .constants = g_new(Cell, width + 1),
                             .columns = g_new(Column, width + 1)};
    if (!find_rows_before(projector, error) || !shape_check_fields(shape, &reader->fields, error) ||
        !shape_object_cells(shape, reader->entry, &projector->constant_text, projector->constants, error))
        return NULL;
    if (!find_modified(projector, error))
        return NULL;
    projector->twins = g_memdup2(projector->constants, width * sizeof(Cell));
    /* A data column that stands in for a partition key has its own values. */
    for (size_t i = 0; i < width; i++)
        if (shape->columns[i].data >= 0)
            projector->constants[i] = cell_null();
    return g_steal_pointer(&projector);
}

void projector_free(Projector *projector)
{
    g_free(projector->targets);
    g_free(projector->untouched);
    g_free(projector->constants);
    g_free(projector->twins);
    g_free(projector->columns);
    arena_clear(&projector->constant_text);
    arena_clear(&projector->text);
    buffer_clear(&projector->cells);
    buffer_clear(&projector->row_cells);
    filter_clear(&projector->filter);
    g_free(projector);
}

static bool is_canonical(const Projector *projector, const ValueProfile *values, size_t column)
{
    Type type = shape_check_type(projector->shape, column);
    Spelling spelling = shape_spelling(projector->shape, column, projector->reader->settings,
                                       &projector->reader->reader->layout);
    return infer_is_canonical(values, &type, &spelling);
}

static void map_fields(Projector *projector)
{
    const Shape *shape = projector->shape;
    const Schema *fields = &projector->reader->fields;
    g_free(projector->targets);
    projector->targets = shape_targets(shape, fields, projector->loosely);
    projector->field_count = fields->count;

    /* A slice of JSON meets its keys in an order of its own, so this goes by column. */
    const ObjectProfile *profile = projector->profile;
    g_autofree bool *canonical = g_new0(bool, shape->schema.count + 1);
    g_autofree int *profile_targets = profile ? shape_targets(shape, &profile->fields, false) : NULL;
    for (size_t i = 0; profile && i < profile->fields.count; i++)
        if (profile_targets[i] >= 0)
            canonical[profile_targets[i]] =
                is_canonical(projector, &profile_field(profile, i)->values, (size_t)profile_targets[i]);
    projector->untouched = g_renew(bool, projector->untouched, fields->count + 1);
    for (size_t i = 0; i < fields->count; i++) {
        int target = projector->targets[i];
        projector->untouched[i] =
            target >= 0 && (canonical[target] || (shape->schema.fields[target].type.kind == TYPE_STRING &&
                                                  fields->fields[i].type.kind != TYPE_BINARY));
    }
}

static bool check_empty(const Projector *projector, const Batch *batch, size_t field, GError **error)
{
    for (size_t row = 0; row < batch->rows; row++)
        if (column_cell(&batch->columns[field], row)->length) {
            g_autofree char *place = batch_place(batch, row);
            return fail(error, ERROR_BAD_DATA, "%s: field %zu, '%s', is not in the schema (" SAMPLED ")",
                        place, field + 1, projector->reader->fields.fields[field].name);
        }
    return true;
}

static bool needs_conversion(const Projector *projector, const Batch *batch, const ValueProfile *seen,
                             size_t field)
{
    if (projector->untouched[field])
        return false;
    const Type *type = &projector->reader->fields.fields[field].type;
    ValueProfile values = {0};
    if (seen) {
        values = seen[field];
    } else if (type->kind == TYPE_NONE) {
        infer_add_text(&values, &batch->columns[field], batch->rows, &projector->reader->spelling);
    } else {
        infer_add_type(&values, type);
        infer_add_declared(&values, type->kind, &batch->columns[field], batch->rows);
    }
    return !is_canonical(projector, &values, (size_t)projector->targets[field]);
}

/* Numbers stay only in a column of their own kind, and only if nothing is to be done to them. */
static Column take_field(Projector *projector, const Batch *batch, size_t field, bool converts)
{
    TypeKind from = projector->reader->fields.fields[field].type.kind;
    bool stays = !converts && from == projector->shape->all.fields[projector->targets[field]].type.kind;
    return projector->reader->numbers && type_may_be_number(from) && !stays
               ? column_text(&batch->columns[field], batch->rows, &projector->text)
               : batch->columns[field];
}

static bool refuse_value(const Projector *projector, const Batch *batch, size_t field, size_t row,
                         GError **error)
{
    const Cell *cell = column_cell(&projector->columns[projector->targets[field]], row);
    const Field *column = &projector->shape->schema.fields[projector->targets[field]];
    g_autofree char *place = batch_place(batch, row);
    g_autofree char *value = text_excerpt(cell->data, cell->length);
    return fail(error, ERROR_BAD_DATA, "%s: column %s is %s, which can't hold '%s' (%s)", place, column->name,
                type_kind_name(column->type.kind), value,
                projector->profile ? "declare another type with the column setting" : SAMPLED);
}

static bool convert(Projector *projector, const Batch *batch, size_t field, Cell *cells, GError **error)
{
    size_t column = (size_t)projector->targets[field];
    TypeKind from = projector->reader->fields.fields[field].type.kind;
    Type to = shape_check_type(projector->shape, column);
    Spelling spelling = shape_spelling(projector->shape, column, projector->reader->settings,
                                       &projector->reader->reader->layout);
    /* Declared text never becomes anything else by itself, and nothing changes its kind but by widening. */
    bool widens = from == to.kind || (type_is_number(from) && type_is_number(to.kind)) ||
                  (from == TYPE_DATE && to.kind == TYPE_TIMESTAMP) ||
                  (from == TYPE_BINARY && to.kind == TYPE_STRING);
    for (size_t row = 0; row < batch->rows; row++) {
        const Cell *cell = column_cell(&projector->columns[column], row);
        bool fits = widens ? value_convert(cell, from, &to, &projector->text, &cells[row])
                           : (from != TYPE_STRING || cell_is_null(cell)) &&
                                 value_normalize(cell, &spelling, &to, &projector->text, &cells[row]);
        if (!fits)
            return refuse_value(projector, batch, field, row, error);
    }
    return true;
}

/* A sample may have left out a partition column because a data column seemed always to agree with it. */
static bool check_twins(const Projector *projector, size_t rows, GError **error)
{
    const Shape *shape = projector->shape;
    const Partition *partition = projector->reader->entry->partition;
    for (size_t i = 0; i < shape->schema.count; i++) {
        const Cell *twin = &projector->twins[i];
        if (shape->columns[i].data < 0 || shape->columns[i].key < 0 || cell_is_null(twin))
            continue;
        g_autofree char *value = g_strndup(twin->data, twin->length);
        if (!column_holds(&projector->columns[i], rows, value))
            return fail(error, ERROR_BAD_DATA,
                        "column %s differs from the partition %s, which has no column (" SAMPLED ")",
                        shape->schema.fields[i].name, partition->path);
    }
    return true;
}

static Column number_rows(Projector *projector, const Batch *batch)
{
    Cell *cells = (Cell *)buffer_reserve(&projector->row_cells, batch->rows * sizeof *cells);
    for (size_t row = 0; row < batch->rows; row++) {
        char *start = arena_reserve(&projector->text, NUMBER_TEXT_MAX);
        char *end = number_format_int(start, (int64_t)batch_position(batch, row) + 1);
        arena_commit(&projector->text, end);
        cells[row] = cell_span(start, end, CELL_CSV_PLAIN);
    }
    return (Column){cells, .stride = 1};
}

bool projector_run(Projector *projector, const Batch *in, const ValueProfile *seen, Batch *out,
                   GError **error)
{
    size_t width = projector->shape->schema.count;
    if (!projector->targets || projector->field_count != projector->reader->fields.count)
        map_fields(projector);
    arena_reset(&projector->text);
    for (size_t i = 0; i < projector->shape->all.count; i++)
        projector->columns[i] = (Column){&projector->constants[i], .stride = 0};

    bool in_place = true;
    Cell *spare = NULL;
    for (size_t i = 0; i < in->width; i++) {
        int target = projector->targets[i];
        in_place &= target == (int)i;
        if (target == TARGET_UNKNOWN && !check_empty(projector, in, i, error))
            return false;
        if (target < 0 || !projector->filter.query->needed[target])
            continue;
        bool converts = needs_conversion(projector, in, seen, i);
        projector->columns[target] = take_field(projector, in, i, converts);
        if (!converts)
            continue;
        if (!spare)
            spare = (Cell *)buffer_reserve(&projector->cells, (in->width - i) * in->rows * sizeof *spare);
        if (!convert(projector, in, i, spare, error))
            return false;
        projector->columns[target] = (Column){spare, .stride = 1};
        spare += in->rows;
    }
    if (projector->loosely && !check_twins(projector, in->rows, error))
        return false;
    *out = *in;
    out->first_row += projector->rows_before;
    if (projector->row_column >= 0)
        projector->columns[projector->row_column] = number_rows(projector, out);
    out->width = width;
    out->columns = projector->columns;
    if (!in_place || spare)
        out->csv_rows = NULL;
    return filter_apply(&projector->filter, out, error);
}
