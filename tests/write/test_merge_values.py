"""Every value that merge copies equals its source, and keeps its type."""

import contextlib
import sqlite3
from decimal import Decimal

import pytest
from support.databases import MYSQLD
from support.jobs import Job, column, shard
from support.results import rows_of, types_of
from support.targets import MariaDBTarget, PostgreSQLTarget

# Each column's declaration, its type in the lake, and values.
MYSQL = {
    "big": ("BIGINT UNSIGNED", "decimal(20,0)", "18446744073709551615", "0"),
    "small": ("BIGINT", "int64", "-9223372036854775808", "9223372036854775807"),
    "filled": ("INT(5) ZEROFILL", "int64", "7", "123456"),
    "price": ("DECIMAL(38,10)", "decimal(38,10)", "-1234567890123456789012345678.0123456789", "0.1"),
    "wide": ("DECIMAL(65,2)", "string", f"{'9' * 63}.01", "1.5"),
    "f": ("FLOAT", "float", "16777215", "1.2345678e-20"),
    "d": ("DOUBLE", "double", "1.7976931348623157e308", "0.1e0 + 0.2e0"),
    "bits": ("BIT(64)", "decimal(20,0)", "0xffffffffffffffff", "5"),
    "flag": ("BIT(1)", "int64", "1", "0"),
    "day": ("DATE", "date", "'1000-01-01'", "'9999-12-31'"),
    "clock": ("TIME(6)", "time", "'23:59:59.999999'", "'00:00:00'"),
    "wall": ("DATETIME(6)", "timestamp", "'2024-03-31 02:30:00.000001'", "'1969-12-31 23:59:59'"),
    "moment": ("TIMESTAMP(3) NULL", "timestamptz", "'2024-01-31 05:45:00.25'", "'2038-01-01 00:00:00'"),
    "raw": ("VARBINARY(9)", "binary", "0x00ff0a5c222c", "''"),
    "doc": ("JSON", "json", r"""'{"a":[1.10,"x\\n",null]}'""", "'null'"),
    "note": ("TEXT", "string", r"""' a,"b"\r\n\\N 😀\t'""", "''"),
    "code": ("VARCHAR(9) CHARSET latin1", "string", "'007'", "'é'"),
    "word": ("ENUM('NULL', 'NA')", "string", "'NULL'", "'NA'"),
}
POSTGRESQL = {
    "big": ("bigint", "int64", "-9223372036854775808", "9223372036854775807"),
    "price": ("numeric(38,10)", "decimal(38,10)", "-1234567890123456789012345678.0123456789", "0.1"),
    "free": ("numeric", "decimal(33,13)", "12345678901234567890.5", "0.0000000000001"),
    "f": ("real", "float", "16777215", "'NaN'"),
    "d": ("float8", "double", "0.30000000000000004", "'-Infinity'"),
    "flag": ("boolean", "boolean", "true", "false"),
    "bits": ("bit(4)", "string", "B'0011'", "B'1000'"),
    "day": ("date", "date", "'0001-01-01'", "'9999-12-31'"),
    "clock": ("time", "time", "'23:59:59.999999'", "'00:00'"),
    "wall": ("timestamp", "timestamp", "'2024-03-31 02:30:00.000001'", "'1969-12-31 23:59:59'"),
    "moment": ("timestamptz", "timestamptz", "'2024-01-31 05:45:00.25+08'", "'1900-01-01 00:00'"),
    "raw": ("bytea", "binary", r"'\x00ff0a5c222c'", "''"),
    "doc": ("jsonb", "json", r"""'{"a": [1.10, "x\n", null]}'""", "'\"\"'"),
    "note": ("text", "string", r"""E' a,"b"\r\n\\N 😀\t'""", "''"),
    "long": ("text", "string", "repeat('é😀', 50000)", r"'\.'"),
    "code": ("varchar(9)", "string", "'007'", "'NULL'"),
    "list": ("int[]", "string", "'{1,NULL}'", "'{}'"),
}


def fill(server, columns, table="t", first=1):
    database = server.new_database()
    declared = ", ".join(f"{name} {column[0]}" for name, column in columns.items())
    rows = [*zip(*(column[2:] for column in columns.values()), strict=True), ["NULL"] * len(columns)]
    values = ", ".join(f"({first + n}, {', '.join(row)})" for n, row in enumerate(rows))
    create = f"CREATE TABLE {table} (id int, {declared})"
    if server.scheme == "mysql":
        create = f"SET sql_mode = 'STRICT_ALL_TABLES'; {create} CHARSET utf8mb4"
    server.sql(f"{create}; INSERT INTO {table} VALUES {values}", database)
    return database


def assert_types(lake, columns, *options, path="lake/t"):
    types = types_of(lake, *options, path=path)
    assert {name: types[name] for name in columns} == {name: column[1] for name, column in columns.items()}


