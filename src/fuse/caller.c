/* Reading /proc/PID. */
#include "fuse/caller.h"

#include <glib.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define SIGNAL_BIT(number) ((uint64_t)1 << ((number)-1))

static const char *const listers[] = {"ls",   "dir", "vdir", "tree", "find", "bfs",    "du",
                                      "ncdu", "exa", "eza",  "lsd",  "fd",   "fdfind", NULL};
static const char *const shells[] = {"bash", "dash", "sh",    "ash",  "zsh",
                                     "fish", "ksh",  "ksh93", "tcsh", NULL};
/* These are whichever program their first argument names. */
static const char *const toolboxes[] = {"busybox", "toybox", "coreutils", NULL};

static char *read_link(pid_t thread, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)thread, name);
    return g_file_read_link(path, NULL);
}

static char *read_file(pid_t thread, const char *name, size_t *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)thread, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

bool caller_proc_is_ours(void)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    return self && g_ascii_strtoll(self, NULL, 10) == getpid();
}

/* With a negative count, as in -n -5, -c-5 or --lines=-5, head works from the file's size. */
static bool counts_from_end(const char *arguments, size_t length)
{
    const char *first = arguments + strlen(arguments) + 1;
    for (const char *argument = first; argument < arguments + length; argument += strlen(argument) + 1) {
        if (argument[0] != '-' || !argument[1])
            continue;
        const char *name = argument + (argument[1] == '-' ? 2 : 1);
        /* Only the first argument can be the old -5, which means -n 5. */
        if (strchr(name, '-') || (argument != first && name[0] && !g_ascii_isalpha(name[0])))
            return true;
    }
    return false;
}

CallerKind caller_kind(pid_t thread)
{
    if (!thread)
        return CALLER_READER;
    g_autofree char *program = read_link(thread, "exe");
    const char *name = program ? basename(program) : NULL;
    /* Only root sees the program of another user's process, but everyone sees its arguments. */
    bool named_by_arguments = !name || g_strv_contains(toolboxes, name);
    size_t length = 0;
    g_autofree char *arguments =
        named_by_arguments || g_str_equal(name, "head") ? read_file(thread, "cmdline", &length) : NULL;
    if (named_by_arguments)
        name = arguments ? basename(arguments + (arguments[0] == '-')) : "";

    if (g_str_equal(name, "head"))
        return length && !counts_from_end(arguments, length) ? CALLER_HEAD : CALLER_READER;
    if (g_strv_contains(listers, name))
        return CALLER_LISTER;
    return g_strv_contains(shells, name) ? CALLER_SHELL : CALLER_READER;
}

static uint64_t signal_set(const char *status, const char *field)
{
    const char *line = strstr(status, field);
    return line ? g_ascii_strtoull(line + strlen(field), NULL, 16) : 0;
}

bool caller_must_stop(pid_t thread)
{
    g_autofree char *status = thread ? read_file(thread, "status", NULL) : NULL;
    if (!status)
        return true;
    /* The kernel turns any signal that will kill into KILL. */
    uint64_t stopping = SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGTERM) |
                        SIGNAL_BIT(SIGKILL);
    uint64_t pending = signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:");
    return pending & ~signal_set(status, "\nSigBlk:") & stopping;
}
