/* MySQL and MariaDB, through libmariadb. */
#include "base/text.h"
#include "database/database.h"
#include "database/mysql_connection.h"

#include <errmsg.h>
#include <poll.h>
#include <sys/socket.h>

#define BINARY_CHARSET 63
#define SILENCE_SECONDS 3600

/* A server-wide sql_select_limit would drop rows without a word. */
#define SETTINGS                                                                                             \
    "SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615, "                     \
    "wait_timeout = 604800, net_write_timeout = " G_STRINGIFY(SILENCE_SECONDS)

/* Without autocommit, a new transaction follows each CREATE or ALTER. The server may hear nothing for as long
 * as the lake is being read. Strict mode would refuse a wide table whose rows can't fit a page at their
 * longest. */
#define WRITING_SETTINGS                                                                                     \
    ", sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', sql_notes = ON, "        \
    "sql_safe_updates = OFF, foreign_key_checks = ON, unique_checks = ON, autocommit = OFF, "                \
    "completion_type = NO_CHAIN, "                                                                           \
    "group_concat_max_len = 16777216 /*M! , innodb_strict_mode = OFF */"

static bool refuse(MYSQL *handle, GError **error)
{
    unsigned number = mysql_errno(handle);
    bool denied = strcmp(mysql_sqlstate(handle), "28000") == 0 || strstr(mysql_error(handle), "denied");
    return fail(error,
                denied                                             ? ERROR_DENIED
                : number >= CR_MIN_ERROR && number <= CR_MAX_ERROR ? ERROR_UNAVAILABLE
                                                                   : ERROR_FAILED,
                "%s", mysql_error(handle));
}

static void close_connection(Connection *base)
{
    MysqlConnection *connection = (MysqlConnection *)base;
    if (connection->result) {
        mariadb_cancel(connection->handle);
        mysql_free_result(connection->result);
    }
    mysql_close(connection->handle);
    g_free(connection->binary);
    g_free(connection);
}

/* What ~/.my.cnf demands of TLS. libmariadb heeds neither ssl-mode nor a key without a value.
 * It checks the server's certificate against any ssl-ca, which is all that VERIFY_CA asks. */
static TlsMode demanded_tls(void)
{
    g_autofree char *path = g_build_filename(g_get_home_dir(), ".my.cnf", NULL), *text = NULL;
    g_auto(GStrv) lines = g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", -1);
    bool ours = false;
    TlsMode mode = TLS_PREFER;
    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line) == '[')
            ours = text_matches("(?i)^\\[client]", *line);
        else if (ours && text_matches("(?i)^(loose.)?ssl.mode\\W+(required|verify_ca)", *line))
            mode = MAX(mode, TLS_REQUIRE);
        else if (ours && text_matches("(?i)^(loose.)?ssl.(mode\\W+verify_identity|"
                                      "verify.server.cert(\\s*($|#)|\\W+(1|on|true)))",
                                      *line))
            mode = TLS_VERIFY;
    }
    return mode;
}

static void set_options(MYSQL *handle, const Server *server, const Login *login)
{
    const unsigned local_files = login->writes, tcp = MYSQL_PROTOCOL_TCP,
                   connecting = DATABASE_CONNECT_SECONDS, silence = SILENCE_SECONDS;
    if (login->as_client)
        mysql_options(handle, MYSQL_READ_DEFAULT_GROUP, "client");
    mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &local_files);
    if (server->host)
        mysql_options(handle, MYSQL_OPT_PROTOCOL, &tcp);
    mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &connecting);
    if (!login->as_client)
        mysql_options(handle, MYSQL_OPT_READ_TIMEOUT, &silence);
    mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
}

static void ask_for_tls(MYSQL *handle, const Login *login)
{
    const my_bool yes = 1;
    mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &yes);
    if (login->tls == TLS_VERIFY)
        mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &yes);
    if (login->tls_ca)
        mysql_options(handle, MYSQL_OPT_SSL_CA, login->tls_ca);
    if (login->tls_cert)
        mysql_options(handle, MYSQL_OPT_SSL_CERT, login->tls_cert);
    if (login->tls_key)
        mysql_options(handle, MYSQL_OPT_SSL_KEY, login->tls_key);
}

