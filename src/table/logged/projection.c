/* A plan for each column, worked out once per file. Most columns pass through untouched; a nested one whose
 * shape has changed has its JSON text rewritten. */
#include "table/logged/projection.h"

#include "base/json_scan.h"
#include "base/limits.h"
#include "base/text.h"
#include "format/parquet/variant.h"
#include "model/nested.h"
#include "model/numbers.h"
#include "model/value.h"

#include <inttypes.h>

typedef struct {
    const char *start, *end;
} Span;

typedef struct ColumnProjection {
    enum { PLAN_CONSTANT, PLAN_KEEP, PLAN_CONVERT, PLAN_REWRITE } action;
    const LoggedColumn *column;
    Cell constant;
    size_t source; /* among the stored fields beside it */
    TypeKind stored;
    struct ColumnProjection *children; /* one for each of the column's */
    Span *values;                      /* of a struct's stored fields, while it is rewritten */
    size_t value_count;
} ColumnProjection;

struct Projection {
    ColumnProjection *plans;
    size_t count;
    const Constant *constants;
    size_t constant_count;
    Arena arena;
    Buffer cells, text;
};

static bool blame_column(const LoggedColumn *column, GError **error)
{
    g_autofree char *shown = text_excerpt(column->name, strlen(column->name));
    return fail_in(error, "column %s", shown);
}

static bool plan_field(const Projection *projection, ColumnProjection *plan, const Schema *stored,
                       size_t likely, GError **error);

static bool plan_nested(const Projection *projection, ColumnProjection *plan, const Schema *stored,
                        GError **error);

/* Avro, ORC and older Parquet files don't mark a variant, so it arrives as a struct of two binary fields. */
static bool plan_variant(ColumnProjection *plan, const Schema *stored, GError **error)
{
    const Field *metadata = schema_find(stored, "metadata"), *value = schema_find(stored, "value");
    plan->action = PLAN_REWRITE;
    return (stored->count == 2 && metadata && metadata->type.kind == TYPE_BINARY && value &&
            value->type.kind == TYPE_BINARY) ||
           fail(error, ERROR_UNSUPPORTED,
                "a shredded variant is not marked as one in its file (the select setting can leave it out)");
}

static bool plan_value(const Projection *projection, ColumnProjection *plan, const Type *stored,
                       GError **error)
{
    const LoggedColumn *column = plan->column;
    const Type *type = &column->type;
    plan->stored = stored->kind;
    if (stored->kind == TYPE_NONE || type->kind == TYPE_NONE) {
        plan->action = PLAN_CONSTANT;
        plan->constant = cell_null();
        return true;
    }
    if (stored->shape == SHAPE_ANY && type->kind != TYPE_JSON) {
        plan->action = column_takes_as_is(column, stored) ? PLAN_KEEP : PLAN_CONVERT;
        return true;
    }
    if (type->kind == TYPE_JSON && type->shape == SHAPE_ANY && stored->shape != SHAPE_ANY)
        return plan_variant(plan, &stored->children, error);
    if (stored->kind != type->kind || stored->shape != type->shape)
        return fail(error, ERROR_BAD_DATA, "it is not nested in the way that the table's schema says");
    return plan_nested(projection, plan, &stored->children, error);
}

static bool plan_nested(const Projection *projection, ColumnProjection *plan, const Schema *stored,
                        GError **error)
{
    const LoggedColumn *column = plan->column;
    bool is_struct = column->type.shape == SHAPE_STRUCT, same = stored->count == column->count;
    plan->children = g_new0(ColumnProjection, column->count);
    plan->values = g_new(Span, stored->count);
    plan->value_count = stored->count;
    if (!is_struct && !same)
        return fail(error, ERROR_BAD_DATA, "it is not nested in the way that the table's schema says");
    for (size_t i = 0; i < column->count; i++) {
        ColumnProjection *child = &plan->children[i];
        *child = (ColumnProjection){.column = &column->children[i], .source = i};
        if (is_struct ? !plan_field(projection, child, stored, i, error)
                      : !plan_value(projection, child, &stored->fields[i].type, error))
            return false;
        same = same && child->action == PLAN_KEEP && child->source == i &&
               (!is_struct || strcmp(child->column->name, stored->fields[i].name) == 0);
    }
    plan->action = same ? PLAN_KEEP : PLAN_REWRITE;
    return true;
}

/* A match by id or exact name is preferred to one that ignores case. */
static const Field *find_stored(const LoggedColumn *column, const Schema *stored, size_t likely)
{
    const Field *found = NULL;
    for (size_t i = 0; i < stored->count; i++) {
        const Field *field = &stored->fields[(likely + i) % stored->count];
        if (!column_matches(column, field))
            continue;
        if ((field->id != FIELD_NO_ID && field->id == column->id) ||
            g_strv_contains((const char *const *)column->stored_names, field->name))
            return field;
        found = found ? found : field;
    }
    return found;
}

