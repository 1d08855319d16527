"""Seeded random tables that pyiceberg and deltalake write are read back value by value, locally and from MinIO."""

import datetime
import re
import subprocess
from pathlib import Path

import pytest
from support.logged_tables import folder_objects, partitions, put_table, read_ids, snapshot_paths
from support.random_tables import assert_rows, pa, parse_rows, random_table, scalars
from support.tools import module, program

pc = module("pyarrow.compute")

COUNT = 60
LACKING = ["uint", "half", "decimal256", "[ns", "[ms"]
CASES = [(0, "lake"), (1, "s3_lake"), *(pytest.param(seed, "lake", marks=pytest.mark.long) for seed in range(2, 12))]


def random_rows(seed, without):
    table = random_table(seed, COUNT, scalars(without=LACKING + without), nested=4)
    table = table.cast(pa.schema(field.with_nullable(True) for field in table.schema))
    days = [datetime.date(1969, 12, 31) + datetime.timedelta(n % 2 * 40) for n in range(COUNT)]
    parts = [["x", "a b/c", None][n % 3] for n in range(COUNT)]
    return table.append_column("id", [range(COUNT)]).append_column("part", [parts]).append_column("day", [days])


def assert_table(lake, path, expected):
    rows = sorted(parse_rows(lake.cat(f"{path}/data.jsonl")), key=lambda row: int(row["id"].text))
    assert_rows(rows, expected)


def having(table, keep):
    return table.filter([keep(n) for n in table["id"].to_pylist()])


def without_values(table, name, below):
    """As if the rows with an id below this were written before the column was added."""
    values = pc.if_else(pc.less(table["id"], below), None, table[name])
    return table.drop_columns([name]).append_column(name, values)


@pytest.mark.parametrize(("seed", "place"), CASES)
def test_pyiceberg(request, tmp_path, seed, place):
    catalog = module("pyiceberg.catalog.memory").InMemoryCatalog("test", warehouse=f"file://{tmp_path}/warehouse")
    catalog.create_namespace("db")
    rows = random_rows(seed, [])
    # It writes a NULL list or map of structs as an empty one.
    rows = rows.drop_columns([field.name for field in rows.schema if re.search("(list|map)<.*struct", str(field.type))])
    first = rows.slice(0, 20).drop_columns(["c0"])
    table = catalog.create_table("db.t", first.schema)
    table.append(first)
    first_id = table.current_snapshot().snapshot_id
    with table.update_spec() as spec:
        spec.add_identity("part")
        spec.add_identity("day")
    with table.update_schema() as schema:
        schema.add_column("c0", module("pyiceberg.types").BooleanType())
    table.append(rows.slice(20))
    table.delete("id >= 10 and id < 25")
    with table.update_schema() as schema:
        schema.rename_column("c1", "renamed")
        schema.delete_column("c2")
        schema.update_column("c5", module("pyiceberg.types").DoubleType())

    lake = put_table(request.getfixturevalue(place), folder_objects(tmp_path / "warehouse/db/t"))
    now = having(without_values(rows, "c0", 20), lambda n: not 10 <= n < 25)
    now = now.drop_columns(["c2"]).rename_columns({"c1": "renamed"})
    now = now.set_column(now.column_names.index("c5"), "c5", now["c5"].cast(pa.float64()))
    assert_table(lake, "lake/t", now)
    assert_table(lake, snapshot_paths(lake)[first_id], first)
    assert partitions(lake) == ["part=__HIVE_DEFAULT_PARTITION__", "part=a b%2Fc", "part=x"]
    assert read_ids(lake, "lake/t/part=x/day=1969-12-31") == [0, 6, *range(30, COUNT, 6)]


@pytest.mark.parametrize(("seed", "place"), CASES)
def test_deltalake(request, tmp_path, seed, place):
    rows = random_rows(seed, ["time64", "fixed_size"])
    with pa.ipc.new_file(tmp_path / "rows", rows.schema) as file:
        file.write_table(rows)
    script = Path(__file__).with_name("write_delta.py")
    subprocess.run([program("python", "delta"), script, tmp_path / "rows", tmp_path / "written"], check=True)

    lake = put_table(request.getfixturevalue(place), folder_objects(tmp_path / "written"))
    versions, merged = snapshot_paths(lake), without_values(rows, "c0", 20)
    assert_table(lake, "lake/t", having(merged, lambda n: (n >= 40 or n % 7 != 0) and n % 3 != 1))
    assert_table(lake, versions[0], rows.slice(0, 20).drop_columns(["c0"]))
    assert_table(lake, versions[2], having(merged, lambda n: n < 40 and n % 7 != 0))
    assert partitions(lake) == ["part=__HIVE_DEFAULT_PARTITION__", "part=x"]
    assert read_ids(lake, "lake/t/part=x/day=1969-12-31") == list(range(6, COUNT, 6))
