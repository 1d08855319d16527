/* Drawing the progress line. */
#include "cli/progress.h"

#include "base/cancel.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DELAY_MILLISECONDS 1000
#define FRAME_MILLISECONDS 200
#define BAR_CELLS 20
#define ERASE "\r\033[K"

struct Progress {
    const char *label;
    ProgressPoll poll;
    void *data;
    pthread_t thread;
    Cancel ended;
};

static void append_amount(GString *line, uint64_t amount, const char *unit)
{
    g_autofree char *text = unit ? g_strdup_printf("%" G_GUINT64_FORMAT " %s", amount, unit)
                                 : g_format_size_full(amount, G_FORMAT_SIZE_IEC_UNITS);
    g_string_replace(g_string_append(line, text), "\u00a0", " ", 0);
}

static void append_state(GString *line, const ProgressState *state)
{
    if (state->total) {
        double share = MIN(1.0, (double)state->done / (double)state->total);
        g_string_append(line, " [");
        for (int cell = 0; cell < BAR_CELLS; cell++)
            g_string_append_c(line, cell < (int)(share * BAR_CELLS) ? '#' : '-');
        g_string_append_printf(line, "] %d%% of ", (int)(share * 100));
        append_amount(line, state->total, state->unit);
    } else if (state->done) {
        append_amount(g_string_append_c(line, ' '), state->done, state->unit);
    }
    if (state->subject) {
        g_autofree char *subject = text_printable(state->subject, -1);
        g_string_append_printf(line, "  %s", subject);
    }
}

static void draw(const Progress *progress, int seconds)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s %d:%02d", progress->label, seconds / 60, seconds % 60);
    if (progress->poll) {
        ProgressState state = progress->poll(progress->data);
        append_state(line, &state);
        g_free(state.subject);
    }
    /* A line that wraps can't be erased. The cursor goes back to its start, so a log line overwrites it. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t length = text_fit(line->str, (window.ws_col ? window.ws_col : 80) - 1U);
    fprintf(stderr, ERASE "%.*s\r", (int)length, line->str);
}

static void *animate(void *data)
{
    Progress *progress = data;
    gint64 start = g_get_monotonic_time();
    bool drawn = false;
    while (cancel_sleep(&progress->ended, drawn ? FRAME_MILLISECONDS : DELAY_MILLISECONDS, NULL)) {
        draw(progress, (int)((g_get_monotonic_time() - start) / G_USEC_PER_SEC));
        drawn = true;
    }
    if (drawn)
        fputs(ERASE, stderr);
    return NULL;
}

Progress *progress_begin(const Options *options, const char *label, ProgressPoll poll, void *data)
{
    if (options->quiet || !isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return NULL;
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){.label = label, .poll = poll, .data = data};
    if (pthread_create(&progress->thread, NULL, animate, progress) != 0)
        g_clear_pointer(&progress, g_free);
    return progress;
}

void progress_end(Progress *progress)
{
    if (!progress)
        return;
    cancel_fire(&progress->ended);
    pthread_join(progress->thread, NULL);
    g_free(progress);
}
