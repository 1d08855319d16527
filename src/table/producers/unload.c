/* What Redshift's UNLOAD and Snowflake's COPY INTO write. Unless they are told otherwise, neither writes a
 * header or quotes, and nothing records what they were told. So the heads of two parts settle that for all.
 */
#include "table/producers/rows.h"

#include "base/limits.h"
#include "codec/source.h"
#include "format/csv/rules/names.h"
#include "format/formats.h"
#include "model/name.h"

#define REDSHIFT_PART "\\d{4}_part_\\d{2,}(\\.[^/]+)?$"

/* What a head shows, as the bytes of an examination's result. */
typedef struct {
    uint32_t fields;     /* in the first line; 0 if the object is not text with this delimiter */
    uint32_t first_line; /* its hash */
    bool quoted;         /* some field starts with a quote */
    bool escaped;        /* a backslash stands before a delimiter or a line end */
    bool bare;           /* some backslash escapes nothing, as in C:\tmp */
    bool names;          /* the first line could be column names */
    Choice header;       /* CHOICE_AUTO if it reads both ways */
} UnloadHead;

static bool is_identifier(Cell cell)
{
    for (size_t i = 0; i < cell.length; i++)
        if (!g_ascii_isalnum(cell.data[i]) && cell.data[i] != '_' && cell.data[i] != '$')
            return false;
    return cell.length && !g_ascii_isdigit(*cell.data);
}

/* By the rest of the part alone. Since there is no header by default, it takes evidence to find one. */
static void judge_first_line(Text text, const char *delimiter, UnloadHead *head)
{
    g_auto(Sample) sample = {0};
    sample_take(&sample, &(CsvDialect){.delimiter = delimiter, .quote = '"'}, text);
    head->header = CHOICE_NO;
    if (!sample.count || !sample_is_text(&sample, 0))
        return;
    const SampleRow *line = sample.rows;
    bool identifiers = true, capitals = true;
    for (size_t i = 0; i < line->record.width; i++)
        identifiers &= is_identifier(sample_cell(&sample, 0, i));
    for (const char *at = line->start; at < line->record.end; at++)
        capitals &= !g_ascii_islower(*at);
    NameEvidence evidence = names_weigh(&sample, 0, NULL, NULL);
    head->names = identifiers || evidence.typed;
    if (!head->names || evidence.recurs)
        return;
    if (identifiers && (evidence.typed || evidence.points + capitals > MIN(line->span, NAMES_WEIGHED)))
        head->header = CHOICE_YES;
    else if (evidence.typed || capitals || evidence.points > 1)
        head->header = CHOICE_AUTO;
}

static void scan_head(const Source *source, char delimiter, UnloadHead *head)
{
    const char *text = source->data;
    size_t line = 0;
    for (const char *at = text, *end = text + source->length, *field = text; at < end; at++) {
        bool ends = *at == delimiter || *at == '\n';
        head->quoted |= at == field && *at == '"';
        head->fields += !line && ends;
        if (*at == '\\' && at + 1 < end) {
            at++;
            head->escaped |= *at == delimiter || *at == '\n';
            head->bare |= *at != delimiter && !strchr("\\N\r\n\"'", *at);
        }
        line += ends && *at == '\n';
        field = ends ? at + 1 : field;
    }
    head->fields += !line && source->length;
    g_autofree char *first = g_strndup(text, MIN(source->length, strcspn(text, "\r\n")));
    head->first_line = g_str_hash(first);
    /* They may have been told to write another delimiter. */
    const char *other = head->fields == 1 ? strpbrk(first, ",|\t;\1") : NULL;
    judge_first_line(text_of_source(source, 0), (char[]){*(other ?: &delimiter), 0}, head);
}

