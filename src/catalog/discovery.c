/* Finding schemas and tables: all of them, or just enough to resolve one name.
 *
 * Both ways give the same names. Of several directories that want a name, the first in byte order gets it. So
 * only a name that may have been numbered (orders_2) or shortened (with ~) needs everything to be listed. */
#include "catalog/discovery.h"

#include "base/arrays.h"
#include "base/log.h"
#include "base/text.h"
#include "catalog/group.h"
#include "catalog/layout.h"
#include "catalog/listings.h"
#include "catalog/presence.h"
#include "catalog/registry.h"
#include "catalog/shards.h"

/* Few, since each group lists its own subdirectories in parallel too. */
#define GROUPS_AT_ONCE 8

typedef struct {
    const GPtrArray *tables;
    bool *shown;
} PresenceChecks;

static bool check_presence(const Visit *visit, void *data, size_t index, GError **error)
{
    const PresenceChecks *checks = data;
    /* A table that can't be checked stays, and reading it tells why. */
    if (!presence_check(visit, checks->tables->pdata[index], &checks->shown[index], NULL))
        checks->shown[index] = true;
    return cancel_check(visit->cancel, error);
}

/* The named tables of a schema, or of all for NULL, that are shown. Those that are gone lose their names. */
static GPtrArray *shown_tables(const Visit *visit, const char *schema, GError **error)
{
    g_autoptr(GPtrArray) tables = registry_tables(visit->catalog->registry, schema);
    g_autofree bool *shown = g_new0(bool, tables->len + 1);
    bool probes = false;
    for (size_t i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        probes |= table->public.settings->drop_on_delete || !table->remembered;
    }
    if (!visit_each(visit, tables->len, probes ? 0 : 1, check_presence, &(PresenceChecks){tables, shown},
                    error))
        return NULL;
    GPtrArray *result = g_ptr_array_new();
    for (size_t i = 0; i < tables->len; i++)
        if (shown[i])
            g_ptr_array_add(result, tables->pdata[i]);
    return result;
}

/* Frees the names of tables that are gone, before new ones ask for them. */
static bool remove_gone_tables(const Visit *visit, const char *schema, GError **error)
{
    g_autoptr(GPtrArray) tables = shown_tables(visit, schema, error);
    return tables != NULL;
}

static bool list_group(const Visit *visit, void *data, size_t index, GError **error)
{
    GroupMembers *members = (GroupMembers *)data + index;
    g_autofree char *home = members->home;
    g_autoptr(GError) cause = NULL;
    if (group_list(visit, home, NULL, members, &cause))
        return true;
    if (!*home || error_is(cause, ERROR_CANCELLED))
        return fail_with(error, &cause);
    g_ptr_array_add(members->notes, g_strdup_printf("%s can't be listed: %s.", home, cause->message));
    members->failure = g_steal_pointer(&cause);
    error_add_context(&members->failure, "%s can't be listed, so tables may be missing", home);
    log_warning("%s", members->failure->message);
    return true;
}

static int compare_homes(const void *one, const void *other)
{
    return strcmp(((const GroupMembers *)one)->home, ((const GroupMembers *)other)->home);
}

static void add_home(GArray *found, char *home)
{
    g_array_append_val(found, ((GroupMembers){.home = home}));
}

/* Lists every group, one depth at a time, and names all that is found. */
static GArray *discover_all(const Visit *visit, GError **error)
{
    Catalog *catalog = visit->catalog;
    g_autoptr(GArray) found = array_of(GroupMembers, group_members_clear);
    add_home(found, g_strdup(""));
    const GPtrArray *sections = settings_shards(catalog->settings);
    for (size_t i = 0; i < sections->len; i++)
        add_home(found, shards_home(sections->pdata[i]));

    for (size_t first = 0, end; first < found->len; first = end) {
        end = found->len;
        if (!visit_each(visit, end - first, GROUPS_AT_ONCE, list_group,
                        &g_array_index(found, GroupMembers, first), error))
            return NULL;
        for (size_t i = first; i < end; i++) {
            const GPtrArray *groups = g_array_index(found, GroupMembers, i).groups;
            for (size_t j = 0; j < groups->len; j++)
                add_home(found, g_strdup(groups->pdata[j]));
        }
    }
    if (!remove_gone_tables(visit, NULL, error))
        return NULL;
    g_array_sort(found, compare_homes);
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < found->len; i++)
            registry_add(catalog->registry, &g_array_index(found, GroupMembers, i), pass == 1);
    return g_steal_pointer(&found);
}

