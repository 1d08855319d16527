/* The loop that reads input, and decides when an object is closed. */
#include "write/ingest/ingest.h"

#include "base/calendar.h"
#include "base/log.h"
#include "write/ingest/courier.h"
#include "write/ingest/resume.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#define POLL_MILLISECONDS 100
#define SIGNAL_MILLISECONDS 20
#define LONGEST_RECORD (16 * MIB)

typedef struct {
    Ingest *ingest;
    char *parent; /* of this destination's journals */
    Journal *own;
    Courier *courier;
    uint64_t longest_unfinished; /* of the inputs that may come again */
    /* Microseconds: when the first and last bytes since the last cut came, or 0. */
    int64_t first_arrival, last_arrival;
    int64_t unsynced_since; /* when the oldest byte came that may not be on the disk yet, or 0 */
} IngestRun;

/* Intervals are counted on the zone's clock, so that a day starts at its midnight. Seconds, in UTC. */
static int64_t interval_start(const Ingest *ingest, int64_t micros)
{
    int64_t seconds = micros / G_USEC_PER_SEC;
    int64_t offset = calendar_zone_offset(ingest->zone, seconds);
    return seconds - (seconds + offset) % (int64_t)ingest->interval;
}

static char *directory_at(const Ingest *ingest, int64_t micros)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(interval_start(ingest, micros));
    g_autoptr(GDateTime) local = utc ? g_date_time_to_timezone(utc, ingest->zone) : NULL;
    return local ? g_date_time_format(local, ingest->time_format) : NULL;
}

static bool check_time_format(const Ingest *ingest, GError **error)
{
    g_autofree char *directory = directory_at(ingest, g_get_real_time());
    g_auto(GStrv) names = g_strsplit(directory ? directory : "", "/", -1);
    bool usable = *names && strlen(directory) <= 40;
    for (char **name = names; *name; name++)
        usable &= **name && **name != '.' && (**name != '_' || strchr(*name, '='));
    return usable || fail(error, ERROR_USAGE,
                          "--time-format must give short directory names that readers don't skip, as "
                          "%%Y%%m%%d%%H%%M and dt=%%F/hour=%%H do");
}

/* Named after the cut, so that doing the cut again replaces the file. */
static bool set_aside(Ingest *ingest, const Records *records, const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.txt", ingest->rejects_directory, name);
    g_mkdir_with_parents(ingest->rejects_directory, 0700);
    if (!journal_write_file(path, records->rejects.data, records->rejects.length, error))
        return false;
    if (records->rejected)
        log_warning("malformed records set aside in %s: %" G_GUINT64_FORMAT ". The first because %s", path,
                    records->rejected, records->first_cause);
    ingest->rejected += records->rejected;
    return true;
}

/* `*anew` says that it stopped at a new header. */
static bool cut_once(IngestRun *run, Journal *journal, InputState state, int64_t arrival, bool *anew,
                     GError **error)
{
    Ingest *ingest = run->ingest;
    g_auto(Buffer) text = {0};
    if (!journal_read(journal, &text, error))
        return false;
    InputLayout layout = journal->layout;
    g_auto(Records)
        records = {ingest->settings, state, .longest = MIN(LONGEST_RECORD, ingest->spool_size / 4)};
    size_t used = records_convert(&records, &layout, text.data, text.length);
    *anew = used && !layout.format;

    /* The time puts objects in order; the journal's name and number make the key unique. */
    g_autofree char *name = g_strdup_printf("%s-%06" G_GUINT64_FORMAT, strrchr(journal->folder, '/') + 1,
                                            (uint64_t)journal->number);
    g_autofree char *directory = directory_at(ingest, arrival);
    g_autofree char *key = g_strdup_printf("%s/part-%016" G_GINT64_FORMAT "-%s%s", directory, arrival, name,
                                           records_extension(*anew ? FORMAT_CSV : layout.format));
    if ((records.rejects.length && !set_aside(ingest, &records, name, error)) ||
        !journal_cut(journal, &text, used, &layout, key, &records.object, error))
        return false;
    ingest->records += records.records;
    if (run->courier)
        courier_wake(run->courier);
    return true;
}

