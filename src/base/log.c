/* Writing log lines. */
#include "base/log.h"

#include "base/text.h"

#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

static struct {
    LogLevel level;
    int descriptor;
} destination = {LOG_LEVEL_WARNING, STDERR_FILENO};

static const struct {
    const char *name;
    int priority;
} levels[] = {{"error", LOG_ERR}, {"warning", LOG_WARNING}, {"info", LOG_INFO}, {"debug", LOG_DEBUG}};

void log_configure(LogLevel level, int descriptor)
{
    destination.level = level;
    destination.descriptor = descriptor;
    if (descriptor < 0)
        openlog("lakemount", LOG_PID, LOG_DAEMON);
}

void log_write(LogLevel level, const char *format, ...)
{
    if (level > destination.level)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = text_printable_format(format, arguments);
    va_end(arguments);
    if (destination.descriptor < 0)
        syslog(levels[level].priority, "%s", line);
    else
        dprintf(destination.descriptor, "lakemount: %s: %s\n", levels[level].name, line);
}
