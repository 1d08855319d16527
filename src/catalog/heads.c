/* Peeking at objects. A head is saved as a letter for its kind, then a line for each name. */
#include "catalog/heads.h"

#include "base/parallel.h"
#include "base/text.h"
#include "catalog/remembered.h"
#include "model/name.h"

#define RELATED_PERCENT 70
#define STEM_HEADS 16 /* in one snapshot */
#define STEM_KINDS 64 /* sets of names in one partition that each further one is compared with */
#define HEAD_MEMORY MIB

enum { HEAD_NAMED = 'n', HEAD_HEADERLESS = 'h', HEAD_UNREADABLE = 'u' };

typedef struct {
    Store *store;
    const TableSettings *settings;
    GArray *heads;
    StoredProfile *stored;
    GArray *missing; /* indexes of the heads that the state lacks */
} Peek;

void head_clear(Head *head)
{
    g_clear_pointer(&head->names, g_hash_table_unref);
}

GArray *heads_new(void)
{
    GArray *heads = g_array_new(FALSE, TRUE, sizeof(Head));
    g_array_set_clear_func(heads, (GDestroyNotify)head_clear);
    return heads;
}

static GBytes *describe(const Schema *fields, const ObjectLayout *layout)
{
    bool headerless = layout->format == FORMAT_CSV && !layout->header;
    GString *text = g_string_append_c(g_string_new(NULL), headerless ? HEAD_HEADERLESS : HEAD_NAMED);
    for (size_t i = 0; i < fields->count; i++) {
        g_autofree char *name = name_clean(fields->fields[i].name);
        if (*name)
            g_string_append_printf(text, "\n%s", name);
        else if (headerless)
            g_string_append_printf(text, "\ncolumn_%zu", i + 1);
    }
    return g_string_free_to_bytes(text);
}

static GBytes *read_head(Store *store, const Object *object, const TableSettings *settings,
                         const Cancel *cancel, GError **error)
{
    ReaderOptions options = settings->reader;
    options.refuse_single_column = false;
    ReaderRequest request = reader_request(&options, cancel);
    request.memory = HEAD_MEMORY;
    g_autoptr(Input) input = input_open(store, object, HEAD_MEMORY, cancel, error);
    g_autoptr(Reader) reader = input ? reader_open(input, &request, error) : NULL;
    if (!reader)
        return NULL;
    Batch batch;
    GError *cause = NULL;
    /* JSON's names come with its records. Those before a broken record are as good as any. */
    if (reader->layout.format == FORMAT_JSON && !reader_next(reader, &batch, &cause) &&
        (!error_is_content(cause) || !reader->schema.count)) {
        g_propagate_error(error, cause);
        return NULL;
    }
    g_clear_error(&cause);
    return describe(&reader->schema, &reader->layout);
}

static bool peek_at(void *data, size_t task, G_GNUC_UNUSED unsigned worker, const Cancel *cancel,
                    GError **error)
{
    Peek *peek = data;
    size_t index = g_array_index(peek->missing, size_t, task);
    const Object *object = g_array_index(peek->heads, Head, index).object;
    g_autoptr(GError) cause = NULL;
    GBytes *head = read_head(peek->store, object, peek->settings, cancel, &cause);
    if (error_is(cause, ERROR_CANCELLED) || error_is(cause, ERROR_UNAVAILABLE)) {
        g_autofree char *url = store_url(peek->store, object);
        g_propagate_prefixed_error(error, g_steal_pointer(&cause), "%s: ", url);
        return false;
    }
    /* Nothing is saved of an object that is denied or has changed: the same version may yet be read. */
    peek->stored[index].profile = error_is_content(cause) ? g_bytes_new((char[]){HEAD_UNREADABLE}, 1) : head;
    return true;
}

static void parse_head(GBytes *saved, Head *head)
{
    size_t length = 0;
    const char *data = saved ? g_bytes_get_data(saved, &length) : NULL;
    head->readable = length && *data != HEAD_UNREADABLE;
    head->headerless = length && *data == HEAD_HEADERLESS;
    head->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t at = 2, end; at < length; at = end + 1) {
        const char *line_end = memchr(data + at, '\n', length - at);
        end = line_end ? (size_t)(line_end - data) : length;
        g_hash_table_add(head->names, g_strndup(data + at, end - at));
    }
}

static Digest head_version(const Object *object, const TableSettings *settings)
{
    g_auto(Buffer) fields = {0};
    digest_add_text(&fields, object->etag);
    digest_add_number(&fields, object->size);
    digest_add(&fields, &settings->peeking);
    return digest_of(&fields);
}

