/* One task for each object or slice; the task that finishes an object puts its profile together. */
#include "stream/scan.h"

#include "base/lock.h"
#include "base/parallel.h"
#include "schema/digests.h"
#include "stream/read/projector.h"
#include "stream/render/drain.h"

#define SLICE_BYTES (16 * MIB)
#define HEAD_BATCHES 2

typedef struct {
    ObjectProfile *profile;
    GError *problem;
    uint64_t first_offset, next_offset;
    bool rendered;
    Segment segment;
} Piece;

typedef struct {
    ProfiledObject *object;
    ReadDepth depth;
    uint64_t slice_bytes;
    size_t count;
    Piece *pieces;
    atomic_size_t unfinished;
} ObjectScan;

typedef struct {
    ObjectScan *scanned;
    size_t slice;
} Task;

typedef struct {
    const ScanRequest *request;
    Job *job;
    Task *tasks;
    Drain *drains; /* one for each worker */
    atomic_bool stopped;
    atomic_bool misguessed; /* so that nothing more that is rendered would be of use */
    pthread_mutex_t lock;   /* guards the pins */
} Scan;

/* One piece while it is being read. */
typedef struct {
    ObjectReader *reader;
    ObjectProfile *profile;
    Projector *projector; /* NULL if it isn't being rendered, or has turned out not to fit */
    Drain *drain;
    Buffer seen;
} Pass;

static bool take_batch(Pass *pass, const Batch *batch, GError **error)
{
    ValueProfile *seen = (ValueProfile *)buffer_reserve(&pass->seen, batch->width * sizeof *seen);
    profile_add_batch(pass->profile, batch, &pass->reader->spelling, pass->reader->entry->partition,
                      pass->reader->spec->pool, seen);
    if (!pass->projector)
        return true;
    Batch shaped;
    g_autoptr(GError) cause = NULL;
    if (projector_run(pass->projector, batch, seen, &shaped, NULL) &&
        (!shaped.rows || drain_write(pass->drain, &shaped, &cause)))
        return true;
    /* A value that the writer can't hold is no fault of the object's, and may fit the real schema. */
    if (cause && !error_is(cause, ERROR_UNSUPPORTED))
        return fail_with(error, &cause);
    g_clear_pointer(&pass->projector, projector_free);
    drain_discard(pass->drain);
    return true;
}

static bool read_rows(Pass *pass, ReadDepth depth, const Cancel *cancel, GError **error)
{
    const Reader *reader = pass->reader->reader;
    ObjectProfile *profile = pass->profile;
    profile->layout = reader->layout;
    profile_add_fields(profile, &pass->reader->fields);
    bool declared = reader->layout.format >= FORMAT_PARQUET;
    if (declared && (depth == READ_HEAD || (depth == READ_TYPES && reader->rows >= 0))) {
        profile->rows = reader->rows;
        return true;
    }
    for (size_t batches = 0; depth != READ_HEAD || batches < HEAD_BATCHES; batches++) {
        Batch batch;
        if (!cancel_check(cancel, error) || !object_reader_next(pass->reader, &batch, error))
            return false;
        profile_add_fields(profile, &pass->reader->fields);
        if (!batch.rows) {
            profile->depth = PROFILE_FULL;
            return true;
        }
        if (!take_batch(pass, &batch, error))
            return false;
    }
    profile->rows = -1;
    return true;
}

static void describe_object(ObjectProfile *profile, ObjectReader *from, const ObjectProfile *earlier)
{
    Reader *reader = from->reader;
    profile->layout = reader->layout;
    profile->layout.quirks |= from->coercion.quirks;
    profile->splittable = reader->splittable;
    profile->notes = g_steal_pointer(&reader->notes);
    profile->rejected = from->rejects.count;
    profile->rejects = from->rejects.lines;
    from->rejects.lines = (Buffer){0};
    if (earlier) {
        profile->first_row = schema_copy(&earlier->first_row);
        profile->borrowed = (Borrowed){earlier->borrowed.headerless, schema_copy(&earlier->borrowed.names)};
    } else if (reader->layout.format == FORMAT_CSV && reader->layout.header) {
        profile->first_row = schema_copy(&reader->schema);
    }
}

