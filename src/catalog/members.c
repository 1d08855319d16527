/* Loading or making the indexes of archives, down through archives in archives. */
#include "catalog/members.h"

#include "base/arrays.h"
#include "base/text.h"
#include "codec/archive/limits.h"
#include "format/xlsx/workbook.h"
#include "state/profiles.h"

#define INDEX_OWNER "archives"
#define LISTING_MEMORY (4 * MIB)
#define LARGEST_QUICK_TAR (64 * MIB)

/* One stored archive on its way to objects. */
typedef struct {
    const Visit *visit;
    const DirectoryRules *rules;
    size_t from;
    const Object *archive;
    GArray *objects;
    uint64_t count, size; /* of the members so far, at any depth */
} Expansion;

GArray *members_array(void)
{
    return array_of(Object, object_clear);
}

bool members_are_quick(const Object *object)
{
    return archive_kind_of(object->key) != ARCHIVE_TAR || object->size <= LARGEST_QUICK_TAR;
}

static bool is_to_be_opened(const Expansion *expansion, const Object *object)
{
    return archive_kind_of(object->key) && (!object->container || archive_member(object)) &&
           !directory_object_junk(object, expansion->from) &&
           !(expansion->rules && directory_filter_object(expansion->rules, object));
}

static bool list_members(const Visit *visit, const Object *archive, GArray *members, GError **error)
{
    const Unpacker *unpacker = &visit->catalog->unpacker;
    g_autoptr(Input) input = input_open(unpacker->store, archive, LISTING_MEMORY, visit->cancel, error);
    if (input && archive_kind_of(archive->key) == ARCHIVE_WORKBOOK)
        return workbook_list(input, members, error);
    return input && archive_list(unpacker, archive, input, members, error);
}

/* An archive that is broken or denied fails those who read it, and not the listing. */
static bool add_members(const Visit *visit, const Object *archive, GArray *objects, GError **error)
{
    Catalog *catalog = visit->catalog;
    g_autofree char *name = g_strconcat(archive->key, " index", NULL);
    g_autoptr(MemoEntry) turn = memo_claim(catalog->unpacker.turns, name, NULL, visit->cancel, error);
    if (!turn)
        return false;
    StoredProfile stored = stored_object(archive);
    state_load_profiles(catalog->state, INDEX_OWNER, &(Digest){0}, &stored, 1);
    g_autoptr(GBytes) known = stored.profile;
    if (known && archive_add_members(&catalog->unpacker, archive, known, objects))
        return true;

    g_autoptr(GArray) members = members_new();
    g_autoptr(GError) cause = NULL;
    if (!list_members(visit, archive, members, &cause) && error_is_passing(cause))
        return fail_with(error, &cause) || store_blame(catalog->store, archive, error);
    g_autoptr(GBytes) index = stored.profile = archive_index(members, cause);
    if (!cause || error_is_content(cause) || error_is(cause, ERROR_NOT_FOUND))
        state_save_profiles(catalog->state, INDEX_OWNER, &(Digest){0}, &stored, 1);
    return archive_add_members(&catalog->unpacker, archive, index, objects);
}

/* Fails with ERROR_LIMIT if the archives together are a bomb. */
static bool expand(Expansion *expansion, const Object *archive, unsigned depth, GError **error)
{
    if (depth > LIMIT_ARCHIVE_DEPTH)
        return fail(error, ERROR_LIMIT, "it has archives more than the limit of %d deep (unpack it)",
                    LIMIT_ARCHIVE_DEPTH);
    g_autoptr(GArray) members = members_array();
    if (!add_members(expansion->visit, archive, members, error))
        return false;
    for (size_t i = 0; i < members->len; i++) {
        Object *member = &g_array_index(members, Object, i);
        bool inside = !g_str_equal(member->key, archive->key);
        expansion->size = archive_add_size(expansion->size, member->size);
        if (!archive_check_limits(++expansion->count, expansion->size, expansion->archive->size, error))
            return false;
        if (inside && is_to_be_opened(expansion, member)) {
            if (!expand(expansion, member, depth + 1, error))
                return false;
        } else {
            g_array_append_val(expansion->objects, *member);
            *member = (Object){0};
        }
    }
    return true;
}

static bool expand_stored(const Visit *visit, void *data, size_t index, GError **error)
{
    Expansion *place = (Expansion *)data + index, expansion = *place;
    expansion.visit = visit;
    g_autoptr(GError) cause = NULL;
    if (expand(&expansion, place->archive, 1, &cause))
        return true;
    if (!error_is(cause, ERROR_LIMIT))
        return fail_with(error, &cause);
    g_array_set_size(place->objects, 0);
    g_autoptr(GBytes) refusal = archive_index(NULL, cause);
    return archive_add_members(&visit->catalog->unpacker, place->archive, refusal, place->objects);
}

/* A bucket may hold both a.zip and a.zip/b.csv. */
static bool check_distinct(const GArray *objects, GError **error)
{
    for (size_t i = 1; i < objects->len; i++) {
        const Object *object = &g_array_index(objects, Object, i);
        if (object_compare(object - 1, object) != 0)
            continue;
        g_autofree char *shown = text_printable(object->key, -1);
        return fail(
            error, ERROR_UNSUPPORTED,
            "%s is both an object and a member of an archive (name the archive in the exclude setting)",
            shown);
    }
    return true;
}

static void replace_archives(GArray *objects, GArray *expansions)
{
    size_t left = 0, next = 0;
    for (size_t i = 0; i < objects->len; i++) {
        Object *object = &g_array_index(objects, Object, i), moved = *object;
        bool expanded =
            next < expansions->len && g_array_index(expansions, Expansion, next).archive == object;
        *object = (Object){0};
        if (expanded)
            object_clear(&moved);
        else
            g_array_index(objects, Object, left++) = moved;
        next += expanded;
    }
    g_array_set_size(objects, (guint)left);
    for (size_t i = 0; i < expansions->len; i++) {
        GArray *members = g_array_index(expansions, Expansion, i).objects;
        g_array_append_vals(objects, members->data, members->len);
        g_array_set_clear_func(members, NULL);
    }
    g_array_sort(objects, object_compare);
}

static void clear_expansion(void *expansion)
{
    g_array_unref(((Expansion *)expansion)->objects);
}

bool members_expand(const Visit *visit, const DirectoryRules *rules, size_t from, GArray *objects,
                    GError **error)
{
    g_autoptr(GArray) expansions = array_of(Expansion, clear_expansion);
    for (size_t i = 0; i < objects->len; i++) {
        Expansion expansion = {visit, rules, from, .archive = &g_array_index(objects, Object, i)};
        if (expansion.archive->container || !is_to_be_opened(&expansion, expansion.archive))
            continue;
        expansion.objects = members_array();
        g_array_append_val(expansions, expansion);
    }
    if (!expansions->len)
        return true;
    if (!visit_each(visit, expansions->len, 0, expand_stored, expansions->data, error))
        return false;
    replace_archives(objects, expansions);
    return check_distinct(objects, error);
}
