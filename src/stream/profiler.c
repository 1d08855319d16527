/* The loop that carries out plans, and saving what they showed. */
#include "stream/profiler.h"

#include "schema/likeness.h"
#include "schema/siblings.h"
#include "table/producers/producer.h"

#define MOST_SAVE_ATTEMPTS 100

/* One call of profiler_run. */
typedef struct {
    const Profiler *profiler;
    const ProfileRequest *request;
    TableProfile *result;
    Columns *columns;      /* as loaded, but for the header and format, which follow the reading */
    bool part;             /* the snapshot leaves out other partitions */
    bool whole;            /* the snapshot lists the whole table as it is now */
    GHashTable *withdrawn; /* see siblings_settle */
    PlanObject *objects;   /* one for each of the result's */
    PlanInput input;
    const Cancel *cancel;
} Run;

void table_profile_clear(TableProfile *profile)
{
    g_clear_pointer(&profile->shape, shape_free);
    profiled_objects_clear(&profile->objects);
    g_clear_pointer(&profile->spec, read_spec_free);
    g_clear_pointer(&profile->stored, g_free);
}

Digest profiler_basis(const Profiler *profiler, const ReadSpec *spec)
{
    g_auto(Buffer) fields = {0};
    digest_add(&fields, &spec->digest);
    digest_add(&fields, &spec->snapshot->digest);
    digest_add_number(&fields, profiler->resources->scan_limit);
    return digest_of(&fields);
}

/* Follows each change to the profiles. */
static void note_progress(Run *run)
{
    likeness_mark(&run->result->objects, run->result->spec);
    for (size_t i = 0; i < run->input.count; i++) {
        const ProfiledObject *object = &run->result->objects.items[i];
        run->objects[i].known = profiled_depth(object);
        /* One that was read, and whose profile was taken away again, is not read in circles. */
        run->objects[i].broken = object->problem || (object->unsaved && !object->profile);
    }
}

static void want_only_heads(Run *run)
{
    run->input.scan_limit = 0;
    for (size_t i = 0; i < run->input.count; i++) {
        ProfiledObject *object = &run->result->objects.items[i];
        if (scope_has_object(run->request->wanted, object->entry)) {
            run->objects[i].wanted = READ_HEAD;
            g_clear_error(&object->problem);
        }
    }
}

static void describe_listing(Run *run)
{
    const ProfileRequest *request = run->request;
    const Snapshot *snapshot = run->result->spec->snapshot;
    const ProfiledObjects *objects = &run->result->objects;
    for (size_t i = 0; i < objects->count; i++) {
        const TableObject *entry = objects->items[i].entry;
        run->objects[i] = (PlanObject){
            .size = entry->object.size,
            .wanted = scope_has_object(request->wanted, entry) ? request->depth : READ_NOTHING,
            .counted = snapshot_has_log(snapshot) && entry->rows >= 0,
        };
    }
    run->input = (PlanInput){
        .objects = run->objects,
        .count = objects->count,
        .complete = snapshot->complete,
        .scan_limit = run->profiler->resources->scan_limit,
        .download_room = cache_capacity(run->profiler->resources->cache) / 4,
        .in_part = *request->wanted->partition || selection_narrows(request->wanted->selection),
        .declared = snapshot_has_log(snapshot),
        .has_columns = run->columns->data.columns->len,
        .renders = request->speculation,
        .wanted_later = request->wanted != request->listed,
    };
    if (request->listed->selection && request->listed->selection->heads_only)
        want_only_heads(run);
    note_progress(run);
}

static bool is_everything(const Run *run)
{
    return run->whole && plan_knows_types(&run->input);
}