static GBytes *read_head(Input *input, char delimiter, GError **error)
{
    UnloadHead head = {0};
    g_autoptr(GError) cause = NULL;
    g_autoptr(Source) source = source_open(input, NULL, LIMIT_RECORD, &cause);
    if (cause && !error_is_content(cause)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (source && !g_str_has_prefix(source->data, "PAR1") && !json_recognize(source->data, source->length))
        scan_head(source, delimiter, &head);
    return g_bytes_new(&head, sizeof head);
}

static GBytes *read_with_pipes(Input *input, G_GNUC_UNUSED const Object *object, GError **error)
{
    return read_head(input, '|', error);
}

static GBytes *read_with_commas(Input *input, G_GNUC_UNUSED const Object *object, GError **error)
{
    return read_head(input, ',', error);
}

static int compare_larger(const void *one, const void *other)
{
    const Object *a = *(Object *const *)one, *b = *(Object *const *)other;
    return (a->size < b->size) - (a->size > b->size);
}

/* Goes by the largest of the table's live parts, since slices without rows write empty ones. A header is
 * written to each part, so a second one tells it from a row. */
static bool examine_parts(const Delivery *delivery, const char *pattern, const Examination *examination,
                          UnloadHead *head, GError **error)
{
    g_autoptr(GPtrArray) parts = delivery_match_data(delivery, pattern), live = g_ptr_array_new();
    for (size_t i = 0; i < parts->len; i++)
        if (!delivery_choice(delivery, parts->pdata[i])->skipped)
            g_ptr_array_add(live, parts->pdata[i]);
    g_ptr_array_sort(live, compare_larger);
    g_ptr_array_set_size(live, (gint)MIN(live->len, 2));
    g_autoptr(GPtrArray) results =
        delivery->inspector->examine(delivery->inspector, examination, live, error);
    UnloadHead heads[2] = {0};
    for (size_t i = 0; results && i < results->len; i++)
        if (g_bytes_get_size(results->pdata[i]) == sizeof *head)
            memcpy(&heads[i], g_bytes_get_data(results->pdata[i], NULL), sizeof *head);
    *head = heads[0];
    if (heads[1].fields)
        head->header = head->names && heads[1].first_line == head->first_line ? CHOICE_YES : CHOICE_NO;
    return results != NULL;
}

static bool imply_dialect(Delivery *delivery, const UnloadHead *head, const char *delimiter, bool escapes,
                          GError **error)
{
    if (head->fields > 1)
        delivery_imply(delivery, "delimiter=%s", delimiter);
    if (head->fields > 1 && !head->quoted)
        delivery_imply(delivery, "quote=none");
    if (escapes)
        delivery_imply(delivery, "escape=\\");
    if (!head->fields)
        return true;
    delivery_imply_only_rows(delivery);
    if (head->header != CHOICE_AUTO)
        delivery_imply(delivery, "header=%s", head->header == CHOICE_YES ? "true" : "false");
    return head->header != CHOICE_AUTO || !delivery->confirmed || !delivery->needs_header ||
           fail(error, ERROR_BAD_DATA,
                "the first line of its only part may be the header or a row (set header to true or false)");
}

static bool choose_snowflake(Delivery *delivery, GError **error)
{
    static const Examination examination = {"Snowflake head 4", read_with_commas};
    UnloadHead head;
    if (!examine_parts(delivery, "\\.csv[^/]*$", &examination, &head, error))
        return false;
    delivery->confirmed = head.fields && (head.quoted || !head.bare);
    /* NULL is \N, and the backslash may be escaped in turn. */
    delivery_imply(delivery, "null=\\\\N");
    return imply_dialect(delivery, &head, ",", !head.quoted, error);
}

const Producer snowflake_producer = {
    .name = "Snowflake",
    .keys =
        "/data_(" UUID_PATTERN "_\\d+_\\d+_\\d+|(0|[1-9]\\d?)(_(0|[1-9]\\d{0,2})){2})\\.csv(\\.[a-z0-9_]+)?$",
    .choose = choose_snowflake,
};

/* For PREFIXmanifest, the first object whose key starts with PREFIX and then `start`; or NULL. */
static const Object *find_beside(const Delivery *delivery, const Object *manifest, const char *start)
{
    g_autofree char *prefix =
        g_strdup_printf("%.*s%s", (int)(strlen(manifest->key) - strlen("manifest")), manifest->key, start);
    size_t next = delivery_seek(delivery, prefix);
    const Object *object = next < delivery->objects->len ? delivery_object(delivery, next) : NULL;
    return object && g_str_has_prefix(object->key, prefix) ? object : NULL;
}

/* Those of PREFIXmanifest that have parts beside them: PREFIX0000_part_00, or PREFIX000 without PARALLEL. */
static GPtrArray *find_manifests(const Delivery *delivery)
{
    GPtrArray *manifests = delivery_match(delivery, "manifest$");
    g_autoptr(GPtrArray) partitioned = delivery_match(delivery, "^([^/=]+=[^/]*/)+" REDSHIFT_PART);
    for (guint i = manifests->len; i--;) {
        const Object *manifest = manifests->pdata[i];
        if (!find_beside(delivery, manifest, "00") &&
            !(partitioned->len && g_str_equal(manifest->key + strlen(delivery->directory), "manifest")))
            g_ptr_array_remove_index(manifests, i);
    }
    return manifests;
}

/* Skips a prefix's parts, and tells whether any is the table's. */
static bool skip_parts(Delivery *delivery, const char *prefix)
{
    g_autoptr(GRegex) part =
        g_regex_new("^([^/=]+=[^/]*/)*(\\d{3}(\\.[^/]+)?$|" REDSHIFT_PART ")", G_REGEX_RAW, 0, NULL);
    bool own = false;
    for (size_t i = delivery_seek(delivery, prefix);
         i < delivery->objects->len && g_str_has_prefix(delivery_object(delivery, i)->key, prefix); i++) {
        const Object *object = delivery_object(delivery, i);
        if (!g_regex_match(part, object->key + strlen(prefix), 0, NULL))
            continue;
        delivery_choice(delivery, object)->skipped = DELIVERY_UNLISTED;
        own |= delivery_owns(delivery, object);
    }
    return own;
}

/* The parts of another table's prefix are chosen too, but what is wrong with them is not this one's trouble.
 */
static bool follow_manifest(Delivery *delivery, const Object *manifest, const Json *entries, bool *own,
                            GError **error)
{
    g_autofree char *prefix = g_strndup(manifest->key, strlen(manifest->key) - strlen("manifest"));
    *own = skip_parts(delivery, prefix);
    for (size_t i = 0; i < entries->count; i++) {
        int64_t size = json_get_int(json_get(&entries->items[i], "meta"), "content_length", -1);
        if (!delivery_keep(delivery, manifest, json_get(&entries->items[i], "url"), size, NULL,
                           *own ? error : NULL) &&
            *own)
            return false;
    }
    g_ptr_array_add(delivery->decided, g_steal_pointer(&prefix));
    return true;
}

/* A VERBOSE manifest names the columns. Partition columns may be among them without being in the parts, and
 * the names of expressions may repeat. */
static void imply_names(Delivery *delivery, const Json *elements, UnloadHead *head)
{
    if (!head->fields || json_length(elements) != head->fields)
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < elements->count; i++) {
        const char *spelling = json_get_string(&elements->items[i], "name", "");
        g_autofree char *name = name_clean(spelling);
        if (!*name || g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            return;
        g_ptr_array_add(names, g_steal_pointer(&name));
        g_string_append_printf(line, "%s%s", i ? "|" : "", spelling);
    }
    /* The manifest's names decide, though a header may have them in quotes. */
    if (g_str_hash(line->str) == head->first_line)
        head->header = CHOICE_YES;
    else if (!head->quoted && head->header == CHOICE_AUTO)
        head->header = CHOICE_NO;
    for (size_t i = 0; i < elements->count; i++)
        if (strstr(json_get_string(json_get(&elements->items[i], "type"), "base", ""), "char"))
            delivery_imply(delivery, "column.%s=string", (const char *)names->pdata[i]);
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)names->pdata);
    delivery_imply(delivery, "columns=%s", list);
}

