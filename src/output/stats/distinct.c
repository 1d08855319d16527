/* An open-addressed table of counts by 64-bit hash, with a HyperLogLog beside it once it has overflowed. */
#include "output/stats/distinct.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>

#define FIRST_SLOTS 16
#define ENCODED_INEXACT 256 /* values that are worth storing once some have been dropped */

static uint64_t mix(uint64_t one, uint64_t other)
{
    Uint128 product = (Uint128)one * other;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Cached summaries hold these hashes, so a change here needs a new PROFILE_GENERATION. */
static uint64_t hash_of(const char *key, size_t length)
{
    uint64_t hash = mix(length + 1, 0x9e3779b97f4a7c15U), word;
    for (; length >= sizeof word; key += sizeof word, length -= sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = mix(hash ^ word, 0xbf58476d1ce4e5b9U) + 0x2545f4914f6cdd1dU;
    }
    word = 0;
    memcpy(&word, key, length);
    hash = mix(hash ^ word, 0xbf58476d1ce4e5b9U);
    hash = (hash ^ hash >> 29) * 0x94d049bb133111ebU;
    return mix(hash ^ hash >> 32, 0x9e3779b97f4a7c15U);
}

void distinct_clear(DistinctValues *values)
{
    g_free(values->slots);
    g_free(values->registers);
    buffer_clear(&values->texts);
}

static size_t register_count(const DistinctValues *values)
{
    return (size_t)1 << values->register_bits;
}

static void register_hash(DistinctValues *values, uint64_t hash)
{
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << values->register_bits | register_count(values) / 2) + 1);
    uint8_t *own = &values->registers[hash >> (64 - values->register_bits)];
    *own = MAX(*own, rank);
}

static void begin_estimating(DistinctValues *values)
{
    if (values->registers)
        return;
    values->registers = g_malloc0(register_count(values));
    for (size_t i = 0; i < values->slot_count; i++)
        if (values->slots[i].count)
            register_hash(values, values->slots[i].hash);
}

static CountedValue *find_slot(const DistinctValues *values, uint64_t hash)
{
    size_t mask = values->slot_count - 1, index = hash & mask;
    while (values->slots[index].count && values->slots[index].hash != hash)
        index = (index + 1) & mask;
    return &values->slots[index];
}

/* Keeps the values that may occur more often than the threshold. */
static void rebuild(DistinctValues *values, size_t slot_count)
{
    g_autofree CountedValue *old = values->slots;
    g_auto(Buffer) old_texts = values->texts;
    size_t old_count = values->slot_count;
    values->slots = g_new0(CountedValue, slot_count);
    values->slot_count = slot_count;
    values->texts = (Buffer){0};
    values->used = 0;
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i].count || old[i].count + old[i].missed <= values->threshold)
            continue;
        CountedValue *slot = find_slot(values, old[i].hash);
        *slot = old[i];
        slot->offset = (uint32_t)values->texts.length;
        buffer_append(&values->texts, old_texts.data + old[i].offset, old[i].length);
        values->used++;
    }
}

static int compare_descending(const void *one, const void *other)
{
    uint64_t first = *(const uint64_t *)one, second = *(const uint64_t *)other;
    return (first < second) - (first > second);
}

/* Drops the rarest values, so that at most `most` are left. */
static void keep_commonest(DistinctValues *values, size_t most)
{
    if (values->used <= most)
        return;
    begin_estimating(values);
    /* Most values of a column that overflows have been seen once, and needn't be sorted. */
    uint64_t once = values->threshold + 1;
    g_autofree uint64_t *bounds = g_new(uint64_t, values->used);
    size_t count = 0;
    for (size_t i = 0; i < values->slot_count; i++)
        if (values->slots[i].count && values->slots[i].count + values->slots[i].missed > once)
            bounds[count++] = values->slots[i].count + values->slots[i].missed;
    if (count > most)
        qsort(bounds, count, sizeof *bounds, compare_descending);
    values->threshold = count > most ? bounds[most] : once;
    /* A merge may have made the table larger than its capacity needs. */
    rebuild(values, MIN(values->slot_count, (size_t)2 << g_bit_storage(values->capacity)));
}

/* `value` has no offset yet, and its `missed` doesn't include this table's. */
static void add_counted(DistinctValues *values, CountedValue value, const char *text, uint64_t missed_here)
{
    if (values->registers)
        register_hash(values, value.hash);
    if (2 * values->used >= values->slot_count)
        rebuild(values, MAX(2 * values->slot_count, FIRST_SLOTS));
    CountedValue *slot = find_slot(values, value.hash);
    if (slot->count) {
        slot->count += value.count;
        slot->missed += value.missed;
        return;
    }
    *slot = value;
    slot->missed += missed_here;
    slot->offset = (uint32_t)values->texts.length;
    buffer_append(&values->texts, text, value.length);
    values->used++;
}