static void start_library(void)
{
    mysql_library_init(0, NULL, NULL);
}

/* Unless it verifies certificates, libmariadb logs in without TLS to a server that offers none. Its only
 * hook before the login is for waits, and takes no argument of ours. It doesn't wait for a greeting that has
 * already come, so its wait for the connection is made to last until the greeting. */
static _Thread_local struct {
    MYSQL *handle;
    const Login *login;
    bool needs_tls, lacks_tls;
} greeting;

/* A handle that has asked for TLS takes itself for encrypted, and would send MySQL the password as it is.
 * An option file that asks to verify the server is left to fail. */
static void do_without_tls(MYSQL *handle)
{
    my_bool verifies = 0;
    mysql_get_optionv(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
    if (verifies)
        return;
    mysql_ssl_set(handle, NULL, NULL, NULL, NULL, NULL);
    mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){0});
}

static int wait_for_tls_greeting(my_socket socket, my_bool reading G_GNUC_UNUSED, int milliseconds)
{
    enum { HEADER = 4, REFUSAL = 0xff, VERSION_TO_FLAGS = 14 };
    struct pollfd wanted = {socket, POLLIN, 0};
    int ready = poll(&wanted, 1, milliseconds > 0 ? milliseconds : DATABASE_CONNECT_SECONDS * 1000);
    if (ready < 1 || wanted.revents & POLLERR)
        return ready;
    unsigned char packet[512] = {0};
    if (recv(socket, packet, HEADER, MSG_PEEK | MSG_WAITALL) != HEADER)
        return 0;
    size_t length = MIN(HEADER + (size_t)(packet[0] | packet[1] << 8 | packet[2] << 16), sizeof packet - 1);
    if (recv(socket, packet, length, MSG_PEEK | MSG_WAITALL) != (ssize_t)length)
        return 0;
    size_t flags = HEADER + 1 + strlen((char *)packet + HEADER + 1) + VERSION_TO_FLAGS;
    greeting.lacks_tls =
        packet[HEADER] != REFUSAL && !(flags + 1 < length && packet[flags + 1] << 8 & CLIENT_SSL);
    mysql_optionsv(greeting.handle, MARIADB_OPT_IO_WAIT, NULL);
    /* The library has read the option files by now, and has let them override what we asked for. */
    ask_for_tls(greeting.handle, greeting.login);
    if (greeting.lacks_tls && !greeting.needs_tls)
        do_without_tls(greeting.handle);
    return !(greeting.lacks_tls && greeting.needs_tls);
}

static MYSQL *log_in(const Server *server, const char *database, const Login *login, bool tls, GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    MYSQL *handle = mysql_init(NULL);
    set_options(handle, server, login);
    greeting.handle = handle;
    greeting.login = login;
    greeting.lacks_tls = false;
    greeting.needs_tls = login->tls >= TLS_REQUIRE;
    if (tls) {
        ask_for_tls(handle, login);
        mysql_optionsv(handle, MARIADB_OPT_IO_WAIT, wait_for_tls_greeting);
    }
    bool connected = mysql_real_connect(handle, server->host, server->user, login->password, database,
                                        server->port, NULL, CLIENT_FOUND_ROWS);
    if (connected && (!greeting.needs_tls || mysql_get_ssl_cipher(handle)))
        return handle;
    bool try_plain =
        !connected && tls && login->tls == TLS_PREFER && mysql_errno(handle) == CR_SSL_CONNECTION_ERROR;
    if (connected || (greeting.lacks_tls && greeting.needs_tls))
        error_set(error, ERROR_DENIED, "the server has no TLS, which tls = require and verify demand");
    else if (!try_plain)
        refuse(handle, error);
    mysql_close(handle);
    return try_plain ? log_in(server, database, login, false, error) : NULL;
}

