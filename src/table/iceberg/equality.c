/* One hash table for any number of delete files: each key has the latest sequence number that deletes it. */
#include "table/iceberg/equality.h"

#include "table/logged/column.h"

/* A key is this header, unaligned, and then its text. */
typedef struct __attribute__((packed)) {
    int64_t sequence;
    size_t length;
} EqualityKey;

struct Equalities {
    GArray *keys;
    GHashTable *deleted; /* a set of EqualityKey, which lie in the arena */
    Arena arena;
    int64_t latest;
};

static guint key_hash(const void *data)
{
    const EqualityKey *key = data;
    const uint8_t *text = (const uint8_t *)(key + 1);
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < key->length; i++)
        hash = (hash ^ text[i]) * 16777619U;
    return hash;
}

static gboolean key_equal(const void *one, const void *other)
{
    const EqualityKey *a = one, *b = other;
    return a->length == b->length && memcmp(a + 1, b + 1, a->length) == 0;
}

Equalities *equalities_new(GArray *keys)
{
    Equalities *equalities = g_new(Equalities, 1);
    *equalities = (Equalities){.keys = g_array_ref(keys), .deleted = g_hash_table_new(key_hash, key_equal)};
    return equalities;
}

void equalities_free(void *data)
{
    Equalities *equalities = data;
    g_array_unref(equalities->keys);
    g_hash_table_unref(equalities->deleted);
    arena_clear(&equalities->arena);
    g_free(equalities);
}

bool equalities_has_keys(const Equalities *equalities, const GArray *keys)
{
    return keys->len == equalities->keys->len &&
           memcmp(keys->data, equalities->keys->data, keys->len * sizeof(size_t)) == 0;
}

static EqualityKey *make_key(const Equalities *equalities, const Batch *batch, size_t row, Buffer *room)
{
    room->length = 0;
    buffer_append(room, &(EqualityKey){0}, sizeof(EqualityKey));
    for (size_t i = 0; i < equalities->keys->len; i++)
        column_append_key(room,
                          column_cell(&batch->columns[g_array_index(equalities->keys, size_t, i)], row));
    EqualityKey *key = (EqualityKey *)room->data;
    key->length = room->length - sizeof(EqualityKey);
    return key;
}

size_t equalities_add(Equalities *equalities, const Batch *batch, int64_t sequence)
{
    g_auto(Buffer) room = {0};
    size_t size = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        EqualityKey *key = g_hash_table_lookup(equalities->deleted, make_key(equalities, batch, row, &room));
        if (!key) {
            key = (EqualityKey *)arena_copy(&equalities->arena, room.data, room.length);
            g_hash_table_add(equalities->deleted, key);
            size += room.length + 3 * sizeof(void *);
        }
        key->sequence = MAX(key->sequence, sequence);
    }
    equalities->latest = MAX(equalities->latest, sequence);
    return size;
}

void equalities_mark(const Equalities *equalities, const Batch *batch, int64_t sequence, bool *dead)
{
    g_auto(Buffer) room = {0};
    for (size_t row = 0; equalities->latest > sequence && row < batch->rows; row++) {
        const EqualityKey *key =
            g_hash_table_lookup(equalities->deleted, make_key(equalities, batch, row, &room));
        dead[row] |= key && key->sequence > sequence;
    }
}
