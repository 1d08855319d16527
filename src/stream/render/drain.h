/* One worker's way from batches to segments in the cache. */
#pragma once

#include "stream/resources.h"
#include "table/snapshot.h"

typedef struct {
    Job *job;
    const Schema *schema;
    const WriterClass *class; /* the job's writer, or its staging one */
    Writer *writer;           /* while a segment is under way */
    Buffer pending;
    Spool spool;
} Drain;

Drain *drains_new(Job *job, const Schema *schema, unsigned count);
void drains_free(Drain *drains, unsigned count);

/* Starts a segment of an object's rows or, for NULL, of joined ones. */
void drain_begin(Drain *drain, const TableObject *object);

/* Fails when the stream gets too large. */
bool drain_write(Drain *drain, const Batch *batch, GError **error);
bool drain_finish(Drain *drain, Segment *segment, GError **error);

/* Forgets the segment under way, if there is one. */
void drain_discard(Drain *drain);

/* What a segment adds to its job's rendered bytes: nothing if it holds staged rows, which no stream shows. */
uint64_t drain_counted_length(const Segment *segment);
