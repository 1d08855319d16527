/* Every row gets a number, which is its bit and the end of its rank. The winners' bits are set. */
#include "stream/keyed/resolve.h"

#include "cache/scratch.h"
#include "model/sortkey.h"
#include "schema/key_rules.h"
#include "stream/keyed/bad_keys.h"
#include "stream/keyed/key_stream.h"
#include "stream/keyed/winners.h"
#include "stream/render/assembly.h"
#include "stream/table_check.h"
#include "stream/view_data.h"
#include "table/producers/producer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define NO_ROW UINT64_MAX

typedef struct {
    const View *view;
    const TableSettings *settings; /* with those that a producer implies */
    Content *keys;
    CurrentRows *current;
    KeyRules *rules;
    Winners *winners;
    uint64_t rows;
    GArray *null_keys;  /* rows' numbers, up to one more than max-bad-rows allows */
    uint64_t repeat[2]; /* two rows of one key, whose order is unknown */
    bool has_load;      /* see producer_is_load */
    uint64_t moved;     /* the first update of a key that has no row then */
    uint32_t *lanes;    /* by an object's rank; NULL unless a feed ranks the rows */
    Buffer record, scratch;
    const Cancel *cancel;
} Resolver;

Selection *resolve_selection(const TableSettings *settings)
{
    Selection *selection = selection_new(NULL, "(keys)");
    g_auto(GStrv) names = key_rules_columns(settings);
    g_ptr_array_add(selection->columns, g_strjoinv(",", names));
    selection->superseded = selection->with_deletes = true;
    return selection;
}

static CurrentRows *current_new(const View *view)
{
    CurrentRows *current = g_new(CurrentRows, 1);
    *current = (CurrentRows){.references = 1, .id = view->digest};
    return current;
}

static CurrentRows *resolve_problem(const View *view, const GError *problem)
{
    CurrentRows *current = current_new(view);
    current->problem = g_error_copy(problem);
    return current;
}

CurrentRows *resolve_refusal(const View *view)
{
    const TableProfile *table = &view->data->profiled;
    g_autoptr(GError) problem = NULL;
    /* A table without objects has no columns, and no rows to sort out. */
    if (table_check(table, view->data->resources, view->data->path, &problem) && table->shape->schema.count) {
        G_GNUC_UNUSED g_autoptr(KeyRules) rules =
            key_rules_new(table->spec->settings, &table->shape->schema, &problem);
    }
    return problem ? resolve_problem(view, problem) : NULL;
}

/* Returns the number of bits. An object without rows has no segments. */
static uint64_t number_rows(Resolver *resolver)
{
    const View *view = resolver->view;
    const Stretch *stretch = resolver->keys->stretches, *end = stretch + resolver->keys->count;
    CurrentRows *current = resolver->current;
    size_t bounds = 0;
    for (size_t i = 0; i < view->object_count; i++)
        bounds += slice_rows_count(view, i) + 1;
    current->snapshot = snapshot_ref(view->snapshot);
    current->objects = g_new(CurrentObject, view->object_count + 1);
    current->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    uint64_t *bound = current->bounds = g_new(uint64_t, bounds + 1), next = 0;
    for (size_t i = 0; i < view->object_count; i++) {
        const ProfiledObject *known = &view->data->profiled.objects.items[i];
        CurrentObject *object = &current->objects[current->count++];
        *object = (CurrentObject){known->entry, known->profile->slice_bytes, slice_rows_count(view, i), bound,
                                  .rejects = {known->profile->rejected, .most = UINT64_MAX}};
        if (object->rejects.count)
            buffer_append(&object->rejects.lines, known->profile->rejects.data,
                          known->profile->rejects.length);
        g_hash_table_insert(current->by_key, known->entry->object.key, object);
        *bound++ = next = (next + 7) / 8 * 8;
        for (size_t slice = 0; slice < object->slices; slice++) {
            uint64_t rows =
                stretch < end && stretch->object == i ? key_stream_rows(stretch++->segment.index) : 0;
            resolver->rows += rows;
            *bound++ = next += rows;
        }
    }
    return next;
}

