/* Lists of patterns. In a pattern 9 stands for a number and * for any text, and ASCII case is ignored. */
#include "format/csv/rules/words.h"

#include "model/spelled.h"

#define LONGEST_LABEL 80

/* clang-format off */
static const char *const totals[] = {
    "total", "totals", "sum", "summe", "gesamt", "insgesamt", "totale", "totaal", "totalt", "totaux", "totales",
    "summa", "suma", "somme", "razem", "celkem", "toplam", "yhteensä", "Итого", "ИТОГО", "итого", "Всего",
    "ВСЕГО", "合计", "总计", "合計", "總計", "総計", "합계", NULL};

static const char *const subtotals[] = {
    "subtotal", "subtotals", "sub-total", "sub total", "grand total", "grand totals", "zwischensumme",
    "gesamtsumme", "gesamtergebnis", "sous-total", "total général", "total general", "subtotaal", "subtotale",
    "小计", "小計", NULL};

static const char *const weak_totals[] = {"all", "overall", NULL};

static const char *const summaries[] = {
    "average", "avg", "mean", "median", "count", "min", "max", "minimum", "maximum", "mittelwert",
    "durchschnitt", "moyenne", "平均", "trailer", "trl", "footer", "eof", "end", NULL};

static const char *const row_counts[] = {
    "(9 row)", "(9 rows)", "(9 row* affected)", "9 row* selected*", "9 row* in set*", "9 record(s) selected*",
    "\\.", "```", NULL};

static const char *const notes[] = {
    "# *", "#", "-- *", "// *", "---*", "===*", "eof", "eof *", "end", "end of *", "9 rows", "9 records",
    "generated *", "generated:*", "report generated*", "created on*", "created by*", "created at*",
    "printed *", "exported *", "downloaded *", "extracted *", "last updated*", "completion time:*",
    "source:*", "sources:*", "data source*:*", "note:*", "notes:*", "notes", "footnotes*", "copyright *", "©*",
    "(c) *", "page 9*", "total rows*", "total records*", "row count*", "record count*", "rows:*", "records:*",
    "quelle:*", "erstellt am*", "stand:*", "fuente:*", "fonte:*", "source :*", "来源*", "数据来源*", NULL};

static const char *const file_labels[] = {
    "*:", "*=", "by", "author", "title", "report*", "source", "date", "period", "from", "to", "unit", "units",
    "version", "currency", "generated*", "created*", "exported*", "printed*", "prepared*", "last updated*", NULL};

static const char *const column_names[] = {
    "id", "*_id", "* id", "name", "*_name", "* name", "code", "*_code", "key", "value", "type", "*_type", "kind",
    "category", "status", "title", "label", "description", "comment", "email", "phone", "url", "address", "city",
    "town", "state", "region", "country", "date", "*_date", "*_at", "user", "username", "customer", "product",
    "item", "sku", "department", "team", "role", "colour", "color", "amount", "price", "quantity", "qty", NULL};

static const char *const units[] = {
    "%", "$", "€", "£", "¥", "usd", "eur", "gbp", "kg", "g", "mg", "t", "km", "m", "cm", "mm", "l", "ml", "s", "ms",
    "h", "min", "m/s", "km/h", "°", "°c", "°f", "kw", "kwh", "hz", "hpa", "ppm", "mg/l", "pcs", NULL};

static const char *const placeholders[] = {
    "tbd", "tba", "tbc", "unknown", "missing", "pending", "nan", "nil", "n.a.", "n.a", "n.d.", "nd", "x", "inf",
    "-inf", "infinity", "-infinity", "undefined", "error", "not *", "no data", "suppressed", "#*!", "#name?", NULL};
/* clang-format on */

static bool matches(const char *pattern, const char *at, const char *end)
{
    for (; *pattern && *pattern != '*'; pattern++) {
        if (at == end || (*pattern == '9' ? !g_ascii_isdigit(*at) : g_ascii_tolower(*at) != *pattern))
            return false;
        for (at++; *pattern == '9' && at < end && g_ascii_isdigit(*at);)
            at++;
    }
    if (!*pattern)
        return at == end;
    for (const char *last = MIN(end, at + LONGEST_LABEL); pattern[1] && at <= last; at++)
        if (matches(pattern + 1, at, end))
            return true;
    return !pattern[1];
}

static Cell trimmed(Cell cell)
{
    size_t length = cell.length;
    spelled_trim(&cell.data, &length);
    return cell_span(cell.data, cell.data + length, 0);
}

