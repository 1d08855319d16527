"""Iceberg: deletes, evolution, finding the current metadata, and refusals."""

import gzip
import json
import os
import random

import pytest
from support.avro_files import SYNC
from support.logged_tables import (
    IcebergTable,
    avro,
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


def random_commit(rng, table, files, sequence):
    """Adds data and deletes to the table, and applies them to `files`: entries with their live rows."""
    key = rng.choice(["a", "b", None])
    ids = [rng.choice([None, *range(8)]) for _ in range(12)]
    rows = [{"id": value, "k": key, "n": 100 * sequence + n} for n, value in enumerate(ids)]
    added = table.data({"k": key}, id=ids, k=[key] * 12, n=[row["n"] for row in rows])
    older = list(files)
    files.append((added, dict(enumerate(rows))))

    target, live = rng.choice(files)
    positions = rng.sample(range(12), 2)
    by_position = (
        table.vector(target, positions)
        if rng.random() < 0.5
        else table.position_deletes([(target, row) for row in positions], target["partition"])
    )
    for row in positions:
        live.pop(row, None)

    partition = rng.choice([None, {"k": "a"}, {"k": None}])
    values = rng.choice([{"id": ids[0]}, {"id": ids[0], "k": key}])
    for entry, live in older:
        if partition in (None, entry["partition"]):
            for row in [row for row in live if values.items() <= live[row].items()]:
                del live[row]
    table.commit(added, by_position, table.equality_deletes(partition, **{k: [v] for k, v in values.items()}))


@pytest.mark.parametrize("seed", range(2))
def test_random_deletes_agree_with_a_model_at_every_snapshot(lake, seed):
    rng, files, history = random.Random(seed), [], {}
    table = IcebergTable([("id", "long"), ("k", "string"), ("n", "int")], by=["k"])
    for sequence in range(1, 9):
        random_commit(rng, table, files, sequence)
        history[sequence] = [row for _, live in files for row in live.values()]
        # Read after each commit, so that what was cached for a file meets its new deletes.
        assert read_rows(put_table(lake, table.objects)) == history[sequence]
    assert {number: read_rows(lake, path) for number, path in snapshot_paths(lake).items()} == history
    selected = [{"k": row["k"], "n": row["n"]} for row in history[8]]
    assert read_rows(lake, "lake/t", "--set", "select=n") == selected


def test_a_relative_location_may_start_with_a_dot(lake):
    table = IcebergTable()
    table.location, table.metadata["location"] = "old", "./old"
    put_table(lake, table.commit(table.data(id=[1], k=["a"])))
    assert lake.cat(CSV) == "id,k\n1,a\n"


def test_deletes_hold_across_the_slices_of_a_large_file(lake):
    table, count = IcebergTable(), 300_000
    rng = random.Random(1)
    file = table.data(id=range(count), k=[rng.randbytes(32).hex() for _ in range(count)])
    gone = {*range(0, 65536, 3), *range(70_000, 120_000), 140_000, 200_000, count - 1}
    put_table(lake, table.commit(file, table.vector(file, gone)))
    ids = lake.cat(CSV, "--set", "select=id").split()[1:]
    assert list(map(int, ids)) == [n for n in range(count) if n not in gone]


def test_an_equality_delete_outlives_its_column(lake):
    table = IcebergTable()
    assert read_ids(put_table(lake, table.commit(table.data(id=[1, 2], k=["a", "b"])))) == [1, 2]
    deletes = table.equality_deletes(k=["a"])
    table.metadata["schemas"].append({"schema-id": 1, "fields": table.fields[:1]})
    table.metadata["current-schema-id"] = 1
    assert put_table(lake, table.commit(deletes)).cat(CSV) == "id\n2\n"
    assert lake.cat(snapshot_paths(lake)[1] + "/data.csv") == "id,k\n1,a\n2,b\n"


def test_an_equality_delete_that_lacks_its_key_is_refused(lake):
    table = IcebergTable()
    table.commit(table.data(id=[1, 2], k=["a", None]))
    deletes = table.equality_deletes(id=[1]) | {"equality_ids": [2]}
    message = put_table(lake, table.commit(deletes)).refusal(CSV)
    assert deletes["file_path"].removeprefix(table.location) in message and "field 2" in message


def test_a_carried_over_entry_needs_its_own_sequence_number_beside_deletes(lake):
    table = IcebergTable()
    table.status = 0
    assert read_ids(put_table(lake, table.commit(file := table.data(id=[1, 2])))) == [1, 2]
    table.status = 1
    table.commit(table.equality_deletes(id=[1]))
    del table.manifests[0]
    table.status = 0
    assert "sequence number" in put_table(lake, table.commit(file)).refusal(CSV)


@pytest.mark.parametrize("cause", ["layout", "remembered guess"])
def test_the_data_directory_is_never_a_table_of_its_own(lake, cause):
    table = IcebergTable()
    file = table.data(id=[1, 2])
    if cause == "remembered guess":
        # CREATE TABLE AS SELECT writes its data before any metadata.
        assert read_ids(put_table(lake, table.objects), "t/data") == [1, 2]
    put_table(lake, table.commit(file))
    options = ["--layout", "schemas"] if cause == "layout" else []
    assert "deleted rows" in lake.refusal("t/data/data.csv", *options)
    assert read_ids(lake, "lake/t", "--layout", "tables") == [1, 2]


def test_nested_fields_are_renamed_reordered_promoted_and_given_defaults(lake):
    point = pa.struct([with_id("x", pa.float32(), 3), with_id("gone", pa.int32(), 4), with_id("d", pa.date32(), 5)])
    schema = pa.schema([with_id("old", pa.list_(with_id("element", point, 2)), 1)])
    stored = pa.table([[[{"x": 0.1, "gone": 1, "d": 1}, None], None]], schema=schema)
    fields = [
        {"id": 5, "name": "at", "type": "timestamp"},
        {"id": 6, "name": "gone", "type": "decimal(4,2)", "initial-default": "1.5"},
        {"id": 3, "name": "x", "type": "double"},
    ]
    points = {"type": "list", "element-id": 2, "element": {"type": "struct", "fields": fields}}
    tags = {"type": "map", "key-id": 8, "key": "int", "value-id": 9, "value": "binary"}
    table = IcebergTable(
        [
            {"id": 1, "name": "points", "type": points},
            {"id": 7, "name": "tags", "type": tags, "initial-default": {"keys": [1], "values": ["0AFF"]}},
            {"id": 10, "name": "old", "type": "timestamptz", "initial-default": "2024-01-31T13:05:00.250+00:00"},
        ]
    )
    rest = r'"tags":{"1":"\\x0aff"},"old":"2024-01-31 13:05:00.25+00:00"}'
    assert put_table(lake, table.commit(table.file(parquet(stored), 2))).cat("lake/t/data.jsonl").splitlines() == [
        '{"points":[{"at":"1970-01-02 00:00:00","gone":1.50,"x":0.10000000149011612},null],' + rest,
        '{"points":null,' + rest,
    ]


def test_avro_data_files_and_variants(lake):
    variant = {"type": "record", "name": "v", "fields": [{"name": n, "type": "bytes"} for n in ("metadata", "value")]}
    fields = [{"name": "was_id", "type": "int", "field-id": 1}, {"name": "v", "type": variant, "field-id": 2}]
    row = {"was_id": 7, "v": {"metadata": b"\1\0\0", "value": b"\x09hi"}}
    table = IcebergTable([("id", "long"), ("v", "variant")])
    file = table.file(avro({"type": "record", "name": "r", "fields": fields}, [row]), 1, file_format="AVRO")
    assert read_rows(put_table(lake, table.commit(file))) == [{"id": 7, "v": "hi"}]


def test_files_without_ids_need_the_name_mapping(lake):
    table = IcebergTable(by=["k"])
    put_table(lake, table.commit(table.file(parquet(pa.table({"OLD": [1]})), 1, {"k": "a/b"})))
    assert "schema.name-mapping.default" in lake.refusal(CSV)
    table.metadata["properties"] = {"schema.name-mapping.default": '[{"field-id":1,"names":["id","old"]}]'}
    assert put_table(lake, table.commit()).cat(CSV) == "id,k\n1,a/b\n"
    assert partitions(lake) == ["k=a%2Fb"]


@pytest.mark.parametrize(
    ("transform", "names"),
    [
        ("year", ["1969", "1995"]),
        ("month", ["1969-12", "1972-02"]),
        ("day", ["1969-12-31", "1970-01-26"]),
        ("hour", ["1969-12-31-23", "1970-01-02-01"]),
        ("bucket[32]", ["-1", "25"]),
    ],
)
def test_transforms_name_directories_and_add_no_column(lake, transform, names):
    table = IcebergTable(by=["k"])
    table.partition_type = "int"
    table.metadata["partition-specs"][0]["fields"][0]["transform"] = transform
    put_table(lake, table.commit(table.data({"k": -1}, id=[1]), table.data({"k": 25}, id=[2])))
    assert partitions(lake) == [f"k={name}" for name in names]
    assert lake.cat(f"lake/t/k={names[1]}/data.csv") == "id,k\n2,\n"


def test_an_empty_table_has_its_schema(lake):
    table = IcebergTable()
    put_table(lake, {"metadata/v1.metadata.json": json.dumps(table.metadata), "data/stray.csv": "id\n1\n"})
    assert lake.cat(CSV) == "id,k\n"


def two_commits():
    table = IcebergTable()
    table.commit(table.data(id=[1]))
    return table.commit(table.data(id=[2]))


def test_a_commit_does_not_make_older_files_be_read_again(lake):
    table = IcebergTable()
    stream = put_table(lake, table.commit(table.data(id=[1]))).mount("--ttl", "0") / CSV
    assert stream.read_text() == "id,k\n1,\n"
    put_table(lake, table.commit(table.data(id=[2])) | {"data/000": None})
    assert stream.read_text() == "id,k\n1,\n2,\n"


def test_a_stale_hint_hides_no_commit(lake):
    objects = two_commits()
    objects["metadata/v10.gz.metadata.json"] = gzip.compress(objects.pop("metadata/v2.metadata.json"))
    objects["metadata/v9.metadata.json"] = objects["metadata/v1.metadata.json"]
    assert read_ids(put_table(lake, objects | {"metadata/version-hint.text": "9\n"})) == [1, 2]


def test_a_hint_past_the_last_metadata_file_is_refused(lake):
    objects = two_commits()
    del objects["metadata/v2.metadata.json"]
    assert "v2.metadata.json" in put_table(lake, objects | {"metadata/version-hint.text": "2\n"}).refusal(CSV)


@pytest.mark.parametrize(("old", "logged"), [("v7", False), ("00007-a", True)])
def test_a_catalog_that_takes_a_table_over_may_count_from_zero(lake, old, logged):
    objects = two_commits()
    old = f"metadata/{old}.metadata.json"
    objects[old] = objects.pop("metadata/v1.metadata.json")
    newest = json.loads(objects.pop("metadata/v2.metadata.json"))
    newest["metadata-log"] = [{"metadata-file": f"{IcebergTable.location}/{old}"}] if logged else []
    put_table(lake, objects | {"metadata/00000-b.metadata.json": json.dumps(newest)})
    # A copy's times say nothing, but a file system's count and a catalog's are never compared.
    os.utime(f"{lake.source}/t/{old}", (1, 1 if logged else 2**31))
    assert read_ids(lake) == [1, 2]


def test_the_hint_settles_a_tie(lake):
    objects = two_commits()
    for number, name in [(1, "00001-b"), (2, "00001-a")]:
        objects[f"metadata/{name}.metadata.json"] = objects.pop(f"metadata/v{number}.metadata.json")
    assert "same version" in put_table(lake, objects).refusal(CSV)
    assert read_ids(put_table(lake, {"metadata/version-hint.text": "00001-b"})) == [1]


def by_catalog(commits, name="a", **changes):
    """A table of the ids from 1, a commit for each, whose metadata files are named as a catalog names them."""
    table = IcebergTable()
    for number in range(1, commits + 1):
        objects = table.commit(table.data(id=[number]))
        metadata = json.loads(objects.pop(f"metadata/v{number}.metadata.json")) | changes
        objects[f"metadata/{number:05}-{name}.metadata.json"] = json.dumps(metadata)
    return objects


@pytest.mark.parametrize("hint", ["00002-a", "00002-a.metadata.json\n", "2"])
def test_a_hint_just_before_the_last_file_leaves_the_choice_to_the_user(lake, hint):
    put_table(lake, by_catalog(3) | {"metadata/version-hint.text": hint})
    assert "iceberg-metadata" in lake.refusal(CSV)
    for file in ["00002-a.metadata.json", f"{lake.source}/t/metadata/00002-a.metadata.json"]:
        assert read_ids(lake, "lake/t", "--set", f"iceberg-metadata={file}") == [1, 2]
    assert "absent.json" in lake.refusal(CSV, "--set", "iceberg-metadata=absent.json")
    assert read_ids(put_table(lake, by_catalog(4))) == [1, 2, 3, 4]


@pytest.mark.parametrize(("old", "new"), [(4, 2), (2, 2), (2, 3)])
def test_a_table_that_was_made_again_wins_over_the_dropped_one(lake, old, new):
    dropped = by_catalog(old, "z", **{"table-uuid": "dropped", "last-updated-ms": 5, "current-snapshot-id": 1})
    put_table(lake, by_catalog(new) | dropped)
    os.utime(f"{lake.source}/t/metadata/{old:05}-z.metadata.json", (1, 2**31))  # as in a copy
    assert read_ids(lake) == list(range(1, new + 1))


def test_a_partition_is_refused_if_files_of_another_spec_may_hold_its_rows(lake):
    table = IcebergTable(by=["k"])
    put_table(lake, table.commit(table.data({"k": "a"}, id=[1], k=["a"]), table.data({"k": "b"}, id=[2], k=["b"])))
    assert read_ids(lake, "lake/t/k=a") == [1]
    put_table(lake, table.commit(table.data(id=[3, 4], k=["a", "b"])))
    assert "partition spec" in lake.refusal("lake/t/k=a/data.csv")
    assert read_ids(lake) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format-version": 4}, "format version 4"),
        ({"current-snapshot-id": 2**70}, "no snapshot"),
        ({"schemas": [{"schema-id": 0, "fields": [{"id": 1, "name": "id", "type": "int256"}]}]}, "int256"),
        ({"schemas": [{"schema-id": 0, "fields": [{"id": 1, "name": "id", "type": "decimal(1,1)"}]}]}, "decimal(1,1)"),
        ({"location": "s3://another/warehouse/t"}, "outside"),
    ],
)
def test_metadata_that_cannot_be_followed_is_refused(lake, change, cause):
    objects = two_commits()
    newest = json.loads(objects["metadata/v2.metadata.json"]) | change
    assert cause in put_table(lake, objects | {"metadata/v3.metadata.json": json.dumps(newest)}).refusal(CSV)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"key_metadata": b"key"}, "encryption"),
        ({"content": 3}, "content type 3"),
        ({"record_count": 5}, "metadata says 5"),
        ({"file_path": IcebergTable.location + "/../../private"}, "outside"),
        ({"file_path": IcebergTable.location + "/data/gone"}, "gone"),
    ],
)
def test_entries_that_cannot_be_followed_are_refused(lake, change, cause):
    table = IcebergTable()
    file = table.data(id=[1])
    (lake.scratch / "private").write_bytes(table.objects["data/000"])
    assert cause in put_table(lake, table.commit(file | change)).refusal(CSV)


