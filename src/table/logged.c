/* The table of table formats. */
#include "table/logged.h"

#include "table/delta/delta.h"
#include "table/iceberg/iceberg.h"

/* A Delta table may also publish Iceberg metadata, which lags behind its log. */
const LoggedFormat *const logged_formats[] = {&delta_format, &iceberg_format, NULL};
