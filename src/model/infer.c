/* The widening rules. */
#include "model/infer.h"

#include "base/limits.h"
#include "model/spelled.h"

#define NUMBERS (VALUE_NUMBER | VALUE_FLOAT | VALUE_DOUBLE | VALUE_WEAK_DOUBLE)
#define DATES (VALUE_DATE | VALUE_TIMESTAMP | VALUE_TIMESTAMPTZ)
#define KINDS (NUMBERS | DATES | VALUE_TEXT | VALUE_BOOLEAN | VALUE_TIME | VALUE_BINARY | VALUE_NESTED)

static const uint64_t kind_bits[TYPE_KIND_COUNT] = {
    [TYPE_BOOLEAN] = VALUE_BOOLEAN,
    [TYPE_INT64] = VALUE_NUMBER,
    [TYPE_DECIMAL] = VALUE_NUMBER | VALUE_DECIMAL,
    [TYPE_FLOAT] = VALUE_FLOAT,
    [TYPE_DOUBLE] = VALUE_DOUBLE,
    [TYPE_DATE] = VALUE_DATE,
    [TYPE_TIME] = VALUE_TIME,
    [TYPE_TIMESTAMP] = VALUE_TIMESTAMP,
    [TYPE_TIMESTAMPTZ] = VALUE_TIMESTAMPTZ,
    [TYPE_BINARY] = VALUE_BINARY,
    [TYPE_JSON] = VALUE_NESTED,
    [TYPE_STRING] = VALUE_TEXT,
};

void infer_add_type(ValueProfile *profile, const Type *type)
{
    ValueProfile promised = {.seen = kind_bits[type->kind]};
    if (type->kind == TYPE_INT64 || type->kind == TYPE_DECIMAL) {
        promised.whole[0] = promised.whole[1] = type->kind == TYPE_INT64 ? 19 : type->precision - type->scale;
        promised.scale[0] = promised.scale[1] = type->scale;
    }
    infer_merge(profile, &promised);
}

void infer_merge(ValueProfile *profile, const ValueProfile *other)
{
    profile->seen |= other->seen;
    profile->longest = MAX(profile->longest, other->longest);
    profile->fraction = MAX(profile->fraction, other->fraction);
    for (size_t i = 0; i < 2; i++) {
        profile->whole[i] = MAX(profile->whole[i], other->whole[i]);
        profile->scale[i] = MAX(profile->scale[i], other->scale[i]);
    }
}

static bool settle_mark(uint64_t seen, Spelling *spelling)
{
    if (spelling->decimal_mark)
        return true;
    if (seen & VALUE_PLAIN_COMMA && !(seen & (VALUE_PLAIN_POINT | VALUE_NEEDS_POINT)))
        return false;
    if (seen & VALUE_NEEDS_COMMA) {
        spelling->decimal_mark = MARK_COMMA;
        return seen & VALUE_HAS_COMMA && !(seen & VALUE_NEEDS_POINT);
    }
    spelling->decimal_mark = MARK_POINT;
    return !(seen & VALUE_EITHER_COMMA) || seen & VALUE_NEEDS_POINT;
}

static void infer_number(const ValueProfile *profile, Inference *result)
{
    uint64_t seen = profile->seen;
    if (!settle_mark(seen, &result->spelling)) {
        result->doubt = "its points and commas can be read in two ways (set decimal-mark)";
        return;
    }
    size_t reading = result->spelling.decimal_mark == MARK_COMMA;
    unsigned scale = profile->scale[reading], precision = profile->whole[reading] + scale;
    if ((seen & NUMBERS) == VALUE_WEAK_DOUBLE || (seen & VALUE_SPACED && !scale))
        return;
    if ((seen & NUMBERS) == VALUE_FLOAT)
        result->type.kind = TYPE_FLOAT;
    else if ((seen & NUMBERS) == VALUE_NUMBER && !scale && !(seen & VALUE_DECIMAL))
        result->type.kind = TYPE_INT64;
    else if ((seen & NUMBERS) == VALUE_NUMBER && precision <= LIMIT_DECIMAL_DIGITS)
        result->type =
            (Type){.kind = TYPE_DECIMAL, .precision = (uint8_t)MAX(precision, 1), .scale = (uint8_t)scale};
    else if (!(seen & VALUE_INEXACT))
        result->type.kind = TYPE_DOUBLE;
    else
        result->doubt = "no number type holds all of its digits";
}

