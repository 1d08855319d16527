"""Past --scan-limit a schema starts from a sample, and streams widen it."""

import json
import subprocess

from support.results import downloads, table, types_of

MANY = "".join(f"{n},{n}\n" for n in range(30_000))
SAMPLED = ("--scan-limit", "1000")


def schema(lake, path="lake/t"):
    return json.loads(lake.cat(f"{path}/schema.json", *SAMPLED))


def test_a_stream_widens_the_schema_and_makes_it_exact(lake):
    table(lake, {"p=1/a.csv": f"id,v\n{MANY}", "p=2/a.csv": f"id,v\n{MANY}7,x\n"})
    assert schema(lake)["exact"] is False and "rows" not in schema(lake)
    assert types_of(lake, *SAMPLED)["v"] == "int64"
    assert lake.cat("lake/t/p=2/data.jsonl", *SAMPLED).startswith('{"id":0,"v":"0","p":2}')
    assert lake.cat("lake/t/p=1/data.jsonl", *SAMPLED).startswith('{"id":0,"v":"0","p":1}')
    assert lake.cat("lake/t/data.csv", *SAMPLED).endswith("7,x,2\n")
    assert (schema(lake)["exact"], schema(lake)["rows"]) == (True, 60_001)


def test_head_fails_at_a_row_that_does_not_fit(lake):
    table(lake, {"a.csv": f"id,v\n{MANY}7,x\n"})
    folder = lake.mount(*SAMPLED) / "lake/t"
    assert subprocess.check_output(["head", "-n2", folder / "data.csv"]) == b"id,v\n0,0\n"
    assert subprocess.run(["head", "-n99999", folder / "data.csv"], capture_output=True).returncode == 1
    assert "a.csv: line 30002" in (folder / "report.txt").read_text()
    assert (folder / "data.csv").read_text().endswith("7,x\n")


def test_head_goes_on_past_the_first_listing(fake_lake):
    fake_lake.server.page_size = 5
    table(fake_lake, {f"part-{n:02}.csv": f"{'id,v' + chr(10) if n == 0 else ''}{n},{'x' * 300}\n" for n in range(40)})
    lines = subprocess.check_output(["head", "-n99", fake_lake.mount(*SAMPLED) / "lake/t/data.csv"]).splitlines()
    assert [line.partition(b",")[0] for line in lines] == [b"id", *(b"%d" % n for n in range(40))]


def test_a_huge_table_is_neither_listed_nor_read_for_a_preview(fake_lake):
    server = fake_lake.server
    server.put_many([f"{fake_lake.prefix}/t/part-{n:05}.csv" for n in range(30_000)], f"id,v\n{MANY}".encode())
    assert len(fake_lake.cat("lake/t/preview.txt", "--layout", "tables").splitlines()) == 23
    assert server.count("list") < 10 and len(downloads(server)) <= 17 and server.bytes_sent < 32 << 20


def test_head_fails_where_a_column_stops_agreeing_with_its_partition(lake):
    table(lake, {"p=1/a.csv": "p,v\n" + "1,1\n" * 30_000 + "2,1\n"})
    folder = lake.mount(*SAMPLED) / "lake/t"
    assert subprocess.run(["head", "-n99999", folder / "data.csv"], capture_output=True).returncode == 1
    assert (folder / "data.csv").read_text().endswith("2,1,1\n")


def test_a_scan_makes_partitions_exact_too(lake):
    table(lake, {f"p={n}/a.csv": f"id,v\n{n},{'x' * 400}\n" for n in range(40)})
    assert schema(lake, "lake/t/p=7")["exact"] is False
    lake.output("scan", *SAMPLED, lake.source)
    assert (schema(lake, "lake/t/p=7")["exact"], schema(lake, "lake/t/p=8")["rows"]) == (True, 1)
    table(lake, {"p=0/a.csv": f"id,v\n{MANY}"})
    assert schema(lake, "lake/t/p=7")["exact"] is False
