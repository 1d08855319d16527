/* The spool's files. They outlive a process, so later versions must go on reading this format. */
#include "write/ingest/journal.h"

#include "base/arrays.h"
#include "base/descriptor.h"
#include "base/wire.h"
#include "cache/segment.h"
#include "codec/gzip.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOURNAL_FORMAT 1
#define HEADER_SIZE 256 /* of a .raw, before its text */
#define HEADER_NUMBERS 14
#define NUMBER_DIGITS 12

static char *raw_path(const Journal *journal, uint64_t number)
{
    return g_strdup_printf("%s/%0*" G_GUINT64_FORMAT ".raw", journal->folder, NUMBER_DIGITS, number);
}

static void encode_header(const Journal *journal, Buffer *out)
{
    const InputMark *mark = &journal->mark;
    const InputLayout *layout = &journal->layout;
    const uint64_t numbers[HEADER_NUMBERS] = {
        JOURNAL_FORMAT,       mark->device,   mark->inode,         mark->named,      mark->start,
        mark->consumed,       mark->checksum, journal->carried,    layout->skipping, layout->head_length,
        layout->header_start, layout->width,  layout->blank_lines, layout->padded};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        wire_put_number(out, numbers[i]);
    wire_put_text(out, mark->boot);
    wire_put_text(out, format_name(layout->format));
    wire_put_text(out, layout->delimiter);
    wire_put_number(out, mark->opening);
    memset(buffer_reserve(out, HEADER_SIZE), 0, HEADER_SIZE);
    out->length = HEADER_SIZE;
}

static bool decode_header(Journal *journal, const char *header)
{
    Wire wire = {header, header + HEADER_SIZE, false};
    uint64_t numbers[HEADER_NUMBERS];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        numbers[i] = wire_number(&wire);
    journal->mark =
        (InputMark){numbers[1], numbers[2], "", numbers[3], numbers[4], numbers[5], (uint32_t)numbers[6], 0};
    journal->carried = numbers[7];
    journal->layout = (InputLayout){.skipping = (Skipping)MIN(numbers[8], SKIP_ALL),
                                    .head_length = (uint32_t)numbers[9],
                                    .header_start = (uint32_t)numbers[10],
                                    .width = (uint32_t)MIN(numbers[11], LIMIT_COLUMNS),
                                    .blank_lines = numbers[12],
                                    .padded = numbers[13]};
    g_strlcpy(journal->mark.boot, wire_text(&wire), sizeof journal->mark.boot);
    const char *format = wire_text(&wire);
    for (Format each = 0; each < FORMAT_COUNT; each++)
        if (strcmp(format, format_name(each)) == 0)
            journal->layout.format = each;
    g_strlcpy(journal->layout.delimiter, wire_text(&wire), sizeof journal->layout.delimiter);
    journal->mark.opening = (uint32_t)wire_number(&wire);
    return !wire.broken && numbers[0] == JOURNAL_FORMAT && journal->layout.head_length <= journal->carried &&
           journal->carried <= journal->length && journal->layout.header_start <= journal->layout.head_length;
}

bool journal_write_file(const char *path, const char *data, size_t length, GError **error)
{
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, data, (gssize)length,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                    &failure) ||
           fail(error, failure->code == G_FILE_ERROR_NOSPC ? ERROR_NO_SPACE : ERROR_FAILED, "%s",
                failure->message);
}

static bool open_raw(Journal *journal, GError **error)
{
    g_autofree char *path = raw_path(journal, journal->number);
    if (journal->raw >= 0)
        close(journal->raw);
    off_t size = (journal->raw = open(path, O_RDWR | O_CLOEXEC)) < 0 ? -1 : lseek(journal->raw, 0, SEEK_END);
    journal->length = (uint64_t)MAX(size - HEADER_SIZE, 0);
    return size >= 0 || fail_errno(error, "%s", path);
}

static bool start_raw(Journal *journal, uint64_t number, const Buffer *text, size_t used, GError **error)
{
    g_auto(Buffer) file = {0};
    journal->carried = journal->layout.head_length + text->length - used;
    encode_header(journal, &file);
    if (text->length) {
        buffer_append(&file, text->data, journal->layout.head_length);
        buffer_append(&file, text->data + used, text->length - used);
    }
    g_autofree char *path = raw_path(journal, number);
    g_autofree char *previous = raw_path(journal, journal->number);
    if (!journal_write_file(path, file.data, file.length, error))
        return false;
    if (journal->raw >= 0)
        unlink(previous);
    journal->number = number;
    return open_raw(journal, error);
}

