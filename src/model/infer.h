/* From values to the narrowest type that holds them all. */
#pragma once

#include "model/value.h"

/* Adds a column of text as written. Once it is plain that the column is a string, only lengths are taken. */
void infer_add_text(ValueProfile *profile, const Column *column, size_t rows, const Spelling *spelling);

/* Adds what a declared type promises, and then any canonical values of it. */
void infer_add_type(ValueProfile *profile, const Type *type);
void infer_add_declared(ValueProfile *profile, TypeKind kind, const Column *column, size_t rows);

void infer_merge(ValueProfile *profile, const ValueProfile *other);

static inline bool infer_has_values(const ValueProfile *profile)
{
    return profile->seen & ~(uint64_t)VALUE_NULL && profile->longest;
}

typedef struct {
    Type type;         /* nested types are SHAPE_ANY */
    Spelling spelling; /* the one given, with what the values settle */
    const char *doubt; /* static text: why values that look typed are strings, and the setting that decides */
} Inference;

Inference infer_type(const ValueProfile *profile, const Spelling *spelling);

/* How one object is read, given what its column settled and what the settings say. */
Spelling infer_object_spelling(const Spelling *column, const Spelling *settings, bool comma_decimals);

/* Whether every value is already the canonical text of that type, and within its bounds. */
bool infer_is_canonical(const ValueProfile *profile, const Type *type, const Spelling *spelling);
