/* Reading a sample with each candidate separator, and ranking the readings. */
#include "format/csv/separator.h"

#include "format/csv/title.h"
#include "model/name.h"
#include "model/value.h"

#define TYPED_ROWS 8

/* From the commonest in text to the rarest. Of two that do equally well, the rarer is there on purpose. */
static const struct {
    const char *delimiter;
    bool is_control;
} candidates[] = {{",", false}, {"|", false}, {";", false}, {"\t", true}, {"\1", true}};

/* In order of weight. More is better. */
enum {
    BY_SPLITTING,
    BY_SIBLINGS,
    BY_TITLES,
    BY_FIT,
    BY_QUOTES,
    BY_SPACING,
    BY_COMMAS,
    BY_TYPES,
    BY_CONTROL,
    BY_WIDTH,
    CRITERIA
};

typedef struct {
    double by[CRITERIA];
} Score;

static size_t count_declared_names(const Sample *sample, const Schema *declared)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < declared->count; i++)
        g_hash_table_add(names, name_clean(declared->fields[i].name));
    size_t count = 0;
    for (size_t i = 0; i < sample->rows[0].span; i++) {
        Cell cell = sample_cell(sample, 0, i);
        g_autofree char *spelling = g_strndup(cell.data, cell.length);
        g_autofree char *name = name_clean(spelling);
        count += cell.length && g_hash_table_contains(names, name);
    }
    return count;
}

static void find_header(Reading *reading, const ReaderRequest *request)
{
    const ReaderOptions *options = request->options;
    const Sample *sample = &reading->sample;
    if (!sample->count || options->header == CHOICE_NO)
        return;
    size_t width = sample->rows[0].record.width;
    size_t declared = options->declared ? count_declared_names(sample, options->declared) : 0;
    bool certain = width && (options->header == CHOICE_YES || declared == width);
    if (!certain &&
        (request->headerless || (options->declared && !declared && width == options->declared->count)))
        return;
    if (!options->has_skip_lines && declared < width)
        reading->titles = title_count(sample);
    reading->header = certain || reading->titles || sample_is_text(sample, 0);
}

static void read_with(Reading *reading, const CsvDialect *dialect, const char *delimiter, Text text,
                      const ReaderRequest *request)
{
    CsvDialect candidate = *dialect;
    candidate.delimiter = delimiter;
    *reading = (Reading){0};
    sample_take(&reading->sample, &candidate, text);
    find_header(reading, request);
    const Sample *sample = &reading->sample;
    if (!reading->header) {
        reading->width = sample_usual_width(sample, 0);
        for (size_t row = 0; request->options->pad_short_rows && reading->width > 1 && row < sample->count;
             row++)
            reading->width = MAX(reading->width, sample->rows[row].record.width);
        return;
    }
    reading->width = sample->rows[reading->titles].record.width;
    if (reading->width > 1 && sample_fits_header(sample, reading->titles))
        reading->width = MAX(reading->width, sample_usual_width(sample, reading->titles + 1));
}

static bool has_unspaced(const SampleRow *row, char separator)
{
    for (const char *at = row->start; at + 1 < row->record.end; at++)
        if (*at == separator && at[1] != ' ')
            return true;
    return false;
}

/* Whether a title and the header share another separator. The title is then the real header, and the rows
 * only happen to have a comma each. */
static bool hides_header(const Reading *reading)
{
    const Sample *sample = &reading->sample;
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        char other = *candidates[i].delimiter;
        for (size_t title = 0; other != *sample->dialect.delimiter && title < reading->titles; title++)
            if (has_unspaced(&sample->rows[title], other) &&
                has_unspaced(&sample->rows[reading->titles], other))
                return true;
    }
    return false;
}

/* Whether the reading has decimal commas, and no others but those of sentences. */
static bool explains_commas(const Reading *reading)
{
    const Sample *sample = &reading->sample;
    bool found = false;
    for (size_t row = reading->titles; row < MIN(sample->count, reading->titles + TYPED_ROWS); row++)
        for (size_t column = 0; column < sample->rows[row].span; column++) {
            Cell cell = sample_cell(sample, row, column);
            const char *comma = memchr(cell.data, ',', cell.length);
            if (!comma || (comma + 1 < cell.data + cell.length && comma[1] == ' '))
                continue;
            if (!sample_is_typed(sample, row, column))
                return false;
            found = true;
        }
    return found;
}

