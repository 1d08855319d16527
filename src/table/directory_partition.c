/* From the directories in a key to partition levels. */
#include "table/directory.h"

#include "base/calendar.h"
#include "model/value.h"
#include "table/file_name.h"

#include <time.h>

size_t directory_time_span(const DirectoryRules *rules)
{
    size_t span = rules->partition_time ? 1 : 0;
    for (const char *p = rules->partition_time; p && *p; p++)
        span += *p == '/' ? 1 : *p == '%' && p[1] == 'D' ? 2 : 0;
    return span;
}

/* The canonical timestamptz that the first `span` names spell, or NULL. */
static char *parse_time(const DirectoryRules *rules, char *const *names, size_t span)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < span; i++) {
        if (!names[i])
            return NULL;
        g_string_append_printf(text, "%s%s", i ? "/" : "", names[i]);
    }
    const char *format = rules->partition_time;
    struct tm wall = {.tm_mday = 1};
    const char *end = strptime(text->str, format, &wall);
    if (!end || *end ||
        !calendar_valid(wall.tm_year + 1900L, (unsigned)wall.tm_mon + 1, (unsigned)wall.tm_mday))
        return NULL;
    long offset = wall.tm_gmtoff;
    int64_t seconds = timegm(&wall) - offset;
    if (rules->zone && !strstr(format, "%z") && !strstr(format, "%s"))
        seconds = calendar_wall_to_utc(rules->zone, seconds);
    char canonical[CALENDAR_TEXT_MAX];
    return g_strndup(canonical,
                     (size_t)(calendar_format_timestamp(canonical, (Instant){seconds, 0}, true) - canonical));
}

/* A % that starts no escape stays, as in Hive. */
static char *decode(const char *text, size_t length)
{
    g_autofree char *bytes = g_malloc(length + 1);
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        bytes[count++] = text[i];
        if (text[i] == '%' && length - i > 2 && g_ascii_isxdigit(text[i + 1]) &&
            g_ascii_isxdigit(text[i + 2])) {
            bytes[count - 1] = value_hex_byte(text + i + 1);
            i += 2;
        }
    }
    return file_name_text(bytes, count);
}

/* A key that comes twice in one path is two columns. */
static void add_level(Partition *partition, const char *key, const char *value)
{
    g_autofree char *unique = g_strdup(key);
    for (unsigned number = 2; partition_has_key(partition, unique); number++) {
        g_free(unique);
        unique = g_strdup_printf("%s_%u", key, number);
    }
    partition_add_level(partition, unique, value);
}

static void add_named_level(Partition *partition, const char *name, const char *equals)
{
    g_autofree char *key = decode(name, (size_t)(equals - name));
    g_autofree char *value = decode(equals + 1, strlen(equals + 1));
    add_level(partition, key, g_str_equal(value, "__HIVE_DEFAULT_PARTITION__") ? NULL : value);
}

/* The `partitions` setting names the positional levels in turn: this is the one after `earlier` others. */
static void add_positional_level(Partition *partition, const DirectoryRules *rules, const char *name,
                                 size_t level, size_t earlier)
{
    bool named = rules->partitions && earlier < g_strv_length((char **)rules->partitions);
    g_autofree char *key =
        named ? g_strdup(rules->partitions[earlier]) : g_strdup_printf("partition_%zu", level);
    g_autofree char *value = file_name_text(name, strlen(name));
    add_level(partition, key, value);
}

static char **level_names(const char *path)
{
    char **names = g_strsplit(path, "/", -1);
    size_t count = 0;
    for (char **name = names; *name; name++) {
        if (directory_is_transparent(*name))
            g_free(*name);
        else
            names[count++] = *name;
    }
    names[count] = NULL;
    return names;
}

bool directory_time_is_traceable(const DirectoryRules *rules, const char *name)
{
    /* Other fields, such as the hour of a 12-hour clock, mean nothing until later ones are known. */
    for (const char *p = rules->partition_time; p && (p = strchr(p, '%')); p += 2)
        if (!p[1] || !strchr("YyFmbBdHMS", p[1]))
            return false;
    return rules->partition_time && g_str_has_prefix(name, PARTITION_TIME "=");
}

/* Whether the fields that the text gives are those of the wall time. */
static bool agrees(const char *text, const char *format, time_t wall)
{
    struct tm fields;
    const char *end = gmtime_r(&wall, &fields) ? strptime(text, format, &fields) : NULL;
    return end && !*end && timegm(&fields) == wall;
}

bool directory_time_may_lead(const DirectoryRules *rules, const char *name, const char *path, size_t levels)
{
    const char *escaped = strchr(name, '=') + 1;
    g_autofree char *value = decode(escaped, strlen(escaped));
    Instant instant;
    if (!calendar_parse_timestamp(value, strlen(value), &instant))
        return false;
    g_auto(GStrv) names = level_names(path), parts = g_strsplit(rules->partition_time, "/", (int)levels + 1);
    g_clear_pointer(&parts[levels], g_free);
    g_autofree char *text = g_strjoinv("/", names), *format = g_strjoinv("/", parts);
    if (!rules->zone)
        return agrees(text, format, instant.seconds);
    /* A wall time that the clocks skipped is read with the offset of the day before. */
    for (int64_t then = instant.seconds - SECONDS_PER_DAY; then <= instant.seconds; then += SECONDS_PER_DAY) {
        int interval = g_time_zone_find_interval(rules->zone, G_TIME_TYPE_UNIVERSAL, then);
        if (agrees(text, format, instant.seconds + g_time_zone_get_offset(rules->zone, interval)))
            return true;
    }
    return false;
}

Partition *directory_partition(const DirectoryRules *rules, const Partition *root, const char *directory)
{
    Partition *partition = partition_new(directory);
    for (size_t i = 0; i < root->depth; i++)
        partition_add_level(partition, root->levels[i].key, root->levels[i].value);

    g_auto(GStrv) names = level_names(directory + strlen(root->directory));
    size_t span = directory_time_span(rules), positional = 0;
    for (size_t level = 0; names[level]; level++) {
        const char *name = names[level], *equals = strchr(name, '=');
        g_autofree char *time = span ? parse_time(rules, names + level, span) : NULL;
        if (time) {
            add_level(partition, PARTITION_TIME, time);
            level += span - 1;
            span = 0;
        } else if (equals && equals != name) {
            add_named_level(partition, name, equals);
        } else {
            add_positional_level(partition, rules, name, level, positional++);
        }
    }
    return partition;
}
