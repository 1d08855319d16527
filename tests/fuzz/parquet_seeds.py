"""Writes small Parquet files of every type, encoding and codec into the directory given."""

import sys
from pathlib import Path

from support import parquet_files as parquet
from support.parquet_files import BYTES, DOUBLE, FIXED, FLOAT, INT32, INT96, OPTIONAL, build, group, ints, leaf, strings
from support.random_tables import SCALARS, pa, random_table


def seeds():
    for i, kind in enumerate(SCALARS):
        table = random_table(i, rows=10, types=[kind], nested=1)
        for turn in (None, 0, 1):
            options = {"data_page_version": ["1.0", "2.0"][i % 2], "store_decimal_as_integer": turn == 1}
            yield parquet.write_table(table, turn, compression="none", write_statistics=False, **options)
    for codec in parquet.CODECS:
        yield parquet.write_table(pa.table({"n": range(60)}), compression=codec, row_group_size=40)
    yield build(leaf("a", DOUBLE, parquet.alp("d", 4, 3, -5, [*range(9)], {1: 0.5}), count=9, encoding=10), rows=9)
    yield build(leaf("a", FLOAT, parquet.alp("f", 2, 0, 5, [1], {}), encoding=10))
    yield build(leaf("a", INT96, ints(0, 0, 1721424)), footer=parquet.spark("2.4.8"))
    yield build(
        leaf("a", FIXED, bytes(12), fields={2: 12, 6: 21}), leaf("b", FIXED, bytes(16), fields={2: 16, 10: {14: {}}})
    )
    yield build(leaf("a", BYTES, strings(b'{"a": [1, "\\u00e9"]}'), fields={6: 19}))
    yield build(leaf("a", INT32, b"\x80" + ints(1), OPTIONAL, level_encoding=4))
    yield build(leaf("a", INT32, ints(1, 2), parquet.REPEATED, definitions=[1, 1], repetitions=[0, 1]))
    yield build(leaf("a", INT32, ints(1), chunk={4: 3}, compress=lambda data: b"\x15" + data + b"\x11\0\0"))
    yield build(parquet.variant(b"\x03\x03\x00\x02\x04\x0a\x0c\x01\x05x\x20\x02" + ints(5)))
    shredded = group(
        "typed_value", group("b", leaf("typed_value", INT32, ints(1), definitions=[1])), repetition=OPTIONAL
    )
    yield build(parquet.variant(b"\x02\x01\x00\x00\x01\x04", typed=[shredded]))


for number, seed in enumerate(seeds()):
    Path(sys.argv[1], f"{number}.parquet").write_bytes(seed)
