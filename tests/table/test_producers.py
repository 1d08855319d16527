"""Producers whose manifests or marks decide the live objects, and look-alikes that must stay plain."""

import gzip
import io
import json
import sqlite3
import zipfile
from decimal import Decimal

import pytest
from support.fake_s3 import error_reply
from support.logged_tables import read_ids
from support.results import downloads, rows_of, types_of

CSV = "lake/t/data.csv"
NONE = ("--set", "producer=none")


def uuid(number):
    return f"{number:08x}-8a53-4a8e-9d0c-5d1f6f3b7a11"


def gz(text):
    return gzip.compress(text.encode())


def costs(*ids):
    return gz("id,cost\n" + "".join(f"{number},0.5\n" for number in ids))


def data_export(month, run, *ids, current=True):
    key = f"t/data/BILLING_PERIOD={month}/2024-03-0{run}T04:10:00.120Z-{uuid(run)}/t-00001.csv.gz"
    manifest = json.dumps({"dataFiles": [f"s3://elsewhere/billing/{key}"]})
    folders = [key.split("/", 2)[2].rpartition("/")[0], *[f"BILLING_PERIOD={month}"] * current]
    return {key: costs(*ids)} | {f"t/metadata/{folder}/t-Manifest.json": manifest for folder in folders}


def legacy_report(month, run, *ids, current=True):
    key = f"t/{month}/{uuid(run)}/t-1.csv.gz"
    manifest = json.dumps({"reportKeys": [f"billing/{key}"]})
    folders = [f"{month}/{uuid(run)}", *[month] * current]
    return {key: costs(*ids)} | {f"t/{folder}/t-Manifest.json": manifest for folder in folders}


REPORTS = pytest.mark.parametrize(
    ("report", "months", "level"),
    [
        (data_export, ["2024-02", "2024-03", "2024-04"], "BILLING_PERIOD"),
        (legacy_report, ["20240201-20240301", "20240301-20240401", "20240401-20240501"], "billing_period"),
    ],
)


@REPORTS
def test_a_cost_report_is_the_current_delivery_of_each_month(lake, report, months, level):
    lake.put(report(months[0], 1, 1) | report(months[1], 3, 2, 3) | report(months[1], 4, 2, current=False))
    lake.put(report(months[2], 5, 9, current=False))
    assert [(row["id"], row["billing_period"]) for row in rows_of(lake)] == [(n, months[n > 1]) for n in (1, 2, 3)]
    assert [name for name in lake.ls("lake/t") if "=" in name] == [f"{level}={month}" for month in months[:2]]
    assert read_ids(lake, f"lake/t/{level}={months[1]}") == [2, 3]
    assert "written by AWS" in lake.cat("lake/t/report.txt")

    lost = next(iter(report(months[0], 1)))
    assert "is missing" in lake.put({lost: None}).refusal(CSV)


@REPORTS
def test_sync_deletes_what_a_manifest_drops_but_not_what_has_expired(lake, tmp_path, report, months, level):
    def sync():
        return lake.run("sync", lake.source, "lake/t", f"sqlite:{tmp_path}/target.db")

    old = report(months[0], 1, 1)
    lake.put(old | report(months[1], 2, 2, 3))
    assert sync().returncode == 0
    lake.put(report(months[1], 3, 2, 4))
    assert sync().returncode == 0
    with sqlite3.connect(tmp_path / "target.db") as target:
        assert target.execute("SELECT id FROM t ORDER BY id").fetchall() == [(1,), (2,), (4,)]
    lake.put(dict.fromkeys(old))
    assert b"--delete" in sync().stderr


@pytest.mark.parametrize("kind", ["lake", "fake_lake"])
def test_manifests_above_the_source_are_followed(request, kind):
    lake = request.getfixturevalue(kind).put(data_export("2024-03", 1, 1, current=False) | data_export("2024-03", 2, 2))
    lake.source += "/t/data"
    assert read_ids(lake, "data/data") == [2]
    assert read_ids(lake, "data/data", *NONE) == [1, 2]


def test_manifests_that_may_not_be_listed_are_not_passed_over(fake_lake, fake_s3):
    def deny_above(request, reply):
        return reply if "/t/data/" in request.query["prefix"] else error_reply(403, "AccessDenied")

    fake_lake.put(data_export("2024-03", 1, 1, current=False) | data_export("2024-03", 2, 2))
    fake_s3.fault(deny_above, "list", times=None)
    fake_lake.source += "/t/data"
    assert "may not be listed" in fake_lake.refusal("data/data/data.csv")
    assert read_ids(fake_lake, "data/data", *NONE) == [1, 2]


