/* The columns of an external table, and its view. */
#include "sql/engines/external.h"

#include "sql/describe.h"
#include "sql/filter.h"
#include "sql/quote.h"

static Facts *add_raw(External *external, const char *name, const char *spelling, const char *type)
{
    Facts *facts = external->audit.script->facts;
    Facts *item = facts_add(facts, "raw");
    facts_text(item, "name", name);
    facts_text(item, "spelling", spelling);
    facts_code(item, "type", type);
    facts_number(item, "place", facts_get(facts, "raw")->items->len);
    return item;
}

static void add_column(External *external, size_t column, const char *name, const char *spelling)
{
    g_autoptr(GString) operand = external_operand(external, name);
    g_auto(RawColumn) raw = audit_read_column(&external->audit, column, operand->str);
    const char *field = external->audit.script->view->schema.fields[column].name;
    facts_text(add_raw(external, name, spelling, raw.type), "lost_name",
               !spelling && g_ascii_strcasecmp(name, field) != 0 ? field : NULL);
    external->expressions[column] = g_strdup(raw.expression ? raw.expression : operand->str);
    external->viewed |=
        raw.expression || g_ascii_strcasecmp(name, external->audit.script->columns[column].name);
}

/* CSV is read by position, so the raw table has every field. */
static void add_by_position(External *external)
{
    Script *script = external->audit.script;
    const ViewObject *model = external->audit.model;
    int previous = -1;
    for (size_t i = 0; i < model->fields->count; i++) {
        int column = model->targets[i];
        external->viewed |= column <= previous || external->partitioned[column];
        previous = MAX(previous, column);
        if (column >= 0 && !external->partitioned[column])
            add_column(external, (size_t)column, script->columns[column].name, NULL);
        else
            add_raw(external, dialect_column_name(script->dialect, "unused", script->names), NULL,
                    script->dialect->types->names[TYPE_STRING]);
    }
}

/* How the objects spell each column; NULL where none has it. */
static const char **find_spellings(Audit *audit)
{
    const View *view = audit->script->view;
    int (*compare)(const char *, const char *) = audit->rules->exact_spelling ? strcmp : g_ascii_strcasecmp;
    const char **spellings = g_new0(const char *, view->schema.count);
    for (const ViewObject *object = view->objects; object < view->objects + view->object_count; object++)
        for (size_t i = 0; object->known && i < object->fields->count; i++) {
            int column = object->targets[i];
            const char *spelling = object->fields->fields[i].name;
            if (column >= 0 && !spellings[column])
                spellings[column] = spelling;
            else if (column >= 0 && compare(spellings[column], spelling) != 0)
                audit_block(audit, "objects spell a column's name in different ways", spelling);
        }
    return spellings;
}

static void add_by_name(External *external)
{
    Audit *audit = &external->audit;
    Script *script = audit->script;
    g_autofree const char **spellings = find_spellings(audit);
    g_autoptr(GHashTable) folded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < script->view->schema.count; i++) {
        const char *spelling = spellings[i] ? spellings[i] : script->view->schema.fields[i].name;
        if (external->partitioned[i])
            continue;
        if (!g_hash_table_add(folded, g_ascii_strdown(spelling, -1)))
            audit_block(audit, "it can't tell two columns' names apart", spelling);
        if (!audit->rules->picks_fields && !dialect_can_spell(script->dialect, spelling))
            audit_block(audit, "it can't name a column as the objects do", spelling);
        add_column(external, i, audit->rules->picks_fields ? script->columns[i].name : spelling, spelling);
    }
}

static void check_alike(Audit *audit)
{
    const View *view = audit->script->view;
    /* Some engines read ORC by position. */
    bool positional = audit->format == FORMAT_CSV || audit->format == FORMAT_ORC;
    for (const ViewObject *object = view->objects; object < view->objects + view->object_count; object++) {
        if (!object->known)
            continue;
        if (audit->format == FORMAT_CSV && !audit_same_dialect(object, audit->model))
            audit_block(audit, "objects differ in separator, quote or header", object->entry->object.key);
        if (positional && !audit_same_columns(object, audit->model))
            audit_block(audit, "objects differ in their columns", object->entry->object.key);
        if (audit->rules->one_compression &&
            strcmp(object->layout->compression, audit->model->layout->compression) != 0)
            audit_block(audit, "objects differ in compression", object->entry->object.key);
    }
}

