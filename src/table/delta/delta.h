/* Delta Lake tables. */
#pragma once

#include "table/logged.h"

extern const LoggedFormat delta_format;
