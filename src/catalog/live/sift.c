/* Recognising producers in a listing, and carrying their choices over to its objects. */
#include "catalog/live/sift.h"

#include "catalog/live/inspection.h"
#include "catalog/live/metadata.h"
#include "catalog/live/other_files.h"

#define SAMPLED_KEYS 8
#define KEYS_AT_ONCE 256 /* that are searched for marks as one text */
#define MOST_ROOTLESS 4  /* directories in which a root is sought in vain */

typedef struct {
    const Visit *visit;
    const SiftRequest *request;
    Sifted *sifted;
    bool in_level; /* see sift_level */
    CatalogInspector inspector;
    GPtrArray *sample;   /* the first keys of data, as the inspector has them */
    GArray *objects;     /* likewise, copies of all objects; made once some key matches */
    GPtrArray *suspects; /* keys of the request, among them all that contain a mark */
} Sieve;

void sifted_clear(Sifted *sifted)
{
    g_clear_pointer(&sifted->choices, g_hash_table_unref);
    g_clear_pointer(&sifted->implied, g_ptr_array_unref);
    g_clear_pointer(&sifted->decided, g_ptr_array_unref);
    g_clear_pointer(&sifted->tables, g_ptr_array_unref);
    g_clear_pointer(&sifted->unfinished, g_free);
}

