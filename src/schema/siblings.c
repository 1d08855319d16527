/* Headers and names for CSV objects, from their siblings. */
#include "schema/siblings.h"

#include "format/csv/rules/words.h"
#include "model/name.h"
#include "model/spelled.h"

/* The objects of one width. */
typedef struct {
    size_t objects;
    bool *typed; /* for each position: some object has typed values there */
    const Schema *first_header, *last_header;
} WidthGroup;

typedef struct {
    const ReadSpec *spec;
    Columns *columns;
    bool everything;
    Schema given;       /* by the columns setting, or _schema.json */
    GHashTable *groups; /* by width */
    GHashTable *names;  /* clean names, to the number of first rows that have them */
    const Schema *last_header;
    const Field *repeated; /* a pooled first row that has been found to be a header, whoever has it */
    Schema nameless;       /* what the others must match if no object has a header */
} HeaderCensus;

static void free_group(void *group)
{
    g_free(((WidthGroup *)group)->typed);
    g_free(group);
}

static WidthGroup *group_of(HeaderCensus *census, size_t width)
{
    WidthGroup *group = g_hash_table_lookup(census->groups, GSIZE_TO_POINTER(width));
    if (!group) {
        group = g_new(WidthGroup, 1);
        *group = (WidthGroup){.typed = g_new0(bool, width)};
        g_hash_table_insert(census->groups, GSIZE_TO_POINTER(width), group);
    }
    return group;
}

static bool takes_part(const ProfiledObject *object)
{
    return object->profile && object->profile->layout.format == FORMAT_CSV && object->profile->fields.count;
}

static void count_names(HeaderCensus *census, const Schema *row)
{
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < row->count; i++) {
        char *name = name_clean(row->fields[i].name);
        if (g_hash_table_add(own, name) && *name)
            g_hash_table_insert(
                census->names, g_strdup(name),
                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(census->names, name)) + 1));
    }
}

static bool has_names(const Schema *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (*names->fields[i].name)
            return true;
    return false;
}

/* The names that an [objects] section gives an object; none if it has just its table's. */
static Schema own_names(const ReadSpec *spec, const TableObject *entry)
{
    char **own = read_spec_settings(spec, entry)->columns, **table = spec->settings->columns;
    Schema names = {0};
    if (!own || (table && g_strv_equal((const char *const *)own, (const char *const *)table)))
        return names;
    for (; *own; own++)
        schema_add(&names, *own, (Type){0});
    return pool_share_schema(spec->pool, names);
}

static void take_census(HeaderCensus *census, const ProfiledObjects *objects)
{
    const Schema *last = NULL;
    unsigned repeats = 0;
    for (const ProfiledObject *object = objects->items; object < objects->items + objects->count; object++) {
        if (object->likeness == LIKE_TYPICAL || !takes_part(object))
            continue;
        const ObjectProfile *profile = object->profile;
        WidthGroup *group = group_of(census, profile->fields.count);
        const Spelling *spelling = &read_spec_settings(census->spec, object->entry)->spelling;
        Schema own = own_names(census->spec, object->entry);
        if (own.count)
            count_names(census, &own);
        group->objects += own.count == profile->fields.count ? 2 : 1;
        for (size_t i = 0; i < profile->fields.count; i++)
            group->typed[i] =
                group->typed[i] ||
                infer_type(&profile_field(profile, i)->values, spelling).type.kind != TYPE_STRING;
        /* Counting a header twice shows that it is shared. */
        repeats = schema_same_names(last, &profile->first_row) ? repeats + 1 : 0;
        if (repeats < 2)
            count_names(census, last = &profile->first_row);
    }
    count_names(census, &census->given);
    if (census->given.count)
        group_of(census, census->given.count)->objects++;
    /* A table without headers stays so when it is down to one object. */
    const Schema *remembered = &census->columns->header;
    if (remembered->count && (!census->everything || !has_names(remembered)))
        group_of(census, remembered->count)->objects++;
}

static bool is_known(const Columns *columns, const char *name)
{
    int index = column_set_find_name(&columns->data, name);
    return index >= 0 && column_set_is_named(column_set_at(&columns->data, (size_t)index));
}

