/* Knowing an input again after a restart: as the very file or pipe, or as another that repeats its bytes. */
#pragma once

#include "base/cancel.h"
#include "write/ingest/journal.h"

/* Fewer bytes may be the same by chance, as a banner or a heartbeat is. */
#define RESUME_LEAST_REPEAT KIB

bool resume_mark_input(int input, InputMark *mark, GError **error);

/* Whether the journal was filled from this very input. If so, a regular file is moved past what was read. */
bool resume_input(const Journal *journal, int input, const InputMark *mark);

/* Whether the input of a journal that isn't `mark`'s may yet be given to a later run. */
bool resume_is_expected(const Journal *journal, const InputMark *mark);

/* Copies the start of a file or pipe, and leaves it there. Waits for a pipe's first byte, and then a few
 * seconds for as many as would show that it repeats an input of `length` bytes. */
void resume_peek(int input, uint64_t length, Buffer *opening, const Cancel *stop);

/* Whether the journal's input began with what resume_peek found. The journal must be freshly cut. */
bool resume_opens_alike(const Journal *journal, const Buffer *opening);

/* Reads as much as the journal has, and tells whether it is the same. If not, a regular file is moved back.
 */
bool resume_skip(const Journal *journal, int input, const Cancel *stop);
