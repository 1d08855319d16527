/* Apache Iceberg tables, of format versions 1 to 3. */
#pragma once

#include "table/logged.h"

extern const LoggedFormat iceberg_format;