def test_a_root_within_a_table_is_followed(lake):
    objects = data_export("2024-03", 1, 1, current=False) | data_export("2024-03", 2, 2)
    lake.put({f"bills/{key}": data for key, data in objects.items()})
    assert read_ids(lake, "lake/bills", "--layout", "tables") == [2]


def test_a_manifest_chooses_among_zipped_reports(lake):
    month = "t/20240201-20240301"
    for run in (1, 2):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as members:
            members.writestr("t-1.csv", f"id,cost\n{run},0.5\n")
        lake.put({f"{month}/{uuid(run)}/t-1.csv.zip": archive.getvalue()})
    lake.put({f"{month}/t-Manifest.json": json.dumps({"reportKeys": [f"{month}/{uuid(1)}/t-1.csv.zip"]})})
    assert lake.cat(CSV) == "id,cost,billing_period\n1,0.5,20240201-20240301\n"


def inventory(day, number, lines, schema="Bucket, Key, Size"):
    key, data = f"t/data/{uuid(number)}.csv.gz", gz(lines)
    manifest = {"fileFormat": "CSV", "fileSchema": schema, "files": [{"key": f"lists/{key}", "size": len(data)}]}
    return {key: data, f"t/{day}T01-00Z/manifest.json": json.dumps(manifest), f"t/hive/dt={day}/symlink.txt": key}


def test_an_inventory_is_its_newest_list_with_names_and_decoded_keys(lake):
    lake.put(inventory("2024-03-04", 2, '"b","old","1"\n'))
    lake.put(inventory("2024-03-05", 1, '"b","2024","5"\n"b","a+b%2B%C3%A9%2C%","7"\n' + '"b","gone",""\n' * 9000))
    found = rows_of(lake)
    assert len(found) == 9002 and list(found[0]) == ["bucket", "key", "size"]
    assert [(row["key"], row["size"]) for row in found[:3]] == [("2024", 5), ("a b+é,%", 7), ("gone", None)]
    assert lake.cat(CSV).startswith('bucket,key,size\nb,2024,5\nb,"a b+é,%",7\n')
    assert "another size" in lake.put({f"t/data/{uuid(1)}.csv.gz": gz('"b","c","1"\n')}).refusal(CSV)


def unload(prefix, parts, **more):
    entries = [{"url": f"s3://b/{prefix}{name}", "meta": {"content_length": len(data)}} for name, data in parts.items()]
    return {prefix + name: data for name, data in parts.items()} | {
        f"{prefix}manifest": json.dumps({"entries": entries} | more)
    }


@pytest.mark.parametrize(("prefix", "name"), [("t/", "0000_part_00"), ("t_", "0000_part_00"), ("t/x_", "000")])
def test_redshift_s_manifest_leaves_stale_parts_out(lake, prefix, name):
    lake.put(unload(prefix, {name: 'bolt|small, "round"\nnut|a\\|b\n'}) | {f"{prefix}0001_part_00": "old|row\n"})
    assert lake.ls("lake") == ["t"]
    assert lake.cat(CSV) == 'column_1,column_2\nbolt,"small, ""round"""\nnut,a|b\n'
    assert "is missing" in lake.put({prefix + name: None}).refusal(CSV)


def test_redshift_s_unloads_side_by_side_keep_their_own_names_and_troubles(lake):
    schema = {"elements": [{"name": n, "type": {"base": t}} for n, t in [("id", "integer"), ("zip", "character")]]}
    lake.put(unload("t_", {"0000_part_00": "1|12345\n"}, schema=schema))
    lake.put(unload("u_", {"0000_part_00": "1|2|3\n", "0001_part_00": "4|5|6\n"})).put({"u_0000_part_00": None})
    assert rows_of(lake) == [{"id": 1, "zip": "12345"}]
    assert "u_0000_part_00" in lake.refusal("lake/u/data.csv")


def test_redshift_s_manifest_holds_for_each_partition(lake):
    lake.put(
        unload("t/", {"k=a/0000_part_00": "1|x\n"}) | {"t/k=a/0001_part_00": "2|y\n", "t/k=b/0000_part_00": "3|z\n"}
    )
    assert lake.cat(CSV) == lake.cat("lake/t/k=a/data.csv") == "column_1,column_2,k\n1,x,a\n"
    assert "k=b" not in lake.ls("lake/t")


