/* Building partitions and their paths. */
#include "table/partition.h"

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

void partition_add_level(Partition *partition, const char *key, const char *value)
{
    GString *path = g_string_new(partition->path);
    if (partition->depth)
        g_string_append_c(path, '/');
    append_escaped(path, key);
    g_string_append_c(path, '=');
    append_escaped(path, value ? value : "__HIVE_DEFAULT_PARTITION__");
    g_free(partition->path);
    partition->path = g_string_free(path, FALSE);

    partition->levels = g_renew(PartitionLevel, partition->levels, partition->depth + 1);
    partition->levels[partition->depth++] = (PartitionLevel){g_strdup(key), g_strdup(value)};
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