static bool cut(IngestRun *run, Journal *journal, InputState state, int64_t arrival, GError **error)
{
    bool more =
        journal->length >
        (state == INPUT_GOES_ON && journal->layout.format ? journal->carried : journal->layout.head_length);
    while (more)
        if (!cut_once(run, journal, state, arrival, &more, error))
            return false;
    return true;
}

static bool cut_own(IngestRun *run, InputState state, GError **error)
{
    int64_t arrival = run->last_arrival ?: journal_last_arrival(run->own);
    run->first_arrival = run->last_arrival = run->unsynced_since = 0;
    return cut(run, run->own, state, arrival, error);
}

static void keep_journal(void *journal)
{
    journal_close(journal, false);
}

/* Those that no running process holds. */
static bool adopt_journals(const char *parent, GPtrArray *journals, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(parent, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        g_autoptr(GError) failure = NULL;
        Journal *journal = g_uuid_string_is_valid(name) ? journal_adopt(folder, &failure) : NULL;
        if (failure)
            return fail_with(error, &failure);
        if (journal)
            g_ptr_array_add(journals, journal);
    }
    return true;
}

static bool take_whole_records(IngestRun *run, Journal *other, InputState state, GError **error)
{
    return cut(run, other, state, journal_last_arrival(other), error) &&
           journal_hand_over(other, run->own, error);
}

/* Another input's journal stays if that input may come again. */
static bool inherit(IngestRun *run, Journal *journal, const InputMark *mark, GError **error)
{
    bool expected = resume_is_expected(journal, mark);
    bool done = take_whole_records(run, journal, expected ? INPUT_GOES_ON : INPUT_BROKE_OFF, error);
    if (expected)
        run->longest_unfinished = MAX(run->longest_unfinished, journal->mark.consumed);
    journal_close(journal, done && !expected);
    return done;
}

static bool take_up_journals(IngestRun *run, GError **error)
{
    InputMark mark;
    g_autoptr(GPtrArray) journals = g_ptr_array_new_with_free_func(keep_journal);
    if (!resume_mark_input(run->ingest->input, &mark, error) || !adopt_journals(run->parent, journals, error))
        return false;
    for (unsigned i = 0; i < journals->len && !run->own; i++)
        if (resume_input(journals->pdata[i], run->ingest->input, &mark))
            run->own = g_ptr_array_steal_index(journals, i);
    if (!run->own && !(run->own = journal_create(run->parent, &mark, error)))
        return false;
    while (journals->len)
        if (!inherit(run, g_ptr_array_steal_index_fast(journals, 0), &mark, error))
            return false;
    return cut_own(run, INPUT_GOES_ON, error);
}

/* One process at a time, or one could find its own journal held by another, and start its input afresh. */
static int lock_spool(const IngestRun *run, GError **error)
{
    g_autofree char *path = g_build_filename(run->parent, "lock", NULL);
    int lock =
        g_mkdir_with_parents(run->parent, 0700) == 0 ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (lock >= 0 && flock(lock, LOCK_EX) == 0)
        return lock;
    error_set_errno(error, "cannot make a spool in %s (see --spool-dir)", run->parent);
    if (lock >= 0)
        close(lock);
    return -1;
}

static bool take_up_spool(IngestRun *run, GError **error)
{
    int lock = lock_spool(run, error);
    if (lock < 0)
        return false;
    bool done = take_up_journals(run, error);
    close(lock);
    return done;
}