static bool check_formats(Run *run, GError **error)
{
    const TableProfile *result = run->result;
    const Snapshot *snapshot = result->spec->snapshot;
    if (snapshot_has_log(snapshot)) {
        run->columns->format = snapshot->format;
        return true;
    }
    Format format = run->part ? run->columns->format : FORMAT_AUTO;
    const TableObject *first = NULL;
    for (size_t i = 0; i < result->objects.count; i++) {
        const ProfiledObject *object = &result->objects.items[i];
        /* Nothing but white space is of no format. */
        if (!object->profile || object->likeness ||
            (!object->profile->fields.count && !object->profile->rows))
            continue;
        if (format == FORMAT_AUTO) {
            format = object->profile->layout.format;
            first = object->entry;
        } else if (format != object->profile->layout.format) {
            g_autofree char *one =
                first ? store_url(snapshot->store, &first->object) : g_strdup("the rest of the table");
            g_autofree char *other = store_url(snapshot->store, &object->entry->object);
            return fail(error, ERROR_UNSUPPORTED,
                        "the objects differ in format: %s is %s, but %s is %s (choose with the include or "
                        "exclude setting)",
                        one, format_name(format), other, format_name(object->profile->layout.format));
        }
    }
    run->columns->format = format ? format : run->columns->format;
    return true;
}

/* Of the rules by which a snapshot's producer names its columns; zero if it leaves that to the objects. */
static Digest producer_naming(const Snapshot *snapshot)
{
    const Producer *producer = snapshot->producer;
    if (!producer || !(producer->depth || producer_rewrites(producer) || *snapshot->implied))
        return (Digest){0};
    g_auto(Buffer) fields = {0};
    digest_add_text(&fields, producer->name);
    for (char **assignment = snapshot->implied; *assignment; assignment++)
        if (g_str_has_prefix(*assignment, "columns=") || g_str_has_prefix(*assignment, "header="))
            digest_add_text(&fields, *assignment);
    return digest_of(&fields);
}

static Columns *load_columns(const Run *run, const char *stored)
{
    /* A table format says what its columns are, and may drop some. */
    const Snapshot *snapshot = run->result->spec->snapshot;
    Columns *columns = columns_decode(snapshot_has_log(snapshot) ? NULL : stored);
    /* What was found before a producer was known, such as column_1, gives way to the producer's names. */
    Digest producer = producer_naming(snapshot);
    if (*run->request->listed->partition || !snapshot->partitions->len ||
        digest_equal(&producer, &columns->producer))
        return columns;
    columns_free(columns);
    columns = columns_new();
    columns->producer = producer;
    return columns;
}

static Shape *make_shape(const Run *run, const char *stored)
{
    const TableProfile *result = run->result;
    Columns *columns = load_columns(run, stored);
    columns->format = run->columns->format;
    schema_clear(&columns->header);
    columns->header = schema_copy(&run->columns->header);
    bool everything = is_everything(run);
    if (run->whole)
        columns_withdraw(columns, run->withdrawn, &result->objects);
    /* A listing that stops at the limits, and shows nothing unknown, doesn't undo a scan. */
    bool still_exact = columns->exact && digest_equal(&columns->reading, &result->spec->digest) &&
                       !result->spec->snapshot->complete && plan_knows_types(&run->input);
    columns_update(columns, result->spec, &result->objects, everything);
    /* A selection leaves unread what the whole table would have read. */
    if (!run->part && (everything || !run->request->listed->selection)) {
        columns->basis = profiler_basis(run->profiler, result->spec);
        columns->exact = everything || still_exact;
        columns->scanned |= everything;
    }
    return shape_new(columns, result->spec->settings, result->spec->fixed_types);
}

