/* Writing to a database: transactions, statements, and rows in bulk. */
#pragma once

#include "database/database.h"

/* As server_parse, but for a database to write to: postgresql:// or mysql://, where the host may be left to
 * the client library, or sqlite:FILE. */
bool server_parse_target(const char *url, Server *server, GError **error);

/* Statements see what others have committed. In SQLite, it waits until no other connection writes. MySQL
 * commits whenever a table is created or altered, and goes on in a new transaction. */
bool database_start_transaction(Connection *connection, const Cancel *cancel, GError **error);
bool database_commit(Connection *connection, GError **error);

/* Runs one statement, and adds the number of rows that it matched to `rows`, which may be NULL. */
bool database_execute(Connection *connection, const char *sql, uint64_t *rows, GError **error);

/* Calls the task for each row of a result, with the server's text; binary is written \x00ff. The task must
 * not use the connection. */
bool database_each_row(Connection *connection, const char *sql, RowTask task, void *data, GError **error);

/* The canonical text of some bytes. */
Cell database_binary_cell(const void *data, size_t length, Arena *arena);

/* Borrows what the request points at. */
Loader *loader_open(Connection *connection, const LoadRequest *request, GError **error);

bool loader_takes_numbers(const Loader *loader); /* as in model/numbers.h */

/* Values are canonical text that their columns can hold. */
bool loader_write(Loader *loader, const Batch *batch, GError **error);

/* Fails unless the server took every row, unchanged. */
bool loader_finish(Loader *loader, GError **error);
void loader_free(Loader *loader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loader, loader_free)
