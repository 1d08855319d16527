"""Avro container files: every value as fastavro wrote it, or a refusal that names the cause."""

import json
import uuid

import pytest
from support import avro_files as avro
from support.avro_files import container, long, record, sized
from support.random_tables import assert_rows, expected_type, random_table, scalars
from support.stored import StoredFile

TYPES = scalars(without=avro.LACKS)
NODE = record("list.node", value="int", next=["null", "node"])


@pytest.mark.parametrize("seed", range(12))
def test_random_tables_keep_every_value(tmp_path, seed):
    table = random_table(seed, rows=120, types=TYPES)
    stored = StoredFile(tmp_path, avro.write_table(table, codec=avro.CODECS[seed % 6], sync_interval=4000))
    assert_rows(stored.rows(), table)
    assert stored.types() == {field.name: expected_type(field.type) for field in table.schema}


@pytest.mark.parametrize("slice_bytes", [7, 16, 61, 1000])
def test_slices_hold_each_row_once(tmp_path, slice_bytes):
    data = avro.write_records(record(n="long"), [{"n": n} for n in range(600)], sync_interval=30)
    stored = StoredFile(tmp_path, data)
    assert len(stored.rows()) == 600
    assert stored.text(slice_bytes) == stored.text()


def test_a_union_of_several_types_is_json(tmp_path):
    colour = {"type": "enum", "name": "colour", "symbols": ["red", "green"]}
    schema = record(mixed=["null", "long", "string", record("p", x="int")], whole=["int", "long"], word=colour)
    values = [None, 7, "7", {"x": 1}]
    stored = StoredFile(
        tmp_path, avro.write_records(schema, [{"mixed": v, "whole": 2**40, "word": "green"} for v in values])
    )
    assert [json.loads(line) for line in stored.lines()] == [[v, 2**40, "green"] for v in values]
    assert stored.types() == {"mixed": "json", "whole": "int64", "word": "string"}


def test_named_types_are_found_across_namespaces(tmp_path):
    schema = record("a.row", one=record("b.t", x="int"), two=record("t", y="string"), three="b.t", four="t")
    stored = StoredFile(tmp_path, container(schema, (1, (long(1) + sized("s")) * 2)))
    assert stored.lines() == ['[{"x":1},{"y":"s"},{"x":1},{"y":"s"}]']


def test_a_recursive_type_is_read_to_its_end(tmp_path):
    stored = StoredFile(tmp_path, container(NODE, (1, bytes([2, 2, 4, 2, 6, 0]))))
    assert stored.lines() == ['[1,{"value":2,"next":{"value":3,"next":null}}]']


def logical(stored_as, name, **more):
    fixed = isinstance(stored_as, int)
    stored = {"type": "fixed", "name": "f", "size": stored_as} if fixed else {"type": stored_as}
    return stored | {"logicalType": name} | more


@pytest.mark.parametrize(
    ("schema", "data", "kind", "value"),
    [
        (logical(16, "uuid"), uuid.UUID(int=255).bytes, "string", str(uuid.UUID(int=255))),
        (logical(12, "duration"), bytes(12), "binary", "\\x" + "00" * 12),
        (logical("long", "timestamp-micros", **{"adjust-to-utc": False}), long(-1), "timestamp", None),
        (logical("long", "some-day-perhaps"), long(5), "int64", 5),
        (logical("string", "date"), sized("today"), "string", "today"),
        (logical("bytes", "decimal", precision=2, scale=3), sized(b"\1"), "binary", "\\x01"),
        ({"type": "array", "items": "int"}, long(-2) + sized(b"\2\4") + b"\2\6\0", "json", [1, 2, 3]),
    ],
)
def test_a_type_that_is_no_record_is_one_column(tmp_path, schema, data, kind, value):
    stored = StoredFile(tmp_path, container(schema, (0, b""), (1, data)))
    assert stored.types() == {"value": kind}
    assert [json.loads(line) for line in stored.lines()] == [[value or "1969-12-31 23:59:59.999999"]]


