/* Merging profiles into a table's columns. */
#include "schema/columns.h"

#include "base/calendar.h"
#include "base/number.h"
#include "base/text.h"

Columns *columns_new(void)
{
    Columns *columns = g_new0(Columns, 1);
    columns->data = column_set_new();
    columns->keys = column_set_new();
    columns->parts = column_set_new();
    return columns;
}

void columns_free(Columns *columns)
{
    column_set_clear(&columns->data);
    column_set_clear(&columns->keys);
    column_set_clear(&columns->parts);
    g_clear_pointer(&columns->unrenamed, columns_free);
    schema_clear(&columns->header);
    g_free(columns);
}

char **columns_key_spellings(const Partition *partition)
{
    g_autofree Field *fields = g_new0(Field, partition->depth);
    for (size_t i = 0; i < partition->depth; i++)
        fields[i].name = partition->levels[i].key;
    return column_set_spellings(&(Schema){fields, partition->depth});
}

static void add_fields(ColumnSet *set, const Schema *fields)
{
    g_auto(GStrv) spellings = column_set_spellings(fields);
    column_set_add(set, spellings);
}

static void give_names(ColumnSet *set, char *const *names)
{
    g_auto(Schema) given = {0};
    for (; names && *names; names++)
        schema_add(&given, *names, (Type){0});
    column_set_give(set, &given);
}

static void add_names(Columns *columns, const ReadSpec *spec, const ProfiledObjects *objects)
{
    size_t known = columns->data.columns->len;
    column_set_give(&columns->data, &spec->snapshot->declared);
    give_names(&columns->data, spec->settings->columns);
    for (size_t i = 0; spec->settings->sections && i < objects->count; i++)
        give_names(&columns->data, read_spec_settings(spec, objects->items[i].entry)->columns);
    column_set_separate(&columns->data);
    column_set_separate(&columns->keys);
    add_fields(&columns->data, &spec->snapshot->declared);
    const Schema *last_fields = NULL;
    const Partition *last_partition = NULL;
    for (const ProfiledObject *object = objects->items; object < objects->items + objects->count; object++) {
        if (object->profile && !object->likeness &&
            !schema_same_names(last_fields, &object->profile->fields)) {
            last_fields = &object->profile->fields;
            g_autofree Field *own = profile_own_fields(object->profile);
            add_fields(&columns->data, &(Schema){own, last_fields->count});
        }
        if (object->entry->partition != last_partition && !snapshot_has_log(spec->snapshot)) {
            g_auto(GStrv) spellings = columns_key_spellings(last_partition = object->entry->partition);
            column_set_add(&columns->keys, spellings);
        }
    }
    for (size_t i = known; known && spec->settings->ignore_field_changes && i < columns->data.columns->len;
         i++)
        column_set_at(&columns->data, i)->ignored = true;
}

/* What this update's objects say of one column. */
typedef struct {
    ValueProfile values;
    Type declared;
    size_t objects; /* with rows, that have it */
    /* What objects declare that hold only NULL there. pandas, for one, calls any such column a double. */
    ValueProfile unused_values;
    Type unused;
    GHashTable *encodings;
    const Type *last; /* of the last object whose values count */
    bool differs, unread;
} Tally;

static int *find_all(const ColumnSet *set, char **spellings)
{
    g_auto(GStrv) owned = spellings;
    int *indexes = g_new(int, g_strv_length(owned) + 1);
    for (size_t i = 0; owned[i]; i++)
        indexes[i] = column_set_find(set, owned[i]);
    return indexes;
}

static void tally_partition_value(ValueProfile *values, const char *value)
{
    size_t length = value ? strlen(value) : 0;
    int64_t integer;
    int32_t days;
    char text[NUMBER_TEXT_MAX];
    if (!value)
        values->seen |= VALUE_NULL;
    else if (number_parse_int(value, length, &integer) && number_format_int(text, integer) == text + length)
        values->seen |= VALUE_NUMBER;
    else
        values->seen |=
            length == 10 && strncmp(value, "0000", 4) != 0 && calendar_parse_date(value, length, &days)
                ? VALUE_DATE
                : VALUE_TEXT;
    values->longest = MAX(values->longest, (uint32_t)length);
}

/* One object, with the column of each of its fields and of each of its levels. */
typedef struct {
    const ObjectProfile *profile;
    const Partition *partition;
    int *fields, *levels;
} Placed;

static int position_of(const int *indexes, size_t count, int index)
{
    for (size_t i = 0; index >= 0 && i < count; i++)
        if (indexes[i] == index)
            return (int)i;
    return -1;
}

