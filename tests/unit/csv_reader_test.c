/* What the CSV reader promises its callers: rows that can be copied, lines, layouts, slices and limits. */
#include "format/reader.h"

#include <inttypes.h>

typedef struct {
    GString *rows;   /* "cell|cell\n", with ~ for NULL */
    GString *lines;  /* "1 2 " */
    GString *copies; /* of Batch.csv_rows, with ~ for none */
    ObjectLayout layout;
    uint64_t first_offset, next_offset;
    GError *error;
} Result;

static void result_clear(Result *result)
{
    g_string_free(result->rows, TRUE);
    g_string_free(result->lines, TRUE);
    g_string_free(result->copies, TRUE);
    g_clear_error(&result->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Result, result_clear)

static void append_cell(GString *out, const Cell *cell, char after)
{
    bool null = !cell || cell_is_null(cell);
    g_string_append_c(g_string_append_len(out, null ? "~" : cell->data, null ? 1 : cell->length), after);
}

static Result read_text(const char *text, ReaderRequest request)
{
    Result result = {.rows = g_string_new(""), .lines = g_string_new(""), .copies = g_string_new("")};
    g_autoptr(Input) input = input_of_bytes(text, strlen(text));
    g_autoptr(Reader) reader = reader_open(input, &request, &result.error);
    for (Batch batch; reader && reader_next(reader, &batch, &result.error) && batch.rows;)
        for (size_t row = 0; row < batch.rows; row++) {
            for (size_t i = 0; i < batch.width; i++)
                append_cell(result.rows, column_cell(&batch.columns[i], row),
                            i + 1 < batch.width ? '|' : '\n');
            append_cell(result.copies, batch.csv_rows ? &batch.csv_rows[row] : NULL, '\n');
            g_string_append_printf(result.lines, "%" PRIu64 " ", batch.lines[row]);
        }
    if (reader) {
        result.layout = reader->layout;
        result.first_offset = reader->first_offset;
        result.next_offset = reader->next_offset;
    }
    return result;
}

static ReaderRequest whole(void)
{
    return reader_request(NULL, NULL);
}

static void offers_normal_rows_for_copying(void)
{
    g_auto(Result) result = read_text(
        "a,b\r\n1,\r\n2,\"x,\"\"y\"\"\"\r\n3,\"\"\n4,\"x\"\n5, x\n6,\\N\n7,\\.\n8,x\"\n9,\" x\"", whole());
    g_assert_cmpstr(result.copies->str, ==, "1,\n2,\"x,\"\"y\"\"\"\n3,\"\"\n~\n~\n~\n~\n~\n9,\" x\"\n");
    g_assert_cmpstr(result.rows->str, ==, "1|~\n2|x,\"y\"\n3|\n4|x\n5| x\n6|~\n7|\\.\n8|x\"\n9| x\n");
}

static void describes_the_layout(void)
{
    static const struct {
        const char *text, *delimiter;
        uint32_t quirks, skip_lines, blank_rows;
    } cases[] = {
        {"a,b\n1,2\n", ",", 0, 0, 0},
        {"\xef\xbb\xbfx;y\r\n1;2\r\n", ";", QUIRK_BOM | QUIRK_CRLF, 0, 0},
        {"a\tb\r1\t\\N\r", "\t", QUIRK_BARE_CR | QUIRK_BACKSLASH, 0, 0},
        {"a,b\n1,\"x\n\"\"\"\n", ",", QUIRK_QUOTES | QUIRK_DOUBLED_QUOTES | QUIRK_QUOTED_LINE_BREAK, 0, 0},
        {"Title\n\na, b\n1, 2\n", ",", QUIRK_PREAMBLE | QUIRK_PADDING, 2, 1},
        {"sep=|\na|b\n|\n1|2\n\n", "|", QUIRK_PREAMBLE | QUIRK_IRREGULAR_ROWS, 1, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Result) result = read_text(cases[i].text, whole());
        g_assert_no_error(result.error);
        g_assert_true(result.layout.header);
        g_assert_cmpstr(result.layout.delimiter, ==, cases[i].delimiter);
        g_assert_cmphex(result.layout.quirks, ==, cases[i].quirks);
        g_assert_cmpuint(result.layout.skip_lines, ==, cases[i].skip_lines);
        g_assert_cmpuint(result.layout.blank_rows, ==, cases[i].blank_rows);
    }
}

static bool keep_reject(void *rejects, uint64_t line, const char *cause G_GNUC_UNUSED, const char *text,
                        size_t length)
{
    g_string_append_printf(rejects, "%" PRIu64 ":%.*s\n", line, (int)length, text);
    return true;
}

static void offers_bad_rows_with_their_lines(void)
{
    g_autoptr(GString) rejects = g_string_new("");
    ReaderRequest request = whole();
    request.reject = keep_reject;
    request.data = rejects;
    g_auto(Result) result = read_text("a,b\n1,\"x\ny\"\n2\n\n3,x,y\r\n4,\"open\n5,x\n6,\"z\"\n", request);
    g_assert_cmpstr(result.rows->str, ==, "1|x\ny\n5|x\n6|z\n");
    g_assert_cmpstr(result.lines->str, ==, "2 8 9 ");
    g_assert_cmpstr(rejects->str, ==, "4:2\n6:3,x,y\n7:4,\"open\n");
}

static void follows_its_siblings(void)
{
    ReaderRequest request = whole();
    request.headerless = true;
    g_auto(Result) all_text = read_text("ann,Oslo\nbo,Rome\n", request);
    g_assert_cmpstr(all_text.rows->str, ==, "ann|Oslo\nbo|Rome\n");
    request.width = 3;
    g_auto(Result) settled = read_text("1,5;2,5\n", request);
    g_assert_cmpstr(settled.rows->str, ==, "1|5;2|5\n");
    g_auto(Result) narrow = read_text("1,ann\n", request);
    g_assert_true(
        g_str_has_prefix(narrow.error->message, "line 1: 2 fields, but the table's other objects have 3"));
}

static void counts_every_row_beside_a_declared_schema(void)
{
    g_auto(Schema) schema = {0};
    ReaderOptions options = {.declared = &schema};
    schema_add(&schema, "2024", (Type){.kind = TYPE_STRING});
    g_auto(Result) one = read_text("2024\n\na;b\nc;d\n\n", reader_request(&options, NULL));
    g_assert_cmpstr(one.rows->str, ==, "~\na;b\nc;d\n~\n");
    schema_add(&schema, "b", (Type){.kind = TYPE_STRING});
    g_auto(Result) two = read_text("2024,b\n,\nx,y\n,\n", reader_request(&options, NULL));
    g_assert_cmpstr(two.rows->str, ==, "~|~\nx|y\n~|~\n");
    g_auto(Result) headerless = read_text(",\nx,y\n", reader_request(&options, NULL));
    g_assert_cmpstr(headerless.rows->str, ==, "~|~\nx|y\n");
}

/* Returns whether all neighbours agreed, in which case the rows must be those of the whole. */
static bool slices_agree(const char *text, size_t step)
{
    g_auto(Result) expected = read_text(text, whole());
    g_assert_no_error(expected.error);
    g_autoptr(GString) rows = g_string_new("");
    ReaderRequest request = whole();
    uint64_t seam = expected.first_offset, blank_rows = 0;
    for (size_t length = strlen(text); request.start < length; request.start += step) {
        request.end = request.start + step < length ? request.start + step : 0;
        g_auto(Result) slice = read_text(text, request);
        if (slice.error || slice.first_offset != seam)
            return false;
        seam = slice.next_offset;
        blank_rows += slice.layout.blank_rows;
        g_string_append(rows, slice.rows->str);
    }
    g_assert_true(g_string_equal(rows, expected.rows));
    g_assert_cmpuint(blank_rows, ==, expected.layout.blank_rows);
    return true;
}

static void slices_meet_at_every_offset(void)
{
    const char *text = "\xef\xbb\xbfTitle\n\nid,s\r\n1,深圳\r\n\r\n2,\"a,b\"\r3,\"x\ny\nz\"\n,\n4,😀\r\r\n5,z";
    for (size_t step = 1; step < strlen(text); step++)
        g_assert_true(slices_agree(text, step));
}

static void slices_span_windows(void)
{
    g_autoptr(GString) text = g_string_new("id,s,t\n");
    for (int row = 0; row < 60000; row++)
        g_string_append_printf(text, "%d,%s,é\n", row, row % 3 ? "plain" : "\"two, \"\"long\"\"\nlines\"");
    g_assert_true(slices_agree(text->str, 300007));
    g_assert_true(slices_agree(text->str, 70001));
}

static void slices_disagree_inside_quoted_rows(void)
{
    g_assert_false(slices_agree("id,s\n1,\"\n2,a\n3,b\n4,c\n5,d\n6,e\n7,f\n8,g\n\"\n9,h\n", 10));
}

static void refuses_what_is_past_a_limit(void)
{
    ReaderRequest request = whole();
    request.max_record = MIB;
    g_autofree char *filler = g_strnfill(2 * MIB, 'x'), *commas = g_strnfill(LIMIT_COLUMNS, ',');
    const char *cases[][3] = {
        {"a,b\n1,2\n3,\"", filler, "line 3: a record is longer than the limit of 1024 KiB; a quote"},
        {"", filler, "line 1: a record is longer"},
        {"a", commas, "16385 columns"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(cases[i][0], cases[i][1], NULL);
        g_auto(Result) result = read_text(text, request);
        g_assert_true(error_is(result.error, ERROR_LIMIT));
        g_assert_true(g_str_has_prefix(result.error->message, cases[i][2]));
    }
    g_autofree char *fitting = g_strconcat("a,b\n1,", filler + MIB + 8, "\n2,y\n", NULL);
    g_auto(Result) result = read_text(fitting, request);
    g_assert_no_error(result.error);
    g_assert_cmpstr(result.lines->str, ==, "2 3 ");
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/csv/offers-normal-rows-for-copying", offers_normal_rows_for_copying);
    g_test_add_func("/csv/describes-the-layout", describes_the_layout);
    g_test_add_func("/csv/offers-bad-rows-with-their-lines", offers_bad_rows_with_their_lines);
    g_test_add_func("/csv/follows-its-siblings", follows_its_siblings);
    g_test_add_func("/csv/counts-every-row-beside-a-declared-schema",
                    counts_every_row_beside_a_declared_schema);
    g_test_add_func("/csv/slices-meet-at-every-offset", slices_meet_at_every_offset);
    g_test_add_func("/csv/slices-span-windows", slices_span_windows);
    g_test_add_func("/csv/slices-disagree-inside-quoted-rows", slices_disagree_inside_quoted_rows);
    g_test_add_func("/csv/refuses-what-is-past-a-limit", refuses_what_is_past_a_limit);
    return g_test_run();
}
