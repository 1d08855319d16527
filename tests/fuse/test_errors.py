"""What programs are told when something can't be read, or may not be done."""

import errno
import os
import subprocess

import pytest
from support.mounts import daemon_of, numbered_rows, shell, wait_for_exit


def errno_of(function, *arguments):
    with pytest.raises(OSError) as caught:
        function(*arguments)
    return caught.value.errno


def test_a_broken_table_fails_stat_open_and_head_but_not_ls(lake, tmp_path):
    lake.put({"bad/a.csv": numbered_rows(5) + "1,2,3\n", "good/a.csv": numbered_rows(5)})
    schema = lake.mount("--layout=tables", f"--log-file={tmp_path}/log") / "lake"
    stream = schema / "bad/data.csv"
    assert errno_of(os.stat, stream) == errno_of(open, stream) == errno.EIO
    assert subprocess.run(["head", stream], capture_output=True).returncode == 1
    assert b"data.csv" in shell("ls -l bad", schema)
    assert "line 7" in (tmp_path / "log").read_text()
    assert (schema / "good/data.csv").read_text() == numbered_rows(5)


def test_a_stream_past_the_limit_is_efbig_but_has_a_head(lake):
    table = lake.put({"t/a.csv": numbered_rows(5000)}).mount("--stream-limit=10K") / "lake/t"
    assert errno_of(open, table / "data.csv") == errno.EFBIG
    assert shell("head -n 1 data.csv", table) == b"id,name\n"


def test_a_full_cache_disk_is_enospc(sandbox):
    sandbox.lake.put({"t/a.jsonl": "".join(f'{{"id": {n}}}\n' for n in range(300_000))})
    sandbox.output("mkdir small; mount -t tmpfs -o size=256K,mode=700 none small")
    sandbox.output("lakemount --cache-dir small --cache-size 1G lake mnt")
    assert "No space left on device" in sandbox.refusal("cat mnt/lake/t/data.csv")


def test_the_mount_is_read_only(lake):
    table = lake.put({"t/a.csv": "id\n1\n"}).mount() / "lake/t"
    assert errno_of(open, table / "new", "w") == errno_of(os.mkdir, table / "new") == errno.EROFS
    assert errno_of(os.open, table / "data.csv", os.O_RDWR) == errno.EROFS
    assert errno_of(os.stat, table / "missing") == errno.ENOENT
    assert [os.access(table / "data.csv", mode) for mode in (os.R_OK, os.W_OK, os.X_OK)] == [True, False, False]


def test_a_cut_cache_file_never_looks_like_the_end(lake):
    text = numbered_rows(200_000)
    mountpoint = lake.put({"t/a.csv": text.replace(",", ";")}).mount()
    daemon = daemon_of(mountpoint)
    with open(mountpoint / "lake/t/data.csv") as file:
        folder = f"/proc/{daemon}/fd"
        held = [f"{folder}/{name}" for name in os.listdir(folder)]
        cached = [link for link in held if os.path.realpath(link).startswith(str(lake.scratch / "cache"))]
        os.truncate(max(cached, key=os.path.getsize), 100_000)
        try:
            assert file.read() == text
        except OSError as error:
            assert error.errno == errno.EIO


def test_streams_that_were_read_or_stat_give_way_to_others(lake):
    text = numbered_rows(60_000)
    lake.put({f"t{letter}/a.csv": text.replace(",", ";") for letter in "abcdef"})
    schema = lake.mount("--layout=tables", "--cache-size=3M") / "lake"
    for letter in "abc":
        assert (schema / f"t{letter}/data.csv").read_text() == text
    for letter in "def":
        assert (schema / f"t{letter}/data.csv").stat().st_size == len(text)
    assert (schema / "ta/data.csv").read_text() == text
    assert int(shell("du -sk cache | cut -f 1", lake.scratch)) <= 4 * 1024


def test_a_long_directory_lists_whole(lake):
    names = [f"k={n:04}" for n in range(1500)]
    table = lake.put({f"t/{name}/a.csv": "id\n1\n" for name in names}).mount() / "lake/t"
    entries = [entry for entry in os.scandir(table) if "=" in entry.name]
    assert [entry.name for entry in entries] == names
    assert all(entry.is_dir() and entry.inode() == entry.stat().st_ino for entry in entries)


def test_the_daemon_exits_on_unmount(lake):
    mountpoint = lake.put({"t/a.csv": "id\n1\n"}).mount()
    daemon = daemon_of(mountpoint)
    assert (mountpoint / "lake/t/data.csv").read_text() == "id\n1\n"
    shell(f"fusermount3 -u {mountpoint}")
    wait_for_exit(daemon)
