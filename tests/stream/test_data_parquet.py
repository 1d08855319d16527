"""data.parquet, as pyarrow and DuckDB read it."""

import datetime
import io
import random
from decimal import Decimal

import pytest
from support import avro_files, orc_files, parquet_files
from support.parquet_files import pq, write_table
from support.random_tables import assert_rows, expected_type, pa, random_table, scalars
from support.results import downloads
from support.tools import module

duckdb = module("duckdb")


def data_parquet(lake, path="lake/t", *options):
    return lake.output("cat", *options, lake.source, f"{path}/data.parquet")


def read(data):
    return pq.read_table(io.BytesIO(data), page_checksum_verification=True, arrow_extensions_enabled=True)


def query(tmp_path, data, sql):
    (tmp_path / "data.parquet").write_bytes(data)
    return duckdb.connect().execute(sql.format(f"'{tmp_path}/data.parquet'"))


@pytest.mark.parametrize("seed", range(3))
def test_pyarrow_reads_every_type_and_value(lake, seed):
    table = random_table(seed)
    lake.put({f"t/{start:03}.parquet": write_table(table.slice(start, 67)) for start in (0, 67, 134)})
    written = read(data_parquet(lake))
    assert_rows(lake.cat("lake/t/data.jsonl"), written)
    assert_rows(lake.cat("lake/t/data.jsonl"), table)
    for source, kind in zip(table.schema.types, written.schema.types, strict=True):
        assert expected_type(source) == ("json" if kind == pa.json_() else expected_type(kind))


@pytest.mark.parametrize("name", ["parquet", "orc", "avro"])
def test_numbers_give_what_their_text_would(lake, name):
    files = {"parquet": parquet_files, "orc": orc_files, "avro": avro_files}[name]
    table = random_table(3, rows=700, types=scalars(without=["[ns", *getattr(files, "LACKS", ())]), nested=1)
    lake.put({f"t/a.{name}": files.write_table(table.append_column("n", pa.array(range(700))))})
    data, described = data_parquet(lake), lake.cat("lake/t/ddl/mysql.sql")
    assert_rows(lake.cat("lake/t/data.jsonl"), read(data))
    assert_rows(lake.cat("lake/t/where/n/100..399/data.jsonl"), read(data_parquet(lake, "lake/t/where/n/100..399")))
    as_text = read(data_parquet(lake, "lake/t", "--set", "column.n=string"))
    assert as_text["n"].to_pylist() == [str(n) for n in range(700)]

    elsewhere = ["--cache-dir", lake.scratch / "c", "--state-dir", lake.scratch / "s"]
    assert_rows(lake.cat("lake/t/data.jsonl", *elsewhere), read(data))
    assert lake.cat("lake/t/ddl/mysql.sql", *elsewhere) == described
    assert data_parquet(lake, "lake/t", *elsewhere) == data


def test_duckdb_reads_every_type_and_value(lake, tmp_path):
    table = random_table(5, types=scalars(without=["ns, tz", "time64[ns"]), nested=0)  # it cuts these itself
    lake.put({"t/a.parquet": write_table(table)})
    seen = query(tmp_path, data_parquet(lake), "FROM {}").to_arrow_table()
    assert_rows(lake.cat("lake/t/data.jsonl"), seen)
    assert list(map(expected_type, seen.schema.types)) == list(map(expected_type, table.schema.types))


def test_text_becomes_typed(lake, tmp_path):
    lake.put(
        {
            "t/day=2024-01-31/a.csv": "id,price,ok,at,name\n1,10.10,true,2024-01-31T13:05:00.25+08:00,007\n",
            "t/day=2024-02-01/a.csv": 'id,price,ok,at,name,ratio\n2,3,,,"",1e-3\n',
        }
    )
    data = data_parquet(lake)
    at = datetime.datetime(2024, 1, 31, 5, 5, 0, 250000, datetime.UTC)
    assert [list(row.values()) for row in read(data).to_pylist()] == [
        [1, Decimal("10.10"), True, at, "007", None, datetime.date(2024, 1, 31)],
        [2, Decimal("3.00"), None, None, "", 0.001, datetime.date(2024, 2, 1)],
    ]
    types = [row[1] for row in query(tmp_path, data, "DESCRIBE FROM {}").fetchall()]
    assert types == ["BIGINT", "DECIMAL(4,2)", "BOOLEAN", "TIMESTAMP WITH TIME ZONE", "VARCHAR", "DOUBLE", "DATE"]
    assert read(data_parquet(lake, "lake/t/day=2024-02-01")) == read(data).slice(1)


