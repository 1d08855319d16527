/* Rewriting one value as the canonical text of its column's type. */
#include "model/value.h"

#include "base/json.h"
#include "base/lanes.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "model/iso.h"
#include "model/spelled.h"

static bool keep(Arena *arena, const char *text, size_t length, uint32_t flags, Cell *out)
{
    *out = (Cell){arena_copy(arena, text, length), (uint32_t)length, flags};
    return true;
}

static bool normalize_boolean(const char *text, size_t length, const Spelling *spelling, Cell *out)
{
    static const char *const words[] = {"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"};
    for (size_t i = 0; i < (spelling->declared ? G_N_ELEMENTS(words) : 2); i++)
        if (spelled_is(text, length, words[i])) {
            *out = cell_boolean(i % 2);
            return true;
        }
    return false;
}

/* May drop zeros at the end of the fraction. */
static bool number_fits(SpelledNumber *number, const Type *to, bool declared)
{
    if (to->kind == TYPE_DOUBLE)
        return value_fits_double(number->text, number->length);
    if (to->kind == TYPE_FLOAT)
        return spelled_number_survives(number->text, number->length, true);
    if (number->exponent)
        return false;
    if (to->kind == TYPE_DECIMAL && !to->precision)
        return number->whole + number->scale <= LIMIT_DECIMAL_DIGITS;
    size_t scale = to->kind == TYPE_DECIMAL ? to->scale : 0;
    while (declared && number->scale > scale && number->text[number->length - 1] == '0')
        number->length -= --number->scale ? 1 : 2;
    int64_t integer;
    return number->scale <= scale &&
           (to->kind == TYPE_DECIMAL ? number->whole + scale <= to->precision
                                     : number_parse_int(number->text, number->length, &integer));
}

static bool normalize_number(const char *text, size_t length, bool json, const Spelling *spelling,
                             const Type *to, Arena *arena, Cell *out)
{
    const char *word = to->kind >= TYPE_FLOAT ? spelled_non_finite(text, length) : NULL;
    if (word)
        return keep(arena, word, strlen(word), CELL_CSV_PLAIN, out);
    SpelledNumber number, other;
    char mark = spelling->decimal_mark == MARK_COMMA && !json ? ',' : '.';
    if (!spelled_number(text, length, mark, spelling->declared || json, &number))
        return false;
    bool ambiguous = !spelling->decimal_mark && memchr(text, ',', length) &&
                     spelled_number(text, length, ',', true, &other);
    return !ambiguous && number_fits(&number, to, spelling->declared) &&
           keep(arena, number.text, number.length, CELL_CSV_PLAIN, out);
}

/* Canonical text reaches further than people's: years past 9999, and 24:00:00. */
static bool parse_canonical_time(const char *text, size_t length, SpelledTime *time)
{
    *time = (SpelledTime){.kind = TYPE_TIME};
    if (calendar_parse_time(text, length, &time->instant))
        return true;
    time->kind = !memchr(text, ' ', length)  ? TYPE_DATE
                 : memchr(text, '+', length) ? TYPE_TIMESTAMPTZ
                                             : TYPE_TIMESTAMP;
    int32_t days;
    return (time->kind != TYPE_DATE || calendar_parse_date(text, length, &days)) &&
           calendar_parse_timestamp(text, length, &time->instant);
}

static bool normalize_time(const char *text, size_t length, const Spelling *spelling, TypeKind to,
                           Arena *arena, Cell *out)
{
    SpelledTime time;
    if (!(spelling->date_format && spelled_time_by_format(text, length, spelling->date_format, &time)) &&
        !spelled_time(text, length, spelling, &time) &&
        !(spelling->declared && parse_canonical_time(text, length, &time)))
        return false;
    uint64_t order = time.order ? spelled_order(spelling, time.separator) : 0;
    if (time.order == VALUE_EITHER_ORDER ? !order : order && order != time.order)
        return false;

    bool zoneless = time.kind == TYPE_DATE || time.kind == TYPE_TIMESTAMP;
    bool midnight = !time.instant.nanos && time.instant.seconds % SECONDS_PER_DAY == 0;
    if (to == TYPE_TIMESTAMPTZ && zoneless && spelling->zone)
        time.instant.seconds = calendar_wall_to_utc(spelling->zone, time.instant.seconds);
    else if (time.kind != to &&
             !(zoneless && (to == TYPE_TIMESTAMP || (to == TYPE_DATE && midnight && spelling->declared))))
        return false;
    char *start = arena_reserve(arena, CALENDAR_TEXT_MAX);
    char *end = spelled_time_format(start, to, time.instant);
    arena_commit(arena, end);
    *out = cell_span(start, end, CELL_CSV_PLAIN);
    return true;
}

static bool normalize_binary(const char *text, size_t length, Arena *arena, Cell *out)
{
    if (length % 2 || memcmp(text, "\\x", 2) != 0)
        return false;
    char *copy = arena_copy(arena, text, length);
    for (size_t i = 2; i < length; i++) {
        if (!g_ascii_isxdigit(copy[i]))
            return false;
        copy[i] = g_ascii_tolower(copy[i]);
    }
    *out = (Cell){copy, (uint32_t)length, CELL_CSV_PLAIN};
    return true;
}

static bool normalize_json(const Cell *cell, Arena *arena, Cell *out)
{
    g_auto(Buffer) json = {0};
    if (cell->flags & CELL_JSON_STRING)
        text_append_json(&json, cell->data, cell->length);
    else if (cell->flags & CELL_JSON_NESTED)
        buffer_append(&json, cell->data, cell->length);
    else if (!json_compact(cell->data, cell->length, &json))
        return false;
    return keep(arena, json.data, json.length, 0, out);
}