/* Of the journals whose inputs began so, the one that got furthest. */
static bool find_original(IngestRun *run, const Buffer *opening, Journal **original, GError **error)
{
    int lock = lock_spool(run, error);
    if (lock < 0)
        return false;
    GPtrArray *journals = g_ptr_array_new();
    bool done = adopt_journals(run->parent, journals, error);
    for (unsigned i = 0; i < journals->len; i++) {
        Journal *each = journals->pdata[i], *best = *original;
        done = done && take_whole_records(run, each, INPUT_GOES_ON, error);
        if (done && resume_opens_alike(each, opening) && (!best || each->mark.consumed > best->mark.consumed))
            *original = each;
    }
    for (unsigned i = 0; i < journals->len; i++)
        if (journals->pdata[i] != *original)
            keep_journal(journals->pdata[i]);
    g_ptr_array_unref(journals);
    close(lock);
    courier_wake(run->courier);
    return done;
}

/* A pipe that turns out to differ can't be read again, so that is an error. A file is then new input. */
static bool go_on_after(IngestRun *run, const Journal *original, GError **error)
{
    const Ingest *ingest = run->ingest;
    if (resume_skip(original, ingest->input, ingest->stop)) {
        log_warning("the input repeats the %" G_GUINT64_FORMAT " bytes that an unfinished run read, so it is "
                    "taken from there on",
                    original->mark.consumed);
        return original == run->own || journal_take_over(run->own, original, error);
    }
    return cancel_check(ingest->stop, error) &&
           (!*run->own->mark.boot ||
            fail(error, ERROR_FAILED,
                 "the input starts like that of an unfinished run, but ends or differs within the "
                 "%" G_GUINT64_FORMAT " bytes that were read then, so none of it was taken (give the same "
                 "input; or delete %s, to send "
                 "this one whole)",
                 original->mark.consumed, original->folder));
}

/* A command that is run again gives the same bytes through a new pipe, or starts over in a named one. */
static bool skip_repeat(IngestRun *run, GError **error)
{
    const InputMark *mark = &run->own->mark;
    uint64_t length = !mark->consumed              ? run->longest_unfinished
                      : mark->named && *mark->boot ? mark->consumed
                                                   : 0;
    if (length < RESUME_LEAST_REPEAT)
        return true;
    g_auto(Buffer) opening = {0};
    resume_peek(run->ingest->input, length, &opening, run->ingest->stop);
    if (mark->consumed)
        return !resume_opens_alike(run->own, &opening) || go_on_after(run, run->own, error);
    Journal *original = NULL;
    bool done =
        find_original(run, &opening, &original, error) && (!original || go_on_after(run, original, error));
    if (original)
        journal_close(original, mark->consumed);
    return done;
}

/* A long record doubles the limit each time round, so that it isn't copied from cut to cut without end. */
static uint64_t object_room(const IngestRun *run)
{
    uint64_t unfinished = run->own->carried - run->own->layout.head_length;
    uint64_t limit = MAX(MIN(run->ingest->object_size, run->ingest->spool_size / 2), unfinished),
             fresh = run->own->length - run->own->carried;
    return limit - MIN(limit, fresh);
}

static bool cut_if_due(IngestRun *run, GError **error)
{
    const Ingest *ingest = run->ingest;
    int64_t now = g_get_real_time();
    bool due =
        run->first_arrival &&
        (!object_room(run) || interval_start(ingest, now) != interval_start(ingest, run->first_arrival) ||
         now - run->first_arrival >= (int64_t)ingest->flush_time * G_USEC_PER_SEC);
    return !due || cut_own(run, INPUT_GOES_ON, error);
}

/* A pipe can't be read again, so this bounds what a power cut takes. */
static bool sync_if_due(IngestRun *run, GError **error)
{
    if (!run->unsynced_since || g_get_monotonic_time() - run->unsynced_since < G_USEC_PER_SEC)
        return true;
    run->unsynced_since = 0;
    return fdatasync(run->own->raw) == 0 ||
           fail_errno(error, "cannot sync the spool in %s", run->own->folder);
}

