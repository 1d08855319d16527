"""A mount whose server goes away says why, and recovers by itself."""

import subprocess
import time

import pytest
from support.fake_s3 import refuse
from support.results import table


def cat(path):
    return subprocess.run(["cat", path], capture_output=True, text=True)


@pytest.mark.parametrize("path", ["lake/t/report.txt", "lake/t/p=1/report.txt", ".lakemount/report.txt"])
def test_reports_stay_reachable_while_listings_fail(fake_lake, path):
    table(fake_lake, {"p=1/a.csv": "id\n1\n"})
    mount = fake_lake.mount("--ttl", "0")
    assert cat(mount / "lake/t/p=1/data.csv").stdout == "id,p\n1,1\n"
    fake_lake.server.fault(refuse(403, "AccessDenied"), times=None)
    assert cat(mount / "lake/t/p=1/data.csv").returncode == 1
    assert "HTTP 403" in cat(mount / path).stdout
    fake_lake.server.faults.clear()
    assert cat(mount / "lake/t/p=1/data.csv").stdout == "id,p\n1,1\n"
    assert "HTTP 403" not in cat(mount / path).stdout


@pytest.mark.long
@pytest.mark.parametrize(("kind", "ttl"), [("get", "60"), (None, "0")])
def test_a_dead_server_is_reported_within_45_seconds(fake_lake, kind, ttl):
    table(fake_lake, {f"p={n}/a.csv": f"id\n{n}\n" for n in range(100)})
    folder = fake_lake.mount("--ttl", ttl) / "lake/t"
    assert folder.is_dir()
    fake_lake.server.fault(refuse(503, "SlowDown"), kind, times=None)
    start = time.monotonic()
    assert cat(folder / "data.csv").returncode == 1
    assert "HTTP 503" in cat(folder / "report.txt").stdout
    assert time.monotonic() - start < 45
    fake_lake.server.faults.clear()
    assert len(cat(folder / "data.csv").stdout.splitlines()) == 101


def test_archived_partitions_leave_the_recent_ones_readable(fake_lake):
    table(fake_lake, {"p=1/old.csv": "id\n1\n", "p=2/new.csv": "id\n2\n"})
    fake_lake.server.fault(refuse(403, "InvalidObjectState"), "get", "old.csv", times=None)
    folder = fake_lake.mount() / "lake/t"
    assert cat(folder / "p=2/data.csv").stdout == "id,p\n2,2\n"
    assert cat(folder / "data.csv").returncode == 1 and "archived" in cat(folder / "report.txt").stdout
    fake_lake.server.faults.clear()
    assert cat(folder / "data.csv").stdout == "id,p\n1,1\n2,2\n"
