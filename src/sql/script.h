/* The making of one file, and the facts that every template can rely on. */
#pragma once

#include "sql/facts.h"
#include "sql/names.h"
#include "sql/request.h"
#include "sql/scope.h"
#include "sql/source.h"
#include "sql/target.h"
#include "sql/types.h"

typedef struct {
    const char *name; /* in the engine */
    ColumnType type;
    ValueRange range;
    uint32_t longest; /* bytes of a value that has been read */
    SourceColumn source;
    Facts *facts; /* its item in the list `columns` */
} ScriptColumn;

typedef struct {
    const SqlRequest *request;
    const View *view;
    const TableSettings *settings;
    const Dialect *dialect;
    TargetName target;
    const char *suffix; /* of the table's name */
    Facts *facts;
    ScriptColumn *columns; /* one for each of the view's */
    GHashTable *names;     /* of columns, to keep new ones apart */
    bool checked;          /* every row of the scope has been read */
    RowScope scope;
    /* A column whose condition the scope leaves out, since the engine can't test it exactly. */
    const char *untested;
} Script;

/* `stream` is the file that the script reads, or NULL. Sets these facts:
 *
 *   engine, file, path, origin, snapshot, rows, digest; refuse, append or replace
 *   schema, table and former, of the TargetName; unicode_names
 *   stream, the file's path in a mount; else fetch, a command that prints it, and copy, a name for it
 *   columns, the list of script_describe_column
 *   partition; scope, a list of the columns that select its rows, each with its value unless that is NULL
 *   part, if it is not the whole table; broader_scope, if the scope selects other rows too */
bool script_start(Script *script, const char *file, const SqlRequest *request, const Dialect *dialect,
                  const char *stream, const char *suffix, GError **error);
void script_clear(Script *script);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Script, script_clear)

/* Narrows the scope by the conditions of where/, which become the fact `conditions`, or sets `untested`. */
void script_add_conditions(Script *script);

/* Sets name, field (our name for it), place, type, note, kind, is_KIND, floating and nested; renamed, if the
 * engine can't have our name. */
void script_describe_column(const Script *script, size_t column, Facts *facts);

/* With load-mode = replace, fails unless the scope selects the script's rows alone, and the lake allows them
 * to be deleted. For a partition, that takes a listing of the whole table. */
bool script_check_replace(const Script *script, GError **error);

/* Whether it is of only some of the scope's objects, as under since/. */
static inline bool script_has_some_objects(const Script *script)
{
    return script->view->scope.selection && script->view->scope.selection->objects;
}

/* Whether a value that has been read is longer than the engine's text can be. */
bool script_is_too_long(const Script *script, size_t column);

/* Fails if that is so for any column. */
bool script_check_lengths(Script *script, GError **error);

/* The text of a setting, or `fallback`. */
const char *script_setting(const Script *script, const char *key, const char *fallback);
bool script_says(const Script *script, const char *key, bool fallback); /* of one that is true or false */

/* Appends the options, SOURCE and PATH by which another command finds the scope or, unless it is NULL, that
 * file of it. Each follows a space. */
void script_append_arguments(const Script *script, const char *file, GString *command);

/* Text of a timestamptz for a type that takes no zone: cuts off +00:00, if it is there. */
void script_drop_zone(char *text);
