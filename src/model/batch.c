/* The text of constant cells. */
#include "model/batch.h"

const char cell_no_text[BUFFER_SLACK] = "";
const char cell_boolean_text[2][8 + BUFFER_SLACK] = {"false", "true"};
