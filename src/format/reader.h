/* Reading one object, or a slice of one, as batches of rows. For one thread at a time.
 *
 * Errors say where in the object ("line 12: ...", "row group 3, column x: ..."), why, and what would help;
 * the caller adds the object's name. */
#pragma once

#include "base/allowance.h"
#include "base/limits.h"
#include "model/bounds.h"
#include "model/type.h"
#include "store/input.h"

/* Part of every stored head, profile and segment. Raise it when their encoding changes, or when the same
 * object would be read or written differently; what is stored is then made again. */
#define PROFILE_GENERATION 12

typedef enum {
    FORMAT_AUTO,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_DOCUMENT,
    FORMAT_TEXT,
    FORMAT_PARQUET,
    FORMAT_AVRO,
    FORMAT_ORC,
    FORMAT_ICEBERG, /* these two are formats of tables, not of objects */
    FORMAT_DELTA,
    FORMAT_COUNT,
} Format;

const char *format_name(Format format);

typedef enum { CHOICE_AUTO, CHOICE_NO, CHOICE_YES } Choice;

/* A column taken from each JSON record or document. */
typedef struct {
    char *name;
    char *path;
} PathColumn;

#define READER_HEADER_ROWS 32

/* The settings that readers obey. Zero and NULL mean detection, or the default. */
typedef struct {
    Format format; /* an object of another format is an error */
    char *encoding;
    char *delimiter, *record_delimiter; /* one or more bytes */
    char *quote, *escape;               /* one byte, or "" for none */
    char *null;                         /* one more unquoted spelling of NULL, in every column */
    char *comment;                      /* what starts one; "" for none */
    bool has_skip_lines, has_skip_footer;
    unsigned skip_lines, skip_footer;
    unsigned header_rows; /* at most READER_HEADER_ROWS */
    Choice header, trim, unescape;
    bool replace_invalid;
    bool refuse_single_column;
    bool pad_short_rows;
    bool durations_in_seconds;
    Choice julian; /* the calendar setting, for objects that leave theirs in doubt */
    char *record_path;
    char **item_names; /* for the items of JSON records that are arrays */
    PathColumn *paths; /* these fields come first, and replace keys of the same cleaned name */
    size_t path_count;
    /* The table's _schema.json, if any. Every row then counts, and a first line of its names is the header.
     */
    const Schema *declared;
} ReaderOptions;

typedef struct {
    const ReaderOptions *options;
    /* The slice, in stored bytes; `end` 0 means the end of the object. A record, row group, stripe or block
     * belongs to the slice in which it starts. A reader that isn't `splittable` ignores `end`, and is never
     * given a `start`. */
    uint64_t start, end;
    /* Batch.first_row must count from the start of the object, as position deletes need. It always does in
     * Parquet and ORC. A slice of Avro counts from its own start, so with this Avro isn't `splittable`. */
    bool row_positions;
    /* The object is a data file of Iceberg or Delta, whose readers pass over what pandas and Hive note in it.
     */
    bool logged;
    bool numbers;      /* cells may be numbers: see model/numbers.h */
    size_t memory;     /* what to aim at for buffers, besides the input's */
    size_t max_record; /* at most LIMIT_RECORD */
    size_t max_block;  /* at most LIMIT_BLOCK */
    Allowance allowance;
    const Cancel *cancel;
    void *data; /* for the callbacks */
    /* Optional. A field that isn't wanted stays in the schema, but may be given as all NULL, unread. */
    bool (*wanted)(void *data, const Field *field);
    /* Optional, and not called before the first batch. A row group or stripe may be passed over if
     * `may_match` is false for its statistics of a field that is `tested`. The field is one of the reader's
     * schema. */
    bool (*tested)(void *data, const Field *field);
    bool (*may_match)(void *data, const Field *field, const ValueBounds *bounds);
    /* Optional. The type that the settings fix for a field of this name, or NULL. */
    const Type *(*fixed_type)(void *data, const char *name);
    /* Optional. Offered each bad row, which is skipped if this returns true. Otherwise it is an error. */
    bool (*reject)(void *data, uint64_t line, const char *cause, const char *text, size_t length);
    /* What the object's siblings say about a CSV object: that its first row is data, and how wide rows are.
     */
    bool headerless;
    size_t width;
} ReaderRequest;

/* A request for a whole object, with the default limits. */
ReaderRequest reader_request(const ReaderOptions *options, const Cancel *cancel);

