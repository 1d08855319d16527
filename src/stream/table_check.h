/* What only a table's objects together can show: whether their rows can be served. */
#pragma once

#include "stream/profiler.h"

/* Fails for the first broken object, or for a limit that they pass together. `path` is for messages. */
bool table_check(const TableProfile *table, const Resources *resources, const char *path, GError **error);
