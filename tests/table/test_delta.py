"""Delta: the log, checkpoints, deletion vectors, column mapping, partition values, and refusals."""

import json
import uuid

import pytest
from support.logged_tables import (
    DeltaTable,
    delta_field,
    pa,
    parquet,
    partitions,
    put_table,
    read_ids,
    read_rows,
    snapshot_paths,
    with_id,
)

CSV = "lake/t/data.csv"


@pytest.mark.parametrize("storage", "iu")
def test_each_deletion_vector_replaces_the_one_before(lake, storage):
    table, count = DeltaTable(), 140_000
    action = table.add({"id": range(count)})
    table.commit(action)
    for gone in [{0, 7}, {*range(0, 65536, 3), *range(70_000, 120_000), count - 1}]:
        action, removal = table.delete(action, gone, storage)
        ids = put_table(lake, table.commit(action, removal)).cat(CSV).split()[1:]
        assert list(map(int, ids)) == [n for n in range(count) if n not in gone]
    assert put_table(lake, table.commit({"remove": action["add"]})).cat(CSV) == "id\n"


def test_the_inline_vector_of_the_protocols_example(lake):
    table = DeltaTable()
    action = table.add({"id": range(30)})
    text = "wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L"
    action["add"]["deletionVector"] = {"storageType": "i", "pathOrInlineDv": text, "sizeInBytes": 40, "cardinality": 6}
    assert set(range(30)) - set(read_ids(put_table(lake, table.commit(action)))) == {3, 4, 7, 11, 18, 29}


def test_a_corrupt_deletion_vector_is_refused(lake):
    table = DeltaTable()
    objects = table.commit(table.delete(table.add({"id": [1, 2]}), [0], "u")[0])
    key = next(key for key in objects if key.endswith(".bin"))
    objects[key] = objects[key][:-6] + b"\1" + objects[key][-5:]
    message = put_table(lake, objects).refusal(CSV)
    assert key in message and "checksum" in message


def checkpoint(*actions):
    rows = [{name: {k: v for k, v in body.items() if v != {}} for name, body in action.items()} for action in actions]
    return parquet(pa.table({name: [row.get(name) for row in rows] for row in rows for name in row}))


@pytest.mark.parametrize("kind", ["classic", "parts", "v2-json", "v2-parquet"])
def test_a_checkpoint_replaces_the_commits_before_it(lake, kind):
    table = DeltaTable()
    one, two = table.add({"id": [1]}), table.add({"id": [2]})
    table.commit(one, two)
    head, name = [table.protocol, table.metadata], f"{1:020}.checkpoint"
    sidecar = {"sidecar": {"path": "s.parquet"}}
    files = {"_sidecars/s.parquet": checkpoint(one, two)}
    if kind == "classic":
        files[f"{name}.parquet"] = checkpoint(*head, one, two)
    elif kind == "parts":
        files[f"{name}.{1:010}.{2:010}.parquet"] = checkpoint(*head, one)
        files[f"{name}.{2:010}.{2:010}.parquet"] = checkpoint(two)
    elif kind == "v2-json":
        table.write(f"{name}.{uuid.UUID(int=1)}.json", *head, sidecar)
    else:
        files[f"{name}.{uuid.UUID(int=1)}.parquet"] = checkpoint(*head, sidecar)
    # Its writer died before the second part.
    files[f"{2:020}.checkpoint.{1:010}.{2:010}.parquet"] = checkpoint(*head)
    objects = table.commit(table.add({"id": [3]}), {"remove": one["add"]})
    del objects[f"_delta_log/{0:020}.json"]
    put_table(lake, objects | {f"_delta_log/{key}": data for key, data in files.items()})
    assert {version: read_ids(lake, path) for version, path in snapshot_paths(lake).items()} == {1: [1, 2], 2: [2, 3]}


