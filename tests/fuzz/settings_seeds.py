"""Writes seeds for settings_fuzz.c into the given directory: a key, then a settings file."""

import sys
from pathlib import Path

SEEDS = [
    "k=a%2Fb/k=%FF//./2024\n\ufeff# note\r\n[table lake/*]\r\ninclude = t/*, *.csv\r\nexclude = *_old?\r\n",
    "2024/01/31/x\n[table */t]\npartition-time = %Y/%m/%d\ntime-zone = Asia/Shanghai\npartitions = a, b\n",
    "2024-01_orders2.csv.gz\n[table *]\nformat = csv\ndelimiter = \\x01\nquote = '\nescape = \\\nnull = -\n"
    "record-delimiter = \\t\\n\nskip-lines = 2\nheader = false\ntrim = auto\nencoding = GBK\n",
    "3fa85f64-5717-4562-b3fc-2c963f66afa6\n[table lake/t]\ncolumn.Price = decimal(9,2) $.a['b'][0]\n"
    "column.id = string\nrecord-path = $.x[*]\nselect = id\ncolumns = id,名\ndate-format = %d.%m.%Y\n",
    f"{'é' * 150}={'%41' * 150}\n[table lake/t]\ndecimal-mark = ,\nallow-single-column = no\non-delete = drop\n"
    "on-field-change = ignore\nmax-bad-rows = 3\nshort-rows = pad\nload-mode = replace\n",
    "part-0\n[shards users]\nschemas = user_db_%, other\ntable-names = strip-number\n",
]

for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], str(number)).write_text(seed, encoding="utf-8")
