/* A hash table with open addressing, which grows with its entries so that a wide table costs little. */
#include "output/parquet/dictionary.h"

#include "base/lanes.h"
#include "base/limits.h"
#include "base/number.h"

#define MOST_ENTRIES 4096
#define FULL UINT16_MAX
#define MOST_BYTES (256 * KIB)
#define MOST_PROBES 64 /* so that values which collide cost only their dictionary */
#define SLOTS_PER_ENTRY 8
#define STEP (2 * (size_t)LANES)
#define ODD_WORD 0x9e3779b97f4a7c15U

typedef struct DictionaryEntry {
    uint64_t hash;
    uint32_t start, size; /* in `plain` */
} Entry;

static inline size_t first_slot(const Dictionary *dictionary, uint64_t hash)
{
    return hash >> 48 & dictionary->mask;
}

static void grow(Dictionary *dictionary)
{
    size_t slots = dictionary->slots ? 2 * (dictionary->mask + 1) : 16;
    g_free(dictionary->slots);
    dictionary->slots = g_new0(uint16_t, slots);
    dictionary->entries = g_renew(Entry, dictionary->entries, slots / SLOTS_PER_ENTRY);
    dictionary->mask = slots - 1;
    for (size_t i = 0; i < dictionary->count; i++) {
        size_t slot = first_slot(dictionary, dictionary->entries[i].hash);
        while (dictionary->slots[slot])
            slot = (slot + 1) & dictionary->mask;
        dictionary->slots[slot] = (uint16_t)(i + 1);
    }
}

/* Its PLAIN form is `head` and then `rest`. */
static uint16_t insert(Dictionary *dictionary, size_t slot, uint64_t hash, int64_t head, size_t head_size,
                       const char *rest, size_t rest_size)
{
    size_t start = dictionary->plain.length, code = dictionary->count;
    if (code == MOST_ENTRIES || start + rest_size > MOST_BYTES)
        return FULL;
    buffer_append(&dictionary->plain, &head, head_size);
    buffer_append(&dictionary->plain, rest, rest_size);
    dictionary->entries[code] = (Entry){hash, (uint32_t)start, (uint32_t)(head_size + rest_size)};
    dictionary->slots[slot] = (uint16_t)++dictionary->count;
    if (dictionary->count * SLOTS_PER_ENTRY > dictionary->mask && dictionary->count < MOST_ENTRIES)
        grow(dictionary);
    return (uint16_t)code;
}

/* STEP bytes, with zeros in place of those past `length`. */
static inline void load_step(const char *text, size_t length, uint64_t words[4])
{
    static const char ones_then_zeros[2 * STEP] = {[0 ... STEP - 1] = -1};
    const char *mask = ones_then_zeros + STEP - MIN(length, STEP);
    Lanes halves[] = {lanes_load(text) & lanes_load(mask),
                      lanes_load(text + LANES) & lanes_load(mask + LANES)};
    memcpy(words, halves, STEP);
}

