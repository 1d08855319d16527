/* Working out the settings of one table, and of those of its objects that have their own. */
#include "settings/assignment.h"

#include "base/arrays.h"
#include "base/lock.h"
#include "codec/archive/archive.h"
#include "model/name.h"
#include "settings/ini.h"
#include "settings/settings.h"
#include "table/directory.h"

#include <fnmatch.h>

#define AFFECTS_ANY (AFFECTS_SHAPE | AFFECTS_READING | AFFECTS_PEEKING | AFFECTS_CONTENT)

struct ObjectSections {
    GPtrArray *table;   /* the table's winning assignments */
    GPtrArray *objects; /* those of the [objects] sections that may match some of its keys */
    pthread_mutex_t lock;
    /* Under the lock: from a 0 or 1 for each of `objects` to the TableSettings that those give. */
    GHashTable *made;
};

struct ImpliedVariants {
    const Settings *settings;
    char *path, *directory; /* the table's */
    pthread_mutex_t lock;
    GHashTable *made;   /* under the lock: from the implied assignments as one text, to TableSettings */
    GPtrArray *implied; /* likewise: the Settings that those borrow from */
};

static TableSettings *table_settings_new(void)
{
    TableSettings *settings = g_new0(TableSettings, 1);
    settings->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return settings;
}

static bool apply(const Assignment *assignment, TableSettings *settings, GError **error)
{
    const SettingKey *key = assignment->key;
    g_hash_table_insert(settings->values, g_strdup(assignment->name), g_strdup(assignment->value));
    return !key->parse || key->parse(key, assignment->column, assignment->value, settings, error);
}

bool assignment_check(const Assignment *assignment, GError **error)
{
    g_autoptr(TableSettings) trial = table_settings_new();
    return apply(assignment, trial, error);
}

static gboolean matches(const void *path, const void *glob)
{
    return g_str_equal(glob, path) || fnmatch(glob, path, FNM_NOESCAPE) == 0;
}

/* Each once, and borrowed. */
static GPtrArray *globs_of(const GPtrArray *assignments)
{
    GPtrArray *globs = g_ptr_array_new();
    for (size_t i = 0; i < assignments->len; i++) {
        char *glob = ((Assignment *)assignments->pdata[i])->glob;
        if (!array_has_text(globs, glob))
            g_ptr_array_add(globs, glob);
    }
    return globs;
}

GPtrArray *settings_unmatched(const Settings *settings, const GPtrArray *paths)
{
    GPtrArray *globs = globs_of(settings->for_tables);
    for (guint i = globs->len; i--;)
        if (g_str_equal(globs->pdata[i], "*") ||
            g_ptr_array_find_with_equal_func((GPtrArray *)paths, globs->pdata[i], matches, NULL))
            g_ptr_array_remove_index(globs, i);
    return globs;
}

static bool is_near(const char *glob, const char *schema, const char *table)
{
    g_auto(GStrv) parts = g_strsplit(glob, "/", 2);
    return parts[1] && (ini_may_misspell(parts[1], table) ||
                        (matches(table, parts[1]) && ini_may_misspell(parts[0], schema)));
}

GPtrArray *settings_near_misses(const Settings *settings, const char *schema, const char *table)
{
    g_autofree char *path = g_strconcat(schema, "/", table, NULL);
    GPtrArray *globs = globs_of(settings->for_tables);
    bool has_own = array_has_text(globs, path);
    for (guint i = globs->len; i--;)
        if (has_own || matches(path, globs->pdata[i]) || !is_near(globs->pdata[i], schema, table))
            g_ptr_array_remove_index(globs, i);
    return globs;
}

bool settings_refuse_near_miss(const char *glob, const char *schema, const char *table, GError **error)
{
    return fail(error, ERROR_USAGE,
                "the section [table %s] applies to nothing here, and may be meant for %s/%s (mend or remove "
                "it, or give "
                "this table a section of its own with any key, such as format = auto)",
                glob, schema, table);
}

static gboolean same_name(const void *one, const void *other)
{
    return g_str_equal(((const Assignment *)one)->name, ((const Assignment *)other)->name);
}

static int compare_keys(const void *one, const void *other)
{
    const SettingKey *first = (*(Assignment *const *)one)->key, *second = (*(Assignment *const *)other)->key;
    return (first > second) - (first < second);
}

/* Keeps the last assignment of each key; columns stay in the order of first mention. */
static void add_winner(GPtrArray *winners, Assignment *assignment)
{
    guint index;
    if (g_ptr_array_find_with_equal_func(winners, assignment, same_name, &index))
        winners->pdata[index] = assignment;
    else
        g_ptr_array_add(winners, assignment);
}

