/* Merging shards' declared types. */
#include "write/merge/target.h"

#include "base/lock.h"
#include "model/name.h"
#include "model/schema_json.h"
#include "table/directory_names.h"
#include "write/part.h"

#define WRITER "lakemount merge"

/* TYPE_NONE is a number whose values will decide, as they do for an int64 beside a double. */
static Type widen(const Type *one, const Type *other)
{
    bool numbers = (one->kind == TYPE_NONE || type_is_number(one->kind)) &&
                   (other->kind == TYPE_NONE || type_is_number(other->kind));
    if (one->kind == TYPE_NONE || other->kind == TYPE_NONE ||
        (numbers && (one->kind >= TYPE_FLOAT) != (other->kind >= TYPE_FLOAT)))
        return (Type){.kind = numbers ? TYPE_NONE : TYPE_STRING};
    ValueProfile values = {.seen = VALUE_INEXACT * (numbers && one->kind < TYPE_FLOAT)};
    infer_add_type(&values, one);
    infer_add_type(&values, other);
    Type wide = infer_type(&values, &(Spelling){0}).type;
    if (numbers && wide.kind == TYPE_STRING)
        wide.kind = TYPE_NONE;
    if (type_has_clock(wide.kind))
        wide.scale = MAX(one->scale, other->scale);
    return wide;
}

void merge_target_add(MergeTarget *target, const Schema *columns)
{
    g_auto(GStrv) spellings = column_set_spellings(columns);
    LOCKED(&target->lock);
    column_set_add(&target->names, spellings);
    for (size_t i = 0; i < columns->count; i++) {
        size_t index = (size_t)column_set_find(&target->names, spellings[i]);
        const Field *column = &columns->fields[i];
        if (index == target->schema.count)
            schema_add(&target->schema, column->name, type_copy(&column->type));
        Type *type = &target->schema.fields[index].type, wide = widen(type, &column->type);
        target->changed |= !type_equal(type, &wide);
        type_clear(type);
        *type = wide;
    }
}

Schema merge_target_header(MergeTarget *target, const Schema *columns)
{
    Schema header = {0};
    g_auto(GStrv) spellings = column_set_spellings(columns);
    LOCKED(&target->lock);
    /* As strings, so that a value which its type can't hold is quoted if need be. */
    for (size_t i = 0; i < columns->count; i++)
        schema_add(&header, target->schema.fields[column_set_find(&target->names, spellings[i])].name,
                   (Type){.kind = TYPE_STRING});
    return header;
}

static bool take_earlier(MergeTarget *target, GBytes *text, const char *name, GError **error)
{
    g_auto(Schema) all = {0}, keys = {0}, kept = {0};
    if (!part_is_written_by(text, WRITER))
        return fail(error, ERROR_EXISTS,
                    "merge didn't write it (move it away, or choose another destination)");
    if (!schema_json_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), &all, &keys, error))
        return false;
    for (size_t i = 0; i < all.count; i++)
        if (!merge_skips_column(target->job, name, all.fields[i].name))
            schema_add(&kept, all.fields[i].name, type_copy(&all.fields[i].type));
    merge_target_add(target, &kept);
    return true;
}

MergeTarget *merge_target_open(const MergeJob *job, const Ledger *ledger, const char *name,
                               const Cancel *cancel, GError **error)
{
    MergeTarget *target = g_new(MergeTarget, 1);
    *target = (MergeTarget){job,
                            ledger->store,
                            g_strconcat(name, "/" SCHEMA_FILE, NULL),
                            column_set_new(),
                            PTHREAD_MUTEX_INITIALIZER,
                            .changed = true};
    const Object *earlier = g_hash_table_lookup(ledger->existing, target->key);
    g_autoptr(GBytes) text = earlier ? input_load(ledger->store, earlier, LIMIT_RECORD, cancel, error) : NULL;
    if (!earlier || (text && (take_earlier(target, text, name, error) || fail_in(error, "%s", target->key))))
        return target;
    merge_target_free(target);
    return NULL;
}

void merge_target_free(MergeTarget *target)
{
    column_set_clear(&target->names);
    schema_clear(&target->schema);
    g_free(target->key);
    g_free(target);
}

bool merge_target_publish(MergeTarget *target, const Cancel *cancel, GError **error)
{
    LOCKED(&target->lock);
    if (!target->changed)
        return true;
    g_auto(Schema) keys = {0};
    for (char **pair = target->job->partitions; pair && *pair; pair++) {
        g_auto(GStrv) sides = g_strsplit(*pair, "=", 2);
        g_autofree char *clean = name_clean(sides[0]);
        /* A key that is named like a column can't be declared beside it. */
        if (column_set_find_name(&target->names, clean) < 0)
            schema_add(
                &keys, clean,
                (Type){.kind = strcmp(g_strstrip(sides[1]), "${date}") == 0 ? TYPE_DATE : TYPE_STRING});
    }
    g_autoptr(cJSON) document = schema_json_document(&target->schema, &keys);
    cJSON_AddStringToObject(document, "writer", WRITER);
    target->changed = !part_put_json(target->store, target->key, document, cancel, error);
    return !target->changed;
}
