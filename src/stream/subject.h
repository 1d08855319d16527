/* A snapshot's objects, each with what is known of it so far. */
#pragma once

#include "stream/reading.h"

/* How far an object is to be read. */
typedef enum {
    WANT_NOTHING,
    WANT_HEAD,
    WANT_TYPES, /* its footer if that declares types and counts rows, else all of it */
    WANT_ALL,
} Want;

typedef struct {
    const TableObject *entry;
    Digest version;
    ObjectProfile *profile; /* NULL until it has been read, and if it is broken */
    GError *problem;        /* what is wrong with its content */
    Want want;
    bool unsaved;
} Subject;

typedef struct {
    Subject *items; /* those that aren't skipped, in order */
    size_t count;
} Subjects;

/* With the profiles and problems that are remembered. */
Subjects subjects_load(const Reading *reading, CatalogTable *table);
void subjects_save(Subjects *subjects, const Reading *reading, CatalogTable *table);
void subjects_clear(Subjects *subjects);

/* Fails if those that have been read show unrelated stems side by side. */
bool subjects_check_stems(const Subjects *subjects, const Reading *reading, CatalogTable *table,
                          GError **error);

/* Whether reading it that far would tell anything new. */
bool subject_lacks(const Subject *subject, Want want);

/* Takes over the profile. */
void subject_set_profile(Subject *subject, ObjectProfile *profile);

/* Wants the heads of a few, spread evenly. The choice depends only on the listing. */
void subjects_want_sample(Subjects *subjects);
