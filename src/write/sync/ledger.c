/* Reading and writing the ledger. An object's `details` are its key, its partition's path, its version and
 * its profile: keys needn't be UTF-8, so the column `object` is only for people. */
#include "write/sync/ledger.h"

#include "base/calendar.h"
#include "base/cjson.h"
#include "base/number.h"
#include "base/wire.h"
#include "model/value.h"
#include "schema/profile_wire.h"

/* The columns of read_table, and of read_objects. */
enum {
    TABLE_FORMAT,
    TABLE_SOURCE,
    TABLE_ROWS,
    TABLE_RUN,
    TABLE_KEY,
    TABLE_RANKING,
    TABLE_COLUMNS,
    TABLE_PROVISIONAL
};
enum { ENTRY_ID, ENTRY_SIZE, ENTRY_ROWS, ENTRY_KEPT, ENTRY_READING, ENTRY_DETAILS };

static const Field entry_fields[] = {
    {OBJECT_ID_COLUMN, .type.kind = TYPE_INT64}, {"size", .type.kind = TYPE_INT64},
    {"row_count", .type.kind = TYPE_INT64},      {"kept", .type.kind = TYPE_BOOLEAN},
    {"reading", .type.kind = TYPE_BINARY},       {"details", .type.kind = TYPE_BINARY},
    {"target_table", .type.kind = TYPE_STRING},  {"object", .type.kind = TYPE_STRING},
    {"synced_at", .type.kind = TYPE_TIMESTAMP},
};

typedef struct {
    SyncLedger *ledger;
    GArray *profiles; /* ProfiledObject */
    ProfileDecoder decoder;
    Arena bytes;
} LedgerLoad;

/* A profile that is damaged, or from another release, is left out, and its object is read again. */
static void take_profile(LedgerLoad *load, const Wire *wire, SyncEntry *entry)
{
    ProfiledObject object = {0};
    size_t length = (size_t)(wire->end - wire->at);
    if (entry->kept || length < sizeof(Digest))
        return;
    memcpy(&object.version, wire->at, sizeof(Digest));
    object.profile = profile_decode(&load->decoder, wire->at + sizeof(Digest), length - sizeof(Digest));
    if (!object.profile)
        return;
    entry->object.details = digest_mix(object.version, &object.profile->checksum);
    g_array_append_val(load->profiles, object);
}

static int64_t number_in(const Cell *cell)
{
    int64_t number;
    return number_parse_int(cell->data, cell->length, &number) ? number : 0;
}

static bool take_entry(void *data, const Cell *row, GError **error)
{
    LedgerLoad *load = data;
    arena_reset(&load->bytes);
    Cell reading = value_binary_bytes(&row[ENTRY_READING], &load->bytes);
    Cell details = value_binary_bytes(&row[ENTRY_DETAILS], &load->bytes);
    Wire wire = {details.data, details.data + details.length, false};
    const char *key = wire_text(&wire), *partition = wire_text(&wire);
    SyncEntry entry = {
        .object = {g_string_chunk_insert(load->ledger->texts, key),
                   .size = (uint64_t)number_in(&row[ENTRY_SIZE])},
        .partition = g_string_chunk_insert_const(load->ledger->texts, partition),
        .id = number_in(&row[ENTRY_ID]),
        .rows = (uint64_t)number_in(&row[ENTRY_ROWS]),
        .stale = reading.length != sizeof(Digest),
        .kept = number_in(&row[ENTRY_KEPT]),
    };
    if (wire.broken)
        return fail(error, ERROR_BAD_DATA,
                    "the row of _lakemount_objects with the id %" G_GINT64_FORMAT
                    " is damaged (delete it, and set load-mode = replace)",
                    entry.id);
    memcpy(&entry.object.reading, reading.data, MIN(reading.length, sizeof(Digest)));
    take_profile(load, &wire, &entry);
    g_array_append_val(load->ledger->entries, entry);
    return true;
}

/* Leaves `row` NULL if there is none. */
static bool read_table_row(SyncTarget *target, bool *exists, char ***row, GError **error)
{
    bool objects = false;
    if (!target_has_table(target, "_lakemount_tables", exists, error) ||
        (*exists && !target_has_table(target, "_lakemount_objects", &objects, error)))
        return false;
    g_autoptr(GPtrArray) rows = *exists ? target_query(target, "read_table", error) : g_ptr_array_new();
    *exists = objects;
    *row = rows && rows->len ? g_strdupv(rows->pdata[0]) : NULL;
    return rows && (!*row || g_ascii_strtoull((*row)[TABLE_FORMAT], NULL, 10) == SYNC_LEDGER_FORMAT ||
                    fail(error, ERROR_UNSUPPORTED,
                         "its ledger has the format %s, and this lakemount knows only %d (upgrade it)",
                         (*row)[TABLE_FORMAT], SYNC_LEDGER_FORMAT));
}

bool sync_ledger_source(SyncTarget *target, char **source, GError **error)
{
    bool exists;
    g_auto(GStrv) row = NULL;
    bool done = read_table_row(target, &exists, &row, error);
    *source = row ? g_strdup(row[TABLE_SOURCE]) : NULL;
    return done;
}

