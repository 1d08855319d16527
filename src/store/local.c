/* The store over a local directory: opening it, and pinned reads.
 *
 * A write moves a file's times before its bytes, so a read followed by an unchanged fstat saw one version. */
#include "store/local.h"

#include "base/parallel.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define ETAG_SIZE 72
/* A file up to this size is read whole when its head is asked for: a copy is cheaper than system calls. */
#define SMALL_FILE (16 * 1024)

typedef struct {
    Input base;
    LocalStore *store;
    const Object *object;
    const Cancel *cancel;
    int descriptor;
    char etag[ETAG_SIZE];
    char *whole;
} LocalInput;

/* As %x would, at a fraction of its cost. Returns the end. */
static char *format_hex(char *out, uint64_t number, char after)
{
    for (int shift = (63 - __builtin_clzll(number | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[number >> shift & 15];
    *out++ = after;
    return out;
}

static void format_etag(const struct stat *status, char etag[ETAG_SIZE])
{
    etag = format_hex(etag, status->st_ino, '-');
    etag = format_hex(etag, (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec,
                      '-');
    format_hex(etag, (uint64_t)status->st_ctim.tv_sec * 1000000000 + (uint64_t)status->st_ctim.tv_nsec, '\0');
}

void local_describe(const struct stat *status, Object *object)
{
    char etag[ETAG_SIZE];
    format_etag(status, etag);
    g_free(object->etag);
    object->etag = g_strdup(etag);
    object->size = (uint64_t)status->st_size;
    object->mtime = status->st_mtim.tv_sec;
}

static bool check_version(LocalInput *input, GError **error)
{
    struct stat status;
    char etag[ETAG_SIZE];
    if (fstat(input->descriptor, &status) != 0)
        return fail_errno(error, "can't examine it");
    format_etag(&status, etag);
    if (!*input->etag)
        memcpy(input->etag, etag, sizeof etag);
    return (S_ISREG(status.st_mode) && (uint64_t)status.st_size == input->base.size &&
            g_str_equal(etag, input->etag)) ||
           fail(error, ERROR_CHANGED, "it has changed since it was listed");
}

/* Whether the listing gave the link itself, because it led nowhere even then. */
static bool was_dangling(const LocalInput *input)
{
    g_autofree char *directory = g_path_get_dirname(input->object->key);
    g_autofree char *name = g_path_get_basename(input->object->key);
    int parent = local_open_key(input->store, directory, O_PATH, NULL);
    if (parent < 0)
        return false;
    struct stat status;
    char etag[ETAG_SIZE] = "none";
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        format_etag(&status, etag);
    close(parent);
    return g_str_equal(etag, input->etag);
}

static bool open_file(LocalInput *input, GError **error)
{
    g_autoptr(GError) cause = NULL;
    input->store->base.counters.requests++;
    input->store->base.counters.reads++;
    input->descriptor =
        local_open_key(input->store, input->object->key, O_RDONLY | O_NONBLOCK | O_NOCTTY, &cause);
    if (input->descriptor >= 0)
        return *input->etag || check_version(input, error);
    if (error_is(cause, ERROR_NOT_FOUND) && !was_dangling(input))
        return fail(error, ERROR_CHANGED, "it has gone since it was listed");
    /* To callers ERROR_NOT_FOUND would mean that there is no such table. */
    return fail(error, error_is(cause, ERROR_DENIED) ? ERROR_DENIED : ERROR_FAILED, "%s", cause->message);
}

static bool read_range(LocalInput *input, uint64_t offset, char *out, size_t length, GError **error)
{
    if (!cancel_check(input->cancel, error) || (input->descriptor < 0 && !open_file(input, error)))
        return false;
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(input->descriptor, out + done, length - done, (off_t)(offset + done));
        int number = count ? errno : ENODATA;
        if (count > 0)
            done += (size_t)count;
        else if (number != EINTR)
            return check_version(input, error) &&
                   fail(error, ERROR_FAILED, "can't read it: %s", g_strerror(number));
    }
    input->store->base.counters.bytes_read += length;
    return check_version(input, error);
}

static bool read_input(Input *base, uint64_t offset, char *out, size_t length, GError **error)
{
    LocalInput *input = (LocalInput *)base;
    if (!input->whole) {
        if (base->size > SMALL_FILE || length == base->size)
            return read_range(input, offset, out, length, error);
        g_autofree char *whole = g_malloc(base->size);
        if (!read_range(input, 0, whole, base->size, error))
            return false;
        input->whole = g_steal_pointer(&whole);
    }
    memcpy(out, input->whole + offset, length);
    return true;
}

static void clear_input(Input *base)
{
    LocalInput *input = (LocalInput *)base;
    if (input->descriptor >= 0)
        close(input->descriptor);
    g_free(input->whole);
}

static Input *open_input(Store *store, const Object *object, size_t memory G_GNUC_UNUSED,
                         const Cancel *cancel)
{
    LocalInput *input = g_new(LocalInput, 1);
    *input = (LocalInput){.base = {.read = read_input, .clear = clear_input, .size = object->size},
                          .store = (LocalStore *)store,
                          .object = object,
                          .cancel = cancel,
                          .descriptor = -1};
    g_strlcpy(input->etag, object->etag ? object->etag : "", sizeof input->etag);
    return &input->base;
}

static bool stat_object(Store *store, Object *object, const Cancel *cancel, GError **error)
{
    struct stat status;
    store->counters.requests++;
    if (!cancel_check(cancel, error) || !local_stat_key((LocalStore *)store, object->key, &status, error))
        return false;
    if (!S_ISREG(status.st_mode))
        return fail(error, ERROR_NOT_FOUND, "not a regular file");
    local_describe(&status, object);
    return true;
}

const char *local_without_scheme(const char *url)
{
    if (g_str_has_prefix(url, "file://localhost/"))
        return url + strlen("file://localhost");
    if (g_str_has_prefix(url, "file:///"))
        return url + strlen("file://");
    return g_str_has_prefix(url, "file:/") ? url + strlen("file:") : url;
}

static bool locate(const Store *store, const char *url, Object *object, GError **error)
{
    const char *given = local_without_scheme(url);
    g_autofree char *path = g_canonicalize_filename(given, "/");
    g_autofree char *named = g_build_filename(store->info.url, "/", NULL);
    const char *root = g_str_has_prefix(path, named) ? named : ((const LocalStore *)store)->real;
    if (*given != '/' || !g_str_has_prefix(path, root))
        return fail(error, ERROR_DENIED, "%s is outside the source, %s", url, store->info.url);
    object->key = g_strdup(path + strlen(root));
    object->absolute = false;
    return true;
}

static void close_store(Store *base)
{
    LocalStore *store = (LocalStore *)base;
    close(store->root);
    g_ptr_array_unref(store->own_folders);
}

/* The path as the user spelled it, unless a ".." after a link makes that another directory. */
static char *absolute_path(const char *path, const char *real)
{
    g_autofree char *spelled = g_canonicalize_filename(path, NULL);
    g_autofree char *reached = path_real_folder(spelled);
    return g_canonicalize_filename(g_str_equal(reached, real) ? spelled : real, NULL);
}

Store *local_open(const char *source, const StoreOptions *options, GError **error)
{
    static const StoreClass class = {close_store, local_list,   stat_object, locate,
                                     open_input,  local_upload, local_remove};
    const char *path = local_without_scheme(source);
    bool exists = !options->create || g_mkdir_with_parents(path, 0777) == 0;
    int root = exists ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (root < 0) {
        error_set_errno(error, "%s", source);
        return NULL;
    }
    LocalStore *store = g_new0(LocalStore, 1);
    Store *base = &store->base;
    store_init(base, &class);
    store->root = root;
    store->real = store_keep(base, path_real_folder(path));
    store->shared = options->shared;
    store->own_folders = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *folder = options->own_folders; folder && *folder; folder++)
        g_ptr_array_add(store->own_folders, path_real_folder(*folder));

    base->info = (StoreInfo){.provider = PROVIDER_LOCAL, .prefix = "", .concurrency = parallel_cores()};
    base->info.url = store_keep(base, absolute_path(path, store->real));
    base->info.name = store_keep(base, g_path_get_basename(base->info.url));
    g_autofree char *who = g_strdup_printf("%u %d %s", geteuid(), store->shared, store->real);
    store_identify(base, who);
    return base;
}