static Score score(const Reading *reading, const ReaderRequest *request, bool is_control)
{
    const Sample *sample = &reading->sample;
    double fitting = 0, stray = 0, prose = 0, typed = 0, filled = 0, count = (double)MAX(sample->count, 1);
    for (size_t number = reading->titles; number < sample->count; number++) {
        const SampleRow *row = &sample->rows[number];
        fitting += row->record.width == reading->width || (reading->header && number == reading->titles);
        stray += row->record.stray_quote;
        prose += row->prose;
        if (number < reading->titles + TYPED_ROWS) {
            typed += (double)sample_count_typed(sample, number);
            filled += (double)row->filled;
        }
    }
    /* Title lines count against the fit, or a wrong separator could explain any rows away. */
    return (Score){{[BY_SPLITTING] = reading->width > 1,
                    [BY_SIBLINGS] = reading->width == request->width,
                    [BY_TITLES] = !hides_header(reading),
                    [BY_FIT] = fitting / count,
                    [BY_QUOTES] = -stray / count,
                    [BY_SPACING] = prose < fitting,
                    [BY_COMMAS] = explains_commas(reading),
                    [BY_TYPES] = typed / MAX(filled, 1),
                    [BY_CONTROL] = is_control,
                    [BY_WIDTH] = (double)reading->width}};
}

static bool is_worse(const Score *one, const Score *other)
{
    for (size_t i = 0; i < CRITERIA; i++)
        if (one->by[i] != other->by[i])
            return one->by[i] < other->by[i];
    return false;
}

/* In a table of one column, whether all the separators belong to sentences, or most rows are like 12,5. */
static bool separators_are_text(const Sample *sample)
{
    size_t sentences = 0, numbers = 0;
    for (size_t number = 0; number < sample->count; number++) {
        const SampleRow *row = &sample->rows[number];
        if (row->record.width <= 1)
            continue;
        if (row->prose && !sample_count_typed(sample, number))
            sentences++;
        else if (value_looks_typed(row->start, (size_t)(row->record.end - row->start)))
            numbers++;
        else
            return false;
    }
    return numbers ? 2 * numbers >= sample->count : sentences;
}

/* A table of one column whose rows mostly split is more likely something else. Keeping that separator makes
 * them bad rows, which says so. */
static bool rows_split(const Reading *reading)
{
    return sample_usual_width(&reading->sample, 1) > 1 && !separators_are_text(&reading->sample);
}

static bool is_better(const Reading *reading, size_t candidate, const Reading *best, size_t holder,
                      const ReaderRequest *request)
{
    if (reading->width <= 1 && best->width <= 1)
        return rows_split(reading) && !rows_split(best);
    Score offered = score(reading, request, candidates[candidate].is_control);
    Score held = score(best, request, candidates[holder].is_control);
    return !is_worse(&offered, &held);
}

void separator_choose(Reading *best, const CsvDialect *dialect, Text text, const ReaderRequest *request)
{
    read_with(best, dialect, dialect->delimiter ? dialect->delimiter : candidates[0].delimiter, text,
              request);
    const Schema *declared = request->options->declared;
    if (dialect->delimiter || (declared && declared->count == 1 && best->width == 1))
        return;
    for (size_t i = 1, holder = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (!memchr(text.start, *candidates[i].delimiter, (size_t)(text.end - text.start)))
            continue;
        Reading reading;
        read_with(&reading, dialect, candidates[i].delimiter, text, request);
        bool better = is_better(&reading, i, best, holder, request);
        reading_clear(better ? best : &reading);
        if (better) {
            *best = reading;
            holder = i;
        }
    }
    if (best->width == 1 && separators_are_text(&best->sample)) {
        reading_clear(best);
        read_with(best, dialect, "", text, request);
    }
}