/* These stand in for the library's reading of local files, so that a server can never get one of ours. */
static int open_offer(void **state, const char *name G_GNUC_UNUSED, void *offered)
{
    *state = offered;
    return 0;
}

static int read_offer(void *state, char *out, unsigned room)
{
    Cell *offered = state;
    unsigned length = MIN(room, offered->length);
    memcpy(out, offered->data, length);
    offered->data += length;
    offered->length -= length;
    return (int)length;
}

static void close_offer(void *state G_GNUC_UNUSED)
{
}

static int describe_offer(void *state G_GNUC_UNUSED, char *message, unsigned room)
{
    g_strlcpy(message, "the rows could not be sent", room);
    return CR_UNKNOWN_ERROR;
}

static Connection *open_connection(const Server *server, const char *database, const Login *login,
                                   GError **error)
{
    Login strict = *login;
    if (login->as_client && login->tls == TLS_PREFER && server->host)
        strict.tls = demanded_tls();
    MYSQL *handle = log_in(server, database, &strict, strict.tls != TLS_OFF, error);
    if (!handle)
        return NULL;
    MysqlConnection *connection = g_new(MysqlConnection, 1);
    *connection = (MysqlConnection){{&mysql_driver, '`', .locking = &mysql_locking}, .handle = handle};
    g_autoptr(Connection) owned = &connection->base;
    connection->offered = cell_null();
    mysql_set_local_infile_handler(handle, open_offer, read_offer, close_offer, describe_offer,
                                   &connection->offered);
    /* An option file may have changed these two. */
    mysql_options(handle, MYSQL_OPT_RECONNECT, &(my_bool){0});
    bool ready =
        (mysql_set_character_set(handle, "utf8mb4") == 0 || refuse(handle, error)) &&
        driver_execute(owned, login->writes ? SETTINGS WRITING_SETTINGS : SETTINGS ", sql_mode = ''",
                       error) &&
        driver_execute(owned,
                       login->writes ? "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"
                                     : "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                       error);
    return ready ? g_steal_pointer(&owned) : NULL;
}

static bool is_json(const MYSQL_FIELD *field)
{
    MARIADB_CONST_STRING format;
    return field->type == MYSQL_TYPE_JSON ||
           (mariadb_field_attr(&format, field, MARIADB_FIELD_ATTR_FORMAT_NAME) == 0 && format.length == 4 &&
            memcmp(format.str, "json", 4) == 0);
}

static Type type_of(const MYSQL_FIELD *field)
{
    bool is_unsigned = field->flags & UNSIGNED_FLAG;
    uint8_t fraction = field->decimals <= 6 ? (uint8_t)field->decimals : 6;
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_YEAR:
        return (Type){.kind = TYPE_INT64};
    case MYSQL_TYPE_LONGLONG:
        return is_unsigned ? driver_decimal(20, 0) : (Type){.kind = TYPE_INT64};
    case MYSQL_TYPE_BIT:
        return field->length == 64 ? driver_decimal(20, 0) : (Type){.kind = TYPE_INT64};
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
        /* The length counts the point and the sign. */
        return driver_decimal((long)field->length - (field->decimals > 0) - !is_unsigned, field->decimals);
    case MYSQL_TYPE_FLOAT:
        return (Type){.kind = TYPE_FLOAT};
    case MYSQL_TYPE_DOUBLE:
        return (Type){.kind = TYPE_DOUBLE};
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
        return (Type){.kind = TYPE_DATE};
    case MYSQL_TYPE_TIME:
        return (Type){.kind = TYPE_TIME, .scale = fraction};
    case MYSQL_TYPE_DATETIME:
        return (Type){.kind = TYPE_TIMESTAMP, .scale = fraction};
    case MYSQL_TYPE_TIMESTAMP:
        return (Type){.kind = TYPE_TIMESTAMPTZ, .scale = fraction};
    default:
        return (Type){.kind = is_json(field)                       ? TYPE_JSON
                              : field->charsetnr == BINARY_CHARSET ? TYPE_BINARY
                                                                   : TYPE_STRING};
    }
}

