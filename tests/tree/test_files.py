"""The small files of a table."""

import csv
import gzip
import io
import json
import os

from support.results import table


def test_schema_json_describes_the_scope(lake):
    table(lake, {"dt=2024-01-01/a.csv": "Order ID\n1\n", "dt=2024-01-02/a.csv": "order_id\n2\n3\n"})
    assert json.loads(lake.cat("lake/t/schema.json")) == {
        "fields": [
            {"name": "order_id", "type": "integer", "dataType": "int64", "sourceNames": ["Order ID", "order_id"]},
            {"name": "dt", "type": "date", "dataType": "date", "sourceNames": ["dt"]},
        ],
        "partitionKeys": ["dt"],
        "format": "csv",
        "location": f"{lake.source}/t/",
        "exact": True,
        "rows": 3,
    }
    partition = json.loads(lake.cat("lake/t/dt=2024-01-02/schema.json"))
    assert (partition["rows"], partition["location"]) == (2, f"{lake.source}/t/dt=2024-01-02/")


def test_the_preview_is_aligned_and_safe_on_a_terminal(lake):
    table(lake, {"a.csv": f'city,n\n杭州,1\n"a\nb\x1b",22\n,333\n{"x" * 60},4\n'})
    assert lake.cat("lake/t/preview.txt").splitlines() == [
        f"{'city':48}      n",
        f"{'string':48}  int64",
        f"{'-' * 48}  -----",
        f"{'杭州':46}      1",
        "a\\nb\\x1b".ljust(48) + "     22",
        f"{'NULL':48}    333",
        f"{'x' * 47}…      4",
    ]


def test_files_csv_lists_every_object(lake):
    table(lake, {"p,1.csv.gz": gzip.compress(b"id\n1\n"), "_SUCCESS": ""})
    skipped, used = csv.DictReader(io.StringIO(lake.cat("lake/t/files.csv")))
    assert (skipped["key"], skipped["status"]) == ("t/_SUCCESS", "skipped") and skipped["reason"]
    assert [used[name] for name in ("key", "format", "status", "compression", "rows")] == [
        *("t/p,1.csv.gz", "csv", "used", "gzip", "1")
    ]


def test_the_report_names_every_broken_object_and_opens_regardless(lake):
    table(lake, {"p1.csv": "a,b\n1,2\n3,4\n5\n", "p2.csv": "a,b\n1,2\n\n", "p3.csv": b"a,b\n1,\xff\n"})
    report = lake.cat("lake/t/report.txt")
    assert "p1.csv: line 4" in report and "p3.csv: line 2" in report
    for name in ("data.csv", "schema.json", "preview.txt", "ddl/sqlite.sql"):
        assert "p1.csv" in lake.refusal(f"lake/t/{name}")


def test_mtime_is_the_newest_object_or_a_later_change(lake):
    table(lake, {"p1.csv": "id\n1\n", "p2.csv": "id\n2\n"})
    os.utime(lake.root / "t/p1.csv", (0, 1_000_000))
    os.utime(lake.root / "t/p2.csv", (0, 2_000_000))
    path = lake.mount("--ttl", "0") / "lake/t/data.csv"
    assert path.stat().st_mtime == 2_000_000
    table(lake, {"p2.csv": None})
    assert path.stat().st_mtime > 2_000_000
