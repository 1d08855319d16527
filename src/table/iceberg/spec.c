/* Partition specs, and making a manifest's partition values canonical. */
#include "table/iceberg/spec.h"

#include "base/text.h"
#include "format/binary/cells.h"
#include "table/logged/files.h"

#include <inttypes.h>

#define FIRST_FIELD_ID 1000
#define FIELDS_MAX 1000

static const char *const transform_names[TRANSFORM_OTHER] = {"identity", "truncate", "year", "month",
                                                             "day",      "hour",     "void"};

static Transform parse_transform(const char *text)
{
    g_autofree char *name = g_strndup(text, strcspn(text, "["));
    Transform transform = 0;
    while (transform < TRANSFORM_OTHER && g_ascii_strcasecmp(name, transform_names[transform]) != 0)
        transform++;
    return transform;
}

static void spec_free(void *data)
{
    Spec *spec = data;
    for (size_t i = 0; i < spec->count; i++)
        g_free(spec->fields[i].name);
    g_free(spec);
}

static Spec *parse_spec(int64_t id, const Json *fields, const LoggedColumn *root)
{
    Spec *spec = g_malloc(sizeof *spec + json_length(fields) * sizeof(SpecField));
    *spec = (Spec){.id = id, .count = json_length(fields)};
    for (size_t i = 0; i < spec->count; i++) {
        const Json *json = &fields->items[i];
        const LoggedColumn *source = column_find(root, json_get_int(json, "source-id", -1));
        spec->fields[i] = (SpecField){.name = g_strdup(json_get_string(json, "name", "partition")),
                                      .id = json_get_int(json, "field-id", FIRST_FIELD_ID + (int64_t)i),
                                      .transform = parse_transform(json_get_string(json, "transform", "")),
                                      .source = source && source->type.kind != TYPE_JSON ? source : NULL};
        spec->partitioned |= spec->fields[i].transform != TRANSFORM_VOID;
    }
    return spec;
}

GPtrArray *iceberg_specs_parse(const Json *metadata, const LoggedColumn *root, GError **error)
{
    g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func(spec_free);
    const Json *all = json_get(metadata, "partition-specs");
    int64_t current = json_get_int(metadata, "default-spec-id", 0);
    for (size_t i = 0; i < MAX(json_length(all), 1); i++) {
        const Json *json = json_length(all) ? &all->items[i] : NULL;
        const Json *fields = json ? json_get(json, "fields") : json_get(metadata, "partition-spec");
        if (json_length(fields) > FIELDS_MAX)
            return fail_null(error, ERROR_LIMIT, "a partition spec has more than %d fields", FIELDS_MAX);
        int64_t id = json_get_int(json, "spec-id", 0);
        g_ptr_array_insert(specs, id == current ? 0 : -1, parse_spec(id, fields, root));
    }
    return g_steal_pointer(&specs);
}

static bool has_fields(const Spec *spec, const Schema *stored)
{
    for (size_t i = 0; i < spec->count && i < stored->count; i++)
        if (strcmp(spec->fields[i].name, stored->fields[i].name) != 0)
            return false;
    return spec->count == stored->count;
}

const Spec *iceberg_specs_find(const GPtrArray *specs, int64_t id, const Schema *stored, GError **error)
{
    for (size_t i = 0; i < specs->len; i++) {
        const Spec *spec = specs->pdata[i];
        if (id < 0 ? specs->len == 1 || has_fields(spec, stored) : spec->id == id)
            return spec;
    }
    return fail_null(error, ERROR_BAD_DATA, "its partition spec is not in the table's metadata");
}

static Cell format_period(Transform transform, int32_t count, Arena *arena)
{
    char *start = arena_reserve(arena, CALENDAR_TEXT_MAX), *end;
    if (transform == TRANSFORM_DAY) {
        end = calendar_format_date(start, count);
    } else if (transform == TRANSFORM_HOUR) {
        int hour = (count % 24 + 24) % 24;
        end = calendar_format_date(start, (int32_t)(((int64_t)count - hour) / 24));
        end += g_snprintf(end, 4, "-%02d", hour);
    } else if (transform == TRANSFORM_MONTH) {
        int month = (count % 12 + 12) % 12;
        end = start + g_snprintf(start, CALENDAR_TEXT_MAX, "%04" PRId64 "-%02d",
                                 1970 + ((int64_t)count - month) / 12, month + 1);
    } else {
        end = start + g_snprintf(start, CALENDAR_TEXT_MAX, "%04" PRId64, 1970 + (int64_t)count);
    }
    return cell_commit(arena, start, end);
}

static bool convert_value(const SpecField *field, const Json *json, const Type *stored, Arena *arena,
                          Cell *out, GError **error)
{
    *out = cell_null();
    if (json->kind == JSON_NULL)
        return true;
    if (stored->kind == TYPE_JSON || json->kind >= JSON_ARRAY)
        return fail(error, ERROR_BAD_DATA, "the value is nested");
    Cell cell = json->text ? (Cell){arena_copy(arena, json->text, json->length), (uint32_t)json->length, 0}
                           : cell_boolean(json->kind == JSON_TRUE);
    int64_t count;
    if (field->transform <= TRANSFORM_TRUNCATE && field->source && !column_takes_as_is(field->source, stored))
        return column_convert(field->source, stored->kind, &cell, arena, out, error);
    bool is_period = field->transform >= TRANSFORM_YEAR && field->transform <= TRANSFORM_HOUR;
    *out = is_period && json_int(json, &count) && count == (int32_t)count
               ? format_period(field->transform, (int32_t)count, arena)
               : cell;
    return true;
}

/* By id, or else by position. */
static size_t find_stored(const Spec *spec, size_t index, const Schema *stored)
{
    for (size_t i = 0; i < stored->count; i++)
        if (stored->fields[i].id == spec->fields[index].id)
            return i;
    return stored->count == spec->count ? index : SIZE_MAX;
}

bool iceberg_spec_values(const Spec *spec, const Json *partition, const Schema *stored, Arena *arena,
                         Cell *values, GError **error)
{
    for (size_t i = 0; i < spec->count; i++) {
        const SpecField *field = &spec->fields[i];
        size_t place = find_stored(spec, i, stored);
        values[i] = cell_null();
        if (field->transform == TRANSFORM_VOID)
            continue;
        if (partition && place < partition->count
                ? convert_value(field, &partition->items[place], &stored->fields[place].type, arena,
                                &values[i], error)
                : fail(error, ERROR_BAD_DATA, "the value is missing"))
            continue;
        g_autofree char *shown = text_excerpt(field->name, strlen(field->name));
        return fail_in(error, "partition field %s", shown);
    }
    return true;
}
