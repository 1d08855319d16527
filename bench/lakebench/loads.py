"""Tables into a PostgreSQL that syncs its log to disk: the first load against other tools, and the night after."""

import functools
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from support.databases import Server, run_postgresql
from support.tools import BINARY

from lakebench.measure import Bench, folder_options, in_seconds, report, report_race, seconds_of, time_command
from lakebench.orders import COLUMNS, TABLES, first_day
from lakebench.peers import Job, time_peer

Load = Callable[[], float]


def sync(server: Server, source: Path, table: str) -> float:
    return time_command("sync", source, f"lake/{table}", f"{server.url}/postgres", environment=server.environment)


def checked(server: Server, table: str, rows: int, load: Load) -> float:
    server.sql("CHECKPOINT")
    seconds = load()
    if int(server.sql(f"SELECT count(*) FROM lake.{table}")) != rows:
        raise SystemExit(f"{table} doesn't have {rows} rows after a load")
    return seconds


def from_nothing(server: Server, table: str, ddl: str, load: Load) -> float:
    server.sql(f"DROP SCHEMA IF EXISTS lake CASCADE; {ddl}")
    return checked(server, table, TABLES[table], load)


def copy_binary(server: Server, table: str, path: Path) -> float:
    """The server's own limit: the rows that sync sends, ready in its binary format, frozen into a new table."""
    ddl = f"CREATE SCHEMA lake; CREATE TABLE lake.{table} (LIKE {table}_model);"
    copy = f"\\copy lake.{table} FROM '{path}' (FORMAT binary, FREEZE)"
    return seconds_of(lambda: server.sql(f"BEGIN; {ddl}\n{copy}\nCOMMIT"))


def pipe_duckdb(server: Server, folder: Path) -> float:
    """The clock starts with DuckDB's work, and stops when psql has committed."""
    copy = [*server.client(), "-c", f"COPY lake.{folder.name} FROM STDIN (FORMAT csv, HEADER)"]
    with subprocess.Popen(copy, stdin=subprocess.PIPE, env=server.environment) as psql:
        assert psql.stdin
        return time_peer("DuckDB", Job(str(folder)), psql.stdin) + seconds_of(psql.communicate)


def run_script(server: Server, source: Path, table: str) -> float:
    """lakemount cat TABLE/load/postgresql.sql | psql, with an empty cache and catalog."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        cat = [BINARY, "cat", *folder_options(scratch), source, f"lake/{table}/load/postgresql.sql"]
        psql = functools.partial(
            subprocess.run, server.client(), env=server.environment, capture_output=True, check=True
        )
        return seconds_of(lambda: psql(input=subprocess.check_output(cat)))


def run_pgloader(server: Server, folder: Path, scratch: Path) -> float:
    """It leaves the partition's column empty."""
    for path in folder.glob("*/*"):
        shutil.copy(path, scratch / f"{path.parent.name}.part")
    columns = ", ".join(COLUMNS)
    (scratch / "job").write_text(
        f"""LOAD CSV FROM ALL FILENAMES MATCHING ~/part$/ IN DIRECTORY '{scratch}' WITH ENCODING UTF-8
        HAVING FIELDS ({columns}) INTO {server.url}/postgres TARGET TABLE lake.{folder.name} TARGET COLUMNS ({columns})
        WITH skip header = 1, fields terminated by ',', fields escaped by double-quote;"""
    )
    command: list[str | Path] = ["pgloader", "--quiet", "--root-dir", scratch / "logs", scratch / "job"]
    return seconds_of(lambda: subprocess.run(command, env=server.environment, stdout=subprocess.DEVNULL, check=True))


def race(bench: Bench, server: Server, table: str, scratch: Path) -> None:
    cat = [BINARY, "cat", *folder_options(str(scratch)), bench.lake]
    ddl = subprocess.check_output([*cat, f"lake/{table}/ddl/postgresql.sql"], text=True)

    def given(ddl: str, load: Callable[..., float], *arguments: object) -> Load:
        return functools.partial(from_nothing, server, table, ddl, functools.partial(load, server, *arguments))

    given("", sync, bench.lake, table)()
    server.sql(f"CREATE TABLE {table}_model (LIKE lake.{table})")
    server.sql(f"\\copy lake.{table} TO '{scratch}/binary' (FORMAT binary)")
    beside = {
        "psql's binary copy of the finished rows": given("", copy_binary, table, scratch / "binary"),
        "the load script": given("", run_script, bench.lake, table),
    }
    racing = {
        "DuckDB into psql": given(ddl, pipe_duckdb, bench.lake / table),
        "lakemount": given("", sync, bench.lake, table),
    }
    times = bench.medians(beside | racing)
    report(table, *in_seconds({name: times.pop(name) for name in beside}))
    if table == "csv_plain":
        # It takes a minute, so it runs once.
        times["pgloader"] = given(ddl, run_pgloader, bench.lake / table, scratch)()
    report_race(f"{table}, by sync", times)


def into_postgresql(bench: Bench) -> None:
    with run_postgresql(fsync="on") as server:
        for table in ("csv_plain", "json_lines", "parquet_snappy"):
            with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
                race(bench, server, table, Path(scratch))


def second_night(bench: Bench) -> None:
    table = "csv_plain"
    header, rows = first_day(bench.lake)
    added = TABLES[table] // 100
    with run_postgresql(fsync="on") as server, tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        late = Path(shutil.copytree(bench.lake / table, Path(scratch, table)), "dt=2024-03-02/late.csv")
        load = functools.partial(sync, server, Path(scratch), table)

        def first() -> float:
            late.unlink(missing_ok=True)
            return from_nothing(server, table, "", load)

        def second() -> float:
            late.write_bytes(b"".join([header, *rows[:added]]))
            return checked(server, table, TABLES[table] + added, load)

        times = bench.medians({"first load": first, "1% more": second}, slow=True)
    report(table, *in_seconds(times), f"ratio {times['first load'] / times['1% more']:.1f}")