static bool read_piece(Scan *scan, const ObjectScan *scanned, const ObjectPart *part, Drain *drain,
                       Piece *piece, const Cancel *cancel, GError **error)
{
    const ScanRequest *request = scan->request;
    g_autoptr(ObjectReader) reader =
        object_reader_open(request->resources, request->spec, part, cancel, error);
    if (!reader)
        return false;
    g_autoptr(ObjectProfile) profile = profile_new();
    Pass pass = {reader, profile, .drain = drain};
    bool renders = request->guess && !scan->misguessed && scanned->depth >= READ_TYPES &&
                   scope_has_object(request->speculation->scope, part->entry);
    if (renders) {
        drain_begin(drain, part->entry);
        pass.projector = projector_new(request->guess, (RowMask){0}, reader, NULL, false, NULL);
    }
    bool done = read_rows(&pass, scanned->depth, cancel, error);
    if (renders && !pass.projector && !request->speculation->writer->styles[TYPE_STRING])
        scan->misguessed = true;
    piece->rendered = done && pass.projector && profile->depth == PROFILE_FULL;
    done = done && (!piece->rendered || drain_finish(drain, &piece->segment, error));
    g_clear_pointer(&pass.projector, projector_free);
    buffer_clear(&pass.seen);
    drain_discard(drain);
    if (!done)
        return false;
    describe_object(profile, reader, request->as_borrowed ? scanned->object->profile : NULL);
    piece->first_offset = reader->reader->first_offset;
    piece->next_offset = reader->reader->next_offset;
    piece->profile = g_steal_pointer(&profile);
    return true;
}

static bool run_piece(Scan *scan, ObjectScan *scanned, size_t slice, Drain *drain, const Cancel *cancel,
                      GError **error)
{
    const ScanRequest *request = scan->request;
    Resources *resources = request->resources;
    ObjectPart part = {.entry = scanned->object->entry,
                       .slice_bytes = scanned->slice_bytes,
                       .slice = slice,
                       .borrowed = request->as_borrowed ? &scanned->object->profile->borrowed : NULL,
                       .lent = request->lent,
                       .numbers = !request->guess || request->speculation->writer->takes_numbers};
    uint64_t size =
        scanned->depth == READ_HEAD ? MIN(object_part_size(&part), INPUT_HEAD) : object_part_size(&part);
    bool footer_only = scanned->depth < READ_ALL && input_head_length(&part.entry->object) < INPUT_HEAD;
    part.keep_download = request->keep_downloads && scanned->depth > READ_HEAD && !footer_only;
    part.memory = resources_task_memory(resources, size);
    size_t memory = request->guess ? resources_writing_memory(resources, size, request->speculation->writer,
                                                              request->guess->schema.count)
                                   : part.memory;
    if (!budget_reserve(&resources->budget, memory, cancel, error))
        return false;
    Piece *piece = &scanned->pieces[slice];
    read_piece(scan, scanned, &part, drain, piece, cancel, &piece->problem);
    budget_release(&resources->budget, memory);
    scan->job->done += size;
    if (!piece->problem || error_is_content(piece->problem) || error_is(piece->problem, ERROR_ARCHIVED))
        return true;
    g_propagate_error(error, g_steal_pointer(&piece->problem));
    return false;
}

static void clear_pieces(ObjectScan *scanned)
{
    for (size_t i = 0; scanned->pieces && i < scanned->count; i++) {
        g_clear_pointer(&scanned->pieces[i].profile, profile_unref);
        g_clear_error(&scanned->pieces[i].problem);
        segment_clear(&scanned->pieces[i].segment);
    }
    g_clear_pointer(&scanned->pieces, g_free);
}

static bool slices_agree(const ObjectScan *scanned)
{
    for (size_t i = 0; i < scanned->count; i++)
        if (scanned->pieces[i].problem ||
            (i && scanned->pieces[i].first_offset != scanned->pieces[i - 1].next_offset))
            return false;
    return true;
}

static void keep_segments(Scan *scan, ObjectScan *scanned)
{
    const ScanRequest *request = scan->request;
    Digest key;
    if (!request->guess ||
        !digests_segment_keys(request->guess, scanned->object, 1, request->speculation->writer, &key))
        return;
    for (size_t i = 0; i < scanned->count; i++) {
        Piece *piece = &scanned->pieces[i];
        if (!piece->rendered)
            continue;
        Digest slice_key = digests_slice_key(&key, i);
        cache_add(request->resources->cache, &slice_key, &piece->segment);
        LOCKED(&scan->lock);
        g_array_append_val(request->speculation->pins, piece->segment);
        piece->segment = (Segment){0};
    }
}

static uint64_t slice_bytes_for(const ScanRequest *request, const ProfiledObject *object)
{
    /* Rejected rows need their line numbers. */
    bool sliced = object->entry->object.size > PLAN_SPLIT_ABOVE && object->profile &&
                  object->profile->splittable && !request->spec->settings->max_bad_rows;
    return sliced ? SLICE_BYTES : 0;
}