/* Of the assignments whose keys have any of `affects`. */
static Digest digest_assignments(const GPtrArray *assignments, unsigned affects, const ReaderOptions *reader)
{
    g_auto(Buffer) fields = {0};
    for (size_t i = 0; i < assignments->len; i++) {
        const Assignment *assignment = assignments->pdata[i];
        if (assignment->key->affects & affects) {
            digest_add_text(&fields, assignment->name);
            digest_add_text(&fields, assignment->value);
        }
    }
    /* Unlike a fixed type, a JSONPath changes the columns that readers find. */
    for (size_t i = 0; i < reader->path_count; i++) {
        digest_add_text(&fields, reader->paths[i].name);
        digest_add_text(&fields, reader->paths[i].path);
    }
    return digest_of(&fields);
}

static TableSettings *apply_all(GPtrArray *winners)
{
    TableSettings *result = table_settings_new();
    g_ptr_array_sort(winners, compare_keys);
    for (size_t i = 0; i < winners->len; i++)
        apply(winners->pdata[i], result, NULL); /* each was checked when it was loaded */
    result->reader.item_names = result->columns;
    result->shape = digest_assignments(winners, AFFECTS_SHAPE, &result->reader);
    result->reading = digest_assignments(winners, AFFECTS_READING, &result->reader);
    result->peeking = digest_assignments(winners, AFFECTS_PEEKING, &result->reader);
    result->content = digest_assignments(winners, AFFECTS_ANY, &result->reader);
    for (size_t i = 0; i < winners->len; i++)
        result->has_content_settings |=
            (((const Assignment *)winners->pdata[i])->key->affects & AFFECTS_ANY) != 0;
    return result;
}

static void digest_sections(const GPtrArray *assignments, unsigned affects, Digest *digest)
{
    g_auto(Buffer) fields = {0};
    for (size_t i = 0; i < assignments->len; i++) {
        const Assignment *assignment = assignments->pdata[i];
        if (assignment->key->affects & affects) {
            digest_add_text(&fields, assignment->glob);
            digest_add_text(&fields, assignment->name);
            digest_add_text(&fields, assignment->value);
        }
    }
    if (fields.length) {
        digest_add(&fields, digest);
        *digest = digest_of(&fields);
    }
}

static void add_sections(TableSettings *table, GPtrArray *winners, const GPtrArray *all,
                         const char *directory)
{
    g_autoptr(GPtrArray) near = g_ptr_array_new();
    for (size_t i = 0; i < all->len; i++)
        if (directory_glob_reaches(((const Assignment *)all->pdata[i])->glob, directory))
            g_ptr_array_add(near, all->pdata[i]);
    digest_sections(near, AFFECTS_SHAPE, &table->shape);
    digest_sections(near, AFFECTS_PEEKING, &table->peeking);
    digest_sections(near, AFFECTS_READING, &table->object_reading);
    digest_sections(near, AFFECTS_ANY, &table->content);
    if (!near->len)
        return;
    table->sections = g_new(ObjectSections, 1);
    *table->sections = (ObjectSections){
        g_ptr_array_ref(winners), g_steal_pointer(&near), PTHREAD_MUTEX_INITIALIZER,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)table_settings_free)};
}

static void sections_free(ObjectSections *sections)
{
    g_ptr_array_unref(sections->table);
    g_ptr_array_unref(sections->objects);
    g_hash_table_unref(sections->made);
    g_free(sections);
}

/* A producer's types go with its names. Where the user's names win, they would add columns. */
static void drop_implied_types(GPtrArray *winners, const Settings *implied)
{
    bool renamed = false;
    for (size_t i = 0; implied && i < implied->for_tables->len; i++) {
        const Assignment *assignment = implied->for_tables->pdata[i];
        renamed |= g_str_equal(assignment->name, "columns") && !g_ptr_array_find(winners, assignment, NULL);
    }
    for (size_t i = 0; renamed && i < implied->for_tables->len; i++)
        if (((const Assignment *)implied->for_tables->pdata[i])->column)
            g_ptr_array_remove(winners, implied->for_tables->pdata[i]);
}

static TableSettings *resolve(const Settings *settings, const Settings *implied, const char *path,
                              const char *directory)
{
    g_autoptr(GPtrArray) winners = g_ptr_array_new();
    for (size_t i = 0; implied && i < implied->for_tables->len; i++)
        add_winner(winners, implied->for_tables->pdata[i]);
    for (size_t i = 0; i < settings->for_tables->len; i++)
        if (matches(path, ((const Assignment *)settings->for_tables->pdata[i])->glob))
            add_winner(winners, settings->for_tables->pdata[i]);
    drop_implied_types(winners, implied);
    TableSettings *result = apply_all(winners);
    for (size_t i = 0; i < winners->len; i++) {
        const Assignment *winner = winners->pdata[i];
        result->shares_include |= g_str_equal(winner->name, "include") && !g_str_equal(winner->glob, path);
    }
    if (directory)
        add_sections(result, winners, settings->for_objects, directory);
    return result;
}

