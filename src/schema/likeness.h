/* Finding the objects that tell nothing new of their table.
 *
 * Neighbouring objects mostly have one form: the same fields, header, format and settings. In a run of those,
 * an object is typical if each of its fields has a profile that this field has had earlier in the run. What
 * merges profiles may pass over it, and so takes time for the variety of a table and not for its size. */
#pragma once

#include "schema/profiled.h"
#include "schema/read_spec.h"

/* Sets each object's `likeness`. One that was typical is not looked at again, unless those before it that
 * aren't typical have changed. The first two objects of a run are never typical, so what they share has been
 * seen twice. */
void likeness_mark(ProfiledObjects *objects, const ReadSpec *spec);
