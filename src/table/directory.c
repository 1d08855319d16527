/* Snapshots from listings, and parts of snapshots. */
#include "table/directory.h"

#include "base/path.h"
#include "base/text.h"
#include "codec/archive/archive.h"
#include "model/schema_json.h"

#include <fnmatch.h>

/* Where skipped objects lie, so that _temporary/0/ adds no columns. */
static const Partition nowhere = {.path = (char *)""};

bool directory_glob_matches(const char *glob, const char *key)
{
    if (!g_str_has_suffix(glob, "/"))
        return g_str_equal(glob, key) || fnmatch(glob, key, FNM_NOESCAPE) == 0;
    g_autofree char *below = g_strconcat(glob, "*", NULL);
    return g_str_has_prefix(key, glob) || fnmatch(below, key, FNM_NOESCAPE) == 0;
}

bool directory_glob_reaches(const char *glob, const char *directory)
{
    size_t literal = strcspn(glob, "*?[");
    return g_str_has_prefix(glob, directory) ||
           ((glob[literal] || g_str_has_suffix(glob, "/")) && strncmp(glob, directory, literal) == 0);
}

static bool matches_any(char *const *globs, const char *key)
{
    for (; *globs; globs++)
        if (directory_glob_matches(*globs, key))
            return true;
    return false;
}

/* Whether a glob goes on past an archive's name, as a.zip/b* does. */
static bool leads_into(char *const *globs, const char *key)
{
    for (; archive_kind_of(key) && *globs; globs++)
        for (const char *slash = strchr(*globs, '/'); slash; slash = strchr(slash + 1, '/')) {
            g_autofree char *start = g_strndup(*globs, (size_t)(slash - *globs));
            if (archive_kind_of(start) && directory_glob_matches(start, key))
                return true;
        }
    return false;
}

const char *directory_filter(const DirectoryRules *rules, const char *key)
{
    if (rules->exclude && matches_any(rules->exclude, key))
        return "matches the exclude setting";
    if (rules->include && !matches_any(rules->include, key) && !leads_into(rules->include, key))
        return "doesn't match the include setting";
    return NULL;
}

const char *directory_filter_object(const DirectoryRules *rules, const Object *object)
{
    if (!archive_member(object))
        return directory_filter(rules, object->key);
    DirectoryRules inner = *rules;
    for (const Container *outer = object->container; outer; outer = outer->object.container)
        if (rules->include && matches_any(rules->include, outer->object.key))
            inner.include = NULL;
    return directory_filter_object(rules, &object->container->object)
               ?: directory_filter(&inner, object->key);
}

bool directory_is_wanted(const DirectoryRules *rules, const char *directory)
{
    for (char *const *glob = rules->exclude; glob && *glob; glob++)
        if ((g_str_has_suffix(*glob, "*") || g_str_has_suffix(*glob, "/")) &&
            directory_glob_matches(*glob, directory))
            return false;
    for (char *const *glob = rules->include; glob && *glob; glob++)
        if (directory_glob_reaches(*glob, directory))
            return true;
    return !rules->include;
}

bool directory_refuse_log(const char *log, GError **error)
{
    g_autofree char *shown = text_printable(log, -1);
    return fail(
        error, ERROR_UNSUPPORTED,
        "%s keeps track of which files are live and is not read here, so the files together could hold "
        "replaced or deleted rows (export the table with the engine that wrote it)",
        shown);
}

bool directory_refuse_inner_table(const char *directory, GError **error)
{
    g_autofree char *shown = text_printable(*directory ? directory : "the source", -1);
    return fail(error, ERROR_UNSUPPORTED,
                "%s is the root of an Iceberg or Delta table, which can't be read as plain files (mount that "
                "table or its parent directory, or see the exclude setting)",
                shown);
}

