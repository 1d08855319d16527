/* What each client library implements. A new engine is one file and one row in server.c. */
#pragma once

#include "database/types.h"

#define DATABASE_CONNECT_SECONDS 15

/* TRUNCATE and RENAME ignore snapshots: an older one would find the table empty. */
typedef struct {
    const char *lock;     /* holds the table ? until the transaction ends */
    const char *replaced; /* optional: has a row if a table was replaced between the snapshot and its lock */
} TableLocking;

extern const TableLocking mysql_locking, postgresql_locking;

struct Connection {
    const Driver *driver;
    char quote;                  /* of identifiers */
    const TableLocking *locking; /* may be NULL */
    GHashTable *unlocked;        /* DatabaseTable to the GError of its lock */
    uint64_t matched;            /* rows, by the last statement that changed any */
};

typedef struct {
    size_t size; /* of a struct that starts with a Loader, and is otherwise zero at first */
    bool (*open)(Loader *loader, GError **error);
    bool (*write)(Loader *loader, const Batch *batch, GError **error);
    bool (*finish)(Loader *loader, GError **error); /* optional */
    void (*clear)(Loader *loader);                  /* also after `open` has failed */
} LoaderClass;

struct Loader {
    const LoaderClass *class;
    Connection *connection;
    LoadRequest request;
    uint64_t given, taken; /* rows; the class counts those that the server took */
    bool takes_numbers;    /* the class may set it when it opens */
};

struct Driver {
    const char *engine;
    unsigned port;
    const char *const *system_databases;

    void (*prepare)(void); /* optional: called when the engine is named, before any connection to it */
    Connection *(*connect)(const Server *server, const char *database, const Login *login, GError **error);
    void (*close)(Connection *connection); /* without reading what is left of a result */

    /* Runs a statement, after throwing away what is left of the last one's result, and appends its columns.
     */
    bool (*start)(Connection *connection, const char *sql, Schema *columns, GError **error);
    /* The next row, with its text in the arena: binary as \x00ff, and times in ISO order. */
    bool (*fetch)(Connection *connection, Arena *arena, Cell *row, bool *got, GError **error);

    /* These three append. */
    bool (*databases)(Connection *connection, GPtrArray *names, GError **error);
    bool (*tables)(Connection *connection, GPtrArray *tables, GError **error);
    bool (*column_names)(Connection *connection, const DatabaseTable *table, GPtrArray *names,
                         GError **error);
    bool (*begin)(Connection *connection, GError **error); /* rolls back what an earlier call began */

    /* Optional: how to select a column so that nothing of it is lost, with ? for its name; or NULL. */
    const char *(*selection)(const Connection *connection, const Type *type);
    /* Optional: corrects the types that a result's description gave. */
    bool (*refine)(Connection *connection, const DatabaseTable *table, Schema *columns, GError **error);

    /* For an engine that can be a target. */
    bool (*start_transaction)(Connection *connection, const Cancel *cancel, GError **error);
    const LoaderClass *loader;
};

/* MySQL prints a FLOAT with six digits, and DOUBLE(10,2) with two decimals, unless it is multiplied. */
#define MYSQL_WHOLE_FLOAT "? * 1e0"

extern const Driver mysql_driver, postgresql_driver, odbc_driver, sqlite_driver;

void driver_append_name(const Connection *connection, GString *sql, const char *name);

/* `schema` may be NULL. */
char *driver_table_name(const char *schema, const char *name);
DatabaseTable *driver_add_table(const Connection *connection, GPtrArray *tables, const char *schema,
                                const char *name);

/* `form` with the table for its ?. */
char *driver_from(const char *form, const DatabaseTable *table);

/* A partitioned table is listed, and its partitions are not. */
bool postgresql_list_tables(Connection *connection, GPtrArray *tables, GError **error);

/* Runs a statement that has no rows, or appends the first column of one that has. */
bool driver_execute(Connection *connection, const char *sql, GError **error);
bool driver_list(Connection *connection, const char *sql, GPtrArray *names, GError **error);

/* For the rest of a result of that many columns. */
bool driver_each_row(Connection *connection, size_t width, RowTask task, void *data, GError **error);

/* The quoted names, with commas. */
char *loader_column_list(const Loader *loader);
bool loader_refuse(const Loader *loader, size_t column, const Cell *cell, GError **error);

Cell driver_cell(Arena *arena, const void *data, size_t length, bool binary);

/* TYPE_NONE past 38 digits. */
Type driver_decimal(long precision, long scale);