static bool may_be_renamed(const char *name)
{
    const char *underscore = strrchr(name, '_');
    return strchr(name, '~') ||
           (underscore && g_ascii_string_to_unsigned(underscore + 1, 10, 2, G_MAXUINT, NULL, NULL) &&
            underscore[1] != '0');
}

/* Names the tables of one home: all, or if that is safe, just the one called `only`. */
static bool discover_tables(const Visit *visit, const char *home, const char *only, GError **error)
{
    g_auto(GroupMembers) members = {0};
    if (!group_list(visit, home, only, &members, error))
        return false;
    if (only && (members.candidates->len > 1 || (!members.candidates->len && may_be_renamed(only))))
        return discover_tables(visit, home, NULL, error);
    registry_add(visit->catalog->registry, &members, false);
    return true;
}

/* Appends the groups at and below `group` whose schema would be called `name`. A directory that might have
 * been one but is unreadable sets `*failure`. */
static bool find_groups(const Visit *visit, const char *group, const char *name, GPtrArray *homes,
                        GError **failure, GError **error)
{
    Catalog *catalog = visit->catalog;
    g_auto(LayoutDecision) decision = {0};
    if (!layout_decision(visit, group, &decision, error))
        return false;
    if (error_is(decision.failure, ERROR_UNAVAILABLE) && !*failure)
        *failure = g_steal_pointer(&decision.failure);
    g_autofree char *own = layout_schema_name(catalog, group);
    bool named = g_str_equal(own, name);
    if (named && (decision.group || !*group))
        g_ptr_array_add(homes, g_strdup(group));
    if (!decision.group || (named && *group) || catalog->layout == LAYOUT_TABLES)
        return true;

    g_auto(DirectoryEntries) entries = {0};
    if (!listings_entries(visit, group, false, NULL, &entries, error))
        return false;
    for (size_t i = 0; i < entries.words->len; i++) {
        const char *directory = entries.words->pdata[i];
        g_autofree char *start = layout_schema_name(catalog, directory);
        size_t length = strlen(start);
        if (strncmp(name, start, length) == 0 && (!name[length] || name[length] == '_') &&
            !shards_claim(catalog, directory) && !find_groups(visit, directory, name, homes, failure, error))
            return false;
    }
    return true;
}

static bool shows_a_table(const Visit *visit, const char *schema, bool *shown, GError **error)
{
    Table *any = registry_any(visit->catalog->registry, schema);
    *shown = false;
    if (!any || (presence_check(visit, any, shown, NULL) && *shown))
        return true;
    g_autoptr(GPtrArray) tables = shown_tables(visit, schema, error);
    *shown = tables && tables->len;
    return tables != NULL;
}

/* One table is enough to show a schema, and the first directory usually is one. */
static bool try_home(const Visit *visit, const char *home, const char *schema, bool *shown, GError **error)
{
    g_auto(LayoutDecision) decision = {0};
    g_auto(DirectoryEntries) entries = {0};
    if (!shards_of_home(visit->catalog, home) &&
        (!layout_decision(visit, home, &decision, error) ||
         (decision.group && !listings_entries(visit, home, false, NULL, &entries, error))))
        return false;
    if (decision.group && entries.words->len) {
        g_autofree char *first = layout_table_name(visit->catalog, entries.words->pdata[0]);
        if (!discover_tables(visit, home, first, error) || !shows_a_table(visit, schema, shown, error))
            return false;
    }
    return *shown ||
           (discover_tables(visit, home, NULL, error) && shows_a_table(visit, schema, shown, error));
}

static bool not_found(const char *what, const char *name, GError **error)
{
    g_autofree char *shown = text_printable(name, -1);
    return fail(error, ERROR_NOT_FOUND, "there is no %s %s", what, shown);
}

