/* Building profiles. */
#include "schema/profile.h"

#include "base/arrays.h"
#include "base/text.h"
#include "model/misfit.h"
#include "model/numbers.h"
#include "schema/column_set.h"

#define MOST_RANGES 8
#define SORTED_ABOVE 16 /* fields; fewer cost little in any order */

ObjectProfile *profile_new(void)
{
    ObjectProfile *profile = g_new(ObjectProfile, 1);
    *profile = (ObjectProfile){.references = 1};
    return profile;
}

ObjectProfile *profile_ref(ObjectProfile *profile)
{
    refcount_take(&profile->references);
    return profile;
}

void profile_unref(ObjectProfile *profile)
{
    if (!refcount_drop(&profile->references))
        return;
    if (!profile->pooled) {
        schema_clear(&profile->fields);
        schema_clear(&profile->first_row);
        schema_clear(&profile->borrowed.names);
    }
    g_clear_pointer(&profile->notes, g_ptr_array_unref);
    g_clear_pointer(&profile->slice_rows, g_array_unref);
    g_clear_pointer(&profile->misfits, g_array_unref);
    g_free(profile->ranges);
    buffer_clear(&profile->rejects);
    g_free(profile->columns);
    g_free(profile);
}

Field *profile_own_fields(const ObjectProfile *profile)
{
    Field *fields = g_new(Field, profile->fields.count + 1);
    for (size_t i = 0; i < profile->fields.count; i++)
        fields[i] = profile->fields.fields[profile_position(profile, i)];
    return fields;
}

static const uint16_t *sort_fields(Schema *schema, ProfilePool *pool)
{
    size_t count = schema->count;
    g_autofree size_t *sorted = schema_name_order(schema);
    g_autofree uint16_t *order = g_new(uint16_t, count);
    g_autofree Field *fields = g_memdup2(schema->fields, count * sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        schema->fields[i] = fields[sorted[i]];
        order[sorted[i]] = (uint16_t)i;
    }
    return pool_share_numbers(pool, order, count);
}

Schema profile_share_names(Schema fields, Format format, ProfilePool *pool, const uint16_t **order)
{
    bool sorted = format == FORMAT_JSON && fields.count > SORTED_ABOVE && fields.count <= UINT16_MAX &&
                  !schema_find(&fields, "");
    *order = sorted ? sort_fields(&fields, pool) : NULL;
    return pool_share_schema(pool, fields);
}

void profile_share_values(ObjectProfile *profile, const FieldProfile *own, ProfilePool *pool)
{
    size_t count = profile->fields.count;
    g_autofree FieldProfile *columns = g_new(FieldProfile, count + 1);
    g_autofree uint16_t *slots = g_new(uint16_t, count + 1);
    for (size_t i = 0; i < count; i++)
        memcpy(&columns[profile_position(profile, i)], &own[i], sizeof *own);
    if ((profile->pooled_columns = pool_share_fields(pool, columns, count, slots)))
        profile->slots = pool_share_numbers(pool, slots, count);
    else
        profile->columns = g_steal_pointer(&columns);
}

void profile_share(ObjectProfile *profile, ProfilePool *pool)
{
    profile->fields = profile_share_names(profile->fields, profile->layout.format, pool, &profile->order);
    profile->first_row = pool_share_schema(pool, profile->first_row);
    profile->borrowed.names = pool_share_schema(pool, profile->borrowed.names);
    profile->pooled = true;
    g_autofree FieldProfile *own = g_steal_pointer(&profile->columns);
    profile_share_values(profile, own, pool);
}

void profile_add_nulls(ObjectProfile *profile, const Schema *fields, ProfilePool *pool)
{
    Schema all = schema_copy(&profile->fields);
    g_autofree FieldProfile *values = g_new0(FieldProfile, fields->count);
    for (size_t i = 0; i < all.count; i++)
        values[i] = *profile_field(profile, i);
    for (size_t i = all.count; i < fields->count; i++) {
        schema_add(&all, fields->fields[i].name, type_copy(&fields->fields[i].type));
        infer_add_type(&values[i].values, &fields->fields[i].type);
        values[i].values.seen |= profile->rows ? VALUE_NULL : 0;
    }
    g_clear_pointer(&profile->columns, g_free);
    profile->slots = NULL;
    profile->fields = pool_share_schema(pool, all);
    profile_share_values(profile, values, pool);
}