static bool make_bits(Resolver *resolver, uint64_t count, GError **error)
{
    const Resources *resources = resolver->view->data->resources;
    CurrentRows *current = resolver->current;
    size_t size = count / 8 + 1;
    if (size <= resources->memory / 32) {
        current->bits = g_malloc0(size);
        return true;
    }
    uint64_t offset;
    if (!scratch_open(resources->cache, &current->file, error) ||
        !scratch_extend(&current->file, size, &offset, error))
        return fail_in(error, "the list of current rows");
    /* A write to a hole on a full disk would be a signal. */
    int file = current->file.descriptor;
    void *bits = (errno = posix_fallocate(file, (off_t)offset, (off_t)size))
                     ? MAP_FAILED
                     : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    if (bits == MAP_FAILED)
        return fail_errno(error, "cannot keep the list of current rows in the cache (see --cache-dir)");
    current->bits = bits;
    current->mapped_size = size;
    return true;
}

static int compare_names(const void *one, const void *other, void *names)
{
    return sortkey_compare((Buffer *)names + *(const uint32_t *)one,
                           (Buffer *)names + *(const uint32_t *)other);
}

/* The objects' indexes, from the oldest to the latest. Fills in `lanes` and `has_load`. */
static uint32_t *order_objects(Resolver *resolver)
{
    const View *view = resolver->view;
    bool checks = key_rules_are_implied(view->scope.table->settings);
    size_t count = view->object_count;
    g_autofree Buffer *names = g_new0(Buffer, count + 1);
    uint32_t *order = g_new(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const char *key = view->objects[i].entry->object.key;
        producer_append_order(view->snapshot->producer, key, &names[i]);
        order[i] = i;
        resolver->has_load |= checks && producer_is_load(view->snapshot->producer, key);
    }
    qsort_r(order, count, sizeof *order, compare_names, names);
    for (uint32_t rank = 0; rank < count; rank++) {
        if (resolver->lanes)
            memcpy(&resolver->lanes[rank], names[order[rank]].data, LANE_BYTES);
        buffer_clear(&names[order[rank]]);
    }
    return order;
}

static bool add_batch(Resolver *resolver, const Batch *batch, RowOrigin *origin, GError **error)
{
    Buffer *bytes = &resolver->record;
    for (size_t row = 0; row < batch->rows; row++, origin->row++) {
        bytes->length = 0;
        if (key_rules_append_key(resolver->rules, batch, row, bytes)) {
            if (resolver->null_keys->len <= resolver->view->scope.table->settings->max_bad_rows)
                g_array_append_val(resolver->null_keys, origin->row);
            continue;
        }
        size_t key_length = bytes->length;
        key_rules_append_rank(resolver->rules, batch, row, origin, bytes);
        KeyRecord record = {bytes->data,
                            bytes->data + key_length,
                            key_length,
                            bytes->length - key_length,
                            key_rules_is_deleted(resolver->rules, batch, row, &resolver->scratch),
                            resolver->has_load && key_rules_is_update(resolver->rules, batch, row)};
        if (!winners_add(resolver->winners, &record, error))
            return false;
    }
    return true;
}

/* Objects come in their order, so that each change of a feed meets the one before it. */
static bool add_rows(Resolver *resolver, GError **error)
{
    const View *view = resolver->view;
    const Stretch *stretches = resolver->keys->stretches, *end = stretches + resolver->keys->count;
    g_autofree uint32_t *order = order_objects(resolver);
    g_autofree size_t *firsts = g_new0(size_t, view->object_count + 1);
    for (size_t i = resolver->keys->count; i--;)
        firsts[stretches[i].object] = i;
    g_auto(KeyStreamReader) reader = {.content = resolver->keys};
    for (uint32_t rank = 0; rank < view->object_count; rank++) {
        const CurrentObject *object = &resolver->current->objects[order[rank]];
        uint32_t rank_bytes = GUINT32_TO_BE(rank);
        for (const Stretch *stretch = stretches + firsts[order[rank]];
             stretch < end && stretch->object == order[rank]; stretch++) {
            RowOrigin origin = {{(char *)&rank_bytes, sizeof rank_bytes, 0},
                                object->entry->object.mtime,
                                object->bounds[stretch->slice]};
            reader.offset = stretch->start;
            reader.end = stretch->start + stretch->segment.length;
            for (Batch batch = {.rows = 1}; batch.rows;)
                if (!key_stream_next(&reader, view->schema.count, &batch, resolver->cancel, error) ||
                    !add_batch(resolver, &batch, &origin, error))
                    return false;
        }
    }
    return true;
}

static uint64_t row_of(const KeyRecord *record)
{
    uint64_t row;
    memcpy(&row, record->rank + record->rank_length - sizeof row, sizeof row);
    return GUINT64_FROM_BE(row);
}

static void mark_winner(void *data, const KeyRecord *winner)
{
    Resolver *resolver = data;
    uint64_t row = row_of(winner);
    if (!winner->deleted)
        resolver->current->bits[row / 8] |= (uint8_t)(1U << row % 8);
}

