/* Each digest describes, for the columns that count, where their values come from and how they are read. */
#include "schema/digests.h"

/* How a field's values are read. */
typedef struct {
    uint8_t kind, decimal_mark, orders; /* zeros if they stay as they are written */
    bool gives_values;
} FieldUse;

static FieldUse use_of(const Shape *shape, size_t column, const ObjectProfile *profile,
                       const TableSettings *own, size_t field)
{
    const ValueProfile *values = &profile_field(profile, field)->values;
    Type type = shape_check_type(shape, column);
    Spelling spelling = shape_spelling(shape, column, own, &profile->layout);
    uint64_t nothing =
        VALUE_NULL | (type.kind == TYPE_STRING ? 0 : VALUE_BLANK | VALUE_JSON_BLANK | VALUE_EMPTY);
    /* A declared field counts even if it is all NULL, since its footer alone must give the same digest. */
    bool gives_values = profile->fields.fields[field].type.kind != TYPE_NONE || values->seen & ~nothing;
    if (infer_is_canonical(values, &type, &spelling))
        return (FieldUse){.gives_values = gives_values};
    return (FieldUse){type.kind == TYPE_INT64 ? TYPE_DECIMAL : type.kind, spelling.decimal_mark,
                      infer_orders_used(values, &spelling), gives_values};
}

/* Where each column's values come from in one object. What the next one shares with it is not found again. */
typedef struct {
    const Query *query;
    const Field *schema; /* the pooled fields that these three are of */
    int *targets;
    size_t *fields; /* for each column, a field's index + 1, or 0 */
    Digest schema_digest;
    const Partition *partition; /* that the constants are of; NULL if they are the object's own */
    Cell *constants;
    Arena text;
    FieldUse *uses; /* for each column that has a field */
    bool uniform;   /* all objects since the form last changed have had these uses */
    bool changed;   /* the last object's description doesn't hold for this one */
    Buffer description;
} Sources;

static Sources sources_of(const Query *query)
{
    size_t width = query->shape->all.count;
    return (Sources){query, .fields = g_new(size_t, width + 1), .constants = g_new(Cell, width + 1),
                     .uses = g_new0(FieldUse, width + 1)};
}

static void sources_clear(Sources *sources)
{
    g_free(sources->targets);
    g_free(sources->fields);
    g_free(sources->constants);
    g_free(sources->uses);
    arena_clear(&sources->text);
    buffer_clear(&sources->description);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sources, sources_clear)

static void place_fields(Sources *sources, const Schema *schema)
{
    const Shape *shape = sources->query->shape;
    g_free(sources->targets);
    sources->targets = shape_targets(shape, schema, false);
    sources->schema = schema->fields;
    memset(sources->fields, 0, shape->all.count * sizeof *sources->fields);
    for (size_t i = 0; i < schema->count; i++)
        if (sources->targets[i] >= 0)
            sources->fields[sources->targets[i]] = i + 1;
    sources->description.length = 0;
    schema_digest(schema, &sources->description);
    sources->schema_digest = digest_of(&sources->description);
}

static bool place_constants(Sources *sources, const TableObject *entry)
{
    const Shape *shape = sources->query->shape;
    const bool *needed = sources->query->needed;
    arena_reset(&sources->text);
    bool fits = shape_object_cells(shape, entry, &sources->text, sources->constants, NULL);
    bool own = shape->settings->name_pattern || needed[shape_provenance(shape, ORIGIN_OBJECT)] ||
               needed[shape_provenance(shape, ORIGIN_MODIFIED)];
    sources->partition = fits && !own ? entry->partition : NULL;
    return fits;
}

/* Sets `uses`, and `changed` if they did. False if a field with values has no column. */
static bool find_uses(Sources *sources, const ProfiledObject *object)
{
    const Query *query = sources->query;
    const ObjectProfile *profile = object->profile;
    if (!sources->targets || sources->schema != profile->fields.fields)
        place_fields(sources, &profile->fields);
    const TableSettings *own = settings_for_object(query->shape->settings, object->entry->object.key);
    bool fits = true;
    for (size_t i = 0; i < profile->fields.count; i++) {
        int column = sources->targets[i];
        fits &= column != TARGET_UNKNOWN || !infer_has_values(&profile_field(profile, i)->values);
        if (column < 0 || !query->needed[column])
            continue;
        FieldUse use = use_of(query->shape, (size_t)column, profile, own, i);
        sources->changed |= memcmp(&use, &sources->uses[column], sizeof use) != 0;
        sources->uses[column] = use;
    }
    return fits;
}

/* For each object in turn. False if it doesn't fit the shape. A typical object's fields are used as they were
 * earlier in its run. */
static bool find_sources(Sources *sources, const ProfiledObject *object)
{
    bool starts = !sources->targets || !object->likeness;
    sources->changed = starts;
    bool fits =
        (!starts && sources->uniform && object->likeness == LIKE_TYPICAL) || find_uses(sources, object);
    sources->uniform = starts || (sources->uniform && !sources->changed);
    if (sources->partition == object->entry->partition)
        return fits;
    sources->changed = true;
    return place_constants(sources, object->entry) && fits;
}

static void describe_constant(const Cell *constant, Buffer *out)
{
    buffer_append_byte(out, cell_is_null(constant) ? 'n' : 'c');
    digest_add_number(out, constant->length);
    buffer_append(out, constant->data, constant->length);
}