@pytest.mark.parametrize("key", ["metadata/v1.metadata.json", "metadata/snap-1.avro", "metadata/1-m0.avro", "data/001"])
@pytest.mark.parametrize("lost", [False, True])
def test_a_cut_or_lost_file_never_brings_deleted_rows_back(lake, key, lost):
    table = IcebergTable()
    file = table.data(id=[1, 2])
    objects = table.commit(file, table.position_deletes([(file, 0)]))
    data = objects.pop(key)
    message = put_table(lake, objects if lost else objects | {key: data[:-20]}).refusal(CSV)
    assert key.replace("metadata/v1", "") in message


def test_a_manifest_cut_between_blocks_is_refused(lake):
    table = IcebergTable()
    objects = table.commit(table.data(id=[1]), table.data(id=[2]))
    manifest, marker = objects["metadata/1-m0.avro"], SYNC
    objects["metadata/1-m0.avro"] = manifest[: manifest.rindex(marker, 0, -16) + 16]
    assert "cut short" in put_table(lake, objects).refusal(CSV)


@pytest.mark.parametrize("lost", ["data", "delete"])
def test_a_manifest_list_cut_between_blocks_is_refused(lake, lost):
    table, marker = IcebergTable(), SYNC
    table.commit(file := table.data(id=[1, 2]))
    objects = table.commit(table.data(id=[3]) if lost == "data" else table.position_deletes([(file, 0)]))
    data = {"total-data-files": "2", "total-records": "3"}
    deletes = {"total-delete-files": "1", "total-position-deletes": "1"}
    table.metadata["snapshots"][-1]["summary"] = data if lost == "data" else deletes
    objects["metadata/v2.metadata.json"] = json.dumps(table.metadata)
    assert 2 in read_ids(put_table(lake, objects))
    manifests = objects["metadata/snap-2.avro"]
    objects["metadata/snap-2.avro"] = manifests[: manifests.rindex(marker, 0, -16) + 16]
    assert f"lacks 1 of the {lost} files" in put_table(lake, objects).refusal(CSV)


