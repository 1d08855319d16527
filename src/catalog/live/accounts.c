/* Finding each service's directories. */
#include "catalog/live/accounts.h"

#include "base/arrays.h"
#include "catalog/listings.h"
#include "table/file_name.h"
#include "table/producers/rows.h"

typedef struct {
    GPtrArray *directories; /* of the accounts */
    MemoEntry **levels;
} AccountListings;

static bool is_named(const char *directory, const char *pattern)
{
    g_autofree char *name = directory_last_name(directory),
                    *whole = g_strconcat("\\A(", pattern, ")\\z", NULL);
    return inspector_has(name, whole);
}

bool accounts_claim(const char *directory)
{
    return is_named(directory, AWS_ACCOUNT "|" AWS_ORGANIZATION);
}

static bool find_accounts(const Visit *visit, const char *directory, bool top, GPtrArray *accounts,
                          GError **error)
{
    g_autoptr(MemoEntry) level = listings_level(visit, directory, error);
    const GPtrArray *children = level ? ((const Listing *)level->value)->directories : NULL;
    for (size_t i = 0; children && i < children->len; i++) {
        const char *child = children->pdata[i];
        if (is_named(child, AWS_ACCOUNT))
            g_ptr_array_add(accounts, g_strdup(child));
        else if (top && is_named(child, AWS_ORGANIZATION) &&
                 !find_accounts(visit, child, false, accounts, error))
            return false;
    }
    return level != NULL;
}

static bool list_account(const Visit *visit, void *data, size_t index, GError **error)
{
    const AccountListings *work = data;
    return (work->levels[index] = listings_level(visit, work->directories->pdata[index], error)) != NULL;
}

/* Both levels may be spelled as KEY=VALUE. */
static char *value_of(const char *directory)
{
    g_autofree char *name = directory_last_name(directory);
    const char *equals = strchr(name, '=');
    return file_name_of(equals ? equals + 1 : name);
}

static size_t add_services(GHashTable *by_service, const char *account, const Listing *level)
{
    g_autofree char *id = value_of(account);
    for (size_t i = 0; i < level->directories->len; i++) {
        const char *directory = level->directories->pdata[i];
        g_autofree char *service = value_of(directory), *name = directory_last_name(directory);
        if (directory_junk(name))
            continue;
        Partition *root = partition_new(directory);
        partition_add_level(root, ACCOUNT_KEY, id);
        g_ptr_array_add(array_under(by_service, service, (GDestroyNotify)partition_free), root);
    }
    return (size_t)level->directories->len * PARTITION_WEIGHT;
}

static bool make_services(const Visit *visit, const MemoRequest *request, MemoResult *made, GError **error)
{
    g_autoptr(GPtrArray) accounts = g_ptr_array_new_with_free_func(g_free);
    if (!find_accounts(visit, request->directory, true, accounts, error))
        return false;
    g_autofree MemoEntry **levels = g_new0(MemoEntry *, accounts->len + 1);
    bool listed =
        visit_each(visit, accounts->len, 0, list_account, &(AccountListings){accounts, levels}, error);
    made->value = arrays_by_text();
    for (size_t i = 0; i < accounts->len; i++) {
        g_autoptr(MemoEntry) level = levels[i];
        if (level)
            made->weight += add_services(made->value, accounts->pdata[i], level->value);
    }
    return listed;
}

MemoEntry *accounts_roots_by_service(const Visit *visit, const char *root, GError **error)
{
    static const MemoKind kind = {"services", make_services, (GDestroyNotify)g_hash_table_unref};
    MemoRequest request = {.kind = &kind, .directory = root};
    return visit_get(visit->catalog->listings, visit, &request, error);
}