static void describe_source(const Sources *sources, size_t column, Buffer *out)
{
    const Shape *shape = sources->query->shape;
    size_t field = sources->fields[column] - 1;
    const FieldUse *use = &sources->uses[column];
    const uint8_t how[] = {'f',
                           (uint8_t)field,
                           (uint8_t)(field >> 8),
                           (uint8_t)(field >> 16),
                           use->kind,
                           use->decimal_mark,
                           use->orders};
    if (sources->fields[column])
        buffer_append(out, how, sizeof how);
    else if (shape->columns[column].origin && !shape_is_constant(shape, column))
        buffer_append_byte(out, (char)shape->columns[column].origin);
    else
        describe_constant(&sources->constants[column], out);
}

/* Of all that decides a segment but the object's version. */
static Digest digest_rendering(Sources *sources, const ObjectProfile *profile, const WriterClass *writer)
{
    const Query *query = sources->query;
    Buffer *fields = &sources->description;
    fields->length = 0;
    digest_add_number(fields, PROFILE_GENERATION);
    digest_add_text(fields, writer->file_name);
    buffer_append_byte(fields, (char)writer->generation);
    digest_add_number(fields, profile->slice_bytes);
    digest_add_number(fields, profile->borrowed.headerless);
    digest_add_number(fields, query->predicate_count);
    digest_add(fields, &sources->schema_digest);
    for (size_t i = 0; i < query->predicate_count; i++) {
        describe_source(sources, query->tested[i], fields);
        predicate_digest(query->predicates[i], fields);
    }
    for (size_t i = 0; i < query->schema.count; i++) {
        const Field *field = &query->schema.fields[i];
        describe_source(sources, query->columns[i], fields);
        buffer_append_byte(fields, (char)writer->styles[field->type.kind]);
        /* A footer doesn't tell whether another type would leave the values as they are. */
        bool read = profile->depth == PROFILE_FULL;
        Type type = read && writer->widest ? writer->widest(field->type) : field->type;
        if (!writer->styles[type.kind] || !read)
            type_digest(&type, fields);
        if (writer->names_in_rows)
            digest_add_text(fields, field->name);
    }
    return digest_of(fields);
}

size_t digests_segment_keys(const Query *query, const ProfiledObject *objects, size_t count,
                            const WriterClass *writer, Digest *keys)
{
    g_auto(Sources) sources = sources_of(query);
    size_t done = 0;
    Digest rendering = {0};
    for (; done < count && profiled_depth(&objects[done]) >= READ_TYPES &&
           find_sources(&sources, &objects[done]);
         done++) {
        if (sources.changed)
            rendering = digest_rendering(&sources, objects[done].profile, writer);
        keys[done] = digest_mix(objects[done].version, &rendering);
    }
    return done;
}

Digest digests_slice_key(const Digest *key, size_t slice)
{
    Digest result = *key;
    for (size_t i = 0; i < sizeof(uint32_t); i++)
        result.bytes[i] ^= (uint8_t)(slice >> 8 * i);
    return result;
}

static void describe_values(const Shape *shape, const ProfiledObject *object, const Sources *sources,
                            size_t column, Buffer *out)
{
    const ObjectProfile *profile = object->profile;
    const Field *field = &shape->all.fields[column];
    size_t source = sources->fields[column];
    if (source ? !sources->uses[column].gives_values
               : !shape->columns[column].origin && cell_is_null(&sources->constants[column]))
        return;
    digest_add_text(out, field->name);
    digest_add_number(out, field->type.kind == TYPE_INT64 ? TYPE_DECIMAL : field->type.kind);
    if (source && profile->fields.fields[source - 1].type.kind != TYPE_NONE)
        digest_add_number(out, source);
    else
        describe_source(sources, column, out);
}

static Digest digest_rows(Sources *sources, const size_t *by_name, const ProfiledObject *object)
{
    const Query *query = sources->query;
    Buffer *fields = &sources->description;
    find_sources(sources, object);
    if (!sources->changed) {
        memcpy(fields->data + sizeof(uint64_t), &object->version, sizeof object->version);
        return digest_of(fields);
    }
    fields->length = 0;
    digest_add_number(fields, ROWS_GENERATION);
    digest_add(fields, &object->version);
    digest_add_number(fields, object->profile->layout.header);
    for (size_t i = 0; i < query->schema.count; i++)
        describe_values(query->shape, object, sources, by_name[i], fields);
    for (size_t i = 0; i < query->predicate_count; i++) {
        predicate_digest(query->predicates[i], fields);
        describe_values(query->shape, object, sources, query->tested[i], fields);
    }
    return digest_of(fields);
}

Digest *digests_of_rows(const Query *query, const ProfiledObjects *objects, GHashTable *stand_ins)
{
    g_autofree size_t *by_name = schema_name_order(&query->schema);
    for (size_t i = 0; i < query->schema.count; i++)
        by_name[i] = query->columns[by_name[i]];
    Digest *digests = g_new(Digest, objects->count + 1);
    g_auto(Sources) sources = sources_of(query);
    for (size_t i = 0; i < objects->count; i++) {
        const ProfiledObject *own = &objects->items[i];
        const ProfiledObject *stand_in = stand_ins ? g_hash_table_lookup(stand_ins, &own->version) : NULL;
        ProfiledObject object = *(stand_in ?: own);
        object.entry = own->entry;
        object.likeness = stand_ins ? LIKE_NOTHING : own->likeness;
        digests[i] = digest_rows(&sources, by_name, &object);
    }
    return digests;
}