static inline uint64_t fold(uint64_t one, uint64_t other)
{
    Uint128 product = (Uint128)(one ^ ODD_WORD) * (other ^ 0xc2b2ae3d27d4eb4fU);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_text(const char *text, size_t length)
{
    uint64_t hash = length, words[4];
    size_t done = 0;
    do {
        load_step(text + done, length - done, words);
        hash = fold(words[0] + hash, words[1]) + fold(words[3], words[2]);
    } while ((done += STEP) < length);
    return hash * ODD_WORD;
}

static inline bool same_text(const char *one, const char *other, size_t length)
{
    if (length > STEP)
        return memcmp(one, other, length) == 0;
    uint64_t equal = lanes_bits((Lanes)(lanes_load(one) == lanes_load(other))) |
                     lanes_bits((Lanes)(lanes_load(one + LANES) == lanes_load(other + LANES))) << LANES;
    return !(~equal & (((uint64_t)1 << length) - 1));
}

static inline uint16_t add_text(Dictionary *dictionary, uint64_t hash, const char *text, uint32_t length)
{
    size_t slot = first_slot(dictionary, hash);
    for (size_t left = MOST_PROBES; left; left--, slot = (slot + 1) & dictionary->mask) {
        uint16_t code = dictionary->slots[slot];
        if (!code--)
            return insert(dictionary, slot, hash, length, sizeof length, text, length);
        const Entry *entry = &dictionary->entries[code];
        if (entry->hash == hash && entry->size == sizeof length + length &&
            same_text(dictionary->plain.data + entry->start + sizeof length, text, length))
            return code;
    }
    return FULL;
}

static uint16_t learn_place(Dictionary *dictionary, const Cell *cell, size_t place)
{
    uint16_t code = add_text(dictionary, hash_text(cell->data, cell->length), cell->data, cell->length);
    Buffer *known = &dictionary->known;
    size_t size = (place + 1) * sizeof code;
    if (size > known->length) {
        memset(buffer_reserve(known, size - known->length), 0, size - known->length);
        known->length = size;
    }
    if (place && code != FULL)
        ((uint16_t *)known->data)[place] = code + 1;
    return code;
}

/* Each entry of another dictionary is looked up only once. */
static size_t add_places(Dictionary *dictionary, const Cell *cells, size_t count, uint16_t *codes)
{
    for (size_t i = 0; i < count; i++) {
        size_t place = cells[i].flags >> CELL_PLACE_SHIFT;
        const uint16_t *known = (uint16_t *)dictionary->known.data;
        if (G_LIKELY(place < dictionary->known.length / sizeof *known && known[place]))
            codes[i] = known[place] - 1;
        else if ((codes[i] = learn_place(dictionary, &cells[i], place)) == FULL)
            return i;
    }
    return count;
}

/* 1 if all are the same, as in a partition's column. */
static size_t count_to_look_up(const void *values, size_t count, size_t size)
{
    return memcmp(values, (const char *)values + size, (count - 1) * size) == 0 ? 1 : count;
}

static size_t repeat_first(uint16_t *codes, size_t from, size_t count)
{
    for (; from < count; from++)
        codes[from] = codes[0];
    return count;
}

size_t dictionary_add_texts(Dictionary *dictionary, const Cell *cells, size_t count, uint64_t source,
                            uint16_t *codes)
{
    if (!dictionary->slots)
        grow(dictionary);
    if (source != dictionary->source)
        dictionary->known.length = 0;
    if ((dictionary->source = source))
        return add_places(dictionary, cells, count, codes);
    /* Hashes come first, so that no look-up waits for its own. */
    uint64_t hashes[DICTIONARY_AT_ONCE];
    size_t distinct = count_to_look_up(cells, count, sizeof *cells);
    for (size_t i = 0; i < distinct; i++)
        hashes[i] = hash_text(cells[i].data, cells[i].length);
    for (size_t i = 0; i < distinct; i++)
        if ((codes[i] = add_text(dictionary, hashes[i], cells[i].data, cells[i].length)) == FULL)
            return i;
    return repeat_first(codes, distinct, count);
}

Cell dictionary_text(const Dictionary *dictionary, size_t code)
{
    const Entry *entry = &dictionary->entries[code];
    const char *start = dictionary->plain.data + entry->start;
    return cell_span(start + sizeof(uint32_t), start + entry->size, 0);
}

static inline uint16_t add_integer(Dictionary *dictionary, int64_t value, size_t width)
{
    uint64_t hash = (uint64_t)value * ODD_WORD; /* no two values share one */
    size_t slot = first_slot(dictionary, hash);
    for (size_t left = MOST_PROBES; left; left--, slot = (slot + 1) & dictionary->mask) {
        uint16_t code = dictionary->slots[slot];
        if (!code--)
            return insert(dictionary, slot, hash, value, width, NULL, 0);
        if (dictionary->entries[code].hash == hash)
            return code;
    }
    return FULL;
}

size_t dictionary_add_integers(Dictionary *dictionary, const int64_t *values, size_t count, size_t width,
                               uint16_t *codes)
{
    if (!dictionary->slots)
        grow(dictionary);
    size_t distinct = count_to_look_up(values, count, sizeof *values);
    for (size_t i = 0; i < distinct; i++)
        if ((codes[i] = add_integer(dictionary, values[i], width)) == FULL)
            return i;
    return repeat_first(codes, distinct, count);
}

void dictionary_expand(const Dictionary *dictionary, const uint16_t *codes, size_t count, Buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        const Entry *entry = &dictionary->entries[codes[i]];
        buffer_commit(out, copy_with_slack(buffer_reserve(out, entry->size),
                                           dictionary->plain.data + entry->start, entry->size));
    }
}

void dictionary_clear(Dictionary *dictionary)
{
    buffer_clear(&dictionary->plain);
    buffer_clear(&dictionary->known);
    g_free(dictionary->entries);
    g_free(dictionary->slots);
    *dictionary = (Dictionary){0};
}
