/* Building partitions and their paths. */
#include "table/partition.h"

#include "table/file_name.h"

#include <limits.h>
#include <string.h>

Partition *partition_new(const char *directory)
{
    Partition *partition = g_new0(Partition, 1);
    partition->path = g_strdup("");
    partition->directory = g_strdup(directory);
    return partition;
}

static void append_escaped(GString *path, const char *text)
{
    for (const unsigned char *p = (const unsigned char *)text; *p; p++) {
        if (*p < ' ' || *p == 0x7f || strchr("\"#%'*/:=?\\{[]^", *p))
            g_string_append_printf(path, "%%%02X", *p);
        else
            g_string_append_c(path, (char)*p);
    }
}

/* A name that is too long for a directory is cut, but keeps its "=". */
static char *level_name(const char *key, const char *value)
{
    g_autoptr(GString) name = g_string_new(NULL);
    append_escaped(name, key);
    g_autofree char *short_key = file_name_cut(name->str, NAME_MAX / 2);
    g_string_append_c(g_string_assign(name, short_key), '=');
    append_escaped(name, value ? value : "__HIVE_DEFAULT_PARTITION__");
    return file_name_cut(name->str, NAME_MAX);
}

void partition_add_level(Partition *partition, const char *key, const char *value)
{
    g_autofree char *name = level_name(key, value);
    g_autofree char *parent = partition->path;
    partition->path = g_strconcat(parent, partition->depth ? "/" : "", name, NULL);

    partition->levels = g_renew(PartitionLevel, partition->levels, partition->depth + 1);
    partition->levels[partition->depth++] = (PartitionLevel){g_strdup(key), g_strdup(value)};
}

bool partition_has_key(const Partition *partition, const char *key)
{
    for (size_t i = 0; i < partition->depth; i++)
        if (g_ascii_strcasecmp(partition->levels[i].key, key) == 0)
            return true;
    return false;
}

void partition_free(Partition *partition)
{
    for (size_t i = 0; i < partition->depth; i++) {
        g_free(partition->levels[i].key);
        g_free(partition->levels[i].value);
    }
    g_free(partition->levels);
    g_free(partition->path);
    g_free(partition->directory);
    g_free(partition);
}

bool partition_path_within(const char *path, const char *ancestor)
{
    size_t length = strlen(ancestor);
    return !length || (strncmp(path, ancestor, length) == 0 && (!path[length] || path[length] == '/'));
}