bool heads_read(const Visit *visit, const char *owner, const TableSettings *settings, GArray *heads,
                GError **error)
{
    Catalog *catalog = visit->catalog;
    g_autofree StoredProfile *stored = g_new0(StoredProfile, heads->len + 1);
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < heads->len; i++) {
        const Object *object = g_array_index(heads, Head, i).object;
        stored[i] = (StoredProfile){object->key, head_version(object, settings), NULL};
    }
    remembered_load(catalog->state, owner, stored, heads->len);
    for (size_t i = 0; i < heads->len; i++)
        if (!stored[i].profile)
            g_array_append_val(missing, i);

    Peek peek = {catalog->store, settings, heads, stored, missing};
    bool read = parallel_for(missing->len, catalog_width(catalog), peek_at, &peek, visit->cancel, error);
    if (missing->len)
        remembered_save(catalog->state, owner, stored, heads->len);
    for (size_t i = 0; i < heads->len; i++) {
        Head *head = &g_array_index(heads, Head, i);
        parse_head(stored[i].profile, head);
        /* A first row of text passes for a header, but the columns setting says that such data has none. */
        head->headerless |=
            settings->columns && g_strv_length(settings->columns) == g_hash_table_size(head->names);
        g_clear_pointer(&stored[i].profile, g_bytes_unref);
    }
    return read;
}

/* Only a directory's first object is kept, as that is the one that stands for its stem. A head that is
 * already known stays, so that the same objects always get the same answer. */
void catalog_save_heads(Catalog *catalog, CatalogTable *table, const ObjectHead *heads, size_t count)
{
    g_autofree StoredProfile *stored = g_new(StoredProfile, count);
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        const TableObject *entry = heads[i].entry;
        if (!entry->partition->directory || (i && entry->partition == heads[i - 1].entry->partition))
            continue;
        stored[firsts->len] =
            (StoredProfile){entry->object.key, head_version(&entry->object, table->settings), NULL};
        g_ptr_array_add(firsts, (ObjectHead *)&heads[i]);
    }
    g_autofree char *owner = remembered_peeks_owner((const Table *)table);
    remembered_load(catalog->state, owner, stored, firsts->len);
    size_t missing = 0;
    for (size_t i = 0; i < firsts->len; i++) {
        const ObjectHead *head = firsts->pdata[i];
        g_autoptr(GBytes) known = stored[i].profile;
        if (!known)
            stored[missing++] =
                (StoredProfile){stored[i].key, stored[i].version, describe(head->fields, head->layout)};
    }
    remembered_save(catalog->state, owner, stored, missing);
    while (missing)
        g_bytes_unref(stored[--missing].profile);
}

typedef struct {
    size_t fewer, more, shared;
} Overlap;

static Overlap overlap(const Head *one, const Head *other)
{
    size_t first = g_hash_table_size(one->names), second = g_hash_table_size(other->names);
    Overlap result = {MIN(first, second), MAX(first, second), 0};
    if (one->headerless || other->headerless) {
        result.shared = first == second ? first : 0;
        return result;
    }
    GHashTableIter names;
    void *name;
    g_hash_table_iter_init(&names, one->names);
    while (g_hash_table_iter_next(&names, &name, NULL))
        result.shared += g_hash_table_contains(other->names, name) ? 1 : 0;
    return result;
}

bool heads_unrelated(const Head *one, const Head *other)
{
    Overlap both = overlap(one, other);
    return both.shared < both.fewer &&
           100 * both.shared < RELATED_PERCENT * (both.fewer + both.more - both.shared);
}

bool heads_differ(const Head *one, const Head *other)
{
    Overlap both = overlap(one, other);
    return both.fewer && both.shared < both.more;
}

GPtrArray *heads_pick_stems(const GPtrArray *objects, size_t most)
{
    GPtrArray *picked = g_ptr_array_new();
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < objects->len && picked->len < most; i++)
        if (g_hash_table_add(stems, directory_stem(((const Object *)objects->pdata[i])->key)))
            g_ptr_array_add(picked, objects->pdata[i]);
    return picked;
}

/* The objects that are read, as an array of Object for each directory that has several. */
static GPtrArray *objects_by_partition(const Snapshot *snapshot)
{
    GPtrArray *arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_partition = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < snapshot->objects->len; i++) {
        const TableObject *entry = snapshot_object(snapshot, i);
        if (entry->skipped)
            continue;
        GPtrArray *objects = g_hash_table_lookup(by_partition, entry->partition);
        if (!objects) {
            g_ptr_array_add(arrays, objects = g_ptr_array_new());
            g_hash_table_insert(by_partition, (Partition *)entry->partition, objects);
        }
        g_ptr_array_add(objects, (Object *)&entry->object);
    }
    return arrays;
}

/* Heads for each partition whose stems no earlier partition had together. `ends` gets where each one's end.
 */
