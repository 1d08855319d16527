/* Grouping loose files by stem. That is done once for each listing, not once for each table. */
#include "catalog/loose.h"

#include "base/arrays.h"
#include "catalog/layout.h"
#include "catalog/listings.h"
#include "catalog/members.h"
#include "catalog/registry.h"
#include "state/splits.h"
#include "table/file_name.h"

#define SAMPLED_ARCHIVES 2 /* from each end of those with one stem */

typedef struct {
    const Visit *visit;
    const char *group;
    LooseFiles *loose;
    GHashTable *named;           /* the arrays of `files` whose stem is among the `stems` */
    const TableSettings *common; /* to the group's tables */
} Grouping;

static void loose_free(void *data)
{
    LooseFiles *loose = data;
    g_ptr_array_unref(loose->stems);
    g_hash_table_unref(loose->files);
    g_hash_table_unref(loose->split);
    g_hash_table_unref(loose->whole);
    memo_entry_unref(loose->listing);
    sifted_clear(&loose->sifted);
    g_free(loose);
}

static TableSettings *settings_of(const Catalog *catalog, const char *group, const char *table)
{
    g_autofree char *schema = layout_schema_name(catalog, group);
    return settings_for_table(catalog->settings, schema, table, NULL);
}

/* Where the settings ask for documents or lines, anything is data. */
static bool makes_table(const Grouping *grouping, const Object *object, const char *stem)
{
    const Catalog *catalog = grouping->visit->catalog;
    if (directory_object_junk(object, strlen(grouping->group)))
        return false;
    if (!sifted_reason(&grouping->loose->sifted, object))
        return true;
    g_autofree char *name = *stem ? file_name_of(stem) : layout_group_name(catalog, grouping->group);
    g_autoptr(TableSettings) settings = settings_of(catalog, grouping->group, name);
    return settings->reader.format == FORMAT_DOCUMENT || settings->reader.format == FORMAT_TEXT;
}

static void add_file(Grouping *grouping, Object *object)
{
    g_autofree char *stem = layout_stem(grouping->visit->catalog, grouping->group, object);
    GPtrArray *files = array_under(grouping->loose->files, stem, NULL);
    g_ptr_array_add(files, object);
    if (makes_table(grouping, object, stem) && g_hash_table_add(grouping->named, files))
        g_ptr_array_add(grouping->loose->stems, g_steal_pointer(&stem));
}

/* The members of the first and last `count` archives, where those are quick to list. */
static GArray *open_archives(const Grouping *grouping, const GPtrArray *archives, size_t count,
                             GError **error)
{
    g_autoptr(GArray) objects = members_array();
    for (size_t i = 0; i < archives->len; i++)
        if ((i < count || archives->len - i <= count) && members_are_quick(archives->pdata[i]))
            g_array_append_vals(objects, (Object[]){object_copy(archives->pdata[i])}, 1);
    return members_expand(grouping->visit, NULL, strlen(grouping->group), objects, error) &&
                   sift_other_files(grouping->visit,
                                    &(SiftRequest){grouping->common, grouping->group, .objects = objects},
                                    &grouping->loose->sifted, error)
               ? g_steal_pointer(&objects)
               : NULL;
}

/* Whether some one archive has members of different stems. */
static bool mixes_stems(const Grouping *grouping, const GArray *members)
{
    const Object *archive = NULL;
    g_autofree char *first = NULL;
    for (size_t i = 0; i < members->len; i++) {
        const Object *member = &g_array_index(members, Object, i);
        if (directory_object_junk(member, strlen(grouping->group)) ||
            sifted_reason(&grouping->loose->sifted, member))
            continue;
        g_autofree char *stem = directory_object_stem(member);
        if (archive == object_as_stored(member) && !g_str_equal(stem, first))
            return true;
        archive = object_as_stored(member);
        g_free(first);
        first = g_steal_pointer(&stem);
    }
    return false;
}

/* Adds the members' stems to the split's. An archive whose members aren't known goes to each table that these
 * archives have ever given, since it may have rows for any of them. `whole` is the stem of a table that has
 * the archives themselves, or NULL. */
