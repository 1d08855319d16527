/* The mount command, and lakemount refresh. */
#include "fuse/mount.h"
#include "base/log.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/lake.h"
#include "cli/process.h"
#include "cli/scanner.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

static bool find_users(const GPtrArray *names, GArray *users, GError **error)
{
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const struct passwd *account = getpwnam(name);
        guint64 number = 0;
        if (!account && !g_ascii_string_to_unsigned(name, 10, 0, UINT32_MAX - 1, &number, NULL))
            return fail(error, ERROR_USAGE, "--allow-user: there is no account named \"%s\"", name);
        uid_t user = account ? account->pw_uid : (uid_t)number;
        g_array_append_val(users, user);
    }
    return true;
}

static bool lies_within(const char *path, const char *directory)
{
    g_autofree char *inner = path_real_folder(path), *outer = path_real_folder(directory);
    return g_str_has_prefix(inner, outer);
}

/* Scripts name a local source's files; and a daemon that went through its own mount would wait for itself. */
static bool check_overlap(const Options *options, const char *source, const char *mountpoint, GError **error)
{
    const char *directory = store_local_path(source);
    if (directory && lies_within(directory, mountpoint))
        return fail(error, ERROR_USAGE, "mounting on %s would hide the source; mount it elsewhere",
                    mountpoint);
    if (lies_within(options->cache_directory, mountpoint) ||
        lies_within(options->state_directory, mountpoint))
        return fail(error, ERROR_USAGE,
                    "mounting on %s would hide the cache or state folder; mount it elsewhere, or move them "
                    "with --cache-dir and --state-dir",
                    mountpoint);
    return true;
}

bool command_mount(const Options *options, GError **error)
{
    const char *source = options_operand(options, 0);
    g_autoptr(GArray) users = g_array_new(FALSE, FALSE, sizeof(uid_t));
    if (!find_users(options->allowed_users, users, error))
        return false;
    MountOptions mount_options = {.allow_other = options->allow_other,
                                  .users = users,
                                  .ttl = (unsigned)options->ttl,
                                  .kernel_options = (char *const *)options->kernel_options->pdata};
    g_autofree char *mountpoint = mount_check(options_operand(options, 1), &mount_options, error);
    if (!mountpoint || !check_overlap(options, source, mountpoint, error))
        return false;

    /* Threads and SQLite's locks don't survive a fork, so it comes first. */
    int parent = -1;
    if (!options->foreground && (parent = process_fork_daemon(error)) < 0)
        return false;
    g_auto(Lake) lake = {0};
    if (!lake_open(&lake, options, mountpoint, error))
        return false;
    mount_options.source = store_info(lake.store)->url;
    g_autoptr(Mount) mount = mount_new(lake.tree, mountpoint, &mount_options, error);
    if (!mount)
        return false;
    /* Not before: under an automount, only systemd's process group may touch the mount point. */
    if (!options->foreground)
        process_detach(parent, options);
    log_info("mounted %s on %s", mount_options.source, mountpoint);
    g_autoptr(ScanLoop) scanner = options->every ? scanner_start(lake.tree, options->every, error) : NULL;
    return (scanner || !options->every) && mount_serve(mount, error);
}

bool command_refresh(const Options *options, GError **error)
{
    G_GNUC_UNUSED g_autoptr(Progress) progress = progress_begin(options, "refreshing", NULL, NULL);
    return mount_refresh(options_operand(options, 0), error);
}
