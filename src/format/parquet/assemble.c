/* A walk down the schema for each row. The first leaf below a node tells whether it is NULL, empty or goes
 * on; every other leaf is checked to agree, so that corrupt levels can't move a value into another row. */
#include "format/parquet/assemble.h"

#include "format/parquet/variant.h"
#include "model/nested.h"

/* How many entries a leaf decodes at once, by its share of memory. */
#define FEWEST_ENTRIES 16
#define MOST_ENTRIES 256
#define ENTRY_BYTES 64 /* with typical text */

typedef struct LeafEntries {
    size_t next, count;
    Arena text;
    uint32_t *definitions, *repetitions; /* after the cells */
    Cell cells[];
} LeafEntries;

/* What is known of each leaf's next entry on the way into a node. */
typedef struct {
    uint32_t repetition;
    uint32_t definition; /* at least */
} Levels;

typedef bool (*AppendValue)(Assembler *assembler, const ParquetNode *node, Levels levels, GError **error);

static bool append_node(Assembler *assembler, const ParquetNode *node, Levels levels, GError **error);
static bool append_shredded(Assembler *assembler, const ParquetNode *node, Levels levels, GError **error);

void assembler_init(Assembler *assembler, ParquetColumn *columns, size_t leaf_count, size_t max_record)
{
    *assembler =
        (Assembler){columns, g_new0(LeafEntries *, leaf_count), leaf_count, .max_record = max_record};
}

void assembler_clear(Assembler *assembler)
{
    for (size_t i = 0; i < assembler->leaf_count; i++) {
        if (assembler->entries[i])
            arena_clear(&assembler->entries[i]->text);
        g_free(assembler->entries[i]);
    }
    g_free(assembler->entries);
    buffer_clear(&assembler->text);
    buffer_clear(&assembler->metadata);
}

static bool fail_levels(GError **error)
{
    return fail(error, ERROR_BAD_DATA,
                "its levels are corrupt: they disagree with the row count or with its sibling columns");
}

static inline bool has_entry(const Assembler *assembler, size_t leaf)
{
    const LeafEntries *entries = assembler->entries[leaf];
    return (entries && entries->next < entries->count) || assembler->columns[leaf].left;
}

static LeafEntries *new_entries(size_t capacity)
{
    LeafEntries *entries = g_malloc0(sizeof *entries + capacity * (sizeof(Cell) + 2 * sizeof(uint32_t)));
    entries->definitions = (uint32_t *)(entries->cells + capacity);
    entries->repetitions = entries->definitions + capacity;
    return entries;
}

static bool refill(Assembler *assembler, size_t leaf, GError **error)
{
    ParquetColumn *column = &assembler->columns[leaf];
    if (!column->left)
        return fail_levels(error);
    size_t capacity = CLAMP(column->memory / ENTRY_BYTES, FEWEST_ENTRIES, MOST_ENTRIES);
    if (!assembler->entries[leaf])
        assembler->entries[leaf] = new_entries(capacity);
    LeafEntries *entries = assembler->entries[leaf];
    entries->next = 0;
    entries->count = capacity;
    arena_reset(&entries->text);
    return parquet_column_prepare(column, &entries->count, error) &&
           parquet_column_read(column, entries->count, entries->cells, entries->definitions,
                               entries->repetitions, &entries->text, error);
}

/* The leaf's entries, of which `next` exists. */
static inline LeafEntries *peek(Assembler *assembler, size_t leaf, GError **error)
{
    LeafEntries *entries = assembler->entries[leaf];
    assembler->latest_leaf = leaf;
    if (G_LIKELY(entries && entries->next < entries->count))
        return entries;
    return refill(assembler, leaf, error) ? assembler->entries[leaf] : NULL;
}

/* The cell lasts until the next look at this leaf. */
static inline const Cell *take(Assembler *assembler, size_t leaf, Levels levels, uint32_t highest,
                               GError **error)
{
    LeafEntries *entries = peek(assembler, leaf, error);
    if (!entries)
        return NULL;
    size_t at = entries->next++;
    if (G_LIKELY(entries->repetitions[at] == levels.repetition &&
                 entries->definitions[at] >= levels.definition && entries->definitions[at] <= highest))
        return &entries->cells[at];
    fail_levels(error);
    return NULL;
}