static size_t add_members(Grouping *grouping, const GPtrArray *archives, GArray *members, const char *whole,
                          ArchiveSplit *split)
{
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    size_t weight = 0;
    for (size_t i = 0; i < members->len; i++) {
        Object *member = &g_array_index(members, Object, i);
        weight += listings_object_weight(member);
        if (member->container && !archive_member(member)) {
            g_ptr_array_add(unknown, member);
            continue;
        }
        char *stem = layout_stem(grouping->visit->catalog, grouping->group, member);
        if (g_strcmp0(stem, whole) != 0)
            add_file(grouping, member);
        g_hash_table_add(split->stems, stem);
    }
    for (size_t i = 0; i < archives->len; i++)
        if (!members_are_quick(archives->pdata[i]))
            g_ptr_array_add(unknown, archives->pdata[i]);
    g_autoptr(GList) stems = g_hash_table_get_keys(split->stems);
    for (GList *stem = stems; stem; stem = stem->next)
        if (g_strcmp0(stem->data, whole) != 0)
            g_ptr_array_extend(array_under(grouping->loose->files, stem->data, NULL), unknown, NULL, NULL);
    return weight;
}

/* Whether the settings of the table that these archives would form leave them all out. */
static bool are_left_out(const Grouping *grouping, const char *stem, const GPtrArray *archives)
{
    const Catalog *catalog = grouping->visit->catalog;
    g_autofree char *schema = layout_schema_name(catalog, grouping->group);
    g_autoptr(TableSettings) settings = settings_for_table(catalog->settings, schema, stem, grouping->group);
    DirectoryRules rules = table_rules(settings);
    for (size_t i = 0; i < archives->len; i++)
        if (!directory_filter_object(&rules, archives->pdata[i]))
            return false;
    return true;
}

static void add_whole(Grouping *grouping, const GPtrArray *archives)
{
    for (size_t i = 0; i < archives->len; i++)
        add_file(grouping, archives->pdata[i]);
}

/* Whether a loose file or one of these members has this stem. */
static bool has_files(const Grouping *grouping, const char *stem, const GArray *members)
{
    bool found = g_hash_table_contains(grouping->named, g_hash_table_lookup(grouping->loose->files, stem));
    for (size_t i = 0; i < members->len && !found; i++) {
        const Object *member = &g_array_index(members, Object, i);
        g_autofree char *own = layout_stem(grouping->visit->catalog, grouping->group, member);
        found = archive_member(member) && g_str_equal(own, stem) && makes_table(grouping, member, own);
    }
    return found;
}

/* A table that the archives formed before they mixed stems keeps all their members, while it is remembered.
 */
static bool split_archives(Grouping *grouping, const char *stem, const GPtrArray *archives,
                           ArchiveSplit *split, size_t *weight, GError **error)
{
    GArray *members = open_archives(grouping, archives, SIZE_MAX, error);
    if (!members)
        return false;
    g_hash_table_insert(grouping->loose->split, g_strdup(stem), members);
    Catalog *catalog = grouping->visit->catalog;
    char *group = (char *)grouping->group;
    g_autofree char *former = layout_stem(catalog, group, archives->pdata[0]);
    split->whole =
        registry_remembers(catalog->registry, &(TableOrigin){TABLE_FILES, group, group, former}) &&
        (split->whole || (!g_hash_table_size(split->stems) && !has_files(grouping, former, members)));
    *weight += add_members(grouping, archives, members, split->whole ? former : NULL, split);
    if (split->whole) {
        add_whole(grouping, archives);
        g_hash_table_insert(grouping->loose->whole, g_strdup(stem), g_steal_pointer(&former));
    }
    return true;
}

/* The archives of one stem are one table, unless they mix stems or ever did. */
static bool add_archives(Grouping *grouping, const char *stem, const GPtrArray *archives, size_t *weight,
                         GError **error)
{
    size_t count = are_left_out(grouping, stem, archives) ? 0 : SAMPLED_ARCHIVES;
    g_autoptr(GArray) sample = open_archives(grouping, archives, count, error);
    if (!sample)
        return false;
    State *state = grouping->visit->catalog->state;
    g_autofree char *key = g_strconcat(grouping->group, stem, NULL);
    g_auto(ArchiveSplit) split = state_load_split(state, key);
    bool was_whole = split.whole;
    guint known = g_hash_table_size(split.stems);
    if (!known && !mixes_stems(grouping, sample)) {
        add_whole(grouping, archives);
        split.whole |= count > 0;
    } else if (!split_archives(grouping, stem, archives, &split, weight, error)) {
        return false;
    }
    if (split.whole != was_whole || g_hash_table_size(split.stems) != known)
        state_save_split(state, key, &split);
    return true;
}

