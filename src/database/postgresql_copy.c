/* Loading PostgreSQL by COPY: in its binary format, which spares the server all parsing, or as text if a
 * column has a type whose binary form we don't write. */
#include "base/calendar.h"
#include "database/postgresql.h"
#include "model/numbers.h"
#include "model/value.h"
#include "output/line.h"

#define SEND_BYTES (64 * KIB)
/* The server tells of a failure only when a COPY ends, so none goes on for long. */
#define COPY_BYTES (256 * MIB)
#define EPOCH_DAYS 10957 /* from 1970 to 2000 */
#define EPOCH_MICROS ((int64_t)EPOCH_DAYS * SECONDS_PER_DAY * MICROS_PER_SECOND)
#define NUMERIC_NEGATIVE 0x4000
#define FIELD_ROOM 32 /* that a field may take beyond the length of its text */

/* Each writes a value's bytes and returns their end; NULL if the text is no such value. */
typedef char *(*Encode)(char *out, const Cell *cell);

/* A type is encoded from its text, or else is a number of so many bytes, counted from an epoch. */
typedef struct {
    Oid type;
    Encode encode;
    TypeKind kind;
    unsigned size;
    int64_t epoch;
} Encoder;

typedef struct {
    Loader base;
    PGconn *handle;
    Encoder *encoders; /* one for each column */
    Writer *text;      /* in their place */
    Buffer numbers;    /* a batch's, column by column */
    char *statement;
    Buffer pending;
    uint64_t sent; /* in the COPY under way; 0 if there is none */
} CopyLoader;

static char *put16(char *out, int value)
{
    return mempcpy(out, &(uint16_t){GUINT16_TO_BE((uint16_t)value)}, 2);
}

static char *put32(char *out, uint32_t value)
{
    return mempcpy(out, &(uint32_t){GUINT32_TO_BE(value)}, 4);
}

static char *put64(char *out, uint64_t value)
{
    return mempcpy(out, &(uint64_t){GUINT64_TO_BE(value)}, 8);
}

/* Groups of four digits, counted from the point, after their number, the first one's weight, the sign and the
 * digits to show. The server drops groups of zeros at either end. */
static char *encode_numeric(char *out, const Cell *cell)
{
    bool negative = *cell->data == '-';
    const char *at = cell->data + negative, *end = cell->data + cell->length;
    const char *point = memchr(at, '.', (size_t)(end - at)) ?: end;
    int whole = (int)(point - at), scale = point < end ? (int)(end - point) - 1 : 0;
    int groups = (whole + 3) / 4 + (scale + 3) / 4;
    out =
        put16(put16(put16(put16(out, groups), (whole + 3) / 4 - 1), negative ? NUMERIC_NEGATIVE : 0), scale);
    for (int digits = whole % 4 ?: 4; groups--; digits = 4) {
        int group = 0;
        for (at += at == point; digits--; at++) {
            if (at < end && !g_ascii_isdigit(*at))
                return NULL;
            group = group * 10 + (at < end ? *at - '0' : 0);
        }
        out = put16(out, group);
    }
    return out;
}

static inline Lanes is_nul(Lanes bytes)
{
    return (Lanes)(bytes == 0);
}

static char *encode_text(char *out, const Cell *cell)
{
    return line_has_special(cell, is_nul) ? NULL : copy_with_slack(out, cell->data, cell->length);
}

static bool find_encoder(Oid type, Encoder *found)
{
    static const Encoder encoders[] = {
        {OID_BOOL, .kind = TYPE_BOOLEAN, .size = 1},
        {OID_INT2, .kind = TYPE_INT64, .size = 2},
        {OID_INT4, .kind = TYPE_INT64, .size = 4},
        {OID_INT8, .kind = TYPE_INT64, .size = 8},
        {OID_DATE, .kind = TYPE_DATE, .size = 4, .epoch = EPOCH_DAYS},
        {OID_TIME, .kind = TYPE_TIME, .size = 8},
        {OID_TIMESTAMP, .kind = TYPE_TIMESTAMP, .size = 8, .epoch = EPOCH_MICROS},
        {OID_TIMESTAMPTZ, .kind = TYPE_TIMESTAMP, .size = 8, .epoch = EPOCH_MICROS},
        {OID_FLOAT4, .kind = TYPE_FLOAT, .size = 4},
        {OID_FLOAT8, .kind = TYPE_DOUBLE, .size = 8},
        {OID_NUMERIC, .encode = encode_numeric},
        {OID_BYTEA, .encode = value_copy_binary},
        {OID_TEXT, .encode = encode_text},
        {OID_VARCHAR, .encode = encode_text},
        {OID_JSON, .encode = encode_text},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(encoders); i++)
        if (encoders[i].type == type) {
            *found = encoders[i];
            return true;
        }
    return false;
}

/* Frees the result. */
static bool expect(CopyLoader *loader, PGresult *result, ExecStatusType status, GError **error)
{
    bool done = PQresultStatus(result) == status || postgresql_refuse(loader->handle, result, error);
    PQclear(result);
    return done;
}