static bool plan_field(const Projection *projection, ColumnProjection *plan, const Schema *stored,
                       size_t likely, GError **error)
{
    const Field *field = find_stored(plan->column, stored, likely);
    plan->constant = plan->column->initial;
    for (size_t i = 0; i < projection->constant_count; i++) {
        const Constant *constant = &projection->constants[i];
        if (constant->column == plan->column ||
            (constant->column->id == plan->column->id && !constant->binding)) {
            plan->constant = constant->value;
            field = constant->binding ? NULL : field;
        }
    }
    if (!field)
        return true;
    plan->source = (size_t)(field - stored->fields);
    return plan_value(projection, plan, &field->type, error) || blame_column(plan->column, error);
}

Projection *projection_new(const LoggedColumn *const *columns, size_t count, const Schema *stored,
                           const Constant *constants, size_t constant_count, GError **error)
{
    Projection *projection = g_new(Projection, 1);
    *projection = (Projection){.plans = g_new0(ColumnProjection, count),
                               .count = count,
                               .constants = constants,
                               .constant_count = constant_count};
    for (size_t i = 0; i < count; i++) {
        projection->plans[i] = (ColumnProjection){.column = columns[i], .constant = cell_null()};
        if (columns[i] && !plan_field(projection, &projection->plans[i], stored, i, error)) {
            projection_free(projection);
            return NULL;
        }
    }
    return projection;
}

size_t projection_find_unchanged(const Projection *projection, size_t stored)
{
    for (size_t i = 0; i < projection->count; i++)
        if (projection->plans[i].action == PLAN_KEEP && projection->plans[i].source == stored)
            return i;
    return SIZE_MAX;
}

static void free_plans(ColumnProjection *plans, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (plans[i].children)
            free_plans(plans[i].children, plans[i].column->count);
        g_free(plans[i].values);
    }
    g_free(plans);
}

void projection_free(Projection *projection)
{
    free_plans(projection->plans, projection->count);
    arena_clear(&projection->arena);
    buffer_clear(&projection->cells);
    buffer_clear(&projection->text);
    g_free(projection);
}

static bool rewrite(Projection *projection, const ColumnProjection *plan, Span value, GError **error);

static Cell unescape(Projection *projection, const char *text, size_t length)
{
    char *start = arena_reserve(&projection->arena, length);
    char *end = json_unescape(start, text, length);
    arena_commit(&projection->arena, end);
    return cell_span(start, end, 0);
}

/* Steps to the next item of a value that a reader wrote. */
static bool next_item(JsonScanner *scanner, JsonItems *items, Span *value)
{
    if (json_scan_item(scanner, items) != JSON_ITEM)
        return false;
    value->start = scanner->at;
    bool sound = json_scan_value(scanner, 2 * LIMIT_NESTING);
    value->end = scanner->at;
    return sound;
}

static bool rewrite_struct(Projection *projection, const ColumnProjection *plan, JsonScanner *scanner,
                           GError **error)
{
    JsonItems items = json_scan_open(scanner);
    for (size_t i = 0; i < plan->value_count; i++)
        if (!next_item(scanner, &items, &plan->values[i]))
            return fail(error, ERROR_BAD_DATA, "a struct lacks one of its fields");
    buffer_append_byte(&projection->text, '{');
    for (size_t i = 0; i < plan->column->count; i++) {
        const ColumnProjection *child = &plan->children[i];
        if (i)
            buffer_append_byte(&projection->text, ',');
        nested_append_key(&projection->text, child->column->name, strlen(child->column->name));
        if (!rewrite(projection, child,
                     child->action == PLAN_CONSTANT ? (Span){0} : plan->values[child->source], error))
            return false;
    }
    buffer_append_byte(&projection->text, '}');
    return true;
}

/* The cell of a value that is not NULL. */
static bool make_cell(Projection *projection, const ColumnProjection *plan, const Cell *cell, Cell *out,
                      GError **error)
{
    if (plan->action != PLAN_REWRITE)
        return column_convert(plan->column, plan->stored, cell, &projection->arena, out, error);
    Buffer *text = &projection->text;
    size_t start = text->length;
    if (!rewrite(projection, plan, (Span){cell->data, cell->data + cell->length}, error))
        return false;
    size_t length = text->length - start;
    *out = (Cell){arena_copy(&projection->arena, text->data + start, length), (uint32_t)length, 0};
    text->length = start;
    return true;
}

static bool rewrite_key(Projection *projection, const ColumnProjection *plan, const JsonItems *items,
                        GError **error)
{
    Cell stored = unescape(projection, items->key, items->key_length), key = stored;
    if (plan->action > PLAN_KEEP && !make_cell(projection, plan, &stored, &key, error))
        return false;
    nested_append_key(&projection->text, key.data, key.length);
    return true;
}