static void note_repeat(Resolver *resolver, const KeyRecord *one, const KeyRecord *other)
{
    uint64_t *repeat = resolver->repeat, first = row_of(one), second = row_of(other);
    if (MAX(first, second) < repeat[1]) {
        repeat[0] = MIN(first, second);
        repeat[1] = MAX(first, second);
    }
}

static uint32_t lane_of(const Resolver *resolver, const KeyRecord *record)
{
    uint32_t object;
    memcpy(&object, record->rank + record->rank_length - sizeof(uint64_t) - sizeof object, sizeof object);
    return resolver->lanes[GUINT32_FROM_BE(object)];
}

static void check_sequence(void *data, const KeyRecord *before, const KeyRecord *record)
{
    Resolver *resolver = data;
    if (record->update && (!before || before->deleted))
        resolver->moved = MIN(resolver->moved, row_of(record));
    if (before && (!resolver->lanes || lane_of(resolver, before) != lane_of(resolver, record)))
        note_repeat(resolver, before, record);
}

static bool find_winners(Resolver *resolver, GError **error)
{
    Resources *resources = resolver->view->data->resources;
    /* The rest of the budget is for readers, which a segment that isn't cached may need. */
    size_t memory = resources->memory / 4;
    if (!budget_reserve(&resources->budget, memory, resolver->cancel, error))
        return false;
    resolver->winners = winners_new(&(WinnersOptions){
        .memory = memory * 3 / 4,
        .cache = resources->cache,
        .records = resolver->rows,
        .bytes = content_size(resolver->keys) + 16 * resolver->rows,
        .data = resolver,
        .won = mark_winner,
        .met = resolver->lanes || !resolver->settings->latest_by ? check_sequence : NULL,
    });
    bool done = add_rows(resolver, error) && winners_finish(resolver->winners, resolver->cancel, error);
    g_clear_pointer(&resolver->winners, winners_free);
    budget_release(&resources->budget, memory);
    return done;
}

static void count_current(CurrentRows *current)
{
    g_auto(Buffer) all = {0};
    digest_add(&all, &current->id);
    for (CurrentObject *object = current->objects; object < current->objects + current->count; object++) {
        size_t start = object->bounds[0] / 8, end = (object->bounds[object->slices] + 7) / 8;
        for (size_t i = start; i < end; i++)
            object->rows += (uint64_t)__builtin_popcount(current->bits[i]);
        object->digest = digest_of(&(Buffer){(char *)current->bits + start, end - start, 0});
        digest_add(&all, &object->digest);
    }
    current->id = digest_of(&all);
}

static bool resolve(Resolver *resolver, GError **error)
{
    const View *view = resolver->view;
    if (!make_bits(resolver, number_rows(resolver), error))
        return false;
    if (resolver->rows && (!(resolver->rules = key_rules_new(resolver->settings, &view->schema, error)) ||
                           !find_winners(resolver, error)))
        return false;
    count_current(resolver->current);
    return bad_keys_reject(view, resolver->current, resolver->null_keys, resolver->cancel, error) &&
           (resolver->repeat[1] == NO_ROW ||
            bad_keys_refuse_repeat(view, resolver->current, resolver->repeat, resolver->cancel, error)) &&
           (resolver->moved == NO_ROW ||
            bad_keys_refuse_moved(view, resolver->current, resolver->moved, resolver->cancel, error));
}

CurrentRows *resolve_current(const View *view, Content *keys, const Cancel *cancel, GError **error)
{
    g_autoptr(CurrentRows) current = current_new(view);
    g_autoptr(GArray) null_keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    bool in_lanes = producer_ranks(view->snapshot->producer, view->scope.table->settings->latest_by);
    g_autofree uint32_t *lanes = in_lanes ? g_new(uint32_t, view->object_count + 1) : NULL;
    Resolver resolver = {view,
                         view->data->profiled.spec->settings,
                         keys,
                         current,
                         .lanes = lanes,
                         .null_keys = null_keys,
                         .repeat = {NO_ROW, NO_ROW},
                         .moved = NO_ROW,
                         .cancel = cancel};
    g_autoptr(GError) failure = NULL;
    bool done = resolve(&resolver, &failure);
    g_clear_pointer(&resolver.rules, key_rules_free);
    buffer_clear(&resolver.record);
    buffer_clear(&resolver.scratch);
    if (done)
        return g_steal_pointer(&current);
    if (error_is_content(failure))
        return resolve_problem(view, failure);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}
