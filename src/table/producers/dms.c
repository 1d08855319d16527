/* AWS Database Migration Service: a full load, and then changes, whose first field is I, U or D. Its settings
 * decide whether there are headers and whether the full load has that field too, and nothing records them. So
 * the first object of each kind settles that for all. */
#include "table/producers/rows.h"

#include "base/text.h"
#include "model/value.h"
#include "table/producers/records.h"

#define EXTENSION "\\.(csv|parquet)(\\.gz|\\.gzip)?$"
#define LOAD "(SEGMENT\\d+_)?LOAD[0-9A-F]{8}" EXTENSION
#define CHANGES "\\d{8}-\\d{9,10}" EXTENSION
#define OP_HEADER "Op"

/* What a head shows, as the bytes of an examination's result. */
typedef struct {
    uint32_t width; /* 0 if there is no such object, or it can't be read */
    char delimiter[8];
    bool parquet;
    bool op_header;    /* the first name is Op */
    bool ops, inserts; /* each row starts with I, U or D; each with I */
    bool words, typed; /* the first row has only words; a later one has a number or a date */
} DmsHead;

static bool is_op(const Cell *cell)
{
    return cell->length == 1 && *cell->data && strchr("IUD", *cell->data);
}

static void survey_rows(const Batch *batch, DmsHead *head)
{
    const Cell *first = column_cell(&batch->columns[0], 0);
    head->op_header =
        first->length == strlen(OP_HEADER) && memcmp(first->data, OP_HEADER, first->length) == 0;
    head->ops = head->inserts = head->words = true;
    for (size_t row = 0; row < batch->rows; row++) {
        const Cell *op = column_cell(&batch->columns[0], row);
        head->ops &= is_op(op) || (!row && head->op_header);
        head->inserts &= is_op(op) && *op->data == 'I';
        for (size_t i = 0; i < batch->width; i++) {
            const Cell *cell = column_cell(&batch->columns[i], row);
            bool typed = cell->length && value_looks_typed(cell->data, cell->length);
            head->words &= row || (cell->length && !typed);
            head->typed |= row && typed;
        }
    }
}

static GBytes *read_head(Input *input, G_GNUC_UNUSED const Object *object, GError **error)
{
    ReaderOptions options = {.header = CHOICE_NO,
                             .comment = "",
                             .has_skip_lines = true,
                             .has_skip_footer = true,
                             .replace_invalid = true};
    ReaderRequest request = reader_request(&options, NULL);
    request.reject = reader_pass_bad_row;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Reader) reader = reader_open(input, &request, &cause);
    Format format = reader && reader->schema.count ? reader->layout.format : FORMAT_AUTO;
    g_autofree DmsHead *head = g_new0(DmsHead, 1);
    Batch batch;
    if (format == FORMAT_PARQUET) {
        head->width = (uint32_t)reader->schema.count;
        head->parquet = true;
        head->ops = head->op_header = g_str_equal(reader->schema.fields[0].name, OP_HEADER);
    } else if (format == FORMAT_CSV && reader_next(reader, &batch, &cause) && batch.rows) {
        head->width = (uint32_t)batch.width;
        memcpy(head->delimiter, reader->layout.delimiter, sizeof head->delimiter);
        survey_rows(&batch, head);
    }
    if (!cause || error_is_content(cause))
        return g_bytes_new(head, sizeof *head);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

/* Of the first of the objects, if any; or of the last, if the first is archived. */
static bool examine(const Inspector *inspector, const GPtrArray *objects, DmsHead *head, GError **error)
{
    static const Examination examination = {"DMS head 1", read_head};
    *head = (DmsHead){0};
    if (!objects->len)
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) bytes = inspector_examine_one(inspector, &examination, objects->pdata[0], &cause);
    if (error_is(cause, ERROR_ARCHIVED))
        bytes = inspector_examine_one(inspector, &examination, objects->pdata[objects->len - 1], error);
    else if (cause)
        return fail_with(error, &cause);
    if (bytes && g_bytes_get_size(bytes) == sizeof *head)
        memcpy(head, g_bytes_get_data(bytes, NULL), sizeof *head);
    head->delimiter[sizeof head->delimiter - 1] = '\0';
    return bytes != NULL;
}

