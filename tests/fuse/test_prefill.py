"""The page cache is filled ahead of a reader who goes front to back, and of no other."""

import ctypes
import mmap
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.mounts import daemon_of, wait_for_exit
from support.tools import wait_until

MIB = 2**20
TEXT = b"id,text\n" + b"".join(b"%d,%s\n" % (n, b"x" * 990) for n in range(45_000))


@pytest.fixture
def path(lake):
    header, *lines = TEXT.splitlines(keepends=True)
    lake.put({f"t/{start:05}.csv": header + b"".join(lines[start : start + 7000]) for start in range(0, 45_000, 7000)})
    return lake.mount("--ttl", "0") / "lake/t/data.csv"


@pytest.fixture
def stream(path):
    with path.open("rb") as file:
        yield file


@pytest.fixture
def is_cached(stream):
    """One mapping serves a whole test, since closing its descriptor would end the fill."""
    with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY) as pages:
        start = ctypes.addressof(ctypes.c_char.from_buffer(pages))

        def look(mebibyte):
            resident, page = ctypes.c_ubyte(), ctypes.c_void_p(start + mebibyte * MIB)
            assert ctypes.CDLL(None).mincore(page, ctypes.c_size_t(mmap.PAGESIZE), ctypes.byref(resident)) == 0
            return resident.value & 1

        yield look


def read_to(stream, mebibyte):
    start = stream.tell()
    steps = iter(lambda: stream.read(min(2**16, mebibyte * MIB - stream.tell())), b"")
    assert b"".join(steps) == TEXT[start : mebibyte * MIB]


def test_it_stays_one_chunk_ahead(stream, is_cached):
    for reached, filled, beyond in (3, 7, 9), (5, 15, 17), (9, 31, 33):
        read_to(stream, reached)
        wait_until(lambda filled=filled: is_cached(filled), "the next chunk")
        assert not is_cached(beyond)
    read_to(stream, 99)


def test_a_glance_and_a_jump_fill_nothing(stream, is_cached):
    read_to(stream, 1)
    stream.seek(16 * MIB)
    read_to(stream, 17)
    assert not any(map(is_cached, (5, 9, 21, 33)))


def test_the_open_version_is_filled_when_the_table_has_changed(lake, path, stream, is_cached):
    lake.put({"t/00000.csv": "id,text\n1,a\n"})
    read_to(stream, 3)
    wait_until(lambda: is_cached(7), "the next chunk")
    assert path.read_bytes().startswith(b"id,text\n1,a\n7000,")
    read_to(stream, 99)


def test_a_reader_who_jumps_into_the_fill_gets_the_same_bytes(stream):
    read_to(stream, 9)
    for at in random.Random(1).sample(range(16 * MIB, len(TEXT)), 200):
        assert os.pread(stream.fileno(), 1000, at) == TEXT[at : at + 1000]
    read_to(stream, 99)


def test_the_mount_is_free_as_soon_as_the_reader_has_closed(path):
    """The thread that fills has descriptors of its own, and no others."""
    tasks = Path(f"/proc/{daemon_of(path.parents[2])}/task")
    wait_until(lambda: path.parent.exists() and any(not os.listdir(own) for own in tasks.glob("*/fd")), "the thread")
    (descriptors,) = [own for own in tasks.glob("*/fd") if not os.listdir(own)]
    for _ in range(20):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            for gate in 2, 4, 8, 16:
                os.pread(file.fileno(), 1, gate * MIB)
        assert not os.listdir(descriptors)
    subprocess.run(["fusermount3", "-u", path.parents[2]], check=True)


def test_a_lazy_unmount_leaves_the_reader_its_bytes(lake, path, stream):
    subprocess.run(["fusermount3", "-uz", lake.mounts.pop()], check=True)
    path.parent.mkdir(parents=True)
    os.mkfifo(path)  # whoever opened this would wait, and the reader's close with it
    read_to(stream, 99)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(40))
def test_a_mount_that_is_stopped_in_a_fill_leaves_nobody_waiting(lake, path, seed):
    chance = random.Random(seed)
    path.stat()
    daemon = daemon_of(lake.mounts[0])
    commands = [["cat", path], ["dd", f"if={path}", "bs=4M"], ["md5sum", path], ["tac", path]]
    readers = [
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for command in chance.sample(commands, 1 + seed % 3)
    ]
    time.sleep(chance.uniform(0.003, 0.025))
    os.kill(daemon, signal.SIGKILL if seed % 2 else signal.SIGTERM)
    wait_for_exit(daemon)
    for reader in readers:
        reader.wait(60)
