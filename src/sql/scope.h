/* Which of a target's rows belong to the partition that a script loads. */
#pragma once

#include "sql/job.h"

/* Sets the job's scope and scope_known, and the facts scope, partition and broader_scope. */
void scope_describe(Job *job);

/* With load-mode = replace, fails unless the scope's values select its rows alone. That takes a listing of
 * the whole table. */
bool scope_check_replace(const Job *job, GError **error);
