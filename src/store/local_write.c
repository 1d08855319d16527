/* Writing and deleting local files. A file is written under a hidden name, synced, and then renamed.
 * As in a bucket, a directory exists only while it holds something. */
#include "base/descriptor.h"
#include "base/path.h"
#include "store/local.h"
#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

/* A delete may remove a directory between our making it and using it. */
#define MAX_ATTEMPTS 8

typedef struct {
    Upload base;
    LocalStore *store;
    char *path, *temporary;
    int descriptor;
    const Cancel *cancel;
} LocalUpload;

static char *path_of_key(const LocalStore *store, const char *key, GError **error)
{
    g_autofree char *framed = g_strconcat("/", key, "/", NULL);
    if (!strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../"))
        return g_strconcat(store->real, key, NULL);
    return fail_null(error, ERROR_USAGE, "a local file's path can't hold an empty name, \".\" or \"..\"");
}

static bool write_bytes(Upload *base, const char *data, size_t length, GError **error)
{
    LocalUpload *upload = (LocalUpload *)base;
    return descriptor_write(upload->descriptor, data, length) ? cancel_check(upload->cancel, error)
                                                              : fail_errno(error, "can't write it");
}

/* From the file's directory up to the one that was there before. */
static bool sync_directories(const LocalUpload *upload, GError **error)
{
    g_autofree char *path = g_strdup(upload->path);
    const char *oldest = path + (strrchr(upload->temporary, '/') - upload->temporary);
    for (char *slash; (slash = strrchr(path, '/')) && slash >= oldest; *slash = '\0') {
        slash[1] = '\0';
        int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (directory < 0)
            continue;
        bool synced = fsync(directory) == 0 || errno == EINVAL || fail_errno(error, "can't sync %s", path);
        close(directory);
        if (!synced)
            return false;
    }
    return true;
}

static bool finish(Upload *base, GError **error)
{
    LocalUpload *upload = (LocalUpload *)base;
    if (!cancel_check(upload->cancel, error))
        return false;
    if (fsync(upload->descriptor) != 0)
        return fail_errno(error, "can't write it");
    g_autofree char *directory = g_path_get_dirname(upload->path);
    for (unsigned attempt = 1;
         g_mkdir_with_parents(directory, 0777) != 0 || rename(upload->temporary, upload->path) != 0;
         attempt++)
        if (errno != ENOENT || attempt == MAX_ATTEMPTS)
            return fail_errno(error, "can't create it");
    upload->store->base.counters.requests++;
    return sync_directories(upload, error);
}

static void clear(Upload *base)
{
    LocalUpload *upload = (LocalUpload *)base;
    close(upload->descriptor);
    unlink(upload->temporary);
    g_free(upload->temporary);
    g_free(upload->path);
}

Upload *local_upload(Store *base, const char *key, const Cancel *cancel, GError **error)
{
    LocalStore *store = (LocalStore *)base;
    g_autofree char *path = path_of_key(store, key, error);
    if (!path)
        return NULL;
    /* In the deepest directory that exists, so that an abandoned upload leaves no empty partition. */
    for (const char *end = path + strlen(path);;) {
        end = memrchr(path, '/', (size_t)(end - path));
        g_autofree char *temporary = g_strdup_printf("%.*s/.XXXXXX.inprogress", (int)(end - path), path);
        int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            flock(descriptor, LOCK_EX); /* tells store_sweep that we are alive */
            LocalUpload *upload = g_new(LocalUpload, 1);
            *upload = (LocalUpload){{.write = write_bytes, .finish = finish, .clear = clear},
                                    store,
                                    g_steal_pointer(&path),
                                    g_steal_pointer(&temporary),
                                    descriptor,
                                    cancel};
            return &upload->base;
        }
        if (errno != ENOENT || end < path + strlen(store->real)) {
            error_set_errno(error, "can't create it");
            return NULL;
        }
    }
}

bool local_remove(Store *base, const char *key, const Cancel *cancel, GError **error)
{
    const LocalStore *store = (LocalStore *)base;
    g_autofree char *path = cancel_check(cancel, error) ? path_of_key(store, key, error) : NULL;
    if (!path)
        return false;
    base->counters.requests++;
    if (unlink(path) != 0 && errno != ENOENT && errno != ENOTDIR)
        return fail_errno(error, "can't delete it");
    for (char *slash; (slash = strrchr(path + strlen(store->real), '/'));) {
        *slash = '\0';
        if (rmdir(path) != 0)
            break;
    }
    return true;
}

void store_sweep(Store *store, const Listing *listing)
{
    for (size_t i = 0; store->info.provider == PROVIDER_LOCAL && i < listing->objects->len; i++) {
        const char *key = g_array_index(listing->objects, Object, i).key;
        if (!g_pattern_match_simple(".??????.inprogress", path_name(key)))
            continue;
        g_autofree char *path = g_strconcat(((const LocalStore *)store)->real, key, NULL);
        int descriptor = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
        if (descriptor < 0)
            continue;
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
            local_remove(store, key, NULL, NULL);
        close(descriptor);
    }
}
