"""Writes small ORC files of every type, encoding and codec into the directory given."""

import sys
from pathlib import Path

import pyarrow as pa
from support import orc_files as orc
from support.orc_files import Column, bits, literals, signed, struct, unsigned
from support.random_tables import random_table, scalars


def seeds():
    types = scalars(without=[*orc.LACKS, "[ms", "[us"])
    for i, kind in enumerate(types):
        table = random_table(i, rows=12, types=[kind], nested=1)
        yield orc.write_table(table, file_version=["0.11", "0.12"][i % 2], dictionary_key_size_threshold=1)
    numbers = pa.table({"patched": [i % 7 if i % 50 else 10**9 for i in range(200)], "delta": range(200)})
    for codec in orc.CODECS:
        yield orc.write_table(numbers, compression=codec, stripe_size=1, batch_size=100)
    root = struct(
        present=bits("101"),
        choice=Column("union", Column("int", data=signed(1)), struct(), data=literals([b"\0", b"\1"])),
        old=Column("decimal", data=b"\x02\x85\x07", secondary=signed(-1, 3)),
        at=Column("timestamp", data=signed(-(10**11), 10**7), secondary=unsigned(10, 0)),
        day=Column("date", data=signed(-700000, 5)),
        time=Column("long", data=signed(1, 2), attributes={"iceberg.long-type": "TIME", "iceberg.id": "4"}),
        id=Column("binary", data=bytes(32), length=unsigned(16, 16), attributes={"iceberg.binary-type": "UUID"}),
        word=Column("string", data=unsigned(1, 0), length=unsigned(1, 2), dictionary=b"ab,", encoding={1: 1, 2: 2}),
    )
    yield orc.build(root, 3, zone="America/Los_Angeles")
    yield orc.build(Column("list", struct(), length=unsigned(3)), 1)


for number, seed in enumerate(seeds()):
    Path(sys.argv[1], f"{number}.orc").write_bytes(seed)