bool profile_comma_decimals(const ObjectLayout *layout)
{
    return strcmp(layout->delimiter, ";") == 0 || strcmp(layout->delimiter, "\t") == 0;
}

static FieldProfile *add_field(ObjectProfile *profile, const Field *field)
{
    schema_add(&profile->fields, field->name, type_copy(&field->type));
    size_t count = profile->fields.count;
    if (!((count - 1) & (count - 2)) || count == 1)
        profile->columns = g_renew(FieldProfile, profile->columns, 2 * count);
    FieldProfile *column = &profile->columns[count - 1];
    /* The rows so far lacked it. */
    *column =
        profile->rows ? (FieldProfile){.values.seen = VALUE_NULL} : (FieldProfile){.agrees = UINT32_MAX};
    infer_add_type(&column->values, &field->type);
    return column;
}

void profile_add_fields(ObjectProfile *profile, const Schema *fields)
{
    while (profile->fields.count < fields->count)
        add_field(profile, &fields->fields[profile->fields.count]);
}

static void misfit_clear(void *misfit)
{
    g_free(((Misfit *)misfit)->value);
}

void profile_add_misfit(ObjectProfile *profile, Misfit misfit)
{
    profile->misfits = profile->misfits ?: array_of(Misfit, misfit_clear);
    g_array_append_val(profile->misfits, misfit);
}

/* Only the batch that makes a string of a field is looked at again. */
static void find_misfit(ObjectProfile *profile, const Batch *batch, size_t field, const ValueProfile *before,
                        const Spelling *spelling, ProfilePool *pool)
{
    const ValueProfile *after = &profile->columns[field].values;
    MisfitSearch search;
    if (!misfit_is_string(after, spelling) || infer_family(before, spelling) == FAMILY_TEXT ||
        !pool_wants_misfit(pool, profile->fields.fields[field].name,
                           infer_family(after, spelling) == FAMILY_TEXT) ||
        !misfit_find(before, (size_t)profile->rows, &batch->columns[field], batch->rows, spelling, &search))
        return;
    const Cell *cell = column_cell(&batch->columns[field], search.row);
    profile_add_misfit(profile, (Misfit){field, batch_position(batch, search.row) + 1,
                                         batch->lines ? batch->lines[search.row] : 0, search.typed,
                                         search.odd, text_excerpt(cell->data, cell->length)});
}

static void drop_range(ObjectProfile *profile, size_t index)
{
    profile->ranges[index] = profile->ranges[--profile->range_count];
}

/* A range starts with a field's first values. Parquet and ORC have their own. */
static void start_range(ObjectProfile *profile, size_t field)
{
    RangeKind kind = range_kind_of(&profile->columns[field].values);
    bool has_own = profile->layout.format == FORMAT_PARQUET || profile->layout.format == FORMAT_ORC;
    if (!kind || !profile->columns[field].values.longest || profile->range_count >= MOST_RANGES || has_own)
        return;
    profile->ranges = g_renew(TextRange, profile->ranges, profile->range_count + 1);
    profile->ranges[profile->range_count++] = range_new(kind, (uint32_t)field);
}

void profile_add_batch(ObjectProfile *profile, const Batch *batch, const Spelling *spelling,
                       const Partition *partition, ProfilePool *pool, ValueProfile *seen)
{
    if (!profile->rows && batch->lines)
        profile->first_line = batch->lines[0];
    for (size_t i = 0; i < batch->width; i++) {
        FieldProfile *field = &profile->columns[i];
        const Type *type = &profile->fields.fields[i].type;
        /* What makes further looking pointless is carried over. */
        seen[i] = (ValueProfile){.seen = field->values.seen & (VALUE_TEXT | VALUE_UNFORMATTED |
                                                               VALUE_INEXACT | VALUE_NEEDS_COMMA)};
        if (type->kind == TYPE_NONE) {
            infer_add_text(&seen[i], &batch->columns[i], batch->rows, spelling);
        } else {
            infer_add_type(&seen[i], type);
            infer_add_declared(&seen[i], type->kind, &batch->columns[i], batch->rows);
        }
        ValueProfile before = field->values;
        infer_merge(&field->values, &seen[i]);
        if (field->values.seen != before.seen && type->kind == TYPE_NONE)
            find_misfit(profile, batch, i, &before, spelling, pool);
        if (!before.longest)
            start_range(profile, i);
        for (size_t level = 0; field->agrees && level < MIN(partition->depth, 32); level++)
            if (field->agrees >> level & 1 &&
                !column_holds(&batch->columns[i], batch->rows, partition->levels[level].value))
                field->agrees &= ~(1U << level);
    }
    for (size_t i = profile->range_count; i--;) {
        TextRange *range = &profile->ranges[i];
        if (range->field < batch->width &&
            !range_add(range, &profile->columns[range->field].values, &batch->columns[range->field],
                       batch->rows, profile->fields.fields[range->field].type.kind != TYPE_NONE))
            drop_range(profile, i);
    }
    profile->rows += (int64_t)batch->rows;
}

