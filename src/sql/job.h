/* The making of one file, and the facts that every template can rely on. */
#pragma once

#include "sql/dialect.h"
#include "sql/facts.h"
#include "sql/sql.h"

typedef struct {
    const char *name; /* in the engine */
    ColumnType type;
    ValueRange range;
    Facts *facts; /* its item in the list `columns` */
} JobColumn;

typedef struct {
    size_t column;
    char *value; /* canonical text; NULL for NULL */
} ScopeColumn;

typedef struct {
    const SqlFile *file;
    const SqlRequest *request;
    const View *view;
    const TableSettings *settings;
    const Dialect *dialect;
    const char *suffix; /* of the table's name */
    Facts *facts;
    JobColumn *columns; /* one for each of the view's */
    GHashTable *names;  /* of columns, to keep new ones apart */
    bool checked;       /* every row of the scope has been read */
    GArray *scope;      /* ScopeColumn, for the partition's levels that have one */
    bool scope_known;   /* all of them have */
} Job;

/* `stream` is the file that the script reads, or NULL. Sets these facts:
 *
 *   engine, file, path, schema, table, snapshot, rows, unchecked, digest; refuse, append or replace
 *   stream, the file's path in a mount; else fetch, a command that prints it, and copy, a name for the result
 *   columns, the list of job_describe_column
 *   scope, a list of the columns that select a partition's rows, each with its value unless that is NULL
 *   broader_scope, if they select other rows too */
void job_start(Job *job, const SqlFile *file, const SqlRequest *request, const Dialect *dialect,
               const char *stream, const char *suffix);
void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* Sets name, field (our name for it), place, type, note, kind, is_KIND, nested, and the sizes whole, scale
 * and longest. */
void job_describe_column(const Job *job, size_t column, Facts *facts);

/* The text of a setting, or `fallback`. */
const char *job_setting(const Job *job, const char *key, const char *fallback);

/* Appends the options, SOURCE and PATH by which another command finds the scope or, unless it is NULL, that
 * file of it. Each follows a space. */
void job_append_arguments(const Job *job, const char *file, GString *command);

/* Text of a timestamptz for a type that takes no zone: cuts off +00:00, if it is there. */
void job_drop_zone(char *text);
