/* Dates and times, in the proleptic Gregorian calendar, to and from their canonical text:
 * 2024-01-31, 13:05:00.25, 2024-01-31 13:05:00.25 and the same with +00:00.
 * Formatters write no NUL, may scribble on all of the CALENDAR_TEXT_MAX bytes at `out`, and return the end.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define CALENDAR_TEXT_MAX 64
#define SECONDS_PER_DAY 86400
#define MICROS_PER_SECOND 1000000
#define NANOS_PER_SECOND 1000000000

typedef struct {
    int64_t seconds; /* since 1970-01-01 00:00:00 */
    uint32_t nanos;
} Instant;

int64_t calendar_days(int64_t year, unsigned month, unsigned day); /* since 1970-01-01 */
bool calendar_valid(int64_t year, unsigned month, unsigned day);

/* `count` units since the epoch, of which `per_second` (1, 1000, 10^6 or 10^9) make a second. */
static inline Instant calendar_instant(int64_t count, int64_t per_second)
{
    int64_t rest = count % per_second;
    return (Instant){count / per_second - (rest < 0),
                     (uint32_t)((rest < 0 ? rest + per_second : rest) * (NANOS_PER_SECOND / per_second))};
}

/* calendar_instant for units of 3, 6 or 9 decimals. Dividing by a constant is several times quicker. */
static inline Instant calendar_scaled_instant(int64_t count, unsigned decimals)
{
    return decimals == 6   ? calendar_instant(count, MICROS_PER_SECOND)
           : decimals == 3 ? calendar_instant(count, 1000)
                           : calendar_instant(count, NANOS_PER_SECOND);
}

char *calendar_format_date(char *out, int32_t days);
char *calendar_format_time(char *out, Instant since_midnight); /* up to 24:00:00 */
char *calendar_format_timestamp(char *out, Instant instant, bool utc);

/* Canonical text only. A timestamp may be a bare date, and may end in +00:00. */
bool calendar_parse_date(const char *text, size_t length, int32_t *days);
bool calendar_parse_time(const char *text, size_t length, Instant *since_midnight);
bool calendar_parse_timestamp(const char *text, size_t length, Instant *instant);

/* A zone by name (Asia/Shanghai, UTC) or offset (+08:00). */
GTimeZone *calendar_zone(const char *name, GError **error);

/* How many seconds clocks in `zone` were ahead of UTC. */
int32_t calendar_zone_offset(GTimeZone *zone, int64_t utc);

/* The instant at which clocks in `zone` showed `wall` seconds; of two such, the earlier. */
int64_t calendar_wall_to_utc(GTimeZone *zone, int64_t wall);