def test_nested_values_are_json(lake, tmp_path):
    lake.put({"t/a.json": '{"tags": {"a": [1, 2.50]}}\n{"tags": null}\n'})
    rows = query(tmp_path, data_parquet(lake), "SELECT typeof(tags), tags FROM {}").fetchall()
    assert rows == [("JSON", '{"a":[1,2.50]}'), ("JSON", None)]


def test_a_later_object_widens_earlier_segments(lake):
    lake.put({"t/a.csv": "n,at\n1.5,2024-01-31 00:00:00\n"})
    assert read(data_parquet(lake)).schema.types == [pa.decimal128(2, 1), pa.timestamp("us")]
    lake.put({"t/b.csv": "n,at\n12345678901.25,2024-01-31 00:00:00.000000001\n"})
    written = read(data_parquet(lake, "lake/t", "--ttl", "0"))
    assert written["n"].to_pylist() == [Decimal("1.50"), Decimal("12345678901.25")]
    assert [scalar.value for scalar in written["at"]] == [1706659200 * 10**9, 1706659200 * 10**9 + 1]


@pytest.mark.parametrize(
    ("usual", "late", "kind"),
    [
        ("1.5", "1234567.5", pa.decimal128(8, 1)),
        ("1.5", "12345678901.5", pa.decimal128(12, 1)),
        ("1.5", "1.25", pa.decimal128(3, 2)),
        ("00:00:01", "00:00:01.000000001", pa.time64("ns")),
        ("2", "x", pa.string()),
    ],
)
def test_a_late_value_that_no_sample_has_seen(lake, usual, late, kind):
    lake.put({f"t/{n}.csv": "v,w\n" + f"{usual},a\n" * 30_000 + f"{late},b\n" * (n == 1) for n in range(4)})
    written = read(data_parquet(lake))
    assert written["v"].type == kind
    texts = [usual] * 60_000 + [late] + [usual] * 60_000
    parse = Decimal if pa.types.is_decimal(kind) else str
    padded = [f"{text}.000000000"[:18] for text in texts] if kind == pa.time64("ns") else texts
    assert list(map(parse, written["v"].cast("string").to_pylist())) == list(map(parse, padded))


def test_objects_are_read_once_even_if_a_decimal_gains_digits(fake_lake):
    rows = "price,text\n" + f"1.5,{'x' * 100}\n" * 40_000
    fake_lake.put({"t/a.csv": rows, "t/b.csv": rows + "123456.5,y\n"})
    written = read(data_parquet(fake_lake, "lake/t", "--cache-size", "2M"))
    assert written["price"][-1].as_py() == Decimal("123456.5")
    assert fake_lake.server.bytes_sent < 1.5 * 2 * len(rows)


def test_a_table_without_rows(lake, tmp_path):
    lake.put({"t/a.parquet": write_table(pa.table({"n": pa.array([], pa.int64())}))})
    data = data_parquet(lake)
    assert read(data) == pa.table({"n": pa.array([], pa.int64())})
    assert query(tmp_path, data, "SELECT count(n) FROM {}").fetchall() == [(0,)]


def test_many_small_objects_through_a_mount(lake):
    lake.put({f"t/{i:03}.csv": "id,name\n" + f"{i},n{i}\n" * (i % 3) for i in range(300)})
    path = lake.mount() / "lake/t/data.parquet"
    wanted = [(i, f"n{i}") for i in range(300) for _ in range(i % 3)]
    assert path.read_bytes() == data_parquet(lake, "lake/t", "--cache-dir", lake.scratch / "other")
    assert [tuple(row.values()) for row in pq.read_table(path).to_pylist()] == wanted
    assert duckdb.connect().execute(f"FROM '{path}'").fetchall() == wanted


