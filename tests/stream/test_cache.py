"""Segments are kept between mounts, within the cap, and never trusted blindly."""

import errno
import random
import shutil

import pytest
from support.mounts import numbered_rows
from support.results import downloads, table

PARTS = 12
SMALL_CACHE = ("--cache-size", "300K")


def fill(lake):
    table(lake, {f"part-{n:02}.csv": numbered_rows(7000, 7000 * n) for n in range(PARTS)})
    return numbered_rows(7000 * PARTS)


def packs(lake):
    return [path for path in (lake.scratch / "cache").rglob("*") if path.is_file()]


def test_after_a_remount_only_a_new_object_is_downloaded(fake_lake):
    wanted = fill(fake_lake)
    assert (fake_lake.mount() / "lake/t/data.csv").read_text() == wanted
    fake_lake.unmount()
    table(fake_lake, {"part-99.csv": "id,name\n1.5,new\n"})
    fake_lake.server.reset()
    assert (fake_lake.mount() / "lake/t/data.csv").read_text() == wanted + "1.5,new\n"
    assert downloads(fake_lake.server) == ["part-99.csv"] and fake_lake.server.count("get") == 1


def test_a_cold_stream_downloads_each_small_object_once(fake_lake):
    table(fake_lake, {f"p={n}/a.csv": f"id\n{n}\n" for n in range(50)})
    assert len(fake_lake.cat("lake/t/data.csv").splitlines()) == 51
    assert fake_lake.server.count("get") == 50


@pytest.mark.parametrize("mounted", [False, True])
@pytest.mark.parametrize("damage", ["flip", "cut", "delete"])
def test_a_damaged_cache_is_rendered_again(lake, damage, mounted):
    wanted = fill(lake)
    mount = lake.mount() if mounted else None
    assert ((mount / "lake/t/data.csv").read_text() if mounted else lake.cat("lake/t/data.csv")) == wanted
    assert packs(lake)
    for path in packs(lake):
        with open(path, "r+b") as file:
            file.seek(1000)
            file.write(b"!") if damage == "flip" else file.truncate()
    if damage == "delete":
        shutil.rmtree(lake.scratch / "cache")
    table(lake, {"part-99.csv": "id,name\n1,new\n"})
    if mounted:
        lake.output("refresh", mount)
    assert ((mount / "lake/t/data.csv").read_text() if mounted else lake.cat("lake/t/data.csv")) == wanted + "1,new\n"


def test_cat_is_exact_on_a_table_larger_than_the_cache(lake):
    wanted = fill(lake)
    assert len(wanted) > 4 * 300 * 1024
    for _ in range(2):
        assert lake.cat("lake/t/data.csv", *SMALL_CACHE) == wanted
        assert 0 < sum(path.stat().st_size for path in packs(lake)) <= 300 * 1024


def test_parquet_larger_than_the_cache_is_the_same_file(lake):
    fill(lake)
    small = lake.output("cat", "--cache-size", "20K", lake.source, "lake/t/data.parquet")
    assert len(small) > 80 * 1024 and small == lake.output("cat", lake.source, "lake/t/data.parquet")


def test_a_mount_refuses_a_stream_past_the_limit(lake):
    fill(lake)
    folder = lake.mount(*SMALL_CACHE) / "lake/t"
    with pytest.raises(OSError) as refusal:
        (folder / "data.csv").read_bytes()
    assert refusal.value.errno == errno.EFBIG
    assert "--stream-limit" in (folder / "report.txt").read_text()


def test_with_the_limit_raised_it_is_exact_and_seekable(lake):
    wanted = fill(lake).encode()
    path = lake.mount(*SMALL_CACHE, "--stream-limit", "1G") / "lake/t/data.csv"
    rng = random.Random(1)
    with open(path, "rb", buffering=0) as file:
        for offset in [len(wanted) - 10, *rng.sample(range(len(wanted)), 10)]:
            file.seek(offset)
            assert file.read(5000) == wanted[offset : offset + 5000]
    assert path.read_bytes() == wanted
    assert sum(path.stat().st_size for path in packs(lake)) <= 300 * 1024


def test_an_evicted_segment_of_a_changed_object_fails_the_read(lake):
    size = len(fill(lake))
    with open(lake.mount(*SMALL_CACHE, "--stream-limit", "1G") / "lake/t/data.csv", "rb", buffering=0) as file:
        table(lake, {f"part-{n:02}.csv": numbered_rows(7000, 7000 * n).replace("row", "ROW") for n in range(PARTS)})
        file.seek(size - 10)
        with pytest.raises(OSError):
            file.read(10)


def test_an_open_file_is_not_evicted_for_another(lake):
    text = numbered_rows(12_000)
    lake.put({"t/a.csv": text, "u/a.csv": text})
    mount = lake.mount(*SMALL_CACHE)
    with open(mount / "lake/t/data.csv") as held:
        with pytest.raises(OSError) as refusal:
            (mount / "lake/u/data.csv").read_bytes()
        assert refusal.value.errno == errno.ENOSPC
        lake.put({"t/a.csv": None})
        assert held.read() == text


def test_streams_that_fit_the_cache_one_at_a_time_all_open(lake):
    text = numbered_rows(12_000)
    lake.put({f"{name}/a.csv": text for name in "tuv"})
    mount = lake.mount(*SMALL_CACHE)
    for name in "tuvt":
        path = mount / f"lake/{name}/data.csv"
        assert path.stat().st_size == len(text) and path.read_text() == text
    assert [(mount / f"lake/{name}/data.csv").stat().st_size for name in "tuv"] == [len(text)] * 3


def test_a_full_disk_is_named(sandbox):
    sandbox.lake.put({"t/a.csv": numbered_rows(50_000)})
    sandbox.output("mkdir small; mount -t tmpfs -o size=128k none small")
    options = "--cache-dir small --cache-size 1G"
    assert sandbox.output(f"lakemount cat {options} lake lake/t/data.csv") == numbered_rows(50_000)
    assert "No space left" in sandbox.refusal(f"lakemount {options} lake mnt; cat mnt/lake/t/data.csv")
    assert "--cache-dir" in sandbox.output("cat mnt/lake/t/report.txt")
