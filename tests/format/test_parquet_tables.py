"""Tables of Parquet objects: drift, what is fetched, memory, and the way into a database."""

import datetime
import json
import random
from decimal import Decimal

import pytest
from support.parquet_files import INT32, build, ints, leaf, write_table
from support.random_tables import assert_rows, expected_rows, expected_type, pa, parse_rows, random_table, scalars

MIB = 2**20


def data_types(lake):
    return {field["name"]: field["dataType"] for field in json.loads(lake.cat("lake/t/schema.json"))["fields"]}


def test_declared_types_and_values_reach_the_stream(lake):
    table = random_table(3)
    lake.put({"t/a.parquet": write_table(table.slice(0, 80)), "t/b.parquet": write_table(table.slice(80))})
    assert_rows(lake.cat("lake/t/data.jsonl"), table)
    assert data_types(lake) == {field.name: expected_type(field.type) for field in table.schema}


def test_text_that_looks_typed_stays_text(lake):
    lake.put({"t/a.parquet": write_table(pa.table({"a": ["1", "2"], "b": ["", "x,y"], "c": ["NULL", None]}))})
    assert lake.cat("lake/t/data.csv") == 'a,b,c\n1,"",NULL\n2,"x,y",\n'
    assert set(data_types(lake).values()) == {"string"}


@pytest.mark.parametrize(
    "first, second, wanted_type, wanted",
    [
        (pa.array([1], pa.int8()), [2**40], "int64", ["1", str(2**40)]),
        ([-1], pa.array([2**64 - 1], pa.uint64()), "decimal(20,0)", ["-1", str(2**64 - 1)]),
        ([Decimal("123.4")], [Decimal("0.125")], "decimal(6,3)", ["123.4", "0.125"]),
        (pa.array([0.5], pa.float32()), [0.1], "double", ["0.5", "0.1"]),
        ([2**53 + 1], [0.5], "string", [str(2**53 + 1), "0.5"]),
        (
            [datetime.date(2024, 1, 31)],
            pa.array([1], pa.timestamp("ns")),
            "timestamp",
            ["2024-01-31 00:00:00", "1970-01-01 00:00:00.000000001"],
        ),
        ([True], [7], "string", ["true", "7"]),
        (pa.nulls(1), [7], "int64", ["", "7"]),
        ([[1]], [["x"]], "json", ["[1]", '"[""x""]"']),
    ],
)
def test_types_widen_between_objects(lake, first, second, wanted_type, wanted):
    lake.put({f"t/{i}.parquet": write_table(pa.table({"v": values})) for i, values in enumerate([first, second])})
    assert lake.cat("lake/t/data.csv").splitlines() == ["v", *wanted]
    assert data_types(lake) == {"v": wanted_type}


def test_columns_are_matched_by_name(lake):
    tables = [pa.table({"Id": [1], "old": ["x"]}), pa.table({"new": [True], "id": [2]})]
    lake.put({f"t/day={i}/a.parquet": write_table(table) for i, table in enumerate(tables)})
    assert lake.cat("lake/t/data.csv") == "id,old,new,day\n1,x,,0\n2,,true,1\n"


def test_a_cut_object_fails_its_table(lake):
    data = write_table(pa.table({"n": range(100)}))
    lake.put({"t/a.parquet": data, "t/b.parquet": data[:-20]})
    message = lake.refusal("lake/t/data.csv")
    assert "b.parquet" in message and "cut short" in message


def noisy_table(rows):
    rng = random.Random(1)
    return pa.table({"id": range(rows), "noise": [rng.randbytes(200) for _ in range(rows)]})


def test_the_schema_and_selected_columns_cost_few_bytes(fake_lake, fake_s3):
    fake_lake.put({"t/a.parquet": write_table(noisy_table(50000), row_group_size=25000)})
    assert data_types(fake_lake) == {"id": "int64", "noise": "binary"}
    assert fake_s3.bytes_sent < MIB
    fake_s3.reset()
    assert fake_lake.cat("lake/t/data.csv", "--set", "select=id").split() == ["id", *map(str, range(50000))]
    assert fake_s3.bytes_sent < 2 * MIB


def test_small_row_groups_share_requests(fake_lake, fake_s3):
    data = write_table(noisy_table(20000), row_group_size=100)
    fake_lake.put({"t/a.parquet": data})
    assert fake_lake.cat("lake/t/data.csv").count("\n") == 20001
    assert fake_s3.count("get") < 25 and fake_s3.bytes_sent < 1.5 * len(data)


def test_a_wide_table_needs_fewer_requests_than_columns(fake_lake, fake_s3):
    column = noisy_table(150)["noise"]
    fake_lake.put({"t/a.parquet": write_table(pa.table({f"c{i}": column for i in range(300)}))})
    assert fake_lake.cat("lake/t/data.csv").count("\n") == 151
    assert fake_s3.count("get") < 25


@pytest.mark.long
@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", None])
def test_a_large_row_group_is_read_in_little_memory(lake, encoding):
    table = pa.table({"text": pa.chunked_array([["x" * 500000] * 2] * 500)})
    options = {"use_dictionary": False, "column_encoding": encoding} if encoding else {}
    lake.put({"t/a.parquet": write_table(table, **options)})
    size, peak = lake.measure("lake/t/data.csv", "--memory", "128M")
    assert size == 5 + 1000 * 500001 and peak < 160 * MIB


@pytest.mark.long
def test_readers_of_wide_objects_take_turns(lake):
    column = pa.array(["x" * 10000] * 100)
    data = write_table(pa.table({f"c{i}": column for i in range(110)}), use_dictionary=False, compression="zstd")
    lake.put({f"t/{i}.parquet": data for i in range(3)})
    size, peak = lake.measure("lake/t/data.csv", "--memory", "128M")
    assert size > 3 * 110 * 100 * 10000 and peak < 160 * MIB


def test_an_unknown_logical_type_is_reported(lake):
    lake.put({"t/a.parquet": build(leaf("a", INT32, ints(7), fields={10: {2555: {}}}))})
    assert lake.cat("lake/t/data.csv") == "a\n7\n"
    assert "unknown logical type 2555" in lake.cat("lake/t/report.txt")


def test_from_minio_through_a_mount_into_postgresql(s3_lake, postgresql):
    table = random_table(4, types=scalars(without=["[ns"]))  # PostgreSQL has microseconds
    s3_lake.put({"t/a.parquet": write_table(table, row_group_size=64)})
    database = postgresql.new_database()
    postgresql.sql((s3_lake.mount() / "lake/t/load/postgresql.sql").read_text(), database)
    selected = []
    for field in table.schema:
        as_text = pa.types.is_temporal(field.type)
        zone = " || ':00'" if getattr(field.type, "tz", None) else ""
        selected.append(f"{field.name}::text{zone} AS {field.name}" if as_text else field.name)
    query = f"SET timezone = UTC; SELECT to_json(r) FROM (SELECT {', '.join(selected)} FROM lake.t) r"
    got, wanted = parse_rows(postgresql.sql(query, database)), expected_rows(table)
    assert len(got) == len(wanted) and all(row in got for row in wanted)
