/* What all drivers that write share. */
#include "database/writing.h"

#include "base/text.h"
#include "database/driver.h"
#include "model/numbers.h"

bool database_start_transaction(Connection *connection, const Cancel *cancel, GError **error)
{
    return connection->driver->start_transaction(connection, cancel, error);
}

bool database_commit(Connection *connection, GError **error)
{
    return driver_execute(connection, "COMMIT", error);
}

bool database_execute(Connection *connection, const char *sql, uint64_t *rows, GError **error)
{
    if (!driver_execute(connection, sql, error))
        return false;
    if (rows)
        *rows += connection->matched;
    return true;
}

bool database_each_row(Connection *connection, const char *sql, RowTask task, void *data, GError **error)
{
    g_auto(Schema) columns = {0};
    return connection->driver->start(connection, sql, &columns, error) &&
           driver_each_row(connection, columns.count, task, data, error);
}

Cell database_binary_cell(const void *data, size_t length, Arena *arena)
{
    return driver_cell(arena, data, length, true);
}

Loader *loader_open(Connection *connection, const LoadRequest *request, GError **error)
{
    const LoaderClass *class = connection->driver->loader;
    g_autoptr(Loader) loader = g_malloc0(class->size);
    *loader = (Loader){.class = class, .connection = connection, .request = *request};
    return class->open(loader, error) ? g_steal_pointer(&loader) : NULL;
}

bool loader_takes_numbers(const Loader *loader)
{
    return loader->takes_numbers;
}

bool loader_write(Loader *loader, const Batch *batch, GError **error)
{
    loader->given += batch->rows;
    return loader->class->write(loader, batch, error);
}

bool loader_finish(Loader *loader, GError **error)
{
    return (!loader->class->finish || loader->class->finish(loader, error)) &&
           (loader->taken == loader->given ||
            fail(error, ERROR_FAILED,
                 "%s took %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " rows (a trigger or rule drops some)",
                 loader->request.table, loader->taken, loader->given));
}

void loader_free(Loader *loader)
{
    loader->class->clear(loader);
    g_free(loader);
}

char *loader_column_list(const Loader *loader)
{
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < loader->request.columns->count; i++) {
        g_string_append(list, i ? ", " : "");
        driver_append_name(loader->connection, list, loader->request.columns->fields[i].name);
    }
    return g_string_free(list, FALSE);
}

bool loader_refuse(const Loader *loader, size_t column, const Cell *cell, GError **error)
{
    g_autofree char *value = cell_excerpt(cell);
    return fail(error, ERROR_BAD_DATA, "the column %s cannot hold '%s'%s",
                loader->request.columns->fields[column].name, value,
                !cell_is_number(cell) && memchr(cell->data, 0, cell->length)
                    ? " (PostgreSQL has no NUL in text)"
                    : "");
}
