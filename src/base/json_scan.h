/* The JSON tokenizer: checks text strictly and steps over it, without copying. Rows and metadata share it.
 *
 * The text must be valid UTF-8 already, and needs no slack. A scan that fails sets `fault` and leaves `at` on
 * the offending byte; if that is `end`, more text might have helped. A number that stops at `end` passes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum { JSON_NULL, JSON_FALSE, JSON_TRUE, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } JsonKind;

typedef struct {
    const char *at, *end;
    uint64_t line;     /* of `at` */
    const char *fault; /* static text */
    bool non_finite;   /* accept bare NaN, Infinity and -Infinity, as Python writes them */
    /* Set by scans, and cleared only by the caller. */
    bool escaped; /* a string had a backslash */
    bool loose;   /* json_copy_compact might change the text */
    bool too_deep, crlf, bare_cr;
} JsonScanner;

static inline JsonScanner json_scanner(const char *text, size_t length)
{
    return (JsonScanner){.at = text, .end = text + length, .line = 1};
}

void json_scan_more_space(JsonScanner *scanner);

/* Skips white space, and returns the next byte without taking it: 0 at the end. */
static inline char json_scan_peek(JsonScanner *scanner)
{
    if (scanner->at < scanner->end && (unsigned char)*scanner->at <= ' ')
        json_scan_more_space(scanner);
    return scanner->at < scanner->end ? *scanner->at : '\0';
}

/* Sets the fault, and is false. */
static inline bool json_scan_fail(JsonScanner *scanner, const char *at, const char *fault)
{
    scanner->at = at;
    scanner->fault = fault;
    return false;
}

/* Each skips white space first. A value may hold `depth` levels of arrays and objects. */
bool json_scan_value(JsonScanner *scanner, unsigned depth);
bool json_scan_scalar(JsonScanner *scanner);
bool json_scan_end(JsonScanner *scanner); /* nothing else may follow */

/* One step through an array or object. */
typedef struct {
    bool object;
    size_t count; /* of items so far, the current one included */
    /* The current key, between its quotes and still escaped. */
    const char *key;
    size_t key_length;
} JsonItems;

typedef enum { JSON_ITEM, JSON_CLOSED, JSON_FAULT } JsonStep;

/* Takes the bracket that `at` is on. */
static inline JsonItems json_scan_open(JsonScanner *scanner)
{
    return (JsonItems){.object = *scanner->at++ == '{'};
}

/* Takes the comma and key before the next value, which the caller then scans; or the closing bracket. */
JsonStep json_scan_item(JsonScanner *scanner, JsonItems *items);

/* Whether the current key, once decoded, is this one. */
bool json_key_is(const JsonItems *items, const char *key, size_t length);

/* The kind of the checked value that starts with this byte. */
JsonKind json_kind_of(char first);

/* The fault in words, with the text at which it lies. */
char *json_scan_cause(const JsonScanner *scanner);

/* Sets "line N: CAUSE", and is false. */
bool json_scan_error(const JsonScanner *scanner, GError **error);

/* These take checked text, and return the end of what they wrote. */

/* Decodes the inside of a string into at most `length` bytes. */
char *json_unescape(char *out, const char *text, size_t length);

/* A value without white space, escaped only as JSON requires, and with NaN and Infinity as strings: at most
 * 2 * `length` bytes. */
char *json_copy_compact(char *out, const char *text, size_t length);