def load_back(lake, target):
    target.load(lake.mount("--schema", target.schema) / target.schema / f"t/load/{target.dialect}.sql")
    return target.table("t")


def test_shards_on_two_mariadb_servers_load_back_equal(s3_lake, mariadb, tls_mariadb):
    sources = [(mariadb, fill(mariadb, MYSQL, "t_001")), (tls_mariadb, fill(tls_mariadb, MYSQL, "t_002", 4))]
    Job(s3_lake, mariadb, tls_mariadb, databases=",".join(d for _, d in sources), table_names="strip-number").run()
    assert_types(s3_lake, MYSQL)
    loaded = load_back(s3_lake, MariaDBTarget(s3_lake.scratch, mariadb))
    shown = {"int64": "{} + 0", "decimal(20,0)": "{} + 0", "float": "CAST({} AS FLOAT) * 1e0", "binary": "hex({})"}
    shown |= {"time": "CAST({} AS TIME(6))", "timestamptz": "CAST({} AS DATETIME(6))"}
    shown |= {"json": "CAST({} AS JSON)"} if MYSQLD else {}  # it adds spaces of its own
    fields = ", ".join(f"quote({shown.get(column[1], '{}').format(name)})" for name, column in MYSQL.items())
    query = f"SET time_zone = '+00:00'; SELECT id, {fields} FROM {{}} ORDER BY id"
    wanted = "".join(server.sql(query.format(f"{d}.t_00{n + 1}")) for n, (server, d) in enumerate(sources))
    assert mariadb.sql(query.format(loaded)) == wanted and wanted.count("\n") == 6


def use_odbc(lake, driver, **attributes):
    path = lake.scratch / "odbc.ini"
    path.write_text("".join(["[shop]\n", f"Driver={driver}\n", *(f"{k}={v}\n" for k, v in attributes.items())]))
    lake.environment["ODBCINI"] = str(path)


@pytest.fixture(params=["libpq", "PostgreSQL Unicode", "PostgreSQL ANSI"])
def merge_postgresql(request, lake, postgresql):
    def merge(database):
        use_odbc(lake, request.param, Servername="127.0.0.1", Port=postgresql.port, Database=database)
        url = postgresql.url if request.param == "libpq" else f"odbc://{postgresql.user}@shop"
        return Job(lake, url, databases=database).run()

    return merge


def test_postgresql_loads_back_equal(lake, postgresql, merge_postgresql):
    database = fill(postgresql, POSTGRESQL)
    merge_postgresql(database)
    assert_types(lake, POSTGRESQL)
    loaded = load_back(lake, PostgreSQLTarget(lake.scratch, postgresql))
    shown = {name: f"{name}::{column[0]}" for name, column in POSTGRESQL.items()} | {"free": "trim_scale(free)"}
    query = f"SELECT id, {', '.join(f'quote_nullable({field})' for field in shown.values())} FROM {{}} ORDER BY id"
    assert postgresql.sql(query.format(loaded)) == postgresql.sql(query.format("t"), database)


def test_each_row_of_partitions_and_heirs_is_copied_once(lake, postgresql, merge_postgresql):
    database = shard(postgresql, 1, table="parent")
    postgresql.sql(
        """CREATE TABLE heir () INHERITS (parent); INSERT INTO heir VALUES (2);
        CREATE TABLE t (v int) PARTITION BY RANGE (v); CREATE TABLE t_1 PARTITION OF t DEFAULT;
        INSERT INTO t VALUES (3);
        CREATE TABLE hyper (v int); CREATE SCHEMA _timescaledb_internal;
        CREATE TABLE _timescaledb_internal.chunk () INHERITS (hyper);
        INSERT INTO _timescaledb_internal.chunk VALUES (4)""",
        database,
    )
    merge_postgresql(database)
    found = {table: column(lake, "v", table) for table in lake.ls("lake")}
    assert found == {"parent": [1], "heir": [2], "t": [3], "hyper": [4]}


def test_postgresql_values_that_no_type_holds_stay_as_written(lake, postgresql, merge_postgresql):
    odd = {
        "day": ("date", "string", "'infinity'", "'0044-03-15 BC'"),
        "wall": ("timestamp", "string", "'-infinity'", "'12000-01-01 00:00:00'"),
        "clock": ("time", "time", "'24:00:00'", "'01:00:00'"),
        "huge": ("numeric", "string", f"'{'1' * 50}.5'", "'NaN'"),
    }
    assert "widened" in merge_postgresql(fill(postgresql, odd))
    assert_types(lake, odd)
    for name, (_, _, *values) in odd.items():
        assert column(lake, name) == [*(value.strip("'") for value in values), None]


