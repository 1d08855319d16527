"""Input that swells is refused, or read, within --memory, however much of it is read at once."""

import gzip
import io
import json
import lzma
import re
import subprocess

import pytest
from support.mounts import daemon_of, process_file
from support.results import table
from support.samples import parquet
from support.tools import is_sanitized, module

MIB = 1 << 20
OBJECTS = 12


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def swelling(start, filler, mebibytes, end=b""):
    return gzip.compress(start) + gzip.compress(filler * MIB) * mebibytes + gzip.compress(end)


def read_at_once(lake, paths):
    """The mount, and the size of each file or None. Checks the daemon's peak memory."""
    mount = lake.mount("--memory", "128M", "--layout", "tables")
    readers = [subprocess.Popen(["wc", "-c", mount / "lake" / path], stdout=subprocess.PIPE) for path in paths]
    outputs = [reader.communicate()[0] for reader in readers]
    peak = int(re.search(r"VmHWM:\s*(\d+)", process_file(daemon_of(mount), "status"))[1]) * 1024
    assert is_sanitized() or peak <= 1.25 * 128 * MIB
    return mount, [
        None if reader.returncode else int(out.split()[0]) for reader, out in zip(readers, outputs, strict=True)
    ]


@pytest.mark.parametrize(
    "start", [slow(b"id,s\n1,"), b'id,s\n1,a\n2,"', slow(b'{"s":"')], ids=["bomb", "quote", "json"]
)
def test_endless_records_are_refused(fake_lake, start):
    table(fake_lake, {f"p={n}/a.gz": swelling(start, b"x", 1000) for n in range(OBJECTS)})
    mount, sizes = read_at_once(fake_lake, ["t/data.csv"])
    assert sizes == [None]
    assert "longer than the limit" in (mount / "lake/t/report.txt").read_text()


@pytest.mark.parametrize(("start", "end"), [slow(b"id,s\n1,", b"\n"), (b'{"id":1,"s":"', b'"}\n')], ids=["csv", "json"])
def test_huge_records_are_read(fake_lake, start, end):
    fake_lake.put({f"{name}/{n}.gz": swelling(start, b"x", 15, end) for name in "tu" for n in range(4)})
    _, sizes = read_at_once(fake_lake, ["t/data.csv", "u/data.tsv", "t/data.jsonl", "u/data.parquet", "t/preview.txt"])
    assert sizes[:3] == [5 + 4 * (15 * MIB + 3), 4 * (15 * MIB + 3), 4 * (15 * MIB + 16)]
    assert all(sizes)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_more_columns_than_memory_holds_are_refused(lake, name):
    def put(table, columns, name=name):
        row = {f"c{n}": n for n in columns}
        text = f"{','.join(row)}\n{','.join(map(str, columns))}\n" if name.endswith("csv") else json.dumps(row)
        lake.put({f"{table}/{name}": text})

    put("fits", range(2048)), put("wide", range(2049)), put("both", range(1900))
    put("both", range(100, 2049), f"b{name}")
    size, peak = lake.measure("lake/fits/data.csv", "--memory=16M", "--layout=tables")
    assert size and (is_sanitized() or peak < (16 + 16) * MIB)
    for path in "lake/wide/data.csv", "lake/both/data.csv":
        assert "2049 columns, and --memory holds 2048" in lake.refusal(path, "--memory=16M", "--layout=tables")
        assert lake.cat(path, "--memory=17M", "--layout=tables").split("\n")[0].count(",") == 2048


def test_the_dictionaries_of_a_wide_parquet_file_end_together(lake):
    """Each of these would pay, and all would take 25 MB. The column of few values keeps its own."""
    pa, pq = module("pyarrow"), module("pyarrow.parquet")
    thrice = pa.array([n // 3 for n in range(4500)])
    rows = pa.table({"few": [7] * 4500} | {f"c{n}": thrice for n in range(300)})
    lake.put({"t/a.parquet": parquet(rows)})
    file = pq.ParquetFile(io.BytesIO(lake.output("cat", lake.source, "lake/t/data.parquet")))
    assert file.read().equals(rows) and file.metadata.num_row_groups == 1
    assert [file.metadata.row_group(0).column(n).has_dictionary_page for n in (0, 1, 300)] == [True, False, False]


@pytest.mark.long
def test_previews_of_huge_records(fake_lake):
    fake_lake.put({f"t{name}/a.gz": swelling(b"id,s\n1,", b"x", 15, b"\n") for name in "abcdefghijkl"})
    assert all(read_at_once(fake_lake, [f"t{name}/preview.txt" for name in "abcdefghijkl"])[1])


@pytest.mark.long
def test_archives_with_large_dictionaries(fake_lake):
    text = b"id,s\n" + (b"1," + b"x" * 1021 + b"\n") * 16384
    packed = lzma.compress(text, filters=[{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 16 * MIB}])
    table(fake_lake, {f"{n}.xz": packed for n in range(OBJECTS)})
    assert read_at_once(fake_lake, ["t/data.tsv"])[1] == [OBJECTS * 16 * MIB]


@pytest.mark.parametrize("kind", ["parquet", slow("avro")])
def test_small_objects_with_huge_blocks(fake_lake, kind):
    out, rows = io.BytesIO(), [{"s": "x" * (MIB - 1)}] * 24
    if kind == "avro":
        schema = {"type": "record", "name": "r", "fields": [{"name": "s", "type": "string"}]}
        module("fastavro").writer(out, schema, rows, codec="deflate", sync_interval=30 * MIB)
    else:
        rows = module("pyarrow").Table.from_pylist(rows)
        module("pyarrow.parquet").write_table(rows, out, compression="zstd", use_dictionary=False)
    table(fake_lake, {f"{n}.{kind}": out.getvalue() for n in range(8)})
    assert read_at_once(fake_lake, ["t/data.tsv"])[1] == [8 * 24 * MIB]
