/* GLib's arrays, in the ways that recur here. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A GArray of `type` that calls `clear` on each element that it drops. */
#define array_of(type, clear) array_new(sizeof(type), (GDestroyNotify)(clear))

static inline GArray *array_new(size_t element_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, (guint)element_size);
    g_array_set_clear_func(array, clear);
    return array;
}

/* Whether an array of strings has one that equals `text`. */
static inline bool array_has_text(const GPtrArray *texts, const char *text)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)texts, text, g_str_equal, NULL);
}

/* Appends a copy of the text, unless the array has it. */
static inline void array_add_text_once(GPtrArray *texts, const char *text)
{
    if (!array_has_text(texts, text))
        g_ptr_array_add(texts, g_strdup(text));
}

/* A table from strings to GPtrArrays. It owns both. */
static inline GHashTable *arrays_by_text(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
}

/* The array of a key in such a table, which is made if need be. `free_item` may be NULL. */
static inline GPtrArray *array_under(GHashTable *arrays, const char *key, GDestroyNotify free_item)
{
    GPtrArray *array = g_hash_table_lookup(arrays, key);
    if (!array)
        g_hash_table_insert(arrays, g_strdup(key), array = g_ptr_array_new_with_free_func(free_item));
    return array;
}
