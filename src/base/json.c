/* Building a tree from the tokenizer's steps, and writing it back. */
#include "base/json.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"

#include <stdalign.h>

/* A node is some thirty times the size of the shortest text for one, so the text's limit isn't enough. */
#define MAX_VALUES 8000000

typedef struct {
    Json root;
    Arena memory; /* of every other node, and all text */
} JsonTree;

typedef struct {
    JsonScanner scanner; /* over checked text */
    Arena *memory;
    Buffer pending; /* Json: the finished items of the arrays and objects that are open */
    size_t values;
} JsonTreeBuilder;

static bool check(JsonScanner *scanner, GError **error)
{
    size_t length = (size_t)(scanner->end - scanner->at);
    size_t valid = text_valid_prefix(scanner->at, length);
    if (valid < length)
        return fail(error, ERROR_BAD_DATA, "invalid JSON: byte %zu is not UTF-8", valid);
    return (json_scan_value(scanner, LIMIT_NESTING) && json_scan_end(scanner)) ||
           json_scan_error(scanner, error);
}

static char *keep_text(JsonTreeBuilder *builder, const char *text, size_t length, size_t *decoded)
{
    char *copy = arena_reserve(builder->memory, length + 1);
    char *end = json_unescape(copy, text, length);
    *end = '\0';
    *decoded = (size_t)(end - copy);
    arena_commit(builder->memory, end + 1);
    return copy;
}

static Json *keep_items(JsonTreeBuilder *builder, size_t count)
{
    size_t size = count * sizeof(Json);
    char *room = arena_reserve(builder->memory, size + alignof(Json));
    room += -(uintptr_t)room % alignof(Json);
    builder->pending.length -= size;
    arena_commit(builder->memory, mempcpy(room, builder->pending.data + builder->pending.length, size));
    return (Json *)room;
}

static bool build(JsonTreeBuilder *builder, Json *value)
{
    JsonScanner *scanner = &builder->scanner;
    if (++builder->values > MAX_VALUES)
        return false;
    value->kind = json_kind_of(json_scan_peek(scanner));
    if (value->kind < JSON_ARRAY) {
        const char *start = scanner->at;
        json_scan_scalar(scanner);
        size_t quote = value->kind == JSON_STRING;
        if (value->kind >= JSON_NUMBER)
            value->text =
                keep_text(builder, start + quote, (size_t)(scanner->at - start) - 2 * quote, &value->length);
        return true;
    }
    JsonItems items = json_scan_open(scanner);
    while (json_scan_item(scanner, &items) == JSON_ITEM) {
        Json item = {0};
        if (items.object)
            item.key = keep_text(builder, items.key, items.key_length, &item.key_length);
        if (!build(builder, &item))
            return false;
        buffer_append(&builder->pending, &item, sizeof item);
    }
    value->count = items.count;
    value->items = items.count ? keep_items(builder, items.count) : NULL;
    return true;
}

Json *json_parse(const char *text, size_t length, GError **error)
{
    JsonScanner scanner = json_scanner(length ? text : "", length);
    scanner.non_finite = true;
    JsonTreeBuilder builder = {.scanner = scanner};
    if (!check(&scanner, error))
        return NULL;
    JsonTree *tree = g_new0(JsonTree, 1);
    builder.memory = &tree->memory;
    bool built = build(&builder, &tree->root);
    buffer_clear(&builder.pending);
    if (built)
        return &tree->root;
    json_free(&tree->root);
    return fail_null(error, ERROR_LIMIT, "the JSON has more than %d values", MAX_VALUES);
}

void json_free(Json *root)
{
    if (root)
        arena_clear(&((JsonTree *)root)->memory);
    g_free(root);
}

const Json *json_get(const Json *object, const char *key)
{
    if (!object || object->kind != JSON_OBJECT)
        return NULL;
    size_t length = strlen(key);
    for (size_t i = object->count; i-- > 0;) {
        const Json *item = &object->items[i];
        if (item->key_length == length && memcmp(item->key, key, length) == 0)
            return item->kind == JSON_NULL ? NULL : item;
    }
    return NULL;
}

const char *json_string(const Json *value)
{
    return value && value->kind == JSON_STRING ? value->text : NULL;
}

bool json_int(const Json *value, int64_t *number)
{
    return value && value->kind == JSON_NUMBER && number_parse_int(value->text, value->length, number);
}

static void append_items(Buffer *out, const Json *value)
{
    bool object = value->kind == JSON_OBJECT;
    buffer_append_byte(out, object ? '{' : '[');
    for (size_t i = 0; i < value->count; i++) {
        if (i)
            buffer_append_byte(out, ',');
        if (object) {
            text_append_json(out, value->items[i].key, value->items[i].key_length);
            buffer_append_byte(out, ':');
        }
        json_append(out, &value->items[i]);
    }
    buffer_append_byte(out, object ? '}' : ']');
}

void json_append(Buffer *out, const Json *value)
{
    static const char *const words[] = {[JSON_NULL] = "null", [JSON_FALSE] = "false", [JSON_TRUE] = "true"};
    JsonKind kind = value ? value->kind : JSON_NULL;
    if (kind <= JSON_TRUE)
        buffer_append_text(out, words[kind]);
    else if (kind == JSON_NUMBER)
        buffer_commit(out,
                      json_copy_compact(buffer_reserve(out, 2 * value->length), value->text, value->length));
    else if (kind == JSON_STRING)
        text_append_json(out, value->text, value->length);
    else
        append_items(out, value);
}

bool json_compact(const char *text, size_t length, Buffer *out)
{
    JsonScanner scanner = json_scanner(length ? text : "", length);
    if (!check(&scanner, NULL))
        return false;
    if (scanner.loose)
        buffer_commit(out, json_copy_compact(buffer_reserve(out, 2 * length), text, length));
    else
        buffer_append(out, text, length);
    return true;
}

int64_t json_get_int(const Json *object, const char *key, int64_t otherwise)
{
    int64_t number;
    return json_int(json_get(object, key), &number) ? number : otherwise;
}

const char *json_get_string(const Json *object, const char *key, const char *otherwise)
{
    const char *text = json_string(json_get(object, key));
    return text ? text : otherwise;
}
