"""The benchmark lake: the same made-up orders in seven tables, one partition a day."""

import datetime
import functools
import gzip
import random
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import fastavro
import pyarrow
import pyarrow.orc

DAYS, ROWS_A_DAY = 16, 125_000
SMALL_OBJECTS, ROWS_A_SMALL_OBJECT = 4000, 20
TABLES = dict.fromkeys(
    ["csv_plain", "csv_drift_gzip", "csv_small_objects", "json_lines", "parquet_snappy", "orc_zlib", "avro_deflate"],
    DAYS * ROWS_A_DAY,
) | {"csv_small_objects": SMALL_OBJECTS * ROWS_A_SMALL_OBJECT}

# Each column's type for Arrow, and for Avro.
COLUMNS: dict[str, tuple[Any, Any]] = {
    "id": (pyarrow.int64(), "long"),
    "buyer": (pyarrow.int64(), "long"),
    "stage": (pyarrow.string(), "string"),
    "total": (pyarrow.decimal128(9, 2), {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}),
    "items": (pyarrow.int64(), "long"),
    "express": (pyarrow.bool_(), "boolean"),
    "placed": (pyarrow.timestamp("us"), {"type": "long", "logicalType": "local-timestamp-micros"}),
    "town": (pyarrow.string(), "string"),
    "receipt": (pyarrow.string(), "string"),
    "remark": (pyarrow.string(), ["null", "string"]),
}


def make_order(rng: random.Random, number: int) -> dict[str, Any]:
    remarks = [None, f'ring twice, ask for "flat {number % 89}"', *[f"collect from locker {number % 997} by six"] * 8]
    values = [
        number,
        rng.randrange(500_000),
        rng.choice(["open", "packed", "sent", "refunded"]),
        Decimal(rng.randrange(10_000_000)).scaleb(-2),
        rng.randint(1, 50),
        rng.random() < 0.3,
        datetime.datetime(2024, 1, 1) + datetime.timedelta(seconds=rng.randrange(365 * 86400)),
        rng.choice(["Chengdu", "Düsseldorf", "Albany, NY", "南京", "Lima"]),
        rng.randbytes(16).hex(),
        rng.choice(remarks),
    ]
    return dict(zip(COLUMNS, values, strict=True))


def place(lake: Path, day: int, table: str, name: str) -> Path:
    folder = lake / table / f"dt=2024-03-{day + 1:02}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def write_day(lake: Path, day: int) -> None:
    rng = random.Random(day)
    orders = [make_order(rng, day * ROWS_A_DAY + n) for n in range(ROWS_A_DAY)]
    arrow = pyarrow.Table.from_pylist(orders, pyarrow.schema({name: kinds[0] for name, kinds in COLUMNS.items()}))
    path = functools.partial(place, lake, day)
    relation = duckdb.from_arrow(arrow)
    relation.write_csv(str(path("csv_plain", "0.csv")))
    relation.query("day", f"COPY day TO '{path('json_lines', '0.jsonl')}' (FORMAT json)")
    # Half way through, a column moves to the front and another joins.
    drifted = relation.project("stage, * EXCLUDE (stage), 'app' AS origin") if day >= DAYS // 2 else relation
    plain = path("csv_drift_gzip", "0.csv")
    drifted.write_csv(str(plain))
    path("csv_drift_gzip", "0.csv.gz").write_bytes(gzip.compress(plain.read_bytes(), 6))
    plain.unlink()
    relation.write_parquet(str(path("parquet_snappy", "0.parquet")), compression="snappy")
    pyarrow.orc.write_table(arrow, path("orc_zlib", "0.orc"), compression="zlib")
    fields = [{"name": name, "type": kinds[1]} for name, kinds in COLUMNS.items()]
    with open(path("avro_deflate", "0.avro"), "wb") as out:
        fastavro.writer(out, {"type": "record", "name": "orders", "fields": fields}, orders, codec="deflate")


def first_day(lake: Path) -> tuple[bytes, list[bytes]]:
    """The header and rows of the first plain CSV object."""
    header, *rows = place(lake, 0, "csv_plain", "0.csv").read_bytes().splitlines(keepends=True)
    return header, rows


def write_lake(lake: Path) -> None:
    """Does nothing if it is there already."""
    done = lake / "_DONE"
    if done.exists():
        return
    for day in range(DAYS):
        write_day(lake, day)
    header, rows = first_day(lake)
    for n in range(SMALL_OBJECTS):
        own = rows[n * ROWS_A_SMALL_OBJECT : (n + 1) * ROWS_A_SMALL_OBJECT]
        place(lake, n % DAYS, "csv_small_objects", f"{n:04}.csv").write_bytes(b"".join([header, *own]))
    done.touch()
