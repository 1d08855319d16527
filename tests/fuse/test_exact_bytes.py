"""On a new mount, just after `ls -l`, every kind of reader gets exactly the right bytes."""

import gzip
import io
import mmap
import os
import shutil
import subprocess
import tarfile

import pytest
from support.mock_http import MockServer, Reply
from support.mounts import numbered_rows, shell
from support.tools import module, program

ROWS = 40_000
TEXT = numbered_rows(ROWS).encode()
LINES = TEXT.splitlines(keepends=True)


@pytest.fixture
def table(lake):
    """Its objects are far smaller, and more, than its stream, so no estimate is right by chance."""
    lake.put(
        {f"t/part-{n}.csv.gz": gzip.compress(numbered_rows(ROWS // 4, n * ROWS // 4).encode(), 1) for n in range(4)}
    )
    folder = lake.mount() / "lake/t"
    assert str(len(TEXT)).encode() not in shell("ls -l", folder)
    return folder


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat data.csv", TEXT),
        ("cat < data.csv", TEXT),
        ("cat /dev/stdin < data.csv", TEXT),
        ("head -n 3 data.csv", b"".join(LINES[:3])),
        ("head -3 data.csv", b"".join(LINES[:3])),
        ("head -c 10M data.csv", TEXT),
        ("head -n -2 data.csv", b"".join(LINES[:-2])),
        ("head --lines=-2 data.csv", b"".join(LINES[:-2])),
        ("head -c-7 data.csv", TEXT[:-7]),
        ("head data.csv -qc -7", TEXT[:-7]),
        ("{ head -n 1; cat; } < data.csv", TEXT),
        ("tail -n 2 data.csv", b"".join(LINES[-2:])),
        ("tail -c 9 data.csv", TEXT[-9:]),
        ("wc -c data.csv", b"%d data.csv\n" % len(TEXT)),
        ("stat -c %s data.csv", b"%d\n" % len(TEXT)),
        ("dd if=data.csv bs=4096 skip=50 count=2 iflag=direct status=none", TEXT[204_800:212_992]),
        ('cp data.csv "$OUT"; cat "$OUT/data.csv"', TEXT),
        ('cp -r . "$OUT/copy"; cat "$OUT/copy/data.csv"', TEXT),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_commands(table, tmp_path, command, expected):
    assert shell(command, table, env=os.environ | {"OUT": str(tmp_path)}) == expected


def test_busybox_is_known_by_its_arguments(table):
    busybox = program("busybox")
    assert str(len(TEXT)).encode() not in shell(f"(exec -a ls {busybox} -l data.csv)", table)
    assert shell(f"(exec -a tail {busybox} -c 9 data.csv)", table) == TEXT[-9:]


def test_tar_of_a_whole_table(table):
    with tarfile.open(fileobj=io.BytesIO(shell("tar -c .", table))) as archive:
        assert archive.extractfile("./data.csv").read() == TEXT


def test_curl_upload(table):
    with MockServer() as server:
        server.answer = lambda request: Reply(200)
        shell(f"{program('curl')} -sSf --noproxy '*' -H Expect: -T data.csv {server.endpoint}/", table)
        assert [request.body for request in server.requests] == [TEXT]


def test_mmap(table):
    with open(table / "data.csv", "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        assert mapped[:] == TEXT


def test_sendfile(table, tmp_path):
    shutil.copyfile(table / "data.csv", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == TEXT


def test_reopening_a_path_descriptor(table):
    descriptor = os.open(table / "data.csv", os.O_PATH)
    try:
        with open(f"/proc/self/fd/{descriptor}", "rb") as file:
            assert os.fstat(file.fileno()).st_size == len(TEXT)
            assert file.read() == TEXT
    finally:
        os.close(descriptor)


READERS = {
    "duckdb": lambda library, path: library.connect().execute("FROM read_csv(?)", [path]).fetchall(),
    "polars": lambda library, path: library.read_csv(path).rows(),
    "pyarrow.csv": lambda library, path: [tuple(row.values()) for row in library.read_csv(path).to_pylist()],
    "pandas": lambda library, path: list(library.read_csv(path).itertuples(index=False, name=None)),
}


@pytest.mark.parametrize("name", READERS)
def test_libraries(table, name):
    assert READERS[name](module(name), str(table / "data.csv")) == [(n, f"row {n}") for n in range(ROWS)]


def test_sizes_stay_exact_while_ls_loops(table):
    with subprocess.Popen(["bash", "-c", "while ls -l >/dev/null; do :; done"], cwd=table) as lister:
        try:
            for name in ["data.csv", "data.jsonl", "data.tsv"] * 10:
                assert (table / name).stat().st_size == len((table / name).read_bytes())
            assert lister.poll() is None
        finally:
            lister.kill()


def test_reads_across_many_small_objects(lake):
    lake.put({f"t/part-{n:03}.csv": numbered_rows(30, 30 * n) for n in range(300)})
    assert (lake.mount() / "lake/t/data.csv").read_text() == numbered_rows(9000)


def test_an_empty_stream_has_size_zero(lake):
    stream = lake.put({"t/a.csv": "id,name\n"}).mount() / "lake/t/data.jsonl"
    assert (stream.stat().st_size, stream.read_bytes()) == (0, b"")
