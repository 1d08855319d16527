/* Looking past a partition's view, at the rest of its table. */
#pragma once

#include "stream/view.h"

/* The whole table's objects, listed anew. */
Snapshot *listing_of_table(const View *view, GError **error);
