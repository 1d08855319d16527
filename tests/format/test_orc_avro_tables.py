"""ORC and Avro objects as tables: inferred decimals, `select`, slices, and what is fetched."""

import json
import random
from decimal import Decimal

import pytest
from support import avro_files as avro
from support import orc_files as orc
from support.orc_files import Column, signed, struct
from support.random_tables import assert_rows, pa, random_table, scalars

WRITERS = {"avro": avro, "orc": orc}


@pytest.mark.parametrize("name", WRITERS)
def test_select_gives_the_same_values_as_the_whole_table(lake, name):
    table = random_table(1, rows=60, types=scalars(without=WRITERS[name].LACKS))
    lake.put({f"t/a.{name}": WRITERS[name].write_table(table)})
    assert_rows(lake.cat("lake/t/data.jsonl"), table)
    for names in (table.column_names[::2], table.column_names[1::2]):
        assert_rows(lake.cat("lake/t/data.jsonl", "--set", f"select={','.join(names)}"), table.select(names))


def test_decimals_without_a_precision_keep_every_digit(lake):
    column = Column("decimal", data=avro.long(123456786547456) + avro.long(-12), secondary=signed(7, 1))
    lake.put({"t/a.orc": orc.build(struct(d=column), 2)})
    assert lake.cat("lake/t/data.jsonl") == '{"d":12345678.6547456}\n{"d":-1.2}\n'
    assert json.loads(lake.cat("lake/t/schema.json"))["fields"][0]["dataType"] == "decimal(15,7)"


@pytest.mark.parametrize(("value", "text"), [("1.25", "1.25"), ("9" * 60 + ".25", f'"{"9" * 60}.25"')])
def test_wide_decimals_are_numbers_while_they_fit(lake, value, text):
    schema = avro.record(d={"type": "bytes", "logicalType": "decimal", "precision": 76, "scale": 2})
    lake.put({"t/a.avro": avro.write_records(schema, [{"d": Decimal(value)}])})
    assert lake.cat("lake/t/data.jsonl") == f'{{"d":{text}}}\n'


@pytest.mark.long
def test_long_enum_symbols_are_read_in_little_memory(lake):
    schema = avro.record(e={"type": "enum", "name": "e", "symbols": ["x" * 100000]})
    lake.put({"t/a.avro": avro.container(schema, (2000, bytes(2000)))})
    size, peak = lake.measure("lake/t/data.csv", "--memory", "128M")
    assert size == 2 + 2000 * 100001 and peak < 160 * 2**20


@pytest.fixture(scope="module")
def heavy():
    """24 MB, nearly all in one column."""
    rng = random.Random(1)
    return pa.table({"n": range(6000), "filler": [rng.randbytes(2000).hex() for _ in range(6000)]})


def test_an_orc_schema_and_one_column_cost_little_of_the_file(fake_lake, fake_s3, heavy):
    fake_lake.put({"t/a.orc": orc.write_table(heavy)})
    assert json.loads(fake_lake.cat("lake/t/schema.json"))["rows"] == 6000
    assert fake_lake.cat("lake/t/data.csv", "--set", "select=n").split() == ["n", *map(str, range(6000))]
    assert fake_s3.bytes_sent < 2_000_000


@pytest.mark.parametrize(
    ("name", "options"),
    [("orc", {}), ("orc", {"compression": "lz4"}), ("orc", {"stripe_size": 1, "batch_size": 20}), ("avro", {})],
)
def test_a_large_object_is_read_exactly_by_few_requests(fake_lake, fake_s3, heavy, name, options):
    data = WRITERS[name].write_table(heavy, **options)
    fake_lake.put({f"t/a.{name}": data})
    assert_rows(fake_lake.cat("lake/t/data.jsonl"), heavy)
    assert fake_s3.count("get") < 50
    assert fake_s3.bytes_sent < 1.2 * len(data)
