/* AWS's cost reports. Each delivery restates its month, and the month's own manifest lists the current files.
 */
#include "table/producers/rows.h"

#define MANIFEST "-Manifest.json"
#define REPORT_FILE "-\\d+\\.(csv\\.(gz|zip)|snappy\\.parquet)$"
#define PERIOD "\\d{6}01-\\d{6}01"

/* The last month may have no manifest yet, so the one before is tried too. */
static bool finds_month(const Inspector *inspector, const char *directory, const GPtrArray *months,
                        const char *list, bool *found, GError **error)
{
    *found = false;
    for (size_t i = 1; i <= MIN(months->len, 2) && !*found; i++) {
        g_autofree char *month = g_strconcat(directory, months->pdata[months->len - i], NULL);
        if (!inspector_finds_manifest(inspector, month, MANIFEST, list, found, error))
            return false;
    }
    return true;
}

/* The partition of a manifest's files is named as its own directory is. */
static bool keep_listed(Delivery *delivery, const GPtrArray *manifests, const char *list, GError **error)
{
    g_autoptr(GPtrArray) values = inspector_read_json(delivery->inspector, manifests, error);
    if (!values)
        return false;
    delivery->confirmed = manifests->len > 0;
    delivery_skip_all(delivery, "", DELIVERY_UNLISTED);
    for (size_t i = 0; i < manifests->len; i++) {
        const Object *manifest = manifests->pdata[i];
        const Json *entries = json_get(values->pdata[i], list);
        if (!entries || entries->kind != JSON_ARRAY)
            return delivery_refuse_manifest(delivery, manifest, list, error);
        g_autofree char *directory = inspector_parent(manifest->key), *month = directory_last_name(directory);
        g_autofree char *level = g_strconcat(strchr(month, '=') ? "" : "billing_period=", month, "/", NULL);
        const char *levels = g_str_equal(directory, delivery->directory) ? "" : level;
        for (size_t j = 0; j < entries->count; j++)
            if (!delivery_keep(delivery, manifest, &entries->items[j], -1, levels, error))
                return false;
        delivery_choice(delivery, manifest)->skipped = DELIVERY_BOOKKEEPING;
        g_ptr_array_add(delivery->decided, strchr(month, '=')
                                               ? g_strconcat(delivery->directory, "data/", month, "/", NULL)
                                               : g_steal_pointer(&directory));
    }
    return true;
}

static bool is_export_root(const Inspector *inspector, const char *directory, const char *names, bool *found,
                           GError **error)
{
    *found = false;
    if (!inspector_has(names, "^data/$"))
        return true;
    g_autofree char *metadata = g_strconcat(directory, "metadata/", NULL);
    g_autofree char *inside = inspector_names(inspector, metadata, error);
    g_autoptr(GPtrArray) months = inside ? inspector_grep(inside, "(?i)^billing_period=.*/$") : NULL;
    return months && finds_month(inspector, metadata, months, "dataFiles", found, error);
}

static bool choose_export(Delivery *delivery, GError **error)
{
    g_autoptr(GPtrArray) manifests =
        delivery_match(delivery, "^metadata/(?i:billing_period)=[^/]+/[^/]+-Manifest\\.json$");
    return keep_listed(delivery, manifests, "dataFiles", error);
}

const Producer data_exports_producer = {
    .name = "AWS Data Exports",
    .keys = "/data/(?i:billing_period)=[^/]+/([^/]+/)?[^/]+-\\d{5}\\.[^/]+$",
    .sign = "^metadata/$",
    .is_root = is_export_root,
    .root = ROOT_OF_TABLE,
    .depth = 3,
    .needs_root = true,
    .choose = choose_export,
};

/* One month's directory, or one delivery's, is a root too. */
static bool is_legacy_root(const Inspector *inspector, const char *directory, const char *names, bool *found,
                           GError **error)
{
    g_autoptr(GPtrArray) months = inspector_grep(names, "^" PERIOD "/$");
    *found = false;
    /* A manifest that was copied somewhere by itself makes no root. */
    if (!months->len && !inspector_has(names, "^(" UUID_PATTERN "|\\d{8}T\\d{6}Z)/$|" REPORT_FILE))
        return true;
    return months->len ? finds_month(inspector, directory, months, "reportKeys", found, error)
                       : inspector_finds_manifest(inspector, directory, MANIFEST, "reportKeys", found, error);
}

static bool choose_legacy(Delivery *delivery, GError **error)
{
    g_autoptr(GPtrArray) of_months = delivery_match(delivery, "^" PERIOD "/[^/]+-Manifest\\.json$");
    g_autoptr(GPtrArray) own = delivery_match(delivery, "^[^/]+-Manifest\\.json$");
    return keep_listed(delivery, of_months->len ? of_months : own, "reportKeys", error);
}

const Producer legacy_cur_producer = {
    .name = "AWS Cost and Usage Reports",
    .keys = "/" PERIOD "/([^/]+/)?[^/]+" REPORT_FILE,
    .sign = "^" PERIOD "/$|-Manifest\\.json$",
    .is_root = is_legacy_root,
    .root = ROOT_OF_TABLE,
    .depth = 2,
    .needs_root = true,
    .choose = choose_legacy,
};
