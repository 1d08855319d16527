"""Other tools doing the job: python -m lakebench.peers NAME FOLDER

Each prints the table, with a column for its partition, as CSV. The seconds that this took, without start-up and
imports, go to standard error.
"""

import functools
import sys
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars
import pyarrow.csv
import pyarrow.dataset


def kind_of(folder: Path) -> str:
    return folder.name.partition("_")[0]


def with_duckdb(folder: Path, typed: bool = True) -> None:
    arguments = [f"'{folder}/*/*'"]
    if kind_of(folder) == "csv":
        arguments += ["header = true", "sep = ','", "quote = '\"'", "escape = '\"'", f"all_varchar = {not typed}"]
        arguments += [f"union_by_name = {'drift' in folder.name}"]
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute(f"COPY (FROM read_{kind_of(folder)}({', '.join(arguments)})) TO '/dev/stdout' (USE_TMP_FILE false)")


def with_polars(folder: Path) -> None:
    files, out = sorted(folder.glob("*/*")), sys.stdout.buffer
    match kind_of(folder):
        case "csv":
            polars.scan_csv(files, infer_schema=False, include_file_paths="file").sink_csv(out)
        case "json":
            polars.scan_ndjson(files, include_file_paths="file").sink_csv(out)
        case "parquet":
            polars.scan_parquet(files, hive_partitioning=True).sink_csv(out)
        case _:
            polars.concat(map(polars.read_avro, files)).write_csv(out)


def with_pyarrow(folder: Path) -> None:
    dataset = pyarrow.dataset.dataset(folder, format=kind_of(folder), partitioning="hive")
    pyarrow.csv.write_csv(dataset.to_table(), sys.stdout.buffer)


UNIFORM_CSV = ["csv_plain", "csv_small_objects"]
# What each runs, and the tables that it can read.
PEERS: dict[str, tuple[Callable[[Path], None], list[str]]] = {
    "DuckDB": (with_duckdb, [*UNIFORM_CSV, "csv_drift_gzip", "json_lines", "parquet_snappy"]),
    "DuckDB untyped": (functools.partial(with_duckdb, typed=False), [*UNIFORM_CSV, "csv_drift_gzip"]),
    "polars untyped": (with_polars, UNIFORM_CSV),
    "polars": (with_polars, ["json_lines", "parquet_snappy", "avro_deflate"]),
    "pyarrow": (with_pyarrow, [*UNIFORM_CSV, "parquet_snappy", "orc_zlib"]),
}

if __name__ == "__main__":
    start = time.perf_counter()
    PEERS[sys.argv[1]][0](Path(sys.argv[2]))
    print(time.perf_counter() - start, file=sys.stderr)