static bool is_root(const Inspector *inspector, const char *directory, const char *names, bool *found,
                    GError **error)
{
    *found = inspector_has(names, "^" LOAD) && inspector_has_only(names, "^(" LOAD "|" CHANGES ")");
    if (*found)
        return true;
    g_autoptr(GArray) level = inspector_objects(inspector, directory, error);
    if (!level)
        return false;
    g_auto(Delivery) delivery = delivery_of(inspector, directory, level);
    g_autoptr(GPtrArray) changes = delivery_match_data(&delivery, "^" CHANGES);
    DmsHead head;
    bool examined = examine(inspector, changes, &head, error);
    *found = head.ops && head.width > 1;
    return examined;
}

static void imply_columns(Delivery *delivery, uint32_t width)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t i = 1; i <= width; i++)
        g_string_append_printf(names, "%scolumn_%u", i > 1 ? "," : "", i);
    delivery_imply(delivery, "columns=%s", names->str);
}

/* `first` is the head of the changes if they have operations, and else of the full load. If it holds only
 * words, the user must say whether there is a header. */
static void imply_dialect(Delivery *delivery, const DmsHead *load, const DmsHead *first)
{
    delivery_imply_only_rows(delivery);
    delivery_imply(delivery, "trim=false");
    delivery_imply(delivery, "unescape=false");
    delivery_imply(delivery, "null=NULL");
    if (first->width > 1 && first->delimiter[0] && !first->delimiter[1])
        delivery_imply(delivery, "delimiter=\\x%02x", (unsigned char)first->delimiter[0]);
    bool header = first->ops ? first->op_header : first->words && first->typed;
    if (first->ops || first->typed || !first->words)
        delivery_imply(delivery, "header=%s", header ? "true" : "false");
    bool load_has_op = load->inserts && load->width == first->width && load->width > 1;
    if (!header)
        imply_columns(delivery, load->width ? load->width - load_has_op : first->width - 1);
}

static bool choose(Delivery *delivery, GError **error)
{
    g_autoptr(GPtrArray) loads = delivery_match_data(delivery, "(^|/)" LOAD),
                         changes = delivery_match_data(delivery, "(^|/)" CHANGES);
    DmsHead load, change;
    if (!examine(delivery->inspector, loads, &load, error) ||
        !examine(delivery->inspector, changes, &change, error))
        return false;
    /* A full load's first column may happen to hold U or D. */
    load.ops &= load.op_header || load.inserts;
    /* One that names its columns needs no help until changes come. Those may lack the operation, if DMS is
     * told to leave out deletes. */
    bool named = !load.ops && (load.parquet || (load.words && load.typed));
    delivery->confirmed = change.width ? (change.ops && change.width > 1) || change.width == load.width
                                       : load.width && (changes->len || !named);
    const DmsHead *first = change.ops || !load.width ? &change : &load;
    if (delivery->confirmed && !first->parquet)
        imply_dialect(delivery, &load, first);
    return true;
}

static bool is_load(const char *name)
{
    return g_str_has_prefix(name, "LOAD") || g_str_has_prefix(name, "SEGMENT");
}

/* By names alone, since date folders may start with the day. */
static uint32_t append_order(G_GNUC_UNUSED const char *key, const char *name, Buffer *out)
{
    buffer_append_byte(out, is_load(name) ? 0 : 1);
    buffer_append(out, name, strlen(name) + 1);
    return 0;
}

/* Gives every object the column op, and the source's columns the same names. */
typedef struct {
    Reader base;
    Reader *stored;
    bool has_op;
    bool may_hide_op; /* changes that are a field short: they lack the operation, or a column was dropped */
    Column *columns;
    Cell null;
} DmsReader;

static void copy_progress(DmsReader *self)
{
    records_follow(&self->base, self->stored);
    self->base.layout.header = self->base.layout.format == FORMAT_CSV;
}

static bool refuse_width(size_t width, size_t names, GError **error)
{
    return fail(
        error, ERROR_BAD_DATA,
        "it has %zu fields besides the operation, but the table has %zu columns, and no header says which "
        "are new or gone (set columns to the source's, without op)",
        width, names);
}

