/* The facts that only some templates need. Each adds to those of job_start, and fails for a wrong setting. */
#pragma once

#include "sql/job.h"

/* For scripts that load a stream and widen their target. */
bool describe_postgresql(Job *job, GError **error);
bool describe_mysql(Job *job, GError **error);
bool describe_sqlite(Job *job, GError **error);
bool describe_duckdb(Job *job, GError **error);
bool describe_clickhouse(Job *job, GError **error);

/* A table over the raw objects. */
bool describe_external(Job *job, GError **error);

/* For Doris and StarRocks: keys and distribution, and the clauses of a Broker Load. */
bool describe_doris_table(Job *job, GError **error);
bool describe_doris_broker(Job *job, GError **error);

/* MaxCompute's own table, and the two ways to fill it. */
bool describe_maxcompute_table(Job *job, GError **error);
bool describe_tunnel(Job *job, GError **error);
bool describe_dataworks(Job *job, GError **error);
