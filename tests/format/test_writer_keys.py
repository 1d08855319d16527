"""What pandas and Hive note in a footer or header, and without which their files would be misread."""

import datetime
import io
import struct

import pytest
from support.parquet_files import DATE, INT32, INT96, build, ints, leaf, pa, pq
from support.results import rows_of, table, types_of
from support.tools import module

pandas = module("pandas")
fastavro = module("fastavro")

EARLY_DAYS = [-719164, -141428, -141427, 19753]
AS_JULIAN = ["0001-01-01", "1582-10-04", "1582-10-15", "2024-01-31"]


def column(lake, name, *options):
    return [row[name] for row in rows_of(lake, *options)]


def frame(index):
    return pandas.DataFrame({"n": range(len(index))}, index=index)


@pytest.mark.parametrize("numbers", [range(1001, 6000), range(5, -9, -3), range(-(2**63), 2**63 - 1, 2**62)])
def test_a_named_range_index_is_a_column(lake, numbers):
    table(lake, {"a.parquet": frame(pandas.RangeIndex(numbers, name="id")).to_parquet(row_group_size=3000)})
    assert rows_of(lake) == [{"n": n, "id": number} for n, number in enumerate(numbers)]
    assert rows_of(lake, "--set", "select=id") == [{"id": number} for number in numbers]


def test_a_range_index_joins_a_stored_one(lake):
    indexes = {"a.parquet": pandas.RangeIndex(1, 3, name="id"), "b.parquet": pandas.Index([7, 4, 9], name="id")}
    table(lake, {key: frame(index).to_parquet() for key, index in indexes.items()})
    assert column(lake, "id") == [1, 2, 7, 4, 9]


def test_other_range_indexes_add_no_column(lake):
    filtered = io.BytesIO()
    pq.write_table(pa.table(frame(pandas.RangeIndex(4, name="id"))).slice(1), filtered)
    unnamed, twice = frame(pandas.RangeIndex(5, 7)), frame(pandas.RangeIndex(2, name="n"))
    table(lake, {"1.parquet": unnamed.to_parquet(), "2.parquet": twice.to_parquet(), "3.parquet": filtered.getvalue()})
    assert types_of(lake) == {"n": "int64"}
    assert "index id" in lake.cat("lake/t/report.txt")


def by_hive(element, rows, writer="parquet-mr version 1.13.1", **keys):
    properties = [{1: f"writer.{key.replace('_', '.')}", 2: value} for key, value in keys.items()]
    return {"000000_0": build(element, rows=rows, footer={5: properties, 6: writer}, root="hive_schema")}


def int96(*times, days=0):
    spans = [datetime.datetime.fromisoformat(time) - datetime.datetime(1970, 1, 1) for time in times]
    stored = b"".join(struct.pack("<qi", span.seconds * 10**9, span.days + days + 2440588) for span in spans)
    return leaf("at", INT96, stored, count=len(times))


@pytest.mark.parametrize(
    "keys, wanted",
    [
        ({"time_zone": "America/Los_Angeles"}, ["2024-01-31 13:05:00", "2024-07-31 14:05:00"]),
        ({"time_zone": "GMT+08:00"}, ["2024-02-01 05:05:00", "2024-08-01 05:05:00"]),
        ({"time_zone": "Z"}, ["2024-01-31 21:05:00", "2024-07-31 21:05:00"]),
        ({"time_zone": "Asia/Tokyo", "writer": "parquet-cpp-arrow"}, ["2024-01-31 21:05:00", "2024-07-31 21:05:00"]),
    ],
)
def test_hive_timestamps_are_what_its_clock_showed(lake, keys, wanted):
    table(lake, by_hive(int96("2024-01-31 21:05", "2024-07-31 21:05"), 2, **keys))
    assert column(lake, "at") == wanted


@pytest.mark.parametrize("legacy, stored", [("false", "07:52:58"), ("true", "08:00")])
def test_early_hive_timestamps_are_julian_and_follow_its_zone_rules(lake, legacy, stored):
    keys = {"time_zone": "America/Los_Angeles", "date_proleptic": "true", "zone_conversion_legacy": legacy}
    table(lake, by_hive(int96(f"0001-01-01 {stored}", days=-2), 1, **keys))
    assert column(lake, "at") == ["0001-01-01 00:00:00"]