static bool find_schema(const Visit *visit, const char *schema, GError **error)
{
    Catalog *catalog = visit->catalog;
    bool shown;
    if (!shows_a_table(visit, schema, &shown, error))
        return false;
    if (shown)
        return true;

    g_autoptr(GPtrArray) homes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) failure = NULL;
    const Shards *shards = shards_of_name(catalog, schema);
    char *known = shards ? shards_home(shards) : registry_home(catalog->registry, schema);
    if (known)
        g_ptr_array_add(homes, known);
    else if (!find_groups(visit, "", schema, homes, &failure, error))
        return false;
    for (size_t i = 0; i < homes->len && !shown; i++)
        if (!try_home(visit, homes->pdata[i], schema, &shown, error))
            return false;
    if (!shown && may_be_renamed(schema)) {
        g_autoptr(GArray) found = discover_all(visit, error);
        if (!found || !shows_a_table(visit, schema, &shown, error))
            return false;
    }
    if (!shown && failure)
        return fail_with(error, &failure);
    return shown || not_found("schema", schema, error);
}

static char *find_home(const Visit *visit, const char *schema, GError **error)
{
    if (!find_schema(visit, schema, error))
        return NULL;
    char *home = registry_home(visit->catalog->registry, schema);
    if (!home)
        not_found("schema", schema, error);
    return home;
}

bool catalog_find_schema(Catalog *catalog, const char *schema, const Cancel *cancel, GError **error)
{
    Visit visit = catalog_visit(catalog, false, cancel);
    return find_schema(&visit, schema, error);
}

static bool find_named(const Visit *visit, const char *schema, const char *name, Table **table,
                       GError **error)
{
    bool shown = false;
    Table *named = registry_find(visit->catalog->registry, schema, name);
    if (named && !presence_check(visit, named, &shown, error))
        return false;
    *table = shown ? named : NULL;
    return true;
}

CatalogTable *catalog_find_table(Catalog *catalog, const char *schema, const char *name, const Cancel *cancel,
                                 GError **error)
{
    Visit visit = catalog_visit(catalog, false, cancel);
    Table *table;
    if (!find_named(&visit, schema, name, &table, error))
        return NULL;
    if (table)
        return &table->public;
    g_autofree char *home = find_home(&visit, schema, error);
    if (!home || !discover_tables(&visit, home, name, error) ||
        !find_named(&visit, schema, name, &table, error))
        return NULL;
    if (!table) {
        g_autofree char *path = g_strconcat(schema, "/", name, NULL);
        not_found("table", path, error);
    }
    return table ? &table->public : NULL;
}

/* The different names, sorted, of the shown tables of a schema or, for NULL, of all tables' schemas. */
static GPtrArray *shown_names(const Visit *visit, const char *schema, GError **error)
{
    g_autoptr(GPtrArray) tables = shown_tables(visit, schema, error);
    if (!tables)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < tables->len; i++) {
        const CatalogTable *table = tables->pdata[i];
        const char *name = schema ? table->name : table->schema;
        if (g_hash_table_add(seen, (char *)name))
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, text_compare);
    return names;
}

GPtrArray *catalog_schemas(Catalog *catalog, const Cancel *cancel, GError **error)
{
    return catalog_all_schemas(catalog, NULL, cancel, error);
}

GPtrArray *catalog_all_schemas(Catalog *catalog, GError **missed, const Cancel *cancel, GError **error)
{
    Visit visit = catalog_visit(catalog, false, cancel);
    g_autoptr(GArray) found = discover_all(&visit, error);
    for (size_t i = 0; found && missed && !*missed && i < found->len; i++)
        *missed = g_steal_pointer(&g_array_index(found, GroupMembers, i).failure);
    return found ? shown_names(&visit, NULL, error) : NULL;
}

GPtrArray *catalog_tables(Catalog *catalog, const char *schema, const Cancel *cancel, GError **error)
{
    Visit visit = catalog_visit(catalog, false, cancel);
    g_autofree char *home = find_home(&visit, schema, error);
    if (!home || !remove_gone_tables(&visit, schema, error) || !discover_tables(&visit, home, NULL, error))
        return NULL;
    return shown_names(&visit, schema, error);
}

GPtrArray *discovery_notes(const Visit *visit, GError **error)
{
    g_autoptr(GArray) found = discover_all(visit, error);
    if (!found)
        return NULL;
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < found->len; i++)
        g_ptr_array_extend_and_steal(notes, g_steal_pointer(&g_array_index(found, GroupMembers, i).notes));
    return notes;
}
