"""Run by the Python that has deltalake: write_delta.py ARROW_FILE FOLDER. Makes versions 0 to 5 of a table."""

import os
import sys

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

rows = pa.ipc.open_file(sys.argv[1]).read_all()
folder = sys.argv[2]
# It can't read back its own statistics of wide decimals, nor take slices of nested columns.
settings = {"delta.dataSkippingStatsColumns": "id"}
write_deltalake(
    folder, rows.take(list(range(20))).drop_columns(["c0"]), partition_by=["part", "day"], configuration=settings
)
write_deltalake(folder, rows.take(list(range(20, 40))), mode="append", schema_mode="merge")
DeltaTable(folder).delete("id % 7 = 0")
DeltaTable(folder).create_checkpoint()
write_deltalake(folder, rows.take(list(range(40, len(rows)))), mode="append")
DeltaTable(folder).delete("part = 'a b/c'")
DeltaTable(folder).optimize.compact()
# Its threads can abort an orderly exit.
os._exit(0)