static bool is_among(const char *const *patterns, Cell cell)
{
    cell = trimmed(cell);
    char initial = g_ascii_tolower(*cell.data);
    for (; cell.length && *patterns; patterns++)
        if ((**patterns == initial || **patterns == '*' || **patterns == '9') &&
            matches(*patterns, cell.data, cell.data + cell.length))
            return true;
    return false;
}

static bool is_word_for_total(const char *start, const char *end)
{
    Cell word = cell_span(start, end - (end > start && end[-1] == ':'), 0);
    return is_among(totals, word) || is_among(subtotals, word);
}

Label words_label(Cell cell)
{
    cell = trimmed(cell);
    cell.length -= cell.length && cell.data[cell.length - 1] == ':';
    if (cell.length < WORDS_HASHED || cell.length > LONGEST_LABEL ||
        (g_ascii_isdigit(*cell.data) && g_ascii_isdigit(cell.data[cell.length - 1])))
        return LABEL_NONE;
    if (is_among(subtotals, cell))
        return LABEL_SUBTOTAL;
    if (is_among(totals, cell))
        return LABEL_TOTAL;
    const char *first = memchr(cell.data, ' ', cell.length), *last = memrchr(cell.data, ' ', cell.length);
    if (first &&
        (is_word_for_total(cell.data, first) || is_word_for_total(last + 1, cell.data + cell.length)))
        return LABEL_PHRASE;
    return is_among(weak_totals, cell) ? LABEL_PHRASE
           : is_among(summaries, cell) ? LABEL_SUMMARY
                                       : LABEL_NONE;
}

bool words_count_rows(Cell line)
{
    return is_among(row_counts, line);
}

bool words_start_note(Cell cell)
{
    return is_among(notes, cell);
}

bool words_describe_file(Cell cell)
{
    return is_among(file_labels, cell);
}

bool words_name_column(Cell cell)
{
    return is_among(column_names, cell);
}

static bool has_alphanumeric(Cell cell, bool digits)
{
    for (size_t i = 0; i < cell.length; i++)
        if (g_ascii_isalpha(cell.data[i]) || cell.data[i] & 0x80 || (digits && g_ascii_isdigit(cell.data[i])))
            return true;
    return false;
}

bool words_are_unit(Cell cell)
{
    cell = trimmed(cell);
    if (is_among(units, cell))
        return true;
    if (cell.length < 2)
        return false;
    char first = *cell.data, last = cell.data[cell.length - 1];
    if (first == '-' && last == '-')
        return !has_alphanumeric(cell, true);
    Cell inside = cell_span(cell.data + 1, cell.data + cell.length - 1, 0);
    bool figure = has_alphanumeric(inside, true) && !has_alphanumeric(inside, false); /* (12) is negative */
    return ((first == '(' && last == ')') || (first == '[' && last == ']')) && inside.length && !figure &&
           !is_among(placeholders, inside) && !spelled_blank(inside.data, inside.length);
}

bool words_stand_for_value(Cell cell)
{
    cell = trimmed(cell);
    bool bound =
        cell.length > 1 && (*cell.data == '<' || *cell.data == '>') && !has_alphanumeric(cell, false);
    return bound || spelled_is(cell.data, cell.length, "—") || spelled_is(cell.data, cell.length, "–") ||
           (!has_alphanumeric(cell, true) && !memchr(cell.data, '%', cell.length) &&
            !memchr(cell.data, '$', cell.length)) ||
           is_among(placeholders, cell);
}

static void add_to_filter(uint8_t *filter, const char *const *words)
{
    for (; *words; words++) {
        filter[words_hash(*words)] |= WORDS_START;
        filter[words_hash(*words + strlen(*words) - WORDS_HASHED)] |= WORDS_END;
    }
}

const uint8_t *words_filter(void)
{
    static uint8_t filter[1 << WORDS_HASH_BITS];
    static size_t made;
    if (g_once_init_enter(&made)) {
        add_to_filter(filter, totals);
        add_to_filter(filter, subtotals);
        add_to_filter(filter, (const char *const[]){"  t", "  s", " to", " su", "   ", "al:", NULL});
        g_once_init_leave(&made, 1);
    }
    return filter;
}

bool words_may_be_label(Cell cell)
{
    const uint8_t *filter = words_filter();
    return cell.length >= WORDS_HASHED &&
           (filter[words_hash(cell.data)] || filter[words_hash(cell.data + cell.length - WORDS_HASHED)]);
}
