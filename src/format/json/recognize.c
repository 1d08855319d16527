/* Telling JSON from CSV that starts with a bracket: [id],[name] or {6F9619FF-...},1 or [2024-01-31] INFO.
 *
 * Broken JSON must count as JSON, or it would be read as odd CSV instead of being reported. */
#include "base/json_scan.h"
#include "format/formats.h"

/* After a sound value: a field separator or a word would make it the first cell of a row. */
static bool ends_record(JsonScanner scanner)
{
    while (scanner.at < scanner.end && *scanner.at == ' ')
        scanner.at++;
    if (scanner.at < scanner.end && (*scanner.at == '{' || *scanner.at == '['))
        return true;
    scanner.at += scanner.at < scanner.end && *scanner.at == ',';
    uint64_t line = scanner.line;
    json_scan_peek(&scanner);
    return scanner.at == scanner.end || scanner.line > line;
}

/* JavaScript's {name: */
static bool is_bare_key(const char *at, const char *end)
{
    if (!g_ascii_isalpha(*at) && *at != '_')
        return false;
    while (at < end && (g_ascii_isalnum(*at) || *at == '_' || *at == ' '))
        at++;
    return at < end && *at == ':';
}

/* Whether brackets and what follows them could hardly be anything else. */
static bool opens_like_json(JsonScanner scanner)
{
    for (;;) {
        uint64_t line = scanner.line;
        bool object = json_scan_open(&scanner).object;
        char next = json_scan_peek(&scanner);
        if (scanner.at == scanner.end || scanner.line > line || next == '\'')
            return true;
        if (object)
            return next == '"' || is_bare_key(scanner.at, scanner.end);
        if (next != '{' && next != '[')
            return false;
    }
}

/* JSON Lines after a torn first line. A plain name there is the header of a column of JSON. */
static bool has_stray_first_line(JsonScanner scanner)
{
    bool stray = false;
    for (; scanner.at < scanner.end && *scanner.at != '\n'; scanner.at++)
        stray |= *scanner.at && strchr("}:", *scanner.at);
    for (size_t i = 0; stray && i < 2; i++) {
        if (json_scan_peek(&scanner) != '{')
            return i && scanner.at == scanner.end;
        uint64_t line = scanner.line;
        if (!json_scan_value(&scanner, LIMIT_NESTING))
            return false;
        json_scan_peek(&scanner);
        stray = scanner.at == scanner.end || scanner.line > line;
    }
    return stray;
}

/* Comments and Markdown fences say nothing about what follows them. */
static void skip_remarks(JsonScanner *scanner)
{
    for (char first; (first = json_scan_peek(scanner)) && strchr("#/`", first);) {
        bool block = scanner->end - scanner->at > 1 && memcmp(scanner->at, "/*", 2) == 0;
        const char *close = block ? "*/" : "\n";
        const char *end = memmem(scanner->at, (size_t)(scanner->end - scanner->at), close, strlen(close));
        if (!end)
            return;
        scanner->at = end + strlen(close);
    }
}

bool json_recognize(const char *text, size_t length)
{
    JsonScanner scanner = json_scanner(text, length);
    scanner.non_finite = true;
    JsonScanner rest = scanner;
    skip_remarks(&rest);
    char first = json_scan_peek(&rest);
    if ((first == '{' || first == '[') && opens_like_json(rest))
        return true;
    first = json_scan_peek(&scanner);
    if (first != '{' && first != '[')
        return has_stray_first_line(scanner);
    JsonScanner whole = scanner;
    if (json_scan_value(&whole, LIMIT_NESTING))
        return ends_record(whole);
    if (whole.at == whole.end || whole.too_deep)
        return true;
    if (first == '{')
        return false;
    /* A broken array that began well. */
    while (json_scan_peek(&scanner) == '[')
        scanner.at++;
    return *scanner.at == '"' ||
           (json_scan_value(&scanner, LIMIT_NESTING) && json_scan_peek(&scanner) == ',');
}
