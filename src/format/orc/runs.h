/* ORC's run-length encodings of bytes, booleans and integers. A stream holds only one kind. */
#pragma once

#include "format/orc/stream.h"

#define ORC_LONGEST_RUN 512

typedef struct {
    OrcStream stream;
    bool version2; /* of integers */
    /* The run that was decoded last, and the part of it that is still to be read. */
    union OrcRun {
        uint64_t integers[ORC_LONGEST_RUN];
        uint8_t bytes[ORC_LONGEST_RUN * sizeof(uint64_t)];
    } * run;
    size_t next, count;
} OrcRuns;

void orc_runs_clear(OrcRuns *runs);

/* Each reads exactly `count` values. A boolean is 0 or 1. */
bool orc_read_bytes(OrcRuns *runs, uint8_t *out, size_t count, GError **error);
bool orc_read_booleans(OrcRuns *runs, uint8_t *out, size_t count, GError **error);
bool orc_read_unsigned(OrcRuns *runs, int64_t *out, size_t count, GError **error);
bool orc_read_signed(OrcRuns *runs, int64_t *out, size_t count, GError **error);

/* Fails if more than `padding` values were left unread, and makes ready for another stream. */
bool orc_runs_finish(OrcRuns *runs, size_t padding, GError **error);