static bool settle_order(uint64_t seen, Spelling *spelling)
{
    uint64_t order = (seen & (VALUE_DAY_FIRST | VALUE_MONTH_FIRST)) | spelled_order(spelling);
    if (order == VALUE_DAY_FIRST || order == VALUE_MONTH_FIRST) {
        spelling->date_order = order == VALUE_DAY_FIRST ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
        return true;
    }
    return !order && !(seen & VALUE_EITHER_ORDER);
}

static void infer_date(uint64_t seen, Inference *result)
{
    if (!settle_order(seen, &result->spelling))
        result->doubt = "its dates don't settle whether the day or the month comes first (set date-format)";
    else if (!(seen & VALUE_TIMESTAMPTZ))
        result->type.kind = seen & VALUE_TIMESTAMP ? TYPE_TIMESTAMP : TYPE_DATE;
    else if ((seen & DATES) == VALUE_TIMESTAMPTZ || result->spelling.zone)
        result->type.kind = TYPE_TIMESTAMPTZ;
    else
        result->doubt = "only some of its times name a zone (set time-zone)";
}

Inference infer_type(const ValueProfile *profile, const Spelling *spelling)
{
    Inference result = {.type.kind = TYPE_STRING, .spelling = *spelling};
    uint64_t seen = profile->seen, kinds = seen & KINDS;
    bool json_blank = seen & VALUE_JSON_BLANK;
    if (seen & VALUE_FORMATTED && !(seen & (VALUE_UNFORMATTED | VALUE_TIME)) && spelling->date_format)
        infer_date(seen | kind_bits[spelled_format_kind(spelling->date_format)], &result);
    else if (kinds && !(kinds & ~DATES))
        infer_date(seen, &result);
    else if (kinds && !(kinds & ~NUMBERS) && !json_blank)
        infer_number(profile, &result);
    else if (kinds == VALUE_TIME)
        result.type.kind = TYPE_TIME;
    else if (!json_blank && (kinds == VALUE_BOOLEAN || kinds == VALUE_BINARY || kinds == VALUE_NESTED))
        result.type.kind = kinds == VALUE_BOOLEAN  ? TYPE_BOOLEAN
                           : kinds == VALUE_BINARY ? TYPE_BINARY
                                                   : TYPE_JSON;
    else if (seen & VALUE_SHORT_YEAR)
        result.doubt = "it seems to hold dates with two-digit years (set date-format)";
    else if (seen & VALUE_FOREIGN_MARK)
        result.doubt = "it may hold numbers with another decimal mark (set decimal-mark)";
    if (type_has_clock(result.type.kind))
        result.type.scale = profile->fraction;
    return result;
}

Spelling infer_object_spelling(const Spelling *column, const Spelling *settings, bool comma_decimals)
{
    Spelling spelling = *column;
    spelling.comma_decimals = comma_decimals;
    if (spelling.decimal_mark == MARK_COMMA && !settings->decimal_mark && !comma_decimals)
        spelling.decimal_mark = MARK_POINT;
    return spelling;
}

bool infer_is_canonical(const ValueProfile *profile, const Type *type, const Spelling *spelling)
{
    uint64_t seen = profile->seen;
    if (type->kind == TYPE_STRING)
        return true;
    uint64_t allowed = kind_bits[type->kind] | (type->kind == TYPE_DOUBLE ? VALUE_NUMBER : 0);
    if (seen & (VALUE_BLANK | VALUE_JSON_BLANK | VALUE_RESPELLED | (KINDS & ~allowed)))
        return false;
    if (!type_is_number(type->kind))
        return !(seen & VALUE_FORMATTED);
    if (spelling->decimal_mark == MARK_COMMA && seen & (VALUE_EITHER_POINT | VALUE_NEEDS_POINT))
        return false;
    if (type->kind == TYPE_INT64)
        return !profile->scale[0] && !(seen & VALUE_DECIMAL);
    if (type->kind == TYPE_DECIMAL)
        return !type->precision ||
               (profile->scale[0] <= type->scale && profile->whole[0] + type->scale <= type->precision);
    return !(seen & VALUE_INEXACT);
}
