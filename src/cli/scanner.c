/* Scanning in the background, and logging what changed or failed. */
#include "cli/scanner.h"

#include "base/log.h"

#include <pthread.h>
#include <semaphore.h>

struct ScanLoop {
    Tree *tree;
    uint64_t seconds;
    Cancel cancel;
    sem_t stopped; /* ends a pause, which polling the token would spend waking up */
    pthread_t thread;
};

static void log_changes(const char *table, const char *verb, const GPtrArray *columns)
{
    for (unsigned i = 0; i < columns->len; i++)
        log_info("%s: %s column %s", table, verb, (const char *)columns->pdata[i]);
}

static void scan_once(ScanLoop *scanner)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) results = tree_scan(scanner->tree, "", &scanner->cancel, &error);
    if (!results) {
        if (!error_is(error, ERROR_CANCELLED))
            log_error("the scan failed: %s", error->message);
        return;
    }
    for (unsigned i = 0; i < results->len; i++) {
        const ScanResult *result = &g_array_index(results, ScanResult, i);
        log_changes(result->path, "added", result->added);
        log_changes(result->path, "widened", result->widened);
        if (result->problem)
            log_error("%s: %s", result->path, result->problem);
    }
    log_info("scanned %u tables", results->len);
}

static void *scan_repeatedly(void *data)
{
    ScanLoop *scanner = data;
    struct timespec until;
    do {
        scan_once(scanner);
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += (time_t)scanner->seconds;
    } while (sem_clockwait(&scanner->stopped, CLOCK_MONOTONIC, &until) != 0 &&
             !cancel_fired(&scanner->cancel));
    return NULL;
}

ScanLoop *scanner_start(Tree *tree, uint64_t seconds, GError **error)
{
    ScanLoop *scanner = g_new(ScanLoop, 1);
    *scanner = (ScanLoop){.tree = tree, .seconds = seconds};
    sem_init(&scanner->stopped, 0, 0);
    if (pthread_create(&scanner->thread, NULL, scan_repeatedly, scanner) == 0)
        return scanner;
    g_free(scanner);
    return fail_null(error, ERROR_FAILED, "can't start the thread for --every");
}

void scanner_stop(ScanLoop *scanner)
{
    cancel_fire(&scanner->cancel);
    sem_post(&scanner->stopped);
    pthread_join(scanner->thread, NULL);
    g_free(scanner);
}
