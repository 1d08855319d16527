/* Splitting one CSV record into cells, a byte at a time. It reads every dialect and defines what each means;
 * scan.h is its fast twin for the usual ones. */
#pragma once

#include "format/lines.h"
#include "format/reader.h"

/* What the escape character does. */
typedef enum {
    ESCAPING_MARKS,     /* makes a quote, a separator, a line end or itself plain */
    ESCAPING_IN_QUOTES, /* Spark's: only inside quotes, and only a quote or itself */
    ESCAPING_DUMP,      /* as the first, and \t, \n and their like stand for control characters */
} CsvEscaping;

#define CSV_DUMP_LETTERS "tnrbfv0'"

typedef struct {
    const char *delimiter; /* "" if a line is one field */
    const char *ending;    /* as in lines.h */
    const char *null;      /* may be NULL */
    const char *comment;   /* starts lines that the fast path leaves alone; may be NULL */
    CsvEscaping escaping;
    char quote, escape; /* 0 for none */
    bool trim;
    /* Set by csv_dialect_prepare. */
    size_t delimiter_length, null_length;
    bool may_be_normal; /* a row's text can be what data.csv would hold */
    uint8_t classes[256];
    bool doubtful[256]; /* a line that starts with this byte may be blank, or a comment */
} CsvDialect;

void csv_dialect_prepare(CsvDialect *dialect);

typedef enum {
    CSV_RECORD,
    CSV_MISQUOTED, /* a record, but text follows a closing quote; it has no cells */
    CSV_UNFINISHED,
    CSV_IN_QUOTES, /* unfinished too; if the text is final, the quote never closes */
} CsvStatus;

typedef struct {
    const char *end, *next; /* of its text, and the start of the record after it */
    size_t width;
    uint64_t breaks; /* line ends inside its fields */
    uint32_t quirks;
    bool normal;      /* its text is what data.csv would hold */
    bool stray_quote; /* an unquoted field has one */
} CsvRecord;

/* Splits the record that starts the text. Cells past `capacity` are only counted. Unescaped text goes
 * into the arena. */
CsvStatus csv_split(const CsvDialect *dialect, Text text, Cell *cells, size_t capacity, Arena *arena,
                    CsvRecord *record);

/* Whether a record's text is only spaces and separators. */
bool csv_is_blank(const CsvDialect *dialect, const char *start, const char *end);

static inline bool csv_is_comment(const CsvDialect *dialect, const char *start, const char *end)
{
    return dialect->comment && text_starts_with(start, end, dialect->comment, strlen(dialect->comment));
}

/* Applies the trim and null settings, and \N, to an unquoted field. Returns whether the cell changed. */
bool csv_interpret_unquoted(const CsvDialect *dialect, Cell *cell);

static inline bool csv_same_text(Cell one, Cell other)
{
    return one.length == other.length && memcmp(one.data, other.data, one.length) == 0;
}

/* Whether data.csv quotes a string that has no comma, quote or line break. */
static inline bool csv_plain_needs_quotes(const char *data, size_t length)
{
    return !length || data[0] == ' ' || data[length - 1] == ' ' ||
           (length == 2 && data[0] == '\\' && (data[1] == 'N' || data[1] == '.'));
}