static Journal *lock_folder(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0) {
        Journal *journal = g_new(Journal, 1);
        *journal = (Journal){g_strdup(folder), lock, .raw = -1};
        return journal;
    }
    if (lock >= 0)
        close(lock);
    return NULL;
}

/* Made under a hidden name, so that no other process finds it before it is locked and whole. */
Journal *journal_create(const char *parent, const InputMark *mark, GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *hidden = g_strdup_printf("%s/.%s", parent, name);
    Journal *journal = g_mkdir_with_parents(hidden, 0700) == 0 ? lock_folder(hidden) : NULL;
    if (!journal) {
        error_set_errno(error, "cannot make a spool in %s (see --spool-dir)", parent);
        return NULL;
    }
    journal->mark = *mark;
    g_autofree char *folder = g_build_filename(parent, name, NULL);
    if (!start_raw(journal, 1, &(Buffer){0}, 0, error) ||
        (rename(hidden, folder) != 0 && !fail_errno(error, "%s", folder))) {
        journal_close(journal, true);
        return NULL;
    }
    g_free(journal->folder);
    journal->folder = g_steal_pointer(&folder);
    return journal;
}

static uint64_t number_of(const char *name)
{
    return g_ascii_strtoull(name, NULL, 10);
}

static bool is_committed_object(const Journal *journal, const char *name)
{
    return g_str_has_suffix(name, ".out") && strlen(name) > NUMBER_DIGITS + 5 &&
           number_of(name) < journal->number;
}

/* Deletes what a crash left, or with `all` everything. The .raw goes last, or objects would be forgotten. */
static void sweep(const Journal *journal, bool all)
{
    g_autofree char *raw = raw_path(journal, journal->number);
    g_autoptr(GDir) directory = g_dir_open(journal->folder, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(journal->folder, name, NULL);
        if (strcmp(path, raw) != 0 &&
            (all || (strcmp(name, "lock") != 0 && !is_committed_object(journal, name))))
            unlink(path);
    }
    if (all) {
        unlink(raw);
        rmdir(journal->folder);
    }
}

Journal *journal_adopt(const char *folder, GError **error)
{
    Journal *journal = lock_folder(folder);
    g_autoptr(GDir) directory = journal ? g_dir_open(folder, 0, NULL) : NULL;
    bool found = false;
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        if (g_str_has_suffix(name, ".raw")) {
            journal->number = MAX(journal->number, number_of(name));
            found = true;
        }
    char header[HEADER_SIZE];
    if (found && open_raw(journal, error) &&
        ((pread(journal->raw, header, sizeof header, 0) == sizeof header && decode_header(journal, header)) ||
         fail(error, ERROR_UNSUPPORTED,
              "%s is damaged, or from a later version (its .raw file is plain text after %d bytes; move the "
              "folder away)",
              folder, HEADER_SIZE))) {
        sweep(journal, false);
        return journal;
    }
    if (journal)
        journal_close(journal, directory && !found);
    return NULL;
}

void journal_close(Journal *journal, bool finished)
{
    if (finished)
        sweep(journal, true);
    if (journal->raw >= 0)
        close(journal->raw);
    close(journal->lock);
    g_free(journal->folder);
    g_free(journal);
}

ssize_t journal_take(Journal *journal, int input, size_t most)
{
    ssize_t moved = splice(input, NULL, journal->raw, NULL, most, SPLICE_F_NONBLOCK);
    if (moved < 0 && errno == EINVAL) {
        char bytes[64 * KIB];
        moved = read(input, bytes, MIN(most, sizeof bytes));
        if (moved > 0 && !descriptor_write(journal->raw, bytes, (size_t)moved))
            return -1;
    }
    journal->length += (uint64_t)MAX(moved, 0);
    return moved;
}

