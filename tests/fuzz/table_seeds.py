"""Writes small Iceberg and Delta tables, each as one file, and deletion vectors into the directory given."""

import sys
from pathlib import Path

from support.logged_tables import DeltaTable, IcebergTable, deletion_vector, delta_field, pa, parquet, with_id


def tables():
    table = IcebergTable(by=["k"])
    file = table.data({"k": "a"}, id=[1, 2, 3])
    yield table.commit(file, table.vector(file, [0]), table.position_deletes([(file, 1)], {"k": "a"}))
    table = IcebergTable()
    table.commit(table.data(id=[1, 2], k=["a", None]))
    yield table.commit(table.equality_deletes(k=[None]))

    inner = [{"id": 2, "name": "x", "type": "double"}, {"id": 3, "name": "d", "type": "date"}]
    inner[1]["initial-default"] = "2024-01-31"
    tags = {"type": "map", "key-id": 5, "key": "decimal(9,2)", "value-id": 6, "value": "binary"}
    table = IcebergTable(
        [
            {"id": 1, "name": "s", "type": {"type": "struct", "fields": inner}, "initial-default": {"2": 1}},
            {"id": 4, "name": "m", "type": tags, "initial-default": {"keys": ["1.5"], "values": ["0A"]}},
        ]
    )
    table.metadata["properties"] = {"schema.name-mapping.default": '[{"field-id":4,"names":["m"]}]'}
    schema = [with_id("s", pa.struct([with_id("y", pa.float32(), 2)]), 1), ("m", pa.map_(pa.int32(), pa.string()))]
    stored = pa.table([[{"y": 1.5}], [[(1, "a")]]], schema=pa.schema(schema))
    yield table.commit(table.file(parquet(stored, store_schema=False), 1))

    for storage, kind, value in [("i", "timestamp", "2024-01-31 13:05:00"), ("u", "decimal(9,2)", "1E-2")]:
        items = {"type": "array", "elementType": "double"}
        fields = [delta_field("id", items, id=1, physicalName="c"), delta_field("p", kind, id=2, physicalName="p")]
        table = DeltaTable(fields, by=["p"], mapping="name")
        action = table.add({"c": [[1], [2], None]}, {"p": value})
        table.write("_sidecars/s.json", action)
        checkpoint = f"{0:020}.checkpoint.01234567-0123-0123-0123-0123456789ab.json"
        table.write(checkpoint, table.protocol, table.metadata, {"sidecar": {"path": "s.json"}})
        yield table.commit(*table.delete(action, [1], storage))


seeds = [b"".join(f"\n==> {key}\n".encode() + data for key, data in table.items()) for table in tables()]
seeds += [deletion_vector(rows) for rows in ([1, 70000], range(9, 99), range(0, 9000, 2))]
for number, seed in enumerate(seeds):
    Path(sys.argv[1], str(number)).write_bytes(seed)