@pytest.mark.parametrize("mapping", ["name", "id"])
def test_columns_are_mapped_and_widened(lake, mapping):
    inner = {"type": "struct", "fields": [delta_field("price", "decimal(12,2)", id=3, physicalName="c3")]}
    fields = [
        delta_field("added", "string", id=5, physicalName="c5"),
        delta_field("Line Item", inner, id=2, physicalName="c2"),
        delta_field("id", "double", id=1, physicalName="c1"),
        delta_field("day", "date", id=4, physicalName="c4"),
    ]
    c = "c" if mapping == "name" else "other"
    stored = [with_id(f"{c}1", pa.int32(), 1), with_id(f"{c}2", pa.struct([with_id(f"{c}3", pa.int32(), 3)]), 2)]
    table = DeltaTable(fields, by=["day"], mapping=mapping)
    action = table.add(pa.table([[1], [{f"{c}3": 5}]], schema=pa.schema(stored)), {"c4": "2024-01-31"})
    assert put_table(lake, table.commit(action)).cat("lake/t/data.jsonl") == (
        '{"added":null,"line_item":{"price":5.00},"id":1,"day":"2024-01-31"}\n'
    )
    assert partitions(lake) == ["day=2024-01-31"]


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("string", ["NA", "", None, " 007"], ["NA", None, None, " 007"]),
        ("decimal(20,8)", ["1E-8", "0E-8", "1.5", "1E+2"], [1e-8, 0, 1.5, 100]),
        ("double", ["1.0E10", "NaN", "-Infinity"], [1e10, "NaN", "-Infinity"]),
        ("timestamp", ["2024-01-31T13:05:00.250000Z", "2024-01-31 13:05:00.25"], ["2024-01-31 13:05:00.25+00:00"] * 2),
        ("binary", ["\x01a", r"\u0001\u00FF"], [r"\x0161", r"\x01ff"]),
    ],
)
def test_partition_values_have_their_columns_type(lake, kind, values, expected):
    table = DeltaTable([delta_field("p", kind), delta_field("id", "long")], by=["p"])
    put_table(lake, table.commit(*(table.add({"id": [1]}, {"p": value}) for value in values)))
    assert [row["p"] for row in read_rows(lake)] == expected


def test_paths_are_uris_that_stay_within_the_source(lake):
    table = DeltaTable()
    action = table.add({"id": [1]})["add"]
    data = table.objects.pop(action["path"])
    lake.put({"beside/a b%.parquet": data})
    (lake.scratch / "private").write_bytes(data)
    put_table(lake, table.commit({"add": action | {"path": f"file://{lake.source}/beside/a%20b%25.parquet"}}))
    assert read_ids(lake, "lake/t", "--layout", "tables") == [1]
    for path in ["../../private", "%2E%2E/%2E%2E/private", f"{lake.scratch}/private"]:
        put_table(lake, table.commit({"add": action | {"path": path}}))
        assert "outside" in lake.refusal(CSV, "--layout", "tables")
        table.commit({"remove": {"path": path}})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": ["catalogManaged"]}, "catalogManaged"),
        ({"mapping": "hashed"}, "hashed"),
        ({"fields": [delta_field("id", "interval")]}, "interval"),
    ],
)
def test_what_is_unknown_is_refused_by_name(lake, options, cause):
    assert cause in put_table(lake, DeltaTable(**options).objects).refusal(CSV)


@pytest.mark.parametrize("kept", [None, 0, 30])
def test_a_lost_or_cut_commit_is_refused(lake, kept):
    table = DeltaTable()
    for number in range(2):
        objects = table.commit(table.add({"id": [number]}))
    key = f"_delta_log/{1:020}.json"
    commit = objects.pop(key)
    assert key in put_table(lake, objects if kept is None else objects | {key: commit[:kept]}).refusal(CSV)


@pytest.mark.parametrize(
    "witness", [f"{2:020}.crc", f"{2:020}.checkpoint.{1:010}.{2:010}.parquet", f"{1:020}.{2:020}.compacted.json"]
)
def test_a_lost_last_commit_is_refused_if_the_log_shows_it(lake, witness):
    table = DeltaTable()
    put_table(lake, table.commit(table.add({"id": [1]})) | {f"_delta_log/{witness}": "{}"})
    assert f"{2:020}.json is missing" in lake.refusal(CSV)
    assert read_ids(lake, snapshot_paths(lake)[1]) == [1]


def test_a_random_prefix_is_never_a_table_of_its_own(lake):
    table = DeltaTable()
    put_table(lake, table.objects | {"Xy/removed.parquet": parquet(pa.table({"id": [1]}))})
    assert "deleted rows" in lake.refusal("t/Xy/data.csv", "--layout", "schemas")


def test_snapshots_take_the_time_that_the_commit_records(lake):
    table = DeltaTable()
    put_table(lake, table.commit({"commitInfo": {"inCommitTimestamp": 1700000000000}}))
    assert "2023-11-14" in snapshot_paths(lake)[1]


def test_select_keeps_partition_columns(lake):
    table = DeltaTable([delta_field(name, "long") for name in ("id", "p", "other")], by=["p"])
    put_table(lake, table.commit(table.add({"id": [1], "other": [2]}, {"p": "7"})))
    assert lake.cat(CSV, "--set", "select=id") == "id,p\n1,7\n"


def test_a_partition_time_without_a_zone_obeys_the_setting(lake):
    table = DeltaTable([delta_field("p", "timestamp"), delta_field("id", "long")], by=["p"])
    values = ["2024-01-31 13:00:00", "2024-01-31T13:00:00Z"]
    put_table(lake, table.commit(*(table.add({"id": [1]}, {"p": value}) for value in values)))
    assert "time-zone" in lake.cat("lake/t/report.txt")
    assert [row["p"][11:13] for row in read_rows(lake)] == ["13", "13"]
    assert [row["p"][11:13] for row in read_rows(lake, "lake/t", "--set", "time-zone=+08:00")] == ["05", "13"]


