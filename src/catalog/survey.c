/* Sorting a group's entries into tables, groups and what is left over. */
#include "catalog/survey.h"

#include "base/parallel.h"
#include "catalog/layout.h"
#include "catalog/listings.h"
#include "catalog/loose.h"
#include "catalog/shards.h"
#include "table/file_name.h"

#define MOST_LEFT_OUT 100 /* entries of one group that get a note each */

typedef struct {
    const char *directory;
    Verdict verdict;
} Subdirectory;

typedef struct {
    const Visit *visit;
    GPtrArray *undecided; /* Subdirectory */
} Round;

Origin origin_copy(const Origin *origin)
{
    return (Origin){origin->kind, g_strdup(origin->home), g_strdup(origin->directory),
                    g_strdup(origin->stem)};
}

void origin_clear(Origin *origin)
{
    g_free(origin->home);
    g_free(origin->directory);
    g_free(origin->stem);
}

char *origin_id(const Origin *origin)
{
    if (origin->kind == TABLE_SHARDS)
        return g_strdup_printf("%c %s/%s", origin->kind, origin->home, origin->stem);
    return g_strdup_printf("%c %s%s", origin->kind, origin->directory, origin->stem);
}

char *survey_name(const Catalog *catalog, const Origin *origin)
{
    if (origin->kind == TABLE_DIRECTORY)
        return layout_table_name(catalog, origin->directory);
    return *origin->stem ? file_name_of(origin->stem) : layout_group_name(catalog, origin->directory);
}

static void candidate_clear(void *data)
{
    Candidate *candidate = data;
    origin_clear(&candidate->origin);
    g_free(candidate->name);
}

void survey_clear(Survey *survey)
{
    g_clear_pointer(&survey->home, g_free);
    g_clear_pointer(&survey->schema, g_free);
    g_clear_pointer(&survey->candidates, g_array_unref);
    g_clear_pointer(&survey->groups, g_ptr_array_unref);
    g_clear_pointer(&survey->notes, g_ptr_array_unref);
}

static void add_candidate(const Catalog *catalog, Survey *survey, const char *only, Origin origin,
                          bool settled)
{
    origin.home = survey->home;
    g_autofree char *name = survey_name(catalog, &origin);
    if (!only || g_str_equal(name, only))
        g_array_append_val(survey->candidates,
                           ((Candidate){origin_copy(&origin), g_steal_pointer(&name), settled}));
}

static bool survey_shards(const Visit *visit, const Shards *shards, const char *only, Survey *survey,
                          GError **error)
{
    g_autoptr(GPtrArray) roots = shards_roots(visit, shards, survey->notes, error);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; roots && i < roots->len; i++) {
        char *name = shards_table_name(shards, roots->pdata[i]);
        if (g_hash_table_add(seen, name))
            add_candidate(visit->catalog, survey, only, (Origin){TABLE_SHARDS, NULL, "", name}, true);
    }
    return roots != NULL;
}

static bool decide(void *data, size_t index, G_GNUC_UNUSED unsigned worker, const Cancel *cancel,
                   GError **error)
{
    const Round *round = data;
    Subdirectory *subdirectory = round->undecided->pdata[index];
    Visit visit = visit_with(round->visit, cancel);
    return layout_verdict(&visit, subdirectory->directory, &subdirectory->verdict, error);
}

static void subdirectory_free(void *data)
{
    verdict_clear(&((Subdirectory *)data)->verdict);
    g_free(data);
}

static void add_subdirectory(const Catalog *catalog, Survey *survey, const Subdirectory *subdirectory)
{
    const Verdict *verdict = &subdirectory->verdict;
    const char *directory = subdirectory->directory;
    if (verdict->group)
        g_ptr_array_add(survey->groups, g_strdup(directory));
    else
        add_candidate(catalog, survey, NULL, (Origin){TABLE_DIRECTORY, NULL, (char *)directory, ""},
                      verdict->settled);
    if (verdict->group && verdict->reason)
        g_ptr_array_add(survey->notes, g_strdup_printf("%s is taken for a group of tables, because %s.",
                                                       directory, verdict->reason));
    if (verdict->trouble)
        g_ptr_array_add(survey->notes,
                        g_strdup_printf("%s can't be looked at: %s.", directory, verdict->trouble->message));
}

