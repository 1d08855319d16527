"""stats.json and stats.txt."""

import json
import random
from collections import Counter
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from support.tools import module

T = "lake/t"


def stats(lake, path=T, *options):
    document = json.loads(lake.cat(f"{path}/stats.json", *options))
    return document["rows"], {field.pop("name"): field for field in document["fields"]}


def facts(field):
    return field["nulls"], field["min"], field["max"], field["distinct"]


def test_values_are_compared_in_their_type(lake):
    first = "n,big,x,at,text,none\n9.50,9007199254740993,1e3,2024-01-31T23:00:00-05:00,b,\n"
    second = 'n,big,x,at,text,none\n100,9007199254740992,NaN,2024-02-01T03:00:00Z,"",\n9.5,-1,-2.5,,B\0,\n'
    rows, fields = stats(lake.put({"t/k=1/a.csv": first, "t/k=2/a.csv": second}), T, "--set", "format=csv")
    assert (rows, {name: facts(field) for name, field in fields.items()}) == (
        3,
        {
            "n": (0, "9.50", "100", 2),
            "big": (0, "-1", "9007199254740993", 3),
            "x": (0, "-2.5", "NaN", 3),
            "at": (1, "2024-02-01 03:00:00+00:00", "2024-02-01 04:00:00+00:00", 2),
            "text": (0, "", "b", 3),
            "none": (3, None, None, 0),
            "k": (0, "1", "2", 2),
        },
    )
    assert fields["n"]["commonest"][0] == {"value": "9.50", "count": 2, "countExact": True}
    assert [item["value"] for item in fields["text"]["commonest"]] == ["", "B\0", "b"]


def test_long_values_are_cut_but_counted_whole(lake):
    long = "é" * 2000
    _, fields = stats(lake.put({"t/a.csv": f"id,text\n1,x{long}a\n2,x{long}b\n3,x{long}b\n"}))
    text = fields["text"]
    assert (text["distinct"], text["max"], text["maxCut"]) == (2, "x" + long[:511], True)
    assert text["commonest"][0] == {"value": "x" + long[:49], "valueCut": True, "count": 2, "countExact": True}


@pytest.mark.parametrize(("seed", "objects", "rows"), [(1, 40, 30), (2, 3, 20_000), (3, 60, 900)])
def test_counts_are_exact_or_say_that_they_are_not(lake, seed, objects, rows):
    rng = random.Random(seed)
    columns = {
        "unique": lambda: rng.getrandbits(60),
        "few": lambda: rng.randrange(-5, 5),
        "skewed": lambda: int(rng.paretovariate(0.15)) % 10**15,
        "edge": lambda: rng.randrange(4000),
        "price": lambda: Decimal(rng.randrange(10**4)).scaleb(-2),
    }
    table = [[None if rng.random() < 0.1 else make() for make in columns.values()] for _ in range(objects * rows)]
    for n in range(objects):
        lines = [",".join("" if cell is None else str(cell) for cell in row) for row in table[n::objects]]
        lake.put({f"t/p{n}.csv": "\n".join([",".join(columns), *lines, ""])})
    count, fields = stats(lake)
    assert count == len(table)
    for name, cells in zip(columns, zip(*table, strict=True), strict=True):
        field, counts = fields[name], Counter(cell for cell in cells if cell is not None)
        assert facts(field)[:3] == (cells.count(None), str(min(counts)), str(max(counts)))
        assert field["distinctExact"] == (len(counts) <= 4000)
        assert field["distinct"] == pytest.approx(len(counts), rel=0 if field["distinctExact"] else 0.06)
        for item in field["commonest"]:
            true = counts[Decimal(item["value"])]
            assert item["count"] == true if item["countExact"] else item["count"] <= true
        if field["distinctExact"] or name == "skewed":
            assert [item["count"] for item in field["commonest"]] == [n for _, n in counts.most_common(10)]


