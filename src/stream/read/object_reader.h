/* Reading a table's objects under its settings: with the names that a headerless object borrows, the types
 * that are fixed, and bad rows set aside. Errors name the object. */
#pragma once

#include "schema/profile.h"
#include "schema/query.h"
#include "schema/read_spec.h"
#include "stream/read/coercion.h"
#include "stream/resources.h"

typedef struct {
    const TableObject *entry;
    uint64_t slice_bytes; /* 0 for the whole object */
    size_t slice;
    const Borrowed *borrowed; /* if it is settled already; else NULL */
    const Schema *lent;       /* otherwise: names for it if it has none, and is as wide. May be NULL */
    const Query *query;       /* if not NULL, what it doesn't need may be left unread */
    bool every_row;           /* even those that statistics show not to match it */
    bool keep_download;       /* it may well be read again */
    bool numbers;             /* as in ReaderRequest */
    size_t memory;
    bool paced; /* by a user, who may pause for ever; so it holds nothing that others wait for */
} ObjectPart;

/* Stored bytes in the part. */
uint64_t object_part_size(const ObjectPart *part);

typedef struct {
    Resources *resources;
    const ReadSpec *spec;
    const TableObject *entry;
    const Query *query; /* NULL if every field is read, as when any may make a bad row */
    int *targets;       /* each field's column in the query's shape, once that has been asked */
    Input *input;
    Reader *reader;
    Schema fields; /* the reader's, named as borrowed and typed as fixed */
    Spelling spelling;
    Rejects rejects;
    Coercion coercion; /* if any type is fixed */
    const Cancel *cancel;
    size_t share; /* what it may hold without a loan */
    Loan loan;
    const TableSettings *settings; /* the object's own */
    ReaderOptions options;
    size_t slice;
    bool numbers;
    uint64_t position; /* of the next row of text, in the slice */
    /* uint64_t: of the rows that the format has rejected, and `position` has yet to pass. */
    Buffer rejected_lines;
    Buffer positions;
} ObjectReader;

ObjectReader *object_reader_open(Resources *resources, const ReadSpec *spec, const ObjectPart *part,
                                 const Cancel *cancel, GError **error);
bool object_reader_next(ObjectReader *reader, Batch *batch, GError **error);
void object_reader_close(ObjectReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ObjectReader, object_reader_close)

/* Whether batch_position counts from the start of the object, and not from that of the slice. */
bool object_reader_knows_positions(const ObjectReader *reader);
