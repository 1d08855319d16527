/* The one place in this folder that asks the catalog. */
#include "sql/listing.h"

#include "stream/view_data.h"

Snapshot *listing_of_table(const View *view, GError **error)
{
    Catalog *catalog = view_data(view)->study.reading->engine->catalog;
    Scope whole = view->scope;
    whole.partition = "";
    return catalog_snapshot(catalog, &whole, &(SnapshotOptions){.fresh = true}, NULL, error);
}