static bool is_in_settings(const ReadSpec *spec, const char *name)
{
    char **select = spec->settings->select;
    return settings_find_rename(spec->settings, name, NULL) ||
           g_hash_table_contains(spec->fixed_types, name) ||
           (select && g_strv_contains((const char *const *)select, name));
}

static bool has_usual_names(const Schema *row)
{
    size_t usual = 0;
    for (const Field *field = row->fields; field < row->fields + row->count; field++)
        usual += words_name_column(cell_span(field->name, strchr(field->name, 0), 0));
    return 2 * usual > row->count;
}

static bool first_row_is_data(HeaderCensus *census, const ProfiledObject *object)
{
    const ObjectProfile *profile = object->profile;
    const Schema *row = &profile->first_row;
    if (!row->count || (profile->borrowed.headerless && !census->everything))
        return true;
    if (row->fields == census->repeated)
        return false;
    const WidthGroup *group = group_of(census, row->count);
    if (read_spec_settings(census->spec, object->entry)->reader.header != CHOICE_AUTO || group->objects < 2)
        return false;
    for (size_t i = 0; i < row->count; i++) {
        const char *text = row->fields[i].name;
        g_autofree char *name = name_clean(text);
        if ((group->typed[i] && !spelled_blank(text, strlen(text))) ||
            GPOINTER_TO_SIZE(g_hash_table_lookup(census->names, name)) > 1 ||
            is_in_settings(census->spec, name) || (!census->everything && is_known(census->columns, name))) {
            census->repeated = row->fields;
            return false;
        }
    }
    return !has_usual_names(row);
}

/* The nearest header of its width, looking back first; failing that, whatever it ought to have matched. */
static const Schema *names_for(HeaderCensus *census, const ObjectProfile *profile)
{
    const Schema *remembered = &census->columns->header;
    const WidthGroup *group = group_of(census, profile->fields.count);
    if (census->spec->settings->columns)
        return &census->given;
    if (!census->everything && profile->borrowed.headerless && has_names(&profile->borrowed.names))
        return &profile->borrowed.names;
    if (group->first_header)
        return group->last_header ? group->last_header : group->first_header;
    if (census->given.count)
        return &census->given;
    if (remembered->count == profile->fields.count)
        return remembered;
    if (census->last_header)
        return census->last_header;
    if (remembered->count && !census->everything)
        return remembered;
    for (size_t i = 0, width = census->nameless.count ? 0 : profile->fields.count; i < width; i++)
        schema_add(&census->nameless, "", (Type){0});
    return &census->nameless;
}

static void replace_schema(Schema *schema, const Schema *with)
{
    Schema copy = schema_copy(with);
    schema_clear(schema);
    *schema = copy;
}

/* Gives a headerless object these names. True if it must be read again for that. */
static bool lend(HeaderCensus *census, ProfiledObject *object, const Schema *names)
{
    ObjectProfile *profile = object->profile;
    bool renamed = !schema_same_names(&profile->fields, names);
    if (!renamed && profile->borrowed.headerless)
        return false;
    ProfilePool *pool = census->spec->pool;
    profile = profiled_edit(object, pool);
    profile->borrowed.headerless = object->unsaved = true;
    profile->borrowed.names = pool_share_schema(pool, schema_copy(names));
    if (profile->layout.header || profile->fields.count != profile->borrowed.names.count ||
        (renamed && census->spec->fixed.count))
        return true;
    Schema fields = {0};
    for (size_t i = 0; i < profile->fields.count; i++)
        schema_add(&fields, profile->borrowed.names.fields[i].name,
                   type_copy(&profile->fields.fields[i].type));
    profile->fields = pool_share_schema(pool, fields);
    return false;
}

/* Whether its fields are named after a row of data, or have no names though there are some to take. */
static bool is_misread(HeaderCensus *census, const ObjectProfile *profile, bool has_header)
{
    if (profile->layout.header)
        return !has_header;
    return !has_names(&profile->fields) && (has_header || has_names(names_for(census, profile)));
}