/* A manifest that isn't JSON is somebody else's, unless the parts beside it have Redshift's own names. */
static bool check_foreign(Delivery *delivery, const Object *manifest, const Json *value, GError **error)
{
    const Object *part = find_beside(delivery, manifest, "0000_part_");
    return value || !part || !delivery_owns(delivery, part) ||
           delivery_refuse_manifest(delivery, manifest, "entries", error);
}

static bool choose_redshift(Delivery *delivery, GError **error)
{
    static const Examination examination = {"Redshift head 4", read_with_pipes};
    g_autoptr(GPtrArray) manifests = find_manifests(delivery);
    g_autoptr(GPtrArray) values = inspector_read_json(delivery->inspector, manifests, error);
    const Json *elements = NULL;
    for (size_t i = 0; values && i < values->len; i++) {
        const Json *entries = json_get(values->pdata[i], "entries");
        if (!check_foreign(delivery, manifests->pdata[i], values->pdata[i], error))
            return false;
        if (!entries || entries->kind != JSON_ARRAY)
            continue;
        bool own;
        delivery->confirmed = true;
        delivery_choice(delivery, manifests->pdata[i])->skipped = DELIVERY_BOOKKEEPING;
        if (!follow_manifest(delivery, manifests->pdata[i], entries, &own, error))
            return false;
        elements = own ? json_get(json_get(values->pdata[i], "schema"), "elements") : elements;
    }
    UnloadHead head;
    if (!values ||
        !examine_parts(delivery, delivery->confirmed ? "\\d{3}(\\.[^/]+)?$|" REDSHIFT_PART : REDSHIFT_PART,
                       &examination, &head, error))
        return false;
    delivery->confirmed |= head.fields > 1;
    imply_names(delivery, elements, &head);
    return imply_dialect(delivery, &head, "|", head.escaped && !head.bare, error);
}

const Producer redshift_producer = {
    .name = "Redshift",
    .keys = "manifest$|" REDSHIFT_PART,
    .marks = {"manifest"},
    .choose = choose_redshift,
    .chooses_from_all = true,
};

static bool is_partitioned_root(const Inspector *inspector, const char *directory, const char *names,
                                bool *found, GError **error)
{
    *found = false;
    return !inspector_has(names, "^[^=\\n]+=.*/$") ||
           inspector_finds_manifest(inspector, directory, "manifest", "entries", found, error);
}

const Producer partitioned_redshift_producer = {
    .name = "Redshift, with partitions",
    .keys = "=[^/]*/" REDSHIFT_PART,
    .sign = "^manifest$",
    .is_root = is_partitioned_root,
    .root = ROOT_OF_TABLE,
    .depth = 6,
    .choose = choose_redshift,
};