static bool dms_next(Reader *reader, Batch *batch, GError **error)
{
    DmsReader *self = (DmsReader *)reader;
    if (!reader_next(self->stored, batch, error))
        return false;
    copy_progress(self);
    if (!batch->rows)
        return true;
    if (self->may_hide_op && is_op(column_cell(&batch->columns[0], 0)))
        return refuse_width(batch->width - 1, batch->width, error);
    for (size_t row = 0; self->has_op && row < batch->rows; row++) {
        const Cell *op = column_cell(&batch->columns[0], row);
        if (is_op(op))
            continue;
        g_autofree char *text = text_excerpt(op->data, op->length);
        return fail(error, ERROR_BAD_DATA,
                    "%s %" G_GUINT64_FORMAT
                    ": the operation is '%s', not I, U or D (see the columns and producer settings)",
                    batch->lines ? "line" : "row",
                    batch->lines ? batch->lines[row] : batch_position(batch, row) + 1, text);
    }
    if (self->has_op)
        return true;
    memcpy(self->columns + 1, batch->columns, batch->width++ * sizeof(Column));
    batch->columns = self->columns;
    batch->csv_rows = NULL;
    return true;
}

static void dms_close(Reader *reader)
{
    reader_close(((DmsReader *)reader)->stored);
    g_free(((DmsReader *)reader)->columns);
    g_free(reader);
}

static bool name_columns(DmsReader *self, const ReaderOptions *options, bool load, GError **error)
{
    const Schema *own = &self->stored->schema;
    bool csv = self->stored->layout.format == FORMAT_CSV;
    if (csv && options->header == CHOICE_AUTO)
        return fail(error, ERROR_BAD_DATA,
                    "its first line may be a header or a row (set header to true or false)");
    char **names = csv && !self->stored->layout.header ? options->item_names : NULL;
    names += names && g_strcmp0(*names, "op") == 0;
    size_t count = names ? g_strv_length(names) : 0;
    self->has_op = names ? own->count == count + 1 : g_str_equal(own->fields[0].name, OP_HEADER);
    self->may_hide_op = names && !self->has_op && !load;
    if (names && !self->has_op && own->count != count)
        return refuse_width(own->count - !load, count, error);
    schema_add(&self->base.schema, "op", (Type){.kind = csv ? TYPE_NONE : TYPE_STRING});
    for (size_t i = self->has_op; i < own->count; i++)
        schema_add(&self->base.schema,
                   feed_column_name(names ? names[i - self->has_op] : own->fields[i].name),
                   type_copy(&own->fields[i].type));
    return true;
}

static Reader *open_object(Input *input, const Object *object, const ReaderRequest *request, GError **error)
{
    static const ReaderClass class = {dms_next, dms_close};
    if (!producer_has_key(&dms_producer, object->key))
        return fail_null(error, ERROR_BAD_DATA,
                         "DMS gives no such name to a full load or to changes (see the exclude setting)");
    /* The callbacks know fields by the names and places that they get here. */
    ReaderRequest plain = *request;
    plain.wanted = plain.tested = NULL;
    plain.width = 0;
    Reader *stored = reader_open(input, &plain, error);
    if (!stored || !stored->schema.count)
        return stored;
    DmsReader *self = g_new(DmsReader, 1);
    *self = (DmsReader){{.class = &class, .rows = stored->rows, .splittable = stored->splittable},
                        stored,
                        .columns = g_new(Column, stored->schema.count + 1),
                        .null = cell_null()};
    self->columns[0] = (Column){&self->null, .stride = 0};
    copy_progress(self);
    g_autoptr(Reader) base = &self->base;
    g_autofree char *name = directory_last_name(object->key);
    return name_columns(self, request->options, is_load(name), error) ? g_steal_pointer(&base) : NULL;
}

const Producer dms_producer = {
    .name = "AWS DMS",
    .keys = "/(" LOAD "|" CHANGES ")",
    .sign = "^(" LOAD "|" CHANGES ")",
    .is_root = is_root,
    .root = ROOT_OF_TABLE,
    .choose = choose,
    .settings = (const char *const[]){"latest-by=_object", "deleted-when=op/D", NULL},
    .open = open_object,
    .order = append_order,
    .is_load = is_load,
};
