/* Subdirectories are listed in parallel, spread evenly over each listing. */
#include "catalog/guess/sample.h"

#define MOST_SUBDIRECTORIES 32
#define MOST_LEVELS 8

typedef struct {
    const Sampling *sampling;
    SampledDirectory *parent;
} ChildSampling;

void sampled_clear(SampledDirectory *node)
{
    for (size_t i = 0; i < node->child_count; i++)
        sampled_clear(&node->children[i]);
    g_free(node->children);
    head_clear(&node->columns);
    sifted_clear(&node->sifted);
    g_clear_pointer(&node->picked, g_array_unref);
    g_clear_pointer(&node->metadata, memo_entry_unref);
    directory_entries_clear(&node->entries);
}

bool sampled_list(const Visit *visit, const Sampling *sampling, SampledDirectory *node, bool first_page,
                  GError **error)
{
    directory_entries_clear(&node->entries);
    if (!listings_entries(visit, node->directory, first_page, sampling->rules, &node->entries, error))
        return false;
    const GArray *objects = ((const Listing *)node->entries.listing->value)->objects;
    sifted_clear(&node->sifted);
    if (!sift_level(visit, &(SiftRequest){sampling->settings, node->directory, .objects = objects},
                    &node->sifted, error))
        return false;
    GPtrArray *files = node->entries.files;
    guint kept = 0;
    for (guint i = 0; i < files->len; i++)
        if (!sifted_reason(&node->sifted, files->pdata[i]))
            files->pdata[kept++] = files->pdata[i];
    g_ptr_array_set_size(files, (gint)kept);
    return true;
}

bool sampled_look(const Visit *visit, const Sampling *sampling, SampledDirectory *node, GError **error)
{
    if (!sampled_list(visit, sampling, node, true, error) ||
        !(node->metadata = metadata_of(visit, node->directory, error)))
        return false;
    node->root =
        sampling->settings->no_producer ? NULL : ((const DirectoryMetadata *)node->metadata->value)->producer;
    return true;
}

const char *sampled_why_a_table(const SampledDirectory *node)
{
    const DirectoryMetadata *metadata = node->metadata->value;
    if (metadata->logged)
        return metadata->logged->format == FORMAT_DELTA ? "is the root of a Delta table"
                                                        : "is the root of an Iceberg table";
    if (metadata->unread_log)
        return "keeps a log of its files";
    if (node->root)
        return NULL;
    if (node->entries.partitions->len && !node->entries.words->len)
        return "holds partition-like directories";
    if (metadata->schema.key && (*node->directory || !node->entries.words->len))
        return "has a " SCHEMA_FILE;
    return NULL;
}

const char *sampled_why_no_partition(const SampledDirectory *node)
{
    if (node->unreadable)
        return "can't be listed";
    if (node->root)
        return "was written by a known producer";
    if (sampled_why_a_table(node))
        return sampled_why_a_table(node);
    if (node->entries.partitions->len)
        return "holds partition-like directories";
    return g_str_has_suffix(node->directory, ".db/") ? "has a name that ends in .db" : NULL;
}

static bool explore_child(const Visit *visit, void *data, size_t index, GError **error)
{
    const ChildSampling *children = data;
    SampledDirectory *node = &children->parent->children[index];
    g_autoptr(GError) cause = NULL;
    if (sampled_look(visit, children->sampling, node, &cause))
        return sampled_why_no_partition(node) || sampled_explore(visit, children->sampling, node, error);
    node->unreadable = true;
    return !error_is_passing(cause) || fail_with(error, &cause);
}

bool sampled_explore(const Visit *visit, const Sampling *sampling, SampledDirectory *node, GError **error)
{
    const GPtrArray *words = node->entries.words;
    size_t count = node->level < MOST_LEVELS ? MIN(words->len, MIN(node->budget, MOST_SUBDIRECTORIES)) : 0;
    node->children = g_new(SampledDirectory, count);
    node->child_count = count;
    for (size_t i = 0; i < count; i++)
        node->children[i] =
            (SampledDirectory){.directory = words->pdata[i * (words->len - 1) / MAX(count - 1, 1)],
                               .budget = node->budget / count,
                               .level = node->level + 1};
    return visit_each(visit, count, 0, explore_child, &(ChildSampling){sampling, node}, error);
}
