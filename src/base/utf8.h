/* Validating long runs of UTF-8 with vector instructions. */
#pragma once

#include <stddef.h>

/* The same answer as text_valid_prefix, which is its portable twin. Reads nothing past the end. */
size_t utf8_valid_prefix(const char *data, size_t length);