static bool finish_object(Scan *scan, ObjectScan *scanned, Drain *drain, const Cancel *cancel, GError **error)
{
    /* A slice may have started inside a quoted field, and only a reading from the top can number lines. */
    if (scanned->count > 1 && !slices_agree(scanned)) {
        for (size_t i = 0; i < scanned->count; i++)
            scan->job->rendered -= drain_counted_length(&scanned->pieces[i].segment);
        clear_pieces(scanned);
        *scanned = (ObjectScan){scanned->object, scanned->depth, .count = 1, .pieces = g_new0(Piece, 1)};
        if (!run_piece(scan, scanned, 0, drain, cancel, error))
            return false;
    }
    ProfiledObject *object = scanned->object;
    profiled_set_profile(object, g_steal_pointer(&scanned->pieces[0].profile));
    if (object->profile) {
        for (size_t i = 1; i < scanned->count; i++)
            profile_append(object->profile, scanned->pieces[i].profile);
        /* A footer says where row groups start, so an object known by that alone can be sliced too. */
        object->profile->slice_bytes = profiled_depth(object) == READ_TYPES
                                           ? slice_bytes_for(scan->request, object)
                                           : scanned->slice_bytes;
        profile_share(object->profile, scan->request->spec->pool);
        keep_segments(scan, scanned);
    } else {
        object->problem = g_steal_pointer(&scanned->pieces[0].problem);
        /* Read as its siblings say, it may fail for their sake; such a failure isn't remembered. */
        object->unsaved = !scan->request->as_borrowed;
        if (scan->request->stop_at_problem)
            scan->stopped = true;
    }
    clear_pieces(scanned);
    return true;
}

static bool run_task(void *data, size_t index, unsigned worker, const Cancel *cancel, GError **error)
{
    Scan *scan = data;
    ObjectScan *scanned = scan->tasks[index].scanned;
    if (scan->stopped)
        return true;
    return run_piece(scan, scanned, scan->tasks[index].slice, &scan->drains[worker], cancel, error) &&
           (--scanned->unfinished || finish_object(scan, scanned, &scan->drains[worker], cancel, error));
}

static ObjectScan cut_object(const ScanRequest *request, ProfiledObject *object, ReadDepth depth)
{
    ObjectScan scanned = {object, depth, depth >= READ_TYPES ? slice_bytes_for(request, object) : 0,
                          .count = 1};
    if (scanned.slice_bytes)
        scanned.count = (object->entry->object.size + SLICE_BYTES - 1) / SLICE_BYTES;
    scanned.pieces = g_new0(Piece, scanned.count);
    scanned.unfinished = scanned.count;
    return scanned;
}

bool scan_objects(const ScanRequest *request, ProfiledObjects *objects, const GArray *reads,
                  const Cancel *cancel, GError **error)
{
    if (!reads->len)
        return true;
    Resources *resources = request->resources;
    g_autofree ObjectScan *all = g_new(ObjectScan, reads->len);
    g_autoptr(GArray) tasks = g_array_sized_new(FALSE, FALSE, sizeof(Task), reads->len);
    uint64_t total = 0;
    for (size_t i = 0; i < reads->len; i++) {
        const PlannedRead *read = &g_array_index(reads, PlannedRead, i);
        all[i] = cut_object(request, &objects->items[read->object], read->depth);
        uint64_t size = all[i].object->entry->object.size;
        total += all[i].depth == READ_HEAD ? MIN(size, INPUT_HEAD) : size;
        for (size_t slice = 0; slice < all[i].count; slice++)
            g_array_append_vals(tasks, &(Task){&all[i], slice}, 1);
    }
    const WriterClass *writer = request->guess ? request->speculation->writer : NULL;
    g_autofree char *path = scope_path(request->scope);
    g_autoptr(Job) job = job_begin(resources, path, writer, total);
    unsigned width = resources->width;
    Schema schema = request->guess ? request->guess->schema : (Schema){0};
    g_autofree Field *widened = schema.fields = g_memdup2(schema.fields, schema.count * sizeof(Field));
    for (size_t i = 0; i < schema.count && writer->widest; i++)
        widened[i].type = writer->widest(widened[i].type);
    Scan scan = {.request = request,
                 .job = job,
                 .tasks = (Task *)tasks->data,
                 .drains = drains_new(job, &schema, width),
                 .lock = PTHREAD_MUTEX_INITIALIZER};
    bool done = parallel_for(tasks->len, width, run_task, &scan, cancel, error);
    drains_free(scan.drains, width);
    for (size_t i = 0; i < reads->len; i++)
        clear_pieces(&all[i]);
    return done;
}
