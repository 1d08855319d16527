"""Writes seeds for csv_fuzz.c into the given directory. The first byte of each picks the settings."""

import sys
from pathlib import Path

from support.compression import CODECS

ROWS = b'id,name\r\n1,"a, ""b""\nc"\r\n2,\\N\r\n\r\n3,NA\r\n'
SEEDS = [
    *(b"\0" + compress(ROWS * 3) for compress in CODECS.values()),
    *(bytes([settings]) + ROWS for settings in range(9)),
    b"\0\xef\xbb\xbfsep=;\nReport, March;;\n;;\n# a, b\nid; 2020; 2021\nx;1,5;2024-01-31\n",
    b"\0note\nhello, world\n\n12,5\n",
    b"\2a\tb\n'x\\'y'\tz\\\n\n",
    b"\3skip|\na||b|\n1||2|\n",
    "\4a§b\n1\\§§2\n".encode(),
    b"\6" + "id,城市\n1,杭州\n".encode("utf-16"),
    b"\10a\1\1 - \1\1b",
]

for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], str(number)).write_bytes(seed)