def test_a_wide_table_is_estimated_sooner(lake):
    header = ",".join(f"c{column}" for column in range(600))
    for part in range(2):
        rows = [",".join(str((part * 50 + row) % (column + 1)) for column in range(600)) for row in range(100)]
        lake.put({f"t/p{part}.csv": "\n".join([header, *rows, ""])})
    for column, field in enumerate(stats(lake)[1].values()):
        assert field["distinctExact"] == (column < 32768 // 600)
        assert field["distinct"] == pytest.approx(min(column + 1, 150), rel=0 if field["distinctExact"] else 0.1)


def test_more_columns_than_memory_holds_are_refused(lake):
    lake.put({"t/a.csv": "".join(",".join(f"{mark}{n}" for n in range(1025)) + "\n" for mark in ("c", ""))})
    assert "--memory holds the statistics of 1024" in lake.refusal(f"{T}/stats.txt", "--memory=16M")
    assert len(stats(lake, f"{T}/select/-c0", "--memory=16M")[1]) == 1024


def test_each_object_is_downloaded_once(fake_lake):
    def downloads(path):
        fake_lake.server.requests.clear()
        fake_lake.cat(f"{T}/{path}", "--layout", "tables")
        return sorted(r.path.rpartition("/")[2] for r in fake_lake.server.requests if r.kind == "get")

    fake_lake.put({f"t/k={n}/p{n}.csv": f"id,name\n{n},ann\n" for n in range(3)})
    assert downloads("stats.json") == ["p0.csv", "p1.csv", "p2.csv"]
    assert downloads("stats.txt") == downloads("k=1/stats.txt") == []
    fake_lake.put({"t/k=0/p0.csv": None, "t/k=3/p3.csv": "id,name\n3,bo\n"})
    assert downloads("stats.json") == ["p3.csv"]
    assert facts(stats(fake_lake, T, "--layout", "tables")[1]["id"]) == (0, "1", "3", 3)


def test_any_scope_has_stats(lake):
    old = lake.put({"t/k=1/a.csv": "id,v\n1,a\n2,b\n"}).cat(f"{T}/version.txt").strip()
    now = lake.put({"t/k=2/a.csv": "id,v\n1,c\n"}).cat(f"{T}/version.txt").strip()
    assert facts(stats(lake, f"{T}/snapshots/{old}")[1]["v"]) == (0, "a", "b", 2)
    assert facts(stats(lake, f"{T}/snapshots/{now}/since/{old}")[1]["v"]) == (0, "c", "c", 1)
    assert facts(stats(lake, f"{T}/snapshots/{now}/since/{now}")[1]["v"]) == (0, None, None, 0)
    rows, fields = stats(lake, f"{T}/where/id/1/select/v")
    assert (rows, list(fields), facts(fields["v"])) == (2, ["v"], (0, "a", "c", 2))
    assert facts(stats(lake, T, "--set", "key=id", "--set", "latest-by=k")[1]["v"]) == (0, "b", "c", 2)


def test_the_text_is_laid_out_for_a_terminal(lake):
    rng = random.Random(5)
    rows = range(6000)
    pa = module("pyarrow")
    columns = {
        "id": list(rows),
        "amount": pa.array([Decimal(int(rng.gauss(5000, 900))).scaleb(-2) for _ in rows], pa.decimal128(9, 2)),
        "stars": [min(5, int(rng.paretovariate(1))) for _ in rows],
        "day": [date.fromordinal(738886 + int(rng.triangular(0, 366, 366))) for _ in rows],
        "city": [rng.choice(["Oslo"] * 5 + ["東京"] * 3 + ["", " x", "\x1b[2J", None]) for _ in rows],
        "note": [f"{n % 7}" + "長い説明" * 30 for n in rows],
        "far": [1e9 if n == 7 else rng.random() for n in rows],
        "shop": ["one"] * len(rows),
        "nothing": pa.nulls(len(rows), pa.string()),
    }
    (lake.root / "t").mkdir()
    module("pyarrow.parquet").write_table(pa.table(columns), lake.root / "t/a.parquet")
    assert lake.cat(f"{T}/stats.txt") == Path(__file__).with_name("stats.txt").read_text()
