/* Opening and recovering the catalog's file, and running statements on it. */
#include "state/state.h"

#include "base/lock.h"
#include "base/log.h"
#include "state/migrations.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUSY_MILLISECONDS 3000
#define LOCK_POLL_MILLISECONDS 2

struct State {
    char *folder, *path;
    State *in_memory; /* NULL if this one is */
    pthread_mutex_t lock;
    struct {
        sqlite3 *database;
        ino_t inode;            /* of the file that was opened */
        GHashTable *statements; /* by the address of their SQL */
        int logged;             /* the last failure in the log, which is not repeated */
    } locked;
};

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

State *state_new(const char *folder, const char *name)
{
    State *state = g_new(State, 1);
    *state = (State){g_strdup(folder),
                     folder ? g_strdup_printf("%s/%s.sqlite", folder, name) : NULL,
                     folder ? state_new(NULL, name) : NULL,
                     PTHREAD_MUTEX_INITIALIZER,
                     {.statements = g_hash_table_new_full(NULL, NULL, NULL, finalize)}};
    return state;
}

/* Closing normally copies the write-ahead log into the file, which one that isn't ours to touch must be
 * spared. */
static void close_database(State *state, bool untouched)
{
    g_hash_table_remove_all(state->locked.statements);
    if (untouched && state->locked.database)
        sqlite3_db_config(state->locked.database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(g_steal_pointer(&state->locked.database));
}

State *state_in_memory(State *state)
{
    return state->in_memory ? state->in_memory : state;
}

void state_free(State *state)
{
    g_clear_pointer(&state->in_memory, state_free);
    close_database(state, false);
    g_hash_table_unref(state->locked.statements);
    g_free(state->folder);
    g_free(state->path);
    g_free(state);
}

/* Keeps processes from creating or replacing a file at the same time. Close the result to unlock. */
static int lock_folder(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int waited = 0; descriptor >= 0 && waited < BUSY_MILLISECONDS; waited += LOCK_POLL_MILLISECONDS) {
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            break;
        g_usleep(LOCK_POLL_MILLISECONDS * 1000UL);
    }
    return descriptor;
}

static bool is_damage(int code)
{
    return code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
}

static void move_aside(State *state)
{
    close_database(state, true);
    struct stat status;
    if (stat(state->path, &status) != 0 || status.st_ino != state->locked.inode)
        return; /* another process has done it */
    g_autofree char *aside = NULL;
    for (unsigned number = 1; !aside || access(aside, F_OK) == 0; number++) {
        g_free(aside);
        aside = g_strdup_printf("%s.damaged-%u", state->path, number);
    }
    /* The file goes last, so that a new one never meets the old log. */
    static const char *const suffixes[] = {"-wal", "-shm", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *from = g_strconcat(state->path, suffixes[i], NULL);
        g_autofree char *to = g_strconcat(aside, suffixes[i], NULL);
        if (rename(from, to) != 0 && errno != ENOENT)
            return;
    }
    log_warning("the catalog was damaged and is kept as %s; the source is discovered anew", aside);
}

/* Until a snapshot is recorded, nothing is synced: a log that is only handed to the kernel survives kill -9,
 * and all the rest can be found again after a power cut. */
static int prepare_database(sqlite3 *database, int64_t *version)
{
    sqlite3_busy_timeout(database, BUSY_MILLISECONDS);
    int code = migrations_read_format(database, version);
    if (code != SQLITE_OK || *version > STATE_FORMAT)
        return code;
    code = sqlite3_exec(database,
                        "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; PRAGMA temp_store = MEMORY;"
                        "PRAGMA journal_size_limit = 8388608",
                        NULL, NULL, NULL);
    if (code == SQLITE_OK && *version < STATE_FORMAT)
        code = migrations_run(database, version);
    int64_t has_snapshots = 0;
    if (code == SQLITE_OK && *version == STATE_FORMAT)
        code = migrations_read_number(database, "SELECT 1 FROM snapshots LIMIT 1", &has_snapshots);
    return has_snapshots ? sqlite3_exec(database, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL) : code;
}