static void take_table_row(SyncLedger *ledger, char *const *row)
{
    ledger->key = g_strdup(row ? row[TABLE_KEY] : "");
    ledger->ranking = g_strdup(row ? row[TABLE_RANKING] : "");
    if (!row)
        return;
    ledger->source = g_strdup(row[TABLE_SOURCE]);
    ledger->rows = g_ascii_strtoull(row[TABLE_ROWS], NULL, 10);
    ledger->provisional = *row[TABLE_PROVISIONAL] == '1' && target_column(ledger->target, OBJECT_ID_COLUMN);
    g_autoptr(cJSON) columns = cJSON_Parse(row[TABLE_COLUMNS]);
    for (const cJSON *column = cJSON_IsObject(columns) ? columns->child : NULL; column; column = column->next)
        g_hash_table_insert(ledger->columns, g_strdup(column->string),
                            g_strdup(cJSON_GetStringValue(column) ?: ""));
}

SyncLedger *sync_ledger_load(SyncTarget *target, GError **error)
{
    g_autoptr(SyncLedger) ledger = g_new(SyncLedger, 1);
    *ledger = (SyncLedger){.target = target,
                           .run = g_uuid_string_random(),
                           .columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                           .entries = g_array_new(FALSE, FALSE, sizeof(SyncEntry)),
                           .texts = g_string_chunk_new(64 * KIB),
                           .profiles.pool = pool_new(),
                           .stale = g_array_new(FALSE, FALSE, sizeof(int64_t))};
    g_auto(GStrv) row = NULL;
    if (!read_table_row(target, &ledger->exists, &row, error))
        return NULL;
    take_table_row(ledger, row);
    ledger->forgotten = !row;
    if (!row || !ledger->exists)
        return g_steal_pointer(&ledger);
    g_autoptr(GArray) profiles = g_array_new(FALSE, FALSE, sizeof(ProfiledObject));
    LedgerLoad load = {ledger, profiles, .decoder.pool = ledger->profiles.pool};
    bool done = target_each_row(target, "read_objects", take_entry, &load, error);
    ledger->profiles.objects.items = g_array_steal(profiles, &ledger->profiles.objects.count);
    profile_decoder_clear(&load.decoder);
    arena_clear(&load.bytes);
    return done ? g_steal_pointer(&ledger) : NULL;
}

void sync_ledger_free(SyncLedger *ledger)
{
    g_free(ledger->source);
    g_free(ledger->run);
    g_free(ledger->key);
    g_free(ledger->ranking);
    g_hash_table_unref(ledger->columns);
    g_array_unref(ledger->entries);
    g_string_chunk_free(ledger->texts);
    profiled_objects_clear(&ledger->profiles.objects);
    pool_unref(ledger->profiles.pool);
    g_array_unref(ledger->stale);
    g_free(ledger);
}

static void write_details(const View *view, size_t index, Buffer *out)
{
    const ProfiledObject *object = view_profiled(view, index);
    out->length = 0;
    wire_put_text(out, object->entry->object.key);
    wire_put_text(out, object->entry->partition->path);
    digest_add(out, &object->version);
    profile_encode(object->profile, out);
}

GArray *sync_ledger_list(const View *view)
{
    GArray *objects = g_array_sized_new(FALSE, FALSE, sizeof(SyncObject), (unsigned)view->object_count);
    g_autofree Digest *readings = view_row_digests(view, NULL);
    for (size_t i = 0; i < view->object_count; i++) {
        const ProfiledObject *profiled = view_profiled(view, i);
        const Object *object = &profiled->entry->object;
        Digest checksum = profile_checksum(profiled->profile);
        g_array_append_vals(
            objects,
            &(SyncObject){object->key, object->size, readings[i], digest_mix(profiled->version, &checksum)},
            1);
    }
    return objects;
}

void sync_ledger_make_stale(SyncLedger *ledger, SyncEntry *entry)
{
    for (size_t i = 0; !entry && i < ledger->entries->len; i++)
        sync_ledger_make_stale(ledger, &g_array_index(ledger->entries, SyncEntry, i));
    if (entry && !entry->stale) {
        entry->stale = true;
        g_array_append_val(ledger->stale, entry->id);
    }
}

void sync_ledger_forget(SyncLedger *ledger)
{
    g_array_set_size(ledger->entries, 0);
    ledger->rows = 0;
    ledger->provisional = false;
    ledger->forgotten = true;
}

bool sync_ledger_create(SyncLedger *ledger, GError **error)
{
    return ledger->exists || (ledger->exists = target_execute(ledger->target, "create_ledger", NULL, error));
}

static bool execute_for_ids(SyncLedger *ledger, const char *statement, GArray *ids, GError **error)
{
    g_autoptr(GPtrArray) conditions = target_id_conditions(ids);
    g_array_set_size(ids, 0);
    return target_execute_where(ledger->target, statement, conditions, NULL, error);
}

bool sync_ledger_save_stale(SyncLedger *ledger, GError **error)
{
    return execute_for_ids(ledger, "mark_stale", ledger->stale, error);
}

