/* The usual spellings of dates and timestamps, recognized without reading their numbers: 2024-01-31, and
 * 2024-01-31T13:05:00.250Z with a space or T, any fraction, and no zone, Z or +00:00. What these decline,
 * spelled_time may still take. */
#pragma once

#include "base/calendar.h"
#include "base/lanes.h"
#include "model/batch.h"

#define ISO_DATE_LENGTH 10
#define ISO_SECONDS_LENGTH 19

static inline unsigned iso_two_digits(const char *text)
{
    return (unsigned)(text[0] - '0') * 10 + (unsigned)(text[1] - '0');
}

/* Whether the first `length` of 16 bytes are those of a real day, and then of its hour and minute. */
static inline bool iso_starts_well(const char *text, unsigned length)
{
    static const char lowest[LANES] = "1000-00-00 00:00", highest[LANES] = "9999-19-39T29:59";
    unsigned wanted = (1U << length) - 1, month = iso_two_digits(text + 5), day = iso_two_digits(text + 8);
    return (lanes_between(lanes_load(text), lanes_load(lowest), lanes_load(highest)) & wanted) == wanted &&
           (G_LIKELY(month - 1 < 12 && day - 1 < 28) ||
            calendar_valid(iso_two_digits(text) * 100 + iso_two_digits(text + 2), month, day));
}

static inline bool iso_is_date(const Cell *cell)
{
    return cell->length == ISO_DATE_LENGTH && iso_starts_well(cell->data, ISO_DATE_LENGTH);
}

typedef struct {
    unsigned kept; /* bytes up to the last digit that counts */
    bool zoned, canonical;
} IsoTimestamp;

static inline bool iso_read_timestamp(const Cell *cell, IsoTimestamp *stamp)
{
    const char *text = cell->data;
    unsigned length = cell->length, end = ISO_SECONDS_LENGTH;
    if (length < end || !iso_starts_well(text, LANES) || (text[10] != ' ' && text[10] != 'T') ||
        iso_two_digits(text + 11) > 23 || text[16] != ':' || (unsigned)(text[17] - '0') > 5 ||
        (unsigned)(text[18] - '0') > 9)
        return false;
    *stamp = (IsoTimestamp){end, false, text[10] == ' '};
    if (length == end)
        return true;
    if (text[end] == '.') {
        for (end++; end < length && (unsigned)(text[end] - '0') <= 9; end++)
            stamp->kept = text[end] != '0' ? end + 1 : stamp->kept;
        if (end - ISO_SECONDS_LENGTH - 2 > 8)
            return false;
    }
    bool letter = length - end == 1 && text[end] == 'Z';
    stamp->zoned = length > end;
    stamp->canonical &= stamp->kept == end && !letter;
    return !stamp->zoned || letter || (length - end == 6 && memcmp(text + end, "+00:00", 6) == 0);
}
