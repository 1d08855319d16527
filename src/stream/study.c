/* Deciding what to read, reading it, and saving what it showed. */
#include "stream/study.h"

#include "stream/siblings.h"

#define MOST_SAVE_ATTEMPTS 100

typedef struct {
    Engine *engine;
    const StudyRequest *request;
    Study *study;
    Columns *columns;      /* as loaded, but for the header and format, which follow the reading */
    bool whole;            /* the snapshot lists the whole table */
    bool affordable;       /* what is unread is within the scan limit */
    GHashTable *withdrawn; /* see siblings_settle */
    const Cancel *cancel;
} Studying;

void study_clear(Study *study)
{
    g_clear_pointer(&study->shape, shape_free);
    subjects_clear(&study->subjects);
    g_clear_pointer(&study->reading, reading_free);
    g_clear_pointer(&study->stored, g_free);
}

Digest study_basis(const Reading *reading)
{
    g_auto(Buffer) fields = {0};
    digest_add(&fields, &reading->digest);
    digest_add(&fields, &reading->snapshot->digest);
    digest_add_number(&fields, reading->engine->options.scan_limit);
    return digest_of(&fields);
}

/* A table format's metadata has the types, and mostly the number of rows. */
static bool lacks_types(const Study *study, const Subject *subject)
{
    return (subject->entry->rows < 0 || !snapshot_has_log(study->reading->snapshot)) &&
           subject_lacks(subject, WANT_TYPES);
}

static bool listed_are_known(const Study *study)
{
    for (size_t i = 0; i < study->subjects.count; i++)
        if (study->subjects.items[i].problem || lacks_types(study, &study->subjects.items[i]))
            return false;
    return true;
}

static bool all_known(const Study *study)
{
    return study->reading->snapshot->complete && listed_are_known(study);
}

static bool is_everything(const Studying *studying)
{
    return studying->whole && all_known(studying->study);
}

static void choose_wants(Studying *studying)
{
    Study *study = studying->study;
    Subjects *subjects = &study->subjects;
    uint64_t unread_bytes = 0, unread = 0;
    for (size_t i = 0; i < subjects->count; i++)
        if (lacks_types(study, &subjects->items[i])) {
            unread_bytes += subjects->items[i].entry->object.size;
            unread++;
        }
    studying->affordable = study->reading->snapshot->complete && unread <= STUDY_MOST_OBJECTS &&
                           unread_bytes <= studying->engine->options.scan_limit;
    const char *checked = studying->request->checked;
    /* Of a large table, one partition's rows are for a study of its own. */
    if (checked && !studying->affordable && strcmp(checked, studying->request->scope->partition) != 0)
        checked = NULL;
    for (Subject *subject = subjects->items; subject < subjects->items + subjects->count; subject++) {
        if (checked && partition_path_within(subject->entry->partition->path, checked))
            subject->want = WANT_ALL;
        else if (studying->affordable && lacks_types(study, subject))
            subject->want = WANT_TYPES;
    }
    if (!snapshot_has_log(study->reading->snapshot))
        subjects_want_sample(subjects);
}

static bool check_formats(Studying *studying, GError **error)
{
    const Study *study = studying->study;
    const Snapshot *snapshot = study->reading->snapshot;
    if (snapshot_has_log(snapshot)) {
        studying->columns->format = snapshot->format;
        return true;
    }
    Format format = *studying->request->scope->partition ? studying->columns->format : FORMAT_AUTO;
    const TableObject *first = NULL;
    for (size_t i = 0; i < study->subjects.count; i++) {
        const Subject *subject = &study->subjects.items[i];
        /* Nothing but white space is of no format. */
        if (!subject->profile || (!subject->profile->fields.count && !subject->profile->rows))
            continue;
        if (format == FORMAT_AUTO) {
            format = subject->profile->layout.format;
            first = subject->entry;
        } else if (format != subject->profile->layout.format) {
            g_autofree char *one =
                first ? store_url(snapshot->store, &first->object) : g_strdup("the rest of the table");
            g_autofree char *other = store_url(snapshot->store, &subject->entry->object);
            return fail(error, ERROR_UNSUPPORTED,
                        "the objects differ in format: %s is %s, but %s is %s (choose with the include or "
                        "exclude setting)",
                        one, format_name(format), other, format_name(subject->profile->layout.format));
        }
    }
    studying->columns->format = format ? format : studying->columns->format;
    return true;
}

