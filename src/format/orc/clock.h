/* From ORC's stored times to what the writer's clock showed. */
#pragma once

#include "base/calendar.h"

/* 2015-01-01 00:00:00, from which timestamps count in the writer's zone. */
#define ORC_EPOCH 1420070400

/* A writer's time zone, with a memory of its offsets. */
typedef struct OrcClock OrcClock;

/* Takes Java's names for zones. */
OrcClock *orc_clock_new(const char *zone, bool from_java, GError **error);
void orc_clock_free(OrcClock *clock);

/* ORC_EPOCH on this clock, in seconds of UTC. */
int64_t orc_clock_epoch(const OrcClock *clock);

/* How far the clock was ahead of UTC. */
int32_t orc_clock_offset(OrcClock *clock, int64_t utc);
