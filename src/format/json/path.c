/* Parsing a JSONPath, and matching its steps. */
#include "format/json/path.h"

#include "base/text.h"
#include "format/formats.h"

/* Each parser steps over what it accepts. On failure `*at` is the place to report. */

static bool parse_name(const char **at, PathStep *step)
{
    if (**at == '*') {
        step->kind = STEP_EVERY;
        ++*at;
        return true;
    }
    size_t length = strcspn(*at, ".[]*() \t'\"");
    step->key = g_strndup(*at, length);
    *at += length;
    return length > 0;
}

static bool parse_quoted(const char **at, PathStep *step)
{
    char quote = *(*at)++;
    char *out = step->key = g_malloc0(strlen(*at) + 1);
    for (; **at != quote; ++*at) {
        if (**at == '\\' && !strchr("\\'\"", *++*at))
            return false;
        if (!**at)
            return false;
        *out++ = **at;
    }
    ++*at;
    return true;
}

static bool parse_bracket(const char **at, PathStep *step)
{
    *at += strspn(*at, " ");
    size_t digits = strspn(*at, "0123456789");
    if (digits && digits < 10) {
        *step = (PathStep){.kind = STEP_INDEX, .index = g_ascii_strtoull(*at, NULL, 10)};
        *at += digits;
    } else if (**at == '*') {
        parse_name(at, step);
    } else if ((**at != '\'' && **at != '"') || !parse_quoted(at, step)) {
        return false;
    }
    *at += strspn(*at, " ");
    if (**at != ']')
        return false;
    ++*at;
    return true;
}

static bool parse_steps(const char **at, JsonPath *path)
{
    if (**at != '$')
        return false;
    for (++*at; **at == '.' || **at == '[';) {
        if (path->count == LIMIT_NESTING)
            return false;
        path->steps = g_renew(PathStep, path->steps, path->count + 1);
        PathStep *step = &path->steps[path->count++];
        *step = (PathStep){.kind = STEP_KEY};
        if (!(*(*at)++ == '.' ? parse_name(at, step) : parse_bracket(at, step)))
            return false;
        path->plural |= step->kind == STEP_EVERY;
    }
    return !**at;
}

bool json_path_parse(const char *text, JsonPath *path, GError **error)
{
    const char *at = text;
    if (parse_steps(&at, path))
        return true;
    g_autofree char *shown = text_printable(text, -1);
    return fail(
        error, ERROR_USAGE,
        "the JSONPath '%s' is not understood at character %ld (use $, then .key, ['key'], [n] or [*])", shown,
        g_utf8_strlen(text, at - text) + 1);
}

void json_path_clear(JsonPath *path)
{
    for (size_t i = 0; i < path->count; i++)
        g_free(path->steps[i].key);
    g_free(path->steps);
    *path = (JsonPath){0};
}

bool json_path_check(const char *path, GError **error)
{
    g_auto(JsonPath) parsed = {0};
    return json_path_parse(path, &parsed, error);
}

bool json_path_selects(const PathStep *step, const JsonItems *items)
{
    if (step->kind == STEP_KEY)
        return items->object && json_key_is(items, step->key, strlen(step->key));
    return step->kind == STEP_EVERY || (!items->object && items->count == step->index + 1);
}