/* A log counts even if the settings leave out its own files, but not if they leave out its table. */
static bool check_logs(const DirectoryRules *rules, const char *key, size_t from, GError **error)
{
    for (const char *start = key + from, *slash; (slash = strchr(start, '/')); start = slash + 1) {
        g_autofree char *name = g_strndup(start, (size_t)(slash - start));
        bool unread = directory_is_unread_log(name);
        bool inner =
            g_str_equal(name, "_delta_log") || (g_str_equal(name, "metadata") && !strchr(slash + 1, '/') &&
                                                fnmatch("*[0-9a-f].*metadata.json*", slash + 1, 0) == 0);
        if (!unread && !inner) {
            if (directory_junk(name))
                return true;
            continue;
        }
        g_autofree char *owner = g_strndup(key, (size_t)(start - key));
        g_autofree char *log = g_strndup(key, (size_t)(slash + 1 - key));
        return !directory_is_wanted(rules, owner) ||
               (unread ? directory_refuse_log(log, error) : directory_refuse_inner_table(owner, error));
    }
    return true;
}

/* In an archive, only the folders that are named key=value count. */
static char *directory_of(const Object *object)
{
    const char *stored = object_as_stored(object)->key, *slash = strrchr(stored, '/');
    GString *directory = g_string_new_len(stored, slash ? slash + 1 - stored : 0);
    for (const char *name = object->key + strlen(stored); (slash = strchr(name, '/')); name = slash + 1) {
        g_autofree char *folder = g_strndup(name, (size_t)(slash - name));
        if (*folder != '=' && strchr(folder, '=') && !archive_kind_of(folder))
            g_string_append_printf(directory, "%s/", folder);
    }
    return g_string_free(directory, FALSE);
}

static void choice_free(void *choice)
{
    g_free(((ObjectChoice *)choice)->levels);
    g_free(choice);
}

GHashTable *directory_choices_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, choice_free);
}

void directory_choose(GHashTable *choices, const Object *object, const char *skipped, const char *levels)
{
    if (skipped || levels)
        g_hash_table_insert(choices, g_strdup(object->key),
                            g_memdup2(&(ObjectChoice){skipped, g_strdup(levels)}, sizeof(ObjectChoice)));
}

const ObjectChoice *directory_choice(GHashTable *choices, const Object *object)
{
    static const ObjectChoice none;
    const ObjectChoice *own = g_hash_table_size(choices) ? g_hash_table_lookup(choices, object->key) : &none;
    return own ? own : object->container ? directory_choice(choices, &object->container->object) : &none;
}

static const Partition *find_partition(Snapshot *snapshot, GHashTable *known, const DirectoryRules *rules,
                                       const Partition *root, const Object *object, const char *levels)
{
    g_autofree char *named = levels ? g_strconcat(root->directory, levels, NULL) : directory_of(object);
    Partition *partition = g_hash_table_lookup(known, named);
    if (!partition) {
        partition = directory_partition(rules, root, named);
        g_free(partition->directory);
        partition->directory = directory_of(object);
        g_ptr_array_add(snapshot->partitions, partition);
        g_hash_table_insert(known, g_steal_pointer(&named), partition);
    }
    return partition;
}

bool directory_add(Snapshot *snapshot, const DirectoryRules *rules, const Partition *root, GArray *objects,
                   GHashTable *choices, GError **error)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t from = strlen(root->directory);
    const char *last = NULL; /* the key of the last object, if its directory alone gave its partition */
    const Partition *partition = NULL;
    for (size_t i = 0; i < objects->len; i++) {
        Object *object = &g_array_index(objects, Object, i);
        const ObjectChoice *choice = directory_choice(choices, object);
        const char *name = path_name(object->key);
        size_t length = (size_t)(name - object->key);
        bool plain = !object->container && !choice->levels;
        /* What has been found of a directory holds for its other files. */
        bool beside =
            plain && last && strncmp(last, object->key, length) == 0 && path_name(last) == last + length;
        if ((!beside || strstr(name, "metadata.json")) && !check_logs(rules, object->key, from, error))
            return false;
        const char *skipped = directory_object_junk(object, beside ? length : from);
        if (skipped && !snapshot->unfinished && directory_is_unfinished(object->key + from) &&
            !(rules->exclude && matches_any(rules->exclude, object->key)))
            snapshot->unfinished = g_strdup(object->key);
        skipped = skipped ?: directory_filter_object(rules, object) ?: choice->skipped;
        if (!skipped && !beside)
            partition = find_partition(snapshot, known, rules, root, object, choice->levels);
        last = plain && !skipped ? object->key : NULL;
        snapshot_add(snapshot, *object, skipped ? &nowhere : partition)->skipped = skipped;
        *object = (Object){0};
    }
    return true;
}

