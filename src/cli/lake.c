/* Opening the settings, store and tree that a command reads. */
#include "cli/lake.h"

Store *lake_open_destination(const Options *options, const char *destination, bool create, GError **error)
{
    StoreOptions store = options->store;
    store.create = create;
    return store_open(destination, &store, error);
}

static Store *open_source(const Options *options, const char *mountpoint, GError **error)
{
    G_GNUC_UNUSED g_autoptr(Progress) progress = progress_begin(options, "connecting", NULL, NULL);
    StoreOptions store = options->store;
    store.encryption = store.kms_key = store.storage_class = NULL; /* an export's are for its destination */
    store.shared = options->allow_other || options->allowed_users->len;
    store.own_folders =
        (const char *[]){options->cache_directory, options->state_directory, mountpoint, NULL};
    return store_open(options_operand(options, 0), &store, error);
}

bool lake_open(Lake *lake, const Options *options, const char *mountpoint, GError **error)
{
    lake->settings = settings_load(options->config, (char *const *)options->assignments->pdata, error);
    if (!lake->settings)
        return false;
    lake->store = open_source(options, mountpoint, error);
    if (!lake->store)
        return false;

    lake->arguments = g_ptr_array_copy(options->tree_arguments, NULL, NULL);
    g_ptr_array_add(lake->arguments, (char *)store_info(lake->store)->url);
    TreeOptions tree_options = {
        .catalog = {.schema = options->schema,
                    .layout = (Layout)options->layout,
                    .ttl = (unsigned)options->ttl,
                    .state_directory = options->state_directory},
        .cache_directory = options->cache_directory,
        .cache_size = options->cache_size,
        .memory = options->memory,
        .scan_limit = options->scan_limit,
        .stream_limit = mountpoint ? options->stream_limit : UINT64_MAX,
        .mountpoint = mountpoint,
        .arguments = (char *const *)lake->arguments->pdata,
    };
    lake->tree = tree_new(lake->store, lake->settings, &tree_options, error);
    return lake->tree;
}

void lake_clear(Lake *lake)
{
    g_clear_pointer(&lake->tree, tree_free);
    g_clear_pointer(&lake->arguments, g_ptr_array_unref);
    g_clear_pointer(&lake->store, store_close);
    g_clear_pointer(&lake->settings, settings_free);
}

static ProgressState poll_tree(void *tree)
{
    TreeProgress reading = tree_progress(tree);
    return (ProgressState){.done = reading.done, .total = reading.total, .subject = reading.path};
}

Progress *lake_show_progress(Lake *lake, const Options *options, const char *label)
{
    return progress_begin(options, label, poll_tree, lake->tree);
}

char *lake_path(const char *typed)
{
    g_autofree char *absolute = g_canonicalize_filename(typed ? typed : "", "/");
    return g_strdup(absolute + strspn(absolute, "/"));
}