def test_a_large_object_gives_several_row_groups(lake):
    table = pa.table({"id": range(200000), "text": ["x" * 100, None, "y" * 300, ""] * 50000})
    lake.put({"t/a.parquet": write_table(table)})
    data = data_parquet(lake)
    metadata = pq.read_metadata(io.BytesIO(data))
    assert read(data) == table and len(data) < table.nbytes / 10
    assert metadata.num_row_groups == 2 and metadata.row_group(0).total_byte_size < 17 * 2**20
    lake.put({"t/a.parquet": write_table(table, row_group_size=777)})
    assert data_parquet(lake, "lake/t", "--ttl", "0") == data


def repeating_columns(rows):
    """Distinct counts around each width of a code and the dictionary's limits, early in a chunk and late."""
    chance = random.Random(3)
    draws = {f"of_{n}": [chance.randrange(n) for _ in range(rows)] for n in (1, 2, 3, 256, 257, 4096, 4097)}
    draws["late"] = [n % 5 if n < rows - 5000 else n for n in range(rows)]
    draws["rare"] = [7 if n == rows - 9 else None for n in range(rows)]
    draws["gaps"] = [chance.choice([None, 0, 1]) for _ in range(rows)]
    return draws


SPELLINGS = {
    "int64": lambda n: (n - 2) * 2**40,
    "date32": lambda n: n - 2,
    "string": lambda n: "\0" * n if n < 3 else f"{'é' * (n % 20)}{n}{'-' * (n % 3)}",
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_values_that_repeat_are_coded_by_a_dictionary(lake, tmp_path, kind):
    columns = repeating_columns(120_000 if kind == "date32" else 70_000)
    table = pa.table(
        {
            name: pa.array([None if n is None else SPELLINGS[kind](n) for n in draws], kind)
            for name, draws in columns.items()
        }
    )
    lake.put({"t/a.parquet": write_table(table)})
    data = data_parquet(lake)
    assert read(data) == table and query(tmp_path, data, "FROM {}").to_arrow_table() == table
    group = pq.read_metadata(io.BytesIO(data)).row_group(0)
    chunks = {name: group.column(i) for i, name in enumerate(columns)}
    assert {name for name, chunk in chunks.items() if not chunk.has_dictionary_page} - {"of_4097"} == {"rare"}
    for name, chunk in chunks.items():
        present = table[name].slice(0, group.num_rows).drop_null().to_pylist()
        assert not present or (chunk.statistics.min, chunk.statistics.max) == (min(present), max(present))
    lake.put({"t/a.parquet": write_table(table, use_dictionary=False, row_group_size=999)})
    assert data_parquet(lake, "lake/t", "--ttl", "0") == data
    lake.put({"u/a.parquet": data})
    assert data_parquet(lake, "lake/u") == data


@pytest.mark.parametrize("name", ["parquet", "orc"])
def test_a_place_in_one_dictionary_says_nothing_of_the_next(lake, name):
    chance, rows = random.Random(4), 60_000
    words = ["a", "b,c", "", " d", None, "e" * 40]
    table = pa.table(
        {
            "n": range(rows),
            "filler": ["x" * 60] * rows,  # too much to be staged, which would drop the places
            "few": [chance.choice(words) for _ in range(rows)],
            "moving": [f"{chance.randrange(9) + n // 300:03}" for n in range(rows)],
        }
    )
    if name == "parquet":
        data = write_table(table, row_group_size=700)
    else:
        data = orc_files.write_table(table, stripe_size=1, batch_size=700, dictionary_key_size_threshold=1.0)
    lake.put({f"t/a.{name}": data})
    assert read(data_parquet(lake)) == table
    assert read(data_parquet(lake, "lake/t/where/n/650..50000")) == table.slice(650, 49351)


def test_typed_values_keep_their_worth_when_a_column_widens(lake):
    rows, day = 70_000, datetime.date(1960, 1, 1)  # too many to be staged
    numbers = [None if n % 7 == 0 else n % 1000 - 500 for n in range(rows)]
    days = [None if n is None else day + datetime.timedelta(n) for n in numbers]
    kinds = {
        "a": ["int32", pa.decimal128(5, 1), pa.timestamp("ms"), "date32"],
        "b": [pa.decimal128(12, 2), pa.decimal128(9, 3), pa.timestamp("us"), pa.timestamp("us")],
    }
    tables = [
        pa.table(
            {
                "count": pa.array(numbers, count),
                "price": pa.array(numbers, price),
                "at": pa.array(numbers, at),
                "day": pa.array(days).cast(when),
                "filler": ["x" * 40] * rows,
            }
        )
        for count, price, at, when in kinds.values()
    ]
    lake.put({f"t/{n}.parquet": write_table(t, store_decimal_as_integer=True) for n, t in enumerate(tables)})
    whole = pa.concat_tables(table.cast(tables[1].schema) for table in tables)
    assert read(data_parquet(lake)).cast(whole.schema) == whole
    chosen = whole.filter([n is not None and n >= 0 for n in numbers] * 2)
    assert read(data_parquet(lake, "lake/t/where/count/0..")).cast(whole.schema) == chosen


def test_statistics_bound_the_values(lake):
    lake.put({"t/a.parquet": write_table(random_table(7, rows=12, types=scalars(without=["[ns"]), nested=0))})
    data = data_parquet(lake)
    group, bounded = pq.read_metadata(io.BytesIO(data)).row_group(0), 0
    for i, column in enumerate(read(data).columns):
        statistics, present = group.column(i).statistics, column.drop_null().to_pylist()
        assert statistics.null_count == column.null_count
        if statistics.has_min_max:
            assert (statistics.min, statistics.max) == (min(present), max(present))
            assert all(value == value for value in present)
            bounded += 1
    assert bounded > 20


def test_int96_in_the_year_9999_is_written_in_microseconds(lake):
    times = [datetime.datetime(9999, 12, 31), datetime.datetime(2024, 1, 31, 0, 0, 0, 1)]
    lake.put({"t/a.parquet": write_table(pa.table({"until": times}), use_deprecated_int96_timestamps=True)})
    assert read(data_parquet(lake, "lake/t"))["until"].to_pylist() == times


def test_a_value_that_does_not_fit_is_refused(lake):
    text = "9999-12-31 00:00:00\n2024-01-31 00:00:00.000000001\n"
    lake.put({"t/a.csv": f"until\n{text}"})
    message = lake.refusal("lake/t/data.parquet")
    assert "column until" in message and "9999-12-31" in message and "nanoseconds" in message
    written = read(data_parquet(lake, "lake/t", "--set", "column.until=string"))
    assert written["until"].to_pylist() == text.splitlines()


def padded_rows(number, count):
    return "id,text\n" + "".join(f"{number * 10_000 + n},{n:x>500}\n" for n in range(count))


def row_groups(data):
    metadata = pq.read_metadata(io.BytesIO(data))
    return [metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)]


