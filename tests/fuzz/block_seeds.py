"""Writes Snappy, LZ4 and LZO blocks, bare and in Hadoop's framing, into the directory given."""

import struct
import sys
from pathlib import Path

import pyarrow as pa

TEXT = b"".join(b"%d,%s\n" % (i * i, b"ab" * (i % 40)) for i in range(100))
BLOCKS = {name: (len(TEXT), pa.compress(TEXT, name, asbytes=True)) for name in ("snappy", "lz4", "lz4_raw")}
BLOCKS["lzo"] = (10, b"\x14xyz\x09\x00!\x74\x00\x11\x00\x00")

for name, (size, block) in BLOCKS.items():
    Path(sys.argv[1], name).write_bytes(block)
    Path(sys.argv[1], f"{name}.hadoop").write_bytes(struct.pack(">II", size, len(block)) + block)