bool journal_read(const Journal *journal, Buffer *text, GError **error)
{
    char *data = buffer_reserve(text, journal->length);
    memset(data + journal->length, 0, BUFFER_SLACK);
    for (ssize_t got; text->length < journal->length; text->length += (size_t)got)
        if ((got = pread(journal->raw, data + text->length, journal->length - text->length,
                         (off_t)(HEADER_SIZE + text->length))) <= 0)
            return fail_errno(error, "cannot read the spool in %s", journal->folder);
    return true;
}

int64_t journal_last_arrival(const Journal *journal)
{
    struct stat status;
    return fstat(journal->raw, &status) == 0
               ? status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000
               : g_get_real_time();
}

static bool store_object(const Journal *journal, const char *key, const Buffer *object, GError **error)
{
    g_autoptr(Gzip) gzip = gzip_new();
    g_auto(Buffer) packed = {0};
    gzip_write(gzip, object->data, object->length, true, &packed);
    g_autofree char *escaped = g_uri_escape_string(key, "=", TRUE);
    g_autofree char *path = g_strdup_printf("%s/%0*" G_GUINT64_FORMAT ".%s.out", journal->folder,
                                            NUMBER_DIGITS, (uint64_t)journal->number, escaped);
    return journal_write_file(path, packed.data, packed.length, error);
}

bool journal_cut(Journal *journal, const Buffer *text, size_t used, const InputLayout *layout,
                 const char *key, const Buffer *object, GError **error)
{
    if (object->length && !store_object(journal, key, object, error))
        return false;
    journal->layout = *layout;
    InputMark *mark = &journal->mark;
    const char *fresh = text->data + journal->carried;
    size_t length = text->length - journal->carried;
    if (mark->consumed < JOURNAL_OPENING)
        mark->opening =
            segment_checksum(mark->checksum, fresh, MIN(length, JOURNAL_OPENING - mark->consumed));
    mark->checksum = segment_checksum(mark->checksum, fresh, length);
    mark->consumed += length;
    return start_raw(journal, journal->number + 1, text, used, error);
}

bool journal_hand_over(const Journal *journal, const Journal *heir, GError **error)
{
    g_autoptr(GArray) waiting = journal_outgoing(journal);
    for (size_t i = 0; i < waiting->len; i++) {
        const char *from = g_array_index(waiting, Outgoing, i).path;
        g_autofree char *to = g_strdup_printf("%s/%0*d%s", heir->folder, NUMBER_DIGITS, 0,
                                              strrchr(from, '/') + 1 + NUMBER_DIGITS);
        if (rename(from, to) != 0)
            return fail_errno(error, "%s", from);
    }
    return true;
}

/* The rename leaves exactly one of them with the input. The new .raw then says what the input is now. */
bool journal_take_over(Journal *journal, const Journal *other, GError **error)
{
    g_autofree char *from = raw_path(other, other->number), *to = raw_path(journal, journal->number);
    g_auto(Buffer) text = {0};
    if (!journal_read(other, &text, error) || (rename(from, to) != 0 && !fail_errno(error, "%s", from)))
        return false;
    journal->layout = other->layout;
    journal->mark.consumed = other->mark.consumed;
    journal->mark.checksum = other->mark.checksum;
    journal->mark.opening = other->mark.opening;
    return start_raw(journal, journal->number + 1, &text, journal->layout.head_length, error);
}

static void clear_outgoing(void *data)
{
    g_free(((Outgoing *)data)->path);
    g_free(((Outgoing *)data)->key);
}

static int compare_outgoing(const void *one, const void *other)
{
    return strcmp(((const Outgoing *)one)->path, ((const Outgoing *)other)->path);
}

GArray *journal_outgoing(const Journal *journal)
{
    GArray *all = array_of(Outgoing, clear_outgoing);
    g_autoptr(GDir) directory = g_dir_open(journal->folder, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (!is_committed_object(journal, name))
            continue;
        Outgoing outgoing = {g_build_filename(journal->folder, name, NULL),
                             g_uri_unescape_segment(name + NUMBER_DIGITS + 1, strrchr(name, '.'), NULL), 0};
        struct stat status;
        outgoing.size = stat(outgoing.path, &status) == 0 ? (uint64_t)status.st_size : 0;
        g_array_append_val(all, outgoing);
    }
    g_array_sort(all, compare_outgoing);
    return all;
}
