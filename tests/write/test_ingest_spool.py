"""When ingest closes objects, and how its spool outlasts outages and kills."""

import array
import contextlib
import datetime
import fcntl
import gzip
import os
import random
import re
import shutil
import signal
import subprocess
import termios
import threading
import time
import zoneinfo

import pytest
from support.fake_s3 import refuse
from support.jobs import column
from support.mounts import Gate, numbered_rows
from support.tools import BINARY, program, wait_until


@contextlib.contextmanager
def ingesting(lake, *options, stdin=subprocess.PIPE):
    command = [BINARY, "ingest", "--quiet", *options, f"{lake.source}/t"]
    with (
        open(lake.scratch / "log", "ab") as log,
        subprocess.Popen(command, stdin=stdin, stderr=log, env=lake.environment, bufsize=0) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def ingest(lake, *options, **source):
    done = lake.run("ingest", *options, f"{lake.source}/t", **source)
    assert done.returncode == 0, done.stderr


def wait_for_log(lake, text):
    wait_until(lambda: text in (lake.scratch / "log").read_text(), text)


def wait_until_read(pipe):
    def is_empty():
        waiting = array.array("i", [0])
        fcntl.ioctl(pipe, termios.FIONREAD, waiting)
        return not waiting[0]

    wait_until(is_empty, "the pipe to be read")


def wait_for_objects(lake, count):
    wait_until(lambda: len(list(lake.root.rglob("*.gz"))) == count, "an object", seconds=120)


def test_the_flush_time_closes_an_object_and_a_stray_quote_does_not_hold_it(lake):
    with ingesting(lake, "--flush-time=1") as process:
        process.stdin.write(numbered_rows(30).replace("\n", '\n9,"open\n', 1).encode() + b"30,unfin")
        wait_for_objects(lake, 1)
        assert column(lake, "id") == list(range(30))
        process.communicate(b"ished\n")
    assert column(lake, "name")[-1] == "unfinished"


@pytest.mark.long
def test_what_a_quiet_pipe_gave_is_synced_before_its_object_is_closed(lake):
    calls = lake.scratch / "calls"
    tracing = [program("strace"), "-fyo", calls, "-e", "fdatasync"]
    command = [*tracing, BINARY, "ingest", "--flush-time=1h", "--interval=1440", f"{lake.source}/t"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=lake.environment, bufsize=0) as process:
        process.stdin.write(numbered_rows(3).encode())
        wait_until(lambda: calls.exists() and ".raw>" in calls.read_text(), "the spool to be synced")
        assert not list(lake.root.rglob("*.gz"))


def test_sigterm_closes_an_object(s3_lake):
    with ingesting(s3_lake) as process:
        process.stdin.write(b"id\n1\n")
        wait_until_read(process.stdin)
        process.stdin.write(b"2\n")
        process.terminate()
        assert process.wait() == 0
    assert column(s3_lake, "id") == [1, 2]


@pytest.mark.long
def test_the_end_of_an_interval_closes_an_object(lake):
    with ingesting(lake, "--interval=1", "--flush-time=1h") as process:
        for count in (1, 2):
            process.stdin.write(b'{"id":1}\n')
            wait_for_objects(lake, count)
    assert len(list((lake.root / "t").iterdir())) == 2


@pytest.mark.parametrize(
    ("options", "zone", "minutes", "form"),
    [
        ([], "UTC", 15, "%Y%m%d%H%M"),
        (
            ["--interval=60", "--time-zone=Asia/Kathmandu", "--time-format=dt=%F/at=%H%M"],
            "Asia/Kathmandu",
            60,
            "dt=%F/at=%H%M",
        ),
    ],
)
def test_directories_are_named_by_the_arrival_time(lake, options, zone, minutes, form):
    def directory():
        now = datetime.datetime.now(zoneinfo.ZoneInfo(zone))
        return lake.root / "t" / now.replace(minute=now.minute // minutes * minutes).strftime(form)

    before = directory()
    ingest(lake, *options, input=b"id\n1\n")
    (written,) = (path for path in lake.root.rglob("*") if path.is_file())
    assert written.parent in (before, directory())


def test_writers_and_restarts_never_share_a_name(lake):
    with contextlib.ExitStack() as stack:
        writers = [stack.enter_context(ingesting(lake, "--object-size=1K")) for _ in range(4)]
        for n, writer in enumerate(writers):
            writer.stdin.write(numbered_rows(300, 300 * n).encode())
            writer.stdin.close()
        assert [writer.wait() for writer in writers] == [0] * 4
    ingest(lake, input=numbered_rows(300, 1200).encode())
    assert sorted(column(lake, "id")) == list(range(1500))
    assert [path.name for path in lake.scratch.glob("state/**/spool/*/*")] == ["lock"]


def test_an_outage_is_waited_out(fake_lake):
    fake_lake.server.fault(refuse(403, "AccessDenied"), "put", times=None)  # stored, but not acknowledged
    with ingesting(fake_lake, "--object-size=1K") as process:
        process.stdin.write(numbered_rows(300).encode())
        wait_for_log(fake_lake, "records wait in the spool")
        fake_lake.server.faults.clear()
        wait_for_log(fake_lake, "uploads work again")
        process.communicate()
    assert process.returncode == 0 and column(fake_lake, "id") == list(range(300))


def test_what_an_outage_left_is_uploaded_by_the_next_run(fake_lake):
    fake_lake.server.fault(refuse(403, "AccessDenied"), "put", times=None, before=True)
    done = fake_lake.run("ingest", f"{fake_lake.source}/t", input=b"id\n1\n")
    assert done.returncode == 4 and b"until this command is run again" in done.stderr
    fake_lake.server.faults.clear()
    for _ in range(2):
        ingest(fake_lake, input=b"")
    assert column(fake_lake, "id") == [1]


def test_a_full_spool_stops_the_reading(fake_lake):
    gate, source = Gate(fake_lake.server, ".gz", "put"), fake_lake.scratch / "input"
    source.write_text(numbered_rows(20_000))
    with source.open("rb") as file, ingesting(fake_lake, "--spool-size=16K", "--log-level=info", stdin=file) as process:
        wait_for_log(fake_lake, "the spool is full")
        assert os.lseek(file.fileno(), 0, os.SEEK_CUR) < source.stat().st_size / 2
        assert sum(path.stat().st_size for path in fake_lake.scratch.glob("state/**/*.out")) <= 16 << 10
        gate.open()
        assert process.wait() == 0
    assert column(fake_lake, "id") == list(range(20_000))


def test_two_killed_writers_each_go_on_with_their_own_file(fake_lake):
    gate, sources = Gate(fake_lake.server, ".gz", "put"), [fake_lake.scratch / name for name in "ab"]
    for n, source in enumerate(sources):
        source.write_text(numbered_rows(10_000, 10_000 * n))
        (fake_lake.scratch / "log").write_text("")
        with source.open("rb") as file, ingesting(fake_lake, "--spool-size=16K", "--log-level=info", stdin=file):
            wait_for_log(fake_lake, "the spool is full")
    gate.open()
    for source in sources:
        with source.open("rb") as file:
            ingest(fake_lake, stdin=file)
    assert sorted(column(fake_lake, "id")) == list(range(20_000))


def interrupt(lake, data, number=signal.SIGKILL):
    with ingesting(lake, "--object-size=100K") as process:
        process.stdin.write(data)
        wait_until_read(process.stdin)
        process.send_signal(number)
        process.stdin.close()
        process.wait()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("stops", [[2001], [300_001, 400_001]])
def test_a_new_pipe_that_repeats_an_unfinished_one_goes_on(lake, number, stops):
    data = numbered_rows(40_000).encode()
    for stop in stops:
        interrupt(lake, data[:stop], number)
    ingest(lake, input=data)
    assert sorted(column(lake, "id")) == list(range(40_000))
    ingest(lake, input=data)
    assert len(column(lake, "id")) == 80_000
    assert [path.name for path in lake.scratch.glob("state/**/spool/*/*")] == ["lock"]


def test_a_file_or_a_named_pipe_may_repeat_it_too(lake):
    data, source, fifo = numbered_rows(2000).encode(), lake.scratch / "input", lake.scratch / "fifo"
    interrupt(lake, data[:2001])
    os.mkfifo(fifo)
    for stop in (3001, 4001):
        with open(fifo, "r+b", buffering=0) as pipe, ingesting(lake, stdin=pipe):
            pipe.write(data[:stop])
            wait_until_read(pipe)
    source.write_bytes(data)
    with source.open("rb") as file:
        ingest(lake, stdin=file)
    assert sorted(column(lake, "id")) == list(range(2000))


def test_a_failed_pipeline_can_be_run_again(fake_lake):
    fake_lake.server.fault(refuse(403, "AccessDenied"), "put", times=None, before=True)
    assert fake_lake.run("ingest", f"{fake_lake.source}/t", input=numbered_rows(300).encode()).returncode == 4
    fake_lake.server.faults.clear()
    ingest(fake_lake, input=numbered_rows(300).encode())
    assert column(fake_lake, "id") == list(range(300))


def test_what_only_starts_alike_is_not_passed_over(lake):
    interrupt(lake, b"id,name\n0,banner\n")
    interrupt(lake, numbered_rows(300).encode())
    ingest(lake, input=b"id,name\n0,banner\n")
    ingest(lake, input=numbered_rows(299).encode() + b"7,a longer row than the last\n")
    assert len(column(lake, "id")) == 602


def test_a_long_repeat_that_then_differs_is_refused(lake):
    data = numbered_rows(40_000).encode()
    interrupt(lake, data)
    changed = data.replace(b"\n39000,", b"\n93000,")
    done = lake.run("ingest", f"{lake.source}/t", input=changed)
    assert done.returncode == 1 and len(column(lake, "id")) == 40_000
    shutil.rmtree(re.search(r"or delete (\S+),", done.stderr.decode())[1])
    ingest(lake, input=changed)
    assert len(column(lake, "id")) == 80_000


def test_a_record_that_a_kill_cut_is_not_taken_for_whole(lake):
    with ingesting(lake) as process:
        process.stdin.write(b"id,n\n1,100\n2,1")
        wait_until_read(process.stdin)
    assert lake.run("ingest", f"{lake.source}/t", input=b"id,n\n3,300\n").returncode == 6
    assert sorted(column(lake, "n")) == [100, 300]


def test_version_1_of_the_spool(lake):
    ingest(lake, input=b"")
    (parent,) = lake.scratch.glob("state/**/spool/*")
    folder = parent / "0b0b0b0b-0b0b-4b0b-8b0b-0b0b0b0b0b0b"
    folder.mkdir()
    header = b"\x01\0\0\0\0\x0d\0\x09\0\x05\0\x02\0\0" + b"\x01\0" + b"\x04csv\0" + b"\x02;\0"
    (folder / "000000000002.raw").write_bytes(header.ljust(256, b"\0") + b"id;n\n2;b\n3;c\n")
    (folder / "000000000001.202001010000%2Fpart-0.csv.gz.out").write_bytes(gzip.compress(b"id,n\n1,a\n"))
    (folder / "000000000002.202001010000%2Fpart-1.csv.gz.out").write_bytes(b"never committed")
    ingest(lake, input=b"")
    assert column(lake, "id") == [1, 2, 3] and not folder.exists()


@pytest.mark.long
@pytest.mark.parametrize("kind", ["lake", "s3_lake"])
@pytest.mark.parametrize("through", ["file", "pipe", "cat"])
def test_kills_lose_and_repeat_nothing(request, kind, through):
    lake, count, chance = request.getfixturevalue(kind), 600_000, random.Random(8)
    source = lake.scratch / "input"
    source.write_text(numbered_rows(count))
    reading, writing = os.pipe()

    def feed():
        with open(writing, "wb") as pipe:
            pipe.write(source.read_bytes() if through == "pipe" else b"")

    @contextlib.contextmanager
    def stream():
        if through == "cat":
            with subprocess.Popen(["cat", source], stdout=subprocess.PIPE) as cat:
                yield cat.stdout
            return
        with source.open("rb") if through == "file" else open(reading, "rb", closefd=False) as file:
            yield file

    ingest(lake, input=b"id\n-1\n")
    threading.Thread(target=feed, daemon=True).start()
    for kills in range(40):
        with stream() as file, ingesting(lake, "--object-size=16K", "--spool-size=64K", stdin=file) as process:
            time.sleep(chance.uniform(0, 0.15))
        if process.returncode == 0:
            break
        assert process.returncode == -9
        if kills % 8 == 7:
            so_far = column(lake, "id")
            assert len(set(so_far)) == len(so_far)
    else:
        with stream() as file:
            ingest(lake, stdin=file)
    os.close(reading)
    assert kills and sorted(column(lake, "id")) == list(range(-1, count))
