/* Knowing an input again after a restart. */
#pragma once

#include "write/ingest/journal.h"

bool resume_mark_input(int input, InputMark *mark, GError **error);

/* Whether the journal was filled from this input. If so, a regular file is moved past what has been read. */
bool resume_input(const Journal *journal, int input, const InputMark *mark);

/* Whether the input of a journal that isn't `mark`'s may yet be given to a later run. */
bool resume_is_expected(const Journal *journal, const InputMark *mark);
