/* Dates and times to and from text, against the C library. */
#include "base/calendar.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static char text[CALENDAR_TEXT_MAX + 1];

static const char *ended(char *end)
{
    *end = '\0';
    return text;
}

static void check_second(int64_t seconds)
{
    struct tm parts;
    char wanted[CALENDAR_TEXT_MAX];
    gmtime_r(&(time_t){seconds}, &parts);
    int year = parts.tm_year + 1900;
    g_snprintf(wanted, sizeof wanted, "%s%04d-%02d-%02d %02d:%02d:%02d", year < 0 ? "-" : "", abs(year),
               parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
    g_assert_cmpstr(ended(calendar_format_timestamp(text, (Instant){seconds, 0}, false)), ==, wanted);
    Instant back;
    g_assert_true(calendar_parse_timestamp(text, strlen(text), &back) && back.seconds == seconds &&
                  !back.nanos);
}

static void every_day_of_some_centuries(void)
{
    static const int spans[][2] = {{-2, 2}, {1895, 2105}, {9998, 10002}};
    for (size_t i = 0; i < G_N_ELEMENTS(spans); i++)
        for (int64_t day = calendar_days(spans[i][0], 1, 1); day < calendar_days(spans[i][1], 1, 1); day++)
            check_second(day * SECONDS_PER_DAY + llabs(day) % SECONDS_PER_DAY);
}

static void far_years(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < 20000; i++)
        check_second((int64_t)((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> (10 + i % 20));
    int32_t days;
    g_assert_cmpstr(ended(calendar_format_date(text, INT32_MIN)), ==, "-5877641-06-23");
    g_assert_cmpstr(ended(calendar_format_date(text, INT32_MAX)), ==, "5881580-07-11");
    g_assert_true(calendar_parse_date(text, strlen(text), &days) && days == INT32_MAX);
    g_assert_false(calendar_parse_date("5881580-07-12", 13, &days));
}

static void fractions_have_no_trailing_zeros(void)
{
    g_assert_cmpstr(ended(calendar_format_time(text, (Instant){47100, 250000000})), ==, "13:05:00.25");
    g_assert_cmpstr(ended(calendar_format_time(text, (Instant){0, 1})), ==, "00:00:00.000000001");
    g_assert_cmpstr(ended(calendar_format_time(text, (Instant){0, 100000000})), ==, "00:00:00.1");
    g_assert_cmpstr(ended(calendar_format_timestamp(text, calendar_instant(-1, 1000), true)), ==,
                    "1969-12-31 23:59:59.999+00:00");
    Instant back;
    g_assert_true(calendar_parse_timestamp(text, strlen(text), &back));
    g_assert_true(back.seconds == -1 && back.nanos == 999000000);
}

static void impossible_times_are_refused(void)
{
    static const char *const bad[] = {"2023-02-29",
                                      "1900-02-29",
                                      "2024-13-01",
                                      "2024-01-00",
                                      "2024-1-1",
                                      "2024-01-01 24:00:01",
                                      "2024-01-01 00:60:00",
                                      "2024-01-01 00:00:00.",
                                      "2024-01-01 00:00:00.1234567890"};
    Instant instant;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(calendar_parse_timestamp(bad[i], strlen(bad[i]), &instant));
}

static void wall_clocks_around_a_change(void)
{
    g_autoptr(GTimeZone) zone = calendar_zone("Europe/Berlin", NULL);
    const int64_t day = calendar_days(2024, 10, 27) * SECONDS_PER_DAY, hour = 3600;
    g_assert_cmpint(calendar_wall_to_utc(zone, day + 2 * hour), ==, day); /* shown twice */
    g_assert_cmpint(calendar_wall_to_utc(zone, day + 3 * hour), ==, day + 2 * hour);
    g_assert_null(calendar_zone("No/Such_Zone", NULL));
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/calendar/every-day-of-some-centuries", every_day_of_some_centuries);
    g_test_add_func("/calendar/far-years", far_years);
    g_test_add_func("/calendar/fractions-have-no-trailing-zeros", fractions_have_no_trailing_zeros);
    g_test_add_func("/calendar/impossible-times-are-refused", impossible_times_are_refused);
    g_test_add_func("/calendar/wall-clocks-around-a-change", wall_clocks_around_a_change);
    return g_test_run();
}
