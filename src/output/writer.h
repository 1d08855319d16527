/* Turning batches into the bytes of one output format.
 *
 * A file is a header, any number of segments, and a footer. Each segment is made by its own Writer, on its
 * own thread, without knowing where it will lie. Batches have exactly the schema's columns, all in canonical
 * text. The same batches must always give the same bytes. */
#pragma once

#include "model/batch.h"
#include "model/type.h"

typedef struct Writer Writer;

typedef struct {
    uint64_t offset, length; /* in the file */
    GBytes *index;           /* what its writer's finish left for the footer; NULL if nothing */
} WrittenSegment;

typedef struct WriterClass {
    const char *file_name;
    uint8_t generation; /* raise it when the same rows give other bytes, so that segments are made again */
    /* Kinds with equal numbers here, other than 0, are written alike, so a segment survives a change from one
     * to the other. */
    uint8_t styles[TYPE_KIND_COUNT];
    /* Optional, for a writer without styles: the widest type whose values it writes as it does this one's. */
    Type (*widest)(Type type);
    bool takes_numbers;   /* see model/numbers.h; a column's are of its own kind */
    bool names_in_rows;   /* whether segments depend on the columns' names */
    size_t column_memory; /* that an open writer takes for each column, if that is much */
    size_t group_memory;  /* that it takes at most for the rows that it holds back, likewise */
    void (*header)(const Schema *schema, Buffer *out);                              /* optional */
    Writer *(*open)(const Schema *schema);                                          /* borrows the schema */
    bool (*write)(Writer *writer, const Batch *batch, Buffer *out, GError **error); /* appends */
    void (*finish)(Writer *writer, Buffer *out, Buffer *index);                     /* optional */
    void (*close)(Writer *writer);
    /* Optional. */
    void (*footer)(const Schema *schema, const WrittenSegment *segments, size_t count, Buffer *out);
    /* Optional: its open, write, finish and close take small objects, as in parquet/staging.h. */
    const struct WriterClass *staging;
} WriterClass;

extern const WriterClass csv_writer, jsonl_writer, tsv_writer, parquet_writer;
