/* Reading the heads of what may not be data. Only the verdict is remembered: a script may hold secrets. */
#include "catalog/live/other_files.h"

#include "base/arrays.h"
#include "catalog/live/inspection.h"

#define SAMPLE 32

static GBytes *read_verdict(Input *input, const Object *object, GError **error)
{
    char head[NOT_DATA_HEAD];
    size_t length = MIN(sizeof head, input_size(input));
    if (!input_read(input, 0, head, length, error))
        return NULL;
    return g_bytes_new_static(not_data_by_content(not_data_by_name(object->key), head, length) ? "y" : "n",
                              1);
}

/* Sets `not_data` for `count` of the objects, spread evenly. An object that can't be read may be data, and
 * fails its table. */
static bool examine(const Visit *visit, const GPtrArray *objects, size_t count, bool *not_data,
                    GError **error)
{
    static const Examination examination = {"not data 1", read_verdict};
    g_autoptr(GArray) copies = g_array_sized_new(FALSE, FALSE, sizeof(Object), (guint)count);
    g_array_set_clear_func(copies, (GDestroyNotify)object_clear);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        Object copy = inspection_object(visit, objects->pdata[i * objects->len / count]);
        g_array_append_val(copies, copy);
        g_ptr_array_add(chosen, &g_array_index(copies, Object, i));
    }
    CatalogInspector inspector = inspection_of(visit);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) verdicts = inspector.public.examine(&inspector.public, &examination, chosen, &cause);
    for (size_t i = 0; i < count; i++)
        not_data[i] = verdicts && *(const char *)g_bytes_get_data(verdicts->pdata[i], NULL) == 'y';
    return !error_is_passing(cause) || fail_with(error, &cause);
}

static bool skip_alike(const Visit *visit, const GPtrArray *objects, GHashTable *choices, size_t *count,
                       GError **error)
{
    size_t sampled = MIN(objects->len, SAMPLE);
    g_autofree bool *not_data = memset(g_new(bool, objects->len), true, objects->len);
    if (!examine(visit, objects, sampled, not_data, error) ||
        (sampled < objects->len && memchr(not_data, false, sampled) &&
         !examine(visit, objects, objects->len, not_data, error)))
        return false;
    for (size_t i = 0; i < objects->len; i++) {
        const Object *object = objects->pdata[i];
        if (not_data[i])
            directory_choose(choices, object, not_data_reason(not_data_by_name(object->key)), NULL);
        *count += not_data[i];
    }
    return true;
}

bool other_files_skip(const Visit *visit, const GPtrArray *objects, GHashTable *choices, size_t *count,
                      GError **error)
{
    g_autoptr(GHashTable) by_ending = arrays_by_text();
    for (size_t i = 0; i < objects->len; i++) {
        char *key = ((Object *)objects->pdata[i])->key, *ending = key + strlen(key);
        while (ending > key && ending[-1] != '.' && ending[-1] != '/')
            ending--;
        g_ptr_array_add(array_under(by_ending, ending, NULL), objects->pdata[i]);
    }
    GHashTableIter endings;
    void *alike;
    for (g_hash_table_iter_init(&endings, by_ending); g_hash_table_iter_next(&endings, NULL, &alike);)
        if (!skip_alike(visit, alike, choices, count, error))
            return false;
    return true;
}