/* CSV objects learn from each other whether they have a header, and some must then be read again. */
static bool settle_headers(Run *run, GError **error)
{
    TableProfile *result = run->result;
    g_autoptr(GPtrArray) again =
        siblings_settle(&result->objects, result->spec, run->columns, is_everything(run), run->withdrawn);
    g_autoptr(GArray) reads = g_array_new(FALSE, FALSE, sizeof(PlannedRead));
    for (size_t i = 0; i < again->len; i++) {
        const ProfiledObject *object = again->pdata[i];
        PlannedRead read = {(size_t)(object - result->objects.items), profiled_depth(object)};
        g_array_append_val(reads, read);
    }
    ScanRequest request = {run->profiler->resources, result->spec, run->request->listed, .as_borrowed = true};
    bool done = scan_objects(&request, &result->objects, reads, run->cancel, error);
    /* If the scan stopped early, a profile may still be of the old reading. It is dropped. */
    for (size_t i = 0; i < again->len; i++) {
        ProfiledObject *object = again->pdata[i];
        const ObjectProfile *profile = object->profile;
        if (profile && (profile->layout.header == profile->borrowed.headerless ||
                        (profile->borrowed.headerless &&
                         !schema_same_names(&profile->fields, &profile->borrowed.names))))
            profiled_set_profile(object, NULL);
    }
    note_progress(run);
    return done;
}

static bool carry_out(Run *run, const Plan *plan, GError **error)
{
    TableProfile *result = run->result;
    g_autoptr(Shape) shape = plan->render ? make_shape(run, result->stored) : NULL;
    g_autoptr(GError) misfit = NULL;
    g_autoptr(Query) guess = shape ? query_new(shape, run->request->wanted->selection, &misfit) : NULL;
    ScanRequest request = {.resources = run->profiler->resources,
                           .spec = result->spec,
                           .scope = run->request->listed,
                           .lent = &run->columns->header,
                           .speculation = run->request->speculation,
                           .stop_at_problem = plan->stop_at_problem,
                           .keep_downloads = plan->keep_downloads,
                           .guess = misfit ? NULL : guess};
    if (!scan_objects(&request, &result->objects, plan->reads, run->cancel, error))
        return false;
    note_progress(run);
    return check_formats(run, error) && settle_headers(run, error);
}

/* Footers don't say whether an int64 fits a double, or a column agrees with its partition. */
static bool needs_values(const Run *run)
{
    bool has_footers = false;
    for (size_t i = 0; i < run->input.count; i++)
        has_footers |= run->objects[i].known == READ_TYPES && run->objects[i].wanted < READ_ALL;
    if (!has_footers || run->input.declared || !run->input.complete || !plan_knows_types(&run->input))
        return false;
    g_autoptr(Shape) shape = make_shape(run, run->result->stored);
    return columns_need_values(shape->remembered);
}

/* Sets `ruled_out` under the columns known so far. False if the selection doesn't fit them. */
static bool rule_out(Run *run)
{
    const Selection *selection = run->request->listed->selection;
    g_autoptr(Shape) shape = selection_narrows(selection) ? make_shape(run, run->result->stored) : NULL;
    g_autoptr(GError) misfit = NULL;
    g_autoptr(Query) query = shape ? query_new(shape, selection, &misfit) : NULL;
    for (size_t i = 0; selection && i < run->input.count; i++) {
        const ProfiledObject *object = &run->result->objects.items[i];
        run->objects[i].ruled_out = !selection_has_object(selection, object->entry->object.key) ||
                                    (query && query_rules_out(query, object));
    }
    return !misfit;
}

static bool read_objects(Run *run, GError **error)
{
    for (bool first = true;; first = false) {
        run->input.lacks_columns = !rule_out(run) && !first;
        run->input.needs_values = needs_values(run);
        g_auto(Plan) plan = plan_next(&run->input);
        /* Stored profiles alone can differ in format, or lend each other headers. */
        if (!plan.reads->len && !first) {
            run->result->exact = plan.exact;
            return true;
        }
        if (!carry_out(run, &plan, error))
            return false;
    }
}

static char *describe_change(const TableProfile *result)
{
    g_autoptr(Shape) before =
        shape_new(columns_decode(result->stored), result->spec->settings, result->spec->fixed_types);
    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) changed = g_ptr_array_new_with_free_func(g_free);
    schema_compare(&before->schema, &result->shape->schema, added, changed);
    if (!added->len && !changed->len)
        return NULL;
    if (!result->stored)
        return g_strdup_printf("found %zu columns", result->shape->schema.count);
    GString *change = g_string_new(NULL);
    for (size_t i = 0; i < added->len; i++)
        g_string_append_printf(change, "%s%s", i ? ", " : "added ", (char *)added->pdata[i]);
    for (size_t i = 0; i < changed->len; i++)
        g_string_append_printf(change, "%s%s", change->len ? "; " : "", (char *)changed->pdata[i]);
    return g_string_free(change, FALSE);
}

