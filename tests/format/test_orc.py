"""ORC files: every value as it was written, or a refusal that names the cause."""

import datetime
import itertools
import json
import random
import uuid
import zoneinfo

import pytest
from support import orc_files as orc
from support.avro_files import long
from support.orc_files import EPOCH, Column, bits, build, literals, signed, struct, unsigned
from support.random_tables import assert_rows, expected_type, pa, random_table, scalars
from support.stored import StoredFile

TYPES = scalars(without=orc.LACKS)


def mangled(field):
    """For a NULL struct within a struct, pyarrow writes stray values, and reads the later rows back shifted."""
    inner = [field.type.field(i) for i in range(field.type.num_fields)]
    structs = any(child.nullable and pa.types.is_struct(child.type) for child in inner)
    return (structs and pa.types.is_struct(field.type)) or any(map(mangled, inner))


def system_zone(name):
    """Python may bring its own database, which can differ before 1970."""
    with open(f"/usr/share/zoneinfo/{name}", "rb") as file:
        return zoneinfo.ZoneInfo.from_file(file)


@pytest.mark.parametrize("seed", range(20))
def test_random_tables_keep_every_value(tmp_path, seed):
    table = random_table(seed, rows=300 if seed < 4 else 100, types=TYPES)
    table = table.drop_columns([field.name for field in table.schema if mangled(field)])
    data = orc.write_table(
        table,
        compression=orc.CODECS[seed % 5],
        file_version=["0.11", "0.12"][seed % 2],
        dictionary_key_size_threshold=seed // 2 % 2,
        stripe_size=[2**26, 1][seed >= 4],
        batch_size=37,
    )
    stored = StoredFile(tmp_path, data)
    assert_rows(stored.rows(), table)
    assert stored.types() == {field.name: expected_type(field.type) for field in table.schema}
    assert stored.text(len(data) // 5) == stored.text()


@pytest.mark.parametrize("strategy", ["speed", "compression"])
def test_integers_of_every_width_and_run(tmp_path, strategy):
    rng, values = random.Random(1), []
    for width in range(1, 63):
        small = [rng.getrandbits(width) for _ in range(512)]
        spiked = [rng.getrandbits(62) if rng.random() < 0.01 else value - 2 ** (width - 1) for value in small]
        rising = list(itertools.accumulate(value >> 9 for value in small))
        values += small + spiked + rising + rising[::-1] + [-small[0]] * (3 + width % 8) + [small[1]] * 40
    data = orc.write_table(pa.table({"n": values}), compression_strategy=strategy)
    assert StoredFile(tmp_path, data).lines() == [f"[{value}]" for value in values]


@pytest.mark.parametrize("codec", ["uncompressed", "zstd"])
def test_long_values_among_nulls_stay_in_their_rows(tmp_path, codec):
    rng = random.Random(2)

    def text():
        return rng.choice([None, "short", rng.randbytes(rng.choice([10, 100_000])).hex()])

    table = pa.table({"n": range(150), "a": [text() for _ in range(150)], "b": [[text(), text()] for _ in range(150)]})
    assert_rows(StoredFile(tmp_path, orc.write_table(table, compression=codec)).rows(), table)


def values_of(tmp_path, column, rows, **options):
    return [json.loads(line)[0] for line in StoredFile(tmp_path, build(struct(c=column), rows, **options)).lines()]


def timestamps(*seconds, kind="timestamp"):
    return Column(kind, data=signed(*seconds), secondary=unsigned(*[0] * len(seconds)))


@pytest.mark.parametrize(
    ("written", "zone"),
    [
        ("America/Los_Angeles", "America/Los_Angeles"),
        ("Australia/Lord_Howe", "Australia/Lord_Howe"),
        ("Europe/Dublin", "Europe/Dublin"),
        ("CTT", "Asia/Shanghai"),
        ("GMT+08:00", "Etc/GMT-8"),
    ],
)
def test_a_timestamp_is_what_the_writers_clock_showed(tmp_path, written, zone):
    zone, rng = system_zone(zone), random.Random(3)
    epoch = int(datetime.datetime(2015, 1, 1, tzinfo=zone).timestamp())
    change = 1710064800  # to summer time in Los Angeles
    instants = [change - 1, change, -1, *(rng.randrange(-(2**31), rng.choice([2**32, 2**37])) for _ in range(120))]
    got = values_of(tmp_path, timestamps(*(at - epoch for at in instants)), len(instants), zone=written)
    assert got == [f"{datetime.datetime.fromtimestamp(at, zone):%Y-%m-%d %H:%M:%S}" for at in instants]


def test_an_instant_ignores_the_writers_zone(tmp_path):
    got = values_of(tmp_path, timestamps(86400 * 180, kind="instant"), 1, zone="America/New_York")
    assert got == ["2015-06-30 00:00:00+00:00"]


def test_fractions_before_1970_are_read_as_java_wrote_them(tmp_path):
    column = Column("timestamp", data=signed(-EPOCH - 1, -EPOCH - 2), secondary=unsigned(5 * 8 + 7, 5 * 8 + 4))
    assert values_of(tmp_path, column, 2) == ["1969-12-31 23:59:58.5", "1969-12-31 23:59:58.0005"]


@pytest.mark.parametrize(
    ("footer", "attributes", "day"),
    [
        ({}, {}, "0001-01-01"),
        ({11: 1}, {}, "0001-01-01"),
        ({11: 2}, {}, "0000-12-30"),
        ({9: 1}, {}, "0000-12-30"),
        ({11: 1}, {"iceberg.id": "1"}, "0000-12-30"),
    ],
)
def test_early_days_follow_the_writers_calendar(tmp_path, footer, attributes, day):
    column = Column("date", data=signed(-719164, -141427), attributes=attributes)
    assert values_of(tmp_path, column, 2, footer=footer) == [day, "1582-10-15"]


def test_a_day_of_an_unknown_calendar_is_refused(lake):
    days = struct(day=Column("date", data=signed(-354280)))
    lake.put({"t/a.orc": build(days, 1)})
    assert "set calendar" in lake.refusal("lake/t/data.csv")
    assert lake.cat("lake/t/data.csv", "--set", "calendar=gregorian") == "day\n1000-01-06\n"
    lake.put({"t/a.orc": build(days, 1, footer={5: orc.message({1: b"org.apache.spark.version", 2: b"2.4.8"})})})
    assert lake.cat("lake/t/data.csv") == "day\n1000-01-01\n"


def test_the_first_day_of_hive_is_kept_in_a_zone_that_had_local_time(tmp_path):
    got = values_of(tmp_path, timestamps(-719164 * 86400 - EPOCH), 1, zone="Asia/Shanghai")
    assert got == ["0001-01-01 00:00:00"]


def test_a_union_gives_the_value_of_its_variant(tmp_path):
    variants = Column("int", present=bits("10"), data=signed(42)), Column("string", data=b"42", length=unsigned(2))
    union = Column("union", *variants, present=bits("1101"), data=literals([b"\0", b"\1", b"\0"]))
    assert values_of(tmp_path, union, 4) == [42, "42", None, None]


def test_a_struct_has_values_only_where_its_parent_has(tmp_path):
    inner = struct(present=bits("101"), x=Column("int", present=bits("01"), data=signed(7)))
    got = values_of(tmp_path, struct(present=bits("1011"), inner=inner), 4)
    assert got == [{"inner": {"x": None}}, None, {"inner": None}, {"inner": {"x": 7}}]


def test_decimals_take_the_scale_of_their_column(tmp_path):
    column = Column("decimal", more={5: 9, 6: 2}, data=long(5) + long(-12300), secondary=signed(-1, 4))
    assert StoredFile(tmp_path, build(struct(c=column), 2)).lines() == ["[50.00]", "[-1.23]"]


def test_icebergs_times_and_uuids_are_known_by_their_attributes(tmp_path):
    root = struct(
        at=Column("long", data=signed(3_600_000_001), attributes={"iceberg.long-type": "TIME"}),
        id=Column("binary", data=bytes(range(16)), length=unsigned(16), attributes={"iceberg.binary-type": "UUID"}),
    )
    stored = StoredFile(tmp_path, build(root, 1))
    assert stored.rows() == [["01:00:00.000001", str(uuid.UUID(bytes=bytes(range(16))))]]
    assert stored.types() == {"at": "time", "id": "string"}


def test_a_null_root_is_a_row_of_nulls(tmp_path):
    root = struct(present=bits("10011"), n=Column("int", data=signed(1, 2, 3)))
    assert StoredFile(tmp_path, build(root, 5)).lines() == ["[1]", "[null]", "[null]", "[2]", "[3]"]


def test_a_root_that_is_no_struct_is_one_column(tmp_path):
    stored = StoredFile(tmp_path, build(Column("int", data=signed(7)), 1))
    assert (stored.lines(), stored.types()) == (["[7]"], {"value": "int64"})


def test_a_file_that_starts_with_long_plain_text_is_still_orc(tmp_path):
    text = "a,b\n" * 200
    assert values_of(tmp_path, Column("string", data=text.encode(), length=unsigned(len(text))), 1) == [text]


def test_brotli_chunks(tmp_path):
    def chunks(data):
        parts = [pa.compress(data[at : at + 64], "brotli", asbytes=True) for at in range(0, len(data), 64)]
        return b"".join((2 * len(part)).to_bytes(3, "little") + part for part in parts)

    texts = ["é" * 100, "", "abc" * 50]
    column = Column("string", data="".join(texts).encode(), length=unsigned(200, 0, 150))
    data = build(struct(c=column), 3, postscript={2: 6, 3: 64}, store=chunks)
    assert StoredFile(tmp_path, data).rows() == [[text] for text in texts]


def test_nested_fields_keep_their_iceberg_ids(tmp_path):
    def numbered(number, *arguments, **options):
        return Column(*arguments, attributes={"iceberg.id": str(number)}, **options)

    point = numbered(4, "struct", numbered(5, "int"), Column("int"), names=["x", "y"])
    root = struct(a=numbered(1, "list", point), m=numbered(2, "map", numbered(6, "string"), numbered(7, "long")))
    wanted = {"a": 1, "a.element": 4, "a.element.x": 5, "m": 2, "m.key": 6, "m.value": 7}
    assert StoredFile(tmp_path, build(root, 0)).ids() == wanted


def one(column=None, rows=1, **options):
    return build(struct(c=column or Column("int", data=signed(1))), rows, **options)


def nested_lists(depth):
    return Column("list", nested_lists(depth - 1)) if depth else Column("int")


ACID = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"]
REFUSALS = {
    "cut short": one()[:-9],
    "encrypted columns": one(footer={10: {3: {1: 1}}}),
    "Hive ACID": build(struct(**{name: Column("int", data=signed(0)) for name in ACID}), 1),
    "version 2.0": one(postscript={4: bytes([2, 0])}),
    "compression kind 9": one(postscript={2: 9}),
    "type kind 99": one(Column("int", more={1: 99})),
    "don't form a tree": one(Column("list", more={2: 0})),
    "nested more than 256 deep": one(nested_lists(260)),
    "counts 5 rows": one(footer={6: 5}),
    "outside the file": one(footer={3: {1: 3, 3: 2**40, 4: 1, 5: 1}}),
    "stripe 1, column c: a stream ends too soon": one(rows=2),
    "more values than rows": one(Column("int", data=signed(1, 2))),
    "not in the dictionary": one(Column("string", data=unsigned(1), length=unsigned(0), encoding={1: 1, 2: 1})),
    "dictionary has more than": one(Column("string", data=unsigned(0), encoding={1: 1, 2: 2**31})),
    "not in its union": one(Column("union", Column("int"), data=literals([b"\1"]))),
    "larger than the limit": one(Column("list", struct(), length=unsigned(2**40))),
    "not valid UTF-8": one(Column("string", data=b"\xff", length=unsigned(1))),
    "more digits than its type": one(Column("decimal", more={5: 9, 6: 2}, data=long(1234), secondary=signed(3))),
    "holds a NUL": one(struct(**{"a\0b": Column("int", data=signed(1))})),
    "time zone 'Mars/Olympus'": one(timestamps(0), zone="Mars/Olympus"),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, cause):
    assert cause in StoredFile(tmp_path, REFUSALS[cause]).refusal()
