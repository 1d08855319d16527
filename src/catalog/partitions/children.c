/* Naming the partitions in one directory, and finding one of them without listing all of a huge level. */
#include "catalog/partitions/children.h"

#include "base/arrays.h"
#include "catalog/listings.h"
#include "catalog/shards.h"

#define FILTER_PROBE_OBJECTS 10000
#define CHILD_OVERHEAD 64

/* What no writer escapes. */
#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."

typedef struct {
    const Table *table;
    const Location *location;
} ChildrenQuery;

static void child_clear(void *data)
{
    ChildPartition *child = data;
    g_free(child->name);
    g_free(child->directory);
}

static void children_free(void *data)
{
    g_array_unref(((ChildPartitions *)data)->children);
    g_free(data);
}

static int compare_children(const void *one, const void *other)
{
    const ChildPartition *first = one, *second = other;
    int order = strcmp(first->name, second->name);
    return order ? order : strcmp(first->directory, second->directory);
}

/* The name in the tree of a directory in a location; NULL if it is none of the table's partitions. */
static char *child_name(const Catalog *catalog, const Table *table, const Location *location,
                        const char *directory)
{
    g_autofree char *name = directory_last_name(directory);
    bool in_group =
        table->origin.kind == TABLE_PARTITIONS && g_str_equal(location->directory, location->root->directory);
    if (directory_junk(name) || !directory_is_wanted(&table->rules, directory) ||
        (in_group && (!directory_is_partition_like(name) || shards_claim(catalog, directory))))
        return NULL;
    Partition *partition = directory_partition(&table->rules, location->root, directory);
    char *shown = directory_last_name(partition->path);
    partition_free(partition);
    return shown;
}

static bool is_plain(const char *name)
{
    const char *equals = name + strspn(name, PLAIN_CHARACTERS);
    return *equals == '=' && equals[1] && equals[1] != '.' &&
           !equals[1 + strspn(equals + 1, PLAIN_CHARACTERS)];
}

/* A plain name is spelled as it is or, on a positional level, as just its value. */
static bool is_predictable(const Location *location, const ChildPartition *child)
{
    const char *spelling = child->directory + strlen(location->directory);
    g_autofree char *name = g_strndup(spelling, strlen(spelling) - 1);
    return !is_plain(child->name) || g_str_equal(name, child->name) ||
           g_str_equal(name, strchr(child->name, '=') + 1);
}

/* A glob such as *.csv doesn't tell by a directory's name whether it leaves anything in it. */
static bool drop_filtered(const Visit *visit, const Table *table, const Location *location, GArray *children,
                          GError **error)
{
    g_auto(Listing) listing = {0};
    ListOptions options = {.recursive = true, .max_entries = FILTER_PROBE_OBJECTS};
    if (!store_list(visit->catalog->store, location->directory, &options, &listing, visit->cancel, error))
        return false;
    size_t at = 0, kept = 0;
    for (size_t i = 0; i < children->len; i++) {
        ChildPartition child = g_array_index(children, ChildPartition, i);
        bool wanted = false;
        for (; at < listing.objects->len; at++) {
            const Object *object = &g_array_index(listing.objects, Object, at);
            int order = strncmp(object->key, child.directory, strlen(child.directory));
            if (order > 0)
                break;
            wanted = wanted || (order == 0 && !directory_object_junk(object, strlen(child.directory)) &&
                                !directory_filter(&table->rules, object->key));
        }
        g_array_index(children, ChildPartition, i) = (ChildPartition){0};
        if (wanted || (!listing.complete && at == listing.objects->len))
            g_array_index(children, ChildPartition, kept++) = child;
        else
            child_clear(&child);
    }
    g_array_set_size(children, (guint)kept);
    return true;
}

static bool make_children(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    const ChildrenQuery *query = request->data;
    const Table *table = query->table;
    g_autoptr(MemoEntry) cached =
        (request->limit ? listings_first_page : listings_level)(visit, request->directory, error);
    if (!cached)
        return false;
    const Listing *listing = cached->value;
    ChildPartitions *level = made->value = g_new(ChildPartitions, 1);
    *level = (ChildPartitions){array_of(ChildPartition, child_clear), 0, listing->complete, true};
    made->partial = !listing->complete;

    for (size_t i = 0; i < listing->objects->len; i++)
        level->mtime = MAX(level->mtime, g_array_index(listing->objects, Object, i).mtime);
    for (size_t i = 0; i < listing->directories->len; i++) {
        const char *directory = listing->directories->pdata[i];
        ChildPartition child = {child_name(visit->catalog, table, query->location, directory), NULL};
        if (!child.name)
            continue;
        child.directory = g_strdup(directory);
        level->predictable &= is_predictable(query->location, &child);
        made->weight += strlen(child.name) + strlen(directory) + CHILD_OVERHEAD;
        g_array_append_val(level->children, child);
    }
    if ((table->rules.include || table->rules.exclude) && level->children->len &&
        !drop_filtered(visit, table, query->location, level->children, error))
        return false;
    g_array_sort(level->children, compare_children);
    return true;
}

