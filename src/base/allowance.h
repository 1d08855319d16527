/* How a reader asks for memory when its input swells: a long record, a large page, a large dictionary. */
#pragma once

#include "base/error.h"

typedef struct {
    bool (*ask)(void *data, size_t bytes, GError **error); /* NULL: anything goes */
    void *data;
} Allowance;

/* `bytes` is all that the reader is about to hold. May wait for others, and fails only if cancelled. */
static inline bool allowance_ask(const Allowance *allowance, size_t bytes, GError **error)
{
    return !allowance->ask || allowance->ask(allowance->data, bytes, error);
}