/* False once no key is left that agrees with a data column. */
static bool check_agreement(Columns *columns, const Placed *placed)
{
    bool agrees = false;
    for (unsigned key = 0; key < columns->keys.columns->len; key++) {
        TableColumn *column = column_set_at(&columns->keys, key);
        int level = position_of(placed->levels, placed->partition->depth, (int)key);
        int field = position_of(placed->fields, placed->profile->fields.count,
                                column_set_find_name(&columns->data, column->name));
        if (field < 0)
            column->disagrees |= level >= 0 && placed->partition->levels[level].value;
        else if (level < 0)
            column->disagrees |= infer_has_values(&profile_field(placed->profile, field)->values);
        else
            column->disagrees |= level >= 32 || !(profile_field(placed->profile, field)->agrees >> level & 1);
        agrees |= !column->disagrees;
    }
    return agrees;
}

static void tally_field(Tally *tally, const ObjectProfile *profile, size_t field,
                        const ObjectEvidence *evidence)
{
    const Type *type = &profile->fields.fields[field].type;
    ValueProfile values = infer_in_object(&profile_field(profile, field)->values, evidence);
    bool read = profile->depth == PROFILE_FULL || !profile->rows;
    bool unused = read && !values.longest && !(values.seen & VALUE_EMPTY) && type->kind != TYPE_NONE;
    infer_merge(unused ? &tally->unused_values : &tally->values, &values);
    column_set_merge_declared(unused ? &tally->unused : &tally->declared, type);
    tally->values.seen |= values.seen & VALUE_NULL;
    tally->objects += profile->rows != 0;
    if (unused)
        return;
    if (type != tally->last)
        encodings_add(&tally->encodings, type);
    const Type *last = tally->last ?: type;
    tally->differs |= type != last && (type->kind != last->kind || type->duration != last->duration ||
                                       (type->kind == TYPE_JSON && !type_equal(type, last)));
    tally->last = type;
    tally->unread |= !read;
}

ObjectEvidence columns_evidence(const ReadSpec *spec, const ProfiledObject *object)
{
    const ObjectProfile *profile = object->profile;
    ObjectEvidence evidence = {&read_spec_settings(spec, object->entry)->spelling, &spec->settings->spelling,
                               .semicolons = strcmp(profile->layout.delimiter, ";") == 0};
    for (size_t i = 0; profile->layout.format == FORMAT_CSV && i < profile->fields.count; i++)
        infer_add_evidence(&evidence, &profile_field(profile, i)->values);
    return evidence;
}

/* Returns how many objects have rows. Neither that nor a tally counts the typical ones. */
static size_t tally_objects(Columns *columns, const ReadSpec *spec, const ProfiledObjects *objects,
                            Tally *data, Tally *keys)
{
    Placed placed = {0};
    size_t filled = 0;
    bool agrees = keys;
    for (const ProfiledObject *object = objects->items; object < objects->items + objects->count; object++) {
        const Partition *partition = object->entry->partition;
        if (keys && partition != placed.partition) {
            g_free(placed.levels);
            placed.levels = find_all(&columns->keys, columns_key_spellings(placed.partition = partition));
            for (size_t i = 0; i < partition->depth; i++)
                tally_partition_value(&keys[placed.levels[i]].values, partition->levels[i].value);
        }
        for (size_t i = 0; keys && i < partition->depth; i++)
            keys[placed.levels[i]].objects++;
        const ObjectProfile *profile = object->profile;
        if (!profile)
            continue;
        if (!object->likeness &&
            !schema_same_names(placed.profile ? &placed.profile->fields : NULL, &profile->fields)) {
            g_free(placed.fields);
            placed.fields = find_all(&columns->data, column_set_spellings(&profile->fields));
        }
        placed.profile = profile;
        agrees = agrees && (!profile->rows || check_agreement(columns, &placed));
        if (object->likeness == LIKE_TYPICAL)
            continue;
        filled += profile->rows != 0;
        ObjectEvidence evidence = columns_evidence(spec, object);
        for (size_t i = 0; i < profile->fields.count; i++)
            tally_field(&data[placed.fields[i]], profile, i, &evidence);
    }
    g_free(placed.fields);
    g_free(placed.levels);
    return filled;
}

static bool has_type(const ValueProfile *values)
{
    return values->seen & ~(uint64_t)VALUE_NULL && !(values->seen & VALUE_UNUSED_TYPE);
}

static void apply_tally(TableColumn *column, const Tally *tally, bool everything)
{
    /* A column whose values are all gone keeps its type. One that never had any has what is declared. */
    bool used = has_type(&tally->values),
         unused = !used && !has_type(&column->values) && has_type(&tally->unused_values);
    if ((used || unused) && (everything || (used && column->values.seen & VALUE_UNUSED_TYPE))) {
        column->values = (ValueProfile){.seen = everything ? 0 : column->values.seen & VALUE_NULL};
        type_clear(&column->declared);
    }
    infer_merge(&column->values, &tally->values);
    column_set_merge_declared(&column->declared, &tally->declared);
    if (unused) {
        infer_merge(&column->values, &tally->unused_values);
        column_set_merge_declared(&column->declared, &tally->unused);
        column->values.seen |= VALUE_UNUSED_TYPE;
    }
    if (everything)
        g_clear_pointer(&column->encodings, g_hash_table_unref);
    encodings_merge(&column->encodings, tally->encodings);
    column->retyped = tally->differs && tally->unread;
}