/* The file is made here because SQLite would let others read it. Its log takes the same mode. */
static int open_file(State *state, int64_t *version)
{
    struct stat status;
    if ((mknod(state->path, S_IFREG | 0600, 0) != 0 && errno != EEXIST) || stat(state->path, &status) != 0)
        return SQLITE_CANTOPEN;
    state->locked.inode = status.st_ino;
    int code = sqlite3_open_v2(state->path, &state->locked.database,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    return code == SQLITE_OK ? prepare_database(state->locked.database, version) : code;
}

static bool open_in_folder(State *state, GError **error)
{
    int folder = g_mkdir_with_parents(state->folder, 0700) == 0 ? lock_folder(state->folder) : -1;
    if (folder < 0)
        return fail_errno(error, "%s", state->folder);
    int64_t version = 0;
    int code = open_file(state, &version);
    if (is_damage(code)) {
        move_aside(state);
        code = open_file(state, &version);
    }
    close(folder);
    if (code != SQLITE_OK)
        return fail(error, ERROR_FAILED, "%s: %s", state->path, sqlite3_errstr(code));
    return version <= STATE_FORMAT ||
           fail(error, ERROR_UNSUPPORTED,
                "%s is left untouched: it has format %" G_GINT64_FORMAT ", from a newer lakemount",
                state->path, version);
}

static int open_database(State *state)
{
    g_autoptr(GError) error = NULL;
    if (state->path && open_in_folder(state, &error))
        return SQLITE_OK;
    if (error)
        log_warning("%s; nothing will be remembered after this run (see --state-dir)", error->message);
    close_database(state, true);
    state->locked.inode = 0;
    int64_t version = 0;
    int code = sqlite3_open(":memory:", &state->locked.database);
    return code == SQLITE_OK ? prepare_database(state->locked.database, &version) : code;
}

/* `setup` is run before the transaction begins, and may be NULL. */
static Transaction begin(State *state, const char *setup, const char *sql)
{
    pthread_mutex_lock(&state->lock);
    Transaction transaction = {.state = state,
                               .failure = state->locked.database ? SQLITE_OK : open_database(state)};
    if (setup && !transaction.failure)
        transaction.failure = sqlite3_exec(state->locked.database, setup, NULL, NULL, NULL);
    state_execute(&transaction, sql, "");
    return transaction;
}

Transaction state_read(State *state)
{
    return begin(state, NULL, "BEGIN");
}

/* Whoever has held the lock for the whole of one wait may hold it for long, so later writes don't wait until
 * one of them has got it. */
static Transaction begin_writing(State *state, const char *setup)
{
    Transaction transaction = begin(state, setup, "BEGIN IMMEDIATE");
    if (state->locked.database)
        sqlite3_busy_timeout(state->locked.database,
                             transaction.failure == SQLITE_BUSY ? 0 : BUSY_MILLISECONDS);
    return transaction;
}

Transaction state_write(State *state)
{
    return begin_writing(state, NULL);
}

Transaction state_write_synced(State *state)
{
    Transaction transaction = begin_writing(state, "PRAGMA synchronous = FULL");
    transaction.synced = true;
    return transaction;
}

static void recover(State *state, int failure)
{
    sqlite3_exec(state->locked.database, "ROLLBACK", NULL, NULL, NULL);
    int64_t version = 0;
    migrations_read_format(state->locked.database, &version);
    if (version > STATE_FORMAT) {
        close_database(state, true); /* a newer lakemount has taken it over, as the next opening will find */
        return;
    }
    if (is_damage(failure) && state->locked.inode) {
        int folder = lock_folder(state->folder);
        move_aside(state);
        if (folder >= 0)
            close(folder);
        return;
    }
    if (failure != state->locked.logged)
        log_warning("%s: %s; reading goes on, but less is remembered",
                    state->path ? state->path : "the catalog", sqlite3_errstr(failure));
    state->locked.logged = failure;
}

void state_end(Transaction *transaction)
{
    State *state = transaction->state;
    GHashTableIter statements;
    void *statement;
    g_hash_table_iter_init(&statements, state->locked.statements);
    while (g_hash_table_iter_next(&statements, NULL, &statement))
        sqlite3_reset(statement);
    state_execute(transaction, "COMMIT", "");
    if (transaction->failure)
        recover(state, transaction->failure);
    if (transaction->synced && state->locked.database)
        sqlite3_exec(state->locked.database, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL);
    pthread_mutex_unlock(&state->lock);
}

static int bind_parameter(sqlite3_stmt *statement, int number, char type, va_list *arguments)
{
    if (type == 't')
        return sqlite3_bind_text(statement, number, va_arg(*arguments, const char *), -1, SQLITE_STATIC);
    if (type == 'i')
        return sqlite3_bind_int64(statement, number, va_arg(*arguments, int64_t));
    if (type == 'd')
        return sqlite3_bind_blob(statement, number, va_arg(*arguments, const Digest *), sizeof(Digest),
                                 SQLITE_STATIC);
    const void *data = va_arg(*arguments, const void *);
    return sqlite3_bind_blob64(statement, number, data ? data : "", va_arg(*arguments, size_t),
                               SQLITE_STATIC);
}

sqlite3_stmt *state_query(Transaction *transaction, const char *sql, const char *types, ...)
{
    State *state = transaction->state;
    sqlite3_stmt *statement = g_hash_table_lookup(state->locked.statements, sql);
    if (!transaction->failure && !statement) {
        transaction->failure = sqlite3_prepare_v2(state->locked.database, sql, -1, &statement, NULL);
        if (statement)
            g_hash_table_insert(state->locked.statements, (char *)sql, statement);
    }
    sqlite3_reset(statement);
    va_list arguments;
    va_start(arguments, types);
    for (int i = 0; types[i] && !transaction->failure; i++)
        transaction->failure = bind_parameter(statement, i + 1, types[i], &arguments);
    va_end(arguments);
    return statement;
}

bool state_row(Transaction *transaction, sqlite3_stmt *statement)
{
    if (transaction->failure)
        return false;
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        transaction->failure = code;
    return code == SQLITE_ROW;
}

const char *state_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

Digest state_digest(sqlite3_stmt *statement, int column)
{
    Digest digest = {0};
    const void *bytes = sqlite3_column_blob(statement, column);
    if (sqlite3_column_bytes(statement, column) == sizeof digest)
        memcpy(&digest, bytes, sizeof digest);
    return digest;
}
