/* The loop that reads input, and decides when an object is closed. */
#include "write/ingest/ingest.h"

#include "base/log.h"
#include "table/directory_names.h"
#include "write/ingest/courier.h"
#include "write/ingest/resume.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#define POLL_MILLISECONDS 100
#define LONGEST_RECORD (16 * MIB)

typedef struct {
    Ingest *ingest;
    char *parent;        /* of this destination's journals */
    GPtrArray *journals; /* the earlier runs', then `own` */
    Journal *own;
    Courier *courier;
    /* Microseconds: when the first and last bytes since the last cut came, or 0. */
    int64_t first_arrival, last_arrival;
} Run;

/* Intervals are counted on the zone's clock, so that a day starts at its midnight. Seconds, in UTC. */
static int64_t interval_start(const Ingest *ingest, int64_t micros)
{
    int64_t seconds = micros / G_USEC_PER_SEC;
    int64_t offset = g_time_zone_get_offset(
        ingest->zone, g_time_zone_find_interval(ingest->zone, G_TIME_TYPE_UNIVERSAL, seconds));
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
    g_autoptr(GError) failure = NULL;
    g_mkdir_with_parents(ingest->rejects_directory, 0700);
    if (!g_file_set_contents_full(path, records->rejects.data, (gssize)records->rejects.length,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                  &failure))
        return fail(error, ERROR_FAILED, "%s", failure->message);
    log_warning("malformed records set aside in %s: %" G_GUINT64_FORMAT ". The first because %s", path,
                records->rejected, records->first_cause);
    ingest->rejected += records->rejected;
    return true;
}

static bool cut(Run *run, Journal *journal, InputState state, int64_t arrival, GError **error)
{
    Ingest *ingest = run->ingest;
    g_auto(Buffer) text = {0};
    if (journal->length == journal->framing.head_length ||
        (state == INPUT_GOES_ON && journal->length == journal->carried))
        return true;
    if (!journal_read(journal, &text, error))
        return false;
    Framing framing = journal->framing;
    g_auto(Records)
        records = {ingest->settings, state, .longest = MIN(LONGEST_RECORD, ingest->spool_size / 4)};
    size_t used = records_convert(&records, &framing, text.data, text.length);

    /* The time puts objects in order; the journal's name and number make the key unique. */
    g_autofree char *name = g_strdup_printf("%s-%06" G_GUINT64_FORMAT, strrchr(journal->folder, '/') + 1,
                                            (uint64_t)journal->number);
    g_autofree char *directory = directory_at(ingest, arrival);
    g_autofree char *key = g_strdup_printf("%s/part-%016" G_GINT64_FORMAT "-%s%s", directory, arrival, name,
                                           records_extension(framing.format));
    if ((records.rejected && !set_aside(ingest, &records, name, error)) ||
        !journal_cut(journal, &text, used, &framing, key, &records.object, error))
        return false;
    ingest->records += records.records;
    if (run->courier)
        courier_wake(run->courier);
    return true;
}

static bool cut_own(Run *run, InputState state, GError **error)
{
    int64_t arrival = run->last_arrival ?: journal_last_arrival(run->own);
    run->first_arrival = run->last_arrival = 0;
    return cut(run, run->own, state, arrival, error);
}

static bool take_up_spool(Run *run, GError **error)
{
    InputMark mark;
    if (!resume_mark_input(run->ingest->input, &mark, error))
        return false;
    g_autoptr(GDir) directory = g_dir_open(run->parent, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *folder = g_build_filename(run->parent, name, NULL);
        g_autoptr(GError) failure = NULL;
        Journal *journal = g_uuid_string_is_valid(name) ? journal_adopt(folder, &failure) : NULL;
        if (failure) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (!journal)
            continue;
        g_ptr_array_add(run->journals, journal);
        if (!run->own && resume_input(journal, run->ingest->input, &mark))
            run->own = journal;
        if (!cut(run, journal, journal == run->own ? INPUT_GOES_ON : INPUT_BROKE_OFF,
                 journal_last_arrival(journal), error))
            return false;
    }
    if (!run->own && (run->own = journal_create(run->parent, &mark, error)))
        g_ptr_array_add(run->journals, run->own);
    return run->own;
}

static uint64_t object_room(const Run *run)
{
    uint64_t limit = MIN(run->ingest->object_size, run->ingest->spool_size / 2),
             fresh = run->own->length - run->own->carried;
    return limit - MIN(limit, fresh);
}

static bool cut_if_due(Run *run, GError **error)
{
    const Ingest *ingest = run->ingest;
    int64_t now = g_get_real_time();
    bool due =
        run->first_arrival &&
        (!object_room(run) || interval_start(ingest, now) != interval_start(ingest, run->first_arrival) ||
         now - run->first_arrival >= (int64_t)ingest->flush_time * G_USEC_PER_SEC);
    return !due || cut_own(run, INPUT_GOES_ON, error);
}

/* `*moved` is 0 at the end of the input, and -1 if nothing was there. */
static bool take_input(Run *run, int patience, ssize_t *moved, GError **error)
{
    *moved = -1;
    struct pollfd input = {.fd = run->ingest->input, .events = POLLIN};
    bool ready = poll(&input, 1, patience) > 0;
    if (!cut_if_due(run, error))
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
    }
    return true;
}

/* Before each object there must be room for all of it. */
static bool is_full(const Run *run)
{
    if (run->first_arrival)
        return false;
    uint64_t backlog = courier_backlog(run->courier);
    return backlog && backlog + run->own->length + object_room(run) > run->ingest->spool_size;
}

static bool read_input(Run *run, bool *ended, GError **error)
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
    *ended = !moved;
    /* A writer that was stopped with us may have been in the middle of a record. */
    return cut_own(run,
                   !*ended                      ? INPUT_GOES_ON
                   : cancel_fired(ingest->stop) ? INPUT_BROKE_OFF
                                                : INPUT_ENDED,
                   error);
}

/* A file that wasn't read to its end keeps its journal, to say where to go on. */
static void close_journals(Run *run, bool delivered, bool ended)
{
    for (size_t i = 0; i < run->journals->len; i++) {
        Journal *journal = run->journals->pdata[i];
        bool unfinished = journal->length > journal->framing.head_length;
        if (delivered && unfinished)
            log_warning("the start of an unfinished record waits in %s for the next run", journal->folder);
        journal_close(journal,
                      delivered && !unfinished && (journal != run->own || ended || !journal->mark.inode));
    }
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

    g_autoptr(GPtrArray) journals = g_ptr_array_new();
    Run run = {ingest, parent, .journals = journals};
    bool ended = false;
    bool done = take_up_spool(&run, error) &&
                (run.courier = courier_start(ingest->destination, journals, NULL, error)) &&
                read_input(&run, &ended, error);
    if (run.courier) {
        if (!courier_finish(run.courier, done ? error : NULL) && done)
            done = fail_in(error, "records wait in %s until this command is run again", parent);
        ingest->objects = courier_delivered(run.courier);
        courier_free(run.courier);
    }
    close_journals(&run, done, ended);
    return done;
}