static bool open_loader(Loader *base, GError **error)
{
    CopyLoader *loader = (CopyLoader *)base;
    const LoadRequest *request = &base->request;
    loader->handle = ((PostgresConnection *)base->connection)->handle;
    g_autofree char *names = loader_column_list(base);
    g_autofree char *sql = g_strdup_printf("SELECT %s FROM %s LIMIT 0", names, request->table);
    PGresult *result = PQexec(loader->handle, sql);
    loader->encoders = g_new(Encoder, request->columns->count);
    bool binary = true;
    for (int i = 0; i < PQnfields(result); i++)
        binary &= find_encoder(PQftype(result, i), &loader->encoders[i]);
    base->takes_numbers = binary;
    loader->text = binary ? NULL : tsv_writer.open(request->columns);
    /* Frozen rows needn't be written again by their first reader, nor by VACUUM. */
    loader->statement = g_strdup_printf("COPY %s (%s) FROM STDIN (FORMAT %s, FREEZE %s)", request->table,
                                        names, binary ? "binary" : "text", request->is_new ? "on" : "off");
    return expect(loader, result, PGRES_TUPLES_OK, error);
}

static bool put_data(CopyLoader *loader, const char *data, size_t length, GError **error)
{
    loader->sent += length;
    return PQputCopyData(loader->handle, data, (int)length) == 1 ||
           postgresql_refuse(loader->handle, NULL, error);
}

static bool send_pending(CopyLoader *loader, GError **error)
{
    static const char header[19] = "PGCOPY\n\377\r\n";
    size_t length = loader->pending.length;
    loader->pending.length = 0;
    if (length && !loader->sent &&
        !(expect(loader, PQexec(loader->handle, loader->statement), PGRES_COPY_IN, error) &&
          (loader->text || put_data(loader, header, sizeof header, error))))
        return false;
    return !length || put_data(loader, loader->pending.data, length, error);
}

static bool finish(Loader *base, GError **error)
{
    CopyLoader *loader = (CopyLoader *)base;
    if (!send_pending(loader, error))
        return false;
    if (!loader->sent)
        return true;
    if (!loader->text && !put_data(loader, "\377\377", 2, error))
        return false;
    loader->sent = 0;
    if (PQputCopyEnd(loader->handle, NULL) != 1)
        return postgresql_refuse(loader->handle, NULL, error);
    PGresult *result = PQgetResult(loader->handle);
    base->taken += result ? g_ascii_strtoull(PQcmdTuples(result), NULL, 10) : 0;
    bool done = expect(loader, result, PGRES_COMMAND_OK, error);
    PQclear(PQgetResult(loader->handle));
    return done;
}

/* Leaves each in the top bytes of its word. Returns how many rows fit. */
static size_t encode_numbers(const Encoder *encoder, const Column *column, size_t rows, int64_t *out)
{
    unsigned spare = 64 - 8 * encoder->size;
    rows = column_numbers(column, 0, rows, encoder->kind, type_has_clock(encoder->kind) ? 6 : 0, out,
                          &(bool){0});
    for (size_t row = 0; row < rows; row++) {
        int64_t value;
        bool wraps = __builtin_sub_overflow(out[row], encoder->epoch, &value);
        out[row] = (int64_t)((uint64_t)value << spare);
        if ((wraps || out[row] >> spare != value) && !cell_is_null(column_cell(column, row)))
            return row;
    }
    return rows;
}

static inline bool encode_field(Line *line, Encode encode, const Cell *cell)
{
    char room[CELL_ROOM];
    Cell text = cell_text(cell, room);
    line_reserve(line, (size_t)text.length + FIELD_ROOM);
    char *start = line->at + 4, *end = encode(start, &text);
    if (!end)
        return false;
    put32(line->at, (uint32_t)(end - start));
    line->at = end;
    return true;
}

static bool encode_rows(CopyLoader *loader, const Batch *batch, GError **error)
{
    size_t rows = batch->rows, width = batch->width;
    const Encoder *encoders = loader->encoders;
    const Column *columns = batch->columns;
    int64_t *numbers = (int64_t *)buffer_reserve(&loader->numbers, rows * width * sizeof *numbers);
    for (size_t i = 0, fit; i < width; i++)
        if (!encoders[i].encode &&
            (fit = encode_numbers(&encoders[i], &columns[i], rows, numbers + i * rows)) < rows)
            return loader_refuse(&loader->base, i, column_cell(&columns[i], fit), error);
    Line line = line_begin(&loader->pending);
    for (size_t row = 0; row < rows; row++) {
        line_reserve(&line, 2);
        line.at = put16(line.at, (int)width);
        for (size_t i = 0; i < width; i++) {
            const Cell *cell = column_cell(&columns[i], row);
            line_reserve(&line, FIELD_ROOM);
            if (cell_is_null(cell))
                line.at = put32(line.at, UINT32_MAX);
            else if (!encoders[i].encode)
                line.at = put64(put32(line.at, encoders[i].size), (uint64_t)numbers[i * rows + row]) - 8 +
                          encoders[i].size;
            else if (!encode_field(&line, encoders[i].encode, cell))
                return loader_refuse(&loader->base, i, cell, error);
        }
    }
    line_end(&line);
    return true;
}

static bool write_batch(Loader *base, const Batch *batch, GError **error)
{
    CopyLoader *loader = (CopyLoader *)base;
    if (!(loader->text ? tsv_writer.write(loader->text, batch, &loader->pending, error)
                       : encode_rows(loader, batch, error)))
        return false;
    return loader->sent >= COPY_BYTES ? finish(base, error)
                                      : loader->pending.length < SEND_BYTES || send_pending(loader, error);
}

static void clear(Loader *base)
{
    CopyLoader *loader = (CopyLoader *)base;
    if (loader->text)
        tsv_writer.close(loader->text);
    buffer_clear(&loader->pending);
    buffer_clear(&loader->numbers);
    g_free(loader->encoders);
    g_free(loader->statement);
}

const LoaderClass postgresql_loader = {sizeof(CopyLoader), open_loader, write_batch, finish, clear};
