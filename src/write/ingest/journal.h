/* One input's spool: a folder that holds what has been read until it is in the bucket.
 *
 *     lock                held by the process that works here
 *     N.raw               the input's head, and what has been read since the last cut
 *     N.KEY.out           a finished object; KEY is escaped. N is 0 if it came from another journal
 *
 * A cut turns the whole records of N.raw into N.KEY.out, and then renames the rest into place as N+1.raw.
 * That rename commits it: after a crash the highest .raw is the truth, and only objects numbered below it
 * count. An object keeps its key and bytes however often it is uploaded, so a repeat replaces it with itself.
 */
#pragma once

#include "write/ingest/records.h"

#define JOURNAL_OPENING (256 * KIB)

/* What an input is, as far as it can be known again by a later process. */
typedef struct {
    uint64_t device, inode;
    char boot[40];     /* pipes are numbered afresh at each boot */
    bool named;        /* a file or a named pipe, so it may come again */
    uint64_t start;    /* where a regular file stood at first */
    uint64_t consumed; /* bytes that were read before this .raw's own */
    uint32_t checksum; /* of those */
    uint32_t opening;  /* the checksum of their first JOURNAL_OPENING; 0 before 0.4.0 */
} InputMark;

typedef struct {
    char *folder;
    int lock, raw;
    _Atomic uint64_t number; /* of the .raw */
    InputMark mark;
    InputLayout layout;
    uint64_t carried; /* bytes of the .raw's text that were copied from earlier ones */
    uint64_t length;  /* of its text */
} Journal;

/* All that has been read of its input. */
static inline uint64_t journal_consumed(const Journal *journal)
{
    return journal->mark.consumed + journal->length - journal->carried;
}

Journal *journal_create(const char *parent, const InputMark *mark, GError **error);

/* Takes over one that an earlier process left. NULL, and no error, if it is in use or holds nothing. */
Journal *journal_adopt(const char *folder, GError **error);

/* Deletes the folder too if `finished`. */
void journal_close(Journal *journal, bool finished);

/* Moves up to `most` bytes from a descriptor to the journal; 0 at its end, and -1 with errno. From a pipe
 * that is one system call, so no kill can lose them. */
ssize_t journal_take(Journal *journal, int input, size_t most);

/* The text so far, with slack. */
bool journal_read(const Journal *journal, Buffer *text, GError **error);

/* When its last byte came, in microseconds since the epoch. */
int64_t journal_last_arrival(const Journal *journal);

/* Stores `object`, unless it is empty, and keeps the head and what follows `used` of the journal's text. */
bool journal_cut(Journal *journal, const Buffer *text, size_t used, const InputLayout *layout,
                 const char *key, const Buffer *object, GError **error);

/* Moves its finished objects to another journal. */
bool journal_hand_over(const Journal *journal, const Journal *heir, GError **error);

/* Makes an empty journal go on where another stopped, which has been cut and has handed over its objects. */
bool journal_take_over(Journal *journal, const Journal *other, GError **error);

typedef struct {
    char *path, *key;
    uint64_t size;
} Outgoing;

/* Of Outgoing, oldest first. For any thread. */
GArray *journal_outgoing(const Journal *journal);

/* Writes a file of the spool whole or not at all, so that it outlasts a power cut. */
bool journal_write_file(const char *path, const char *data, size_t length, GError **error);