static void keep_within_capacity(DistinctValues *values)
{
    if (values->used > values->capacity)
        keep_commonest(values, values->capacity / 2);
}

void distinct_add(DistinctValues *values, const char *key, size_t key_length, const char *text, size_t length,
                  uint64_t count)
{
    size_t kept = text_cut(text, length, DISTINCT_TEXT_MAX);
    CountedValue value = {hash_of(key, key_length), count, .length = (uint16_t)kept, .cut = kept < length};
    add_counted(values, value, text, values->threshold);
    keep_within_capacity(values);
}

/* Most are empty in a small object, so each run of those that aren't is stored with the gap before it. */
static void encode_registers(const DistinctValues *values, Buffer *out)
{
    size_t count = values->registers ? register_count(values) : 0;
    for (size_t done = 0, start = 0; start < count; start++) {
        if (!values->registers[start])
            continue;
        size_t length = strnlen((const char *)values->registers + start, count - start);
        wire_put_bytes(out, values->registers + start, length);
        wire_put_number(out, start - done);
        done = start += length;
    }
    wire_put_bytes(out, "", 0);
}

static void merge_registers(DistinctValues *values, Wire *wire)
{
    size_t at = 0, length;
    for (const char *run; (run = wire_bytes(wire, &length)) && length;) {
        begin_estimating(values);
        at += wire_number(wire);
        for (size_t i = 0; i < length && at < register_count(values); i++, at++)
            values->registers[at] = MAX(values->registers[at], (uint8_t)run[i]);
    }
}

void distinct_encode(DistinctValues *values, Buffer *out)
{
    if (values->registers)
        keep_commonest(values, ENCODED_INEXACT);
    wire_put_number(out, values->threshold);
    encode_registers(values, out);
    wire_put_number(out, values->used);
    for (const CountedValue *value = values->slots;
         values->used && value < values->slots + values->slot_count; value++) {
        if (!value->count)
            continue;
        wire_put_number(out, value->hash);
        wire_put_number(out, value->count);
        wire_put_number(out, value->missed << 1 | value->cut);
        wire_put_bytes(out, values->texts.data + value->offset, value->length);
    }
}

void distinct_merge(DistinctValues *values, Wire *wire)
{
    uint64_t own_threshold = values->threshold, threshold = wire_number(wire);
    size_t length;
    merge_registers(values, wire);
    /* The other side may have dropped any of these. That is taken back below for those that it has. */
    for (size_t i = 0; threshold && i < values->slot_count; i++)
        values->slots[i].missed += values->slots[i].count ? threshold : 0;
    for (size_t left = wire_count(wire); left && !wire->broken; left--) {
        CountedValue value = {.hash = wire_number(wire)};
        value.count = wire_number(wire);
        uint64_t missed = wire_number(wire);
        const char *text = wire_bytes(wire, &length);
        value.missed = (missed >> 1) - threshold;
        value.cut = missed & 1;
        value.length = (uint16_t)MIN(length, DISTINCT_TEXT_MAX);
        if (value.count)
            add_counted(values, value, text, own_threshold + threshold);
    }
    values->threshold += threshold;
    keep_within_capacity(values);
}

uint64_t distinct_count(const DistinctValues *values)
{
    if (!values->registers)
        return values->used;
    double sum = 0, empty = 0, count = (double)register_count(values);
    for (size_t i = 0; i < register_count(values); i++) {
        sum += ldexp(1, -values->registers[i]);
        empty += !values->registers[i];
    }
    double estimate = 0.7213 / (1 + 1.079 / count) * count * count / sum;
    /* The share of empty registers says more while there are few values. */
    if (estimate < 3 * count && empty > 0)
        estimate = count * log(count / empty);
    return (uint64_t)llround(estimate);
}

static int compare_commonest(const void *one, const void *other, void *texts)
{
    const CountedValue *first = one, *second = other;
    int order = compare_descending(&first->count, &second->count);
    if (!order)
        order = memcmp((char *)texts + first->offset, (char *)texts + second->offset,
                       MIN(first->length, second->length));
    return order ? order : first->length - second->length;
}

GArray *distinct_commonest(const DistinctValues *values, size_t most)
{
    GArray *commonest = g_array_new(FALSE, FALSE, sizeof(CountedValue));
    for (size_t i = 0; i < values->slot_count; i++)
        if (values->slots[i].count > values->threshold)
            g_array_append_val(commonest, values->slots[i]);
    g_array_sort_with_data(commonest, compare_commonest, values->texts.data);
    return g_array_set_size(commonest, (guint)MIN(commonest->len, most));
}