static bool read_subjects(Studying *studying, GPtrArray *chosen, const Shape *guess, GError **error)
{
    Study *study = studying->study;
    ScanRequest request = {.reading = study->reading,
                           .scope = studying->request->scope,
                           .lent = &studying->columns->header,
                           .speculation = studying->request->speculation,
                           .guess = guess};
    if (!scan_subjects(&request, chosen, studying->cancel, error) || !check_formats(studying, error))
        return false;
    g_autoptr(GPtrArray) again = siblings_settle(&study->subjects, study->reading, studying->columns,
                                                 is_everything(studying), studying->withdrawn);
    request = (ScanRequest){study->reading, studying->request->scope, .as_borrowed = true};
    bool done = scan_subjects(&request, again, studying->cancel, error);
    /* A profile that wasn't made again no longer says what its `borrowed` does. */
    for (size_t i = 0; i < again->len; i++) {
        Subject *subject = again->pdata[i];
        const ObjectProfile *profile = subject->profile;
        if (profile && (profile->layout.header == profile->borrowed.headerless ||
                        (profile->borrowed.headerless &&
                         !schema_same_names(&profile->fields, &profile->borrowed.names))))
            subject_set_profile(subject, NULL);
    }
    return done;
}

/* Reads the heads that tell how to cut large objects and, for a stream, what its schema is likely to be. */
static bool read_heads(Studying *studying, bool for_guess, GError **error)
{
    Subjects *subjects = &studying->study->subjects;
    g_autofree Want *wants = g_new(Want, subjects->count + 1);
    for (size_t i = 0; i < subjects->count; i++) {
        Subject *subject = &subjects->items[i];
        wants[i] = subject->want;
        subject->want = subject->want >= WANT_TYPES && subject->entry->object.size > SCAN_SPLIT_ABOVE
                            ? WANT_HEAD
                            : WANT_NOTHING;
    }
    if (for_guess)
        subjects_want_sample(subjects);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (size_t i = 0; i < subjects->count; i++)
        if (subject_lacks(&subjects->items[i], subjects->items[i].want))
            g_ptr_array_add(chosen, &subjects->items[i]);
    bool done = !chosen->len || read_subjects(studying, chosen, NULL, error);
    for (size_t i = 0; i < subjects->count; i++)
        subjects->items[i].want = wants[i];
    return done;
}

static Columns *load_columns(const Studying *studying, const char *stored)
{
    /* A table format says what its columns are, and may drop some. */
    return columns_decode(snapshot_has_log(studying->study->reading->snapshot) ? NULL : stored);
}

static Shape *make_shape(const Studying *studying, const char *stored)
{
    const Study *study = studying->study;
    Columns *columns = load_columns(studying, stored);
    columns->format = studying->columns->format;
    schema_clear(&columns->header);
    columns->header = schema_copy(&studying->columns->header);
    bool everything = is_everything(studying);
    if (studying->whole)
        columns_withdraw(columns, studying->withdrawn, &study->subjects);
    /* A listing that stops at the limits, and shows nothing unknown, doesn't undo a scan. */
    bool still_exact = columns->exact && digest_equal(&columns->reading, &study->reading->digest) &&
                       !study->reading->snapshot->complete && listed_are_known(study);
    columns_update(columns, study->reading, &study->subjects, everything);
    if (!*studying->request->scope->partition) {
        columns->basis = study_basis(study->reading);
        columns->exact = everything || still_exact;
        columns->scanned |= everything;
    }
    return shape_new(columns, study->reading->settings, study->reading->fixed_types);
}

static bool read_wanted(Studying *studying, GError **error)
{
    Study *study = studying->study;
    const Speculation *speculation = studying->request->speculation;
    size_t unread = 0;
    for (size_t i = 0; i < study->subjects.count; i++)
        unread +=
            study->subjects.items[i].want == WANT_ALL && subject_lacks(&study->subjects.items[i], WANT_ALL);
    /* A writer whose bytes depend on exact types would have to do it all again. */
    bool speculate = unread && speculation && speculation->writer->styles[TYPE_STRING];
    bool new_table = !studying->columns->data.columns->len || 2 * unread > study->subjects.count;
    if (!read_heads(studying, speculate && new_table && !snapshot_has_log(study->reading->snapshot), error))
        return false;

    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    bool broken = false;
    for (size_t i = 0; i < study->subjects.count; i++) {
        Subject *subject = &study->subjects.items[i];
        broken |= subject->problem && subject->want == WANT_ALL;
        if (subject_lacks(subject, subject->want))
            g_ptr_array_add(chosen, subject);
    }
    if (broken && !studying->affordable)
        g_ptr_array_set_size(chosen, 0);
    g_autoptr(Shape) guess = speculate && !broken ? make_shape(studying, study->stored) : NULL;
    return read_subjects(studying, chosen, guess, error);
}