static bool normalize_iso(const Cell *cell, TypeKind to, Arena *arena, Cell *out)
{
    IsoTimestamp stamp;
    if (!iso_read_timestamp(cell, &stamp) || to != (stamp.zoned ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP))
        return false;
    char *start = arena_reserve(arena, CALENDAR_TEXT_MAX), *end = mempcpy(start, cell->data, stamp.kept);
    start[ISO_DATE_LENGTH] = ' ';
    end = stamp.zoned ? mempcpy(end, "+00:00", 6) : end;
    arena_commit(arena, end);
    *out = cell_span(start, end, CELL_CSV_PLAIN);
    return true;
}

bool value_normalize(const Cell *cell, const Spelling *spelling, const Type *to, Arena *arena, Cell *out)
{
    if (cell_is_null(cell) || to->kind == TYPE_STRING) {
        *out = *cell;
        return true;
    }
    if (!spelling->date_format && normalize_iso(cell, to->kind, arena, out))
        return true;
    if (to->kind == TYPE_JSON && (spelling->declared || cell->flags & CELL_JSON_NESTED) &&
        normalize_json(cell, arena, out))
        return true;
    const char *text = cell->data;
    size_t length = cell->length;
    spelled_trim(&text, &length);
    bool time = to->kind >= TYPE_DATE && to->kind <= TYPE_TIMESTAMPTZ;
    if (cell->flags & CELL_JSON_STRING && !time && !spelling->declared)
        return false;
    if (spelled_blank(text, length)) {
        *out = cell_null();
        return true;
    }
    if (time)
        return normalize_time(text, length, spelling, to->kind, arena, out);
    if (type_is_number(to->kind))
        return normalize_number(text, length, cell->flags & CELL_JSON_LITERAL, spelling, to, arena, out);
    if (to->kind == TYPE_BOOLEAN)
        return normalize_boolean(text, length, spelling, out);
    return to->kind == TYPE_BINARY && normalize_binary(text, length, arena, out);
}

static bool widen_float(const Cell *cell, Arena *arena, Cell *out)
{
    float value;
    if (!number_parse_float(cell->data, cell->length, &value))
        return false;
    char text[NUMBER_TEXT_MAX];
    return keep(arena, text, (size_t)(number_format_double(text, value) - text), CELL_CSV_PLAIN, out);
}

/* As value_hex_byte, for each pair of digits. */
static void take_hex_lanes(Lanes digits, char *out)
{
    typedef uint16_t Pairs __attribute__((vector_size(LANES)));
    typedef uint8_t Bytes __attribute__((vector_size(LANES / 2)));
    Pairs pairs = (Pairs)((digits & 15) + ((Lanes)(digits > '9') & 9));
    Bytes bytes = __builtin_convertvector(pairs << 4 | pairs >> 8, Bytes);
    memcpy(out, &bytes, sizeof bytes);
}

char *value_copy_binary(char *out, const Cell *text)
{
    size_t i = 2;
    for (; i + LANES <= text->length; i += LANES, out += LANES / 2)
        take_hex_lanes(lanes_load(text->data + i), out);
    for (; i + 1 < text->length; i += 2)
        *out++ = value_hex_byte(text->data + i);
    return out;
}

Cell value_binary_bytes(const Cell *text, Arena *arena)
{
    char *start = arena_reserve(arena, text->length / 2), *end = value_copy_binary(start, text);
    arena_commit(arena, end);
    return cell_span(start, end, 0);
}

/* Old writers stored text without saying so. */
static bool binary_to_string(const Cell *cell, Arena *arena, Cell *out)
{
    *out = value_binary_bytes(cell, arena);
    return text_valid_prefix(out->data, out->length) == out->length;
}

static bool string_to_binary(const Cell *cell, Arena *arena, Cell *out)
{
    char *start = arena_reserve(arena, 2 + 2 * (size_t)cell->length);
    char *end = text_format_binary(start, cell->data, cell->length);
    arena_commit(arena, end);
    *out = cell_span(start, end, CELL_CSV_PLAIN);
    return true;
}

/* The same clock reading, with or without saying that it is UTC. */
static bool restate_timestamp(const Cell *cell, bool utc, Arena *arena, Cell *out)
{
    Instant instant;
    char text[CALENDAR_TEXT_MAX];
    return calendar_parse_timestamp(cell->data, cell->length, &instant) &&
           keep(arena, text, (size_t)(calendar_format_timestamp(text, instant, utc) - text), CELL_CSV_PLAIN,
                out);
}

bool value_convert(const Cell *cell, TypeKind from, const Type *to, Arena *arena, Cell *out)
{
    Cell value = *cell;
    *out = value;
    if (cell_is_null(&value) || (from == to->kind && from != TYPE_DECIMAL))
        return true;
    if (from == TYPE_BINARY && to->kind == TYPE_STRING)
        return binary_to_string(&value, arena, out);
    if (from == TYPE_STRING && to->kind == TYPE_BINARY)
        return string_to_binary(&value, arena, out);
    if (from == TYPE_FLOAT && to->kind == TYPE_DOUBLE)
        return widen_float(&value, arena, out);
    if ((from == TYPE_TIMESTAMP && to->kind == TYPE_TIMESTAMPTZ) ||
        (from == TYPE_TIMESTAMPTZ && to->kind == TYPE_TIMESTAMP))
        return restate_timestamp(&value, to->kind == TYPE_TIMESTAMPTZ, arena, out);
    return value_normalize(&value, &(Spelling){.decimal_mark = MARK_POINT, .declared = true}, to, arena, out);
}