@pytest.mark.parametrize(
    ("parts", "names", "wanted"),
    [
        (["name|town\nann|oslo\n", "name|town\n"], [], "name,town\nann,oslo\n"),
        (["name|town\nann|oslo\n"], ["name", "town"], "name,town\nann,oslo\n"),
        (["ANN|OSLO\n", "BO|ROME\n"], ["?column?", "?column?"], "column_1,column_2\nANN,OSLO\nBO,ROME\n"),
    ],
)
def test_a_header_is_what_every_part_starts_with_or_the_manifest_names(lake, parts, names, wanted):
    schema = {"elements": [{"name": name} for name in names]}
    lake.put(unload("t/", {f"{n:04}_part_00": text for n, text in enumerate(parts)}, schema=schema))
    assert lake.cat(CSV) == wanted


@pytest.mark.parametrize(("name", "comma"), [("0000_part_00", "|"), ("data_0_0_0.csv", ",")])
@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("name,town\nann,oslo\n", 1),
        ("PET,SOUND\ncat,purr\n", 1),
        ("pet,legs\ncat,4\n", 1),
        ("ann,oslo\nbo,rome\n", 2),
        ("ann,oslo\nbo,1st street\n", 2),
        ("NO,EUROPE\nSE,EUROPE\n", 2),
        ("NO,NORWAY\nSE,SWEDEN\n", None),
        ("name,pet\nann,cat\n", None),
    ],
)
def test_a_lone_part_has_a_header_only_on_evidence(lake, name, comma, text, count):
    lake.put({f"t/{name}": text.replace(",", comma)})
    if count:
        assert len(rows_of(lake)) == count
    else:
        assert "set header to" in lake.refusal(CSV)
        assert [len(rows_of(lake, "--set", f"header={choice}")) for choice in ("true", "false")] == [1, 2]


@pytest.mark.parametrize(
    ("parts", "wanted"),
    [
        (["ann,new york\nbo,rome\n"], "column_1,column_2\nann,new york\nbo,rome\n"),
        (["name,town\nann,oslo\n"], "name,town\nann,oslo\n"),
        (["order no|item\n1|a\n", "order no|item\n2|b\n"], "order_no,item\n1,a\n2,b\n"),
        (["a|15\nb|20\n|35\n"], "column_1,column_2\na,15\nb,20\n,35\n"),
    ],
    ids=["commas", "commas and names", "names with spaces", "rollup"],
)
def test_each_row_that_redshift_unloads_is_one(lake, parts, wanted):
    assert lake.put(unload("t/", {f"{n:04}_part_00": text for n, text in enumerate(parts)})).cat(CSV) == wanted


def test_snowflake_s_only_column_keeps_its_first_row(lake):
    assert lake.put({"t/data_0_0_0.csv": "ann\nbo\n"}).cat(CSV) == "column_1\nann\nbo\n"


def test_a_manifest_that_is_cut_short_is_refused(lake):
    lake.put({"t_0000_part_00": "1|a\n", "t_manifest": '{"entries": [{"url": "s3://b/t_00'})
    assert "t_manifest" in lake.refusal(CSV)


@pytest.mark.parametrize(
    ("objects", "ending"),
    [
        (data_export("2024-03", 1, 1), "03/t-Manifest.json"),
        (legacy_report("20240201-20240301", 1, 1), "01/t-Manifest.json"),
        (inventory("2024-03-04", 1, '"b","a","1"\n'), "manifest.json"),
    ],
)
def test_a_root_is_known_by_a_manifest_with_a_mark_or_without_its_end(lake, objects, ending):
    (key,) = (key for key in objects if key.endswith(ending))
    assert len(rows_of(lake.put(objects | {key: "\ufeff" + objects[key]}))) == 1
    for length in (0, 9, -1):
        assert "cut short" in lake.put({key: objects[key][:length]}).refusal(CSV)