/* What a text object has that an engine which reads it raw may trip over. Complete once all rows are read. */
enum {
    QUIRK_BOM = 1 << 0,
    QUIRK_CRLF = 1 << 1,
    QUIRK_BARE_CR = 1 << 2,
    QUIRK_QUOTES = 1 << 3,         /* some field is quoted */
    QUIRK_DOUBLED_QUOTES = 1 << 4, /* or a quote inside an unquoted field */
    QUIRK_QUOTED_LINE_BREAK = 1 << 5,
    QUIRK_BACKSLASH = 1 << 6,       /* anywhere in CSV, \N included */
    QUIRK_PADDING = 1 << 7,         /* strings are trimmed */
    QUIRK_PREAMBLE = 1 << 8,        /* title lines or sep= */
    QUIRK_IRREGULAR_ROWS = 1 << 9,  /* blank, short or rejected rows */
    QUIRK_NOT_JSON_LINES = 1 << 10, /* an array, pretty-printed or joined records, or a record path */
    QUIRK_EXTRA_LINES = 1 << 15,    /* units, comments, totals or a footer */
    QUIRK_ESCAPES = 1 << 16,        /* or quotes are text, as in a dump */
    QUIRK_INVALID_TEXT = 1 << 17,
    QUIRK_REWRITTEN = 1 << 19,       /* a producer's rules made the rows, in any format */
    QUIRK_DOUBTFUL_HEADER = 1 << 20, /* see first_row_recurs; other objects may yet show that it is a row */
    /* And what a Parquet object has, known from its footer. */
    QUIRK_RARE_TYPE = 1 << 11, /* UUID, interval, half float or variant */
    QUIRK_UNSIGNED = 1 << 12,
    QUIRK_NANOSECONDS = 1 << 13, /* in an INT64 */
    QUIRK_RANGE_INDEX = 1 << 14, /* a column that pandas stores only as a start and a step */
    /* Not a reader's: a value such as 2.155 was given a declared type with its point as the decimal mark. */
    QUIRK_DOUBTFUL_POINT = 1 << 18,
    QUIRK_RETYPED = 1 << 21, /* nor this: a column is declared with another type than the object stores */
};

/* How an object is written. Plain data, stored in its profile. */
typedef struct {
    Format format;
    char compression[16]; /* of a text object as a whole; "" for none */
    char delimiter[8];    /* CSV */
    char quote;
    bool header;         /* CSV: the first row gave the names. If not, every name is "" */
    uint32_t skip_lines; /* CSV: lines before the header or first row */
    uint32_t quirks;
    uint64_t blank_rows; /* skipped */
} ObjectLayout;

typedef struct Reader Reader;

typedef struct {
    /* A batch without rows is the end. */
    bool (*next)(Reader *reader, Batch *batch, GError **error);
    void (*close)(Reader *reader); /* frees what the format added, and the reader itself */
} ReaderClass;

/* Each format's reader starts with this. */
struct Reader {
    const ReaderClass *class;
    /* Known after opening, which reads only a head or footer. Text formats declare no types (TYPE_NONE).
     * JSON appends fields as it meets keys, so early batches can be narrower than later ones. */
    Schema schema;
    ObjectLayout layout;
    int64_t rows; /* in the whole object if metadata tells, else -1 */
    bool splittable;
    bool of_iceberg; /* the object says that it is a data file of an Iceberg table */
    /* A text or Avro reader has to guess where a slice's first record starts. It reports that offset here
     * and, at the end, where the record after its last one starts. If neighbours disagree, or a later slice
     * fails, the caller reads the object in one piece; so lines are right only in a slice from 0. Other
     * formats leave both 0. */
    uint64_t first_offset, next_offset;
    GPtrArray *notes; /* sentences for report.txt; may be NULL */
};

/* Tells the format by content and opens its reader, which borrows the input and all the request points at. */
Reader *reader_open(Input *input, const ReaderRequest *request, GError **error);

static inline bool reader_next(Reader *reader, Batch *batch, GError **error)
{
    *batch = (Batch){0};
    return reader->class->next(reader, batch, error);
}

/* Frees the schema and notes, then calls the class's close. */
void reader_close(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_close)

void reader_note(Reader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For a reader that gives the rows of another: moves that one's notes to its own. */
void reader_take_notes(Reader *reader, Reader *inner);

/* A ReaderRequest's `reject` that skips every bad row. */
bool reader_pass_bad_row(void *data, uint64_t line, const char *cause, const char *text, size_t length);
