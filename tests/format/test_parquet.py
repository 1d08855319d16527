"""Parquet files: every value as it was written, or a refusal that names the cause."""

import json
import math
import struct
import uuid

import pytest
from support import parquet_files as parquet
from support.parquet_files import (
    BYTES,
    FIXED,
    INT32,
    INT64,
    INT96,
    LIST,
    OPTIONAL,
    REPEATED,
    build,
    group,
    ints,
    leaf,
    pq,
    strings,
    variant,
    write_table,
)
from support.random_tables import assert_rows, expected_type, pa, parse_json, random_table
from support.stored import StoredFile
from support.tools import module

SMALL_PAGES = {"data_page_size": 100, "write_batch_size": 23}


def values(tmp_path, data):
    """Of the first column."""
    return [json.loads(line)[0] for line in StoredFile(tmp_path, data).lines()]


@pytest.mark.parametrize("seed", range(18))
def test_random_tables_keep_every_value(tmp_path, seed):
    table = random_table(seed, rows=600 if seed % 7 == 0 else 100)
    data = write_table(
        table,
        turn=[None, 0, 1][seed % 3],
        compression=parquet.CODECS[seed // 3],
        data_page_version=["1.0", "2.0"][seed % 2],
        store_decimal_as_integer=seed % 4 < 2,
        write_page_checksum=seed % 5 == 0,
        use_dictionary=seed != 6,
        dictionary_pagesize_limit=[10**6, 200][seed // 6 % 2],
        row_group_size=[10**6, 40][seed % 7 > 3],
        **(SMALL_PAGES if seed % 7 else {}),
    )
    stored = StoredFile(tmp_path, data)
    assert_rows(stored.rows(), table)
    assert stored.types() == {field.name: expected_type(field.type) for field in table.schema}
    assert stored.text(len(data) // 5) == stored.text()


@pytest.mark.parametrize("version", ["V1", "V2"])
def test_files_by_duckdb(tmp_path, version):
    table, path = random_table(1, rows=2500, types=[pa.int64(), pa.string(), pa.float32()], nested=2), tmp_path / "a"
    database = module("duckdb").connect()
    database.register("source", table)
    database.execute(f"COPY source TO '{path}' (FORMAT parquet, PARQUET_VERSION {version})")
    assert_rows(StoredFile(tmp_path, path.read_bytes()).rows(), table)


def test_dictionaries_too_large_to_format_at_once(tmp_path):
    numbers = [i * 7919 % 20011 for i in range(22000)]
    columns = {
        "n": numbers,
        "fixed": pa.array([b"%5d" % n for n in numbers], pa.binary(5)),
        "bytes": [b"%d" % n for n in numbers],
    }
    table = pa.table(columns | {f"empty{i}": pa.nulls(len(numbers)) for i in range(30)})
    rows = [json.loads(line)[:3] for line in StoredFile(tmp_path, write_table(table)).lines()]
    assert rows == [[n, "\\x" + (b"%5d" % n).hex(), "\\x" + (b"%d" % n).hex()] for n in numbers]


def test_uuid_json_and_null_types(tmp_path):
    some = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
    table = pa.table(
        {
            "id": pa.array([some.bytes], pa.uuid()),
            "document": pa.array(['{ "a" : [1.50, "\\u00e9", NaN] }'], pa.json_()),
            "nothing": pa.nulls(1),
        }
    )
    stored = StoredFile(tmp_path, write_table(table))
    assert stored.lines() == [f'["{some}",{{"a":[1.50,"é","NaN"]}},null]']
    assert stored.types() == {"id": "string", "document": "json", "nothing": "none"}


@pytest.mark.parametrize(
    "physical, data, fields, wanted",
    [
        (FIXED, ints(14, 3, 500), {2: 12, 6: 21}, "P14M3DT0.5S"),
        (FIXED, ints(0, 0, 10000), {2: 12, 6: 21, 10: {11: {}}}, "P0M0DT10S"),
        (INT32, ints(-1), {6: 13}, 2**32 - 1),
        (INT32, ints(1500), {6: 7}, "00:00:01.5"),
        (INT64, ints(1500, 0), {6: 9}, "1970-01-01 00:00:01.5+00:00"),
        (BYTES, strings(b"red"), {6: parquet.ENUM}, "red"),
        (BYTES, strings(b"\xff\x00"), {6: parquet.DECIMAL, 7: 2, 8: 5}, -2.56),
        (BYTES, strings(b"\x01\x02"), {10: {2555: {}}}, "\\x0102"),
    ],
)
def test_older_and_newer_annotations(tmp_path, physical, data, fields, wanted):
    assert values(tmp_path, build(leaf("a", physical, data, fields=fields))) == [wanted]


def test_int96_keeps_nanoseconds_and_far_years(tmp_path):
    table = pa.table({"at": pa.array([-1, 1704141296123456789], pa.timestamp("ns"))})
    data = write_table(table, use_deprecated_int96_timestamps=True)
    assert values(tmp_path, data) == ["1969-12-31 23:59:59.999999999", "2024-01-01 20:34:56.123456789"]

    days, micros = divmod(2**64 - 9089380393200000000 - 2440588 * 86400 * 10**6, 86400 * 10**6)
    far = struct.pack("<qiqi", 0, 5373484, -1000 * micros, -days)  # the second overflowed in Spark
    data = build(leaf("at", INT96, far, count=2), rows=2, footer=parquet.spark("3.4.3"))
    assert values(tmp_path, data) == ["9999-12-31 00:00:00", "290000-12-30 23:00:00"]


@pytest.mark.parametrize("footer", [parquet.spark("2.4.8"), parquet.spark("3.5.0", "legacyDateTime", "legacyINT96")])
def test_old_spark_dates_are_julian(tmp_path, footer):
    days = [-719164, -682947, -682945, -141428, -141427]
    wanted = ["0001-01-01", "0100-02-28", "0100-03-01", "1582-10-04", "1582-10-15"]
    dates = leaf("day", INT32, ints(*days), fields={6: parquet.DATE}, count=5)
    times = leaf("at", INT96, b"".join(ints(0, 0, day + 2440588) for day in days), count=5)
    rows = StoredFile(tmp_path, build(dates, times, rows=5, footer=footer)).rows()
    assert rows == [[day, f"{day} 00:00:00"] for day in wanted]
    assert values(tmp_path, build(dates, rows=5, footer=parquet.spark("3.5.0")))[0] == "0000-12-30"


def pair(name, repetition=parquet.REQUIRED, depth=1):
    """Two values in one list."""
    return leaf(name, INT32, ints(1, 2), repetition, definitions=[depth] * 2, repetitions=[0, depth])


def wrapped(name, *children, converted=LIST, inner=None):
    return group("a", group(name, *children, repetition=REPEATED, converted=inner), converted=converted)


@pytest.mark.parametrize(
    "column, wanted",
    [
        (pair("a", REPEATED), [1, 2]),
        (group("a", pair("x"), repetition=REPEATED), [{"x": 1}, {"x": 2}]),
        (group("a", pair("x", REPEATED), converted=LIST), [1, 2]),
        (wrapped("item", pair("x"), pair("y")), [{"x": 1, "y": 1}, {"x": 2, "y": 2}]),
        (wrapped("item", pair("x", REPEATED, 2), inner=LIST), [[1, 2]]),
        (wrapped("array", pair("x")), [{"x": 1}, {"x": 2}]),
        (wrapped("a_tuple", pair("x")), [{"x": 1}, {"x": 2}]),
        (wrapped("bag", pair("x")), [1, 2]),
        (wrapped("map", pair("k"), pair("v"), converted=parquet.MAP_KEY_VALUE), {"1": 1, "2": 2}),
        (wrapped("map", pair("k"), converted=parquet.MAP, inner=parquet.MAP_KEY_VALUE), {"1": None, "2": None}),
        (wrapped("map", group("k", pair("x")), pair("v"), converted=parquet.MAP), {'{"x":1}': 1, '{"x":2}': 2}),
    ],
)
def test_legacy_lists_and_maps(tmp_path, column, wanted):
    assert values(tmp_path, build(column)) == [wanted]


def test_bit_packed_levels(tmp_path):
    column = leaf("a", INT32, b"\xa0" + ints(5, 6), OPTIONAL, count=4, level_encoding=4)
    assert values(tmp_path, build(column, rows=4)) == [5, None, 6, None]


def lz4(data, framing="lz4_raw"):
    return pa.compress(data, framing, asbytes=True)


def lzo(data):
    return bytes([17 + len(data)]) + data + b"\x11\0\0"


def hadoop(compress):
    def frame(data):
        chunks = [compress(data[:6]), compress(data[6:])]
        return struct.pack(">I", len(data)) + b"".join(struct.pack(">I", len(chunk)) + chunk for chunk in chunks)

    return frame


@pytest.mark.parametrize(
    "codec, compress", [(5, lz4), (5, lambda data: lz4(data, "lz4")), (5, hadoop(lz4)), (3, lzo), (3, hadoop(lzo))]
)
def test_lz4_and_lzo_framings(tmp_path, codec, compress):
    column = leaf("a", INT32, ints(1, 2, 3), count=3, chunk={4: codec}, compress=compress)
    assert values(tmp_path, build(column, rows=3)) == [1, 2, 3]


def test_alp(tmp_path):
    doubles = parquet.alp("d", 4, 3, 3335, [11665, 0, 21665, 0] * 3, {1: math.nan, 9: 1 / 3})
    floats = parquet.alp("f", 1, 0, -5, [0, 20, 0, 5] * 3, {10: math.inf})
    columns = [leaf(str(kind), kind, data, count=12, encoding=10) for kind, data in [(5, doubles), (4, floats)]]
    lines = StoredFile(tmp_path, build(*columns, rows=12)).lines()
    assert lines[:4] == ["[1500,-0.5]", '["NaN",1.5]', "[2500,-0.5]", "[333.5,0]"]
    assert lines[8:] == ["[1500,-0.5]", "[0.3333333333333333,1.5]", '[2500,"Infinity"]', "[333.5,0]"]


@pytest.mark.parametrize("shredding", ["", ", SHREDDING {'v': 'STRUCT(a INTEGER, b VARCHAR[])'}"])
def test_variants_are_json(tmp_path, shredding):
    cases = {
        "{'a': 1, 'b': ['x', NULL], 'c': {'d': true}}": '{"a":1,"b":["x",null],"c":{"d":true}}',
        "{'a': 'not a number'}": '{"a":"not a number"}',
        "[-1.50, 12345678901234567890123.45]": "[-1.50,12345678901234567890123.45]",
        "{'d': DATE '2024-01-31', 't': TIMESTAMP_NS '2024-01-31 01:02:03.000000004', 'x': '\\x00'::BLOB}": (
            '{"d":"2024-01-31","t":"2024-01-31 01:02:03.000000004","x":"\\\\x00"}'
        ),
        "repeat('é', 70)": f'"{"é" * 70}"',
        "0.25::DOUBLE": "0.25",
        "NULL": "null",
    }
    rows, path = ", ".join(f"(({value})::VARIANT)" for value in cases), tmp_path / "a"
    module("duckdb").execute(f"COPY (FROM (VALUES {rows}) t(v)) TO '{path}' (FORMAT parquet{shredding})")
    stored = StoredFile(tmp_path, path.read_bytes())
    assert stored.rows() == [[parse_json(text)] for text in cases.values()]
    assert stored.types() == {"v": "json"}


def one(**options):
    return leaf("a", INT32, ints(1), **options)


def nest(depth):
    return group("g", nest(depth - 1)) if depth else one()


REFUSALS = {
    "cut short or unfinished": build(one())[:-5],
    "longer than the file": build(one())[:-8] + ints(10**6) + b"PAR1",
    "file is encrypted": b"PARE" + build(one())[4:-4] + b"PARE",
    "is encrypted": build(one(), footer={8: {1: {}}}),
    "columns lie in other files": build(one(), chunk={1: "part-0.parquet"}),
    "not the sum of its row groups": build(one(), footer={3: 2}),
    "lies outside the file": build(one(chunk={7: 1000})),
    "column a: unknown compression codec 99": build(one(chunk={4: 99})),
    "column a: unknown encoding 99": build(one(encoding=99)),
    "column a: unknown page type 9": build(one(header={1: 9})),
    "column a: unknown physical type 9": build(one(fields={1: 9})),
    "column a: unknown time unit 4": build(one(fields={10: {7: {1: True, 2: {4: {}}}}})),
    "can't be stored in physical type": build(one(fields={6: parquet.UTF8})),
    "checksum is wrong": build(one(header={4: 1234})),
    "snappy data is corrupt": build(one(chunk={4: 1})),
    "the size that its header gives": build(one(header={2: 5})),
    "a page has 1073741824 bytes, past the limit": build(one(header={2: 2**30})),
    "PLAIN values are corrupt or cut short": build(one(count=2), rows=2),
    "RLE_DICTIONARY values are corrupt": build(
        leaf("a", INT32, b"\1\2\1", encoding=8, before=parquet.dictionary(ints(7), 1))
    ),
    "too short for its entries": build(one(before=parquet.dictionary(ints(7), 2**30))),
    "more values than the row group has rows": build(leaf("a", INT32, ints(1, 2), count=2)),
    "column a.item.y: its levels are corrupt": build(
        wrapped("item", pair("x"), leaf("y", INT32, ints(1, 2), definitions=[1, 1], repetitions=[0, 0]))
    ),
    "a map has a NULL key": build(wrapped("map", pair("k", OPTIONAL), converted=parquet.MAP)),
    "the string 'caf\\xe9' is not valid UTF-8": build(leaf("a", BYTES, strings(b"caf\xe9"), fields={6: 0})),
    "a value is not JSON": build(leaf("a", BYTES, strings(b"{1}"), fields={6: 19})),
    "more digits than its type, decimal(2,1)": build(leaf("a", INT32, ints(100), fields={6: 5, 7: 1, 8: 2})),
    "lies outside the day": build(leaf("a", INT32, ints(-1), fields={6: 7})),
    "nested deeper than the limit": build(nest(300)),
    "unknown variant type 63": build(variant(b"\xfc")),
    "a variant is corrupt": build(variant(b"\x02\x01\x05\x00\x01\x00")),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_files_are_refused_by_name(tmp_path, cause):
    assert cause in StoredFile(tmp_path, REFUSALS[cause]).refusal()


def test_a_flipped_bit_fails_the_checksum(tmp_path):
    table = pa.table({"n": range(1000)})
    data = bytearray(write_table(table, compression="none", use_dictionary=False, write_page_checksum=True))
    data[500] ^= 1
    assert "row group 1, column n: a page's checksum is wrong" in StoredFile(tmp_path, data).refusal()


def test_empty_files_and_row_groups(tmp_path):
    table, path = pa.table({"n": [1, 2]}), tmp_path / "a"
    assert StoredFile(tmp_path, write_table(table.slice(0, 0))).text() == '{"fields":[["n","int64"]]}\n'
    with pq.ParquetWriter(path, table.schema) as writer:
        for part in (table.slice(0, 0), table, table.slice(0, 0), table):
            writer.write_table(part)
    assert values(tmp_path, path.read_bytes()) == [1, 2, 1, 2]
