"""The five databases behind one interface: run a script as its heading says, and read every value back."""

import contextlib
import datetime
import decimal
import json
import math
import os
import re
import sqlite3
import subprocess

from support.tools import ROOT, TOOLS, missing, program


def comparable(text, like):
    """A database's text for a value, as the kind of Python value that `like` is."""
    if text is None or like is None:
        return text
    if isinstance(like, bytes):
        return bytes.fromhex(text[2:].decode()) if text.startswith(b"\\x") else text
    text = text.decode()
    if isinstance(like, bool):
        return {"1": True, "0": False, "true": True, "false": False}[text]
    if isinstance(like, float):
        return like if math.isnan(like) and math.isnan(float(text)) else float(text)
    if isinstance(like, int | decimal.Decimal):
        return decimal.Decimal(text)
    if isinstance(like, datetime.date | datetime.time):
        value = type(like).fromisoformat(text)
        return value.replace(tzinfo=datetime.UTC) if getattr(like, "tzinfo", None) and not value.tzinfo else value
    return json.loads(text, parse_float=decimal.Decimal) if isinstance(like, dict | list) else text


class Target:
    """Tables are named as in the lake, whose default schema must be `schema`."""

    quote = '"'
    login = {}

    def __init__(self, folder):
        self.folder = folder
        self.schema = f"s{os.urandom(4).hex()}"

    def name(self, name):
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def table(self, name):
        return f"{self.name(self.schema)}.{self.name(name)}"

    def start(self, script, environment=None):
        with open(script, "rb") as file:
            pipes = {"stdin": file, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            environment = (environment or os.environ) | self.login
            return subprocess.Popen(self.command(script), cwd=self.folder, env=environment, errors="replace", **pipes)

    def attempt(self, script, environment=None):
        process = self.start(script, environment)
        output = process.communicate(timeout=120)[0]
        return process.returncode, output

    def load(self, script, environment=None):
        status, output = self.attempt(script, environment)
        assert status == 0, output
        return output

    def refusal(self, script):
        status, output = self.attempt(script)
        assert status != 0, output
        return output

    def create(self, table, columns):
        self.sql(f"CREATE SCHEMA IF NOT EXISTS {self.name(self.schema)}; CREATE TABLE {self.table(table)} ({columns})")

    def read(self, table, columns):
        """Each value's text as bytes, or None; in the order of the first column."""
        types = self.types(table)
        fields = ", ".join(f"coalesce({self.hex(self.name(name), types[name])}, '-')" for name in columns)
        lines = self.sql(f"SELECT {fields} FROM {self.table(table)} ORDER BY {self.name(columns[0])}").splitlines()
        return [[None if field == "-" else bytes.fromhex(field) for field in re.split("[\t|]", line)] for line in lines]

    def types(self, table):
        schema = "table_schema = '{}' AND table_name = '{}'".format(
            *(n.replace("'", "''") for n in (self.schema, table))
        )
        query = (
            f"SELECT column_name, data_type FROM information_schema.columns WHERE {schema} ORDER BY ordinal_position"
        )
        return dict(re.split("[\t|]", line.lower()) for line in self.sql(query).splitlines())

    def check(self, table, columns):
        """The table must hold exactly these values, given as a list for each column."""
        rows = self.read(table, list(columns))
        for index, (name, wanted) in enumerate(columns.items()):
            assert len(rows) == len(wanted)
            assert [comparable(row[index], like) for row, like in zip(rows, wanted, strict=True)] == wanted, name


class OnServer(Target):
    def __init__(self, folder, server):
        super().__init__(folder)
        self.server = server
        self.login = {"PGPASSWORD": server.password, "MYSQL_PWD": server.password}


class PostgreSQLTarget(OnServer):
    dialect = "postgresql"

    def command(self, script):
        return [program("psql"), "-X", self.server.url + "/postgres", "-f", script]

    def sql(self, text):
        return self.server.sql(text)

    def hex(self, column, type_name):
        data = column if type_name == "bytea" else f"convert_to({column}::text, 'UTF8')"
        return f"encode({data}, 'hex')"


class MariaDBTarget(OnServer):
    dialect = "mysql"
    quote = "`"

    def command(self, script):
        login = ["-h", "127.0.0.1", "-P", str(self.server.port), "-u", self.server.user]
        return [*self.server.program, *login]

    def sql(self, text):
        return self.server.sql(text)

    def hex(self, column, type_name):
        return f"hex({column})" if type_name.endswith("blob") else f"hex(CONVERT({column} USING utf8mb4))"


class DuckDBTarget(Target):
    dialect = "duckdb"

    def command(self, script=None):
        return [program("duckdb"), "-init", os.devnull, self.folder / "target.duckdb"]

    def sql(self, text):
        return subprocess.check_output([*self.command(), "-list", "-noheader", "-c", text], text=True)

    def hex(self, column, type_name):
        return f"hex({column if type_name == 'blob' else f'encode({column}::VARCHAR)'})"


class SQLiteTarget(Target):
    dialect = "sqlite"

    def command(self, script):
        return [program("sqlite3"), "-init", os.devnull, self.folder / "target.sqlite"]

    def table(self, name):
        return self.name(name)

    def query(self, text):
        with contextlib.closing(sqlite3.connect(self.folder / "target.sqlite", isolation_level=None)) as connection:
            return connection.execute(text).fetchall()

    def sql(self, text):
        return "".join("\t".join(map(str, row)) + "\n" for row in self.query(text))

    def create(self, table, columns):
        self.query(f"CREATE TABLE {self.table(table)} ({columns})")

    def types(self, table):
        return {row[1]: row[2].lower() for row in self.query(f"PRAGMA table_info({self.table(table)})")}

    def read(self, table, columns):
        rows = self.query(f"SELECT {', '.join(map(self.name, columns))} FROM {self.table(table)} ORDER BY 1")
        return [[v if v is None or isinstance(v, bytes) else str(v).encode() for v in row] for row in rows]


class ClickHouseTarget(Target):
    dialect = "clickhouse"
    quote = "`"
    client = ROOT / "tests/sql/clickhouse-client"

    def __init__(self, folder):
        super().__init__(folder)
        program("node")
        modules = TOOLS / "clickhouse/node_modules"
        if not (modules / "chdb").exists():
            missing("chdb")
        path = f"{self.client.parent}{os.pathsep}{os.environ['PATH']}"
        self.login = {"NODE_PATH": str(modules), "PATH": path, "TZ": "America/New_York"}

    def command(self, script):
        start = ["bash", script] if script.suffix == ".sh" else [self.client, "--queries-file", script]
        return [*start, "--path", self.folder / "target.clickhouse"]

    def sql(self, text):
        (self.folder / "target.sql").write_text(text)
        command = self.command(self.folder / "target.sql")
        return subprocess.check_output(command, env=os.environ | self.login, stdin=subprocess.DEVNULL, text=True)

    def create(self, table, columns):
        settings = "ENGINE = MergeTree ORDER BY tuple()"
        self.sql(
            f"CREATE DATABASE IF NOT EXISTS {self.schema}; CREATE TABLE {self.table(table)} ({columns}) {settings}"
        )

    def types(self, table):
        lines = self.sql(f"DESCRIBE {self.table(table)} FORMAT TabSeparatedRaw SETTINGS print_pretty_type_names = 0")
        return dict(line.split("\t")[:2] for line in lines.splitlines())

    def hex(self, column, type_name):
        return f"hex({'toJSONString' if type_name.startswith(('Array', 'Map', 'Tuple')) else 'toString'}({column}))"


def scripts(lake, target, *settings):
    """Mount the lake. Returns a function from a table or partition to its script."""
    options = [word for setting in settings for word in ("--set", setting)]
    mount = lake.mount("--layout", "tables", "--ttl", "0", "--schema", target.schema, *options)
    name = "clickhouse.sh" if target.dialect == "clickhouse" else f"{target.dialect}.sql"
    return lambda path, folder="load": mount / target.schema / path / folder / name