def test_small_objects_share_row_groups_around_a_large_one(lake):
    counts = [3, 0, 1, 4100, 4200, 2, 7]  # the fourth is just small enough to share one
    lake.put({f"t/{number}.csv": padded_rows(number, count) for number, count in enumerate(counts)})
    data = data_parquet(lake)
    assert row_groups(data) == [4104, 4200, 9]
    assert read(data)["id"].to_pylist() == [k * 10_000 + n for k, count in enumerate(counts) for n in range(count)]


def test_the_rows_of_a_large_object_share_no_group(lake):
    counts = [3, 2, 8300, 8200, 7]  # the third is just over 4 MiB
    lake.put({f"t/{number}.csv": padded_rows(number, count) for number, count in enumerate(counts)})
    assert row_groups(data_parquet(lake, "lake/t/select/id")) == [5, 8300, 8207]


def test_a_new_object_is_the_only_download(fake_lake):
    fake_lake.put({f"t/{number}.csv": padded_rows(number, 5) for number in range(1, 9)})
    assert row_groups(data_parquet(fake_lake)) == [40]
    fake_lake.put({"t/0.csv": padded_rows(0, 3)})
    fake_lake.server.reset()
    assert row_groups(data_parquet(fake_lake)) == [43] and downloads(fake_lake.server) == ["0.csv"]


def test_a_new_object_moves_few_row_groups(lake):
    lake.put({f"t/{number:03}.csv": padded_rows(number, 500) for number in range(1, 160)})
    before = row_groups(data_parquet(lake))
    assert 4 <= len(before) <= 13
    lake.put({"t/000.csv": padded_rows(0, 300)})
    data = data_parquet(lake)
    assert row_groups(data)[2:] == before[2:] and read(data).num_rows == 159 * 500 + 300
    assert data == data_parquet(lake, "lake/t", "--cache-dir", lake.scratch / "small", "--cache-size", "30K")
