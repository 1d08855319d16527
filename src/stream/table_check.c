/* The checks on each object, and then those on the columns. */
#include "stream/table_check.h"

/* Types are fixed while an object is read, by the names that its fields would have in a table of their own.
 */
static bool check_fixed_fields(const TableProfile *table, const ObjectProfile *profile, GError **error)
{
    g_autofree Field *fields = profile_own_fields(profile);
    Schema own = {fields, profile->fields.count};
    g_auto(GStrv) names = column_set_own_names(&own);
    g_autofree int *targets = shape_targets(table->shape, &own, false);
    for (size_t i = 0; names[i]; i++) {
        const char *alone = read_spec_column_name(table->spec, names[i], &fields[i]);
        const char *name = targets[i] < 0 ? alone : table->shape->schema.fields[targets[i]].name;
        const Type *fixed = g_hash_table_lookup(table->spec->fixed_types, alone);
        const Type *meant = g_hash_table_lookup(table->spec->fixed_types, name);
        if (fixed && !(meant && type_equal(fixed, meant)))
            return fail(
                error, ERROR_BAD_DATA,
                "its names collide in another order than the table's, so the type of %s would apply to %s "
                "(declare both alike, or neither)",
                alone, name);
    }
    return true;
}

/* What holds for the object before it isn't checked again. */
static bool check_fit(const TableProfile *table, const ProfiledObject *object, GError **error)
{
    const ProfiledObject *previous = object > table->objects.items ? object - 1 : NULL;
    const ObjectProfile *profile = object->profile, *before = previous ? previous->profile : NULL;
    if (profile && profile->layout.quirks & QUIRK_DOUBTFUL_POINT &&
        columns_evidence(table->spec, object).commas)
        return fail(
            error, ERROR_BAD_DATA,
            "it has decimal commas, so a declared column's point before three digits may mark thousands "
            "(set decimal-mark)");
    if (profile &&
        !(before && before->fields.fields == profile->fields.fields && before->order == profile->order) &&
        !(shape_check_fields(table->shape, &profile->fields, error) &&
          check_fixed_fields(table, profile, error)))
        return false;
    if (previous && previous->entry->partition == object->entry->partition &&
        !table->spec->settings->name_pattern)
        return true;
    g_auto(Arena) arena = {0};
    g_autofree Cell *cells = g_new(Cell, table->shape->all.count);
    return shape_object_cells(table->shape, object->entry, &arena, cells, error);
}

static bool check_object(const TableProfile *table, const ProfiledObject *object, uint64_t *rejected,
                         GError **error)
{
    const ReadSpec *spec = table->spec;
    if (object->problem)
        return fail_like(error, object->problem);
    if (object->profile && object->profile->layout.quirks & QUIRK_DOUBTFUL_HEADER) {
        error_set(error, ERROR_BAD_DATA,
                  "its first line may be the header or a row, since a word of it recurs in its column (set "
                  "header to true or false)");
        return read_spec_blame(spec, object->entry, error);
    }
    if (object->profile && (*rejected += object->profile->rejected) > spec->settings->max_bad_rows) {
        error_set(error, ERROR_BAD_DATA,
                  "with its %" G_GUINT64_FORMAT
                  " bad rows, the table has more than max-bad-rows allows (%" G_GUINT64_FORMAT ")",
                  object->profile->rejected, spec->settings->max_bad_rows);
        return read_spec_blame(spec, object->entry, error);
    }
    return !(spec->fixed.count || spec->settings->rename_count || spec->settings->name_pattern) ||
           check_fit(table, object, error) || read_spec_blame(spec, object->entry, error);
}

bool table_check(const TableProfile *table, const Resources *resources, const char *path, GError **error)
{
    uint64_t rejected = 0;
    bool has_rows = false;
    for (const ProfiledObject *object = table->objects.items;
         object < table->objects.items + table->objects.count; object++) {
        if (!check_object(table, object, &rejected, error))
            return false;
        has_rows |= (object->profile ? object->profile->rows : object->entry->rows) > 0;
    }
    const TableSettings *settings = table->spec->settings;
    if (!settings->key && (settings->latest_by || settings->deleted_when))
        return fail(error, ERROR_BAD_DATA, "%s has the setting %s, which means nothing without key", path,
                    settings->latest_by ? "latest-by" : "deleted-when");
    if (table->spec->snapshot->format == FORMAT_ICEBERG && settings->latest_by &&
        g_strv_contains((const char *const *)settings->latest_by, "_modified"))
        return fail(
            error, ERROR_UNSUPPORTED,
            "%s is an Iceberg table, whose log doesn't say when a file was written (set latest-by to a "
            "column, in place of _modified)",
            path);
    if (!shape_check(table->shape, table->exact && table->shape->remembered->exact, error))
        return fail_in(error, "%s", path);
    size_t columns = table->shape->schema.count;
    if (columns > LIMIT_COLUMNS)
        return fail(error, ERROR_LIMIT,
                    "%s has %zu columns, and the limit is %d (keep some with the select setting)", path,
                    columns, LIMIT_COLUMNS);
    if (!resources_check_width(resources, columns, error))
        return fail_in(error, "%s", path);
    if (!columns && has_rows)
        return fail(error, ERROR_BAD_DATA, "%s has rows but no columns (see the select and columns settings)",
                    path);
    return true;
}
