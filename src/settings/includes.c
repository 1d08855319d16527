/* Looking for what each glob of the settings matches. */
#include "settings/includes.h"

#include "base/path.h"
#include "codec/archive/archive.h"

#define MOST_LISTED 5000
#define WILDCARDS "*?[\\"

static const char *find_left_out(const DirectoryRules *rules, const Snapshot *snapshot)
{
    const DirectoryRules excluding = {.exclude = rules->exclude};
    for (size_t i = 0; i < snapshot->objects->len; i++) {
        const TableObject *entry = snapshot_object(snapshot, i);
        if (entry->skipped && entry->skipped == directory_filter_object(rules, &entry->object) &&
            !directory_filter_object(&excluding, &entry->object))
            return entry->object.key;
    }
    return NULL;
}

static bool matches_in_table(const char *glob, const Snapshot *snapshot)
{
    const DirectoryRules only = {.include = (char *[]){(char *)glob, NULL}};
    for (size_t i = 0; i < snapshot->objects->len; i++)
        if (!directory_filter_object(&only, &snapshot_object(snapshot, i)->object))
            return true;
    return false;
}

/* An archive's members are not listed, so a glob that may lead into one is given the benefit of the doubt. */
static bool matches_listed(const char *glob, const char *key)
{
    g_autofree char *inside = archive_kind_of(key) ? g_strconcat(key, "/", NULL) : NULL;
    return directory_glob_matches(glob, key) || (inside && directory_glob_reaches(glob, inside));
}

bool includes_find(Store *store, const char *glob, GlobFinding *finding, const Cancel *cancel, GError **error)
{
    size_t literal = strcspn(glob, WILDCARDS);
    g_autofree char *start = g_strndup(glob, literal), *archive = archive_key_around(start);
    g_autofree char *directory = path_directory(archive ?: start);
    bool any = g_str_equal(glob + strlen(directory), "*") || !glob[strlen(directory)];
    g_auto(Listing) listing = {0};
    g_autoptr(GError) cause = NULL;
    bool listed =
        store_list(store, directory, &(ListOptions){.recursive = true, .max_entries = any ? 1 : MOST_LISTED},
                   &listing, cancel, &cause);
    if (error_is_passing(cause))
        return fail_with(error, &cause);
    *finding = (listed && listing.complete) || error_is(cause, ERROR_NOT_FOUND) ? GLOB_MATCHES_NOTHING
                                                                                : GLOB_UNKNOWN;
    for (size_t i = 0; listed && *finding != GLOB_MATCHES && i < listing.objects->len; i++)
        if (matches_listed(glob, g_array_index(listing.objects, Object, i).key))
            *finding = GLOB_MATCHES;
    return true;
}

char *includes_glob_to_find(const char *glob, const Snapshot *snapshot)
{
    if (directory_glob_reaches(glob, snapshot->directory))
        return !snapshot->objects->len || matches_in_table(glob, snapshot) ? NULL : g_strdup(glob);
    size_t shared = 0;
    while (glob[shared] && glob[shared] == snapshot->directory[shared])
        shared++;
    size_t end = shared + strcspn(glob + shared, "/" WILDCARDS);
    return glob[end] == '/' ? g_strndup(glob, end + 1) : g_strdup(glob);
}

bool includes_refuse_section(const char *glob, GError **error)
{
    return fail(error, ERROR_USAGE,
                "the section [objects %s] matches no object (mend its glob, which is on the whole key below "
                "the source, or remove it)",
                glob);
}

bool includes_check(const DirectoryRules *rules, bool shared, const Snapshot *snapshot, const Cancel *cancel,
                    GError **error)
{
    const char *left_out = rules->include && snapshot->complete ? find_left_out(rules, snapshot) : NULL;
    for (char *const *glob = rules->include; left_out && *glob; glob++) {
        GlobFinding finding = matches_in_table(*glob, snapshot) ? GLOB_MATCHES : GLOB_MATCHES_NOTHING;
        if (finding != GLOB_MATCHES && shared &&
            !includes_find(snapshot->store, *glob, &finding, cancel, error))
            return false;
        /* Where the listing can't tell, a glob is taken to be right only if it can't be meant for this table.
         */
        if (finding == GLOB_MATCHES ||
            (finding == GLOB_UNKNOWN && !directory_glob_reaches(*glob, snapshot->directory)))
            continue;
        return fail(
            error, ERROR_USAGE,
            "the include setting leaves out %s, and its glob %s matches nothing (mend or remove the glob, "
            "or name what is left out in exclude)",
            left_out, *glob);
    }
    return true;
}
