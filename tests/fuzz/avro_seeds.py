"""Writes small Avro files of every type and codec into the directory given."""

import sys
from pathlib import Path

from support import avro_files as avro
from support.random_tables import random_table, scalars


def seeds():
    types = scalars(without=avro.LACKS)
    for i, kind in enumerate(types):
        yield avro.write_table(random_table(i, rows=8, types=[kind], nested=1), sync_interval=60)
    for codec in avro.CODECS:
        yield avro.write_table(random_table(0, rows=8, types=types[:4], nested=1), codec=codec, sync_interval=60)
    node = avro.record(
        "a.node",
        value=["null", "int", "string", {"type": "enum", "name": "e", "symbols": ["x", "y"]}],
        next=["null", "node"],
        id={"type": "fixed", "name": "u", "size": 16, "logicalType": "uuid"},
    )
    yield avro.container(node, (1, bytes([6, 2, 2, 2, 4, 0]) + bytes(32)))
    wide = {"type": "bytes", "logicalType": "decimal", "precision": 76, "scale": 10}
    yield avro.container(wide, (1, avro.sized(bytes(range(30)))))
    yield avro.container({"type": "bytes", "logicalType": "big-decimal"}, (1, avro.sized(b"\2\7\5")))
    old = {"type": "long", "logicalType": "timestamp-millis", "adjust-to-utc": True}
    yield avro.container(old, (1, avro.long(-(2**45))), metadata={"org.apache.spark.version": "2.4.8"})
    yield avro.container({"type": "array", "items": "null", "element-id": 1}, (1, bytes([5, 0, 0])))


for number, seed in enumerate(seeds()):
    Path(sys.argv[1], f"{number}.avro").write_bytes(seed)
