/* A group is a chain of blocks in the file, and a last block in memory. A block is a link to the next,
 * then records: the key's length and two flags, the rank's length, the key, and the rank. Half the
 * memory is for blocks, and half for settling one group; a group too large for that is dealt again. */
#include "stream/keyed/winners.h"

#include "base/limits.h"
#include "base/wire.h"
#include "cache/scratch.h"

#include <unistd.h>

#define GROUP_BYTES (2 * MIB) /* so that its table stays in the CPU's cache */
#define LEAST_BLOCK (8 * KIB)
#define RECORD_COST 32 /* in a table, beside its bytes */
#define MOST_LEVELS 4
#define UPDATE_BIT 2

typedef struct {
    uint64_t offset, length; /* 0 long: none */
} Link;

typedef struct {
    Buffer block;
    Link first, last; /* of its blocks in the file */
    uint64_t records, bytes;
} Group;

struct Winners {
    WinnersOptions options;
    unsigned level; /* how often its records have been dealt before */
    uint64_t seed;
    Group *groups;
    size_t group_count, block_size;
    PackFile file; /* zero until it is needed */
};

typedef struct {
    char *record; /* in the arena; NULL in a free slot */
    uint32_t hash, room;
} Slot;

typedef struct {
    const Winners *winners;
    Slot *slots;
    size_t capacity, count;
    Arena arena;
} KeyTable;

static uint64_t mix(uint64_t one, uint64_t other)
{
    unsigned __int128 product =
        (unsigned __int128)(one ^ 0x9e3779b97f4a7c15U) * (other ^ 0xd1b54a32d192ed03U);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t hash_key(const Winners *winners, const KeyRecord *record)
{
    uint64_t hash = winners->seed;
    for (size_t done = 0; done < record->key_length; done += 8) {
        uint64_t word = 0;
        memcpy(&word, record->key + done, MIN(8, record->key_length - done));
        hash = mix(hash, word ^ winners->seed);
    }
    return mix(hash, record->key_length);
}

static void put_record(Buffer *out, const KeyRecord *record)
{
    wire_put_number(out, record->key_length << 2 | (record->update ? UPDATE_BIT : 0) | record->deleted);
    wire_put_number(out, record->rank_length);
    buffer_append(out, record->key, record->key_length);
    buffer_append(out, record->rank, record->rank_length);
}

/* Returns its end. */
static const char *get_record(const char *start, KeyRecord *record)
{
    Wire wire = {start, start + 20, false};
    uint64_t first = wire_number(&wire), rank_length = wire_number(&wire);
    *record =
        (KeyRecord){wire.at, wire.at + (first >> 2), first >> 2, rank_length, first & 1, first & UPDATE_BIT};
    return record->rank + rank_length;
}

static uint64_t table_cost(uint64_t records, uint64_t bytes)
{
    return bytes + records * RECORD_COST;
}

Winners *winners_new(const WinnersOptions *options)
{
    size_t most = MAX(options->memory / 2 / LEAST_BLOCK, 2);
    size_t count = CLAMP(table_cost(options->records, options->bytes) / GROUP_BYTES, 1, most);
    Winners *winners = g_new(Winners, 1);
    *winners = (Winners){.options = *options,
                         .seed = (uint64_t)g_random_int() << 32 | g_random_int(),
                         .groups = g_new0(Group, count),
                         .group_count = count,
                         .block_size = MAX(options->memory / 2 / count, 2 * sizeof(Link))};
    return winners;
}

void winners_free(Winners *winners)
{
    for (size_t i = 0; i < winners->group_count; i++)
        buffer_clear(&winners->groups[i].block);
    g_free(winners->groups);
    pack_file_close(&winners->file);
    g_free(winners);
}

static bool spill_block(Winners *winners, Group *group, GError **error)
{
    const Buffer *block = &group->block;
    Link link = {.length = block->length};
    if (!(winners->file.pack || scratch_open(winners->options.cache, &winners->file, error)) ||
        !scratch_extend(&winners->file, block->length, &link.offset, error))
        return fail_in(error, "the keys that don't fit --memory");
    if (!pack_file_write(&winners->file, block->data, block->length, link.offset) ||
        (group->last.length && !pack_file_write(&winners->file, &link, sizeof link, group->last.offset)))
        return fail_errno(error, "cannot write the keys to the cache (see --cache-dir)");
    group->first = group->last.length ? group->first : link;
    group->last = link;
    group->block.length = 0;
    /* One long record doesn't keep its room. */
    if (block->capacity > 2 * winners->block_size)
        buffer_clear(&group->block);
    return true;
}

bool winners_add(Winners *winners, const KeyRecord *record, GError **error)
{
    Group *group = &winners->groups[(hash_key(winners, record) >> 32) * winners->group_count >> 32];
    size_t bytes = record->key_length + record->rank_length;
    if (group->block.length && group->block.length + bytes + 20 > winners->block_size &&
        !spill_block(winners, group, error))
        return false;
    if (!group->block.length)
        buffer_append(&group->block, &(Link){0}, sizeof(Link));
    put_record(&group->block, record);
    group->records++;
    group->bytes += bytes;
    return true;
}

typedef bool (*TakeRecord)(void *data, const KeyRecord *record, const char *start, GError **error);

static bool take_block(const Buffer *block, TakeRecord take, void *data, GError **error)
{
    for (size_t at = sizeof(Link); at < block->length;) {
        KeyRecord record;
        const char *start = block->data + at;
        at = (size_t)(get_record(start, &record) - block->data);
        if (!take(data, &record, start, error))
            return false;
    }
    return true;
}

/* Takes the records in the order in which they were added, and uses the group up. */
static bool drain_group(const Winners *winners, Group *group, TakeRecord take, void *data,
                        const Cancel *cancel, GError **error)
{
    g_auto(Buffer) last = group->block, block = {0};
    group->block = (Buffer){0};
    for (Link link = group->first; link.length; memcpy(&link, block.data, sizeof link)) {
        block.length = 0;
        if (pread(winners->file.descriptor, buffer_reserve(&block, link.length), link.length,
                  (off_t)link.offset) != (ssize_t)link.length)
            return fail_errno(error, "cannot read the keys back from the cache");
        block.length = link.length;
        if (!take_block(&block, take, data, error) || !cancel_check(cancel, error))
            return false;
    }
    return take_block(&last, take, data, error) && cancel_check(cancel, error);
}

static Slot *find_slot(const KeyTable *table, uint32_t hash, const KeyRecord *record, KeyRecord *held)
{
    for (size_t i = hash;; i++) {
        Slot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->record)
            return slot;
        if (slot->hash != hash || !record)
            continue;
        get_record(slot->record, held);
        if (held->key_length == record->key_length && memcmp(held->key, record->key, held->key_length) == 0)
            return slot;
    }
}

