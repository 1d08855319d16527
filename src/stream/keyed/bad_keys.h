/* Rows whose key is NULL or repeats. They are known only by their bits, so their objects are read again for
 * the line and the values. `view` is the one that the keys came from. */
#pragma once

#include "stream/keyed/current.h"
#include "stream/view.h"

/* Adds the rows, an ascending array of uint64_t, to their objects' rejects. Fails at the one that is more
 * than max-bad-rows allows. */
bool bad_keys_reject(const View *view, CurrentRows *current, const GArray *rows, const Cancel *cancel,
                     GError **error);

/* Is false, with an error that names the key and both rows. */
bool bad_keys_refuse_repeat(const View *view, const CurrentRows *current, const uint64_t rows[2],
                            const Cancel *cancel, GError **error);

/* Likewise, for a key that a feed updates while it has no row. */
bool bad_keys_refuse_moved(const View *view, const CurrentRows *current, uint64_t row, const Cancel *cancel,
                           GError **error);
