/* Finding the columns that the settings name, and joining their sort keys. */
#include "schema/key_rules.h"

#include "base/arrays.h"
#include "model/name.h"
#include "model/sortkey.h"

/* Stand in for a column's index. */
enum { RANK_OBJECT = -1, RANK_MODIFIED = -2, RANK_ROW = -3 };

struct KeyRules {
    const Schema *schema;
    GArray *key, *rank; /* int */
    Predicate *deleted; /* may be NULL */
    size_t deleted_column;
};

static int origin_part(const char *name)
{
    return strcmp(name, "_object") == 0     ? RANK_OBJECT
           : strcmp(name, "_modified") == 0 ? RANK_MODIFIED
           : strcmp(name, "_row") == 0      ? RANK_ROW
                                            : 0;
}

char **key_rules_columns(const TableSettings *settings)
{
    GPtrArray *names = g_ptr_array_new();
    for (char **name = settings->key; *name; name++)
        array_add_text_once(names, *name);
    for (char **name = settings->latest_by; name && *name; name++)
        if (!origin_part(*name))
            array_add_text_once(names, *name);
    g_autofree char *deleted = settings->deleted_when ? name_clean(settings->deleted_when->column) : NULL;
    if (deleted)
        array_add_text_once(names, deleted);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

static const Field *find_column(const Schema *schema, const char *setting, const char *name, GError **error)
{
    const Field *field = schema_find(schema, name);
    if (!field)
        error_set(error, ERROR_BAD_DATA, "the %s setting names %s, which is no column of the table", setting,
                  name);
    return field;
}

static bool add_columns(const Schema *schema, const char *setting, char **names, bool ranks, GArray *indexes,
                        GError **error)
{
    for (char **name = names; name && *name; name++) {
        int index = ranks ? origin_part(*name) : 0;
        const Field *field = index ? NULL : find_column(schema, setting, *name, error);
        if (!index && !field)
            return false;
        index = field ? (int)(field - schema->fields) : index;
        g_array_append_val(indexes, index);
    }
    return true;
}

static bool add_deleted(KeyRules *rules, const TableSettings *settings, GError **error)
{
    g_autofree char *name = name_clean(settings->deleted_when->column);
    const Field *field = find_column(rules->schema, "deleted-when", name, error);
    if (!field)
        return false;
    rules->deleted_column = (size_t)(field - rules->schema->fields);
    rules->deleted = predicate_new(settings->deleted_when, field, &settings->spelling, error);
    return rules->deleted || fail_in(error, "deleted-when");
}

KeyRules *key_rules_new(const TableSettings *settings, const Schema *schema, GError **error)
{
    g_autoptr(KeyRules) rules = g_new(KeyRules, 1);
    *rules = (KeyRules){schema, g_array_new(FALSE, FALSE, sizeof(int)),
                        .rank = g_array_new(FALSE, FALSE, sizeof(int))};
    bool done = add_columns(schema, "key", settings->key, false, rules->key, error) &&
                add_columns(schema, "latest-by", settings->latest_by, true, rules->rank, error) &&
                (!settings->deleted_when || add_deleted(rules, settings, error));
    g_array_append_vals(rules->rank, (int[]){RANK_OBJECT, RANK_ROW}, 2);
    return done ? g_steal_pointer(&rules) : NULL;
}

void key_rules_free(KeyRules *rules)
{
    g_array_unref(rules->key);
    g_array_unref(rules->rank);
    g_clear_pointer(&rules->deleted, predicate_free);
    g_free(rules);
}

const char *key_rules_append_key(const KeyRules *rules, const Batch *batch, size_t row, Buffer *out)
{
    for (size_t i = 0; i < rules->key->len; i++) {
        int column = g_array_index(rules->key, int, i);
        const Cell *cell = column_cell(&batch->columns[column], row);
        if (cell_is_null(cell))
            return rules->schema->fields[column].name;
        sortkey_append(out, cell, rules->schema->fields[column].type.kind);
    }
    return NULL;
}

void key_rules_append_rank(const KeyRules *rules, const Batch *batch, size_t row, const RowOrigin *origin,
                           Buffer *out)
{
    for (size_t i = 0; i < rules->rank->len; i++) {
        int column = g_array_index(rules->rank, int, i);
        if (column == RANK_OBJECT)
            buffer_append(out, origin->object.data, origin->object.length);
        else if (column == RANK_MODIFIED)
            sortkey_append_count(out, (uint64_t)origin->modified ^ (uint64_t)1 << 63);
        else if (column == RANK_ROW)
            sortkey_append_count(out, origin->row);
        else
            sortkey_append(out, column_cell(&batch->columns[column], row),
                           rules->schema->fields[column].type.kind);
    }
}

bool key_rules_is_deleted(const KeyRules *rules, const Batch *batch, size_t row, Buffer *scratch)
{
    return rules->deleted &&
           predicate_holds(rules->deleted, column_cell(&batch->columns[rules->deleted_column], row), scratch);
}

bool key_rules_is_update(const KeyRules *rules, const Batch *batch, size_t row)
{
    const Cell *op = column_cell(&batch->columns[rules->deleted_column], row);
    return rules->deleted && op->length == 1 && *op->data == 'U';
}

char *key_rules_describe(const KeyRules *rules, const Batch *batch, size_t row)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < rules->key->len; i++) {
        int column = g_array_index(rules->key, int, i);
        const Cell *cell = column_cell(&batch->columns[column], row);
        g_autofree char *value = text_excerpt(cell->data, cell->length);
        g_string_append_printf(text, "%s%s = '%s'", i ? ", " : "", rules->schema->fields[column].name, value);
    }
    return g_string_free(text, FALSE);
}