static GHashTable *table_by_stem(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static bool make_loose(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    const char *group = request->directory;
    MemoEntry *listing = listings_level(visit, group, error);
    if (!listing)
        return false;
    LooseFiles *loose = made->value = g_new(LooseFiles, 1);
    *loose = (LooseFiles){listing,
                          g_ptr_array_new_with_free_func(g_free),
                          arrays_by_text(),
                          table_by_stem((GDestroyNotify)g_array_unref),
                          table_by_stem(g_free),
                          {0}};
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) archives = arrays_by_text();
    g_autoptr(TableSettings) common = settings_of(visit->catalog, group, "*");
    Grouping grouping = {visit, group, loose, named, common};
    const GArray *objects = ((const Listing *)listing->value)->objects;
    if (!sift_level(visit, &(SiftRequest){common, group, .objects = objects}, &loose->sifted, error))
        return false;
    for (size_t i = 0; i < objects->len; i++) {
        Object *object = &g_array_index(objects, Object, i);
        made->weight += listings_object_weight(object);
        bool is_archive = archive_kind_of(object->key) && !directory_object_junk(object, strlen(group));
        g_autofree char *stem = is_archive ? directory_stem(object->key) : NULL;
        if (stem)
            g_ptr_array_add(array_under(archives, stem, NULL), object);
        else
            add_file(&grouping, object);
    }
    g_autoptr(GList) stems = g_list_sort(g_hash_table_get_keys(archives), (GCompareFunc)strcmp);
    for (GList *stem = stems; stem; stem = stem->next)
        if (!add_archives(&grouping, stem->data, array_under(archives, stem->data, NULL), &made->weight,
                          error))
            return false;
    return true;
}

MemoEntry *loose_get(const Visit *visit, const char *group, GError **error)
{
    static const MemoKind kind = {"loose", make_loose, loose_free};
    MemoRequest request = {.kind = &kind, .directory = group};
    return visit_get(visit->catalog->snapshots, visit, &request, error);
}

bool *loose_mask(const LooseFiles *loose, const char *stem)
{
    const GArray *all = ((const Listing *)loose->listing->value)->objects;
    const GPtrArray *objects = g_hash_table_lookup(loose->files, stem);
    bool *mask = g_new0(bool, all->len + 1);
    for (size_t i = 0; objects && i < objects->len; i++) {
        const Object *listed =
            bsearch(object_as_stored(objects->pdata[i]), all->data, all->len, sizeof(Object), object_compare);
        if (listed)
            mask[listed - &g_array_index(all, Object, 0)] = true;
    }
    return mask;
}

static GArray *copy_files(const LooseFiles *loose, const Table *table)
{
    const GPtrArray *objects = g_hash_table_lookup(loose->files, table->origin.stem);
    GArray *files = members_array();
    for (size_t i = 0; objects && i < objects->len; i++)
        g_array_append_vals(files, (Object[]){object_copy(objects->pdata[i])}, 1);
    return files;
}

GArray *loose_files(const Visit *visit, const Table *table, GError **error)
{
    g_autoptr(MemoEntry) cached = loose_get(visit, table->origin.directory, error);
    return cached ? copy_files(cached->value, table) : NULL;
}

static bool is_of_table(const Catalog *catalog, const LooseFiles *loose, const Table *table,
                        const Object *object)
{
    if (!archive_member(object))
        return true;
    g_autofree char *archives = directory_stem(object_as_stored(object)->key);
    g_autofree char *own = layout_stem(catalog, table->origin.directory, object);
    return !g_hash_table_contains(loose->split, archives) || g_str_equal(own, table->origin.stem) ||
           g_strcmp0(g_hash_table_lookup(loose->whole, archives), table->origin.stem) == 0;
}

GArray *loose_objects(const Visit *visit, const Table *table, GError **error)
{
    g_autoptr(MemoEntry) cached = loose_get(visit, table->origin.directory, error);
    g_autoptr(GArray) files = cached ? copy_files(cached->value, table) : NULL;
    if (!files || !members_expand(visit, &table->rules, strlen(table->origin.directory), files, error))
        return NULL;
    GArray *objects = members_array();
    for (size_t i = 0; i < files->len; i++) {
        Object *object = &g_array_index(files, Object, i);
        if (is_of_table(visit->catalog, cached->value, table, object)) {
            g_array_append_val(objects, *object);
            *object = (Object){0};
        }
    }
    g_array_sort(objects, object_compare);
    return objects;
}
