/* Whether an engine that reads the raw objects would see the rows that our streams hold. */
#pragma once

#include "sql/script.h"

typedef struct {
    Script *script;
    const RawRules *rules;
    Format format;
    const ViewObject *model; /* the first object that is known; NULL if there is none */
    uint32_t quirks;         /* of all objects */
    const CsvRules *csv;     /* the way that suits them */
    GHashTable *causes;
} Audit;

/* Checks the settings, and each object by itself. */
void audit_start(Audit *audit, Script *script);

/* Blocks what chooses among rows. With `viewed`, a view will apply the conditions of where/. */
void audit_check_selection(Audit *audit, bool viewed);

/* Sets these facts: blocked, and then obstacles (cause, and perhaps example) and export, a command;
 * unjudged, if unread rows could block it; from_FORMAT, and format, the engine's word; from_PROVIDER, bucket,
 * region and endpoint; unreachable, if the engine can't read such a store; foreign, if perhaps not this one.
 */
void audit_finish(Audit *audit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Audit, audit_finish)

/* Notes a reason to refuse, once. `cause` is static; `example`, an object or column, may be NULL. */
void audit_block(Audit *audit, const char *cause, const char *example);

/* Sets delimiter, quote, header, quoted, multiline and gzip or bzip2. */
void audit_describe_layout(const Audit *audit, const ObjectLayout *layout, Facts *facts);

/* Whether two CSV objects are written alike, with the same columns in the same order. */
bool audit_same_dialect(const ViewObject *one, const ViewObject *other);
bool audit_same_columns(const ViewObject *one, const ViewObject *other);

/* A key or directory as the engine names it, and as the bucket does. */
char *audit_location(const Audit *audit, const char *key);
char *audit_bucket_key(const Audit *audit, const char *key);

static inline bool audit_is_text(const Audit *audit)
{
    return audit->format == FORMAT_CSV || audit->format == FORMAT_JSON;
}

/* How a data column is read from the objects. */
typedef struct {
    char *type;       /* to declare */
    char *expression; /* of the operand, that gives the column's values; NULL if it has them as it is */
} RawColumn;

/* `operand` is SQL. */
RawColumn audit_read_column(Audit *audit, size_t column, const char *operand);
void raw_column_clear(RawColumn *raw);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RawColumn, raw_column_clear)

/* Turns `expression`, canonical text of a column, into its type in the engine's queries. */
void audit_cast(const Audit *audit, size_t column, GString *expression);

/* Turns `expression` into one that is NULL where it was `text`. */
void audit_null_if(const Audit *audit, const char *text, GString *expression);