static inline const Cell *take_value(Assembler *assembler, const ParquetNode *leaf, Levels levels,
                                     GError **error)
{
    return take(assembler, leaf->first_leaf, levels, UINT32_MAX, error);
}

/* Sets `reached`, and raises `levels`, if the node is defined up to `level`. Otherwise passes over it. */
static inline bool enter(Assembler *assembler, const ParquetNode *node, uint32_t level, Levels *levels,
                         bool *reached, GError **error)
{
    *reached = true;
    if (level <= levels->definition)
        return true;
    const LeafEntries *first = peek(assembler, node->first_leaf, error);
    if (!first)
        return false;
    *reached = first->definitions[first->next] >= level;
    if (*reached)
        levels->definition = level;
    for (size_t i = 0; !*reached && i < node->leaf_count; i++)
        if (!take(assembler, node->first_leaf + i, *levels, level - 1, error))
            return false;
    return true;
}

static inline bool check_size(const Assembler *assembler, GError **error)
{
    return assembler->text.length <= assembler->limit ||
           fail(error, ERROR_LIMIT, "a row's nested values are longer than the limit of %zu bytes",
                assembler->max_record);
}

static bool append_key(Assembler *assembler, const ParquetNode *key, Levels levels, GError **error)
{
    Buffer *text = &assembler->text;
    size_t start = text->length;
    if (!append_node(assembler, key, levels, error))
        return false;
    if (text->data[start] == 'n')
        return fail(error, ERROR_BAD_DATA, "a map has a NULL key");
    if (text->data[start] == '"') {
        buffer_append_byte(text, ':');
        return true;
    }
    size_t length = text->length - start;
    char short_copy[64];
    g_autofree char *long_copy = length > sizeof short_copy ? g_malloc(length) : NULL;
    const char *copy = memcpy(long_copy ? long_copy : short_copy, text->data + start, length);
    text->length = start;
    nested_append_key(text, copy, length);
    return true;
}

static bool append_item(Assembler *assembler, const ParquetNode *node, Levels levels, AppendValue append,
                        GError **error)
{
    if (node->kind == NODE_LIST)
        return append(assembler, node->children, levels, error);
    if (!append_key(assembler, node->children, levels, error))
        return false;
    if (node->child_count == 2)
        return append(assembler, &node->children[1], levels, error);
    buffer_append_text(&assembler->text, "null");
    return true;
}

static bool append_items(Assembler *assembler, const ParquetNode *node, Levels levels, AppendValue append,
                         GError **error)
{
    bool more;
    if (!enter(assembler, node, node->definition + 1, &levels, &more, error))
        return false;
    buffer_append_byte(&assembler->text, node->kind == NODE_LIST ? '[' : '{');
    while (more) {
        if (!append_item(assembler, node, levels, append, error) || !check_size(assembler, error))
            return false;
        if (!has_entry(assembler, node->first_leaf))
            break;
        const LeafEntries *first = peek(assembler, node->first_leaf, error);
        if (!first)
            return false;
        levels.repetition = node->repetition;
        more = first->repetitions[first->next] == node->repetition;
        if (more)
            buffer_append_byte(&assembler->text, ',');
    }
    buffer_append_byte(&assembler->text, node->kind == NODE_LIST ? ']' : '}');
    return true;
}

static bool append_struct(Assembler *assembler, const ParquetNode *node, Levels levels, GError **error)
{
    for (size_t i = 0; i < node->child_count; i++) {
        const ParquetNode *child = &node->children[i];
        buffer_append_byte(&assembler->text, i ? ',' : '{');
        buffer_append(&assembler->text, child->key, child->key_length);
        if (!append_node(assembler, child, levels, error) || !check_size(assembler, error))
            return false;
    }
    buffer_append_byte(&assembler->text, '}');
    return true;
}

/* A variant is split between `value`, in its own encoding, and `typed_value`, which for an object or array
 * holds more such pairs. Appends nothing if both are NULL. */
static bool append_pair(Assembler *assembler, const ParquetNode *node, Levels levels, GError **error);