static void append_notes(ObjectProfile *profile, const GPtrArray *notes)
{
    if (!profile->notes)
        profile->notes = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < notes->len; i++)
        array_add_text_once(profile->notes, notes->pdata[i]);
}

void profile_add_slice(ObjectProfile *profile, uint64_t rows_before)
{
    if (!profile->slice_rows)
        profile->slice_rows = g_array_new(FALSE, FALSE, sizeof rows_before);
    g_array_append_val(profile->slice_rows, rows_before);
}

/* A later slice doesn't know its lines. They follow from the rows, if each of those is one line. */
static void append_misfits(ObjectProfile *profile, size_t field, const ObjectProfile *slice, size_t own_field)
{
    uint32_t quirks = profile->layout.quirks | slice->layout.quirks;
    bool regular = profile->first_line && !(quirks & (QUIRK_QUOTED_LINE_BREAK | QUIRK_IRREGULAR_ROWS |
                                                      QUIRK_EXTRA_LINES | QUIRK_NOT_JSON_LINES));
    for (size_t i = 0; slice->misfits && i < slice->misfits->len; i++) {
        Misfit misfit = g_array_index(slice->misfits, Misfit, i);
        if (misfit.field != own_field)
            continue;
        uint64_t row = misfit.row + (uint64_t)profile->rows;
        profile_add_misfit(profile, (Misfit){field, row, regular ? profile->first_line + row - 1 : 0,
                                             misfit.typed + (uint64_t)profile->rows, misfit.odd,
                                             g_strdup(misfit.value)});
    }
}

/* A field that has values in the slice keeps its range only if it has one of that kind there too. */
static void append_range(ObjectProfile *profile, size_t field, const ObjectProfile *slice, size_t own_field)
{
    const TextRange *added = NULL;
    for (size_t i = 0; i < slice->range_count; i++)
        added = slice->ranges[i].field == own_field ? &slice->ranges[i] : added;
    for (size_t i = profile->range_count; slice->columns[own_field].values.longest && i--;) {
        if (profile->ranges[i].field == field && added && added->kind == profile->ranges[i].kind)
            range_merge(&profile->ranges[i], added);
        else if (profile->ranges[i].field == field)
            drop_range(profile, i);
    }
}

void profile_append(ObjectProfile *profile, const ObjectProfile *slice)
{
    size_t known = profile->fields.count;
    g_auto(GStrv) own_keys = column_set_spellings(&profile->fields);
    g_auto(GStrv) keys = column_set_spellings(&slice->fields);
    g_autoptr(GHashTable) unmatched = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < known; i++)
        g_hash_table_insert(unmatched, own_keys[i], GSIZE_TO_POINTER(i));

    for (size_t i = 0; i < slice->fields.count; i++) {
        void *index;
        FieldProfile *field = g_hash_table_steal_extended(unmatched, keys[i], NULL, &index)
                                  ? &profile->columns[GPOINTER_TO_SIZE(index)]
                                  : add_field(profile, &slice->fields.fields[i]);
        if (infer_family(&field->values, &(Spelling){0}) != FAMILY_TEXT)
            append_misfits(profile, (size_t)(field - profile->columns), slice, i);
        append_range(profile, (size_t)(field - profile->columns), slice, i);
        infer_merge(&field->values, &slice->columns[i].values);
        field->agrees &= slice->columns[i].agrees;
    }
    for (size_t i = 0; slice->rows && i < known; i++)
        if (g_hash_table_contains(unmatched, own_keys[i])) {
            profile->columns[i].values.seen |= VALUE_NULL;
            profile->columns[i].agrees = 0;
        }
    profile_add_slice(profile, (uint64_t)profile->rows);
    profile->rows += slice->rows;
    profile->layout.quirks |= slice->layout.quirks;
    profile->layout.blank_rows += slice->layout.blank_rows;
    if (slice->notes)
        append_notes(profile, slice->notes);
}