def test_a_wrong_size_is_forgiven_if_the_footer_agrees(lake):
    table = IcebergTable()
    assert read_ids(put_table(lake, table.commit(table.data(id=[1, 2]) | {"file_size_in_bytes": 99}))) == [1, 2]


def test_a_directory_named_metadata_is_not_iceberg(lake):
    lake.put({"t/metadata/a.csv": "id\n1\n"})
    assert lake.cat(CSV, "--layout", "tables") == "id,partition_0\n1,metadata\n"


def test_a_mount_of_minio_follows_commits_into_postgresql(s3_lake, postgresql):
    table = IcebergTable()
    file = table.data(id=[1, 2**63 - 1, 3, None], k=["gone", 'a\\"é\n', "", None])
    mounted = put_table(s3_lake, table.commit(file)).mount("--ttl", "0") / "lake/t"
    assert "gone" in (mounted / "data.csv").read_text()
    put_table(s3_lake, table.commit(table.equality_deletes(k=["gone"])))
    database = postgresql.new_database()
    postgresql.sql((mounted / "load/postgresql.sql").read_text(), database)
    loaded = postgresql.sql("SELECT json_agg(json_build_array(id, k) ORDER BY id) FROM lake.t", database)
    assert json.loads(loaded) == [[3, ""], [2**63 - 1, 'a\\"é\n'], [None, None]]
