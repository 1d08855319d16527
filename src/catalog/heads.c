/* Reading the column names at the start of objects. A head is saved as a letter for its kind, then a line for
 * each name. */
#include "catalog/heads.h"

#include "base/arrays.h"
#include "model/name.h"
#include "state/profiles.h"
#include "table/producers/producer.h"

#define RELATED_PERCENT 70
#define HEAD_MEMORY MIB

enum { HEAD_NAMED = 'n', HEAD_HEADERLESS = 'h', HEAD_UNREADABLE = 'u' };

typedef struct {
    const TableSettings *settings;
    GArray *heads;
    StoredProfile *stored;
    GArray *missing; /* indexes of the heads that the state lacks */
} HeadReads;

void head_clear(Head *head)
{
    g_clear_pointer(&head->names, g_hash_table_unref);
}

GArray *heads_new(void)
{
    return array_of(Head, head_clear);
}

GBytes *head_describe(const Schema *fields, const ObjectLayout *layout)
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
    ReaderOptions options = settings_for_object(settings, object->key)->reader;
    options.refuse_single_column = false;
    ReaderRequest request = reader_request(&options, cancel);
    request.memory = HEAD_MEMORY;
    g_autoptr(Input) input = input_open(store, object, HEAD_MEMORY, cancel, error);
    const Producer *producer = NULL;
    if (!input || (!settings->no_producer && !producer_of_object(input, object->key, &producer, error)))
        return NULL;
    /* One kind of log is one table, though its fields vary. */
    if (producer && !producer->order && !producer->has_fields) {
        char *text = g_strdup_printf("%c\n%s", HEAD_NAMED, producer->name);
        return g_bytes_new_take(text, strlen(text));
    }
    g_autoptr(Reader) reader = reader_open(input, &request, error);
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
    return head_describe(&reader->schema, &reader->layout);
}

static bool read_missing_head(const Visit *visit, void *data, size_t task, GError **error)
{
    HeadReads *reads = data;
    size_t index = g_array_index(reads->missing, size_t, task);
    const Object *object = g_array_index(reads->heads, Head, index).object;
    g_autoptr(GError) cause = NULL;
    GBytes *head = read_head(visit->catalog->store, object, reads->settings, visit->cancel, &cause);
    if (error_is_passing(cause))
        return fail_with(error, &cause) || store_blame(visit->catalog->store, object, error);
    /* Nothing is saved of an object that is denied or has changed: the same version may yet be read. */
    reads->stored[index].profile = error_is_content(cause) ? g_bytes_new((char[]){HEAD_UNREADABLE}, 1) : head;
    return true;
}

void head_parse(GBytes *saved, Head *head)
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
    digest_add_number(&fields, PROFILE_GENERATION);
    digest_add_text(&fields, object->etag);
    digest_add_number(&fields, object->size);
    digest_add(&fields, &settings_for_object(settings, object->key)->peeking);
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
    state_load_profiles(catalog->state, owner, &settings->content, stored, heads->len);
    for (size_t i = 0; i < heads->len; i++)
        if (!stored[i].profile)
            g_array_append_val(missing, i);

    bool read = visit_each(visit, missing->len, 0, read_missing_head,
                           &(HeadReads){settings, heads, stored, missing}, error);
    if (missing->len)
        state_save_profiles(catalog->state, owner, &settings->content, stored, heads->len);
    for (size_t i = 0; i < heads->len; i++) {
        Head *head = &g_array_index(heads, Head, i);
        head_parse(stored[i].profile, head);
        /* A first row of text passes for a header, but the columns setting says that such data has none. */
        char **given = settings_for_object(settings, head->object->key)->columns;
        head->headerless |= given && g_strv_length(given) == g_hash_table_size(head->names);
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
    g_autofree char *owner = table_heads_owner((const Table *)table);
    state_load_profiles(catalog->state, owner, &table->settings->content, stored, firsts->len);
    size_t missing = 0;
    for (size_t i = 0; i < firsts->len; i++) {
        const ObjectHead *head = firsts->pdata[i];
        g_autoptr(GBytes) known = stored[i].profile;
        if (!known)
            stored[missing++] =
                (StoredProfile){stored[i].key, stored[i].version, head_describe(head->fields, head->layout)};
    }
    state_save_profiles(catalog->state, owner, &table->settings->content, stored, missing);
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