static GArray *choose_heads(const Snapshot *snapshot, GArray *ends)
{
    GArray *heads = heads_new();
    g_autoptr(GPtrArray) partitions = objects_by_partition(snapshot);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < partitions->len && heads->len + 2 <= STEM_HEADS; i++) {
        g_autoptr(GPtrArray) picked = heads_pick_stems(partitions->pdata[i], STEM_HEADS);
        if (picked->len < 2)
            continue;
        GString *stems = g_string_new(NULL);
        for (size_t j = 0; j < picked->len; j++) {
            g_autofree char *stem = directory_stem(((const Object *)picked->pdata[j])->key);
            g_string_append_printf(stems, "%s/", stem);
        }
        if (!g_hash_table_add(seen, g_string_free(stems, FALSE)))
            continue;
        for (size_t j = 0; j < picked->len && heads->len < STEM_HEADS; j++)
            g_array_append_val(heads, ((Head){.object = picked->pdata[j]}));
        g_array_append_val(ends, heads->len);
    }
    return heads;
}

static char *describe_unrelated(const Head *one, const Head *other)
{
    g_autofree char *first = text_printable(one->object->key, -1);
    g_autofree char *second = text_printable(other->object->key, -1);
    return g_strdup_printf("%s and %s lie side by side but have unrelated columns (choose one kind with the "
                           "include setting, or keep all with include = *)",
                           first, second);
}

static bool may_mix_stems(const Table *table, const Snapshot *snapshot)
{
    char **include = table->public.settings->include;
    return table->origin.kind == TABLE_FILES || snapshot->declared.count ||
           (include && g_strv_contains((const char *const *)include, "*"));
}

bool heads_check_stems(const Visit *visit, const Table *table, const Snapshot *snapshot, char **refusal,
                       GError **error)
{
    const TableSettings *settings = table->public.settings;
    if (may_mix_stems(table, snapshot))
        return true;
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) heads = choose_heads(snapshot, ends);
    g_autofree char *owner = remembered_peeks_owner(table);
    if (!heads_read(visit, owner, settings, heads, error))
        return false;
    for (guint i = 0, partition = 0; i < heads->len && !*refusal; i++) {
        partition += i == g_array_index(ends, guint, partition);
        for (guint j = i + 1; j < g_array_index(ends, guint, partition) && !*refusal; j++) {
            const Head *one = &g_array_index(heads, Head, i), *other = &g_array_index(heads, Head, j);
            /* A headerless object of another width is refused row by row, as the settings say. */
            if (!one->headerless && !other->headerless && heads_unrelated(one, other))
                *refusal = describe_unrelated(one, other);
        }
    }
    return true;
}

/* The first object of each stem in one partition, less those that have the same names as an earlier one. */
typedef struct {
    GHashTable *stems, *descriptions;
    GArray *heads;
} Neighbours;

static Neighbours *neighbours_of(GHashTable *partitions, const Partition *partition)
{
    Neighbours *neighbours = g_hash_table_lookup(partitions, partition);
    if (neighbours)
        return neighbours;
    neighbours = g_new(Neighbours, 1);
    *neighbours = (Neighbours){
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL), heads_new()};
    g_hash_table_insert(partitions, (Partition *)partition, neighbours);
    return neighbours;
}

static void neighbours_free(void *data)
{
    Neighbours *neighbours = data;
    g_hash_table_unref(neighbours->stems);
    g_hash_table_unref(neighbours->descriptions);
    g_array_unref(neighbours->heads);
    g_free(neighbours);
}

static bool neighbours_admit(Neighbours *neighbours, const ObjectHead *found, GError **error)
{
    if (!g_hash_table_add(neighbours->stems, directory_stem(found->entry->object.key)))
        return true;
    GBytes *description = describe(found->fields, found->layout);
    if (!g_hash_table_add(neighbours->descriptions, description))
        return true;
    Head head = {.object = &found->entry->object};
    parse_head(description, &head);
    g_array_append_val(neighbours->heads, head);
    for (guint i = 0; !head.headerless && i < MIN(neighbours->heads->len - 1, STEM_KINDS); i++) {
        const Head *other = &g_array_index(neighbours->heads, Head, i);
        if (!other->headerless && heads_unrelated(other, &head)) {
            g_autofree char *refusal = describe_unrelated(other, &head);
            return fail(error, ERROR_UNSUPPORTED, "%s", refusal);
        }
    }
    return true;
}

bool catalog_check_heads(CatalogTable *table, const Snapshot *snapshot, const ObjectHead *heads, size_t count,
                         GError **error)
{
    bool alike = true;
    for (size_t i = 1; alike && i < count; i++)
        alike = schema_same_names(heads[0].fields, heads[i].fields);
    if (alike || may_mix_stems((const Table *)table, snapshot))
        return true;
    g_autoptr(GHashTable) partitions = g_hash_table_new_full(NULL, NULL, NULL, neighbours_free);
    for (size_t i = 0; i < count; i++)
        if (!neighbours_admit(neighbours_of(partitions, heads[i].entry->partition), &heads[i], error))
            return false;
    return true;
}