bool directory_declare(Snapshot *snapshot, GBytes *text, GError **error)
{
    size_t length;
    const char *data = g_bytes_get_data(text, &length);
    return schema_json_parse(data, length, &snapshot->declared, &snapshot->partition_keys, error);
}

static bool has_time(const Partition *partition)
{
    for (size_t i = 0; i < partition->depth; i++)
        if (g_str_equal(partition->levels[i].key, PARTITION_TIME))
            return true;
    return false;
}

static void note_timeless(Snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->partitions->len; i++) {
        const Partition *partition = snapshot->partitions->pdata[i];
        if (has_time(partition))
            continue;
        g_autofree char *shown = text_printable(*partition->directory ? partition->directory : "./", -1);
        g_ptr_array_add(snapshot->notes,
                        g_strdup_printf("partition_time is NULL in directories that don't match the "
                                        "partition-time setting, such as %s.",
                                        shown));
        return;
    }
}

void directory_seal(Snapshot *snapshot, const DirectoryRules *rules)
{
    if (rules->partition_time) {
        if (!schema_find(&snapshot->partition_keys, PARTITION_TIME))
            schema_add(&snapshot->partition_keys, PARTITION_TIME, (Type){.kind = TYPE_TIMESTAMPTZ});
        note_timeless(snapshot);
    }
    snapshot_seal(snapshot);
}

static Reader *open_selected(const Snapshot *snapshot, const TableObject *object, Input *input,
                             const ReaderRequest *request, GError **error)
{
    const Snapshot *whole = snapshot->detail;
    return whole->class->open(whole, object, input, request, error);
}

/* A part borrows the partitions and details of the whole, and keeps it alive. */
static const SnapshotClass selected_class = {open_selected, (GDestroyNotify)snapshot_unref, NULL};
static const SnapshotClass selected_plain_class = {NULL, (GDestroyNotify)snapshot_unref, NULL};

Snapshot *directory_select(Snapshot *whole, const DirectoryRules *rules, const char *path)
{
    bool opens = whole->class && whole->class->open;
    Snapshot *part =
        snapshot_new(whole->store, whole->directory, opens ? &selected_class : &selected_plain_class);
    part->detail = snapshot_ref(whole);
    part->format = whole->format;
    part->complete = whole->complete;
    part->shares_directory = whole->shares_directory;
    part->declared = schema_copy(&whole->declared);
    part->partition_keys = schema_copy(&whole->partition_keys);
    part->metadata = g_strdup(whole->metadata);
    part->unfinished = g_strdup(whole->unfinished);
    part->producer = whole->producer;
    part->implied = g_strdupv(whole->implied);
    part->decided = whole->decided ? g_hash_table_ref(whole->decided) : NULL;
    part->mtime = snapshot_has_log(whole) ? whole->mtime : 0;
    for (size_t i = 0; i < whole->notes->len; i++)
        g_ptr_array_add(part->notes, g_strdup(whole->notes->pdata[i]));

    g_ptr_array_set_free_func(part->partitions, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < whole->objects->len; i++) {
        TableObject entry = *snapshot_object(whole, i);
        if (!partition_path_within(entry.partition->path, path))
            continue;
        entry.object = object_copy(&entry.object);
        entry.skipped = entry.skipped ? entry.skipped : directory_filter_object(rules, &entry.object);
        g_array_append_val(part->objects, entry);
        if (!entry.skipped && g_hash_table_add(seen, (Partition *)entry.partition))
            g_ptr_array_add(part->partitions, (Partition *)entry.partition);
    }
    snapshot_seal(part);
    return part;
}