def test_a_load_of_dlt_that_ends_during_the_listing_is_never_read_in_part(fake_lake, fake_s3):
    def finish_load(request, reply):
        if request.query["prefix"].endswith("/set/t/") and "delimiter" not in request.query:
            fake_lake.put(
                {"set/t/1709633700.1.bbbbbbbbbb.jsonl": '{"id":2}', "set/_dlt_loads/s__1709633700.1.jsonl": "{}"}
            )
        return reply

    fake_lake.put({"set/t/1709633700.1.aaaaaaaaaa.jsonl": '{"id":1}', "set/_dlt_loads/init": ""})
    fake_s3.fault(finish_load, "list", times=None)
    assert read_ids(fake_lake, "set/t") == [1, 2]


def test_the_user_s_names_win_over_a_producer_s(lake):
    lake.put(inventory("2024-03-04", 1, '"b","a+b","1"\n'))
    assert lake.cat(CSV, "--set", "columns=x,y,z") == "x,y,z\nb,a b,1\n"


def test_a_manifest_that_arrives_later_names_the_columns(lake):
    objects = unload("t/", {"0000_part_00": "1|a\n"}, schema={"elements": [{"name": "id"}, {"name": "name"}]})
    assert lake.put({"t/0000_part_00": "1|a\n"}).cat(CSV) == "column_1,column_2\n1,a\n"
    assert lake.put(objects).cat(CSV) == "id,name\n1,a\n"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("bolt,a\\, b\nnut,\\N\npin,\\\\N\nc\\\\d,two\\\nlines\n", ["a, b", None, None, "two\nlines"]),
        ("ITEM,COLUMN_2\nbolt,x\n", ["x"]),
        ('"bolt","C:\\tmp"\n"nut",\\\\N\n', ["C:\\tmp", None]),
        ("1,C:\\tmp\n2,\\\\host\n", ["C:\\tmp", "\\\\host"]),
    ],
)
def test_snowflake_s_escapes_are_undone_where_the_content_agrees(lake, text, wanted):
    lake.put({"t/data_0_0_0.csv.gz": gz(text)})
    assert [row["column_2"] for row in rows_of(lake)] == wanted


def dynamodb(number, table, *items, **summary):
    root = f"AWSDynamoDB/0170963370000{number}-0a1b2c3d"
    key = f"{root}/data/{'a' * 25}{'abcdefg'[number]}.json.gz"
    summary |= {
        "tableArn": f"arn:aws:dynamodb:x:1:table/{table}",
        "exportTime": f"2024-03-0{number}",
        "itemCount": len(items),
    }
    return {
        key: gz("".join(json.dumps({"Item": item}) + "\n" for item in items)),
        f"{root}/_started": "",
        f"{root}/manifest-summary.json": json.dumps(summary),
        f"{root}/manifest-files.json": json.dumps({"itemCount": len(items), "dataFileS3Key": f"p/{key}"}) + "\n",
    }


def item(number):
    return {"id": {"N": str(number)}}


def test_each_dynamodb_table_is_its_newest_finished_export(lake):
    lake.put(dynamodb(1, "Parts", item(1)) | dynamodb(2, "Users", item(2)) | dynamodb(3, "Parts", item(3)))
    lake.put({key: data for key, data in dynamodb(4, "Parts", item(4)).items() if "manifest" not in key})
    assert lake.ls("AWSDynamoDB") == ["Parts", "Users"]
    assert read_ids(lake, "AWSDynamoDB/Parts") == [3] and read_ids(lake, "AWSDynamoDB/Users") == [2]
    assert "several DynamoDB tables" in lake.refusal("lake/AWSDynamoDB/data.csv", "--layout", "tables")
    lake.put(dynamodb(5, "Users", exportType="INCREMENTAL_EXPORT"))
    assert "incremental" in lake.refusal("AWSDynamoDB/Users/data.csv")
    lake.source += "/AWSDynamoDB/01709633700001-0a1b2c3d"
    assert read_ids(lake, "lake/01709633700001-0a1b2c3d", "--schema", "lake") == [1]


def test_dynamodb_s_types_are_unwrapped_at_every_depth(lake):
    inner = {"S": {"S": "1"}, "sets": {"L": [{"NS": ["1.50", "+2"]}, {"SS": ["a"]}, {"BS": ["AA=="]}, {"NULL": True}]}}
    first = {"code": {"S": "007"}, "n": {"N": "12345678901234567890.5"}, "m": {"M": inner}, "ok": {"BOOL": False}}
    lake.put(dynamodb(1, "t", first, {"long": {"S": "x" * 700_000}}, *map(item, range(30_000))))
    found = rows_of(lake, path="AWSDynamoDB/t")
    assert found[0] == {
        "code": "007", "n": Decimal("12345678901234567890.5"), "ok": False, "long": None, "id": None,
        "m": {"S": "1", "sets": [[Decimal("1.50"), "+2"], ["a"], ["AA=="], None]},
    }  # fmt: skip
    assert len(found[1]["long"]) == 700_000 and [row["id"] for row in found[2:]] == list(range(30_000))
    lake.put(dynamodb(2, "t", item(1), {"id": {"Q": "1"}}))
    assert "line 2: it is not an item" in lake.refusal("AWSDynamoDB/t/data.csv")