/* The conditions of where/ go into the view. */
static void add_filter(External *external)
{
    Script *script = external->audit.script;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autofree Operand *operands = g_new(Operand, script->view->schema.count);
    for (size_t i = 0; i < script->view->schema.count; i++) {
        g_ptr_array_add(texts, g_strdup_printf("(%s)", external->expressions[i]));
        operands[i] = (Operand){texts->pdata[i], script->columns[i].range};
        if (!audit_is_text(&external->audit))
            operands[i].range.fraction = script->view->columns[i].fraction;
    }
    const char *obstacle = NULL;
    g_autofree char *filter =
        filter_sql(script->view, dialect_of_queries(script->dialect), operands, &obstacle);
    if (!filter)
        audit_block(&external->audit, "it can't test a condition exactly", obstacle);
    facts_code(script->facts, "filter", filter);
    external->viewed = true;
}

static void add_view(External *external)
{
    Script *script = external->audit.script;
    for (size_t i = 0; i < script->view->schema.count; i++) {
        g_autoptr(GString) own = external_operand(external, script->columns[i].name);
        char **expression = &external->expressions[i];
        if (!*expression) {
            g_autofree char *type = dialect_type(dialect_of_queries(script->dialect),
                                                 &script->view->schema.fields[i].type, &(ValueRange){0})
                                        .name;
            *expression = g_strdup_printf("CAST(NULL AS %s)", type);
            external->viewed = true;
        }
        facts_code(script->columns[i].facts, "expression",
                   strcmp(*expression, own->str) ? *expression : NULL);
    }
    if (script->view->condition_count)
        add_filter(external);
    const char *name = script->target.table;
    g_autofree char *suffix = g_strconcat(script->suffix, external->viewed ? "_raw" : "", NULL);
    g_autofree char *raw_name = dialect_table_name(script->dialect, name, suffix);
    facts_text(script->facts, "raw_table", raw_name);
    facts_flag(script->facts, "viewed", external->viewed);
}

static void describe_objects(External *external)
{
    Audit *audit = &external->audit;
    size_t count = audit->script->view->schema.count;
    external->expressions = g_new0(char *, count + 1);
    external->partitioned = g_new0(bool, count);
    check_alike(audit);
    audit_describe_layout(audit, audit->model->layout, audit->script->facts);
    external_add_partitions(external);
    if (audit->format == FORMAT_CSV)
        add_by_position(external);
    else
        add_by_name(external);
    if (!facts_get(audit->script->facts, "raw"))
        audit_block(audit, "every column is a partition column", NULL);
    add_view(external);
    g_strfreev(external->expressions);
    g_free(external->partitioned);
}

/* An engine that reads the log needs no columns from us. */
static void describe_log(Audit *audit)
{
    Script *script = audit->script;
    const Snapshot *snapshot = script->view->snapshot;
    if (script->view->scope.versioned || *script->view->scope.partition || script->view->scope.selection)
        audit_block(audit, "it would read the whole table as it is now, not this part of it", NULL);
    if (script->settings->select || script->settings->fixed.count || script->settings->include ||
        script->settings->exclude)
        audit_block(audit, "settings change the table's columns or objects", NULL);
    if (audit->format == FORMAT_ICEBERG && snapshot->metadata) {
        g_autofree char *name = g_path_get_basename(snapshot->metadata);
        facts_text(script->facts, "metadata", name);
    }
    facts_flag(script->facts, "logged", true);
}

bool describe_external(Script *script, GError **error G_GNUC_UNUSED)
{
    External external = {0};
    Audit *audit = &external.audit;
    audit_start(audit, script);
    audit_check_selection(audit, true);
    const char *directory = script->view->snapshot->directory;
    g_autofree char *location = audit_location(audit, directory);
    g_autofree char *key = audit_bucket_key(audit, directory);
    facts_text(script->facts, "location", location);
    facts_text(script->facts, "key", key);
    if (strpbrk(location, "*?[]{}\\\r\n"))
        audit_block(audit, "it would take the table's path for a pattern", location);

    if (snapshot_has_log(script->view->snapshot))
        describe_log(audit);
    else if (audit->model && audit->rules->formats[audit->format])
        describe_objects(&external);
    audit_finish(audit);
    return true;
}