def test_mysql_values_that_no_type_holds_stay_as_written(lake, mariadb):
    odd = {
        "day": ("DATE", "string", "'0000-00-00'", "'2024-01-00'"),
        "wall": ("DATETIME", "string", "'0000-00-00 00:00:00'", "'2024-01-31 10:00:00'"),
        "clock": ("TIME", "string", "'838:59:59'", "'-01:00:00'"),
    }
    Job(lake, mariadb, databases=fill(mariadb, odd)).run()
    for name, (_, _, *values) in odd.items():
        assert column(lake, name) == [*(value.strip("'") for value in values), None]


def test_sqlite_through_odbc_keeps_what_any_column_holds(lake):
    columns = {
        "n INTEGER": [2**63 - 1, -1, None],
        "r REAL": [0.1 + 0.2, 1e-300, None],
        "t TEXT": ["é😀\n" * 30_000, "", None],
        "b BLOB": [b"\0\xff" * 50_000, b"", None],
        "loose INTEGER": [1, "NA", None],
        "odd REAL": [1.5, "many", None],
        "day DATE": ["2024-01-31", "2024-02-01", None],
        "price DECIMAL(10,2)": [1.25, 12345678901234567, None],
    }
    with contextlib.closing(sqlite3.connect(lake.scratch / "shop.db")) as connection, connection:
        connection.execute(f"CREATE TABLE t ({', '.join(columns)})")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?)", zip(*columns.values(), strict=True))
    # The driver leaks as it connects, in an extension that is unloaded before a suppression could name it.
    lake.environment["LSAN_OPTIONS"] = "detect_leaks=0"
    use_odbc(lake, "SQLite3", Database=lake.scratch / "shop.db")
    Job(lake, "odbc://shop", databases="%").run()
    assert [types_of(lake)[name] for name in ("n", "r", "t", "b", "day")] == [
        "int64",
        "double",
        "string",
        "binary",
        "date",
    ]
    assert column(lake, "n") == columns["n INTEGER"] and column(lake, "t") == columns["t TEXT"]
    assert [float(value) for value in column(lake, "r")[:2]] == [0.1 + 0.2, 1e-300]
    assert column(lake, "b") == ["\\x" + "00ff" * 50_000, "\\x", None]
    assert column(lake, "loose") == ["1", "NA", None] and column(lake, "odd") == ["1.5", "many", None]
    assert [Decimal(value) for value in column(lake, "price")[:2]] == [Decimal("1.25"), 12345678901234567]


def test_narrow_and_empty_tables_keep_every_row(lake, server):
    database = server.new_database()
    server.sql(
        """CREATE TABLE one (v text); INSERT INTO one VALUES (NULL), ('a;b'), (''), (' '), ('v'), (NULL);
        CREATE TABLE nulls (a int, b text); INSERT INTO nulls VALUES (NULL, NULL), (NULL, NULL);
        CREATE TABLE nothing (a date)""",
        database,
    )
    Job(lake, server, databases=database).run()
    assert column(lake, "v", "one") == [None, "a;b", "", " ", "v", None]
    assert column(lake, "a", "nulls") == [None, None]
    assert column(lake, "a", "nothing") == [] and types_of(lake, path="lake/nothing")["a"] == "date"


def test_odd_names(lake, server):
    database = server.new_database()
    names = ["2024", "_hidden", "a/b=c", "x.db", "README", "it's; 订单"]
    columns = ["1", "a b", "a-b", "x;y|z", "q'%", "db"]
    quote = "`" if server.scheme == "mysql" else '"'
    declared = ", ".join(f"{quote}{name}{quote} int" for name in [*columns, f"q{quote * 2}"])
    for name in (f"{quote}{name}{quote}" for name in names):
        server.sql(f"CREATE TABLE {name} ({declared}); INSERT INTO {name} VALUES (1, 2, 3, 4, 5, 6, 7)", database)
    Job(lake, server, databases=database).run()
    assert lake.ls() == [".lakemount", "lake"] and len(lake.ls("lake")) == len(names)
    for table in lake.ls("lake"):
        (row,) = rows_of(lake, path=f"lake/{table}")
        assert list(row.values()) == [1, 2, 3, 4, 5, 6, 7, f"127.0.0.1:{server.port}", database]


def test_shards_whose_columns_differ_are_merged_by_name(lake, mariadb, postgresql):
    old, new = mariadb.new_database(), postgresql.new_database()
    mariadb.sql("CREATE TABLE t (ID int, Price int, k int, gone date); INSERT t VALUES (1, 5, 7, 20240131)", old)
    postgresql.sql("CREATE TABLE t (k text, price numeric(5,2), id int); INSERT INTO t VALUES ('07', 1.5, 2)", new)
    Job(lake, mariadb, postgresql, databases=f"{old},{new}", partitions="engine=${engine}").run()
    assert lake.cat("lake/t/data.csv") == "id,price,k,gone,engine\n1,5,7,2024-01-31,mysql\n2,1.50,07,,postgresql\n"
    assert list(types_of(lake).values()) == ["int64", "decimal(21,2)", "string", "date", "string"]