MemoEntry *children_get(const Visit *visit, const Table *table, const Location *location, bool first_page,
                        GError **error)
{
    static const MemoKind kind = {"partitions", make_children, children_free};
    ChildrenQuery query = {table, location};
    MemoRequest request = {&kind, location->directory, table->id, first_page ? "first_page" : NULL, &query};
    return visit_get(visit->catalog->listings, visit, &request, error);
}

void location_add(GArray *locations, const Partition *root, const char *directory)
{
    g_array_append_val(locations, ((Location){root, g_strdup(directory)}));
}

static void add_named(const ChildPartitions *level, const Location *location, const char *name, GArray *found)
{
    const ChildPartition *children = (const ChildPartition *)(void *)level->children->data;
    size_t low = 0, high = level->children->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(children[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < level->children->len && g_str_equal(children[low].name, name); low++)
        location_add(found, location->root, children[low].directory);
}

static bool probe(const Visit *visit, const Table *table, const Location *location, const char *name,
                  const char *spelling, GArray *found, GError **error)
{
    g_autofree char *directory = g_strconcat(location->directory, spelling, "/", NULL);
    g_autofree char *shown = child_name(visit->catalog, table, location, directory);
    if (g_strcmp0(shown, name) != 0)
        return true;
    g_autoptr(MemoEntry) cached = listings_first_page(visit, directory, error);
    const Listing *listing = cached ? cached->value : NULL;
    if (listing && (listing->objects->len || listing->directories->len))
        location_add(found, location->root, directory);
    return cached != NULL;
}

/* How much of `name` the listing's first entry in byte order shares; SIZE_MAX if an escape could follow. */
static size_t first_difference(const Listing *listing, size_t directory_length, const char *name)
{
    const char *first = listing->directories->len ? listing->directories->pdata[0] : NULL;
    const char *object = listing->objects->len ? g_array_index(listing->objects, Object, 0).key : NULL;
    if (!first || (object && strcmp(object, first) < 0))
        first = object;
    size_t shared = 0;
    for (first += directory_length; name[shared] && first[shared] == name[shared];)
        shared++;
    return name[shared] && (unsigned char)first[shared] <= '%' ? SIZE_MAX : shared;
}

/* Whether some directory may spell a plain name with an escape. Such a one starts as the name does, and then
 * has a %, which sorts before every plain character. So the first entry under a prefix of the name rules out
 * escapes for as far as it follows the name, and one character more. */
static bool find_escapes(const Visit *visit, const char *directory, const char *name, bool *found,
                         GError **error)
{
    g_autoptr(MemoEntry) first_page = listings_first_page(visit, directory, error);
    if (!first_page)
        return false;
    g_auto(Listing) narrower = {0};
    const Listing *listing = first_page->value;
    while (!listing->complete) {
        size_t shared = first_difference(listing, strlen(directory), name);
        *found = shared == SIZE_MAX;
        if (shared >= strlen(name) - 1)
            return true;
        g_autofree char *starting = g_strndup(name, shared + 1);
        listing_clear(&narrower);
        if (!store_list(visit->catalog->store, directory,
                        &(ListOptions){.max_entries = 1, .starting = starting}, &narrower, visit->cancel,
                        error))
            return false;
        listing = &narrower;
    }
    for (size_t i = 0; i < listing->directories->len; i++)
        *found |= strchr((const char *)listing->directories->pdata[i] + strlen(directory), '%') != NULL;
    return true;
}

/* In a level too large for one page, a plain name is asked for directly. Any other may have been escaped in
 * several ways, and only the whole listing shows them all. */
bool children_find(const Visit *visit, const Table *table, const Location *location, const char *name,
                   bool thorough, GArray *found, GError **error)
{
    g_autoptr(MemoEntry) first_page = children_get(visit, table, location, true, error);
    if (!first_page)
        return false;
    const ChildPartitions *level = first_page->value;
    bool direct = !level->complete && level->predictable && is_plain(name), escaped = false;
    if (direct && thorough && !find_escapes(visit, location->directory, name, &escaped, error))
        return false;
    if (direct && !escaped)
        return probe(visit, table, location, name, name, found, error) &&
               probe(visit, table, location, name, strchr(name, '=') + 1, found, error);
    g_autoptr(MemoEntry) whole = level->complete ? NULL : children_get(visit, table, location, false, error);
    if (!level->complete && !whole)
        return false;
    add_named(whole ? whole->value : level, location, name, found);
    return true;
}

bool children_trace_time(const Visit *visit, const Table *table, const Location *location, const char *name,
                         const char *directory, size_t levels, GArray *found, GError **error)
{
    if (levels == directory_time_span(&table->rules)) {
        g_autofree char *shown = child_name(visit->catalog, table, location, directory);
        if (g_strcmp0(shown, name) == 0)
            location_add(found, location->root, directory);
        return true;
    }
    g_autoptr(MemoEntry) cached = listings_level(visit, directory, error);
    const GPtrArray *directories = cached ? ((const Listing *)cached->value)->directories : NULL;
    for (size_t i = 0; directories && i < directories->len; i++) {
        const char *next = directories->pdata[i];
        if (directory_time_may_lead(&table->rules, name, next + strlen(location->directory), levels + 1) &&
            !children_trace_time(visit, table, location, name, next, levels + 1, found, error))
            return false;
    }
    return cached != NULL;
}
