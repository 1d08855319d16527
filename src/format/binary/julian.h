/* Java's old date classes, and so Hive and older Spark, count days before 15 October 1582 in the Julian
 * calendar. These give the Gregorian day or instant that is written in the same way; later ones are kept. */
#pragma once

#include "base/calendar.h"
#include "format/reader.h"

/* 0001-01-01, which often stands for "no date", as each calendar counts it. */
enum { JULIAN_FIRST_DAY = -719164, GREGORIAN_FIRST_DAY = -719162 };

static inline int64_t julian_rebase_day(int64_t day)
{
    enum { FIRST_GREGORIAN_DAY = -141427, JULIAN_MARCH_OF_YEAR_0 = -719470, FOUR_YEARS = 4 * 365 + 1 };
    if (G_LIKELY(day >= FIRST_GREGORIAN_DAY))
        return day;
    day -= JULIAN_MARCH_OF_YEAR_0;
    int64_t cycle = day / FOUR_YEARS - (day % FOUR_YEARS < 0), rest = day - cycle * FOUR_YEARS;
    int64_t year = MIN(rest / 365, 3);
    return calendar_days(4 * cycle + year, 3, 1) + rest - 365 * year;
}

static inline int64_t julian_day_of(Instant instant)
{
    return instant.seconds / SECONDS_PER_DAY - (instant.seconds % SECONDS_PER_DAY < 0);
}

static inline Instant julian_rebase_instant(Instant instant)
{
    int64_t day = julian_day_of(instant);
    instant.seconds += (julian_rebase_day(day) - day) * SECONDS_PER_DAY;
    return instant;
}

/* Rebases a day if `julian` says so. CHOICE_AUTO is for an object that either kind of writer may have
 * written: a day that the two count differently is then refused, unless it is 0001-01-01 for one of them. */
static inline bool julian_settle_day(Choice julian, int64_t *day, GError **error)
{
    if (G_LIKELY(julian == CHOICE_NO))
        return true;
    int64_t rebased = julian_rebase_day(*day);
    if (julian == CHOICE_YES || *day == JULIAN_FIRST_DAY)
        *day = rebased;
    return *day == rebased || *day == GREGORIAN_FIRST_DAY ||
           fail(error, ERROR_UNSUPPORTED,
                "a date is before 15 October 1582, and the file doesn't say in which calendar (set calendar "
                "to "
                "julian if Spark or Hive before 3.1 wrote it, or to gregorian if Presto, Trino or Hive 3.1 "
                "did)");
}

static inline bool julian_settle_instant(Choice julian, Instant *instant, GError **error)
{
    if (G_LIKELY(julian == CHOICE_NO))
        return true;
    int64_t stored = julian_day_of(*instant), day = stored;
    bool settled = julian_settle_day(julian, &day, error);
    instant->seconds += (day - stored) * SECONDS_PER_DAY;
    return settled;
}
