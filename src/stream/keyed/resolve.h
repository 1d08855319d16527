/* Working out which rows of a keyed table are current. */
#pragma once

#include "stream/content.h"
#include "stream/keyed/current.h"
#include "stream/view.h"

/* What a scope must select of the whole table to find the current rows: the deciding columns of every row. */
Selection *resolve_selection(const TableSettings *settings);

/* `view` is of that scope, and `keys` its stream from key_stream_writer. A key that repeats with nothing to
 * order its rows, or that is NULL, is the result's `problem`. */
CurrentRows *resolve_current(const View *view, Content *keys, const Cancel *cancel, GError **error);

/* A result that has only a problem, if the view has one or the settings don't fit its columns; else NULL. */
CurrentRows *resolve_refusal(const View *view);