@pytest.mark.parametrize(
    ("value", "least", "refused"),
    [
        ("2024-07-01 13:00:00", {"at": "2024-01-31T13:00:00.000-08:00"}, True),
        ("2024-07-01 13:00:00", {"s": {"at": "2024-01-31T13:00:00.000+00:30"}}, True),
        ("2024-07-01 13:00:00", {"at": "2024-01-31T13:00:00.000Z", "s": {"at": "2024-01-31T13:00:00+00:00"}}, False),
        ("2024-07-01 13:00:00", {"text": "2024-01-31T13:00:00.000-08:00"}, False),
        ("2024-07-01T13:00:00Z", {"at": "2024-01-31T13:00:00.000-08:00"}, False),
    ],
)
def test_statistics_show_that_a_partition_time_is_not_in_utc(lake, value, least, refused):
    at = delta_field("at", "timestamp")
    fields = [delta_field("id", "long"), delta_field("text", "string"), at]
    fields += [delta_field("s", {"type": "struct", "fields": [at]}), delta_field("p", "timestamp")]
    table = DeltaTable(fields, by=["p"])
    action = table.add({"id": [1]}, {"p": value})
    action["add"]["stats"] = json.dumps({"numRecords": 1, "minValues": least})
    put_table(lake, table.commit(action))
    if refused:
        assert "set time-zone" in lake.refusal(CSV)
    options = ["--set", "time-zone=America/Los_Angeles"] * refused
    assert read_rows(lake, "lake/t", *options)[0]["p"][11:13] == ("20" if refused else "13")


@pytest.mark.parametrize(
    ("operation", "metrics", "words"),
    [
        ("WRITE", {"numFiles": "3", "numOutputRows": "3"}, "1 added rows, but its commitInfo says 3"),
        ("OPTIMIZE", {"numRemovedFiles": "1"}, "0 removed files"),
        ("MERGE", {"numTargetFilesRemoved": "1", "numOutputRows": "9"}, "0 removed files"),
        ("UPDATE", {"numAddedFiles": "2"}, "1 added files"),
        ("MERGE", {"num_target_files_added": 2}, "1 added files"),
        ("REPLACE TABLE AS SELECT", {}, "it overwrites 1 files, but removes 0"),
    ],
)
def test_its_commit_info_shows_a_cut_commit(lake, operation, metrics, words):
    table, key = DeltaTable(), f"_delta_log/{2:020}.json"
    old, one, two = (table.add({"id": ids}) for ids in ([7], [1], [2, 3]))
    one["add"]["stats"], two["add"]["stats"] = '{"numRecords":1}', '{"numRecords":2}'
    table.commit(old)
    info = {"commitInfo": {"operation": operation, "operationMetrics": metrics, "readVersion": 1}}
    objects = table.commit(info, one, two, {"remove": old["add"]})
    assert read_ids(put_table(lake, objects)) == [1, 2, 3]
    objects[key] = b"".join(objects[key].splitlines(keepends=True)[:2])
    assert words in put_table(lake, objects).refusal(CSV)


@pytest.mark.parametrize(("read", "parameters"), [(0, {}), (1, {"predicate": "id = 2"}), (1, {"replaceOnCond": "id"})])
def test_an_overwrite_may_leave_files(lake, read, parameters):
    table = DeltaTable()
    table.commit(table.add({"id": [1]}))
    info = {"operation": "WRITE", "readVersion": read, "operationParameters": {"mode": "Overwrite"} | parameters}
    info["operationMetrics"] = {"num_added_files": 2}
    objects = table.commit({"commitInfo": info}, table.add({"id": [2]}), {"cdc": {"path": "_change_data/a.parquet"}})
    assert read_ids(put_table(lake, objects)) == [1, 2]


@pytest.mark.parametrize("witness", ["checksum", "metrics"])
def test_a_commit_cut_at_a_line_end_is_refused(lake, witness):
    table, key = DeltaTable(), f"_delta_log/{1:020}"
    metrics = {"num_added_files": 2} if witness == "metrics" else {}
    info = {"commitInfo": {"operation": "WRITE", "operationMetrics": metrics}}
    objects = table.commit(info, table.add({"id": [1]}), table.add({"id": [2]}))
    objects[f"{key}.crc"] = '{"numFiles":2}' if witness == "checksum" else "damaged"
    assert read_ids(put_table(lake, objects)) == [1, 2]
    objects[f"{key}.json"] = b"".join(objects[f"{key}.json"].splitlines(keepends=True)[:-1])
    assert "cut short" in put_table(lake, objects).refusal(CSV)
