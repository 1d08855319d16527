"""Local tables: against other tools, read a second time, and browsed while they are generated."""

import functools
import importlib.metadata
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet

from lakebench.chart import draw
from lakebench.measure import (
    MIB,
    Bench,
    cold_read,
    counting_lines,
    in_seconds,
    mounted,
    report,
    report_race,
    seconds_of,
    time_cat,
    time_command,
)
from lakebench.orders import TABLES
from lakebench.peers import Job, readers_of, time_peer


def time_peer_to_pipe(name: str, job: Job, rows: int) -> float:
    with counting_lines(name, rows + 1) as pipe:
        return time_peer(name, job, pipe)


def race_to_pipe(bench: Bench, peers: list[str], job: Job, rows: int, selection: str = "") -> dict[str, float]:
    """The job's rows as CSV into wc -l: by each peer, and from a new mount."""
    folder = Path(job.folder)
    contenders: dict[str, Callable[[], float]] = {
        name: functools.partial(time_peer_to_pipe, name, job, rows) for name in peers
    }
    contenders["lakemount"] = functools.partial(cold_read, folder.parent, f"{folder.name}/{selection}", rows)
    return bench.medians(contenders)


def against_peers(bench: Bench) -> None:
    report("peers", *(f"{name} {importlib.metadata.version(name)}" for name in ("duckdb", "polars", "pyarrow")))
    bars = []
    for table, rows in TABLES.items():
        times = race_to_pipe(bench, readers_of(table), Job(str(bench.lake / table)), rows)
        stored = sum(path.stat().st_size for path in (bench.lake / table).glob("*/*"))
        best = report_race(f"{table}, {stored / MIB:.0f} MiB", times)
        bars.append((table, times["lakemount"], best, times[best]))
    if bench.chart:
        bench.chart.write_text(draw(bars))


def write_parquet(bench: Bench, name: str, table: str) -> float:
    with tempfile.NamedTemporaryFile(dir="/var/tmp") as out:
        if name == "lakemount":
            seconds = time_command("cat", bench.lake, f"lake/{table}/data.parquet", out=out)
        else:
            seconds = time_peer(name, Job(str(bench.lake / table), "parquet"), out)
        if pyarrow.parquet.read_metadata(out.name).num_rows != TABLES[table]:
            raise SystemExit(f"{name} didn't write every row of {table}")
        return seconds


def to_parquet(bench: Bench) -> None:
    for table in ("csv_plain", "json_lines", "parquet_snappy"):
        names = [name for name in readers_of(table) if "untyped" not in name] + ["lakemount"]
        report_race(table, bench.medians({n: functools.partial(write_parquet, bench, n, table) for n in names}))


def move_bytes(objects: list[Path], size: int, piped: bool) -> float:
    """All that a cold read does besides looking at the bytes: each core reads objects and writes their share of a
    stream of `size` bytes, and only then is that piped into wc -l, or copied to a file."""
    block, blocks = b"x" * (MIB // 2 - 1) + b"\n", round(2 * size / MIB / len(objects))
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch, Path(scratch, "out").open("wb") as copy:
        parts = [Path(scratch, str(number)) for number in range(len(objects))]

        def move(source: Path, part: Path) -> None:
            room = bytearray(len(block))
            with source.open("rb", buffering=0) as stored, part.open("wb", buffering=0) as out:
                while stored.readinto(room):
                    pass
                os.posix_fallocate(out.fileno(), 0, blocks * len(block))
                for _ in range(blocks):
                    out.write(block)

        def copy_parts() -> None:
            for part in parts:
                with part.open("rb", buffering=0) as source:
                    shutil.copyfileobj(source, copy, MIB // 8)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            seconds = seconds_of(lambda: list(pool.map(move, objects, parts)))
        return seconds + (time_cat(parts, blocks * len(parts)) if piped else seconds_of(copy_parts))


def without_parsing(bench: Bench) -> None:
    """Each contender follows a run of polars, so that both find the machine's memory in the same state."""
    for table, name in ("json_lines", "data.csv"), ("parquet_snappy", "data.csv"), ("parquet_snappy", "data.parquet"):
        folder, rows, piped = bench.lake / table, TABLES[table], name == "data.csv"
        with mounted(bench.lake) as mount:
            size = (mount.table(table) / name).stat().st_size
        peer: Callable[[], float] = functools.partial(write_parquet, bench, "polars", table)
        ours: Callable[[], float] = functools.partial(write_parquet, bench, "lakemount", table)
        if piped:
            peer = functools.partial(time_peer_to_pipe, "polars", Job(str(folder)), rows)
            ours = functools.partial(cold_read, bench.lake, table, rows)
        alone = functools.partial(move_bytes, sorted(folder.glob("*/*")), size, piped)
        times = bench.medians({"polars": peer, "the bytes alone": alone, "polars again": peer, "lakemount": ours})
        report(f"{table}/{name}", *in_seconds(times))


def second_read(bench: Bench) -> None:
    def read(path: Path) -> float:
        return seconds_of(lambda: subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True))

    with mounted(bench.lake) as mount:
        stream, copy, paged = mount.table("csv_plain") / "data.csv", *map(mount.cache.with_name, ["copy", "paged"])
        shutil.copyfile(stream, copy)
        # FUSE caches a file in 4 KiB pages. A disk's filesystem may use larger ones, unless it is written so.
        subprocess.run(["dd", f"if={stream}", f"of={paged}", "bs=4K", "status=none"], check=True)
        paths = {"mount": stream, "a local copy": copy, "a local copy in 4 KiB pages": paged}
        times = bench.medians({name: functools.partial(read, path) for name, path in paths.items()})
    for name in list(paths)[1:]:
        figures = [f"{1000 * times['mount']:.0f} ms against {1000 * times[name]:.0f} ms"]
        report(f"second read, beside {name}", *figures, f"ratio {times[name] / times['mount']:.2f}")


def browsing_under_load(bench: Bench) -> None:
    with mounted(bench.lake) as mount:
        streams = [mount.table(table) / name for table in TABLES for name in ("data.csv", "data.jsonl")]
        readers = [subprocess.Popen(["wc", "-c", path], stdout=subprocess.DEVNULL) for path in streams]
        listing = functools.partial(
            subprocess.run, ["ls", "-l", mount.table("csv_plain")], capture_output=True, check=True
        )
        times = []
        while any(reader.poll() is None for reader in readers):
            times.append(1000 * seconds_of(listing))
        if any(reader.returncode for reader in readers):
            raise SystemExit("a reader failed")
    report(
        f"ls -l while {len(streams)} streams are generated",
        f"median {statistics.median(times):.0f} ms",
        f"slowest {max(times):.0f} ms",
    )