/* Footers don't say whether an int64 fits a double, or a column agrees with its partition. */
static bool read_values_if_needed(Studying *studying, GError **error)
{
    Study *study = studying->study;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    uint64_t bytes = 0;
    for (size_t i = 0; study->exact && i < study->subjects.count; i++)
        if (subject_lacks(&study->subjects.items[i], WANT_ALL)) {
            g_ptr_array_add(chosen, &study->subjects.items[i]);
            study->subjects.items[i].want = WANT_ALL;
            bytes += study->subjects.items[i].entry->object.size;
        }
    if (!chosen->len || snapshot_has_log(study->reading->snapshot))
        return true;
    g_autoptr(Shape) shape = make_shape(studying, study->stored);
    if (!columns_need_values(shape->remembered))
        return true;
    if (bytes > studying->engine->options.scan_limit) {
        study->exact = false;
        return true;
    }
    bool done = read_subjects(studying, chosen, NULL, error);
    study->exact = all_known(study);
    return done;
}

static char *describe_change(const Study *study)
{
    g_autoptr(Shape) before =
        shape_new(columns_decode(study->stored), study->reading->settings, study->reading->fixed_types);
    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) changed = g_ptr_array_new_with_free_func(g_free);
    engine_compare_schemas(&before->schema, &study->shape->schema, added, changed);
    if (!added->len && !changed->len)
        return NULL;
    if (!study->stored)
        return g_strdup_printf("found %zu columns", study->shape->schema.count);
    GString *change = g_string_new(NULL);
    for (size_t i = 0; i < added->len; i++)
        g_string_append_printf(change, "%s%s", i ? ", " : "added ", (char *)added->pdata[i]);
    for (size_t i = 0; i < changed->len; i++)
        g_string_append_printf(change, "%s%s", change->len ? "; " : "", (char *)changed->pdata[i]);
    return g_string_free(change, FALSE);
}

/* Another thread or process may have saved since we loaded; then its columns come first. */
static void save_columns(Studying *studying)
{
    Study *study = studying->study;
    const Scope *scope = studying->request->scope;
    bool fleeting = snapshot_has_log(study->reading->snapshot) && (scope->versioned || *scope->partition);
    for (unsigned attempt = 0; attempt < MOST_SAVE_ATTEMPTS; attempt++) {
        g_clear_pointer(&study->shape, shape_free);
        study->shape = make_shape(studying, study->stored);
        g_autofree char *text = columns_encode(study->shape->remembered);
        if (fleeting || g_strcmp0(text, study->stored) == 0)
            return;
        g_autofree char *change = describe_change(study);
        bool saved =
            catalog_save_columns(studying->engine->catalog, scope->table, study->stored, text, change);
        g_free(study->stored);
        study->stored =
            saved ? g_steal_pointer(&text) : catalog_load_columns(studying->engine->catalog, scope->table);
        if (saved)
            return;
    }
}

bool study_run(Engine *engine, Snapshot *snapshot, const StudyRequest *request, Study *study,
               const Cancel *cancel, GError **error)
{
    CatalogTable *table = request->scope->table;
    *study = (Study){.reading = reading_new(engine, snapshot, table->settings),
                     .stored = catalog_load_columns(engine->catalog, table)};
    study->subjects = subjects_load(study->reading, table);
    g_autoptr(GHashTable) withdrawn = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Studying studying = {.engine = engine,
                         .request = request,
                         .study = study,
                         .whole = !*request->scope->partition && snapshot->complete,
                         .withdrawn = withdrawn,
                         .cancel = cancel};
    g_autoptr(Columns) columns = studying.columns = load_columns(&studying, study->stored);
    Digest basis = study_basis(study->reading);
    bool relisted = study->stored && !digest_equal(&columns->basis, &basis);

    choose_wants(&studying);
    bool done = read_wanted(&studying, error);
    study->exact = all_known(study);
    done = done && read_values_if_needed(&studying, error);
    subjects_save(&study->subjects, study->reading, table);
    if (!done || !subjects_check_stems(&study->subjects, study->reading, table, error))
        return false;
    save_columns(&studying);
    if (relisted && studying.whole && !request->scope->versioned)
        catalog_prune_profiles(engine->catalog, table, snapshot);
    return true;
}
