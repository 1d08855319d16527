/* Delta's deletion vectors: where the log says one is, and loading it. */
#pragma once

#include "table/logged/files.h"
#include "table/logged/positions.h"

typedef struct {
    char storage; /* 'i': inline; 'u': in a file named by a UUID; 'p': at a path. 0 if there is no vector */
    char *place;
    int64_t offset, size, rows;
} VectorDescriptor;

/* `json` may be NULL. Clear the descriptor even after a failure. */
bool vector_descriptor_parse(const Json *json, VectorDescriptor *vector, GError **error);
void vector_descriptor_clear(VectorDescriptor *vector);
bool vector_descriptor_equal(const VectorDescriptor *one, const VectorDescriptor *other);

/* Fills and seals `positions`. */
bool vector_load(const TableHome *home, const VectorDescriptor *vector, Positions *positions,
                 const Cancel *cancel, GError **error);
