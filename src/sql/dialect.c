/* Fitting names and types to a dialect. */
#include "sql/dialect.h"

#include "model/name.h"
#include "sql/quote.h"

#define HASH_DIGITS 8

static bool allows(Letters letters, gunichar letter, bool final)
{
    switch (letters) {
    case LETTERS_ANY:
        return !g_unichar_iscntrl(letter);
    case LETTERS_BMP:
        return !g_unichar_iscntrl(letter) && letter != '\\' && letter <= 0xffff && !(final && letter == ' ');
    case LETTERS_WORD:
        return letter == '_' || g_unichar_isalnum(letter) || g_unichar_ismark(letter);
    default:
        return letter == '_' || (letter < 0x80 && g_ascii_isalnum(letter));
    }
}

static char *fit_name(const NameRules *rules, Letters letters, const char *name, const char *suffix,
                      size_t longest)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    bool lossy = strcmp(valid, name) != 0;
    GString *fit = g_string_new(letters == LETTERS_INITIAL && !g_ascii_isalpha(*name) ? "x" : "");
    for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
        gunichar letter = g_utf8_get_char(p);
        if (allows(letters, letter, !*g_utf8_next_char(p))) {
            g_string_append_unichar(fit, letter);
            continue;
        }
        lossy |= !strchr("-. ", *p);
        if (!fit->len || fit->str[fit->len - 1] != '_')
            g_string_append_c(fit, '_');
    }
    longest -= strlen(suffix);
    if (lossy || fit->len > longest) {
        const char *end;
        g_utf8_validate_len(fit->str, MIN(fit->len, longest - HASH_DIGITS - 1), &end);
        g_string_truncate(fit, (gsize)(end - fit->str));
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
        g_string_append_printf(fit, "%s%.*s", g_str_has_suffix(fit->str, "_") ? "" : "_", HASH_DIGITS, hash);
    }
    g_string_append(fit, suffix);
    if (rules->folded != CASE_KEPT)
        (rules->folded == CASE_LOWER ? g_string_ascii_down : g_string_ascii_up)(fit);
    return g_string_free(fit, FALSE);
}

char *dialect_table_name(const Dialect *dialect, const char *name, const char *suffix)
{
    return fit_name(&dialect->names, dialect->names.tables, name, suffix, dialect->names.longest);
}

char *dialect_schema_name(const Dialect *dialect, const char *name)
{
    /* Whoever can write to the bucket must not thereby write to a server's own tables. */
    bool system =
        g_regex_match_simple("^(information_schema|mysql|performance_schema|sys|system|pg_catalog)$", name,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return dialect_table_name(dialect, name, system ? "_" : "");
}

const char *dialect_column_name(const Dialect *dialect, const char *name, GHashTable *taken)
{
    const NameRules *rules = &dialect->names;
    bool reserved = rules->reserved && g_strv_contains(rules->reserved, name);
    g_autofree char *fit = fit_name(rules, rules->columns, name, reserved ? "_" : "", LIMIT_NAME);
    char *unique = name_unique(fit, taken);
    g_hash_table_add(taken, unique);
    return unique;
}

bool dialect_can_spell(const Dialect *dialect, const char *spelling)
{
    Letters letters = dialect->names.columns;
    /* Clients split statements and put in variables without regard to a name's quotes. */
    if (!*spelling || !g_utf8_validate(spelling, -1, NULL) || strpbrk(spelling, ";$\\") ||
        (letters == LETTERS_INITIAL && !g_ascii_isalpha(*spelling)))
        return false;
    for (const char *p = spelling; *p; p = g_utf8_next_char(p))
        if (!allows(letters, g_utf8_get_char(p), !*g_utf8_next_char(p)))
            return false;
    return true;
}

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
    /* What lies inside nested values is not profiled, so only an engine's reader may take it on trust. */
    if (!(rules->nested->leaves & 1U << type->kind) || append_scalar(rules, type, &(ValueRange){0}, out))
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