static bool *find_headers(HeaderCensus *census, const ProfiledObjects *objects)
{
    bool *has_header = g_new0(bool, objects->count + 1);
    for (size_t i = 0, first = 0; i < objects->count; i++) {
        const ObjectProfile *profile = objects->items[i].profile;
        if (objects->items[i].likeness) {
            has_header[i] = has_header[first];
            continue;
        }
        first = profile ? i : first;
        if (!takes_part(&objects->items[i]))
            continue;
        has_header[i] = !first_row_is_data(census, &objects->items[i]);
        if (!has_header[i] && schema_same_names(&profile->first_row, &census->columns->header))
            schema_clear(&census->columns->header);
        if (!has_header[i])
            continue;
        WidthGroup *group = group_of(census, profile->first_row.count);
        group->first_header = group->first_header ? group->first_header : &profile->first_row;
        census->last_header = census->last_header ? census->last_header : &profile->first_row;
    }
    return has_header;
}

GPtrArray *siblings_settle(ProfiledObjects *objects, const ReadSpec *spec, Columns *columns, bool everything,
                           GHashTable *withdrawn)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, free_group);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    HeaderCensus census = {spec, columns, everything, .groups = groups, .names = names};
    for (char **name = spec->settings->columns; name && *name; name++)
        schema_add(&census.given, *name, (Type){0});
    for (size_t i = 0; !spec->settings->columns && i < spec->snapshot->declared.count; i++)
        schema_add(&census.given, spec->snapshot->declared.fields[i].name, (Type){0});
    take_census(&census, objects);
    g_autofree bool *has_header = find_headers(&census, objects);

    GPtrArray *again = g_ptr_array_new();
    const Schema *to_lend = NULL;
    bool settled = false; /* the last object needed nothing, so nor does one of its form */
    for (size_t i = 0; i < objects->count; i++) {
        ProfiledObject *object = &objects->items[i];
        ObjectProfile *profile = object->profile;
        if (!profile || (settled && object->likeness))
            continue;
        bool changed = false,
             misread = takes_part(object) && !object->unsaved && is_misread(&census, profile, has_header[i]);
        if (misread)
            column_set_gather(withdrawn, &profile->fields);
        Schema own = own_names(spec, object->entry);
        if (has_header[i]) {
            to_lend = census.last_header = group_of(&census, profile->first_row.count)->last_header =
                &profile->first_row;
            if ((changed = profile->borrowed.headerless))
                profiled_edit(object, spec->pool)->borrowed.headerless = false;
        } else if (takes_part(object) && own.count) {
            changed = lend(&census, object, &own);
        } else if (takes_part(object)) {
            changed = lend(&census, object, names_for(&census, profile));
            to_lend = to_lend ? to_lend : &object->profile->borrowed.names;
        }
        if (changed)
            g_ptr_array_add(again, object);
        settled = !changed && !misread && !object->unsaved;
    }
    /* An earlier release may have taken the header for a row, and numbered the columns. */
    if (everything && census.last_header && !has_names(&columns->header))
        column_set_gather(withdrawn, &columns->header);
    if (to_lend && (everything || !columns->header.count))
        replace_schema(&columns->header, spec->settings->columns ? &census.given : to_lend);
    schema_clear(&census.given);
    schema_clear(&census.nameless);
    return again;
}

bool siblings_predict(const ReadSpec *spec, const TableObject *entry, const ObjectLayout *layout,
                      const Schema *fields, const Columns *columns, Borrowed *borrowed)
{
    columns = columns->unrenamed ?: columns;
    Schema own = own_names(spec, entry);
    *borrowed = (Borrowed){true, own.count ? own : columns->header};
    size_t width = borrowed->names.count;
    if (layout->format != FORMAT_CSV || !fields->count || !width)
        return false;
    if (!layout->header)
        return own.count || fields->count != width;
    if (fields->count != width || read_spec_settings(spec, entry)->reader.header != CHOICE_AUTO)
        return false;
    g_auto(GStrv) names = column_set_own_names(fields);
    for (size_t i = 0; i < fields->count; i++)
        if (is_known(columns, names[i]))
            return false;
    return true;
}
