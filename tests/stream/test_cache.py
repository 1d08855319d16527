"""Segments are kept between mounts, within the cap, and never trusted blindly."""

import errno
import random
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.mounts import daemon_of, numbered_rows
from support.results import downloads, table
from support.tools import wait_until

PARTS = 12
SMALL_CACHE = ("--cache-size", "300K")


def fill(lake):
    table(lake, {f"part-{n:02}.csv": numbered_rows(7000, 7000 * n) for n in range(PARTS)})
    return numbered_rows(7000 * PARTS)


def packs(lake):
    return set((lake.scratch / "cache").rglob("*.pack"))


def disk_use(lake):
    folder = lake.scratch / "cache/lakemount"
    return sum(path.stat().st_blocks * 512 for path in [folder, *folder.rglob("*")])


def partitions(lake, count, rows):
    table(lake, {f"p={n}/a.csv": numbered_rows(rows) for n in range(count)})


def open_packs(mount):
    return [link for link in Path(f"/proc/{daemon_of(mount)}/fd").iterdir() if link.resolve().suffix == ".pack"]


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
            file.seek(20)
            file.write(b"!") if damage == "flip" else file.truncate()
    if damage == "delete":
        shutil.rmtree(lake.scratch / "cache")
    table(lake, {"part-99.csv": "id,name\n1,new\n"})
    if mounted:
        lake.output("refresh", mount)
    assert ((mount / "lake/t/data.csv").read_text() if mounted else lake.cat("lake/t/data.csv")) == wanted + "1,new\n"


def test_damage_among_small_segments_costs_just_their_objects(fake_lake):
    """They are checked in runs of 256 KiB, of which there are several."""
    table(fake_lake, {f"{n:03}.csv": numbered_rows(800, 800 * n) for n in range(120)})
    wanted = numbered_rows(800 * 120)
    assert fake_lake.cat("lake/t/data.csv") == wanted and len(wanted) > 1 << 20
    damaged = [0, 37, 38, 119]
    for path in packs(fake_lake):
        content = path.read_bytes()
        for n in damaged:
            content = content.replace(b"\n%d," % (800 * n + 799), b"\n%d;" % (800 * n + 799))
        path.write_bytes(content)
    fake_lake.server.reset()
    assert fake_lake.cat("lake/t/data.csv") == wanted
    assert sorted(downloads(fake_lake.server)) == [f"{n:03}.csv" for n in damaged]


def test_cat_is_exact_on_a_table_larger_than_the_cache(lake):
    wanted = fill(lake)
    assert len(wanted) > 4 * 300 * 1024
    for _ in range(2):
        assert lake.cat("lake/t/data.csv", *SMALL_CACHE) == wanted
        assert 0 < disk_use(lake) <= 300 * 1024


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
    assert disk_use(lake) <= 300 * 1024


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


def test_a_stream_of_many_packs_needs_few_descriptors(lake):
    partitions(lake, 100, 1500)
    mount = lake.mount("--cache-size", "8M")
    resource.prlimit(daemon_of(mount), resource.RLIMIT_NOFILE, (64, 64))
    with open(mount / "lake/t/data.csv") as file:
        assert len(file.readlines()) == 100 * 1500 + 1
        assert len(packs(lake)) >= 100 and 0 < len(open_packs(mount)) <= 16


def test_small_streams_share_packs_across_processes(fake_lake):
    partitions(fake_lake, 40, 1)
    mount = fake_lake.mount()
    for n in range(30):
        assert (mount / f"lake/t/p={n}/data.csv").read_text() == f"id,name,p\n0,row 0,{n}\n"
    for n in range(30, 40):
        assert fake_lake.cat(f"lake/t/p={n}/data.csv") == f"id,name,p\n0,row 0,{n}\n"
    assert len(packs(fake_lake)) <= 8  # of rows and of downloads, from two threads of two processes at a time
    fake_lake.server.reset()
    assert len(fake_lake.cat("lake/t/data.csv").splitlines()) == 41 and not downloads(fake_lake.server)


def test_running_out_of_descriptors_loses_no_pack(fake_lake):
    wanted = fill(fake_lake)
    mount = fake_lake.mount()
    path, daemon = mount / "lake/t/data.csv", daemon_of(mount)
    assert path.read_text() == wanted
    wait_until(lambda: not open_packs(mount), "the packs to be closed")
    before, limits = packs(fake_lake), resource.prlimit(daemon, resource.RLIMIT_NOFILE)
    fake_lake.server.reset()
    resource.prlimit(daemon, resource.RLIMIT_NOFILE, (3, limits[1]))
    assert path.stat().st_size == len(wanted)
    resource.prlimit(daemon, resource.RLIMIT_NOFILE, limits)
    assert path.read_text() == wanted and packs(fake_lake) == before and not downloads(fake_lake.server)


def test_the_cap_covers_all_sources_and_processes(lake):
    text = numbered_rows(6000)
    lake.put({f"{source}/t{n}/a.csv": text for source in "abc" for n in range(5)})

    def read_all(source):
        for n in range(5):
            assert lake.output("cat", *SMALL_CACHE, lake.root / source, f"{source}/t{n}/data.csv").decode() == text

    with ThreadPoolExecutor() as pool:
        list(pool.map(read_all, "abc"))
    assert 150 * 1024 < disk_use(lake) <= 300 * 1024


def test_the_least_recently_used_stream_goes_first(fake_lake):
    fake_lake.put({f"{name}/{name}.csv": numbered_rows(8000) for name in "tuv"})
    for name in "tutv":
        fake_lake.cat(f"lake/{name}/data.csv", *SMALL_CACHE)
    fake_lake.server.reset()
    for name in "tvu":
        fake_lake.cat(f"lake/{name}/data.csv", *SMALL_CACHE)
    assert downloads(fake_lake.server) == ["u.csv"]


def test_another_process_does_not_evict_an_open_file(lake):
    partitions(lake, 40, 1500)
    lake.put({"u/a.csv": numbered_rows(50_000)})
    with open(lake.mount("--cache-size", "8M") / "lake/t/data.csv") as held:
        assert lake.cat("lake/u/data.csv", *SMALL_CACHE) == numbered_rows(50_000)
        shutil.rmtree(lake.root / "t")
        assert len(held.readlines()) == 40 * 1500 + 1


def test_only_our_own_files_are_evicted(lake):
    folder = lake.scratch / "cache/lakemount"
    released = folder / ("ab" * 16) / "0c5b3f0e-8a53-4a8e-9d0c-5d1f6f3b7a11.pack"
    others = [folder / "pack/0123456789abcde.pack", released.with_name("notes.pack"), folder / "notes.tmp"]
    for path in [released, *others]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(400_000))
    table(lake, {"a.csv": numbered_rows(5)})
    assert lake.cat("lake/t/data.csv", *SMALL_CACHE) == numbered_rows(5)
    assert not released.exists() and all(path.exists() for path in others)


def test_a_kill_loses_only_what_was_being_written(fake_lake):
    fake_lake.put({"t/t.csv": numbered_rows(5), "u/a.csv": numbered_rows(6)})
    fake_lake.cat("lake/t/data.csv")
    (pack,) = packs(fake_lake)
    with open(pack, "ab") as file:
        file.write(b"rows that no table names")
    assert fake_lake.cat("lake/u/data.csv") == numbered_rows(6)
    fake_lake.server.reset()
    assert fake_lake.cat("lake/t/data.csv") == numbered_rows(5) and fake_lake.cat("lake/u/data.csv")
    assert not downloads(fake_lake.server)