@pytest.mark.parametrize(
    "writer, stored, wanted",
    [
        ("parquet-mr version 1.8.1 (build 4aba)", -719164, "0001-01-01"),
        ("parquet-mr version 1.6.0", -141427, "1582-10-15"),
        ("parquet-mr version 1.8.1 (build 4aba)", -719162, "0001-01-01"),
        ("parquet-mr version 1.10.0", -354285, "1000-01-01"),
    ],
)
def test_some_days_need_no_calendar(lake, writer, stored, wanted):
    table(lake, by_hive(leaf("day", INT32, ints(stored), fields={6: DATE}), 1, writer))
    assert column(lake, "day") == [wanted]


@pytest.mark.parametrize("writer", ["parquet-mr", "parquet-mr version 1.8.1", "parquet-mr version 1.13.1 (build db4)"])
def test_a_day_of_an_unknown_calendar_is_refused(lake, writer):
    table(lake, by_hive(leaf("at", INT32, ints(-354280), fields={6: DATE}, chunk={12: {2: ints(-354280)}}), 1, writer))
    assert "set calendar" in lake.refusal("lake/t/data.csv")
    assert "set calendar" in lake.refusal("lake/t/data.parquet")
    assert column(lake, "at", "--set", "calendar=julian") == ["1000-01-01"]
    assert column(lake, "at", "--set", "calendar=gregorian") == ["1000-01-06"]
    assert "set calendar" in table(lake, by_hive(int96("1000-01-01"), 1, writer)).refusal("lake/t/data.csv")


@pytest.mark.parametrize("days", [(-719164, -354280), (-719162, -354285)])
def test_a_column_that_starts_at_the_first_day_shows_its_calendar(lake, days):
    element = leaf("day", INT32, ints(*days), fields={6: DATE}, chunk={12: {2: ints(days[0])}}, count=2)
    assert column(table(lake, by_hive(element, 2)), "day") == ["0001-01-01", "1000-01-01"]


@pytest.mark.parametrize("library, wanted", [("1.8.3", "1000-01-01"), ("1.12.2", "1000-01-06")])
def test_spark_was_julian_before_it_named_its_version(lake, library, wanted):
    footer = {5: [{1: "org.apache.spark.sql.parquet.row.metadata", 2: "{}"}], 6: f"parquet-mr version {library}"}
    table(lake, {"a.parquet": build(leaf("day", INT32, ints(-354280), fields={6: DATE}), rows=1, footer=footer)})
    assert column(lake, "day") == [wanted]


def test_early_hive_s_timestamps_are_julian(lake):
    table(lake, by_hive(int96("0001-01-01", days=-2), 1, "parquet-mr version 1.8.1"))
    assert column(lake, "at") == ["0001-01-01 00:00:00"]


def test_an_unknown_zone_matters_only_to_timestamps(lake):
    table(lake, by_hive(leaf("n", INT32, ints(7)), 1, time_zone="Mars/Olympus"))
    assert column(lake, "n") == [7]
    table(lake, by_hive(int96("2024-01-31"), 1, time_zone="Mars/Olympus"))
    assert "Mars/Olympus" in lake.refusal("lake/t/data.csv")


@pytest.mark.parametrize(
    "proleptic, wanted", [("false", AS_JULIAN), ("true", ["0000-12-30", "1582-10-14", *AS_JULIAN[2:]])]
)
def test_hive_names_its_calendar(lake, proleptic, wanted):
    days = leaf("day", INT32, ints(*EARLY_DAYS), fields={6: DATE}, count=4)
    table(lake, by_hive(days, 4, time_zone="UTC", date_proleptic=proleptic))
    assert column(lake, "day") == wanted

    schema = {
        "type": "record",
        "name": "t",
        "fields": [{"name": "day", "type": {"type": "int", "logicalType": "date"}}],
    }
    avro = io.BytesIO()
    fastavro.writer(avro, schema, [{"day": day} for day in EARLY_DAYS], metadata={"writer.proleptic": proleptic})
    table(lake, {"000000_0": avro.getvalue()})
    assert column(lake, "day") == wanted
