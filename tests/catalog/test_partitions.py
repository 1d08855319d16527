"""From keys to partitions and rows: odd names, filters, times, logs and table formats."""

import csv
import io
import json
import os

import pytest
from support.tools import module

ONE, TWO, PETS = "id,name\n1,ann\n", "id,name\n2,bo\n", "pet,legs\ncat,4\n"


def settings(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def partitions(lake, path, *options):
    return [name for name in lake.ls(path, *options) if "=" in name]


def column(text, name="id"):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


def numbered(directories):
    return {f"t/{directory}/f.csv": f"id\n{number}\n" for number, directory in enumerate(directories)}


def ids_by_partition(table):
    return {
        name: sorted(map(int, column((table / name / "data.csv").read_text())))
        for name in os.listdir(table)
        if "=" in name
    }


def test_odd_keys_lose_no_rows(fake_lake):
    long = "k=" + "é" * 200
    odd = ["k=a b", "k=a%20b", "k=a+b", "k=100%", "/k=1", "./k=1", "k=1/", "k=%31", "k=", "..", "data.csv"]
    fake_lake.put(numbered([*odd, long + "1", long + "2", "k=%FF", "k=a\nb", "x" * 300 + "=1"]))
    fake_lake.put({"t/k=a b": "id\n99\n", "t/k=a+b/": ""})
    table = fake_lake.mount("--layout", "tables") / "lake/t"
    assert sorted(map(int, column((table / "data.csv").read_text()))) == [*range(16), 99]
    found = ids_by_partition(table)
    assert sorted(sum(found.values(), [])) == list(range(16))
    assert (found["k=a b"], found["k=1"], found["partition_0=.."]) == ([0, 1], [4, 5, 6, 7], [9])
    assert found["partition_0=data.csv"] == [10]
    assert "é" * 200 + "2" in column((table / "data.csv").read_text(), "k")


def test_odd_directories_make_reachable_tables(fake_lake):
    names = ["a b", "a+b%", "..", "x" * 300, "x" * 301, "tab\there", "/doubled"]
    fake_lake.put({f"{name}/f.csv": f"id\n{number}\n" for number, name in enumerate(names)})
    schema = fake_lake.mount() / "lake"
    assert sorted((table / "data.csv").read_text() for table in schema.iterdir()) == [f"id\n{n}\n" for n in range(7)]
    longest = max(os.listdir(schema), key=len)
    assert fake_lake.cat(f"lake/{longest}/data.csv", "--state-dir", str(fake_lake.scratch / "cold"))


def test_invalid_utf8_in_local_names(lake):
    lake.put({os.fsdecode(b"caf\xe9/k=\xe9/f.csv"): ONE})
    assert lake.cat("lake/caf%E9/k=%25E9/data.csv") == "id,name,k\n1,ann,%E9\n"


def test_skipped_objects_have_reasons_and_add_no_columns(lake):
    junk = {"_temporary/0/f.csv": TWO, "k=1/.f.crc": "x", "k=1/g.csv._COPYING_": TWO, "k=1/e.csv": "", "n.md": "x"}
    lake.put({f"t/{key}": data for key, data in (junk | {"k=1/f.csv": ONE, "k=1/old.csv": TWO}).items()})
    options = settings("exclude=*/old.csv")
    assert lake.cat("lake/t/data.csv", *options) == "id,name,k\n1,ann,1\n"
    listed = lake.cat("lake/t/files.csv", *options)
    for reason in ("starts with _", "starts with .", "unfinished", "empty", "documentation", "exclude"):
        assert reason in listed


@pytest.mark.parametrize(
    "setting", ["include=t/y=2/*", "include=*y=2*", "include=*.tsv", "exclude=*/y=1/*", "exclude=*.csv"]
)
def test_filters_hide_partitions(lake, setting):
    lake.put({"t/y=1/f.csv": ONE, "t/y=2/f.tsv": TWO})
    assert partitions(lake, "lake/t", *settings(setting)) == ["y=2"]
    assert lake.cat("lake/t/data.csv", *settings(setting)) == "id,name,y\n2,bo,2\n"
    assert lake.refusal("lake/t/y=1/data.csv", *settings(setting))


def test_a_sample_reaches_past_skipped_objects(lake):
    lake.put({f"t/_temporary/{n}": "x" * 100 for n in range(50)} | {"t/k=1/f.csv": ONE})
    fields = json.loads(lake.cat("lake/t/schema.json", "--scan-limit", "200"))["fields"]
    assert [field["name"] for field in fields] == ["id", "name", "k"]


def test_partitions_names_only_the_positional_levels(lake):
    lake.put(numbered(["k=1/2020/03/x"]))
    assert lake.cat("lake/t/k=1/year=2020/data.csv", *settings("partitions=Year,month")) == (
        "id,k,year,month,partition_3\n0,1,2020,03,x\n"
    )


def test_partition_time_spans_levels(lake):
    lake.put(numbered(["2024/03/09/23", "2024/03/10/03", "2024/3/10/3/late", "2024/03/stray", "2024/03/10/02"]))
    options = settings("partition-time=%Y/%m/%d/%H", "time-zone=America/New_York")
    table = lake.mount(*options) / "lake/t"
    # Clocks skipped 02:00 that night, so it counts as 03:00.
    assert ids_by_partition(table) == {
        "partition_time=2024-03-10 04%3A00%3A00+00%3A00": [0],
        "partition_time=2024-03-10 07%3A00%3A00+00%3A00": [1, 2, 4],
        "partition_0=2024": [3],
    }
    assert os.path.isdir(table / "partition_time=2024-03-10 07%3A00%3A00+00%3A00/partition_4=late")
    assert not os.path.exists(table / "partition_time=2024-03-10 08%3A00%3A00+00%3A00")
    assert "2024/03/stray" in lake.cat("lake/t/report.txt", *options)


def test_a_partition_has_the_tables_declared_types(lake):
    declared = {"fields": [{"name": "id", "type": "string"}, {"name": "name", "type": "string"}]}
    lake.put({"t/_schema.json": json.dumps(declared), "t/k=1/f.csv": ONE})
    assert lake.cat("lake/t/k=1/data.jsonl") == '{"id":"1","name":"ann","k":1}\n'
    lake.put({"t/_schema.json": "{"})
    assert "_schema.json" in lake.refusal("lake/t/k=1/data.jsonl")


@pytest.mark.parametrize(
    "key, named",
    [
        (".hoodie/x", ".hoodie"),
        ("_spark_metadata/0", "_spark_metadata"),
        ("k=1/delta_0000001_0000001_0000/bucket_0", "delta_0000001_0000001"),
        ("k=1/inner/_delta_log/0.json", "k=1/inner/"),
        ("k=1/inner/metadata/v1.metadata.json", "k=1/inner/"),
    ],
)
def test_files_under_a_log_are_not_concatenated(lake, key, named):
    lake.put({"t/k=1/f.csv": ONE, f"t/{key}": "x"})
    assert named in lake.refusal("lake/t/data.csv")
    assert named in lake.refusal("lake/t/k=1/data.csv", *settings("include=*.csv"))


def test_unrelated_stems_need_a_choice(lake):
    lake.put({"t/1/users.csv": ONE, "t/2/pets.csv": PETS, "t/2/users.csv": TWO})
    assert "include" in lake.refusal("lake/t/data.csv")
    assert column(lake.cat("lake/t/data.csv", *settings("include=*/users.csv"))) == ["1", "2"]
    assert column(lake.cat("lake/t/data.csv", *settings("include=*"))) == ["1", "", "2"]


def write_delta(lake):
    """Version 0 adds k=a and k=b; version 1 replaces k=a's file."""
    arrow, parquet = module("pyarrow"), module("pyarrow.parquet")
    adds = []
    for number, value in enumerate("aba"):
        out = io.BytesIO()
        parquet.write_table(arrow.table({"id": [number]}), out)
        lake.put({f"t/{number}.parquet": out.getvalue()})
        add = {"path": f"{number}.parquet", "partitionValues": {"k": value}, "size": out.tell(), "modificationTime": 1}
        adds.append({"add": add})
    fields = [{"name": n, "type": t, "nullable": True, "metadata": {}} for n, t in (("id", "long"), ("k", "string"))]
    schema = json.dumps({"type": "struct", "fields": fields})
    start = [
        {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}},
        {"metaData": {"format": {"provider": "parquet"}, "schemaString": schema, "partitionColumns": ["k"]}},
    ]
    for version, actions in enumerate([start + adds[:2], [{"remove": {"path": "0.parquet"}}, adds[2]]]):
        lake.put({f"t/_delta_log/{version:020}.json": "".join(json.dumps(action) + "\n" for action in actions)})


def test_table_formats_are_filtered_by_partition_and_version(lake):
    write_delta(lake)
    assert partitions(lake, "lake/t") == ["k=a", "k=b"]
    assert lake.cat("lake/t/k=a/data.csv", *settings("format=delta")) == "id,k\n2,a\n"
    first = min(lake.ls("lake/t/snapshots"))
    assert lake.cat(f"lake/t/snapshots/{first}/k=a/data.csv") == "id,k\n0,a\n"
    assert partitions(lake, "lake/t", *settings("exclude=*/1.parquet")) == ["k=a"]
    assert lake.refusal("lake/t/k=c/data.csv")
    assert lake.refusal("lake/t/data.csv", *settings("format=iceberg"))
