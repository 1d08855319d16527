/* The reader of ORC files: the stripes that start in its slice, and of those as many rows at a time as
 * every wanted column has ready. */
#include "base/text.h"
#include "format/formats.h"
#include "format/orc/statistics.h"
#include "format/orc/stripe.h"

/* Fewer rows at a time would cost more in calls than a wide table gains from the CPU's cache. */
#define FEWEST_GROUP_ROWS 64

typedef struct {
    Reader base;
    ReaderRequest request;
    OrcFile file;
    OrcContext context;
    OrcLoader loader;
    OrcColumn *columns; /* one for each type; NULL until the first batch */
    OrcColumn **fields; /* those of the schema */
    Column *batch_columns;
    Cell null;

    size_t next_stripe;
    uint64_t row, stripe_end; /* counted in the file */
    bool in_stripe;
} OrcReader;

static size_t first_stripe_from(const OrcReader *reader, uint64_t offset)
{
    size_t index = 0;
    while (index < reader->file.stripes->len && orc_file_stripe(&reader->file, index)->offset < offset)
        index++;
    return index;
}

static bool has_struct_root(const OrcReader *reader)
{
    return reader->file.types->kind == ORC_STRUCT;
}

/* Returns how many are wanted, at all depths. */
static size_t make_columns(OrcReader *reader)
{
    const Schema *schema = &reader->base.schema;
    const ReaderRequest *request = &reader->request;
    reader->columns = g_new0(OrcColumn, reader->file.type_count);
    reader->fields = g_new(OrcColumn *, schema->count);
    reader->batch_columns = g_new(Column, schema->count);
    for (size_t i = 0; i < reader->file.type_count; i++) {
        reader->columns[i].type = &reader->file.types[i];
        reader->columns[i].context = &reader->context;
    }
    OrcColumn *column = reader->columns;
    if (has_struct_root(reader))
        column++->wanted = true;
    size_t count = 0;
    for (size_t i = 0; i < schema->count; i++) {
        bool wanted = !request->wanted || request->wanted(request->data, &schema->fields[i]);
        reader->fields[i] = column;
        column->gives_numbers = request->numbers;
        for (OrcColumn *end = column + column->type->span; column < end; column++, count += wanted)
            column->wanted = wanted;
    }
    return count;
}

static void start_slice(OrcReader *reader)
{
    const ReaderRequest *request = &reader->request;
    size_t wanted = make_columns(reader);
    wanted = MAX(wanted, 1);
    reader->null = cell_null();
    reader->context =
        (OrcContext){.group_rows = MAX(batch_rows_for(wanted), FEWEST_GROUP_ROWS),
                     .budget = CLAMP(request->memory / 8 / wanted, KIB, BATCH_BYTES),
                     .max_record = request->max_record,
                     .max_block = request->max_block,
                     .allowance = request->allowance,
                     .max_used = request->memory + 2 * (request->max_block + request->max_record),
                     .julian = reader->file.julian ?: request->options->julian};
    reader->next_stripe = first_stripe_from(reader, request->start);
    reader->loader = (OrcLoader){.file = &reader->file,
                                 .columns = reader->columns,
                                 .context = &reader->context,
                                 .hold_limit = MIN(request->memory / 4, 8 * MIB),
                                 .end = first_stripe_from(reader, request->end ? request->end : UINT64_MAX)};
}

static bool fail_in_stripe(const OrcReader *reader, GError **error)
{
    return fail_in(error, "stripe %zu", reader->next_stripe);
}

static bool fail_in_field(const OrcReader *reader, size_t field, GError **error)
{
    g_autofree char *name = text_printable(reader->base.schema.fields[field].name, -1);
    return fail_in(error, "stripe %zu, column %s", reader->next_stripe, name);
}

static bool finish_stripe(OrcReader *reader, GError **error)
{
    reader->in_stripe = false;
    for (size_t i = 0; i < reader->base.schema.count; i++) {
        OrcColumn *field = reader->fields[i];
        for (size_t inner = 0; field->wanted && inner < field->type->span; inner++)
            if (!orc_column_finish(field + inner, error))
                return fail_in_field(reader, i, error);
    }
    return !has_struct_root(reader) || orc_column_finish(reader->columns, error) ||
           fail_in_stripe(reader, error);
}