static void resize(KeyTable *table, size_t capacity)
{
    g_autofree Slot *old = table->slots;
    size_t old_capacity = table->capacity;
    table->slots = g_new0(Slot, capacity);
    table->capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].record)
            *find_slot(table, old[i].hash, NULL, NULL) = old[i];
}

static bool enter_record(void *data, const KeyRecord *record, const char *start, G_GNUC_UNUSED GError **error)
{
    KeyTable *table = data;
    const WinnersOptions *options = &table->winners->options;
    if (4 * table->count >= 3 * table->capacity)
        resize(table, 2 * table->capacity);
    uint32_t hash = (uint32_t)hash_key(table->winners, record);
    KeyRecord held = {0};
    Slot *slot = find_slot(table, hash, record, &held);
    size_t size = (size_t)(record->rank + record->rank_length - start);
    if (options->met)
        options->met(options->data, slot->record ? &held : NULL, record);
    if (!slot->record || memcmp(record->rank, held.rank, MIN(record->rank_length, held.rank_length)) >= 0) {
        table->count += !slot->record;
        if (size > slot->room)
            *slot = (Slot){arena_copy(&table->arena, start, size), hash, (uint32_t)size};
        else
            memcpy(slot->record, start, size);
    }
    return true;
}

static bool settle_group(Winners *winners, Group *group, const Cancel *cancel, GError **error)
{
    KeyTable table = {.winners = winners};
    resize(&table, (size_t)2 << g_bit_storage(MIN(group->records, GROUP_BYTES / RECORD_COST)));
    bool done = drain_group(winners, group, enter_record, &table, cancel, error);
    for (size_t i = 0; done && i < table.capacity; i++)
        if (table.slots[i].record) {
            KeyRecord winner;
            get_record(table.slots[i].record, &winner);
            winners->options.won(winners->options.data, &winner);
        }
    g_free(table.slots);
    arena_clear(&table.arena);
    return done;
}

static bool deal_record(void *winners, const KeyRecord *record, G_GNUC_UNUSED const char *start,
                        GError **error)
{
    return winners_add(winners, record, error);
}

static bool deal_again(Winners *winners, Group *group, const Cancel *cancel, GError **error)
{
    /* The next level needs the memory of this one's blocks. */
    for (Group *other = group + 1; other < winners->groups + winners->group_count; other++) {
        if (other->block.length && !spill_block(winners, other, error))
            return false;
        buffer_clear(&other->block);
    }
    WinnersOptions options = winners->options;
    options.records = group->records;
    options.bytes = group->bytes;
    g_autoptr(Winners) inner = winners_new(&options);
    /* A group that didn't shrink is mostly one key, which takes no room in a table. */
    inner->level =
        winners->level && 2 * group->records > winners->options.records ? MOST_LEVELS : winners->level + 1;
    return drain_group(winners, group, deal_record, inner, cancel, error) &&
           winners_finish(inner, cancel, error);
}

bool winners_finish(Winners *winners, const Cancel *cancel, GError **error)
{
    for (Group *group = winners->groups; group < winners->groups + winners->group_count; group++) {
        bool fits =
            table_cost(group->records, group->bytes) <= MAX(winners->options.memory / 2, 2 * GROUP_BYTES);
        if (!(fits || winners->level >= MOST_LEVELS ? settle_group : deal_again)(winners, group, cancel,
                                                                                 error))
            return false;
    }
    return true;
}