def test_only_completed_loads_of_dlt_are_live(lake):
    loads = ["1709633700.104233", "1709637300.73"]
    lake.put(
        {f"set/{name}/{load}.0123456789.jsonl": f'{{"id":{n}}}\n' for name in "ab" for n, load in enumerate(loads)}
    )
    lake.put({f"set/_dlt_loads/shop__{loads[0]}.jsonl": "{}", "set/init": ""})
    assert lake.ls("set") == ["a", "b"] and read_ids(lake, "set/a") == [0]
    lake.source += "/set/a"
    assert read_ids(lake, "a/a") == [0]
    assert read_ids(lake.put({f"set/_dlt_loads/shop__{loads[1]}.jsonl": "{}"}), "a/a") == [0, 1]


SPLITS = {"t/train-00000-of-00001.csv": "id,a\n1,x\n", "t/test-00000-of-00001.csv": "id,a\n2,x\n"}


def test_the_splits_of_a_data_set_stay_apart(lake):
    lake.put(
        SPLITS
        | {"u/README.md": "#", "u/.gitattributes": "*", "u/d/train.csv": "id,a\n3,x\n", "u/d/dev.csv": "id,a\n4,x\n"}
    )
    assert lake.ls("t") == ["test", "train"] and read_ids(lake, "t/train") == [1]
    assert lake.ls("u_d") == ["dev", "train"]
    assert [row["split"] for row in rows_of(lake, "--layout", "tables")] == ["test", "train"]
    assert read_ids(lake, "lake/t", *NONE) == [1, 2]


def test_a_guess_from_before_producers_gives_way_only_to_one(lake):
    lake.put({"t/train-00000-of-00001.csv": "id,a\n1,x\n", "u/a.csv": "id,a\n1,x\n"})
    assert lake.ls("lake") == ["t", "u"]
    (path,) = (lake.scratch / "state").rglob("*.sqlite")
    with sqlite3.connect(path) as state:
        state.execute("UPDATE verdicts SET settings = substr(settings, 3)")
    lake.put(SPLITS | {"u/b.csv": "x,y,z\n1,2,3\n"})
    assert lake.ls("lake") == ["u"] and lake.ls("t") == ["test", "train"]


@pytest.mark.parametrize(
    "objects",
    [
        {"t/2024-03-05T01-00Z/manifest.json": '{"id":1}', "t/2024-03-06T01-00Z/manifest.json": '{"id":2}'},
        {"t/20240201-20240301/a-Manifest.json": '{"id":1}', "t/20240301-20240401/a-Manifest.json": '{"id":2}'},
        {"t/x_manifest": '{"id":1}', "t/x_001": '{"id":2}'},
        {"t/1709633700.1.0123456789.jsonl": '{"id":1}', "t/1709633701.1.0123456789.jsonl": '{"id":2}'},
        {"t/eu-00000-of-00001.json": '{"id":1}', "t/us-00000-of-00001.json": '{"id":2}'},
        {"t/a.json": '{"id":1}', "t/a-Manifest.json": '{"id":2,"reportKeys":[]}'},
        {"t/train.json": '{"id":1}', "t/test.json": '{"id":2}'},
        {"t/data_2024_01_31.csv": "id,a\n1,\\\\N\n2,b\n"},
    ],
)
def test_look_alikes_stay_plain(lake, objects):
    assert read_ids(lake.put(objects)) == [1, 2] and "id" in types_of(lake)
    assert "written by" not in lake.cat("lake/t/report.txt")


def test_a_manifest_is_fetched_once(fake_lake, fake_s3):
    assert read_ids(fake_lake.put(data_export("2024-03", 1, 1))) == [1]
    fake_s3.reset()
    assert read_ids(fake_lake) == [1] and not downloads(fake_s3)
