/* The list of files. */
#include "sql/sql.h"

const SqlFile sql_files[] = {
    {0},
};