static bool survey_words(const Visit *visit, const GPtrArray *words, const char *only, Survey *survey,
                         GError **error)
{
    Catalog *catalog = visit->catalog;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(subdirectory_free);
    g_autoptr(GPtrArray) undecided = g_ptr_array_new();
    for (size_t i = 0; i < words->len; i++) {
        g_autofree char *name = only ? layout_table_name(catalog, words->pdata[i]) : NULL;
        if (g_strcmp0(name, only) != 0 || shards_claim(catalog, words->pdata[i]))
            continue;
        Subdirectory *subdirectory = g_new0(Subdirectory, 1);
        subdirectory->directory = words->pdata[i];
        g_ptr_array_add(all, subdirectory);
        if (!layout_known(catalog, subdirectory->directory, &subdirectory->verdict))
            g_ptr_array_add(undecided, subdirectory);
    }
    Round round = {visit, undecided};
    if (!parallel_for(undecided->len, store_width(catalog->store), decide, &round, visit->cancel, error))
        return false;
    for (size_t i = 0; i < all->len; i++)
        add_subdirectory(catalog, survey, all->pdata[i]);
    return true;
}

static bool survey_loose(const Visit *visit, const Contents *contents, const char *only, Survey *survey,
                         GError **error)
{
    const Catalog *catalog = visit->catalog;
    char *group = survey->home;
    g_autoptr(Kept) kept = loose_get(visit, group, error);
    if (!kept)
        return false;
    const GPtrArray *stems = ((const Loose *)kept->value)->stems;
    for (size_t i = 0; i < stems->len; i++)
        add_candidate(catalog, survey, only, (Origin){TABLE_FILES, NULL, group, stems->pdata[i]}, true);
    for (size_t i = 0; i < contents->partitions->len; i++)
        if (!shards_claim(catalog, contents->partitions->pdata[i])) {
            add_candidate(catalog, survey, only, (Origin){TABLE_PARTITIONS, NULL, group, ""}, true);
            break;
        }
    return true;
}

static void note_left_out(Survey *survey, size_t *count, const char *key, const char *reason)
{
    if (reason && ++*count <= MOST_LEFT_OUT)
        g_ptr_array_add(survey->notes, g_strdup_printf("%s is not mapped: %s.", key, reason));
}

static void note_all_left_out(const Catalog *catalog, const Listing *listing, Survey *survey)
{
    bool strict = catalog->layout != LAYOUT_AUTO;
    size_t count = 0;
    for (size_t i = 0; i < listing->directories->len; i++) {
        const char *directory = listing->directories->pdata[i];
        g_autofree char *name = directory_last_name(directory);
        bool unnamed = strict && directory_is_partition_like(name) && !shards_claim(catalog, directory);
        note_left_out(survey, &count, directory,
                      unnamed ? "its name is partition-like, and this --layout needs a word here"
                              : directory_junk(name));
    }
    for (size_t i = 0; i < listing->objects->len; i++) {
        const Object *object = &g_array_index(listing->objects, Object, i);
        const char *junk = directory_object_junk(object, strlen(survey->home));
        if (!g_str_equal(object->key, survey->home))
            note_left_out(survey, &count, object->key,
                          junk || !strict ? junk
                                          : "with this --layout, a file must be in a table's directory");
    }
    if (count > MOST_LEFT_OUT)
        g_ptr_array_add(survey->notes,
                        g_strdup_printf("%zu more entries of %s are not mapped.", count - MOST_LEFT_OUT,
                                        *survey->home ? survey->home : "the source"));
}

bool survey_take(const Visit *visit, const char *home, const char *only, Survey *survey, GError **error)
{
    Catalog *catalog = visit->catalog;
    const Shards *shards = shards_of_home(catalog, home);
    *survey = (Survey){.home = g_strdup(home),
                       .schema = shards ? g_strdup(shards->name) : layout_schema_name(catalog, home),
                       .candidates = g_array_new(FALSE, FALSE, sizeof(Candidate)),
                       .groups = g_ptr_array_new_with_free_func(g_free),
                       .notes = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(survey->candidates, candidate_clear);
    if (shards)
        return survey_shards(visit, shards, only, survey, error);

    g_auto(Verdict) source = {.group = true};
    if (!*home && !layout_verdict(visit, "", &source, error))
        return false;
    if (!source.group) {
        add_candidate(catalog, survey, only, (Origin){TABLE_DIRECTORY, NULL, "", ""}, source.settled);
        return true;
    }
    g_auto(Contents) contents = {0};
    if (!listings_contents(visit, home, false, NULL, &contents, error) ||
        !survey_words(visit, contents.words, only, survey, error))
        return false;
    if (catalog->layout == LAYOUT_AUTO && !survey_loose(visit, &contents, only, survey, error))
        return false;
    if (!only)
        note_all_left_out(catalog, contents.listing->value, survey);
    return true;
}
