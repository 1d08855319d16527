/* Java's old date classes, and so Hive and older Spark, count days before 15 October 1582 in the Julian
 * calendar. These give the Gregorian day or instant that is written in the same way; later ones are kept. */
#pragma once

#include "base/calendar.h"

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

static inline Instant julian_rebase_instant(Instant instant)
{
    int64_t day = instant.seconds / SECONDS_PER_DAY - (instant.seconds % SECONDS_PER_DAY < 0);
    instant.seconds += (julian_rebase_day(day) - day) * SECONDS_PER_DAY;
    return instant;
}