/* Leaves the reader outside any stripe only at the end of the slice. */
static bool find_rows(OrcReader *reader, GError **error)
{
    if (reader->in_stripe && reader->row == reader->stripe_end && !finish_stripe(reader, error))
        return false;
    while (!reader->in_stripe && reader->next_stripe < reader->loader.end) {
        size_t index = reader->next_stripe++;
        const OrcStripe *stripe = orc_file_stripe(&reader->file, index);
        if (!stripe->rows || stripe->skipped)
            continue;
        if (!orc_loader_start(&reader->loader, index, error))
            return fail_in_stripe(reader, error);
        reader->columns->owed = stripe->rows;
        reader->row = stripe->first_row;
        reader->stripe_end = stripe->first_row + stripe->rows;
        reader->in_stripe = true;
    }
    return true;
}

/* The root struct itself can be NULL. Finds how many of the next rows are alike in that. */
static bool measure_root(OrcColumn *root, size_t *rows, bool *present, GError **error)
{
    if (root->row == root->rows && !orc_column_stage(root, error))
        return false;
    *rows = root->rows - root->row;
    if (root->values < root->rows) {
        const uint8_t *flags = root->present + root->row, *other = memchr(flags, !*flags, *rows);
        *present = *flags;
        *rows = other ? (size_t)(other - flags) : *rows;
    }
    return true;
}

static bool orc_reader_next(Reader *base, Batch *batch, GError **error)
{
    OrcReader *reader = (OrcReader *)base;
    if (!reader->columns) {
        start_slice(reader);
        if (!orc_rule_out_stripes(&reader->file, &base->schema, &reader->request, error))
            return false;
    }
    if (!cancel_check(reader->request.cancel, error) || !find_rows(reader, error))
        return false;
    if (!reader->in_stripe)
        return true;
    size_t width = base->schema.count;
    size_t rows = MIN(reader->stripe_end - reader->row, reader->context.group_rows);
    bool present = true;
    if (has_struct_root(reader) && !measure_root(reader->columns, &rows, &present, error))
        return fail_in_stripe(reader, error);
    for (size_t i = 0; i < width; i++) {
        OrcColumn *field = reader->fields[i];
        reader->batch_columns[i] = (Column){&reader->null, .stride = 0};
        if (!present || !field->wanted)
            continue;
        if (field->next == field->end && !orc_column_fill(field, error))
            return fail_in_field(reader, i, error);
        reader->batch_columns[i] = (Column){field->next, .stride = 1, .dictionary = field->dictionary_name};
        rows = MIN(rows, (size_t)(field->end - field->next));
    }
    for (size_t i = 0; i < width; i++)
        if (reader->batch_columns[i].stride)
            reader->fields[i]->next += rows;
    if (has_struct_root(reader))
        reader->columns->row += rows;
    *batch =
        (Batch){.rows = rows, .width = width, .columns = reader->batch_columns, .first_row = reader->row};
    reader->row += rows;
    return true;
}

static void orc_reader_close(Reader *base)
{
    OrcReader *reader = (OrcReader *)base;
    for (size_t i = 0; reader->columns && i < reader->file.type_count; i++)
        orc_column_clear(&reader->columns[i]);
    g_clear_pointer(&reader->context.clock, java_clock_free);
    orc_loader_clear(&reader->loader);
    orc_file_clear(&reader->file);
    g_free(reader->columns);
    g_free(reader->fields);
    g_free(reader->batch_columns);
    g_free(reader);
}

Reader *orc_reader_open(Input *input, const ReaderRequest *request, GError **error)
{
    static const ReaderClass class = {orc_reader_next, orc_reader_close};
    OrcReader *reader = g_new0(OrcReader, 1);
    reader->base = (Reader){.class = &class, .splittable = true};
    reader->request = *request;
    g_autoptr(Reader) base = &reader->base;
    if (!orc_file_open(&reader->file, input, request->max_block, error))
        return NULL;
    base->rows = (int64_t)reader->file.rows;
    orc_types_describe(reader->file.types, &base->schema);
    return g_steal_pointer(&base);
}
