/* S3 Inventory. Each day's list is a whole snapshot of a bucket, and all days' files lie together in data/.
 */
#include "table/producers/rows.h"

#include "model/value.h"
#include "table/producers/records.h"

#define DAY "\\d{4}-\\d\\d-\\d\\dT\\d\\d-\\d\\dZ"

static bool is_root(const Inspector *inspector, const char *directory, const char *names, bool *found,
                    GError **error)
{
    g_autoptr(GPtrArray) days = inspector_grep(names, "^" DAY "/$");
    *found = false;
    if (!days->len)
        return true;
    g_autofree char *last = g_strconcat(directory, days->pdata[days->len - 1], NULL);
    return inspector_finds_manifest(inspector, last, "manifest.json", "fileSchema", found, error);
}

static void imply_columns(Delivery *delivery, const char *schema)
{
    static const char *const texts[] = {"Bucket", "Key", "VersionId", "ETag", NULL};
    delivery_imply_only_rows(delivery);
    delivery_imply(delivery, "delimiter=,");
    delivery_imply(delivery, "header=false");
    delivery_imply(delivery, "columns=%s", schema);
    g_auto(GStrv) names = g_strsplit(schema, ",", -1);
    for (char **name = names; *name; name++)
        if (g_strv_contains(texts, g_strstrip(*name)))
            delivery_imply(delivery, "column.%s=string", *name);
}

static bool choose(Delivery *delivery, GError **error)
{
    g_autoptr(GPtrArray) manifests = delivery_match(delivery, "^" DAY "/manifest\\.json$");
    if (!manifests->len)
        return true;
    g_ptr_array_remove_range(manifests, 0, manifests->len - 1);
    const Object *manifest = manifests->pdata[0];
    g_autoptr(GPtrArray) values = inspector_read_json(delivery->inspector, manifests, error);
    if (!values)
        return false;
    const Json *files = json_get(values->pdata[0], "files");
    const char *schema = json_string(json_get(values->pdata[0], "fileSchema"));
    if (!files || files->kind != JSON_ARRAY || !schema)
        return delivery_refuse_manifest(delivery, manifest, "files or fileSchema", error);
    delivery->confirmed = true;
    delivery_skip_all(delivery, "", DELIVERY_UNLISTED);
    for (size_t i = 0; i < files->count; i++) {
        int64_t size = json_get_int(&files->items[i], "size", -1);
        if (!delivery_keep(delivery, manifest, json_get(&files->items[i], "key"), size, "", error))
            return false;
    }
    delivery_choice(delivery, manifest)->skipped = DELIVERY_BOOKKEEPING;
    g_ptr_array_add(delivery->decided, g_strdup(delivery->directory));
    if (g_strcmp0(json_string(json_get(values->pdata[0], "fileFormat")), "CSV") == 0)
        imply_columns(delivery, schema);
    return true;
}

/* In CSV, the key is the second field and is encoded as in a URL's query. Every field is quoted, so a missing
 * value looks like an empty string. */
#define KEY_FIELD 1

typedef struct {
    Reader base;
    Reader *stored;
    Buffer cells, columns;
    Arena keys;
} InventoryReader;

static bool decode_key(Cell *cell, Arena *arena)
{
    char *start = arena_reserve(arena, cell->length), *out = start;
    for (const char *in = cell->data, *end = in + cell->length; in < end; in++) {
        *out++ = *in == '+' ? ' ' : *in;
        if (*in == '%' && end - in > 2 && g_ascii_isxdigit(in[1]) && g_ascii_isxdigit(in[2])) {
            out[-1] = value_hex_byte(in + 1);
            in += 2;
        }
    }
    arena_commit(arena, out);
    *cell = cell_span(start, out, 0);
    return g_utf8_validate_len(start, cell->length, NULL);
}

static bool inventory_next(Reader *reader, Batch *batch, GError **error)
{
    InventoryReader *self = (InventoryReader *)reader;
    if (!reader_next(self->stored, batch, error))
        return false;
    records_follow(&self->base, self->stored);
    arena_reset(&self->keys);
    Column *columns = (Column *)buffer_reserve(&self->columns, batch->width * sizeof(Column));
    Cell *cell = (Cell *)buffer_reserve(&self->cells, batch->width * batch->rows * sizeof(Cell));
    for (size_t i = 0; i < batch->width; i++) {
        columns[i] = (Column){cell, .stride = 1};
        for (size_t row = 0; row < batch->rows; row++, cell++) {
            *cell = *column_cell(&batch->columns[i], row);
            if (!cell->length)
                *cell = cell_null();
            else if (i == KEY_FIELD && !decode_key(cell, &self->keys))
                return fail(error, ERROR_BAD_DATA,
                            "line %" G_GUINT64_FORMAT
                            ": the key is not UTF-8 once it is decoded (see the producer setting)",
                            batch->lines[row]);
        }
    }
    batch->columns = columns;
    batch->csv_rows = NULL;
    return true;
}

static void inventory_close(Reader *reader)
{
    InventoryReader *self = (InventoryReader *)reader;
    reader_close(self->stored);
    buffer_clear(&self->cells);
    buffer_clear(&self->columns);
    arena_clear(&self->keys);
    g_free(self);
}

static Reader *open_list(Input *input, G_GNUC_UNUSED const Object *object, const ReaderRequest *request,
                         GError **error)
{
    static const ReaderClass class = {inventory_next, inventory_close};
    Reader *stored = reader_open(input, request, error);
    if (!stored || stored->layout.format != FORMAT_CSV)
        return stored;
    InventoryReader *self = g_new0(InventoryReader, 1);
    self->stored = stored;
    self->base = (Reader){.class = &class,
                          .schema = schema_copy(&stored->schema),
                          .rows = stored->rows,
                          .splittable = stored->splittable};
    records_follow(&self->base, self->stored);
    return &self->base;
}

const Producer inventory_producer = {
    .name = "S3 Inventory",
    .keys = "/data/" UUID_PATTERN "\\.(csv\\.gz|parquet|orc)$",
    .sign = "^" DAY "/$",
    .is_root = is_root,
    .root = ROOT_OF_TABLE,
    .depth = 1,
    .needs_root = true,
    .choose = choose,
    .open = open_list,
};
