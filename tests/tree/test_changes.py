"""Objects that change or vanish at any request give whole versions, through a mount and through cat."""

import io
import itertools

import pytest
from support.mounts import numbered_rows
from support.results import table
from support.tools import module

LAST = "-1,last\n"


def as_parquet(text):
    rows, out = module("pyarrow.csv").read_csv(io.BytesIO(text.encode())), io.BytesIO()
    module("pyarrow.parquet").write_table(rows, out, row_group_size=20_000, compression="none")
    return out.getvalue()


def read(lake, mounted, *options):
    options = ("--layout", "tables", *options)
    if mounted:
        return (lake.mount(*options) / "lake/t/data.csv").read_text()
    return lake.cat("lake/t/data.csv", *options)


def change_at_each_request(lake, mounted, old, new, encode, *options):
    """Replaces an object, or deletes it, before the first GET for it; then afresh before the second, and so on."""
    stored, replacement = encode(old), new and encode(new)
    for turn in itertools.count():
        table(lake, {"a": stored, "b": encode(f"id,name\n{LAST}")})
        lake.server.fault(lambda *_: table(lake, {"a": replacement}) and None, "get", "t/a", skip=turn, before=True)
        fresh = ("--cache-dir", lake.scratch / f"cache{turn}", "--state-dir", lake.scratch / f"state{turn}")
        text = read(lake, mounted, *fresh, *options)
        if lake.server.faults.pop().times:
            assert turn > 1 and text == old + LAST
            return
        whole = text == (new or "id,name\n") + LAST
        assert whole, f"changed at request {turn}"


@pytest.mark.parametrize(("mounted", "deleted"), [(True, False), (False, True)])
@pytest.mark.parametrize("encode", [str.encode, as_parquet])
@pytest.mark.parametrize("options", [(), ("--scan-limit", "1K")], ids=["whole", "sampled"])
def test_a_change_at_any_request(fake_lake, mounted, deleted, encode, options):
    old = numbered_rows(50_000)
    change_at_each_request(fake_lake, mounted, old, None if deleted else old.replace("row", "ROW"), encode, *options)


@pytest.mark.long
def test_a_change_under_any_slice(fake_lake):
    old = "id,name\n" + f"1,{'x' * 1000}\n" * 40_000
    change_at_each_request(fake_lake, False, old, old.replace("x", "y"), str.encode)


@pytest.mark.parametrize("new", [None, "id,name\n7,new\n"])
def test_a_change_before_a_second_rendering(fake_lake, new):
    table(fake_lake, {"a.csv": numbered_rows(50_000), "b.csv": f"id,name\n{LAST}"})
    folder = fake_lake.mount() / "lake/t"
    assert (folder / "data.tsv").read_text().endswith("-1\tlast\n")
    table(fake_lake, {"a.csv": new})
    assert (folder / "data.csv").read_text() == (new or "id,name\n") + LAST


def test_an_object_that_never_rests_is_named(fake_lake):
    numbers = itertools.count()

    def rewrite(*_):
        table(fake_lake, {"a.csv": f"id\n{next(numbers)}\n"})

    rewrite()
    folder = fake_lake.mount("--layout", "tables") / "lake/t"
    fake_lake.server.fault(rewrite, "get", times=None, before=True)
    with pytest.raises(OSError):
        (folder / "data.csv").read_text()
    report = (folder / "report.txt").read_text()
    assert "keeps changing" in report and "t/a.csv" in report
    fake_lake.server.faults.clear()
    assert (folder / "data.csv").read_text() == f"id\n{next(numbers) - 1}\n"


@pytest.mark.parametrize("mounted", [False, True])
@pytest.mark.parametrize("start", [3, 50_000])
def test_an_appendable_object_that_keeps_growing(fake_lake, mounted, start):
    counts = itertools.count(start)

    def append(*_):
        text = numbered_rows(next(counts)).encode()
        headers = {"x_oss_object_type": "Appendable", "x_oss_next_append_position": len(text)}
        fake_lake.server.put(f"{fake_lake.prefix}/t/a.csv", text, **headers)

    append()
    fake_lake.server.fault(append, times=None, before=True)
    fake_lake.source = fake_lake.source.replace("s3:", "oss:")
    text = read(fake_lake, mounted, "--endpoint", fake_lake.server.endpoint, "--addressing", "path")
    rows = text.count("\n") - 1
    assert rows >= start and text == numbered_rows(rows)