/* `*moved` is 0 at the end of the input, and -1 if nothing was there. */
static bool take_input(IngestRun *run, int patience, ssize_t *moved, GError **error)
{
    *moved = -1;
    struct pollfd input = {.fd = run->ingest->input, .events = POLLIN};
    bool ready = poll(&input, 1, patience) > 0;
    if (!cut_if_due(run, error) || !sync_if_due(run, error))
        return false;
    if (!ready)
        return true;
    int64_t now = g_get_real_time();
    if ((*moved = journal_take(run->own, input.fd, object_room(run))) < 0)
        return errno == EAGAIN || errno == EINTR ||
               fail_errno(error, "cannot move standard input to the spool in %s", run->own->folder);
    if (*moved) {
        run->first_arrival = run->first_arrival ?: now;
        run->last_arrival = now;
        run->unsynced_since = run->unsynced_since ?: g_get_monotonic_time();
    }
    return true;
}

/* Before each object there must be room for all of it. */
static bool is_full(const IngestRun *run)
{
    if (run->first_arrival)
        return false;
    uint64_t backlog = courier_backlog(run->courier);
    return backlog && backlog + run->own->length + object_room(run) > run->ingest->spool_size;
}

static bool read_input(IngestRun *run, bool *ended, GError **error)
{
    Ingest *ingest = run->ingest;
    ssize_t moved = -1;
    for (bool was_full = false; moved && !cancel_fired(ingest->stop);) {
        if (!cut_if_due(run, error))
            return false;
        bool full = is_full(run);
        if (full && !was_full)
            log_info("the spool is full; input waits");
        if ((was_full = full))
            cancel_sleep(ingest->stop, POLL_MILLISECONDS, NULL);
        else if (!take_input(run, POLL_MILLISECONDS, &moved, error))
            return false;
    }
    /* What the writer has put in the pipe would go down with it. */
    for (int left = fcntl(ingest->input, F_GETPIPE_SZ); moved && left >= 0; left -= (int)moved) {
        if (!take_input(run, 0, &moved, error))
            return false;
        if (moved < 0)
            break;
    }
    /* A writer that was stopped with us may have been in the middle of a record, and may be run again. Its
     * end can come just before our own signal. */
    const InputMark *mark = &run->own->mark;
    bool stopped = !cancel_sleep(ingest->stop, *mark->boot ? SIGNAL_MILLISECONDS : 0, NULL);
    *ended = !moved && !(stopped && !mark->named && journal_consumed(run->own) >= RESUME_LEAST_REPEAT);
    return cut_own(run, !*ended ? INPUT_GOES_ON : stopped ? INPUT_BROKE_OFF : INPUT_ENDED, error);
}

/* An input that wasn't read to its end keeps its journal, to say where to go on. */
static void close_own(Journal *journal, bool delivered, bool ended)
{
    bool unfinished = journal->length > journal->layout.head_length;
    if (delivered && unfinished)
        log_warning("the start of an unfinished record waits in %s for the next run", journal->folder);
    journal_close(journal, delivered && !unfinished && (ended || !journal->mark.inode));
}

bool ingest_run(Ingest *ingest, GError **error)
{
    if (!records_check_settings(ingest->settings, error) || !check_time_format(ingest, error))
        return false;
    /* Not by credentials: new keys must find what the old ones left. */
    const StoreInfo *place = store_info(ingest->destination);
    g_autofree char *where = g_strconcat(place->url, "\n", place->endpoint, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, where, -1);
    g_autofree char *parent = g_strdup_printf("%s/%.24s", ingest->spool_directory, digest);
    ingest->rejects_directory = g_build_filename(parent, "rejects", NULL);

    IngestRun run = {.ingest = ingest, .parent = parent};
    bool ended = false;
    bool done = take_up_spool(&run, error) &&
                (run.courier = courier_start(ingest->destination, run.own, error)) &&
                skip_repeat(&run, error) && read_input(&run, &ended, error);
    if (run.courier && !courier_finish(run.courier, &ingest->objects, done ? error : NULL) && done)
        done = fail_in(error, "records wait in %s until this command is run again", parent);
    if (run.own)
        close_own(run.own, done, ended);
    return done;
}
