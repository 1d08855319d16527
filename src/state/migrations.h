/* The tables of the catalog's file, and the way up to them from each earlier format. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

/* Kept in SQLite's user_version. */
#define STATE_FORMAT 2

/* These return SQLite's code. The first leaves `*number` as it is if the query has no row. */
int migrations_read_number(sqlite3 *database, const char *query, int64_t *number);

/* An empty file has format 0. */
int migrations_read_format(sqlite3 *database, int64_t *format);

/* Brings an older file up to STATE_FORMAT in one transaction, so a failure leaves it as it was. `*format`
 * gets what the file has afterwards, which is higher if a newer lakemount was quicker. */
int migrations_run(sqlite3 *database, int64_t *format);
