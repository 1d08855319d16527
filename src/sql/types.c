/* Fitting types to a dialect. */
#include "sql/types.h"

#include "sql/names.h"
#include "sql/quote.h"

/* Appends a type that isn't nested, or returns why there is none. */
static const char *append_scalar(const TypeRules *rules, const Type *type, const ValueRange *range,
                                 GString *out)
{
    TypeKind kind = type->kind;
    const char *name = rules->names[kind];
    if (!name)
        return "there is no exact type for it";
    if (type_has_clock(kind) && range->fraction > rules->fraction && !(name = rules->fine[kind]))
        return "the engine's type would round fractions of a second";
    if (range->odd_years)
        return "some years lie outside 1 to 9999";
    if (range->non_finite && rules->finite_only)
        return "some values are NaN or infinite";
    if (kind == TYPE_DECIMAL && rules->max_scale && type->scale > rules->max_scale)
        return "the engine's decimals would round it";

    if (kind == TYPE_DECIMAL && rules->large_integer && !type->scale && type->precision > 18)
        g_string_append(out, rules->large_integer);
    else if (kind == TYPE_INT64 && type->source.bits && *rules->integers)
        g_string_append(out, rules->integers[type->source.bits / 16]);
    else if (kind == TYPE_DECIMAL && !rules->bare_decimal)
        g_string_append_printf(out, "%s(%u,%u)", name, type->precision, type->scale);
    else
        g_string_append(out, name);
    return NULL;
}

static bool append_nested(const Dialect *dialect, const Type *type, unsigned depth, GString *out);

static bool append_child(const Dialect *dialect, const Type *type, bool is_key, unsigned depth, GString *out)
{
    const TypeRules *rules = dialect->types;
    if (type->shape != SHAPE_ANY)
        return !is_key && append_nested(dialect, type, depth + 1, out);
    bool wrapped = rules->nullable && !is_key;
    g_string_append(out, wrapped ? rules->nullable : "");
    /* What lies inside nested values is not profiled, so a time may be as fine as it is declared. */
    ValueRange range = {.fraction = type_has_clock(type->kind) ? type->scale : 0};
    if (!(rules->nested->leaves & 1U << type->kind) || append_scalar(rules, type, &range, out))
        return false;
    g_string_append(out, wrapped ? ")" : "");
    return true;
}

static bool append_nested(const Dialect *dialect, const Type *type, unsigned depth, GString *out)
{
    const NestedRules *rules = dialect->types->nested;
    const char *open = type->shape == SHAPE_LIST  ? rules->list
                       : type->shape == SHAPE_MAP ? rules->map
                                                  : rules->record;
    if (!open || !type->children.count || (rules->depth && depth > rules->depth))
        return false;
    g_string_append(out, open);
    for (size_t i = 0; i < type->children.count; i++) {
        const Field *child = &type->children.fields[i];
        g_string_append(out, i ? ", " : "");
        if (type->shape == SHAPE_STRUCT) {
            if (!dialect_can_spell(dialect, child->name))
                return false;
            quote_name(dialect, child->name, out);
            g_string_append(out, rules->after_field);
        }
        if (!append_child(dialect, &child->type, type->shape == SHAPE_MAP && i == 0, depth, out))
            return false;
    }
    g_string_append(out, rules->close);
    return true;
}

ColumnType dialect_type(const Dialect *dialect, const Type *type, const ValueRange *range)
{
    const TypeRules *rules = dialect->types;
    GString *name = g_string_new(NULL);
    ColumnType result = {.kind = type->kind ? type->kind : TYPE_STRING};
    result.nested = type->shape != SHAPE_ANY && rules->nested &&
                    !(rules->nested->never_null && range->has_null) && append_nested(dialect, type, 1, name);
    if (!result.nested) {
        g_string_assign(name, rules->nullable ? rules->nullable : "");
        result.note = append_scalar(rules, type->kind ? type : &(Type){.kind = TYPE_STRING}, range, name);
        if (result.note) {
            g_string_append(name, rules->names[TYPE_STRING]);
            result.kind = TYPE_STRING;
        }
        g_string_append(name, rules->nullable ? ")" : "");
    }
    result.name = g_string_free(name, FALSE);
    return result;
}