/* `rest` is NULL, or an encoded object that has the other fields. */
static bool append_shredded_object(Assembler *assembler, const ParquetNode *node, Levels levels,
                                   const Cell *rest, GError **error)
{
    Buffer *text = &assembler->text;
    size_t start = text->length;
    if (cell_is_null(rest))
        buffer_append_text(text, "{}");
    else if (!variant_append(text, &assembler->metadata, rest, assembler->limit, error))
        return false;
    if (text->data[start] != '{')
        return fail(error, ERROR_BAD_DATA, "a variant has shredded fields, but is not an object");
    text->length--;
    for (size_t i = 0; i < node->child_count; i++) {
        size_t before = text->length;
        buffer_append(text, ",", before > start + 1);
        buffer_append(text, node->children[i].key, node->children[i].key_length);
        size_t value = text->length;
        if (!append_pair(assembler, &node->children[i], levels, error) || !check_size(assembler, error))
            return false;
        if (text->length == value)
            text->length = before;
    }
    buffer_append_byte(text, '}');
    return true;
}

static bool append_pair(Assembler *assembler, const ParquetNode *node, Levels levels, GError **error)
{
    const ParquetNode *encoded = parquet_node_child(node, "value"),
                      *typed = parquet_node_child(node, "typed_value");
    const Cell null = cell_null(), *value = &null;
    bool present, has_typed = false;
    if (!enter(assembler, node, node->definition, &levels, &present, error))
        return false;
    if (!present)
        return true;
    if ((encoded && !(value = take_value(assembler, encoded, levels, error))) ||
        (typed && !enter(assembler, typed, typed->definition, &levels, &has_typed, error)))
        return false;
    if (!has_typed)
        return cell_is_null(value) ||
               variant_append(&assembler->text, &assembler->metadata, value, assembler->limit, error);
    if (typed->kind == NODE_STRUCT)
        return append_shredded_object(assembler, typed, levels, value, error);
    if (!cell_is_null(value))
        return fail(error, ERROR_BAD_DATA, "a variant has both a value and a typed value");
    return typed->kind == NODE_LIST ? append_items(assembler, typed, levels, append_shredded, error)
                                    : append_node(assembler, typed, levels, error);
}

static bool append_shredded(Assembler *assembler, const ParquetNode *node, Levels levels, GError **error)
{
    size_t start = assembler->text.length;
    if (!append_pair(assembler, node, levels, error))
        return false;
    if (assembler->text.length == start)
        buffer_append_text(&assembler->text, "null");
    return true;
}

static bool append_variant(Assembler *assembler, const ParquetNode *node, Levels levels, GError **error)
{
    const Cell *metadata = take_value(assembler, parquet_node_child(node, "metadata"), levels, error);
    if (!metadata)
        return false;
    assembler->metadata.length = 0;
    buffer_append(&assembler->metadata, metadata->data, metadata->length);
    return append_shredded(assembler, node, levels, error);
}

static bool append_node(Assembler *assembler, const ParquetNode *node, Levels levels, GError **error)
{
    if (node->kind == NODE_LEAF) {
        const Cell *cell = take_value(assembler, node, levels, error);
        if (cell)
            nested_append_value(&assembler->text, assembler->columns[node->first_leaf].leaf->kind, cell);
        return cell;
    }
    bool present = false;
    if (node->leaf_count && !enter(assembler, node, node->definition, &levels, &present, error))
        return false;
    if (!present) {
        buffer_append_text(&assembler->text, "null");
        return true;
    }
    if (node->kind == NODE_STRUCT)
        return append_struct(assembler, node, levels, error);
    if (node->kind == NODE_VARIANT)
        return append_variant(assembler, node, levels, error);
    return append_items(assembler, node, levels, append_node, error);
}

bool assembler_append(Assembler *assembler, const ParquetNode *node, GError **error)
{
    return append_node(assembler, node, (Levels){0}, error);
}

bool assembler_check_end(Assembler *assembler, size_t leaf, GError **error)
{
    return !has_entry(assembler, leaf) ||
           fail(error, ERROR_BAD_DATA, "it has more values than the row group has rows");
}
