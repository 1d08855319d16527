/* Finding out as much about one snapshot as is asked for, and bringing the table's columns up to date. */
#pragma once

#include "stream/scan.h"

typedef struct {
    const Scope *scope;       /* of the snapshot */
    const char *checked;      /* the partition path within which every row must be read; NULL for none */
    Speculation *speculation; /* may be NULL */
} StudyRequest;

typedef struct {
    Reading *reading;
    Subjects subjects;
    Shape *shape;
    char *stored; /* the columns, as the catalog now has them */
    bool exact;   /* the shape rests on all of these objects */
} Study;

/* Broken objects don't fail it; they have their problem. Objects that differ in format do. */
bool study_run(Engine *engine, Snapshot *snapshot, const StudyRequest *request, Study *study,
               const Cancel *cancel, GError **error);
void study_clear(Study *study);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Study, study_clear)

/* A table with more objects than this starts from a sample, as does one past --scan-limit. */
#define STUDY_MOST_OBJECTS 10000

/* What Columns.basis is for this listing of a whole table. */
Digest study_basis(const Reading *reading);