TableSettings *settings_for_table(const Settings *settings, const char *schema, const char *table,
                                  const char *directory)
{
    g_autofree char *path = g_strconcat(schema, "/", table, NULL);
    TableSettings *result = resolve(settings, NULL, path, directory);
    if (!directory)
        return result;
    result->variants = g_new(ImpliedVariants, 1);
    *result->variants = (ImpliedVariants){
        settings,
        g_steal_pointer(&path),
        g_strdup(directory),
        PTHREAD_MUTEX_INITIALIZER,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)table_settings_free),
        g_ptr_array_new_with_free_func((GDestroyNotify)settings_free)};
    return result;
}

const TableSettings *settings_with_implied(const TableSettings *table, char *const *implied, GError **error)
{
    ImpliedVariants *variants = table->variants;
    if (!variants || !implied || !*implied)
        return table;
    g_autofree char *text = g_strjoinv("\n", (char **)implied);
    LOCKED(&variants->lock);
    TableSettings *made = g_hash_table_lookup(variants->made, text);
    Settings *loaded = made ? NULL : settings_load(NULL, implied, error);
    if (loaded) {
        g_ptr_array_add(variants->implied, loaded);
        made = resolve(variants->settings, loaded, variants->path, variants->directory);
        g_hash_table_insert(variants->made, g_steal_pointer(&text), made);
    }
    return made;
}

static void variants_free(ImpliedVariants *variants)
{
    g_hash_table_unref(variants->made);
    g_ptr_array_unref(variants->implied);
    g_free(variants->path);
    g_free(variants->directory);
    g_free(variants);
}

static bool matches_object(const char *glob, const char *key)
{
    g_autofree char *archive = archive_key_around(key);
    return directory_glob_matches(glob, key) || (archive && matches_object(glob, archive));
}

const TableSettings *settings_for_object(const TableSettings *table, const char *key)
{
    ObjectSections *sections = table->sections;
    if (!sections)
        return table;
    Assignment **assignments = (Assignment **)sections->objects->pdata;
    g_autofree char *matched = g_malloc0(sections->objects->len + 1);
    for (size_t i = 0; i < sections->objects->len; i++)
        matched[i] = matches_object(assignments[i]->glob, key) ? '1' : '0';
    if (!strchr(matched, '1'))
        return table;
    LOCKED(&sections->lock);
    TableSettings *own = g_hash_table_lookup(sections->made, matched);
    if (own)
        return own;
    g_autoptr(GPtrArray) winners = g_ptr_array_copy(sections->table, NULL, NULL);
    for (size_t i = 0; matched[i]; i++)
        if (matched[i] == '1')
            add_winner(winners, assignments[i]);
    g_hash_table_insert(sections->made, g_steal_pointer(&matched), own = apply_all(winners));
    return own;
}

GPtrArray *settings_object_globs(const Settings *settings)
{
    return globs_of(settings->for_objects);
}

const Rename *settings_find_rename(const TableSettings *settings, const char *name, const char *written)
{
    const Rename *found = NULL;
    for (size_t i = 0; i < settings->rename_count; i++) {
        const Rename *rename = &settings->renames[i];
        g_autofree char *clean = rename->identity && written ? name_clean(written) : NULL;
        g_autofree char *identity = clean ? name_identity(clean, written) : NULL;
        if (identity && g_str_equal(identity, rename->identity))
            return rename;
        found = !rename->identity && g_str_equal(name, rename->from) ? rename : found;
    }
    return found;
}

static void reader_options_clear(ReaderOptions *reader)
{
    g_free(reader->encoding);
    g_free(reader->delimiter);
    g_free(reader->record_delimiter);
    g_free(reader->quote);
    g_free(reader->escape);
    g_free(reader->comment);
    g_free(reader->null);
    g_free(reader->record_path);
    for (size_t i = 0; i < reader->path_count; i++) {
        g_free(reader->paths[i].name);
        g_free(reader->paths[i].path);
    }
    g_free(reader->paths);
}

void table_settings_free(TableSettings *settings)
{
    reader_options_clear(&settings->reader);
    g_free((char *)settings->spelling.date_format);
    g_clear_pointer(&settings->spelling.zone, g_time_zone_unref);
    g_strfreev(settings->include);
    g_strfreev(settings->exclude);
    g_strfreev(settings->columns);
    g_strfreev(settings->select);
    schema_clear(&settings->fixed);
    g_strfreev(settings->key);
    g_strfreev(settings->latest_by);
    g_clear_pointer(&settings->deleted_when, condition_free);
    g_strfreev(settings->partitions);
    g_free(settings->partition_time);
    g_free(settings->target_schema);
    g_free(settings->target_table);
    g_clear_pointer(&settings->name_pattern, name_pattern_free);
    for (size_t i = 0; i < settings->rename_count; i++) {
        g_free(settings->renames[i].from);
        g_free(settings->renames[i].identity);
        g_free(settings->renames[i].to);
    }
    g_free(settings->renames);
    g_clear_pointer(&settings->sections, sections_free);
    g_clear_pointer(&settings->variants, variants_free);
    g_hash_table_unref(settings->values);
    g_free(settings);
}