static Cell text_cell(Arena *arena, const char *text)
{
    return (Cell){arena_copy(arena, text, strlen(text)), (uint32_t)strlen(text), 0};
}

static Cell number_cell(Arena *arena, int64_t number)
{
    char text[NUMBER_TEXT_MAX + 1];
    *number_format_int(text, number) = '\0';
    return text_cell(arena, text);
}

static bool write_entry(Loader *loader, const char *table, const SyncObject *object, const SyncStep *step,
                        const Buffer *details, Arena *arena, GError **error)
{
    g_autofree char *shown = g_utf8_make_valid(object->key, -1);
    char now[CALENDAR_TEXT_MAX + 1];
    *calendar_format_timestamp(now, (Instant){g_get_real_time() / G_USEC_PER_SEC, 0}, false) = '\0';
    arena_reset(arena);
    const Cell cells[] = {number_cell(arena, step->id),
                          number_cell(arena, (int64_t)object->size),
                          number_cell(arena, (int64_t)step->rows),
                          cell_boolean(false),
                          database_binary_cell(&object->reading, sizeof object->reading, arena),
                          database_binary_cell(details->data, details->length, arena),
                          text_cell(arena, table),
                          text_cell(arena, shown),
                          text_cell(arena, now)};
    Column columns[G_N_ELEMENTS(cells)];
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        columns[i] = (Column){&cells[i], .stride = 1};
    return loader_write(loader, &(Batch){1, G_N_ELEMENTS(cells), .columns = columns}, error);
}

static bool add_entries(SyncTarget *target, const View *view, const GArray *objects, const SyncStep *steps,
                        size_t count, GError **error)
{
    const Schema schema = {(Field *)entry_fields, G_N_ELEMENTS(entry_fields)};
    g_autoptr(Loader) loader =
        loader_open(target->connection, &(LoadRequest){target_fact(target, "ledger"), &schema, false}, error);
    g_auto(Buffer) details = {0};
    g_auto(Arena) arena = {0};
    for (const SyncStep *step = steps; loader && step < steps + count; step++) {
        if (step->action < STEP_REFRESH)
            continue;
        write_details(view, step->object, &details);
        if (!write_entry(loader, target_fact(target, "table"),
                         &g_array_index(objects, SyncObject, step->object), step, &details, &arena, error))
            return false;
    }
    return loader && loader_finish(loader, error);
}

static bool save_table_row(const SyncLedger *ledger, GError **error)
{
    g_autoptr(cJSON) columns = cJSON_CreateObject();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ledger->columns);
    for (void *name, *kind; g_hash_table_iter_next(&iterator, &name, &kind);)
        cJSON_AddStringToObject(columns, name, kind);
    g_autofree char *text = cJSON_PrintUnformatted(columns);
    Facts *facts = ledger->target->facts;
    facts_number(facts, "format", SYNC_LEDGER_FORMAT);
    facts_text(facts, "source", ledger->source);
    facts_number(facts, "row_count", (gint64)ledger->rows);
    facts_text(facts, "run", ledger->run);
    facts_text(facts, "key_columns", ledger->key);
    facts_text(facts, "ranking", ledger->ranking);
    facts_code(facts, "provisional", ledger->provisional ? "true" : "false");
    facts_text(facts, "column_kinds", text);
    return target_execute(ledger->target, "write_table", NULL, error);
}

bool sync_ledger_save(SyncLedger *ledger, const View *view, const GArray *objects, const SyncStep *steps,
                      size_t count, GError **error)
{
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) struck = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (const SyncStep *step = steps; step < steps + count; step++)
        if (step->entry)
            g_array_append_vals(step->action == STEP_KEEP ? kept : struck, &step->entry->id, 1);
    if (ledger->forgotten && !target_execute(ledger->target, "forget_objects", NULL, error))
        return false;
    ledger->forgotten = false;
    return execute_for_ids(ledger, "mark_kept", kept, error) &&
           execute_for_ids(ledger, "strike_objects", struck, error) &&
           add_entries(ledger->target, view, objects, steps, count, error) && save_table_row(ledger, error);
}

void sync_ledger_add(SyncLedger *ledger, const View *view, const GArray *objects, const SyncStep *step)
{
    SyncEntry entry = {
        g_array_index(objects, SyncObject, step->object),
        g_string_chunk_insert_const(ledger->texts, view->objects[step->object].entry->partition->path),
        step->id, .rows = step->rows};
    entry.object.key = g_string_chunk_insert(ledger->texts, entry.object.key);
    g_array_append_val(ledger->entries, entry);
}

bool sync_ledger_resume(SyncLedger *ledger, GError **error)
{
    SyncTarget *target = ledger->target;
    g_autoptr(GPtrArray) rows =
        database_start_transaction(target->connection, target->cancel, error) && target_lock(target, error)
            ? target_query(target, "read_table", error)
            : NULL;
    return rows && ((rows->len && g_str_equal(((char **)rows->pdata[0])[TABLE_RUN], ledger->run)) ||
                    fail(error, ERROR_CHANGED, "another run has synced the table between two commits"));
}