static bool rewrite_items(Projection *projection, const ColumnProjection *plan, JsonScanner *scanner,
                          GError **error)
{
    JsonItems items = json_scan_open(scanner);
    buffer_append_byte(&projection->text, items.object ? '{' : '[');
    for (Span value; next_item(scanner, &items, &value);) {
        if (items.count > 1)
            buffer_append_byte(&projection->text, ',');
        if ((items.object && !rewrite_key(projection, &plan->children[0], &items, error)) ||
            !rewrite(projection, &plan->children[items.object], value, error))
            return false;
    }
    buffer_append_byte(&projection->text, items.object ? '}' : ']');
    return !scanner->fault || json_scan_error(scanner, error);
}

static bool rewrite_variant(Projection *projection, JsonScanner *scanner, GError **error)
{
    Cell parts[2] = {cell_null(), cell_null()};
    JsonItems items = json_scan_open(scanner);
    for (Span value; next_item(scanner, &items, &value);) {
        if (*value.start != '"')
            return fail(error, ERROR_BAD_DATA, "a variant lacks its metadata or value");
        Cell text = unescape(projection, value.start + 1, (size_t)(value.end - value.start) - 2);
        parts[json_key_is(&items, "value", strlen("value"))] = value_binary_bytes(&text, &projection->arena);
    }
    Buffer metadata = {.data = (char *)parts[0].data, .length = parts[0].length};
    return variant_append(&projection->text, &metadata, &parts[1], LIMIT_RECORD, error);
}

/* Appends the value to the projection's text. */
static bool rewrite(Projection *projection, const ColumnProjection *plan, Span value, GError **error)
{
    const Type *type = &plan->column->type;
    size_t length = (size_t)(value.end - value.start);
    if (projection->text.length > LIMIT_RECORD)
        return fail(error, ERROR_LIMIT, "a value is longer than the limit of %zu MiB", LIMIT_RECORD / MIB);
    if (plan->action == PLAN_CONSTANT) {
        nested_append_value(&projection->text, type->kind, &plan->constant);
    } else if (plan->action == PLAN_KEEP || *value.start == 'n') {
        buffer_append(&projection->text, value.start, length);
    } else if (plan->action == PLAN_CONVERT) {
        bool quoted = *value.start == '"' && plan->stored != TYPE_JSON;
        Cell converted, stored = quoted ? unescape(projection, value.start + 1, length - 2)
                                        : cell_span(value.start, value.end, 0);
        if (!make_cell(projection, plan, &stored, &converted, error))
            return false;
        nested_append_value(&projection->text, type->kind, &converted);
    } else if (*value.start != (type->shape == SHAPE_LIST ? '[' : '{')) {
        return fail(error, ERROR_BAD_DATA, "a value is not nested in the way that its type says");
    } else {
        JsonScanner scanner = json_scanner(value.start, length);
        if (type->shape == SHAPE_ANY)
            return rewrite_variant(projection, &scanner, error);
        return (type->shape == SHAPE_STRUCT ? rewrite_struct : rewrite_items)(projection, plan, &scanner,
                                                                              error);
    }
    return true;
}

static bool change_column(Projection *projection, const ColumnProjection *plan, const Batch *batch,
                          Cell *cells, GError **error)
{
    Column text = column_text(&batch->columns[plan->source], batch->rows, &projection->arena);
    for (size_t row = 0; row < batch->rows; row++) {
        const Cell *cell = column_cell(&text, row);
        cells[row] = *cell;
        if (!cell_is_null(cell) && !make_cell(projection, plan, cell, &cells[row], error)) {
            blame_column(plan->column, error);
            return fail_in(error, "row %" PRIu64, batch->first_row + row + 1);
        }
    }
    return true;
}

bool projection_apply(Projection *projection, const Batch *batch, Column *out, GError **error)
{
    size_t changed = 0;
    for (size_t i = 0; i < projection->count; i++)
        changed += projection->plans[i].action > PLAN_KEEP;
    arena_reset(&projection->arena);
    Cell *cells = (Cell *)buffer_reserve(&projection->cells, changed * batch->rows * sizeof(Cell));
    for (size_t i = 0; i < projection->count; i++) {
        const ColumnProjection *plan = &projection->plans[i];
        if (plan->action == PLAN_CONSTANT) {
            out[i] = (Column){&plan->constant, .stride = 0};
        } else if (plan->action == PLAN_KEEP) {
            out[i] = batch->columns[plan->source];
        } else {
            if (!change_column(projection, plan, batch, cells, error))
                return false;
            out[i] = (Column){cells, .stride = 1};
            cells += batch->rows;
        }
    }
    return true;
}