/* Another thread or process may have saved since we loaded; then its columns come first. */
static void save_columns(Run *run)
{
    TableProfile *result = run->result;
    const Scope *scope = run->request->listed;
    bool fleeting = *scope->snapshot_id ||
                    (snapshot_has_log(result->spec->snapshot) && (scope->versioned || *scope->partition));
    for (unsigned attempt = 0; attempt < MOST_SAVE_ATTEMPTS; attempt++) {
        g_clear_pointer(&result->shape, shape_free);
        result->shape = make_shape(run, result->stored);
        g_autofree char *text = columns_encode(result->shape->remembered);
        if (fleeting || g_strcmp0(text, result->stored) == 0)
            return;
        g_autofree char *change = describe_change(result);
        bool saved = catalog_save_columns(run->profiler->catalog, scope->table, result->stored, text, change);
        g_free(result->stored);
        result->stored =
            saved ? g_steal_pointer(&text) : catalog_load_columns(run->profiler->catalog, scope->table);
        if (saved)
            return;
    }
}

static void drop_ruled_out(Run *run)
{
    ProfiledObjects *objects = &run->result->objects;
    size_t kept = 0;
    for (size_t i = 0; i < objects->count; i++)
        if (run->objects[i].ruled_out)
            profiled_clear(&objects->items[i]);
        else
            objects->items[kept++] = objects->items[i];
    if (kept == objects->count)
        return;
    objects->count = kept;
    objects->items = g_renew(ProfiledObject, objects->items, kept + 1);
    likeness_mark(objects, run->result->spec);
}

static size_t count_profiles(const ProfiledObjects *objects)
{
    size_t count = 0;
    for (size_t i = 0; i < objects->count; i++)
        count += objects->items[i].profile != NULL;
    return count;
}

bool profiler_run(const Profiler *profiler, Snapshot *snapshot, const ProfileRequest *request,
                  TableProfile *result, const Cancel *cancel, GError **error)
{
    CatalogTable *table = request->listed->table;
    *result = (TableProfile){.spec = read_spec_new(snapshot, table->settings),
                             .stored = catalog_scope_columns(profiler->catalog, request->listed)};
    if (request->known) {
        pool_unref(result->spec->pool);
        result->spec->pool = pool_reuse(request->known->pool);
    }
    bool all_live;
    result->objects =
        profile_store_load(profiler->profiles, table, result->spec,
                           request->known ? &request->known->objects : &(ProfiledObjects){0}, &all_live);
    g_autoptr(GHashTable) withdrawn = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree PlanObject *objects = g_new(PlanObject, result->objects.count + 1);
    bool part = *request->listed->partition || snapshot->narrowed;
    Run run = {.profiler = profiler,
               .request = request,
               .result = result,
               .part = part,
               .whole = !part && snapshot->complete && !*request->listed->snapshot_id,
               .withdrawn = withdrawn,
               .objects = objects,
               .cancel = cancel};
    g_autoptr(Columns) columns = run.columns = load_columns(&run, result->stored);
    Digest basis = profiler_basis(profiler, result->spec);
    bool may_have_lost = !all_live && result->stored && !digest_equal(&columns->basis, &basis);

    describe_listing(&run);
    bool done = read_objects(&run, error);
    profile_store_save(profiler->profiles, table, &result->objects);
    if (!done || !profiles_check_stems(&result->objects, result->spec, table, error))
        return false;
    save_columns(&run);
    if (may_have_lost && run.whole && !request->listed->versioned)
        catalog_prune_profiles(profiler->catalog, table, snapshot,
                               request->known ? 0 : count_profiles(&result->objects));
    drop_ruled_out(&run);
    return true;
}