def test_nested_fields_keep_their_iceberg_ids(tmp_path):
    def numbered(name, first, **fields):
        return record(name) | {
            "fields": [{"name": k, "type": v, "field-id": i} for i, (k, v) in enumerate(fields.items(), first)]
        }

    schema = numbered(
        "row",
        1,
        a=["null", {"type": "array", "element-id": 4, "items": numbered("point", 5, x="int")}],
        m={"type": "map", "key-id": 6, "value-id": 7, "values": "long"},
        p={"type": "array", "logicalType": "map", "items": numbered("pair", 8, key="int", value="long")},
    )
    wanted = {"a": 1, "a.element": 4, "a.element.x": 5, "m": 2, "m.key": 6, "m.value": 7}
    assert StoredFile(tmp_path, container(schema)).ids() == wanted | {"p": 3, "p.key": 8, "p.value": 9}


def test_each_big_decimal_has_its_own_scale(tmp_path):
    values = [(b"\xcf\xc7", 2), (b"\x07", -3), (b"\0", -3), (b"\x01", 40)]
    data = b"".join(sized(sized(digits) + long(scale)) for digits, scale in values)
    stored = StoredFile(tmp_path, container(logical("bytes", "big-decimal"), (4, data)))
    assert stored.rows() == [["-123.45"], ["7000"], ["0"], ["0." + "0" * 39 + "1"]]


@pytest.mark.parametrize(
    ("metadata", "day"),
    [
        ({}, "0000-12-30"),
        ({"org.apache.spark.version": "3.5.1"}, "0000-12-30"),
        ({"org.apache.spark.version": "2.4.8"}, "0001-01-01"),
        ({"org.apache.spark.version": "3.5.1", "org.apache.spark.legacyDateTime": ""}, "0001-01-01"),
    ],
)
def test_early_days_follow_the_calendar_that_spark_declares(tmp_path, metadata, day):
    schema = record(day=logical("int", "date"), at=logical("long", "timestamp-millis"))
    stored = StoredFile(tmp_path, container(schema, (1, long(-719164) + long(-719164 * 86400000)), metadata=metadata))
    assert stored.rows() == [[day, f"{day} 00:00:00+00:00"]]


def doubling_schema(levels):
    schema = record("t0", a="null")
    for level in range(1, levels):
        schema = record(f"t{level}", a=schema, b=f"t{level - 1}")
    return schema


def flip(data, offset):
    return data[:offset] + bytes([data[offset] ^ 1]) + data[offset:][1:]


GOOD = container("long", (2, b"\2\4"))
SNAPPY = avro.write_records("string", ["some text"], codec="snappy")
REFUSALS = {
    "cut short": GOOD[:-1],
    "Avro header: the file is cut short": GOOD[:20],
    "sync marker": flip(GOOD, -1),
    "checksum is wrong": flip(SNAPPY, -22),
    "1 bytes follow its last row": container("long", (1, b"\2\4")),
    "row 3, column value: a value is broken": container("long", (3, b"\2\4")),
    "past the end of its block": container("string", (1, long(2**40))),
    "negative": container("long", (-1, b"\2")),
    "codec 'lzma9'": container("long", metadata={"avro.codec": "lzma9"}),
    "'widget' is not a known type": container(record(a="widget")),
    "not among the 2 of its union": container(["null", "int"], (1, long(2))),
    "holds a NUL": container(record(a=record("inner", **{"a\0b": "int"})), (1, long(1))),
    "column c63: the row is larger": container(
        record(
            c0={"type": "enum", "name": "e", "symbols": ["x" * (2**20 + 1)]}, **{f"c{i}": "e" for i in range(1, 70)}
        ),
        (1, bytes(70)),
    ),
    "not valid UTF-8": container("string", (1, sized(b"\xff"))),
    "more digits than its type": container(logical("bytes", "decimal", precision=2), (1, sized(b"\x64"))),
    "outside the day": container(logical("int", "time-millis"), (1, long(-1))),
    "nested more than 256 deep": container(NODE, (1, b"\2\2" * 5000 + b"\2\0")),
    "claims 1099511627776 rows": container("null", (2**40, b"")),
    "larger than the limit": container({"type": "array", "items": "null"}, (1, long(2**60) + b"\0")),
    "unfold": container(doubling_schema(40)),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, cause):
    assert cause in StoredFile(tmp_path, REFUSALS[cause]).refusal()