static void sieve_clear(Sieve *sieve)
{
    g_clear_pointer(&sieve->sample, g_ptr_array_unref);
    g_clear_pointer(&sieve->objects, g_array_unref);
    g_clear_pointer(&sieve->suspects, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sieve, sieve_clear)

static bool is_own_data(const SiftRequest *request, size_t index)
{
    const Object *object = &g_array_index(request->objects, Object, index);
    DirectoryRules rules = table_rules(request->settings);
    return (!request->own || request->own[index]) &&
           !directory_object_junk(object, strlen(request->directory)) &&
           !directory_filter_object(&rules, object);
}

static bool has_mark(const Producer *producer, const char *text)
{
    return (producer->marks[0] && strstr(text, producer->marks[0])) ||
           (producer->marks[1] && strstr(text, producer->marks[1]));
}

static GPtrArray *find_suspects(const SiftRequest *request)
{
    GPtrArray *keys = g_ptr_array_new();
    g_auto(Buffer) text = {0};
    size_t from = strlen(request->directory);
    for (guint first = 0, end; first < request->objects->len; first = end, text.length = 0) {
        end = MIN(first + KEYS_AT_ONCE, request->objects->len);
        for (guint i = first; i < end; i++)
            buffer_append_text(&text, g_array_index(request->objects, Object, i).key + from);
        buffer_append_byte(&text, '\0');
        const Producer *const *row = producers;
        while (*row && !has_mark(*row, text.data))
            row++;
        for (guint i = first; *row && i < end; i++)
            g_ptr_array_add(keys, g_array_index(request->objects, Object, i).key);
    }
    return keys;
}

static Sieve sieve_of(const Visit *visit, const SiftRequest *request, bool in_level, Sifted *sifted)
{
    *sifted = (Sifted){.choices = directory_choices_new(),
                       .implied = g_ptr_array_new_with_free_func(g_free),
                       .decided = g_ptr_array_new_with_free_func(g_free),
                       .tables = g_ptr_array_new_with_free_func(g_free)};
    Sieve sieve = {visit,
                   request,
                   sifted,
                   in_level,
                   inspection_of(visit),
                   g_ptr_array_new_with_free_func(g_free),
                   NULL,
                   find_suspects(request)};
    for (size_t i = 0; i < request->objects->len && sieve.sample->len < SAMPLED_KEYS; i++)
        if (is_own_data(request, i))
            g_ptr_array_add(sieve.sample,
                            inspection_key(visit, g_array_index(request->objects, Object, i).key));
    return sieve;
}

/* A marker counts even if the settings leave it out, but not if they leave out its directory. */
static bool is_marked(const Sieve *sieve, const Producer *producer, const char *key)
{
    if (!has_mark(producer, key + strlen(sieve->request->directory)))
        return false;
    DirectoryRules rules = table_rules(sieve->request->settings);
    g_autofree char *whole = inspection_key(sieve->visit, key), *directory = inspector_parent(key);
    bool hidden = *directory && directory_lies_in_junk(directory + strlen(sieve->request->directory));
    return !hidden && directory_is_wanted(&rules, directory) && producer_has_key(producer, whole);
}

static bool has_keys(const Sieve *sieve, const Producer *producer)
{
    for (size_t i = 0; i < sieve->sample->len; i++)
        if (producer_has_key(producer, sieve->sample->pdata[i]))
            return true;
    for (size_t i = 0; producer->marks[0] && i < sieve->suspects->len; i++)
        if (is_marked(sieve, producer, sieve->suspects->pdata[i]))
            return true;
    return false;
}

static const GArray *outer_objects(Sieve *sieve)
{
    const GArray *listed = sieve->request->objects;
    if (sieve->objects)
        return sieve->objects;
    sieve->objects = g_array_sized_new(FALSE, FALSE, sizeof(Object), listed->len);
    g_array_set_clear_func(sieve->objects, (GDestroyNotify)object_clear);
    for (size_t i = 0; i < listed->len; i++) {
        Object copy = inspection_object(sieve->visit, &g_array_index(listed, Object, i));
        g_array_append_val(sieve->objects, copy);
    }
    return sieve->objects;
}

/* Takes what a delivery says of the table as a whole. A prefix above the source covers all of that. */
static void take_findings(Sieve *sieve, const Producer *producer, Delivery *delivery)
{
    Sifted *sifted = sieve->sifted;
    g_autofree char *source = inspection_key(sieve->visit, "");
    for (size_t i = 0; !sifted->producer && i < delivery->implied->len; i++) {
        const char *setting = delivery->implied->pdata[i];
        bool needs_key =
            g_str_has_prefix(setting, "latest-by=") || g_str_has_prefix(setting, "deleted-when=");
        if (!needs_key || sieve->request->settings->key)
            g_ptr_array_add(sifted->implied, g_strdup(setting));
    }
    sifted->producer = producer;
    g_ptr_array_extend_and_steal(sifted->tables, g_steal_pointer(&delivery->tables));
    for (size_t i = 0; i < delivery->decided->len; i++) {
        const char *prefix = delivery->decided->pdata[i],
                   *inside = inspection_source_key(sieve->visit, prefix);
        if (inside || g_str_has_prefix(source, prefix))
            g_ptr_array_add(sifted->decided, g_strdup(inside ? inside : ""));
    }
    if (delivery->unfinished && !sifted->unfinished)
        sifted->unfinished = g_strdup(inspection_source_key(sieve->visit, delivery->unfinished));
}

static bool needs_header(const Sieve *sieve)
{
    return !sieve->in_level && sieve->request->settings->reader.header == CHOICE_AUTO;
}

/* What was chosen before a failure is kept, so that a manifest makes no table while an object is missing. */
static bool choose_in_listing(Sieve *sieve, const Producer *producer, GError **error)
{
    g_autofree char *directory = inspection_key(sieve->visit, sieve->request->directory);
    g_auto(Delivery) delivery = delivery_of(&sieve->inspector.public, directory, outer_objects(sieve));
    delivery.own = sieve->request->own;
    delivery.needs_header = needs_header(sieve);
    delivery.table = sieve->request->table;
    bool chosen = producer_choose(producer, &delivery, error);
    if (!delivery.confirmed && chosen)
        return true;
    take_findings(sieve, producer, &delivery);
    for (size_t i = 0; i < delivery.choices->len; i++) {
        const ObjectChoice *choice = &g_array_index(delivery.choices, ObjectChoice, i);
        if (!sieve->in_level || g_strcmp0(choice->skipped, DELIVERY_BOOKKEEPING) == 0)
            directory_choose(sieve->sifted->choices, &g_array_index(sieve->request->objects, Object, i),
                             choice->skipped, choice->levels);
    }
    return chosen;
}

/* The table lies below a root, or holds one: a --layout or the source has cut across the producer's own. Its
 * partitions stay those of its directories. */
static bool choose_in_root(Sieve *sieve, const Producer *producer, const char *root, GError **error)
{
    const Inspector *inspector = &sieve->inspector.public;
    g_auto(Listing) listing = {0};
    ListOptions options = {.recursive = true, .max_entries = producer->refusal ? 1 : 0};
    if (!store_list(inspector->store, root, &options, &listing, inspector->cancel, error))
        return false;
    g_auto(Delivery) delivery = delivery_of(inspector, root, listing.objects);
    g_autofree bool *own = g_new0(bool, listing.objects->len + 1);
    for (size_t i = 0; i < sieve->objects->len; i++) {
        const Object *same = delivery_find(&delivery, g_array_index(sieve->objects, Object, i).key);
        if (same)
            own[same - delivery_object(&delivery, 0)] = is_own_data(sieve->request, i);
    }
    delivery.own = own;
    delivery.needs_header = needs_header(sieve);
    if (!producer_choose(producer, &delivery, error))
        return false;
    for (size_t i = 0; delivery.confirmed && i < sieve->objects->len; i++) {
        const char *key = g_array_index(sieve->objects, Object, i).key;
        const Object *same = delivery_find(&delivery, key);
        if (g_str_has_prefix(key, root))
            directory_choose(sieve->sifted->choices, &g_array_index(sieve->request->objects, Object, i),
                             same ? delivery_choice(&delivery, same)->skipped : DELIVERY_UNLISTED, NULL);
    }
    if (delivery.confirmed)
        take_findings(sieve, producer, &delivery);
    return true;
}

/* The outermost, since a root may hold copies of its manifests. Leaves `*root` NULL if there is none. */
static bool find_root(const Sieve *sieve, const Producer *producer, const char *directory, unsigned depth,
                      char **root, GError **error)
{
    g_autofree char *parent = inspector_parent(directory);
    if (depth && *directory && !find_root(sieve, producer, parent, depth - 1, root, error))
        return false;
    if (*root)
        return true;
    g_autoptr(MemoEntry) metadata = metadata_of_outer(sieve->visit, directory, error);
    if (metadata && ((const DirectoryMetadata *)metadata->value)->producer == producer)
        *root = g_strdup(directory);
    return metadata != NULL;
}

/* For a directory in which no root was found. One above an object is empty only if it may not be listed. */
static bool check_hidden_root(const Sieve *sieve, const Producer *producer, const char *directory,
                              unsigned depth, GError **error)
{
    const Inspector *inspector = &sieve->inspector.public;
    g_autofree char *names = inspector_names(inspector, directory, error),
                    *parent = inspector_parent(directory);
    if (!names || *names)
        return names &&
               (!depth || !*directory || check_hidden_root(sieve, producer, parent, depth - 1, error));
    error_set(
        error, ERROR_UNSUPPORTED,
        "it may not be listed, and objects below it are named as by %s, whose manifests would tell which are "
        "current (allow that listing, or set producer to none to read them all)",
        producer->name);
    return store_blame(inspector->store, &(Object){.key = (char *)directory}, error);
}

static bool choose_in_roots(Sieve *sieve, const Producer *producer, GError **error)
{
    const GArray *objects = outer_objects(sieve);
    g_autofree char *done = NULL;
    for (size_t i = 0, rootless = 0; i < objects->len && rootless < MOST_ROOTLESS; i++) {
        const char *key = g_array_index(objects, Object, i).key;
        if ((done && g_str_has_prefix(key, done)) || !producer_has_key(producer, key) ||
            !is_own_data(sieve->request, i))
            continue;
        g_autofree char *directory = inspector_parent(key), *root = NULL;
        if (!find_root(sieve, producer, directory, producer->depth, &root, error) ||
            (root ? !choose_in_root(sieve, producer, root, error)
                  : producer->needs_root &&
                        !check_hidden_root(sieve, producer, directory, producer->depth, error)))
            return false;
        rootless += !root;
        g_free(done);
        done = g_strdup(root ? root : directory);
    }
    return true;
}

static bool find_producer(Sieve *sieve, GError **error)
{
    const SiftRequest *request = sieve->request;
    if (request->settings->no_producer)
        return true;
    if (request->root)
        return choose_in_listing(sieve, request->root, error);
    for (const Producer *const *row = producers; *row && !sieve->sifted->producer; row++) {
        if ((sieve->in_level && (!(*row)->marks[0] || (*row)->depth)) || !has_keys(sieve, *row))
            continue;
        sieve->sifted->needs_all = request->partial && (*row)->chooses_from_all;
        if (sieve->sifted->needs_all)
            return true;
        if (!((*row)->depth ? choose_in_roots : choose_in_listing)(sieve, *row, error))
            return false;
    }
    return true;
}

bool sift_by_producer(const Visit *visit, const SiftRequest *request, Sifted *sifted, GError **error)
{
    g_auto(Sieve) sieve = sieve_of(visit, request, false, sifted);
    return find_producer(&sieve, error);
}

bool sift_other_files(const Visit *visit, const SiftRequest *request, Sifted *sifted, GError **error)
{
    Format format = request->settings->reader.format;
    if (format == FORMAT_DOCUMENT || format == FORMAT_TEXT)
        return true;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (size_t i = 0; i < request->objects->len; i++) {
        Object *object = &g_array_index(request->objects, Object, i);
        if (not_data_by_name(object->key) && !sifted_reason(sifted, object) && is_own_data(request, i))
            g_ptr_array_add(candidates, object);
    }
    return other_files_skip(visit, candidates, sifted->choices, &sifted->not_data, error);
}

bool sift_level(const Visit *visit, const SiftRequest *request, Sifted *sifted, GError **error)
{
    g_auto(Sieve) sieve = sieve_of(visit, request, true, sifted);
    g_autoptr(GError) cause = NULL;
    if (find_producer(&sieve, &cause) || !error_is_passing(cause))
        return sift_other_files(visit, request, sifted, error);
    return fail_with(error, &cause);
}

void sifted_describe(const Sifted *sifted, Snapshot *snapshot)
{
    for (size_t i = 0; i < sifted->decided->len; i++)
        snapshot_decide(snapshot, sifted->decided->pdata[i]);
    if (!snapshot->unfinished)
        snapshot->unfinished = g_strdup(sifted->unfinished);
    if (!sifted->producer || snapshot->producer)
        return;
    snapshot->producer = sifted->producer;
    snapshot->implied = g_new0(char *, sifted->implied->len + 1);
    for (size_t i = 0; i < sifted->implied->len; i++)
        snapshot->implied[i] = g_strdup(sifted->implied->pdata[i]);
    g_ptr_array_add(
        snapshot->notes,
        g_strdup_printf("The objects were written by %s, and are read by its rules (see the producer "
                        "setting).",
                        sifted->producer->name));
}