static void apply_tallies(ColumnSet *set, Tally *tallies, size_t objects, bool everything)
{
    for (size_t i = 0; i < set->columns->len; i++) {
        TableColumn *column = column_set_at(set, i);
        apply_tally(column, &tallies[i], everything);
        column->values.seen |= tallies[i].objects < objects ? VALUE_NULL : 0;
        type_clear(&tallies[i].declared);
        type_clear(&tallies[i].unused);
        g_clear_pointer(&tallies[i].encodings, g_hash_table_unref);
    }
}

/* An object whose name doesn't match fails later, when its rows are asked for. */
static void update_parts(ColumnSet *parts, const ReadSpec *spec, const ProfiledObjects *objects, bool afresh)
{
    const NamePattern *pattern = spec->settings->name_pattern;
    for (char *const *name = name_pattern_columns(pattern); *name; name++)
        if (column_set_find_name(parts, *name) < 0)
            column_set_append(parts, *name, *name);
    g_autofree Tally *tallies = g_new0(Tally, parts->columns->len);
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < objects->count; i++, arena_reset(&arena)) {
        const TableObject *entry = objects->items[i].entry;
        g_auto(GStrv) texts = name_pattern_match(pattern, entry->object.key, NULL);
        ObjectEvidence evidence = {&read_spec_settings(spec, entry)->spelling,
                                   .table = &spec->settings->spelling};
        for (size_t part = 0; texts && texts[part]; part++) {
            size_t length = strlen(texts[part]);
            ValueProfile values = {0};
            value_classify(&(Cell){arena_copy(&arena, texts[part], length), (uint32_t)length, 0},
                           evidence.spelling, &values);
            values = infer_in_object(&values, &evidence);
            infer_merge(&tallies[part].values, &values);
        }
    }
    apply_tallies(parts, tallies, 0, afresh);
}

static bool is_withdrawn(const TableColumn *column, GHashTable *withdrawn, GHashTable *in_use)
{
    for (size_t i = 0; i < column->spellings->len; i++)
        if (!g_hash_table_contains(withdrawn, column->spellings->pdata[i]) ||
            g_hash_table_contains(in_use, column->spellings->pdata[i]))
            return false;
    return true;
}

void columns_withdraw(Columns *columns, GHashTable *withdrawn, const ProfiledObjects *objects)
{
    if (!g_hash_table_size(withdrawn))
        return;
    g_autoptr(GHashTable) in_use = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < objects->count; i++)
        if (objects->items[i].profile)
            column_set_gather(in_use, &objects->items[i].profile->fields);
    ColumnSet kept = column_set_new();
    for (size_t i = 0; i < columns->data.columns->len; i++)
        if (!is_withdrawn(column_set_at(&columns->data, i), withdrawn, in_use))
            column_set_copy(&kept, column_set_at(&columns->data, i));
    column_set_clear(&columns->data);
    columns->data = kept;
}

void columns_update(Columns *columns, const ReadSpec *spec, const ProfiledObjects *objects, bool everything)
{
    add_names(columns, spec, objects);
    g_autofree Tally *data = g_new0(Tally, columns->data.columns->len + 1);
    g_autofree Tally *keys = g_new0(Tally, columns->keys.columns->len + 1);
    const Schema *declared = &spec->snapshot->declared;
    g_autofree int *declared_columns = find_all(&columns->data, column_set_spellings(declared));
    for (size_t i = 0; i < declared->count; i++) {
        column_set_at(&columns->data, (size_t)declared_columns[i])->partitions =
            snapshot_is_partitioned_by(spec->snapshot, declared->fields[i].name);
        infer_add_type(&data[declared_columns[i]].values, &declared->fields[i].type);
        column_set_merge_declared(&data[declared_columns[i]].declared, &declared->fields[i].type);
    }
    size_t filled =
        tally_objects(columns, spec, objects, data, snapshot_has_log(spec->snapshot) ? NULL : keys);

    /* Values that were seen under other settings say nothing now. */
    bool afresh = everything || !digest_equal(&columns->reading, &spec->digest);
    apply_tallies(&columns->data, data, filled, afresh);
    apply_tallies(&columns->keys, keys, objects->count, afresh);
    if (spec->settings->name_pattern)
        update_parts(&columns->parts, spec, objects, afresh);
    columns->reading = spec->digest;
}

bool columns_need_values(const Columns *columns)
{
    for (size_t i = 0; i < columns->data.columns->len; i++) {
        const TableColumn *column = column_set_at(&columns->data, i);
        const ValueProfile *values = &column->values;
        int key = column_set_find_name(&columns->keys, column->name);
        if (column->retyped || (key >= 0 && !column_set_at(&columns->keys, (size_t)key)->disagrees) ||
            (values->seen & VALUE_NUMBER && (values->seen & (VALUE_FLOAT | VALUE_DOUBLE) ||
                                             values->whole[0] + values->scale[0] > LIMIT_DECIMAL_DIGITS)))
            return true;
    }
    return false;
}