static bool start(Connection *base, const char *sql, Schema *columns, GError **error)
{
    MysqlConnection *connection = (MysqlConnection *)base;
    g_clear_pointer(&connection->result, mysql_free_result);
    if (mysql_real_query(connection->handle, sql, strlen(sql)) != 0 ||
        (mysql_field_count(connection->handle) &&
         !(connection->result = mysql_use_result(connection->handle))))
        return refuse(connection->handle, error);
    base->matched = mysql_affected_rows(connection->handle);
    unsigned count = connection->result ? mysql_num_fields(connection->result) : 0;
    connection->binary = g_renew(bool, connection->binary, count);
    for (unsigned i = 0; i < count; i++) {
        const MYSQL_FIELD *field = mysql_fetch_field_direct(connection->result, i);
        Type type = type_of(field);
        connection->binary[i] = type.kind == TYPE_BINARY;
        schema_add(columns, field->name, type);
    }
    return true;
}

static Cell cell_of(const MYSQL_FIELD *field, bool binary, const char *value, size_t length, Arena *arena)
{
    if (!value)
        return cell_null();
    if (field->type != MYSQL_TYPE_BIT)
        return driver_cell(arena, value, length, binary);
    uint64_t bits = 0;
    for (size_t i = 0; i < length; i++)
        bits = bits << 8 | (unsigned char)value[i];
    char text[24];
    return driver_cell(arena, text, (size_t)g_snprintf(text, sizeof text, "%" G_GUINT64_FORMAT, bits), false);
}

static bool fetch(Connection *base, Arena *arena, Cell *row, bool *got, GError **error)
{
    MysqlConnection *connection = (MysqlConnection *)base;
    MYSQL_ROW values = connection->result ? mysql_fetch_row(connection->result) : NULL;
    if (!(*got = values)) {
        /* The end of the rows and a lost connection look alike. */
        bool whole = !mysql_errno(connection->handle) || refuse(connection->handle, error);
        g_clear_pointer(&connection->result, mysql_free_result);
        return whole;
    }
    const MYSQL_FIELD *fields = mysql_fetch_fields(connection->result);
    const unsigned long *lengths = mysql_fetch_lengths(connection->result);
    for (unsigned i = 0, count = mysql_num_fields(connection->result); i < count; i++)
        row[i] = cell_of(&fields[i], connection->binary[i], values[i], lengths[i], arena);
    return true;
}

static bool list_databases(Connection *connection, GPtrArray *names, GError **error)
{
    return driver_list(connection, "SHOW DATABASES", names, error);
}

static bool list_tables(Connection *connection, GPtrArray *tables, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!driver_list(connection, "SHOW FULL TABLES WHERE Table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')",
                     names, error))
        return false;
    for (size_t i = 0; i < names->len; i++)
        driver_add_table(connection, tables, NULL, names->pdata[i]);
    return true;
}

static bool list_columns(Connection *connection, const DatabaseTable *table, GPtrArray *names, GError **error)
{
    g_autofree char *sql = g_strconcat("SHOW COLUMNS FROM ", table->reference, NULL);
    return driver_list(connection, sql, names, error);
}

static bool begin(Connection *connection, GError **error)
{
    return driver_execute(connection, "START TRANSACTION", error);
}

static bool start_transaction(Connection *connection, const Cancel *cancel G_GNUC_UNUSED, GError **error)
{
    return begin(connection, error);
}

static const char *selection(const Connection *connection G_GNUC_UNUSED, const Type *type)
{
    return type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE ? MYSQL_WHOLE_FLOAT : NULL;
}

const Driver mysql_driver = {
    .engine = "mysql",
    .port = 3306,
    .system_databases =
        (const char *const[]){"information_schema", "mysql", "performance_schema", "sys", NULL},
    .connect = open_connection,
    .close = close_connection,
    .start = start,
    .fetch = fetch,
    .databases = list_databases,
    .tables = list_tables,
    .column_names = list_columns,
    .begin = begin,
    .selection = selection,
    .start_transaction = start_transaction,
    .loader = &mysql_loader,
};
